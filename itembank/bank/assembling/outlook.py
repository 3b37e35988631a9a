"""What to expect of an exam before anyone sits it."""

import numpy as np

from itembank.bank.evidence import recorded_marks
from itembank.bank.papers import Paper
from itembank.bank.standards.computing import attainable, compute
from itembank.bank.standards.inputs import Context
from itembank.bank.standards.settings import resolve
from itembank.marks import exact
from itembank.measure.curves import Curves, check_size
from itembank.measure.decisions import ScoreTable
from itembank.measure.fit import fit
from itembank.results.standards import Standard
from itembank.store.work import Work


def expected_curves(work: Work, paper: Paper) -> Curves:
    """From each item's pooled marks. A new item is taken to be of middling difficulty."""
    marks = attainable(work, paper)
    check_size(marks)
    tally, spread = recorded_marks(work, paper.version_ids)
    weights = list(Curves.equal(marks).weights)
    if len(sat := np.unique(tally.item)):
        numbered = tally.renumbered(np.searchsorted(sat, np.arange(len(paper))))
        fitted = fit(marks.take(sat), [numbered], spread=spread)
        for item, item_weights in zip(sat, fitted.curves.weights, strict=True):
            weights[item] = item_weights
    return Curves(marks, weights)


def forecast(work: Work, paper: Paper) -> tuple[Standard, ScoreTable]:
    """The default standard that the exam would get, and the check at its pass mark."""
    standard, _ = compute(Context(work, paper, resolve({})))
    return standard, ScoreTable.of(expected_curves(work, paper), exact(standard.pass_mark))
