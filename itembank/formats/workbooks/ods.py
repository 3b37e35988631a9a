"""OpenDocument spreadsheets, whose cells hold both their value and the text that they show."""

import zipfile
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from itembank.formats.files import check_table_size
from itembank.formats.safe_xml import parse_xml
from itembank.formats.workbooks.sheet import (
    UNCALCULATED,
    Cell,
    Sheet,
    damaged,
    number_shown_as,
    off_the_line,
)
from itembank.options import File

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}"
    for part in ("office", "table", "text", "style")
)
_SPACING = {"tab": "\t", "line-break": "\n"}
# Repeats can make a tiny file hold any number of cells.
_MOST_REPEATED = 1_000_000
_WIDEST_SHEET = 16_384


def sheets(file: File, package: zipfile.ZipFile) -> Iterator[Sheet]:
    root = parse_xml(file, package.read("content.xml"), "its content")
    hidden, raised = set(), {}
    for style in root.iter("style"):
        name = style.get(f"{_STYLE}name", "")
        for properties in style:
            if properties.get(f"{_TABLE}display") == "false":
                hidden.add(name)
            position = properties.get(f"{_STYLE}text-position", "0")
            if not position.startswith("0"):
                raised[name] = not position.startswith(("sub", "-"))
    for table in root.iterfind("body/spreadsheet/table"):
        if table.get(f"{_TABLE}style-name") not in hidden:
            yield Sheet(table.get(f"{_TABLE}name", ""), _rows(file, table, raised))


def _rows(
    file: File, table: Element, raised: Mapping[str, bool]
) -> Iterator[tuple[int, list[Cell]]]:
    line, filled, repeated = 1, 0, 0
    try:
        for row in table.iter("table-row"):
            times = int(row.get(f"{_TABLE}number-rows-repeated", 1))
            if cells := _cells(row, raised):
                filled += times
                repeated += (times - 1) * len(cells)
                check_table_size(file, filled, 1)
                if repeated > _MOST_REPEATED:
                    raise ValueError(f"row {line} is repeated {times:,} times")
                yield from ((line + n, cells) for n in range(times))
            line += times
    except ValueError as error:
        raise damaged(file, error) from error


def _cells(row: Element, raised: Mapping[str, bool]) -> list[Cell]:
    cells: list[Cell] = []
    column = 0
    for element in row:
        times = int(element.get(f"{_TABLE}number-columns-repeated", 1))
        if cell := _cell(element, raised):
            if column + times > _WIDEST_SHEET:
                raise ValueError("a row is wider than any sheet")
            cells += [""] * (column - len(cells)) + [cell] * times
        column += times
    return cells


def _cell(element: Element, raised: Mapping[str, bool]) -> Cell:
    shown = "\n".join(_text(paragraph, raised) for paragraph in element.iterfind("p"))
    kind = element.get(f"{_OFFICE}value-type")
    if shown.startswith(("#", "Err:")):
        return shown
    if kind == "date":
        return element.get(f"{_OFFICE}date-value", shown)
    if kind == "boolean":
        return element.get(f"{_OFFICE}boolean-value", shown).upper()
    if value := element.get(f"{_OFFICE}value"):
        return number_shown_as(float(value), shown)
    if element.get(f"{_TABLE}formula") and kind != "string" and element.find("p") is None:
        return UNCALCULATED
    return shown


def _text(element: Element, raised: Mapping[str, bool]) -> str:
    if element.tag == "s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), 100)
    parts = (_text(child, raised) + (child.tail or "") for child in element)
    text = _SPACING.get(element.tag, "") + (element.text or "") + "".join(parts)
    style = element.get(f"{_TEXT}style-name", "")
    return off_the_line(text, raised=raised[style]) if style in raised else text
