"""What a candidate who knows nothing would score."""

import string
from dataclasses import replace
from math import comb
from statistics import fmean

from itembank.domain.item import Item, Marking
from itembank.domain.marks import to_marks


def marks_from_guessing(item: Item) -> float:
    """The marks expected from choosing the right number of options blindly."""
    if not (item.key and item.options):
        return 0.0
    options = len(item.options)
    accepted = item.key.split("|")
    right = accepted[0]
    size = len(right)
    if item.weights:
        drawn = to_marks(item.max_ticks) * size * fmean(map(to_marks, item.weights))
        return drawn if item.marking is Marking.ALL else max(drawn, 0)
    if item.marking is Marking.ALL:
        chance = sum(len(answer) == size for answer in accepted) / comb(options, size)
        return to_marks(item.max_ticks) * chance - to_marks(item.penalty_ticks) * (1 - chance)
    by_first_key = replace(item, key=right)
    expected = 0.0
    for hits in range(size + 1):
        # Small letters stand for wrong options, since no key has them.
        answer = right[:hits] + string.ascii_lowercase[: size - hits]
        ways = comb(size, hits) * comb(options - size, size - hits)
        expected += ways * to_marks(by_first_key.earns(answer))
    return expected / comb(options, size)
