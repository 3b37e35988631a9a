"""What a line's opening says that it is: a question, an option, an answer or a heading."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from itembank.formats.items import table
from itembank.formats.items.word.lines import FIGURE, Block, Line, Style, spans_in
from itembank.formats.items.word.numbering import TICKS
from itembank.formats.items.word.typed.vocabulary import (
    ANSWER,
    BULLETS,
    CIRCLED,
    CLOSING,
    COLON,
    COMMA,
    CROSSES,
    DASH,
    EXPLANATION,
    FULL_STOP,
    IDEOGRAPH,
    LETTER,
    OPENING,
    OPTIONS,
    QUESTION,
    SECTION,
    SHUTTING,
)

KEY, EXPLAINED, MARKS = "key", "explanation", "max_marks"
_LONGEST_HEADING = 12  # words
_REMEMBERED = 1024  # lines, each of which is asked about several times in a row

_RANGE = rf"{DASH}\d+\s+(?-i:[a-z])|\s+(?:to|and|&)\s+\d"
_NAMED_NUMBER = re.compile(
    rf"[\s*#]*{OPENING}?{QUESTION}[\s.:#№-]*(?:(?:no|number|số)\.?\s*)?(\d{{1,5}})(?!\d|{_RANGE})"
    rf"(?:\.\d+)?(?:\s*(?:{CLOSING}|{SHUTTING}|{DASH}(?!\d)|[题題]|\*\*))*(?:\s*$|(?<!\d)\s*|\s+(?-i:(?![a-z])))",
    re.I,
)
_NAMED = re.compile(rf"\s*(?:{QUESTION}\s*{COLON}|Q[.)]|<question\d?>)\s*", re.I)
_NUMBER = re.compile(
    rf"\s*(?:[#№]\s*)?\(?(?:\d{{1,2}}\.(?=\d+\.\s))?(\d{{1,5}})"
    rf"(?: ?(\.-|\.\)|[)\]）、．]|[.:](?!\d))|(\t)|\s*({DASH})\s|(?<![\d\s]\d)(?<=[#№]\d)$)\s*"
)
_LOOSE_NUMBER = re.compile(rf"\s*[#№]?\s*(\d{{1,5}})(?:\.|{DASH}?\s*(?![\d\sa-z%.,/-]))")

_SIGNS = rf"[*+#=\-–{BULLETS}{TICKS}{CROSSES}\ufe0f]|\[[ xX]?\]|\( ?\)"
_LETTERED = (
    rf"{OPENING}?(?P<letter>{LETTER})(?P<shape> ?{CLOSING}(?:[-)]|\.(?=\s))?| ?{DASH}(?=\s)|\t)"
)
_LETTER = re.compile(
    rf"\s*(?:(?:{_SIGNS})\s*){{0,3}}(?:{OPTIONS}[\s_]+)?(?:{_LETTERED}|(?P<circled>{CIRCLED}))\s*",
    re.I,
)
_LOOSE_LETTER = re.compile(
    rf"\s*(?:[*+]\s*)?(?P<letter>{LETTER})(?P<shape>\s+|$|[-,/]|(?={IDEOGRAPH}))", re.I
)
_INNER_LETTER = re.compile(
    rf"(?:(?<=[\s;?；。？{FIGURE}])|(?<={IDEOGRAPH})|Option_)[*+]?(?:{_LETTERED}|(?P<circled>{CIRCLED}))\s*",
    re.I,
)
_A_BULLET = rf"(?:{_SIGNS}|o(?=\t)|<variant\w*>|(?:\{{\s*)?[~=](?:%-?[\d.,]+%)?)\s*"
# A second may tick the option, unless it could be its text, as a minus could.
_BULLET = re.compile(rf"\s*(?!#){_A_BULLET}(?:(?![-–+=~#]){_A_BULLET})?(?=\S)(?<![-–](?=\d))")

# A dash that is parted from its label, and touches what follows, is a minus.
_NO_MINUS = rf"(?!(?<=\s){DASH}(?!{LETTER}\W*$)[\w.(])"
_LEAD = r"[\W_]{0,6}?"  # an arrow, a tick or a bracket
_ANSWER = re.compile(
    rf"{_LEAD}({ANSWER})(?:\(s\))?\**(?:\s*(?:is|are)\b)?"
    rf"(?:\s*(?:{COLON}|[=】\]]|{DASH}\s)(?:{_NO_MINUS}[\s:=>*\-–])*"
    rf"|[\s.\-–]*(?={OPENING}?\b{LETTER}(?:{CLOSING}|\W*$))"
    rf"|(?:{_NO_MINUS}[\s.\-–])*(?=(?-i:[A-H](?:{COMMA}? ?[A-H])*|\d)\W*$))",
    re.I,
)
_EXPLANATION = re.compile(
    rf"{_LEAD}({EXPLANATION})\**\s*(?:(?:{COLON}|[.】\]]|{DASH}\s)(?:{_NO_MINUS}[\s*\-])*|$)", re.I
)
_LABEL = re.compile(rf"\s*{OPENING}?([^\W\d][\w -]{{0,40}}?)\s*(?:{COLON}(?!//)|】)\s*")
_WORTH = re.compile(r"\s*[(\[]?(?=([\d.,]+) marks?[)\]]?\.?\s*(\S)?)", re.I)
_SECTION = re.compile(
    rf"\W*(?:{SECTION}\s*[-:]?\s*(?:\d+|(?-i:[IVX]+)|[^\W\d](?=[.:]|$)|(?-i:[A-H]))\b|[一二三四五六七八九十]+\s*[、.．]"
    r"|第.{1,3}[章节部]|(?-i:[IVX]+)\.\s)",
    re.I,
)
_RULE = re.compile(r"[\s\-–—_=*~.+#…─━]*")
_SENTENCE = re.compile(rf"{FULL_STOP}\s*$|\?|{FIGURE}")


class Number(NamedTuple):
    value: int | None
    end: int
    is_named: bool  # as in Question 3
    is_sure: bool = True  # and not only a figure, which may begin a sentence
    shape: tuple[str, int | None] = ("", None)  # its stop, and its depth in Word's numbering


class Letter(NamedTuple):
    letter: str  # as a capital
    start: int
    end: int
    shape: tuple[bool, str]  # whether it is small, and its stop
    is_sure: bool = True


class Label(NamedTuple):
    name: str
    field: str | None  # of an item, if it names one
    start: int
    end: int | None = None


def _typed(block: Block) -> str:
    """Return the text in which a label may stand. Our own documents say where there is none."""
    can_have_one = isinstance(block, Line) and block.style is not Style.QUESTION_TEXT
    return block.text if can_have_one and isinstance(block, Line) else ""


def number_of(block: Block) -> Number | None:
    number = _number_in(_typed(block))
    if number and isinstance(block, Line) and block.list_level:
        return number._replace(shape=(number.shape[0], block.list_level[1]))
    return number


@lru_cache(_REMEMBERED)
def _number_in(text: str) -> Number | None:
    if match := _NUMBER.match(text):
        stop = match[2] or match[3] or match[4] or ""
        return Number(int(match[1]), match.end(), is_named=False, shape=(stop, None))
    if match := _NAMED_NUMBER.match(text):
        return Number(int(match[1]), match.end(), is_named=True)
    if match := _NAMED.match(text):
        return Number(None, match.end(), is_named=True)
    match = _LOOSE_NUMBER.match(text)
    return Number(int(match[1]), match.end(), is_named=False, is_sure=False) if match else None


def capital(letter: str) -> str:
    return letter if re.match(CIRCLED, letter) else unicodedata.normalize("NFKC", letter).upper()


def _letter(match: re.Match[str], *, is_sure: bool = True) -> Letter:
    letter = match["letter"] or match["circled"]
    stop = unicodedata.normalize("NFKC", match["shape"] or "").strip()[:1]
    return Letter(capital(letter), match.start(), match.end(), (letter.islower(), stop), is_sure)


def letter_of(block: Block) -> Letter | None:
    return _letter_in(_typed(block))


@lru_cache(_REMEMBERED)
def _letter_in(text: str) -> Letter | None:
    if match := _LETTER.match(text):
        is_an_abbreviation = text[match.end() - 1 : match.end() + 2].lower() in (".g.", ".e.")
        return None if is_an_abbreviation else _letter(match)
    match = _LOOSE_LETTER.match(text)
    return _letter(match, is_sure=False) if match else None


def letters_inside(block: Block, start: int) -> list[Letter]:
    """Return whatever may be an option's letter in the midst of a line."""
    is_ours = isinstance(block, Line) and block.style in (Style.QUESTION, Style.OPTION)
    return [] if is_ours else list(map(_letter, _INNER_LETTER.finditer(_typed(block), start)))


