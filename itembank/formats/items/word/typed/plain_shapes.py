"""The shapes in which a question is known to be read rightly. Any other is a draft.

No list of the ways to misread a document is ever complete, so this lists the ways to read one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from itembank.formats.items.word.lines import lines_in
from itembank.formats.items.word.typed.questions import Question
from itembank.formats.records import ItemEntry
from itembank.wording import fold

# With this many in doubt, and this share, the document's layout has not been understood.
_SEVERAL, _MANY = 4, 1 / 3


def held_to_plain_shapes(
    questions: Sequence[Question], entries: Sequence[ItemEntry], usual_options: int
) -> list[ItemEntry]:
    entries = [
        entry if entry.doubts else replace(entry, doubts=tuple(_unlike_any(question, entry)))
        for question, entry in zip(questions, entries, strict=True)
    ]
    in_doubt = [bool(entry.doubts) for entry in entries]
    if sum(in_doubt) < max(_SEVERAL, _MANY * len(entries)):
        return entries
    doubt = "much of the document was not understood, and it may have been misread too"
    return [
        entry
        if entry.doubts or _is_plainest(question, usual_options, follows_a_doubt)
        else replace(entry, doubts=(doubt,))
        for question, entry, follows_a_doubt in zip(
            questions, entries, [False, *in_doubt], strict=False
        )
    ]


def _unlike_any(question: Question, entry: ItemEntry) -> Iterator[str]:
    if question.options:
        for option in question.options:
            first = next(lines_in(option.blocks), None)
            if first and option.name and re.match(rf"\s*\(?{option.name}\)\s", first.text, re.I):
                yield f"its option {option.name} has its label twice"
        return
    is_filed = any((entry.max_ticks, entry.key, entry.kind, question.labelled))
    if not (is_filed or question.explanation):
        yield "it has no options, answer or marks, so it may be no question"
    below = {fold(line.text) for line in lines_in(question.stem[1:])}
    if any(fold(line.text) in below for line in question.answers if line.text.strip()):
        yield "its answer is a line of its stem, which may be an option"


def _is_plainest(question: Question, usual_options: int, follows_a_doubt: bool) -> bool:
    """One paragraph and the usual lettered options leave nothing to have gone astray."""
    return (
        len(question.options) == usual_options > 0
        and not question.is_loose
        and all(option.name and len(option.blocks) == 1 for option in question.options)
        and (question.number is not None or not follows_a_doubt)
        and len(question.stem) == 1
    )
