"""Each question's key, from every place that may give it."""

import re
from collections.abc import Sequence

from itembank.domain.keys import key_in_words
from itembank.errors import Problems
from itembank.formats.items.word.lines import Block, lines_in
from itembank.formats.items.word.typed import emphasis
from itembank.formats.items.word.typed.answers import (
    ABOUT_A_KEY,
    read_answers,
    take_answers_from_stems,
    take_truths_from_stems,
)
from itembank.formats.items.word.typed.questions import Question, is_usual
from itembank.formats.items.word.typed.signs import doubt_minuses, read_signs
from itembank.phrases import Field, phrase
from itembank.wording import count, listing

_ENOUGH_TO_ASK, _RARE = 5, 0.05  # questions, and a share of them
_OF_A_QUESTION = re.compile(r"\b(?i:question|q)\.? ?(\d+)\b[^.]*?\b([A-H])\b(?! [a-z]{3})")
_SHOWN = {"bold": "in bold", "colour": "in colour", "highlight": "highlighted"}
_SHOWN |= {"underline": "underlined", "italic": "in italics"}


def read_keys(
    questions: Sequence[Question], key_by: str | None, problems: Problems, notes: list[str]
) -> None:
    """Leave each question with one key or none, and with nothing that shows it."""
    take_answers_from_stems(questions)
    take_truths_from_stems(questions)
    doubt_minuses(questions)
    read_signs(questions, keyed_by_look=key_by not in (None, "none"))
    read_answers(questions)
    choices = [question for question in questions if question.options]
    shown = {kind: emphasis.keys_by(kind, choices) for kind in emphasis.KINDS}
    if key_by is None:
        _ask_about_emphasis(choices, shown, problems)
    habits = [kind for kind, keys in shown.items() if kind == key_by or _follows(keys, choices)]
    for place, question in enumerate(choices):
        by_look = {kind: keys[place] for kind, keys in shown.items() if keys[place]}
        if key_by in by_look:
            question.keys.append(by_look[key_by])
        _settle(question, {} if key_by == "none" else by_look, habits)
        emphasis.hide_the_key(question, [kind for kind in by_look if kind in habits])
    _doubt_rare_second_keys(choices)
    taken_off = [
        kind for kind, keys in shown.items() if any(keys) and (kind != "italic" or kind in habits)
    ]
    if taken_off:
        how = listing((_SHOWN[kind] for kind in taken_off), last="or")
        notes.append(f"Options that were {how} are stored plain, so that no paper shows a key.")


def _doubt_rare_second_keys(questions: Sequence[Question]) -> None:
    """Where nearly every question has one option marked, a second mark may be a slip."""
    several = [q for q in questions if q.keys and len(q.keys[0]) > 1 and not q.answers]
    for question in several if len(several) <= _RARE * len(questions) else ():
        question.doubts.append("it has several options marked, where nearly all have one")


def _follows(keys: Sequence[str], questions: Sequence[Question]) -> bool:
    """Return whether some emphasis goes with the keys that are given otherwise."""
    agreeing = sum(key in question.keys for key, question in zip(keys, questions, strict=True))
    return is_usual(agreeing, len(questions))


def _ask_about_emphasis(
    questions: Sequence[Question], shown: dict[str, list[str]], problems: Problems
) -> None:
    keyless = [place for place, question in enumerate(questions) if not question.keys]
    singled = {kind: [place for place in keyless if keys[place]] for kind, keys in shown.items()}
    kind = max(singled, key=lambda kind: len(singled[kind]))
    many = len(singled[kind])
    if is_usual(many, len(questions)) or many >= _ENOUGH_TO_ASK:
        raise problems.refuse(
            f"an option is {_SHOWN[kind]} in {count(many, 'question')} with no other key.",
            remedy=phrase(
                "If that shows the key, give {}. If not, {key_by=none}.", Field("key_by", kind)
            ),
        )


def _settle(question: Question, shown: dict[str, str], habits: Sequence[str]) -> None:
    keys = list(dict.fromkeys(question.keys))
    if len(keys) > 1:
        question.doubts.append(f"its key is given as both {listing(map(key_in_words, keys))}")
        question.keys.clear()
        return
    for kind, letters in shown.items():
        if [letters] != keys and (kind != "italic" or kind in habits):
            against = f", though its key is {key_in_words(keys[0])}" if keys else ""
            question.doubts.append(f"option {listing(letters)} is {_SHOWN[kind]}{against}")
            return


def doubt_corrected_keys(questions: Sequence[Question], left_out: Sequence[Block]) -> None:
    """A remark anywhere may give a question another key, as an erratum does."""
    remarks = [*left_out, *(block for question in questions for block in question.explanation)]
    remarks += (line for question in questions for _, line in question.labelled)
    for line in (line for line in lines_in(remarks) if ABOUT_A_KEY.search(line.text)):
        for number, letter in _OF_A_QUESTION.findall(line.text):
            for question in questions:
                if question.number == int(number) and letter not in question.keys:
                    question.doubts.append(f'"{line.opening}" may correct its key')
    for question in questions:
        for line in lines_in(question.explanation):
            about = ABOUT_A_KEY.search(line.text) and _OF_A_QUESTION.search(line.text)
            if about and int(about[1]) != question.number:
                question.doubts.append(f'"{line.opening}" follows it, but is of another question')
