"""The chance that a candidate's true scores would give another outcome than their marks do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from itembank.bank.assessments.attempts import stations_in
from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.assessment import FULL_SCORE, Attempt, Award, AwardOutcome, Awards, Rules
from itembank.domain.edition import CohortResults
from itembank.domain.round import FIRST_SIT
from itembank.measure.true_scores import Attempts, chances_of, cohort_of, score_for_stations

_GAIN, _GAIN_SD = 0.25, 0.5  # between two attempts, in the cohort's true SDs


class _Evidence(NamedTuple):
    """One attempt. All but the cap are shares of its marks, and the lead is on its pass mark."""

    lead: float = np.nan
    error: float = 0.0
    pass_mark: float = 0.5
    pass_mark_error: float = 0.0
    lead_for_stations: float = -np.inf
    cap: float = FULL_SCORE


_ByAttempt = dict[tuple[int, int, bool, str], _Evidence]  # by round, form, look and candidate


def chances_of_a_wrong_outcome(awards: Awards) -> dict[str, float]:
    """Return it for each pass or fail that the rules gave."""
    decided = [
        award
        for award in awards.candidates
        if award.outcome is award.by_rules
        and award.outcome in (AwardOutcome.PASS, AwardOutcome.FAIL)
        and not _rests_on_a_kept_pass(award)
    ]
    if not decided:
        return {}
    rules = awards.assessment.rules
    evidence = [_evidence_in(awards, place) for place in range(len(rules.components))]
    cohort = _cohort(awards, evidence)
    spreads = np.sqrt(np.diag(cohort[1])).tolist()
    so_far = [_up_to_the_one_that_counts(rules, award, evidence) for award in decided]
    counting = np.array([[attempts[-1] for attempts in by_component] for by_component in so_far])
    together = np.array([list(map(_together, by_component, spreads)) for by_component in so_far])
    lead, error, pass_mark, pass_mark_error, for_stations, cap = counting.transpose(2, 0, 1)
    hurdles = _Hurdles(
        rules,
        pass_mark,
        for_stations,
        cap,
        as_it_stands=np.isnan(lead) | (error == 0),
        scaled=np.array(
            [[component.scaled or 0 for component in award.components] for award in decided]
        ),
        met=np.array(
            [
                [component.outcome is AwardOutcome.PASS for component in a.components]
                for a in decided
            ]
        ),
    )
    passing = chances_of(hurdles.are_cleared, together, pass_mark_error, cohort).tolist()
    return {
        award.candidate: round(1 - chance if award.outcome is AwardOutcome.PASS else chance, 3)
        for award, chance in zip(decided, passing, strict=True)
    }


def _rests_on_a_kept_pass(award: Award) -> bool:
    counting = (part.used[part.attempt - 1] for part in award.components if part.attempt)
    return award.outcome is AwardOutcome.PASS and any(attempt.pass_kept for attempt in counting)


def _evidence_in(awards: Awards, place: int) -> _ByAttempt:
    by_attempt: _ByAttempt = {}
    if awards.assessment.rules.components[place].sign_off:
        return by_attempt
    for round in awards.inputs.rounds[place]:
        for number, look in enumerate(round.looks):
            for line, line_evidence in zip(look.candidates, _of_each_line(look), strict=True):
                by_attempt[round.number, round.form, bool(number), line.candidate] = line_evidence
    return by_attempt


def _of_each_line(look: CohortResults) -> list[_Evidence]:
    check, model = look.findings.check, look.findings.model
    leads = np.array([line.score for line in look.candidates]) - check.pass_mark
    for_stations = -np.inf
    if (minimum := look.findings.min_stations) and look.candidates:
        passed = np.array([line.stations_passed or 0 for line in look.candidates])
        for_stations = score_for_stations(leads, passed, stations_in(look), minimum)
    # Marks rise with ability at the rate of the information.
    precision = np.array([model.dispersion.factor / c.sem if c.sem else 0 for c in look.candidates])
    errors = np.sqrt(precision**2 + model.shared.of_examiners) / check.total_marks
    shared = check.pass_mark, check.pass_mark_error / check.total_marks, for_stations
    return [
        _Evidence(*figures, *shared)
        for figures in zip(leads.tolist(), errors.tolist(), strict=True)
    ]


def _at(attempt: Attempt, candidate: str, evidence: _ByAttempt) -> _Evidence:
    """An earlier year's attempt, or a pass that was kept, is taken as it stands."""
    if attempt.earlier_cohort or attempt.pass_kept:
        return _Evidence()
    return evidence.get((attempt.round, attempt.form, attempt.followed_up, candidate), _Evidence())


