"""Between the bank's marking rules and the marks for each option that exam systems use."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from string import ascii_uppercase as LETTERS

from itembank.domain.item import Item, Marking
from itembank.domain.marks import TICKS, to_ticks
from itembank.formats.records import ItemEntry

_CLOSE = 1e-4


def option_shares(item: Item) -> tuple[bool, list[Fraction]]:
    """Whether one option is to be chosen, and the share of the marks that each brings."""
    accepted = (item.key or "").split("|")
    letters = LETTERS[: len(item.options)]
    if all(len(answer) == 1 for answer in accepted):
        wrong = -Fraction(item.penalty_ticks, item.max_ticks)
        return True, [Fraction(1) if letter in accepted else wrong for letter in letters]
    share = Fraction(1, len(accepted[0]))
    return False, [share if letter in accepted[0] else -share for letter in letters]


def with_rule(item: ItemEntry, shares: Sequence[float], *, single: bool, kind: str) -> ItemEntry:
    """Give the item the rule that these shares spell out. Without one it is marked elsewhere."""
    elsewhere = replace(item, kind=f"{kind} with its own weights")
    right = [letter for letter, share in zip(LETTERS, shares, strict=False) if share > 0]
    if not right or len(shares) > len(LETTERS):
        return elsewhere
    gain = 1 if single else 1 / len(right)
    loss = min(min(shares), 0) if single else -gain
    if any(abs(share - (gain if share > 0 else loss)) > _CLOSE for share in shares):
        return elsewhere
    if not single:
        return replace(item, key="".join(right), marking=Marking.PER_OPTION, penalty_ticks=0)
    penalty = Fraction(-loss).limit_denominator(100) * Fraction(item.max_ticks or TICKS, TICKS)
    if (ticks := to_ticks(penalty)) is None:
        return elsewhere
    return replace(item, key="|".join(right), marking=Marking.ALL, penalty_ticks=ticks)


def all_or_nothing(item: ItemEntry, right: Sequence[bool]) -> ItemEntry:
    key = "".join(letter for letter, is_right in zip(LETTERS, right, strict=False) if is_right)
    return replace(item, key=key or None, marking=Marking.ALL, penalty_ticks=0)
