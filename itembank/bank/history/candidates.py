"""One person's progress, and everything that the bank holds on them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sqlalchemy import func, or_, select

from itembank.bank.classifying import standing_result
from itembank.bank.erasing import mentions
from itembank.bank.evidence import load_evidence
from itembank.bank.history.filters import chosen_sittings
from itembank.bank.lookup import SittingRow, get_cohort, sitting_by_id, sittings
from itembank.bank.marked import load_amendments
from itembank.bank.papers import load_paper
from itembank.errors import ItembankError, UsageError
from itembank.marks import to_marks
from itembank.measure.arrays import Z95
from itembank.measure.calibration import FEWEST_RESPONSES
from itembank.measure.decisions import warm_estimates
from itembank.options import Filters
from itembank.results.history import CandidateHistory, CandidateSitting, HeldRecord
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import listing, marks


def candidate_history(
    work: Work, code: str, filters: Filters, everything: bool
) -> CandidateHistory:
    if filters.topic:
        raise UsageError("--topic does not apply here. For a candidate's topics, use feedback.")
    people = _find(work, code, filters)
    query = select(models.Attendance).where(models.Attendance.candidate_id.in_(people))
    attended = {row.sitting_id: row for row in work.session.scalars(query)}
    # The cohort only says whose id this is: a linked person's other cohorts are shown too.
    narrowed = Filters(since=filters.since, until=filters.until, exam=filters.exam)
    shown = [sitting for sitting in chosen_sittings(work, narrowed) if sitting.id in attended]
    scores = {
        s.id: work.session.get(models.Score, (s.id, attended[s.id].candidate_id)) for s in shown
    }
    abilities = _abilities(
        work, {id_: s.scale_ticks for id_, s in scores.items() if s and s.scale_ticks is not None}
    )
    rows = []
    for sitting in shown:
        own = people[attended[sitting.id].candidate_id].code
        figures: dict[str, Any] = {
            "outcome": "set aside" if attended[sitting.id].marks_log_id else "absent"
        }
        if score := scores[sitting.id]:
            figures = _figures(work, sitting, own, score) | abilities.get(sitting.id, {})
        rows.append(CandidateSitting(**sitting.name, candidate=own, **figures))
    records = (
        tuple(r for person in people.values() for r in _held(work, person)) if everything else ()
    )
    return CandidateHistory(candidate=code, sittings=tuple(rows), records=records)


def _find(work: Work, code: str, filters: Filters) -> dict[int, models.Candidate]:
    table = models.Candidate
    query = select(table).where(or_(table.code == code, table.person == code))
    if filters.cohort:
        query = query.where(
            table.cohort_id.in_([get_cohort(work, name).id for name in filters.cohort])
        )
    found = work.session.scalars(query).all()
    if not found:
        raise ItembankError(
            f"The bank has no candidate {code}.", remedy="Ids are exact, leading zeros included."
        )
    if len({candidate.person or candidate.id for candidate in found}) > 1:
        cohorts = listing(
            work.session.get_one(models.Cohort, each.cohort_id).code for each in found
        )
        raise ItembankError(
            f"Cohorts {cohorts} each have a candidate {code}, who may be different people.",
            remedy="Choose with --cohort. A person column in the marks links people across "
            "cohorts.",
        )
    if found[0].person:
        found = work.session.scalars(select(table).filter_by(person=found[0].person)).all()
    return {candidate.id: candidate for candidate in found}


def _figures(work: Work, sitting: SittingRow, code: str, score: models.Score) -> dict[str, Any]:
    sums = select(func.sum(models.Score.ticks), func.sum(models.Score.available_ticks))
    earned, available = work.session.execute(sums.filter_by(sitting_id=sitting.id)).one()
    figures: dict[str, Any] = {
        "marks": to_marks(score.ticks),
        "total_marks": to_marks(score.available_ticks),
        "score": score.ticks / score.available_ticks if score.available_ticks else None,
        "cohort_mean": float(earned / available) if available else None,
    }
    with suppress(ItembankError):  # a sitting without a standard has marks, but no result
        result = standing_result(work, sitting)
        figures |= {"outcome": "no result", "decided_on": result.exam}
        for each in result.candidates:
            if each.candidate == code:
                figures |= {"outcome": each.outcome, "decision": each.decision}
    return figures


def _abilities(work: Work, totals: dict[int, int]) -> dict[int, dict[str, Any]]:
    """On the bank's scale, where 0 is the average of the sittings that share items."""
    found = {}
    for number, group in enumerate(load_evidence(work, sittings(work)).groups(), 1):
        own = [n for n, sitting in enumerate(group.sittings) if sitting.id in totals]
        if not own or max(tally.candidates for tally in group.tallies) < FEWEST_RESPONSES:
            continue
        scale = group.scale()
        origin = group.average() @ [cohort.mean for cohort in scale.fit.cohorts]
        for n in own:
            curves = scale.fit.curves.take(scale.curve[scale.sitting == n])
            (theta,), (sem,) = warm_estimates(curves, np.array([totals[group.sittings[n].id]]))
            ability, half = float(theta - origin), float(Z95 * sem)
            figures = {
                "ability": ability,
                "ability_low": ability - half,
                "ability_high": ability + half,
            }
            found[group.sittings[n].id] = {"group": number, **figures}
    return found


