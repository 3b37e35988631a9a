"""Files of items: tables, Moodle XML and QTI 2.1 packages."""

from pathlib import Path

from itembank.errors import Problems
from itembank.formats.files import open_package, read_bytes
from itembank.formats.items import moodle_xml, qti, table
from itembank.records import ItemsFile
from itembank.wording import fold


def read_items(path: Path, sheet: str | None = None) -> ItemsFile:
    data = read_bytes(path)
    problems = Problems(path.name)
    if path.suffix.lower() == ".xml" or data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<?xml"):
        file = moodle_xml.read(path, data, problems)
    elif data.startswith(b"PK") and path.suffix.lower() == ".zip":
        with open_package(path, data) as package:
            file = qti.read(path, package, problems)
    else:
        file = table.read(path, sheet, problems)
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
