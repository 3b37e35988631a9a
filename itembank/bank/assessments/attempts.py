"""Each candidate's attempts at a component: their scaled scores, and how sure each is."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy.special import bdtr, bdtrc

from itembank.bank.decisions.rasch_check import calibration_of
from itembank.domain.assessment import (
    Attempt,
    AwardInputs,
    AwardOutcome,
    Component,
    ComponentRound,
    Hurdle,
    Rules,
    Scored,
    rulings_in_force,
)
from itembank.domain.cohort import CandidateStatus
from itembank.domain.decision import CandidateResult
from itembank.domain.edition import CohortResults
from itembank.domain.marks import TICKS, exact
from itembank.domain.round import FIRST_SIT


def attempts_in(inputs: AwardInputs, place: int) -> dict[str, list[Scored]]:
    """Return everyone's attempts at one component: those of earlier years, and then this year's."""
    rules, rounds = inputs.assessment.rules, inputs.rounds[place]
    by_round = [_attempts_at(rules, rules.components[place], round) for round in rounds]
    rulings = rulings_in_force(inputs.rulings)
    attempts = {}
    for code, entrant in inputs.entrants.items():
        earlier = entrant.earlier[place] if entrant.earlier else ()
        may_be_away = entrant.status is not CandidateStatus.ACTIVE or any(
            e.carried for e in earlier
        )
        entries = [entered.get(code) for entered in by_round]
        attempts[code] = list(earlier)
        for number, (round, entry) in enumerate(zip(rounds, entries, strict=True)):
            is_over = any(entries[number:]) or (inputs.rules_version > 1 and bool(round.results))
            if is_over and _uses_an_attempt(code, round, entry, may_be_away=may_be_away):
                scored = entry or Scored(Attempt(round=round.number))
                if any(ruling.voids(round) for ruling in rulings.get(code, ())):
                    scored = replace(scored, attempt=replace(scored.attempt, void=True))
                attempts[code].append(scored)
    return attempts


def _uses_an_attempt(
    code: str, round: ComponentRound, entry: Scored | None, *, may_be_away: bool
) -> bool:
    """Nobody escapes the cap by being set aside, absent, or missing from the first round."""
    was_set_aside = round.results is not None and code in round.results.first.set_aside
    if was_set_aside or (entry is not None and entry.scaled is not None):
        return True
    return not may_be_away and (entry is not None or round.number == FIRST_SIT)


def _attempts_at(rules: Rules, component: Component, round: ComponentRound) -> dict[str, Scored]:
    """Return the attempt of everyone who was entered for a round, and not set aside."""
    if round.results is None:
        return {}
    first, second = round.results.first, round.results.second
    attempts = {code: Scored(Attempt(round=round.number)) for code in first.absent}
    attempts |= _scored(rules, component, round.number, first)
    for code, scored in _scored(rules, component, round.number, second) if second else ():
        attempts[code] = replace(scored, attempt=replace(scored.attempt, followed_up=True))
    return attempts


def _scored(
    rules: Rules, component: Component, number: int, results: CohortResults
) -> Iterator[tuple[str, Scored]]:
    findings, alpha = results.findings, results.findings.check.alpha
    pass_mark = Fraction(findings.model.pass_mark)
    marks = [_exact_marks(each, results) for each in results.candidates]
    p_values = [each.p_value for each in results.candidates]
    if component.minimum is not None:
        p_values = _p_values_at(rules.unscaled(exact(component.minimum), pass_mark), results)
    for line, (earned, needed, total), p_value in zip(
        results.candidates, marks, p_values, strict=True
    ):
        scaled = rules.scaled(earned, needed, total)
        reached = line.passed if component.minimum is None else scaled >= exact(component.minimum)
        hurdles = [Hurdle(reached, p_value, alpha)]
        if findings.min_stations and line.stations_passed is not None:
            hurdles.append(_stations_hurdle(line.stations_passed, results, alpha))
        outcome = AwardOutcome(str(line.outcome))
        if component.minimum is not None:
            met = line.pass_kept or all(hurdle.cleared for hurdle in hurdles)
            outcome = AwardOutcome.PASS if met else AwardOutcome.FAIL
        attempt = Attempt(
            round=number,
            outcome=outcome,
            marks=line.marks,
            total_marks=float(total),
            pass_marks=float(needed),
            scaled=float(scaled),
            stations_passed=line.stations_passed,
            min_stations=findings.min_stations,
            pass_kept=line.pass_kept,
        )
        # Marks rise with ability at the rate of the information.
        margin = exact(findings.model.dispersion.factor / line.sem)
        low, high = (
            rules.scaled(min(m, total), needed, total) for m in (earned - margin, earned + margin)
        )
        yield line.candidate, Scored(attempt, scaled, float(high - low) / 2, hurdles)


def _exact_marks(
    line: CandidateResult, results: CohortResults
) -> tuple[Fraction, Fraction, Fraction]:
    """Return what they earned, what they needed and what they could have had."""
    earned, total = (
        Fraction(round(marks * TICKS), TICKS)
        for marks in (line.marks, results.findings.check.total_marks + line.restored_marks)
    )
    needed = Fraction(results.findings.model.pass_mark) * total
    # A restored item may have a pass mark of its line, which must not contradict their result:
    # they then needed just what they earned, or a hundredth of a mark more.
    if line.restored_marks and line.passed != (earned >= needed):
        needed = earned if line.passed else earned + Fraction(1, 100)
    return earned, needed, total


def _p_values_at(pass_mark: Fraction, results: CohortResults) -> list[float]:
    """Return each candidate's p-value by the Rasch check, at another share of the marks."""
    total = results.findings.check.total_marks
    totals = np.array([round(each.score * total * TICKS) for each in results.candidates])
    credited = results.findings.model.credited
    table = calibration_of(results.findings).table(pass_mark, credited, totals)
    return table.p_value[table.rows(totals)].tolist()


def _stations_hurdle(passed: int, results: CohortResults, alpha: float) -> Hurdle:
    """Test by the binomial's mid-p, for someone who would pass half a station too few."""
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
