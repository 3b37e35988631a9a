"""Each candidate's attempts at a component: their scaled scores, and how sure each is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from fractions import Fraction
from functools import cache
from math import hypot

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
    Ruling,
    Scored,
    rulings_in_force,
)
from itembank.domain.decision import CandidateResult
from itembank.domain.edition import CohortResults, Findings
from itembank.domain.marks import TICKS, exact
from itembank.domain.outcomes import outcome_on_the_pass_mark
from itembank.domain.round import FIRST_SIT


def attempts_in(inputs: AwardInputs, place: int) -> dict[str, list[Scored]]:
    """Return everyone's attempts at one component: those of earlier years, and then this year's."""
    rules, rounds = inputs.assessment.rules, inputs.rounds[place]
    in_order = sorted(rounds, key=_as_sat)
    by_round = [_attempts_at(rules, rules.components[place], round) for round in in_order]
    rulings, occasions = rulings_in_force(inputs.rulings), occasions_of(inputs, place)
    attempts = {}
    for code, entrant in inputs.entrants.items():
        entries = [
            _Entry(code, round, occasions[round.number], entered.get(code))
            for round, entered in zip(in_order, by_round, strict=True)
        ]
        may_be_away = entrant.may_be_away_from(place)
        used = _attempts_used(entries, may_be_away=may_be_away, version=inputs.rules_version)
        earlier = entrant.earlier[place] if entrant.earlier else ()
        attempts[code] = [*earlier, *(entry.with_voids(rulings.get(code, ())) for entry in used)]
    return attempts


def _as_sat(round: ComponentRound) -> tuple[int, date, int]:
    """Forms of the first sit have one number, and may be on different days."""
    days = (paper.period.first for look in round.looks[:1] for paper in look.findings.papers)
    return round.number, min(days, default=date.max), round.form


def occasions_of(inputs: AwardInputs, place: int) -> dict[int, int]:
    """Return an occasion for each round's number. Forms of which one is sat have the same."""
    occasions: dict[int, int] = {}
    held: list[ComponentRound] = []
    for round in inputs.rounds[place]:
        joins = all(
            _are_alternatives(component_round, round, inputs.rules_version)
            for component_round in held
        )
        held = [*held, round] if joins else [round]
        occasions[round.number] = held[0].number
    return occasions


def _are_alternatives(one: ComponentRound, other: ComponentRound, version: int) -> bool:
    """Return whether the rounds are forms of one attempt.

    Those of the first sit are. So are resits on different papers at about the same time.
    """
    if FIRST_SIT in (one.number, other.number) or version == 1:
        return one.number == other.number
    ours, theirs = ([s for look in r.looks[:1] for s in look.sittings] for r in (one, other))
    same_papers = {s.keys.exam_id for s in ours} == {s.keys.exam_id for s in theirs}
    return not (same_papers or any(a.period.is_far_from(b.period) for a in ours for b in theirs))


@dataclass(frozen=True)
class _Entry:
    """One candidate and one round."""

    code: str
    round: ComponentRound
    occasion: int
    scored: Scored | None  # None if they were not entered, or were set aside
    missed_too: Sequence[ComponentRound] = ()  # the other forms, if they sat none

    @property
    def was_there(self) -> bool:
        results = self.round.results
        was_set_aside = results is not None and self.code in results.first.set_aside
        return was_set_aside or (self.scored is not None and self.scored.scaled is not None)

    def with_voids(self, rulings: Sequence[Ruling]) -> Scored:
        scored = self.scored or Scored(Attempt(round=self.round.number, form=self.round.form))
        if any(
            ruling.voids(round) for ruling in rulings for round in (self.round, *self.missed_too)
        ):
            return replace(scored, attempt=replace(scored.attempt, void=True))
        return scored


def _attempts_used(
    entries: Sequence[_Entry], *, may_be_away: bool, version: int
) -> Iterator[_Entry]:
    """Nobody escapes the cap by being set aside, absent, or missing from the first round."""
    for place, entry in enumerate(entries):
        is_over = any(entry.scored for entry in entries[place:])
        if not (is_over or (version > 1 and entry.round.results)):
            continue
        if entry.was_there:
            yield entry
        elif not may_be_away and (entry.scored or entry.round.number == FIRST_SIT):
            forms = [other for other in entries if other.occasion == entry.occasion]
            if not any(form.was_there for form in forms) and entry is _the_one_missed(forms):
                yield replace(entry, missed_too=[form.round for form in forms])


def _the_one_missed(forms: Sequence[_Entry]) -> _Entry:
    """To miss every form is one attempt: at the first that lists them, if any does."""
    return next((entry for entry in forms if entry.scored), forms[0])


def _attempts_at(rules: Rules, component: Component, round: ComponentRound) -> dict[str, Scored]:
    """Return the attempt of everyone who was entered for a round, and not set aside."""
    if round.results is None:
        return {}
    first, second = round.results.first, round.results.second
    absent = Attempt(round=round.number, form=round.form)
    attempts = {code: Scored(absent) for code in first.absent}
    attempts |= _scored(rules, component, absent, first)
    if second:
        attempts |= _scored(rules, component, replace(absent, followed_up=True), second)
    return attempts


