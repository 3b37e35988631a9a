"""Excel's workbooks. calamine gives the values, and the sheets' XML what it leaves out."""

import datetime as dt
import html
import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from itembank.formats.files import refusal
from itembank.formats.safe_xml import parse_xml
from itembank.formats.workbooks.sheet import (
    UNCALCULATED,
    Cell,
    Sheet,
    damaged,
    in_format,
    off_the_line,
    value_text,
)
from itembank.options import File

# The formats that a workbook only numbers. 14 and 22 follow the reader's country, and are left.
_BUILT_IN = {
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "9": "0%",
    "10": "0.00%",
    "11": "0.00E+00",
    "12": "# ?/?",
    "13": "# ??/??",
    "15": "d-mmm-yy",
    "16": "d-mmm",
    "17": "mmm-yy",
    "18": "h:mm AM/PM",
    "19": "h:mm:ss AM/PM",
    "20": "h:mm",
    "21": "h:mm:ss",
    "37": "#,##0 ;(#,##0)",
    "38": "#,##0 ;(#,##0)",
    "39": "#,##0.00;(#,##0.00)",
    "40": "#,##0.00;(#,##0.00)",
    "45": "mm:ss",
    "46": "[h]:mm:ss",
    "48": "##0.0E+0",
}
_CELL = rb"<(?:\w+:)?c "
_HOLDS_SOMETHING = rb"[^>]*(?<!/)>(?!</)"
_COLUMN_IN_USE = re.compile(rb' r="([A-Z]+)\d+"' + _HOLDS_SOMETHING)
_ROW_IN_USE = re.compile(rb' r="[A-Z]+(\d+)"' + _HOLDS_SOMETHING)
_FORMULA = re.compile(
    rb"<((?:\w+:)?)c ([^>]*)><\1f\b(?:[^>]*/>|[^>]*>[^<]*</\1f>)(?:<\1v ?/>|<\1v>(0?)</\1v>)?</\1c>"
)
_RUN_OFF_THE_LINE = re.compile(
    rb'(vertAlign val="(super|sub)script"/>(?:<[^t>][^>]*>){1,20}<t\b[^>]*>)([^<]*)'
)
_RECALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')
_CHUNK = 4_000_000
_SMALL_AREA = 200_000  # cells

Styles = Mapping[bytes, str]  # the number format of each style that has one


def sheets(file: File, package: zipfile.ZipFile) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        paths = _visible_sheets(file, package)
        styles = _styles(file, package)
        data = _with_what_calamine_misses(package, paths.values()) or file.data
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name, path in paths.items():
            xml = package.read(path)
            _refuse_a_stray_cell(file, name, xml)
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            values = cells.to_python(skip_empty_area=False, preserve_errors=True)
            yield Sheet(name, _rows(values, _formats(xml, styles)))
    except (CalamineError, KeyError) as error:
        raise damaged(file, error) from error


def _visible_sheets(file: File, package: zipfile.ZipFile) -> dict[str, str]:
    """The path of each, by its name."""
    book, links = (
        parse_xml(file, package.read(path), path)
        for path in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    paths = {
        link.get("Id"): posixpath.join("/xl", link.get("Target", "")).lstrip("/")
        for link in links
        if link.get("Type", "").endswith("/worksheet")
    }
    return {
        sheet.get("name", ""): paths[link]
        for sheet in book.iterfind("sheets/sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
        and link in paths
        and sheet.get("state", "visible") == "visible"
    }


def _styles(file: File, package: zipfile.ZipFile) -> Styles:
    if "xl/styles.xml" not in package.namelist():
        return {}
    root = parse_xml(file, package.read("xl/styles.xml"), "its list of styles")
    own = {each.get("numFmtId", ""): each.get("formatCode", "") for each in root.iter("numFmt")}
    formats = _BUILT_IN | own
    return {
        str(number).encode(): found
        for number, style in enumerate(root.iterfind("cellXfs/xf"))
        if (found := formats.get(style.get("numFmtId", ""), "General")).lower() != "general"
    }


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))


