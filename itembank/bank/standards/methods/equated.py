"""The same standard as in earlier years, by one Rasch scale through this exam and those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from itembank import store
from itembank.bank.lookup import named_items
from itembank.bank.standards.computing import basis_of, summed_share
from itembank.bank.standards.equating import equate_to_history, mixed_levels
from itembank.bank.standards.first_sits import first_sit_of, papers_named
from itembank.bank.standards.in_force import InItsRound, in_its_round
from itembank.bank.standards.leaks import leak_behind
from itembank.bank.standards.method import AwaitsMarks, Basis, Context, Explanation, Method
from itembank.bank.standards.on_the_scale import Equating
from itembank.bank.standards.references import Reference, carried_from, equate_to_reference
from itembank.bank.standards.whose import need_standard, need_standard_of
from itembank.domain.arrays import Flags
from itembank.domain.edition import EquatedFigure, Leak
from itembank.domain.exam import Paper
from itembank.domain.item import ItemKeys
from itembank.domain.standard import SourceRole
from itembank.errors import BadOption, NoAnswer
from itembank.measure.bayesian import DEFAULT_MULTIPLIER
from itembank.measure.methods import Estimate
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import count, listing, percent

_TOO_FEW_SHARED = phrase(
    "Papers are equated through the items that they share. Without any, give it a standard of its "
    "own, with {method} or {pass_mark}. For a resit, {add_sem} then uses the first sit's error. If "
    "ids such as Q1 are the same questions in both, make the exam with {add_exam() ids_from}."
)


@dataclass(frozen=True)
class Carried:
    """Another exam's standard, and its pass mark on the items that counted there."""

    standard_id: int
    pass_mark: float
    with_ids: tuple[int, ...] = ()  # the standards of its other papers
    after_a_leak: bool = False  # whose items are left out


@dataclass(frozen=True)
class EquatedInputs:
    expected: tuple[float | None, ...]  # each item's part of the pass mark, if it is on the scale
    se: float
    shifted: ItemKeys
    carried: Carried | None = None
    leak: Leak | None = None


class Equated(Method[EquatedInputs]):
    inputs_type = EquatedInputs
    defaults = MappingProxyType(
        {
            "multiplier": DEFAULT_MULTIPLIER,
            "reference": None,
            "since": None,
            "cohorts": (),
            "trust_reused": False,
        }
    )
    needs_the_marks = True

    def options_for(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"reference": None, "trust_reused": False} if "reference" in given else self.defaults

    def gather(self, context: Context) -> Basis[EquatedInputs]:
        carried = None
        if context.settings.reference:
            equating, carried = _with_reference(context, context.settings.reference)
        else:
            try:
                equating = equate_to_history(context)
            except AwaitsMarks as cause:  # only a reference's figure is taken later
                raise NoAnswer(cause.headline, remedy=cause.remedy) from None
            if equating.levels:
                raise mixed_levels(context.tx, equating.levels)
        inputs = EquatedInputs(
            equating.by_item, equating.result.se, equating.shifted, carried, equating.allowed.leak
        )
        return context.basis(inputs, equating.sources)

    def estimate(self, tx: Transaction, basis: Basis[EquatedInputs], kept: Flags) -> Estimate:
        return Estimate.around(
            summed_share(basis.inputs.expected, basis.maxima, kept), basis.inputs.se
        )

    def explain(self, tx: Transaction, basis: Basis[EquatedInputs]) -> Explanation:
        if carried := basis.inputs.carried:
            others = [
                store.standards.by_id(tx, n) for n in (carried.standard_id, *carried.with_ids)
            ]
            how = " + ".join(dict.fromkeys(other.settings.method for other in others))
            if errors := others[0].settings.add_sem:
                how += f", {errors:+g} standard errors"
            if carried.after_a_leak:
                how += ", without the items that leaked"
            sentence = (
                "The score on this exam of a candidate who is exactly on the pass mark of "
                f"{listing(other.exam for other in others)} ({percent(carried.pass_mark)}, {how})."
            )
        else:
            earlier = count(len(basis.with_role(SourceRole.HISTORY)), "earlier sitting")
            sentence = (
                f"{basis.settings.multiplier:g} times the score that the candidates of {earlier} "
                "would be expected to get on this exam."
            )
        notes = []
        if shifted := basis.inputs.shifted:
            names = named_items(tx, shifted)
            notes.append(f"These items have shifted in difficulty, and did not link: {names}.")
        if off_scale := [source.sitting for source in basis.with_role(SourceRole.OFF_SCALE)]:
            notes.append(
                f"Left out, as counts do not say how part marks fell: {listing(off_scale)}."
            )
        return Explanation(sentence, notes)

    def rests_on(self, inputs: EquatedInputs) -> Sequence[int]:
        return (inputs.carried.standard_id, *inputs.carried.with_ids) if inputs.carried else ()

    def carries_instead(self, context: Context, inputs: EquatedInputs) -> float | None:
        papers = papers_named(context.tx, context.settings.reference or "")
        now = carried_from(context.tx, [_reference(context, paper) for paper in papers]).value
        return now if inputs.carried and abs(now - inputs.carried.pass_mark) > 1e-9 else None

    def leak_in(self, inputs: EquatedInputs) -> Leak | None:
        return inputs.leak

    def item_pass_marks(self, inputs: EquatedInputs) -> Sequence[float | None]:
        return inputs.expected


