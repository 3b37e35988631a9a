"""The same standard as in earlier years, by one Rasch scale through this exam and those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from itembank import store
from itembank.bank.items.catalogue import named_items
from itembank.bank.standards.computing import summed_share
from itembank.bank.standards.equating import equate_to_history, equate_to_reference, mixed_levels
from itembank.bank.standards.method import Basis, Context, Explanation, Method
from itembank.domain.arrays import Flags
from itembank.domain.exam import Paper
from itembank.domain.item import ItemKeys
from itembank.domain.standard import SourceRole, StoredStandard
from itembank.errors import NoAnswer
from itembank.measure.bayesian import DEFAULT_MULTIPLIER
from itembank.measure.methods import Estimate
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import count, listing, percent


@dataclass(frozen=True)
class Carried:
    """Another exam's standard, and its pass mark on the items that counted there."""

    standard_id: int
    pass_mark: float


@dataclass(frozen=True)
class EquatedInputs:
    expected: tuple[float | None, ...]  # each item's part of the pass mark, if it is on the scale
    se: float
    shifted: ItemKeys
    carried: Carried | None = None


class Equated(Method[EquatedInputs]):
    inputs_type = EquatedInputs
    defaults = MappingProxyType(
        {"multiplier": DEFAULT_MULTIPLIER, "reference": None, "since": None, "cohorts": ()}
    )
    needs_the_marks = True

    def options_for(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"reference": None} if "reference" in given else self.defaults

    def gather(self, context: Context) -> Basis[EquatedInputs]:
        carried = None
        if context.settings.reference:
            standard, reference = _reference(context, context.settings.reference)
            found, pass_mark = equate_to_reference(context, reference, standard)
            carried = Carried(standard.id, pass_mark)
        else:
            found = equate_to_history(context)
            if found.levels:
                raise mixed_levels(context.tx, found.levels)
        inputs = EquatedInputs(found.by_item, found.result.se, found.shifted, carried)
        return context.basis(inputs, found.sources)

    def estimate(self, tx: Transaction, basis: Basis[EquatedInputs], kept: Flags) -> Estimate:
        return Estimate.around(
            summed_share(basis.inputs.expected, basis.maxima, kept), basis.inputs.se
        )

    def explain(self, tx: Transaction, basis: Basis[EquatedInputs]) -> Explanation:
        if carried := basis.inputs.carried:
            other = store.standards.by_id(tx, carried.standard_id)
            sentence = (
                "The score on this exam of a candidate who is exactly on the pass mark of "
                f"{other.exam} ({percent(carried.pass_mark)}, {other.settings.method})."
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

    def item_pass_marks(self, inputs: EquatedInputs) -> Sequence[float | None]:
        return inputs.expected


METHOD = Equated()


def _reference(context: Context, name: str) -> tuple[StoredStandard, Paper]:
    paper = store.exams.paper_named(context.tx, name)
    if paper.exam_id == context.paper.exam_id:
        raise NoAnswer(phrase("{reference} must name another exam."))
    return store.standards.get(context.tx, paper), paper
