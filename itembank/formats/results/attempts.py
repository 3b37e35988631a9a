"""Choosing one of a candidate's finished attempts."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from itembank.domain.dates import readings
from itembank.domain.marks import parse_decimal
from itembank.errors import Problems
from itembank.formats.records import PERHAPS_UNMARKED, UNMARKED, ResultsFile
from itembank.formats.results.identity import CHOOSE
from itembank.formats.results.reshape import keep_scripts
from itembank.phrases import phrase
from itembank.wording import count, fold, listing


def one_attempt_each(file: ResultsFile, which: str | None) -> ResultsFile:
    problems = Problems(file.source)
    attempts = defaultdict(list)
    for row, script in enumerate(file.scripts):
        if script.candidate:
            attempts[fold(script.candidate)].append(row)
        else:
            problems.add("the candidate has no id.", f"row {script.line}", CHOOSE)
    keep, repeated = [], []
    for rows in attempts.values():
        rows = [row for row in rows if not file.scripts[row].absent] or rows[:1]
        if len(rows) > 1:
            repeated.append(file.scripts[rows[0]].candidate)
            rows = _choose(file, rows, which, problems)
        keep += rows
    problems.raise_any()
    if not repeated:
        return keep_scripts(file, sorted(keep))
    note = f"Took the {which} attempt of {count(len(repeated), 'candidate')}: {listing(repeated)}."
    return replace(keep_scripts(file, sorted(keep)), notes=[*file.notes, note])


def _choose(file: ResultsFile, rows: list[int], which: str | None, problems: Problems) -> list[int]:
    scripts = [file.scripts[row] for row in rows]
    place = f"rows {listing(script.line for script in scripts)}"
    cause = f"candidate {scripts[0].candidate} has {len(rows)} finished attempts"
    if which is None:
        problems.add(f"{cause}.", place, phrase("Choose with {attempt} first, last or best."))
        return []
    if which == "best":
        if file.cells.rows(rows).equal(UNMARKED, PERHAPS_UNMARKED).any():
            problems.add(f"{cause}, and one is not fully marked.", place, "Finish the marking.")
        totals = [sum(parse_decimal(cell) or 0 for cell in file.cells.row(row)) for row in rows]
        return [rows[totals.index(max(totals))]]
    # Rows are in whatever order the report was sorted, so only numbers or times can tell.
    numbers = [parse_decimal(script.attempt) for script in scripts]
    orders: list[list[Any]] = [numbers] if all(numbers) else [*readings(s.when for s in scripts)]
    pick = min if which == "first" else max
    chosen = {row for o in orders for row, at in zip(rows, o, strict=True) if at == pick(o)}
    if len(chosen) != 1:
        remedy = phrase("Use {attempt=best}, or delete the other rows.")
        problems.add(f"{cause}, and the file does not show which came {which}.", place, remedy)
    return list(chosen)
