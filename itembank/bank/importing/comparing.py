"""A file beside what the bank already holds: the same sitting, more of it, or a duplicate."""

import hashlib
from dataclasses import replace

import numpy as np

from itembank.bank.lookup import SittingRow, sittings
from itembank.bank.marked import load_marked
from itembank.bank.papers import Paper
from itembank.bank.responses import ERASED, Counts, Responses
from itembank.errors import ItembankError, Problem, Problems
from itembank.marks import to_marks
from itembank.records import BLANK, Cells
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import fold, marks

# Two exams can give a candidate or two the same few marks by chance.
_CELLS_BEYOND_CHANCE = 30


def differences(
    paper: Paper, stored: Responses | Counts, given: Responses | Counts
) -> list[Problem]:
    """Where the two disagree on a candidate or an item that both have."""
    if isinstance(stored, Counts) and isinstance(given, Counts):
        differ = (stored.successes != given.successes) | (stored.failures != given.failures)
        return [
            Problem(
                f"{given.successes[c]} and {given.failures[c]} in the file, "
                f"{stored.successes[c]} and {stored.failures[c]} in the bank.",
                f"item {paper.codes[c]}",
            )
            for c in np.flatnonzero(differ)
        ]
    if isinstance(stored, Counts) or isinstance(given, Counts):
        return [Problem("One has counts, and the other has candidates' marks.")]
    old, new = _common(stored, given)
    differ = (old.ticks != new.ticks) | (old.presented != new.presented)
    if old.answers and new.answers:
        before, after = _aligned(old.answers, new.answers)
        differ |= (before.codes != after.codes) & (before.codes > 0) & (after.codes > 0)
    found = [
        Problem(
            f"{_cell(new, row, column)} in the file, {_cell(old, row, column)} in the bank.",
            f"candidate {new.candidates[row]}, item {paper.codes[column]}",
        )
        for row, column in np.argwhere(differ)[: Problems.MOST_KEPT].tolist()
    ]
    gone = set(given.absent) & set(stored.candidates)
    return found + [
        Problem("absent in the file, with marks in the bank.", f"candidate {c}") for c in gone
    ]


def _cell(responses: Responses, row: int, column: int) -> str:
    answer = responses.answers.row(row)[column] if responses.answers else ""
    mark = marks(to_marks(responses.ticks[row, column])) + (f" ({answer})" if answer else "")
    return mark if responses.presented[row, column] else "not presented"


def _common(stored: Responses, given: Responses) -> tuple[Responses, Responses]:
    old, new = stored.row_of, given.row_of
    both = [candidate for candidate in old if candidate in new]
    return stored.rows([old[c] for c in both]), given.rows([new[c] for c in both])


def _aligned(first: Cells, second: Cells) -> tuple[Cells, Cells]:
    """The same two grids, with one list of texts."""
    index = {text: code for code, text in enumerate(dict.fromkeys([*first.texts, *second.texts]))}
    recode = np.array([index[text] for text in second.texts], np.int32)
    return Cells(first.codes, list(index)), Cells(recode[second.codes], list(index))


def _answers(responses: Responses) -> Cells:
    return responses.answers or Cells(np.zeros(responses.ticks.shape, np.int32), [BLANK])


def newcomers(stored: Responses, given: Responses) -> Responses:
    """The file's candidates who have no marks in the bank yet."""
    marked = set(stored.candidates)
    known = {*stored.candidates, *stored.absent}
    new = given.rows([row for row, c in enumerate(given.candidates) if c not in marked])
    return replace(new, absent=[candidate for candidate in given.absent if candidate not in known])


def new_answers(stored: Responses, given: Responses) -> Responses | None:
    """The answers that the file has, and the bank lacks, for candidates that both have."""
    old, new = _common(stored, given)
    answers = _answers(new).put(_answers(old).codes > 0, BLANK)
    return replace(new, answers=answers) if answers.codes.any() else None


