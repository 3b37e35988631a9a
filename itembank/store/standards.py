"""Standards. One is written once, and only ever superseded."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, or_, select, update

from itembank.domain.dates import Period
from itembank.domain.log import LoggedChange
from itembank.domain.sitting import Sitting
from itembank.domain.standard import Choice, Source, SourceRole, StandardTerms, StoredStandard
from itembank.store import log, sittings, tables
from itembank.store.snapshots import ChoiceSnapshot, StandardSnapshot, decode, encode
from itembank.store.transaction import Transaction, remembered

_STANDARD, _SOURCE = tables.standard, tables.standard_source


class StandardHeading(NamedTuple):
    """The figures that stand in columns, for people who read the bank in SQL."""

    id: int
    log_id: int
    method: str
    pass_mark: float


def _load(tx: Transaction, *conditions: ColumnElement[bool]) -> list[StoredStandard]:
    query = select(_STANDARD, tables.exam.c.code).join(
        tables.exam, tables.exam.c.id == _STANDARD.c.exam_id
    )
    return [
        StoredStandard(
            id=row.id,
            exam_id=row.exam_id,
            exam=row.code,
            cohort_id=row.cohort_id,
            terms=decode(row.snapshot, StandardSnapshot).terms,
            inputs=row.inputs,
            sources=_sources(tx, row.id),
            logged=log.by_id(tx, row.log_id),
        )
        for row in tx.rows(query.where(*conditions).order_by(_STANDARD.c.id))
    ]


def _sources(tx: Transaction, standard_id: int) -> list[Source]:
    rows = tx.rows(select(_SOURCE).filter_by(standard_id=standard_id).order_by(_SOURCE.c.number))
    loaded = sittings.by_ids(tx, [row.sitting_id for row in rows]) if rows else []
    return [
        Source(
            replace(sitting, period=Period(row.first_day, row.last_day)),
            row.role,
            row.items,
            row.responses,
            row.exclusion,
        )
        for row, sitting in zip(rows, loaded, strict=True)
    ]


@remembered
def by_id(tx: Transaction, standard_id: int) -> StoredStandard:
    return _load(tx, _STANDARD.c.id == standard_id)[0]


def _for(cohort_id: int | None) -> ColumnElement[bool]:
    return or_(_STANDARD.c.cohort_id.is_(None), _STANDARD.c.cohort_id == cohort_id)


@remembered
def in_force(tx: Transaction, exam_id: int) -> dict[int | None, StoredStandard]:
    """Return an exam's standards by the cohort that each is for, with its own under None."""
    standards = _load(tx, _STANDARD.c.exam_id == exam_id, ~_STANDARD.c.superseded)
    return {standard.cohort_id: standard for standard in standards}


def find(tx: Transaction, exam_id: int, cohort_id: int | None = None) -> StoredStandard | None:
    """Return the cohort's own standard, or else the exam's."""
    standards = in_force(tx, exam_id)
    return standards.get(cohort_id) or standards.get(None)


def ids_in_force(tx: Transaction, cohort_id: int) -> dict[int, int]:
    """Return the id of the standard of each exam that a cohort has sat, by the exam's id."""
    sat = select(tables.sitting.c.exam_id).filter_by(cohort_id=cohort_id)
    query = select(_STANDARD.c.exam_id, _STANDARD.c.id).where(_STANDARD.c.exam_id.in_(sat))
    query = query.where(~_STANDARD.c.superseded, _for(cohort_id))
    return dict(tx.rows(query.order_by(_STANDARD.c.cohort_id.is_not(None), _STANDARD.c.id)))


def with_stations(tx: Transaction, method: str, version_ids: Sequence[int]) -> list[StoredStandard]:
    """Return those in force that a method set, on exams that have any of these versions."""
    place = tables.exam_item
    having = select(place.c.exam_id).where(place.c.version_id.in_(version_ids))
    in_use = ~_STANDARD.c.superseded, _STANDARD.c.method == method
    return _load(tx, *in_use, _STANDARD.c.exam_id.in_(having))


def resting_on_resits(tx: Transaction) -> list[str]:
    """Return the unpublished exams whose standard took for history what has proved a resit."""
    used = select(_SOURCE.c.standard_id).join(tables.sitting).where(tables.sitting.c.resit)
    query = select(tables.exam.c.code).join(_STANDARD).where(~_STANDARD.c.superseded)
    query = query.where(_STANDARD.c.id.in_(used.where(_SOURCE.c.role == SourceRole.HISTORY)))
    unpublished = _STANDARD.c.id.not_in(select(tables.publication_paper.c.standard_id))
    return tx.values(query.where(unpublished).order_by(_STANDARD.c.id))


