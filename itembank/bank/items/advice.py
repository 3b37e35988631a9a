"""What a reviewer would say of new items: flaws of writing, and near-duplicates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from itembank import store
from itembank.domain.flaws import Flaw, flaws_in
from itembank.domain.item import Item
from itembank.formats.items.markup import comparable
from itembank.measure.duplicates import Question, near_duplicates
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing


def _question(item: Item) -> Question:
    return comparable(item.question, item), [comparable(option, item) for option in item.options]


def flaws_of(item: Item) -> tuple[Flaw, ...]:
    return tuple(flaws_in(*_question(item), item.key))


def advice_on(tx: Transaction, items: Sequence[Item]) -> Iterator[str]:
    worded = [item for item in items if item.question]
    if not worded:
        return
    questions = [_question(item) for item in worded]
    flawed = defaultdict(list)
    for item, question in zip(worded, questions, strict=True):
        for flaw in flaws_in(*question, item.key):
            flawed[flaw].append(item.code)
    for flaw, codes in flawed.items():
        yield f"In {listing(codes)}, {flaw}."
    given = {fold(item.code) for item in worded}
    others = [item for item in store.items.questions(tx) if fold(item.code) not in given]
    codes = [item.code for item in (*others, *worded)]
    pairs = near_duplicates([*map(_question, others), *questions], len(others))
    if alike := [f"{codes[new]} (like {codes[old]})" for new, old in pairs]:
        yield (
            f"Nearly the same as another item: {listing(alike)}. Retire one, or give both the "
            "same tag, such as enemy:1, to keep them off one paper."
        )
