"""Markers' marks in columns of their own, or an agreed mark beside them, as a row for each."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import compress
from typing import NamedTuple

import numpy as np

from itembank.domain.cells import BLANK, Cells
from itembank.domain.marks import parse_decimal
from itembank.formats.records import AGREED, UNNAMED, Fact, Hint
from itembank.formats.results.examiners import (
    could_be_a_domain,
    fact_columns,
    fact_named,
    figures_of,
    readings_of,
    without_a_mark,
)
from itembank.formats.results.headings import (
    AGREED_MARK,
    MARK,
    MARKER,
    ORDINALS,
    gives_maxima,
    hint_of,
    is_like_a_mark,
    question_headed,
)
from itembank.formats.table import Table, plain_name
from itembank.phrases import Field, phrase
from itembank.wording import fold, listing

_ORDINAL = "|".join(ORDINALS)
_ONE_MARKERS = re.compile(
    rf"(?:({_ORDINAL}){MARKER}?s?{MARK}?|(?:{MARKER}|m)([1-4a-d])s?{MARK}?|{MARK}{MARKER}?([1-4a-d]))(name|id)?"
)
_AGREED = re.compile(AGREED_MARK)
_SAYS_SO = re.compile(rf"{MARKER}|(?:{_ORDINAL}){MARK}")  # as Mark 1 and M1 do not
_FINAL = re.compile(rf"final|(?:final)?{MARK}|")  # which is agreed, beside a column for each marker
_CHANGES_A_MARK = re.compile("penalt|deduct|bonus", re.I)
_MOSTLY_TWICE = 0.75  # answers for each row


class Marking(NamedTuple):
    """One column of marks, and who gave them."""

    marks: int
    marker: int | str  # the column that names them, or else what stands for a name
    item: str | None = None  # in a table with no column for it


def _holds_marks(table: Table, column: int) -> bool:
    texts = [table.cells.texts[code] for code in table.cells.distinct(column) if code]
    return not texts or any(parse_decimal(text) is not None for text in texts)


def _markings(table: Table, names: dict[int, str]) -> list[Marking]:
    """Return those among some columns, each of which goes by a plain name."""
    by_marker = defaultdict(list)
    for column, name in names.items():
        if match := _ONE_MARKERS.fullmatch(name):
            marker = next(filter(None, match.groups()))
            by_marker[ORDINALS.get(marker, marker)].append((column, match))
    markings = []
    for marker, columns in by_marker.items():
        figures = [c for c, parts in columns if _holds_marks(table, c) and not parts[4]]
        said = [c for c in figures if re.search(MARK, names[c].replace("marker", ""))]
        who = next((column for column, _ in columns if column not in (said or figures)), None)
        if len(marks := said or figures) == 1:
            markings.append(Marking(marks[0], f"{UNNAMED}{marker}" if who is None else who))
    agreed = [c for c, name in names.items() if _AGREED.fullmatch(name) and _holds_marks(table, c)]
    saying_so = (
        _SAYS_SO.search(names[column])
        for marker_columns in by_marker.values()
        for column, _ in marker_columns
    )
    if len(markings) < 2 or not (agreed or any(saying_so)):
        return [Marking(column, AGREED) for column in agreed[:1]]
    final = [c for c, name in names.items() if _FINAL.fullmatch(name) and table.headings[c]]
    if not (agreed or final):
        _refuse_a_third_mark(table, markings)
    return markings + [Marking(column, AGREED) for column in (agreed or final)[:1]]


def _refuse_a_third_mark(table: Table, markings: Sequence[Marking]) -> None:
    """A third marker is usually called in to settle the mark, and not to be averaged."""
    for heading in (table.headings[marking.marks] for marking in markings):
        if third := re.search("third|3rd", heading, re.I):
            ways = (
                Field("column", f"{heading}={heading[: third.start()]}{name}")
                for name in ("agreed", "marker 3")
            )
            remedy = phrase("If it counts wherever it is filled in, add {}. If not, add {}.", *ways)
            cause = f"column {heading} could settle the mark, or be one of three to average."
            raise table.refuse(cause, remedy)


def _refuse_a_flag(table: Table, markings: Sequence[Marking]) -> None:
    """Ones and noughts beside higher marks say whether the markers agreed, and not on what."""

    def figures(marking: Marking) -> set[Decimal]:
        return {n for text in set(table.texts(marking.marks)) if (n := parse_decimal(text))}

    for agreed in (
        marking for marking in markings if marking.marker == AGREED and figures(marking) == {1}
    ):
        others = [
            marking for marking in markings if marking.item == agreed.item and marking != agreed
        ]
        is_one = [parse_decimal(text) == 1 for text in table.texts(agreed.marks)]
        beside = (compress(table.texts(other.marks), is_one) for other in others)
        lowest = [
            min(parse_decimal(text) or 0 for text in row) for row in zip(*beside, strict=True)
        ]
        if max(lowest, default=0) > 1:
            heading = table.headings[agreed.marks]
            remedy = phrase("Put the agreed marks in it, or add {}.", Field("ignore", heading))
            raise table.refuse(f"column {heading} seems to say yes or no, and is no mark.", remedy)


def from_long(table: Table, marks: int | None) -> Table | None:
    """`marks` is a column that is plainly headed as marks."""
    markings = _markings(table, dict(enumerate(table.names)))
    if marks is not None and [marking.marker for marking in markings] == [AGREED]:
        examiner = fact_columns(table, range(len(table.headings))).get(Fact.EXAMINER)
        markings.insert(0, Marking(marks, UNNAMED if examiner is None else examiner))
    return _in_rows(table, markings) if markings else None


def from_wide(table: Table, items: Collection[str], only_item: str | None) -> Table | None:
    """The headings are such as `Essay marker 1`. With only one item, they need not name it."""
    known = {fold(code): code for item in items for code in question_headed(item).codes[:1]}
    about: dict[str, dict[int, str]] = defaultdict(dict)
    new: dict[str, dict[int, str]] = defaultdict(dict)
    item_columns: dict[str, int] = {}
    for column, heading in enumerate(table.headings):
        code = question_headed(heading).codes[0]
        readings = [(item, rest) for item, rest in readings_of(code) if fold(item) in known]
        if fold(code) in known:
            item_columns[code], about[known[fold(code)]][column] = column, ""
        elif readings or only_item:
            item, rest = readings[-1] if readings else (only_item or "", code)
            about[known.get(fold(item), item)][column] = plain_name(rest)
        else:
            for item, rest in readings_of(code):
                new[item][column] = plain_name(rest)
    _refuse_markers_of_new_items(table, new)
    by_item = {item: _markings(table, names) for item, names in about.items()}
    for item, names in about.items():
        _refuse_figures_without_a_mark(table, "" if only_item else item, names, by_item[item])
        if by_item[item][1:] and by_item[item][-1].marker != AGREED:
            _refuse_a_total(table, item, names, by_item[item])
    markings = [marking._replace(item=item) for item, some in by_item.items() for marking in some]
    if len(markings) < 2 and not (markings and item_columns):
        return None
    marked_twice = {fold(item) for item, some in by_item.items() if len(some) > 1}
    once = [
        Marking(c, UNNAMED, item)
        for item, c in item_columns.items()
        if fold(item) not in marked_twice
    ]
    return _in_rows(table, sorted([*markings, *once], key=lambda marking: marking.marks))


def _refuse_markers_of_new_items(table: Table, new: dict[str, dict[int, str]]) -> None:
    """Without the exam, each marker's column would pass for an item."""
    for item, names in new.items():
        if len(names) > 1 and (markings := _markings(table, names))[1:]:
            headings = listing(table.headings[marking.marks] for marking in markings)
            remedy = phrase(
                "Begin each with the id of one of the exam's items. If the exam is new, make it "
                "first with {add_exam()}."
            )
            raise table.refuse(
                f"the columns {headings} seem to be markings of {item}, which is no known item.",
                remedy,
            )


