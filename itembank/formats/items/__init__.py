"""Files of items: tables, Moodle XML and QTI 2.1 packages."""

from itembank.errors import Problems
from itembank.formats.files import open_package
from itembank.formats.items import moodle_xml, qti, table
from itembank.formats.records import ItemsFile
from itembank.options import File, Reading
from itembank.wording import fold


def read_items(source: File, reading: Reading) -> ItemsFile:
    problems = Problems(source.name)
    if _is_xml(source):
        file = moodle_xml.read(source, problems)
    elif _is_package(source):
        with open_package(source) as package:
            file = qti.read(source, package, problems)
    else:
        file = table.read(source, reading, problems)
    first: dict[str, str] = {}
    for item in file.items:
        if not item.code:
            problems.add("the item has no id.", item.place)
        elif first.setdefault(fold(item.code), item.place) != item.place:
            problems.add(f"item {item.code} is also in {first[fold(item.code)]}.", item.place)
    if not file.items:
        problems.add("it holds no items.")
    problems.raise_any()
    return file


def _is_xml(file: File) -> bool:
    start = file.data.lstrip(b"\xef\xbb\xbf \r\n")
    return file.name.lower().endswith(".xml") or start.startswith((b"<?xml", b"<quiz"))


def _is_package(file: File) -> bool:
    """A zip file that is no workbook."""
    if not file.data.startswith(b"PK\x03\x04"):
        return False
    with open_package(file) as package:
        return not {"[Content_Types].xml", "mimetype"} & set(package.namelist())
