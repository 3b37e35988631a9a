"""A few draws of each study. The full figures are in docs/evidence.md; these catch a collapse."""

import pytest
from studies import (
    assembly,
    common,
    equating,
    halves,
    misalignment,
    miskeys,
    policies,
    small_cohorts,
)


@pytest.fixture(scope="module")
def marks(admission):
    return common.read(admission, "marks.csv").to_numpy()


@pytest.mark.parametrize(("exam", "size"), [("one_mark", 3), ("one_mark", 23), ("essays", 23)])
def test_borderline_candidates_are_seldom_called_clear(exam, size):
    assert 0.015 < small_cohorts.called_clear(getattr(small_cohorts, exam), size, 400) < 0.085


@pytest.mark.parametrize("situation", misalignment.SITUATIONS)
def test_shifted_files_are_refused_and_sound_ones_are_not(marks, situation):
    assert misalignment.refused(marks, situation, 40) == (situation in ("all", "last", "wrong"))


def test_most_wrong_keys_are_named(admission):
    named, right_key, sound, _ = miskeys.rates(admission, 15)
    assert (named > 0.8, right_key > 0.95, sound <= 2) == (True, True, True)


def test_equating_mends_what_hard_new_items_do_to_the_bayesian_pass_mark(marks):
    (bayesian, _, equated), covered = equating.errors(marks, "new", 60)
    assert (bayesian > 5, equated < 2.2, covered > 0.85) == (True, True, True)


def test_p_competent_is_calibrated():
    (_, stated, observed), _ = policies.simulate(60)
    assert observed == pytest.approx(stated, abs=0.1)


def test_clear_decisions_hold_on_the_other_half(admission):
    assert halves.held(admission, 10) == pytest.approx((0.98, 0.73), abs=0.025)


def test_assembled_exams_measure_better_than_random_ones(admission):
    (error, accuracy), (random_error, random_accuracy), _ = assembly.gain(admission, 0.625, 5)
    assert (error < 0.98 * random_error, accuracy > random_accuracy) == (True, True)
