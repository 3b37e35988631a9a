"""OpenDocument spreadsheets, whose cells hold both their value and the text that they show."""

import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from itembank.formats import colours
from itembank.formats.files import check_table_size
from itembank.formats.safe_xml import parse_xml
from itembank.formats.workbooks.cells import (
    UNCALCULATED,
    Cell,
    Font,
    Run,
    in_font,
    number_shown_as,
    of_runs,
)
from itembank.formats.workbooks.sheet import PICTURE, Area, Sheet, Unread, damaged, hidden
from itembank.options import File

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}"
    for part in ("office", "table", "text", "style")
)
_SPACING = {"tab": "\t", "line-break": "\n"}
_OF_TEXT = {"p", "span", "a", "s", "date", "time", "sheet-name", "title", *_SPACING}
_BESIDE_A_CELL = {"p", "annotation", "detective"}
_EVERY_ROW = range(1, 10**9)
_DEEPEST = 20  # styles that are based on one another
# Repeats can make a tiny file hold any number of cells.
_MOST_REPEATED = 1_000_000
_WIDEST_SHEET = 16_384


class _Styles:
    def __init__(self, *roots: Element) -> None:
        styles = (style for root in roots for style in root.iter("style"))
        self._by_name = {style.get(f"{_STYLE}name"): style for style in styles}
        self.font = cache(self._font)

    def settings(self, name: str | None) -> dict[str, str]:
        inherited: dict[str, str] = {}
        for _ in range(_DEEPEST):
            if (style := self._by_name.get(name)) is not None:
                pairs = (item for properties in style for item in properties.items())
                inherited = {key.rpartition("}")[2]: value for key, value in pairs} | inherited
                name = style.get(f"{_STYLE}parent-style-name")
        return inherited

    def _font(self, *names: str | None) -> Font:
        """Each style lies over the one before."""
        settings = {key: value for name in names for key, value in self.settings(name).items()}
        position, colour = settings.get("text-position", "0"), settings.get("color", "")[1:]
        emphasis = {"strong": "font-weight", "em": "font-style", "u": "text-underline-style"}
        is_on = {key for key, value in settings.items() if value not in ("none", "normal")}
        return Font(
            settings.get("font-name", settings.get("font-family", "")).rstrip("0123456789"),
            "text-line-through-style" in is_on,
            "" if position[0] == "0" else "sub" if position.startswith(("sub", "-")) else "sup",
            frozenset(tag for tag, key in emphasis.items() if key in is_on),
            colour if colours.is_a_colour(colour) and not colours.is_black(colour) else "",
        )


def sheets(file: File, package: zipfile.ZipFile) -> Iterator[Sheet]:
    root = parse_xml(file, package.read("content.xml"), "its content")
    named = {"styles.xml"} & set(package.namelist())
    styles = _Styles(*(parse_xml(file, package.read(path), path) for path in named), root)
    for table in root.iterfind("body/spreadsheet/table"):
        if styles.settings(table.get(f"{_TABLE}style-name")).get("display") == "false":
            yield hidden(table.get(f"{_TABLE}name", ""))
        else:
            yield _Table(file, table, styles).sheet()


