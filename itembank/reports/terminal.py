"""Results as plain text."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from itembank.reports.document import Alert, Block, Heading, Table
from itembank.reports.views import describe
from itembank.results.common import Result
from itembank.results.sittings import Classification
from itembank.wording import harmless


def notes_of(result: Result) -> tuple[str, ...]:
    imported = result.imported if isinstance(result, Classification) else None
    return tuple(harmless(note) for note in (*(imported.notes if imported else ()), *result.notes))


def as_text(result: Result, width: int | None = None) -> str:
    """The summary and then the notes. With `width`, sentences are wrapped to it."""
    notes = [f"Note: {note}" for note in notes_of(result)]
    blocks: list[Block] = [*describe(result).blocks, *([""] if notes else []), *notes]
    text = "\n".join(line for block in blocks for line in _lines(block, width))
    return harmless(re.sub(r"\n{3,}", "\n\n", text).strip("\n"))


def _lines(block: Block, width: int | None) -> Iterator[str]:
    if isinstance(block, Table):
        yield from ("", *_table(block), "")
    elif isinstance(block, Heading):
        yield from ("", block.text)
    else:
        text = f"FOR THE BOARD: {block.text}" if isinstance(block, Alert) else block
        yield (
            textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
            if width
            else text
        )
        if isinstance(block, Alert):
            yield ""


def _table(table: Table) -> Iterator[str]:
    everything = len(table.rows)
    table = replace(table, rows=table.rows[: table.most_on_screen])
    shown = table.shown
    columns = [
        [column.heading, *(column.text(row).replace("\n", " ") for row in table.rows)]
        for column in shown
    ]
    widths = [max(map(len, cells)) for cells in columns]
    for row in zip(*columns, strict=True):
        cells = zip(row, widths, shown, strict=True)
        yield (
            "  " + "  ".join(c.rjust(w) if k.numeric else c.ljust(w) for c, w, k in cells).rstrip()
        )
    if len(table.rows) < everything:
        yield f"  ... and {everything - len(table.rows):,} more; --output FILE writes them all."
