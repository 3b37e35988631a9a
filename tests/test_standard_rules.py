"""Errors, bounds, whose marks set a standard, second stages, and the standard of a resit."""

import shutil
from math import sqrt

import numpy as np
import pandas as pd
import pytest
from office import CASES, by, difficulties, item_ids, rasch, read, save, write
from pytest import approx  # noqa: PT013
from test_examiners import OSCE, by_polyfit, osce


def sem_of(marks):
    """SD * sqrt(1 - alpha)."""
    marks = np.asarray(marks, float)
    items, variance = marks.shape[1], marks.sum(axis=1).var(ddof=1)
    alpha = items / (items - 1) * (1 - marks.var(axis=0, ddof=1).sum() / variance)
    return sqrt(variance * (1 - alpha))


def outcomes(found):
    return {each["candidate"]: each["outcome"] for each in found["candidates"]}


def test_two_papers_add_the_error_of_their_total_once(office):
    shutil.copytree(CASES / "sem-two-papers", ".", dirs_exist_ok=True)
    for exam in ("A", "B", "AB"):
        office.run(f"add-exam {exam} {exam}.csv")
        office.run(f"set-standard --exam {exam} --pass-mark 50% --add-sem 1")
        office.run(f"add-cohort Y5 {exam}-answers.csv --exam {exam} --date 2026-05-01")
    two, one = office.json("classify --exam A --exam B"), office.json("classify --exam AB")
    keys = pd.read_csv("AB.csv")
    marks = pd.read_csv("AB-answers.csv")[keys["item"]].to_numpy() == keys["key"].to_numpy()
    assert two["pass_mark"] == one["pass_mark"] == approx(0.5 + sem_of(marks) / 200)
    assert (two["marks_to_pass"], outcomes(two)) == (107, outcomes(one))


def test_errors_that_were_published_paper_by_paper_stay_so_when_an_item_is_dropped(restore):
    office = restore("0002-two-errors")
    office.run("upgrade")
    first, second = (np.array(office.marks(exam))[1:, 1:] for exam in "AB")
    found = office.json("adjust --exam A --item A-a --drop --keep-passes --reason flawed")
    assert found["pass_mark_before"] == approx(0.4 + (sem_of(first) + sem_of(second)) / 24)
    assert found["pass_mark_after"] == approx(0.4 + (sem_of(first[:, 1:]) + sem_of(second)) / 23)


def test_each_paper_keeps_to_its_floor_when_errors_are_added_to_their_total(sqlite):
    marks = rasch(40, difficulties(40))
    for exam, items, own in (("A", range(20), "20%"), ("B", range(20, 40), "60%")):
        sqlite.add(exam, marks[:, items], cohort="C", items=items)
        sqlite.run(f"set-standard --exam {exam} --pass-mark {own} --add-sem 1 --at-least 50%")
    found = sqlite.json("classify --exam A --exam B")
    assert found["pass_mark"] == approx((0.5 + 0.6 + sem_of(marks) / 40) / 2)


def test_papers_that_add_different_numbers_of_errors_are_refused(sqlite):
    marks = rasch(40, difficulties(40))
    for exam, items, errors in (("A", range(20), 1), ("B", range(20, 40), 2)):
        sqlite.add(exam, marks[:, items], cohort="C", items=items)
        sqlite.run(f"set-standard --exam {exam} --pass-mark 50% --add-sem {errors}")
    assert "differ in how many" in sqlite.refused("classify --exam A --exam B")


def year_groups(office, order, options=""):
    shutil.copytree(CASES / "order-of-loading", ".", dirs_exist_ok=True)
    office.run("add-exam PT pt.csv")
    office.run(f"set-standard --exam PT --method modified-cohen {options}")
    for year in order:
        office.run(f"add-cohort Year{year} y{year}.csv --exam PT --date 2026-10-15")


def pass_marks(office):
    return [office.json(f"classify --exam PT --cohort Year{n}")["pass_mark"] for n in (2, 5)]


def modified_cohen(year):
    keys = pd.read_csv("pt.csv")
    marks = pd.read_csv(f"y{year}.csv")[keys["item"]].to_numpy() == keys["key"].to_numpy()
    return 0.65 * np.percentile(marks.mean(axis=1), 90)


