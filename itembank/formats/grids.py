"""Text files and workbooks to grids of text. What the rows mean is for `table` to say."""

import csv
import io
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from itembank.domain.cells import BLANK, Cells
from itembank.formats.files import check_table_size, refusal
from itembank.formats.workbooks import is_workbook, sheets
from itembank.options import File

_SAMPLE = 8000  # characters, in whole lines, from which the separator is told
_FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@])")
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f"))


@dataclass(frozen=True)
class Grid:
    """The rows of one sheet that hold something, with their row numbers."""

    sheet: str
    lines: NDArray[np.int64]
    cells: Cells
    reach: NDArray[np.int64]  # how many of the columns each row had cells for


def read_grids(file: File) -> list[Grid]:
    """Every visible sheet that is not empty. The content decides the format, not the name."""
    data = file.data
    if is_workbook(data):
        grids = [_grid(file, name, rows) for name, rows in sheets(file)]
    else:
        grids = [_grid(file, "", _text_rows(file), guarded=True)]
    if not (filled := [grid for grid in grids if len(grid.lines)]):
        raise refusal(file, "the file is empty.")
    return filled


def _text_rows(file: File) -> Iterator[list[str]]:
    import chardet
    import clevercsv

    data = file.data
    check_table_size(file, data.count(b"\n"), 1)
    encodings = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
    encoding = chardet.detect(
        data, max_bytes=len(data), include_encodings=encodings, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise refusal(
            file,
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
            line = line + 1
            previous = last
            last = len(row)
            yield row
    except csv.Error as error:
        raise refusal(
            file, f"row {line + 1} has a quotation mark out of place ({error})."
        ) from error
    if 1 < last < previous and not text.endswith(("\n", "\r")):
        raise refusal(file, f"the file stops in the middle of row {line}.", "Export it again.")


def _grid(file: File, sheet: str, rows: Iterable[Sequence[str]], *, guarded: bool = False) -> Grid:
    index: defaultdict[str, int] = defaultdict(count(1).__next__, {BLANK: 0})
    flat = array("i")
    widths = array("i")
    widest = 0
    for row in rows:
        if len(row) > widest or len(widths) % 4096 == 0:
            widest = max(widest, len(row))
            check_table_size(file, len(widths), widest)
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
    used = np.flatnonzero(cells.filled(0))
    reach = np.searchsorted(used, np.array(widths)[filled])
    return Grid(sheet, np.flatnonzero(filled) + 1, cells.rows(filled).columns(used), reach)
