"""The answers that follow a paper, or a part of it, as a list or a table."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from itembank.formats.items.word.lines import Block, Cell, Grid, Line, Span, lines_in
from itembank.formats.items.word.typed import labels
from itembank.formats.items.word.typed.options import lettered_runs
from itembank.formats.items.word.typed.questions import Question
from itembank.formats.items.word.typed.vocabulary import (
    AND,
    ANSWER,
    CLOSING,
    COLON,
    COMMA,
    DASH,
    LETTER,
    OPENING,
    QUESTION,
    SHUTTING,
)

_MOST_BEFORE_THE_FIRST = 3  # headings, between a list's title and its first answer
_LETTERS = rf"{LETTER}(?:(?:{COMMA} ?|/| or | {AND} )[A-H]\b|(?-i:[A-H]))*"
_PAIR = re.compile(
    rf"\s*(?:{QUESTION}\W*)?(\d{{1,5}})\s*(?:{CLOSING}|{DASH}|[=\u2192])*\s*"
    rf"{OPENING}?({_LETTERS})(?![^\W\d]){SHUTTING}?(?:[\s.|]|{COMMA})*",
    re.I,
)
_SERIES = re.compile(rf"\s*(\d+)\s*(?:{DASH}+|~)\s*(\d+)[\s.:\uff1a\u3001]*((?:[A-H] ?)+)\s*")
_NUMBERED = re.compile(
    rf"\s*(?:{QUESTION}\W*)?(\d{{1,5}})\s*(?:{CLOSING}|{DASH}|[=\u2192])+\s+", re.I
)
_ONLY_A_LABEL = re.compile(rf"[^.?:]{{1,40}}{COLON}\s*")
_BARE_NUMBER = re.compile(rf"(?:{QUESTION}\W*)?(\d{{1,5}})\W?", re.I)
_ONLY_LETTERS = re.compile(rf"{OPENING}?{_LETTERS}\W?|true|false", re.I)
_BEGINS_WITH_A_LETTER = re.compile(rf"{OPENING}?{_LETTERS}\s*(?:{CLOSING}|{DASH}|$)", re.I)
_LEADING_TITLE = re.compile(
    rf"^\s*{ANSWER}\s*{COLON}(?=\s*(?:\d+\W+{LETTER}\W+\d+\W|{QUESTION}\W*\d+\W))", re.I
)
_ONLY_A_TITLE = re.compile(r"\W*(?:answer key|answers|solutions)\W*(?:\(.*\))?\s*", re.I)
_TITLE = re.compile(rf"\b(?:{ANSWER}|solutions|keys)\b|\u7b54\u6848", re.I)


class Answer(NamedTuple):
    number: int
    line: Line
    explanation: list[Block]


@dataclass
class Part:
    """Some questions, and any answers that follow them."""

    blocks: list[Block] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    left_out: list[Block] = field(default_factory=list)


def parts_of(blocks: Sequence[Block]) -> Iterator[Part]:
    part, at, last_number = Part(), 0, None
    while at < len(blocks):
        if last_number is not None and (end := _take_answers(blocks, at, last_number, part)):
            yield part
            part, at, last_number = Part(), end, None
            continue
        if (number := labels.number_of(blocks[at])) and number.is_sure:
            last_number = number.value
        part.blocks.append(blocks[at])
        at += 1
    yield part


def _is_a_title(block: Block) -> bool:
    if not isinstance(block, Line) or labels.is_an_answer(block) or labels.number_of(block):
        return False
    letter = labels.letter_of(block)
    is_an_option = letter and letter.is_sure
    return len(block.text) < 80 and not is_an_option and bool(_TITLE.search(block.text))


def _take_answers(blocks: Sequence[Block], start: int, last_number: int, part: Part) -> int | None:
    """Give the part any list of answers that begins here, and return where that ends."""
    has_a_title = _is_a_title(blocks[start])
    if not has_a_title and not answers_in(blocks[start]):
        return None
    answers: list[Answer] = []
    passed: list[Block] = []
    end = start
    for at in range(start, len(blocks)):
        block = blocks[at]
        if listed := answers_in(block) or (_explained(blocks, at) if has_a_title else []):
            answers += listed
        elif has_a_title and answers and (worded := _in_words(blocks, at, answers, last_number)):
            answers.append(worded)
        elif (number := labels.number_of(block)) and number.is_sure:
            break
        elif answers and has_a_title and not _heads_a_section(blocks, at):
            answers[-1].explanation.append(block)
        elif at - end <= _MOST_BEFORE_THE_FIRST:
            passed.append(block)
            continue
        else:
            break
        end, part_left_out = at + 1, list(passed)
    numbers = [answer.number for answer in answers]
    if not answers or numbers[0] > last_number or not (has_a_title or last_number in numbers):
        return None
    part.answers, part.left_out = answers, part_left_out[has_a_title:]
    return end


def _in_words(
    blocks: Sequence[Block], at: int, so_far: Sequence[Answer], last_number: int
) -> Answer | None:
    """Return the answer to a later question, which a list may give in words after its letters."""
    line = blocks[at]
    numbered = _NUMBERED.match(line.text) if isinstance(line, Line) else None
    if not (isinstance(line, Line) and numbered) or any(lettered_runs(blocks[at : at + 4])):
        return None
    goes_on = so_far[-1].number + 1 == int(numbered[1]) <= last_number
    return Answer(int(numbered[1]), line.part(numbered.end()), []) if goes_on else None


def _heads_a_section(blocks: Sequence[Block], at: int) -> bool:
    following = (labels.number_of(block) for block in blocks[at + 1 : at + 2])
    starts_again = any(number and number.value == 1 for number in following)
    is_a_label = bool(_ONLY_A_LABEL.fullmatch(getattr(blocks[at], "text", ""))) and any(
        _NUMBERED.match(line.text) for line in lines_in(blocks[at + 1 : at + 2])
    )
    is_short = labels.is_short(blocks[at])
    return labels.is_a_heading(blocks[at]) or is_a_label or (starts_again and is_short)


def _answer(number: int, text: str, lost: tuple[str, ...] = ()) -> Answer:
    return Answer(number, Line([Span(text)], lost=lost), [])


def answers_in(block: Block) -> list[Answer]:
    """Return its answers, if it has nothing else."""
    if isinstance(block, Grid):
        return _in_a_table(block)
    text = _LEADING_TITLE.sub("", block.unstruck)
    if not text[:12].strip() or not any(map(str.isdecimal, text[:16])):
        return []
    if not _SERIES.sub("", text):
        series = [
            (int(a), int(z), letters.replace(" ", "")) for a, z, letters in _SERIES.findall(text)
        ]
        if all(last - first + 1 == len(letters) for first, last, letters in series):
            return [
                _answer(*numbered)
                for first, _, letters in series
                for numbered in enumerate(letters, first)
            ]
    if not _PAIR.match(text) or _PAIR.sub("", text):
        return []
    return [_answer(int(number), letters, block.lost) for number, letters in _PAIR.findall(text)]


def _in_a_table(grid: Grid) -> list[Answer]:
    """Each cell may hold a pair, or each number may have its answer beside it or below it."""
    pairs = [answers_in(line) for line in lines_in([grid])]
    if 2 * sum(map(bool, pairs)) > len(pairs):
        return [answer for answers in pairs for answer in answers]
    beside: list[Answer] = []
    below: list[Answer] = []
    for down, row in enumerate(grid.rows):
        under = grid.rows[down + 1] if down + 1 < len(grid.rows) else []
        for across, cell in enumerate(row):
            if not (number := _BARE_NUMBER.fullmatch(cell.text)):
                continue
            for candidates, others in (
                (beside, row[across + 1 :]),
                (below, under[across : across + 1]),
            ):
                lines = list(lines_in(others[0].blocks)) if others else []
                if len(lines) == 1 and _ONLY_LETTERS.fullmatch(lines[0].unstruck.strip()):
                    is_the_rest = not any(_BARE_NUMBER.fullmatch(other.text) for other in others)
                    candidates += _with_the_rest(int(number[1]), lines[0], others[1:] * is_the_rest)
    answers = max(beside, below, key=len)
    return answers if len(answers) > 1 else []


def _with_the_rest(number: int, answer: Line, cells: Sequence[Cell]) -> list[Answer]:
    """A row's other cells explain its answer, unless they give one too."""
    again = [cell for cell in cells if _ONLY_LETTERS.fullmatch(cell.text)]
    notes = [block for cell in cells if cell not in again for block in cell.blocks]
    return [Answer(number, answer, notes), *(_answer(number, cell.text) for cell in again)]


