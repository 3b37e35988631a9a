"""Text files and workbooks to grids of text. What the rows mean is for `table` to say."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from itembank.domain.arrays import Flags, Ints
from itembank.domain.cells import BLANK, Cells
from itembank.formats.files import (
    MOST_CELL_LENGTH,
    MOST_COLUMNS,
    check_table_size,
    open_package,
    opened,
    refusal,
)
from itembank.formats.foreign import refuse_foreign
from itembank.formats.safe_xml import TOO_DEEP, nests_too_deeply
from itembank.formats.text import decoded, rows_of
from itembank.formats.workbooks import is_workbook, sheets
from itembank.formats.workbooks.cells import Cell, Detail, Formatted
from itembank.formats.workbooks.sheet import Area, Sheet, Unread
from itembank.options import File, ItemReading, Reading
from itembank.wording import listing

_FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@])")
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f"))


@dataclass(frozen=True)
class Grid:
    """The rows and columns of one sheet that hold something."""

    sheet: str
    lines: NDArray[np.int64]
    cells: Cells
    shown: Cells  # as their number formats show them
    reach: NDArray[np.int64]  # how many of the columns each row had cells for
    notes: tuple[str, ...]
    hidden_rows: Flags
    hidden_columns: Flags
    details: Mapping[tuple[int, int], Detail]  # by line and column
    unread: Sequence[Unread]
    hidden_sheets: Sequence[str] = ()  # of its workbook


def read_grids(file: File, reading: Reading) -> list[Grid]:
    """Every visible sheet that is not empty. The content decides the format, not the name."""
    file = _unpacked(file)
    refuse_foreign(file)
    if is_workbook(file.data):
        grids, hidden = [], []
        for sheet in sheets(file, in_full=isinstance(reading, ItemReading)):
            if sheet.is_hidden:
                hidden.append(sheet.name)
            else:
                grids.append(_grid(file, sheet))
        grids = [replace(grid, hidden_sheets=hidden) for grid in grids]
    else:
        text, notes = decoded(file, reading.encoding)
        grids = [_grid(file, Sheet("", rows_of(file, text)), notes, typed=True)]
    if not (filled := [grid for grid in grids if len(grid.lines)]):
        raise refusal(file, "the file is empty.")
    return filled


def _unpacked(file: File) -> File:
    """Return the one table in a zip archive, as Google Forms gives it, or else the file itself."""
    if file.data.startswith(b"PK\x03\x04"):
        with open_package(file) as package:
            names = [name for name in package.namelist() if not name.startswith("__MACOSX/")]
            if len(names) == 1 and names[0].lower().endswith((".csv", ".tsv")):
                return opened(File(file.name, package.read(names[0])))
    return file


def _grid(file: File, sheet: Sheet, notes: tuple[str, ...] = (), *, typed: bool = False) -> Grid:
    index: defaultdict[Cell, int] = defaultdict(count(1).__next__, {BLANK: 0})
    flat, widths, lines = array("i"), array("q"), array("q")
    for line, row in sheet.rows:
        if any(row):
            flat.extend(map(index.__getitem__, row))
            widths.append(len(row))
            lines.append(line)
            if len(lines) % 1024 == 0:
                check_table_size(file, len(lines), min(len(flat) // len(lines), MOST_COLUMNS))
    codes, columns = _packed(file, np.array(flat, np.int32), np.array(widths))
    for code, cell in enumerate(index):
        if isinstance(cell, str) and (cause := _past_a_limit(cell)):
            line = lines[np.argwhere(codes == code)[0, 0]]
            raise refusal(file, f"a cell in row {line} {cause}", "Shorten or simplify it.")

    for area in sheet.merged:
        _merge(codes, np.asarray(lines), columns, area)

    def tidy(text: str) -> str:
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
        text = text.replace("\r\n", "\n").strip()
        return _FORMULA_GUARD.sub("", text) if typed else text

    cells = shown = Cells(codes, [c if isinstance(c, str) else c.value for c in index]).mapped(tidy)
    if any(isinstance(cell, Formatted) for cell in index):
        shown = Cells(codes, [c if isinstance(c, str) else c.shown for c in index]).mapped(tidy)
    filled, used = cells.filled(1), np.flatnonzero(cells.filled(0))
    # Only a text file's row can lose a cell.
    reach = np.searchsorted(
        columns[used], np.array(widths) if typed else np.full(len(lines), 10**9)
    )
    values = cells.rows(filled).columns(used)
    shown = values if shown is cells else shown.rows(filled).columns(used)
    kept = np.array(lines)[filled]
    if noted := sorted(set(sheet.noted_rows)):
        unread = f"Notes on cells were not read. Look at those in row {listing(noted, 20)}."
        notes = (*notes, unread)
    return Grid(
        sheet.name,
        kept,
        values,
        shown,
        reach[filled],
        notes,
        _among(kept, sheet.hidden_rows),
        _among(columns[used], sheet.hidden_columns),
        _details(list(index), codes, filled, used, kept),
        sheet.unread,
    )


def _merge(codes: NDArray[np.int32], lines: Ints, columns: Ints, area: Area) -> None:
    """A merged cell counts for each row beside it. What lies under it counts for nothing."""
    top, bottom = np.searchsorted(lines, [area.top, area.bottom + 1])
    left, right = np.searchsorted(columns, [area.left, area.right + 1])
    if top < bottom and left < right:
        is_filled = lines[top] == area.top and columns[left] == area.left
        shown = codes[top, left] * is_filled
        codes[top:bottom, left:right] = 0
        has_more = codes[top:bottom].any(axis=1) | (lines[top:bottom] == area.top)
        codes[top:bottom, left] = shown * has_more


def _among(places: Ints, ranges: Sequence[range]) -> Flags:
    """Return which of some rows or columns, in order, lie in any of the ranges."""
    present = np.zeros(len(places), bool)
    for span in ranges:
        present[slice(*np.searchsorted(places, [span.start, span.stop]))] = True
    return present


def _details(
    cells: Sequence[Cell], codes: NDArray[np.int32], rows: Flags, columns: Ints, lines: Ints
) -> dict[tuple[int, int], Detail]:
    details = {n: c.detail for n, c in enumerate(cells) if isinstance(c, Formatted) and c.detail}
    if not details:
        return {}
    codes = codes[rows][:, columns]
    places = np.argwhere(np.isin(codes, list(details))).tolist()
    return {(int(lines[row]), column): details[codes[row, column]] for row, column in places}


def _packed(
    file: File, flat: NDArray[np.int32], widths: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Rows of any widths as one array of the columns in use, and the places of those columns."""
    if len(widths) and (widths == widths[0]).all():
        codes = flat.reshape(len(widths), -1)
        columns = np.flatnonzero(codes.any(axis=0))
        check_table_size(file, len(widths), len(columns))
        return codes.take(columns, axis=1), columns
    ends = widths.cumsum()
    places = np.flatnonzero(flat)
    rows = np.searchsorted(ends, places, side="right")
    offsets = places - (ends - widths)[rows]
    columns = np.flatnonzero(np.bincount(offsets))
    check_table_size(file, len(widths), len(columns))
    codes = np.zeros((len(widths), len(columns)), np.int32)
    codes[rows, np.searchsorted(columns, offsets)] = flat[places]
    return codes, columns


def _past_a_limit(text: str) -> str | None:
    if len(text) > MOST_CELL_LENGTH:
        return f"is over the limit of {MOST_CELL_LENGTH:,} characters."
    return TOO_DEEP if nests_too_deeply(text) else None
