"""The standard error of measurement of a total. It is always a first sit's, and resits share it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from math import sqrt
from statistics import fmean

import numpy as np

from itembank import store
from itembank.bank.standards.first_sits import first_sit_of, forms_resat_by, papers_named
from itembank.bank.standards.methods.by_cohort import FEWEST_CANDIDATES
from itembank.domain.edition import CohortResults
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS
from itembank.domain.responses import Responses
from itembank.errors import NoAnswer
from itembank.measure.cases import grouped, summed
from itembank.measure.tally import Tally
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import listing


def standard_error(
    tx: Transaction, papers: Sequence[MarkedSitting], reference: str | None
) -> float:
    """Return it in marks. Papers that only resitters have had take that of the paper they resit."""
    if (first_sit_error := _of_their_first_sit(tx, papers)) is not None:
        return first_sit_error
    is_a_resit = all(paper.sitting.resit for paper in papers)
    if is_a_resit and (borrowed := list(_borrowed(tx, papers, reference))):
        return sqrt(fmean(error**2 for error in borrowed))
    remedy = phrase("Replace the standard with one that adds none, and has its whole pass mark.")
    if is_a_resit:
        remedy = phrase(
            "Say which exam this is the resit of: in an assessment's resits, or with "
            "{set_standard() reference replace reason}."
        )
    raise NoAnswer(
        f"The standard of {listing(paper.paper.exam for paper in papers)} uses a standard error of "
        f"measurement, which needs a first sitting of at least {FEWEST_CANDIDATES} candidates "
        "whose totals differ.",
        remedy=remedy,
    )


def on_other_papers(
    error: float, known: Sequence[MarkedSitting], others: Sequence[MarkedSitting]
) -> float:
    """Return the error of papers that are taken to measure as well, mark for mark."""

    def measuring(papers: Sequence[MarkedSitting]) -> int:
        return sum(int(paper.paper.maxima[paper.measuring].sum()) for paper in papers)

    return error * sqrt(measuring(others) / measuring(known))


def _borrowed(
    tx: Transaction, papers: Sequence[MarkedSitting], reference: str | None
) -> Iterator[float]:
    """Yield what each form of the first sit says of these papers."""
    cohort_ids = {papers[0].sitting.keys.cohort_id}
    forms = forms_resat_by(tx, papers[0].paper.exam_id, cohort_ids)
    if reference:
        forms = [tuple(paper.exam_id for paper in papers_named(tx, reference))]
    for form in forms:
        sittings = [first_sit_of(tx, exam_id, cohort_ids) for exam_id in form]
        theirs = [store.sittings.marked(tx, sitting) for sitting in sittings if sitting]
        if all(sittings) and (error := _of_their_first_sit(tx, theirs)) is not None:
            yield on_other_papers(error, theirs, papers)


def _of_their_first_sit(tx: Transaction, papers: Sequence[MarkedSitting]) -> float | None:
    firsts = [first for paper in papers if (first := first_sit_as_imported(tx, paper))]
    if len(firsts) < len(papers):
        return None
    editions = list(
        store.editions.under_standards_in_force(tx, [paper.sitting for paper in firsts])
    )
    if (published := _as_published(tx, editions, firsts, papers)) is not None:
        return published
    if any(paper.steps.sem for results in editions for paper in results.findings.papers[1:]):
        # Version 0.2.0 added each paper's own, and what it published keeps that rule.
        errors = [_classical([first], [paper]) for first, paper in zip(firsts, papers, strict=True)]
        return None if None in errors else sum(filter(None, errors))
    return _classical(firsts, papers)


def _as_published(
    tx: Transaction,
    editions: Sequence[CohortResults],
    firsts: Sequence[MarkedSitting],
    papers: Sequence[MarkedSitting],
) -> float | None:
    """Once it is published for these items, that figure stands."""
    sittings = [first.sitting for first in firsts]
    for edition in editions:
        made = (store.corrections.of_sitting(tx, sitting, edition.as_of) for sitting in sittings)
        then = (
            replace(first, corrections=corrections)
            for first, corrections in zip(firsts, made, strict=True)
        )
        if all((a.measuring == b.measuring).all() for a, b in zip(then, papers, strict=True)):
            steps = [paper.steps for paper in edition.findings.papers]
            if error := steps[0].total_sem or sum(steps.sem or 0 for steps in steps):
                return error
    return None


def _classical(firsts: Sequence[MarkedSitting], papers: Sequence[MarkedSitting]) -> float | None:
    """Return SD * sqrt(1 - alpha), among those who sat them all, on the items that now measure."""
    given = [first.imported for first in firsts if isinstance(first.imported, Responses)]
    people = (
        sorted(set.intersection(*(set(responses.candidates) for responses in given)))
        if given
        else []
    )
    if len(given) < len(papers) or len(people) < FEWEST_CANDIDATES:
        return None
    parts = []
    for responses, paper in zip(given, papers, strict=True):
        cases = grouped([item.case for item in compress(paper.items, paper.measuring)])
        rows = list(map(responses.row_of.__getitem__, people))
        parts.append(summed(responses.ticks[rows][:, paper.measuring], cases))
    ticks = np.hstack(parts)
    if (alpha := Tally.of(ticks).cronbach_alpha()) is None:
        return None
    return float(ticks.sum(axis=1).std(ddof=1) / TICKS * sqrt(1 - min(max(alpha, 0), 1)))


def first_sit_as_imported(tx: Transaction, marked: MarkedSitting) -> MarkedSitting | None:
    """Up to its publication, so that a resit shares it and no appeal or late script moves it."""
    sitting = marked.sitting
    source = (
        first_sit_of(tx, sitting.keys.exam_id, {sitting.keys.cohort_id})
        if sitting.resit
        else sitting
    )
    if source is None:
        return None
    published = store.editions.first_published(tx, source)
    if source is sitting and published is None:
        return marked
    given = store.responses.load(tx, source, len(marked.paper), as_of=published)
    if source is sitting:
        return replace(marked, imported=given)
    return MarkedSitting(source, marked.paper, given, store.corrections.of_sitting(tx, source))
