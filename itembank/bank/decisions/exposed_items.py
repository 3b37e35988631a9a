"""What publishing a leak does to its items."""

from collections.abc import Sequence, Set
from contextlib import suppress
from itertools import compress

from itembank import store
from itembank.bank.decisions.reader import CANNOT_BE_JUDGED, ResultsReader
from itembank.bank.items.holds import HOLD_EXPOSED, is_held_as_exposed, still_corrected
from itembank.bank.items.status import set_status
from itembank.bank.standards.leaks import leaks_in
from itembank.bank.standards.suspicion import suspected_before_rekeying
from itembank.domain.edition import CohortResults, EquatedFigure
from itembank.domain.item import ItemStatus, ItemVersion
from itembank.domain.round import FIRST_SIT, Round
from itembank.domain.sitting import Sitting
from itembank.store.transaction import Transaction


def exposed_before(tx: Transaction, sitting: Sitting, suspected: Set[int]) -> set[int]:
    """Return the items that count in a sitting, and are `suspected` or held for an earlier leak."""
    leaks = [
        exposed
        for exposed in store.exposure.versions(tx)
        if exposed.origin_id != sitting.keys.origin_id
    ]
    others = store.sittings.by_ids(tx, sorted({exposed.origin_id for exposed in leaks}))
    earlier = {other.id for other in others if not other.period.is_after(sitting.period)}
    leaked = {exposed.version_id for exposed in leaks if exposed.origin_id in earlier}
    if not (leaked or suspected):
        return set()
    marked = store.sittings.marked(tx, sitting)
    return {
        version.item_id
        for version in compress(marked.paper.versions, marked.measuring)
        if version.item_id in suspected
        or (version.id in leaked and is_held_as_exposed(tx, version))
    }


def suspected_before(reader: ResultsReader, round: Round) -> set[int]:
    """Return, for a resit, the items that seem to have leaked to first sits not yet published."""
    suspected: set[int] = set()
    for other in reader.record.live_rounds if round.number > FIRST_SIT else ():
        if (
            other.number == FIRST_SIT
            and other.is_complete
            and not reader.record.is_published(other)
        ):
            with suppress(*CANNOT_BE_JUDGED):
                leaks = filter(None, leaks_in(reader.draft(other).first))
                suspected.update(item_id for leak in leaks for item_id in leak.suspects.ids)
    return suspected


def record_leaks(tx: Transaction, results: CohortResults) -> None:
    """Hold the items that are newly taken to have leaked, and free those that no longer are."""
    papers = results.sittings, results.standards, results.findings.papers, leaks_in(results)
    for sitting, standard, paper, leak in zip(*papers, strict=True):
        was_weighed = (
            isinstance(paper.steps.equated, EquatedFigure) or standard.settings.trust_reused
        )
        if sitting.resit or not (leak or was_weighed):
            continue
        before = store.exposure.items_of(tx, sitting)
        now = {*leak.suspects.ids, *suspected_before_rekeying(tx, sitting)} if leak else set()
        if before != now:
            store.exposure.set_items(tx, sitting, now)
        new, cleared = (
            store.items.current(tx, sorted(ids)) for ids in (now - before, before - now)
        )
        _set(tx, [v for v in new if v.status is ItemStatus.ACTIVE], ItemStatus.HELD, HOLD_EXPOSED)
        free = [v for v in cleared if is_held_as_exposed(tx, v) and _is_sound(tx, v.item_id)]
        _set(tx, free, ItemStatus.ACTIVE, "release-item")


def _is_sound(tx: Transaction, item_id: int) -> bool:
    return not (store.exposure.is_exposed(tx, item_id) or still_corrected(tx, item_id))


def _set(tx: Transaction, versions: Sequence[ItemVersion], status: ItemStatus, action: str) -> None:
    if versions:
        set_status(tx, store.items.with_images(tx, versions), status, store.log.record(tx, action))