def _times(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"


class _Table:
    def __init__(self, file: File, table: Element, styles: _Styles) -> None:
        self._file, self._table, self._styles = file, table, styles
        self._merged: list[Area] = []
        self._hidden_rows: list[range] = []
        self._hidden_columns: list[range] = []
        self._column_styles: list[str | None] = []
        self._noted: list[int] = []
        # One that is tied to the page could stand beside any row.
        self._unread = [Unread(PICTURE, _EVERY_ROW) for _ in table.findall("shapes/*")[:1]]

    def sheet(self) -> Sheet:
        name = self._table.get(f"{_TABLE}name", "")
        hidden = self._hidden_rows, self._hidden_columns
        return Sheet(name, self._rows(), self._merged, *hidden, self._unread, self._noted)

    def _read_columns(self) -> None:
        for column in self._table.iter("table-column"):
            start = len(self._column_styles)
            span = range(start, min(start + _times(column, "columns-repeated"), _WIDEST_SHEET))
            self._column_styles += [column.get(f"{_TABLE}default-cell-style-name")] * len(span)
            self._hidden_columns += [span] * _is_hidden(column)
        self._column_styles += [None] * _WIDEST_SHEET

    def _rows(self) -> Iterator[tuple[int, list[Cell]]]:
        line, filled, repeated = 1, 0, 0
        try:
            self._read_columns()
            for row in self._table.iter("table-row"):
                lines = range(line, line + _times(row, "rows-repeated"))
                self._hidden_rows += [lines] * _is_hidden(row)
                if cells := self._cells(row, lines):
                    filled += len(lines)
                    repeated += (len(lines) - 1) * len(cells)
                    check_table_size(self._file, filled, 1)
                    if repeated > _MOST_REPEATED:
                        raise ValueError(f"row {line} is repeated {len(lines):,} times")
                    yield from ((number, cells) for number in lines)
                line = lines.stop
        except (ValueError, OverflowError) as error:
            raise damaged(self._file, error) from error

    def _cells(self, row: Element, lines: range) -> list[Cell]:
        cells: list[Cell] = []
        column = 0
        for element in row:
            times = _times(element, "columns-repeated")
            if (
                len(element)
                or element.get(f"{_OFFICE}value-type")
                or element.get(f"{_TABLE}formula")
            ):
                if column + times > _WIDEST_SHEET:
                    raise ValueError("a row is wider than any sheet")
                cells += [""] * (column - len(cells)) + [self._cell(element, column)] * times
                self._account_for(element, lines, column)
            column += times
        return cells if any(cells) else []

    def _account_for(self, cell: Element, lines: range, column: int) -> None:
        down, across = _times(cell, "rows-spanned"), _times(cell, "columns-spanned")
        if down > 1 or across > 1:
            self._merged.append(Area(lines[0], column, lines[0] + down - 1, column + across - 1))
        if any(child.tag not in _BESIDE_A_CELL for child in cell):
            self._unread.append(Unread(PICTURE, lines))
        if cell.find("annotation") is not None:
            self._noted.append(lines[0])

    def _cell(self, element: Element, column: int) -> Cell:
        style = element.get(f"{_TABLE}style-name") or self._column_styles[column]
        paragraphs = [list(self._runs(paragraph, style)) for paragraph in element.iterfind("p")]
        runs = [run for paragraph in paragraphs for run in (("\n", Font()), *paragraph)][1:]
        kind = element.get(f"{_OFFICE}value-type")
        if kind == "string" or (runs and not kind):
            return of_runs(runs)
        return in_font(
            _value(element, kind, "".join(text for text, _ in runs)), self._styles.font(style)
        )

    def _runs(self, element: Element, *styles: str | None) -> Iterator[Run]:
        if element.tag == "span":
            styles = (*styles, element.get(f"{_TEXT}style-name"))
        font = self._styles.font(*styles)
        if element.tag not in _OF_TEXT:
            font = font._replace(unknown=(element.tag,))
        spaces = " " * min(int(element.get(f"{_TEXT}c", 1)), 100) if element.tag == "s" else ""
        yield spaces + _SPACING.get(element.tag, "") + (element.text or ""), font
        for child in element:
            yield from self._runs(child, *styles)
            yield child.tail or "", font


def _value(element: Element, kind: str | None, shown: str) -> Cell:
    if shown.startswith(("#", "Err:")):
        return shown
    if kind == "date":
        return element.get(f"{_OFFICE}date-value", shown)
    if kind == "boolean":
        return element.get(f"{_OFFICE}boolean-value", shown).upper()
    if value := element.get(f"{_OFFICE}value"):
        return number_shown_as(float(value), shown)
    return UNCALCULATED if element.get(f"{_TABLE}formula") and not shown else shown
