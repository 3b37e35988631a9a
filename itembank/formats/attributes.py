"""A table of candidates' attributes, such as gender or campus."""

from collections.abc import Collection

from itembank.errors import Problems
from itembank.formats.records import Read
from itembank.formats.results.identity import claims, id_column, identity_columns, is_id_heading
from itembank.formats.summaries import Noun, only_records
from itembank.formats.table import check_unique, read_table
from itembank.options import File, Reading

Attributes = dict[str, dict[str, str]]


def read_attributes(file: File, reading: Reading, cohort: Collection[str]) -> Read[Attributes]:
    """Return each candidate's value of each attribute. A blank is unknown."""
    table = read_table(file, is_id_heading, reading).without(reading.ignore)
    key = id_column(table, None)
    table = only_records(table, key, Noun.CANDIDATE, reading, cohort)
    problems = Problems(table.source)
    candidates = table.texts(key)
    check_unique(candidates, table.lines.tolist(), "candidate", problems)
    who = [key, *identity_columns(table)]
    columns = [
        c
        for c, name in enumerate(table.names)
        if c not in who and name and not name.endswith("name")
    ]
    if not columns:
        problems.add("there is no column of attributes beside the ids.")
    for column in columns:
        table.find(table.names[column])  # refuses a heading that comes twice
    problems.raise_any()
    attributes = {
        table.headings[c]: {
            who: value for who, value in zip(candidates, table.texts(c), strict=True) if value
        }
        for c in columns
    }
    return Read(attributes, table.notes_beside([*who, *columns]), claims(table, key))
