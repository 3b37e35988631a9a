"""Text files: their code page, and their rows."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from itembank.errors import BadOption
from itembank.formats.files import MOST_CELL_LENGTH, check_table_size, refusal
from itembank.options import File
from itembank.phrases import Field, joined, phrase

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_LATIN = ("cp1252", "cp1250", "cp1254", "cp1257")
_OTHER_SCRIPTS = (
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
    "cp932",
    "gb18030",
    "cp949",
    "big5",
)
_SAVE_AGAIN = phrase("Save it as CSV UTF-8 or as xlsx, or name its code page with {encoding}.")

_SEPARATORS = (",", ";", "\t")
_SAMPLE = 8000  # characters, from which the separator is told
# A cell that goes on after its closing quotation mark was typed, and no program quoted it.
_TYPED_QUOTE = re.compile(r'(?:^|\t)"(?:[^"\t\n]|"")*+"[^\t\r\n]', re.M)


class Text(NamedTuple):
    text: str
    notes: tuple[str, ...]


def decoded(file: File, encoding: str | None) -> Text:
    page = encoding or _code_page(file)
    try:
        text = file.data.decode(page)
    except LookupError:
        message = phrase("{encoding} must be a code page, such as cp1250, not {}.", page)
        raise BadOption(message) from None
    except UnicodeDecodeError as error:
        if error.end == len(error.object) and "invalid" not in error.reason:
            cause = "the file stops in the middle of a letter, so it was cut short."
            raise refusal(file, cause, "Export or copy it again.") from error
        line = error.object[: error.start].count(b"\n") + 1
        cause = f"line {line} has a byte that is no letter in {page}."
        raise refusal(file, cause, _SAVE_AGAIN) from error
    if page.lower().startswith("utf") or text.isascii():
        return Text(text, ())
    note = phrase(
        "{} was read in the code page {}, with words such as {}. If that is garbled, give "
        "{encoding}.",
        *(file.name, page, _word(text)),
    )
    return Text(text, (note,))


def _code_page(file: File) -> str:
    import chardet

    if file.data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    data = file.data.rstrip(b"\x1a")
    pages = [*_UNICODE, *_LATIN, *_OTHER_SCRIPTS]
    found = chardet.detect(
        data, max_bytes=len(file.data), include_encodings=pages, no_match_encoding=None
    )
    if found["encoding"] is None:
        raise refusal(file, "this is not text in any usual code page.", _SAVE_AGAIN)
    page = codecs.lookup(found["encoding"]).name
    if page in _LATIN:
        if not data.decode(errors="ignore").isascii():  # UTF-8, with a stray byte
            return "utf-8"
        _refuse_if_latin_pages_differ(file, page)
    return page


def _refuse_if_latin_pages_differ(file: File, page: str) -> None:
    """The detector cannot tell them apart, and often takes Turkish (cp1254) for Western."""
    readings: dict[str, str] = {}
    for rival in (page, "cp1252", "cp1254"):
        readings.setdefault(file.data.decode(rival, errors="replace"), rival)
    if len(readings) > 1:
        first, second = list(readings)[:2]
        at = next(n for n, pair in enumerate(zip(first, second, strict=True)) if len(set(pair)) > 1)
        choices = (
            phrase("{} for {}", Field("encoding", rival), _word(text, at))
            for text, rival in readings.items()
        )
        remedy = phrase("Save it as CSV UTF-8, or give {}.", joined(", or ", *choices))
        raise refusal(
            file, "its letters differ between the code pages that it could be in.", remedy
        )


def _word(text: str, at: int | None = None) -> str:
    """The word at a place, or else the first that is not in plain English letters."""
    if at is None:
        at = next(n for n, letter in enumerate(text) if not letter.isascii())
    before, after = (
        re.split(r'[ ,;"\t\r\n]', part) for part in (text[:at][-20:], text[at : at + 20])
    )
    return before[-1] + after[0]


def rows_of(file: File, text: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with its number."""
    check_table_size(file, text.count("\n"), 1)
    text = text.replace("\0", "").rstrip("\x1a")  # DOS programs end a file with Ctrl-Z
    separator = _separator(text)
    typed = separator == "\t" and _TYPED_QUOTE.search(text)
    csv.field_size_limit(MOST_CELL_LENGTH)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if typed else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line, previous, last = 0, 0, 0
    try:
        for line, row in enumerate(reader, 1):
            previous, last = last, len(row)
            yield line, row
    except csv.Error as error:
        cause = f"row {line + 1} has a quotation mark out of place"
        if "field limit" in str(error):
            cause += f", or a cell over the limit of {MOST_CELL_LENGTH:,} characters"
        raise refusal(file, f"{cause}.") from error
    if 1 < last < previous and not text.endswith(("\n", "\r")):
        raise refusal(file, f"the file stops in the middle of row {line}.", "Export it again.")


def _separator(text: str) -> str:
    lines = io.StringIO(text[: 2 * _SAMPLE], newline=None).readlines(_SAMPLE)
    if "," in lines[0] and not any(";" in line or "\t" in line for line in lines):
        return ","
    import clevercsv

    # Long runs of text say nothing of the separator, and slow the detector down.
    sample = re.sub(r"([^,;\t\n\"]{60})[^,;\t\n\"]+", r"\1", "".join(lines))
    dialect = clevercsv.Detector().detect(sample, delimiters=list(_SEPARATORS))
    if dialect is None:  # a tie
        return max(_SEPARATORS, key=lambda each: (each in lines[0], sample.count(each)))
    return str(dialect.delimiter or ",")
