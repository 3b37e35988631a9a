"""Finding a question's options: lettered down the page, across it or in a table, or unlettered."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase as LETTERS

from itembank.formats.items.word.lines import Block, Grid, Line, Style, lines_in
from itembank.formats.items.word.numbering import written_as
from itembank.formats.items.word.typed import labels
from itembank.formats.items.word.typed.labels import Letter, letter_of, letters_inside
from itembank.formats.items.word.typed.tables import row_by_row
from itembank.formats.items.word.typed.vocabulary import ALPHABETS

_MOST_BETWEEN = 8  # paragraphs, from one option's letter to the next
MOST_UNLETTERED = 12
_FEWEST_IF_LOOSE = 3
_FIRST_LETTERS = {letter for alphabet in ALPHABETS for letter in alphabet[0]}
_AN_OPERATOR = re.compile(r"\s*\S\s+\S{1,3}\s*")  # after its bullet
_ASKS = re.compile(r"([?:\uff1f\uff1a\u2026]|\.\.\.|__)\W*$")


@dataclass
class Option:
    name: str  # its letter or number as it was typed, if it has one
    label: Line
    blocks: list[Block]
    feedback: list[Block] = field(default_factory=list)


@dataclass
class Run:
    """Options that follow one another, and the blocks that hold them."""

    start: int
    end: int
    options: list[Option]
    shape: tuple[bool, str] = (False, "")
    stem: Line | None = None  # what stands before them in their first line
    is_loose: bool = False  # whether text could have been taken for an option

    @property
    def names(self) -> list[str]:
        return [option.name for option in self.options]


def alphabet_of(letters: Sequence[str]) -> Sequence[str] | None:
    """Return the alphabet that begins with these letters. Word may count on from the last run."""
    for alphabet in (*ALPHABETS, LETTERS[max(LETTERS.find(letters[0]), 0) :]):
        places = zip(letters, alphabet, strict=False)
        if len(letters) <= len(alphabet) and all(letter in place for letter, place in places):
            return alphabet
    return None


def lettered_runs(blocks: Sequence[Block]) -> Iterator[Run]:
    at = 0
    while at < len(blocks):
        block = blocks[at]
        run = _in_a_table(block, at) if isinstance(block, Grid) else _from_line(blocks, at, block)
        if run:
            yield run
        at = run.end if run else at + 1


def _in_a_table(grid: Grid, at: int) -> Run | None:
    blocks = row_by_row(grid)
    run = _from_line(blocks, 0, blocks[0]) if blocks and isinstance(blocks[0], Line) else None
    if run is None or run.end < len(blocks) or run.stem:
        return None
    has_more = any(len(option.blocks) > 1 for option in run.options)
    return None if has_more else Run(at, at + 1, run.options, run.shape)


def _from_line(blocks: Sequence[Block], at: int, line: Line) -> Run | None:
    first = letter_of(line)
    firsts = [first] if first and (first.letter in _FIRST_LETTERS or line.list_level) else []
    if not (first and first.is_sure) and not labels.is_an_answer(line):
        firsts += (letter for letter in letters_inside(line, 1) if letter.letter in _FIRST_LETTERS)
    return next(filter(None, (_Gathering(blocks, at, letter).run() for letter in firsts)), None)


class _Gathering:
    """The options that go on from a first letter."""

    def __init__(self, blocks: Sequence[Block], start: int, first: Letter) -> None:
        self._blocks, self._start, self._first = blocks, start, first
        self._options: list[Option] = []
        self._is_loose = not first.is_sure or first.start > 0
        self._goes_across = False

    def run(self) -> Run | None:
        at, end = self._start, self._start
        letter: Letter | None = self._first
        while letter and isinstance(line := self._blocks[at], Line):
            self._add_between(self._blocks[end:at])
            end = at + 1
            at, following = self._next_line(end)
            self._add_line(line, letter, following)
            letter = following if following and self._goes_on(following, at - end) else None
        if len(self._options) < (_FEWEST_IF_LOOSE if self._is_loose else 2):
            return None
        end = self._finish_the_last(end)
        _take_off_second_labels(self._options)
        _give_back_minuses(self._options)
        by_letter = sorted(self._options, key=lambda option: option.name)
        # Two columns may be read downwards, as A and C over B and D.
        options = self._options if alphabet_of(self._names) else by_letter
        if not alphabet_of([option.name for option in options]):
            options = self._options
        line = self._blocks[self._start]
        before = line.part(0, self._first.start) if isinstance(line, Line) else None
        stem = before if self._first.start else None
        return Run(self._start, end, options, self._first.shape, stem, self._is_loose)

    @property
    def _names(self) -> list[str]:
        return [option.name for option in self._options]

    def _next_line(self, start: int) -> tuple[int, Letter | None]:
        """Return the next that has a letter, unless an answer or a question comes first."""
        for at in range(start, len(self._blocks)):
            block = self._blocks[at]
            letter, number = letter_of(block), labels.number_of(block)
            if letter and (
                letter.is_sure or (at == start and not self._reads_as_a_word(letter, block))
            ):
                return at, letter
            is_ours = not isinstance(block, Line) or block.style is Style.QUESTION_TEXT
            is_far = at - start >= _MOST_BETWEEN and not is_ours
            if is_far or (number and number.is_sure) or labels.is_an_answer(block):
                break
        return start, None

    def _reads_as_a_word(self, letter: Letter, block: Block) -> bool:
        is_an_answer = self._first.is_sure and labels.is_only_a_letter(block)
        is_unlike = letter.shape[0] != self._first.shape[0]
        return is_an_answer or is_unlike or letter.letter in _FIRST_LETTERS

    def _goes_on(self, letter: Letter, lines_between: int) -> bool:
        """A wrong letter in its place is still an option's, and is reported later."""
        if self._is_next(letter):
            self._is_loose |= not letter.is_sure
            return True
        is_alike = letter.is_sure and letter.shape == self._first.shape
        starts_again = letter.letter == self._first.letter or letter.letter in _FIRST_LETTERS
        return is_alike and not (lines_between or starts_again) and len(self._names) < len(LETTERS)

    def _is_next(self, letter: Letter) -> bool:
        return alphabet_of([*self._names, letter.letter]) is not None

    def _add_line(self, line: Line, letter: Letter, following: Letter | None) -> None:
        is_the_first_line = not self._options
        self._add(line, letter)
        for inner in letters_inside(line, letter.end):
            before = line.text[letter.end : inner.start]
            gap = line.text[: inner.start][-2:]
            is_set_apart = gap.endswith(("\t", "\u3000")) or gap.isspace()
            is_taken = inner.letter in (*self._names, following and following.letter)
            if is_taken or not (before.strip() or line.lost) or inner.shape[0] != letter.shape[0]:
                continue
            may_run_on = (is_the_first_line or self._goes_across) and inner.end < len(line.text)
            if is_set_apart or (may_run_on and self._is_next(inner)):
                self._options[-1].blocks = [line.part(letter.end, inner.start)]
                self._add(line, inner)
                self._is_loose |= not is_set_apart and len(self._options) > 2
                self._goes_across, letter = True, inner

    def _add(self, line: Line, letter: Letter) -> None:
        label = line.part(letter.start, letter.end)
        self._options.append(Option(letter.letter, label, [line.part(letter.end)]))

    def _add_between(self, blocks: Sequence[Block]) -> None:
        for block in blocks:
            option, label = self._options[-1], labels.label_of(block)
            if label and label.field == labels.EXPLAINED and isinstance(block, Line):
                option.feedback.append(block.part(label.start))
            else:
                (option.feedback or option.blocks).append(block)

    def _finish_the_last(self, end: int) -> int:
        """Give it its feedback, or its text if that is below its letter. Return the run's end."""
        last = self._options[-1]
        for block in self._blocks[end : end + _MOST_BETWEEN]:
            label, number = labels.label_of(block), labels.number_of(block)
            if label and label.field == labels.EXPLAINED:
                belongs = not last.feedback and any(option.feedback for option in self._options)
            elif (label and label.field) or (number and number.is_sure):
                belongs = False
            else:
                is_empty = not any(line.text.strip() for line in lines_in(last.blocks))
                belongs = (is_empty and not labels.is_titled(block)) or _goes_on_from(last, block)
            if not belongs:
                break
            self._add_between([block])
            end += 1
        return end


