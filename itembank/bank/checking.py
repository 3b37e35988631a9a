"""The figures of the Rasch check, for a bank's sitting and for a bare table of marks alike."""

from typing import Any

import numpy as np

from itembank.marks import to_marks
from itembank.measure.calibration import FEWEST_RESPONSES, Calibration
from itembank.measure.decisions import DECISIONS, ScoreTable
from itembank.measure.tally import Tally
from itembank.results.sittings import Check
from itembank.wording import count

USUAL_MINIMUM = 50


def check(
    table: ScoreTable, calibration: Calibration, tally: Tally, pass_mark: float, alpha: float
) -> dict[str, Any]:
    """The fields of `Check`."""
    rows = table.rows(tally.totals + table.credited)
    weights = tally.total_count
    accuracy, consistency = table.rudner(rows, weights)
    lee_accuracy, lee_consistency = table.lee(table.theta[rows], weights)
    decisions = np.bincount(table.decisions(alpha)[rows], weights, len(DECISIONS)).astype(int)
    return vars(
        Check(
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
    )


def basis_notes(result: Check) -> tuple[str, ...]:
    """What the item difficulties rest on, where that is not a large cohort's own marks."""
    candidates = sum(result.decisions.values())
    history = f"the bank's history for {count(result.items_from_history, 'item')}"
    equal = (
        f"equal difficulties, with every mark equally likely, for "
        f"{count(result.items_assumed_equal, 'item')}, which widens the ambiguous band"
    )
    used = [
        text
        for text, n in ((history, result.items_from_history), (equal, result.items_assumed_equal))
        if n
    ]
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
