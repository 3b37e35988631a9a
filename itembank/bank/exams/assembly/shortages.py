"""Saying why no exam meets the requirements."""

from collections.abc import Collection, Sequence

import numpy as np

from itembank.bank.exams.assembly.pool import Pool
from itembank.bank.exams.assembly.rules import (
    NEW,
    NOT_YET_SAT,
    ONLY_NUMBERED,
    OTHER_KIND,
    Barred,
    eligible,
    members,
    target_rules,
)
from itembank.domain.arrays import Floats, Ints
from itembank.domain.marks import TICKS, to_marks
from itembank.domain.requirements import Requirements
from itembank.errors import NoAnswer, Problem
from itembank.measure import assembly
from itembank.measure.assembly import Rule
from itembank.phrases import Field, Part, Phrase, joined, phrase
from itembank.wording import count, listing, marks, percent


def check_supply(pool: Pool, wanted: Requirements, barred: Barred) -> None:
    """The shortages that need no solver to explain."""
    usable = eligible(barred)
    problems = []

    in_the_way: set[str] = set()

    def short(what: Part, need: int, numbers: Ints, on: str = "") -> None:
        if (have := int(usable[numbers].sum())) >= need:
            return
        # Each counts under its first reason, so that the figures add up.
        firsts = np.argmax([*barred.values(), usable], axis=0)[numbers]
        why = [f"{n} {reason}" for at, reason in enumerate(barred) if (n := (firsts == at).sum())]
        in_the_way.update(reason for reason, out in barred.items() if out[numbers].any())
        others = f" Not eligible: {listing(why)}." if why else ""
        cause = Phrase(what, f" needs {count(need, 'item')} and {have} are eligible.{others}")
        # New items would be barred too, so those that wait only for a first use count as written.
        waiting = eligible({reason: out for reason, out in barred.items() if reason != NEW})
        lacking = need - int(waiting[numbers].sum())
        write = f"Write {count(lacking, 'item')} on {on}." if on and lacking > 0 else ""
        problems.append(Problem(cause, remedy=write))

    short("The exam", wanted.items or 1, np.arange(len(pool)))
    if wanted.marks is not None and not problems:
        problems += _marks_out_of_reach(wanted.marks, wanted.items, np.sort(pool.marks[usable]))
    short(Field("new_items"), wanted.new_items, np.flatnonzero(pool.is_new))
    for row in wanted.blueprint:
        if len(numbers := members(pool, row)) or row.where:
            short(row.name, row.least, numbers, row.name)
        else:
            write = f"Write {count(row.least, 'item')} on it." if row.least else ""
            problems.append(Problem(f"No item has the topic or tag {row.name}.", remedy=write))
    for number in map(pool.number, wanted.include):
        if reasons := [reason for reason, out in barred.items() if out[number]]:
            code = pool.versions[number].name
            problems.append(Problem(f"{code} must be included, but is {listing(reasons)}."))
    if problems:
        raise NoAnswer("No exam is possible.", problems, _ways_round(in_the_way))


def _ways_round(reasons: Collection[str]) -> Phrase:
    ways = ["Nothing was stored."]
    if NEW in reasons:
        ways.append(phrase("To use items without history, say how many with {new_items}."))
    if ONLY_NUMBERED in reasons or any(reason.startswith(OTHER_KIND) for reason in reasons):
        ways.append(
            phrase(
                "To reuse an item that an exam only numbers, name it as {include=OSCE/ST01}, or "
                "give it an id in the bank with {link_items()}."
            )
        )
    if any(reason.endswith(NOT_YET_SAT) for reason in reasons):
        ways.append(phrase("To share items with another exam, give {overlap_with max_overlap}."))
    if any(reason.startswith(OTHER_KIND) for reason in reasons):
        ways.append(phrase("To take another kind of item, or any, give {kind}."))
    return joined(" ", *ways)


def _marks_out_of_reach(total: float, items: int | None, rising: Floats) -> list[Problem]:
    least = rising[: items or 1].sum()
    most = rising[-items:].sum() if items else rising.sum()
    step = int(np.gcd.reduce(np.round(rising * TICKS).astype(int)))
    if least - 1e-4 <= total <= most + 1e-4 and round(total * TICKS) % step == 0:
        return []
    whose = count(items, "eligible item") if items else "The eligible items"
    cause = (
        f"{whose} can add up to between {marks(least)} and {marks(most)} marks, in steps of "
        f"{marks(to_marks(step))}, and not to {marks(total)}."
    )
    return [Problem(cause)]


def clash(pool: Pool, wanted: Requirements, rules: Sequence[Rule], seconds: float) -> NoAnswer:
    """The requirements that cannot all hold, and the means that are within reach."""
    clashing = assembly.conflict(len(pool), [*rules, *target_rules(pool, wanted)], seconds)
    pooled = assembly.reach(rules, *pool.pooled_mean, seconds)
    expected = assembly.reach(rules, *pool.expected_mean, seconds)
    remedy = "Loosen one of them."
    if pooled and expected:
        hardest, easiest = max(pooled[0], expected[0]), min(pooled[1], expected[1])
        remedy = phrase(
            "The hardest possible exam has a mean of {}, and the easiest possible exam has a mean "
            "of {}. Try another {target_mean} or size.",
            percent(hardest),
            percent(easiest),
        )
        if hardest > easiest:
            remedy = phrase(
                "The eligible items leave too little choice for any target: their two means, near "
                "{}, cannot be made to agree. Ask for fewer items, or allow more with {new_items}.",
                percent((hardest + easiest) / 2, 0),
            )
    headline = "No exam is possible. These requirements cannot all hold:"
    return NoAnswer(headline, [Problem(rule.name) for rule in clashing], remedy)
