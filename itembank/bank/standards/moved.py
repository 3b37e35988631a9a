"""Whether a standard that follows past cohorts has moved along its series."""

from contextlib import suppress

import numpy as np

from itembank import store
from itembank.bank.standards.computing import basis_of
from itembank.bank.standards.leaks import leak_behind
from itembank.bank.standards.method import Context
from itembank.bank.standards.methods import method_named
from itembank.bank.standards.on_the_scale import Equating
from itembank.bank.standards.references import Reference, equate_to_reference
from itembank.domain.edition import MovedStandard
from itembank.domain.exam import Paper
from itembank.domain.sitting import Sitting
from itembank.domain.standard import STANDS_WITHIN, Settings, SourceRole, StoredStandard
from itembank.errors import NoAnswer
from itembank.measure.arrays import Z95
from itembank.measure.equating import Equated, from_reference
from itembank.measure.fit import NoFit
from itembank.measure.methods import Estimate
from itembank.phrases import Field, phrase
from itembank.store.transaction import Transaction


def moved_standard(
    tx: Transaction, exam: Paper, equating: Equating, pass_mark: float
) -> MovedStandard | None:
    """Hold a pass mark against that of the earliest sitting in its history that had one.

    The scale at hand shows whether it may have moved. The figure is then the one that a reference
    would give, whose scale has every sitting between the two.
    """
    if equating.allowed.leak:  # a pass mark that is carried to it needs a scale without the leak
        return None
    history = (source.sitting for source in equating.sources if source.role is SourceRole.HISTORY)
    if (
        earliest := next(filter(None, (_applied(tx, sitting) for sitting in history)), None)
    ) is None:
        return None
    sitting, standard, then = earliest
    evidence, paper, terms = equating.evidence, equating.allowed.paper, standard.terms
    pilots = evidence.numbers(terms.version_ids[column] for column in terms.pilots)
    counted = (paper.scale.sitting == evidence.sittings.index(sitting)) & ~np.isin(
        paper.scale.item, pilots
    )

    def beyond_doubt(carried: Equated, marks: float) -> MovedStandard | None:
        here = float(carried.marks.sum() / marks)
        if abs(pass_mark - here) <= max(STANDS_WITHIN, Z95 * carried.link_se):
            return None
        return MovedStandard(sitting_id=sitting.id, pass_mark=here, moved=pass_mark - here)

    if not beyond_doubt(
        from_reference(paper, paper.scale.curve[counted], then, 0), paper.maxima.sum()
    ):
        return None
    settings = Settings(method="equated", reference=sitting.exam, trust_reused=True)
    context = Context(tx, exam, settings, store.sittings.of_exam(tx, exam.exam_id))
    theirs = store.exams.paper(tx, sitting.keys.exam_id)
    with suppress(NoAnswer, NoFit):
        whole, _ = equate_to_reference(
            context, [Reference(theirs, sitting, standard, Estimate(then, 0))]
        )
        return beyond_doubt(whole.result, whole.allowed.paper.maxima.sum())
    return None


def _applied(tx: Transaction, sitting: Sitting) -> tuple[Sitting, StoredStandard, float] | None:
    """Return its pass mark before errors or rounding, unless it is unsettled or followed a leak."""
    standard = store.standards.find(tx, sitting.keys.exam_id, sitting.keys.cohort_id)
    if standard is None:
        return None
    terms, method = standard.terms, method_named(standard.settings.method)
    if published := store.editions.last_findings(tx, standard, [sitting]):
        steps = published.steps
        applied = steps.governing or steps.without_dropped or steps.adjusted or terms.pass_mark
        return None if leak_behind(standard, steps) else (sitting, standard, applied)
    basis = basis_of(standard)
    reused = method.with_history(basis.inputs) if method.is_provisional(terms.settings) else None
    if method.leak_in(basis.inputs) or (reused is not None and not reused[basis.counted].all()):
        return None
    return sitting, standard, terms.likely or terms.pass_mark


def moved_in_words(tx: Transaction, exam: str, moved: MovedStandard) -> str:
    (sitting,) = store.sittings.by_ids(tx, [moved.sitting_id])
    return phrase(
        "The standard of {} has {} by {} points since {}, before any added errors, rounding, "
        "floor or ceiling of either. To hold it still, set it with {}.",
        exam,
        "risen" if moved.moved > 0 else "fallen",
        f"{100 * abs(moved.moved):.1f}",
        sitting,
        Field("reference", sitting.exam),
    )
