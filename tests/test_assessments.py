"""Finals: several components as one result."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from office import (
    FINALS,
    assert_as_expected,
    by,
    difficulties,
    finals_year,
    rasch,
    save,
    save_marks,
    write,
)
from pytest import approx  # noqa: PT013

OF = "F --cohort C"
TWO = """
    resit_cap = 50
    [[component]]
    name = "Written"
    exams = ["W"]
    weight = 60
    [[component]]
    name = "Oral"
    exams = ["O"]
    weight = 40
"""


def sit(office, exam, marks, options="--date 2026-06-01"):
    """Two items out of 100 each, which share a candidate's total."""
    rows = [
        (who, *(("ABS", "ABS") if total is None else (total / 2, total / 2)))
        for who, total in marks.items()
    ]
    save("m.csv", [("candidate", f"{exam}x /100", f"{exam}y /100"), *rows])
    office.run(f"add-cohort C m.csv --exam {exam} {options}")


def school(office, marks, rules=TWO):
    """Each candidate's totals out of 200, with pass marks of 120 and 100."""
    for place, (exam, pass_mark) in enumerate((("W", "60%"), ("O", "50%"))):
        sit(office, exam, {who: own[place] for who, own in marks.items()})
        office.run(f"set-standard --exam {exam} --pass-mark {pass_mark}")
    office.run("add-assessment F", write("f.toml", rules))
    return results(office)


def results(office, options=""):
    return by("candidate", office.json(f"results {OF} {options}")["candidates"])


def test_the_year_gives_the_results_that_were_worked_out_separately(office):
    finals_year(office)
    office.run("publish --assessment Finals --cohort 2026")
    before = by("candidate", office.json("results Finals --cohort 2026")["candidates"])
    assert before["2600015"]["must_resit"] == ["Clinical"]
    office.run(
        "add-cohort 2026 --exam OSCE --resit --date 2026-08-20", FINALS / "osce-resit-marks.csv"
    )
    office.run("publish --assessment Finals --cohort 2026 --reason 'The resit'")
    after = by("candidate", office.json("results Finals --cohort 2026")["candidates"])
    assert_as_expected(after)
    resat = set(pd.read_csv(FINALS / "osce-resit-marks.csv", dtype=str)["Student No"])
    assert all(after[who] == before[who] for who in after.keys() - resat)
    assert after["2600007"]["reasons"] == ["Knowledge: absent"]
    office.run("verify")


def test_a_score_on_a_boundary_reaches_it_and_one_a_hair_under_does_not(sqlite):
    rules = TWO + "[grades]\nMerit = 70\n"
    marks = {"on": (152, 140), "under": (152, 139.98), "pass": (120, 100), "miss": (119.98, 200)}
    found = school(sqlite, marks, rules)
    assert [(found[who]["outcome"], found[who]["grade"]) for who in marks] == [
        ("pass", "Merit"),
        ("pass", "Pass"),
        ("pass", "Pass"),
        ("fail", None),
    ]
    text = sqlite.run(f"results {OF}")
    assert ("69.99" in text, "49.99" in text) == (True, True)
    sqlite.run(f"export results {OF} --output r.xlsx")
    assert list(openpyxl.load_workbook("r.xlsx").active.values)[1][:4] == (
        "miss",
        None,
        None,
        49.99,
    )


def test_a_minimum_lets_others_make_up_for_a_component_if_the_overall_score_passes(sqlite):
    marks = {"made up": (160, 90), "low": (200, 89), "short": (121, 90)}
    found = school(sqlite, marks, TWO + "minimum = 45\n")
    assert [found[who]["reasons"] for who in marks] == [
        [],
        ["Oral: 44.50 is below the minimum of 45"],
        ["Overall 48.37 is below 50"],
    ]
    assert (found["made up"]["outcome"], found["short"]["must_resit"]) == ("pass", ["Oral"])


SHARES = TWO + '[grades]\nMerit = "top 30%"\nDistinction = "top 10%"\n'
TEN = {
    f"c{n}": (total, total)
    for n, total in enumerate([190, 180, 170, 170, 160, 150, 140, 130, 125, 90])
}


def test_shares_count_from_the_top_and_ties_go_up(sqlite):
    found = school(sqlite, TEN, SHARES)
    assert [each["grade"] for each in found.values()] == [
        *("Distinction", "Merit", "Merit", "Merit"),
        *["Pass"] * 5,
        None,
    ]
    assert [each["rank"] for each in found.values()][:5] == [1, 2, 3, 3, 5]


