"""Judges' ratings and examiners' grades, as plain tables."""

from collections.abc import Sequence
from pathlib import Path

from itembank.errors import Problems, cell_place
from itembank.formats.results.counts import ITEM
from itembank.formats.results.identity import id_column, is_id_heading
from itembank.formats.table import Table, plain_name, read_keyed, read_table, without_foot
from itembank.options import Importing
from itembank.records import Rating

_ITEM = (*ITEM, "station")
_JUDGE = ("judge", "rater", "panellist", "panelist")
_SUMMARIES = ("mean", "average", "total", "sd", "median")
# The empty sheet shows these to the judges.
_CONTEXT = ("position", "topic", "stem", "maxmarks", "key", "name", "notes", "comments", "remarks")


def read_angoff(path: Path, sheet: str | None) -> list[Rating]:
    """A column for each judge, or a row for each judge and item."""
    table = read_keyed(path, _ITEM, sheet)
    item = table.need(*_ITEM)
    if (judge := table.find(*_JUDGE)) is not None:
        rows = table.records({"item": item, "judge": judge, "rating": table.need("rating")})
        return [
            Rating("expected", r["rating"], r["judge"], r["item"], place=r.place("rating"))
            for r in rows
        ]
    return [
        Rating("expected", value, heading, code, place=place)
        for code, heading, value, place in _cells(table, item)
    ]


def read_grades(path: Path, sheet: str | None) -> list[Rating]:
    """A column for each station, or a row for each candidate and station."""
    table = read_table(path, is_id_heading, sheet)
    candidate = id_column(table, Importing())
    table, _ = without_foot(table, candidate)
    if (item := table.find(*_ITEM)) is not None:
        rows = table.records({"item": item, "who": candidate, "grade": table.need("grade")})
        return [
            Rating("grade", r["grade"], "", r["item"], r["who"], r.place("grade")) for r in rows
        ]
    return [
        Rating("grade", value, "", heading, who, place)
        for who, heading, value, place in _cells(table, candidate)
    ]


def read_rows(path: Path, sheet: str | None, measures: Sequence[str]) -> list[list[Rating]]:
    """Each row's figures, with its judge and its item where the table has them."""
    names = [plain_name(measure) for measure in measures]
    table = read_table(path, lambda heading: plain_name(heading) in names, sheet)
    columns = {measure: table.need(name) for measure, name in zip(measures, names, strict=True)}
    if "" in table.headings:
        raise Problems(table.source).refuse("there are values in a column with no heading.")
    rows = table.records({**columns, "judge": table.find(*_JUDGE), "item": table.find(*_ITEM)})
    return [
        [Rating(m, row[m], row["judge"], row["item"], place=row.place(m)) for m in measures]
        for row in rows
        if plain_name(row["judge"]) not in _SUMMARIES
    ]


def _cells(table: Table, key: int) -> list[tuple[str, str, str, str]]:
    """The row's name, the heading, the value and the place of each cell in the used columns."""
    columns = [
        column
        for column, name in enumerate(table.names)
        if column != key
        and name not in (*_CONTEXT, *_SUMMARIES)
        and table.cells.codes[:, column].any()
    ]
    return [
        (name, table.headings[column], value, cell_place(line, table.headings[column]))
        for column in columns
        for name, value, line in zip(
            table.texts(key), table.texts(column), table.lines.tolist(), strict=True
        )
    ]
