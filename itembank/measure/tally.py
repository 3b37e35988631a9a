"""What the Rasch model needs to know of a sitting, and the marks that each item can give."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.arrays import sums_by

# Below this, a fit that trusts an item's responses calls too many borderline candidates clear.
FEWEST_RESPONSES = 20

_NOT_PRESENTED = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Tally:
    """How often each mark was given on each item, and each total.

    These are the model's sufficient statistics, so a fit costs the same for any cohort size.
    `totals` is empty where only counts survive, or where candidates saw different items.
    """

    item: Ints
    ticks: Ints
    count: Floats
    totals: Ints
    total_count: Floats

    @classmethod
    def of(cls, marks: Ints, presented: Flags | None = None) -> "Tally":
        """Tally a table of candidates by items."""
        same_paper = presented is None or bool(presented.all())
        shown = marks if presented is None else np.where(presented, marks, _NOT_PRESENTED)
        by_item = np.array(shown.T, order="C")
        by_item.sort(axis=1)
        first = np.ones(by_item.shape, bool)
        first[:, 1:] = by_item[:, 1:] != by_item[:, :-1]
        runs = np.flatnonzero(first)
        ticks = by_item.ravel()[runs]
        count = np.diff(runs, append=first.size).astype(float)
        seen = ticks != _NOT_PRESENTED
        tally = cls.of_counts(runs[seen] // max(len(marks), 1), ticks[seen], count[seen])
        if not same_paper:
            return tally
        totals, repeats = np.unique(marks.sum(axis=1), return_counts=True)
        return replace(tally, totals=totals, total_count=repeats.astype(float))

    @classmethod
    def of_counts(cls, item: Ints, ticks: Ints, count: Floats) -> "Tally":
        return cls(item, ticks, count, np.zeros(0, np.int64), np.zeros(0))

    @classmethod
    def pooled(cls, tallies: Sequence["Tally"]) -> "Tally":
        """Of several sittings of one paper, as if they were one."""
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(tally, name) for tally in tallies]) for name in names))

    def without(self, items: Ints) -> "Tally":
        """The totals are of every item, and so go too."""
        if (kept := ~np.isin(self.item, items)).all():
            return self
        return Tally.of_counts(self.item[kept], self.ticks[kept], self.count[kept])

    def renumbered(self, numbers: Ints) -> "Tally":
        return replace(self, item=numbers[self.item])

    def per_item(self, items: int, power: int = 0) -> Floats:
        """Return each item's responses (power 0), their sum of marks (1) or of squares (2)."""
        return sums_by(self.item, self.count * (self.ticks / TICKS) ** power, items)

    @property
    def candidates(self) -> float:
        """The cohort's size; from counts alone, the most responses to any one item."""
        return float(np.bincount(self.item, self.count).max(initial=0))

    @cached_property
    def variances(self) -> tuple[Floats, float]:
        """The variance of the marks on each item that was sat, and of the totals."""
        responses, sums, squares = (self.per_item(0, power) for power in range(3))
        sat = responses > 0
        means = sums[sat] / responses[sat]
        items = np.maximum(squares[sat] / responses[sat] - means**2, 0)
        if len(self.totals) < 2:
            return items, 0.0
        totals = self.totals / TICKS
        mean = np.average(totals, weights=self.total_count)
        return items, float(np.average((totals - mean) ** 2, weights=self.total_count))

    def cronbach_alpha(self) -> float | None:
        items, total = self.variances
        if total == 0 or len(items) < 2:
            return None
        return float(len(items) / (len(items) - 1) * (1 - items.sum() / total))

    def rough_spread(self) -> float | None:
        """A moment estimate of the standard deviation of ability, in logits a mark."""
        items, total = self.variances
        return float(np.sqrt(total - items.sum()) / items.sum()) if total > items.sum() else None


@dataclass(frozen=True)
class Attainable:
    """Each item's marks, in ticks: from `low` to `top` in steps of `step`."""

    low: Ints
    top: Ints
    step: Ints

    @classmethod
    def of(
        cls, maxima: Ints, tallies: Sequence[Tally], declared: Ints | None = None
    ) -> "Attainable":
        """The step divides the maximum and every recorded mark.

        An item with no marks yet goes by its declared step (0 for none), or by one mark.
        """
        low = np.zeros_like(maxima)
        step = maxima.copy()
        sat = np.zeros(len(maxima), bool)
        for tally in tallies:
            np.minimum.at(low, tally.item, tally.ticks)
            np.gcd.at(step, tally.item, tally.ticks)
            sat[tally.item] = True
        expected = TICKS if declared is None else np.where(declared > 0, declared, TICKS)
        return cls(low, maxima, np.where(sat, step, np.gcd(maxima, expected)))

    def __len__(self) -> int:
        return len(self.top)

    def take(self, items: Ints) -> "Attainable":
        return Attainable(self.low[items], self.top[items], self.step[items])

    @property
    def values(self) -> Ints:
        """How many marks each item can give."""
        return (self.top - self.low) // self.step + 1

    @property
    def unit(self) -> int:
        """The step that every total is a multiple of."""
        return int(np.gcd.reduce(self.step))

    @property
    def mean_range(self) -> float:
        return float((self.top - self.low).mean() / TICKS)

    def totals(self) -> Ints:
        """Every total that the items can add up to, rising."""
        unit, reach = self.unit, 1
        for stride, values in zip((self.step // unit).tolist(), self.values.tolist(), strict=True):
            # Bit n of `reach` says that n units are attainable; doubling keeps essays cheap.
            covered = 1
            while covered < values:
                more = min(covered, values - covered)
                reach |= reach << (more * stride)
                covered += more
        bits = np.frombuffer(reach.to_bytes(reach.bit_length() // 8 + 1, "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(bits, bitorder="little")) * unit + self.low.sum()
