"""What past cohorts would score on a paper, and whether they are of one level."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from itembank import store
from itembank.bank.scale import Evidence, Exposure, history_of, load_evidence
from itembank.bank.standards.allowances import luck_of
from itembank.bank.standards.method import Context
from itembank.bank.standards.on_the_scale import (
    AsSat,
    Equating,
    as_sat,
    equated,
    on_scale,
    scale_through,
    sources_of,
    without_own_pilots,
)
from itembank.domain.arrays import Floats, Ints
from itembank.domain.edition import Levels
from itembank.domain.exam import Paper
from itembank.domain.history import Exclusion
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import to_marks
from itembank.domain.sitting import Sitting
from itembank.domain.standard import Settings, Source, SourceRole, StoredStandard
from itembank.errors import NoAnswer
from itembank.measure import equating
from itembank.measure.fit import NoFit
from itembank.measure.levels import lower_level
from itembank.measure.linking import Scale
from itembank.measure.papers import PaperOnScale
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import listing


def equate_to_history(context: Context) -> Equating:
    tx, paper, rule = context.tx, context.paper, context.history
    counted = list(compress(paper.version_ids, paper.counted))
    shared = history_of(tx, counted, replace(rule, series=None))
    evidence = load_evidence(tx, [*shared, *context.own], paper.version_ids, paper.maxima)
    evidence = without_own_pilots(context, evidence)
    wanted = as_sat(tx, paper, context.own)
    return _equate(tx, evidence, wanted, rule.select(shared), context.settings)


def equate_after_marking(
    tx: Transaction,
    standard: StoredStandard,
    sat: Sequence[MarkedSitting],
    suspected: Sequence[Exposure],
) -> Equating:
    """Equate to the history that the standard was set from, through the exam's own sittings."""
    sources = standard.sources
    used = [source.sitting for source in sources if source.role is SourceRole.HISTORY]
    others = [source.sitting for source in sources if source.exclusion is Exclusion.OTHER_SERIES]
    origins = {sitting.keys.origin_id for sitting in used}
    shared = store.sittings.successors(tx, [*used, *others])
    first = sat[0]
    evidence = load_evidence(tx, shared, first.version_ids, first.paper.maxima)
    evidence = evidence.with_exposures(suspected)
    for marked in sat:
        evidence = evidence.with_sitting(marked)
    past = [sitting for sitting in shared if sitting.keys.origin_id in origins]
    wanted = AsSat(first.paper, first.version_ids, first.measuring)
    return _equate(tx, evidence, wanted, past, standard.settings)


def _equate(
    tx: Transaction, evidence: Evidence, wanted: AsSat, past: Sequence[Sitting], settings: Settings
) -> Equating:
    """Sittings that are neither `past` nor the exam's own only show how hard the items are."""
    off_scale = [
        Source(sitting, SourceRole.OFF_SCALE)
        for sitting in past
        if sitting.counts_only and sitting not in evidence.sittings
    ]
    evidence, scale = scale_through(evidence, wanted)
    earlier = [n for n, sitting in enumerate(evidence.sittings) if sitting in past]
    sources = sources_of(evidence, wanted, earlier)
    if not any(source.responses for source in sources):
        raise NoAnswer("This method needs earlier sittings that share items with this exam.")
    paper = on_scale(evidence, scale, wanted)
    shares = equating.weights_of(scale, paper.curves, np.array(earlier))
    figure = partial(
        equating.from_past_cohorts, shares=shares, multiplier=settings.number("multiplier")
    )
    result = equated(tx, evidence, wanted, paper, figure, shares, [*sources, *off_scale], settings)
    return replace(result, levels=_levels(evidence, scale, paper.curves, shares, settings))


def _levels(
    evidence: Evidence, scale: Scale, curves: Ints, shares: Floats, settings: Settings
) -> Levels | None:
    """A series, or a list of cohorts, is the user's word that they are alike."""
    past = np.flatnonzero(shares).tolist()
    series = {evidence.sittings[n].series for n in past}
    if settings.cohorts or (len(series) == 1 and None not in series):
        return None
    if (low := lower_level(scale, curves, shares, settings.number("multiplier"))) is None:
        return None
    return Levels(
        lower=tuple(evidence.sittings[n].id for n in past if n in low),
        higher=tuple(evidence.sittings[n].id for n in past if n not in low),
    )


def from_history_alone(
    tx: Transaction, paper: Paper, past: Sequence[Sitting], settings: Settings
) -> tuple[float | None, Levels | None]:
    """What history alone says of the equated pass mark, and of its own levels."""
    marks = available = 0.0
    levels = None
    for group in load_evidence(tx, past, paper.version_ids, paper.maxima).groups():
        try:
            scale = group.scale(first_reuse=True)
        except NoFit:
            return None, None
        curves = np.where(paper.counted, scale.curves_of(np.arange(len(paper))), -1)
        if not len(known := curves[curves >= 0]):
            continue
        shares = equating.weights_of(scale, known, np.arange(len(group.sittings)))
        unsat = PaperOnScale(scale, known, np.flatnonzero(curves >= 0), np.zeros(len(shares), bool))
        unsat = unsat.less_luck(luck_of(tx, paper.exam_id, group, unsat), shares)
        predicted = equating.from_past_cohorts(unsat, shares, settings.number("multiplier"))
        marks += predicted.marks.sum()
        available += to_marks(paper.maxima[curves >= 0].sum())
        levels = levels or _levels(group, scale, known, shares, settings)
    return (float(marks / available) if available else None), levels


def levels_in_words(tx: Transaction, levels: Levels) -> str:
    lower, higher = (
        listing(store.sittings.by_ids(tx, ids), 6) for ids in (levels.lower, levels.higher)
    )
    return f"The history is of plainly different levels: {lower}, far below {higher}."


CHOOSE_A_LEVEL = phrase(
    "Put this exam and those like it in a series, with {edit_exam() series}, or name the cohorts "
    "to use with {cohorts}."
)


def mixed_levels(tx: Transaction, levels: Levels) -> NoAnswer:
    return NoAnswer(
        f"{levels_in_words(tx, levels)} Pooling them would move the pass mark.",
        remedy=CHOOSE_A_LEVEL,
    )
