"""Refusing results that look like those of another paper or key, with or without history."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from itembank.bank.sittings.importing.plan import Plan
from itembank.domain.arrays import Floats, Ints
from itembank.domain.exam import maxima_of
from itembank.domain.exam_kind import ExamKind
from itembank.domain.guessing import marks_from_guessing
from itembank.domain.item import Item
from itembank.domain.keys import DONT_KNOW, SEVERAL, options_needed
from itembank.domain.marks import TICKS
from itembank.domain.responses import Counts, Responses
from itembank.errors import Conflict, Problem
from itembank.measure.scripts import uncorrelated
from itembank.measure.tally import Tally
from itembank.phrases import joined, phrase

CHECK_OR_OVERRULE = phrase(
    "Check the file and the key against the paper. If they are right, add {overrule reason}. The "
    "bank is unchanged."
)

_CLEAR_LEAD = 3  # candidates
_FEWEST_OUTVOTED = 4  # items
_FEWEST_ITEMS, _FEWEST_CANDIDATES = 20, 3
_NEAR_CHANCE = 0.15  # of the way from guessing to full marks
_USUAL_OPTIONS = 4  # at the least, where an item does not say
_BEYOND_LUCK = 4  # standard errors, over the items


def check_against_keys(plan: Plan, data: Responses | Counts) -> None:
    if isinstance(data, Counts) or plan.options.overrule:
        return
    items = plan.matching.items
    knows_little = _at_chance(data, items)
    # Those who resit are much alike, so their marks correlate little.
    if not (knows_little or plan.sitting.resit) and uncorrelated(
        Tally.of(data.ticks, data.presented)
    ):
        knows_little = "Those who do well on some items do no better on the others."
    outvoted = _outvoted(data, items)
    if not (cause := " ".join(filter(None, (outvoted, knows_little)))):
        return
    could_be_juniors = not outvoted
    if could_be_juniors and (
        plan.sitting.kind is ExamKind.PROGRESS_TEST or _beats_chance(data, items)
    ):
        plan.notes.append(f"{cause} That is usual among juniors; otherwise, check the key.")
        return
    likely = "The likely cause is a wrong key, or the answers to another paper or version."
    if could_be_juniors:
        likely = phrase(
            "{} If these are juniors on a progress test, say so with {edit_exam() progress_test}.",
            likely,
        )
    headline = f"{plan.file.source} was not imported: it disagrees with the keys."
    raise Conflict(headline, [Problem(joined(" ", cause, likely))], CHECK_OR_OVERRULE)


def _gains(ticks: Ints, data: Responses, items: Sequence[Item]) -> tuple[Floats, Floats]:
    """Return, for each guessable item, the marks earned beyond guessing and those on offer."""
    seen = "".join(data.answers.texts) if data.answers else ""
    seen = seen.replace(SEVERAL, "").replace(DONT_KNOW, "")
    usual = ("",) * max(_USUAL_OPTIONS, options_needed(seen)) if seen else ()
    guessable = {
        column: replace(item, options=item.options or usual)
        for column, item in enumerate(items)
        if item.key and len(item.options or usual) >= options_needed(item.key)
    }
    columns = list(guessable) if len(guessable) >= _FEWEST_ITEMS else []
    tried = data.answered & ~data.answers.equal(DONT_KNOW) if data.answers else data.answered
    answered = tried[:, columns].sum(axis=0)
    guessed = answered * [marks_from_guessing(guessable[column]) for column in columns]
    available = answered * maxima_of(guessable[column] for column in columns) / TICKS
    return ticks[:, columns].sum(axis=0) / TICKS - guessed, available - guessed


def above_chance(ticks: Ints, data: Responses, items: Sequence[Item]) -> float | None:
    """How far the answers that were given have come from guessing towards full marks."""
    gained, on_offer = _gains(ticks, data, items)
    return float(gained.sum() / on_offer.sum()) if on_offer.sum() > 0 else None


def _beats_chance(data: Responses, items: Sequence[Item]) -> bool:
    """A wrong key gains much on the few items where it happens to agree, and loses on the rest."""
    gained, _ = _gains(data.ticks, data, items)
    outvoted, keyed = _times_outvoted(data, items)
    if not (len(gained) and data.answers and data.marked_here) or 4 * outvoted > keyed:
        return False
    return bool(gained.mean() > _BEYOND_LUCK * gained.std(ddof=1) / np.sqrt(len(gained)))


def _at_chance(data: Responses, items: Sequence[Item]) -> str | None:
    above = above_chance(data.ticks, data, items)
    if above is None or above > _NEAR_CHANCE or len(data) < _FEWEST_CANDIDATES:
        return None
    return "The mean is about what guessing would give."


def _times_outvoted(data: Responses, items: Sequence[Item]) -> tuple[int, int]:
    """Return on how many items a wrong answer is twice as popular as the key, and out of what."""
    keyed = {column: item for column, item in enumerate(items) if item.key}
    if not (data.answers and data.marked_here):
        return 0, len(keyed)
    outvoted = 0
    for column, item in keyed.items():
        votes = {data.answers.texts[code]: n for code, n in data.answers.distinct(column).items()}
        given = {answer: n for answer, n in votes.items() if answer not in ("", DONT_KNOW)}
        right = sum(n for answer, n in given.items() if item.earns(answer) > 0)
        wrong = [n for answer, n in given.items() if item.earns(answer) <= 0]
        outvoted += max(wrong, default=0) >= max(2 * right, right + _CLEAR_LEAD)
    return outvoted, len(keyed)


def _outvoted(data: Responses, items: Sequence[Item]) -> str | None:
    outvoted, keyed = _times_outvoted(data, items)
    if outvoted < _FEWEST_OUTVOTED or 2 * outvoted <= keyed:
        return None
    return f"On {outvoted} of {keyed} items, a wrong answer is twice as popular as the key."
