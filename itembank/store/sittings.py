"""Sittings. Lists are oldest first, and hold only current sittings unless they say otherwise."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import ColumnElement, func, select, update

from itembank.domain.dates import Period
from itembank.domain.log import LoggedChange
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.sitting import Sitting, SittingKeys, SittingStatus
from itembank.store import corrections, exams, responses, tables
from itembank.store.transaction import Transaction, remembered

_SITTING = tables.sitting


def _load(tx: Transaction, *conditions: ColumnElement[bool]) -> list[Sitting]:
    query = (
        select(_SITTING, tables.exam.c.code.label("exam"), tables.cohort.c.code.label("cohort"))
        .add_columns(tables.exam.c.series, tables.exam.c.kind)
        .join(tables.exam, tables.exam.c.id == _SITTING.c.exam_id)
        .join(tables.cohort, tables.cohort.c.id == _SITTING.c.cohort_id)
        .where(*conditions)
        .order_by(_SITTING.c.id)
    )
    loaded = [
        Sitting(
            exam=row.exam,
            cohort=row.cohort,
            period=Period(row.first_day, row.last_day),
            resit=row.resit,
            series=row.series,
            kind=row.kind,
            date_assumed=row.date_assumed,
            counts_only=row.counts_only,
            status=row.status,
            stored=SittingKeys(
                row.id, row.origin_id or row.id, row.exam_id, row.cohort_id, row.log_id
            ),
        )
        for row in tx.rows(query)
    ]
    return sorted(loaded, key=_in_order)


def _in_order(sitting: Sitting) -> tuple[object, ...]:
    """One day's sittings go by name, so that nothing depends on which file came in first."""
    period = sitting.period
    return period.first, (sitting.exam, sitting.cohort) if period.first == period.last else ()


def _current(tx: Transaction, *conditions: ColumnElement[bool]) -> list[Sitting]:
    return _load(tx, _SITTING.c.status == SittingStatus.CURRENT, *conditions)


def current(tx: Transaction) -> list[Sitting]:
    return _current(tx)


def on_record(tx: Transaction) -> list[Sitting]:
    """The superseded and withdrawn too."""
    return _load(tx)


def by_ids(tx: Transaction, ids: Sequence[int]) -> list[Sitting]:
    """Return the sittings in the order of `ids`, whatever their status."""
    loaded = _by_id(tx, frozenset(ids))
    return [loaded[sitting_id] for sitting_id in ids]


@remembered
def _by_id(tx: Transaction, ids: frozenset[int]) -> dict[int, Sitting]:
    return {sitting.id: sitting for sitting in _load(tx, _SITTING.c.id.in_(ids))}


def current_among(tx: Transaction, ids: Sequence[int]) -> list[Sitting]:
    return _current(tx, _SITTING.c.id.in_(ids))


def successors(tx: Transaction, earlier: Sequence[Sitting]) -> list[Sitting]:
    """These sittings with their marks as they are now, unless they have been withdrawn."""
    origins = [sitting.keys.origin_id for sitting in earlier]
    return _current(tx, func.coalesce(_SITTING.c.origin_id, _SITTING.c.id).in_(origins))


def of_exam(tx: Transaction, exam_id: int) -> list[Sitting]:
    return _current(tx, _SITTING.c.exam_id == exam_id)


@remembered
def with_items_corrected(tx: Transaction, exam_id: int) -> list[Sitting]:
    corrected = select(tables.correction.c.sitting_id).filter_by(candidate_id=None)
    return _current(tx, _SITTING.c.exam_id == exam_id, _SITTING.c.id.in_(corrected))


@remembered
def of_cohort(tx: Transaction, cohort_id: int) -> list[Sitting]:
    return _current(tx, _SITTING.c.cohort_id == cohort_id)


@remembered
def latest_by_origin(tx: Transaction, cohort_id: int) -> dict[int, Sitting]:
    """Return a cohort's sittings, withdrawn ones too, each by the first marks that it had."""
    latest = _load(
        tx, _SITTING.c.cohort_id == cohort_id, _SITTING.c.status != SittingStatus.SUPERSEDED
    )
    return {sitting.keys.origin_id: sitting for sitting in latest}


def exam_was_sat(tx: Transaction, exam_id: int) -> bool:
    """Even if the marks were withdrawn."""
    return tx.value(select(_SITTING.c.id).filter_by(exam_id=exam_id)) is not None