def of_method(tx: Transaction, method: str) -> list[StoredStandard]:
    """Return those in force."""
    return _load(tx, ~_STANDARD.c.superseded, _STANDARD.c.method == method)


def exams_with_one(tx: Transaction) -> set[int]:
    return set(tx.values(select(_STANDARD.c.exam_id).where(~_STANDARD.c.superseded)))


def exams_waiting(tx: Transaction) -> set[int]:
    """Return the exams whose standard was chosen before the marks."""
    return set(tx.values(select(tables.chosen_standard.c.exam_id)))


def chosen(tx: Transaction, exam_id: int) -> Choice | None:
    for row in tx.rows(select(tables.chosen_standard).filter_by(exam_id=exam_id)):
        return Choice(decode(row.snapshot, ChoiceSnapshot).settings, log.by_id(tx, row.log_id))
    return None


def forget_choice(tx: Transaction, exam_id: int) -> None:
    tx.change(delete(tables.chosen_standard).filter_by(exam_id=exam_id))


def choose(tx: Transaction, exam_id: int, choice: Choice) -> None:
    snapshot = encode(ChoiceSnapshot(choice.settings))
    tx.insert(tables.chosen_standard, exam_id=exam_id, snapshot=snapshot, log_id=choice.logged.id)


def supersede(tx: Transaction, standards: Iterable[StoredStandard]) -> None:
    ids = [standard.id for standard in standards]
    tx.change(update(_STANDARD).where(_STANDARD.c.id.in_(ids)).values(superseded=True))


def replaced_by(
    tx: Transaction, standard: StoredStandard, cohort_id: int | None
) -> list[StoredStandard]:
    """The standards that its exam had for a cohort before it, oldest first."""
    earlier = _STANDARD.c.exam_id == standard.exam_id, _STANDARD.c.id < standard.id
    return _load(tx, *earlier, _for(cohort_id))


def headings(tx: Transaction) -> list[StandardHeading]:
    query = select(_STANDARD.c.id, _STANDARD.c.log_id, _STANDARD.c.method, _STANDARD.c.pass_mark)
    return [StandardHeading(*row) for row in tx.rows(query.order_by(_STANDARD.c.id))]


def exams_relying_on(tx: Transaction, sitting: Sitting) -> list[str]:
    """Those whose standard in force used this sitting, or marks that it has since replaced."""
    row = tables.sitting
    lineage = select(row.c.id).where(
        func.coalesce(row.c.origin_id, row.c.id) == sitting.keys.origin_id
    )
    using = select(_SOURCE.c.standard_id).where(
        _SOURCE.c.sitting_id.in_(lineage),
        _SOURCE.c.role.in_([SourceRole.HISTORY, SourceRole.MARKS]),
    )
    query = (
        select(tables.exam.c.code)
        .join(_STANDARD, _STANDARD.c.exam_id == tables.exam.c.id)
        .where(~_STANDARD.c.superseded, _STANDARD.c.id.in_(using))
    )
    return list(dict.fromkeys(tx.values(query.order_by(_STANDARD.c.id))))


def add(
    tx: Transaction,
    exam_id: int,
    cohort_id: int | None,
    terms: StandardTerms,
    inputs: object,
    sources: Sequence[Source],
    logged: LoggedChange,
) -> StoredStandard:
    """It supersedes the last one for the exam, or for that cohort alone."""
    last = update(_STANDARD).filter_by(exam_id=exam_id, cohort_id=cohort_id)
    tx.change(last.values(superseded=True))
    standard_id = tx.insert(
        _STANDARD,
        exam_id=exam_id,
        cohort_id=cohort_id,
        method=terms.settings.method,
        pass_mark=terms.pass_mark,
        inputs=encode(inputs),
        snapshot=encode(StandardSnapshot(terms)),
        log_id=logged.id,
    )
    rows = [
        {
            "standard_id": standard_id,
            "number": number,
            "sitting_id": source.sitting.id,
            "first_day": source.sitting.period.first,
            "last_day": source.sitting.period.last,
            "role": source.role,
            "exclusion": source.exclusion,
            "items": source.items,
            "responses": source.responses,
        }
        for number, source in enumerate(sources, 1)
    ]
    tx.change(insert(_SOURCE), rows)
    return by_id(tx, standard_id)
