"""Successes and failures by item."""

from itembank.errors import Problems
from itembank.formats.records import CountsFile, Question
from itembank.formats.table import Table, check_unique, whole_number, without_foot
from itembank.options import Importing

ITEM = ("item", "itemid", "itemcode", "questionid", "question", "station")
SUCCESSES = ("successes", "success")
_FAILURES = ("failures", "failure")


def matches(table: Table) -> bool:
    return bool(table.all_named(*SUCCESSES) and table.all_named(*ITEM))


def read(table: Table, options: Importing) -> CountsFile:
    item = table.need(*ITEM)
    table, notes = without_foot(table, item)
    problems = Problems(table.source)
    check_unique(table.texts(item), table.lines.tolist(), "item", problems)
    rows = list(table.records({"won": table.need(*SUCCESSES), "lost": table.need(*_FAILURES)}))
    counts = [[whole_number(row, field, problems) for field in ("won", "lost")] for row in rows]
    problems.raise_any()
    if not any(map(any, counts)):
        raise table.refuse("every count is 0.")
    questions = [Question(code, (code,)) for code in table.texts(item)]
    return CountsFile(
        table.source, questions, [c[0] for c in counts], [c[1] for c in counts], notes
    )
