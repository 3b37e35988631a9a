"""Questions as they are typed in Word: numbered stems, lettered options, a star or an answer."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from string import ascii_uppercase as LETTERS

from itembank.domain.item import Item
from itembank.domain.keys import is_true_false, parse_key
from itembank.errors import Problems
from itembank.formats.items import table
from itembank.formats.items.markup import plain_text
from itembank.formats.items.naming import with_ids
from itembank.formats.items.word.document import Block, read_blocks
from itembank.formats.records import ItemEntry, ItemsFile
from itembank.formats.table import Row, plain_name
from itembank.options import File, Reading
from itembank.phrases import phrase
from itembank.wording import fold, listing

_NUMBER = re.compile(r"\s*(?:Q(?:uestion)?\.?\s*(\d{1,5})[.):]?|(\d{1,5})[.)])(?:\s+|$)", re.I)
_CARELESS_NUMBER = re.compile(r"\s*()(\d{1,5})(?:[.)]|\s+)(?=[A-Z][a-z ])")
_OPTION = re.compile(r"\s*(\*?)\s*\(?([A-Za-z])[.)](?:\s+|$)(\*\s*)?")
_LABEL = re.compile(r"\s*([^\W\d][\w -]{0,40}?)\s*:\s*")
_MARKS = re.compile(r"\s*[(\[]?([\d.,]+) marks?[)\]]?\.?\s*", re.I)
_MARKS_AT_THE_END = re.compile(r"[(\[](\d+(?:[.,]\d+)?) marks?[)\]]", re.I)
_ANOTHER_OPTION = re.compile(r"(\t|\s{3})\*?\(?[B-Hb-h][.)]\s")
_ANSWER_IN_WORDS = re.compile(
    r"\s*(?:the )?(?:correct )?(answer)\s*(?:is:?|[-\u2013=])\s*(?=[A-Z]\W*$)", re.I
)
_SHARED_CASE = re.compile(
    r"\b(next|following) (\w+ )?questions\b|\bquestions \d+ ?(and|to|[-\u2013,])"
    r"|^\s*(scenario|vignette)\b.{0,8}:",
    re.I,
)
_KEY_HEADING = re.compile(r"\s*(answers|answer key|key)\W*", re.I)
_ANSWERS = ("answer", "answers", "ans", "key", "correct", "correctanswer")
_COPY_THE_CASE = phrase(
    "Copy it into the stem of each. To leave it out, give its first words to {ignore}."
)
_UNPLACED = phrase(
    "Put it after a question's number, or after a label such as Explanation:. To leave it out, "
    "give its first words to {ignore}."
)


@dataclass
class _Question:
    number: int
    stem: list[str]
    options: list[list[str]] = field(default_factory=list)
    starred: str = ""
    labelled: dict[str, list[str]] = field(default_factory=dict)  # as HTML, by label
    open: list[str] | None = None  # the labelled text that a further paragraph continues
    waiting: list[Block] = field(default_factory=list)  # an option's, if another option follows
    inner: int = 0  # the last number of a list inside its stem

    @property
    def in_its_stem(self) -> bool:
        return not (self.options or self.labelled)


class _Reader:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.questions: list[_Question] = []
        self.left_out: list[str] = []
        self.continuing: list[str] = []  # paragraphs that were taken to go on with an explanation
        self.in_the_key = False

    def take(self, block: Block) -> None:
        own = self.questions[-1] if self.questions else None
        number = _NUMBER.match(block.text) if block.style in ("", "heading") else None
        if own and own.options and not (number or block.style):
            careless = _CARELESS_NUMBER.match(block.text)
            number = careless if careless and int(careless[2]) == own.number + 1 else None
        if own and _KEY_HEADING.fullmatch(block.text):
            self.in_the_key = True
        elif self.in_the_key or (own and number and _is_a_bare_key(own, block, number)):
            self.in_the_key = True
            self._key(block, number)
        elif (
            own
            and own.options
            and not (number or block.style == "text")
            and _SHARED_CASE.search(block.text)
        ):
            cause = f'"{block.text.strip()[:40]}" could be a case that the next questions share.'
            self.problems.add(cause, f"after question {own.number}", _COPY_THE_CASE)
        elif number and not (
            own and self._is_in_a_list(own, int(number[1] or number[2]), bool(number[1]))
        ):
            self.close()
            self.questions.append(
                _Question(int(number[1] or number[2]), [block.markup(number.end())])
            )
        elif (
            own
            and (marks := _MARKS.match(block.text))
            and (block.style == "note" or marks.end() == len(block.text))
        ):
            own.labelled["Marks"] = [marks[1]]
        elif own is None or block.style in ("heading", "note"):
            self.left_out += [] if block.style == "note" else [block.text.strip() or "a picture"]
        elif block.style not in ("", "option") or not (
            self._option(own, block) or self._label(own, block)
        ):
            if own.in_its_stem or own.open is not None:
                (own.stem if own.open is None else own.open).append(block.markup())
                if own.options and not block.style:
                    self.continuing.append(block.text.strip())
            elif block.style == "text" and own.options:
                own.options[-1].append(block.markup())
            else:
                own.waiting.append(block)

    def _is_in_a_list(self, own: _Question, number: int, called_a_question: bool) -> bool:
        """Whether a number goes on with the question's own text, as its statements 1 to 3 do."""
        if called_a_question or not (own.in_its_stem or own.open is not None):
            return False
        if number == own.inner + 1:
            own.inner = number
            return True
        return own.in_its_stem and number != own.number + 1

    def _option(self, own: _Question, block: Block) -> bool:
        found = _OPTION.match(block.text)
        if not found or own.labelled.keys() - {"Marks", *_lead_in_label(own)}:
            return False
        letter = found[2].upper()
        if letter != LETTERS[len(own.options) % len(LETTERS)]:
            return False
        if own.waiting and own.options:
            own.options[-1] += [each.markup() for each in own.waiting]
            own.waiting = []
        if _ANOTHER_OPTION.search(block.text, found.end()):
            remedy = "Give each option a line of its own."
            self.problems.add("several options share a line.", f"question {own.number}", remedy)
        # Our own documents always have an answer line, so a star in them is only a star.
        is_ours = block.style == "option"
        first = None if is_ours else found[3]
        last = None if is_ours else re.search(r"\s*\*\s*$", block.text[found.end() :])
        start = found.start(3) if found[3] and is_ours else found.end()
        own.options.append([block.markup(start, len(last[0]) if last else 0)])
        if (found[1] or first or last) and "*" not in block.struck:
            own.starred += letter
        own.open, own.inner = None, 0
        return True

    def _label(self, own: _Question, block: Block) -> bool:
        found = _ANSWER_IN_WORDS.match(block.text) or _LABEL.match(block.text)
        if found is None:
            return False
        name = plain_name(found[1])
        known = table.field_named(found[1]) in table.LABELS or name in _ANSWERS
        # In a stem, or in an explanation, `Pulse: 110` is only text.
        if not known and (own.in_its_stem or own.open is not None):
            return False
        if found[1] in own.labelled and not known:
            own.labelled[found[1]].append(block.markup(found.end()))
            return True
        if found[1] in own.labelled:
            self.problems.add(f"it has two lines {found[1]}.", f"question {own.number}")
        own.labelled[found[1]] = texts = [block.markup(found.end())]
        own.open = texts if table.field_named(found[1]) in table.WORDED else None
        own.inner = 0
        return True

    def _key(self, block: Block, number: re.Match[str] | None) -> None:
        own = [q for q in self.questions if number and q.number == int(number[1] or number[2])]
        if number is None or len(own) != 1:
            shown = "A table" if block.style == "table" else f'"{block.text[:40]}"'
            cause = f"{shown} is not the answer to one question."
            self.problems.add(
                cause, "the answers at the end", "Write each as 1. B, on its own line."
            )
        else:
            own[0].labelled["key"] = [block.markup(number.end())]

    def close(self) -> None:
        for own in self.questions[-1:]:
            for block in own.waiting[:1]:
                start = block.text.strip()[:40] or "a picture"
                cause = f'"{start}" is not its next option, and has no label.'
                self.problems.add(cause, f"after question {own.number}", _UNPLACED)


