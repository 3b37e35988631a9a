"""Blackboard's downloaded results, by user or by question and user."""

from itembank.domain.cells import BLANK
from itembank.domain.marks import parse_decimal
from itembank.formats.records import NOT_PRESENTED, UNMARKED, Question, ResultsFile
from itembank.formats.results.accounting import accounted
from itembank.formats.results.identity import id_column, scripts
from itembank.formats.results.reshape import NO_TEXT, Pivot, by_text, first_given, with_unanswered
from itembank.formats.table import Table
from itembank.options import Importing
from itembank.wording import fold

_FIELDS = ("question", "answer", "possiblepoints", "autoscore", "manualscore")


def matches(table: Table) -> bool:
    names = set(table.names)
    return {"questionid", "autoscore"} <= names or {"questionid1", "autoscore1"} <= names


def read(table: Table, options: Importing) -> ResultsFile:
    key = id_column(table, options.id_column, [table.find("username")])
    if "questionid" in table.names:
        pivot = Pivot.of(table, key, table.need("questionid"))
        grids = [pivot.cells(table.need(field)) for field in _FIELDS]
        read = table.all_named("questionid", *_FIELDS)
        table, lines = pivot.candidates, pivot.lines
    else:
        slots = range(1, 1 + len(table.all_like(r"questionid\d+")))
        grids = [table.cells.columns([table.need(f"{f}{n}") for n in slots]) for f in _FIELDS]
        read = table.all_named(*(f"{f}{n}" for f in ("questionid", *_FIELDS) for n in slots))
        lines = None
    texts, answers, maxima, automatic, manual = grids
    if (wordless := texts.equal(BLANK) & ~maxima.equal(BLANK)).any():
        texts = texts.put(wordless, NO_TEXT)
    answers = answers.mapped(lambda text: BLANK if fold(text) == "<unanswered>" else text)
    marks = first_given(manual, automatic)
    marks = with_unanswered(marks, answers.equal(BLANK))
    marks = marks.mapped(lambda text: UNMARKED if fold(text) in ("", "needsgrading") else text)
    file = ResultsFile(
        table.source,
        "Blackboard",
        [
            Question(f"Question {n}", maximum=parse_decimal(m))
            for n, m in enumerate(maxima.row(0), 1)
        ],
        scripts(table, key),
        marks.put(texts.equal(BLANK), NOT_PRESENTED),
        answers,
        lines=lines,
    )
    # "Question ID n" is only a slot, which random order fills differently for each candidate.
    return accounted(by_text(file, texts, fold, maxima), table, options, key=key, read=read)
