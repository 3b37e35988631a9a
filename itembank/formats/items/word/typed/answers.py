"""What an answer line says: letters, a number or an option's text, and perhaps an explanation."""

import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from itembank.formats.items.word.lines import Block, Line, Span, lines_in
from itembank.formats.items.word.typed.labels import KEY, capital, is_only_a_letter, label_of
from itembank.formats.items.word.typed.options import Option, alphabet_of
from itembank.formats.items.word.typed.questions import Question, is_usual
from itembank.formats.items.word.typed.vocabulary import (
    AND,
    CIRCLED,
    CLOSING,
    COLON,
    COMMA,
    DASH,
    FALSE,
    IDEOGRAPH,
    LETTER,
    OPENING,
    OPTIONS,
    SHUTTING,
    TRUE,
    TRUE_AND_FALSE,
)
from itembank.wording import fold

_NAME = rf"(?:{LETTER}|{CIRCLED}|\d)"
_EITHER = re.compile(r"\s+or\s+|[|/]", re.I)
_BETWEEN = re.compile(rf"\s{AND}\s|[\s.*]|{COMMA}|{OPENING}|{SHUTTING}|\u3002", re.I)
_NAMED = re.compile(
    rf"[\s*]*(?:{OPTIONS}\s*)?{OPENING}?({_NAME})(?:(\s*(?:{CLOSING}(?!\d)|{DASH}\s|[,()]))+|\s|$)\s*",
    re.I,
)
_ARE_RIGHT = re.compile(
    r"(?<=\b[A-H])\)?\s+(?:is|are)(?: both| all)? (?:correct|right)\W*$"
    rf"|(?<=[A-H]){OPENING}(?:\u5bf9|\u6b63\u786e){SHUTTING}\s*$"
)
_ANOTHER_LETTER = re.compile(rf"(?:{AND}|or)?\W*{LETTER}(?:{CLOSING}|\s*(?:[(,]|$)|\s{AND}\s)")
_A_LABEL = re.compile(rf"(?<![^\s,;(/&+])({_NAME})(?:{CLOSING}|{OPENING}|{DASH}|\s)+", re.I)
_A_PART = re.compile(rf"(?<![^\s,;(])({LETTER})(?:{CLOSING}|\s*(?:=|{DASH}))\s*\S", re.I)
# A is an article only where it opens a sentence.
ABOUT_A_KEY = re.compile(
    r"\b(?:ans\b|answer|key(?:s|ed)?\b(?! (?:word|point|topic))|accept|allow|credit|correct|amend"
    r"|errat|should (?:be|read))",
    re.I,
)
_A_CAPITAL = re.compile(
    r"\b(?:[B-H]\b|(?<=[a-z] )A\b|A\b(?! (?!is|also|too|or|and|was|may|could|would)[a-z]))"
)
_QUALIFIES = re.compile(r"\b(?:accept|allow|also|both|either|too\b|possibl|credit|chang)|\?", re.I)
_WORD, _FIRST_WORDS = re.compile(r"(?!the\b|and\b)\b\w{3,}"), 3
_THE_ANSWER_IS = re.compile(r"(?i:\b(?:correct|right|best) answer is:?) \(?([A-H])(?:[.,)]|$)")
_WORTH = re.compile(r"\s*[(\[]([\d.,]+) (?:marks?|points?|pts?)[)\]]\s*$", re.I)
_FIRST_LETTER = re.compile(rf"\s*\(?((?i:{LETTER}))(?:[.)]\s*(?![\s(]*[a-z])|\s*$)")
_ENDS_WITH_A_TRUTH = re.compile(
    rf"(?:{OPENING}|[→⇒]|=>|->|{DASH}{{2,}}|(?<=[.?])\s{DASH})\s*({TRUE}|{FALSE}){SHUTTING}?[\s.]*(\(.*)?$",
    re.I,
)
_IN_THE_STEM = re.compile(
    rf"{OPENING}\s*((?:[A-H\u221a\u00d7\u5bf9\u9519](?:\s|{COMMA})*)+){SHUTTING}"
)
_TRUTHS = {
    fold(word): (pair, key)
    for pair in reversed(TRUE_AND_FALSE)
    for word, key in zip(pair, "AB", strict=True)
}
_TRUTHS |= {"t": _TRUTHS["true"], "f": _TRUTHS["false"]}


def _words(blocks: Sequence[Block]) -> str:
    return _plain(" ".join(line.unstruck for line in lines_in(blocks)))


def _plain(text: str) -> str:
    return fold(re.sub("[\u2013\u2212]", "-", text)).strip(".;*\u3002")