def test_a_resit_is_capped_never_lowers_a_score_and_earns_no_grade(sqlite):
    school(
        sqlite, {"a": (200, 80), "b": (200, 80), "top": (200, 200)}, TWO + "[grades]\nMerit = 60\n"
    )
    sit(sqlite, "O", {"a": 190, "b": 60}, "--resit --date 2026-08-01")
    found = results(sqlite)
    assert [found["a"]["components"][1][key] for key in ("scaled", "outcome", "attempt")] == [
        50,
        "pass",
        2,
    ]
    assert (found["a"]["overall"], found["a"]["grade"]) == (80, "Pass")
    assert (found["b"]["components"][1]["scaled"], found["b"]["outcome"]) == (40, "fail")


def test_a_void_attempt_makes_the_next_the_first_and_moves_nobody_elses_grade(office):
    school(office, TEN, SHARES)
    office.run(f"publish --assessment {OF}")
    before = results(office)
    for component in ("written", "Oral"):
        office.run(f"decide {OF} --candidate c9 --void {component} --reason 'Appendicitis'")
    assert results(office, "--draft")["c9"]["outcome"] == "incomplete"
    for exam in "WO":
        sit(office, exam, {"c9": 200}, "--resit --date 2026-08-01")
    assert results(office) == before
    office.run(f"publish --assessment {OF} --reason resits")
    after = results(office)
    assert (after["c9"]["overall"], after["c9"]["grade"]) == (100, "Distinction")
    assert after["c9"]["components"][0]["attempt"] == 1
    assert all(after[who] == before[who] for who in before.keys() - {"c9"})
    office.run(f"report --assessment {OF} --output r.html")
    office.run(f"feedback --assessment {OF} --output pages")
    shown = [Path(name).read_text() for name in ("r.html", "pages/c9.html")]
    assert not any("Appendicitis" in text for text in (*shown, office.run(f"results {OF} --json")))
    office.run("erase --cohort C --candidate c9 --yes")
    assert not any(word in str(office.dump()) for word in ("Appendicitis", "'c9'", '"c9"'))
    office.run("verify")


@pytest.mark.parametrize("published", [False, True])
def test_one_candidates_mitigation_costs_nobody_a_place_in_a_share(sqlite, published):
    school(sqlite, TEN, SHARES)
    if published:
        sqlite.run(f"publish --assessment {OF}")
    sqlite.run(f"decide {OF} --candidate c9 --void Oral --reason ill")
    grades = [each["grade"] for each in results(sqlite, "--draft").values()]
    assert grades[:5] == ["Distinction", "Merit", "Merit", "Merit", "Pass"]


def test_an_absence_uses_an_attempt_until_the_board_makes_it_void(sqlite):
    found = school(sqlite, {"a": (None, 150), "b": (150, 150)})
    assert (found["a"]["outcome"], found["a"]["overall"]) == ("incomplete", None)
    sit(sqlite, "W", {"a": 200}, "--resit --date 2026-08-01")
    assert results(sqlite)["a"]["components"][0]["scaled"] == 50
    void = f"decide {OF} --candidate a --void Written --reason ill"
    assert "--attempt" in sqlite.refused(void)
    sqlite.run(f"{void} --attempt 1")
    assert results(sqlite)["a"]["components"][0]["scaled"] == 100
    sqlite.run(f"decide {OF} --candidate a --undo --reason 'not upheld'")
    assert results(sqlite)["a"]["components"][0]["scaled"] == 50


def test_the_board_may_set_an_outcome_and_the_grid_says_so(sqlite):
    school(sqlite, {"a": (119, 150), "b": (150, 150)})
    done = sqlite.json(f"decide {OF} --candidate a --outcome pass --reason 'A fire alarm'")
    assert [each["outcome_after"] for each in done["changes"]] == ["pass"]
    found = results(sqlite)["a"]
    assert (found["board_decided"], found["by_rules"], found["grade"]) == (True, "fail", "Pass")
    assert "already pass" in sqlite.refused(f"decide {OF} --candidate b --outcome pass --reason x")


