"""A round's lines as attempts: their scaled scores and hurdles. The figures are worked by hand.

With so few candidates the items count as equally hard. A total of x in n then has the ability
log((x + ½) / (n - x + ½)), and the information n p (1 - p), where p is (x + ½) / (n + 1).
"""

from dataclasses import replace

import pytest
from office import save
from pytest import approx  # noqa: PT013
from test_assessments import marks_of_20, one_component, results

from itembank.bank.assessments.attempts import attempts_in
from itembank.bank.assessments.reader import AwardsReader
from itembank.domain.outcomes import RoundResults
from itembank.measure.looks import two_looks
from itembank.options import AssessmentChoice
from itembank.store import transaction
from itembank.store.database import Database


def attempts(office, **changes):
    """Each candidate's first attempt. `changes` are made to every line first."""
    which = AssessmentChoice("F", "C")
    inputs = transaction.read(
        Database(office.db), lambda tx: AwardsReader(tx, which).draft().inputs
    )
    round = inputs.rounds[0][0]
    if changes:
        lines = tuple(replace(line, **changes) for line in round.results.first.candidates)
        round = replace(round, results=RoundResults(replace(round.results.first, candidates=lines)))
    return {who: own[0] for who, own in attempts_in(replace(inputs, rounds=[[round]]), 0).items()}


@pytest.fixture
def written(sqlite):
    marks_of_20(sqlite, "A", "2026-06-01", ann=15, bob=19, cat=8, dan=7)
    sqlite.run("set-standard --exam A --pass-mark 50%")
    one_component(sqlite, ["A"])
    return sqlite


def test_the_error_of_a_score_stops_at_full_marks(written):
    found = attempts(written)
    assert (found["ann"].error, found["bob"].error) == approx((9.831, 5.379), abs=1e-3)
    assert [found[who].hurdles[0].cleared for who in ("ann", "cat")] == [True, False]


def test_a_minimum_is_met_on_the_dot_and_is_tested_at_its_own_score(written):
    one_component(written, ["A"], "minimum = 40", "--reason agreed")
    found = attempts(written)
    assert [found[who].attempt.outcome for who in ("cat", "dan")] == ["pass", "fail"]
    assert found["ann"].hurdles[0].p_value == approx(0.00518, abs=2e-5)
    assert attempts(written, pass_kept=True)["dan"].attempt.outcome == "pass"


@pytest.mark.parametrize(
    ("marks", "restored", "passed", "needed"),
    [(10, 1, True, 10), (11, 1, False, 11.01), (12, 1, True, 10.5), (11, 2, False, 11.01)],
)
def test_a_scaled_score_never_contradicts_its_result(written, marks, restored, passed, needed):
    ann = attempts(written, marks=marks, restored_marks=restored, passed=passed)["ann"].attempt
    assert (ann.pass_marks, ann.total_marks) == (approx(needed, abs=1e-9), 20 + restored)


@pytest.fixture
def stations(sqlite):
    """Of five stations one is dropped, which leaves three of four to pass."""
    heads = ("candidate", *(f"Station {letter} /10" for letter in "ABCDE"))
    rows = [("ann", 9, 8, 9, 7, 1), ("bob", 10, 4, 4, 4, 9), ("cat", 6, 7, 5, 3, 2)]
    sqlite.run("add-cohort C --exam O --date 2026-06-01", save("o.csv", [heads, *rows]))
    sqlite.run("set-standard --exam O --pass-mark 50% --min-stations 4")
    sqlite.run("adjust --exam O --item 5 --drop --reason faulty")
    return sqlite


def test_a_minimum_of_stations_is_a_hurdle_of_its_own(stations):
    """The mid-p of the binomial, with a chance of 2.5 in 4 at each station."""
    one_component(stations, ["O"], "minimum = 40")
    found = attempts(stations)
    assert [(own.attempt.outcome, own.hurdles[1].p_value) for own in found.values()] == [
        ("pass", approx(0.1526, abs=1e-4)),
        ("fail", approx(0.1714, abs=1e-4)),
        ("pass", approx(0.6714, abs=1e-4)),
    ]


@pytest.mark.parametrize("papers", ["--exam O --exam A", "--exam A --exam O"])
def test_a_minimum_of_stations_holds_beside_another_paper(stations, papers):
    marks_of_20(stations, "A", "2026-06-02", ann=20, bob=20, cat=20)
    stations.run("set-standard --exam A --pass-mark 50%")
    found = stations.json(f"classify {papers}")["candidates"]
    assert [each["outcome"] for each in found] == ["pass", "fail", "pass"]


def test_papers_with_different_policies_are_not_one_exam(written):
    marks_of_20(written, "B", "2026-06-02", ann=12, bob=17, cat=9, dan=4)
    written.run("set-standard --exam B --pass-mark 50% --policy patient-safety")
    one_component(written, ["A", "B"], options="--reason agreed")
    assert "differ in alpha or policy" in written.refused("results F --cohort C")