def _letter_named(name: str, options: Sequence[Option]) -> str | None:
    """Return the letter that the option with this label will have. Bullets count as A, B, C."""
    names = [option.name for option in options]
    name = capital(name)
    if names.count(name) == 1:
        return LETTERS[names.index(name)]
    alphabet = alphabet_of(names) if names[0].isalpha() else LETTERS
    places = [n for n, letters in enumerate((alphabet or "")[: len(names)]) if name in letters]
    return LETTERS[places[0]] if len(places) == 1 else None


def _by_letters(text: str, options: Sequence[Option]) -> str | None:
    if (whole := _BETWEEN.sub("", text).upper()) in (names := [option.name for option in options]):
        return LETTERS[names.index(whole)] if whole and names.count(whole) == 1 else None
    accepted = []
    for part in _EITHER.split(text):
        letters = [_letter_named(name, options) for name in _BETWEEN.sub("", part)]
        if not letters or None in letters or len(set(letters)) < len(letters):
            return None
        accepted.append("".join(sorted(filter(None, letters))))
    return "|".join(sorted(set(accepted)))


def _by_text(text: str, options: Sequence[Option]) -> list[str]:
    truth = _TRUTHS.get(_plain(text))
    wanted = {_plain(text), *([fold(truth[0][LETTERS.index(truth[1])])] if truth else [])} - {""}
    return [
        letter
        for letter, option in zip(LETTERS, options, strict=False)
        if _words(option.blocks) in wanted
    ]


def _read_answer(line: Line, question: Question, *, counts_options: bool) -> None:
    text, options = _ARE_RIGHT.sub("", line.unstruck).strip(), question.options
    if counts_options and (figures := _figures(line, question)):
        question.keys.append("".join(sorted({LETTERS[figure - 1] for figure in figures})))
        return
    by_letters, by_text = _by_letters(text, options), _by_text(text, options)
    is_no_mere_letter = len(_plain(text)) > 1 or _plain(text).isdigit()
    if by_letters and is_no_mere_letter and by_text not in ([], [by_letters]):
        question.doubts.append(f"its answer {text} could be letters, or an option's text")
    elif by_letters or len(by_text) == 1:
        question.keys.append(by_letters or by_text[0])
    elif not (_read_letter_and_words(line, question) or _read_text_and_reason(line, question)):
        question.explanation.insert(0, line)
        question.doubts.append(f'its answer "{line.opening}" names none of its options')


def after_its_label(line: Line, start: int, question: Question) -> Line:
    """A dash or an arrowhead may end the label, or begin the answer as in >30."""
    answer, sign = line.part(start), re.search(rf"(?:{DASH}|>)\s*$", line.text[:start])
    texts = [_words(option.blocks) for option in question.options]
    could_be_signed = (
        any(t[:1] in ("-", ">") for t in texts) if texts else answer.text[:1].isdecimal()
    )
    if not (sign and could_be_signed) or is_only_a_letter(answer):
        return answer
    if re.search(rf"{COLON}\s+$", line.text[: sign.start()]):
        return line.part(sign.start())
    question.doubts.append(f'the sign in "{line.opening}" may be part of its answer')
    return answer


def could_answer(block: Block, options: Sequence[Option]) -> bool:
    """Return whether it is an answer that names one of some lines."""
    label = label_of(block)
    if not (isinstance(block, Line) and label and label.field == KEY):
        return False
    answer, trial = block.part(label.start), Question(None, [], list(options))
    _read_answer(answer, trial, counts_options=True)
    return bool(trial.keys)


def names_another_option(line: Line, question: Question) -> bool:
    """Return whether a line would give another key, were it the answer, or has such a letter."""
    trial = Question(None, [], question.options)
    if question.options and question.keys:
        _read_answer(line, trial, counts_options=False)
        named = (
            _letter_named(capital, question.options)
            for capital in _A_CAPITAL.findall(line.unstruck)
        )
        trial.keys += (letter for letter in named if letter and letter not in question.keys[0])
    return any(key not in question.keys for key in trial.keys)


def _figures(line: Line, question: Question) -> list[int]:
    """Return the places in the list of options that an answer such as 1, 3 could name."""
    text = line.unstruck.strip(" .")
    figures = list(map(int, re.findall(r"\d", text)))
    is_a_list = re.fullmatch(rf"\d(?:(?:\s|{COMMA})+\d)*", text)
    return figures if is_a_list and all(0 < n <= len(question.options) for n in figures) else []


