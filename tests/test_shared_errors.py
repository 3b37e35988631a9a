"""What "clear" allows for beside the paper, and the chance that an outcome is wrong."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from office import by, difficulties, rasch, save, write
from pytest import approx  # noqa: PT013
from scipy.special import ndtr, ndtri

from itembank import classify_marks
from itembank.measure.shared_errors import of_circuits, weight_of_shared_markers
from itembank.measure.true_scores import Attempts, chances_of


def test_one_marker_of_six_answers_counts_thirty_six_times_and_six_markers_not_at_all():
    candidate, station = np.divmod(np.arange(24), 6)
    assert weight_of_shared_markers(candidate, station, candidate % 2, np.ones(24)) == 36
    assert weight_of_shared_markers(candidate, station, station, np.ones(24)) == 0


def test_a_circuit_that_is_harsh_at_every_station_adds_its_variance():
    """Totals are 4 above and below their mean, with a variance of 32 between two circuits."""
    circuit = np.repeat([0, 1], 500)
    marks = np.tile(np.where(circuit, 9.0, 11.0)[:, None], 4)
    assert of_circuits(marks, np.full(4, 20.0), circuit, 0)[0] == approx(32, abs=0.01)
    assert of_circuits(marks, np.full(4, 20.0), circuit, 12)[0] == approx(20, abs=0.01)


def circuits(office, harshness, columns=("examiner", "circuit"), standard=""):
    random, circuit = np.random.default_rng(0), np.arange(72) % 6
    true = random.normal(11, 1, (72, 1)) + harshness * np.linspace(-1.5, 1.5, 6)[circuit, None]
    marks = (true + random.normal(0, 1.5, (72, 8))).round().clip(0, 20)
    office.exam("E", [20] * 8, "50%", standard)
    rows = [
        {"candidate": f"c{n}", "station": f"item-{'abcdefgh'[k]}", "marks": mark}
        | {
            name: {"examiner": f"X{circuit[n]}-{k}", "circuit": circuit[n]}[name]
            for name in columns
        }
        for (n, k), mark in np.ndenumerate(marks)
    ]
    save("m.csv", [rows[0].keys(), *(row.values() for row in rows)])
    return office.json("classify m.csv --exam E --cohort C --date 2026")


@pytest.mark.parametrize("columns", [("examiner", "circuit"), ("circuit",), ("examiner",)])
def test_circuits_that_differ_widen_the_band_and_leave_the_rasch_check_alone(sqlite, columns):
    found = circuits(sqlite, 1, columns)
    assert found["circuit_error"] == approx(8 * np.linspace(-1.5, 1.5, 6).std(ddof=1), rel=0.25)
    assert "allotted at random" in found["notes"][-1]
    sqlite.run("export marks E --output plain.csv")
    plain = classify_marks(pd.read_csv("plain.csv", index_col=0), 20, 0.5)
    assert [c["p_rasch"] for c in found["candidates"]] == approx(list(plain.candidates["p_value"]))
    assert all(each["p_value"] >= each["p_rasch"] for each in found["candidates"])
    assert np.ptp(found["ambiguous_band"]) > 2 * np.ptp(plain.ambiguous_band)


def test_adjusting_for_examiners_leaves_the_error_of_their_effects(sqlite):
    """Twelve candidates, whose totals have an SD of about 9, place a circuit to 2.6 marks."""
    before = circuits(sqlite, 1)["circuit_error"]
    sqlite.run("adjust --exam E --examiners --reason harsh")
    assert 2 < sqlite.json("classify --exam E")["circuit_error"] < before


def test_an_appeal_moves_no_one_elses_decision(office):
    circuits(office, 1, standard="--policy benefit-of-doubt")
    office.run("publish --exam E")
    before = office.json("classify --exam E")["candidates"]
    office.run("adjust --exam E --candidate c0 --item item-a --marks 20 --reason appeal")
    after = office.json("classify --exam E")["candidates"]
    for now, then in zip(after[1:], before[1:], strict=True):
        assert now == approx(then)
    office.run("verify")


def test_the_pass_marks_own_error_is_added_to_that_of_the_total(sqlite):
    sqlite.add("OLD", rasch(23, difficulties(60)), date=2024)
    sqlite.run("add-exam E --like OLD")
    sqlite.run("set-standard --exam E")
    sqlite.add("E", rasch(60, difficulties(60), seed=1), date=2025)
    found = sqlite.json("classify --exam E")
    assert found["pass_mark_error"] == approx(60 * found["pass_mark_se"])
    ratio = 1 / np.hypot(1, found["pass_mark_error"] * found["sem_at_cut"])
    for line in (each for each in found["candidates"] if each["p_rasch"] > 1e-4):
        assert line["p_value"] == approx(2 * ndtr(ndtri(line["p_rasch"] / 2) * ratio))


def test_a_true_score_is_drawn_towards_the_cohort_as_kelley_says():
    """With a reliability of 0.8, a score of -0.04 is most likely -0.012, give or take 0.0447."""
    cohort, scores = (np.array([0.1]), np.array([[0.01]])), (-0.04, 0.4)
    attempts = np.array([[Attempts(score, 0.05)] for score in scores])
    chances = chances_of(lambda true, _: true[..., 0] >= 0, attempts, np.zeros((2, 1)), cohort)
    assert chances == approx([ndtr(-0.012 / 0.0447), 1], abs=0.02)


@pytest.mark.parametrize("scores", [(-0.02, 0.25), (-0.15, 0.03), (-0.1, -0.04, 0.05)])
def test_resits_give_the_chance_of_the_joint_normal(scores):
    """By conditioning on all marks at once. The cohort is as it was at the first sit."""
    cohort = np.array([0.15, 0.1]), np.array([[0.01, 0.008], [0.008, 0.01]])
    tries, other, error, gain, gain_sd = len(scores), -0.07, 0.045, 0.025, 0.05
    steps = np.arange(tries)
    mean = np.r_[0.15 + gain * steps, 0.1]
    prior = np.full((tries + 1, tries + 1), 0.008)
    prior[:-1, :-1], prior[-1, -1] = 0.01 + gain_sd**2 * np.minimum.outer(steps, steps), 0.01
    trust = prior @ np.linalg.inv(prior + error**2 * np.eye(tries + 1))
    likely, left = mean + trust @ (np.r_[scores, other] - mean), prior - trust @ prior

    known = Attempts(scores[0], error)
    for score in scores[1:]:
        known = known.and_then(score, error, gain, gain_sd)
    attempts = np.array([[known, Attempts(other, error)]])
    for own, joint in ((0, -2), (1, -1)):
        (chance,) = chances_of(
            lambda true, _, own=own: true[..., own] >= 0, attempts, np.zeros((1, 2)), cohort
        )
        assert chance == approx(ndtr(likely[joint] / np.sqrt(left[joint, joint])), abs=0.015)


def test_a_resit_is_more_in_doubt_after_a_bad_first_attempt(sqlite):
    marks = rasch(80, difficulties(60))
    marks[0], marks[1] = np.arange(60) % 6 == 0, np.arange(60) % 15 < 7  # 10 and 28 marks
    sqlite.add("A", marks, "--overrule --reason checked", cohort="C", date="2026-06-01")
    sqlite.run("set-standard --exam A --pass-mark 50%")
    sqlite.run("add-assessment F", write("f.toml", '[[component]]\nname="A"\nexams="A"\nweight=1'))
    again = np.array([np.arange(60) < 32, np.arange(60) >= 28], int)
    sqlite.add("A", again, "--resit --overrule --reason checked", cohort="C", date="2026-08-01")
    found = by("candidate", sqlite.json("results F --cohort C")["candidates"])
    assert (found["c1"]["outcome"], found["c2"]["outcome"]) == ("pass", "pass")
    assert found["c1"]["chance_wrong"] > 0.5 > found["c2"]["chance_wrong"]


def test_the_board_sees_first_the_few_whose_outcome_is_most_in_doubt(sqlite):
    marks = rasch(120, difficulties(120))
    for exam, items in (("A", range(60)), ("B", range(60, 120))):
        sqlite.add(exam, marks[:, items], cohort="C", items=items)
        sqlite.run(f"set-standard --exam {exam} --pass-mark 45%")
    rules = "".join(f'[[component]]\nname="{name}"\nexams="{name}"\nweight=1\n' for name in "AB")
    sqlite.run("add-assessment F", write("f.toml", rules))
    sqlite.run("decide F --cohort C --candidate c1 --outcome deferred --reason ill")
    found = by("candidate", sqlite.json("results F --cohort C")["candidates"])
    assert found.pop("c1")["chance_wrong"] is None
    assert max(each["chance_wrong"] for each in found.values() if each["overall"] > 75) < 0.001
    high = [who for who, each in found.items() if each["chance_wrong"] >= 0.3]
    close = [who for who, each in found.items() if each["decision"].startswith("ambiguous")]
    assert 0 < len(high) < len(close) / 2
    assert set(high) <= set(close)
    sqlite.run("publish --assessment F --cohort C")
    sqlite.run("report --assessment F --cohort C --output r.html")
    first_page = Path("r.html").read_text("utf-8").partition("Appendix")[0]
    listed = re.findall(r">(c\d+)<", first_page)
    assert (listed[0], set(listed[1 : len(high) + 1])) == ("c1", set(high))
    sqlite.run("feedback --assessment F --cohort C --output pages")
    assert "hance" not in Path(f"pages/{high[0]}.html").read_text("utf-8")


def test_accuracy_allows_for_circuits(sqlite):
    found = circuits(sqlite, 1)
    sqlite.run("export marks E --output plain.csv")
    plain = classify_marks(pd.read_csv("plain.csv", index_col=0), 20, 0.5)
    widening = np.hypot(1, found["circuit_error"] / (np.ptp(plain.ambiguous_band) / 2 / 1.96))
    distances = np.abs(plain.candidates["theta"] - plain.theta_cut) / plain.candidates["sem"]
    assert found["accuracy"] == approx(ndtr(distances / widening).mean(), abs=0.02)
    assert found["accuracy"] < plain.accuracy - 0.05
    assert found["lee_accuracy"] < plain.lee_accuracy - 0.05


def test_coursework_on_a_rounding_boundary_has_no_chance_of_being_wrong(sqlite):
    sqlite.run("add-exam CW --out-of 100")
    sqlite.run("set-standard --exam CW --pass-mark 50%")
    rules = 'decimals = 0\n[[component]]\nname = "Essay"\nexams = ["CW"]\nweight = 1'
    sqlite.run("add-assessment F", write("f.toml", rules))
    marks = write("m.csv", "candidate,mark\na,49\nb,49.5\nc,50\nd,70")
    sqlite.run(f"add-cohort C {marks} --exam CW --date 2026")
    found = sqlite.json("results F --cohort C")["candidates"]
    assert [c["chance_wrong"] for c in found] == [0] * 4


def test_a_worse_resit_does_not_make_a_fail_clear_that_could_be_condoned(sqlite):
    marks = rasch(30, difficulties(50))
    marks[0] = np.arange(50) < 24
    sqlite.exam("W", [1] * 50, "50%")
    sqlite.add("W", marks, cohort="C", date="2026-05-01")
    rules = "[condone]\ncomponents = 1\nfrom = 45\n"
    for exam, mark in (("P", 47), ("E", 76)):
        sqlite.run(f"add-exam {exam} --out-of 100")
        sqlite.run(f"set-standard --exam {exam} --pass-mark 50%")
        sqlite.run(
            f"add-cohort C --exam {exam} --date 2026-05-01",
            write("m.csv", f"candidate,mark\nc1,{mark}"),
        )
    rules += "".join(f'[[component]]\nname = "{n}"\nexams = ["{n}"]\nweight = 1\n' for n in "WPE")
    sqlite.run("add-assessment F", write("f.toml", rules))
    sqlite.run(
        "add-cohort C --exam P --resit --date 2026-08-01", write("m.csv", "candidate,mark\nc1,41")
    )
    (found,) = sqlite.json("results F --cohort C --candidate c1")["candidates"]
    assert (found["outcome"], found["decision"]) == ("fail", "ambiguous_fail")


def test_a_pass_that_rests_on_a_kept_one_has_no_chance_of_being_wrong(sqlite):
    marks = rasch(30, difficulties(50))
    marks[0] = np.arange(50) < 25
    sqlite.exam("W", [1] * 50, "50%")
    sqlite.add("W", marks, cohort="C", date="2026-05-01")
    sqlite.run(
        "add-assessment F", write("f.toml", '[[component]]\nname = "W"\nexams = ["W"]\nweight = 1')
    )
    sqlite.run("publish --assessment F --cohort C --accept all --reason sound")
    zeroed = "adjust --exam W --candidate c1 --item item-a --marks 0"
    sqlite.run(f"{zeroed} --keep-passes --accept all --reason x")
    (found,) = sqlite.json("results F --cohort C --candidate c1 --draft")["candidates"]
    assert (found["outcome"], found["chance_wrong"]) == ("pass", None)