def _held(work: Work, person: models.Candidate) -> Iterator[HeldRecord]:
    cohort = work.session.get_one(models.Cohort, person.cohort_id).code

    def record(
        kind: str, value: str, sitting: SittingRow | None = None, item: str | None = None
    ) -> HeldRecord:
        exam, date = (sitting.exam, str(sitting.period)) if sitting else (None, None)
        return HeldRecord(kind=kind, cohort=cohort, exam=exam, date=date, item=item, value=value)

    for kind, value in (("id", person.code), ("name", person.name), ("person", person.person)):
        if value:
            yield record(kind, value)
    for attendance in work.session.scalars(
        select(models.Attendance).filter_by(candidate_id=person.id)
    ).all():
        sitting = sitting_by_id(work, attendance.sitting_id)
        paper = load_paper(work, sitting.exam_id)
        status = work.session.get_one(models.Sitting, sitting.id).status
        yield record(
            "attendance",
            f"{'present' if attendance.marks_log_id else 'absent'} ({status} marks)",
            sitting,
        )
        for response in work.session.scalars(
            select(models.Response).filter_by(attendance_id=attendance.id)
        ):
            mark = "unanswered" if response.ticks is None else marks(to_marks(response.ticks))
            answer = f" ({response.answer})" if response.answer else ""
            yield record("mark", mark + answer, sitting, paper.codes[response.position - 1])
        for amendment in load_amendments(work, sitting.id):
            if amendment.candidate == person.code and amendment.entry:
                yield record(
                    "correction", f"{amendment.describe(paper)}: {amendment.entry.reason}", sitting
                )
        for edition, result in _published(work, person, sitting):
            figures = (
                "" if result.marks is None else f", {marks(result.marks)} marks, {result.decision}"
            )
            yield record(
                "published result", f"edition {edition}: {result.outcome}{figures}", sitting
            )
    grades = (
        select(models.Rating.value, models.Item.code)
        .join_from(
            models.Rating, models.ItemVersion, models.ItemVersion.id == models.Rating.version_id
        )
        .join(models.Item, models.Item.id == models.ItemVersion.item_id)
        .where(models.Rating.candidate_id == person.id)
    )
    yield from (
        record("global grade", value, None, item) for value, item in work.session.execute(grades)
    )
    for entry in mentions(work, [person]):
        yield record("mention in the log", f"entry {entry.id}: {entry.reason or entry.source}")


def _published(work: Work, person: models.Candidate, sitting: SittingRow) -> Sequence[Any]:
    result = models.PublishedResult
    papers = select(models.PublicationPaper.publication_id)
    query = select(models.Publication.edition, result).join(
        result, result.publication_id == models.Publication.id
    )
    own = result.publication_id.in_(papers.filter_by(sitting_id=sitting.id))
    return work.session.execute(query.where(own, result.candidate_id == person.id)).all()
