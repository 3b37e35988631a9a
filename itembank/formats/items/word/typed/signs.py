"""Keys that are shown by a sign beside the option: a star, a tick, a plus or a word."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS
from typing import NamedTuple

from itembank.formats.items.word.lines import Line, Style, lines_in
from itembank.formats.items.word.numbering import TICKS
from itembank.formats.items.word.typed.options import Option
from itembank.formats.items.word.typed.questions import Question, is_usual
from itembank.formats.items.word.typed.vocabulary import (
    CROSSES,
    DASH,
    FALSE,
    OPENING,
    RIGHT,
    SHUTTING,
    TRUE,
    WRONG,
)

_NEVER, _IN_FRONT = "(?!)", "in front"
_TICK = f"[{TICKS.replace(chr(0x221A), '')}]\ufe0f?"  # a root is a tick only by habit


class Sign(NamedTuple):
    in_label: re.Pattern[str]
    before: re.Pattern[str]
    after: re.Pattern[str]
    is_sure: bool  # or else it marks a key only in a document that makes a habit of it


def _sign(in_label: str, before: str, after: str, *, is_sure: bool) -> Sign:
    patterns = in_label, rf"\s*(?:{before})\s*", rf"(?:{after})[\s.;]*$"
    first, second, third = (re.compile(pattern, re.I) for pattern in patterns)
    return Sign(first, second, third, is_sure)


def _said(words: str) -> str:
    return rf"{OPENING}\s*{words}\s*{SHUTTING}"


_POINTED_AT = rf"(?:{_TICK}|\u2190|<-+|\s[-\u2013\u2014]+\s)\s*{OPENING}?{RIGHT}{SHUTTING}?"
_SIGNS = (
    _sign(r"\*", r"\*+", r"\(\*\)|\*+", is_sure=True),
    _sign(
        rf"{_TICK}|\[x\]|%(?!0%)[\d.,]+%|right",
        rf"{_TICK}|\[x\]",
        rf"{_said(_TICK)}|{_POINTED_AT}|{_TICK}",
        is_sure=True,
    ),
    _sign(_NEVER, _said(RIGHT), _said(RIGHT), is_sure=True),
    _sign(_NEVER, _NEVER, _said(TRUE), is_sure=False),
    _sign(r"\+", r"\+(?!\d)", r"\(\+\)|(?<![\w+])\++", is_sure=False),
    _sign("#", "#", "#", is_sure=False),
    _sign(_NEVER, _NEVER, "<?-{3,}|<-+|\u2190", is_sure=False),
    _sign("=", "=", _NEVER, is_sure=False),
    _sign("\u221a", _NEVER, f"{_said(chr(0x221A))}|\u221a", is_sure=False),
)
_CROSS = f"[{CROSSES}]\ufe0f?"
_AGAINST = _sign(
    _NEVER, rf"{_CROSS}|\[ ?\]", f"{_CROSS}|{_said(WRONG)}|{_said(FALSE)}", is_sure=False
)
_VERDICT = re.compile(
    rf"(?:\s[-\u2013\u2014]+\s|\s\u2192\s?|\t)\s*(?:({RIGHT})|{WRONG})\s*(?:[,.:;!]|\s[-\u2013]|$)",
    re.I,
)
_SIGNED_FIGURE = re.compile(rf"\s*(?:{DASH}|[+\u2212])\s+\d")
_BRACE = _sign(_NEVER, _NEVER, "}", is_sure=False)  # which closes options that are typed as in GIFT


def _as_typed(option: Option, sign: Sign) -> str:
    """Return how an option has a sign, if it has.

    Our own documents always have an answer line, so a star after the letter is only a star.
    """
    first, last = option.blocks[0], option.blocks[-1]
    if sign.in_label.search(option.label.unstruck):
        return _IN_FRONT
    is_said_by_its_label = option.label.style is Style.OPTION or (
        option.label.text.strip() in ("+", "=") and not sign.is_sure
    )
    if is_said_by_its_label or not (isinstance(first, Line) and isinstance(last, Line)):
        return ""
    in_front = sign.before.match(first.unstruck)
    match = in_front or sign.after.search(last.unstruck[-40:])
    if not match or match[0].strip() == first.unstruck.strip():
        return ""
    return _IN_FRONT if in_front else match[0].strip(" .;")


def _take_off(option: Option, sign: Sign) -> None:
    if sign.in_label.search(option.label.text):  # then any other is text, as in int*
        return
    if isinstance(first := option.blocks[0], Line) and (match := sign.before.match(first.text)):
        option.blocks[0] = first.part(match.end())
        if not sign.is_sure:
            return
    if isinstance(last := option.blocks[-1], Line) and (match := sign.after.search(last.text)):
        option.blocks[-1] = last.part(0, match.start())


def _with(sign: Sign, options: Sequence[Option]) -> str:
    return "".join(
        letter for letter, option in zip(LETTERS, options, strict=False) if _as_typed(option, sign)
    )


def single_out(options: Sequence[Option]) -> bool:
    return any(0 < len(_with(sign, options)) < len(options) for sign in _SIGNS)


def read_signs(questions: Sequence[Question], *, keyed_by_look: bool) -> None:
    """Add the keys that signs give, and take the signs off."""
    choices = [question for question in questions if question.options]
    for question in choices:
        _take_verdicts(question)
    has_a_habit = False
    for sign in _SIGNS:
        signed = [(choice, key) for choice in choices if (key := _with(sign, choice.options))]
        singling = sum(len(key) < len(choice.options) for choice, key in signed)
        is_a_habit = is_usual(singling, len(choices)) and (sign.is_sure or singling > 1)
        if has_a_habit and not sign.is_sure:  # as where a plus is right, and = is wrong
            continue
        has_a_habit |= is_a_habit
        forms = Counter(_as_typed(o, sign).lower() for choice, _ in signed for o in choice.options)
        usual_form = max(forms.keys() - {""}, key=lambda form: (forms[form], form), default="")
        for question, key in signed:
            if not (is_a_habit or (sign.is_sure and len(key) < len(question.options))):
                continue
            in_a_label = any(sign.in_label.search(option.label.text) for option in question.options)
            # A plus may be part of the option, as in Protein +++.
            as_typed = {_as_typed(option, sign).lower() for option in question.options} - {""}
            may_be_text = not sign.is_sure and (question.answers or as_typed != {usual_form})
            # So may a star at its end, as in int*, unless that is how keys are shown here.
            is_how_keys_are_shown = is_a_habit and (singling > 1 or not keyed_by_look)
            may_be_text = may_be_text or ("*" in as_typed and not is_how_keys_are_shown)
            if not in_a_label and (may_be_text or (question.answers and not is_a_habit)):
                question.doubts.append(f"a sign in its option {key[0]} may show a key")
            else:
                _take_key(question, key, sign)


def doubt_minuses(questions: Sequence[Question]) -> None:
    """A dash before a figure may be a minus, unless options in words are labelled with one too."""
    worded = [q for q in questions if not all(map(_begins_with_a_figure, q.options))]
    dashes = Counter(
        dash
        for question in worded
        for dash in {_dash_of(o) for o in question.options if not _begins_with_a_figure(o)}
    )
    for question in questions:
        is_signed = any(
            _SIGNED_FIGURE.match(_text_of(option)) and not _dash_of(option)
            for option in question.options
        )
        if any(
            is_signed or not is_usual(dashes[dash], len(worded))
            for option in question.options
            if _begins_with_a_figure(option) and (dash := _dash_of(option))
        ):
            question.doubts.append("a dash before its options was left out, and may be a minus")
        elif question.options and all(map(_is_only_dashed, question.options)):
            question.doubts.append("a dash before its options was kept, and may be a bullet")


def _is_only_dashed(option: Option) -> bool:
    return not option.label.text.strip() and bool(re.match(rf"\s*{DASH}", _text_of(option)))


def _text_of(option: Option) -> str:
    return "".join(line.text for line in lines_in(option.blocks[:1]))


def _begins_with_a_figure(option: Option) -> bool:
    return bool(re.match(r"\s*[.,]?\d", _text_of(option)))


def _dash_of(option: Option) -> tuple[str, bool] | None:
    """Return the dash that ends its label, and whether a letter comes before that."""
    match = re.search(rf"(?:^|\s)({DASH}) *$", option.label.text)
    return (match[1], bool(option.name)) if match else None


def _take_verdicts(question: Question) -> None:
    """Every option may go on to say whether it is right, and why."""
    lines = [option.blocks[0] for option in question.options if isinstance(option.blocks[0], Line)]
    verdicts = [match for line in lines if (match := _VERDICT.search(line.text))]
    key = "".join(letter for letter, verdict in zip(LETTERS, verdicts, strict=False) if verdict[1])
    if len(verdicts) < len(question.options) or not 0 < len(key) < len(verdicts):
        return
    question.keys.append(key)
    for option, line, match in zip(question.options, lines, verdicts, strict=True):
        start = match.end() - len(match[0].lstrip(" \t-\u2013\u2014\u2192"))
        option.feedback[:0] = [line.part(start), *option.blocks[1:]]
        option.blocks = [line.part(0, match.start())]


def _take_key(question: Question, key: str, sign: Sign) -> None:
    question.keys.append(key)
    for letter, option in zip(LETTERS, question.options, strict=False):
        _take_off(option, sign if letter in key else _AGAINST)
    if "{" in question.options[0].label.text:
        _take_off(question.options[-1], _BRACE)
    if any(line.text.lstrip().startswith("*") for _, line in question.labelled):
        question.doubts.append("its star could mark the key, or a footnote")
