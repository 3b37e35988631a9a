"""Successes and failures by item."""

from itembank.errors import Problems
from itembank.formats.records import CountsFile, ItemsAmong, Question
from itembank.formats.summaries import Noun, only_records
from itembank.formats.table import Table, check_unique, whole_number
from itembank.options import Importing

ITEM = ("item", "itemid", "itemcode", "questionid", "question", "station")
SUCCESSES = ("successes", "success")
_FAILURES = ("failures", "failure")


def matches(table: Table) -> bool:
    return bool(table.all_named(*SUCCESSES) and table.all_named(*ITEM))


def read(table: Table, options: Importing, items_among: ItemsAmong) -> CountsFile:
    item = table.need(*ITEM)
    table = only_records(table, item, Noun.ITEM, options, items_among(table.texts(item)))
    columns = {"won": table.need(*SUCCESSES), "lost": table.need(*_FAILURES)}
    problems = Problems(table.source)
    check_unique(table.texts(item), table.lines.tolist(), "item", problems)
    rows = list(table.records(columns))
    counts = [[whole_number(row, field, problems) for field in ("won", "lost")] for row in rows]
    problems.raise_any()
    if not any(map(any, counts)):
        raise table.refuse("every count is 0.")
    questions = [Question(code, (code,)) for code in table.texts(item)]
    return CountsFile(
        table.source,
        questions,
        [won for won, _ in counts],
        [lost for _, lost in counts],
        [*table.others([item, *columns.values()]), *table.ignored],
        table.notes,
    )
