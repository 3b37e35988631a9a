"""Text between questions: headings, the cases that questions share, and whatever has no label."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise, takewhile

from itembank.formats.items.word.lines import FIGURE, Block, Grid, Line, Style, lines_in
from itembank.formats.items.word.typed import labels
from itembank.formats.items.word.typed.options import lettered_runs
from itembank.formats.items.word.typed.questions import Question, is_usual
from itembank.formats.items.word.typed.vocabulary import (
    CASE,
    COLON,
    COUNTS,
    DASH,
    IDEOGRAPH,
    INSTRUCTION,
    QUESTION,
    UP_TO,
)

_MOST_IN_A_CASE = 15
_MOST_LEFT_OUT = 25  # paragraphs in a row, which is more than a cover has
_MOST_IN_DOUBT = 5  # questions, after a passage that may be their case
_FEWEST_IN_A_CASE, _MOST_IN_AN_OPTION, _WORDS_OF_A_PASSAGE = 5, 12, 20
_RANGE = re.compile(
    rf"\b{QUESTION}\w{{0,2}}\W{{0,3}}(?:(?:no|nos|from|context|từ|số|\u0441)\W+)?(\d+)(?:\s*,\s*\d+)*"
    rf"\s*(?:,?\s*{UP_TO}|,)\s*(?:{QUESTION}\W*)?(\d+)",
    re.I,
)
_THE_NEXT_FEW = re.compile(rf"\b(?:next|following) (\d+|{'|'.join(COUNTS)}|) ?questions\b", re.I)
_A_CASE = re.compile(
    rf"\W*{CASE}\s*(?:#?\s*(?:\d+|(?-i:[A-Z]))\b\s*[.:)\-\u2013]?|{COLON}|$)\s*", re.I
)
_END_OF_SENTENCE = re.compile(rf"(?:[.!]|{COLON}|\s{DASH})(?:\s+|$)|$")
_A_PATIENT = re.compile(
    r"\s*(?:An? (?:[\w-]+ ){0,2}(?:man|woman|boy|girl|child|baby|infant|patient)\b"
    r"|An? (?:[\w-]+ ){0,2}\d+\W*(?:\w+\W+old|y|[mMfF])"
    r"|Mr?s?\.? [A-Z])"
)
_MARKS_EACH = re.compile(
    r"(?:\beach (?:question )?(?:carries|has|is worth) |(?<![\d.])(?=\S+ \w+ each\b))"
    r"(\d+(?:\.\d+)?) (?:marks?|points?)\b",
    re.I,
)
_INSTRUCTION = re.compile(rf"\b{INSTRUCTION}\b", re.I)


def begins_an_aside(block: Block) -> bool:
    """Return whether it is a heading, or opens a case."""
    if not isinstance(block, Line) or block.style in (Style.QUESTION_TEXT, Style.OPTION):
        return False
    label = labels.label_of(block)
    if label and label.field and len(block.text) < 60:  # such as Case: renal-1
        return False
    gives_marks = _MARKS_EACH.search(block.text) and _RANGE.search(block.text[:300])
    return _opens_a_case(block) or labels.is_titled(block) or bool(gives_marks)


def _opens_a_case(line: Line) -> bool:
    text = line.text[:300]
    if _MARKS_EACH.search(text) and not _has_a_patient([line]) and not _is_a_passage([line]):
        return bool(_A_CASE.match(text))
    return bool(_A_CASE.match(text) or _THE_NEXT_FEW.search(text) or _RANGE.search(text))


def _words(blocks: Sequence[Block]) -> int:
    texts = [line.text for line in lines_in(blocks)]
    return sum(len(text.split()) + len(re.findall(IDEOGRAPH, text)) // 2 for text in texts)


def _is_a_passage(blocks: Sequence[Block]) -> bool:
    return any(_words([line]) >= _WORDS_OF_A_PASSAGE for line in lines_in(blocks))


def _is_a_sentence(block: Block) -> bool:
    is_text = isinstance(block, Line) and _words([block]) >= _FEWEST_IN_A_CASE
    return is_text and not labels.is_short(block)


def _is_listed(block: Block) -> bool:
    return bool(labels.bullet_of(block) or ((number := labels.number_of(block)) and number.is_sure))


def _is_loose(block: Block) -> bool:
    return not (begins_an_aside(block) or labels.is_a_rule(block))


def _is_after_a_gap(block: Block) -> bool:
    return isinstance(block, Line) and block.after_a_gap


def _shows_something(blocks: Sequence[Block]) -> bool:
    return any(isinstance(b, Grid) or b.lost or FIGURE in b.text for b in blocks)


def _may_hold_a_question(blocks: Sequence[Block]) -> bool:
    has_options = any(lettered_runs(blocks)) and not _instructs(blocks)
    is_long = len(blocks) > _MOST_LEFT_OUT
    return is_long or has_options or any(map(labels.is_an_answer, blocks))


def _instructs(blocks: Sequence[Block]) -> bool:
    texts = (line.text for line in lines_in(blocks))
    return any(_INSTRUCTION.search(text) or _MARKS_EACH.search(text) for text in texts)


@dataclass
class Asides:
    """Puts each in its place, or else the questions around it in doubt."""

    questions: Sequence[Question]
    left_out: list[Block] = field(default_factory=list)
    explanations: list[Block] = field(default_factory=list)  # that had no label
    strays: list[Question] = field(default_factory=list)  # too like questions to be left out

    def settle(self, before: Sequence[Block]) -> None:
        self._give_leading_labels(before := list(before))
        self._doubt_ids(before)
        self._explains = self._is_explained_without_labels(before)
        stand_alone = [_is_a_passage(q.stem) or _has_a_patient(q.stem) for q in self.questions]
        self._settle(before, 0)
        for place, question in enumerate(self.questions, 1):
            self._settle(question.after, place)
        self._doubt_ends_of_explanations(stand_alone)
        if any(question.worth for question in self.questions):
            for question in (earlier for earlier in self.questions if not earlier.worth):
                question.lacks_a_worth = True

    def _doubt_ends_of_explanations(self, stand_alone: Sequence[bool]) -> None:
        """A case that is typed above its question's number reads as more of the last one's."""
        ends = [question.explanation[1:] for question in self.questions]
        explained = sum(bool(question.explanation) for question in self.questions)

        def is_a_habit(times: int) -> bool:
            return times > 2 and is_usual(times, explained)

        pictured = sum(map(_shows_something, ends))
        go_on = is_a_habit(sum(map(bool, ends)))
        are_parted = is_a_habit(sum(any(map(_is_after_a_gap, end[-1:])) for end in ends))
        for place, end in enumerate(ends[:-1], 1):
            case = self.questions[place].case
            if end and case and case == self.questions[place - 1].case and labels.is_short(end[-1]):
                for question in (
                    question for question in self.questions[place:] if question.case == case
                ):
                    question.doubts.append(f'"{end[-1].opening}", above it, may end its case')
            for heading, below in pairwise(end):
                if (
                    labels.is_short(heading)
                    and _shows_something([below])
                    and not is_a_habit(pictured)
                ):
                    self._doubt(heading, place, _MOST_IN_DOUBT)
            if not end or stand_alone[place]:
                continue
            patient = next((block for block in end if _has_a_patient([block])), None)
            stands_out = not go_on or (_is_after_a_gap(end[-1]) and not are_parted)
            letter = labels.letter_of(end[-1])
            is_prose = not (_is_listed(end[-1]) or (letter and letter.is_sure))
            if patient or (stands_out and is_prose and _may_be_a_case(end[-1])):
                self._doubt(patient or end[-1], place, 1)

    def _is_explained_without_labels(self, before: Sequence[Block]) -> bool:
        """Return whether the text that follows so many questions is theirs, and not the next's."""
        followed = [any(map(_is_loose, question.after[:1])) for question in self.questions]
        leads = any(map(_may_be_a_case, before[-1:])) and not any(followed[-1:])
        in_a_row = any(one and other for one, other in pairwise(followed))
        return in_a_row and 3 * sum(followed) >= len(followed) and not leads

    def _give_leading_labels(self, before: list[Block]) -> None:
        """A label such as ID: stands above each question, if one stands above the first."""
        last = before[-1] if before else None
        label = labels.label_of(last) if last else None
        below = [[name for name, _ in question.labelled] for question in self.questions]
        if not (label and isinstance(last, Line) and len(below) > 1):
            return
        is_above_each = is_usual(sum(label.name in names for names in below), len(below))
        heads_sections = label.field == "topic" and not is_above_each
        if label.name in below[-1] or not (is_above_each or heads_sections):
            return
        moving = [(label.name, last.part(label.start))]
        before.pop()
        for question in self.questions:
            staying = [pair for pair in question.labelled if pair[0] != label.name]
            leaving = [pair for pair in question.labelled if pair[0] == label.name]
            question.labelled = [*staying, *moving]
            moving = moving if heads_sections and not leaving else leaving
        self._give_leading_labels(before)

    def _doubt_ids(self, before: Sequence[Block]) -> None:
        """An id that is left above the first question shows that each may head the next."""
        for label in filter(None, map(labels.label_of, before)):
            for question in self.questions if label.field == "item" else ():
                if any(name == label.name for name, _ in question.labelled):
                    question.doubts.append(f"its {label.name} may be that of the next question")

    def _settle(self, blocks: Sequence[Block], place: int) -> None:
        """`place` is that of the question that follows."""
        blocks = [
            block for block in blocks if not labels.is_a_rule(block) or _shows_something([block])
        ]
        cues = (at for at, b in enumerate(blocks) if isinstance(b, Line) and _opens_a_case(b))
        cue = next(cues, len(blocks)) if place < len(self.questions) else len(blocks)
        loose = list(takewhile(lambda block: not begins_an_aside(block), blocks[:cue]))
        headed = blocks[len(loose) : cue]
        while loose and place and self._is_a_heading(loose[-1], place):
            headed.insert(0, loose.pop())
        if place and loose:
            self._follows_a_question(loose, place)
        self._leave_out([*([] if place else loose), *headed], place)
        if isinstance(line := next(iter(blocks[cue:]), None), Line):
            self._share(line, blocks[cue + 1 :], place)

    def _is_a_heading(self, block: Block, place: int) -> bool:
        starts_again = any(question.number == 1 for question in self.questions[place : place + 1])
        return labels.is_short(block) and (starts_again or labels.is_a_heading(block))

    def _follows_a_question(self, blocks: list[Block], place: int) -> None:
        question = self.questions[place - 1]
        question.explanation += blocks
        following = [
            question.stem[0] for question in self.questions[place : place + 1] if question.stem
        ]
        is_parted = any(map(_is_after_a_gap, following)) and not any(map(_is_after_a_gap, blocks))
        is_listed = _is_listed(blocks[0])
        is_no_option = question.answers or _words(blocks) > _MOST_IN_AN_OPTION or is_listed
        if is_no_option and (self._explains or is_parted or all(map(_is_listed, blocks))):
            self.explanations.append(blocks[0])
            return
        question.doubts.append(f'"{blocks[0].opening}" follows it, and has no label')
        if not (is_parted or self._explains):
            is_a_passage = not is_listed and (_is_a_passage(blocks) or _shows_something(blocks))
            self._doubt(blocks[0], place, _MOST_IN_DOUBT if is_a_passage else 1)

    def _leave_out(self, blocks: Sequence[Block], place: int) -> None:
        if _may_hold_a_question(blocks):
            doubt = "it was not understood, and may hold one or more questions"
            self.strays.append(Question(None, list(blocks), doubts=[doubt]))
        else:
            self.left_out += blocks
        self._give_marks(blocks, place)
        if not place:  # a paper may open with a crest, or a table of its particulars
            blocks = list(dropwhile(lambda block: not _is_a_sentence(block), blocks))
        # What stands last, below any headings and instructions, may be a case.
        passage = list(takewhile(_may_be_a_case, reversed(blocks)))
        if _is_a_passage(passage) or (place and _shows_something(passage)):
            self._doubt(passage[-1], place, _MOST_IN_DOUBT)
        elif _words(passage) >= _FEWEST_IN_A_CASE or _shows_something(passage):
            self._doubt(passage[-1], place, 1)

    def _give_marks(self, blocks: Sequence[Block], place: int) -> None:
        """Words above some questions, a section or the whole paper may say what each is worth."""
        headings = [at for at, block in enumerate(blocks) if labels.is_titled(block)]
        below_the_heading = blocks[headings[-1] :] if headings else []
        said = [
            (line, sentence, match[1])
            for line in lines_in(blocks)
            for sentence in re.split(r"(?<=[.;])\s", line.text)
            if (match := _MARKS_EACH.search(sentence))
        ]
        for line, sentence, worth in said:
            questions = self.questions[place:]
            if numbered := _RANGE.search(sentence):
                first, last = int(numbered[1]), int(numbered[2])
                numbers = [question.number for question in questions]
                start = numbers.index(first) if first in numbers else len(numbers)
                questions = questions[start : start + last - first + 1]
            elif line in below_the_heading and line is said[-1][0]:
                questions = self._section(place)
            elif place or said[1:]:
                continue
            for question in questions:
                question.worth = worth

    def _section(self, place: int) -> Sequence[Question]:
        ends = (
            at
            for at, question in enumerate(self.questions[place:], place + 1)
            if any(map(labels.is_titled, question.after))
        )
        return self.questions[place : next(ends, None)]

    def _doubt(self, block: Block, place: int, most: int) -> None:
        """A patient may be that of several questions, up to one that has its own."""
        questions = self._next(place, most)
        if most == 1 and _has_a_patient([block]):
            later = self._next(place, _MOST_IN_DOUBT)[1:]
            questions += takewhile(lambda question: not _has_a_patient(question.stem), later)
        if questions and (case := questions[-1].case):  # which the passage may carry on
            rest = self.questions[place + len(questions) :]
            questions += takewhile(lambda question: question.case == case, rest)
        for question in questions:
            question.doubts.append(f'"{block.opening}", above it, may be its case')

    def _next(self, place: int, most: int) -> list[Question]:
        """Return the questions from a place on, as far as the next heading or case."""
        following = []
        for question in self.questions[place : place + most]:
            following.append(question)
            if any(
                begins_an_aside(block) or labels.is_a_heading(block) for block in question.after
            ):
                break
        return following

    def _share(self, cue: Line, blocks: Sequence[Block], place: int) -> None:
        opening = _A_CASE.match(cue.text)
        said = _RANGE.search(cue.text) or _THE_NEXT_FEW.search(cue.text)
        start = opening.end() if opening else 0
        # The sentence that numbers the questions would be untrue on any other paper.
        stops = [match.end() for match in _END_OF_SENTENCE.finditer(cue.text)]
        first = max([start, *(stop for stop in stops if said and stop <= said.start())])
        last = next(stop for stop in stops if stop >= said.end()) if said else first
        kept = Line([*cue.part(start, first).spans, *cue.part(last).spans], lost=cue.lost)
        case = [*([kept] if kept.text.strip() or kept.lost else []), *blocks]
        is_slight = _words(case) < _WORDS_OF_A_PASSAGE and _instructs(case)
        if not _shows_something(case) and (is_slight or _words(case) < _FEWEST_IN_A_CASE):
            self.left_out += [cue, *blocks]
            if said and not _instructs([cue, *blocks]):
                self._doubt(cue, place, self._how_many(said, place) or _MOST_IN_DOUBT)
            return
        stated = self._how_many(said, place) if said else None
        sharing = (
            self.questions[place : place + stated] if stated else self._next(place, _MOST_IN_A_CASE)
        )
        if not said:
            sharing = _up_to_another_patient(sharing, case[0])
        is_closed = any(isinstance(b, Line) and _opens_a_case(b) for b in sharing[-1].after)
        is_sure = stated or (not said and (is_closed or len(sharing) <= _MOST_IN_DOUBT))
        text = " ".join(line.text for line in lines_in([*case, *sharing[0].stem]))
        for question in sharing:
            question.stem = [*case, *question.stem]
            question.case = hashlib.sha256(text.encode()).hexdigest()[:8] if sharing[1:] else ""
            if not is_sure:
                question.doubts.append(f'nothing says which questions "{case[0].opening}" is for')

    def _how_many(self, said: re.Match[str], place: int) -> int | None:
        """Return the number of questions that a case is said to be for, if those come next."""
        if said.re is _THE_NEXT_FEW:
            word = said[1].lower()
            many = int(word) if word.isdecimal() else COUNTS.index(word) + 2 if word else 0
            return many if 0 < many <= min(len(self.questions) - place, _MOST_IN_A_CASE) else None
        wanted = range(int(said[1]), min(int(said[2]), int(said[1]) + _MOST_IN_A_CASE) + 1)
        numbers = [question.number for question in self.questions[place : place + len(wanted)]]
        return (
            len(wanted)
            if numbers == list(wanted) and wanted[-1:] == range(int(said[2]), int(said[2]) + 1)
            else None
        )


def _up_to_another_patient(questions: Sequence[Question], case: Block) -> list[Question]:
    """Someone new, or a new theme, may stand alone or be part of the case, as a relative is."""
    first, *rest = questions
    sharing = [
        first,
        *takewhile(lambda q: q.theme == first.theme and not _has_a_patient(q.stem), rest),
    ]
    for question in questions[len(sharing) :]:
        question.doubts.append(f'"{case.opening}", above it, may be its case')
    return sharing


def _has_a_patient(blocks: Sequence[Block]) -> bool:
    return any(_A_PATIENT.match(line.text) for line in lines_in(blocks[:1]))


def _may_be_a_case(block: Block) -> bool:
    is_blank_form = isinstance(block, Line) and bool(re.search(r"_{4}|\.{5}|\u2026{2}", block.text))
    return not (
        labels.is_short(block) or labels.is_a_heading(block) or _instructs([block]) or is_blank_form
    )
