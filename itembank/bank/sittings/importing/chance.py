"""Refusing results that look like those of another paper or key, with or without history."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from itembank import store
from itembank.bank.sittings.importing.plan import Plan
from itembank.domain.arrays import Ints
from itembank.domain.exam import maxima_of
from itembank.domain.guessing import marks_from_guessing
from itembank.domain.item import Item
from itembank.domain.keys import SEVERAL, options_needed
from itembank.domain.marks import TICKS
from itembank.domain.responses import Counts, Responses, mark_answers
from itembank.errors import Conflict, Problem
from itembank.measure.scripts import uncorrelated
from itembank.measure.tally import Tally
from itembank.phrases import phrase
from itembank.store.transaction import Transaction

CHECK_OR_OVERRULE = phrase(
    "Check the file and the key against the paper. If they are right, add {overrule reason}. The "
    "bank is unchanged."
)

_CLEAR_LEAD = 3  # candidates
_FEWEST_OUTVOTED = 4  # items
_FEWEST_ITEMS, _FEWEST_CANDIDATES = 20, 3
_NEAR_CHANCE = 0.15  # of the way from guessing to full marks
_USUAL_OPTIONS = 4  # at the least, where an item does not say
_FITS = 0.3  # likewise


def check_against_keys(tx: Transaction, plan: Plan, data: Responses | Counts) -> None:
    if isinstance(data, Counts) or plan.options.overrule:
        return
    items = plan.matching.items
    cause = _at_chance(data, items) or _outvoted(data, items)
    # Those who resit are much alike, so their marks correlate little.
    if not (cause or plan.sitting.resit) and uncorrelated(Tally.of(data.ticks, data.presented)):
        cause = "Those who do well on some items do no better on the others."
    if not cause:
        return
    likely = "The likely cause is a wrong key, or the answers to another paper or version."
    likely = key_that_fits(tx, data, plan.matching.exam) or likely
    headline = f"{plan.file.source} was not imported: it disagrees with the keys."
    raise Conflict(headline, [Problem(f"{cause} {likely}")], CHECK_OR_OVERRULE)


def _above_chance(ticks: Ints, data: Responses, items: Sequence[Item]) -> float | None:
    """How far the answers that were given have come from guessing towards full marks."""
    seen = "".join(data.answers.texts).replace(SEVERAL, "") if data.answers else ""
    usual = ("",) * max(_USUAL_OPTIONS, options_needed(seen)) if seen else ()
    guessable = {
        column: replace(item, options=item.options or usual)
        for column, item in enumerate(items)
        if item.key and len(item.options or usual) >= options_needed(item.key)
    }
    if len(guessable) < _FEWEST_ITEMS:
        return None
    columns = list(guessable)
    answered = data.answered[:, columns].sum(axis=0)
    guessed = answered @ [marks_from_guessing(item) for item in guessable.values()]
    available = answered @ maxima_of(guessable.values()) / TICKS
    earned = ticks[:, columns].sum() / TICKS
    return float((earned - guessed) / (available - guessed)) if available > guessed else None


def _at_chance(data: Responses, items: Sequence[Item]) -> str | None:
    above = _above_chance(data.ticks, data, items)
    if above is None or above > _NEAR_CHANCE or len(data) < _FEWEST_CANDIDATES:
        return None
    return "The mean is about what guessing would give."


def _outvoted(data: Responses, items: Sequence[Item]) -> str | None:
    if not (data.answers and data.marked_here):
        return None
    keyed = {column: item for column, item in enumerate(items) if item.key}
    outvoted = 0
    for column, item in keyed.items():
        votes = {data.answers.texts[code]: n for code, n in data.answers.distinct(column).items()}
        right = sum(n for answer, n in votes.items() if answer and item.earns(answer) > 0)
        wrong = [n for answer, n in votes.items() if answer and item.earns(answer) <= 0]
        outvoted += max(wrong, default=0) >= max(2 * right, right + _CLEAR_LEAD)
    if outvoted < _FEWEST_OUTVOTED or 2 * outvoted <= len(keyed):
        return None
    return f"On {outvoted} of {len(keyed)} items, a wrong answer is twice as popular as the key."


def key_that_fits(tx: Transaction, data: Responses | Counts, own: str) -> str:
    """A sentence that names the other exam that these answers are to, if there is one."""
    if isinstance(data, Counts) or data.answers is None:
        return ""
    fits = {}
    for exam in store.exams.of_length(tx, data.ticks.shape[1]):
        items = store.exams.paper(tx, exam.id).items
        ticks = np.zeros_like(data.ticks)
        for column in (column for column, item in enumerate(items) if item.key):
            ticks[:, column] = mark_answers(data.answers, column, items[column])
        fits[exam.code] = _above_chance(ticks, data, items) or 0
    best = max(fits, key=fits.__getitem__, default=None)
    fit = best and best != own and fits[best] > max(_FITS, fits.get(own, 0))
    return f"The answers fit the key of {best}." if fit else ""
