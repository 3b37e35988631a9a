"""Scripts that are too alike. This is worked out on request, and nothing of it is stored."""

from collections.abc import Iterator

import numpy as np

from itembank import store
from itembank.domain.arrays import Flags, Ints
from itembank.domain.cells import BLANK, Cells
from itembank.domain.cohort import ERASED
from itembank.domain.item import Item
from itembank.domain.keys import DONT_KNOW, SEVERAL
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.responses import mark_answers
from itembank.domain.sitting import Sitting
from itembank.errors import NoAnswer
from itembank.measure.copying import FEWEST_IN_COMMON, rasch_chances, screen
from itembank.measure.tally import FEWEST_RESPONSES
from itembank.phrases import phrase
from itembank.results.review import AlikePair, Copying
from itembank.store.transaction import Transaction
from itembank.wording import count

MOST_CANDIDATES = 20_000
MOST_CELLS = 25_000_000  # candidates times the different answers to all the items
MOST_PAIRS = 200
_CANNOT = "Scripts cannot be compared"


def need_few_enough(tx: Transaction, sitting: Sitting) -> None:
    """Refuse from the roll alone, before any script is loaded."""
    if (people := len(store.responses.with_marks(tx, sitting))) > MOST_CANDIDATES:
        raise NoAnswer(
            f"{_CANNOT}: {sitting} has {people:,} candidates, and the limit is {MOST_CANDIDATES:,}."
        )


def review_copying(marked: MarkedSitting) -> Copying:
    """Return the pairs of candidates whose answers agree more than chance allows."""
    answers, right = _choices(marked)
    # The partner of an erased candidate, in an earlier list, would say who they were.
    erased = np.array([code.startswith(ERASED) for code in marked.responses.candidates])
    rows = np.flatnonzero(((answers > 0).sum(axis=1) >= FEWEST_IN_COMMON) & ~erased)
    if len(rows) < FEWEST_RESPONSES:
        raise NoAnswer(
            f"{_CANNOT}: that needs {FEWEST_RESPONSES} candidates with {FEWEST_IN_COMMON} answers "
            f"or more, and {marked.sitting} has {len(rows)}"
            + (" who are not erased." if erased.any() else ".")
        )
    answers, right = answers[rows], right[rows]
    different = sum(np.count_nonzero(np.unique(column)) for column in answers.T)
    if len(rows) * different > MOST_CELLS:
        raise NoAnswer(
            f"{_CANNOT}: {marked.sitting} has {len(rows):,} candidates and {different:,} different "
            f"answers to its items, and the limit is {MOST_CELLS:,} for the two multiplied."
        )
    screening = screen(answers, right, rasch_chances(right, answers > 0))
    if not screening.compared:
        raise NoAnswer(
            f"{_CANNOT}: no two candidates of {marked.sitting} answered {FEWEST_IN_COMMON} of the "
            "same items."
        )
    names = [marked.responses.candidates[row] for row in rows.tolist()]
    pairs = []
    for pair in screening.pairs[:MOST_PAIRS]:
        one, other = sorted((names[pair.first], names[pair.second]))
        pairs.append(
            AlikePair(
                candidate=one,
                other=other,
                both_answered=pair.in_common,
                same=pair.same,
                expected=pair.expected,
                same_wrong=pair.same_wrong,
                omega=pair.omega,
                likeness=pair.likeness,
            )
        )
    return Copying(
        candidates=len(rows),
        items=answers.shape[1],
        pairs_compared=screening.compared,
        threshold=screening.threshold,
        pairs=tuple(pairs),
        more_pairs=len(screening.pairs) > MOST_PAIRS,
        left_out=tuple(_left_out(marked, len(rows), int(erased.sum()), answers.shape[1])),
    )


def _choices(marked: MarkedSitting) -> tuple[Ints, Flags]:
    """The answers on the items that can be used, with 0 for no choice, and which are right."""
    cells = marked.responses.answers
    if cells is None or not cells.codes.any():
        raise NoAnswer(
            f"{_CANNOT}: only the marks of {marked.sitting} are stored, not the options chosen.",
            remedy=phrase("Give the file of answers to {add_cohort()}."),
        )
    chose = ~cells.equal(BLANK, DONT_KNOW, SEVERAL) & marked.responses.presented
    # The key of an item that was dropped or credited is in doubt, and so are its chances.
    usable = marked.marked_on_merit & chose.any(axis=0)
    columns = [column for column in np.flatnonzero(usable).tolist() if marked.items[column].key]
    if len(columns) < FEWEST_IN_COMMON:
        raise NoAnswer(
            f"{_CANNOT}: that needs {FEWEST_IN_COMMON} items with a key and stored answers, not "
            f"dropped or credited, and {marked.sitting} has {len(columns)}."
        )
    right = np.column_stack([_right(cells, column, marked.items[column]) for column in columns])
    answers = np.where(chose, cells.codes, 0)[:, columns].astype(np.int64)
    return answers, right & (answers > 0)


def _right(cells: Cells, column: int, item: Item) -> Flags:
    """By the key in force and not by the marks, which can be corrected for one candidate."""
    by_the_key = item.earns((item.key or "").partition("|")[0])
    return mark_answers(cells, column, item) >= by_the_key


def _left_out(marked: MarkedSitting, candidates: int, erased: int, items: int) -> Iterator[str]:
    if erased:
        yield count(erased, "erased candidate")
    if marked.set_aside:
        yield f"{count(len(marked.set_aside), 'candidate')} set aside"
    if short := len(marked.responses) - candidates - erased:
        yield f"{count(short, 'candidate')} with fewer than {FEWEST_IN_COMMON} answers"
    if unused := len(marked.paper) - items:
        yield f"{count(unused, 'item')} dropped, credited, or without a key or answers"
