"""The one table reader: it finds the sheet and the heading row, and notes what it leaves out."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from itembank.domain.arrays import Flags, Index
from itembank.domain.cells import Cells
from itembank.domain.marks import parse_decimal
from itembank.domain.names import LONGEST_NAME, is_missing
from itembank.errors import BadInput, Problems, cell_place
from itembank.formats import mapping
from itembank.formats.files import refusal
from itembank.formats.grids import Grid, read_grids
from itembank.formats.workbooks.cells import Detail
from itembank.formats.workbooks.sheet import Unread
from itembank.options import File, Importing, Reading
from itembank.phrases import Field, phrase
from itembank.wording import fold, listing

_MOST_TITLE_ROWS = 30
_NO_ID = phrase(
    "Fill it in, or leave the row out by its number, as in {}.", Field("ignore", "row 9")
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
    shown: Cells  # as their number formats show them
    short: frozenset[int]  # the lines that end before the headings do
    notes: tuple[str, ...] = ()  # on how it was read, and on every row that was left out
    ignored: tuple[str, ...] = ()  # the columns that the user had left out
    details: Mapping[tuple[int, str], Detail] = field(default_factory=dict)  # by line and heading
    unread: Sequence[Unread] = ()

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> list[str]:
        return [plain_name(heading) for heading in self.headings]

    def all_named(self, *names: str) -> list[int]:
        return [column for column, name in enumerate(self.names) if name in names]

    def all_like(self, pattern: str) -> list[int]:
        return [column for column, name in enumerate(self.names) if re.fullmatch(pattern, name)]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        for name in names:
            if len(columns := self.all_named(name)) > 1:
                raise self.refuse(f"the column {self.headings[columns[0]]} appears twice.")
            if columns:
                return columns[0]
        return None

    def need(self, *names: str, called: str | None = None) -> int:
        if (column := self.find(*names)) is None:
            cause = f"there is no column {called or names[0]} among {listing(self.headings)}."
            raise self.refuse(cause, mapping.MAP_THEM)
        return column

    def texts(self, column: int | None) -> list[str]:
        return [""] * len(self) if column is None else self.cells.column(column)

    def records(self, columns: Mapping[str, int | None]) -> Iterator["Row"]:
        present = {field: column for field, column in columns.items() if column is not None}
        headings = {field: self.headings[column] for field, column in present.items()}
        for row, line in enumerate(self.lines.tolist()):
            cells = self.cells.row(row)
            yield Row(line, {field: cells[column] for field, column in present.items()}, headings)

    def as_shown(self, *columns: int | None) -> "Table":
        """With these columns as the user sees them, which is what an id or a text is."""
        wanted = [column for column in columns if column is not None]
        if self.shown.texts is self.cells.texts or not wanted:
            return self
        codes = self.cells.codes.copy()
        codes[:, wanted] = self.shown.codes[:, wanted] + len(self.cells.texts)
        return replace(self, cells=Cells(codes, [*self.cells.texts, *self.shown.texts]).mapped(str))

    def keep(self, rows: Index) -> "Table":
        cells = self.cells.rows(rows)
        shown = cells if self.shown is self.cells else self.shown.rows(rows)
        return replace(self, lines=self.lines[rows], cells=cells, shown=shown)

    def leaving_out(self, rows: Flags, why: str) -> "Table":
        if not rows.any():
            return self
        note = _rows_note(why, self.cells.rows(rows), self.lines[rows])
        if rows.all():
            raise self.refuse(f"no row is left. {note}")
        return replace(self.keep(~rows), notes=(*self.notes, note))

    def without(self, headings: Collection[str]) -> "Table":
        unwanted = {fold(heading) for heading in headings}
        keep = [c for c, heading in enumerate(self.headings) if not _is_named(heading, unwanted)]
        if len(keep) == len(self.headings):
            return self
        return replace(self.only(keep), ignored=(*self.ignored, *self.others(keep)))

    def only(self, columns: Sequence[int]) -> "Table":
        return replace(
            self,
            headings=[self.headings[column] for column in columns],
            cells=self.cells.columns(columns),
            shown=self.shown.columns(columns),
        )

    def others(self, used: Iterable[int | None]) -> list[str]:
        """The headings of every column but these."""
        taken = set(used)
        return [h or "one with no heading" for c, h in enumerate(self.headings) if c not in taken]

    def notes_beside(self, used: Iterable[int | None]) -> list[str]:
        """The account of every row and column, for a reader that used only these columns."""
        unused = [*self.ignored, *self.others(used)]
        return [*self.notes, *([f"Columns left out: {listing(unused, 50)}."] if unused else [])]

    def refuse(self, cause: str, remedy: str = "", place: str = "") -> BadInput:
        return Problems(self.source).refuse(cause, place, remedy)


@dataclass(frozen=True)
class Row:
    """One row's cells by field. A column that the table lacks reads as blank."""

    line: int
    cells: dict[str, str]
    headings: dict[str, str]
    called: str = ""  # in a document, which has no rows or columns

    @property
    def given(self) -> Collection[str]:
        """The fields that are there even if blank. A table's blank cell says nothing."""
        return self.cells if self.called else ()

    def __getitem__(self, field: str) -> str:
        return self.cells.get(field, "")

    def place(self, field: str | None = None) -> str:
        if self.called or field is None:
            return self.called or f"row {self.line}"
        return cell_place(self.line, self.headings.get(field, field))