def _scored(
    rules: Rules, component: Component, blank: Attempt, results: CohortResults
) -> Iterator[tuple[str, Scored]]:
    findings, alpha = results.findings, results.findings.check.alpha
    needs = exact(component.minimum or rules.scaled_pass)
    narrow = exact(rules.condone.lowest) if rules.condone else needs
    p_values = [line.p_value or 0.0 for line in results.candidates]
    if component.minimum is not None:
        p_values = _p_values_at(rules, needs, results)
    if_condoned = _p_values_at(rules, narrow, results) if rules.may_condone(component) else []
    check = findings.check
    shared = hypot(check.marker_error, check.circuit_error, check.pass_mark_error)

    @cache  # a cohort has few different totals
    def score(
        earned: Fraction, needed: Fraction, total: Fraction, sem: float | None
    ) -> tuple[Fraction, float]:
        """Return the scaled score and its error."""
        # Marks rise with ability at the rate of the information.
        margin = exact(hypot(findings.model.dispersion.factor / sem, shared)) if sem else 0
        low, high = (
            rules.scaled(min(m, total), needed, total) for m in (earned - margin, earned + margin)
        )
        return rules.rounded(rules.scaled(earned, needed, total)), float(high - low) / 2

    for number, line in enumerate(results.candidates):
        earned, needed, total = _exact_marks(line, results)
        scaled, error = score(earned, needed, total, line.sem)
        attempt = replace(
            blank,
            marks=line.marks,
            total_marks=float(total),
            pass_marks=float(needed),
            scaled=None if component.sign_off else float(scaled),
            stations_passed=line.stations_passed,
            min_stations=findings.min_stations,
            no_detriment=line.own_pass_marks is not None,
            pass_kept=line.pass_kept,
        )
        reached = scaled >= needs or (line.passed and component.minimum is None)
        hurdles = [Hurdle(reached, p_values[number], alpha)]
        if findings.min_stations and line.stations_passed is not None:
            hurdles.append(_stations_hurdle(line.stations_passed, results, alpha))
        yield (
            line.candidate,
            Scored(
                replace(attempt, outcome=_outcome(component, line, hurdles, findings)),
                scaled,
                error,
                hurdles,
                Hurdle(scaled >= narrow, if_condoned[number], alpha) if if_condoned else None,
            ),
        )


def _outcome(
    component: Component, line: CandidateResult, hurdles: Sequence[Hurdle], findings: Findings
) -> AwardOutcome:
    if line.pass_kept:
        return AwardOutcome.PASS
    if component.minimum is not None:
        return AwardOutcome.PASS if all(hurdle.cleared for hurdle in hurdles) else AwardOutcome.FAIL
    if hurdles[0].cleared and not line.passed:  # the score was rounded up to the pass mark
        return AwardOutcome(outcome_on_the_pass_mark(line, findings))
    return AwardOutcome(str(line.outcome))


def _exact_marks(
    line: CandidateResult, results: CohortResults
) -> tuple[Fraction, Fraction, Fraction]:
    """Return what they earned, what they needed and what they could have had."""
    earned, total = (
        Fraction(round(marks * TICKS), TICKS)
        for marks in (line.marks, results.findings.check.total_marks + line.restored_marks)
    )
    if line.own_pass_marks is not None:
        return earned, Fraction(round(line.own_pass_marks * TICKS), TICKS), total
    needed = Fraction(results.findings.model.pass_mark) * total
    # Editions from 0.2.0 did not record it, and it must not contradict their result: they then
    # needed just what they earned, or a hundredth of a mark more.
    if line.restored_marks and line.passed != (earned >= needed):
        needed = earned if line.passed else earned + Fraction(1, 100)
    return earned, needed, total


def _p_values_at(rules: Rules, score: Fraction, results: CohortResults) -> list[float]:
    """Return each candidate's p-value by the Rasch check, at another scaled score."""
    if not results.findings.check.has_rasch_check:  # a single mark is taken as it stands
        return [0.0] * len(results.candidates)
    pass_mark = rules.unscaled(score, Fraction(results.findings.model.pass_mark))
    total = results.findings.check.total_marks
    totals = np.array([round(line.score * total * TICKS) for line in results.candidates])
    credited = results.findings.model.credited
    table = calibration_of(results.findings).table(pass_mark, credited, totals)
    return table.p_value[table.rows(totals)].tolist()


def stations_in(results: CohortResults) -> int:
    """Return how many count towards its minimum."""
    pairs = zip(results.standards, results.findings.papers, strict=True)
    *_, stations = (
        len(standard.terms.maxima) - len(standard.terms.pilots) - paper.steps.dropped
        for standard, paper in pairs
        if standard.settings.min_stations
    )
    return stations


def _stations_hurdle(passed: int, results: CohortResults, alpha: float) -> Hurdle:
    """Test by the binomial's mid-p, for someone who would pass half a station too few."""
    minimum, stations = results.findings.min_stations or 0, stations_in(results)
    chance = (minimum - 0.5) / stations
    below = float(bdtr(passed, stations, chance) + 1 - bdtrc(passed - 1, stations, chance)) / 2
    return Hurdle(passed >= minimum, 2 * min(below, 1 - below), alpha)
