"""The one table reader: it finds the sheet, the heading row and the foot."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from itembank.domain.arrays import Index
from itembank.domain.cells import Cells
from itembank.domain.marks import parse_decimal
from itembank.errors import BadInput, Problems, cell_place
from itembank.formats.files import refusal
from itembank.formats.grids import Grid, read_grids
from itembank.options import File
from itembank.phrases import phrase
from itembank.wording import fold, listing

_MOST_TITLE_ROWS = 30
_SUMMARY = re.compile(
    r"((overall|group|class|cohort|item|station|grand|column) ?)?"
    r"(totals?|sum|means?|averages?|avg|median|mode|sd|st(d|andard)?\.? ?dev(iation)?"
    r"|variance|count"
    r"|facility|difficulty|discrimination|p.?value|(%|percent(age)?|number) ?(correct|right)?"
    r"|summe|gesamt|mittelwert|durchschnitt|moyenne|promedio|media|gemiddelde|totaal)"
    r"( (marks?|scores?|ratings?|\(.*\)))?[:.]?",
    re.I,
)
# These are also people's names, so they label a summary only beneath ids that have digits.
_SUMMARY_OR_NAME = re.compile(
    r"(max|min)(imum)?:?|(highest|lowest)( mark| score)?|range|pass mark|n", re.I
)


def plain_name(heading: str) -> str:
    """A heading without case, spacing or punctuation: `Student No.` is `studentno`."""
    return re.sub(r"[\W_]", "", heading.casefold().replace("%", "percent").replace("#", "no"))


@dataclass(frozen=True)
class Table:
    source: str
    headings: list[str]
    lines: NDArray[np.int64]
    cells: Cells
    short: frozenset[int]  # the lines that end before the headings do

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> list[str]:
        return [plain_name(heading) for heading in self.headings]

    def all_named(self, *names: str) -> list[int]:
        return [column for column, name in enumerate(self.names) if name in names]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        for name in names:
            if len(found := self.all_named(name)) > 1:
                raise self.refuse(f"the column {self.headings[found[0]]} appears twice.")
            if found:
                return found[0]
        return None

    def need(self, *names: str) -> int:
        if (column := self.find(*names)) is None:
            raise self.refuse(f"there is no column {names[0]} among {listing(self.headings)}.")
        return column

    def texts(self, column: int | None) -> list[str]:
        return [""] * len(self) if column is None else self.cells.column(column)

    def records(self, columns: Mapping[str, int | None]) -> Iterator["Row"]:
        found = {field: column for field, column in columns.items() if column is not None}
        headings = {field: self.headings[column] for field, column in found.items()}
        for row, line in enumerate(self.lines.tolist()):
            cells = self.cells.row(row)
            yield Row(line, {field: cells[column] for field, column in found.items()}, headings)

    def keep(self, rows: Index) -> "Table":
        return replace(self, lines=self.lines[rows], cells=self.cells.rows(rows))

    def without(self, headings: Collection[str]) -> "Table":
        unwanted = {fold(heading) for heading in headings}
        keep = [c for c, heading in enumerate(self.headings) if fold(heading) not in unwanted]
        kept = [self.headings[column] for column in keep]
        return replace(self, headings=kept, cells=self.cells.columns(keep))

    def refuse(self, cause: str, remedy: str = "", place: str = "") -> BadInput:
        return Problems(self.source).refuse(cause, place, remedy)


@dataclass(frozen=True)
class Row:
    """One row's cells by field. A column that the table lacks reads as blank."""

    line: int
    cells: dict[str, str]
    headings: dict[str, str]

    def __getitem__(self, field: str) -> str:
        return self.cells.get(field, "")

    def place(self, field: str) -> str:
        return cell_place(self.line, self.headings.get(field, field))


def read_table(file: File, is_key: Callable[[str], bool], sheet: str | None = None) -> Table:
    """Read the sheet, and from the heading row, that has a heading that `is_key` accepts."""
    grids = read_grids(file)
    if sheet is not None:
        names = [grid.sheet for grid in grids if grid.sheet]
        if not (grids := [grid for grid in grids if fold(grid.sheet) == fold(sheet)]):
            raise refusal(file, f"there is no sheet {sheet}. It has {listing(names) or 'none'}.")
    found = [(grid, *_heading_row(grid, is_key)) for grid in grids]
    likely = [each for each in found if each[2]] or found
    if len(likely) > 1:
        sheets = listing((grid.sheet for grid, _, _ in likely), last="or")
        raise refusal(
            file, f"the table could be on sheet {sheets}.", phrase("Choose with {sheet}.")
        )
    grid, top, _ = likely[0]
    heading = grid.cells.codes[top]
    # Headings come again after a page break, or where two exports were pasted together.
    body = (np.arange(len(grid.lines)) > top) & (grid.cells.codes != heading).any(axis=1)
    # A row with no letter or digit is only a rule, such as -----.
    worded = np.array([bool(re.search(r"[^\W_]", text)) for text in grid.cells.texts])
    body &= worded[grid.cells.codes].any(axis=1)
    if not body.any():
        raise refusal(file, "there are headings, but no rows beneath them.")
    cells = grid.cells.rows(body)
    used = (heading > 0) | cells.filled(0)
    headings = [text for text, keep in zip(grid.cells.row(top), used, strict=True) if keep]
    short = frozenset(grid.lines[grid.reach <= np.flatnonzero(heading)[-1]].tolist())
    return Table(file.name, headings, grid.lines[body], cells.columns(used), short)


