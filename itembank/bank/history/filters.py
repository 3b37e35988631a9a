"""Narrowing the history by date, cohort, exam and topic."""

from sqlalchemy import select

from itembank.bank.lookup import SittingRow, get_cohort, get_exam, sittings, unknown
from itembank.dates import parse_period
from itembank.options import Filters
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import fold


def chosen_sittings(work: Work, filters: Filters) -> list[SittingRow]:
    table, conditions = models.Sitting, []
    if filters.since is not None:
        conditions.append(table.last_day >= parse_period(filters.since, "--since").first)
    if filters.until is not None:
        conditions.append(table.first_day <= parse_period(filters.until, "--until").last)
    if filters.cohort:
        conditions.append(
            table.cohort_id.in_([get_cohort(work, name).id for name in filters.cohort])
        )
    if filters.exam:
        conditions.append(table.exam_id.in_([get_exam(work, name).id for name in filters.exam]))
    return sittings(work, *conditions)


def chosen_topics(work: Work, filters: Filters) -> list[str]:
    """The topics as the bank spells them; none if there is no such filter."""
    if not filters.topic:
        return []
    known = [topic for topic in work.session.scalars(select(models.Item.topic).distinct()) if topic]
    for name in filters.topic:
        if fold(name) not in map(fold, known):
            raise unknown("topic", name, known)
    return [topic for topic in known if fold(topic) in map(fold, filters.topic)]
