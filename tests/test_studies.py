"""Rows of the evidence page, made again: exactly, or for slow studies from their first draws."""

import re
from pathlib import Path

import pytest
from studies import (
    assembly,
    bad_scripts,
    common,
    copying,
    examiners,
    governing,
    growth,
    halves,
    hurdles,
    intervals,
    leaks,
    levels,
    misalignment,
    miskeys,
    other_models,
    policies,
    reuse,
    shared_errors,
    small_cohorts,
    wear,
    wrong_outcomes,
)

EVIDENCE = (Path(__file__).parents[1] / "docs/methods/evidence.md").read_text("utf-8")


def shown(label):
    """The figures in the row of the page that has this label."""
    (row,) = re.findall(rf"^\| {re.escape(label)} \| (.*) \|$", EVIDENCE, re.M)
    return [cell.strip() for cell in row.split("|")]


@pytest.fixture(scope="module")
def marks(admission):
    return common.read(admission, "marks.csv").to_numpy()


@pytest.mark.long
def test_borderline_candidates_are_seldom_called_clear_even_in_the_worst_case():
    rate = small_cohorts.called_clear(small_cohorts.one_mark, 1, small_cohorts.DRAWS, history=25)
    assert f"{rate:.1%}" == shown("100 one-mark items, after a cohort of 25")[0]


@pytest.mark.long
@pytest.mark.parametrize("situation", misalignment.SITUATIONS)
def test_shifted_files_are_refused_and_sound_ones_are_not(marks, situation):
    refused = misalignment.refused(marks, situation, misalignment.DRAWS)
    assert [f"{refused:.2%}"] == shown(misalignment.SITUATIONS[situation])


@pytest.mark.long
def test_most_wrong_keys_are_named(admission):
    named, right_key, sound, flagged = miskeys.rates(admission, miskeys.DRAWS, 70)
    assert [f"{named:.1%}", f"{right_key:.1%}", f"{sound:.2f}", f"{flagged:.1f}"] == shown("70")


@pytest.mark.long
def test_the_default_pass_mark_allows_for_hard_new_items(marks):
    announced, governs, stood, covered, _ = governing.errors(marks, "new", 100)
    assert announced > 5.5
    assert governs < 2.3  # 2.0, and the error of a fifth of the draws
    assert (stood < 0.05, covered >= 0.88) == (True, True)


def test_a_leak_in_real_marks_is_allowed_for(marks):
    trusted, error, _, stopped, rightly_named = leaks.errors(marks, 23, "20", 8)
    assert (trusted > 7, error < 2.6, stopped, rightly_named > 0.8) == (True, True, 1, True)


def test_a_gain_at_first_reuse_is_allowed_for(marks):
    assert reuse.errors(marks, "Year 5, with a gain of 0.3", 6)[1] < 1.7  # it is 2.5 without


@pytest.mark.parametrize("situation", list(shared_errors.SITUATIONS)[:2])
def test_harsh_markers_and_circuits_seldom_make_a_borderline_result_clear(situation):
    alone, in_the_end, _ = shared_errors.called_clear(situation, 12)
    assert in_the_end < 0.09 < 0.12 < alone


def test_the_chance_of_a_wrong_outcome_is_about_the_share_that_are():
    share, said, wrong = wrong_outcomes.by_fifth(True, 5).T
    assert share @ said == pytest.approx(share @ wrong, abs=0.025)
    assert wrong[0] < 0.04 < 0.7 < wrong[-1]


@pytest.mark.long
def test_a_junior_year_is_refused_or_kept_out_by_its_series():
    assert levels.outcome(30, False, 0, 15) == (1, None)
    refused, error = levels.outcome(30, True, 0, 15)
    assert (refused, error < 2.6) == (0, True)


@pytest.mark.long
def test_many_ordinary_years_are_not_taken_for_two_levels():
    assert levels.refused_after(20, 0, 8) == 0
    assert levels.refused_after(10, 5, 4) == 1


def test_a_standard_is_carried_through_years_of_wear():
    assert wear.error("Items gain 0.1 logits at each use", 6)[0] < 4


@pytest.mark.parametrize("situation", ["The Rasch model", "The same, reused from any earlier test"])
def test_growth_is_covered_and_no_juniors_file_is_refused(situation):
    (covered, width, _), (first_years_covered, _, _) = growth.coverage(situation, 1)
    assert min(covered, first_years_covered) >= 0.92
    assert width == pytest.approx(float(shown(situation)[1]), abs=0.05)


@pytest.mark.long
def test_intervals_cover(marks):
    found = intervals.coverage(marks, 23, 30)
    assert len(found) == 10
    assert min(covered for covered, _ in found.values()) >= 0.8


def test_p_competent_is_calibrated():
    assert f"{policies.worst_tenth(200, 0.5, policies.DRAWS):.3f}" == shown("200 candidates")[1]


@pytest.mark.long
def test_checklists_that_nothing_declares_get_an_honest_error():
    name = "Those checklists, undeclared"
    rate, _ = other_models.called_clear(other_models.EXAMS[name], 23, other_models.DRAWS)
    assert f"{rate:.1%}" == shown(name)[0]


def test_three_candidates_on_stations_get_a_useful_band():
    rate, width = other_models.called_clear(other_models.stations, 3, other_models.DRAWS)
    assert [f"{rate:.1%}", f"{width:.1f}"] == [
        shown(label)[0] for label in ("Called clear", "Ambiguous band, in points")
    ]


def test_slips_are_queried_and_another_paper_is_refused(admission):
    queried, untouched, refused = bad_scripts.rates(admission, 23, 40)
    assert (queried >= 0.9, untouched <= 0.005, refused) == (True, True, 1)


def test_copying_names_only_those_whom_the_licensure_exam_flagged(admission):
    answers, keys = copying.load(admission, "licensure")
    known = copying.whole(answers, keys)
    people = set().union(*known)
    assert (len(people), people <= copying.flagged(admission)) == (4, True)
    found, _, new = copying.rates(answers, keys, known, 23, 10)
    assert (found >= 0.8, new) == (True, 0)


def test_a_harsh_examiner_is_flagged_and_few_others_are():
    harsh, _, anyone = examiners.flag_rates(30)
    assert (harsh >= 0.9, anyone <= 0.2) == (True, True)


def test_adjusting_helps_where_circuits_differ_in_harshness():
    raw, adjusted = examiners.errors("Circuits differ in harshness", 6)
    assert adjusted < raw


def test_a_candidate_on_a_hurdle_is_seldom_given_a_clear_result():
    assert hurdles.called_clear(12).sum(axis=1).mean() <= 0.065


def test_clear_decisions_hold_on_the_other_half(admission):
    held = [f"{share:.1%}" for share in halves.held(admission, halves.DRAWS)]
    assert held == [*shown("Clear"), *shown("Ambiguous")]


@pytest.mark.long
def test_assembled_exams_measure_better_than_random_ones(admission):
    (error, accuracy), (random_error, random_accuracy), _ = assembly.gain(
        admission, 0.625, assembly.DRAWS
    )
    figures = [f"{error:.4f}", f"{random_error:.4f}", f"{1 - error / random_error:.1%}"]
    assert [*figures, f"{accuracy:.4f}", f"{random_accuracy:.4f}"] == shown("62.5%")[:5]
