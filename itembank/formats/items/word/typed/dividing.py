"""Dividing a document into questions, and each question into its parts."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from itembank.formats.items.word.lines import Block, Line, Style
from itembank.formats.items.word.typed import emphasis, labels, signs
from itembank.formats.items.word.typed.answers import after_its_label, could_answer
from itembank.formats.items.word.typed.asides import begins_an_aside
from itembank.formats.items.word.typed.boundaries import question_starts
from itembank.formats.items.word.typed.options import Run, bare_run, lettered_runs, unlettered_runs
from itembank.formats.items.word.typed.questions import Question, is_usual
from itembank.formats.items.word.typed.vocabulary import DASH, OVER_THE_OPTIONS

_WITH_ITS_MARKS = re.compile(r"\d marks?[)\]]", re.I)
_IN_BRACKETS = re.compile(r"\s*[(\[](?![\d.,]+ (?:marks?|points?)[)\]])[^()\[\]]+[)\]]\W*", re.I)
_FEWEST_FOR_A_HABIT = 3
_OF_ANY_STEM = (None, "case", labels.KEY, labels.MARKS)  # other labels show a form for filing
_OF_A_SECTION = (None, labels.EXPLAINED, labels.MARKS)  # below its heading


def divided(blocks: Sequence[Block]) -> tuple[list[Block], list[Question]]:
    """Return what comes before the first question, and the questions."""
    runs = list(lettered_runs(blocks))
    inside = {at for run in runs for at in range(run.start + 1, run.end)}
    starts = question_starts(blocks, [run.start for run in runs])
    edges = [0, *(question.at for question in starts if question.at not in inside), len(blocks)]
    opening, *numbered = (_Stretch.of(blocks, runs, *span) for span in pairwise(edges))
    _find_unlettered_options(numbered)
    before, questions = opening.blocks, list[Question]()
    if runs := _without_numbers(opening):
        stem = _start_of_stem(before, 0, runs[0], is_the_first=True)
        questions += _questions(before[stem:], [_moved(r, -stem) for r in runs], is_numbered=False)
        before = before[:stem]
    for stretch in numbered:
        questions += _questions(stretch.blocks, stretch.runs, is_numbered=True)
    _doubt_numbers_out_of_turn(questions)
    return before, questions


def _doubt_numbers_out_of_turn(questions: Sequence[Question]) -> None:
    """The numbered parts of a model answer can pass for questions that have none."""
    is_astray = False
    for earlier, question in pairwise(questions):
        follows_on = question.number in (None, (earlier.number or 0) + 1)
        is_astray = question.is_only_a_stem and not earlier.after and (is_astray or not follows_on)
        if is_astray and earlier.number is not None:
            question.doubts.append("its number is out of turn, so it may be part of the one above")


@dataclass
class _Stretch:
    """What stands from one question's number to the next."""

    blocks: list[Block]
    runs: list[Run]

    @classmethod
    def of(cls, blocks: Sequence[Block], runs: Sequence[Run], start: int, end: int) -> "_Stretch":
        first, last = (bisect_left(runs, at, key=lambda run: run.start) for at in (start, end))
        return cls(list(blocks[start:end]), [_moved(run, -start) for run in runs[first:last]])


def _moved(run: Run, by: int) -> Run:
    return replace(run, start=run.start + by, end=run.end + by)


def _is_keyed(run: Run, blocks: Sequence[Block]) -> bool:
    answered = any(could_answer(block, run.options) for block in blocks[run.end : run.end + 2])
    return answered or signs.single_out(run.options) or emphasis.singles_out(run.options)


def _find_unlettered_options(stretches: Sequence[_Stretch]) -> None:
    """Without letters, only a key or the document's habit shows that some lines are options."""
    unlettered = [
        (stretch, unlettered_runs(stretch.blocks) or bare_run(stretch.blocks))
        for stretch in stretches
        if not stretch.runs
    ]
    sizes = Counter(len(runs[-1].options) for _, runs in unlettered if runs)
    size, times = max(sizes.items(), key=lambda pair: pair[1], default=(0, 0))
    is_a_habit = size > 2 and times >= _FEWEST_FOR_A_HABIT and is_usual(times, len(unlettered))
    for stretch, runs in unlettered:
        stretch.runs = [run for run in runs if _is_keyed(run, stretch.blocks)] or runs[
            -1:
        ] * is_a_habit


def _without_numbers(stretch: _Stretch) -> list[Run]:
    """Return the options of the questions that have no number. Blank lines may part them."""
    blocks, lettered = stretch.blocks, stretch.runs
    gaps = [at for at, block in enumerate(blocks) if isinstance(block, Line) and block.after_a_gap]
    bare = [
        _moved(run, at)
        for at, end in pairwise([0, *gaps, len(blocks)])
        for run in bare_run(blocks[at:end])
    ]
    every_run = list(lettered)
    taken = {at for run in lettered for at in range(run.start - 1, run.end)}
    for runs in (unlettered_runs(blocks), bare):
        free = [run for run in runs if taken.isdisjoint(range(run.start - 1, run.end))]
        keyed = sum(_is_keyed(run, blocks) for run in free)
        if is_usual(keyed, len(free)) and (
            keyed >= _FEWEST_FOR_A_HABIT or not (every_run or runs is bare)
        ):
            every_run += free
            taken |= {at for run in free for at in range(run.start - 1, run.end)}
    return sorted(every_run, key=lambda run: run.start)