def bullet_of(block: Block) -> int:
    """Return where the text after a bullet begins, or 0 if there is none."""
    match = _BULLET.match(_typed(block))
    return match.end() if match else 0


def label_of(block: Block) -> Label | None:
    if not isinstance(block, Line) or block.style is Style.OPTION:
        return None
    if (worth := _WORTH.match(_typed(block))) and (block.style is Style.PAPER_NOTE or not worth[2]):
        return Label("Marks", MARKS, *worth.span(1))
    return _label_in(_typed(block))


@lru_cache(_REMEMBERED)
def _label_in(text: str) -> Label | None:
    for field, pattern in ((EXPLAINED, _EXPLANATION), (KEY, _ANSWER)):
        if match := pattern.match(text):
            return Label(match[1], field, match.end())
    if match := _LABEL.match(text):
        field_named = table.field_named(match[1])
        return Label(match[1], field_named if field_named in table.LABELS else None, match.end())
    return None


def is_an_answer(block: Block) -> bool:
    """Return whether it gives an answer, and is not only the heading over some options."""
    label = label_of(block)
    return bool(label and label.field == KEY and _typed(block)[label.start :].strip())


def is_an_explanation(block: Block) -> bool:
    return bool((label := label_of(block)) and label.field == EXPLAINED)


def is_only_a_letter(block: Block) -> bool:
    return bool(re.fullmatch(rf"\s*{LETTER}\s*", _typed(block)))


def is_a_rule(block: Block) -> bool:
    """Return whether it has nothing to read, as a row of dashes."""
    return isinstance(block, Line) and bool(_RULE.fullmatch(block.text))


def is_short(block: Block) -> bool:
    """Return whether it could be a heading: a few words that are no sentence."""
    text = _typed(block)
    words = len(text.split()) + len(re.findall(IDEOGRAPH, text)) // 2
    return 0 < words <= _LONGEST_HEADING and not _SENTENCE.search(text)


def is_titled(block: Block) -> bool:
    """Return whether its style or its first word makes it a heading."""
    if not isinstance(block, Line) or FIGURE in block.text:
        return False
    is_said = block.style is Style.HEADING or _SECTION.match(_typed(block))
    return bool(is_said) and len(block.text.split()) <= 2 * _LONGEST_HEADING


def is_a_heading(block: Block) -> bool:
    """Return whether it is titled, or else short and set apart."""
    if not (isinstance(block, Line) and is_short(block)):
        return is_titled(block)
    return block.after_a_gap or is_bold(block) or is_titled(block)


def is_bold(block: Block) -> bool:
    return all(span.look.bold for span in spans_in([block]))
