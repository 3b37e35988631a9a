"""Excel's older workbooks."""

import io
import re
import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from itembank.formats import colours
from itembank.formats.workbooks.cells import Cell, Font, in_font, in_format, of_runs, value_text
from itembank.formats.workbooks.sheet import PICTURE, Area, Sheet, Unread, damaged, hidden
from itembank.options import File

_PLACES = {1: "sup", 2: "sub"}
# A drawing's anchor: its flags, then the column, offset, row and offset of two corners.
_ANCHOR = re.compile(rb"\x00\x00\x10\xf0\x12\x00\x00\x00([\x00\x02\x03]\x00.{16})", re.S)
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
    fonts = [_font(book, font) for font in book.font_list]
    for sheet in book.sheets():
        if sheet.visibility:
            yield hidden(sheet.name)
        else:
            yield Sheet(
                sheet.name,
                _rows(sheet, fonts),
                [Area(top + 1, left, end, last - 1) for top, end, left, last in sheet.merged_cells],
                [range(n + 1, n + 2) for n, row in sheet.rowinfo_map.items() if row.hidden],
                [range(n, n + 1) for n, column in sheet.colinfo_map.items() if column.hidden],
                _drawings(file),
                [row + 1 for row, _ in sheet.cell_note_map],
            )


def _font(book: Any, font: Any) -> Font:
    emphasis = {"strong": font.bold, "em": font.italic, "u": font.underline_type}
    colour = bytes(book.colour_map.get(font.colour_index) or (0, 0, 0)).hex()
    return Font(
        font.name,
        bool(font.struck_out),
        _PLACES.get(font.escapement, ""),
        frozenset(tag for tag, is_on in emphasis.items() if is_on),
        "" if colours.is_black(colour) else colour,
    )


def _drawings(file: File) -> list[Unread]:
    """The library reads none, so those of every sheet are taken to be on each."""
    corners = (struct.unpack("<9H", anchor) for anchor in _ANCHOR.findall(file.data))
    return [
        Unread(PICTURE, range(corner[3] + 1, corner[7] + 2)) for corner in corners if corner[0] != 3
    ]


def _rows(sheet: Any, fonts: Sequence[Font]) -> Iterator[tuple[int, list[Cell]]]:
    for row in range(sheet.nrows):
        values = enumerate(sheet.row_values(row))
        yield (
            row + 1,
            ["" if value == "" else _cell(sheet, row, column, fonts) for column, value in values],
        )


def _cell(sheet: Any, row: int, column: int, fonts: Sequence[Font]) -> Cell:
    cell = sheet.cell(row, column)
    font = sheet.book.xf_list[cell.xf_index].font_index
    if changes := sheet.rich_text_runlist_map.get((row, column)):
        edges = pairwise([(0, font), *changes, (len(cell.value), font)])
        return of_runs([(cell.value[start:end], fonts[font]) for (start, font), (end, _) in edges])
    return in_font(_value(sheet.book, cell), fonts[font])


def _value(book: Any, cell: Any) -> Cell:
    import xlrd

    if cell.ctype == xlrd.XL_CELL_TEXT:
        return str(cell.value)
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