def _questions(blocks: list[Block], runs: list[Run], *, is_numbered: bool) -> list[Question]:
    """Any further options under one number belong to a question that has none."""
    runs = list(_of_options(blocks, runs, is_numbered))
    starts = [0, *(_start_of_stem(blocks, run.end, later) for run, later in pairwise(runs))]
    questions = [
        _question(blocks[start:end], _moved(runs[place], -start) if runs else None)
        for place, (start, end) in enumerate(pairwise([*starts, len(blocks)]))
    ]
    for earlier, question in pairwise(questions):
        if not question.stem and not question.lead_in:
            question.doubts.append("no question stands before its options")
            if not earlier.answers:
                earlier.doubts.append("the options below it may be more of its own")
    return questions


def _of_options(blocks: Sequence[Block], runs: Sequence[Run], is_numbered: bool) -> Iterator[Run]:
    """Leave out lists in a stem, a question's own parts, and explanations that go by letter."""
    answered = False
    for run, later in pairwise([*runs, None]):
        if run is None:
            continue
        between = blocks[run.end : later.start if later else None]
        has_an_answer = any(map(labels.is_an_answer, between))
        is_a_list = later and later.shape != run.shape and len(between) <= 8 and not has_an_answer
        is_a_list = is_a_list and (is_numbered or len(between) <= 1) and not answered
        is_a_list = is_a_list and not _is_keyed(run, blocks)
        texts = (
            block.text
            for option in run.options
            for block in option.blocks
            if isinstance(block, Line)
        )
        are_parts = sum(bool(_WITH_ITS_MARKS.search(text)) for text in texts) > 1
        label = labels.label_of(blocks[run.start - 1]) if run.start else None
        is_labelled = bool(label and label.field)
        explains = (
            answered
            and not has_an_answer
            and (is_labelled or (is_numbered and not _asks(blocks, run)))
        )
        if not (is_a_list or explains or are_parts):
            yield run
            answered = has_an_answer or any(map(labels.is_an_explanation, between))


def _asks(blocks: Sequence[Block], run: Run) -> bool:
    """Return whether a question stands before some options, and they have a key."""
    before = run.stem or blocks[run.start - 1]
    return isinstance(before, Line) and "?" in before.text and _is_keyed(run, blocks)


def _start_of_stem(
    blocks: Sequence[Block], after: int, run: Run, is_the_first: bool = False
) -> int:
    """Return where a question with no number begins, between `after` and its options."""
    last = run.start if run.stem else run.start - 1
    while last > after and _is_over_the_options(blocks[last]):
        last -= 1
    if last < after:
        return run.start
    start, is_explaining = after, False
    for at in range(after, last):
        block, label = blocks[at], labels.label_of(blocks[at])
        if label and label.field not in (None, "lead_in", "case"):
            start, is_explaining = at + 1, is_explaining or label.field == labels.EXPLAINED
        elif at == start and (begins_an_aside(block) or labels.is_a_rule(block)):
            start += 1
    numbered = [at for at in range(start, last + 1) if labels.number_of(blocks[at])]
    if len(numbered) == 1 and (numbered[0] == start or labels.number_of(blocks[start]) is None):
        start = numbered[0] if numbered[0] in (start, last) else start
    gaps = [at for at in range(start, last + 1) if getattr(blocks[at], "after_a_gap", False)]
    if is_the_first:
        while start < last and labels.is_short(blocks[start]):
            start += 1
        return start
    return gaps[0] if gaps else last if is_explaining else start


def _is_over_the_options(block: Block) -> bool:
    return isinstance(block, Line) and bool(OVER_THE_OPTIONS.fullmatch(block.text))


def _question(blocks: Sequence[Block], run: Run | None) -> Question:
    question = Question(None, [])
    if run:
        head, tail = [*blocks[: run.start], *filter(None, [run.stem])], blocks[run.end :]
        question.options, question.is_loose = run.options, run.is_loose
    else:
        ends = (at for at, block in enumerate(blocks) if at and _ends_a_stem(block, blocks, at))
        end = next(ends, len(blocks))
        head, tail = list(blocks[:end]), blocks[end:]
    _read_stem(question, head)
    _read_what_follows(question, tail)
    return question


