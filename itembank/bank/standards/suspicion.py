"""Whether reused items seem to have leaked to a cohort, going by their earlier sittings."""

from dataclasses import replace
from itertools import compress

import numpy as np

from itembank import store
from itembank.bank.scale import Evidence, Exposure, history_of, load_evidence
from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.history import HistoryRule
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.sitting import Sitting
from itembank.measure import exposure
from itembank.measure.tally import Tally
from itembank.store.transaction import Transaction


def weigh_a_leak(
    evidence: Evidence, present: Flags, past: Floats, items: Ints
) -> tuple[exposure.Exposure, Flags] | None:
    """Return what the `present` sittings show and which items were weighed, if enough can be.

    `past` has the shares of the cohorts that this one should be like.
    """
    sittings, tallies = evidence.sittings, evidence.tallies
    if not (present.any() and past.any()) or any(
        sitting.resit for sitting in compress(sittings, present)
    ):
        return None
    unseen = [t.without(evidence.leaked_to(s)) for s, t in zip(sittings, tallies, strict=True)]
    earlier, theirs = list(compress(unseen, past > 0)), list(compress(unseen, present))
    shared = np.ones(len(items), bool)
    for some in (earlier, theirs):
        shared &= np.isin(items, np.concatenate([tally.item for tally in some]))
    candidates = sum(tally.candidates for tally in compress(tallies, present))
    if candidates < exposure.FEWEST_CANDIDATES or shared.sum() < exposure.FEWEST_REUSED:
        return None
    pooled = Tally.pooled(list(compress(tallies, present)))
    maxima = evidence.maxima
    return exposure.weigh_exposure(earlier, past[past > 0], pooled, maxima, items[shared]), shared


def suspected_in(tx: Transaction, sitting: Sitting) -> list[Exposure]:
    """Return what seems to have leaked to a first sit whose own pass mark took no account of it."""
    paper = store.exams.paper(tx, sitting.keys.exam_id)
    rule = HistoryRule.for_standard(sitting.keys.exam_id, sitting.series, [sitting])
    if sitting.counts_only or not history_of(tx, paper.version_ids, rule):
        return []  # without loading its marks
    return _suspects(tx, store.sittings.marked(tx, sitting), rule)


def suspected_before_rekeying(tx: Transaction, sitting: Sitting) -> set[int]:
    """Return the re-keyed items that seem to have leaked by their old key, which has a history."""
    paper = store.exams.paper(tx, sitting.keys.exam_id)
    corrections = store.corrections.of_sitting(tx, sitting)
    # Even if that has been undone, since the published leak was weighed without them.
    columns = {correction.column for correction in corrections if correction.new_key}
    versions = (version for n, version in enumerate(paper.versions) if n in columns)
    if not (rekeyed := {version.id: version.item_id for version in versions}):
        return set()
    rule = HistoryRule.for_standard(sitting.keys.exam_id, sitting.series, [sitting])
    suspects = _suspects(tx, replace(store.sittings.marked(tx, sitting), corrections=[]), rule)
    return {rekeyed[suspect.version_id] for suspect in suspects if suspect.version_id in rekeyed}


def _suspects(tx: Transaction, marked: MarkedSitting, rule: HistoryRule) -> list[Exposure]:
    sitting = marked.sitting
    history = history_of(tx, marked.version_ids, rule)
    evidence = load_evidence(tx, history, marked.version_ids, marked.paper.maxima)
    evidence = evidence.without_exposures_of(sitting.exam)  # which are weighed afresh
    evidence, items = evidence.with_sitting(marked), np.arange(len(marked.paper))
    present = np.arange(len(evidence.sittings)) == len(evidence.sittings) - 1
    past = ~present * np.array(
        [tally.count[tally.item < len(items)].sum() for tally in evidence.tallies]
    )
    weighed = weigh_a_leak(evidence, present, past / (past.sum() or 1), items)
    if weighed is None or not weighed[0].is_a_leak:
        return []
    suspects = compress(compress(marked.version_ids, weighed[1]), weighed[0].suspects)
    return [Exposure(sitting.exam, sitting.cohort, suspect) for suspect in suspects if suspect]
