"""An exam for printing, for another system, or as an empty mark sheet."""

import base64
import html
import mimetypes
from collections.abc import Sequence

from itembank import store
from itembank.bank.items.exporting import PACKAGES, write_items
from itembank.domain.exam import Paper
from itembank.domain.item import Item
from itembank.domain.marks import to_marks
from itembank.formats.items.markup import clean
from itembank.formats.saving import Destination
from itembank.formats.sheets import SUFFIXES, table_bytes
from itembank.results.common import Exported
from itembank.results.items import PrintedItem, PrintedPaper
from itembank.store.transaction import Transaction
from itembank.wording import listing


def _with_images(tx: Transaction, paper: Paper) -> list[Item]:
    return [version.item for version in store.items.with_images(tx, paper.versions)]


def export_exam(tx: Transaction, exam: str, to: Destination, cohort: str | None) -> Exported:
    paper = store.exams.paper_named(tx, exam)
    suffix = to.need_suffix((*PACKAGES, *SUFFIXES))
    if suffix in PACKAGES:
        return write_items(_with_images(tx, paper), to, paper.exam)
    rows: list[Sequence[object]] = [["candidate", *paper.codes]]
    if cohort:
        candidates = store.cohorts.candidates(tx, store.cohorts.get(tx, cohort).id)
        rows += [[candidate.code, *[None] * len(paper)] for candidate in candidates]
    return Exported(
        file=to.deliver(table_bytes(suffix, rows, "Marks")),
        summary=f"Wrote an empty mark sheet for {paper.exam} to {to}.",
    )


def printed_paper(tx: Transaction, exam: str) -> PrintedPaper:
    paper = store.exams.paper_named(tx, exam)
    items = _with_images(tx, paper)
    blank = [item.code for item in items if not item.stem]
    return PrintedPaper(
        exam=paper.exam,
        items=tuple(map(_printed, items)),
        notes=(f"The bank has no text for {listing(blank)}.",) if blank else (),
    )


def _printed(item: Item) -> PrintedItem:
    def inline(name: str) -> str | None:
        if name not in item.images:
            return None
        kind = mimetypes.guess_type(name)[0] or "image/png"
        return f"data:{kind};base64,{base64.b64encode(item.images[name]).decode()}"

    def printable(text: str) -> str:
        return clean(text, inline) if item.html else html.escape(text).replace("\n", "<br>")

    return PrintedItem(
        item=item.code,
        max_marks=to_marks(item.max_ticks),
        penalty=to_marks(item.penalty_ticks),
        key=item.key,
        marking=item.marking,
        topic=item.topic,
        stem=printable(item.stem or ""),
        options=tuple(map(printable, item.options)),
    )
