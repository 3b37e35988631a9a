"""The statistics, against the papers, other programs and hand calculations."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from office import REFERENCE, difficulties, rasch
from pytest import approx  # noqa: PT013
from scipy.stats import binom, norm

from itembank import ItembankError, classify_marks
from itembank.domain.marks import TICKS
from itembank.measure import methods
from itembank.measure.bayesian import Posterior, intra_class_correlation
from itembank.measure.curves import Curves
from itembank.measure.decisions import ScoreTable
from itembank.measure.linking import link
from itembank.measure.looks import overall_rate, pocock
from itembank.measure.tally import Attainable, Tally


def test_coin_tosses_update_as_in_leppinks_table_1():
    heads, belief, seen = [6, 5, 7, 5, 5, 7, 5, 4, 4, 6], Posterior(), []
    for successes in heads:
        seen.append(belief := belief.updated(successes, 10 - successes))
    assert [each.a for each in seen] == [7, 12, 19, 24, 29, 36, 41, 45, 49, 55]
    assert [each.b for each in seen] == [5, 10, 13, 18, 23, 26, 31, 37, 43, 47]
    assert (seen[0].median, *seen[0].interval) == approx((0.588, 0.308, 0.833), abs=5e-4)
    assert (belief.median, *belief.interval) == approx((0.539, 0.442, 0.635), abs=5e-4)


def test_equal_items_give_warms_closed_form_and_the_binomial():
    table, totals = ScoreTable.of(Curves.rasch(np.zeros(20)), Fraction(1, 2)), np.arange(21)
    chance = (totals + 0.5) / 21
    assert table.theta == approx(np.log(chance / (1 - chance)), abs=2e-3)
    assert table.sem == approx((20 * chance * (1 - chance)) ** -0.5, rel=2e-3)
    tails = np.minimum(binom.cdf(totals, 20, 0.5), binom.sf(totals - 1, 20, 0.5))
    assert table.p_exact == approx(np.minimum(1, 2 * tails))


def test_four_equal_items_have_information_one_as_in_schauber_and_hecht():
    assert Curves.rasch(np.zeros(4)).test(np.zeros(1)).variance == approx([1])


def test_a_perfect_score_gets_the_exact_p_value():
    table = ScoreTable.of(Curves.rasch(np.linspace(-2, 2, 20)), Fraction(4, 5))
    normal = 2 * norm.sf((table.theta[-1] - table.theta_cut) / table.sem[-1])
    assert (round(normal, 2), round(table.p_value[-1], 2)) == (0.08, 0.01)


def test_lees_accuracy_and_consistency():
    table = ScoreTable.of(Curves.rasch(np.array([-2.0, 1, 0, 1])), Fraction(1, 2))
    theta = np.linspace(-4, 4, 40)
    assert table.lee(theta, norm.pdf(theta)) == approx((0.6826779, 0.6696213), abs=1e-7)


def test_p_competent_is_widened_by_the_pass_marks_own_error():
    # At the cut of 100 equal items the information is 25, so 5 marks of error are 0.2 logits.
    table = ScoreTable.of(Curves.rasch(np.zeros(100)), Fraction(1, 2))
    expected = norm.cdf(np.log(60.5 / 40.5) / np.hypot(table.sem[60], 0.2))
    assert table.p_competent(0.05, None)[60] == approx(expected, abs=1e-4)


def test_a_tie_for_the_nearest_total_goes_up():
    assert ScoreTable.of(Curves.rasch(np.zeros(10)), Fraction(45, 100)).cut == 5


def test_items_worth_two_or_nothing_leave_gaps_in_the_totals():
    marks = Attainable.of(np.array([2, 3]) * TICKS, [Tally.of(np.array([[0, 3], [2, 0]]) * TICKS)])
    assert (marks.totals() // TICKS).tolist() == [0, 2, 3, 5]


@pytest.mark.parametrize("factor", [0.5, 3, 10])
def test_multiplying_every_mark_changes_no_p_value(factor):
    marks = pd.DataFrame(rasch(40, difficulties(30)) + rasch(40, difficulties(30), seed=1))
    plain, scaled = classify_marks(marks, 2, 0.5), classify_marks(marks * factor, 2 * factor, 0.5)
    assert scaled.candidates["p_value"].tolist() == approx(
        plain.candidates["p_value"].tolist(), abs=1e-6
    )
    assert scaled.decisions == plain.decisions


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    people=st.sampled_from([1, 2, 19, 20, 45]),
    maxima=st.lists(st.sampled_from([1, 1, 2, 4, 20]), min_size=1, max_size=12),
    spread=st.sampled_from([0, 1, 10]),
    percent=st.integers(1, 100),
)
def test_any_marks_give_the_arithmetic_result_and_p_values_that_fall_outward(
    seed, people, maxima, spread, percent
):
    random = np.random.default_rng(seed)
    chance = norm.cdf(random.normal(0, spread, (people, 1)) + random.normal(0, 1, len(maxima)))
    marks = pd.DataFrame(random.binomial(maxima, chance))
    found = classify_marks(marks, maxima, f"{percent}%")
    table = found.candidates.sort_values("marks")
    assert table["passed"].tolist() == (100 * table["marks"] >= percent * sum(maxima)).tolist()
    assert np.isfinite(table[["theta", "sem", "p_value", "p_exact"]].to_numpy()).all()
    assert table["theta"].is_monotonic_increasing
    inner = table[table["marks"].between(0, sum(maxima), inclusive="neither")]
    assert inner.loc[inner["theta"] >= found.theta_cut, "p_value"].is_monotonic_decreasing
    assert inner.loc[inner["theta"] <= found.theta_cut, "p_value"].is_monotonic_increasing
    if spread < 10:  # marks with no error at all may have no fit, and then fall back too
        assert found.items_assumed_equal == (len(maxima) if people < 20 else 0)


@pytest.mark.parametrize("bad", [np.nan, 2, "x"])
def test_classify_marks_names_a_bad_cell(bad):
    with pytest.raises(ItembankError, match="row b, column y"):
        classify_marks(pd.DataFrame({"x": [1, 0], "y": [1, bad]}, index=["a", "b"]), 1, 0.5)


def test_classify_marks_matches_maxima_by_name_and_adds_thirds_exactly():
    marks = pd.DataFrame({"x": [1 / 3], "y": [2 / 3], "z": [1.0]})
    found = classify_marks(marks, pd.Series({"z": 2, "y": 1, "x": 1}), 0.5)
    assert found.candidates[["marks", "passed"]].to_numpy().tolist() == [[2, True]]


def test_the_joint_fit_agrees_with_tams_multiple_group_fit(admission):
    marks = pd.read_csv(admission / "marks.csv", index_col=0).to_numpy()
    reference = pd.read_csv(REFERENCE / "tam_sittings.csv")
    sitting = np.where(np.arange(1, len(marks) + 1) % 3 == 0, 0, 2 - marks[:, 0])
    papers = [np.arange(2, 50), np.arange(30, 80), np.arange(60, 100)]
    tallies = [
        Tally.of(marks[sitting == s][:, p] * TICKS).renumbered(p) for s, p in enumerate(papers)
    ]
    fitted = link(np.full(100, TICKS), tallies, plain=True).fit
    ours = [*fitted.curves.difficulties(), *(cohort.mean for cohort in fitted.cohorts)]
    assert ours == approx(reference["value"].tolist(), abs=0.02)


def test_intra_class_correlation_by_hand():
    # The mean squares are 1/2 between candidates and 1/6 within, so (1/2 - 1/6) / (1/2 + 1/6).
    assert intra_class_correlation(np.array([[1.0, 1], [1, 0], [0, 0]])) == approx(0.5)


def test_pococks_level_for_two_looks():
    assert pocock(0.05) == approx(0.0294, abs=5e-5)
    assert overall_rate(0.05, 0.05, 0.5) == approx(0.083, abs=5e-4)  # Armitage's figure


def test_the_borderline_methods_by_hand():
    marks = np.array([8.0, 12, 15, 11, 18, 14, 6, 16, 10, 13])
    grades = np.array([1.0, 2, 3, 2, 4, 3, 1, 3, 2, 3])
    mark, moves = methods.borderline_regression(marks, grades, 2)
    without_first = np.polyval(np.polyfit(grades[1:], marks[1:], 1), 2)
    assert (mark, moves[0]) == approx((10.833, mark - without_first), abs=5e-4)
    mark, moves = methods.borderline_group(marks, grades, 2)
    assert (mark, moves[1]) == approx((11, 11 - 10.5))