def test_a_deferred_component_waits_for_its_declared_follow_up(office):
    marks = rasch(40, difficulties(60))
    office.add("W", marks[:, :30], cohort="C")
    office.run("set-standard --exam W --pass-mark 55% --policy defer")
    office.run(
        "add-exam MORE",
        save(
            "i.csv",
            [("item", "max_marks"), *((f"m{chr(97 + n // 5)}{n % 5 + 3}", 1) for n in range(30))],
        ),
    )
    office.run("set-standard --exam MORE --pass-mark 55%")
    rules = '[[component]]\nname = "Written"\nexams = "W"\nweight = 1\nfollow_up = "MORE"\n'
    office.run("add-assessment F", write("f.toml", rules))
    before = results(office)
    deferred = [who for who, each in before.items() if each["outcome"] == "deferred"]
    assert before[deferred[0]]["reasons"] == ["Written: awaits a follow-up"]
    # Everyone sits it, so head counts would take the two papers for one exam.
    rows = [[f"c{n}", *row] for n, row in enumerate(marks[:, 30:].tolist(), 1)]
    save("m.csv", [["candidate", *(f"Q{n}" for n in range(1, 31))], *rows])
    office.run("add-cohort C m.csv --exam MORE --date 2025")
    office.run(f"publish --assessment {OF}")
    after = results(office)
    for who, each in after.items():
        expected = "pass" if marks[int(who[1:]) - 1].sum() >= 33 else "fail"
        assert (
            each["outcome"] == expected
            if who in deferred
            else each == before[who] | {"rank": each["rank"]}
        )
    office.run("adjust --exam MORE --item 1 --drop --keep-passes --reason flawed")
    office.run(f"publish --assessment {OF} --keep-passes --reason corrected")
    assert results(office).keys() == after.keys()
    office.run("verify")


def test_other_exams_may_serve_as_the_resit(sqlite):
    sit(sqlite, "AUG", {"a": 150}, "--date 2026-08-01")
    sqlite.run("set-standard --exam AUG --pass-mark 70%")
    found = school(sqlite, {"a": (150, 80)}, TWO + 'resits = ["AUG"]\n')
    assert [each["scaled"] for each in found["a"]["components"][1]["each_attempt"]] == approx(
        [40, 50 + 50 / 6]
    )
    assert found["a"]["outcome"] == "pass"


def test_a_correction_changes_nothing_until_the_board_publishes_again(office):
    before = school(office, {"a": (120, 150), "b": (150, 150)})
    office.run(f"publish --assessment {OF}")
    office.run("adjust --exam W --candidate a --item Wx --marks 10 --revoke-passes --reason typo")
    found = office.json(f"results {OF}")
    assert (by("candidate", found["candidates"]), found["outdated"]) == (before, True)
    assert "--reason" in office.refused(f"publish --assessment {OF}")
    again = f"publish --assessment {OF} --reason typo"
    assert "1 published pass of F: a" in office.refused(again)
    office.run(f"{again} --keep-passes")
    assert (results(office)["a"]["outcome"], results(office)["a"]["pass_kept"]) == ("pass", True)
    office.run(f"{again} --revoke-passes")
    assert results(office)["a"]["outcome"] == "fail"
    assert results(office, "--edition 1") == before
    office.run("verify")
    office.sql("UPDATE award SET outcome = 'pass'")
    assert "edition 3 of F does not follow" in office.refused("verify")


def test_rules_change_only_with_a_reason_and_a_late_change_shows(sqlite):
    school(sqlite, {"a": (150, 150)})
    assert sqlite.json("add-assessment F f.toml")["already_stored"]
    write("f.toml", TWO.replace("60", "40"))
    assert "After: Written is W, counts 50%" in sqlite.refused("add-assessment F f.toml")
    sqlite.run("add-assessment F f.toml --reason 'Senate agreed'")
    sqlite.run(f"report --assessment {OF} --output r.html")
    assert "changed after marks came in" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("weight = 40", "wieght = 40", "in component 2, there is no such key as wieght"),
        ("weight = 40", 'weight = "40%"', "in component 2, weight, expected a number"),
        ("weight = 40", "weight = nan", "weight"),
        ('["O"]', '["OO"]', "no exam OO. Did you mean O?"),
        ('["O"]', '["W"]', "W is named twice"),
        ('"Oral"', '"written"', "2 components are called"),
        ('"Oral"', "\u201cOral\u201d", "straight quotation marks"),
        ("resit_cap = 50", "resit_cap = 40", "below scaled_pass"),
        ("weight = 40", "weight = 40\nminimum = 0.45", "run to 100"),
        ("weight = 40", 'weight = 40\n[grades]\nMerit = "10%"', "top 10%"),
        ("weight = 40", "weight = 40\n[grades]\nA = 70\nB = 70", "same boundary"),
        ("weight = 40", "weight = 40\nresit_cap = 60", "no such key as resit_cap"),
    ],
)
def test_rules_that_could_mislead_are_refused(sqlite, old, new, cause):
    school(sqlite, {"a": (150, 150)})
    assert cause in sqlite.refused("add-assessment G", write("g.toml", TWO.replace(old, new)))


