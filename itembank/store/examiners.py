"""Examiners, the marks that each gave, and the effects that a correction took off them."""

import json
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import bindparam, insert, select, update

from itembank.domain.examiner import ERASED_EXAMINER, Examiner, ExaminerMark
from itembank.domain.names import unknown
from itembank.domain.sitting import Sitting
from itembank.store import tables
from itembank.store.transaction import Transaction
from itembank.wording import fold

_EXAMINER, _MARK, _EFFECT = tables.examiner, tables.examiner_mark, tables.examiner_effect
_FACTS = ("agreed", "grade", "circuit", "site", "comment")


def everyone(tx: Transaction) -> list[Examiner]:
    query = select(_EXAMINER.c.id, _EXAMINER.c.name, _EXAMINER.c.erased).order_by(_EXAMINER.c.id)
    return [Examiner(*row) for row in tx.rows(query)]


def names(tx: Transaction) -> list[str]:
    """Return the names of the examiners who have not been erased."""
    return tx.values(select(_EXAMINER.c.name).where(~_EXAMINER.c.erased).order_by(_EXAMINER.c.id))


def get(tx: Transaction, name: str) -> Examiner:
    known = [examiner for examiner in everyone(tx) if not examiner.erased]
    for examiner in known:
        if fold(examiner.name) == fold(name):
            return examiner
    raise unknown("examiner", name, [examiner.name for examiner in known])


def spellings(tx: Transaction, names: Iterable[str]) -> dict[str, str]:
    """How the bank writes those of these names that it has, by their folded form."""
    query = select(_EXAMINER.c.folded, _EXAMINER.c.name)
    return dict(tx.rows_for(query, _EXAMINER.c.folded, {fold(name) for name in names}))


def _ids(tx: Transaction, names: Iterable[str]) -> dict[str, int]:
    """Adding those that are new."""
    wanted = {name: fold(name) for name in names}
    known = spellings(tx, wanted)
    new = [(name, folded, False) for name, folded in wanted.items() if folded not in known]
    tx.insert_rows(_EXAMINER, ("name", "folded", "erased"), new)
    query = select(_EXAMINER.c.folded, _EXAMINER.c.id)
    ids = dict(tx.rows_for(query, _EXAMINER.c.folded, wanted.values()))
    return {name: ids[folded] for name, folded in wanted.items()}


def marks_of(tx: Transaction, sitting: Sitting, codes: Mapping[int, str]) -> list[ExaminerMark]:
    """`codes` has the candidates who are wanted, by their attendance."""
    query = (
        select(
            _MARK.c.attendance_id,
            _MARK.c.position,
            _MARK.c.ticks,
            _EXAMINER.c.name,
            _MARK.c.domains,
        )
        .add_columns(*(_MARK.c[fact] for fact in _FACTS))
        .join(tables.attendance, tables.attendance.c.id == _MARK.c.attendance_id)
        .outerjoin(_EXAMINER, _EXAMINER.c.id == _MARK.c.examiner_id)
        .where(tables.attendance.c.sitting_id == sitting.id)
        .order_by(_MARK.c.id)
    )
    return [
        ExaminerMark._make(
            (
                codes[whose],
                position - 1,
                ticks,
                name,
                *facts,
                tuple(domains.items()) if domains else (),
            )
        )
        for whose, position, ticks, name, domains, *facts in tx.rows(query)
        if whose in codes
    ]


def sittings_marked(tx: Transaction) -> set[int]:
    """The ids of the sittings that name any examiner."""
    query = select(tables.attendance.c.sitting_id).join(
        _MARK, _MARK.c.attendance_id == tables.attendance.c.id
    )
    return set(tx.values(query.where(_MARK.c.examiner_id.is_not(None)).distinct()))


def add_marks(
    tx: Transaction, attendance: Mapping[str, int], marks: Sequence[ExaminerMark]
) -> None:
    ids = _ids(tx, (mark.examiner for mark in marks if mark.examiner))
    rows = (
        (
            attendance[mark.candidate],
            mark.column + 1,
            mark.ticks,
            ids.get(mark.examiner or ""),
            json.dumps(dict(mark.domains)) if mark.domains else None,
            *(getattr(mark, fact) for fact in _FACTS),
        )
        for mark in marks
    )
    columns = ("attendance_id", "position", "ticks", "examiner_id", "domains", *_FACTS)
    tx.insert_rows(_MARK, columns, rows)


def effects_of(tx: Transaction, correction_id: int) -> dict[str, float]:
    query = select(_EXAMINER.c.name, _EFFECT.c.share).join(
        _EFFECT, _EFFECT.c.examiner_id == _EXAMINER.c.id
    )
    return dict(
        tx.rows(query.where(_EFFECT.c.correction_id == correction_id).order_by(_EXAMINER.c.id))
    )


def add_effects(tx: Transaction, correction_id: int, effects: Mapping[str, float]) -> None:
    rows = [
        {"correction_id": correction_id, "examiner_id": examiner_id, "share": effects[name]}
        for name, examiner_id in _ids(tx, effects).items()
    ]
    tx.change(insert(_EFFECT), rows)


def comments(tx: Transaction, cohort_id: int | None = None) -> list[tuple[int, int, str]]:
    """Each comment's id, its candidate's id and its text."""
    query = (
        select(_MARK.c.id, tables.candidate.c.id, _MARK.c.comment)
        .join(tables.attendance, tables.attendance.c.id == _MARK.c.attendance_id)
        .join(tables.candidate, tables.candidate.c.id == tables.attendance.c.candidate_id)
        .where(_MARK.c.comment.is_not(None))
    )
    if cohort_id is not None:
        query = query.where(tables.candidate.c.cohort_id == cohort_id)
    return [tuple(row) for row in tx.rows(query.order_by(_MARK.c.id))]


def redact_comments(tx: Transaction, texts: Mapping[int, str | None]) -> None:
    statement = update(_MARK).filter_by(id=bindparam("mark")).values(comment=bindparam("text"))
    tx.change(statement, [{"mark": mark_id, "text": text} for mark_id, text in texts.items()])


def erase(tx: Transaction, examiner: Examiner) -> None:
    alias = f"{ERASED_EXAMINER}{examiner.id}"
    erased = update(_EXAMINER).values(name=alias, folded=fold(alias), erased=True)
    tx.change(erased.filter_by(id=examiner.id))