def _counts_options(questions: Sequence[Question]) -> bool:
    """Return whether a document's answers go by number, though its options have none."""
    answers = [
        (line, question) for question in questions if question.options for line in question.answers
    ]
    plainly = [
        a
        for a, question in answers
        if _figures(a, question) and not _by_text(a.text, question.options)
    ]
    from_nought = any(
        a.text.strip() == "0" and not _by_text("0", question.options) for a, question in answers
    )
    return is_usual(len(plainly), len(answers)) and not from_nought


def _read_letter_and_words(line: Line, question: Question) -> bool:
    """Read an answer such as B. ECG, or (b) and the reason why."""
    text, options = line.unstruck, question.options
    match = _NAMED.match(text)
    if not match or not (letter := _letter_named(match[1], options)):
        return False
    rest, option_words = text[match.end() :], _words(options[LETTERS.index(letter)].blocks)
    others = [other for other in _by_text(rest.rstrip(") "), options) if other != letter]
    repeats_it = bool(option_words) and _plain(rest).startswith(option_words)
    if not repeats_it and not match[2]:
        return False  # a sentence that begins with A
    question.keys.append(letter)
    if _plain(rest.rstrip(") ")) != option_words.rstrip(")"):
        question.explanation.insert(0, line)
    also = any(_names_an_option(match, options, letter) for match in _A_LABEL.finditer(rest))
    goes_on = not repeats_it and _ANOTHER_LETTER.match(rest)
    if not repeats_it and _goes_part_by_part(match, question):
        question.doubts.append(f'its answer "{line.opening}" goes through its parts in turn')
    elif (
        also
        or goes_on
        or (others and _plain(rest) != option_words)
        or _allows_another(rest, letter, options)
    ):
        question.doubts.append(f'its answer "{line.opening}" names more than one option')
    elif not repeats_it and _is_of_another(match, letter, options):
        question.doubts.append(f'its answer "{line.opening}" may not be its option {letter}')
    return True


def _read_text_and_reason(line: Line, question: Question) -> bool:
    """Read an answer that gives an option's text, and then a sentence of reasons."""
    first, *reasons = line.unstruck.split(". ")
    letters = [] if first.strip().isdecimal() else _by_text(first, question.options)
    may_add_one = any(_by_text(r, question.options) or _QUALIFIES.search(r) for r in reasons)
    if len(letters) != 1 or may_add_one:
        return False
    question.keys.append(letters[0])
    question.explanation.insert(0, line)
    return True


def _goes_part_by_part(named: re.Match[str], question: Question) -> bool:
    """Return whether an answer that begins with (a) has (b) later on, or calls (a) false."""
    rest = named.string[named.end() :]
    if re.match(rf"(?:{FALSE}|F)\b", rest, re.I):
        return True
    below = (line.unstruck for line in lines_in([*question.explanation[1:], *question.after]))
    later = {
        _letter_named(label[1], question.options)
        for text in (rest, *below)
        for label in _A_PART.finditer(text)
    }
    return _letter_named(named[1], question.options) == "A" and "B" in later


def _terms(blocks: Sequence[Block]) -> set[str]:
    return {word for line in lines_in(blocks) for word in re.findall(r"\w+", line.unstruck.lower())}


def _allows_another(words: str, letter: str, options: Sequence[Option]) -> bool:
    """Return whether an answer goes on as in (B is also accepted)."""
    key_words = {letter.lower(), *_terms(options[LETTERS.index(letter)].blocks)}
    named = {capital.lower() for capital in _A_CAPITAL.findall(words)}
    return bool(named - key_words and _QUALIFIES.search(words))


def _is_of_another(named: re.Match[str], letter: str, options: Sequence[Option]) -> bool:
    """Return whether the words after a letter belie it, as in E. coli where E is Listeria."""
    rest = named.string[named.end() :]
    words = set(_WORD.findall(rest.lower())[:_FIRST_WORDS])
    shared = [len(words & _terms(option.blocks)) for option in options]
    of_its_own = shared[LETTERS.index(letter)]
    is_an_initial = named[0].rstrip().endswith(".") and named[1].isupper() and rest[:1].islower()
    return max(shared) > of_its_own or (is_an_initial and not of_its_own)


def _names_an_option(match: re.Match[str], options: Sequence[Option], besides: str) -> bool:
    letter = _letter_named(match[1], options)
    if letter is None or letter == besides:
        return False
    return _plain(match.string[match.end() :]).startswith(
        _words(options[LETTERS.index(letter)].blocks)
    )


