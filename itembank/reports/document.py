"""What a result says, once, for the terminal, the board's report and the workbook to share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any

from itembank import wording
from itembank.formats.sheets import Shown
from itembank.phrases import PYTHON, Voice, worded

MISSING = "-"


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return wording.term(value) if isinstance(value, Enum) else value
    return _listed(value) if isinstance(value, tuple | list) else str(value)


def _listed(values: Sequence[object]) -> str:
    return "; ".join(map(str, values))


@dataclass(frozen=True)
class Column:
    key: str  # the field of each row, and the heading in a file
    heading: str
    show: Callable[[Any], str] = _plain
    numeric: bool = False
    interval: bool = False
    places: int | None = None  # the decimals that a workbook shows
    percent: bool = False
    rounded_down: bool = False
    for_people: bool = True  # otherwise only a file for programs has it

    @property
    def plain_heading(self) -> str:
        """Return the heading for a workbook, where it cannot lean on its neighbour."""
        alone = self.heading[:1].isupper() and not self.interval
        words = self.key.replace("_", " ")
        return self.heading if alone else words[:1].upper() + words[1:]

    def cell(self, row: Any, voice: Voice) -> object:
        """Return a row's value for a workbook."""
        value = self.value(row)
        if self.places is not None and value is not None:
            value = float(self.show(value)) if self.rounded_down else value
            return Shown(value, self.places, self.percent)
        return value if self.numeric or value is None else worded(self.show(value), voice)

    def value(self, row: Any) -> Any:
        return row.get(self.key) if isinstance(row, Mapping) else getattr(row, self.key)

    def text(self, row: Any) -> str:
        value = self.value(row)
        return (MISSING if self.numeric else "") if value is None else self.show(value)


def number(key: str, heading: str, places: int = 2) -> Column:
    return Column(
        key, heading, lambda value: f"{round(value, places) + 0:,.{places}f}", True, places=places
    )


def score(key: str, heading: str, decimals: int | None) -> Column:
    """A scaled score, with the decimals of its rules."""
    places = wording.USUAL_DECIMALS if decimals is None else decimals
    show = partial(wording.scaled, decimals=places)
    return Column(key, heading, show, True, places=places, rounded_down=True)


def signed(key: str, heading: str) -> Column:
    return Column(key, heading, lambda value: f"{round(value, 2) + 0:+.2f}", True, places=2)


def whole(key: str, heading: str) -> Column:
    return number(key, heading, 0)


def marks(key: str, heading: str) -> Column:
    return Column(key, heading, wording.marks, True)


def percent(key: str, heading: str, places: int = 1) -> Column:
    return Column(
        key,
        heading,
        lambda value: wording.percent(value, places),
        True,
        places=places,
        percent=True,
    )


def points(key: str, heading: str) -> Column:
    return Column(
        key,
        heading,
        lambda value: f"{round(100 * value, 1) + 0:+.1f}",
        True,
        places=1,
        percent=True,
    )


def interval(key: str, heading: str = "95% interval") -> Column:
    return Column(key, heading, wording.percent_range, True, True)


def probability(key: str, heading: str) -> Column:
    return Column(key, heading, lambda p: "<0.001" if p < 0.001 else f"{p:.3f}", True, places=3)


def words(key: str, heading: str) -> Column:
    """A name such as `clear_pass`, shown as words."""
    return Column(key, heading, lambda value: _plain(value).replace("_", " "))


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Any]
    most_on_screen: int | None = None

    @property
    def shown(self) -> list[Column]:
        """The columns that have something to show. A file keeps them all."""
        return [
            c
            for c in self.columns
            if c.for_people and any(c.text(row) not in ("", MISSING) for row in self.rows)
        ]

    def texts(self, columns: Sequence[Column], voice: Voice) -> Iterator[list[tuple[Column, str]]]:
        for row in self.rows:
            yield [(column, worded(column.text(row), voice)) for column in columns]

    def cells(self, voice: Voice = PYTHON) -> Iterator[list[object]]:
        """Keys and then unrounded values, for a program. An interval takes two columns."""
        yield [
            column.key + end
            for column in self.columns
            for end in (("_low", "_high") if column.interval else ("",))
        ]
        for row in self.rows:
            cells: list[object] = []
            for column in self.columns:
                value = column.value(row)
                if column.interval:
                    cells += value or (None, None)
                elif isinstance(value, str | tuple | list):
                    cells.append(worded(value if isinstance(value, str) else _listed(value), voice))
                else:
                    cells.append(value)
            yield cells

    def sheet(self, voice: Voice = PYTHON) -> Iterator[list[object]]:
        """The same for people, with plain headings, words and percentages."""
        columns = [column for column in self.columns if column.for_people]
        yield [
            column.plain_heading + end
            for column in columns
            for end in ((", from", ", to") if column.interval else ("",))
        ]
        for row in self.rows:
            cells: list[object] = []
            for column in columns:
                if not column.interval:
                    cells.append(column.cell(row, voice))
                elif ends := column.value(row):
                    cells += (Shown(end, 1, percent=True) for end in ends)
                else:
                    cells += (None, None)
            yield cells


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Alert:
    """Something that needs a decision."""

    text: str


@dataclass(frozen=True)
class Figure:
    title: str
    reading: str  # a sentence on how to read it
    svg: str


Block = str | Heading | Alert | Table


@dataclass(frozen=True)
class Tile:
    figure: str
    label: str
    tone: str = ""


@dataclass(frozen=True)
class Answer:
    """What a page opens with."""

    sentence: str
    tiles: Sequence[Tile] = ()


@dataclass(frozen=True)
class Folded:
    """What a page keeps out of the way until it is wanted."""

    title: str
    parts: Sequence["Part"]


Part = Block | Figure | Answer | Folded  # of a page, which can show more than a terminal


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]
    table: Table | None = None  # the whole table, for a file
