"""What a board should know before it signs a sitting's results off."""

from dataclasses import replace

import numpy as np
from sqlalchemy import select

from itembank.bank.lookup import sittings_of
from itembank.bank.marked import Marked, in_force, load_amendments
from itembank.bank.papers import current_versions
from itembank.bank.standards import bayesian
from itembank.bank.standards.applying import Cut
from itembank.bank.standards.computing import AFTER_THE_MARKS
from itembank.bank.standards.equated import Equating, from_history
from itembank.bank.standards.inputs import Context
from itembank.bank.standards.stored import StoredStandard, standards_of
from itembank.marks import TICKS, exact, to_marks
from itembank.measure.arrays import Z95
from itembank.measure.fit import NoFit
from itembank.measure.methods import Estimate, NoAnswer
from itembank.results.sittings import EquatedCheck
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import count, listing, percent


def about(work: Work, marked: Marked, standard: StoredStandard) -> list[str]:
    result, paper, found = standard.result, marked.paper, []
    history = [each for each in standards_of(work, paper.exam_id) if each.id <= standard.id]
    for before, after in zip([None, *history], history, strict=False):
        if after.result.after_marks and before:
            found.append(
                f"The standard of {paper.exam} was changed after the marks came in, from "
                f"{_rules(before)} to {_rules(after)}."
            )
        elif after.result.after_marks and after.result.method not in (*AFTER_THE_MARKS, "equated"):
            found.append(f"The standard of {paper.exam} was set after the marks came in.")
    if result.bayesian and result.bayesian.share_with_history < bayesian.LEAST_HISTORY:
        share = percent(result.bayesian.share_with_history, 0)
        found.append(
            f"The pass mark of {paper.exam} rests on history for only {share} of its marks."
        )
    pairs = zip(paper.versions, standard.inputs.items, strict=True)
    moved = [
        v.code for v, item in pairs if v.id != item.version_id and (item.responses or item.judged)
    ]
    if moved:
        found.append(f"The standard was set on earlier versions of {listing(moved)}.")
    return found


def uncorrected(work: Work, marked: Marked) -> list[str]:
    """Items that were corrected or re-keyed elsewhere, and are marked here as they were."""
    paper, own = marked.paper, marked.sitting
    others = (s for s in sittings_of(work, paper.exam_id) if s.id != own.id)
    elsewhere = {
        a.column for s in others for a in in_force(load_amendments(work, s.id)) if not a.candidate
    }
    here = {amendment.column for amendment in marked.amendments if not amendment.candidate}
    item_ids = [version.item_id for version in paper.versions]
    subject = models.LogSubject
    keys = {v.item_id: v.item.key for v in current_versions(work, models.Item.id.in_(item_ids))}
    # A key that changed only after the marks came in belongs to a later use of the item.
    edits = select(models.Log.id).where(models.Log.action.in_(("add-items", "add-exam")))
    edited = select(subject.item_id).where(subject.log_id.in_(edits), subject.log_id > own.log_id)
    since = set(work.session.scalars(edited)) if own.id else set()
    return [
        version.code
        for column, version in enumerate(paper.versions)
        if column not in here
        and (
            column in elsewhere
            or version.status == "held"
            or (
                version.item.key not in (None, keys[version.item_id])
                and version.item_id not in since
            )
        )
    ]


def _rules(standard: StoredStandard) -> str:
    settings = standard.result.settings
    rules = [settings.method, settings.policy, f"alpha {settings.alpha:g}"]
    rules += [f"{settings.add_sem:+g} SEM"] * bool(settings.add_sem)
    rules += [f"{settings.min_stations} stations"] * bool(settings.min_stations)
    return f"{percent(standard.result.pass_mark)} ({', '.join(rules)})"


def equated(work: Work, marked: Marked, standard: StoredStandard, cut: Cut) -> EquatedCheck | None:
    """The equated pass mark beside a Bayesian one, if it can be computed."""
    settings = standard.result.settings
    if settings.method != "bayesian":
        return None
    others = [s for s in sittings_of(work, marked.paper.exam_id) if s.id != marked.sitting.id]
    context = Context(work, marked.paper, settings, known_sittings=[*others, marked.sitting])
    try:
        found = from_history(context, marked)
    except (NoAnswer, NoFit):
        return None
    value = float(found.result.marks.sum() / to_marks(marked.paper.maxima[found.on_scale].sum()))
    gap = value - bayesian.estimate(settings, standard.inputs, marked.kept).value
    # Standard errors added and rounding would apply to either pass mark alike.
    affected = marked.passes(cut.pass_mark) != marked.passes(cut.pass_mark + exact(gap))
    result = EquatedCheck(
        pass_mark=value,
        interval=Estimate.around(value, found.result.se).interval or (value, value),
        margin=Z95 * found.result.link_se,
        differs=abs(gap) > Z95 * found.result.link_se,
        results_affected=int(affected.sum()),
        cause="",
    )
    return replace(result, cause=_cause(marked, standard, found, gap)) if result.differs else result


def _cause(marked: Marked, standard: StoredStandard, found: Equating, gap: float) -> str:
    maxima = marked.paper.maxima[found.on_scale] / TICKS
    new = np.array([not item.responses for item in standard.inputs.items])[found.on_scale]
    marks = found.result.marks
    direction = "easier" if gap > 0 else "harder"
    if new.any() and not new.all():
        by_new = marks.sum() / maxima.sum() - marks[~new].sum() / maxima[~new].sum()
        if by_new / gap > 0.5:
            return (
                f"The {count(int(new.sum()), 'new item')} proved {direction} than the reused ones."
            )
    if found.shifted:
        return f"Reused items have shifted in difficulty: {listing(found.shifted, 5)}."
    return (
        f"The paper is {direction} than its pooled history suggests: some items were used far more "
        "often than others, or by stronger cohorts."
    )
