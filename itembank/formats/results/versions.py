"""Versions of a paper have their questions in different orders, so they are never pooled."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from itembank.domain.arrays import Flags, Ints
from itembank.domain.cells import BLANK, Cells
from itembank.domain.names import numbered_questions
from itembank.errors import Problems, cell_place
from itembank.formats.results.headings import gives_maxima
from itembank.formats.summaries import is_summary
from itembank.formats.table import Table
from itembank.options import Importing
from itembank.phrases import Field, phrase
from itembank.wording import fold, listing

_HEADING = re.compile(
    r"(test|exam|paper|key|answerkey)?(version|form|booklet|variant)(code|id|no|number|letter)?"
)
_MOST_VERSIONS = 12
_FEWEST_ITEMS = _FEWEST_CANDIDATES = 3
_BEYOND_CHANCE = 5  # standard deviations of chi-square
_EACH_ON_ITS_OWN = phrase(
    "Import each as an exam of its own, with its own order of items and keys, and choose its rows "
    "with {key_version}."
)


def one_version(
    table: Table, options: Importing, items: Collection[str] = (), column: int | None = None
) -> Table:
    """The rows of the version that was asked for, or of the only one. `items` are no versions."""
    unwanted, known = set(map(fold, options.ignore)), set(map(fold, items))
    others = [c for c, heading in enumerate(table.headings) if fold(heading) not in known]
    named = [c for c in others if c == column or _HEADING.fullmatch(table.names[c])]
    named = [c for c in named if fold(table.headings[c]) not in unwanted]
    several = [c for c in named if len(_values(table, c)) > 1]
    splitting = None if several or options.overrule else _splits_the_answers(table, others, options)
    column = next(iter([*several, *([] if splitting is None else [splitting]), *named]), None)
    present = [] if column is None else _values(table, column)
    wanted = fold(options.key_version or "")
    if column is not None and wanted in map(fold, present):
        versions = np.array([fold(text) for text in table.texts(column)])
        _refuse_scripts_without(table, column, versions == "")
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


def _refuse_scripts_without(table: Table, column: int, unversioned: Flags) -> None:
    problems = Problems(table.source)
    for row in np.flatnonzero(unversioned).tolist():
        cells = table.cells.row(row)
        labelled = any(is_summary(text) or gives_maxima(text) for text in cells)
        if not labelled and 2 * sum(map(bool, cells)) > len(cells):
            place = cell_place(table.lines[row], table.headings[column])
            problems.add("the version is missing.", place, "Fill it in.")
    problems.raise_any()


def _splits_the_answers(table: Table, others: Sequence[int], options: Importing) -> int | None:
    """The column, if any, whose groups favour different answers on half of the questions."""
    pattern = "[A-Ha-h1-9]" if options.cells == "answers" else "[A-Ha-h]"
    is_answer = np.array([bool(re.fullmatch(pattern, text)) for text in table.cells.texts])
    answered = np.flatnonzero(is_answer[table.cells.codes].mean(axis=0) > 0.5)
    if len(answered) < _FEWEST_ITEMS:
        return None
    choices = table.cells.columns(answered).mapped(
        lambda text: text.upper() if re.fullmatch(pattern, text) else BLANK
    )
    numbered = numbered_questions(table.headings)
    evidence = {}
    for column in others:
        if table.headings[column] in numbered or len(table.cells.distinct(column)) > _MOST_VERSIONS:
            continue
        groups = table.cells.codes[:, column]
        evidence[column] = _difference(groups, choices.columns(answered != column))
    best = max(evidence, key=evidence.__getitem__, default=None)
    return best if best is not None and evidence[best] > _BEYOND_CHANCE else None


def _difference(groups: NDArray[np.int32], choices: Cells) -> float:
    """How far the most unlike group is from the largest, if their favourite answers differ."""
    codes, sizes = np.unique(groups[groups > 0], return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    tallies = []
    for code in codes[order][sizes[order] >= _FEWEST_CANDIDATES]:
        own = choices.codes[groups == code]
        tallies.append(np.stack([(own == n).sum(axis=0) for n in range(1, len(choices.texts))]))
    return max((_beyond_chance(tallies[0], other) for other in tallies[1:]), default=0.0)


def _beyond_chance(first: Ints, second: Ints) -> float:
    """Of two tallies of options by questions."""
    favourites_differ = first.argmax(axis=0) != second.argmax(axis=0)
    if favourites_differ.sum() < max(_FEWEST_ITEMS, len(favourites_differ) / 2):
        return 0.0
    seen = np.stack([first, second])
    chosen = seen.sum(axis=0)
    expected = seen.sum(axis=1, keepdims=True) * chosen / chosen.sum(axis=0).clip(1)
    chi_square = ((seen - expected) ** 2 / np.where(expected > 0, expected, 1)).sum()
    freedom = max(1, ((chosen > 0).sum(axis=0) - 1).clip(0).sum())
    return float((chi_square - freedom) / np.sqrt(2 * freedom))
