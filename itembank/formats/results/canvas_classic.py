"""Canvas classic quizzes, Student Analysis: a response and a mark column for each question."""

import re

from itembank.domain.cells import BLANK
from itembank.domain.marks import parse_decimal
from itembank.formats.records import NOT_PRESENTED, UNMARKED, Question, ResultsFile
from itembank.formats.results.identity import id_column, scripts
from itembank.formats.results.reshape import with_unanswered, without_unscored
from itembank.formats.table import Table
from itembank.options import Importing

_QUESTION = re.compile(r"(\d+):\s*(.*)", re.S)


def _questions(table: Table) -> dict[int, Question]:
    found = {}
    for column, heading in enumerate(table.headings[:-1]):
        question = _QUESTION.fullmatch(heading)
        maximum = parse_decimal(table.headings[column + 1])
        if question and maximum is not None:
            found[column] = Question(question[1], (question[1],), question[2], maximum)
    return found


def matches(table: Table) -> bool:
    return "submitted" in table.names and bool(_questions(table))


def read(table: Table, options: Importing) -> ResultsFile:
    questions = _questions(table)
    answers = table.cells.columns(list(questions)).mapped(lambda text: text.replace("\\,", ","))
    marks = table.cells.columns([column + 1 for column in questions])
    no_answer, no_mark = answers.equal(BLANK), marks.equal(BLANK)
    marks = with_unanswered(marks, no_answer).put(no_mark, UNMARKED)
    key = id_column(table, options, [table.find("sisid"), table.find("id")])
    total, when, attempt = map(table.find, ("score", "submitted", "attempt"))
    return without_unscored(
        ResultsFile(
            table.source,
            "Canvas classic quiz",
            list(questions.values()),
            scripts(table, key, total=total, when=when, attempt=attempt),
            marks.put(no_answer & no_mark, NOT_PRESENTED),
            answers,
        )
    )
