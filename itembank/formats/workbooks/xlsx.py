"""Excel's workbooks. calamine gives the values, and the sheets' XML what it leaves out."""

import datetime as dt
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from itembank.formats.files import refusal
from itembank.formats.safe_xml import parse_xml
from itembank.formats.workbooks import xlsx_fonts, xlsx_layout
from itembank.formats.workbooks.cells import (
    UNCALCULATED,
    Cell,
    Font,
    in_font,
    in_format,
    of_runs,
    value_text,
)
from itembank.formats.workbooks.sheet import Sheet, damaged, hidden
from itembank.formats.workbooks.xlsx_layout import column_number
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
_STYLED = re.compile(
    _CELL + rb'(?=[^>]*\br="([A-Z]+)(\d+)")(?=[^>]*\bs="(\d+)")' + _HOLDS_SOMETHING
)
_SHARED = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)<')
_INLINE = re.compile(rb't="inlineStr"[^>]*>\s*<((?:\w+:)?is)>(.*?)</\1>', re.S)
_PLACE = re.compile(rb' r="([A-Z]+)(\d+)"')
_STYLE = re.compile(rb' s="(\d+)"')
_RECALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')
_CHUNK = 4_000_000
_SMALL_AREA = 200_000  # cells


class _Style(NamedTuple):
    number_format: str = ""
    font: Font = Font()


class _Look(NamedTuple):
    """Of a cell whose value alone is not what it shows."""

    style: _Style
    text: Element | None = None  # in several fonts


_Styles = Mapping[bytes, _Style]  # by their numbers
_Looks = dict[int, dict[bytes, _Look]]  # by row, and by the column's letters


def sheets(file: File, package: zipfile.ZipFile, *, in_full: bool) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        links = xlsx_layout.links_from(file, package, "xl/workbook.xml")
        paths, out_of_sight = _worksheets(file, package, links)
        yield from map(hidden, out_of_sight)
        parts = {kind: path for kind, path in links.values() if path in package.namelist()}
        styles = _styles(file, package.read(parts["styles"])) if "styles" in parts else {}
        strings = package.read(parts["sharedStrings"]) if "sharedStrings" in parts else b""
        rich = xlsx_fonts.rich_strings(file, strings)
        data = _with_formulas_told(package, paths.values()) or file.data
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name, path in paths.items():
            xml = package.read(path)
            _refuse_a_stray_cell(file, name, xml)
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            values = cells.to_python(skip_empty_area=False, preserve_errors=True)
            yield Sheet(
                name,
                _rows(values, _looks(file, xml, styles, rich)),
                xlsx_layout.merged_areas(xml),
                *xlsx_layout.hidden_parts(xml),
                list(xlsx_layout.unread_in(file, package, path, xml)) if in_full else (),
                xlsx_layout.noted_rows(file, package, path),
            )
    except (CalamineError, KeyError) as error:
        raise damaged(file, error) from error


def _worksheets(
    file: File, package: zipfile.ZipFile, links: Mapping[str | None, tuple[str, str]]
) -> tuple[dict[str, str], list[str]]:
    """Return the path of each visible one by its name, and the names of the rest."""
    book = parse_xml(file, package.read("xl/workbook.xml"), "xl/workbook.xml")
    paths = {link: path for link, (kind, path) in links.items() if kind == "worksheet"}
    listed = [
        (sheet.get("name", ""), paths[link], sheet.get("state", "visible") == "visible")
        for sheet in book.iterfind("sheets/sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id") and link in paths
    ]
    visible = {name: path for name, path, shows in listed if shows}
    return visible, [name for name, _, shows in listed if not shows]


def _styles(file: File, xml: bytes) -> _Styles:
    root = parse_xml(file, xml, "its list of styles")
    custom = {
        element.get("numFmtId", ""): element.get("formatCode", "")
        for element in root.iter("numFmt")
    }
    formats = {key: code for key, code in (_BUILT_IN | custom).items() if code.lower() != "general"}
    fonts = {str(n): xlsx_fonts.font_of(font) for n, font in enumerate(root.iterfind("fonts/font"))}
    return {
        b"%d" % number: _Style(
            formats.get(style.get("numFmtId", ""), ""), fonts.get(style.get("fontId", ""), Font())
        )
        for number, style in enumerate(root.iterfind("cellXfs/xf"))
    }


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
    width = column_number(last_column)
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


def _looks(file: File, xml: bytes, styles: _Styles, rich: Mapping[bytes, Element]) -> _Looks:
    looks: _Looks = defaultdict(dict)
    telling = {n: _Look(s) for n, s in styles.items() if s.number_format or s.font.changes_meaning}
    for match in _STYLED.finditer(xml) if telling else ():
        if match[3] in telling:
            looks[int(match[2])][match[1]] = telling[match[3]]
    texts = [(match, rich.get(match[1])) for match in (_SHARED.finditer(xml) if rich else ())]
    texts += ((inline, xlsx_fonts.rich(file, inline[2])) for inline in _INLINE.finditer(xml))
    for match, text in texts:
        if text is not None:
            tag = xml[xml.rfind(b"<", 0, match.start()) : xml.find(b">", match.start())]
            place, style = _PLACE.search(tag), _STYLE.search(tag)
            if place is None:
                raise refusal(file, "its cells do not say where they are.", "Save it again.")
            cell_style = styles.get(style[1] if style else b"0", _Style())
            looks[int(place[2])][place[1]] = _Look(cell_style, text)
    return looks


def _rows(rows: Iterable[Iterable[object]], looks: _Looks) -> Iterator[tuple[int, list[Cell]]]:
    columns: dict[bytes, int] = {}
    for line, row in enumerate(rows, 1):
        values = list(row)
        cells: list[Cell] = [
            value if isinstance(value, str) else value_text(value) for value in values
        ]
        for letters, look in looks.get(line, {}).items():
            column = columns.get(letters) or columns.setdefault(letters, column_number(letters))
            if column <= len(values):
                cells[column - 1] = _as_shown(values[column - 1], look)
        yield line, cells


def _as_shown(value: object, look: _Look) -> Cell:
    number_format, font = look.style
    if look.text is not None:
        return of_runs(list(xlsx_fonts.runs_of(look.text, font)))
    if isinstance(value, dt.timedelta):
        value = value / dt.timedelta(days=1)
    if number_format and isinstance(value, float | dt.date | dt.time):
        return in_font(in_format(value, number_format), font)
    return in_font(value_text(value), font)


def _with_formulas_told(package: zipfile.ZipFile, paths: Iterable[str]) -> bytes | None:
    """A copy that spells out the formulas that were never calculated, if there are any."""
    # A program that cannot calculate writes 0 or nothing, and asks Excel to do so on opening.
    zero_is_no_result = bool(_RECALCULATE.search(package.read("xl/workbook.xml")))

    def formula(match: re.Match[bytes]) -> bytes:
        prefix, attributes, result = match.groups()
        calculated = not zero_is_no_result if result else b't="str"' in attributes
        if calculated:
            return match[0]
        attributes = re.sub(rb' ?\bt="\w+"', b"", attributes)
        cell = b'<~c %b t="inlineStr"><~is><~t>%b</~t></~is></~c>'.replace(b"~", prefix)
        return cell % (attributes, UNCALCULATED.encode())

    changed = {}
    for path in paths:
        xml = package.read(path)
        if re.search(rb"[<:]f[ >/]", xml) and (told := _FORMULA.sub(formula, xml)) != xml:
            changed[path] = told
    if not changed:
        return None
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
        for path in package.namelist():
            copy.writestr(path, changed.get(path) or package.read(path))
    return buffer.getvalue()
