"""Judges' ratings and examiners' grades, as plain tables."""

import re
from collections.abc import Collection, Iterator, Sequence

from itembank.domain.names import numbered_questions
from itembank.errors import cell_place
from itembank.formats.records import RatingEntry, Read
from itembank.formats.results.counts import ITEM
from itembank.formats.results.identity import (
    claims,
    id_column,
    identity_columns,
    is_id_heading,
    says_who,
)
from itembank.formats.summaries import (
    Noun,
    figure,
    is_summary,
    only_records,
    records_across,
    without_ignored_rows,
)
from itembank.formats.table import Table, plain_name, read_table
from itembank.options import File, Reading
from itembank.phrases import phrase
from itembank.wording import fold

Ratings = Read[list[RatingEntry]]
MAXIMUM = "maximum"  # the measure of an entry that says what the judges took an item to be worth

_JUDGE = ("judge", "rater", "panellist", "panelist")
_GLOBAL = re.compile(r"(.+?)[\W_]+(global([\W_]+(grade|rating|score))?|grade)", re.I)
# Beside the ratings, these only help the judges.
_NUMBER = ("position", "questionnumber", "questionno", "number", "no", "qno", "q")
_CONTEXT = ("position", "maxmarks")
_WORDED_CONTEXT = ("topic", "stem", "question", "key", "name", "notes", "comments", "remarks")
_ON_THE_SHEET = ("leadin", "options", "firstround")
# Figures that a panel is shown or comes to, which nothing in the table can prove.
_OTHER_FIGURES = re.compile(
    r"\b(facility|difficulty|discrimination|p.?value|final|previous|last year"
    r"|key|notes|cut|angoff|(19|20)\d\d)\b",
    re.I,
)


def read_angoff(file: File, reading: Reading, items: Collection[str]) -> Ratings:
    """A column for each judge, or a row for each judge and item."""
    table = read_table(file, lambda text: plain_name(text) in (*ITEM, *_NUMBER), reading)
    table = table.without(reading.ignore)
    item = _item_column(table, items)
    table = only_records(table, item, Noun.ITEM, reading, items)
    maxima = [
        RatingEntry(MAXIMUM, value, "", code, place=place)
        for column in table.all_named("maxmarks")
        for code, value, place in _cells(table, item, column)
    ]
    if table.all_named("rating") and (judge := table.find(*_JUDGE)) is not None:
        table = only_records(table, judge, Noun.JUDGE, reading)
        columns = {"item": item, "judge": judge, "rating": table.need("rating")}
        _need_no_other_ratings(table, columns["rating"])
        ratings = [
            RatingEntry("expected", r["rating"], r["judge"], r["item"], place=r.place("rating"))
            for r in table.records(columns)
        ]
        return Read([*ratings, *maxima], table.notes_beside(columns.values()))
    filled = _filled_columns(table, item, reading.keep)
    doubtful = [
        column
        for column in filled
        if _OTHER_FIGURES.search(table.headings[column]) and not is_summary(table.headings[column])
    ]
    judges = records_across(table, filled, Noun.JUDGE, reading, doubtful)
    ratings = [
        RatingEntry("expected", value, table.headings[column], code, place=place)
        for column in judges
        for code, value, place in _cells(table, item, column)
    ]
    return Read([*ratings, *maxima], table.notes_beside([item, *judges]))


def _need_no_other_ratings(table: Table, rating: int) -> None:
    for other in table.all_like(".*(rating|revised|round).*"):
        has_figures = any(map(figure, table.texts(other)))
        if other != rating and table.names[other] != "round" and has_figures:
            remedy = phrase("Give one column rating, and leave the other out with {ignore}.")
            cause = f"the ratings could be in column {table.headings[other]} too."
            raise table.refuse(cause, remedy)


def _item_column(table: Table, items: Collection[str]) -> int:
    """Beside the questions' numbers, a column Question may hold their ids or their text."""
    named, number = table.find(*ITEM), table.find(*_NUMBER)
    ids = {fold(text) for text in table.texts(named)}
    is_text = named is None or table.names[named] == "question"
    if number is not None and is_text and ids.isdisjoint(map(fold, items)):
        return number
    return table.need(*ITEM)


