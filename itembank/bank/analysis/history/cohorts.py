"""Sittings side by side: was the cohort weaker, or its paper harder?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from itembank import store
from itembank.bank.analysis.history.evidence import linked_groups, unpublished_leaks
from itembank.bank.analysis.history.filters import chosen_sittings, chosen_topics
from itembank.bank.analysis.history.items import shifted_items
from itembank.bank.decisions.reader import ResultsReader
from itembank.bank.lookup import field_named
from itembank.bank.scale import Evidence
from itembank.bank.standards.whose import standard_of
from itembank.domain.arrays import Floats
from itembank.domain.decision import Interval, Outcome
from itembank.domain.marks import TICKS
from itembank.domain.sitting import Sitting
from itembank.measure.arrays import Z95
from itembank.measure.bayesian import share_interval
from itembank.measure.findings import critical_value
from itembank.measure.linking import Scale
from itembank.measure.methods import Estimate
from itembank.options import Filters
from itembank.phrases import phrase
from itembank.progress import tracked
from itembank.results.history import CohortsHistory, ItemWear, ShiftedItem, SittingRecord
from itembank.store.transaction import Transaction
from itembank.wording import listing

_WORTH_SAYING = 0.02
_GRID_POINTS = 121


def cohorts_history(tx: Transaction, filters: Filters) -> CohortsHistory:
    """The scale rests on the whole bank, so a filter hides rows and changes no figure."""
    topics, by = chosen_topics(tx, filters), field_named(tx, filters.by)
    result = side_by_side(tx, store.sittings.current(tx), chosen_sittings(tx, filters), topics, by)
    note = f"The mean scores are on {listing(topics)} alone; the other figures are for whole exams."
    return replace(result, notes=(note, *result.notes)) if topics else result


def side_by_side(
    tx: Transaction,
    fitted: Sequence[Sitting],
    shown: Sequence[Sitting],
    topics: Sequence[str] = (),
    by: str | None = None,
) -> CohortsHistory:
    records, pass_marks = {}, {}
    reader_of = cache(partial(ResultsReader, tx, for_the_board=False))
    for sitting in tracked(shown, "Reading results"):
        if record := _with_mean(tx, sitting, topics, by):
            reader = reader_of(sitting.keys.cohort_id)
            records[sitting.id], pass_marks[sitting.id] = _with_results(reader, sitting, record)
    groups = linked_groups(tx, fitted)
    # Among many cohorts, one would stand out by chance. Those that a filter hides count too.
    bar = critical_value(sum(len(group.sittings) for group in groups if len(group.sittings) > 1))
    shifted: list[ShiftedItem] = []
    wear = []
    for number, group in enumerate(tracked(groups, "Fitting the scale"), 1):
        effects: dict[int, _Effects] = {}
        if not any(sitting.id in records for sitting in group.sittings):
            continue
        if len(group.sittings) > 1:
            scale = group.scale(first_reuse=True)
            shifted += shifted_items(tx, group, scale)
            wear.append(_wear(number, scale))
            for series in {sitting.series for sitting in group.sittings}:
                effects.update(_effects(group, scale, series, pass_marks))
        for sitting in group.sittings:
            if sitting.id in records:
                effect = effects.get(sitting.id)
                records[sitting.id] = _on_the_scale(records[sitting.id], number, effect, bar)
    notes = []
    if leaked := listing(dict.fromkeys(exposure.exam for exposure in unpublished_leaks(tx))):
        notes.append(f"Some items of {leaked} seem to have leaked, and are not used to compare it.")
    unsure = {group_wear.group for group_wear in wear if not group_wear.allowed_for}
    if any(
        sitting_record.group in unsure and "cohort" in sitting_record.finding
        for sitting_record in records.values()
    ):
        notes.append(
            "The bank cannot yet tell how much easier items get with use. If they do, early "
            "cohorts seem weaker than they were, and later ones stronger."
        )
    if len(groups) > 1:
        notes.append(
            phrase(
                "The sittings fall into {} groups that share no items, and are compared only "
                "within a group. Reusing items, or {link_items()}, would join them.",
                len(groups),
            )
        )
    return CohortsHistory(
        sittings=tuple(records.values()),
        groups=len(groups),
        shifted=tuple(shifted),
        wear=tuple(wear),
        notes=tuple(notes),
    )


def _wear(group: int, scale: Scale) -> ItemWear:
    wear = scale.wear or scale.estimated_wear()
    margin = Z95 * wear.se
    return ItemWear(
        group=group,
        logits=wear.logits,
        interval=(wear.logits - margin, wear.logits + margin),
        allowed_for=scale.wear is not None,
    )


def _with_mean(
    tx: Transaction, sitting: Sitting, topics: Sequence[str], by: str | None
) -> SittingRecord | None:
    """Return the sitting's record, or None if it had nothing on these topics."""
    totals = store.counts.scores_of(tx, sitting)
    scores = np.array(
        [score.ticks / score.available_ticks for score in totals if score.available_ticks]
    )
    mean: float | None
    interval = None
    if len(scores) and not topics:
        mean = float(scores.mean())
        se = float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else None
        interval = Estimate.around(mean, se, len(scores) - 1).interval
    else:
        mean = store.counts.share_earned(tx, sitting, topics, by)
    if mean is None:
        return None
    off_scale = "not on the scale: counts do not say how part marks fell"
    return SittingRecord(
        exam=sitting.exam,
        cohort=sitting.cohort,
        date=sitting.date,
        resit=sitting.resit,
        series=sitting.series,
        candidates=len(scores) or None,
        mean_score=mean,
        mean_interval=interval,
        finding=off_scale if sitting.counts_only else "",
    )


