"""The equated pass mark, from one Rasch scale through this exam and earlier ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select

from itembank.bank.evidence import Evidence, load_evidence, sharing_items
from itembank.bank.lookup import SittingRow, sittings, sittings_of
from itembank.bank.marked import Marked
from itembank.bank.papers import Paper, get_paper
from itembank.bank.standards.inputs import Context, Gathered, Inputs
from itembank.bank.standards.stored import get_standard
from itembank.measure import equating
from itembank.measure.arrays import Flags, Ints
from itembank.measure.linking import Scale
from itembank.measure.methods import Estimate, NoAnswer
from itembank.results.standards import Settings, Source
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import count, listing, percent

Estimator = Callable[[Work, Settings, Inputs, Flags], Estimate]


@dataclass(frozen=True)
class Equating:
    on_scale: Flags  # the exam's items that `result` covers
    result: equating.Equated
    past: Sequence[Source]
    shifted: Sequence[str]
    off_scale: Sequence[SittingRow] = ()


def gather(context: Context, estimate: Estimator) -> Gathered:
    settings = context.settings
    if settings.reference:
        found, basis = _from_reference(context, settings.reference, estimate)
    else:
        found = from_history(context)
        basis = (
            f"{settings.multiplier:g} times the score that the candidates of "
            f"{count(len(found.past), 'earlier sitting')} would be expected to get on this exam."
        )
    expected = dict(
        zip(np.flatnonzero(found.on_scale).tolist(), found.result.marks.tolist(), strict=True)
    )
    items = tuple(
        replace(item, expected=expected.get(c)) for c, item in enumerate(context.blank_items())
    )
    note = f"These items have shifted in difficulty, and did not link: {listing(found.shifted)}."
    notes = [note] if found.shifted else []
    if found.off_scale:
        notes.append(
            f"Left out, as counts do not say how part marks fell: {listing(found.off_scale)}."
        )
    return Gathered(Inputs(items, se=found.result.se), basis, found.past, notes=notes)


def from_history(context: Context, marked: Marked | None = None) -> Equating:
    """`marked` stands in for the stored state of one of the exam's own sittings."""
    paper = context.paper
    past = [
        s for s in sharing_items(context.work, paper.version_ids) if not context.why_not_history(s)
    ]
    own = [s for s in context.own if marked is None or s.id != marked.sitting.id]
    versions = marked.versions if marked else paper.versions
    evidence = load_evidence(context.work, [*past, *own], [(v.id, v.max_ticks) for v in versions])
    off_scale = [s for s in past if s.counts_only and s not in evidence.sittings]
    if marked:
        evidence = evidence.with_sitting(marked)
    ids = (
        [v.id if ok else 0 for v, ok in zip(versions, marked.measuring, strict=True)]
        if marked
        else None
    )
    wanted = ids or _as_sat(context, paper, context.own)
    evidence, scale = _scale_through(evidence, wanted, paper.exam)
    earlier = [n for n, sitting in enumerate(evidence.sittings) if sitting in past]
    if not earlier:
        raise NoAnswer("This method needs earlier sittings that share items with this exam.")
    curves = _curves(evidence, scale, wanted, paper)
    multiplier = context.settings.multiplier or 0
    result = equating.from_past_cohorts(scale, curves, np.array(earlier), multiplier)
    return replace(_equating(evidence, scale, wanted, paper, result, earlier), off_scale=off_scale)


def _from_reference(context: Context, name: str, estimate: Estimator) -> tuple[Equating, str]:
    work, paper = context.work, context.paper
    other = get_paper(work, name)
    if other.exam_id == paper.exam_id:
        raise NoAnswer("--reference must name another exam.")
    standard = get_standard(work, other)
    others = sittings_of(work, other.exam_id)
    between = [
        s
        for s in sittings(work)
        if s in context.own or s in others or not context.why_not_history(s)
    ]
    wanted = _as_sat(context, paper, context.own)
    theirs = _as_sat(context, other, others)
    evidence, scale = _scale_through(load_evidence(work, between), wanted, paper.exam)
    curves = _curves(evidence, scale, wanted, paper)
    reference = _curves(evidence, scale, theirs, other)
    carried = Estimate(standard.result.pass_mark, standard.result.pass_mark_se)
    if not all(theirs):  # the scale has only the items that counted, and so must the standard
        carried = estimate(work, standard.result.settings, standard.inputs, np.array(theirs) != 0)
    result = equating.from_reference(scale, curves, reference, carried.value, carried.se or 0)
    earlier = [n for n, sitting in enumerate(evidence.sittings) if sitting not in context.own]
    basis = (
        f"The score on this exam of a candidate who is exactly on the pass mark of {other.exam} "
        f"({percent(carried.value)}, {standard.result.method})."
    )
    return _equating(evidence, scale, wanted, paper, result, earlier), basis


def _as_sat(context: Context, paper: Paper, own: Sequence[SittingRow]) -> list[int]:
    """The version that each item was first marked by; 0 for one that was dropped or credited."""
    if not own:
        return paper.version_ids
    table = models.ItemCount
    query = select(table.version_id, table.in_history).filter_by(sitting_id=own[0].id)
    rows = context.work.session.execute(query.order_by(table.position))
    return [version_id if counts else 0 for version_id, counts in rows]


def _scale_through(evidence: Evidence, wanted: Sequence[int], exam: str) -> tuple[Evidence, Scale]:
    """The connected group of sittings that has most of these items."""
    numbers = evidence.numbers(wanted)

    def coverage(group: Evidence) -> int:
        return int(np.isin(numbers, np.concatenate([tally.item for tally in group.tallies])).sum())

    group = max(evidence.groups(), key=coverage, default=None)
    if group is None or not coverage(group):
        raise NoAnswer(f"This method needs earlier sittings that share items with {exam}.")
    return group, group.scale()


def _curves(evidence: Evidence, scale: Scale, wanted: Sequence[int], paper: Paper) -> Ints:
    own = next((n for n, s in enumerate(evidence.sittings) if s.exam_id == paper.exam_id), None)
    columns = np.flatnonzero(wanted)
    numbers = evidence.numbers(wanted)[columns]
    curves = np.where(numbers >= 0, scale.curves_of(numbers.clip(0), own), -1)
    if missing := [paper.codes[column] for column in columns[curves < 0]]:
        raise NoAnswer(
            f"No chain of shared items links {count(len(missing), 'item')} of {paper.exam} to the "
            f"other sittings ({listing(missing, 3)}).",
            remedy="New items are linked by the exam's own sitting: import it with add-cohort "
            "first.",
        )
    return curves


def _equating(
    evidence: Evidence,
    scale: Scale,
    wanted: Sequence[int],
    paper: Paper,
    result: equating.Equated,
    earlier: Sequence[int],
) -> Equating:
    numbers = evidence.numbers(wanted)
    past = []
    for n in earlier:
        tally = evidence.tallies[n]
        shared = np.isin(tally.item, numbers)
        items = len(np.unique(tally.item[shared]))
        responses = int(tally.count[shared].sum())
        past.append(Source(**evidence.sittings[n].name, items=items, responses=responses))
    moved = np.isin(numbers, [shift.item for shift in scale.shifts])
    shifted = [paper.codes[column] for column in np.flatnonzero(moved)]
    return Equating(np.array(wanted) != 0, result, past, shifted)
