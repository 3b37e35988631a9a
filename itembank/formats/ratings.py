"""Judges' ratings and examiners' grades, as plain tables."""

import re
from collections.abc import Sequence

from itembank.errors import cell_place
from itembank.formats.records import RatingEntry
from itembank.formats.results.counts import ITEM
from itembank.formats.results.identity import id_column, is_id_heading
from itembank.formats.table import (
    Table,
    is_summary,
    plain_name,
    read_keyed,
    read_table,
    without_foot,
)
from itembank.options import File, Importing

_JUDGE = ("judge", "rater", "panellist", "panelist")
_GLOBAL = re.compile(r"(.+?)[\W_]+(global([\W_]+(grade|rating|score))?|grade)", re.I)
# The empty sheet shows these to the judges.
_CONTEXT = (
    "position",
    "topic",
    "stem",
    "maxmarks",
    "key",
    "name",
    "notes",
    "comments",
    "remarks",
    "consensus",
    "agreed",
)


def read_angoff(file: File, sheet: str | None) -> list[RatingEntry]:
    """A column for each judge, or a row for each judge and item."""
    table = read_keyed(file, ITEM, sheet)
    item = table.need(*ITEM)
    if (judge := table.find(*_JUDGE)) is not None:
        rows = table.records({"item": item, "judge": judge, "rating": table.need("rating")})
        return [
            RatingEntry("expected", r["rating"], r["judge"], r["item"], place=r.place("rating"))
            for r in rows
        ]
    return [
        RatingEntry("expected", value, heading, code, place=place)
        for code, heading, value, place in _cells(table, item)
    ]


def read_grades(file: File, sheet: str | None) -> list[RatingEntry]:
    """A column for each station, or a row for each candidate and station."""
    table = read_table(file, is_id_heading, sheet)
    candidate = id_column(table, Importing())
    table, _ = without_foot(table, candidate)
    if (item := table.find(*ITEM)) is not None:
        grade = table.need("grade", "globalgrade", "global", "globalrating")
        rows = table.records({"item": item, "who": candidate, "grade": grade})
        return [
            RatingEntry("grade", r["grade"], "", r["item"], r["who"], r.place("grade"))
            for r in rows
        ]
    cells = _cells(table, candidate)
    # A sheet that has the marks too heads its grades like "Station 1 global".
    beside_marks = any(_GLOBAL.fullmatch(heading) for heading in table.headings)
    return [
        RatingEntry("grade", value, "", found[1] if found else heading, who, place)
        for who, heading, value, place in cells
        if (found := _GLOBAL.fullmatch(heading)) or not beside_marks
    ]


def read_rows(file: File, sheet: str | None, measures: Sequence[str]) -> list[list[RatingEntry]]:
    """Each row's figures, with its judge and its item where the table has them."""
    names = [plain_name(measure) for measure in measures]
    table = read_table(file, lambda heading: plain_name(heading) in names, sheet)
    columns = {measure: table.need(name) for measure, name in zip(measures, names, strict=True)}
    if "" in table.headings:
        raise table.refuse("there are values in a column with no heading.")
    rows = table.records({**columns, "judge": table.find(*_JUDGE), "item": table.find(*ITEM)})
    return [
        [RatingEntry(m, row[m], row["judge"], row["item"], place=row.place(m)) for m in measures]
        for row in rows
        if not is_summary(row["judge"])
    ]


def _cells(table: Table, key: int) -> list[tuple[str, str, str, str]]:
    """The row's name, the heading, the value and the place of each cell in the used columns."""
    columns = [
        column
        for column, name in enumerate(table.names)
        if column != key
        and name not in _CONTEXT
        and not is_summary(table.headings[column])
        and table.cells.codes[:, column].any()
    ]
    return [
        (name, table.headings[column], value, cell_place(line, table.headings[column]))
        for column in columns
        for name, value, line in zip(
            table.texts(key), table.texts(column), table.lines.tolist(), strict=True
        )
    ]
