"""Panels: each is one file of ratings or grades, and the latest of each kind is in force.

Ratings belong to an exam, and grades to one sitting of it.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select, update

from itembank.domain.item import ItemVersion
from itembank.domain.log import LoggedChange
from itembank.domain.rating import PanelKind, Rating
from itembank.domain.sitting import Sitting
from itembank.store import tables
from itembank.store.transaction import Transaction

_PANEL, _RATING = tables.panel, tables.rating


def _built(row: Any) -> Rating:
    return Rating(row.measure, row.value, row.judge, row.version_id, row.candidate_id)


def latest_panel(tx: Transaction, exam_id: int, kind: PanelKind) -> int | None:
    return tx.value(select(func.max(_PANEL.c.id)).filter_by(exam_id=exam_id, kind=kind))


def moment_of(tx: Transaction, panel_id: int) -> int:
    """Return the entry of the log that stored it."""
    return tx.value(select(_PANEL.c.log_id).filter_by(id=panel_id))


def latest_grades(tx: Transaction, sitting: Sitting) -> tuple[int, int] | None:
    """The panel's id, and the moment at which it came."""
    if sitting.stored is None:
        return None
    query = select(_PANEL.c.id, _PANEL.c.log_id).filter_by(sitting_id=sitting.stored.origin_id)
    return next(map(tuple, tx.rows(query.order_by(_PANEL.c.id.desc()).limit(1))), None)


def of_panel(tx: Transaction, panel_id: int) -> list[Rating]:
    query = select(_RATING).filter_by(panel_id=panel_id).order_by(_RATING.c.id)
    return [_built(row) for row in tx.rows(query)]


def expected_marks(
    tx: Transaction, kind: PanelKind, version_ids: Sequence[int]
) -> dict[int, dict[int, list[Rating]]]:
    """Return them by version and then by panel, on any exam, with the judges in one order."""
    query = (
        select(_RATING)
        .join(_PANEL, _PANEL.c.id == _RATING.c.panel_id)
        .where(_PANEL.c.kind == kind, _RATING.c.measure == "expected")
        .order_by(_RATING.c.judge, _RATING.c.id)
    )
    by_version: dict[int, dict[int, list[Rating]]] = {}
    for row in tx.rows_for(query, _RATING.c.version_id, version_ids):
        by_version.setdefault(row.version_id, {}).setdefault(row.panel_id, []).append(_built(row))
    return by_version


def grades_of(tx: Transaction, candidate_id: int) -> list[tuple[str, str]]:
    """Each station's id, and the global grade that the candidate got there."""
    version = tables.item_version
    query = (
        select(tables.item.c.code, _RATING.c.value)
        .join_from(_RATING, version, version.c.id == _RATING.c.version_id)
        .join(tables.item, tables.item.c.id == version.c.item_id)
        .where(_RATING.c.candidate_id == candidate_id)
        .order_by(_RATING.c.id)
    )
    return [(row.code, row.value) for row in tx.rows(query)]


def add_panel(
    tx: Transaction,
    exam_id: int,
    kind: PanelKind,
    ratings: Sequence[Rating],
    logged: LoggedChange,
    sitting: Sitting | None,
) -> int:
    sitting_id = sitting.keys.origin_id if sitting else None
    panel_id = tx.insert(
        _PANEL, exam_id=exam_id, kind=kind, sitting_id=sitting_id, log_id=logged.id
    )
    columns = ("panel_id", "judge", "version_id", "candidate_id", "measure", "value")
    rows = (
        (
            panel_id,
            rating.judge,
            rating.version_id,
            rating.candidate_id,
            rating.measure,
            rating.value,
        )
        for rating in ratings
    )
    tx.insert_rows(_RATING, columns, rows)
    return panel_id


def move_to_version(tx: Transaction, exam_id: int, old: ItemVersion, new: ItemVersion) -> None:
    panels = select(_PANEL.c.id).filter_by(exam_id=exam_id)
    rated = update(_RATING).where(_RATING.c.version_id == old.id, _RATING.c.panel_id.in_(panels))
    tx.change(rated.values(version_id=new.id))
