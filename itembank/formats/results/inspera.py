"""Inspera's marks: a row for each candidate and question, and no maxima."""

from dataclasses import replace

from itembank.domain.cells import BLANK
from itembank.domain.marks import parse_decimal
from itembank.formats.records import NOT_PRESENTED, UNMARKED, Question, ResultsFile
from itembank.formats.results.accounting import accounted
from itembank.formats.results.identity import id_column, scripts
from itembank.formats.results.reshape import Pivot, first_given, keep_questions
from itembank.formats.table import Table
from itembank.options import Importing

_SCORES = ("manuallygradedscore", "autogradedscore")


def matches(table: Table) -> bool:
    return {"questionid", *_SCORES} <= set(table.names)


def read(table: Table, options: Importing) -> ResultsFile:
    table = replace(table, cells=table.cells.mapped(lambda t: BLANK if t.lower() == "null" else t))
    key = id_column(
        table, options.id_column, [table.find("candidateexternalid"), table.find("userid")]
    )
    pivot = Pivot.of(table, key, table.need("questionid"))
    manual, automatic = (pivot.cells(table.need(name)) for name in _SCORES)
    marks = first_given(manual, automatic)
    ids, titles, numbers = (
        pivot.questions.texts(table.find(name))
        for name in ("questionid", "questiontitle", "questionno")
    )
    places = [parse_decimal(number) or 0 for number in numbers]
    number = table.find("questionno")
    same_order = number is not None and pivot.is_constant(number, axis=0)
    file = ResultsFile(
        table.source,
        "Inspera",
        [Question(title or code, (code, title)) for code, title in zip(ids, titles, strict=True)],
        scripts(pivot.candidates, key),
        marks.put(marks.equal(BLANK), UNMARKED).put(pivot.missing, NOT_PRESENTED),
        in_order=same_order and len(set(places)) == len(places),
        lines=pivot.lines,
    )
    file = keep_questions(file, sorted(range(len(places)), key=places.__getitem__))
    read = table.all_named("questionid", "questiontitle", "questionno", *_SCORES)
    return accounted(file, table, options, key=key, read=read, own=range(len(table.headings)))