def _take_off_second_labels(options: Sequence[Option]) -> None:
    """Each a) may have been typed after Word's own. With a full stop, it may be B. cereus."""
    again = [letter_of(option.blocks[0]) for option in options]
    bracketed = [letter.letter for letter in again if letter and letter.shape[1] == ")"]
    if bracketed != [option.name for option in options]:
        return
    for option, letter in zip(options, again, strict=True):
        if letter and isinstance(line := option.blocks[0], Line):
            option.label = replace(
                line, spans=[*option.label.spans, *line.part(0, letter.end).spans]
            )
            option.blocks[0] = line.part(letter.end)


def _give_back_minuses(options: Sequence[Option]) -> None:
    """In a.-70 the dash is the label's only if every label has one."""
    dashed = [option for option in options if option.label.text.endswith("-")]
    if sum("-" in option.label.text for option in options) == len(options):
        return
    for option in dashed:
        if isinstance(line := option.blocks[0], Line):
            minus = option.label.part(len(option.label.text) - 1)
            option.blocks[0] = replace(line, spans=[*minus.spans, *line.spans])


def _goes_on_from(option: Option, block: Block) -> bool:
    """Text that is pasted from a PDF breaks in the middle of a sentence."""
    if not isinstance(block, Line):
        return option.label.style is Style.OPTION
    is_broken_off = block.text.lstrip()[:1].islower() and not block.after_a_gap
    is_labelled = labels.label_of(block) or ((letter := letter_of(block)) and letter.is_sure)
    return block.style is Style.QUESTION_TEXT or (is_broken_off and not is_labelled)


