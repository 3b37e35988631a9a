"""Excel's older workbooks."""

import io
import struct
from collections.abc import Iterator
from typing import Any

from itembank.formats.workbooks.sheet import (
    Cell,
    Sheet,
    damaged,
    in_format,
    off_the_line,
    value_text,
)
from itembank.options import File

_RAISED, _LOWERED = 1, 2
_LOCAL_DATES = (14, 22)  # these formats follow the reader's country, and show nothing certain


def sheets(file: File) -> Iterator[Sheet]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=file.data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except (
        *(xlrd.XLRDError, xlrd.compdoc.CompDocError),
        *(struct.error, AssertionError, LookupError, ValueError),  # from bytes that are cut off
    ) as error:
        raise damaged(file, error) from error
    for sheet in book.sheets():
        if not sheet.visibility:
            yield Sheet(sheet.name, _rows(sheet))


def _rows(sheet: Any) -> Iterator[tuple[int, list[Cell]]]:
    for row in range(sheet.nrows):
        values = enumerate(sheet.row_values(row))
        yield (
            row + 1,
            ["" if value == "" else _cell(sheet, row, column) for column, value in values],
        )


def _cell(sheet: Any, row: int, column: int) -> Cell:
    import xlrd

    book, cell = sheet.book, sheet.cell(row, column)
    if cell.ctype == xlrd.XL_CELL_TEXT:
        return _text(book, cell.value, sheet.rich_text_runlist_map.get((row, column), []))
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#ERROR"))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return value_text(bool(cell.value))
    value = cell.value
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= value < 10**6:
        moment = xlrd.xldate_as_datetime(value, book.datemode)
        value = moment.time() if value < 1 else moment if value % 1 else moment.date()
    key = book.xf_list[cell.xf_index].format_key
    number_format = book.format_map[key].format_str if key in book.format_map else None
    if not number_format or number_format == "General" or key in _LOCAL_DATES:
        return value_text(value)
    return in_format(value, number_format)


def _text(book: Any, text: str, runs: list[tuple[int, int]]) -> str:
    ends = [start for start, _ in runs[1:]] + [len(text)]
    for (start, font), end in zip(runs, ends, strict=False):
        if (place := book.font_list[font].escapement) in (_RAISED, _LOWERED):
            moved = off_the_line(text[start:end], raised=place == _RAISED)
            text = text[:start] + moved + text[end:]
    return text