def test_groups_are_compared_and_none_under_ten_can_be_had(sqlite):
    totals = np.random.default_rng(0).normal(140, 12, (60, 2)).round()
    totals[:25, 1] -= 40
    found = school(sqlite, {f"c{n}": own for n, own in enumerate(totals.tolist())})
    rows = [
        (
            f"c{n}",
            "NS"[n >= 25],
            "yes" if n < 4 else "no",
            "ABC"[(n >= 30) + (n >= 56)],
            "ns"[n >= 27],
        )
        for n in range(60)
    ]
    save("g.csv", [("candidate", "Site", "Disability", "Route", "Home"), *rows])
    groups = sqlite.json(f"results {OF} --groups g.csv")["groups"]
    assert {(each["attribute"], each["group"]) for each in groups} == {("Site", "N"), ("Site", "S")}
    north = {each["component"]: each for each in groups if each["group"] == "N"}
    assert north["Oral"]["mean"] == approx(totals[:25, 1].mean() / 2)
    assert north[None]["pass_rate"] == np.mean(
        [found[f"c{n}"]["outcome"] == "pass" for n in range(25)]
    )
    assert (north["Oral"]["mean_differs"], north["Written"]["mean_differs"]) == (True, False)


def test_the_tests_of_groups_agree_with_scipy():
    from scipy import stats

    from itembank.measure import groups

    random = np.random.default_rng(1)
    scores, passed, inside = random.normal(size=50), random.random(50) < 0.7, np.arange(50) < 17
    welch = stats.ttest_ind(scores[inside], scores[~inside], equal_var=False)
    assert groups.gap_p_value(scores[inside], scores[~inside]) == approx(welch.pvalue)
    assert groups.rates_p_value(passed, inside) == approx(
        stats.fisher_exact(pd.crosstab(passed, inside)).pvalue
    )
    assert groups.rate_interval(7, 17) == approx(
        stats.binomtest(7, 17).proportion_ci(method="wilson")
    )


def test_status_names_each_next_command_and_they_run(sqlite):
    def stages():
        found = sqlite.json("status")
        return [(each["stage"], each["next"]) for each in (*found["exams"], *found["assessments"])]

    assert sqlite.json("status")["next"] == "add-items"
    sqlite.exam("'My $exam'", [1, 1])
    assert stages() == [("draft", "set-standard --exam 'My $exam'")]
    sqlite.run(f"{stages()[0][1]} --pass-mark 50%")
    assert stages() == [("awaiting_marks", "classify FILE --exam 'My $exam' --cohort")]
    sqlite.run(f"{stages()[0][1].replace('FILE', save_marks('m.csv', [[1, 1], [0, 1]]))} C")
    assert stages() == [("marked", "publish --exam 'My $exam'")]
    sqlite.run(
        "add-assessment F", write("f.toml", 'component = [{name="A", exams="My $exam", weight=1}]')
    )
    assert stages()[1] == ("marked", "publish --assessment F --cohort C")
    sqlite.run(stages()[1][1])
    assert [stage for stage, _ in stages()] == ["published", "published"]
    sqlite.run(
        "add-cohort C --exam 'My $exam' --append --reason late",
        save_marks("m.csv", [[1, 1]], who="x"),
    )
    assert [stage for stage, _ in stages()] == ["changed_since_published"] * 2


def test_an_item_can_be_named_by_its_question_number(sqlite):
    sqlite.classify(rasch(12, difficulties(4)))
    assert [each["position"] for each in sqlite.json("show-exam E")["items"]] == [1, 2, 3, 4]
    assert (
        sqlite.json("adjust --exam E --item 3 --drop --reason x")["change"] == "Dropped item item-c"
    )
    sqlite.run("add-cohort C --exam N --date 2025", write("n.csv", "id,907,55\na,1,0\nb,1,1\n"))
    assert "no item 2" in sqlite.refused("adjust --exam N --item 2 --drop --reason x")
    assert (
        sqlite.json("adjust --exam N --item '#2' --drop --reason x")["change"] == "Dropped item 55"
    )


