"""A table of candidates' attributes, such as gender or campus."""

from itembank.errors import Problems
from itembank.formats.results.identity import id_column, is_id_heading
from itembank.formats.table import check_unique, read_table, without_foot
from itembank.options import File, Importing


def read_attributes(file: File) -> dict[str, dict[str, str]]:
    """For each attribute, each candidate's value. A blank is unknown."""
    table = read_table(file, is_id_heading)
    key = id_column(table, Importing())
    table, _ = without_foot(table, key)
    problems = Problems(table.source)
    candidates = table.texts(key)
    check_unique(candidates, table.lines.tolist(), "candidate", problems)
    columns = [
        c for c, name in enumerate(table.names) if c != key and name and not name.endswith("name")
    ]
    if not columns:
        problems.add("there is no column of attributes beside the ids.")
    problems.raise_any()
    return {
        table.headings[c]: {
            who: value for who, value in zip(candidates, table.texts(c), strict=True) if value
        }
        for c in columns
    }
