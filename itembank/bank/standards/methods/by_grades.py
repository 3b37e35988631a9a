"""What the methods that read a pass mark off examiners' global grades share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from types import MappingProxyType

import numpy as np

from itembank import store
from itembank.bank.standards.computing import summed_share
from itembank.bank.standards.grades import grades_of
from itembank.bank.standards.method import Basis, Context, Explanation, Method
from itembank.bank.standards.methods.by_cohort import first_sit
from itembank.domain.arrays import Flags, Floats
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS, to_marks
from itembank.domain.standard import Settings, Source, SourceRole, StoredStandard
from itembank.errors import NoAnswer
from itembank.measure.methods import Estimate
from itembank.store.transaction import Transaction
from itembank.wording import count

_PRECISE_FROM = 50  # candidates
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
    may_wait = True

    def __init__(self, station_pass_mark: StationPassMark, described: str) -> None:
        self.station_pass_mark = station_pass_mark
        self.described = described

    def gather(self, context: Context) -> Basis[GradedInputs]:
        marked = first_sit(context).unadjusted
        inputs = self._inputs(context.tx, marked, context.settings)
        return context.basis(inputs, [Source(marked.sitting, SourceRole.MARKS)])

    def adjusted_inputs(
        self, tx: Transaction, standard: StoredStandard, marked: MarkedSitting
    ) -> GradedInputs | None:
        source = standard.sources[0].sitting
        if not (marked.sitting.stored and marked.sitting.keys.origin_id == source.keys.origin_id):
            if not (now := store.sittings.successors(tx, [source])):
                return None
            marked = store.sittings.marked(tx, now[0])
        if not marked.examiner_effects:
            return None
        # No candidate's own correction moves a pass mark once it is set.
        corrections = [
            each
            for each in marked.corrections
            if each.candidate is None or (each.logged and each.logged.id < standard.logged.id)
        ]
        return self._inputs(tx, replace(marked, corrections=corrections), standard.settings)

    def _inputs(self, tx: Transaction, marked: MarkedSitting, settings: Settings) -> GradedInputs:
        paper, graded_as = marked.paper, grades_of(tx, marked)
        grades, borderline = graded_as.values, graded_as.borderline(settings.borderline_grade)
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
        return GradedInputs(
            tuple(expected),
            tuple(np.linalg.norm(moves, axis=0).tolist()),
            ungraded,
            tuple(map(tuple, (counted.T @ counted).tolist())),
            max(1, int(counted.any(axis=1).sum()) - 2),
        )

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
        notes = []
        if ungraded := basis.inputs.ungraded:
            notes.append(f"{count(ungraded, 'mark')} had no global grade, and did not count.")
        if (basis.inputs.freedom or _PRECISE_FROM) + 2 < _PRECISE_FROM:
            notes.append(f"This method is imprecise with under {_PRECISE_FROM} candidates.")
        return Explanation(sentence, notes)

    def item_pass_marks(self, inputs: GradedInputs) -> Sequence[float | None]:
        return inputs.expected
