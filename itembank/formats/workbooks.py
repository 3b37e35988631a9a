"""The rows of xlsx, xls and ods workbooks, as text."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterable, Iterator

from itembank.formats.files import check_table_size, open_package, refusal
from itembank.options import File

_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_UNCALCULATED = re.compile(
    rb'<c (r="\w+")(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>'
)


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _XLS))


def sheets(file: File) -> Iterator[tuple[str, Iterable[list[str]]]]:
    """The name and the rows of each visible sheet."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    data = file.data
    if data.startswith(_ZIP):
        with open_package(file) as package:
            data = _vetted(file, package) or data
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
                yield sheet.name, ([_cell_text(cell) for cell in row] for row in rows)
    except CalamineError as error:
        raise refusal(file, f"the workbook is damaged or has a password ({error}).") from error


def _vetted(file: File, package: zipfile.ZipFile) -> bytes | None:
    """Check the sheets' extent. If a formula was never calculated, give a copy that says so.

    A stray cell in a far corner would have the reader fill the memory with blanks, and it would
    read such a formula as a blank, which earns nothing.
    """
    changed = {}
    for name in package.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            sheet = package.read(name)
            if corner := _DIMENSION.search(sheet, 0, 8192):
                columns = sum(26**i * (c - 64) for i, c in enumerate(reversed(corner[1])))
                check_table_size(file, int(corner[2]), columns)
            if b"</f>" in sheet:
                mark = rb'<c \1 t="inlineStr"><is><t>#UNCALCULATED</t></is></c>'
                changed[name] = _UNCALCULATED.sub(mark, sheet)
    if not any(b"#UNCALCULATED" in sheet for sheet in changed.values()):
        return None
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
        for name in package.namelist():
            copy.writestr(name, changed.get(name) or package.read(name))
    return buffer.getvalue()


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, dt.date | dt.time):
        return cell.isoformat()
    # An error such as #REF! keeps its text, so that it is never taken for a blank.
    return str(getattr(cell, "value", cell))