def unlettered_runs(blocks: Sequence[Block]) -> list[Run]:
    """Return what could be options for want of lettered ones: bullets, or else a numbered list."""
    by_style = (list(_runs_of(blocks, read)) for read in (_bulleted, _numbered, _in_roman))
    return next(filter(None, by_style), [])


def _bulleted(line: Line, _: int) -> Option | None:
    is_a_rule = labels.is_a_rule(line) and not _AN_OPERATOR.fullmatch(line.text)
    end = 0 if labels.is_an_answer(line) or is_a_rule else labels.bullet_of(line)
    return Option("", line.part(0, end), [line.part(end)]) if end else None


def _numbered(line: Line, place: int) -> Option | None:
    sign = labels.bullet_of(line)
    number = labels.number_of(line.part(sign) if sign else line)
    if not (number and number.is_sure and number.value == place + 1):
        return None
    return Option(str(place + 1), line.part(0, sign + number.end), [line.part(sign + number.end)])


def _in_roman(line: Line, place: int) -> Option | None:
    name = written_as(place + 1, "upperRoman")
    match = re.match(rf"\s*[*+]?\(?{name}[.)]\s*", line.text, re.I)
    return match and Option(name, line.part(0, match.end()), [line.part(match.end())])


def _runs_of(blocks: Sequence[Block], read: Callable[[Line, int], Option | None]) -> Iterator[Run]:
    options: list[Option] = []
    for at, block in enumerate([*blocks, Line([])]):
        if isinstance(block, Line) and at and (option := read(block, len(options))):
            options.append(option)
            continue
        if 2 <= len(options) <= MOST_UNLETTERED:
            yield Run(at - len(options), at, options)
        options = []


def bare_run(blocks: Sequence[Block]) -> list[Run]:
    """Return the plain lines that follow a question, up to its first label, if any do."""
    labelled = (
        at for at, block in enumerate(blocks) if (label := labels.label_of(block)) and label.field
    )
    end = next(labelled, len(blocks))
    lines = [block for block in blocks[:end] if isinstance(block, Line)]
    asking = (at for at, line in enumerate(lines[:-2], 1) if _ASKS.search(line.text))
    parted = [at for at, line in enumerate(lines[:-1]) if at and line.after_a_gap]
    is_spaced = any(line.after_a_gap for line in lines[-1:])
    first = 1 if lines and lines[0].text.strip() else 2
    start = max([*asking, *([] if is_spaced else parted)], default=first)
    if len(lines) < end or not 2 <= end - start <= MOST_UNLETTERED:
        return []
    is_asked = _ASKS.search(lines[start - 1].text) and not labels.label_of(lines[0])
    if any(map(labels.label_of, lines[start:])) and not is_asked:
        return []
    options = [Option("", Line([]), [line]) for line in lines[start:]]
    return [Run(start, end, options, is_loose=True)]
