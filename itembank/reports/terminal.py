"""Results as plain text."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from itembank.phrases import PYTHON, Voice, worded
from itembank.reports.document import Alert, Block, Heading, Table
from itembank.reports.views import describe
from itembank.results.common import Result
from itembank.results.sittings import Classification
from itembank.wording import harmless


def notes_of(result: Result, voice: Voice = PYTHON) -> tuple[str, ...]:
    notes = result.notes
    if isinstance(result, Classification) and result.imported:
        notes = (*result.imported.notes, *notes)
    return tuple(harmless(worded(note, voice)) for note in notes)


def as_text(result: Result, width: int | None = None, *, voice: Voice = PYTHON) -> str:
    """The summary and then the notes. With `width`, sentences are wrapped to it."""
    notes = [f"Note: {note}" for note in notes_of(result, voice)]
    blocks: list[Block] = [*describe(result).blocks, "", *notes]
    text = "\n".join(line for block in blocks for line in _lines(block, width, voice))
    return harmless(re.sub(r"\n{3,}", "\n\n", text).strip("\n"))


def _lines(block: Block, width: int | None, voice: Voice) -> list[str]:
    if isinstance(block, Table):
        return ["", *_table(block, voice), ""]
    if isinstance(block, Heading):
        return ["", block.text]
    if isinstance(block, Alert):
        return [_wrapped(f"FOR THE BOARD: {block.text}", width), ""]
    return [_wrapped(worded(block, voice), width)]


def _wrapped(text: str, width: int | None) -> str:
    if not width:
        return text
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)


def _table(table: Table, voice: Voice) -> Iterator[str]:
    everything = len(table.rows)
    table = replace(table, rows=table.rows[: table.most_on_screen])
    shown = table.shown
    columns = [
        [c.heading, *(worded(c.text(row), voice).replace("\n", " ") for row in table.rows)]
        for c in shown
    ]
    widths = [max(map(len, cells)) for cells in columns]
    for row in zip(*columns, strict=True):
        cells = zip(row, widths, shown, strict=True)
        yield (
            "  " + "  ".join(c.rjust(w) if k.numeric else c.ljust(w) for c, w, k in cells).rstrip()
        )
    if len(table.rows) < everything:
        yield f"  ... and {everything - len(table.rows):,} more; {voice.rest_of_table()}."
