"""Exams, and which version of an item stands at each position."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import delete, func, select, update

from itembank.domain.arrays import Ints
from itembank.domain.exam import Exam, Paper
from itembank.domain.exam_kind import ExamKind
from itembank.domain.item import ItemVersion
from itembank.domain.names import unknown
from itembank.domain.requirements import Luck, Requirements
from itembank.errors import Conflict
from itembank.phrases import phrase
from itembank.store import commissions, items, tables
from itembank.store.snapshots import AssemblySnapshot, decode, encode
from itembank.store.transaction import Transaction, remembered
from itembank.wording import fold, listing

_EXAM, _PLACE = tables.exam, tables.exam_item
_EDITED = ("series", "title", "date", "minutes", "instructions", "kind")
_COLUMNS = (_EXAM.c.id, _EXAM.c.code, *(_EXAM.c[name] for name in _EDITED))
_NOT_DELETED = _EXAM.c.folded.is_not(None)


@remembered
def find(tx: Transaction, name: str) -> Exam | None:
    rows = tx.rows(select(*_COLUMNS).where(_EXAM.c.folded == fold(name)))
    return Exam(*rows[0]) if rows else None


def get(tx: Transaction, name: str) -> Exam:
    if exam := find(tx, name):
        return exam
    raise unknown("exam", name, tx.values(select(_EXAM.c.code).where(_NOT_DELETED)))


def by_ids(tx: Transaction, ids: Iterable[int]) -> list[Exam]:
    """Return those of these exams that have not been deleted."""
    query = select(*_COLUMNS).where(_NOT_DELETED).order_by(_EXAM.c.id)
    return [Exam(*row) for row in tx.rows_for(query, _EXAM.c.id, ids)]


def everything(tx: Transaction) -> list[Exam]:
    return [
        Exam(*row) for row in tx.rows(select(*_COLUMNS).where(_NOT_DELETED).order_by(_EXAM.c.id))
    ]


def unsat(tx: Transaction) -> list[Exam]:
    query = select(*_COLUMNS).where(
        _NOT_DELETED, _EXAM.c.id.not_in(select(tables.sitting.c.exam_id))
    )
    return [Exam(*row) for row in tx.rows(query.order_by(_EXAM.c.id))]


def unsat_with(tx: Transaction, version_ids: Sequence[int]) -> list[tuple[Exam, int]]:
    """Each place that one of these versions has on an exam that nobody has sat."""
    query = select(_PLACE.c.version_id, *_COLUMNS).join(_EXAM, _EXAM.c.id == _PLACE.c.exam_id)
    query = query.where(_EXAM.c.id.not_in(select(tables.sitting.c.exam_id)))
    rows = tx.rows_for(
        query.order_by(_EXAM.c.id, _PLACE.c.position), _PLACE.c.version_id, version_ids
    )
    return [(Exam(*row[1:]), row[0]) for row in rows]


def of_length(tx: Transaction, items: int) -> list[Exam]:
    ids = select(_PLACE.c.exam_id).group_by(_PLACE.c.exam_id).having(func.count() == items)
    return by_ids(tx, tx.values(ids))


@remembered
def paper(tx: Transaction, exam_id: int) -> Paper:
    ((code, kind),) = tx.rows(select(_EXAM.c.code, _EXAM.c.kind).filter_by(id=exam_id))
    versions, pilots = items.on_exam(tx, exam_id)
    return Paper(code, exam_id, versions, pilots, kind)


def paper_named(tx: Transaction, name: str) -> Paper:
    exam = get(tx, name)
    return Paper(exam.code, exam.id, *items.on_exam(tx, exam.id), exam.kind)


@remembered
def counted_version_ids(tx: Transaction, exam_id: int) -> list[int]:
    """Return the versions on an exam in order, without the pilots."""
    query = select(_PLACE.c.version_id).filter_by(exam_id=exam_id, pilot=False)
    return tx.values(query.order_by(_PLACE.c.position))


def item_ids_on(tx: Transaction, exam_ids: Iterable[int]) -> Ints:
    """The items of which any version is on one of these exams."""
    version = tables.item_version
    query = select(version.c.item_id).join(_PLACE, _PLACE.c.version_id == version.c.id)
    return tx.integers(query.where(_PLACE.c.exam_id.in_(list(exam_ids))))[0]


def requirements(tx: Transaction, exam_id: int) -> Requirements | None:
    """What it was assembled to, if it was."""
    assembly = _assembly(tx, exam_id)
    return assembly.requirements if assembly else None


def luck(tx: Transaction, exam_id: int) -> dict[int, Luck]:
    """Return that of each version that was picked."""
    assembly = _assembly(tx, exam_id)
    return dict(assembly.luck) if assembly else {}


def _assembly(tx: Transaction, exam_id: int) -> AssemblySnapshot | None:
    document = tx.value(select(_EXAM.c.assembly).filter_by(id=exam_id))
    return None if document is None else decode(document, AssemblySnapshot)


def series_names(tx: Transaction) -> list[str]:
    query = select(_EXAM.c.series).where(_NOT_DELETED, _EXAM.c.series.is_not(None))
    return sorted(tx.values(query.distinct()))


def add(tx: Transaction, name: str, series: str | None, kind: ExamKind) -> Exam:
    exam_id = tx.insert(_EXAM, code=name, folded=fold(name), series=series, kind=kind)
    return Exam(exam_id, name, series, kind=kind)


def edit(tx: Transaction, exam: Exam) -> None:
    values = {name: getattr(exam, name) for name in _EDITED}
    tx.change(update(_EXAM).filter_by(id=exam.id).values(values))


def set_requirements(
    tx: Transaction, exam_id: int, wanted: Requirements, luck: Mapping[int, Luck]
) -> None:
    document = encode(AssemblySnapshot(wanted, tuple(luck.items())))
    tx.change(update(_EXAM).filter_by(id=exam_id).values(assembly=document))


def set_paper(tx: Transaction, paper: Paper) -> None:
    """An author can still change an unfinished item, and would learn from it that it is in use."""
    coming = set(paper.item_ids).difference(item_ids_on(tx, [paper.exam_id]).tolist())
    if unfinished := [authorship.item_id for authorship in commissions.unfinished(tx, coming)]:
        raise Conflict(
            f"Still with an author or in review: {listing(items.codes(tx, unfinished))}.",
            remedy=phrase(
                "An exam can have it after {approve_items()}. Release it first if it is retired."
            ),
        )
    tx.change(delete(_PLACE).filter_by(exam_id=paper.exam_id))
    rows = (
        (paper.exam_id, column + 1, version.id, version.wording_id, column in paper.pilots)
        for column, version in enumerate(paper.versions)
    )
    tx.insert_rows(_PLACE, ("exam_id", "position", "version_id", "wording_id", "pilot"), rows)


def move_unsat(tx: Transaction, old: ItemVersion, new: ItemVersion) -> list[str]:
    """Put a new version on the exams that nobody has sat, and name them."""
    unsat = (
        _PLACE.c.version_id == old.id,
        _PLACE.c.exam_id.not_in(select(tables.sitting.c.exam_id)),
    )
    moved = tx.values(
        select(_EXAM.c.code).where(_EXAM.c.id.in_(select(_PLACE.c.exam_id).where(*unsat)))
    )
    tx.change(update(_PLACE).where(*unsat).values(version_id=new.id))
    return moved


def delete_draft(tx: Transaction, exam_id: int) -> None:
    tx.change(delete(_PLACE).filter_by(exam_id=exam_id))
    # The row stays for the log to point to; only its name is freed.
    tx.change(update(_EXAM).filter_by(id=exam_id).values(folded=None))
