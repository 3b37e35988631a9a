"""What to expect of an exam before anyone sits it."""

from contextlib import suppress

import numpy as np

from itembank.bank.evidence import fullest_sittings, load_evidence, recorded_marks
from itembank.bank.papers import Paper
from itembank.bank.standards.computing import attainable, compute
from itembank.bank.standards.inputs import Context
from itembank.bank.standards.settings import resolve
from itembank.marks import exact
from itembank.measure.calibration import FEWEST_RESPONSES
from itembank.measure.curves import Curves, check_size
from itembank.measure.decisions import ScoreTable
from itembank.measure.fit import NoFit, fit
from itembank.results.standards import Standard
from itembank.store.work import Work

_SITTINGS_FOR_A_SPREAD = 5


def _usual_spread(work: Work, paper: Paper) -> float | None:
    """How widely ability varies in a cohort, which marks pooled over sittings no longer show."""
    chosen = fullest_sittings(work, paper.version_ids)[:_SITTINGS_FOR_A_SPREAD]
    evidence, spreads = load_evidence(work, chosen), []
    for number, tally in enumerate(evidence.tallies):
        if tally.total_count.sum() >= FEWEST_RESPONSES:
            with suppress(NoFit):
                spreads.append(evidence.keep([number]).scale().fit.cohorts[0].spread)
    return float(np.mean(spreads)) if spreads else None


def expected_curves(work: Work, paper: Paper) -> Curves:
    """From each item's pooled marks. A new item is taken to be of middling difficulty."""
    marks = attainable(work, paper)
    check_size(marks)
    tally = recorded_marks(work, paper.version_ids)
    weights = list(Curves.equal(marks).weights)
    if len(sat := np.unique(tally.item)):
        numbered = tally.renumbered(np.searchsorted(sat, np.arange(len(paper))))
        fitted = fit(marks.take(sat), [numbered], spread=_usual_spread(work, paper))
        for item, item_weights in zip(sat, fitted.curves.weights, strict=True):
            weights[item] = item_weights
    return Curves(marks, weights)


def forecast(work: Work, paper: Paper) -> tuple[Standard, ScoreTable]:
    """The default standard that the exam would get, and the check at its pass mark."""
    standard, _ = compute(Context(work, paper, resolve({})))
    return standard, ScoreTable.of(expected_curves(work, paper), exact(standard.pass_mark))
