"""Half a script copied, and false alarms, among the real candidates of two exams."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from itembank import Importing, Sitting
from itembank.domain.arrays import Floats
from studies.common import codes, each_draw, print_table, read, scratch_bank, table

NEEDS_DATA, DRAWS = True, 400
EXAMS = {"licensure": "Licensure", "medical-admission": "Admission"}
_LARGE = 400  # a cohort that is slow to import, and so gets half the draws

Letters = NDArray[np.str_]
Pairs = set[frozenset[int]]


def _named(answers: Letters, keys: Letters) -> Pairs:
    """The pairs of rows that a review lists."""
    items = codes(range(len(keys)))
    sheet = table([["candidate", *items], *([f"c{n}", *row] for n, row in enumerate(answers))])
    with scratch_bank() as (bank, _):
        bank.add_exam("E", table([("item", "key"), *zip(items, keys, strict=True)]))
        bank.add_cohort(Sitting("E", "C", 2025), sheet, Importing(overrule=True, reason="drawn"))
        copying = bank.review("E", copying=True).copying
    assert copying is not None
    return {frozenset((int(pair.candidate[1:]), int(pair.other[1:]))) for pair in copying.pairs}


def _undrawn(answers: Letters, keys: Letters, _: np.random.Generator) -> Pairs:
    return _named(answers, keys)


def whole(answers: Letters, keys: Letters) -> Pairs:
    """The pairs of a whole exam. In a worker, or later workers would share this process's bank."""
    return each_draw(partial(_undrawn, answers, keys), 1, 0)[0]


def _draw(
    answers: Letters, keys: Letters, known: Pairs, people: int, random: np.random.Generator
) -> list[bool]:
    """Whether the copy was found; and among the others, whether any pair was, or a new one."""
    rows = random.permutation(len(answers))[:people]
    cohort, half = answers[rows], random.permutation(len(keys))[: len(keys) // 2]
    cohort[0, half] = cohort[1, half]
    pairs = _named(cohort, keys)
    untouched = {frozenset(int(rows[row]) for row in pair) for pair in pairs if 0 not in pair}
    return [frozenset((0, 1)) in pairs, bool(untouched), bool(untouched - known)]


def load(data: Path, exam: str) -> tuple[Letters, Letters]:
    folder = data.parent / exam
    return read(folder, "answers.csv").to_numpy(str), read(folder, "items.csv")["key"].to_numpy(str)


def flagged(data: Path) -> set[int]:
    """The rows of the licensure candidates whom the exam's owner suspected."""
    folder = data.parent / "licensure"
    flags = read(folder, "candidates.csv")["flagged"][read(folder, "answers.csv").index]
    return set(np.flatnonzero(flags).tolist())


def rates(answers: Letters, keys: Letters, known: Pairs, people: int, draws: int) -> Floats:
    """`known` are the pairs that are listed when the whole exam is one sitting."""
    return np.mean(each_draw(partial(_draw, answers, keys, known, people), draws, 2800 + people), 0)


def report(draws: int, data: Path) -> None:
    rows = []
    for exam, label in EXAMS.items():
        answers, keys = load(data, exam)
        known = whole(answers, keys)
        people = {row for pair in known for row in pair}
        print(f"{label}, whole: {len(known)} pairs, {len(people)} people.")
        if exam == "licensure":
            suspected = flagged(data)
            print(f"Flagged by its owner: {len(people & suspected)} of them.")
            # A pair of them would be no false alarm.
            answers, known = np.delete(answers, sorted(suspected), axis=0), set()
        for size in (23, 100, _LARGE):
            trials = max(draws // 2, 1) if size == _LARGE else draws
            shares = rates(answers, keys, known, size, trials)
            rows.append([f"{label}, {size}", trials, *(f"{share:.1%}" for share in shares)])
    headings = ["Cohort", "Draws", "Copy found", "An untouched pair listed", "A new one"]
    print_table(headings, rows)
