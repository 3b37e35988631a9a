"""Gradescope's scores: a column for each question, with its maximum in the heading."""

import re
from dataclasses import replace

from itembank.domain.cells import BLANK
from itembank.domain.marks import parse_decimal
from itembank.formats.records import UNMARKED, Question, ResultsFile
from itembank.formats.results.accounting import accounted
from itembank.formats.results.identity import id_column, scripts
from itembank.formats.table import Table
from itembank.options import Importing

_QUESTION = re.compile(r"(\d+(?:\.\d+)*)(?::.*?)?\s*\(([\d.,]+)\s*pts?\)", re.I | re.S)


def _questions(table: Table) -> dict[int, Question]:
    """Return the questions by their columns, in the order of their numbers."""
    headed = sorted(
        ([int(part) for part in parts[1].split(".")], column, parse_decimal(parts[2]))
        for column, heading in enumerate(table.headings)
        if (parts := _QUESTION.fullmatch(heading))
    )
    return {column: Question(table.headings[column], maximum=most) for _, column, most in headed}


def matches(table: Table) -> bool:
    return {"status", "totalscore"} <= set(table.names) and bool(_questions(table))


def read(table: Table, options: Importing) -> ResultsFile:
    questions = _questions(table)
    key = id_column(table, options.id_column, [table.find("sid"), table.find("email")])
    # The submission time is when a script was scanned, so it does not date the sitting.
    rows = scripts(table, key, total=table.find("totalscore"))
    statuses = table.texts(table.need("status"))
    marks = table.cells.columns(list(questions))
    file = ResultsFile(
        table.source,
        "Gradescope",
        list(questions.values()),
        [replace(r, absent=s.lower() == "missing") for r, s in zip(rows, statuses, strict=True)],
        marks.put(marks.equal(BLANK), UNMARKED),
    )
    return accounted(file, table, options, key=key, read=questions)
