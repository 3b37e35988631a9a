"""The pass mark that governs: the announced one, or else the equated one."""

from pathlib import Path

import numpy as np
import pytest
from office import CASES, by, difficulties, item_ids, rasch, save, save_marks
from pytest import approx  # noqa: PT013

HARDNESS = np.append(difficulties(60), np.full(40, 1.2))
TARGET = 0.8 * rasch(20_000, HARDNESS).mean()


def hard_new_items(office, options=""):
    office.add("OLD", rasch(300, HARDNESS[:60]), date=2024)
    office.exam("NEW", [1] * 100)
    announced = office.json(f"set-standard --exam NEW {options}")
    office.add("NEW", rasch(100, HARDNESS, seed=1), cohort="C", date="2025-06-01")
    return announced


def pass_mark(office, options=""):
    return office.json(f"classify --exam NEW {options}")["pass_mark"]


def test_the_equated_figure_governs_in_every_command(office):
    announced = hard_new_items(office)
    found = office.json("classify --exam NEW")
    assert announced["provisional"]
    assert found["announced_pass_mark"] == announced["pass_mark"] > TARGET + 0.06
    assert found["pass_mark"] == approx(TARGET, abs=0.015)
    assert "The 40 new items proved harder" in found["pass_mark_steps"][0]
    office.run("publish --exam NEW")
    standard = office.json("set-standard --exam NEW")
    assert (standard["pass_mark"], standard["provisional"]) == (announced["pass_mark"], False)
    assert {
        standard["in_force"]["pass_mark"],
        office.json("compare-standards --exam NEW")["methods"][0]["pass_mark"],
        office.json("compare-standards")["sittings"][-1]["own_pass_mark"],
        office.json("history cohorts")["sittings"][-1]["pass_mark"],
        office.bank.feedback("NEW").pass_mark,
        office.bank.exam_report("NEW").classification.pass_mark,
    } == {found["pass_mark"]}
    office.run("verify")


def test_no_candidate_moves_it_publication_fixes_it_and_a_resit_shares_it(sqlite):
    hard_new_items(sqlite)
    first = pass_mark(sqlite)
    sqlite.run("adjust --exam NEW --candidate c1 --set-aside --reason x")
    sqlite.run("adjust --exam NEW --candidate c2 --item item-jj --marks 1 --reason x")
    assert pass_mark(sqlite) == first
    sqlite.run("adjust --exam NEW --item item-jj --drop --reason x")
    assert (dropped := pass_mark(sqlite)) > first
    sqlite.run("publish --exam NEW")
    sqlite.add("NEW", rasch(9, HARDNESS - 3, seed=2), "--append --reason x", cohort="C", who="late")
    sqlite.run("withdraw --exam OLD --reason x")
    sqlite.run("publish --exam NEW --reason late")
    sqlite.add("NEW", rasch(4, HARDNESS, seed=3), "--resit", cohort="C", date="2025-08-01")
    sqlite.run("adjust --exam NEW --resit --item item-jj --drop --reason x")
    assert pass_mark(sqlite) == pass_mark(sqlite, "--resit") == dropped
    sqlite.run("verify")


def test_a_new_key_moves_it_until_it_is_published(sqlite):
    sqlite.run("add-items", save("k.csv", [("item", "key"), *((i, "A") for i in item_ids(100))]))
    sqlite.add("OLD", rasch(300, HARDNESS[:60]), date=2024)
    sqlite.exam("NEW", [1] * 100)
    sqlite.run("set-standard --exam NEW")
    sqlite.add("NEW", np.where(rasch(100, HARDNESS, seed=1), "A", "B"), "--overrule --reason x")
    rekey = "adjust --exam NEW --item item-{} --key 'A or B' --reason x"
    found = sqlite.json(rekey.format("jj"))
    assert found["pass_mark_after"] - found["pass_mark_before"] == approx(0.8 * 0.0075, abs=0.001)
    sqlite.run("publish --exam NEW")
    assert sqlite.json(rekey.format("ji"))["pass_mark_after"] == found["pass_mark_after"]


def test_two_cohorts_on_one_paper_have_one_pass_mark(sqlite):
    hard_new_items(sqlite)
    sqlite.add("NEW", rasch(25, HARDNESS, seed=4), cohort="D", date="2025-06-01")
    assert pass_mark(sqlite, "--cohort C") == pass_mark(sqlite, "--cohort D")


@pytest.mark.parametrize("options", ["", "--as-announced"])
def test_papers_that_are_taken_together_are_each_held_to_the_rule(sqlite, options):
    announced = hard_new_items(sqlite, options)["pass_mark"]
    sqlite.add("TWO", rasch(100, difficulties(20, 5), seed=1), cohort="C", items=range(100, 120))
    sqlite.run("set-standard --exam TWO --pass-mark 50%")
    alone, both = pass_mark(sqlite), pass_mark(sqlite, "--exam TWO")
    assert both == approx((100 * alone + 20 * 0.5) / 120)
    assert (alone == approx(announced)) == bool(options)
    if options:
        assert "40 new items proved harder" in sqlite.refused("publish --exam NEW --exam TWO")


