"""Text files and workbooks to grids of text. What the rows mean is for `table` to say."""

import re
import unicodedata
from array import array
from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from itembank.domain.cells import BLANK, Cells
from itembank.formats.files import MOST_CELL_LENGTH, MOST_COLUMNS, check_table_size, refusal
from itembank.formats.foreign import refuse_foreign
from itembank.formats.safe_xml import TOO_DEEP, nests_too_deeply
from itembank.formats.text import decoded, rows_of
from itembank.formats.workbooks import is_workbook, sheets
from itembank.formats.workbooks.sheet import Cell, Formatted, Sheet
from itembank.options import File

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


def read_grids(file: File, encoding: str | None = None) -> list[Grid]:
    """Every visible sheet that is not empty. The content decides the format, not the name."""
    refuse_foreign(file)
    if is_workbook(file.data):
        grids = [_grid(file, sheet) for sheet in sheets(file)]
    else:
        text, notes = decoded(file, encoding)
        grids = [_grid(file, Sheet("", rows_of(file, text)), notes, typed=True)]
    if not (filled := [grid for grid in grids if len(grid.lines)]):
        raise refusal(file, "the file is empty.")
    return filled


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
    return Grid(sheet.name, np.array(lines)[filled], values, shown, reach[filled], notes)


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
