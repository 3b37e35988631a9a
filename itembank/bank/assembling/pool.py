"""The items that an exam could be built from, with what history says of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sqlalchemy import select

from itembank.bank.lookup import SittingRow, sittings
from itembank.bank.papers import Version, bank_items
from itembank.bank.pooling import pooled
from itembank.errors import ItembankError
from itembank.marks import TICKS
from itembank.measure.arrays import Flags, Floats, Ints, sums_by
from itembank.measure.merit import History
from itembank.store import models
from itembank.store.bulk import fetch_integers
from itembank.store.work import Work
from itembank.wording import fold


@dataclass(frozen=True)
class Pool:
    """Arrays have one entry for each of `versions`."""

    versions: Sequence[Version]
    history: History
    sittings: Sequence[SittingRow]
    exposure: dict[str, Floats]  # for each cohort, its responses to each item

    def __len__(self) -> int:
        return len(self.versions)

    @cached_property
    def marks(self) -> Floats:
        return np.array([version.max_ticks for version in self.versions]) / TICKS

    @property
    def is_new(self) -> Flags:
        return self.history.responses == 0

    @cached_property
    def means(self) -> dict[str, tuple[Floats, Floats]]:
        """The marks earned and available, whose sums over an exam give each of its two means."""
        available = self.marks * ~self.is_new
        earned = available * np.nan_to_num(self.history.facility)
        responses = self.history.responses
        weight = responses / max(responses.mean(), 1e-9)  # keeps the solver's numbers near 1
        return {"pooled": (earned * weight, available * weight), "expected": (earned, available)}

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {fold(version.code): number for number, version in enumerate(self.versions)}

    def named(self, codes: Iterable[str]) -> Ints:
        if unknown := [code for code in codes if fold(code) not in self._numbers]:
            raise ItembankError(f"The bank has no item {', '.join(unknown)}.")
        return np.unique([self._numbers[fold(code)] for code in codes]).astype(np.int64)

    @cached_property
    def by_topic(self) -> dict[str, Ints]:
        return _grouped([version.item.topic or ""] for version in self.versions)

    @cached_property
    def by_tag(self) -> dict[str, Ints]:
        return _grouped(version.item.tags or () for version in self.versions)

    def on_exams(self, work: Work, exam_ids: Iterable[int]) -> Flags:
        """The items of which any version is on one of these exams."""
        place, version = models.ExamItem, models.ItemVersion
        query = select(version.item_id).join(place, place.version_id == version.id)
        (used,) = fetch_integers(work.connection, query.where(place.exam_id.in_(list(exam_ids))))
        return np.isin([each.item_id for each in self.versions], used)


def _grouped(labels: Iterable[Iterable[str]]) -> dict[str, Ints]:
    groups: dict[str, list[int]] = {}
    for number, names in enumerate(labels):
        for name in {fold(name) for name in names}:
            groups.setdefault(name, []).append(number)
    return {name: np.array(numbers) for name, numbers in groups.items()}


def load_pool(work: Work) -> Pool:
    versions = list(bank_items(work).values())
    everything = sittings(work)
    if not versions:
        raise ItembankError(
            "The bank has no items to choose from.",
            remedy="Use add-items. Questions that an old exam only numbered need link-items.",
        )
    first_sits = [s for s in everything if not s.resit]
    ids = [version.id for version in versions]
    history, _ = pooled(
        work, ids, np.array([version.max_ticks for version in versions]), first_sits
    )
    pool = Pool(versions, history, everything, {})
    table = models.ItemCount
    query = select(table.sitting_id, table.version_id, table.responses).where(table.in_history)
    sitting, version, responses = fetch_integers(work.connection, query)
    number = np.full(max(*ids, version.max(initial=0)) + 1, -1)
    number[ids] = np.arange(len(ids))
    item = number[version]
    exposure: dict[str, Floats] = {}
    for row in first_sits:
        own = (sitting == row.id) & (item >= 0)
        if own.any():
            seen = sums_by(item[own], responses[own].astype(float), len(ids))
            exposure[row.cohort] = exposure.get(row.cohort, 0) + seen
    return replace(pool, exposure=exposure)