def _is_a_bare_key(last: _Question, block: Block, number: re.Match[str]) -> bool:
    """The answers may follow the last question with no heading."""
    starts_again = int(number[1] or number[2]) <= last.number and bool(last.options)
    return starts_again and bool(re.fullmatch(r"[A-Z]\W*", block.text[number.end() :]))


def _lead_in_label(own: _Question) -> list[str]:
    return [label for label in own.labelled if table.field_named(label) == "lead_in"]


def read(file: File, reading: Reading, problems: Problems) -> ItemsFile:
    notes: list[str] = []
    reader = _Reader(problems)
    ignored = tuple(filter(None, map(fold, reading.ignore)))
    for block in read_blocks(file, notes):
        if fold(block.text).startswith(ignored):
            reader.left_out.append(block.text.strip())
        else:
            reader.take(block)
    reader.close()
    if not reader.questions:
        remedy = "Begin each with its number, as in 1. If they are in a table, save that as xlsx."
        raise problems.refuse("no paragraph begins a numbered question.", remedy=remedy)
    if reader.left_out:
        starts = listing((f'"{text[:30]}"' for text in reader.left_out), 12)
        notes.append(f"Left out, as no part of any question: {starts}.")
    if reader.continuing:
        starts = listing((f'"{text[:30]}"' for text in reader.continuing), 12)
        notes.append(f"Taken as part of the explanation above it: {starts}.")
    entries = [_entry(file, question, problems, notes) for question in reader.questions]
    return ItemsFile(file.name, with_ids(entries, notes), notes)


