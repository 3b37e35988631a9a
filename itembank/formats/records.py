"""What files hold, in the few shapes that every format is read into."""

import html
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from itembank.domain.cells import Cells
from itembank.domain.item import Item, ItemStatus, Marking, is_case_tag
from itembank.wording import fold

T = TypeVar("T")
# Which of some ids name items that the bank has.
ItemsAmong = Callable[[Sequence[str]], Collection[str]]

# What a file says of a response, beyond a mark or an answer. No cell of a file holds a NUL.
UNANSWERED = "\0unanswered"
NOT_PRESENTED = "\0not presented"
UNMARKED = "\0not yet marked"
PERHAPS_UNMARKED = "\0not yet marked, or given 0 by its marker"
AGREED = "\0agreed"  # in place of an examiner


@dataclass(frozen=True)
class ItemEntry:
    """What a file says of an item. None is whatever it does not say; empty text takes away."""

    code: str
    max_ticks: int | None = None
    step_ticks: int | None = None
    key: str | None = None
    marking: Marking | None = None
    penalty_ticks: int | None = None
    stem: str | None = None
    options: tuple[str, ...] | None = None
    html: bool | None = None
    images: Mapping[str, bytes] | None = None
    kind: str | None = None  # the question type, if it is marked outside the bank
    topic: str | None = None
    tags: tuple[str, ...] | None = None
    place: str = field(default="", compare=False)
    case: str | None = None
    lead_in: str | None = None
    explanation: str | None = None
    weights: tuple[int, ...] | None = None
    fields: Mapping[str, str] | None = None  # beside those that it has; empty text takes one away
    status: ItemStatus | None = None  # for a new item
    lost: tuple[str, ...] = ()  # what could not be read, without which it cannot be used
    whole_text: bool = False  # whether the stem has any lead-in in it, as most formats have it

    def over(self, old: Item) -> Item:
        """The item as the file would leave it: what is not given stays as it was."""
        given = {name: value for name in _GIVEN if (value := getattr(self, name)) is not None}
        given |= {name: None for name, value in given.items() if value == ""}
        if self.whole_text and self.stem and old.lead_in:
            given.setdefault("lead_in", None)
        if self.fields:
            replaced = set(map(fold, self.fields))
            kept = {name: value for name, value in old.fields.items() if fold(name) not in replaced}
            given["fields"] = kept | {name: value for name, value in self.fields.items() if value}
        item = _in_one_form(old, given)
        followed = old.in_order_of(item)  # a key and weights follow their options
        if self.key is None:
            item = replace(item, key=followed.key)
        if self.weights is None:
            item = replace(item, weights=followed.weights if item.key == followed.key else ())
        if self.case:
            others = (tag for tag in item.tags if not is_case_tag(tag))
            item = replace(item, tags=tuple(sorted([*others, f"case:{self.case}"])))
        if self.options and old.options and not any(self.options):
            # A bare count of options says nothing against their known text.
            item = replace(item, options=(*old.options, *self.options)[: len(self.options)])
        if self.kind:
            return replace(item, key=None, weights=())
        if self.key:
            return replace(item, kind=None)
        return item


_GIVEN = [each.name for each in fields(Item) if each.name != "code"]
_TEXTS = ("stem", "lead_in", "explanation", "options")


def _in_one_form(old: Item, given: dict[str, Any]) -> Item:
    """If HTML and plain text would meet in one item, the plain text becomes HTML."""
    staying = [name for name in _TEXTS if name not in given and any(getattr(old, name) or ())]
    if given.get("html", old.html) == old.html or not staying:
        item = replace(old, **given)
        return replace(item, images={**old.images, **item.images}) if staying else item
    item = replace(replace(old, **given), html=True)
    escaped: dict[str, Any] = {}
    for name in staying if given["html"] else [name for name in _TEXTS if given.get(name)]:
        text = getattr(item, name)
        escaped[name] = as_html(text) if isinstance(text, str) else tuple(map(as_html, text))
    return replace(item, **escaped)


def as_html(text: str) -> str:
    return html.escape(text, quote=False).replace("\n", "<br>")


@dataclass(frozen=True)
class ItemsFile:
    source: str
    items: list[ItemEntry]
    notes: list[str]


class Hint(Enum):
    """What the heading of a typed column suggests. By itself it never leaves a column out."""

    NONE = auto()
    DERIVED = auto()  # a figure made from the marks, such as a total or a rank
    PERHAPS_DERIVED = auto()  # such as OSCE total
    PERHAPS_A_STATION = auto()  # such as Exam or Notes
    DESCRIPTIVE = auto()  # a fact about the candidate or the sitting, such as an age or a room
    NEVER_MARKS = auto()  # a global grade, or a tick for absence


class Fact(StrEnum):
    """What a file may say of a mark that a person gave."""

    EXAMINER = "examiner"
    GRADE = "global grade"
    CIRCUIT = "circuit"
    SITE = "site"
    COMMENT = "comment"


@dataclass(frozen=True)
class Question:
    """A column of results, with whatever the file says about its item."""

    heading: str
    codes: tuple[str, ...] = ()  # ids that it may go by, the best first
    text: str | None = None
    maximum: Decimal | None = None
    key: str | None = None
    hint: Hint = Hint.NONE

    @property
    def is_a_station(self) -> bool:
        """Headed like a fact about the candidate, but out of some marks."""
        return bool(self.maximum) and self.hint in (Hint.DESCRIPTIVE, Hint.PERHAPS_A_STATION)


@dataclass(frozen=True)
class Script:
    """One candidate's attempt, as a row of a results file."""

    candidate: str
    line: int
    name: str = ""
    person: str = ""
    total: str = ""
    when: str = ""
    attempt: str = ""
    absent: bool = False
    layer: int = 0  # above 0 for a further marker's marks


@dataclass(frozen=True)
class ResultsFile:
    """Marks or answers, in the one shape that every layout is read into."""

    source: str
    layout: str
    questions: list[Question]
    scripts: list[Script]
    cells: Cells  # scripts by questions: marks, or in a plain table marks or answers
    answers: Cells | None = None  # beside the marks, where the file has both
    export: bool = True
    in_order: bool = True  # whether a question's place in the list is its place on the paper
    grade: Decimal | None = None  # what the total was rescaled to be out of
    lettered: bool = False  # whether an export gives its answers as letters, and not as text
    total_heading: str = ""
    lines: NDArray[np.int64] | None = None  # each cell's row, in a table of one response a row
    short: frozenset[int] = frozenset()  # lines with fewer cells than there are headings
    left_out: Sequence[str] = ()
    unfinished: Sequence[str] = ()
    notes: Sequence[str] = ()
    facts: Mapping[Fact, Cells] = field(default_factory=dict)  # each in the shape of `cells`
    domains: Mapping[str, Cells] = field(default_factory=dict)

    @cached_property
    def there(self) -> NDArray[np.bool_]:
        """The scripts that the file does not call absent."""
        return np.array([not script.absent for script in self.scripts], bool)

    def line(self, script: int, question: int) -> int:
        own = 0 if self.lines is None else int(self.lines[script, question])
        return own or self.scripts[script].line


@dataclass(frozen=True)
class CountsFile:
    """Successes and failures by item, where no responses survive."""

    source: str
    questions: list[Question]
    successes: list[int]
    failures: list[int]
    left_out: Sequence[str] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class RatingEntry:
    """One figure from a judge or an examiner, as a file gives it."""

    measure: str
    value: str
    judge: str = ""
    item: str = ""
    candidate: str = ""
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class Read(Generic[T]):
    """What a table held, and the account of what was left out of it."""

    held: T
    notes: Sequence[str]
