"""The items in a Word document."""

from collections import Counter
from collections.abc import Iterable, Sequence

from itembank.errors import Problems
from itembank.formats.items.naming import with_ids
from itembank.formats.items.word.document import read_blocks
from itembank.formats.items.word.lines import Block, Line, Style
from itembank.formats.items.word.typed.answer_lists import give_answers, parts_of
from itembank.formats.items.word.typed.asides import Asides
from itembank.formats.items.word.typed.dividing import divided
from itembank.formats.items.word.typed.entries import entry_of
from itembank.formats.items.word.typed.keys import doubt_corrected_keys, read_keys
from itembank.formats.items.word.typed.layout import laid_out
from itembank.formats.items.word.typed.matching_sets import doubt_longer_stems, with_shared_options
from itembank.formats.items.word.typed.plain_shapes import held_to_plain_shapes
from itembank.formats.items.word.typed.questions import Question
from itembank.formats.records import ItemsFile
from itembank.options import File, ItemReading
from itembank.wording import fold, listing


def read(file: File, reading: ItemReading, problems: Problems) -> ItemsFile:
    notes: list[str] = []
    ignored = tuple(filter(None, map(fold, reading.ignore)))
    blocks: list[Block] = []
    left_out: list[Block] = []
    for block in read_blocks(file, notes):
        is_ignored = ignored and isinstance(block, Line) and fold(block.text).startswith(ignored)
        (left_out if is_ignored else blocks).append(block)
    questions = _questions(list(laid_out(blocks)), left_out, notes)
    if not questions:
        remedy = "Begin each with its number, as in 1., and each option with its letter."
        raise problems.refuse("no question was found in it.", remedy=remedy)
    read_keys(questions, reading.key_by, problems, notes)
    doubt_corrected_keys(questions, left_out)
    counts = Counter(len(question.options) for question in questions if question.options)
    usual = max(counts, key=lambda options: counts[options], default=0)
    entries = [
        entry_of(file, question, place, usual, notes)
        for question, place in zip(questions, _places(questions), strict=True)
    ]
    entries = held_to_plain_shapes(questions, entries, usual)
    return ItemsFile(file.name, with_ids(entries, notes), notes)


def _questions(blocks: Sequence[Block], left_out: list[Block], notes: list[str]) -> list[Question]:
    questions: list[Question] = []
    explanations: list[Block] = []
    for part in parts_of(blocks):
        before, in_part = divided(list(with_shared_options(part.blocks)))
        doubt_longer_stems(in_part)
        if spare := give_answers(part, in_part):
            notes.append(f"The list of answers has no question for {listing(spare)}.")
        asides = Asides(in_part)
        asides.settle(before)
        questions += [*in_part, *asides.strays] if in_part or questions else []
        left_out += [*asides.left_out, *part.left_out]
        explanations += asides.explanations
    shown = [block for block in left_out if getattr(block, "style", None) is not Style.PAPER_NOTE]
    if shown:
        notes.append(f"Left out, as no part of any question: {_openings(shown)}.")
    if explanations:
        notes.append(f"Taken to explain the answer above it: {_openings(explanations)}.")
    return questions


def _openings(blocks: Iterable[Block]) -> str:
    return listing((f'"{block.opening}"' for block in blocks), 12)


def _places(questions: Sequence[Question]) -> list[str]:
    """Return a name for each, by which the user can find it."""
    times = Counter(question.number for question in questions)
    return [
        f"question {question.number}"
        if question.number is not None and times[question.number] == 1
        else f"question {question.number or 'with no number'} ({place} of {len(questions)})"
        for place, question in enumerate(questions, 1)
    ]
