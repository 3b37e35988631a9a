"""The figures of the Rasch check, for a bank's sitting and for a bare table of marks alike."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from itembank.domain.arrays import Ints
from itembank.domain.decision import DECISIONS, Check, Dispersion
from itembank.domain.edition import Findings, FittedModel
from itembank.domain.marks import to_marks
from itembank.measure.calibration import Calibration
from itembank.measure.cases import grouped
from itembank.measure.curves import Curves
from itembank.measure.decisions import ScoreTable
from itembank.measure.tally import FEWEST_RESPONSES, Attainable, Tally
from itembank.wording import count, in_marks, listing

USUAL_MINIMUM = 50


def rasch_check(
    table: ScoreTable, calibration: Calibration, tally: Tally, rows: Ints, alpha: float
) -> Check:
    """`rows` are the candidates' rows of the table."""
    weights = np.bincount(rows).astype(float)
    rows, weights = np.flatnonzero(weights), weights[weights > 0]
    # Where there is no decision, none is wrong.
    accuracy, consistency = table.rudner(rows, weights) if len(rows) else (1.0, 1.0)
    lee_accuracy, lee_consistency = (
        table.lee(table.theta[rows], weights) if len(rows) else (1.0, 1.0)
    )
    decisions = np.bincount(table.decisions(alpha)[rows], weights, len(DECISIONS)).astype(int)
    return Check(
        pass_mark=float(table.pass_mark),
        marks_to_pass=to_marks(table.ticks_to_pass),
        total_marks=to_marks(table.top),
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
        items=sum(map(len, calibration.groups)),
        items_from_history=calibration.from_history,
        items_assumed_equal=calibration.assumed_equal,
        error_observed=calibration.dispersion != Dispersion(),
        cases=sum(len(group) > 1 for group in calibration.groups),
        cases_found=calibration.runs_found,
        marker_error=sqrt(calibration.shared.markers),
        circuit_error=sqrt(calibration.shared.circuits),
        pass_mark_error=sqrt(calibration.shared.pass_mark),
    )


def basis_notes(check: Check) -> tuple[str, ...]:
    if not check.has_rasch_check:
        return ()
    return *_case_notes(check), *_cohort_notes(check), *_shared_notes(check)


def _shared_notes(check: Check) -> Iterator[str]:
    errors = {
        "markers who marked several of a candidate's answers": check.marker_error,
        "how circuits differ": check.circuit_error,
        "the pass mark's own error": check.pass_mark_error,
    }
    named = [f"{what} ({in_marks(size)})" for what, e in errors.items() if (size := round(e, 1))]
    assumes = " That assumes that candidates were allotted at random."
    if named:
        of_people = round(check.marker_error, 1) or round(check.circuit_error, 1)
        yield f"The error allows for {listing(named)}.{assumes if of_people else ''}"


def _case_notes(check: Check) -> Iterator[str]:
    if declared := check.cases - check.cases_found:
        yield f"The check sums the items of each of {count(declared, 'case')}, as they go together."
    if check.cases_found:
        yield (
            f"In {count(check.cases_found, 'run')} of adjacent items the marks go together, as on "
            "a checklist. The check sums each run, so more is too close to call. To say which "
            "items belong together, give them a case."
        )


def _cohort_notes(check: Check) -> tuple[str, ...]:
    """What the item difficulties rest on, where that is not a large cohort's own marks."""
    candidates = sum(check.decisions.values())
    used = []
    if check.items_from_history:
        used.append(f"the bank's history for {count(check.items_from_history, 'item')}")
    assumed = count(check.items_assumed_equal, "item")
    if check.items_assumed_equal and check.error_observed:
        used.append(f"equal difficulties for {assumed}, with the error that these marks show")
    elif check.items_assumed_equal:
        used.append(
            f"equal difficulties, with every mark equally likely, for {assumed}, so more is too "
            "close to call"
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


def frozen_model(table: ScoreTable, calibration: Calibration) -> FittedModel:
    possible = table.curves.marks
    return FittedModel(
        low=tuple(possible.low.tolist()),
        top=tuple(possible.top.tolist()),
        step=tuple(possible.step.tolist()),
        weights=tuple(tuple(weight.tolist()) for weight in table.curves.weights),
        credited=table.credited,
        pass_mark=str(table.pass_mark),
        groups=calibration.groups if any(len(group) > 1 for group in calibration.groups) else (),
        dispersion=calibration.dispersion,
        prior=calibration.prior,
        shared=calibration.shared,
    )


def calibration_of(findings: Findings) -> Calibration:
    """Return the calibration that was frozen with the findings."""
    model, check = findings.model, findings.check
    possible = Attainable(np.array(model.low), np.array(model.top), np.array(model.step))
    return Calibration(
        Curves(possible, [np.array(weight) for weight in model.weights]),
        model.groups or grouped([None] * len(possible)),
        model.dispersion,
        model.prior,
        check.eap_reliability,
        check.items_from_history,
        check.items_assumed_equal,
        check.cases_found,
        model.shared,
    )
