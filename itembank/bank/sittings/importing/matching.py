"""Which column of a file is which item: by id, else by the question's text, else by position."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from fractions import Fraction
from functools import cached_property
from typing import TypeGuard

import numpy as np

from itembank.bank.exams.creating import local_if_numbered
from itembank.bank.items.revisions import Effect, Revision, check_item
from itembank.bank.sittings.importing.spare_columns import (
    NOT_ON_THE_PAPER,
    figures_in,
    looks_like_an_item,
    refuse_a_grid_of_headings,
    texts_in,
    unsure,
)
from itembank.domain.arrays import Ints
from itembank.domain.exam import Paper, maxima_of
from itembank.domain.item import Item, ItemVersion
from itembank.domain.keys import is_true_false, parse_key
from itembank.domain.marks import MOST_MARKS, TICKS, parse_decimal, parse_marks, rounding
from itembank.domain.names import numbered_questions
from itembank.errors import BadOption, Problems
from itembank.formats.items.markup import plain_text, readings, words
from itembank.formats.records import CountsFile, Hint, Question, ResultsFile
from itembank.formats.summaries import Noun, is_summary, settle_it
from itembank.options import Importing
from itembank.phrases import phrase
from itembank.results.sittings import MatchedBy
from itembank.wording import count, fold, listing

Given = ResultsFile | CountsFile
_GIVE_MAXIMA = phrase(
    "If all such items have the same, give {each_out_of}. Otherwise add a row Max marks to the "
    "file. If it is no item, leave it out with {ignore}."
)


@dataclass(frozen=True)
class Matching:
    """For each position: its item, its question in the file, and how the two were paired."""

    exam: str
    paper: Paper | None  # None if the file creates the exam
    revisions: list[Revision]
    questions: list[int]
    how: list[MatchedBy]
    spare: list[int]  # the questions that are no items, if that can be proved

    @cached_property
    def items(self) -> list[Item]:
        return [revision.item for revision in self.revisions]

    @cached_property
    def maxima(self) -> Ints:
        return maxima_of(self.items)

    @property
    def version_ids(self) -> list[int | None]:
        return [revision.old.id if revision.old else None for revision in self.revisions]


def match_exam(file: Given, paper: Paper, problems: Problems) -> Matching:
    """Match the file to an exam that the bank has."""
    recognised, repeats = _recognise(file.questions, paper.versions, problems)
    named = [
        paper.versions[column].code for column, how in recognised.values() if how is MatchedBy.ID
    ]
    paper.check_numbering(named, problems)
    taken = {column for column, _ in recognised.values()}
    spare = [n for n in range(len(file.questions)) if n not in recognised and n not in repeats]
    if len(taken) < len(paper):
        aside = [n for n in spare if _is_typed(file) and not looks_like_an_item(file, n)]
        recognised |= _by_position(file, paper, recognised, aside, problems)
    question_of = {column: (number, how) for number, (column, how) in recognised.items()}
    missing = [code for column, code in enumerate(paper.codes) if column not in question_of]
    if missing:
        problems.add(f"item {listing(missing, 20)} of {paper.exam} is missing from the file.")
    spare = [number for number in spare if number not in recognised]
    for number in spare:
        if not _is_typed(file) or (missing and looks_like_an_item(file, number)):
            heading = file.questions[number].heading
            problems.add(f"it is no item of {paper.exam}.", f"column {heading}", NOT_ON_THE_PAPER)
    # Go on with the columns that did match, so that their problems are reported too.
    columns = sorted(question_of)
    numbers = [question_of[column][0] for column in columns]
    revisions, ways = [], []
    for column in columns:
        version = paper.versions[column]
        number, how = question_of[column]
        revisions.append(_with_key(Revision.keeping(version), file.questions[number], problems))
        ways.append(MatchedBy.POSITION if version.local_to and how is MatchedBy.ID else how)
    return Matching(paper.exam, paper, revisions, numbers, ways, spare)


def match_bank(
    file: Given, exam: str, known: Sequence[ItemVersion], options: Importing, problems: Problems
) -> Matching:
    """Make an exam out of the file, from the bank's items where it has them."""
    kept = set(map(fold, options.keep))
    recognised, _ = _recognise(file.questions, known, problems)
    spare = [
        number
        for number, question in enumerate(file.questions)
        if number not in recognised
        and fold(question.heading) not in kept
        and _is_typed(file)
        and not looks_like_an_item(file, number)
    ]
    numbers = sorted({*range(len(file.questions))} - {*spare})
    codes = {n: (file.questions[n].codes or [f"Q{place}"])[0] for place, n in enumerate(numbers, 1)}
    numbered = numbered_questions(list(codes.values()))
    if len(numbered) == len(numbers) == len(set(numbered.values())):
        numbers.sort(key=lambda number: numbered[codes[number]])
    maxima = _maxima(file, numbers, problems)
    revisions = []
    for number in numbers:
        question, code = file.questions[number], codes[number]
        if number in recognised:
            revisions.append(
                _with_key(Revision.keeping(known[recognised[number][0]]), question, problems)
            )
            continue
        place = f"column {question.heading}"
        if isinstance(file, ResultsFile) and not file.export and fold(question.heading) not in kept:
            stray = numbered and not re.search(r"\d", code) and question.maximum is None
            if stray and _is_typed(file):
                problems.add(*unsure(question))
            if _adds_up(file, number):
                remedy = settle_it(question.heading, Noun.ITEM)
                problems.add("it is the sum of the items before it.", place, remedy)
        stem = plain_text(question.text) if question.text else None
        maximum = maxima.get(number) or _unstated_maximum(file, number, options, problems)
        item = Item(code, maximum, stem=stem)
        check_item(item, place, problems)
        added = Revision(Effect.ADDED, item, local_to=None if question.codes else exam)
        revisions.append(_with_key(added, question, problems))
    if not revisions:
        raise problems.refuse("no column holds marks.")
    if (
        _is_typed(file)
        and kept.isdisjoint(fold(q.heading) for q in file.questions)
        and not recognised
    ):
        refuse_a_grid_of_headings([revision.item for revision in revisions], problems)
    revisions = local_if_numbered(revisions, exam)
    how = [recognised[number][1] if number in recognised else MatchedBy.NEW for number in numbers]
    return Matching(exam, None, revisions, numbers, how, spare)