def read_table(file: File, is_key: Callable[[str], bool], reading: Reading) -> Table:
    """Read the sheet, and from the heading row, that has a heading that `is_key` accepts."""
    return table_in(file, read_grids(file, reading), is_key, reading)


def table_in(
    file: File, grids: Sequence[Grid], is_key: Callable[[str], bool], reading: Reading
) -> Table:
    mapped = mapping.Mapping(reading.column)
    grid, top = _choose_sheet(file, grids, lambda text: is_key(mapped(text)), reading)
    notes = list(grid.notes)
    if others := [other.sheet for other in grids if other is not grid]:
        notes.append(f"Read sheet {grid.sheet}, and not {listing(others)}.")
    if grid.hidden_sheets:
        notes.append(f"Hidden sheets were not read: {listing(grid.hidden_sheets)}.")
    if reading.ignore:
        known = {*map(fold, grid.shown.texts), *(fold(mapped(t)) for t in grid.shown.row(top))}
        names = (
            n for n in reading.ignore if not re.match(r"(row|column) ", n) and fold(n) not in known
        )
        if unknown := listing(names):
            notes.append(phrase("Nothing is called {}, which was given to {ignore}.", unknown))
    if top:
        _refuse_records_above(file, grid, top, lambda text: is_key(mapped(text)), reading)
        notes.append(_rows_note("as titles", grid.shown.rows(range(top)), grid.lines[:top]))
    heading = grid.cells.codes[top]
    body = np.arange(len(grid.lines)) > top
    # Headings come again after a page break, or where two exports were pasted together.
    again = body & (grid.cells.codes == heading).all(axis=1)
    _refuse_reordered_headings(file, grid, top, body & ~again)
    # A row with no letter or digit is only a rule, such as -----.
    worded = np.array([bool(re.search(r"[^\W_]", text)) for text in grid.cells.texts])
    rules = body & ~worded[grid.cells.codes].any(axis=1)
    titles = _titles_again(grid, top, again)
    for rows, why in (
        (again, "as the headings again"),
        (rules, "as ruled lines"),
        (titles, "as titles"),
    ):
        if rows.any():
            notes.append(_rows_note(why, grid.cells.rows(rows), grid.lines[rows]))
            body &= ~rows
    given = [_one_line(text) for text in grid.shown.row(top)]
    body, used = _in_sight(file, grid, body, given, reading, notes)
    if not body.any():
        raise refusal(file, "there are headings, but no rows beneath them.")
    cells = grid.cells.rows(body)
    used &= (heading > 0) | cells.filled(0)
    cells = cells.columns(used)
    shown = cells if grid.shown is grid.cells else grid.shown.rows(body).columns(used)
    headings = [
        as_given if _is_named(as_given, reading.ignored) else mapped(as_given) for as_given in given
    ]
    if changed := [
        f"{old} as {new}" for old, new in zip(given, headings, strict=True) if old != new
    ]:
        notes.append(f"Read the heading {listing(changed, 12)}.")
    short = frozenset(grid.lines[grid.reach <= np.flatnonzero(heading)[-1]].tolist())
    lines = {*grid.lines[body].tolist()} if grid.details else ()
    details = {
        (line, headings[column]): detail
        for (line, column), detail in grid.details.items()
        if line in lines and used[column]
    }
    notes += _account_of(file, details, reading)
    headings = list(compress(headings, used))
    table = Table(file.name, headings, grid.lines[body], cells, shown, short, tuple(notes))
    return replace(table, details=details, unread=grid.unread)


def _refuse_reordered_headings(file: File, grid: Grid, top: int, rows: Flags) -> None:
    """What stands below them would be read under the wrong ones."""
    codes = grid.cells.codes
    for row in np.flatnonzero(rows & (codes.sum(axis=1) == codes[top].sum())).tolist():
        if sorted(codes[row]) == sorted(codes[top]):
            cause = f"row {grid.lines[row]} has the headings again, but in another order."
            raise refusal(file, cause, "Put each part on a sheet of its own, or in one order.")


def _titles_again(grid: Grid, top: int, again: Flags) -> Flags:
    """Where the headings come again, so may a title like that over the first, as a site's name."""
    above = np.append(again[1:], False)
    if not (top and above.any()):
        return np.zeros_like(above)
    is_alone = (grid.cells.codes > 0).sum(axis=1) == 1
    ids = {_shape(text) for text in grid.shown.rows(~is_alone).column(0)}
    could_be_ids = any("0" in s and s in ids for s in map(_shape, grid.shown.rows(above).column(0)))
    return above & bool(is_alone[top - 1] and is_alone[above].all() and not could_be_ids)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _refuse_records_above(
    file: File, grid: Grid, top: int, is_key: Callable[[str], bool], reading: Reading
) -> None:
    """A row is no title if it is about as full as the headings, and has an id like those below."""
    key = next((n for n, text in enumerate(grid.cells.row(top)) if text and is_key(text)), None)
    shapes = [] if key is None else list(map(_shape, grid.shown.column(key)))
    below = {shape for shape in shapes[top + 1 :] if "0" in shape}
    filled = (grid.cells.codes[: top + 1] > 0).sum(axis=1)
    for row, shape in enumerate(shapes[:top]):
        line = grid.lines[row]
        if shape in below and 2 * filled[row] > filled[top] and f"row{line}" not in reading.ignored:
            remedy = phrase("Move it below them, or add {}.", Field("ignore", f"row {line}"))
            cause = f"row {line} stands above the headings, but is like the rows below them."
            raise refusal(file, cause, remedy)