def test_the_help_lists_every_command_under_a_stage():
    from typer.main import get_command

    from itembank.cli.app import app
    from itembank.cli.help import STAGES

    assert set(get_command(app).commands) <= set(" ".join(STAGES.values()).split())


@pytest.mark.parametrize("who", ["set aside", "unlisted"])
def test_a_resit_with_no_first_result_is_capped_until_the_board_says_otherwise(sqlite, who):
    school(sqlite, {"set aside": (190, 150), "b": (150, 150)})
    sqlite.run("adjust --exam W --candidate 'set aside' --set-aside --reason cheating")
    sit(sqlite, "W", {who: 200}, "--resit --new-candidates --date 2026-08-01")
    assert results(sqlite)[who]["components"][0]["scaled"] == 50
    sqlite.run(f"decide {OF} --candidate '{who}' --void Written --attempt 1 --reason cleared")
    assert results(sqlite)[who]["components"][0]["scaled"] == 100


def marks_of_20(office, exam, options, **totals):
    rows = [[who, *(int(n < total) for n in range(20))] for who, total in totals.items()]
    save(
        "m.csv", [["candidate", *(f"{exam}-{letter}" for letter in "abcdefghijklmnopqrst")], *rows]
    )
    office.run(f"add-cohort C m.csv --exam {exam} --date {options}")


def one_component(office, exams, more="", options=""):
    rules = f'resit_cap = 50\n[[component]]\nname = "K"\nweight = 1\nexams = {exams!r}\n{more}'
    office.run(f"add-assessment F {options}", write("f.toml", rules))


def overall(office):
    return {who: (each["overall"], each["outcome"]) for who, each in results(office).items()}


@pytest.fixture
def deferring(sqlite):
    """Ann is deferred, and Bob fails."""
    marks_of_20(sqlite, "A", "2026-06-01", ann=10, bob=2, cat=19, dan=18)
    sqlite.run("set-standard --exam A --pass-mark 50% --policy defer")
    return sqlite


def follow_up(office, options, **totals):
    marks_of_20(office, "MORE", options, **totals)
    office.run("set-standard --exam MORE --pass-mark 50%")
    one_component(office, ["A"], 'follow_up = "MORE"')


@pytest.mark.parametrize(
    ("resit", "sat", "ann"),
    [
        ({"ann": 10, "bob": 10}, {"ann": 18, "bob": 18}, (50, "pass")),  # capped, like Bob
        ({"bob": 10}, {"ann": 18, "bob": 18}, (70, "pass")),  # 28 of 40 at her first attempt
        ({"bob": 10}, {"bob": 18}, (50, "deferred")),
    ],
)
def test_a_follow_up_completes_the_latest_attempt_that_deferred_each(deferring, resit, sat, ann):
    marks_of_20(deferring, "A", "2026-08-01 --resit", **resit)
    follow_up(deferring, "2026-08-20", **sat)
    found = overall(deferring)
    assert (found["ann"], found["bob"]) == (ann, (50, "pass"))
    deferring.run(f"publish --assessment {OF} --reason agreed")
    assert deferring.json(f"publish --assessment {OF}")["already_published"]
    for who in sat:
        assert deferring.json(f"history candidate {who}")["sittings"][-1]["outcome"] == "pass"
    deferring.run("verify")


def test_a_follow_up_is_not_joined_to_a_later_resit(deferring):
    follow_up(deferring, "2026-06-20", bob=18)
    marks_of_20(deferring, "A", "2026-08-01 --resit", bob=10)
    assert overall(deferring)["bob"] == (50, "deferred")
    assert "MORE, cohort C (2026-06-20) does not count" in deferring.run(f"results {OF}")


@pytest.fixture
def two_papers(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=5, bob=5, cat=19)
    marks_of_20(sqlite, "B", "2026-06-02", ann=5, bob=6, cat=18)
    for exam in "AB":
        sqlite.run(f"set-standard --exam {exam} --pass-mark 50%")
    one_component(sqlite, ["A", "B"])
    return sqlite