def _explained(blocks: Sequence[Block], at: int) -> list[Answer]:
    """Return the answer in a line that says more than its letter, unless options follow it."""
    line, number = blocks[at], labels.number_of(blocks[at])
    if not (isinstance(line, Line) and number and number.is_sure and number.value):
        return []
    rest = line.part(number.end)
    if (label := labels.label_of(rest)) and label.field == labels.KEY:
        return [Answer(number.value, rest.part(label.start), [])]
    run = next(lettered_runs(blocks[at : at + 4]), None)
    is_an_answer = _BEGINS_WITH_A_LETTER.match(rest.text) and run is None
    return [Answer(number.value, rest, [])] if is_an_answer else []


def _keeps_the_papers_order(part: Part) -> bool:
    """Return whether each heading in a list of answers is found among the questions, in order."""
    headings = [_words(line) for line in lines_in(part.blocks) if _may_head(line)]
    places = []
    for words in filter(None, map(_words, lines_in(part.left_out))):
        alike = (
            at
            for at, heading in enumerate(headings)
            if heading[:2] == words[:2] or set(words) <= set(heading)
        )
        if (place := next(alike, None)) is None:
            return False
        places.append(place)
    return places == sorted(places)


def _may_head(line: Line) -> bool:
    letter = labels.letter_of(line)
    return labels.is_titled(line) or not (labels.number_of(line) or (letter and letter.is_sure))


