"""The items that an exam could be built from, with what history says of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itembank import store
from itembank.bank.scale import past_results
from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.exam import maxima_of
from itembank.domain.history import HistoryRule
from itembank.domain.item import ItemVersion
from itembank.domain.marks import TICKS
from itembank.domain.sitting import Sitting
from itembank.errors import NotFound
from itembank.measure.arrays import sums_by
from itembank.measure.merit import PastResults
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import fold


class Mean(NamedTuple):
    """Each item's marks earned and available, whose sums over an exam give a mean score."""

    earned: Floats
    available: Floats

    def over(self, numbers: Ints) -> float | None:
        available = self.available[numbers].sum()
        return float(self.earned[numbers].sum() / available) if available else None


@dataclass(frozen=True)
class Pool:
    """Arrays have one entry for each of `versions`, and an item's number is its place there."""

    versions: Sequence[ItemVersion]
    history: PastResults
    sittings: Sequence[Sitting]
    exposure: dict[str, Floats]  # for each cohort, its responses to each item
    series: str | None  # whose sittings are the history
    only_numbered: Flags  # by an exam of the series, and not named by the user for this one

    def __len__(self) -> int:
        return len(self.versions)

    @cached_property
    def marks(self) -> Floats:
        return maxima_of(self.versions) / TICKS

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        return np.array([version.item.belongs_with.value for version in self.versions])

    @property
    def is_new(self) -> Flags:
        return self.history.responses == 0

    @cached_property
    def expected_mean(self) -> Mean:
        """Return the mean of the items' own facilities."""
        available = self.marks * ~self.is_new
        return Mean(available * np.nan_to_num(self.history.facility), available)

    @cached_property
    def pooled_mean(self) -> Mean:
        """Of all their responses, which is what sets the pass mark."""
        responses = self.history.responses
        weight = responses / max(responses.mean(), 1e-9)  # keeps the solver's numbers near 1
        return Mean(self.expected_mean.earned * weight, self.expected_mean.available * weight)

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {version.item_id: number for number, version in enumerate(self.versions)}

    def number(self, item_id: int) -> int:
        return self._numbers[item_id]

    def numbers(self, item_ids: Iterable[int]) -> Ints:
        """Rising, and each once. An item that has since been deleted has none."""
        return np.unique([self._numbers[n] for n in item_ids if n in self._numbers]).astype(
            np.int64
        )

    def among(self, numbers: Ints) -> Flags:
        return np.isin(np.arange(len(self)), numbers)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {fold(version.name): version.item_id for version in self.versions}

    def item_ids(self, codes: Sequence[str]) -> tuple[int, ...]:
        if missing := [code for code in codes if fold(code) not in self._ids]:
            raise NotFound(f"The bank has no item {', '.join(missing)}.")
        return tuple(self._ids[fold(code)] for code in codes)

    @cached_property
    def with_one_heading(self) -> list[Ints]:
        """Such as two exams' ST01, which a file of marks could not tell apart."""
        if not any(version.local_to for version in self.versions):
            return []  # the bank's own ids all differ
        pairs = zip(self.versions, self.only_numbered.tolist(), strict=True)
        groups = _grouped([] if unasked else [version.code] for version, unasked in pairs)
        return [numbers for numbers in groups.values() if len(numbers) > 1]

    @cached_property
    def by_topic(self) -> dict[str, Ints]:
        return _grouped([version.item.topic or ""] for version in self.versions)

    @cached_property
    def by_tag(self) -> dict[str, Ints]:
        return _grouped(version.item.tags for version in self.versions)

    @cached_property
    def by_field(self) -> dict[str, dict[str, Ints]]:
        """Return the items by each field's folded name, topics and tags too, then by value."""
        names = {fold(name) for version in self.versions for name in version.item.fields}
        named = {
            name: _grouped([version.item.value_of(name) or ""] for version in self.versions)
            for name in sorted(names)
        }
        return named | {"topic": self.by_topic, "tag": self.by_tag}

    def on_exams(self, tx: Transaction, exam_ids: Iterable[int]) -> Flags:
        """The items of which any version is on one of these exams."""
        return np.isin(list(self._numbers), store.exams.item_ids_on(tx, exam_ids))


def _grouped(labels: Iterable[Iterable[str]]) -> dict[str, Ints]:
    groups: dict[str, list[int]] = {}
    for number, names in enumerate(labels):
        for name in {fold(name) for name in names}:
            groups.setdefault(name, []).append(number)
    return {name: np.array(numbers) for name, numbers in groups.items()}


def exams_in(tx: Transaction, series: str | None) -> list[int]:
    return [exam.id for exam in store.exams.everything(tx) if series and exam.series == series]


def load_pool(tx: Transaction, series: str | None, named: Sequence[str] = ()) -> Pool:
    """An exam's own items, such as its ST01, come only with its series or if they are `named`."""
    versions = store.items.in_bank(tx)
    found = store.items.by_name(tx, named)
    asked_for = {found[fold(name)].item_id for name in named if fold(name) in found}
    of_the_series = store.exams.item_ids_on(tx, exams_in(tx, series)).tolist()
    numbered = {*asked_for, *of_the_series} - {version.item_id for version in versions}
    versions += (v for v in store.items.current_if_any(tx, sorted(numbered)) if v.local_to)
    if not versions:
        raise NotFound(
            "The bank has no items to choose from.",
            remedy=phrase(
                "Use {add_items()}. Questions that an old exam only numbered need {link_items()}, "
                "or can be reused as they are with {add_exam() ids_from}."
            ),
        )
    sittings = store.sittings.current(tx)
    first_sits = HistoryRule(series=series).select(sittings)
    ids = [version.id for version in versions]
    history, _ = past_results(tx, ids, maxima_of(versions), first_sits)
    unasked = np.array([bool(v.local_to) and v.item_id not in asked_for for v in versions])
    return Pool(versions, history, sittings, _exposure(tx, ids, first_sits), series, unasked)


def _exposure(tx: Transaction, ids: list[int], sittings: Sequence[Sitting]) -> dict[str, Floats]:
    sitting_ids, version_ids, responses = store.counts.responses_by_item(tx)
    number_of = np.full(max(*ids, version_ids.max(initial=0)) + 1, -1)
    number_of[ids] = np.arange(len(ids))
    numbers = number_of[version_ids]
    exposure: dict[str, Floats] = {}
    for sitting in sittings:
        in_sitting = (sitting_ids == sitting.id) & (numbers >= 0)
        if in_sitting.any():
            seen = sums_by(numbers[in_sitting], responses[in_sitting].astype(float), len(ids))
            exposure[sitting.cohort] = exposure.get(sitting.cohort, 0) + seen
    return exposure