def _is_named(heading: str, folded: Set[str]) -> bool:
    return fold(heading) in folded or f"column{fold(heading)}" in folded


def _in_sight(
    file: File, grid: Grid, body: Flags, headings: Sequence[str], reading: Reading, notes: list[str]
) -> tuple[Flags, Flags]:
    """Return the rows and the columns that count. Of hidden ones, only the user can say."""
    rows, every_column = body & grid.hidden_rows, np.ones(len(headings), bool)
    columns = grid.hidden_columns & [
        not _is_named(heading, reading.ignored) for heading in headings
    ]
    if not (rows.any() or columns.any()):
        return body, every_column
    hidden = [f"row {listing(grid.lines[rows], 20)}"] if rows.any() else []
    named = (heading or "with no heading" for heading in compress(headings, columns))
    hidden += [f"column {listing(named)}"] if columns.any() else []
    if reading.hidden is None:
        remedy = phrase("Say whether they count: {hidden=count}, or {hidden=leave-out}.")
        raise refusal(file, f"the sheet hides {', and '.join(hidden)}.", remedy)
    counts = reading.hidden == "count"
    notes.append(f"Hidden, and {'counted' if counts else 'left out'}: {', and '.join(hidden)}.")
    return (body, every_column) if counts else (body & ~rows, ~columns)


def _account_of(
    file: File, details: Mapping[tuple[int, str], Detail], reading: Reading
) -> list[str]:
    """Refuse the cells that cannot be read, and note those of which a part was struck out."""
    problems, corrected = Problems(file.name), []
    for (line, heading), detail in details.items():
        if _is_named(heading, reading.ignored) or f"row{line}" in reading.ignored:
            continue
        if detail.fault:
            remedy = phrase("Mend it or clear it, or give its row or its column to {ignore}.")
            problems.add(f"this {detail.fault}.", cell_place(line, heading), remedy)
        corrected += [cell_place(line, heading)] * detail.was_corrected
    problems.raise_any()
    return [f"Struck-out text was left out: {'; '.join(corrected[:12])}."] if corrected else []


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _rows_note(why: str, cells: Cells, lines: NDArray[np.int64]) -> str:
    labels = [
        f"{line} ({_one_line(next(filter(None, cells.row(row))))[:30]})"
        for row, line in enumerate(lines[:20].tolist())
    ]
    return f"Left out {why}: row {listing(labels, 20, unnamed=len(lines) - len(labels))}."


def _choose_sheet(
    file: File, grids: Sequence[Grid], is_key: Callable[[str], bool], reading: Reading
) -> tuple[Grid, int]:
    """Return the sheet that holds the table, and its heading row."""
    if (sheet := reading.sheet) is not None:
        names = [grid.sheet for grid in grids if grid.sheet]
        if not (grids := [grid for grid in grids if fold(grid.sheet) == fold(sheet)]):
            raise refusal(file, f"there is no sheet {sheet}. It has {listing(names) or 'none'}.")
    candidates = [(grid, *heading_row(grid, is_key)) for grid in grids]
    likely = [reading_found for reading_found in candidates if reading_found[2]] or candidates
    if len(likely) > 1:
        sheets = listing((grid.sheet for grid, _, _ in likely), last="or")
        remedy = phrase("Choose with {sheet}.")
        if isinstance(reading, Importing):
            remedy = phrase("{} If each has some of the candidates, add {all_sheets}.", remedy)
        raise refusal(file, f"the table could be on sheet {sheets}.", remedy)
    return likely[0][:2]


def heading_row(grid: Grid, is_key: Callable[[str], bool]) -> tuple[int, bool]:
    """The first row with a key heading; titles above it fill less of the width."""
    filled = (grid.cells.codes[: _MOST_TITLE_ROWS + 1] > 0).sum(axis=1)
    wide = np.flatnonzero(2 * filled > filled.max()).tolist()
    for row in (*wide, *range(len(filled))):
        if any(is_key(text) for text in grid.cells.row(row) if 0 < len(text) <= LONGEST_NAME):
            return row, True
    return wide[0], False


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
        if is_missing(name):
            problems.add(f"the {noun} has no id{name and f', only {name}'}.", f"row {line}", _NO_ID)
        elif first.setdefault(fold(name), line) != line:
            cause = f"{noun} {name} is also in row {first[fold(name)]}."
            problems.add(cause, f"row {line}", f"Give each {noun} one row.")
