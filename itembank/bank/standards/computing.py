"""Any method's pass mark: first its inputs are gathered, and then it follows from them alone."""

from fractions import Fraction
from math import ceil, floor

import numpy as np

from itembank.bank.evidence import recorded_marks
from itembank.bank.marked import Marked
from itembank.bank.papers import Paper
from itembank.bank.standards import bayesian, cohort, equated, panels
from itembank.bank.standards.inputs import Context, Gathered, Inputs
from itembank.marks import TICKS, exact, to_marks
from itembank.measure.arrays import Flags
from itembank.measure.decisions import lowest_passing
from itembank.measure.methods import Estimate, NoAnswer
from itembank.measure.tally import Attainable
from itembank.results.standards import Settings, Standard
from itembank.store.work import Work

_BY_JUDGES = ("angoff", "ebel")
_BY_COHORT = ("cohen", "modified-cohen", "hofstee", "beuk")
_BY_EXAMINERS = ("borderline-regression", "borderline-group")
# These use the marks by their nature, so it is no surprise when they are set afterwards.
AFTER_THE_MARKS = (*_BY_COHORT, *_BY_EXAMINERS)


def gather(context: Context) -> Gathered:
    method = context.settings.method
    if method == "bayesian":
        return bayesian.gather(context)
    if method == "equated":
        return equated.gather(context, estimate)
    if method in _BY_JUDGES:
        return panels.gather_judgements(context)
    if method in _BY_EXAMINERS:
        return panels.gather_borderline(context)
    if method in _BY_COHORT:
        return cohort.gather(context)
    return Gathered(Inputs(context.blank_items()), "A fixed pass mark.")


def estimate(
    work: Work, settings: Settings, inputs: Inputs, kept: Flags, marked: Marked | None = None
) -> Estimate:
    """The pass mark for the items that are kept. `marked` saves loading the inputs' sitting."""
    if settings.method == "fixed":
        found = Estimate(settings.pass_mark or 0)
    elif settings.method == "bayesian":
        found = bayesian.estimate(settings, inputs, kept)
    elif settings.method in _BY_JUDGES:
        found = panels.estimate_judgements(inputs, kept)
    elif settings.method in _BY_COHORT:
        found = cohort.estimate(work, settings, inputs, kept, marked)
    else:
        found = panels.estimate_sum(inputs, kept)
    if not 0 < found.value <= 1 + 1e-12:
        raise NoAnswer(f"This method gives {found.value:.1%}, which cannot be a pass mark.")
    return found


def rounded(pass_mark: Fraction, total_ticks: int, settings: Settings) -> Fraction:
    """A half rounds up."""
    if settings.round is None:
        return pass_mark
    units = Fraction(100) if settings.round_to == "percent" else Fraction(total_ticks, TICKS)
    value = pass_mark * units
    whole = {"up": ceil(value), "down": floor(value), "nearest": floor(value + Fraction(1, 2))}
    return min(Fraction(1), whole[settings.round] / units)


def pass_mark_of(work: Work, settings: Settings, inputs: Inputs) -> tuple[Estimate, Fraction]:
    """The method's figure for the whole exam, and the pass mark that is stored."""
    found = estimate(work, settings, inputs, np.ones(len(inputs.items), bool))
    if settings.add_sem:  # the rounding waits for the sitting's standard error
        return found, exact(found.value)
    return found, rounded(exact(found.value), int(inputs.maxima.sum()), settings)


def attainable(work: Work, paper: Paper) -> Attainable:
    """The marks that the items can give, going by all that the bank has recorded."""
    declared = np.array([version.item.step_ticks or 0 for version in paper.versions])
    return Attainable.of(paper.maxima, [recorded_marks(work, paper.version_ids)], declared)


def compute(context: Context) -> tuple[Standard, Inputs]:
    work, paper, settings = context.work, context.paper, context.settings
    gathered = gather(context)
    everything = np.ones(len(paper), bool)
    found, pass_mark = pass_mark_of(work, settings, gathered.inputs)
    is_bayesian = settings.method == "bayesian"
    result = Standard(
        exam=paper.exam,
        method=settings.method,
        pass_mark=float(pass_mark),
        pass_mark_se=found.se,
        pass_mark_interval=found.interval,
        marks_to_pass=to_marks(lowest_passing(attainable(work, paper).totals(), pass_mark)),
        total_marks=to_marks(paper.maxima.sum()),
        items=len(paper),
        settings=settings,
        basis=gathered.basis,
        bayesian=bayesian.details(settings, gathered.inputs, everything) if is_bayesian else None,
        used=tuple(gathered.used),
        left_out=tuple(gathered.left_out),
        after_marks=bool(context.own),
        notes=tuple(gathered.notes),
    )
    return result, gathered.inputs