def with_results_on(tx: Transaction, version_ids: Iterable[int | None]) -> list[Sitting]:
    """The sittings with results that count for any of these versions."""
    return list(_with_results_on(tx, frozenset(filter(None, version_ids))))


@remembered
def _with_results_on(tx: Transaction, version_ids: frozenset[int]) -> list[Sitting]:
    count, wanted = tables.item_count, sorted(version_ids)
    shared = select(count.c.sitting_id).where(count.c.version_id.in_(wanted), count.c.in_history)
    return _current(tx, _SITTING.c.id.in_(shared))


def with_item(tx: Transaction, item_id: int) -> list[Sitting]:
    """The sittings of the exams that have any version of this item."""
    place, version = tables.exam_item, tables.item_version
    using = select(place.c.exam_id).join(version, version.c.id == place.c.version_id)
    return _current(tx, _SITTING.c.exam_id.in_(using.where(version.c.item_id == item_id)))


def with_an_unused_item(tx: Transaction) -> list[Sitting]:
    unused = select(tables.item_count.c.sitting_id).filter_by(responses=0)
    return _current(tx, tables.sitting.c.id.in_(unused))


def with_corrections(tx: Transaction) -> list[Sitting]:
    """Whatever their status."""
    return _load(tx, _SITTING.c.id.in_(select(tables.correction.c.sitting_id)))


def with_fingerprint(tx: Transaction, digest: str) -> list[Sitting]:
    return _current(tx, _SITTING.c.digest == digest)


def fingerprint_of(tx: Transaction, sitting: Sitting) -> str:
    return tx.value(select(_SITTING.c.digest).filter_by(id=sitting.id))


def marked(
    tx: Transaction,
    sitting: Sitting,
    *,
    answers: bool = False,
    as_of: int | None = None,
) -> MarkedSitting:
    """Return the sitting with its marks, as it stands or as it stood at a moment in the log."""
    paper = exams.paper(tx, sitting.keys.exam_id)
    made = corrections.of_sitting(tx, sitting, as_of)
    if sitting.counts_only:
        return MarkedSitting(sitting, paper, responses.counts(tx, sitting), made)
    answers = answers or any(correction.new_key for correction in made)
    given = responses.load(tx, sitting, len(paper), answers=answers, as_of=as_of)
    return MarkedSitting(sitting, paper, given, made)


def add(
    tx: Transaction,
    sitting: Sitting,
    logged: LoggedChange,
    *,
    exam_id: int,
    cohort_id: int,
    digest: str,
) -> Sitting:
    """If the sitting is already stored, the new one supersedes it."""
    origin_id = None
    if sitting.stored:
        origin_id = sitting.stored.origin_id
        set_status(tx, sitting, SittingStatus.SUPERSEDED)
    sitting_id = tx.insert(
        _SITTING,
        exam_id=exam_id,
        cohort_id=cohort_id,
        first_day=sitting.period.first,
        last_day=sitting.period.last,
        date_assumed=sitting.date_assumed,
        resit=sitting.resit,
        counts_only=sitting.counts_only,
        status=SittingStatus.CURRENT,
        origin_id=origin_id,
        digest=digest,
        log_id=logged.id,
    )
    keys = SittingKeys(sitting_id, origin_id or sitting_id, exam_id, cohort_id, logged.id)
    return replace(sitting, stored=keys)


def complete(tx: Transaction, sitting: Sitting, digest: str) -> None:
    """Store a better date, and the fingerprint that late candidates have changed."""
    statement = update(_SITTING).values(
        first_day=sitting.period.first,
        last_day=sitting.period.last,
        date_assumed=sitting.date_assumed,
        digest=digest,
    )
    tx.change(statement.filter_by(id=sitting.id))


def mark_as_resit(tx: Transaction, sitting: Sitting) -> None:
    """Mark it so, with any marks that it has replaced."""
    lineage = func.coalesce(_SITTING.c.origin_id, _SITTING.c.id) == sitting.keys.origin_id
    tx.change(update(_SITTING).where(lineage).values(resit=True))


def set_status(tx: Transaction, sitting: Sitting, status: SittingStatus) -> None:
    tx.change(update(_SITTING).filter_by(id=sitting.id).values(status=status))
