"""Sittings side by side: was the cohort weaker, or its paper harder?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Double, cast, func, select

from itembank.bank.classifying import standing_result
from itembank.bank.evidence import Evidence, load_evidence
from itembank.bank.history.filters import chosen_sittings, chosen_topics
from itembank.bank.history.items import shifted_items
from itembank.bank.lookup import SittingRow, sittings
from itembank.bank.standards.stored import find_standard
from itembank.errors import ItembankError
from itembank.marks import TICKS
from itembank.measure.arrays import Z95
from itembank.measure.bayesian import share_interval
from itembank.measure.linking import Scale
from itembank.measure.methods import Estimate
from itembank.options import Filters
from itembank.progress import tracked
from itembank.results.history import CohortsHistory, ShiftedItem, SittingRecord
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import listing

_WORTH_SAYING = 0.02


def cohorts_history(work: Work, filters: Filters) -> CohortsHistory:
    """The scale rests on the whole bank, so a filter hides rows and changes no figure."""
    topics = chosen_topics(work, filters)
    result = side_by_side(work, sittings(work), chosen_sittings(work, filters), topics)
    note = f"The mean scores are on {listing(topics)} alone; the other figures are for whole exams."
    return replace(result, notes=(note, *result.notes)) if topics else result


def side_by_side(
    work: Work,
    fitted: Sequence[SittingRow],
    shown: Sequence[SittingRow],
    topics: Sequence[str] = (),
) -> CohortsHistory:
    groups = load_evidence(work, fitted).groups()
    effects: dict[int, dict[str, Any]] = {
        s.id: {"finding": "not on the scale: counts do not say how part marks fell"}
        for s in fitted
        if s.counts_only
    }
    shifted: list[ShiftedItem] = []
    for number, group in enumerate(tracked(groups, "Fitting the scale"), 1):
        effects |= {
            s.id: {"group": number, "finding": "shares no items with another sitting"}
            for s in group.sittings
        }
        if len(group.sittings) > 1:
            scale = group.scale()
            shifted += shifted_items(work, group, scale)
            for sitting, figures in zip(group.sittings, _effects(group, scale), strict=True):
                effects[sitting.id] |= figures
    records = [
        SittingRecord(
            **sitting.name, **mean, **effects.get(sitting.id, {}), **_results(work, sitting)
        )
        for sitting in tracked(shown, "Reading results")
        if (mean := _mean(work, sitting, topics))
    ]
    note = (
        f"The sittings fall into {len(groups)} groups that share no items, and are compared only "
        "within a group. Reusing items, or link-items, would join them."
    )
    notes = (note,) if len(groups) > 1 else ()
    return CohortsHistory(
        sittings=tuple(records), groups=len(groups), shifted=tuple(shifted), notes=notes
    )


def _mean(work: Work, sitting: SittingRow, topics: Sequence[str]) -> dict[str, Any] | None:
    score, count, version = models.Score, models.ItemCount, models.ItemVersion
    own = select(cast(score.ticks, Double) / score.available_ticks).filter_by(sitting_id=sitting.id)
    scores = np.array(work.session.scalars(own.where(score.available_ticks > 0)).all())
    if len(scores) and not topics:
        mean = float(scores.mean())
        se = float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else None
        interval = Estimate.around(mean, se, len(scores) - 1).interval
        return {"candidates": len(scores), "mean_score": mean, "mean_interval": interval}
    earned, available = work.session.execute(
        select(func.sum(count.earned_ticks), func.sum(count.responses * version.max_ticks))
        .join_from(count, version, version.id == count.version_id)
        .join(models.Item, models.Item.id == version.item_id)
        .where(
            count.sitting_id == sitting.id,
            count.in_history,
            *([models.Item.topic.in_(topics)] if topics else []),
        )
    ).one()
    if not available:
        return None
    return {
        "candidates": len(scores) or None,
        "mean_score": float(earned / available),
        "mean_interval": None,
    }


def _results(work: Work, sitting: SittingRow) -> dict[str, Any]:
    if sitting.counts_only or (standard := find_standard(work, sitting.exam_id)) is None:
        return {}
    try:
        result = standing_result(work, sitting)
    except ItembankError:  # such as candidates who were given different items
        return {"pass_mark": standard.result.pass_mark}
    passes = result.outcomes["pass"]
    people = len(result.candidates)
    return {
        "decided_on": result.exam,
        "pass_mark": result.pass_mark,
        "pass_rate": passes / people,
        "pass_rate_interval": share_interval(passes, people),
        "ambiguous": result.decisions["ambiguous_pass"] + result.decisions["ambiguous_fail"],
    }


def _effects(group: Evidence, scale: Scale) -> Iterator[dict[str, Any]]:
    """Each cohort on the average paper, and the average cohort on each paper."""
    average = group.average()
    curves = scale.fit.curves
    marks, slopes = scale.expected(np.arange(len(curves.marks)), average)
    papers = np.zeros((len(average), len(marks)))
    papers[scale.sitting, scale.curve] = 1
    papers /= (papers @ curves.marks.top / TICKS)[:, None]
    usual_paper = average @ papers
    cohorts = scale.fit.cohorts
    grid = np.linspace(
        min(c.nodes[0] for c in cohorts), max(c.nodes[-1] for c in cohorts) + 1e-9, 121
    )
    score_at = usual_paper @ curves.by_item(grid, ())[0]
    scores = np.array([cohort.mass @ np.interp(cohort.nodes, grid, score_at) for cohort in cohorts])
    means = np.array([cohort.mean for cohort in cohorts])
    nothing = np.zeros(len(marks))
    for number, (alone, paper) in enumerate(zip(np.eye(len(average)), papers, strict=True)):
        se = scale.standard_error(alone - average, nothing)
        cohort_effect = float(scores[number] - average @ scores)
        cohort_half = Z95 * se * (usual_paper @ slopes)
        easiness = (paper - usual_paper) * slopes
        paper_effect = float((paper - usual_paper) @ marks)
        paper_half = Z95 * scale.standard_error(average * easiness.sum(), easiness, sampling=False)
        findings = [
            f"{words[effect > 0]} {noun}"
            for effect, half, words, noun in (
                (cohort_effect, cohort_half, ("weaker", "stronger"), "cohort"),
                (paper_effect, paper_half, ("harder", "easier"), "paper"),
            )
            if abs(effect) > max(half, _WORTH_SAYING)
        ]
        yield {
            "ability": float(means[number] - average @ means),
            "ability_se": se,
            "cohort_effect": cohort_effect,
            "cohort_interval": (
                float(cohort_effect - cohort_half),
                float(cohort_effect + cohort_half),
            ),
            "paper_effect": paper_effect,
            "paper_interval": (paper_effect - paper_half, paper_effect + paper_half),
            "finding": ", ".join(findings),
        }
