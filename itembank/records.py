"""Plain records that the layers pass to each other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# What a file says of a response, beyond a mark or an answer. No cell of a file holds a NUL.
BLANK = ""
UNANSWERED = "\0unanswered"
NOT_PRESENTED = "\0not presented"
UNMARKED = "\0not yet marked"

Index = Sequence[int] | NDArray[np.integer] | NDArray[np.bool_]


@dataclass(frozen=True)
class Item:
    """An item as a file or the bank describes it. None means that it is not known."""

    code: str
    max_ticks: int | None = None
    step_ticks: int | None = None
    key: str | None = None
    marking: str | None = None
    penalty_ticks: int | None = None
    stem: str | None = None
    options: tuple[str, ...] | None = None
    html: bool | None = None
    images: Mapping[str, bytes] | None = None
    kind: str | None = None  # the question type, if it is marked outside the bank
    topic: str | None = None
    tags: tuple[str, ...] | None = None
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class ItemsFile:
    source: str
    items: list[Item]
    notes: list[str]


@dataclass(frozen=True)
class Cells:
    """A grid of text. Each distinct text is held, and so parsed, only once; the first is blank."""

    codes: NDArray[np.int32]
    texts: Sequence[str]

    def rows(self, rows: Index) -> "Cells":
        return Cells(self.codes[rows], self.texts)

    def columns(self, columns: Index) -> "Cells":
        return Cells(self.codes.take(np.arange(self.codes.shape[1])[columns], axis=1), self.texts)

    def column(self, column: int) -> list[str]:
        return [self.texts[code] for code in self.codes[:, column].tolist()]

    def row(self, row: int) -> list[str]:
        return [self.texts[code] for code in self.codes[row].tolist()]

    def distinct(self, column: int) -> dict[int, int]:
        """How often each code occurs in a column."""
        codes, counts = np.unique(self.codes[:, column], return_counts=True)
        return dict(zip(codes.tolist(), counts.tolist(), strict=True))

    def filled(self, axis: int) -> NDArray[np.bool_]:
        """Which columns (axis 0) or rows (axis 1) are not all blank."""
        return np.asarray(self.codes.any(axis=axis))

    def mapped(self, change: Callable[[str], str]) -> "Cells":
        """Change every text that the grid uses, and forget the others."""
        used = np.zeros(len(self.texts), bool)
        used[self.codes] = True
        index = {BLANK: 0}
        recode = np.zeros(len(self.texts), np.int32)
        for code in np.flatnonzero(used).tolist():
            recode[code] = index.setdefault(change(self.texts[code]), len(index))
        return Cells(recode[self.codes], list(index))

    def equal(self, *texts: str) -> NDArray[np.bool_]:
        return np.array([text in texts for text in self.texts])[self.codes]

    def put(self, where: NDArray[np.bool_], text: str) -> "Cells":
        texts = self.texts if text in self.texts else [*self.texts, text]
        return Cells(np.where(where, np.int32(texts.index(text)), self.codes), texts)


@dataclass(frozen=True)
class Question:
    """A column of results, with whatever the file says about its item."""

    heading: str
    codes: tuple[str, ...] = ()  # ids that it may go by, the best first
    text: str | None = None
    maximum: Decimal | None = None
    key: str | None = None
    aside: bool = False  # headed like a total or a note, and so probably no item
    doubtful: bool = False  # aside, under a heading that an item could have too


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
    lines: NDArray[np.int64] | None = None  # each cell's row, in a table of one response a row
    short: frozenset[int] = frozenset()  # lines with fewer cells than there are headings
    left_out: Sequence[str] = ()
    unfinished: Sequence[str] = ()
    notes: Sequence[str] = ()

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
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class BlueprintRow:
    """How many items an exam must take from a topic or tag."""

    name: str
    least: int
    most: int | None
    by_tag: bool = False


@dataclass(frozen=True)
class Rating:
    """One figure from a judge or an examiner."""

    measure: str
    value: str
    judge: str = ""
    item: str = ""
    candidate: str = ""
    place: str = field(default="", compare=False)
