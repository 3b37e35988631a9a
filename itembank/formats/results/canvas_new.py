"""Canvas New Quizzes, Student Analysis: five columns for each item, and no maxima."""

from itembank.domain.cells import BLANK
from itembank.formats.records import NOT_PRESENTED, UNMARKED, Question, ResultsFile
from itembank.formats.results.accounting import accounted
from itembank.formats.results.identity import id_column, scripts
from itembank.formats.results.reshape import with_unanswered
from itembank.formats.table import Table
from itembank.options import Importing

_ANSWER, _MARK, _STATUS = 2, 3, 4
_TOTALS = ("numberofcorrect", "numberofincorrect", "noresponse", "pointspossible", "overallscore")


def _starts(table: Table) -> list[int]:
    return [
        column
        for column in table.all_named("itemid")
        if table.names[column + _MARK : column + _STATUS + 1] == ["earnedpoints", "status"]
    ]


def matches(table: Table) -> bool:
    return bool(_starts(table))


def read(table: Table, options: Importing) -> ResultsFile:
    starts = _starts(table)
    ids, answers, marks, status = (
        table.cells.columns([start + offset for start in starts])
        for offset in (0, _ANSWER, _MARK, _STATUS)
    )
    questions = []
    for number, start in enumerate(starts):
        codes = tuple(ids.texts[code] for code in ids.distinct(number) if code)
        if len(codes) > 1:
            raise table.refuse(
                f"the columns of question {number + 1} hold several items.",
                "Give the marks as a long table of candidate, item and marks.",
            )
        heading = codes[0] if codes else f"question {number + 1}"
        questions.append(Question(heading, codes, table.headings[start + _ANSWER]))
    answered = ~answers.equal(BLANK)
    waiting = answered & (marks.equal(BLANK) | ~status.mapped(str.casefold).equal("graded"))
    marks = with_unanswered(marks, ~answered).put(waiting, UNMARKED)
    key = id_column(table, options.id_column, [table.find("sisid"), table.find("id")])
    total, when, attempt = map(table.find, ("overallscore", "submitted", "attempt"))
    file = ResultsFile(
        table.source,
        "Canvas New Quizzes",
        questions,
        scripts(table, key, total=total, when=when, attempt=attempt),
        marks.put(ids.equal(BLANK), NOT_PRESENTED),
        answers,
    )
    read = [start + offset for start in starts for offset in range(_STATUS + 1)]
    return accounted(file, table, options, key=key, read=read, own=table.all_named(*_TOTALS))
