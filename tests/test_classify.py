"""`classify`: real exams, awkward cohorts, policies and second looks."""

import json

import numpy as np
import pytest
from office import by, difficulties, item_ids, rasch, read, save, save_marks, write
from pytest import approx  # noqa: PT013

REAL = [
    ("medical-admission/marks", "items", 0.001),
    ("medical-admission/partial-marks", "partial-items", 0.001),
    ("matura-mathematics/marks", "items", 0.001),
    ("medical-admission/marks-23", "items", 0.0071),
    ("medical-admission/partial-marks-70", "partial-items", 0.0071),
]


@pytest.mark.parametrize(("name", "items", "tolerance"), REAL)
def test_real_exams_agree_with_tam(sqlite, real, name, items, tolerance):
    marks, expected = real / f"{name}.csv", json.loads((real / f"{name}.expected.json").read_text())
    sqlite.run("add-exam E", marks.with_stem(items))
    sqlite.run(f"set-standard --exam E --method fixed --pass-mark {expected['pass_mark']}")
    found = sqlite.json("classify --cohort C --exam E", marks)
    ours = by("marks", found["candidates"])
    reference = by("marks", expected["scores"])
    for total, own in ours.items():
        row = reference[total]
        if row["marks"] in (0, found["total_marks"]):
            assert own["p_value"] == own["p_exact"]
            continue
        assert own["p_value"] == approx(row["p_value"], abs=tolerance)
        # The docs give no figure for these two in a small cohort, where the priors show.
        loose = tolerance if len(found["candidates"]) > 100 else 0.03
        assert own["sem"] == approx(row["sem"], abs=loose)
        assert own["theta"] - found["theta_cut"] == approx(row["theta_minus_cut"], abs=loose)
    for figure in ("marks_to_pass", "cronbach_alpha", "eap_reliability", "accuracy", "consistency"):
        assert found[figure] == approx(expected[figure], abs=0.005)
    ambiguous = sum(each["decision"].startswith("ambiguous") for each in found["candidates"])
    assert ambiguous == expected["ambiguous"]


def decisions(found):
    return [each["decision"] for each in found["candidates"]]


def with_totals(*totals, items=100):
    return [[1] * total + [0] * (items - total) for total in totals]


def test_candidate_exactly_on_the_pass_mark_passes(office):
    found = office.classify(with_totals(55, 54), pass_mark="55%")  # 0.55 * 100 > 55 as floats
    assert (found["marks_to_pass"], decisions(found)) == (55, ["ambiguous_pass", "ambiguous_fail"])


def test_one_candidate_is_judged_on_equal_difficulties(office):
    found = office.classify(with_totals(61))
    # z = log(61.5 / 39.5) * sqrt(100 * 0.609 * 0.391) = 2.160
    assert found["candidates"][0]["p_value"] == approx(0.0307, abs=2e-4)
    assert (found["cronbach_alpha"], found["eap_reliability"]) == (None, None)
    assert "equal difficulties" in found["notes"][0]


def test_zero_and_perfect_scores_are_clear(office):
    found = office.classify([*with_totals(0, 20, items=20), *rasch(30, difficulties(20)).tolist()])
    assert decisions(found)[:2] == ["clear_fail", "clear_pass"]


def test_items_that_everyone_or_no_one_got_right_only_move_the_totals(office):
    marks = rasch(60, difficulties(40))
    plain = office.classify(marks)
    office.exam("F", [1] * 42, "50%")
    padded = office.json(
        f"classify {save_marks('f.csv', np.c_[marks, [[1, 0]] * 60])} --cohort D --exam F"
    )
    for before, after in zip(plain["candidates"], padded["candidates"], strict=True):
        assert (after["marks"], after["p_value"]) == (
            before["marks"] + 1,
            approx(before["p_value"], abs=0.005),
        )


def test_everyone_on_the_same_total(office):
    found = office.classify([np.roll(with_totals(28, items=40)[0], n).tolist() for n in range(40)])
    # Every item is as easy as any other, so z = log(28.5 / 12.5) * sqrt(40 * 0.695 * 0.305).
    assert found["candidates"][0]["p_value"] == approx(0.0164, abs=3e-4)
    assert set(decisions(found)) == {"clear_pass"}
    assert found["cronbach_alpha"] is None


def test_unused_mark_values_are_not_closed_up(office):
    # Nobody scores 0 or 3 on the first item, and the second is worth 2 or nothing.
    marks = rasch(40, difficulties(12))
    marks[:, 0], marks[:, 1] = np.resize([1, 2, 4], 40), 2 * marks[:, 1]
    found = office.classify(marks, [4, 2, *[1] * 10])
    assert (found["total_marks"], found["marks_to_pass"]) == (16, 8)
    assert [each["marks"] for each in found["candidates"]] == marks.sum(axis=1).tolist()
    assert found["items_assumed_equal"] == 0


