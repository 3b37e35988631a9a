"""Text files and workbooks to grids of text. What the rows mean is for `table` to say."""

import csv
import datetime as dt
import io
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from itembank.formats.files import open_package, read_bytes, refusal
from itembank.records import BLANK, Cells

MOST_ROWS = 20_000_000
MOST_COLUMNS = 16_000
MOST_CELLS = 100_000_000

_SAMPLE = 8000  # characters, in whole lines, from which the separator is told
_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@])")
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f"))
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


@dataclass(frozen=True)
class Grid:
    """The rows of one sheet that hold something, with their row numbers."""

    sheet: str
    lines: NDArray[np.int64]
    cells: Cells


def read_grids(path: Path) -> list[Grid]:
    """Every visible sheet that is not empty. The content decides the format, not the name."""
    data = read_bytes(path)
    if data.startswith((_ZIP, _XLS)):
        grids = [_grid(path, name, rows) for name, rows in _sheets(path, data)]
    else:
        grids = [_grid(path, "", _text_rows(path, data), guarded=True)]
    if not (filled := [grid for grid in grids if len(grid.lines)]):
        raise refusal(path, "the file is empty.")
    return filled


def _text_rows(path: Path, data: bytes) -> Iterator[list[str]]:
    import chardet
    import clevercsv

    _check_size(path, data.count(b"\n"), 1)
    encodings = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
    encoding = chardet.detect(
        data, max_bytes=len(data), include_encodings=encodings, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise refusal(
            path,
            "this is not a table in UTF-8, UTF-16 or Windows-1252.",
            "Save it as CSV UTF-8 or as xlsx.",
        )
    text = data.decode(encoding).replace("\0", "")
    sample = "".join(io.StringIO(text[:200_000], newline=None).readlines(_SAMPLE))
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t"])
    csv.field_size_limit(10_000_000)
    delimiter = (dialect and dialect.delimiter) or ","
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line, previous, last = 0, 0, 0
    try:
        for row in reader:
            line, previous, last = line + 1, last, len(row)
            yield row
    except csv.Error as error:
        raise refusal(
            path, f"row {line + 1} has a quotation mark out of place ({error})."
        ) from error
    if 1 < last < previous and not text.endswith(("\n", "\r")):
        raise refusal(path, f"the file stops in the middle of row {line}.", "Export it again.")


def _sheets(path: Path, data: bytes) -> Iterator[tuple[str, Iterable[list[str]]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if data.startswith(_ZIP):
        _check_extent(path, data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
                yield sheet.name, ([_cell_text(cell) for cell in row] for row in rows)
    except CalamineError as error:
        raise refusal(path, f"the workbook is damaged or has a password ({error}).") from error


def _check_extent(path: Path, data: bytes) -> None:
    """One stray cell in a far corner would have the reader fill the memory with blanks."""
    with open_package(path, data) as package:
        for name in package.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with package.open(name) as sheet:
                    corner = _DIMENSION.search(sheet.read(8192))
                if corner:
                    columns = sum(26**i * (c - 64) for i, c in enumerate(reversed(corner[1])))
                    _check_size(path, int(corner[2]), columns)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, dt.date | dt.time):
        return cell.isoformat()
    # An error such as #REF! keeps its text, so that it is never taken for a blank.
    return str(getattr(cell, "value", cell))


def _check_size(path: Path, rows: int, columns: int) -> None:
    for size, limit, unit in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if size > limit:
            raise refusal(path, f"the table is over the limit of {limit:,} {unit}.")


def _grid(path: Path, sheet: str, rows: Iterable[Sequence[str]], *, guarded: bool = False) -> Grid:
    index: defaultdict[str, int] = defaultdict(count(1).__next__, {BLANK: 0})
    flat, widths, widest = array("i"), array("i"), 0
    for row in rows:
        if len(row) > widest or len(widths) % 4096 == 0:
            widest = max(widest, len(row))
            _check_size(path, len(widths), widest)
        flat.extend(map(index.__getitem__, row))
        widths.append(len(row))
    codes = np.zeros((len(widths), widest), np.int32)
    codes[np.arange(widest) < np.array(widths)[:, None]] = flat

    def tidy(text: str) -> str:
        text = (
            unicodedata.normalize("NFC", text).translate(_INVISIBLE).replace("\r\n", "\n").strip()
        )
        return _FORMULA_GUARD.sub("", text) if guarded else text

    cells = Cells(codes, list(index)).mapped(tidy)
    filled = cells.filled(1)
    return Grid(sheet, np.flatnonzero(filled) + 1, cells.rows(filled).columns(cells.filled(0)))