def _recognise(
    questions: Sequence[Question], versions: Sequence[ItemVersion], problems: Problems
) -> tuple[dict[int, tuple[int, MatchedBy]], list[int]]:
    """The questions that name an item by id or by text, with its place; and the repeats."""
    by_code = {fold(version.code): place for place, version in enumerate(versions)}
    texts = _Texts(versions) if any(question.text for question in questions) else None
    recognised: dict[int, tuple[int, MatchedBy]] = {}
    first: dict[object, int] = {}
    repeats = []
    for number, question in enumerate(questions):
        named = [by_code[fold(code)] for code in question.codes if fold(code) in by_code]
        place = named[0] if named else None
        if place is None and texts:
            place = texts.find(question.text)
        identity: int | str | None = place
        if place is None and question.codes and question.hint is Hint.NONE:
            identity = fold(question.codes[0])
        if identity is not None and first.setdefault(identity, number) != number:
            repeats.append(number)
            other = questions[first[identity]].heading
            problems.add(f"this item is also in column {other}.", f"column {question.heading}")
        elif place is not None:
            recognised[number] = place, MatchedBy.ID if named else MatchedBy.TEXT
    return recognised, repeats


class _Texts:
    """Items by their stems. An export's text may go on, with an instruction or the options."""

    _START = 12

    def __init__(self, versions: Sequence[ItemVersion]) -> None:
        self.versions = versions
        self.stems: dict[str, list[tuple[str, int]]] = {}
        for place, version in enumerate(versions):
            if stem := fold(words(version.item.question, version.item)):
                self.stems.setdefault(stem[: self._START], []).append((stem, place))

    def find(self, text: str | None) -> int | None:
        for reading in readings(text or ""):
            starts = (self.stems.get(reading[:size], []) for size in range(1, self._START + 1))
            fits = {
                place: (len(stem), self._options_in(place, reading[len(stem) :]))
                for candidates in starts
                for stem, place in candidates
                if reading.startswith(stem) and _ends(reading, stem)
            }
            best = [place for place, fit in fits.items() if fit == max(fits.values())]
            if len(best) == 1 and fits[best[0]][1] >= 0:
                return best[0]
        return None

    def _options_in(self, place: int, rest: str) -> int:
        """How many of the item's options follow the stem; -1 if a list follows with few of them."""
        item = self.versions[place].item
        options = [fold(words(option, item)) for option in item.options if option]
        listed = sum(option in rest for option in options)
        return -1 if rest.startswith(":") and ";" in rest and 2 * listed < len(options) else listed


def _ends(text: str, stem: str) -> bool:
    """Whether the stem is whole sentences of the text, and not the start of a longer one."""
    return stem[-1] in ".?:!" or text[len(stem) :][:1] in ("", ":", ".", "?")


