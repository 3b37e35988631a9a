"""An exam as a Word document for candidates, and its key."""

from collections.abc import Sequence

from docx.enum.text import WD_BREAK
from docx.shared import Cm, Pt

from itembank.domain.exam import Exam, cover_facts
from itembank.domain.item import Item, marking_in_words, worth_in_words
from itembank.domain.keys import key_in_words
from itembank.domain.marks import to_marks
from itembank.formats.items.word.document import PAPER_NOTE
from itembank.formats.items.word.writing import Document
from itembank.wording import marks

_ROOM_FOR_AN_ANSWER = Cm(4)


def write_paper(exam: Exam, items: Sequence[Item]) -> bytes:
    document = Document(exam.title or exam.code)
    document.line(exam.title or exam.code, "Title").paragraph_format.space_before = Cm(3)
    for fact in (*cover_facts(exam, items), "Candidate number: " + "_" * 24):
        document.line(fact, "Heading 2").paragraph_format.space_before = Pt(14)
    if exam.instructions:
        document.line("Instructions", "Heading 1")
        for line in exam.instructions.splitlines():
            document.line(line, PAPER_NOTE).paragraph_format.left_indent = 0
    document.line("").add_run().add_break(WD_BREAK.PAGE)
    for number, item in enumerate(items, 1):
        document.question(number, item, labelled=False)
        note = document.line(worth_in_words(item), PAPER_NOTE)
        if not (item.options or item.key):
            note.paragraph_format.space_after = _ROOM_FOR_AN_ANSWER
    document.line("End of the paper.", "Heading 2")
    return document.saved()


def write_key(exam: Exam, items: Sequence[Item]) -> bytes:
    document = Document(f"Key to {exam.code}")
    document.line(f"Key to {exam.title or exam.code}", "Title")
    document.line("Not for candidates.", "Heading 2")
    rows = [
        (
            str(number),
            item.code,
            key_in_words(item.key),
            marks(to_marks(item.max_ticks)),
            marking_in_words(item),
        )
        for number, item in enumerate(items, 1)
    ]
    document.table([("Question", "Item", "Key", "Marks", "Marking"), *rows])
    for number, item in enumerate(items, 1):
        if item.explanation:
            document.settle()
            document.passage(f"{number}.\t", item.explanation, item, "Question")
    return document.saved()
