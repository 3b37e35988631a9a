"""Carrying other exams' pass mark over to a paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from itembank import store
from itembank.bank.scale import Evidence, Exposure, exposures_in, load_evidence
from itembank.bank.standards.allowances import Figure
from itembank.bank.standards.method import AwaitsMarks, Context
from itembank.bank.standards.on_the_scale import (
    AsSat,
    Equating,
    as_sat,
    curves_of,
    equated,
    on_scale,
    scale_through,
    sources_of,
    without_own_pilots,
)
from itembank.bank.standards.suspicion import suspected_in
from itembank.domain.edition import Leak
from itembank.domain.exam import Paper
from itembank.domain.item import ItemKeys
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.sitting import Sitting
from itembank.domain.standard import StoredStandard
from itembank.errors import NoAnswer
from itembank.measure import equating
from itembank.measure.linking import Scale
from itembank.measure.methods import Estimate, weighted
from itembank.measure.papers import PaperOnScale
from itembank.store.transaction import Transaction


@dataclass(frozen=True)
class Reference:
    """Another exam's paper, its first sit if any, and its pass mark on the items that measured."""

    paper: Paper
    sitting: Sitting | None
    standard: StoredStandard
    estimate: Estimate
    leak: Leak | None = None  # published or not, whose items `estimate` leaves out

    def as_sat(self, tx: Transaction) -> AsSat:
        whole = as_sat(tx, self.paper, [self.sitting] if self.sitting else [])
        leaked = np.isin(self.paper.item_ids, self.leak.suspects.ids if self.leak else ())
        return replace(whole, counted=whole.counted & ~leaked)

    def leak_within(self, tx: Transaction) -> list[Exposure]:
        """Return the leaked items that `estimate` is a score with, as a fixed mark is."""
        sitting = self.sitting
        if sitting is None or self.leak or self.standard.settings.trust_reused:
            return []
        accepted = store.exposure.items_of(tx, sitting)
        return exposures_in(sitting, self.paper, accepted) or suspected_in(tx, sitting)


def equate_to_reference(
    context: Context, references: Sequence[Reference]
) -> tuple[Equating, float]:
    """Also gives the pass mark that was carried over."""
    tx, exam_ids = context.tx, {reference.paper.exam_id for reference in references}
    any_series = replace(context.history, series=None)
    between = [
        sitting
        for sitting in store.sittings.current(tx)
        if sitting in context.own or sitting.keys.exam_id in exam_ids or any_series.admits(sitting)
    ]
    within_them = [exposure for reference in references for exposure in reference.leak_within(tx)]
    unseen = not within_them
    wanted = replace(as_sat(tx, context.paper, context.own), unseen=unseen)
    theirs = [replace(reference.as_sat(tx), unseen=unseen) for reference in references]
    evidence = without_own_pilots(context, load_evidence(tx, between).with_exposures(within_them))
    for reference in references:
        # A pass mark is read on the scale that it assumes, whether or not that is published yet.
        if reference.standard.settings.trust_reused:
            evidence = evidence.without_exposures_of(reference.paper.exam)
        elif reference.sitting and reference.leak:
            suspects = reference.leak.suspects.ids
            evidence = evidence.with_exposures(
                exposures_in(reference.sitting, reference.paper, suspects)
            )
    together, paper_by_paper = _sat_together(tx, references), evidence
    if together:
        evidence = evidence.with_papers_as_one(together)
    evidence, scale = scale_through(evidence, wanted)
    carried = carried_from(tx, references)
    within = together[0].paper.exam if together else None

    def placed(evidence: Evidence, scale: Scale, wanted: AsSat) -> tuple[PaperOnScale, Figure]:
        try:
            curves = np.concatenate([curves_of(evidence, scale, sat, within) for sat in theirs])
        except AwaitsMarks as unlinked:
            sharing = (set(wanted.version_ids) & set(sat.version_ids) for sat in theirs)
            will_link = any(sharing) if together else all(sharing)
            are_unsat = not all(reference.sitting for reference in references)
            is_to_come = (will_link and not context.has_marks) or (
                are_unsat and (will_link or context.is_a_resit)
            )
            if is_to_come:
                remedy = "The marks that are still to come will link them. Set it when they are in."
                raise AwaitsMarks(unlinked.headline, remedy=remedy) from None
            raise NoAnswer(unlinked.headline) from None
        return on_scale(evidence, scale, wanted), partial(
            equating.from_reference,
            reference=curves,
            pass_mark=carried.value,
            pass_mark_se=carried.se or 0,
        )

    def apart_from(leaked: ItemKeys) -> tuple[PaperOnScale, Figure]:
        """A leak of last year's new items would pass for wear, and move the reference's place."""
        exposures = (exposures_in(sitting, context.paper, leaked.ids) for sitting in context.own)
        apart = evidence.with_exposures(chain.from_iterable(exposures))
        return placed(apart, apart.scale(first_reuse=True), replace(wanted, unseen=False))

    paper, figure = placed(evidence, scale, wanted)
    alike = [n for n, sitting in enumerate(evidence.sittings) if context.history.admits(sitting)]
    shares = equating.weights_of(scale, paper.curves, np.array(alike, np.int64))
    used = [*evidence.sittings, *(paper.sitting for paper in together)]
    earlier = [
        n
        for n, sitting in enumerate(paper_by_paper.sittings)
        if sitting in used and sitting not in context.own
    ]
    sources = sources_of(paper_by_paper, wanted, earlier)
    result = equated(
        tx, evidence, wanted, paper, figure, shares, sources, context.settings, apart_from
    )
    return result, carried.value


def _sat_together(tx: Transaction, references: Sequence[Reference]) -> list[MarkedSitting]:
    """Return the marks of several papers, if one cohort sat them."""
    sittings = [reference.sitting for reference in references if reference.sitting]
    if len(references) < 2 or len(sittings) < len(references):
        return []
    papers = [store.sittings.marked(tx, sitting) for sitting in sittings]
    are_alike = len({sitting.keys.cohort_id for sitting in sittings}) == 1
    return papers if are_alike and all(paper.one_paper for paper in papers) else []


def carried_from(tx: Transaction, references: Sequence[Reference]) -> Estimate:
    """Return their pass marks, weighted by the marks that counted in each."""
    theirs = (reference.as_sat(tx) for reference in references)
    sizes = np.array([sat.paper.maxima[sat.counted].sum() for sat in theirs])
    return weighted([reference.estimate for reference in references], sizes / sizes.sum())