def _by_position(
    file: Given,
    paper: Paper,
    recognised: Mapping[int, tuple[int, MatchedBy]],
    aside: Sequence[int],
    problems: Problems,
) -> dict[int, tuple[int, MatchedBy]]:
    """Positions serve only if they cover the paper and contradict nothing already matched."""
    if isinstance(file, ResultsFile) and file.export:
        places = dict(enumerate(range(len(file.questions)))) if file.in_order else {}
    else:
        codes = {q.codes[0]: n for n, q in enumerate(file.questions) if n not in aside}
        places = {codes[code]: n - 1 for code, n in numbered_questions(list(codes)).items()}
    if sorted(places.values()) != list(range(len(paper))):
        if places and not recognised:
            cause = f"it has {count(len(places), 'question')}, and {paper.exam} has {len(paper)}."
            raise problems.refuse(cause)
        return {}
    if any(places.get(number) != column for number, (column, _) in recognised.items()):
        return {}
    for number, column in places.items():
        item, question = paper.versions[column].item, file.questions[number]
        stem = fold(words(item.question, item))[:300]
        text = fold(plain_text(question.text or ""))
        if stem and text and SequenceMatcher(None, stem, text[: len(stem)], False).ratio() < 0.6:
            cause = f"its text is not that of item {item.code}, which stands in its place."
            problems.add(cause, f"column {question.heading}")
    return {n: (column, MatchedBy.POSITION) for n, column in places.items() if n not in recognised}


def _with_key(revision: Revision, question: Question, problems: Problems) -> Revision:
    """A key in the file fills in an unknown one, and must agree with a known one."""
    item, place = revision.item, f"column {question.heading}"
    key = parse_key(question.key or "", true_false=is_true_false(item.options))
    if key and not item.key and not item.kind:
        item = replace(item, key=key)
        check_item(item, place, problems)
        return replace(revision, item=item, effect=Effect.KEYED if revision.old else Effect.ADDED)
    if key and item.key and key != item.key and key not in item.key.split("|"):
        problems.add(
            f"the file's key is {key}, but the key of item {revision.name} is {item.key}.",
            place,
            phrase(
                "Check that this is the right paper and key version, or correct the key with "
                "{add_items()}."
            ),
        )
    return revision


def _is_typed(file: Given) -> TypeGuard[ResultsFile]:
    """A wide table, in which a column may be anything."""
    return isinstance(file, ResultsFile) and not file.export and file.lines is None


def _adds_up(file: ResultsFile, number: int) -> bool:
    """Whether a column is a subtotal, in its maximum and in every row."""
    if not (rest := file.questions[number].maximum):
        return False
    start = number
    while start and rest > 0:
        start, rest = start - 1, rest - (file.questions[start - 1].maximum or 1)
    if (
        rest
        or number - start < 2
        or (len(file.scripts) < 3 and not is_summary(file.questions[number].heading))
    ):
        return False
    marks = np.nan_to_num(figures_in(file, range(start, number + 1)))
    return bool(np.allclose(marks[:, :-1].sum(axis=1), marks[:, -1]))


def _unstated_maximum(file: Given, number: int, options: Importing, problems: Problems) -> int:
    if options.each_out_of is not None:
        if not (ticks := parse_marks(str(options.each_out_of))) or ticks < 0:
            raise BadOption(phrase("{each_out_of} must be a number of marks above 0."))
        return ticks
    if isinstance(file, CountsFile) or options.cells == "answers":
        return TICKS
    figures = {parse_decimal(text) or 0 for text in texts_in(file, number)}
    # What is below 0 is reported cell by cell, since it may be a code for a blank.
    if others := sorted(figure for figure in figures if figure > 0 and figure != 1):
        problems.add(
            f"this new item has marks such as {listing(others[-3:])}, and its maximum is not "
            "known.",
            f"column {file.questions[number].heading}",
            _GIVE_MAXIMA,
        )
        return MOST_MARKS * TICKS  # so that its marks are not each reported as too high
    return TICKS


def _maxima(file: Given, numbers: Sequence[int], problems: Problems) -> dict[int, int | None]:
    """The maxima in the headings. Moodle's may have been rescaled to the grade, and rounded."""
    shown = {n: maximum for n in numbers if (maximum := file.questions[n].maximum)}
    grade = file.grade if isinstance(file, ResultsFile) and file.in_order else None
    if not grade or not shown or sum(shown.values()) == grade:
        return {number: parse_marks(str(maximum)) for number, maximum in shown.items()}
    marks = {number: round(maximum / min(shown.values())) for number, maximum in shown.items()}
    scale = Fraction(grade) / sum(marks.values())
    if any(abs(marks[n] * scale - Fraction(shown[n])) > rounding(shown[n]) for n in shown):
        raise problems.refuse(
            "its marks were rescaled and rounded, and the items' own maxima are not known.",
            remedy=phrase("Give their max_marks with {add_exam()} first."),
        )
    return {number: mark * TICKS for number, mark in marks.items()}
