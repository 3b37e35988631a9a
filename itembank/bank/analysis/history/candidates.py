"""One person's progress."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from itembank import store
from itembank.bank.analysis.history.filters import refuse_topics, rule_of
from itembank.bank.decisions.reader import ResultsReader
from itembank.bank.identity import candidates_called, in_every_cohort
from itembank.bank.scale import load_evidence
from itembank.bank.sittings.counts import counts_of
from itembank.bank.upkeep.personal_data import held_on
from itembank.domain.cohort import Candidate
from itembank.domain.counts import Score
from itembank.domain.dates import Period
from itembank.domain.edition import CohortResults
from itembank.domain.history import HistoryRule
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import to_marks
from itembank.domain.sitting import Sitting
from itembank.measure.arrays import Z95
from itembank.measure.decisions import warm_estimates
from itembank.measure.tally import FEWEST_RESPONSES
from itembank.options import Filters
from itembank.phrases import phrase
from itembank.results.history import CandidateHistory, CandidateSitting
from itembank.store.responses import Attendance
from itembank.store.transaction import Transaction


class _Ability(NamedTuple):
    group: int
    logits: float
    margin: float


def candidate_history(
    tx: Transaction, code: str, filters: Filters, everything: bool
) -> CandidateHistory:
    refuse_topics(filters, phrase("For a candidate's topics, use {feedback()}."))
    people = in_every_cohort(tx, candidates_called(tx, code, filters.cohort)[0])
    # The cohort only says whose id this is: a linked person's other cohorts are shown too.
    rows, scale_ticks, notes = sittings_of(tx, people, rule_of(tx, replace(filters, cohort=())))
    for sitting_id, ability in _abilities(tx, scale_ticks).items():
        rows[sitting_id] = replace(
            rows[sitting_id],
            group=ability.group,
            ability=ability.logits,
            ability_low=ability.logits - ability.margin,
            ability_high=ability.logits + ability.margin,
        )
    records = [record for person in people for record in held_on(tx, person)] if everything else []
    return CandidateHistory(
        candidate=code, sittings=tuple(rows.values()), records=tuple(records), notes=tuple(notes)
    )


class Sat(NamedTuple):
    """One person's sittings, by their ids."""

    rows: dict[int, CandidateSitting]
    scale_ticks: dict[int, int]  # their totals on the items that are on the bank's scale
    notes: list[str]


def sittings_of(tx: Transaction, candidates: Sequence[Candidate], rule: HistoryRule | None) -> Sat:
    people = {person.id: person for person in candidates}
    attended = {each.sitting_id: each for each in store.responses.attendances(tx, people)}
    reader_of = cache(partial(ResultsReader, tx, for_the_board=False))
    rows, scale_ticks, notes = {}, {}, []
    for sitting, candidate_id in _sittings_now(tx, attended):
        reader = reader_of(sitting.keys.cohort_id)
        person = people[candidate_id]
        results = None if sitting.counts_only else reader.results_with(sitting, person.code)
        marked = _marks_of(tx, results, sitting) if results and results.publication else None
        attendance = attended.get(marked.sitting.id if marked else sitting.id) or attended.get(
            sitting.id
        )
        if attendance is None or (rule and not rule.admits(_as_sat(sitting, attendance.sat_on))):
            continue
        row = CandidateSitting(
            exam=sitting.exam,
            cohort=sitting.cohort,
            date=str(attendance.sat_on or sitting.date),
            resit=sitting.resit,
            candidate=person.code,
            outcome="set aside" if attendance.present else "absent",
        )
        scores = store.counts.scores_of(tx, sitting)
        now = next((each for each in scores if each.candidate_id == person.id), None)
        # A published outcome stands beside the marks that it was published with.
        published = counts_of(tx, marked).scores if marked else []
        then = next((each for each in published if each.candidate_id == person.id), None)
        if then and then != now:
            scores = list(published)
            notes.append(f"Their marks in {sitting} have changed since these were published.")
        if own := then or now:
            row = _with_result(_with_marks(row, own, scores), results)
        if now and own == now and now.scale_ticks is not None:
            scale_ticks[sitting.id] = now.scale_ticks
        rows[sitting.id] = row
    return Sat(rows, scale_ticks, notes)


def _as_sat(sitting: Sitting, late: dt.date | None) -> Sitting:
    return replace(sitting, period=Period.day(late)) if late else sitting


def _with_marks(row: CandidateSitting, own: Score, cohort: Sequence[Score]) -> CandidateSitting:
    available = sum(each.available_ticks for each in cohort)
    return replace(
        row,
        outcome=None,
        marks=to_marks(own.ticks),
        total_marks=to_marks(own.available_ticks),
        score=own.ticks / own.available_ticks if own.available_ticks else None,
        cohort_mean=sum(each.ticks for each in cohort) / available if available else None,
    )


def _sittings_now(tx: Transaction, attended: Mapping[int, Attendance]) -> list[tuple[Sitting, int]]:
    """Return each sitting with its marks as they are now, and the id under which they sat it."""
    entered = store.sittings.by_ids(tx, list(attended))
    origin_ids = {sitting.keys.origin_id: attended[sitting.id].candidate_id for sitting in entered}
    cohorts = (store.sittings.of_cohort(tx, n) for n in {s.keys.cohort_id for s in entered})
    now = (s for sittings in cohorts for s in sittings if s.keys.origin_id in origin_ids)
    in_order = sorted(now, key=lambda sitting: (sitting.period.first, sitting.id))
    return [(sitting, origin_ids[sitting.keys.origin_id]) for sitting in in_order]


def _marks_of(tx: Transaction, results: CohortResults, sitting: Sitting) -> MarkedSitting:
    (then,) = (each for each in results.sittings if each.keys.origin_id == sitting.keys.origin_id)
    return store.sittings.marked(tx, then, as_of=results.as_of)


def _with_result(row: CandidateSitting, results: CohortResults | None) -> CandidateSitting:
    if results is None:
        return row
    for line in results.candidates:
        if line.candidate == row.candidate:
            return replace(
                row, outcome=line.outcome, decision=line.decision, decided_on=results.exam
            )
    return replace(row, outcome="no result", decided_on=results.exam)


def _abilities(tx: Transaction, totals: Mapping[int, int]) -> dict[int, _Ability]:
    """By sitting, on the bank's scale, where 0 is the average of its series."""
    found = {}
    for number, group in enumerate(load_evidence(tx, store.sittings.current(tx)).groups(), 1):
        own = [n for n, sitting in enumerate(group.sittings) if sitting.id in totals]
        if not own or max(tally.candidates for tally in group.tallies) < FEWEST_RESPONSES:
            continue
        scale = group.scale()
        for n in own:
            origin = group.average(group.sittings[n].series) @ scale.means
            sitting_id = group.sittings[n].id
            curves = scale.fit.curves.take(scale.curve[scale.sitting == n])
            (theta,), (sem,) = warm_estimates(curves, np.array([totals[sitting_id]]))
            found[sitting_id] = _Ability(number, float(theta - origin), float(Z95 * sem))
    return found
