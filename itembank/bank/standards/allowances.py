"""What an equated pass mark allows for beyond the scale: luck, a handful of candidates, a leak."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from itembank import store
from itembank.bank.scale import Evidence
from itembank.bank.standards.suspicion import weigh_a_leak
from itembank.domain.arrays import Flags, Floats
from itembank.domain.edition import Leak
from itembank.domain.item import ItemKeys
from itembank.domain.requirements import Luck
from itembank.measure import exposure
from itembank.measure.equating import Equated
from itembank.measure.fit import FEWEST_FOR_A_SPREAD
from itembank.measure.papers import PaperOnScale
from itembank.store.transaction import Transaction

_NONE = Luck(0.0, 0.0)

Figure = Callable[[PaperOnScale], Equated]
# Fits the scale again, with some items as they were sat and linking nothing.
Refit = Callable[[ItemKeys], tuple[PaperOnScale, Figure]]


@dataclass(frozen=True)
class Allowed:
    paper: PaperOnScale  # as the result takes it
    result: Equated
    luck: float = 0.0  # how far that moved the figure
    leak: Leak | None = None
    harder: ItemKeys = field(default_factory=ItemKeys)


def luck_of(tx: Transaction, exam_id: int, evidence: Evidence, paper: PaperOnScale) -> Floats:
    """Return each item's, in marks a response.

    History that has come in since dilutes it. A part of that which it was picked on has no more.
    """
    by_version = store.exams.luck(tx, exam_id)
    picked = (by_version.get(evidence.version_ids[n] or 0, _NONE) for n in paper.items.tolist())
    marks, then = np.array(list(picked)).T
    now = paper.summed(paper.scale.responses, ~paper.own)
    return marks * (now > 0) * then / np.maximum(then, now).clip(1)


def with_allowances(
    evidence: Evidence,
    paper: PaperOnScale,
    figure: Figure,
    *,
    past: Floats,
    luck: Floats,
    item_ids: Sequence[int],
    trust_reused: bool,
    refit: Refit | None,
) -> Allowed:
    """`past` has the shares of the cohorts that this one should be like."""
    if 0 < paper.candidates < FEWEST_FOR_A_SPREAD:
        paper = paper.with_new_items_as_one()
    allowed = Allowed(paper, figure(paper))
    if not past.any():
        return allowed
    if luck.any():
        paper = paper.less_luck(luck, past)
        result = figure(paper)
        allowed = Allowed(paper, result, _share(result, paper) - _share(allowed.result, paper))
    weighing = None if trust_reused else weigh_a_leak(evidence, paper.own, past, paper.items)
    if weighing is None:
        return allowed
    weighed, shared = weighing
    return _with_a_leak(allowed, weighed, figure, past, list(compress(item_ids, shared)), refit)


def _with_a_leak(
    so_far: Allowed,
    weighed: exposure.Exposure,
    figure: Figure,
    past: Floats,
    item_ids: Sequence[int],
    refit: Refit | None,
) -> Allowed:
    """The likelier account governs, and the error allows for the other."""

    def named(which: Flags) -> ItemKeys:
        return ItemKeys(tuple(compress(item_ids, which)))

    if weighed.harder > exposure.LIKELIER:
        so_far = replace(so_far, harder=named(weighed.became_harder))
    if weighed.leaked < exposure.WORTH_A_FIGURE:
        return so_far
    paper = so_far.paper
    if weighed.is_a_leak and refit:
        paper, figure = refit(named(weighed.suspects))
    unit = paper.logits_a_mark(past)
    levels = weighed.level, weighed.level + weighed.level_se
    as_leaked = [paper.sat_at(level * unit, past) for level in levels]
    leaked, further = map(figure, as_leaked)
    trusted, allowing = _share(so_far.result, paper), _share(leaked, paper)
    of_the_other = min(weighed.leaked, 1 - weighed.leaked) * (allowing - trusted) ** 2
    if not weighed.is_a_leak:
        return replace(so_far, result=so_far.result.less_sure(of_the_other))
    return replace(
        so_far,
        paper=as_leaked[0],
        result=leaked.less_sure(of_the_other + (allowing - _share(further, paper)) ** 2 / 2),
        leak=Leak(
            chance=weighed.leaked,
            suspects=named(weighed.suspects),
            pass_mark=allowing,
            if_trusted=trusted,
        ),
    )


def _share(result: Equated, paper: PaperOnScale) -> float:
    return float(result.marks.sum() / paper.maxima.sum())
