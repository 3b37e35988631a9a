"""How far a panel's judges agree, and what turns on one who stands apart."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from math import ceil
from statistics import stdev

import numpy as np

from itembank import store
from itembank.bank.standards.exclusion import is_excluded
from itembank.bank.standards.pass_mark import cut_for
from itembank.domain.arrays import Flags, Floats
from itembank.domain.exam import Paper
from itembank.domain.marks import TICKS, exact
from itembank.domain.rating import Rating
from itembank.domain.standard import Settings, StoredStandard
from itembank.errors import Conflict, NoAnswer
from itembank.results.standards import Disagreement, JudgeFigure, PanelReview
from itembank.store.transaction import Transaction
from itembank.wording import fold

# A judge stands apart by this much of the marks, and by this many of the others' SDs.
_APART, _APART_SDS = 0.10, 2
_DISAGREE = 0.30  # of an item's marks, between its highest and lowest rating


@dataclass(frozen=True)
class Rated:
    """The marks that each judge expects, by judge and item: NaN where they gave no rating."""

    judges: Sequence[str]
    marks: Floats
    codes: Sequence[str]
    maxima: Floats

    @classmethod
    def of(cls, paper: Paper, by_item: Sequence[Sequence[Rating]]) -> "Rated":
        """`by_item` has the ratings of each item that counts. Several panels may give them."""
        spelt = {fold(r.judge or ""): r.judge or "" for ratings in by_item for r in ratings}
        marks = np.full((len(spelt), len(by_item)), np.nan)
        for column, ratings in enumerate(by_item):
            for rating in ratings:
                marks[list(spelt).index(fold(rating.judge or "")), column] = float(rating.value)
        codes = list(compress(paper.codes, paper.counted))
        return cls(list(spelt.values()), marks, codes, paper.maxima[paper.counted] / TICKS)


def ratings_behind(tx: Transaction, standard: StoredStandard, panel_ids: Sequence[int]) -> Rated:
    """`panel_ids` say which panel rated each item, as the paper was when the standard was set."""
    given: dict[tuple[int, int | None], list[Rating]] = defaultdict(list)
    for panel_id in sorted(set(panel_ids)):
        for rating in store.ratings.of_panel(tx, panel_id):
            given[panel_id, rating.version_id] += [rating] if rating.measure == "expected" else []
    terms = standard.terms
    versions = {version.id: version for version in store.items.versions(tx, terms.version_ids)}
    # A new version of an item takes its ratings with it.
    rated = store.items.versions(tx, {version_id for _, version_id in given if version_id})
    item_of = {version.id: version.item_id for version in rated}
    by_item = {
        (panel, item_of[version]): ratings for (panel, version), ratings in given.items() if version
    }
    then = [versions[version_id] for version_id in terms.version_ids]
    paper = Paper(standard.exam, standard.exam_id, then, frozenset(terms.pilots))
    keys = compress(zip(panel_ids, paper.item_ids, strict=True), paper.counted)
    all_rated = Rated.of(paper, [by_item.get(key, []) for key in keys])
    return replace(all_rated, maxima=np.array(terms.maxima)[paper.counted] / TICKS)


def review_panel(
    rated: Rated, settings: Settings | None = None, turning: "Turning | None" = None
) -> PanelReview | None:
    """An item that a judge did not rate counts for them as it does for the panel."""
    counts = np.array([not (settings and is_excluded(j, settings)) for j in rated.judges], bool)
    if counts.sum() < 2 or not all(rated.judges):
        return None
    known = ~np.isnan(rated.marks[counts]).all(axis=0)
    shares = rated.marks[counts][:, known] / rated.maxima[known]
    lowest, highest = np.nanmin(shares, axis=0), np.nanmax(shares, axis=0)
    spreads, codes = (highest - lowest).round(9), list(compress(rated.codes, known))
    return PanelReview(
        judges=tuple(_judge(n, rated, counts, turning) for n in range(len(rated.judges))),
        disagreements=tuple(
            Disagreement(
                item=codes[n],
                mean=float(np.nanmean(shares[:, n])),
                lowest=float(lowest[n]),
                highest=float(highest[n]),
            )
            for n in np.argsort(-spreads, kind="stable")
            if spreads[n] > _DISAGREE
        ),
    )


def _means(marks: Floats, otherwise: Floats | float = 0.0) -> Floats:
    judges = (~np.isnan(marks)).sum(axis=0)
    return np.where(judges > 0, np.nansum(marks, axis=0) / judges.clip(1), otherwise)


def _judge(number: int, rated: Rated, counts: Flags, turning: "Turning | None") -> JudgeFigure:
    is_theirs = np.arange(len(counts)) == number
    theirs = ~np.isnan(rated.marks[number])
    panel, others = _means(rated.marks[counts]), rated.marks[counts & ~is_theirs]
    total = rated.maxima[~np.isnan(rated.marks).all(axis=0)].sum()
    without = _means(others, panel)
    their_means = _means(rated.marks[is_theirs], without)
    colleagues = others[~np.isnan(others[:, theirs]).all(axis=1)]
    figures = [
        float(np.where(theirs, _means(colleague[None], without), without).sum() / total)
        for colleague in colleagues
    ]
    gap = abs(their_means.sum() - without.sum()) / total
    apart = len(figures) > 1 and gap >= max(_APART, _APART_SDS * stdev(figures)) - 1e-12
    with_them = _means(rated.marks[counts | is_theirs])
    matters = apart or not counts[number]
    return JudgeFigure(
        judge=rated.judges[number],
        items=int(theirs.sum()),
        # Or the order of the sums could decide how a figure on a half is shown.
        pass_mark=round(float(their_means.sum() / total), 12),
        pass_mark_without=round(float(without.sum() / total), 12),
        stands_apart=bool(apart),
        excluded=not counts[number],
        results_turning=turning(with_them, without) if turning and matters else None,
    )


@dataclass(frozen=True)
class Turning:
    """How many of the first sitting's results lie between two sets of ratings, if it has marks."""

    tx: Transaction
    standard: StoredStandard

    def __call__(self, one: Floats, other: Floats) -> int | None:
        sittings = store.sittings.of_exam(self.tx, self.standard.exam_id)
        for sitting in (
            sitting for sitting in sittings if not (sitting.resit or sitting.counts_only)
        ):
            with suppress(NoAnswer, Conflict):  # `classify` says why
                marked = store.sittings.marked(self.tx, sitting)
                marked.need_one_paper()
                measuring, total = (
                    marked.measuring,
                    int(marked.paper.maxima[marked.measuring].sum()),
                )
                ticks = marked.responses.ticks[:, measuring].sum(axis=1)
                steps, settings = (
                    cut_for(self.tx, self.standard, marked).steps[0],
                    self.standard.settings,
                )
                added = settings.add_sem * (steps.sem or 0)
                kept = measuring[marked.paper.counted]
                cuts = (exact((side[kept].sum() + added) * TICKS / total) for side in (one, other))
                held = (settings.bounded(settings.rounded(cut, total)) for cut in cuts)
                low, high = sorted(ceil(cut * total) for cut in held)
                return int(((low <= ticks) & (ticks < high)).sum())
        return None
