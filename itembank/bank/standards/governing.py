"""The equated figure that an announced pass mark is held to. An exam has only one.

It comes from the exam's first sits as they were imported, with corrections to items but not to
candidates, and the first publication fixes it until an item that it left out counts again.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from itembank import store
from itembank.bank.lookup import named_items
from itembank.bank.scale import Exposure, exposures_in
from itembank.bank.standards.computing import basis_of, estimate, summed_share
from itembank.bank.standards.equating import equate_after_marking
from itembank.bank.standards.methods import method_named
from itembank.bank.standards.moved import moved_standard
from itembank.bank.standards.on_the_scale import Equating
from itembank.bank.standards.suspicion import suspected_in
from itembank.bank.standards.whose import standard_of
from itembank.domain.arrays import Flags, Ints
from itembank.domain.edition import EquatedFigure, Gap, GapCause, PassMarkSteps, Unequated
from itembank.domain.item import ItemKeys
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS
from itembank.domain.sitting import Sitting
from itembank.domain.standard import StoredStandard
from itembank.errors import NoAnswer
from itembank.measure.fit import NoFit
from itembank.store.transaction import Transaction
from itembank.wording import count, percent

_NO_FIGURE = {
    Unequated.NO_LINK: "no past sitting can be put on one scale with this paper",
    Unequated.NO_FIT: "the Rasch model could not be fitted, so there is no equated pass mark",
}


def equated_figure(
    tx: Transaction, standard: StoredStandard, marked: MarkedSitting
) -> EquatedFigure | Unequated:
    """`marked` stands in for the stored state of one of the exam's sittings."""
    stored = store.sittings.of_exam(tx, standard.exam_id)
    first_sits = [sitting for sitting in stored if not sitting.resit]
    published = store.editions.last_findings(tx, standard, first_sits or stored)
    if (
        published
        and published.steps.equated
        and not _lacks_an_item(published.steps.equated, marked)
    ):
        return published.steps.equated
    sittings = [
        marked.sitting if sitting.stored == marked.sitting.stored else sitting for sitting in stored
    ]
    if marked.sitting not in sittings:
        sittings.append(marked.sitting)
    with_marks = [sitting for sitting in sittings if not sitting.counts_only]
    first_sits = [sitting for sitting in with_marks if not sitting.resit] or with_marks
    as_imported = [
        _as_imported(
            marked if first_sit is marked.sitting else store.sittings.marked(tx, first_sit)
        )
        for first_sit in first_sits
    ]
    try:
        equating = equate_after_marking(
            tx, standard, as_imported, list(_suspected_before(tx, as_imported[0]))
        )
    except NoFit:
        return Unequated.NO_FIT
    except NoAnswer:
        return Unequated.NO_LINK
    basis = basis_of(standard)
    value = summed_share(equating.by_item, basis.maxima, equating.on_scale)
    difference = value - estimate(tx, basis, equating.on_scale).value
    reused = method_named(standard.settings.method).with_history(basis.inputs)
    harder = equating.allowed.harder  # the figure allows for those of them that shifted
    figure = EquatedFigure(
        by_item=equating.by_item,
        se=equating.result.se,
        link_se=equating.result.link_se,
        difference=difference,
        gap=_cause(basis.maxima, reused, equating, difference),
        levels=equating.levels,
        leak=equating.allowed.leak,
        harder=ItemKeys() if set(harder.ids) <= set(equating.shifted.ids) else harder,
    )
    governs = figure.governs and not standard.settings.as_announced
    return replace(
        figure,
        moved=moved_standard(tx, marked.paper, equating, value if governs else value - difference),
    )


def _suspected_before(tx: Transaction, resit: MarkedSitting) -> Iterator[Exposure]:
    """Yield what seems to have leaked to a resit's first sits, published or not."""
    cohort = store.cohorts.find(tx, resit.sitting.cohort) if resit.sitting.resit else None
    for sitting in store.sittings.of_cohort(tx, cohort.id) if cohort else ():
        paper = store.exams.paper(tx, sitting.keys.exam_id)
        if not set(paper.item_ids).isdisjoint(resit.paper.item_ids):
            yield from seeming_leaks(tx, sitting)