@pytest.mark.parametrize("lone", "AB")
def test_a_resit_paper_that_could_join_either_of_two_rounds_is_asked_about(two_papers, lone):
    marks_of_20(two_papers, lone, "2026-08-01 --resit", ann=19)
    first = "2026-12-01 --resit --round 3" if lone == "B" else "2026-12-01 --resit"
    marks_of_20(two_papers, "A", first, ann=4, bob=16)
    with pytest.raises(AssertionError, match="could belong") if lone == "A" else nullcontext():
        marks_of_20(two_papers, "B", "2026-12-02 --resit", ann=5, bob=15)
    if lone == "A":
        two_papers.run("add-cohort C m.csv --exam B --date 2026-12-02 --resit --round 3")
    found = overall(two_papers)
    assert (found["ann"], found["bob"]) == ((25, "fail"), (50, "pass"))
    assert "(resit, 2026-08-01) does not count" in two_papers.run(f"results {OF}")


def test_a_void_attempt_stays_void_when_its_papers_are_reloaded_or_the_rules_change(two_papers):
    two_papers.run(f"decide {OF} --candidate ann --void K --reason ill")
    for exam in "AB":
        marks_of_20(two_papers, exam, "2026-08-01 --resit", ann=18)
        two_papers.run(
            f"withdraw --exam {exam} --date 2026-06-0{'AB'.index(exam) + 1} --reason slip"
        )
    assert "has no effect" in two_papers.refused(f"publish --assessment {OF}")
    marks_of_20(two_papers, "A", "2026-06-01", ann=5, bob=5, cat=19)
    marks_of_20(two_papers, "B", "2026-06-02", ann=5, bob=6, cat=18)
    for exams in (["A", "B"], ["A"], ["B"]):
        one_component(two_papers, exams, options="--reason agreed")
        assert overall(two_papers)["ann"] == (90, "pass")
    two_papers.run(f"decide {OF} --candidate ann --undo --reason well")
    assert overall(two_papers)["ann"] == (50, "pass")


def test_being_set_aside_at_a_resit_uses_an_attempt(two_papers):
    one_component(two_papers, ["A"], options="--reason agreed")
    two_papers.run(f"decide {OF} --candidate ann --void K --reason ill")
    marks_of_20(two_papers, "A", "2026-08-01 --resit", ann=19, bob=9)
    two_papers.run("adjust --exam A --resit --candidate ann --set-aside --reason cheating")
    marks_of_20(two_papers, "A", "2026-12-01 --resit", ann=18)
    assert overall(two_papers)["ann"] == (50, "pass")


def test_history_gives_papers_their_first_result_and_not_that_of_the_deferred_alone(deferring):
    marks_of_20(deferring, "B", "2026-06-02", ann=10, bob=3, cat=19, dan=18)
    deferring.run("set-standard --exam B --pass-mark 50% --policy defer")
    follow_up(deferring, "2026-06-20", ann=18)
    one_component(deferring, ["A", "B"], 'follow_up = "MORE"', "--reason agreed")
    deferring.run(f"publish --assessment {OF} --reason agreed")
    rates = [each["pass_rate"] for each in deferring.json("history cohorts")["sittings"]]
    assert rates == [2 / 4, 2 / 4, 1]
    outcomes = [each["outcome"] for each in deferring.json("history candidate cat")["sittings"]]
    assert outcomes == ["pass", "pass"]


def test_a_correction_shows_what_it_changes_in_each_edition(deferring):
    follow_up(deferring, "2026-06-20", ann=9)
    deferring.run(f"publish --assessment {OF} --reason agreed")
    appeal = "adjust --exam A --candidate ann --item 20 --marks 1 --reason appeal"
    assert "In A + MORE, the outcome changes for 1 candidate" in deferring.run(
        f"{appeal} --dry-run"
    )
    (other,) = deferring.json(appeal)["other_editions"]
    (change,) = other["changes"]
    assert (other["exam"], other["edition"]) == ("A + MORE", 2)
    assert (change["outcome_before"], change["outcome_after"]) == ("fail", "pass")


def test_a_dropped_station_that_counts_again_lowers_nobodys_score(sqlite):
    heads = ("candidate", "Hist /20", "Exam /20", "Talk /20", "Drug /20")
    rows = [
        ("ann", 18, 18, 11, 11),
        ("bob", 18, 18, 0, 0),
        ("cat", 16, 16, 20, 11),
        ("dan", 9, 10, 12, 0),
    ]
    sqlite.run("add-cohort C --exam O --date 2026", save("m.csv", [heads, *rows]))
    sqlite.run("set-standard --exam O --pass-mark 50% --no-detriment")
    for station in ("Talk", "Drug"):
        sqlite.run(f"adjust --exam O --item {station} --drop --reason faulty")
    one_component(sqlite, ["O"])
    found = {who: score for who, (score, _) in overall(sqlite).items()}
    assert found == approx({"ann": 90, "bob": 90, "cat": 100 * 52 / 60, "dan": 100 * 31 / 60})