def _heading_row(grid: Grid, is_key: Callable[[str], bool]) -> tuple[int, bool]:
    """The first row with a key heading; titles above it fill less of the width."""
    filled = (grid.cells.codes[: _MOST_TITLE_ROWS + 1] > 0).sum(axis=1)
    wide = np.flatnonzero(2 * filled > filled.max()).tolist()
    for row in (*wide, *range(len(filled))):
        if any(is_key(text) for text in grid.cells.row(row) if text):
            return row, True
    return wide[0], False


def read_keyed(file: File, key_names: Sequence[str], sheet: str | None = None) -> Table:
    """A plain table whose rows are named in one column, without any summary at its foot."""
    table = read_table(file, lambda text: plain_name(text) in key_names, sheet)
    return without_foot(table, table.need(*key_names))[0]


def without_foot(table: Table, key: int) -> tuple[Table, list[str]]:
    """Drop the summary rows and footnotes at the foot, and say which they were."""
    first = table.cells.row(0)[key]
    end = len(table)
    while end > 1 and _is_foot(table, end - 1, key, first):
        end -= 1
    if end == len(table):
        return table, []
    labels = (
        f"{table.lines[row]} ({next(filter(None, table.cells.row(row)))[:30]})"
        for row in range(end, len(table))
    )
    return table.keep(range(end)), [f"Left out as a summary at the foot: row {listing(labels)}."]


def is_summary(label: str) -> bool:
    return bool(_SUMMARY.fullmatch(label) or _SUMMARY_OR_NAME.fullmatch(label))


def without_labelled_foot(table: Table) -> Table:
    """For an export, whose first column is a name: a surname such as Sum has another beside it."""
    end = len(table)
    while end > 1:
        label, *rest = filter(None, table.cells.row(end - 1))
        if not _SUMMARY.fullmatch(label) or any(parse_decimal(text) is None for text in rest):
            break
        end -= 1
    return table if end == len(table) else table.keep(range(end))


def _is_foot(table: Table, row: int, key: int, first_key: str) -> bool:
    cells = table.cells.row(row)
    filled = [text for text in cells if text]
    label = cells[key] or filled[0]
    if _SUMMARY.fullmatch(label):
        return True
    if len(filled) == 1 and label.count(" ") > first_key.count(" ") + (len(cells) == 1):
        return True
    if re.search(r"\d", cells[key]) or not re.search(r"\d", first_key):
        return False
    return bool(_SUMMARY_OR_NAME.fullmatch(label)) or _sums_up(table, row)


def _sums_up(table: Table, row: int) -> bool:
    """Whether an unlabelled row holds the sums or means above it, and could not be a script."""
    numbers = np.array([parse_decimal(text) for text in table.cells.texts], dtype=float)
    own, above = numbers[table.cells.codes[row]], numbers[table.cells.codes[:row]]
    given = ~np.isnan(own) & ~np.isnan(above).all(axis=0)
    own, above = own[given], above[:, given]
    if (above == own).any(axis=0).all():
        return False
    summaries = (np.nansum(above, 0), np.nanmean(above, 0), np.nan_to_num(above).mean(0))
    return any(np.allclose(own, summary, rtol=0, atol=0.051) for summary in summaries)


def whole_number(row: Row, field: str, problems: Problems) -> int:
    """A count, with or without thousands separators. `1.000` could be 1, and is refused."""
    text = re.sub(r"(?<=\d)[\s'](?=\d{3})", "", row[field])
    if re.fullmatch(r"[1-9]\d{0,2}[.,]000", text):
        problems.add(
            f"{text} could be {text[:-4]} or {text[:-4]}000.", row.place(field), "Write which."
        )
        return 0
    if re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text):
        text = re.sub("[.,]", "", text)
    number = parse_decimal(text)
    if number is None or not 0 <= number <= 10**7 or number % 1:
        shown = row[field] or "a blank"
        problems.add(f"{shown} is not a whole number from 0 to 10,000,000.", row.place(field))
        return 0
    return int(number)


def check_unique(names: Sequence[str], lines: Sequence[int], noun: str, problems: Problems) -> None:
    first: dict[str, int] = {}
    for name, line in zip(names, lines, strict=True):
        if not name:
            problems.add(f"the {noun} has no id.", f"row {line}")
        elif first.setdefault(fold(name), line) != line:
            problems.add(f"{noun} {name} is also in row {first[fold(name)]}.", f"row {line}")
