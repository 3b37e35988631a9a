"""Items, and the versions of them that the bank holds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from itembank.domain.keys import earned, options_needed
from itembank.domain.marks import MOST_MARKS, TICKS
from itembank.domain.names import LONGEST_NAME
from itembank.wording import fold

_USUAL_OPTIONS = 5


def is_case_tag(tag: str) -> bool:
    return fold(tag).startswith("case:")


class Marking(StrEnum):
    ALL = "all"
    PER_OPTION = "per-option"


class ItemStatus(StrEnum):
    ACTIVE = "active"
    HELD = "held"
    RETIRED = "retired"


@dataclass(frozen=True)
class Item:
    """A question: how it is marked, what it says, and where it is filed."""

    code: str
    max_ticks: int = TICKS
    step_ticks: int | None = None
    key: str | None = None
    marking: Marking = Marking.ALL
    penalty_ticks: int = 0
    stem: str | None = None
    options: tuple[str, ...] = ()
    html: bool = False
    images: Mapping[str, bytes] = field(default_factory=dict)  # loaded only when asked for
    kind: str | None = None  # the question type, if it is marked outside the bank
    topic: str | None = None
    tags: tuple[str, ...] = ()

    def earns(self, answer: str) -> int:
        """The ticks for an answer that was given."""
        return earned(
            answer,
            self.key or "",
            maximum=self.max_ticks,
            per_option=self.marking is Marking.PER_OPTION,
            penalty=self.penalty_ticks,
        )

    @property
    def case(self) -> str | None:
        """The case or station that it is a part of."""
        return next((fold(tag) for tag in self.tags if is_case_tag(tag)), None)

    @property
    def all_or_nothing(self) -> bool:
        return bool(self.key) and self.marking is Marking.ALL and not self.penalty_ticks

    def keyed_as(self, other: "Item") -> "Item":
        return replace(
            self, key=other.key, marking=other.marking, penalty_ticks=other.penalty_ticks
        )

    def is_rescored_in(self, new: "Item") -> bool:
        """Filling in what was unknown, such as the key of an item loaded as marks, is no change."""
        if new.max_ticks != self.max_ticks:
            return True
        if self.key and self.keyed_as(new) != self:
            return True
        return bool(self.options) and len(self.options) != len(new.options)

    def faults(self) -> Iterator[str]:
        """What would keep it from being marked."""
        if not 0 < self.max_ticks <= MOST_MARKS * TICKS:
            yield f"its maximum must be above 0 and at most {MOST_MARKS} marks"
        step = self.step_ticks
        if step is not None and (step <= 0 or self.max_ticks % step):
            yield "its step must be above 0 and divide its maximum"
        if self.penalty_ticks > self.max_ticks > 0:
            yield "its penalty is above its maximum"
        if len(self.code) > LONGEST_NAME:
            yield f"its id is over {LONGEST_NAME} characters long"
        if self.key and self.options and options_needed(self.key) > len(self.options):
            yield f"its key {self.key} names an option that it does not have"
        shares = [len(answer) for answer in (self.key or "A").split("|")]
        if self.marking is Marking.PER_OPTION and any(self.max_ticks % each for each in shares):
            yield "its marks cannot be shared equally among its right options"


def likely_options(paper: Iterable[Item]) -> int:
    """How many options to allow an item whose options are not known, going by its paper's keys."""
    return max([_USUAL_OPTIONS, *(options_needed(item.key) for item in paper if item.key)])


def full_name(code: str, local_to: str | None) -> str:
    """A name that is unique in the whole bank, such as FINALS/Q1 for a numbered question."""
    return f"{local_to}/{code}" if local_to else code


@dataclass(frozen=True)
class ItemVersion:
    """One stored version of an item. Its results are never pooled with another version's."""

    item: Item
    id: int
    item_id: int
    number: int
    status: ItemStatus
    local_to: str | None  # the exam that numbers it, if it has no id in the bank

    @property
    def code(self) -> str:
        return self.item.code

    @property
    def name(self) -> str:
        return full_name(self.code, self.local_to)

    @property
    def max_ticks(self) -> int:
        return self.item.max_ticks


@dataclass(frozen=True)
class ItemKeys:
    """Some items, as a snapshot points to them. Version 0.1.0 named only the first few."""

    ids: tuple[int, ...] = ()
    unnamed: int = 0

    def __bool__(self) -> bool:
        return bool(self.ids)
