"""Getting items, exams and marks out again."""

import base64
import html
import mimetypes
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from itembank.bank.lookup import choose_sitting, get_cohort
from itembank.bank.marked import Marked, load_marked
from itembank.bank.papers import Version, every_item, get_paper, with_images
from itembank.bank.responses import Counts, candidate_ids
from itembank.errors import ItembankError
from itembank.formats.files import check_writable, file_errors, save
from itembank.formats.items import moodle_xml, qti_package, table
from itembank.formats.items.markup import clean
from itembank.formats.sheets import SUFFIXES, check_suffix, write_table
from itembank.marks import TICKS, to_marks
from itembank.options import Sitting
from itembank.records import Item
from itembank.results.common import Done
from itembank.results.items import PrintedItem, PrintedPaper
from itembank.store.work import Work
from itembank.wording import count, listing

_PACKAGES = (".xml", ".zip")


def export_items(work: Work, path: Path) -> Done:
    named = [replace(v, item=replace(v.item, code=v.name)) for v in every_item(work).values()]
    return _write_items(work, named, path, "Items")


def export_exam(work: Work, exam: str, path: Path, cohort: str | None) -> Done:
    """Moodle XML, a QTI package, or an empty mark sheet."""
    paper = get_paper(work, exam)
    if check_suffix(path, (*_PACKAGES, *SUFFIXES, ".html")) in _PACKAGES:
        return _write_items(work, paper.versions, path, paper.exam)
    codes = candidate_ids(work, get_cohort(work, cohort).id) if cohort else {}
    write_table(
        path,
        [["candidate", *paper.codes], *([code, *[None] * len(paper)] for code in codes)],
        "Marks",
    )
    return Done(summary=f"Wrote an empty mark sheet for {paper.exam} to {path}.")


def _write_items(work: Work, versions: Sequence[Version], path: Path, title: str) -> Done:
    suffix = check_suffix(path, (*SUFFIXES, *_PACKAGES))
    notes = []
    items = [version.item for version in with_images(work, versions)]
    check_writable(path)
    if suffix in SUFFIXES:
        rows, pictures = table.rows(items, f"{path.stem}_images")
        for name, data in pictures.items():
            with file_errors(path.parent / name, "written"):
                (path.parent / name).parent.mkdir(parents=True, exist_ok=True)
            save(path.parent / name, data)
        write_table(path, rows, title)
        notes += ["Keep the folder of pictures beside the table."] if pictures else []
    else:
        data, differ = (
            moodle_xml.write(items) if suffix == ".xml" else qti_package.write(items, title)
        )
        save(path, data)
        if differ:
            notes.append(f"Another system will not mark these as the bank does: {listing(differ)}.")
        plug_in = [
            i.code for i in items if moodle_xml.question_type(i) == moodle_xml.ALL_OR_NOTHING
        ]
        if plug_in and suffix == ".xml":
            notes.append(
                f"Moodle needs its all-or-nothing multiple choice plug-in for {listing(plug_in)}."
            )
    return Done(summary=f"Wrote {count(len(items), 'item')} to {path}.", notes=tuple(notes))


def printed_paper(work: Work, exam: str) -> PrintedPaper:
    paper = get_paper(work, exam)
    items = [version.item for version in with_images(work, paper.versions)]
    blank = [item.code for item in items if not item.stem]
    return PrintedPaper(
        exam=paper.exam,
        items=tuple(
            PrintedItem(
                item=item.code,
                max_marks=to_marks(item.max_ticks or 0),
                penalty=to_marks(item.penalty_ticks or 0),
                key=item.key,
                marking=item.marking or "all",
                topic=item.topic,
                stem=_printable(item.stem or "", item),
                options=tuple(_printable(option, item) for option in item.options or ()),
            )
            for item in items
        ),
        notes=(f"The bank has no text for {listing(blank)}.",) if blank else (),
    )


def _printable(text: str, item: Item) -> str:
    def inline(name: str) -> str | None:
        if (data := (item.images or {}).get(name)) is None:
            return None
        kind = mimetypes.guess_type(name)[0] or "image/png"
        return f"data:{kind};base64,{base64.b64encode(data).decode()}"

    return clean(text, inline) if item.html else html.escape(text).replace("\n", "<br>")


def export_marks(work: Work, which: Sitting, path: Path, long: bool, answers: bool) -> Done:
    """The marks after corrections, or the answers as they were given."""
    marked = load_marked(work, choose_sitting(work, which), answers=long or answers)
    if isinstance(counts := marked.imported, Counts):
        rows = zip(
            marked.paper.codes, counts.successes.tolist(), counts.failures.tolist(), strict=True
        )
        write_table(path, [("item", "successes", "failures"), *rows], "Counts")
        return Done(summary=f"Wrote the counts of {marked.sitting} to {path}.")
    if answers and marked.responses.answers is None:
        raise ItembankError(f"{marked.sitting} has marks, but no stored answers.")
    write_table(path, _long(marked) if long else _wide(marked, answers), "Marks")
    note = "Corrections are applied: dropped items and candidates set aside are left out."
    return Done(
        summary=f"Wrote {count(len(marked.responses), 'candidate')} of {marked.sitting} to {path}.",
        notes=(note,) if marked.amendments else (),
    )


def _wide(marked: Marked, answers: bool) -> Iterator[Sequence[object]]:
    """An unanswered item is 0. One that was not presented is blank, which R reads as NA."""
    responses = marked.responses
    columns = np.flatnonzero(marked.kept).tolist()
    yield ["candidate", *(marked.paper.codes[column] for column in columns)]
    for row, candidate in enumerate(responses.candidates):
        cells: list[object] = np.where(
            responses.presented[row], responses.ticks[row] / TICKS, np.array(None)
        ).tolist()
        if answers and responses.answers:
            # An item that is marked by hand has no letters, and keeps its mark.
            given = zip(responses.answers.row(row), responses.answered[row], cells, strict=True)
            cells = [answer or (mark if answered else None) for answer, answered, mark in given]
        yield [candidate, *(cells[column] for column in columns)]
    yield from ([candidate, *[None] * len(columns)] for candidate in responses.absent)


def _long(marked: Marked) -> Iterator[Sequence[object]]:
    responses = marked.responses
    columns = np.flatnonzero(marked.kept).tolist()
    codes = marked.paper.codes
    yield ["candidate", "item", "marks", "answer", "status"]
    for row, candidate in enumerate(responses.candidates):
        marks = (responses.ticks[row] / TICKS).tolist()
        given = responses.answers and responses.answers.row(row)
        for column in columns:
            if not responses.presented[row, column]:
                yield [candidate, codes[column], None, None, "not presented"]
            else:
                status = (
                    "answered" if responses.answered[row, column] or marks[column] else "unanswered"
                )
                yield [
                    candidate,
                    codes[column],
                    marks[column],
                    given[column] if given else None,
                    status,
                ]
    yield from (
        [c, codes[column], None, None, "absent"] for c in responses.absent for column in columns
    )
