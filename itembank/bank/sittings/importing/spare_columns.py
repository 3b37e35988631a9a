"""The columns of a typed sheet that are no items: each is left out on proof, or is refused."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from itembank.bank.sittings.importing.totals import report_misfits
from itembank.domain.arrays import Floats
from itembank.domain.cells import BLANK
from itembank.domain.item import Item
from itembank.domain.marks import MOST_MARKS, TICKS, decimals
from itembank.errors import Problems
from itembank.formats.records import Hint, Question, ResultsFile
from itembank.formats.results.examiners import readings_of
from itembank.formats.results.headings import bare_name
from itembank.formats.summaries import Noun, figure, settle_it
from itembank.formats.table import plain_name
from itembank.phrases import Field, phrase
from itembank.wording import fold, listing

NOT_ON_THE_PAPER = phrase("If it should not count, leave it out with {ignore}.")

# What could be a response: an option, a tick, a fraction, a spreadsheet's error or a stopgap.
_RESPONSE = re.compile(
    r"\w|[A-H][A-H ,;+]{1,12}|true|false|yes|no|[\d.,]+ ?/ ?[\d.,]+|#.*|\W+"
    r"|[\d.,]+ ?[(*?].*|tb[acd]|pending|n/?a",
    re.I,
)
_A_PART = re.compile(r"(?:part|q|question|item|task)?(?:\d+[a-z]?|[a-z]|[ivx]+)")
_OF_THE_TOTAL = re.compile(
    r"(final|overall|scaled|weighted|converted|total|score|marks?|points|grade|result|percent(age)?"
    r"|pct)+"
)
_FEWEST_TO_SHOW_A_CUT = 20  # candidates


def texts_in(file: ResultsFile, number: int) -> list[str]:
    """What the candidates who were there have in a column."""
    codes = np.unique(file.cells.codes[file.there, number]).tolist()
    return [text for code in codes if (text := file.cells.texts[code]) != BLANK and text[0] != "\0"]


def figures_in(file: ResultsFile, numbers: Sequence[int]) -> Floats:
    """Return the columns' figures, with NaN for whatever is no number."""
    cells = file.cells.columns(numbers).mapped(str)
    return np.array([figure(text) for text in cells.texts], float)[cells.codes]


def _holds_no_responses(file: ResultsFile, number: int) -> bool:
    """Words, or numbers too large to be marks."""
    texts = texts_in(file, number)
    figures = [as_figure for text in texts if (as_figure := figure(text)) is not None]
    if figures:
        return min(figures) > MOST_MARKS
    return not all(map(_RESPONSE.fullmatch, texts))


def looks_like_an_item(file: ResultsFile, number: int) -> bool:
    question = file.questions[number]
    if question.key or question.is_a_station:
        return True
    if question.hint is not Hint.NONE:
        return False
    if question.maximum or re.search(r"\d", question.heading):
        return True
    return bool(texts_in(file, number)) and not _holds_no_responses(file, number)


def unsure(question: Question) -> tuple[str, str, str]:
    """The cause, the place and the remedy."""
    remedy = settle_it(question.heading, Noun.ITEM)
    return "this may or may not be an item.", f"column {question.heading}", remedy


