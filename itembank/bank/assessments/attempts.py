"""Each candidate's attempt at one round of a component: its scaled score, and how sure it is."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy.special import bdtr, bdtrc

from itembank.bank.decisions.rasch_check import calibration_of
from itembank.domain.assessment import Attempt, AwardOutcome, Component, Round, Rules
from itembank.domain.awarding import Hurdle, Scored
from itembank.domain.decision import CandidateResult
from itembank.domain.edition import CohortResults
from itembank.domain.marks import TICKS, exact


def attempts_at(rules: Rules, component: Component, number: int, sat: Round) -> dict[str, Scored]:
    """Of everyone who was entered, and not set aside."""
    found = {code: Scored(Attempt(round=number)) for code in sat.results.absent}
    found |= _scored(rules, component, number, sat.results)
    if sat.follow_up:
        for code, each in _scored(rules, component, number, sat.follow_up):
            found[code] = replace(each, attempt=replace(each.attempt, followed_up=True))
    return found


def _scored(
    rules: Rules, component: Component, number: int, results: CohortResults
) -> Iterator[tuple[str, Scored]]:
    findings, alpha = results.findings, results.findings.check.alpha
    pass_mark = Fraction(findings.model.pass_mark)
    marks = [_exact_marks(each, results) for each in results.candidates]
    p_values = [each.p_value for each in results.candidates]
    if component.minimum is not None:
        p_values = _p_values_at(rules.unscaled(exact(component.minimum), pass_mark), results)
    for own, (earned, needed, total), p_value in zip(
        results.candidates, marks, p_values, strict=True
    ):
        scaled = rules.scaled(earned, needed, total)
        reached = own.passed if component.minimum is None else scaled >= exact(component.minimum)
        hurdles = [Hurdle(reached, p_value, alpha)]
        if findings.min_stations and own.stations_passed is not None:
            hurdles.append(_stations_hurdle(own.stations_passed, results, alpha))
        outcome = AwardOutcome(own.outcome)
        if component.minimum is not None:
            met = own.pass_kept or all(hurdle.cleared for hurdle in hurdles)
            outcome = AwardOutcome.PASS if met else AwardOutcome.FAIL
        attempt = Attempt(
            round=number,
            outcome=outcome,
            marks=own.marks,
            total_marks=float(total),
            pass_marks=float(needed),
            scaled=float(scaled),
            stations_passed=own.stations_passed,
            min_stations=findings.min_stations,
            pass_kept=own.pass_kept,
        )
        # Marks rise with ability at the rate of the information.
        margin = exact(findings.model.dispersion.factor / own.sem)
        low, high = (
            rules.scaled(min(m, total), needed, total) for m in (earned - margin, earned + margin)
        )
        yield own.candidate, Scored(attempt, scaled, float(high - low) / 2, hurdles)


def _exact_marks(
    own: CandidateResult, results: CohortResults
) -> tuple[Fraction, Fraction, Fraction]:
    """What they earned, what they needed and what they could have had."""
    earned, total = (
        Fraction(round(marks * TICKS), TICKS)
        for marks in (own.marks, results.findings.check.total_marks + own.restored_marks)
    )
    needed = Fraction(results.findings.model.pass_mark) * total
    # A restored item may have a pass mark of its own, which must not contradict their result:
    # they then needed just what they earned, or a hundredth of a mark more.
    if own.restored_marks and own.passed != (earned >= needed):
        needed = earned if own.passed else earned + Fraction(1, 100)
    return earned, needed, total


def _p_values_at(pass_mark: Fraction, results: CohortResults) -> list[float]:
    """The same check, of another share of the marks."""
    total = results.findings.check.total_marks
    totals = np.array([round(each.score * total * TICKS) for each in results.candidates])
    credited = results.findings.model.credited
    table = calibration_of(results.findings).table(pass_mark, credited, totals)
    return table.p_value[table.rows(totals)].tolist()


def _stations_hurdle(passed: int, results: CohortResults, alpha: float) -> Hurdle:
    """By the binomial's mid-p, for someone who would pass half a station fewer than the minimum."""
    minimum = results.findings.min_stations or 0
    pairs = zip(results.standards, results.findings.papers, strict=True)
    *_, stations = (
        len(standard.terms.maxima) - paper.steps.dropped
        for standard, paper in pairs
        if standard.settings.min_stations
    )
    chance = (minimum - 0.5) / stations
    below = float(bdtr(passed, stations, chance) + 1 - bdtrc(passed - 1, stations, chance)) / 2
    return Hurdle(passed >= minimum, 2 * min(below, 1 - below), alpha)
