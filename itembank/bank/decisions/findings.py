"""What a board should know before it signs a sitting's results off."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from itembank import store
from itembank.bank.standards.computing import basis_of, estimate
from itembank.bank.standards.equating import Equating, equate_to_history
from itembank.bank.standards.method import Context
from itembank.bank.standards.methods import method_named
from itembank.bank.standards.pass_mark import Cut
from itembank.domain.arrays import Flags
from itembank.domain.correction import in_force
from itembank.domain.edition import EquatedFinding, Gap, GapCause, PaperFindings, PassMarkSteps
from itembank.domain.exam import Paper
from itembank.domain.item import ItemKeys, ItemStatus
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS, exact, to_marks
from itembank.domain.standard import StoredStandard
from itembank.errors import NoAnswer
from itembank.measure.arrays import Z95
from itembank.measure.methods import Estimate
from itembank.store.transaction import Transaction


def paper_findings(
    tx: Transaction, marked: MarkedSitting, standard: StoredStandard, steps: PassMarkSteps
) -> PaperFindings:
    return PaperFindings(
        period=marked.sitting.period,
        steps=steps,
        topics=tuple(item.topic for item in marked.paper.items),
        earlier_versions=_set_on_earlier_versions(marked.paper, standard),
        uncorrected=tuple(_uncorrected(tx, marked)),
    )


def _set_on_earlier_versions(paper: Paper, standard: StoredStandard) -> ItemKeys:
    tied = method_named(standard.settings.method).tied_to_versions(basis_of(standard).inputs)
    if tied is None:
        return ItemKeys()
    moved = np.array(paper.version_ids) != np.array(standard.terms.version_ids)
    return ItemKeys(tuple(compress(paper.item_ids, moved & tied)))


def _uncorrected(tx: Transaction, marked: MarkedSitting) -> Iterator[int]:
    """Items that were corrected or re-keyed elsewhere, and are marked here as they were."""
    paper, own = marked.paper, marked.sitting
    here = {correction.whole_item for correction in marked.corrections}
    elsewhere = {
        correction.whole_item
        for sitting in store.sittings.of_exam(tx, paper.exam_id)
        if sitting.stored != own.stored
        for correction in in_force(store.corrections.of_sitting(tx, sitting))
    }
    # A key that changed only after the marks came in belongs to a later use of the item.
    later = store.items.rekeyed_since(tx, paper.item_ids, own.stored.log_id) if own.stored else ()
    current = store.items.current(tx, paper.item_ids)
    for column, (version, now) in enumerate(zip(paper.versions, current, strict=True)):
        rekeyed = version.id != now.id and version.item.key not in (None, now.item.key)
        doubtful = (
            column in elsewhere
            or version.status is ItemStatus.HELD
            or (rekeyed and version.item_id not in later)
        )
        if doubtful and column not in here:
            yield version.item_id


def equated_finding(
    tx: Transaction, marked: MarkedSitting, standard: StoredStandard, cut: Cut
) -> EquatedFinding | None:
    """The equated pass mark beside one from pooled history, if it can be computed."""
    paper = marked.paper
    basis = basis_of(standard)
    reused = method_named(standard.settings.method).with_history(basis.inputs)
    if reused is None:
        return None
    sittings = store.sittings.of_exam(tx, paper.exam_id)
    own = [*(each for each in sittings if each.stored != marked.sitting.stored), marked.sitting]
    try:
        found = equate_to_history(Context(tx, paper, standard.settings, own), marked)
    except NoAnswer:
        return None
    value = float(found.result.marks.sum() / to_marks(paper.maxima[found.on_scale].sum()))
    gap = value - estimate(tx, basis, marked.kept).value
    margin = Z95 * found.result.link_se
    # Standard errors added and rounding would apply to either pass mark alike.
    affected = marked.passes(cut.pass_mark) != marked.passes(cut.pass_mark + exact(gap))
    return EquatedFinding(
        pass_mark=value,
        interval=Estimate.around(value, found.result.se).interval or (value, value),
        margin=margin,
        results_affected=int(affected.sum()),
        gap=_cause(paper, reused, found, gap) if abs(gap) > margin else None,
    )


def _cause(paper: Paper, reused: Flags, found: Equating, gap: float) -> Gap:
    maxima = paper.maxima[found.on_scale] / TICKS
    new = ~reused[found.on_scale]
    parts = found.result.marks
    if new.any() and not new.all():
        by_new = parts.sum() / maxima.sum() - parts[~new].sum() / maxima[~new].sum()
        if by_new / gap > 0.5:
            return Gap(cause=GapCause.NEW_ITEMS, easier=gap > 0, new_items=int(new.sum()))
    if found.shifted:
        return Gap(cause=GapCause.SHIFTED_ITEMS, easier=gap > 0, shifted=found.shifted)
    return Gap(cause=GapCause.UNEVEN_USE, easier=gap > 0)