METHOD = Equated()


def _with_reference(context: Context, names: str) -> tuple[Equating, Carried]:
    papers = papers_named(context.tx, names)
    if any(paper.exam_id == context.paper.exam_id for paper in papers):
        raise NoAnswer(phrase("{reference} must name another exam."))
    try:
        references = [_reference(context, paper) for paper in papers]
        equating, pass_mark = equate_to_reference(context, references)
    except NoAnswer as cause:
        if isinstance(cause, AwaitsMarks) and not (
            context.has_marks and _were_sat(context, papers)
        ):
            raise
        raise NoAnswer(cause.headline, remedy=_TOO_FEW_SHARED) from None
    first, *others = (reference.standard.id for reference in references)
    return equating, Carried(
        first, pass_mark, tuple(others), any(reference.leak for reference in references)
    )


def _were_sat(context: Context, papers: Sequence[Paper]) -> bool:
    return all(first_sit_of(context.tx, paper.exam_id, ()) for paper in papers)


def _reference(context: Context, paper: Paper) -> Reference:
    """What is carried is the pass mark that governed, with any errors that were added to it."""
    tx = context.tx
    by_cohort = store.standards.in_force(tx, paper.exam_id).keys() - {None}
    if by_cohort and not context.settings.for_cohort:
        raise BadOption(
            f"{paper.exam} has a standard for each cohort.",
            remedy=phrase("Carry each one over by itself, with {for_cohort}."),
        )
    if (sitting := first_sit_of(tx, paper.exam_id, context.cohort_ids)) is None:
        stored = store.standards.find(tx, paper.exam_id)
        is_final = stored and not (stored.settings.add_sem or context.is_a_resit)
        if not is_final and (stored or store.standards.chosen(tx, paper.exam_id)):
            _need_a_link(context, paper)
            raise AwaitsMarks(f"The pass mark of {paper.exam} is not final until it has been sat.")
        standard = need_standard(tx, paper)
        return Reference(
            paper, None, standard, Estimate(standard.terms.pass_mark, standard.terms.se)
        )
    if not store.sittings.marked(tx, sitting).one_paper:  # it has no pass mark but the stored one
        standard = need_standard_of(tx, sitting)
        return Reference(
            paper, sitting, standard, Estimate(standard.terms.pass_mark, standard.terms.se)
        )
    standing = in_its_round(tx, sitting)
    carried = standing.cut.steps[0].on_measuring_items(standing.marked.total_ticks)
    if leak := leak_behind(standing.standard, standing.cut.steps[0]):
        carried += _without_leaked_items(standing, leak)
    return Reference(
        paper, sitting, standing.standard, Estimate(carried, standing.cut.estimate.se), leak
    )


def _without_leaked_items(standing: InItsRound, leak: Leak) -> float:
    """Return how far a pass mark moves if it is taken of the other items, which keep its level."""
    figure, marked = standing.cut.steps[0].equated, standing.marked
    expected = (
        figure.by_item
        if isinstance(figure, EquatedFigure)
        else basis_of(standing.standard).inputs.expected
    )
    others = marked.measuring & ~np.isin(marked.paper.item_ids, leak.suspects.ids)
    whole, rest = (
        summed_share(expected, marked.paper.maxima, columns)
        for columns in (marked.measuring, others)
    )
    return rest - whole


def _need_a_link(context: Context, reference: Paper) -> None:
    """It is kinder to refuse now than after the resit."""
    ours, theirs = context.paper.version_ids, reference.version_ids
    with_history = (store.sittings.with_results_on(context.tx, ids) for ids in (ours, theirs))
    named = papers_named(context.tx, context.settings.reference or "")
    if not (any(set(ours) & set(paper.version_ids) for paper in named) or all(with_history)):
        raise NoAnswer(f"No item links {context.paper.exam} to {reference.exam}.")
