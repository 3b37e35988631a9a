"""What an Excel sheet merges or hides, and what lies over its cells."""

import posixpath
import re
import zipfile
from collections.abc import Iterator

from itembank.formats.safe_xml import parse_xml
from itembank.formats.workbooks.sheet import PICTURE, Area, Unread
from itembank.options import File

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})"')
_HIDING = re.compile(rb' (?:hidden="(?:1|true)"|ht="0(?:\.0*)?"|width="0(?:\.0*)?")')
_SETTING = re.compile(rb' (\w+)="(\d{1,7})"')
_OF_CELLS = rb"c|v|row|f|is|t|r|rPr|rPh|phoneticPr|sheetData"
_UNKNOWN = re.compile(
    rb"<(?:\w+:)?is>.*?is>|<(?!/|(?:\w+:)?(?:%b)[\s>/])([\w:]+)| (vm)=" % _OF_CELLS, re.S
)
_ROW = re.compile(rb'row\b[^>]*? r="(\d{1,7})"')
_EVERY_ROW = range(1, 10**9)
_SHOWING_NOTHING = ("hyperlink", "printerSettings", "table", "pivotTable", "customProperty")
_OF_COMMENTS = ("comments", "threadedComment", "vmlDrawing")


def column_number(letters: bytes) -> int:
    """Return the number of a column's letters, from 1."""
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))


def merged_areas(xml: bytes) -> list[Area]:
    corners = _MERGED.findall(xml, xml.rfind(b"sheetData"))
    return [
        Area(int(top), column_number(left) - 1, int(bottom), column_number(right) - 1)
        for left, top, right, bottom in corners
    ]


def hidden_parts(xml: bytes) -> tuple[list[range], list[range]]:
    """Return the rows, and the columns."""
    rows, columns = [], []
    is_worth_a_search = any(sign in xml for sign in (b'hidden="', b' ht="0', b' width="0'))
    for match in _HIDING.finditer(xml) if is_worth_a_search else ():
        tag = xml[xml.rfind(b"<", 0, match.start()) : xml.find(b">", match.end())]
        settings = {name: int(value) for name, value in _SETTING.findall(tag)}
        if b"r" in settings:
            rows.append(range(settings[b"r"], settings[b"r"] + 1))
        elif b"min" in settings:
            columns.append(range(settings[b"min"] - 1, settings.get(b"max", 0)))
    return rows, columns


def links_from(
    file: File, package: zipfile.ZipFile, path: str
) -> dict[str | None, tuple[str, str]]:
    """Return the kind and the path of each part that one part leads to, by the link's id."""
    folder, name = posixpath.split(path)
    if (links := f"{folder}/_rels/{name}.rels") not in package.namelist():
        return {}
    return {
        link.get("Id"): (
            link.get("Type", "").rpartition("/")[2],
            posixpath.normpath(posixpath.join(f"/{folder}", link.get("Target", ""))).lstrip("/"),
        )
        for link in parse_xml(file, package.read(links), links)
    }


def unread_in(file: File, package: zipfile.ZipFile, path: str, xml: bytes) -> Iterator[Unread]:
    start, end = xml.find(b"sheetData"), xml.rfind(b"sheetData")
    for match in _UNKNOWN.finditer(xml, start, end):
        if match[1] or match[2]:
            row = _ROW.match(xml, xml.rfind(b"row ", 0, match.start()))
            what = f"content of an unknown kind ({match[1].decode()})" if match[1] else PICTURE
            yield Unread(what, range(int(row[1]), int(row[1]) + 1) if row else _EVERY_ROW)
    for kind, part in links_from(file, package, path).values():
        if kind == "drawing":
            yield from _drawings(file, package, part)
        elif kind not in (*_SHOWING_NOTHING, *_OF_COMMENTS):
            yield Unread(f"embedded part ({kind})", range(0))


def noted_rows(file: File, package: zipfile.ZipFile, path: str) -> list[int]:
    """Excel keeps a copy of each threaded comment among the notes."""
    return [
        int(row)
        for kind, part in links_from(file, package, path).values()
        if kind == "comments"
        for note in parse_xml(file, package.read(part), part).iter("comment")
        for row in re.findall(r"\d{1,9}", note.get("ref", ""))[:1]
    ]


def _drawings(file: File, package: zipfile.ZipFile, path: str) -> Iterator[Unread]:
    for drawing in parse_xml(file, package.read(path), path):
        corners = [drawing.findtext(f".//{corner}/row") or "" for corner in ("from", "to")]
        rows = [int(row) + 1 for row in corners if row.isdecimal()]
        yield Unread(PICTURE, range(rows[0], rows[-1] + 1) if rows else _EVERY_ROW)