def read_answers(questions: Sequence[Question]) -> None:
    """Add the key that each answer gives."""
    counts_options = _counts_options(questions)
    _doubt_letters_among_texts(questions)
    for question in questions:
        question.answers = question.answers or _in_its_explanation(question)
        for line in (
            line for line in question.answers if re.search(r"[^\s).:_\u2026]", line.unstruck)
        ):
            if question.options:
                line = _without_its_marks(line, question)
                _read_answer(line, question, counts_options=counts_options)
            else:
                _read_without_options(line, question)
        for line in lines_in(question.explanation):
            said = _THE_ANSWER_IS.search(line.unstruck)
            if said and question.options and question.keys:
                letter = _letter_named(said[1], question.options)
                if letter and letter not in "".join(question.keys):
                    question.doubts.append(f"its explanation gives {said[1]} as the answer")


def _doubt_letters_among_texts(questions: Sequence[Question]) -> None:
    """Where answers are given by their text, C may be vitamin C."""
    answers = [
        (line.unstruck.strip(), question) for question in questions for line in question.answers
    ]
    if any(len(text) > 1 and _by_text(text, question.options) for text, question in answers):
        for text, question in (
            answer for answer in answers if len(answer[0]) == 1 and answer[1].options
        ):
            letter = _by_letters(text, question.options)
            if letter and _by_text(text, question.options) not in ([], [letter]):
                question.doubts.append(f"its answer {text} could be letters, or an option's text")


def _without_its_marks(answer: Line, question: Question) -> Line:
    if not (worth := _WORTH.search(answer.text, 1)):
        return answer
    question.labelled.append(("Marks", answer.part(*worth.span(1))))
    return answer.part(0, worth.start())


def _in_its_explanation(question: Question) -> list[Line]:
    """Such as Solution: B, or Explanation: The answer is B."""
    lines = list(lines_in(question.explanation)) if question.options and not question.keys else []
    if lines and is_only_a_letter(lines[0]):
        question.explanation = [block for block in question.explanation if block is not lines[0]]
        return [lines[0]]
    if not lines or any(_FIRST_LETTER.match(line.text) for line in lines[1:]):
        return []
    label = label_of(lines[0])
    is_said = label is not None and label.field == KEY
    match = _FIRST_LETTER.match(lines[0].text, label.start if label and is_said else 0)
    return [lines[0].part(*match.span(1))] if match and (is_said or "(" in match[0]) else []


def _read_without_options(line: Line, question: Question) -> None:
    text = line.unstruck.strip()
    is_a_key = re.fullmatch(r"(?:[A-Z]+(?: or )?)+", text)
    if is_a_key and not _words(question.stem):  # an item that is known only by its key
        question.keys.append(text)
    elif truth := _TRUTHS.get(_plain(text)):
        question.options = [Option("", Line([]), [Line([Span(word)])]) for word in truth[0]]
        question.keys.append(truth[1])
    else:
        question.explanation.insert(0, line)
        if re.fullmatch(rf"{OPENING}?{LETTER}(?:{CLOSING}.*|\W*)", text, re.I):
            question.doubts.append(f'its answer is "{line.opening}", but it has no options')


def take_answers_from_stems(questions: Sequence[Question]) -> None:
    """Chinese papers give the key in the stem's brackets, and some others at its end."""
    placed = [(question, place) for question in questions if (place := _answer_in(question.stem))]
    if len({match[1] for _, (_, match) in placed}) < 2 or not is_usual(len(placed), len(questions)):
        placed = [
            (question, place)
            for question, place in placed
            if re.search(IDEOGRAPH, place[1].string) and not question.answers
        ]
    for question, (at, match) in placed:
        if isinstance(line := question.stem[at], Line):
            question.answers.append(line.part(*match.span(1)))
            spans = (
                *line.part(0, match.start(1)).spans,
                Span("  "),
                *line.part(match.end(1)).spans,
            )
            question.stem[at] = Line(spans, lost=line.lost)


def take_truths_from_stems(questions: Sequence[Question]) -> None:
    """A statement may end with its own answer, as in (true), and with the reason for that."""
    for question in questions:
        line = question.stem[-1] if question.stem and not question.options else None
        if isinstance(line, Line) and (match := _ENDS_WITH_A_TRUTH.search(line.text)):
            question.stem[-1] = line.part(0, match.start())
            question.explanation += [line.part(match.start(2))] if match[2] else []
            question.explanation += question.answers
            question.answers = [line.part(*match.span(1))]


def _answer_in(stem: Sequence[Block]) -> tuple[int, re.Match[str]] | None:
    matches = [
        (at, match)
        for at, line in enumerate(stem)
        if isinstance(line, Line)
        for match in _IN_THE_STEM.finditer(line.text)
    ]
    if len(matches) != 1:
        return None
    match = matches[0][1]
    is_last = not re.search(r"\w", match.string[match.end() :])
    return matches[0] if is_last or re.search(IDEOGRAPH, match.string) else None
