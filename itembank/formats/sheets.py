"""Writing tables as CSV and xlsx. Text stays text, whatever it begins with."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, islice, zip_longest
from tempfile import TemporaryDirectory
from typing import NamedTuple

from itembank.errors import BadInput

SUFFIXES = (".csv", ".xlsx")
Rows = Iterable[Sequence[object]]

_LOOKS_LIKE_A_FORMULA = re.compile(r"\s*'*[=+\-@]")
_ROWS_MEASURED, _NARROWEST, _WIDEST = 500, 8, 56
_EXCEL_LIMITS = "Excel holds 1,048,576 rows, and 32,767 characters in a cell."


class Shown(NamedTuple):
    """A number that a workbook holds in full, and shows to so many decimals."""

    value: float
    places: int
    percent: bool = False

    @property
    def format(self) -> str:
        return f"{0:.{self.places}f}{'%' if self.percent else ''}"


def table_bytes(suffix: str, rows: Rows, name: str = "Table") -> bytes:
    """Rows, headings first, as a file with one of `SUFFIXES`."""
    return _csv(rows) if suffix == ".csv" else workbook({name: rows})


def _csv(rows: Rows) -> bytes:
    text = io.StringIO()
    cell = lru_cache(4096, typed=True)(_csv_cell)
    csv.writer(text).writerows(map(cell, row) for row in rows)
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    return text.getvalue().encode("utf-8-sig")


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _LOOKS_LIKE_A_FORMULA.match(value) else value
    if isinstance(value, bool):
        return str(value).upper()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _width(cells: Iterable[object]) -> float:
    lengths = (len(cell) if isinstance(cell, str) else _NARROWEST for cell in cells)
    return min(max(_NARROWEST, *lengths) * 1.1 + 1, _WIDEST)


def workbook(sheets: Mapping[str, Rows]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    # Rows go by way of the disk, or a million of them would take a gigabyte.
    with (
        TemporaryDirectory() as folder,
        xlsxwriter.Workbook(buffer, {"constant_memory": True, "tmpdir": folder}) as book,
    ):
        heading = book.add_format({"bold": True, "bottom": 1, "num_format": "@"})
        text = book.add_format({"num_format": "@"})
        style = cache(lambda pattern: book.add_format({"num_format": pattern}))
        for name, rows in sheets.items():
            sheet = book.add_worksheet(re.sub(r"[\[\]:*?/\\']", " ", name)[:31].strip() or None)
            first = list(islice(rest := iter(rows), _ROWS_MEASURED))
            for column, cells in enumerate(zip_longest(*first)):
                # The first is text, so that an id typed as 007 stays 007.
                sheet.set_column(column, column, _width(cells), None if column else text)
            for number, row in enumerate(chain(first, rest)):
                for column, value in enumerate(row):
                    if type(value) is float:
                        failed = sheet.write_number(number, column, value)
                    elif value == "":  # to be filled in, with 60% kept as typed
                        failed = sheet.write_blank(number, column, None, text)
                    elif isinstance(value, Shown):
                        failed = sheet.write_number(
                            number, column, value.value, style(value.format)
                        )
                    elif isinstance(value, str):
                        failed = sheet.write_string(
                            number, column, value, text if number else heading
                        )
                    else:
                        failed = sheet.write(number, column, value)
                    if failed:
                        raise BadInput(
                            f"This is too much for a workbook. {_EXCEL_LIMITS}",
                            remedy="Write it as .csv.",
                        )
            sheet.freeze_panes(1, 1)
    return buffer.getvalue()
