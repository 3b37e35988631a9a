"""The visible sheets of xlsx, xls and ods workbooks."""

from collections.abc import Iterator

from itembank.formats.files import open_package
from itembank.formats.workbooks.sheet import Sheet
from itembank.options import File

_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _XLS))


def sheets(file: File) -> Iterator[Sheet]:
    from itembank.formats.workbooks import ods, xls, xlsx

    if file.data.startswith(_XLS):
        yield from xls.sheets(file)
        return
    with open_package(file) as package:
        layout = ods if "content.xml" in package.namelist() else xlsx
        yield from layout.sheets(file, package)