def _refuse_a_stray_cell(file: File, sheet: str, xml: bytes) -> None:
    """calamine fills the memory with every blank between the cells that hold something."""
    columns, last_row = set(), 0
    for start in range(0, len(xml), _CHUNK):
        columns.update(_COLUMN_IN_USE.findall(xml, start, start + _CHUNK + 500))
    for end in range(len(xml), 0, -_CHUNK // 100):
        if rows := _ROW_IN_USE.findall(xml, max(0, end - _CHUNK // 100 - 500), end):
            last_row = max(int(row[:10]) for row in rows)
            break
    last_column = max(columns, key=lambda letters: (len(letters), letters), default=b"A")[:8]
    width = _column_number(last_column)
    if last_row * width <= max(_SMALL_AREA, len(xml)):
        return
    rows_in_use = len(set(_ROW_IN_USE.findall(xml)))
    too_low = last_row / rows_in_use >= width / len(columns)
    place = rb"[A-Z]+%d" % last_row if too_low else last_column + rb"\d+"
    stray = re.search(rb' r="(%b)"' % place + _HOLDS_SOMETHING, xml)
    cell = f"cell {stray[1].decode()}" if stray else "a cell"
    raise refusal(
        file,
        f"{cell} of sheet {sheet} holds something, far away from the table.",
        "Clear that cell, and save the workbook again.",
    )


def _formats(xml: bytes, styles: Styles) -> dict[int, list[tuple[bytes, str]]]:
    """For each row, the columns that have a number format."""
    formats = defaultdict(list)
    if styles:
        styled = _CELL + rb'(?=[^>]*\br="([A-Z]+)(\d+)")(?=[^>]*\bs="(\d+)")' + _HOLDS_SOMETHING
        for found in re.finditer(styled, xml):
            if found[3] in styles:
                formats[int(found[2])].append((found[1], styles[found[3]]))
    return formats


def _rows(
    rows: Iterable[Iterable[object]],
    formats: Mapping[int, list[tuple[bytes, str]]],
) -> Iterator[tuple[int, list[Cell]]]:
    columns: dict[bytes, int] = {}
    for line, row in enumerate(rows, 1):
        values = list(row)
        cells: list[Cell] = [each if isinstance(each, str) else value_text(each) for each in values]
        for letters, number_format in formats.get(line, ()):
            column = (
                columns.get(letters) or columns.setdefault(letters, _column_number(letters))
            ) - 1
            value = values[column] if column < len(values) else None
            if isinstance(value, dt.timedelta):
                value = value / dt.timedelta(days=1)
            if isinstance(value, float | dt.date | dt.time):
                cells[column] = in_format(value, number_format)
        yield line, cells


def _with_what_calamine_misses(package: zipfile.ZipFile, paths: Iterable[str]) -> bytes | None:
    """A copy that spells out raised digits, and formulas that were never calculated."""
    # A program that cannot calculate writes 0 or nothing, and asks Excel to do so on opening.
    zero_is_no_result = bool(_RECALCULATE.search(package.read("xl/workbook.xml")))

    def formula(found: re.Match[bytes]) -> bytes:
        prefix, attributes, result = found.groups()
        calculated = not zero_is_no_result if result else b't="str"' in attributes
        if calculated:
            return found[0]
        attributes = re.sub(rb' ?\bt="\w+"', b"", attributes)
        cell = b'<~c %b t="inlineStr"><~is><~t>%b</~t></~is></~c>'.replace(b"~", prefix)
        return cell % (attributes, UNCALCULATED.encode())

    def run(found: re.Match[bytes]) -> bytes:
        text = html.unescape(found[3].decode(errors="replace"))
        return found[1] + html.escape(off_the_line(text, raised=found[2] == b"super")).encode()

    changed = {}
    for path in {*paths, "xl/sharedStrings.xml"} & set(package.namelist()):
        xml = original = package.read(path)
        if re.search(rb"[<:]f[ >/]", xml):
            xml = _FORMULA.sub(formula, xml)
        if b"vertAlign" in xml:
            xml = _RUN_OFF_THE_LINE.sub(run, xml)
        if xml != original:
            changed[path] = xml
    if not changed:
        return None
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
        for path in package.namelist():
            copy.writestr(path, changed.get(path) or package.read(path))
    return buffer.getvalue()