def read_grades(
    file: File, reading: Reading, items: Collection[str], cohort: Collection[str]
) -> Ratings:
    """A column for each station, or a row for each candidate and station."""
    table = read_table(file, is_id_heading, reading).without(reading.ignore)
    candidate = id_column(table, None)
    table = only_records(table, candidate, Noun.CANDIDATE, reading, cohort)
    who = [candidate, *identity_columns(table)]
    if table.without(items).all_named(*ITEM):
        item = table.need(*ITEM)
        grade = table.need("grade", "globalgrade", "global", "globalrating")
        rows = table.as_shown(item).records({"item": item, "who": candidate, "grade": grade})
        grades = [
            RatingEntry("grade", r["grade"], "", r["item"], r["who"], r.place("grade"))
            for r in rows
        ]
        return Read(grades, table.notes_beside([*who, item, grade]), claims(table, candidate))
    stations = _stations(table, _filled_columns(table, candidate, items), set(map(fold, items)))
    grades = [
        RatingEntry("grade", value, "", station, who, place)
        for column, station in stations.items()
        for who, value, place in _cells(table, candidate, column)
    ]
    return Read(grades, table.notes_beside([*who, *stations]), claims(table, candidate, items))


def _stations(table: Table, columns: Sequence[int], items: Collection[str]) -> dict[int, str]:
    """The station that each column of grades is for."""
    headings = {column: table.headings[column] for column in columns}
    # A sheet that has the marks too heads its grades like "Station 1 global".
    beside_marks = {
        column: match[1]
        for column, heading in headings.items()
        if fold(heading) not in items and (match := _GLOBAL.fullmatch(heading))
    }
    if any(fold(station) in items for station in beside_marks.values()):
        return {
            column: station
            for column, station in beside_marks.items()
            if fold(station) in items or fold(station) not in ("overall", "final")
        }
    return {
        column: heading
        for column, heading in headings.items()
        if fold(heading) in items or not is_summary(heading)
    }


def read_rows(
    file: File, reading: Reading, measures: Sequence[str], items: Collection[str]
) -> Read[list[list[RatingEntry]]]:
    """Each row's figures, with its judge and its item where the table has them."""
    names = [plain_name(measure) for measure in measures]
    table = read_table(file, lambda heading: plain_name(heading) in names, reading)
    table = without_ignored_rows(table.without(reading.ignore), None, reading)
    if "" in table.headings:
        raise table.refuse("there are values in a column with no heading.")
    judge, item = table.find(*_JUDGE), table.find(*ITEM)
    if item is not None:
        table = only_records(table, item, Noun.ITEM, reading, [*items, ""])
    if judge is not None:
        # A row without a judge is the whole panel's, if the rows are items.
        table = only_records(table, judge, Noun.JUDGE, reading, [] if item is None else [""])
    columns = {measure: table.need(name) for measure, name in zip(measures, names, strict=True)}
    rows = [
        [RatingEntry(m, row[m], row["judge"], row["item"], place=row.place(m)) for m in measures]
        for row in table.records({**columns, "judge": judge, "item": item})
    ]
    return Read(rows, table.notes_beside([*columns.values(), judge, item]))


def _filled_columns(table: Table, key: int, kept: Collection[str]) -> list[int]:
    names = set(map(fold, kept))
    return [
        column
        for column, heading in enumerate(table.headings)
        if column != key
        and (fold(heading) in names or not _is_context(table, column))
        and table.cells.codes[:, column].any()
    ]


def _is_context(table: Table, column: int) -> bool:
    name, texts = table.names[column], table.texts(column)
    if name in _WORDED_CONTEXT:
        return any(text and figure(text) is None for text in texts)
    if name in _NUMBER and len(numbered_questions(texts)) == len(table):
        return True
    return says_who(table.headings[column]) or name in (*_CONTEXT, *_ON_THE_SHEET)


def _cells(table: Table, key: int, column: int) -> Iterator[tuple[str, str, str]]:
    """Each row's name, with its value in the column and the place of that."""
    places = (cell_place(line, table.headings[column]) for line in table.lines.tolist())
    return zip(table.texts(key), table.texts(column), places, strict=True)
