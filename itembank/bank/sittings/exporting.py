"""A sitting's marks after corrections, or its answers as they were given, as a table."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from itembank import store
from itembank.bank.lookup import choose_sitting
from itembank.domain.correction import in_force
from itembank.domain.examiner import by_response
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS, parse_decimal, to_marks
from itembank.domain.responses import Counts
from itembank.errors import NotFound
from itembank.formats.saving import Destination
from itembank.formats.sheets import SUFFIXES, table_bytes
from itembank.options import SittingChoice
from itembank.results.common import Exported
from itembank.store.transaction import Transaction
from itembank.wording import count


def export_marks(
    tx: Transaction, which: SittingChoice, to: Destination, long: bool, answers: bool
) -> Exported:
    suffix = to.need_suffix(SUFFIXES)
    marked = store.sittings.marked(tx, choose_sitting(tx, which), answers=long or answers)
    if isinstance(counts := marked.imported, Counts):
        figures = counts.successes.tolist(), counts.failures.tolist()
        by_item = [
            ("item", "successes", "failures"),
            *zip(marked.paper.codes, *figures, strict=True),
        ]
        return Exported(
            file=to.deliver(table_bytes(suffix, by_item, "Counts")),
            summary=f"Wrote the counts of {marked.sitting} to {to}.",
        )
    if answers and marked.responses.answers is None:
        raise NotFound(f"{marked.sitting} has marks, but no stored answers.")
    rows = _long(marked) if long else _wide(marked, answers)
    note = "Corrections are applied: dropped items and candidates set aside are left out."
    return Exported(
        file=to.deliver(table_bytes(suffix, rows, "Marks")),
        summary=f"Wrote {count(len(marked.responses), 'candidate')} of {marked.sitting} to {to}.",
        notes=(note,) if marked.corrections else (),
    )


def export_examiner_marks(tx: Transaction, which: SittingChoice, to: Destination) -> Exported:
    """As they were given, in a table that an import reads back."""
    suffix = to.need_suffix(SUFFIXES)
    marked = store.sittings.marked(tx, choose_sitting(tx, which))
    given = () if isinstance(marked.imported, Counts) else marked.imported.examiner_marks
    if not given:
        raise NotFound(f"{marked.sitting} has no examiners' marks.")
    domains = list(dict.fromkeys(name for mark in given for name, _ in mark.domains))
    facts, codes = ("grade", "circuit", "site", "comment"), marked.paper.codes
    rows: list[Sequence[object]] = [["candidate", "item", "examiner", "marks", *facts, *domains]]
    # Only a name tells two markers of one answer apart.
    names = {
        id(mark): f"unnamed {number}"
        for markings in by_response(given).values()
        if markings[1:]
        for number, mark in enumerate(markings, 1)
    }
    for mark in given:
        examiner = "agreed" if mark.agreed else mark.examiner or names.get(id(mark))
        rated = (dict(mark.domains).get(name, "") for name in domains)
        rows.append(
            [
                *(mark.candidate, codes[mark.column], examiner),
                to_marks(mark.ticks),
                *(getattr(mark, fact) for fact in facts),
                *(text if (n := parse_decimal(text)) is None else float(n) for text in rated),
            ]
        )
    note = "The file does not have this sitting's corrections."
    return Exported(
        file=to.deliver(table_bytes(suffix, rows, "Marks")),
        summary=f"Wrote {count(len(given), 'mark')} of {marked.sitting}, as given, to {to}.",
        notes=(note,) if in_force(marked.corrections) else (),
    )


def _wide(marked: MarkedSitting, answers: bool) -> Iterator[Sequence[object]]:
    """An unanswered item is 0. One that was not presented is blank, which R reads as NA."""
    responses = marked.responses
    columns = np.flatnonzero(~marked.dropped).tolist()
    yield ["candidate", *compress(marked.paper.codes, ~marked.dropped)]
    for row, candidate in enumerate(responses.candidates):
        earned = responses.ticks[row] / TICKS
        cells: list[object] = np.where(responses.presented[row], earned, np.array(None)).tolist()
        if answers and responses.answers:
            # An item that is marked by hand has no letters, and keeps its mark.
            given = zip(responses.answers.row(row), responses.answered[row], cells, strict=True)
            cells = [answer or (mark if answered else None) for answer, answered, mark in given]
        yield [candidate, *(cells[column] for column in columns)]
    for candidate in responses.absent:
        yield [candidate, *[None] * len(columns)]


def _long(marked: MarkedSitting) -> Iterator[Sequence[object]]:
    responses, codes = marked.responses, marked.paper.codes
    columns = np.flatnonzero(~marked.dropped).tolist()
    yield ["candidate", "item", "marks", "answer", "status"]
    for row, candidate in enumerate(responses.candidates):
        earned = (responses.ticks[row] / TICKS).tolist()
        given = responses.answers.row(row) if responses.answers else [None] * len(codes)
        for column in columns:
            if not responses.presented[row, column]:
                yield [candidate, codes[column], None, None, "not presented"]
                continue
            answered = responses.answered[row, column] or earned[column]
            status = "answered" if answered else "unanswered"
            yield [candidate, codes[column], earned[column], given[column], status]
    for candidate in responses.absent:
        for column in columns:
            yield [candidate, codes[column], None, None, "absent"]