def seeming_leaks(tx: Transaction, sitting: Sitting) -> list[Exposure]:
    """Return what seems to have leaked to a first sit that has a standard, unless it is trusted."""
    if sitting.resit or sitting.counts_only or not (standard := standard_of(tx, sitting)):
        return []
    method = method_named(standard.settings.method)
    leak = method.leak_in(basis_of(standard).inputs)
    is_provisional = method.is_provisional(standard.settings)
    if is_provisional and (marked := store.sittings.marked(tx, sitting)).one_paper:
        figure = equated_figure(tx, standard, marked)
        leak = figure.leak if isinstance(figure, EquatedFigure) else None
    if leak:
        return exposures_in(sitting, store.exams.paper(tx, standard.exam_id), leak.suspects.ids)
    return [] if standard.settings.trust_reused else suspected_in(tx, sitting)


def _lacks_an_item(figure: EquatedFigure | Unequated, marked: MarkedSitting) -> bool:
    """Return whether an item counts again that was out when the figure was fixed."""
    if isinstance(figure, Unequated) or marked.sitting.resit:
        return False
    corrected = {correction.whole_item for correction in marked.corrections}
    return any(
        figure.by_item[n] is None and marked.measuring[n] for n in corrected if n is not None
    )


def _as_imported(marked: MarkedSitting) -> MarkedSitting:
    of_items = [correction for correction in marked.corrections if correction.candidate is None]
    return marked if of_items == marked.corrections else replace(marked, corrections=of_items)


def _cause(maxima: Ints, reused: Flags | None, equating: Equating, difference: float) -> Gap:
    marks = maxima[equating.on_scale] / TICKS
    new = np.zeros(len(marks), bool) if reused is None else ~reused[equating.on_scale]
    parts, easier = equating.result.marks, difference > 0
    leak = equating.allowed.leak
    if leak and (leak.pass_mark - leak.if_trusted) * difference > difference**2 / 2:
        return Gap(cause=GapCause.LEAK, easier=easier)
    if equating.allowed.luck * difference > difference**2 / 2:
        return Gap(cause=GapCause.LUCK, easier=easier)
    if new.any() and not new.all():
        by_new = parts.sum() / marks.sum() - parts[~new].sum() / marks[~new].sum()
        if by_new * difference > difference**2 / 2:
            return Gap(cause=GapCause.NEW_ITEMS, easier=easier, new_items=int(new.sum()))
    if leak and easier:  # leaked items show as shifted ones, even where they are trusted
        return Gap(cause=GapCause.LEAK, easier=easier)
    if equating.shifted:
        return Gap(cause=GapCause.SHIFTED_ITEMS, easier=easier, shifted=equating.shifted)
    return Gap(cause=GapCause.UNEVEN_USE, easier=easier)


def gap_in_words(tx: Transaction, gap: Gap) -> str:
    direction = "easier" if gap.easier else "harder"
    if gap.cause is GapCause.NEW_ITEMS:
        return f"The {count(gap.new_items, 'new item')} proved {direction} than the reused ones."
    if gap.cause is GapCause.LEAK:
        return "Some reused items seem to have leaked."
    if gap.cause is GapCause.LUCK:
        return f"Items were picked that had looked {'hard' if gap.easier else 'easy'} by chance."
    if gap.cause is GapCause.SHIFTED_ITEMS:
        return f"Reused items have shifted in difficulty: {named_items(tx, gap.shifted, 5)}."
    return (
        f"The paper is {direction} than its pooled history suggests: some items were used far more "
        "often than others, or by stronger cohorts."
    )


def rule_in_words(tx: Transaction, standard: StoredStandard, steps: PassMarkSteps) -> str | None:
    """What became of the announced figure."""
    announced = f"The announced {percent(standard.terms.pass_mark)}"
    if steps.without_dropped is not None:
        announced += f", or {percent(steps.without_dropped, 2)} on the items that measure,"
    if steps.equated is None:
        return None
    if isinstance(steps.equated, Unequated):
        return f"{announced} stands: {_NO_FIGURE[steps.equated]}."
    if steps.governing is None:
        return f"{announced} stands, as the equated pass mark is within a point of it."
    if steps.equated.leak:
        rule = f"{announced} gives way to {percent(steps.governing, 2)}, which allows for a leak."
        if steps.equated.gap.cause is GapCause.LEAK:
            return rule
        return f"{rule} That is not the main cause. {gap_in_words(tx, steps.equated.gap)}"
    return (
        f"{announced} gives way to the equated {percent(steps.governing, 2)}, which is over a "
        f"point from it. {gap_in_words(tx, steps.equated.gap)}"
    )
