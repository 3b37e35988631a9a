"""Whether `p_competent` means what it says, and the errors that each policy makes."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.decision import DECISIONS, Policy
from itembank.domain.marks import TICKS
from itembank.measure.calibration import calibrate
from itembank.measure.curves import Curves
from itembank.measure.decisions import ScoreTable
from itembank.measure.looks import two_looks
from itembank.measure.simulate import sit
from itembank.measure.tally import Tally
from studies.common import print_table

NEEDS_DATA, DRAWS = False, 1000
_CANDIDATES, _ITEMS, _ALPHA = 200, 100, 0.05
# About the uncertainty of the pass mark from Leppink's Table 2.
_PASS_MARK = Fraction(1, 2)
_PASS_MARK_SE = 0.02


@dataclass(frozen=True)
class Look:
    table: ScoreTable
    rows: Ints

    @classmethod
    def at(cls, marks: Ints) -> "Look":
        curves = calibrate(np.full(marks.shape[1], TICKS), Tally.of(marks)).curves
        table = ScoreTable.of(curves, _PASS_MARK)
        return cls(table, table.rows(marks.sum(axis=1)))

    def decisions(self, alpha: float) -> Ints:
        return self.table.decisions(alpha)[self.rows]


def _draw(random: np.random.Generator) -> tuple[Flags, Look, Look]:
    """Who is truly competent, and the check on one paper and on that with a follow-up as long."""
    curves = Curves.rasch(np.tile(random.normal(0, 1, _ITEMS), 2))
    abilities = curves.ability_for(2 * _ITEMS * float(_PASS_MARK)) + random.uniform(
        -3, 3, _CANDIDATES
    )
    standard = curves.ability_for(2 * _ITEMS * random.normal(float(_PASS_MARK), _PASS_MARK_SE))
    marks = sit(curves, abilities, random)
    return abilities >= standard, Look.at(marks[:, :_ITEMS]), Look.at(marks)


def simulate(draws: int) -> tuple[Floats, dict[tuple[str, bool], Counter[str]]]:
    """For each tenth its size, stated and observed share; and each policy's count of errors."""
    random = np.random.default_rng(7)
    looks = two_looks(_ALPHA, 0.5, planned=False)
    tenths = np.zeros((3, 10))
    errors = defaultdict[tuple[str, bool], Counter[str]](Counter)
    for _ in range(draws):
        competent, first, both = _draw(random)
        stated = first.table.p_competent(_PASS_MARK_SE)[first.rows]
        tenth = np.minimum((10 * stated).astype(int), 9)
        tenths += [np.bincount(tenth, each, 10) for each in (None, stated, competent)]
        alone = first.decisions(_ALPHA)
        again = np.where(np.isin(alone, (1, 2)), both.decisions(looks.second), alone)
        for policy in Policy:
            for follow_up, decisions in ((False, alone), (True, again)):
                applied = Policy.AS_MARKED if follow_up and policy is Policy.DEFER else policy
                outcome = np.array([applied.outcome(each) for each in DECISIONS])[decisions]
                errors[policy, follow_up].update(
                    {
                        "wrong passes": int(((outcome == "pass") & ~competent).sum()),
                        "wrong fails": int(((outcome == "fail") & competent).sum()),
                        "deferred": int((outcome == "deferred").sum()),
                    }
                )
    tenths[1:] /= tenths[0]
    return tenths, errors


def report(draws: int) -> None:
    tenths, errors = simulate(draws)
    print_table(
        ["p_competent", "Candidates", "Mean stated", "Observed"],
        (
            [f"{n / 10} to {(n + 1) / 10}", f"{size:,.0f}", f"{said:.3f}", f"{seen:.3f}"]
            for n, (size, said, seen) in enumerate(tenths.T)
        ),
    )
    print_table(
        ["Policy", "Follow-up paper", "Wrong passes", "Wrong fails", "Left deferred"],
        (
            [
                policy,
                "yes" if follow_up else "no",
                *(f"{n / (draws * _CANDIDATES):.2%}" for n in counts.values()),
            ]
            for (policy, follow_up), counts in errors.items()
        ),
    )