def _ends_a_stem(block: Block, blocks: Sequence[Block], at: int) -> bool:
    """With no options, only a label or a heading does."""
    label = labels.label_of(block)
    is_last = at == len(blocks) - 1 and at > 0 and bool(getattr(blocks[0], "text", "")[8:].strip())
    is_a_title = is_last and labels.is_short(block) and not labels.bullet_of(block)
    is_listed = labels.number_of(block) or labels.letter_of(block)
    return bool(label and label.field) or begins_an_aside(block) or (is_a_title and not is_listed)


def _read_stem(question: Question, blocks: Sequence[Block]) -> None:
    passage = question.stem
    named = [labels.label_of(block) if at else None for at, block in enumerate(blocks)]
    is_a_form = any(label and label.field not in _OF_ANY_STEM for label in named)
    asking = [at for at, block in enumerate(blocks) if getattr(block, "text", "").endswith("?")]
    last_to_ask = asking[-1] if asking and question.options else len(blocks)
    for at, (block, label) in enumerate(zip(blocks, named, strict=True)):
        if not isinstance(block, Line):
            passage.append(block)
        elif at == 0 and (number := labels.number_of(block)) and _is_its_number(block, number):
            question.number = number.value
            passage.append(rest := _without_a_second_label(block.part(number.end), number))
            is_dashed = re.search(rf"\s{DASH}\s*$", block.text[: number.end])
            is_a_title = (is_dashed and labels.is_short(rest)) or _IN_BRACKETS.fullmatch(rest.text)
            if number.is_named and is_a_title and blocks[1:]:
                question.doubts.append(f'its title "{rest.opening}" would be printed')
        elif label and label.field == "lead_in":
            (passage := question.lead_in).append(block.part(label.start))
        elif label and label.field not in (None, "case", labels.EXPLAINED):
            _take_labelled(question, block, label)
        elif at < len(blocks) - 1 or block.lost or not _is_over_the_options(block):
            passage.append(block)
            if label and not label.field and (is_a_form or at > last_to_ask):
                question.doubts.append(f'"{block.opening}" may be a note, and would be printed')
            if at == 0 and blocks[1:] and _looks_like_a_title(block, blocks[-1]):
                question.doubts.append(f'"{block.opening}" may be a heading, and would be printed')
            if question.answers and question.options and not labels.is_a_rule(block):
                question.doubts.append(f'"{block.opening}" parts its answer from its options')


def _looks_like_a_title(line: Line, last: Block) -> bool:
    """Return whether the first line of a question with no number stands out from the rest."""
    return labels.is_short(line) and labels.is_bold(line) and not labels.is_bold(last)


def _without_a_second_label(line: Line, first: labels.Number) -> Line:
    """A number may be typed after Word's own, or be followed by Question."""
    again = labels.number_of(line)
    is_repeated = again and again.is_sure and again.value in (None, first.value)
    return line.part(again.end) if again and is_repeated else line


def _is_its_number(line: Line, number: labels.Number) -> bool:
    """A bare figure may be the stem's first word, as in 5 mg of a drug."""
    return (
        number.is_sure
        or not line.text[number.end :].strip()
        or line.text[: number.end].rstrip().endswith(".")
        or bool(re.match(r"[^\W\d_][^\W\dA-Z]", line.text[number.end :]))
    )


def _take_labelled(question: Question, line: Line, label: labels.Label) -> None:
    if label.field == labels.KEY:
        question.answers.append(after_its_label(line, label.start, question))
    else:
        question.labelled.append((label.name, line.part(label.start, label.end)))


def _read_what_follows(question: Question, blocks: Sequence[Block]) -> None:
    passage, waiting, is_headed = question.after, None, False
    if question.options and len(blocks) == 1 and labels.is_only_a_letter(blocks[0]):
        waiting = labels.Label("", labels.KEY, 0)
    for block in blocks:
        label = labels.label_of(block)
        is_explaining = passage is question.explanation
        if is_headed and label and label.field in _OF_A_SECTION:
            label, passage = None, question.after
        if not isinstance(block, Line):
            passage.append(block)
        elif block.style is Style.PAPER_NOTE and not label:
            continue
        elif waiting and not (label and label.field):
            _take_labelled(question, block, waiting._replace(start=0))
            passage = question.after if question.options else question.explanation
        elif label and label.field in (labels.EXPLAINED, "lead_in"):
            passage = question.lead_in if label.field == "lead_in" else question.explanation
            passage.append(block.part(label.start))
        elif not (label and label.field == labels.KEY) and begins_an_aside(block):
            (passage := question.after).append(block)
            is_headed = True
        elif label and (label.field or not (is_explaining or _may_be_a_passage(block))):
            if not block.text[label.start :].strip() and label.field == labels.KEY:
                waiting = label
                continue
            _take_labelled(question, block, label)
            passage = question.after
        else:
            passage.append(block)
        waiting = None


def _may_be_a_passage(line: Line) -> bool:
    """Such as History: and a vignette, which is no field of the question above it."""
    return line.after_a_gap or len(line.text) > 150 or line.text.rstrip().endswith(":")
