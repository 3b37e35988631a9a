"""Cohen: part of the way from guessing to what the best of the cohort scored."""

import string
from dataclasses import replace
from math import comb
from types import MappingProxyType

import numpy as np

from itembank.bank.standards.method import Basis, Context, Explanation, Method
from itembank.bank.standards.methods.by_cohort import (
    CohortInputs,
    cohort_basis,
    first_sit,
    percentile_of_scores,
    share_of_the_top,
)
from itembank.domain.arrays import Flags
from itembank.domain.item import Item, Marking
from itembank.domain.marks import to_marks
from itembank.measure.methods import Estimate
from itembank.store.transaction import Transaction


class Cohen(Method[CohortInputs]):
    inputs_type = CohortInputs
    defaults = MappingProxyType(
        {"multiplier": 0.6, "percentile": 95.0, "guessing": None, "cohorts": ()}
    )
    needs_the_marks = True

    def gather(self, context: Context) -> Basis[CohortInputs]:
        marked = first_sit(context)
        if (share := context.settings.guessing) is None:
            guesses = tuple(map(_from_guessing, marked.items))
        else:
            guesses = tuple(share * to_marks(item.max_ticks) for item in marked.items)
        basis = cohort_basis(context, marked)
        return replace(basis, inputs=replace(basis.inputs, guesses=guesses))

    def estimate(self, tx: Transaction, basis: Basis[CohortInputs], kept: Flags) -> Estimate:
        guessing = np.array(basis.inputs.guesses) @ kept / to_marks(basis.maxima[kept].sum())
        return share_of_the_top(tx, basis, kept, float(guessing))

    def explain(self, tx: Transaction, basis: Basis[CohortInputs]) -> Explanation:
        guessing = sum(basis.inputs.guesses) / to_marks(basis.maxima.sum())
        return Explanation(
            f"{basis.settings.multiplier:g} of the way from guessing ({guessing:.1%}) to "
            f"{percentile_of_scores(basis)}."
        )


METHOD = Cohen()


def _from_guessing(item: Item) -> float:
    """The marks expected from choosing the right number of options blindly."""
    if not (item.key and item.options):
        return 0.0
    options = len(item.options)
    accepted = item.key.split("|")
    right = accepted[0]
    size = len(right)
    if item.marking is Marking.ALL:
        chance = sum(len(answer) == size for answer in accepted) / comb(options, size)
        return to_marks(item.max_ticks) * chance - to_marks(item.penalty_ticks) * (1 - chance)
    by_first_key = replace(item, key=right)
    expected = 0.0
    for hits in range(size + 1):
        # Small letters stand for wrong options, since no key has them.
        answer = right[:hits] + string.ascii_lowercase[: size - hits]
        ways = comb(size, hits) * comb(options - size, size - hits)
        expected += ways * to_marks(by_first_key.earns(answer))
    return expected / comb(options, size)
