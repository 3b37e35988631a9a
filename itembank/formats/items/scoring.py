"""Between the bank's marking rules and the marks for each option that exam systems use."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from string import ascii_uppercase as LETTERS

from itembank.domain.item import Item, Marking
from itembank.domain.marks import TICKS, to_ticks
from itembank.formats.records import ItemEntry

# What a set of options scores.
Rule = Callable[[frozenset[str]], float]

_CLOSE = 1e-4
_MOST_OPTIONS_TRIED = 12  # in every combination


class Unreadable(Exception):
    """A rule uses something that is not followed here."""


def option_shares(item: Item) -> tuple[bool, list[Fraction]]:
    """Whether one option is to be chosen, and the share of the marks that each brings."""
    accepted = (item.key or "").split("|")
    letters, single = LETTERS[: len(item.options)], all(len(answer) == 1 for answer in accepted)
    if item.weights:
        return item.marking is Marking.ALL, [Fraction(weight, TICKS) for weight in item.weights]
    if single:
        wrong = -Fraction(item.penalty_ticks, item.max_ticks)
        return True, [Fraction(1) if letter in accepted else wrong for letter in letters]
    share = Fraction(1, len(accepted[0]))
    return False, [share if letter in accepted[0] else -share for letter in letters]


def with_rule(item: ItemEntry, shares: Sequence[float], *, single: bool, kind: str) -> ItemEntry:
    """Give the item the rule that these shares spell out, or else the shares themselves."""
    if max(shares, default=0) <= 0:
        return replace(
            item, kind=f"{kind} with no right option", doubts=("none of its options is right",)
        )
    if rule := _spelt_out(tuple(shares), single, item.max_ticks or TICKS):
        return replace(
            item,
            key=rule.key,
            marking=rule.marking,
            penalty_ticks=rule.penalty_ticks,
            weights=rule.weights,
        )
    return replace(item, kind=f"{kind} with its own weights")


@lru_cache  # a bank of thousands has only a few rules
def _spelt_out(shares: tuple[float, ...], single: bool, max_ticks: int) -> Item | None:
    exact = [Fraction(share).limit_denominator(1000) for share in shares]
    weights = [to_ticks(share) for share in exact]
    lowest = min([*exact, Fraction(0)])
    penalty = to_ticks(-lowest * Fraction(max_ticks, TICKS)) if single else 0
    if len(shares) > len(LETTERS) or None in weights or penalty is None:
        return None
    right = [
        letter
        for letter, share in zip(LETTERS, exact, strict=False)
        if (share == max(exact) if single else share > 0)
    ]
    keyed = Item(
        "",
        max_ticks,
        key=("|" if single else "").join(right),
        marking=Marking.ALL if single else Marking.PER_OPTION,
        penalty_ticks=penalty,
        options=("",) * len(shares),
    )
    if option_shares(keyed) == (single, exact):
        return keyed
    return replace(keyed, weights=tuple(weight or 0 for weight in weights))


def all_or_nothing(item: ItemEntry, right: Sequence[bool]) -> ItemEntry:
    key = "".join(letter for letter, is_right in zip(LETTERS, right, strict=False) if is_right)
    return replace(item, key=key or None, marking=Marking.ALL, penalty_ticks=0, weights=())


def scores_of(names: Sequence[str], rule: Rule, *, single: bool) -> dict[frozenset[str], float]:
    """Return the score of every response."""
    if not single and len(names) > _MOST_OPTIONS_TRIED:
        raise Unreadable
    sizes = [1] if single else range(1, len(names) + 1)
    responses = (
        frozenset(combination) for size in sizes for combination in combinations(names, size)
    )
    return {response: rule(response) for response in responses}


def by_scores(
    item: ItemEntry, names: Sequence[str], rule: Rule, *, single: bool, kind: str
) -> ItemEntry:
    """The bank's rule that gives every response the share of the marks that `rule` does."""
    elsewhere = replace(item, kind=f"{kind} with its own rules")
    try:
        scores = scores_of(names, rule, single=single)
    except Unreadable:
        return elsewhere
    best = max(scores, key=scores.__getitem__)
    if single or scores[best] <= 0:
        return with_rule(
            item, [scores[frozenset([name])] for name in names], single=single, kind=kind
        )
    right = [response for response, score in scores.items() if abs(score - 1) < _CLOSE]
    others = {round(score, 6) for response, score in scores.items() if response not in right}
    if right and len(others) <= 1 and (loss := -min(others, default=0)) >= 0:
        key = "|".join(
            sorted("".join(sorted(LETTERS[names.index(n)] for n in response)) for response in right)
        )
        penalty = round(loss * (item.max_ticks or TICKS))
        return replace(item, key=key, marking=Marking.ALL, penalty_ticks=penalty, weights=())
    # What each option adds to the best response, or takes from it.
    shares = [
        scores[best] - scores.get(best - {name}, 0)
        if name in best
        else scores[best | {name}] - scores[best]
        for name in names
    ]
    for response, score in scores.items():
        summed = sum(share for name, share in zip(names, shares, strict=True) if name in response)
        if abs(min(max(summed, 0), 1) - score) > _CLOSE:
            return elsewhere
    return with_rule(item, shares, single=False, kind=kind)
