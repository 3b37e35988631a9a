"""Putting an exam on one Rasch scale with earlier sittings, and reading a pass mark off it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from itembank import store
from itembank.bank.scale import Evidence, history_of, load_evidence
from itembank.bank.standards.computing import basis_of, estimate
from itembank.bank.standards.method import Context
from itembank.domain.arrays import Flags, Ints
from itembank.domain.exam import Paper
from itembank.domain.item import ItemKeys
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.sitting import Sitting
from itembank.domain.standard import Source, SourceRole, StoredStandard
from itembank.errors import NoAnswer
from itembank.measure import equating
from itembank.measure.linking import Scale
from itembank.measure.methods import Estimate
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import count, listing


@dataclass(frozen=True)
class Equating:
    on_scale: Flags  # the exam's items that `result` covers
    result: equating.Equated
    sources: Sequence[Source]
    shifted: ItemKeys


@dataclass(frozen=True)
class _AsSat:
    """A paper, the version that each of its items was marked by, and which of them counted."""

    paper: Paper
    version_ids: Sequence[int | None]
    counted: Flags

    def numbers(self, evidence: Evidence) -> Ints:
        return evidence.numbers(self.version_ids)[self.counted]


def equate_to_history(context: Context, marked: MarkedSitting | None = None) -> Equating:
    """`marked` stands in for the stored state of one of the exam's own sittings."""
    tx, paper = context.tx, context.paper
    past = history_of(tx, paper.version_ids, context.history)
    if marked:
        own = [sitting for sitting in context.own if sitting.stored != marked.sitting.stored]
        evidence = load_evidence(tx, [*past, *own], marked.version_ids, paper.maxima)
        evidence = evidence.with_sitting(marked)
        wanted = _AsSat(paper, marked.version_ids, marked.measuring)
    else:
        evidence = load_evidence(tx, [*past, *context.own], paper.version_ids, paper.maxima)
        wanted = _as_sat(tx, paper, context.own)
    off_scale = [
        Source(sitting, SourceRole.OFF_SCALE)
        for sitting in past
        if sitting.counts_only and sitting not in evidence.sittings
    ]
    evidence, scale = _scale_through(evidence, wanted)
    earlier = [n for n, sitting in enumerate(evidence.sittings) if sitting in past]
    if not earlier:
        raise NoAnswer("This method needs earlier sittings that share items with this exam.")
    curves = _curves(evidence, scale, wanted)
    multiplier = context.settings.number("multiplier")
    result = equating.from_past_cohorts(scale, curves, np.array(earlier), multiplier)
    sources = [*_sources(evidence, wanted, earlier), *off_scale]
    return Equating(wanted.counted, result, sources, _shifted(evidence, scale, wanted))


def equate_to_reference(
    context: Context, reference: Paper, standard: StoredStandard
) -> tuple[Equating, float]:
    """Also gives the pass mark that was carried over."""
    tx = context.tx
    their_sittings = store.sittings.of_exam(tx, reference.exam_id)
    between = [
        sitting
        for sitting in store.sittings.current(tx)
        if sitting in context.own or sitting in their_sittings or context.history.admits(sitting)
    ]
    wanted = _as_sat(tx, context.paper, context.own)
    theirs = _as_sat(tx, reference, their_sittings)
    evidence, scale = _scale_through(load_evidence(tx, between), wanted)
    curves = _curves(evidence, scale, wanted)
    their_curves = _curves(evidence, scale, theirs)
    carried = Estimate(standard.terms.pass_mark, standard.terms.se)
    if not theirs.counted.all():  # the scale has only the items that counted, and so must this
        carried = estimate(tx, basis_of(standard), theirs.counted)
    result = equating.from_reference(scale, curves, their_curves, carried.value, carried.se or 0)
    earlier = [n for n, sitting in enumerate(evidence.sittings) if sitting not in context.own]
    sources = _sources(evidence, wanted, earlier)
    found = Equating(wanted.counted, result, sources, _shifted(evidence, scale, wanted))
    return found, carried.value


def _as_sat(tx: Transaction, paper: Paper, own: Sequence[Sitting]) -> _AsSat:
    """In its first sitting, if it has had one."""
    if not own:
        return _AsSat(paper, paper.version_ids, np.ones(len(paper), bool))
    counts = store.counts.items_of(tx, own[0])
    counted = np.array([each.in_history for each in counts], bool)
    return _AsSat(paper, [each.version_id for each in counts], counted)


def _scale_through(evidence: Evidence, wanted: _AsSat) -> tuple[Evidence, Scale]:
    """The connected group of sittings that has most of these items."""
    numbers = wanted.numbers(evidence)

    def coverage(group: Evidence) -> int:
        return int(np.isin(numbers, np.concatenate([tally.item for tally in group.tallies])).sum())

    group = max(evidence.groups(), key=coverage, default=None)
    if group is None or not coverage(group):
        exam = wanted.paper.exam
        raise NoAnswer(f"This method needs earlier sittings that share items with {exam}.")
    return group, group.scale()


def _curves(evidence: Evidence, scale: Scale, wanted: _AsSat) -> Ints:
    paper = wanted.paper
    own = (n for n, sitting in enumerate(evidence.sittings) if sitting.exam == paper.exam)
    numbers = wanted.numbers(evidence)
    curves = np.where(numbers >= 0, scale.curves_of(numbers.clip(0), next(own, None)), -1)
    unlinked = np.flatnonzero(wanted.counted)[curves < 0]
    if missing := [paper.codes[column] for column in unlinked]:
        raise NoAnswer(
            f"No chain of shared items links {count(len(missing), 'item')} of {paper.exam} to the "
            f"other sittings ({listing(missing, 3)}).",
            remedy=phrase(
                "New items are linked by the exam's own sitting: import it with {add_cohort()} "
                "first."
            ),
        )
    return curves


def _sources(evidence: Evidence, wanted: _AsSat, earlier: Sequence[int]) -> list[Source]:
    numbers = wanted.numbers(evidence)
    sources = []
    for n in earlier:
        tally = evidence.tallies[n]
        shared = np.isin(tally.item, numbers)
        items = len(np.unique(tally.item[shared]))
        responses = int(tally.count[shared].sum())
        sources.append(Source(evidence.sittings[n], SourceRole.HISTORY, items, responses))
    return sources


def _shifted(evidence: Evidence, scale: Scale, wanted: _AsSat) -> ItemKeys:
    moved = np.isin(wanted.numbers(evidence), [shift.item for shift in scale.shifts])
    counted = compress(wanted.paper.item_ids, wanted.counted)
    return ItemKeys(tuple(compress(counted, moved)))