def _together(attempts: Sequence[_Evidence], spread: float) -> Attempts:
    if np.isnan(attempts[-1].lead):
        return Attempts(np.nan, 0.0)
    first, *later = (evidence for evidence in attempts if not np.isnan(evidence.lead))
    known = Attempts(first.lead, first.error)
    for evidence in later:
        known = known.and_then(evidence.lead, evidence.error, _GAIN * spread, _GAIN_SD * spread)
    return known


def _up_to_the_one_that_counts(
    rules: Rules, award: Award, evidence: Sequence[_ByAttempt]
) -> list[list[_Evidence]]:
    """Return a candidate's attempts at each component."""
    counted = []
    for component, of_component in zip(award.components, evidence, strict=True):
        number = component.attempt or 1
        cap = rules.resit_cap if number > 1 and rules.resit_cap else FULL_SCORE
        so_far = (
            _at(attempt, award.candidate, of_component) for attempt in component.used[:number]
        )
        counted.append([attempt._replace(cap=cap) for attempt in so_far])
    return counted


def _cohort(awards: Awards, evidence: Sequence[_ByAttempt]) -> tuple[Floats, Floats]:
    """Describe the cohort by its first looks, so that no later event moves another's chance."""
    by_component = [
        {
            code: attempt
            for (round, _, later, code), attempt in by_attempt.items()
            if round == FIRST_SIT and not later
        }
        for by_attempt in evidence
    ]
    firsts = np.array(
        [
            [
                by_candidate.get(award.candidate, _Evidence())
                if by_candidate
                else _Evidence(lead=0)
                for by_candidate in by_component
            ]
            for award in awards.candidates
        ]
    )
    whole = firsts[~np.isnan(firsts[:, :, 0]).any(axis=1)]
    return cohort_of(whole[:, :, 0], whole[:, :, 1])


@dataclass(frozen=True)
class _Hurdles:
    """The rules, for many draws of true scores at once. Arrays are candidates by components."""

    rules: Rules
    pass_mark: Floats
    lead_for_stations: Floats
    cap: Floats
    as_it_stands: Flags
    scaled: Floats
    met: Flags

    def are_cleared(self, leads: Floats, rows: Ints) -> Flags:
        rules, middle = self.rules, self.rules.scaled_pass
        pass_mark, fixed = self.pass_mark[rows, None], self.as_it_stands[rows, None]
        above = (FULL_SCORE - middle) / (1 - pass_mark).clip(1e-9)
        scaled = middle + leads * np.where(leads > 0, above, middle / pass_mark)
        rounding = 1e-4 if rules.decimals is None else 0.5 / 10**rules.decimals + 1e-9
        has_the_stations = fixed | (leads >= self.lead_for_stations[rows, None])
        reaches = scaled + rounding >= [
            component.minimum or middle for component in rules.components
        ]
        met = np.where(fixed, self.met[rows, None], reaches & has_the_stations)
        scaled = np.where(fixed, self.scaled[rows, None], np.minimum(scaled, self.cap[rows, None]))
        is_enough = scaled @ np.array(rules.shares, float) + rounding >= middle
        passes = met.all(axis=2) & (is_enough | (not rules.overall_is_a_hurdle))
        if rules.condone:
            narrow = (scaled + rounding >= rules.condone.lowest) & has_the_stations
            narrow &= [rules.may_condone(component) for component in rules.components]
            are_few = (~met).sum(axis=2) <= rules.condone.components
            passes |= (met | narrow).all(axis=2) & are_few & is_enough
        return passes