def _refuse_figures_without_a_mark(
    table: Table, item: str, names: dict[int, str], markings: Sequence[Marking]
) -> None:
    """An item's other columns may be under its markers' own names."""
    marks = [marking.marks for marking in markings]
    marks += (column for column, name in names.items() if _FINAL.fullmatch(name))
    others = [
        column
        for column, name in names.items()
        if column not in marks and could_be_a_domain(name) and not fact_named(name)
    ]
    if not (marks and others):
        return
    unmarked = table.keep(~table.cells.columns(marks).filled(1))
    if (is_rated := figures_of(unmarked.cells.columns(others)) > 0).any():
        headings = [table.headings[others[at]] for at in np.flatnonzero(is_rated.sum(axis=0))]
        line = unmarked.lines[is_rated.any(axis=1)][0]
        raise table.refuse(*without_a_mark(headings, item), f"row {line}")


def _refuse_a_total(
    table: Table, item: str, names: dict[int, str], markings: Sequence[Marking]
) -> None:
    """Beside one item's markers, it may be their sum. Otherwise it is checked as the paper's."""

    def figures(column: int) -> list[Decimal]:
        return [parse_decimal(text) or Decimal(0) for text in table.texts(column)]

    def sums() -> list[Decimal | int]:
        return list(map(sum, zip(*(figures(marking.marks) for marking in markings), strict=True)))

    for column in (column for column, name in names.items() if name == "total"):
        heading = table.headings[column]
        names_its_item = plain_name(heading) != "total"
        if names_its_item or figures(column) == sums():
            remedy = phrase(
                "If it is the mark that counts, add {}. For the markers' mean, add {}.",
                Field("column", f"{heading}={f'{item} ' if names_its_item else ''}agreed"),
                Field("ignore", heading),
            )
            raise table.refuse(
                f"the mark for {item} could be {heading}, or the markers' mean.", remedy
            )