@pytest.mark.parametrize("order", ["25", "52"])
def test_whichever_year_is_loaded_first_does_not_set_the_pass_mark(sqlite, order):
    year_groups(sqlite, order)
    for year in order:
        assert "--per-cohort" in sqlite.refused(f"classify --exam PT --cohort Year{year}")
    replace = "set-standard --exam PT --method modified-cohen --replace --reason board"
    sqlite.run(replace, "--cohorts", "Year5")
    assert pass_marks(sqlite) == approx([modified_cohen(5)] * 2)
    sqlite.run(replace, "--per-cohort")
    assert pass_marks(sqlite) == approx([modified_cohen(2), modified_cohen(5)])


@pytest.mark.parametrize("order", ["25", "52"])
@pytest.mark.parametrize(("options", "whose"), [("--per-cohort", "25"), ("--cohorts Year5", "55")])
def test_whose_marks_count_can_be_said_before_the_sitting(office, order, options, whose):
    save("class.csv", [row[:1] for row in read(CASES / "order-of-loading/y5.csv")])
    office.run("add-candidates Year5 class.csv")
    year_groups(office, order, options)
    assert pass_marks(office) == approx([modified_cohen(year) for year in whose])
    office.run("publish --exam PT --cohort Year2")
    office.run("verify")


def test_a_cohorts_own_standard_outlasts_the_exams(office):
    year_groups(office, "25", "--per-cohort")
    office.run("set-standard --exam PT --for-cohort Year2 --pass-mark 25% --replace --reason low")
    assert pass_marks(office) == approx([0.25, modified_cohen(5)])
    office.run("set-standard --exam PT --pass-mark 55% --replace --reason new")
    assert pass_marks(office) == [0.25, 0.55]


SCORES = [[1] * n + [0] * (10 - n) for n in (3, 4, 5, 6, 6, 7, 7, 7, 7, 8)]  # mean 6, variance 22/9


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--method share-of-mean --multiplier 0.78", 0.468),
        ("--method share-of-mean --multiplier 0.78 --at-least 50%", 0.5),
        ("--method share-of-mean --multiplier 0.9 --at-least 40% --at-most 52%", 0.52),
        ("--method mean-less-sd --multiplier 1.5", 0.6 - 0.15 * sqrt(22 / 9)),
        ("--pass-mark 50% --add-sem 3 --at-most 55%", 0.55),
        ("--pass-mark 44% --round down --round-to mark --at-least 42%", 0.42),
    ],
)
def test_a_figure_from_the_mean_and_its_bounds(sqlite, options, expected):
    sqlite.add("E", SCORES)
    sqlite.run(f"set-standard --exam E {options}")
    assert sqlite.json("classify --exam E")["pass_mark"] == approx(expected)


def test_a_floor_holds_after_an_item_is_dropped(sqlite):
    sqlite.add("E", SCORES)
    sqlite.run("set-standard --exam E --method share-of-mean --multiplier 0.78 --at-least 46%")
    dropped = sqlite.json("adjust --exam E --item item-a --drop --reason flawed")
    assert (dropped["pass_mark_before"], dropped["pass_mark_after"]) == approx((0.468, 0.46))


@pytest.mark.parametrize("limit", ["--at-least 55%", "--at-most 40%"])
def test_under_a_limit_a_credit_gives_the_results_of_a_drop(sqlite, limit):
    sqlite.add("E", SCORES)
    sqlite.run(f"set-standard --exam E --method share-of-mean --multiplier 0.78 {limit}")
    dropped, credited = (
        sqlite.json(f"adjust --exam E --item item-j {how} --reason flawed --dry-run")
        for how in ("--drop", "--credit-all")
    )
    assert 10 * credited["pass_mark_after"] == approx(9 * dropped["pass_mark_after"] + 1)


@pytest.mark.parametrize(
    "options",
    [
        "--pass-mark 50% --at-least 60% --at-most 55%",
        "--method share-of-mean",
        "--pass-mark 50% --per-cohort",
        "--pass-mark 50% --defer-below 60% --defer-below-sem 1",
        "--pass-mark 50% --defer-below 60% --policy patient-safety",
    ],
)
def test_settings_that_cannot_work_are_refused(sqlite, options):
    sqlite.add("E", SCORES)
    assert "--" in sqlite.refused(f"set-standard --exam E {options}", status=2)


