"""Kinds of file that people bring and itembank does not read, so that a refusal can name them."""

import re

from itembank.formats.files import open_package, refusal
from itembank.options import File

_BY_START = {
    rb"%PDF": "a PDF document",
    rb"\{\\rtf": "a document in rich text",
    rb"\$FL[23]": "an SPSS data file",
    rb"<stata_dta>": "a Stata data file",
    rb"\x1f\x8b|RD[AX]\d\n|7z\xbc\xaf|Rar!": "a compressed archive, or R's own data",
    rb"SQLite format 3": "a database",
    rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*": "a picture",
    rb"\s*(?i:<!doctype html|<html|<table)": "a web page",
    rb"\s*<\?xml": "an XML document",
    rb'\s*(\[\s*)*\{\s*"|\s*\[\s*\[': "a JSON document",
    rb"(?s:.{0,2000}?)\n[A-Z][.)] [^\n]+\nANSWER: ?[A-Z]\s": "a file of Aiken questions",
    rb"(\s*(//|\$CATEGORY:)[^\n]*\n)*\s*::[^\n]*::": "a file of GIFT questions",
}
_BY_MEMBER = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "xl/workbook.bin": "a binary workbook (xlsb)",
    "Index/Document.iwa": "a document of Apple's Numbers or Pages",
}


def refuse_foreign(file: File) -> None:
    if kind := _kind(file):
        raise refusal(
            file,
            f"this is {kind}, which is not read here.",
            "Save or export its table as xlsx or CSV.",
        )


def _kind(file: File) -> str | None:
    if file.data.startswith(b"PK\x03\x04"):
        with open_package(file) as package:
            members = set(package.namelist())
        if members & {"xl/workbook.xml", "content.xml"}:
            return None
        return next((kind for name, kind in _BY_MEMBER.items() if name in members), "a zip archive")
    start = file.data[:4000].removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((kind for pattern, kind in _BY_START.items() if re.match(pattern, start)), None)
