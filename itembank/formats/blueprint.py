"""The blueprint of an exam, and the table that links numbered questions to items."""

from itembank.domain.requirements import BlueprintRow
from itembank.errors import Problems
from itembank.formats.records import Read
from itembank.formats.summaries import Noun, read_keyed
from itembank.formats.table import Row, check_unique, whole_number
from itembank.options import File, Reading


def read_blueprint(file: File, reading: Reading) -> Read[list[BlueprintRow]]:
    """A blank minimum is 0, and a blank maximum is no limit."""
    table = read_keyed(file, ("topic", "tag"), Noun.TOPIC, reading)
    columns = {
        "min": table.find("min", "minimum", "items"),
        "max": table.find("max", "maximum", "items"),
    }
    if set(columns.values()) == {None}:
        raise table.refuse("there is no column min, max or items.")
    subjects = {"topic": table.find("topic"), "tag": table.find("tag")}
    rows = list(table.as_shown(*subjects.values()).records(subjects | columns))
    problems = Problems(table.source)
    blueprint = []
    names = [row["topic"] or (row["tag"] and f"tag {row['tag']}") for row in rows]
    check_unique(names, [row.line for row in rows], "topic", problems)
    for row in rows:
        least, most = (
            whole_number(row, field, problems) if row[field] else None for field in columns
        )
        if most is not None and (least or 0) > most:
            problems.add(f"the minimum {least} is above the maximum {most}.", f"row {row.line}")
        if row["topic"] and row["tag"]:
            problems.add("give a topic or a tag, not both.", f"row {row.line}")
        blueprint.append(
            BlueprintRow(row["topic"] or row["tag"], least or 0, most, not row["topic"])
        )
    problems.raise_any()
    return Read(blueprint, table.notes_beside((subjects | columns).values()))


def read_links(file: File, reading: Reading) -> Read[list[Row]]:
    table = read_keyed(file, ("exam",), Noun.EXAM, reading)
    columns = {
        "exam": table.need("exam"),
        "item": table.need("item", "itemid"),
        "position": table.need("position", "question"),
    }
    rows = list(table.as_shown(columns["item"]).records(columns))
    return Read(rows, table.notes_beside(columns.values()))