def test_without_a_link_the_announced_figure_stands_and_says_why(sqlite):
    sqlite.exam("NEW", [1] * 10)
    sqlite.run("set-standard --exam NEW --reason first")
    sqlite.add("NEW", rasch(30, difficulties(10)))
    found = sqlite.json("classify --exam NEW")
    assert found["pass_mark"] == 0.4
    assert "no past sitting" in found["pass_mark_steps"][0]


def test_table_2_still_needs_47_marks_after_marking(demo):
    found = demo.json("classify --exam FINALS-2021")
    assert (found["marks_to_pass"], found["pass_mark"]) == (47, found["announced_pass_mark"])


def test_history_alone_can_show_that_the_figure_will_move(sqlite):
    easy = np.flatnonzero(difficulties(40) < -0.8)
    sqlite.add("A", rasch(100, difficulties(40)), date=2023)
    sqlite.add("B", rasch(400, difficulties(40)[easy], seed=1), items=easy, date=2024)
    sqlite.run("add-exam NEW --like A")
    found = sqlite.json("set-standard --exam NEW")
    target = 0.8 * rasch(20_000, difficulties(40)).mean()
    assert found["likely_pass_mark"] == approx(target, abs=0.02)
    assert found["pass_mark"] > target + 0.05
    assert "likely to move, to about" in sqlite.run("set-standard --exam NEW")


def juniors(office, shared, seniors=range(100)):
    hardness = difficulties(160)
    for year in (2022, 2023):
        marks = rasch(40, hardness[seniors], seed=year)
        office.add(f"F{year}", marks, date=year, items=seniors)
    paper = range(100 - shared, 160 - shared)
    office.add("JUNIOR", rasch(200, hardness[paper], mean=-1.2), date=2024, items=paper)
    office.exam("NEW", [1] * 100)
    return hardness[:100]


def test_history_from_different_levels_is_refused_until_a_series_says_which(office):
    juniors(office, 30)
    for method in ("bayesian", "equated"):
        message = office.refused(f"set-standard --exam NEW --method {method}")
        assert all(word in message for word in ("JUNIOR", "F2022", "--series", "--cohorts"))
    chosen = office.json("set-standard --exam NEW --cohorts F2022,F2023 --dry-run")
    for exam, series in (("F2022", "Finals"), ("F2023", "FINALS "), ("NEW", "finals")):
        office.run("edit-exam", exam, "--series", series)
    found = office.json("set-standard --exam NEW")
    assert found["pass_mark"] == chosen["pass_mark"]
    assert found["left_out"][0]["left_out_because"] == "it is not in this exam's series"
    years = by("exam", office.json("history cohorts")["sittings"])
    assert abs(years["F2022"]["cohort_effect"]) < 0.05
    assert len(office.json("history cohorts --series finals")["sittings"]) == 2
    assert office.json("add-exam NEXT --like NEW")["series"] == "Finals"


def test_levels_that_only_the_new_sitting_links_stop_publication(sqlite):
    hardness = juniors(sqlite, 30, seniors=range(70))
    sqlite.run("set-standard --exam NEW")
    sqlite.add("NEW", rasch(40, hardness, seed=9))
    assert "plainly different levels: JUNIOR" in sqlite.refused("publish --exam NEW")


def test_a_review_compares_with_its_own_series(sqlite):
    sqlite.add("A", rasch(30, difficulties(10)), "--series Finals", date=2023)
    sqlite.add("B", rasch(50, difficulties(10), mean=-2), "--series Junior", date=2024)
    sqlite.add("C", rasch(30, difficulties(10), seed=1), "--series Finals")
    past = sqlite.json("review --exam C")["items"][0]["earlier_facility"]
    assert past == approx(rasch(30, difficulties(10))[:, 0].mean())
    assert "edit-exam" in sqlite.refused("add-cohort D marks.csv --exam C --date 2026 --series B")


def test_an_exams_title_and_date_can_be_set_and_taken_away(office):
    office.exam("E", [1, 1], "50%")
    office.run("edit-exam E --title 'Paper 1' --date 2025-06-14")
    assert "Title: Paper 1. Planned for: 2025-06-14." in office.run("show-exam E")
    file = save_marks("m.csv", [[1, 0]])
    assert office.json(f"classify {file} --exam E --cohort C")["date"] == "2025-06-14"
    office.run("edit-exam E --title ''")
    assert office.json("show-exam E")["title"] is None


def test_standard_errors_added_give_one_pass_mark_inside_its_interval(sqlite):
    sqlite.add("E", rasch(60, difficulties(50)))
    standard = sqlite.json("set-standard --exam E --method modified-cohen --add-sem 2")
    found = sqlite.json("classify --exam E")
    row = sqlite.json("compare-standards --exam E")["methods"][0]
    for key in ("pass_mark", "marks_to_pass"):
        assert standard[key] == found[key] == row[key]
    low, high = row["interval"]
    assert low < row["pass_mark"] < high
    assert [low, high] == found["pass_mark_interval"] == standard["pass_mark_interval"]


