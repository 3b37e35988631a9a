"""Tables that only lay questions out, as the lines that they stand for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from string import ascii_uppercase as LETTERS

from itembank.formats.items import table
from itembank.formats.items.word.lines import Block, Cell, Grid, Line, Span, Style, spans_in
from itembank.formats.items.word.typed import labels
from itembank.formats.items.word.typed.vocabulary import (
    ANSWER,
    CLOSING,
    EXPLANATION,
    LETTER,
    OPENING,
    OPTIONS,
    QUESTION,
    RIGHT,
    WRONG,
)

_BARE_LABEL = re.compile(rf"[*+]?{OPENING}?(?:\d{{1,5}}|{LETTER}){CLOSING}?|\W", re.I)
_NAMES = {"Question": rf"(?:test |exam )?{QUESTION}(?:s|i|лар|lar|\s*text|\s*stem)?"}
_NAMES |= {"Answer": ANSWER, "Explanation": EXPLANATION, "Options": OPTIONS}
_RIGHT = "*A"
_VERDICT = re.compile(f"{RIGHT}|{WRONG}", re.I)


def _name_of(cell: Cell) -> str | None:
    """Return what a heading calls the cells below it or beside it."""
    text = cell.text.rstrip(": ")
    names = (name for name, words in _NAMES.items() if re.fullmatch(words, text, re.I))
    field = table.field_named(text) if len(text) < 40 else None
    if field in (*LETTERS, "stem"):
        return "Question" if field == "stem" else field
    return next(names, text if field in table.LABELS else None)


def _after(label: Sequence[Span], blocks: Sequence[Block]) -> list[Block]:
    """Return the blocks, with a label put before the first."""
    first, *others = blocks or [Line([])]
    if isinstance(first, Grid):
        return [Line(label), first, *others]
    return [replace(first, spans=[*label, *first.spans]), *others]


def _as_a_label(cell: Cell) -> list[Span] | None:
    if _BARE_LABEL.fullmatch(cell.text):
        return [*spans_in(cell.blocks), Span(". " if cell.text[-1].isalnum() else " ")]
    name = _name_of(cell)
    return [Span(f"{name}: " if name != "Options" else "\u2022 ")] if name else None


def row_by_row(grid: Grid) -> list[Block]:
    """Return its contents in the order of reading, with each label joined to the cell after it."""
    blocks: list[Block] = []
    for row in grid.rows:
        cells = [cell for cell in row if cell.blocks]
        while cells:
            cell = cells.pop(0)
            label = _as_a_label(cell) if cells else None
            blocks += _after(label, cells.pop(0).blocks) if label else cell.blocks
            if label and len(cells) == 1 and _VERDICT.fullmatch(cells[0].text):
                verdict = Span(f" ({cells.pop().text})")
                if isinstance(last := blocks[-1], Line):
                    blocks[-1] = replace(last, spans=[*last.spans, verdict])
    return blocks


def by_its_headings(grid: Grid) -> list[Block] | None:
    """Return the questions of a table that has a row for each, if its first row says so."""
    headings, *rows = grid.rows
    names = list(map(_name_of, headings))
    if "Answer" in names and not {"A", "Options"} & set(names):
        names = _with_wrong_answers(names, headings)
    if "Question" not in names or not {"A", _RIGHT, "Answer", "Options"} & set(names):
        return None
    if not rows or any(len(row) != len(headings) for row in rows):
        return None
    numbered = enumerate(rows, 1)
    return [block for number, row in numbered for block in _row(number, row, headings, names)]


def _with_wrong_answers(names: list[str | None], headings: Sequence[Cell]) -> list[str | None]:
    """The right answer may stand first, before columns that are all headed alike."""
    start = names.index("Answer")
    words = [re.sub(r"[\W\d]", "", heading.text) for heading in headings[start + 1 :]]
    wrong = len(list(takewhile(lambda word: word == words[0], words)))
    if wrong < 2:
        return names
    return [*names[:start], _RIGHT, *LETTERS[1 : wrong + 1], *names[start + wrong + 1 :]]


def _row(
    number: int, row: Sequence[Cell], headings: Sequence[Cell], names: Sequence[str | None]
) -> Iterator[Block]:
    cells = [column for column in zip(names, headings, row, strict=True) if column[2].blocks]
    if cells and cells[0][2] is row[0] and re.fullmatch(r"\d+\W?", row[0].text):
        cells.pop(0)
    order = ("Question", "Options", _RIGHT, *LETTERS)
    cells.sort(key=lambda column: order.index(column[0]) if column[0] in order else len(order))
    if cells:
        yield Line([Span(f"Question {number}.")], Style.QUESTION)
    for name, heading, cell in cells:
        letter = labels.letter_of(cell.blocks[0])
        has_its_letter = letter and letter.is_sure and name in (letter.letter, f"*{letter.letter}")
        if name == "Question" and "Options" not in names and {"A", _RIGHT} & set(names):
            yield from (
                replace(b, style=Style.QUESTION_TEXT) if isinstance(b, Line) else b
                for b in cell.blocks
            )
        elif name == _RIGHT and has_its_letter:
            yield from _after([Span("*")], cell.blocks)
        elif name in ("Question", "Options") or has_its_letter:
            yield from cell.blocks
        elif name in order:
            yield from _after([Span(f"{name}. ")], cell.blocks)
        else:
            yield from _after([Span(f"{name or heading.text}: ")], cell.blocks)