def _with_results(
    reader: ResultsReader, sitting: Sitting, record: SittingRecord
) -> tuple[SittingRecord, float | None]:
    """Also gives the pass mark of this paper alone."""
    tx = reader.tx
    if sitting.counts_only or (standard := standard_of(tx, sitting)) is None:
        return record, None
    if not (results := reader.results_with(sitting)) or not results.candidates:
        return replace(record, pass_mark=standard.terms.pass_mark), None
    passes, people = results.outcomes[Outcome.PASS], len(results.candidates)
    place = [other.keys.origin_id for other in results.sittings].index(sitting.keys.origin_id)
    decided = replace(
        record,
        decided_on=results.exam,
        pass_mark=results.findings.check.pass_mark,
        pass_rate=passes / people,
        pass_rate_interval=share_interval(passes, people),
        ambiguous=results.findings.check.ambiguous,
    )
    steps = results.findings.papers[place].steps
    if not (steps.credited or steps.credited_free):
        return decided, steps.pass_mark
    # The scale has only the items that measured.
    total = max(score.available_ticks for score in store.counts.scores_of(tx, sitting))
    return decided, steps.on_measuring_items(total)


class _Difference(NamedTuple):
    """From the average, as a share of the marks, with its 95% margin."""

    size: float
    margin: float

    @property
    def interval(self) -> Interval:
        return self.size - self.margin, self.size + self.margin

    def in_words(self, below: str, above: str, bar: float = Z95) -> str:
        """Name the difference if it is over `bar` standard errors, and large enough to matter."""
        if abs(self.size) <= max(self.margin * bar / Z95, _WORTH_SAYING):
            return ""
        return above if self.size > 0 else below


class _Standard(NamedTuple):
    logits: float
    score: _Difference  # on the average paper, and not from any average


class _Effects(NamedTuple):
    ability: float
    ability_se: float
    cohort: _Difference
    paper: _Difference
    standard: _Standard | None


def _on_the_scale(
    record: SittingRecord, group: int, effects: _Effects | None, bar: float
) -> SittingRecord:
    if effects is None:
        return replace(record, group=group, finding="shares no items with another sitting")
    findings = (
        "" if record.resit else effects.cohort.in_words("weaker cohort", "stronger cohort", bar),
        effects.paper.in_words("harder paper", "easier paper"),
    )
    if standard := effects.standard:
        record = replace(
            record,
            standard_logits=standard.logits,
            standard_score=standard.score.size,
            standard_interval=standard.score.interval,
        )
    return replace(
        record,
        group=group,
        ability=effects.ability,
        ability_se=effects.ability_se,
        cohort_effect=effects.cohort.size,
        cohort_interval=effects.cohort.interval,
        paper_effect=effects.paper.size,
        paper_interval=effects.paper.interval,
        finding=", ".join(filter(None, findings)),
    )


def _effects(
    group: Evidence, scale: Scale, series: str | None, pass_marks: Mapping[int, float | None]
) -> Iterator[tuple[int, _Effects]]:
    """Each cohort of a series on its average paper, and its average cohort on each paper."""
    average = group.average(series)
    curves, cohorts = scale.fit.curves, scale.fit.cohorts
    earned, slopes = scale.expected(np.arange(len(curves.marks)), average)
    papers = np.zeros((len(average), len(earned)))
    papers[scale.sitting, scale.curve] = 1
    papers /= (papers @ curves.marks.top / TICKS)[:, None]
    usual_paper = average @ papers
    lowest = min(cohort.nodes[0] for cohort in cohorts)
    highest = max(cohort.nodes[-1] for cohort in cohorts)
    grid = np.linspace(lowest, highest + 1e-9, _GRID_POINTS)
    score_at = usual_paper @ curves.by_item(grid, ())[0]
    scores = np.array([cohort.mass @ np.interp(cohort.nodes, grid, score_at) for cohort in cohorts])
    means = scale.means
    for number, (alone, paper) in enumerate(zip(np.eye(len(average)), papers, strict=True)):
        sitting = group.sittings[number]
        if sitting.series != series:
            continue
        standard = None
        if pass_mark := pass_marks.get(sitting.id):
            standard = _standard(scale, paper, usual_paper, pass_mark, float(average @ means))
        se = scale.standard_error(alone - average, np.zeros(len(earned)))
        easiness = (paper - usual_paper) * slopes
        paper_se = scale.standard_error(average * easiness.sum(), easiness, sampling=False)
        yield (
            sitting.id,
            _Effects(
                ability=float(means[number] - average @ means),
                ability_se=se,
                cohort=_Difference(
                    float(scores[number] - average @ scores),
                    float(Z95 * se * (usual_paper @ slopes)),
                ),
                paper=_Difference(float((paper - usual_paper) @ earned), Z95 * paper_se),
                standard=standard,
            ),
        )


def _standard(
    scale: Scale, paper: Floats, usual_paper: Floats, pass_mark: float, origin: float
) -> _Standard:
    """Where a pass mark lies on the scale. Papers are given as weights on the curves."""
    curves = scale.fit.curves
    paper_curves = curves.take(np.flatnonzero(paper))
    theta = paper_curves.ability_for(pass_mark * paper_curves.marks.top.sum() / TICKS)
    earned, slopes = curves.by_item(np.array([theta]))[:, :, 0]
    ratio = (usual_paper @ slopes) / max(paper @ slopes, 1e-12)
    easiness = (usual_paper - ratio * paper) * slopes
    se = scale.standard_error(np.zeros(len(scale.candidates)), easiness)
    return _Standard(theta - origin, _Difference(float(usual_paper @ earned), Z95 * se))
