"""Extended matching sets: a theme and one list of options, and then several questions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest

from itembank.formats.items.word.lines import Block, Line, Span
from itembank.formats.items.word.typed import labels
from itembank.formats.items.word.typed.asides import begins_an_aside
from itembank.formats.items.word.typed.options import lettered_runs
from itembank.formats.items.word.typed.questions import Question, is_usual
from itembank.formats.items.word.typed.vocabulary import INSTRUCTION, OVER_THE_OPTIONS

_A_TASK = re.compile(rf"\b(?:{INSTRUCTION}|for each|match)\b|\?\s*$", re.I)


def with_shared_options(blocks: Sequence[Block]) -> Iterator[Block]:
    """Give each question of a set its own copy of the lead-in, the options and the theme."""
    themes = [at for at, block in enumerate(blocks) if _is_a_theme(block)]
    for start, end in pairwise([0, *themes, len(blocks)]):
        section = blocks[start:end]
        yield from (start in themes and _spelt_out(section)) or section


def doubt_longer_stems(questions: Sequence[Question]) -> None:
    """In a set, no options mark where a stem ends, so it may have run on into what follows."""
    lengths = [len(question.stem) for question in questions if question.theme is not None]
    if is_usual(lengths.count(1), len(lengths)):
        for question, following in zip_longest(questions, questions[1:]):
            if question.theme is not None and question.stem[1:] and not question.answers:
                doubt = f'"{question.stem[-1].opening}" may be of either of two questions'
                for either in filter(None, (question, following)):
                    either.doubts.append(doubt)


def _is_a_theme(block: Block) -> bool:
    return bool((label := labels.label_of(block)) and label.name.lower() == "theme")


def _spelt_out(blocks: Sequence[Block]) -> list[Block] | None:
    """Return None unless options stand between the theme and its first question."""
    starts = [at for at, b in enumerate(blocks) if (n := labels.number_of(b)) and n.is_sure]
    head = [block for block in blocks[: min(starts, default=0)] if isinstance(block, Line)]
    runs = list(lettered_runs(head))
    if len(runs) != 1 or len(head) < starts[0] or runs[0].stem or not runs[0].start:
        return None
    theme, run = replace(head[0], after_a_gap=False), runs[0]
    lead_in = [
        _as_a_lead_in(line)
        for line in (*head[1 : run.start], *head[run.end :])
        if not OVER_THE_OPTIONS.fullmatch(line.text)
    ]
    spelt: list[Block] = []
    for start, end in pairwise([*starts, len(blocks)]):
        question = blocks[start:end]
        stem = next((at for at, b in enumerate(question) if at and _ends_a_stem(b)), len(question))
        if any(lettered_runs(question[:stem])):  # the set is over
            return [*spelt, *blocks[start:]] if spelt else None
        spelt += [*question[:stem], *lead_in, *head[run.start : run.end], theme]
        below, last = question[stem:], question[-1]
        goes_on = end < len(blocks) and not any(map(begins_an_aside, below))
        if below and goes_on and isinstance(last, Line) and _leads_in(last):
            below, lead_in = below[:-1], [_as_a_lead_in(last)]
            if any(map(labels.is_an_explanation, below)):  # of which it could as well be a part
                return [*spelt, *question[stem:], *blocks[end:]]
        spelt += below
        if any(map(_ends_a_set, below)):
            return [*spelt, *blocks[end:]]
    return spelt


def _leads_in(line: Line) -> bool:
    """Return whether a line between two questions gives the later ones another task."""
    label = labels.label_of(line)
    if label and label.field:
        return label.field == "lead_in"
    return bool(_A_TASK.search(line.text))


def _as_a_lead_in(line: Line) -> Line:
    label = labels.label_of(line)
    words = line.part(label.start) if label and label.field == "lead_in" else line
    return Line([Span("Lead-in: "), *words.spans], lost=line.lost)


def _ends_a_stem(block: Block) -> bool:
    is_a_heading = begins_an_aside(block) or (labels.is_bold(block) and _ends_a_set(block))
    return bool((label := labels.label_of(block)) and label.field) or is_a_heading


def _ends_a_set(block: Block) -> bool:
    """Return whether it may be a heading, or opens a case."""
    is_labelled = labels.label_of(block) or labels.letter_of(block)
    return begins_an_aside(block) or (labels.is_short(block) and not is_labelled)
