"""The sheets of xlsx, xls and ods workbooks."""

from collections.abc import Iterator

from itembank.formats.files import open_package
from itembank.formats.workbooks.sheet import Sheet
from itembank.options import File

_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _XLS))


def sheets(file: File, *, in_full: bool) -> Iterator[Sheet]:
    """`in_full` also looks for what only matters to questions, which takes longer."""
    from itembank.formats.workbooks import ods, xls, xlsx

    if file.data.startswith(_XLS):
        yield from xls.sheets(file)
        return
    with open_package(file) as package:
        if "content.xml" in package.namelist():
            yield from ods.sheets(file, package)
        else:
            yield from xlsx.sheets(file, package, in_full=in_full)
