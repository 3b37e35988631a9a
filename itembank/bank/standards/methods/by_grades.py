"""What the methods that read a pass mark off examiners' global grades share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from types import MappingProxyType

import numpy as np

from itembank import store
from itembank.bank.standards.computing import summed_share
from itembank.bank.standards.method import Basis, Context, Explanation, Method
from itembank.bank.standards.methods.by_cohort import first_sit
from itembank.domain.arrays import Flags, Floats
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS, parse_decimal, to_marks
from itembank.domain.rating import GRADE_WORDS, PanelKind, Rating
from itembank.domain.standard import Settings, Source, SourceRole
from itembank.errors import NoAnswer
from itembank.measure.methods import Estimate
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import count

StationPassMark = Callable[[Floats, Floats, float], tuple[float, Floats]]


@dataclass(frozen=True)
class GradedInputs:
    expected: tuple[float | None, ...]  # each station's pass mark, if it counted
    se: tuple[float | None, ...]
    ungraded: int
    # Of the stations that counted. They share their candidates, and so err together.
    covariance: tuple[tuple[float, ...], ...] = ()
    freedom: int | None = None


class Borderline(Method[GradedInputs]):
    inputs_type = GradedInputs
    defaults = MappingProxyType({"borderline_grade": None, "cohorts": ()})
    needs_the_marks = True

    def __init__(self, station_pass_mark: StationPassMark, described: str) -> None:
        self.station_pass_mark = station_pass_mark
        self.described = described

    def gather(self, context: Context) -> Basis[GradedInputs]:
        tx, paper = context.tx, context.paper
        panel_id = store.ratings.latest_panel(tx, paper.exam_id, PanelKind.GRADES)
        if panel_id is None:
            raise NoAnswer(
                phrase("This method needs the examiners' global grades: see {add_ratings()}.")
            )
        marked = first_sit(context)
        ratings = store.ratings.of_panel(tx, panel_id)
        borderline = _borderline(context.settings, ratings)
        grades = _grid(tx, marked, ratings)
        if not (grades == borderline).any():
            raise NoAnswer(
                "Nobody was graded borderline, so there is no borderline performance to read."
            )
        expected: list[float | None] = [None] * len(paper)
        moves = np.zeros(grades.shape)
        for column in np.flatnonzero(marked.measuring).tolist():
            item = paper.versions[column].item
            graded = ~np.isnan(grades[:, column])
            earned = marked.responses.ticks[graded, column] / TICKS
            try:
                mark, move = self.station_pass_mark(earned, grades[graded, column], borderline)
            except NoAnswer as cause:
                raise NoAnswer(f"Station {item.code} has no pass mark: {cause}.") from None
            expected[column] = min(max(mark, 0), to_marks(item.max_ticks))
            moves[graded, column] = move
        ungraded = int(np.isnan(grades[:, marked.measuring]).sum())
        counted = moves[:, marked.measuring]
        inputs = GradedInputs(
            tuple(expected),
            tuple(np.linalg.norm(moves, axis=0).tolist()),
            ungraded,
            tuple(map(tuple, (counted.T @ counted).tolist())),
            max(1, int(counted.any(axis=1).sum()) - 2),
        )
        return context.basis(inputs, [Source(marked.sitting, SourceRole.MARKS)])

    def estimate(self, tx: Transaction, basis: Basis[GradedInputs], kept: Flags) -> Estimate:
        value = summed_share(basis.inputs.expected, basis.maxima, kept)
        inputs = basis.inputs
        counted = np.array([part is not None for part in inputs.expected])
        # Version 0.1.0 kept each station's error alone.
        errors = np.array(list(compress(inputs.se, counted)))
        covariance = np.array(inputs.covariance) if inputs.covariance else np.diag(errors**2)
        se = float(np.sqrt(max(0, kept[counted] @ covariance @ kept[counted])))
        total = to_marks(basis.maxima[kept & counted].sum())
        return Estimate.around(value, se / total, inputs.freedom)

    def explain(self, tx: Transaction, basis: Basis[GradedInputs]) -> Explanation:
        sentence = f"The sum over stations of the {self.described}, in {basis.sources[0].sitting}."
        if not basis.inputs.ungraded:
            return Explanation(sentence)
        note = f"{count(basis.inputs.ungraded, 'mark')} had no global grade, and did not count."
        return Explanation(sentence, [note])

    def item_pass_marks(self, inputs: GradedInputs) -> Sequence[float | None]:
        return inputs.expected


def _grade(text: str) -> float | None:
    number = GRADE_WORDS.get(text.casefold(), parse_decimal(text))
    return None if number is None else float(number)


def _borderline(settings: Settings, ratings: Sequence[Rating]) -> float:
    in_words = any(rating.value in GRADE_WORDS for rating in ratings)
    grade = _grade(settings.borderline_grade or ("borderline" if in_words else ""))
    if grade is None:
        raise NoAnswer(
            phrase("This method needs {borderline_grade}, the grade that means borderline.")
        )
    return grade


def _grid(tx: Transaction, marked: MarkedSitting, ratings: Sequence[Rating]) -> Floats:
    """The grades, as candidates by stations; NaN where there is none."""
    ids = store.cohorts.candidate_ids(tx, marked.sitting.keys.cohort_id)
    row_of = {ids[candidate]: row for candidate, row in marked.responses.row_of.items()}
    column_of = {version_id: column for column, version_id in enumerate(marked.paper.version_ids)}
    grades = np.full(marked.responses.ticks.shape, np.nan)
    for rating in ratings:
        if rating.candidate_id in row_of and rating.version_id in column_of:
            grades[row_of[rating.candidate_id], column_of[rating.version_id]] = _grade(rating.value)
    return grades
