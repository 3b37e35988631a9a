"""Which topics are slipping, or short of items."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri
from sqlalchemy import Double, cast, func, select

from itembank.bank.evidence import load_evidence
from itembank.bank.history.filters import chosen_sittings, chosen_topics
from itembank.bank.lookup import SittingRow
from itembank.measure.arrays import Z95, Floats
from itembank.measure.bayesian import DEFAULT_ICC, Posterior, design_effect
from itembank.options import Filters
from itembank.results.history import TopicRecord, TopicsHistory, TopicYear
from itembank.store import models
from itembank.store.work import Work

# An exam and its resit paper, with as much again resting.
_EXAMS_IN_STOCK = 3


def topics_history(work: Work, filters: Filters) -> TopicsHistory:
    first_sits = {s.id: s for s in chosen_sittings(work, filters) if not s.resit}
    item, version, count = models.Item, models.ItemVersion, models.ItemCount
    usable = select(item.topic).where(item.status == "active", item.local_exam_id.is_(None))
    stock = Counter(work.session.scalars(usable))
    successes = func.sum(cast(count.earned_ticks, Double) / version.max_ticks)
    rows = work.session.execute(
        select(item.topic, count.sitting_id, func.count(), func.sum(count.responses), successes)
        .join_from(count, version, version.id == count.version_id)
        .join(item, item.id == version.item_id)
        .where(count.in_history, count.responses > 0, count.sitting_id.in_(first_sits))
        .group_by(item.topic, count.sitting_id)
    )
    sat = defaultdict(list)
    for topic, sitting_id, items, responses, won in rows:
        sat[topic].append((first_sits[sitting_id].period.first.year, items, responses, won))
    every = sorted(topic for topic in {*stock, *sat} if topic)
    trends = _trends(work, list(first_sits.values()))
    # Among many topics, one would seem to slip by chance.
    sure = float(ndtri(1 - 0.025 / max(len(every), 1)))
    records, years = [], []
    for topic in chosen_topics(work, filters) or every:
        figures = np.array(sat[topic], float).reshape(-1, 4)
        years += [_year(topic, figures[figures[:, 0] == year]) for year in np.unique(figures[:, 0])]
        per_exam = float(figures[:, 1].mean()) if len(figures) else None
        trend, se = trends.get(topic, (None, 0.0))
        flags = {
            "slipping": trend is not None and trend < -sure * se,
            "short_of_items": per_exam and stock[topic] < _EXAMS_IN_STOCK * per_exam,
        }
        records.append(
            TopicRecord(
                topic=topic,
                usable_items=stock[topic],
                items_per_exam=per_exam,
                facility=float(figures[:, 3].sum() / figures[:, 2].sum()) if len(figures) else None,
                trend=trend,
                trend_interval=None if trend is None else (trend - Z95 * se, trend + Z95 * se),
                flags=tuple(flag for flag, applies in flags.items() if applies),
            )
        )
    notes = () if every else ("No item has a topic. Give them with add-items.",)
    return TopicsHistory(topics=tuple(records), years=tuple(years), notes=notes)


def _year(topic: str, figures: Floats) -> TopicYear:
    belief = Posterior()
    for _, items, responses, won in figures:
        belief = belief.updated(won, responses - won, design_effect(int(items), DEFAULT_ICC))
    _, items, responses, won = figures.sum(axis=0).tolist()
    return TopicYear(
        topic=topic,
        year=int(figures[0, 0]),
        items=int(items),
        responses=int(responses),
        facility=won / responses,
        interval=belief.interval,
    )


def _trends(work: Work, first_sits: Sequence[SittingRow]) -> dict[str, tuple[float, float]]:
    """Each topic's yearly change on its reused items, with the cohorts' own levels taken out."""
    query = select(models.Item.topic, models.ItemVersion.id).join(
        models.ItemVersion, models.ItemVersion.item_id == models.Item.id
    )
    versions = defaultdict(list)
    for topic, version_id in work.session.execute(query.where(models.Item.topic.is_not(None))):
        versions[topic or ""].append(version_id)
    sums = {topic: np.zeros(2) for topic in versions}
    for group in load_evidence(work, first_sits).groups() if versions else []:
        if len(group.sittings) > 1:
            # A slipping topic's items are the very ones that would be cut loose as shifted.
            scale = group.scale(find_shifts=False)
            years = np.array([sitting.period.first.year for sitting in group.sittings], float)
            for topic, ids in versions.items():
                sums[topic] += scale.trend(group.numbers(ids), years)
    return {
        topic: (float(moved / precision), float(precision**-0.5))
        for topic, (moved, precision) in sums.items()
        if precision > 1e-6
    }
