# Writes the reference figures beside this file, with TAM 4.3-25.
# Usage: Rscript tam.R FOLDER, where FOLDER holds the medical admission test's marks.csv.
suppressMessages(library(TAM))
marks <- read.csv(file.path(commandArgs(TRUE)[1], "marks.csv"), row.names = 1)
control <- list(nodes = seq(-6, 6, len = 121), conv = 1e-6, convD = 1e-6, maxiter = 20000)
save <- function(table, name) write.csv(format(table, digits = 5), name, row.names = FALSE, quote = FALSE)

fit <- tam.mml(marks, control = control, verbose = FALSE)
squares <- msq.itemfit(fit)$itemfit
save(data.frame(
  item = names(marks), facility = colMeans(marks),
  discrimination = sapply(marks, function(item) cor(item, rowSums(marks) - item)),
  difficulty = fit$xsi$xsi, difficulty_se = fit$xsi$se.xsi,
  infit = squares$Infit, outfit = squares$Outfit
), "tam_items.csv")

# Three overlapping papers. The cohorts differ, since the first item decides who sits which.
row <- seq_len(nrow(marks))
sitting <- ifelse(row %% 3 == 0, 1, ifelse(marks[[1]] == 1, 2, 3))
papers <- list(3:50, 31:80, 61:100)
for (s in 1:3) marks[sitting == s, -papers[[s]]] <- NA
fit <- tam.mml(marks[, -(1:2)], group = sitting, control = control, verbose = FALSE)
save(data.frame(name = c(names(marks)[-(1:2)], paste0("mean", 1:3)), value = c(fit$xsi$xsi, fit$beta[, 1])), "tam_sittings.csv")

gender <- read.csv(file.path(commandArgs(TRUE)[1], "candidates.csv"))$gender
marks <- read.csv(file.path(commandArgs(TRUE)[1], "marks.csv"), row.names = 1)
total <- rowSums(marks)
usable <- total %in% names(which(table(total) > 1))
tests <- lapply(marks, function(item) mantelhaen.test(factor(gender, c("male", "female"))[usable], item[usable], total[usable], correct = FALSE))
save(data.frame(item = names(marks), odds_ratio = sapply(tests, `[[`, "estimate"), p_value = sapply(tests, `[[`, "p.value")), "mantel_haenszel.csv")
