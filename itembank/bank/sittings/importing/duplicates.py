"""Refusing results, and people, that would be counted twice."""

from itembank import store
from itembank.bank.sittings.importing.differences import in_both
from itembank.bank.sittings.importing.plan import Plan
from itembank.domain.cohort import ERASED
from itembank.domain.responses import Counts, Responses, fingerprint
from itembank.errors import Conflict, Problem
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import fold

# Two exams can give a candidate or two the same few marks by chance.
_CELLS_BEYOND_CHANCE = 30


def refuse_erased(source: str, stored: Responses, late: Responses) -> None:
    """An old file still names those who were erased since, who would then count twice."""
    erased = {
        stored.ticks[row].tobytes() for c, row in stored.row_of.items() if c.startswith(ERASED)
    }
    if again := [c for c, row in late.row_of.items() if late.ticks[row].tobytes() in erased]:
        raise Conflict(
            f"{source} was not imported: some candidates have the very marks of one who was "
            "erased.",
            [Problem(f"candidate {candidate}") for candidate in again],
            "Take their rows out of the file.",
        )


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
        raise Conflict(f"{source} was not imported: its ids may have been altered.", twins)


def refuse_duplicate(tx: Transaction, plan: Plan) -> None:
    for other in store.sittings.with_fingerprint(tx, fingerprint(plan.marks)):
        if other.stored == plan.sitting.stored:
            continue
        stored = store.sittings.marked(tx, other)
        same_items = set(stored.paper.version_ids) == set(plan.matching.version_ids)
        if _same(stored.imported, plan.marks, same_items):
            raise Conflict(
                f"{plan.file.source} was not imported: the bank already has these results, as "
                f"{other}.",
                remedy=phrase(
                    "Counting them twice would distort the history. If they are stored under the "
                    "wrong name, {withdraw()} them first. The bank is unchanged."
                ),
            )


def _same(stored: Responses | Counts, given: Responses | Counts, same_items: bool) -> bool:
    if isinstance(stored, Counts) or isinstance(given, Counts):
        return type(stored) is type(given) and (same_items or _many(given))
    old, new = in_both(stored, given)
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