def test_half_marks_make_a_half_mark_enough(office):
    found = office.classify([[1, 0.5, 0], [1, 0, 0], [0.5, 1, 1]], pass_mark="45%")
    assert (found["marks_to_pass"], [c["passed"] for c in found["candidates"]]) == (
        1.5,
        [True, False, True],
    )


def test_an_essay_beside_one_mark_items_widens_the_band_by_its_own_noise(office):
    marks = rasch(200, np.zeros(40))
    essay = np.random.default_rng(1).normal(10, 3, 200).round().clip(0, 20)
    found = office.classify(np.c_[marks, essay].astype(int), [*[1] * 40, 20])
    # The items' variance is about 10, and the essay adds most of its 9.
    lowest, highest = found["ambiguous_band"]
    assert (highest - lowest + 1) / 2 / 1.96 == approx(np.sqrt(10 + 7), rel=0.12)
    assert found["marks_to_pass"] == 30


def test_ids_keep_their_leading_zeros_and_the_absent_are_no_zeros(office):
    office.exam("E", [1, 1], "50%")
    write("m.csv", "candidate,item-a,item-b\n007,1,1\n7,0,0\n08,,\n09,ABS,\n")
    found = office.json("classify m.csv --cohort C --exam E")
    assert ([c["candidate"] for c in found["candidates"]], found["absent"]) == (
        ["007", "7"],
        ["08", "09"],
    )


def test_a_failing_score_is_never_shown_as_the_pass_mark(sqlite):
    sqlite.classify([[49.96], [70]], [100])
    text = sqlite.run("classify --exam E")
    assert "49.96%" in text
    assert "is 50.00%" in text


def test_classify_never_sets_a_standard(office):
    office.exam("E", [1, 1])
    assert "set-standard" in office.refused(
        f"classify {save_marks('m.csv', [[1, 0]])} --cohort C --exam E"
    )


def test_a_resit_of_two_leans_on_the_first_sit(office):
    spread = np.linspace(-3, 3, 60)
    first = office.classify(rasch(150, spread))
    save_marks("resit.csv", rasch(2, spread, mean=-0.5))
    resit = office.json("classify resit.csv --cohort C --exam E --resit")
    assert (resit["items_from_history"], resit["items_assumed_equal"]) == (60, 0)
    assert resit["sem_at_cut"] == approx(first["sem_at_cut"], rel=0.02)
    assert len(office.json("classify --exam E")["candidates"]) == 150


def test_candidates_with_different_items_are_history_but_cannot_be_classified(office):
    office.exam("E", [1] * 4, "50%")
    office.add("E", [[1, 1, "", ""], ["", "", 0, 1]], "--blank not-presented")
    assert "one pass mark cannot serve" in office.refused("classify --exam E")
    assert [i["successes"] + i["failures"] for i in office.json("history items")["items"]] == [
        1
    ] * 4


@pytest.mark.parametrize(
    ("policy", "outcomes"),
    [
        ("as-marked", "pass pass fail fail"),
        ("benefit-of-doubt", "pass pass pass fail"),
        ("patient-safety", "pass fail fail fail"),
        ("defer", "pass deferred deferred fail"),
    ],
)
def test_a_policy_changes_the_outcome_and_nothing_else(sqlite, policy, outcomes):
    found = sqlite.classify(with_totals(80, 52, 48, 20), options=f"--policy {policy}")
    assert [each["outcome"] for each in found["candidates"]] == outcomes.split()
    assert [each["passed"] for each in found["candidates"]] == [True, True, False, False]
    assert decisions(found) == ["clear_pass", "ambiguous_pass", "ambiguous_fail", "clear_fail"]


def test_alpha_is_stored_with_the_standard(sqlite):
    assert decisions(sqlite.classify(with_totals(61), options="--alpha 0.01")) == ["ambiguous_pass"]


def test_standard_errors_are_added_and_then_the_mark_is_rounded(office):
    marks = rasch(50, difficulties(40))
    found = office.classify(marks, options="--add-sem 1 --round up")
    totals = marks.sum(axis=1)
    sem = totals.std(ddof=1) * np.sqrt(1 - 40 / 39 * (1 - marks.var(axis=0).sum() / totals.var()))
    assert found["pass_mark"] == np.ceil(20 + sem) / 40
    office.run(
        f"adjust --exam E --candidate c1 --item item-a --marks {1 - marks[0, 0]} --reason appeal"
    )
    assert office.json("classify --exam E")["pass_mark_steps"] == found["pass_mark_steps"]


def test_too_few_stations_fail_a_candidate_who_has_the_total(office):
    found = office.classify([[20, 20, 4], [11, 11, 10]], [20] * 3, options="--min-stations 3")
    figures = [(c["passed"], c["stations_passed"], c["outcome"]) for c in found["candidates"]]
    assert figures == [(True, 2, "fail"), (True, 3, "pass")]


def second_paper(office, items, pass_mark, options=""):
    save("two.csv", [("item", "max_marks"), *((item, 1) for item in item_ids(items))])
    office.run("add-exam TWO two.csv")
    office.run(f"set-standard --exam TWO --pass-mark {pass_mark} {options}")


