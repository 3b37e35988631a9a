"""The items a page at a time, with their statistics."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from itembank import store
from itembank.bank.items.catalogue import search_for
from itembank.bank.scale import past_results
from itembank.domain.exam import maxima_of
from itembank.domain.history import HistoryRule
from itembank.domain.sitting import Sitting
from itembank.formats.items.markup import readable
from itembank.measure.arrays import defined
from itembank.options import ItemOrder, ItemSearch
from itembank.results.items import Filing, ItemPage, ItemRow
from itembank.store.item_search import Search
from itembank.store.transaction import Transaction

_A_PAGE = 50
_MOST_VALUES = 100  # a field with more is no category to choose from
_MOST_TAGS = 1000
_COLUMNS = {"added": "id", "item": "folded", "topic": "topic", "status": "status"}


def filing(tx: Transaction) -> Filing:
    def values(field: str | None) -> tuple[str, ...]:
        stored = store.filing.values_of(tx, field, _MOST_VALUES + 1)
        return () if len(stored) > _MOST_VALUES else tuple(stored)

    return Filing(
        topics=values(None),
        tags=tuple(store.filing.tag_names(tx)[:_MOST_TAGS]),
        fields={name: values(name) for name in store.filing.field_names(tx)},
        exams=tuple(exam.code for exam in store.exams.everything(tx)),
        series=tuple(store.exams.series_names(tx)),
        cohorts=tuple(store.cohorts.names(tx)),
        examiners=tuple(store.examiners.names(tx)),
        mappings=tuple(store.mappings.names(tx)),
    )


def browse_items(
    tx: Transaction, wanted: ItemSearch, sort: ItemOrder, descending: bool, page: int
) -> ItemPage:
    search = search_for(tx, wanted)
    total = store.item_search.count(tx, search)
    pages = max(1, ceil(total / _A_PAGE))
    page = min(max(page, 1), pages)
    rows = range((page - 1) * _A_PAGE, page * _A_PAGE)
    first_sits = HistoryRule().select(store.sittings.current(tx))
    if sort in _COLUMNS:
        item_ids = store.item_search.item_ids(tx, search, _COLUMNS[sort], descending, rows)
    else:
        item_ids = _by_statistic(tx, search, first_sits, sort, descending, rows)
    versions = store.items.current(tx, item_ids)
    past, uses = past_results(
        tx, [version.id for version in versions], maxima_of(versions), first_sits
    )
    items = (
        ItemRow(
            item=version.name,
            status=version.status,
            topic=version.item.topic,
            fields=dict(version.item.fields),
            question=readable(version.item.question, version.item),
            sittings=int(uses[n]),
            responses=int(past.responses[n]),
            facility=defined(past.facility[n]),
            discrimination=defined(past.discrimination[n]),
        )
        for n, version in enumerate(versions)
    )
    return ItemPage(total=total, page=page, pages=pages, items=tuple(items))


def _by_statistic(
    tx: Transaction,
    search: Search,
    first_sits: Sequence[Sitting],
    sort: str,
    descending: bool,
    rows: range,
) -> list[int]:
    """Return a page of ids in a statistic's order. Items with no results come last either way."""
    item_ids, version_ids, maxima = (
        np.array(store.item_search.sat(tx, search), int).reshape(-1, 3).T
    )
    past, _ = past_results(tx, version_ids.tolist(), maxima, first_sits)
    figures = getattr(past, sort)
    order = np.argsort(-figures if descending else figures, kind="stable")
    shown = item_ids[order[rows.start : rows.stop]].tolist()
    rest = range(max(rows.start - len(order), 0), max(rows.stop - len(order), 0))
    return [*shown, *(store.item_search.never_sat(tx, search, rest) if rest else ())]
