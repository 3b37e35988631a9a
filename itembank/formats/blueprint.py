"""The blueprint of an exam, and the table that links numbered questions to items."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from itembank.domain.requirements import BlueprintRow
from itembank.errors import Problems
from itembank.formats.records import Read
from itembank.formats.summaries import Noun, is_summary, only_records, read_keyed, records_across
from itembank.formats.table import Row, Table, check_unique, plain_name, read_table, whole_number
from itembank.options import File, Reading
from itembank.wording import fold, listing

ACROSS = ""  # the field of a grid's columns, which only the bank's items can tell
_COUNTS = ("items", "questions", "count", "number", "numberofitems", "numberofquestions")
_LEAST, _MOST = ("min", "minimum", *_COUNTS), ("max", "maximum", *_COUNTS)
_RANGE = re.compile(r"(\d{1,4})\s*(?:-|\u2013|to)\s*(\d{1,4})")


def read_blueprint(file: File, reading: Reading, fields: Sequence[str]) -> Read[list[BlueprintRow]]:
    """A list of cells, or a grid. `fields` are the names of those that the bank's items have."""
    known = {"topic": "topic", "tag": "tag"} | {plain_name(name): name for name in fields}
    table = read_table(file, lambda text: _first_name(text) in known, reading)
    table = table.without(reading.ignore)
    subjects = {
        known[name]: n for n, name in enumerate(map(_first_name, table.headings)) if name in known
    }
    if not subjects:
        raise table.refuse(
            f"no column is named for a field of the items: {listing(known.values(), 20, 'or')}."
        )
    table = only_records(table, min(subjects.values()), Noun.TOPIC, reading, _blanks(subjects))
    table = table.as_shown(*subjects.values())
    problems = Problems(table.source)
    if table.all_named(*_LEAST, *_MOST):
        bounds = {"min": table.find(*_LEAST), "max": table.find(*_MOST)}
        used = [*subjects.values(), *bounds.values()]
        cells = [
            (row.line, _listed(row, subjects, problems)) for row in table.records(subjects | bounds)
        ]
    else:
        others = [
            column for column in range(len(table.headings)) if column not in subjects.values()
        ]
        # A column with no figure in it at all holds remarks.
        others = [n for n in others if not _is_worded(table.texts(n))]
        across = records_across(table, others, Noun.TOPIC, reading, ())
        if not across:
            raise table.refuse("there is no column min, max or items, and no grid of numbers.")
        for column in (column for column in across if is_summary(table.headings[column])):
            if fold(table.headings[column]) not in map(fold, reading.keep):
                problems.add("it is not the sum of the others.", f"column {table.headings[column]}")
        used = [*subjects.values(), *across]
        cells = list(_grid(table.as_shown(*across), subjects, across, problems))
    _check_not_merged(table, subjects, problems)
    names = [f"tag {cell.name}" if cell.by_tag else cell.name for _, cell in cells]
    check_unique(names, [line for line, _ in cells], "topic", problems)
    for line, cell in cells:
        if cell.most is not None and cell.least > cell.most:
            problems.add(
                f"the minimum {cell.least} is above the maximum {cell.most}.", f"row {line}"
            )
    problems.raise_any()
    return Read([cell for _, cell in cells], table.notes_beside(used))


def _check_not_merged(table: Table, subjects: Mapping[str, int], problems: Problems) -> None:
    """Merged cells leave blanks beneath their value, where a blank would mean any value."""
    rows = list(table.records(subjects))
    for above, row in pairwise(rows):
        if all(above[field] for field in subjects) and not row[first := next(iter(subjects))]:
            remedy = "Write it in every row. Put a row that is for any value at the top."
            problems.add(f"this blank could mean {above[first]}, or any.", row.place(first), remedy)


def _is_worded(cells: Sequence[str]) -> bool:
    text = "".join(cells)
    return any(map(str.isalpha, text)) and not any(map(str.isdigit, text))


def _blanks(subjects: Collection[str]) -> list[str]:
    """With several columns, a row may leave the first one open."""
    return [""] if len(subjects) > 1 else []


def _first_name(heading: str) -> str:
    """The corner of a grid may name both of its sides, as in Specialty / Task."""
    return plain_name(re.split(r"[/\\]| by ", heading)[0])


def _cell(where: Sequence[tuple[str, str]], least: int, most: int | None) -> BlueprintRow:
    name = ", ".join(value for _, value in where)
    if len(where) == 1 and where[0][0] in ("topic", "tag"):
        return BlueprintRow(name, least, most, by_tag=where[0][0] == "tag")
    return BlueprintRow(name, least, most, where=tuple(where))


def _bounds(row: Row, field: str, problems: Problems) -> tuple[int, int]:
    if match := _RANGE.fullmatch(row[field]):
        return int(match[1]), int(match[2])
    number = whole_number(row, field, problems)
    return number, number


def _listed(row: Row, subjects: Collection[str], problems: Problems) -> BlueprintRow:
    """A blank minimum is 0, and a blank maximum is no limit."""
    least = _bounds(row, "min", problems)[0] if row["min"] else 0
    most = _bounds(row, "max", problems)[1] if row["max"] else None
    return _cell([(field, row[field]) for field in subjects if row[field]], least, most)


def _grid(
    table: Table, subjects: Mapping[str, int], across: Sequence[int], problems: Problems
) -> Iterator[tuple[int, BlueprintRow]]:
    """A blank cell takes no items."""
    for row in table.records({**subjects, **{str(column): column for column in across}}):
        down = [(field, row[field]) for field in subjects if row[field]]
        for column in across:
            given = row[str(column)] not in ("", "-")
            least, most = _bounds(row, str(column), problems) if given else (0, 0)
            yield row.line, _cell([*down, (ACROSS, table.headings[column])], least, most)


def read_links(file: File, reading: Reading) -> Read[list[Row]]:
    table = read_keyed(file, ("exam",), Noun.EXAM, reading)
    columns = {
        "exam": table.need("exam"),
        "item": table.need("item", "itemid"),
        "position": table.need("position", "question"),
    }
    rows = list(table.as_shown(columns["item"]).records(columns))
    return Read(rows, table.notes_beside(columns.values()))