def test_everyone_under_a_stated_score_has_a_second_stage(office):
    office.add("E", SCORES, cohort="C", date="2026-05-01")
    office.run("set-standard --exam E --pass-mark 50% --defer-below 60%")
    first = outcomes(office.json("classify --exam E"))
    assert list(first.values()) == ["deferred"] * 3 + ["pass"] * 7
    second = [[1] * n + [0] * (10 - n) for n in (7, 5, 4)]
    office.add("F", second, cohort="C", date="2026-05-08", items=range(10, 20))
    office.run("set-standard --exam F --pass-mark 50%")
    office.run("set-round --exam E --follow-up F")
    final = office.json("classify --exam E")["followed_up"]
    assert [(each["marks"], each["outcome"]) for each in final] == [
        (10, "pass"),
        (9, "fail"),
        (9, "fail"),
    ]


FIRST = rasch(120, np.tile(difficulties(30), 2))
RULES = '[[component]]\nname = "Written"\nexams = ["W"]\nresits = ["R"]\nweight = 1\n'


def first_sit_and_a_resit_paper(office, items, standard="--pass-mark 50% --add-sem 1"):
    office.add("W", FIRST, cohort="C", date="2026-05-01")
    office.run(f"set-standard --exam W {standard}")
    office.run(
        "add-exam R", save("r.csv", [("item", "max_marks"), *((n, 1) for n in item_ids(items))])
    )
    office.run("add-assessment F", write("f.toml", RULES))
    office.run("publish --assessment F --cohort C")
    return office.json("classify --exam W")


def resit(office, items):
    weakest = np.argsort(FIRST.sum(axis=1))[:4]
    rows = [[f"c{n + 1}", *FIRST[n, : len(items)]] for n in weakest]
    save("m.csv", [("candidate", *item_ids(items)), *rows])
    return office.json("classify m.csv --exam R --cohort C --date 2026-08-01 --resit")


@pytest.mark.parametrize("options", ["", "--add-sem 1", "--reference W"])
def test_a_resit_of_the_same_items_has_the_pass_mark_that_governed(office, options):
    first = first_sit_and_a_resit_paper(office, 60)
    assert first["pass_mark"] == approx(0.5 + sem_of(FIRST) / 60)
    office.run(f"set-standard --exam R {options}")
    assert resit(office, range(60))["pass_mark"] == approx(first["pass_mark"], abs=1e-3)


def test_a_resit_with_new_items_keeps_the_first_sits_standard(sqlite):
    items = [*range(40), *range(100, 120)]
    first = first_sit_and_a_resit_paper(sqlite, items, "--pass-mark 50% --add-sem 1 --alpha 0.1")
    sqlite.run("set-standard --exam R")
    found = resit(sqlite, items)
    assert (found["method"], found["alpha"]) == ("equated", 0.1)
    low, high = found["pass_mark_interval"]
    assert low < first["pass_mark"] < high  # the new items are copies of those that they replace
    sqlite.run("publish --assessment F --cohort C --reason resit")
    sqlite.run("verify")


def test_a_resit_that_shares_nothing_borrows_the_first_sits_error(sqlite):
    first_sit_and_a_resit_paper(sqlite, range(100, 130))
    assert "--pass-mark" in sqlite.refused("set-standard --exam R")
    sqlite.run("set-standard --exam R --pass-mark 50% --add-sem 1")
    found = resit(sqlite, range(100, 130))
    assert found["pass_mark"] == approx(0.5 + sem_of(FIRST) * sqrt(30 / 60) / 30)


@pytest.mark.parametrize(
    "change",
    [
        "set-standard --exam W --pass-mark 45% --replace",
        "adjust --exam W --item item-a --drop --keep-passes",
        "adjust --exam W --item item-a --credit-all",
    ],
)
def test_a_resit_is_stopped_if_the_pass_mark_that_it_carried_has_moved(sqlite, change):
    first_sit_and_a_resit_paper(sqlite, range(1, 60))
    sqlite.run("set-standard --exam R")
    sqlite.run(f"{change} --reason error")
    resit(sqlite, range(1, 60))
    publish = "publish --assessment F --cohort C --reason resit"
    assert "outdated-standard" in sqlite.refused(publish)
    sqlite.run("set-standard --exam R --replace --reason again")
    sqlite.run(publish)