def test_each_look_spends_its_share_of_alpha(sqlite):
    """Two papers of 20 items and a follow-up of 20, so the first look has two thirds of it all."""
    for day, exam in enumerate("AB", 1):
        marks_of_20(sqlite, exam, f"2026-06-0{day}", ann=9, bob=10 + day, cat=19)
        sqlite.run(f"set-standard --exam {exam} --pass-mark 50% --policy defer --follow-up")
    marks_of_20(sqlite, "MORE", "2026-06-20", ann=12, bob=9)
    sqlite.run("set-standard --exam MORE --pass-mark 50%")
    one_component(sqlite, ["A", "B"], 'follow_up = "MORE"')
    first = sqlite.bank.classify("A")
    assert (first.alpha, first.ambiguous) == (approx(0.0294, abs=1e-4), 2)
    assert sqlite.bank.classify("MORE").alpha == approx(two_looks(0.05, 2 / 3, planned=True).second)


@pytest.mark.parametrize(("version", "outcome"), [(1, "pass"), (2, "fail")])
def test_a_follow_ups_own_stations_count_from_the_second_version_of_the_rules(
    written, monkeypatch, version, outcome
):
    monkeypatch.setattr("itembank.bank.decisions.looks.RULES_VERSION", version)
    marks_of_20(written, "B", "2026-06-02", ann=6, bob=18, cat=12, dan=1)
    deferring = "--pass-mark 50% --policy defer --replace --reason x"
    written.run(f"set-standard --exam A {deferring}")
    marks_of_20(written, "MORE", "2026-06-20", ann=12)
    written.run(f"set-standard --exam B {deferring} --min-stations 1")
    written.run("set-standard --exam MORE --pass-mark 50% --min-stations 13")
    one_component(written, ["A", "B"], 'follow_up = "MORE"', "--reason agreed")
    assert [line.outcome for line in written.bank.classify("MORE").candidates] == [outcome]


def test_a_credited_item_counts_for_everyone(written):
    written.run("adjust --exam A --item 20 --credit-all --reason faulty")
    assert [line.marks for line in written.bank.classify("A").candidates] == [16, 20, 9, 8]


@pytest.mark.parametrize(
    ("talk", "expected"),
    [(5.8, (5.8, 0.29, True)), (5.9, (11.7, 0.2925, True)), (5, (5.8, 0.29, True))],
)
def test_a_dropped_station_counts_again_only_above_its_share(sqlite, talk, expected):
    rows = [("candidate", "Long /20", "Talk /20"), ("ann", 5.8, talk), ("bob", 15, 3)]
    sqlite.run("add-cohort C --exam O --date 2026", save("m.csv", rows))
    sqlite.run("set-standard --exam O --pass-mark 29% --no-detriment")
    sqlite.run("adjust --exam O --item Talk --drop --reason faulty")
    ann = sqlite.bank.classify("O").candidates[0]
    assert (ann.marks, ann.score, ann.passed) == approx(expected)


def test_doubt_about_the_pass_mark_lowers_the_chance_that_a_pass_is_right(written):
    written.run(
        "add-ratings --exam A --method angoff",
        save(
            "r.csv",
            [
                ("item", "Ann", "Bo"),
                *((f"A-{letter}", "30%", "70%") for letter in "abcdefghijklmnopqrst"),
            ],
        ),
    )
    fixed = written.bank.classify("A").candidates[0].p_competent
    written.run("set-standard --exam A --method angoff --replace --reason panel")
    judged = written.bank.classify("A")
    assert (judged.pass_mark, judged.candidates[0].p_competent < fixed - 0.01) == (0.5, True)


def test_someone_who_is_set_aside_has_an_incomplete_result(written):
    written.run("adjust --exam A --candidate cat --set-aside --reason misconduct")
    assert results(written)["cat"]["outcome"] == "incomplete"


def test_a_resit_that_was_only_for_others_is_no_attempt(written):
    marks_of_20(written, "A", "2026-08-01 --resit", cat=12)
    marks_of_20(written, "A", "2026-12-01 --resit", dan=13)
    assert [each["round"] for each in results(written)["dan"]["components"][0]["each_attempt"]] == [
        1,
        3,
    ]


def test_a_dropped_station_that_lowers_a_score_counts_if_it_makes_a_deferral_a_pass(sqlite):
    """Ann's 12 of 20 is too close to call, and the 10 marks above Talk's share are not."""
    marks_of_20(sqlite, "A", "2026-06-01", ann=12, bob=19, cat=3)
    rows = [("candidate", "Talk /200", "Tiny /1"), ("ann", 110, 1), ("bob", 3, 1), ("cat", 9, 0)]
    sqlite.run("add-cohort C --exam O --date 2026-06-02", save("o.csv", rows))
    for exam in "AO":
        sqlite.run(f"set-standard --exam {exam} --pass-mark 50% --policy defer --no-detriment")
    sqlite.run("adjust --exam O --item Talk --drop --reason faulty")
    ann = sqlite.bank.classify(["A", "O"]).candidates[0]
    assert (ann.marks, ann.outcome) == (123, "pass")


def test_a_share_of_less_than_one_candidate_stays_empty_in_later_editions(written):
    one_component(written, ["A"], '[grades]\nPrize = "top 10%"', "--reason agreed")
    written.run("publish --assessment F --cohort C")
    written.run("adjust --exam A --candidate bob --item 20 --marks 1 --reason appeal")
    assert results(written, "--draft")["bob"]["grade"] == "Pass"