def test_a_resit_stays_whole_when_the_next_begins_soon_after_it(two_papers):
    marks_of_20(two_papers, "A", "2026-08-01 --resit", ann=14, bob=4)
    marks_of_20(two_papers, "B", "2026-08-15 --resit", ann=12, bob=14)
    expected = (50, "pass"), (45, "fail")
    marks_of_20(two_papers, "A", "2026-08-25 --resit", bob=13)
    assert tuple(map(overall(two_papers).get, ("ann", "bob"))) == expected
    assert "does not count yet" in two_papers.refused(f"publish --assessment {OF}")
    marks_of_20(two_papers, "B", "2026-09-08 --resit", bob=2)
    assert tuple(map(overall(two_papers).get, ("ann", "bob"))) == expected


@pytest.fixture
def followed_up(deferring):
    """Ann has a published pass with 20 of 40, and the assessment is not yet published."""
    follow_up(deferring, "2026-06-20", ann=10)
    for papers in ("--exam A", "--exam A --exam MORE"):
        deferring.run(f"publish {papers} --reason agreed")
    return deferring


def test_a_late_candidate_takes_no_kept_pass_from_a_follow_up(followed_up):
    followed_up.run(
        "adjust --exam MORE --candidate ann --item 1 --marks 0 --keep-passes --reason x"
    )
    marks_of_20(followed_up, "A", "2026-06-01 --append --reason late", eve=11)
    followed_up.run(f"publish --assessment {OF} --reason late")
    ann = results(followed_up)["ann"]
    assert (ann["outcome"], ann["overall"]) == ("pass", 47.5)
    assert ann["reasons"] == ["K: a published pass, kept after a correction"]
    again = followed_up.json(f"publish --assessment {OF} --revoke-passes --reason x")
    assert "that A + MORE keeps still count: ann" in again["notes"][0]
    followed_up.run("verify")


@pytest.mark.parametrize("earlier", [["--exam A"], ["--exam A", "--exam A --exam MORE"]])
def test_a_follow_up_is_not_published_without_a_late_candidate(deferring, earlier):
    follow_up(deferring, "2026-06-20", ann=10, eve=18)
    for papers in earlier:
        deferring.run(f"publish {papers} --reason agreed")
    marks_of_20(deferring, "A", "2026-06-01 --append --reason late", eve=11)
    both = "--exam A --exam MORE"
    assert "Published with it: the results of A." in deferring.run(f"publish {both} --reason late")
    found = deferring.json(f"classify {both}")["candidates"]
    assert {each["candidate"]: each["marks"] for each in found} == {"ann": 20, "eve": 29}
    deferring.run("verify")


@pytest.mark.parametrize("pass_mark", ["55%", "85%"])
def test_a_new_standard_takes_no_pass_from_a_follow_up_unasked(followed_up, pass_mark):
    new = f"set-standard --exam A --pass-mark {pass_mark} --policy defer --replace --reason x"
    followed_up.run(new)
    for what in (f"--assessment {OF}", "--exam MORE --exam A", "--exam A"):
        assert "published pass" in followed_up.refused(f"publish {what} --reason x")
    followed_up.run("publish --exam A --keep-passes --reason x")
    followed_up.run(f"publish --assessment {OF}")
    assert results(followed_up)["ann"]["outcome"] == "pass"


def test_whoever_is_corrected_to_a_clear_pass_leaves_the_follow_up(deferring):
    marks_of_20(deferring, "A", "2026-06-01 --append", eve=14)
    follow_up(deferring, "2026-06-20", ann=10, eve=0)
    deferring.run(f"publish --assessment {OF} --reason agreed")
    assert overall(deferring)["eve"] == (35, "fail")
    for item in (18, 19, 20):
        deferring.run(f"adjust --exam A --candidate eve --item {item} --marks 1 --reason appeal")
    both = deferring.json("classify --exam A --exam MORE")["candidates"]
    assert [each["candidate"] for each in both] == ["ann"]
    deferring.run(f"publish --assessment {OF} --reason appeal")
    assert overall(deferring)["eve"] == (85, "pass")
    deferring.run("verify")