def test_a_published_resit_is_stopped_if_its_first_sits_standard_is_replaced(sqlite):
    first_sit_and_a_resit_paper(sqlite, 60)
    sqlite.run("set-standard --exam R")
    resit(sqlite, range(60))
    sqlite.run(publish := "publish --assessment F --cohort C --reason resit")
    sqlite.run("set-standard --exam W --pass-mark 45% --replace --reason appeal")
    assert "outdated-standard" in sqlite.refused(publish)


@pytest.mark.parametrize("differs_by", ["its error", "its own standard"])
def test_a_resit_is_not_held_to_another_cohorts_pass_mark(sqlite, differs_by):
    sqlite.add("W", FIRST[:60], cohort="A", date="2026-05-01", who="a")
    sqlite.add("W", FIRST, cohort="C", date="2026-05-01")
    errors = "--add-sem 1" if differs_by == "its error" else ""
    sqlite.run(f"set-standard --exam W --pass-mark 50% {errors}")
    sqlite.run("add-exam R --like W")
    sqlite.run("set-standard --exam R --reference W")
    if not errors:
        sqlite.run("set-standard --exam W --for-cohort C --pass-mark 30% --replace --reason junior")
    resit(sqlite, range(60))
    assert "outdated-standard" in sqlite.refused("publish --exam R")
    sqlite.run("set-standard --exam R --reference W --for-cohort C --replace --reason own")
    sqlite.run("publish --exam R")
    first, again = (sqlite.json(f"classify --exam {exam} --cohort C") for exam in "WR")
    assert again["pass_mark"] == approx(first["pass_mark"], abs=1e-3)


@pytest.mark.parametrize("published", [False, True])
def test_more_scripts_outdate_a_figure_until_it_is_published_and_other_marks_always(
    sqlite, published
):
    sqlite.add("E", SCORES)
    sqlite.run("set-standard --exam E --method share-of-mean --multiplier 0.8")
    if published:
        sqlite.run("publish --exam E")
    sqlite.add("E", SCORES[:1], "--append --reason late", who="late")
    assert sqlite.call("publish --exam E --reason late")[0] == (0 if published else 1)
    sqlite.add("E", [[*row[:-1], 1] for row in SCORES], "--replace --reason wrong")
    assert "outdated-standard" in sqlite.refused("publish --exam E --reason wrong")


@pytest.mark.parametrize(("marks", "stops"), [(50, True), (6, False)])
def test_a_corrected_mark_stops_a_figure_if_a_result_turns_on_it(sqlite, marks, stops):
    sqlite.run("add-exam E --out-of 100")
    sqlite.run("set-standard --exam E --method mean-less-sd --multiplier 1")
    given = [5, 52, 58, 60, 62, 64, 66, 70, 72, 74, 80]
    save("m.csv", [("candidate", "mark"), *((f"c{n}", mark) for n, mark in enumerate(given))])
    sqlite.run("add-cohort C m.csv --exam E --date 2026")
    sqlite.run(f"adjust --exam E --candidate c0 --marks {marks} --reason typo")
    status, _, said = sqlite.call("publish --exam E")
    corrected = [marks, *given[1:]]
    expected = f"now give {np.mean(corrected) - np.std(corrected, ddof=1):.2f}%"
    assert (status, expected in said) == (stops, stops)


def test_a_second_stage_allows_for_a_credit_as_for_a_drop(sqlite):
    sqlite.add("E", SCORES)
    sqlite.run("set-standard --exam E --method share-of-mean --multiplier 0.8 --defer-below 70%")
    found = []
    for how in ("--drop", "--undo", "--credit-all"):
        sqlite.run(f"adjust --exam E --item item-j {how} --reason flawed")
        found.append(outcomes(sqlite.json("classify --exam E")))
    assert found[0] == found[2]


def test_a_figure_from_discarded_marks_is_not_published(office):
    office.add("E", SCORES)
    office.run("set-standard --exam E --method share-of-mean --multiplier 0.8")
    office.add("E", [[*row[:-1], 1] for row in SCORES], "--replace --reason wrong")
    assert "now give 56.00%" in office.refused("publish --exam E")
    office.run(
        "set-standard --exam E --method share-of-mean --multiplier 0.8 --replace --reason new"
    )
    office.run("publish --exam E")
    office.add("E", SCORES[:1], "--append --reason late", who="late")
    office.run("publish --exam E --reason late")
    assert office.json("classify --exam E")["pass_mark"] == approx(0.56)


