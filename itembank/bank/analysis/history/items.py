"""How each item has done."""

from collections.abc import Container

import numpy as np

from itembank import store
from itembank.bank.analysis.history.evidence import linked_groups, unpublished_leaks
from itembank.bank.analysis.history.filters import (
    chosen_sittings,
    chosen_topics,
    mixed_series_notes,
    refuse_topics,
)
from itembank.bank.lookup import field_named
from itembank.bank.scale import Evidence, past_results
from itembank.domain.history import HistoryRule
from itembank.domain.item import full_name
from itembank.domain.marks import to_marks
from itembank.measure.arrays import Z95, defined
from itembank.measure.bayesian import share_interval
from itembank.measure.linking import Scale
from itembank.options import Filters
from itembank.results.history import ItemHistory, ItemRecord, ItemsHistory, ItemSitting, ShiftedItem
from itembank.store.transaction import Transaction

_OVERUSED_FROM = 3
_SOUND = 0.2  # the usual floor for an item's correlation with the rest


def items_history(tx: Transaction, filters: Filters) -> ItemsHistory:
    chosen = chosen_sittings(tx, filters)
    dates = {sitting.period.first: sitting.date for sitting in chosen}
    last_used = store.counts.last_used(tx, chosen)
    # A numbered question, or any item when sittings are singled out, is listed only if it was sat.
    narrowed = bool(filters.exam or filters.cohort or filters.series)
    items = [
        item
        for item in store.items.headings(
            tx, chosen_topics(tx, filters), field_named(tx, filters.by)
        )
        if item.item_id in last_used or not (item.local_to or narrowed)
    ]
    ids = [item.version_id for item in items]
    maxima = np.array([item.max_ticks for item in items], np.int64)
    past, uses = past_results(tx, ids, maxima, HistoryRule().select(chosen))
    successes = np.round(np.nan_to_num(past.facility) * past.responses, 9)
    usual_uses = np.median(uses[uses > 0]) if uses.any() else 0
    overused = uses >= max(_OVERUSED_FROM, 2 * usual_uses)
    poor = past.discrimination + Z95 / np.sqrt(past.discrimination_responses.clip(1)) < _SOUND
    records = []
    for n, item in enumerate(items):
        day = last_used.get(item.item_id)
        flags = {"unused": day is None, "overused": overused[n], "poor": poor[n]}
        records.append(
            ItemRecord(
                item=full_name(item.code, item.local_to),
                topic=item.topic,
                status=item.status,
                sittings=int(uses[n]),
                successes=float(successes[n]),
                failures=float(past.responses[n] - successes[n]),
                facility=defined(past.facility[n]),
                discrimination=defined(past.discrimination[n]),
                last_used=dates[day] if day else None,
                flags=tuple(flag for flag, applies in flags.items() if applies),
            )
        )
    return ItemsHistory(items=tuple(records), notes=mixed_series_notes(chosen))


def item_history(tx: Transaction, name: str, filters: Filters, fit: bool) -> ItemHistory:
    refuse_topics(filters)
    item = store.items.get(tx, name)
    versions = {version.id: version for version in store.items.versions_of(tx, item.item_id)}
    results = {result.sitting_id: result for result in store.counts.results_on(tx, [item.item_id])}
    expected: dict[int, float] = {}
    shifted: list[ShiftedItem] = []
    # On every sitting, as for the cohorts: the few that had this item may share little else.
    linked = HistoryRule.for_scale().select(store.sittings.current(tx)) if fit and results else []
    for group in linked_groups(tx, linked) if linked else ():
        if not any(sitting.id in results for sitting in group.sittings):
            continue
        scale = group.scale()
        shifted += shifted_items(tx, group, scale, versions)
        for number in group.numbers(versions):
            expected.update(_expected_facilities(group, scale, number))
    records = []
    for sitting in chosen_sittings(tx, filters):
        if (result := results.get(sitting.id)) is None:
            continue
        version, responses = versions[result.version_id], result.responses
        won = result.earned_ticks / version.max_ticks
        records.append(
            ItemSitting(
                exam=sitting.exam,
                cohort=sitting.cohort,
                date=sitting.date,
                resit=sitting.resit,
                version=version.number,
                counted=result.in_history and not result.leaked and HistoryRule().admits(sitting),
                responses=responses,
                facility=won / responses if responses else None,
                interval=share_interval(won, responses) if responses else None,
                expected_facility=expected.get(sitting.id),
                discrimination=result.discrimination,
            )
        )
    notes = []
    if store.exposure.is_exposed(tx, item.item_id):
        notes.append("It has leaked. The results of those who had seen it are no history.")
    elif linked and any(exposure.version_id in versions for exposure in unpublished_leaks(tx)):
        notes.append("It seems to have leaked, in results that are not yet published.")
    return ItemHistory(
        item=item.name,
        status=item.status,
        sittings=tuple(records),
        shifted=tuple(shifted),
        fitted=fit,
        notes=tuple(notes),
    )


def _expected_facilities(group: Evidence, scale: Scale, number: int) -> dict[int, float]:
    """Return, by sitting, what its cohort would score on the item as it was before any shift."""
    rows = np.flatnonzero(scale.item == number)
    if len(rows) < 2:
        return {}
    expected = {}
    for sitting in scale.sitting[rows]:
        cohort = np.eye(len(group.sittings))[sitting]
        earned = max(scale.expected(scale.curve[rows[:1]], cohort)[0, 0], 0)
        expected[group.sittings[sitting].id] = float(earned / to_marks(group.maxima[number]))
    return expected


def shifted_items(
    tx: Transaction, group: Evidence, scale: Scale, only: Container[int] | None = None
) -> list[ShiftedItem]:
    shifts = {group.version_ids[shift.item]: shift for shift in scale.shifts}
    wanted = [shift for shift in shifts if shift and (only is None or shift in only)]
    shifted = []
    for version in store.items.versions(tx, wanted):
        shift = shifts[version.id]
        sitting = group.sittings[shift.sitting]
        when = f"from {sitting} on" if shift.lasting else f"in {sitting} alone"
        if shift.logits > 0:
            causes = "New teaching, new wording or a leak could each explain it."
            finding = f"{version.name} has shifted: it was easier {when}. {causes}"
        else:
            causes = "Check its key and the teaching."
            finding = f"{version.name} has shifted: it was harder {when}. {causes}"
        shifted.append(
            ShiftedItem(
                item=version.name,
                since=sitting.date,
                logits=shift.logits,
                lasting=shift.lasting,
                finding=finding,
            )
        )
    return shifted
