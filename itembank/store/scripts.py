"""Responses packed for storing.

Each distinct pair of a mark and an answer in a sitting has a code, from 1. A script is its codes in
the paper's order, each padded to the same number of digits, with 0 for an item not presented.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import delete, select

from itembank.domain.arrays import Flags, Ints
from itembank.domain.cells import BLANK, Cells
from itembank.domain.responses import Responses
from itembank.errors import Damaged
from itembank.store import tables
from itembank.store.seals import UNANSWERED
from itembank.store.transaction import Transaction

_SCRIPT, _CODE = tables.script, tables.response_code
_ZERO = ord("0")
_CELLS_AT_ONCE = 500_000


class Unpacked(NamedTuple):
    ticks: Ints
    presented: Flags
    answered: Flags
    answers: Cells | None


def _codes(tx: Transaction, sitting_id: int) -> Sequence[Any]:
    query = select(_CODE.c.code, _CODE.c.ticks, _CODE.c.answer).filter_by(sitting_id=sitting_id)
    return tx.rows(query.order_by(_CODE.c.code))


def _powers(width: int) -> np.ndarray:
    return 10 ** np.arange(width - 1, -1, -1, dtype=np.int32)


def load(
    tx: Transaction, sitting_id: int, attendance_ids: Sequence[int], items: int, answers: bool
) -> Unpacked:
    """The ids must be rising."""
    meanings = [(0, 0, None), *_codes(tx, sitting_id)]
    query = select(_SCRIPT.c.width, _SCRIPT.c.codes).order_by(_SCRIPT.c.attendance_id)
    scripts = tx.rows_for(query, _SCRIPT.c.attendance_id, attendance_ids)
    whole = len(scripts) == len(attendance_ids) and meanings[-1][0] == len(meanings) - 1
    if not (whole and all(len(text) == items * width for width, text in scripts)):
        raise _damaged()
    codes = np.zeros((len(scripts), items), np.int32)
    widths = np.array([width for width, _ in scripts])
    for width in set(widths.tolist()):
        text = "".join(script for size, script in scripts if size == width).encode()
        if not text.isdigit():
            raise _damaged()
        digits = np.frombuffer(text, np.uint8).reshape(-1, items, width) - _ZERO
        codes[widths == width] = sum(digits[..., n] * p for n, p in enumerate(_powers(width)))
    if codes.max(initial=0) >= len(meanings):
        raise _damaged()
    ticks = np.array([ticks or 0 for _, ticks, _ in meanings], np.int64)
    answered = np.array([bool(code) and ticks is not None for code, ticks, _ in meanings])
    chosen = None
    if answers:
        index = {BLANK: 0}
        places = [index.setdefault(answer or BLANK, len(index)) for _, _, answer in meanings]
        cells = np.array(places, np.int32)[codes]
        chosen = Cells(cells, list(index)) if cells.any() else None
    return Unpacked(ticks[codes], codes > 0, answered[codes], chosen)


def _damaged() -> Damaged:
    return Damaged(
        "Some stored responses are missing, or cannot be read.", remedy="Restore a backup."
    )


def add(tx: Transaction, sitting_id: int, attendance_ids: Sequence[int], given: Responses) -> None:
    known = {(ticks, answer): code for code, ticks, answer in _codes(tx, sitting_id)}
    stored, at_once = len(known), max(1, _CELLS_AT_ONCE // given.ticks.shape[1])
    for start in range(0, len(given), at_once):
        rows = slice(start, start + at_once)
        codes = _coded(given, rows, known)
        width = len(str(len(known)))
        digits = (codes[..., None] // _powers(width) % 10 + _ZERO).astype(np.uint8)
        pairs = zip(attendance_ids[rows], digits, strict=True)
        scripts = [
            (attendance_id, width, script.tobytes().decode()) for attendance_id, script in pairs
        ]
        tx.insert_rows(_SCRIPT, ("attendance_id", "width", "codes"), scripts)
    new = [(sitting_id, code, *meaning) for meaning, code in known.items() if code > stored]
    tx.insert_rows(_CODE, ("sitting_id", "code", "ticks", "answer"), new)


def _coded(
    given: Responses, rows: slice, known: dict[tuple[int | None, str | None], int]
) -> np.ndarray:
    """Adds to `known` any that it lacks."""
    presented = given.presented[rows]
    ticks = np.where(given.answered[rows], given.ticks[rows], UNANSWERED)[presented]
    texts = given.answers.texts if given.answers else [BLANK]
    marks = np.unique(ticks)
    pairs = np.searchsorted(marks, ticks) * len(texts)
    if given.answers:
        pairs += given.answers.codes[rows][presented]
    distinct, numbers = np.unique(pairs), []
    for mark, text in zip(
        marks[distinct // len(texts)].tolist(), distinct % len(texts), strict=True
    ):
        meaning = None if mark == UNANSWERED else mark, texts[text] or None
        numbers.append(known.setdefault(meaning, len(known) + 1))
    codes = np.zeros(presented.shape, np.int32)
    codes[presented] = np.array(numbers, np.int32)[np.searchsorted(distinct, pairs)]
    return codes


def remove(tx: Transaction, sitting_id: int) -> None:
    """Remove a sitting's scripts, so that they can be stored again with more known of each."""
    attendances = select(tables.attendance.c.id).filter_by(sitting_id=sitting_id)
    tx.change(delete(_SCRIPT).where(_SCRIPT.c.attendance_id.in_(attendances)))
    tx.change(delete(_CODE).filter_by(sitting_id=sitting_id))