def joined(stored: Responses, late: Responses) -> Responses:
    first, second = _aligned(_answers(stored), _answers(late))
    arrived = set(late.candidates)
    return Responses(
        [*stored.candidates, *late.candidates],
        np.vstack([stored.ticks, late.ticks]),
        np.vstack([stored.presented, late.presented]),
        np.vstack([stored.answered, late.answered]),
        Cells(np.vstack([first.codes, second.codes]), first.texts),
        [c for c in (*stored.absent, *late.absent) if c not in arrived],
    )


def refuse_erased(source: str, stored: Responses, late: Responses) -> None:
    """An old file still names those who were erased since, who would then count twice."""
    erased = {
        stored.ticks[row].tobytes() for c, row in stored.row_of.items() if c.startswith(ERASED)
    }
    if again := [c for c, row in late.row_of.items() if late.ticks[row].tobytes() in erased]:
        raise ItembankError(
            f"{source} was not imported: some candidates have the very marks of one who was "
            "erased.",
            [Problem(f"candidate {candidate}") for candidate in again],
            "Take their rows out of the file.",
        )


def same_totals(stored: Responses, given: Responses) -> bool:
    old, new = _common(stored, given)
    same_people = len(old) == len(stored) == len(given)
    return same_people and np.array_equal(old.ticks.sum(axis=1), new.ticks.sum(axis=1))


def refuse_lookalikes(source: str, known: list[str], given: Responses) -> None:
    """Ids that differ from known ones only as a spreadsheet or a typist would change them."""

    def bare(code: str) -> str:
        return fold(code).lstrip("0")

    exact = set(known)
    by_bare = {bare(code): code for code in known}
    in_file = {*given.candidates, *given.absent}
    twins = [
        Problem(f"the cohort already has {twin}. Write the id the same way.", f"candidate {code}")
        for code in sorted(in_file - exact)
        if (twin := by_bare.get(bare(code))) and twin not in in_file
    ]
    if twins:
        raise ItembankError(f"{source} was not imported: its ids may have been altered.", twins)


def digest(data: Responses | Counts) -> str:
    """The same whatever the order of rows and columns. It holds no id, so erasing leaves it."""
    if isinstance(data, Counts):
        sums = [data.successes, data.failures]
    else:
        sums = [data.ticks.sum(axis=0), data.ticks.sum(axis=1)]
    return hashlib.sha256(repr([sorted(each.tolist()) for each in sums]).encode()).hexdigest()


def refuse_duplicate(
    work: Work, source: str, paper: Paper, data: Responses | Counts, own: SittingRow | None
) -> None:
    for other in sittings(work, models.Sitting.digest == digest(data)):
        if own is not None and other.id == own.id:
            continue
        stored = load_marked(work, other)
        same_items = set(stored.paper.version_ids) == set(paper.version_ids)
        if _same(stored.imported, data, same_items):
            raise ItembankError(
                f"{source} was not imported: the bank already has these results, as {other}.",
                remedy="Counting them twice would distort the history. If they are stored under "
                "the wrong name, withdraw them first. The bank is unchanged.",
            )


def _same(stored: Responses | Counts, given: Responses | Counts, same_items: bool) -> bool:
    if isinstance(stored, Counts) or isinstance(given, Counts):
        return type(stored) is type(given) and (same_items or _many(given))
    old, new = _common(stored, given)
    columns = [sorted(column.tobytes() for column in each.ticks.T) for each in (old, new)]
    # Those who were erased have no id to match by, but the digest has matched their totals.
    erased = sum(candidate.startswith(ERASED) for candidate in stored.candidates)
    return (
        len(old) + erased >= len(given)
        and columns[0] == columns[1]
        and (same_items or _many(given))
    )


def _many(data: Responses | Counts) -> bool:
    cells = 2 * len(data.successes) if isinstance(data, Counts) else data.ticks.size
    return cells >= _CELLS_BEYOND_CHANCE
