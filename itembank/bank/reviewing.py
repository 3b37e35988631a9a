"""`review`: the items of one sitting, with flags that allow for its size."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from itembank.bank import assumptions
from itembank.bank.lookup import choose_sitting, sittings
from itembank.bank.marked import Marked, load_marked
from itembank.bank.pooling import pooled
from itembank.marks import TICKS, to_marks
from itembank.measure import analysis
from itembank.measure.arrays import Floats, correlations, defined, discoveries
from itembank.measure.bayesian import Posterior
from itembank.measure.calibration import FEWEST_RESPONSES
from itembank.measure.curves import check_size
from itembank.measure.fit import Fit, NoFit, fit
from itembank.measure.linking import LEAST_SHIFT
from itembank.measure.tally import Attainable
from itembank.options import Sitting
from itembank.results.review import Choice, Flag, ItemReview, Review
from itembank.store.work import Work
from itembank.wording import count, percent

FEWEST_FOR_FLAGS = 10
_FALSE_DISCOVERIES = 0.1
_VERY_EASY, _VERY_HARD = 0.9, 0.2
_NOISY_INFIT = 1.15


def review(work: Work, which: Sitting, groups: Path | None) -> Review:
    return review_sitting(
        work, load_marked(work, choose_sitting(work, which), answers=True), groups
    )


def review_sitting(work: Work, marked: Marked, groups: Path | None = None) -> Review:
    items = _Items(work, marked)
    checks, dif = assumptions.check(marked, items.fitted, groups)
    flags = items.flags() if len(marked.responses) >= FEWEST_FOR_FLAGS else defaultdict(list)
    for each in dif:
        if each.size != "negligible":
            flags[marked.paper.column(each.item)].append(assumptions.dif_flag(each))
    notes = []
    if not marked.one_paper:
        notes.append("Candidates were given different items, so there are no Rasch figures.")
    elif items.fitted is None:
        notes.append(f"There are no Rasch figures: they need {FEWEST_RESPONSES} candidates.")
    if len(marked.responses) < FEWEST_FOR_FLAGS:
        notes.append(f"With fewer than {FEWEST_FOR_FLAGS} candidates, no item can be judged.")
    if marked.responses.answers is None:
        notes.append(
            "Only marks are stored, so options cannot be shown nor a better key suggested."
        )
    return Review(
        **marked.sitting.name,
        candidates=len(marked.responses),
        items=tuple(items.describe(column, flags[column]) for column in range(len(marked.paper))),
        assumptions=tuple(checks),
        dif=tuple(dif),
        notes=tuple(notes),
    )


class _Items:
    """Arrays with an entry for each position; NaN where a figure is undefined."""

    def __init__(self, work: Work, marked: Marked) -> None:
        self.marked, responses, maxima = marked, marked.responses, marked.paper.maxima
        self.responses = responses.presented.sum(axis=0).astype(float)
        earned = responses.ticks.sum(axis=0).clip(0) / maxima
        self.facility = earned / np.where(self.responses, self.responses, np.nan)
        # Each candidate's score on the other items that they were given.
        earned = responses.ticks * marked.measuring
        offered = responses.presented * maxima * marked.measuring
        self.rest = (earned.sum(1, keepdims=True) - earned) / (
            offered.sum(1, keepdims=True) - offered
        ).clip(1)
        self.discrimination = np.array([self._discrimination(c) for c in range(len(maxima))])
        own = marked.sitting
        earlier = [
            s
            for s in sittings(work)
            if not (s.resit or s.id == own.id or s.period.is_after(own.period))
        ]
        self.past, _ = pooled(work, [version.id for version in marked.versions], maxima, earlier)
        self.fitted = self._fit()
        self.rasch = {
            name: np.full(len(maxima), np.nan) for name in analysis.ItemFit.__annotations__
        }
        if self.fitted:
            for name, values in vars(
                analysis.item_fit(self.fitted, responses.ticks[:, marked.measuring])
            ).items():
                self.rasch[name][marked.measuring] = values

    def _discrimination(self, column: int) -> float:
        rows = self.marked.responses.presented[:, column]
        if rows.sum() < 3:
            return np.nan
        marks = self.marked.responses.ticks[rows, column] / TICKS
        return float(correlations(marks, self.rest[rows, column]))

    def _fit(self) -> Fit | None:
        marked = self.marked
        if not marked.one_paper or len(marked.responses) < FEWEST_RESPONSES:
            return None
        marks = Attainable.of(marked.paper.maxima[marked.measuring], [marked.tally])
        check_size(marks)
        try:
            return fit(marks, [marked.tally])
        except NoFit:
            return None

    def flags(self) -> defaultdict[int, list[Flag]]:
        counted = np.where(self.marked.measuring, 1, np.nan)
        p_negative = analysis.p_negative(self.discrimination, self.responses)
        change, p_change = analysis.facility_shifts(
            self.facility * counted, self.responses, self.past.facility, self.past.responses
        )
        negative, noisy, moved = (
            discoveries(p_values * counted, _FALSE_DISCOVERIES)
            for p_values in (p_negative, self.rasch["p_noisy"], p_change)
        )
        found = defaultdict(list)
        for column in np.flatnonzero(self.marked.measuring & (self.responses > 0)).tolist():
            flags = [self._miskeyed(column), self._extreme(column)]
            if negative[column]:
                reason = (
                    f"Weaker candidates did better on it (r = {self.discrimination[column]:.2f})."
                )
                step = "Check the key and the wording; if it is flawed, adjust --drop."
                flags.append(Flag(flag="negative_discrimination", reason=reason, next_step=step))
            if (
                noisy[column]
                and self.rasch["infit"][column] > _NOISY_INFIT
                and not (flags[0] or negative[column])
            ):
                reason = (
                    "It follows ability less than the other items do (infit "
                    f"{self.rasch['infit'][column]:.2f})."
                )
                step = "Read it for ambiguity or guessing before it is used again."
                flags.append(Flag(flag="poor_fit", reason=reason, next_step=step))
            if moved[column] and abs(change[column]) >= LEAST_SHIFT:
                flags.append(self._moved(column, easier=change[column] > 0))
            found[column] = [flag for flag in flags if flag]
        return found

    def _miskeyed(self, column: int) -> Flag | None:
        responses, version = self.marked.responses, self.marked.versions[column]
        if responses.answers is None or not version.item.key:
            return None
        rows = responses.presented[:, column]
        accepted = version.item.key.split("|")
        # An answer with more options than the key is a hedge, which no key would reward.
        usable = np.array(
            [
                len(text) <= len(accepted[0]) + (len(accepted[0]) > 1)
                for text in responses.answers.texts
            ]
        )
        codes = responses.answers.codes[rows, column]
        right = responses.answers.columns([column]).equal(*accepted)[rows, 0]
        rival = analysis.better_answer(codes * usable[codes], right, self.rest[rows, column])
        if rival is None:
            return None
        answer = responses.answers.texts[rival]
        chose = int((codes == rival).sum())
        key = " or ".join(accepted)
        others = f"did better on the other items than the {right.sum()} who chose the key, {key}"
        others = others if right.any() else f"nobody chose the key, {key}"
        return Flag(
            flag="miskeyed",
            reason=f"Probably miskeyed: {chose} chose {answer}, and {others}.",
            next_step=f"If {answer} is right, adjust --item {version.code} --key {answer}.",
            suggested_key=answer,
        )

    def _extreme(self, column: int) -> Flag | None:
        """Only where the cohort is large enough to be sure of it."""
        people, facility = self.responses[column], self.facility[column]
        low, high = Posterior().updated(facility * people, (1 - facility) * people).interval
        reason = f"{count(int(people), 'candidate')} earned {percent(facility, 0)} of its marks."
        if low > _VERY_EASY:
            return Flag(
                flag="very_easy",
                reason=reason,
                next_step="Keep it only if it tests something essential.",
            )
        if high < _VERY_HARD:
            return Flag(
                flag="very_hard", reason=reason, next_step="Check the key, and that it was taught."
            )
        return None

    def _moved(self, column: int, *, easier: bool) -> Flag:
        return Flag(
            flag="suddenly_easier" if easier else "suddenly_harder",
            reason=f"Its facility went from {percent(self.past.facility[column], 0)} to "
            f"{percent(self.facility[column], 0)}, unlike the other reused items.",
            next_step="Find out whether it has leaked; if so, retire-item."
            if easier
            else "Check the key, and whether the teaching or the guidance has changed.",
        )

    def _choices(self, column: int) -> tuple[Choice, ...]:
        responses, key = self.marked.responses, self.marked.versions[column].item.key or ""
        if responses.answers is None or not responses.answers.codes[:, column].any():
            return ()
        rows = responses.presented[:, column]
        codes, rest = responses.answers.codes[rows, column], self.rest[rows, column]
        ranked = codes[np.argsort(rest, kind="stable")]
        bands = np.array_split(ranked, min(len(codes), 5 if len(codes) >= 100 else 3))
        choices = (
            Choice(
                answer=responses.answers.texts[code] or "none",
                is_key=bool(code) and responses.answers.texts[code] in key.split("|"),
                candidates=people,
                share=people / len(codes),
                mean_rest_score=float(rest[codes == code].mean()),
                by_ability=tuple(float((band == code).mean()) for band in bands),
            )
            for code, people in enumerate(np.bincount(codes).tolist())
            if people
        )
        return tuple(sorted(choices, key=lambda choice: (len(choice.answer), choice.answer)))

    def describe(self, column: int, flags: list[Flag]) -> ItemReview:
        marked, version = self.marked, self.marked.versions[column]

        def at(figures: Floats) -> float | None:
            return defined(figures[column])

        return ItemReview(
            item=version.code,
            position=column + 1,
            topic=version.item.topic,
            key=version.item.key,
            max_marks=to_marks(version.max_ticks),
            status="counted"
            if marked.measuring[column]
            else "credited"
            if marked.kept[column]
            else "dropped",
            responses=int(self.responses[column]),
            facility=at(self.facility),
            discrimination=at(self.discrimination),
            difficulty=at(self.rasch["difficulty"]),
            difficulty_se=at(self.rasch["se"]),
            infit=at(self.rasch["infit"]),
            outfit=at(self.rasch["outfit"]),
            earlier_facility=at(self.past.facility),
            earlier_responses=int(self.past.responses[column]),
            options=self._choices(column),
            flags=tuple(flags),
        )
