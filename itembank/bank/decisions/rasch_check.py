"""The figures of the Rasch check, for a bank's sitting and for a bare table of marks alike."""

from fractions import Fraction

import numpy as np

from itembank.domain.decision import DECISIONS, Check
from itembank.domain.edition import FittedModel
from itembank.domain.marks import to_marks
from itembank.measure.calibration import FEWEST_RESPONSES, Calibration
from itembank.measure.curves import Curves
from itembank.measure.decisions import ScoreTable
from itembank.measure.tally import Attainable, Tally
from itembank.wording import count

USUAL_MINIMUM = 50


def rasch_check(
    table: ScoreTable, calibration: Calibration, tally: Tally, pass_mark: float, alpha: float
) -> Check:
    rows = table.rows(tally.totals + table.credited)
    weights = tally.total_count
    accuracy, consistency = table.rudner(rows, weights)
    lee_accuracy, lee_consistency = table.lee(table.theta[rows], weights)
    decisions = np.bincount(table.decisions(alpha)[rows], weights, len(DECISIONS)).astype(int)
    return Check(
        pass_mark=pass_mark,
        marks_to_pass=to_marks(table.ticks_to_pass),
        total_marks=to_marks(table.totals[-1]),
        theta_cut=table.theta_cut,
        sem_at_cut=table.sem_at_cut,
        alpha=alpha,
        ambiguous_band=table.band(alpha),
        decisions=dict(zip(DECISIONS, decisions.tolist(), strict=True)),
        cronbach_alpha=tally.cronbach_alpha(),
        eap_reliability=calibration.eap_reliability,
        accuracy=accuracy,
        consistency=consistency,
        lee_accuracy=lee_accuracy,
        lee_consistency=lee_consistency,
        items=len(calibration.curves.marks),
        items_from_history=calibration.from_history,
        items_assumed_equal=calibration.assumed_equal,
    )


def basis_notes(check: Check) -> tuple[str, ...]:
    """What the item difficulties rest on, where that is not a large cohort's own marks."""
    candidates = sum(check.decisions.values())
    used = []
    if check.items_from_history:
        used.append(f"the bank's history for {count(check.items_from_history, 'item')}")
    if check.items_assumed_equal:
        used.append(
            "equal difficulties, with every mark equally likely, for "
            f"{count(check.items_assumed_equal, 'item')}, which widens the ambiguous band"
        )
    if used:
        few = candidates < FEWEST_RESPONSES
        why = f"With {count(candidates, 'candidate')}" if few else "As the model did not fit"
        return (f"{why}, the check uses {', and '.join(used)}.",)
    if candidates < USUAL_MINIMUM:
        return (
            f"About {USUAL_MINIMUM} candidates is the usual minimum for a Rasch fit. With "
            f"{candidates}, trust the decisions more than any one item's difficulty.",
        )
    return ()


def frozen_model(table: ScoreTable, pass_mark: Fraction) -> FittedModel:
    possible = table.curves.marks
    return FittedModel(
        low=tuple(possible.low.tolist()),
        top=tuple(possible.top.tolist()),
        step=tuple(possible.step.tolist()),
        weights=tuple(tuple(each.tolist()) for each in table.curves.weights),
        credited=table.credited,
        pass_mark=str(pass_mark),
    )


def curves_of(model: FittedModel) -> Curves:
    possible = Attainable(np.array(model.low), np.array(model.top), np.array(model.step))
    return Curves(possible, [np.array(each) for each in model.weights])


def table_of(model: FittedModel) -> ScoreTable:
    return ScoreTable.of(curves_of(model), Fraction(model.pass_mark), model.credited)
