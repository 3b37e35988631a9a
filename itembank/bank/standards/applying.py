"""A sitting's pass mark, from its exam's standard and its own corrections."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from itembank.bank.lookup import sittings
from itembank.bank.marked import Marked
from itembank.bank.publications import first_published
from itembank.bank.responses import Responses, load_responses
from itembank.bank.standards.cohort import FEWEST_CANDIDATES
from itembank.bank.standards.computing import estimate, rounded
from itembank.bank.standards.stored import StoredStandard
from itembank.errors import ItembankError
from itembank.marks import TICKS, exact, to_marks
from itembank.measure.arrays import Floats
from itembank.measure.methods import Estimate
from itembank.measure.tally import Tally
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import count, listing, marks, percent


@dataclass(frozen=True)
class Cut:
    pass_mark: Fraction
    estimate: Estimate  # the method's own figure, before standard errors and rounding
    steps: list[str]
    station_marks: Floats
    sem: float | None


def apply(work: Work, standard: StoredStandard, marked: Marked, sem: float | None = None) -> Cut:
    """`sem` is the standard error of measurement that an earlier run used."""
    result, settings, kept = standard.result, standard.result.settings, marked.kept
    if settings.method != "fixed" and (standard.inputs.maxima != marked.paper.maxima).any():
        raise ItembankError(
            f"The marks of {result.exam}'s items have changed since its standard was set.",
            remedy="Set it again with set-standard --replace --reason TEXT.",
        )
    found = Estimate(result.pass_mark, result.pass_mark_se, result.pass_mark_interval)
    steps = []
    if not kept.all():
        found = estimate(work, settings, standard.inputs, kept)
        dropped = count(int((~kept).sum()), "dropped item")
        steps.append(
            f"Without {dropped}, the same method and inputs give {percent(found.value, 2)}."
        )
    pass_mark = exact(found.value)
    total = marked.total_ticks
    if settings.add_sem:
        sem = _standard_error_of_measurement(work, marked) if sem is None else sem
        pass_mark = exact(min(1, max(0, found.value + settings.add_sem * sem / to_marks(total))))
        steps.append(
            f"Adding {settings.add_sem:g} times the standard error of measurement "
            f"({marks(sem)} marks) gives {percent(float(pass_mark), 2)}."
        )
    if settings.round and steps:
        pass_mark = rounded(pass_mark, total, settings)
        steps.append(f"Rounding ({settings.round}) gives {percent(float(pass_mark), 2)}.")
    by_station = [
        found.value * to_marks(maximum)
        if item.expected is None or "cohen" in settings.method
        else item.expected
        for item, maximum in zip(standard.inputs.items, marked.paper.maxima, strict=True)
    ]
    return Cut(pass_mark, found, steps, np.array(by_station), sem)


def combined(papers: Sequence[Marked], cuts: Sequence[Cut]) -> Cut:
    """The papers' pass marks, weighted by their marks. They are taken to err in one direction."""
    total = sum(paper.total_ticks for paper in papers)
    shares = [
        (cut, Fraction(paper.total_ticks, total)) for paper, cut in zip(papers, cuts, strict=True)
    ]
    pass_mark = sum((cut.pass_mark * share for cut, share in shares), Fraction())
    se = sum((cut.estimate.se or 0) * float(share) for cut, share in shares)
    parts = (
        f"{percent(float(cut.pass_mark), 2)} of {paper.sitting}"
        for paper, cut in zip(papers, cuts, strict=True)
    )
    step = f"The pass mark is {listing(parts)}, weighted by their marks."
    stations = np.concatenate([cut.station_marks for cut in cuts])
    return Cut(pass_mark, Estimate.around(float(pass_mark), se or None), [step], stations, None)


def _standard_error_of_measurement(work: Work, marked: Marked) -> float:
    """From the first sit as imported, until published. A resit shares it; no appeal moves it."""
    sitting, table = marked.sitting, models.Sitting
    first_sits = sittings(work, table.exam_id == sitting.exam_id, ~table.resit, ~table.counts_only)
    own = [each for each in first_sits if each.cohort_id == sitting.cohort_id]
    source = sitting if not sitting.resit else next(iter(own or first_sits), None)
    responses = marked.imported if source else None
    if source and ((published := first_published(work, source)) or source is not sitting):
        responses = load_responses(work, source.id, len(marked.paper), as_of=published)
    if isinstance(responses, Responses) and len(responses) >= FEWEST_CANDIDATES:
        ticks = responses.ticks[:, marked.kept]
        if (alpha := Tally.of(ticks).cronbach_alpha()) is not None:
            return float(ticks.sum(axis=1).std(ddof=1) / TICKS * np.sqrt(1 - min(max(alpha, 0), 1)))
    raise ItembankError(
        f"The standard of {sitting.exam} adds a standard error of measurement, which needs a "
        f"first sitting of at least {FEWEST_CANDIDATES} candidates whose totals differ.",
        remedy="Replace the standard with one that has no --add-sem.",
    )