@dataclass(frozen=True)
class SpareColumns:
    """The columns that are left over, beside the marks of the candidates who were there."""

    file: ResultsFile
    marks: Floats  # candidates by items, in the file's order
    maxima: Floats
    totals_agree: bool  # whether the file's own totals are the sums of these marks

    def check_beside(
        self, exam: str, spare: Sequence[int], in_bank: Collection[str], problems: Problems
    ) -> None:
        """An exam that the bank has says what its items are, unless it has lost one."""
        for number in spare:
            question = self.file.questions[number]
            place = f"column {question.heading}"
            if any(fold(code) in in_bank for code in question.codes):
                cause = f"it is an item of the bank, but no item of {exam}."
                problems.add(cause, place, NOT_ON_THE_PAPER)
            elif looks_like_an_item(self.file, number) and not self._is_a_subtotal(number):
                problems.add(f"it is no item of {exam}.", place, NOT_ON_THE_PAPER)

    def check_for_new_exam(self, spare: Sequence[int], problems: Problems) -> None:
        for number in spare:
            question = self.file.questions[number]
            if question.heading != self.file.total_heading and not self._is_no_item(number):
                problems.add(*unsure(question))

    def check_figures_of_the_total(self, spare: Sequence[int], problems: Problems) -> None:
        """Hold the marks to a score or a percentage, where the file has no total that agrees."""
        for number in () if self.totals_agree or problems.count else spare:
            heading = self.file.questions[number].heading
            if not _OF_THE_TOTAL.fullmatch(bare_name(heading)) or self._is_a_subtotal(number):
                continue
            figures = self._figures(number)
            rows = np.flatnonzero(~np.isnan(figures))
            remedy = phrase(
                "Check that no item or mark is missing. If it is made from more than these marks, "
                "leave it out with {}.",
                Field("ignore", heading),
            )
            sums = self.marks[rows].sum(axis=1)
            report_misfits(
                self.file, rows.tolist(), sums, figures[rows], problems, f"its {heading}", remedy
            )

    def _is_no_item(self, number: int) -> bool:
        question, figures = self.file.questions[number], self._figures(number)
        if _holds_no_responses(self.file, number):
            return True
        if question.hint is Hint.NEVER_MARKS:
            return question.maximum is None or self.totals_agree
        if question.hint is Hint.NONE:
            return False
        if np.isnan(figures).all():
            return question.maximum is None or question.hint is Hint.DERIVED
        if self._is_a_subtotal(number) or self._is_the_total_rescaled(number):
            return True
        if question.hint is Hint.DERIVED and self.totals_agree:
            return True
        # Without a maximum, a new item can only have 0 and 1.
        no_marks = (
            question.maximum is None and not np.isin(figures[~np.isnan(figures)], (0, 1)).all()
        )
        if question.hint is Hint.DESCRIPTIVE:
            return no_marks or (self.totals_agree and bool(np.nan_to_num(figures).any()))
        many = question.maximum is None and len(figures) >= _FEWEST_TO_SHOW_A_CUT
        return question.hint is Hint.DERIVED and (no_marks or many) and self._follows_total(figures)

    def _figures(self, number: int) -> Floats:
        return figures_in(self.file, [number])[:, 0]

    def _is_a_subtotal(self, number: int) -> bool:
        """Whether a run of two or more items, or all of them, add up to it in every row."""
        question, figures = self.file.questions[number], np.nan_to_num(self._figures(number))
        if figures.max() <= (1 if question.hint is Hint.NONE else 0):
            return False
        sums = np.pad(self.marks.cumsum(axis=1), ((0, 0), (1, 0)))
        available = np.pad(self.maxima.cumsum(), (1, 0))
        ends = defaultdict(list)
        for end, column in enumerate((sums.round(2) + 0).T):
            ends[column.tobytes()].append(end)
        shortest = min(2, len(self.maxima))
        runs = [
            available[end] - available[start]
            for start, column in enumerate(((sums + figures[:, None]).round(2) + 0).T)
            for end in ends.get(column.tobytes(), ())
            if end - start >= shortest
        ]
        return any(not question.maximum or np.isclose(run, float(question.maximum)) for run in runs)

    def _is_the_total_rescaled(self, number: int) -> bool:
        """Return whether a column follows the total, as a percentage or the stations' mean does."""
        figures = (figure(text) for text in texts_in(self.file, number))
        places = max(decimals(figure or Decimal(0)) for figure in figures)
        shares = self.marks.sum(axis=1) / self.maxima.sum()
        wholes = [100.0, *([1.0, self.maxima.mean()] if places else [])]
        errors = np.abs(np.outer(wholes, shares) - self._figures(number))
        return bool(
            shares.any() and (errors <= 0.5 / 10 ** min(places, 6) + 1e-9).all(axis=1).any()
        )

    def _follows_total(self, figures: Floats) -> bool:
        """Whether it only ever rises, or only ever falls, with the total, as a grade or a rank."""
        given = ~np.isnan(figures)
        totals = self.marks.sum(axis=1).round(6)[given]
        return any(
            (np.diff(column_values[np.lexsort((column_values, totals))]) >= 0).all()
            for column_values in (figures[given], -figures[given])
        )


def refuse_a_grid_of_headings(items: Sequence[Item], problems: Problems) -> None:
    """Where each of several names has the same endings, those may be its markers or its domains."""
    endings = defaultdict[str, set[str]](set)
    for item in (item for item in items if item.max_ticks > TICKS):
        for name, ending in readings_of(item.code):
            if not _A_PART.fullmatch(plain_name(ending)):
                endings[name].add(ending)
    alike = Counter(frozenset(own) for own in endings.values() if len(own) > 1)
    for shared, names in alike.items():
        if names > 1 and names * len(shared) == len(items):
            remedy = phrase(
                "If so, make the exam first with {add_exam()}. If each column is an item, add {}.",
                Field("keep", items[0].code),
            )
            cause = f"{listing(sorted(shared), 4)} could be the markers or the parts of each item."
            raise problems.refuse(cause, remedy=remedy)