def test_a_follow_up_has_its_own_minimum_of_stations(deferring):
    follow_up(deferring, "2026-06-20", ann=12)
    deferring.run("set-standard --exam MORE --pass-mark 50% --min-stations 13 --replace --reason x")
    assert results(deferring)["ann"]["reasons"] == ["K: passed 12 of the 13 stations needed"]


def test_two_papers_and_their_follow_up_are_the_same_outside_the_assessment(deferring):
    marks_of_20(deferring, "B", "2026-06-02", ann=10, bob=3, cat=19, dan=18)
    deferring.run("set-standard --exam B --pass-mark 50% --policy defer")
    follow_up(deferring, "2026-06-20", ann=9)
    assert "do not take" in deferring.refused("classify --exam A --exam B --exam MORE")
    one_component(deferring, ["A", "B"], 'follow_up = "MORE"', "--reason agreed")
    (ann,) = deferring.json("classify --exam A --exam B --exam MORE")["candidates"]
    assert (ann["marks"], ann["outcome"]) == (29, "fail")


def test_a_dropped_station_takes_nobody_below_a_minimum(sqlite):
    rows = [("candidate", "Long /180", "Talk /20"), ("ann", 80, 10), ("bob", 150, 3)]
    sqlite.run("add-cohort C --exam O --date 2026", save("m.csv", rows))
    sqlite.run("set-standard --exam O --pass-mark 50% --no-detriment")
    sqlite.run("adjust --exam O --item Talk --drop --reason faulty")
    one_component(sqlite, ["O"], "minimum = 45")
    own = results(sqlite)["ann"]["components"][0]
    assert (own["scaled"], own["outcome"]) == (45, "pass")
    sqlite.run("feedback --exam O --output pages")
    shown = {who: Path(f"pages/{who}.html").read_text() for who in ("ann", "bob")}
    assert "you needed 90 marks" in shown["bob"]
    assert "you needed 90 marks" not in shown["ann"]


def test_a_standard_that_moves_no_score_moves_no_grade(two_papers):
    one_component(two_papers, ["A"], '[grades]\nMerit = "top 34%"', "--reason agreed")
    two_papers.run(f"publish --assessment {OF}")
    marks_of_20(two_papers, "A", "2026-06-01 --append --reason late", eve=20)
    two_papers.run("set-standard --exam A --pass-mark 50% --alpha 0.1 --replace --reason x")
    two_papers.run(f"publish --assessment {OF} --reason late")
    assert results(two_papers)["cat"]["grade"] == "Merit"


@pytest.mark.parametrize("august", ["B", "AB"])
def test_papers_that_were_resat_alone_are_no_part_of_a_whole_resit(two_papers, august):
    marks_of_20(two_papers, "C", "2026-06-03", ann=5, bob=4, cat=17)
    two_papers.run("set-standard --exam C --pass-mark 50%")
    one_component(two_papers, ["A", "B", "C"], options="--reason agreed")
    for day, exam in enumerate(august, 1):
        marks_of_20(two_papers, exam, f"2026-08-0{day} --resit", ann=17 + day)
    for day, exam in enumerate("CAB", 1):
        when = f"2026-09-{9 * day:02} --resit"
        if day == 1:
            with pytest.raises(AssertionError, match="over 30 days from the resit"):
                marks_of_20(two_papers, exam, when, ann=3 + day, bob=14 + day)
        marks_of_20(two_papers, exam, f"{when} --round 3", ann=3 + day, bob=14 + day)
    found = overall(two_papers)
    assert (found["ann"], found["bob"]) == ((25, "fail"), (50, "pass"))


def test_a_pass_that_moves_from_the_follow_up_to_the_first_paper_is_published_there(deferring):
    marks_of_20(deferring, "A", "2026-06-01 --append", eve=14)
    follow_up(deferring, "2026-06-20", ann=10, eve=12)
    both = "publish --exam A --exam MORE --reason agreed"
    deferring.run(both)
    deferring.run("set-standard --exam A --pass-mark 40% --policy defer --replace --reason x")
    deferring.run(both)
    first = deferring.json("classify --exam A")
    assert by("candidate", first["candidates"])["eve"]["outcome"] == "pass"
    assert first["edition"]["number"] == 2
