"""The rounds of online panels, and what each judge has saved."""

import datetime as dt
from collections.abc import Iterable, Mapping

from sqlalchemy import case, delete, insert, select, update

from itembank.domain.staff import Judgement, PanelRound
from itembank.store import tables
from itembank.store.staff_tables import judgement as _JUDGEMENT
from itembank.store.staff_tables import panel_round as _ROUND
from itembank.store.transaction import Transaction, remembered

_ROUNDS = (
    select(_ROUND).join(tables.exam).where(tables.exam.c.folded.is_not(None)).order_by(_ROUND.c.id)
)


@remembered
def rounds(tx: Transaction, exam_id: int) -> list[PanelRound]:
    return [PanelRound(*row) for row in tx.rows(_ROUNDS.where(_ROUND.c.exam_id == exam_id))]


def latest_rounds(tx: Transaction) -> dict[int, PanelRound]:
    """Return that of each exam that has any, by the exam's id."""
    return {row.exam_id: PanelRound(*row) for row in tx.rows(_ROUNDS)}


def open_round(
    tx: Transaction, exam_id: int, number: int, due: dt.date, shows_facility: bool
) -> int:
    return tx.insert(_ROUND, exam_id=exam_id, number=number, due=due, shows_facility=shows_facility)


def close_round(tx: Transaction, round_id: int, panel_id: int) -> None:
    tx.change(update(_ROUND).filter_by(id=round_id).values(panel_id=panel_id))


def judgements(tx: Transaction, round_id: int, **wanted: object) -> list[Judgement]:
    query = select(_JUDGEMENT).filter_by(round_id=round_id, **wanted)
    return [Judgement(*row[1:]) for row in tx.rows(query.order_by(*_JUDGEMENT.primary_key))]


def add(tx: Transaction, round_id: int, given: Iterable[Judgement]) -> None:
    names = _JUDGEMENT.c.keys()
    rows = [
        dict(zip(names, (round_id, *vars(judgement).values()), strict=True)) for judgement in given
    ]
    tx.change(insert(_JUDGEMENT), rows)


def save(tx: Transaction, round_id: int, given: Judgement) -> None:
    where = {"round_id": round_id, "staff_id": given.user_id, "version_id": given.version_id}
    tx.change(delete(_JUDGEMENT).filter_by(**where))
    add(tx, round_id, [given])


def reletter(tx: Transaction, version_id: int, letters: Mapping[str, str]) -> None:
    """Give judges' answers their options' new letters. One whose option is gone is no answer."""
    theirs = _JUDGEMENT.c.version_id == version_id
    answers = filter(None, tx.values(select(_JUDGEMENT.c.answer).where(theirs).distinct()))
    now = {
        answer: "".join(sorted(map(letters.__getitem__, answer)))
        if set(answer) <= set(letters)
        else None
        for answer in answers
    }
    if now:
        tx.change(
            update(_JUDGEMENT).where(theirs).values(answer=case(now, value=_JUDGEMENT.c.answer))
        )