def _without_maxima(
    table: Table, markings: Sequence[Marking]
) -> tuple[Table, dict[Marking, Decimal | None]]:
    """Return each column's too, from its heading or from a row Max marks."""
    labels = table.cells.columns([0])
    is_of_maxima = labels.equal(*filter(gives_maxima, labels.texts))[:, 0]
    is_of_maxima &= markings[0].item is not None
    row = next(iter(np.flatnonzero(is_of_maxima).tolist()), None)
    stated = {
        marking: question_headed(table.headings[marking.marks]).maximum
        or (None if row is None else parse_decimal(table.cells.row(row)[marking.marks]))
        for marking in markings
    }
    return (table if row is None else table.keep(np.arange(len(table)) != row)), stated


def _in_rows(table: Table, markings: Sequence[Marking]) -> Table:
    table, stated = _without_maxima(table, markings)
    _refuse_a_flag(table, markings)
    used = {column for marking in markings for column in marking[:2] if isinstance(column, int)}
    others = [column for column in range(len(table.headings)) if column not in used]
    headings = [*(table.headings[column] for column in others), "marks", "examiner"]
    maxima = {marking.item: maximum for marking, maximum in stated.items() if maximum}
    if markings[0].item is not None:
        headings += ["item", "max marks"] if maxima else ["item"]
    facts, width = fact_columns(table, others), len(headings)

    def rows_of(cells: Cells) -> Cells:
        texts, parts = list(cells.texts), []

        def codes(source: int | str | None) -> np.ndarray:
            if isinstance(source, int):
                return cells.codes[:, source]
            texts.append(source or BLANK)
            return np.full(len(table), len(texts) - 1, np.int32)

        for marking in markings:
            marker = (
                facts.get(Fact.EXAMINER, marking.marker)
                if marking.marker == UNNAMED
                else marking.marker
            )
            maximum = str(stated[marking] or maxima.get(marking.item) or BLANK)
            coded = map(codes, (marking.marks, marker, marking.item, maximum))
            parts.append(np.column_stack([cells.codes[:, others], *coded]))
        return Cells(np.vstack(parts)[:, :width], texts).mapped(str)

    lines = np.tile(table.lines, len(markings))
    rows = replace(
        table,
        headings=headings,
        lines=lines,
        cells=rows_of(table.cells),
        shown=rows_of(table.shown),
    )
    if (examiner := facts.get(Fact.EXAMINER)) is not None:
        rows = rows.only([c for c in range(width) if c != others.index(examiner)])
    return rows


def without_repeated_agreements(table: Table, key: int, item: int, marks: int) -> Table:
    """Each marker's row may give the agreed mark again, or leave it blank."""
    examiner = table.find("examiner")
    if examiner is None or AGREED not in table.cells.texts:
        return table
    is_agreed = table.cells.columns([examiner]).equal(AGREED)[:, 0]
    codes = table.cells.codes[:, [key, item, marks, examiner]]
    is_first = np.zeros(len(table), bool)
    is_first[np.unique(codes, axis=0, return_index=True)[1]] = True
    is_all = is_agreed.all()
    return table.keep(~is_agreed | is_all | (is_first & (codes[:, 2] > 0)))


def _is_of_both_markers(table: Table, answers: Sequence[int], column: int) -> bool:
    """Return whether a column has one figure for an answer that has a row from each marker."""
    codes = table.cells.codes[:, [*answers, column]]
    given = np.unique(codes[codes[:, -1] > 0], axis=0)
    is_marked_twice = len(np.unique(codes[:, :-1], axis=0)) <= _MOSTLY_TWICE * len(codes)
    return is_marked_twice and len(np.unique(given[:, :-1], axis=0)) == len(given)


def _is_seldom_filled(table: Table, item: int, column: int) -> bool:
    """Return whether most answers lack it, even to the items that have it. A domain is for all."""
    items, is_filled = table.cells.codes[:, item], table.cells.codes[:, column] > 0
    return 2 * int(is_filled.sum()) < int(np.isin(items, items[is_filled]).sum())


def refuse_other_marks(
    table: Table, answers: Sequence[int], marks: int, unused: Sequence[int]
) -> None:
    """A further column of marks may be the one that counts. `answers` say whose, and to what."""
    for column in unused:
        heading = table.headings[column]
        if not table.cells.codes[:, column].any():
            continue
        is_a_mark = is_like_a_mark(heading) or (
            (hint_of(heading) is Hint.NONE or table.names[column] == "outcome")
            and (
                _is_of_both_markers(table, answers, column)
                or _is_seldom_filled(table, answers[1], column)
            )
        )
        is_the_same = (table.cells.codes[:, column] == table.cells.codes[:, marks]).all()
        if is_a_mark and _holds_marks(table, column) and not is_the_same:
            remedy = phrase(
                "If it is the mark that counts wherever it is filled in, add {}. If not, add {}.",
                Field("column", f"{heading}=agreed"),
                Field("ignore", heading),
            )
            cause = f"the marks could be in column {heading}, as well as in another."
            if _ONE_MARKERS.fullmatch(table.names[column]):
                remedy = phrase(
                    "If it is a second marker's, head the first's First mark. {}", remedy
                )
            if _CHANGES_A_MARK.search(heading):
                cause = f"column {heading} may change the marks, and itembank does not apply it."
                remedy = phrase(
                    "Give the marks as they are to count, and add {}.", Field("ignore", heading)
                )
            raise table.refuse(cause, remedy)