def _joined(blocks: Sequence[str]) -> str:
    blocks = list(filter(None, blocks))
    if not any(block.startswith("<table") for block in blocks):
        return "<br>".join(blocks)
    return "".join(block if block.startswith("<table") else f"<p>{block}</p>" for block in blocks)


def _letters(answer: str, options: Sequence[str]) -> str:
    """Without what is struck out, or the option's own text after its letter."""
    typed = plain_text(re.sub(r"<s>.*?</s>", "", answer)).rstrip(". ")
    if found := _OPTION.match(typed):
        named = dict(zip(LETTERS, options, strict=False)).get(found[2].upper(), "")
        if fold(typed[found.end() :]) == fold(named.rstrip(". ")):
            return found[2]
    return typed


def _entry(file: File, own: _Question, problems: Problems, notes: list[str]) -> ItemEntry:
    place = f"question {own.number}"
    texts = {
        "stem": _joined(own.stem),
        **{LETTERS[n]: _joined(each) for n, each in enumerate(own.options)},
    }
    options = tuple(plain_text(_joined(each)) for each in own.options)
    cells: dict[str, str]
    cells, named, keys = {}, {}, [own.starred] if own.starred else []
    for label, blocks in own.labelled.items():
        name, typed = table.field_named(label), plain_text(_joined(blocks))
        if plain_name(label) in _ANSWERS:
            keys.append(_letters(_joined(blocks), options))
        elif name in table.WORDED:
            texts[name] = _joined(blocks)
        elif name in table.LABELS:
            cells[name] = typed
        else:
            named[label] = typed
    if worth := _MARKS_AT_THE_END.findall(plain_text(texts["stem"])):
        # The parts of a question each give their own.
        cells.setdefault("max_marks", str(sum(Decimal(each.replace(",", ".")) for each in worth)))
    if own.starred and any(value.startswith("*") for value in named.values()):
        problems.add("its star could mark the key, or a footnote.", place, "Write Answer: instead.")
    if len({parse_key(key, true_false=is_true_false(options)) for key in keys}) > 1:
        problems.add(f"its key is given as both {listing(keys)}.", place)
    is_html = any("<" in text.replace("<br>", "") for text in texts.values())
    if not is_html:
        texts = {name: html.unescape(text.replace("<br>", "\n")) for name, text in texts.items()}
    cells |= texts | {"key": next(iter(keys), ""), "format": "html" if is_html else ""}
    row = Row(own.number, cells, {}, place)
    entry = table.entry_of(file, row, Item(row["item"]), named, problems, notes)
    if entry.key and not (entry.options or "item" in cells):
        remedy = "Give each option a paragraph that begins with its letter, as in A, and no table."
        problems.add("it has an answer, but no lettered options.", place, remedy)
    unkeyed = ("key",) if entry.options and not (entry.key or entry.kind) else ()
    return replace(entry, lost=(*entry.lost, *unkeyed), whole_text=entry.lead_in is None)
