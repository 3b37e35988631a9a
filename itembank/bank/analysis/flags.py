"""Which items deserve a second look. Each rule allows for the size of the cohort."""

import numpy as np

from itembank.bank.analysis.item_statistics import ItemStatistics
from itembank.domain.keys import DONT_KNOW
from itembank.measure import analysis
from itembank.measure.arrays import discoveries
from itembank.measure.bayesian import Posterior
from itembank.measure.shifts import LEAST_SHIFT
from itembank.phrases import Call, Field, Together, phrase
from itembank.results.review import Flag, FlagKind
from itembank.wording import count, percent

FEWEST_FOR_FLAGS = 10
_FALSE_DISCOVERIES = 0.1
_VERY_EASY, _VERY_HARD = 0.9, 0.2
_NOISY_INFIT = 1.15


def item_flags(items: ItemStatistics) -> list[list[Flag]]:
    """Return each item's flags, in the paper's order."""
    marked = items.marked
    by_column: list[list[Flag]] = [[] for _ in range(len(marked.paper))]
    if len(marked.responses) < FEWEST_FOR_FLAGS:
        return by_column
    counted = np.where(marked.in_history, 1, np.nan)
    p_negative = analysis.p_negative(items.discrimination, items.responses)
    change, p_change = analysis.facility_shifts(
        items.facility * counted, items.responses, items.past.facility, items.past.responses
    )
    negative = discoveries(p_negative * counted, _FALSE_DISCOVERIES)
    noisy = discoveries(items.rasch.p_noisy * counted, _FALSE_DISCOVERIES)
    moved = discoveries(p_change * counted, _FALSE_DISCOVERIES)
    for column in np.flatnonzero(marked.in_history & (items.responses > 0)).tolist():
        flags = by_column[column]
        if miskeyed := _miskeyed(items, column):
            flags.append(miskeyed)
        if extreme := _extreme(items.responses[column], items.facility[column]):
            flags.append(extreme)
        infit = items.rasch.infit[column]
        if negative[column]:
            flags.append(_negative(items.discrimination[column]))
        elif noisy[column] and infit > _NOISY_INFIT and not miskeyed:
            flags.append(_poor_fit(infit))
        if moved[column] and abs(change[column]) >= LEAST_SHIFT:
            before, now = items.past.facility[column], items.facility[column]
            flags.append(_moved(before, now, easier=change[column] > 0))
    return by_column


def _miskeyed(items: ItemStatistics, column: int) -> Flag | None:
    responses, item = items.marked.responses, items.marked.items[column]
    if responses.answers is None or not item.key:
        return None
    rows = responses.presented[:, column]
    accepted = item.key.split("|")
    # An answer with more options than the key is a hedge, which no key would reward.
    size = len(accepted[0])
    longest = size + 1 if size > 1 else size
    usable = np.array(
        [len(text) <= longest and text != DONT_KNOW for text in responses.answers.texts]
    )
    codes = responses.answers.codes[rows, column]
    right = responses.answers.columns([column]).equal(*accepted)[rows, 0]
    rival = analysis.better_answer(codes * usable[codes], right, items.rest[rows, column])
    if rival is None:
        return None
    answer = responses.answers.texts[rival]
    key = " or ".join(accepted)
    if right.any():
        others = f"did better on the other items than the {right.sum()} who chose the key, {key}"
    else:
        others = f"nobody chose the key, {key}"
    return Flag(
        flag=FlagKind.MISKEYED,
        reason=f"Probably miskeyed: {(codes == rival).sum()} chose {answer}, and {others}.",
        next_step=phrase(
            "If {} is right, {}.",
            answer,
            Together((Call("adjust"), Field("item", item.code), Field("key", answer))),
        ),
        suggested_key=answer,
    )


def _extreme(people: float, facility: float) -> Flag | None:
    """Flag an extreme facility only where the cohort is large enough to be sure of it."""
    low, high = Posterior().updated(facility * people, (1 - facility) * people).interval
    reason = f"{count(int(people), 'candidate')} earned {percent(facility, 0)} of its marks."
    if low > _VERY_EASY:
        step = "Keep it only if it tests something essential."
        return Flag(flag=FlagKind.VERY_EASY, reason=reason, next_step=step)
    if high < _VERY_HARD:
        step = "Check the key, and that it was taught."
        return Flag(flag=FlagKind.VERY_HARD, reason=reason, next_step=step)
    return None


def _negative(discrimination: float) -> Flag:
    return Flag(
        flag=FlagKind.NEGATIVE_DISCRIMINATION,
        reason=f"Weaker candidates did better on it (r = {discrimination:.2f}).",
        next_step=phrase("Check the key and the wording; if it is flawed, {adjust() drop}."),
    )


def _poor_fit(infit: float) -> Flag:
    return Flag(
        flag=FlagKind.POOR_FIT,
        reason=f"It follows ability less than the other items do (infit {infit:.2f}).",
        next_step="Read it for ambiguity or guessing before it is used again.",
    )


def _moved(before: float, now: float, *, easier: bool) -> Flag:
    reason = (
        f"Its facility went from {percent(before, 0)} to {percent(now, 0)}, unlike the other "
        "reused items."
    )
    if easier:
        causes = phrase(
            "It has shifted. New teaching, new wording or a leak could each explain that; if it "
            "was a leak, {retire_items()}."
        )
        return Flag(flag=FlagKind.SUDDENLY_EASIER, reason=reason, next_step=causes)
    step = "Check the key, and whether the teaching or the guidance has changed."
    return Flag(flag=FlagKind.SUDDENLY_HARDER, reason=reason, next_step=step)
