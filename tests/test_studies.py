"""Rows of docs/evidence.md, made again with all their draws. Each must give the figures shown."""

import re
from pathlib import Path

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

EVIDENCE = (Path(__file__).parents[1] / "docs/evidence.md").read_text("utf-8")


def shown(label):
    """The figures in the row of the page that has this label."""
    (row,) = re.findall(rf"^\| {re.escape(label)} \| (.*) \|$", EVIDENCE, re.M)
    return [cell.strip() for cell in row.split("|")]


@pytest.fixture(scope="module")
def marks(admission):
    return common.read(admission, "marks.csv").to_numpy()


def test_borderline_candidates_are_seldom_called_clear_even_in_the_worst_case():
    rate = small_cohorts.called_clear(small_cohorts.one_mark, 1, small_cohorts.DRAWS, history=25)
    assert f"{rate:.1%}" == shown("100 one-mark items, after a cohort of 25")[0]


@pytest.mark.parametrize("situation", misalignment.SITUATIONS)
def test_shifted_files_are_refused_and_sound_ones_are_not(marks, situation):
    refused = misalignment.refused(marks, situation, misalignment.DRAWS)
    assert [f"{refused:.2%}"] == shown(misalignment.SITUATIONS[situation])


def test_most_wrong_keys_are_named(admission):
    named, right_key, sound, flagged = miskeys.rates(admission, miskeys.DRAWS, 70)
    assert [f"{named:.1%}", f"{right_key:.1%}", f"{sound:.2f}", f"{flagged:.1f}"] == shown("70")


def test_equating_mends_what_hard_new_items_do_to_the_bayesian_pass_mark(marks):
    errors, covered = equating.errors(marks, "new", equating.DRAWS)
    found = [*(f"{error:.1f}" for error in errors), f"{covered:.1%}"]
    assert found == shown(equating.SITUATIONS["new"])


def test_p_competent_is_calibrated():
    tenths, _ = policies.simulate(policies.DRAWS)
    for n, (_, stated, observed) in enumerate(tenths.T):
        assert [f"{stated:.3f}", f"{observed:.3f}"] == shown(f"{n / 10} to {(n + 1) / 10}")[1:]


def test_clear_decisions_hold_on_the_other_half(admission):
    held = [f"{share:.1%}" for share in halves.held(admission, halves.DRAWS)]
    assert held == [*shown("Clear"), *shown("Ambiguous")]


def test_assembled_exams_measure_better_than_random_ones(admission):
    (error, accuracy), (random_error, random_accuracy), _ = assembly.gain(
        admission, 0.625, assembly.DRAWS
    )
    figures = [f"{error:.4f}", f"{random_error:.4f}", f"{1 - error / random_error:.1%}"]
    assert [*figures, f"{accuracy:.4f}", f"{random_accuracy:.4f}"] == shown("62.5%")[:5]