def test_no_mark_is_lost_in_carrying_a_standard_to_the_same_paper(sqlite):
    for year, file in enumerate(sorted((CASES / "equated-same-paper").glob("*.csv")), 2024):
        sqlite.run(f"add-cohort C{year} --exam E{year} --date {year}", file)
    sqlite.run("set-standard --exam E2024 --pass-mark 60%")
    found = sqlite.json("set-standard --exam E2025 --reference E2024")
    assert (found["pass_mark"], found["marks_to_pass"]) == (0.6, 12)


def test_the_equated_pass_mark_on_the_same_paper_is_the_plain_multiple(sqlite):
    marks = rasch(40, difficulties(20) - 1)
    sqlite.add("OLD", marks)
    sqlite.run("add-exam NEW --like OLD")
    found = sqlite.json("set-standard --exam NEW --method equated")
    assert found["pass_mark"] == approx(0.8 * marks.mean(), abs=1e-4)


def test_kolen_and_brennans_forms_equate_as_in_tam(sqlite, real):
    for year, form in ((2020, "y"), (2021, "x")):
        file = real / f"kolen-brennan/form-{form}.csv"
        sqlite.run(f"add-cohort {form} --exam {form} --date {year}", file)
    sqlite.run("set-standard --exam y --pass-mark 50%")
    found = sqlite.json("set-standard --exam x --reference y")
    assert 36 * found["pass_mark"] == approx(17.37, abs=0.1)


def test_wear_is_measured_and_a_steady_standard_stays_steady(sqlite):
    random = np.random.default_rng(1)
    hardness, paper = difficulties(240), np.arange(60)
    for year in range(9):
        if year:
            hardness[paper] -= 0.15
            used = 40 + 20 * year
            paper = np.append(random.choice(used, 40, replace=False), used + np.arange(20))
        sqlite.add(f"E{year}", rasch(150, hardness[paper], year), date=2000 + year, items=paper)
    sqlite.run("set-standard --exam E0 --pass-mark 50%")
    sqlite.run("set-standard --exam E8 --reference E0")
    found = sqlite.json("history cohorts")
    (wear,), first, last = found["wear"], found["sittings"][0], found["sittings"][-1]
    assert wear["interval"][0] < 0.15 < wear["interval"][1] < 0.25
    assert last["standard_logits"] == approx(first["standard_logits"], abs=0.005)
    sqlite.run("report --output r.html")
    assert "pass mark on one scale" in Path("r.html").read_text("utf-8")


def test_the_report_shows_a_year_whose_items_were_rested(sqlite):
    for year, items in ((2023, range(20)), (2024, range(20, 40)), (2025, range(20))):
        sqlite.add(f"E{year}", rasch(25, difficulties(40)[items], year), date=year, items=items)
    sqlite.run("set-standard --exam E2025")
    years = sqlite.bank.exam_report("E2025").years.sittings
    assert [each.exam for each in years] == ["E2023", "E2024", "E2025"]


@pytest.mark.parametrize("how", ["withdrawn", "replaced"])
def test_history_that_is_taken_back_stops_an_unpublished_pass_mark(sqlite, how):
    for year in (2023, 2024):
        sqlite.add(f"E{year}", rasch(40, difficulties(40), seed=year), cohort=f"C{year}", date=year)
    sqlite.exam("NEW", [1] * 40)
    sqlite.run("set-standard --exam NEW")
    sqlite.add("NEW", rasch(40, difficulties(40), seed=5), cohort="D", date=2025)
    if how == "withdrawn":
        assert "set that standard again" in sqlite.run("withdraw --exam E2024 --reason wrong")
    else:
        sqlite.add(
            "E2024",
            rasch(40, difficulties(40), seed=6),
            "--replace --reason x",
            cohort="C2024",
            date=2024,
        )
    assert "withdrawn or replaced: E2024" in sqlite.refused("publish --exam NEW")
    sqlite.run("set-standard --exam NEW --replace --reason history")
    sqlite.run("publish --exam NEW")
    sqlite.run("withdraw --exam E2023 --reason wrong")
    assert "withdrawn" not in " ".join(sqlite.json("classify --exam NEW")["cautions"])


def test_after_a_drop_the_figure_that_is_held_to_the_equated_one_is_named(sqlite):
    sqlite.add("OLD", rasch(200, difficulties(40), seed=1), date=2024)
    sqlite.exam("NEW", [1] * 40)
    sqlite.run("set-standard --exam NEW")
    sqlite.add("NEW", rasch(40, difficulties(40), seed=5), cohort="D", date=2025)
    sqlite.run("adjust --exam NEW --item item-a --drop --reason flawed")
    found = sqlite.json("classify --exam NEW")
    assert (
        f"or {found['pass_mark']:.2%} on the items that measure, stands"
        in found["pass_mark_steps"][-1]
    )