def test_two_papers_count_as_one_for_those_who_sat_both(office):
    office.classify(with_totals(10, 4, 9, items=10))
    second_paper(office, range(10, 40), "70%")
    save_marks("b.csv", with_totals(16, 21, items=30), range(10, 40))
    found = office.json("classify b.csv --cohort C --exam E --exam TWO")
    assert (found["pass_mark"], found["marks_to_pass"], found["absent"]) == (0.65, 26, ["c3"])
    assert [(each["marks"], each["passed"]) for each in found["candidates"]] == [
        (26, True),
        (25, False),
    ]
    office.run("publish --exam E --exam TWO")
    assert office.json("classify --exam TWO --exam E")["candidates"] == found["candidates"]
    office.run("verify")


@pytest.mark.parametrize(
    ("plan", "first", "overall"), [("", 0.05, 0.068), ("--follow-up", 0.0294, 0.05)]
)
def test_a_follow_up_paper_allows_for_the_second_look(office, plan, first, overall):
    office.classify(with_totals(52, 47, 90, 10), options=f"--policy defer {plan}")
    second_paper(office, range(100, 200), "50%")
    save_marks("b.csv", with_totals(63, 50), range(100, 200))
    found = office.json("classify b.csv --cohort C --exam E --exam TWO")
    look = found["second_look"]
    assert (look["first_alpha"], found["alpha"], look["overall_alpha"]) == approx(
        (first, 0.0294, overall), abs=1e-3
    )
    # 115 of 200 has p = 0.035, which a single look would have called clear.
    assert decisions(found) == ["ambiguous_pass", "ambiguous_fail"]
    assert ([each["outcome"] for each in found["candidates"]], found["absent"]) == (
        ["pass", "fail"],
        [],
    )


def test_the_output_file_has_everyone_with_unrounded_figures(sqlite):
    found = sqlite.classify([[1, 1, 0], ["", "", ""]])
    sqlite.run("classify --exam E --output results.csv")
    headings, *rows = read("results.csv")
    first, second = (dict(zip(headings, row, strict=True)) for row in rows)
    assert float(first["score"]) == found["candidates"][0]["score"]
    assert (second["candidate"], second["outcome"], second["marks"]) == ("c2", "absent", "")


def test_a_resit_of_two_papers_uses_the_resit_of_each(office):
    office.classify(with_totals(1, items=10))
    second_paper(office, range(10, 20), "50%")
    office.add("TWO", with_totals(2, items=10), cohort="C", items=range(10, 20))
    office.add("E", with_totals(8, items=10), "--resit", cohort="C")
    save_marks("b.csv", with_totals(6, items=10), range(10, 20))
    found = office.json("classify b.csv --cohort C --exam E --exam TWO --resit")
    assert found["candidates"][0]["marks"] == 14


def test_one_missing_script_does_not_make_a_second_paper_a_follow_up(sqlite):
    sqlite.classify(with_totals(52, 47, 90, 10, 50), options="--policy defer")
    second_paper(sqlite, range(100, 200), "50%", "--policy defer")
    save_marks("b.csv", with_totals(50, 50, 80, 20), range(100, 200))
    found = sqlite.json("classify b.csv --cohort C --exam E --exam TWO")
    assert (found["second_look"], found["outcomes"]["deferred"]) == (None, 2)


def test_the_published_deferrals_decide_who_has_a_follow_up(office):
    office.classify(with_totals(58, 90, 10), options="--policy defer")
    office.run("publish --exam E")
    # This history would narrow the band, so that 58 became a clear pass.
    office.add("OLD", rasch(100, np.linspace(-4, 4, 100)), date=2020)
    second_paper(office, range(100, 200), "50%")
    office.add("TWO", with_totals(40), cohort="C", items=range(100, 200))
    office.run("publish --exam TWO --exam E")
    outcomes = [
        each["outcome"] for each in office.json("history candidate c1 --cohort C")["sittings"]
    ]
    assert sorted(outcomes) == ["deferred", "fail"]
    assert office.json("classify --exam TWO") == office.json("classify --exam E --exam TWO")
    office.run("verify")


def test_the_standard_error_counts_late_candidates_until_the_results_are_published(sqlite):
    marks = rasch(30, difficulties(20))
    whole = sqlite.classify(marks, options="--add-sem 1")["pass_mark"]
    sqlite.run("withdraw --exam E --reason again")
    sqlite.add("E", marks[:8], cohort="C")
    save_marks("all.csv", marks)
    assert sqlite.json("classify all.csv --cohort C --exam E --append")["pass_mark"] == whole
    sqlite.run("publish --exam E")
    sqlite.add("E", [[1] * 20], "--append --reason late", cohort="C", who="late")
    sqlite.run("publish --exam E --reason late")
    assert sqlite.json("classify --exam E")["pass_mark"] == whole
