"""What an assembled exam must satisfy. It is stored with the exam, so that a swap keeps to it."""

import datetime as dt
from dataclasses import dataclass
from typing import NamedTuple

from itembank.domain.item import Item, ItemKind
from itembank.wording import fold


class Luck(NamedTuple):
    """How far an item's history was thought to flatter it, when it was picked."""

    marks: float  # a response
    responses: float


@dataclass(frozen=True)
class BlueprintRow:
    """How many items an exam must take from a topic, a tag, or the values of some fields."""

    name: str
    least: int
    most: int | None
    by_tag: bool = False
    where: tuple[tuple[str, str], ...] = ()  # if any, `name` is only a label

    @property
    def cell(self) -> tuple[tuple[str, str], ...]:
        """Each field, with the value that an item must have in it."""
        return self.where or (("tag" if self.by_tag else "topic", self.name),)

    def takes(self, item: Item) -> bool:
        def has(field: str, value: str) -> bool:
            values = item.tags if field == "tag" else [item.value_of(field) or ""]
            return fold(value) in map(fold, values)

        return all(has(field, value) for field, value in self.cell)


@dataclass(frozen=True, kw_only=True)
class Requirements:
    """Items, cohorts and exams are given by their keys."""

    target_mean: float
    seed: int
    items: int | None = None
    marks: float | None = None
    blueprint: tuple[BlueprintRow, ...] = ()
    new_items: int = 0
    kind: ItemKind | None = None
    include: tuple[int, ...] = ()
    exclude: tuple[int, ...] = ()
    apart: tuple[tuple[int, ...], ...] = ()
    together: tuple[tuple[int, ...], ...] = ()
    rested_since: dt.date | None = None
    unseen_by: tuple[int, ...] = ()
    overlap_with: tuple[int, ...] = ()
    max_overlap: int = 0
    apart_from_unsat: bool = False  # no item of an exam not yet sat, but those of `overlap_with`