@pytest.mark.parametrize("limit", ["--at-least 60%", "--at-most 40%"])
def test_one_papers_limit_is_not_that_of_a_resit_of_both(sqlite, limit):
    for exam, items in (("P", range(30)), ("Q", range(30, 60))):
        sqlite.add(exam, FIRST[:, items], cohort="C", date="2026-05-01", items=items)
    sqlite.run(f"set-standard --exam P --pass-mark 50% {limit}")
    sqlite.run("set-standard --exam Q --pass-mark 50%")
    sqlite.run("add-exam R", save("r.csv", [("item",), *zip(item_ids(60))]))
    sqlite.run("set-standard --exam R --reference P,Q")
    first = sqlite.json("classify --exam P --exam Q")
    assert resit(sqlite, range(60))["pass_mark"] == approx(first["pass_mark"], abs=1e-3)


def test_a_first_sit_of_two_papers_gives_a_resit_the_figure_that_one_paper_would(sqlite):
    marks = rasch(80, np.append(difficulties(30) - 0.8, difficulties(30, 1) + 0.8))
    sqlite.add("WHOLE", marks, date="2026-05-01", items=range(100, 160))
    for exam, items in (("P", range(30)), ("Q", range(30, 60))):
        sqlite.add(exam, marks[:, items], cohort="C", date="2026-05-01", items=items)
    for exam in ("WHOLE", "P", "Q"):
        sqlite.run(f"set-standard --exam {exam} --pass-mark 50%")
    for exam, items in (("R", range(6, 36)), ("CONTROL", range(106, 136))):
        sqlite.run(f"add-exam {exam}", save("r.csv", [("item",), *zip(item_ids(items))]))
    expected = sqlite.json("set-standard --exam CONTROL --reference WHOLE")["pass_mark"]
    assert expected > 0.55
    assert sqlite.json("set-standard --exam R --reference P,Q")["pass_mark"] == approx(expected)


def test_a_small_resit_osce_keeps_its_stations_cuts(office):
    osce(office, "--method borderline-regression --min-stations 8")
    stations = sorted(OSCE["Station"].unique())[:6]
    office.run("add-exam R", save("r.csv", [("item",), *((each,) for each in stations)]))
    assert "--min-stations" in office.refused("set-standard --exam R --reference OSCE")
    office.run("set-standard --exam R --reference OSCE --min-stations 4")
    who = OSCE["Student No"].unique()[:2]
    OSCE[OSCE["Student No"].isin(who) & OSCE["Station"].isin(stations)].to_csv("m.csv", index=False)
    found = office.json("classify m.csv --exam R --cohort 2026 --date 2026-08-20 --resit")
    cuts = by_polyfit(OSCE)
    assert found["pass_mark"] == approx(sum(cuts[each] for each in stations) / 120)
    own = OSCE[(OSCE["Student No"] == who[0]) & OSCE["Station"].isin(stations)]
    passed = (own["Score"] >= own["Station"].map(cuts)).sum()
    assert by("candidate", found["candidates"])[who[0]]["stations_passed"] == passed


@pytest.mark.parametrize("follows", [True, False])
def test_a_resit_of_two_assessments_holds_each_cohort_to_its_own_first_sit(sqlite, follows):
    first_sit_and_a_resit_paper(sqlite, 60, "--pass-mark 50%")
    sqlite.run("set-standard --exam R")
    sqlite.run("add-exam V --like W")
    sqlite.run("set-standard --exam V --pass-mark 60%")
    rules = 'follows = "F"\n' * follows + RULES.replace('"W"', '"V"')
    sqlite.run("add-assessment G", write("g.toml", rules))
    sqlite.add("V", FIRST[:40], cohort="D", date="2027-06-01")
    sqlite.add("R", FIRST[50:53], "--resit", cohort="D", date="2027-08-01")
    assert "standard of W, but cohort D resits V" in sqlite.refused("results G --cohort D")
    again = "set-standard --exam R --replace --reason own"
    assert sqlite.json(f"{again} --for-cohort D")["pass_mark"] == approx(0.6, abs=1e-3)
    assert sqlite.json(f"{again} --for-cohort C")["pass_mark"] == approx(0.5, abs=1e-3)
