"""Versions of a paper have their questions in different orders, so they are never pooled."""

import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itembank.domain.arrays import Ints
from itembank.domain.keys import as_letters, parse_truth
from itembank.errors import Problems, cell_place
from itembank.formats.results.headings import MARKS, gives_keys, gives_maxima
from itembank.formats.summaries import is_summary
from itembank.formats.table import Table
from itembank.options import Importing
from itembank.phrases import Field, phrase
from itembank.wording import fold, listing

_HEADING = re.compile(
    r"(test|exam|paper|key|answerkey)?(version|form|booklet|variant)(code|id|no|number|letter)?"
)
_OPTIONS = "ABCDEFGH"
_MOST_VERSIONS = 12
_MOST_ROWS = 100_000  # these are ample to show it
_FEWEST_ITEMS = _FEWEST_CANDIDATES = 3
_BEYOND_CHANCE = 5  # standard deviations of chi-square
_EACH_ON_ITS_OWN = phrase(
    "Import each as an exam of its own, with its own order of items and keys, and choose its rows "
    "with {key_version}."
)


class _Answers(NamedTuple):
    """Every option that was chosen, with its row of the table and the number of its question."""

    row: Ints
    question: Ints
    option: NDArray[np.int8]


def one_version(
    table: Table,
    options: Importing,
    items: Collection[str] = (),
    column: int | None = None,
    question: int | None = None,
) -> Table:
    """The rows of the version that was asked for, or of the only one. `items` are no versions.

    `column` is known to give versions, and `question` is the column of items in a long table.
    """
    unwanted, known = options.ignored, set(map(fold, items))
    others = [c for c, heading in enumerate(table.headings) if fold(heading) not in known]
    named = [c for c in others if c == column or _HEADING.fullmatch(table.names[c])]
    named = [c for c in named if fold(table.headings[c]) not in unwanted]
    several = [c for c in named if len(_values(table, c)) > 1]
    splitting = None
    if not (several or options.overrule):
        splitting = _splits_the_answers(table, others, _answers(table, options, question), question)
    column = next(iter([*several, *([] if splitting is None else [splitting]), *named]), None)
    present = [] if column is None else _values(table, column)
    wanted = fold(options.key_version or "")
    if column is not None and present:
        _refuse_scripts_without(table, column)
    if column is not None and wanted in map(fold, present):
        versions = np.array([fold(text) for text in table.texts(column)])
        chosen = table.leaving_out(~np.isin(versions, [wanted, ""]), "as another version")
        return chosen.without([table.headings[column]])
    if wanted:
        has = f"It has version {listing(present)}." if present else "No column gives versions."
        raise table.refuse(f"there is no version {options.key_version}. {has}")
    if column is None or len(present) < 2:
        return table
    place, groups = f"column {table.headings[column]}", listing(present)
    if several:
        remedy = phrase(
            "{} If each column is the same item for everyone, leave this one out with {}.",
            *(_EACH_ON_ITS_OWN, Field("ignore", table.headings[column])),
        )
        cause = f"the file has paper version {groups}, and nothing maps one to another."
        raise table.refuse(cause, remedy, place)
    cause = f"groups {groups} gave plainly different answers, as if to versions of the paper."
    remedy = phrase("{} If they did sit one paper, add {overrule reason}.", _EACH_ON_ITS_OWN)
    raise table.refuse(cause, remedy, place)


def _values(table: Table, column: int) -> list[str]:
    texts = (table.cells.texts[code] for code in table.cells.distinct(column) if code)
    return sorted({fold(text): text for text in texts}.values())


def _refuse_scripts_without(table: Table, column: int) -> None:
    problems = Problems(table.source)
    remedy = phrase(
        "Fill it in. If there is only one paper, leave the column out with {}.",
        Field("ignore", table.headings[column]),
    )
    for row in np.flatnonzero(table.cells.codes[:, column] == 0)[: Problems.MOST_KEPT].tolist():
        cells = table.cells.row(row)
        labelled = any(is_summary(text) or gives_maxima(text) or gives_keys(text) for text in cells)
        if not labelled and 2 * sum(map(bool, cells)) > len(cells):
            place = cell_place(table.lines[row], table.headings[column])
            problems.add("the version is missing.", place, remedy)
    problems.raise_any()


def _answers(table: Table, options: Importing, question: int | None) -> _Answers:
    def option(text: str) -> int:
        letter = parse_truth(text) or (as_letters(text) if options.cells == "answers" else text)
        return _OPTIONS.find(letter.upper()) if len(letter) == 1 else -1

    of_text = np.array(
        [option(text) if len(text) < 6 else -1 for text in table.cells.texts], np.int8
    )
    chosen = of_text[table.cells.codes[:_MOST_ROWS]]
    columns = np.flatnonzero((chosen >= 0).mean(axis=0) > 0.5)
    if question is not None:
        columns = columns[np.isin(columns, table.all_named("answer", "response"))]
    row, column = np.nonzero(chosen[:, columns] >= 0)
    asked = column if question is None else table.cells.codes[row, question]
    return _Answers(row, np.unique(asked, return_inverse=True)[1], chosen[row, columns[column]])


def _splits_the_answers(
    table: Table, others: Sequence[int], answers: _Answers, question: int | None
) -> int | None:
    """The column, if any, whose groups favour different answers on half of the questions."""
    if not len(answers.row):
        return None
    # Marks and a status follow from the answers, and so always split them.
    unfit = {question, *table.all_named("answer", "response", "status", *MARKS)}
    evidence = {
        column: _difference(table.cells.codes[answers.row, column], answers)
        for column in others
        if column not in unfit
        and not re.search(r"\d", table.headings[column])  # a question, most likely
        and len(table.cells.distinct(column)) <= _MOST_VERSIONS
    }
    best = max(evidence, key=evidence.__getitem__, default=None)
    return best if best is not None and evidence[best] > _BEYOND_CHANCE else None


def _difference(labels: NDArray[np.int32], answers: _Answers) -> float:
    """How far the most unlike group is from the largest, if their favourite answers differ."""
    codes, group = np.unique(labels, return_inverse=True)
    shape = len(codes), len(_OPTIONS), int(answers.question.max()) + 1
    cell = np.ravel_multi_index((group, answers.option, answers.question), shape)
    tallies = np.bincount(cell, minlength=math.prod(shape)).reshape(shape)
    sizes = tallies.sum(axis=1).max(axis=1)
    large = [
        tallies[n] for n in np.argsort(-sizes, kind="stable") if sizes[n] >= _FEWEST_CANDIDATES
    ]
    return max((_beyond_chance(large[0], other) for other in large[1:]), default=0.0)


def _beyond_chance(first: Ints, second: Ints) -> float:
    """Return how far two tallies of options by questions differ, in standard errors."""
    both = first.any(axis=0) & second.any(axis=0)
    first, second = first[:, both], second[:, both]
    favourites_differ = first.argmax(axis=0) != second.argmax(axis=0)
    if favourites_differ.sum() < max(_FEWEST_ITEMS, len(favourites_differ) / 2):
        return 0.0
    seen = np.stack([first, second])
    chosen = seen.sum(axis=0)
    expected = seen.sum(axis=1, keepdims=True) * chosen / chosen.sum(axis=0).clip(1)
    chi_square = ((seen - expected) ** 2 / np.where(expected > 0, expected, 1)).sum()
    freedom = max(1, ((chosen > 0).sum(axis=0) - 1).clip(0).sum())
    return float((chi_square - freedom) / np.sqrt(2 * freedom))