def _words(line: Line) -> list[str]:
    return re.findall(r"\w+", _TITLE.sub("", line.text[:200]).lower())


def give_answers(part: Part, questions: Sequence[Question]) -> list[int]:
    """Give each to its question, and return the numbers of those that fit none."""
    answers = part.answers
    numbers = [question.number for question in questions]
    times = Counter(numbers)
    if numbers == [answer.number for answer in answers] and _keeps_the_papers_order(part):
        pairs = list(zip(questions, answers, strict=True))
    else:
        by_number = {
            question.number: question for question in questions if times[question.number] == 1
        }
        pairs = [
            (by_number[answer.number], answer) for answer in answers if answer.number in by_number
        ]
        listed = {answer.number for answer in answers}
        for question in questions:
            if times[question.number] > 1 and question.number in listed:
                question.doubts.append(f"the answer {question.number} in the list fits others too")
    for question, answer in pairs:
        question.answers.append(answer.line)
        question.explanation += answer.explanation
    has_a_list = answers or any(
        _ONLY_A_TITLE.fullmatch(line.text) for line in lines_in(part.blocks)
    )
    for question in questions if has_a_list else ():
        if question.is_only_a_stem:
            question.doubts.append("the list of answers has none that could be read for it")
    spare = [answer.number for answer in answers if not times[answer.number]]
    # After a question is deleted, either the questions or the answers may have been renumbered.
    if spare and numbers == list(range(1, min(spare))):
        for question, _ in pairs:
            question.doubts.append("the list has more answers than there are questions")
    elif spare and len(pairs) < len(questions):
        for question, answer in pairs:
            if answer.number > min(spare):
                question.doubts.append("the list of answers is not numbered as the questions are")
    return spare
