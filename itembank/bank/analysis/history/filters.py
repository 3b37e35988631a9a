"""Narrowing the history by date, cohort, exam and topic."""

from itembank import store
from itembank.domain.dates import parse_period
from itembank.domain.history import HistoryRule
from itembank.domain.names import unknown
from itembank.domain.sitting import Sitting
from itembank.options import Filters
from itembank.store.transaction import Transaction
from itembank.wording import fold


def chosen_sittings(tx: Transaction, filters: Filters) -> list[Sitting]:
    """Resits too, which are listed although they count for no item."""
    rule = HistoryRule(
        resits=True,
        since=None if filters.since is None else parse_period(filters.since, "since"),
        until=None if filters.until is None else parse_period(filters.until, "until"),
        cohorts=frozenset(store.cohorts.get(tx, name).id for name in filters.cohort),
        exams=frozenset(store.exams.get(tx, name).id for name in filters.exam),
    )
    return rule.select(store.sittings.current(tx))


def chosen_topics(tx: Transaction, filters: Filters) -> list[str]:
    """The topics as the bank spells them; none if there is no such filter."""
    if not filters.topic:
        return []
    known = store.items.topics(tx)
    for name in filters.topic:
        if fold(name) not in map(fold, known):
            raise unknown("topic", name, known)
    return [topic for topic in known if fold(topic) in map(fold, filters.topic)]
