"""Plain tables of marks or answers, wide or long. Optical mark readers write these too."""

import re
from dataclasses import replace

import numpy as np

from itembank.formats.results.counts import ITEM
from itembank.formats.results.identity import id_column, is_id_heading, scripts
from itembank.formats.results.reshape import Pivot, keep_scripts
from itembank.formats.table import Table, plain_name, without_foot
from itembank.marks import parse_decimal
from itembank.options import Importing
from itembank.records import BLANK, NOT_PRESENTED, UNANSWERED, Cells, Question, ResultsFile
from itembank.wording import fold

_MARKS = ("marks", "mark", "resp", "score", "points")
_ANSWER = ("answer", "response")
_TOTALS = ("total", "totalmarks", "totalmark", "totalscore", "totalpoints", "rawscore", "sum")
_DATES = ("date", "examdate", "sittingdate")
_ABSENT = ("abs", "absent")
_BLANKS = ("-", "blank", "\N{EN DASH}", "\N{EM DASH}")
_KEY_ROW = ("key", "keys", "answerkey", "answers", "correct", "correctanswer")
_MAXIMA_ROW = ("maxmarks", "maxmark", "maximummarks", "marksavailable", "outof", "pointspossible")
_WITH_MAXIMUM = re.compile(
    r"(.+?)\s*(?:\s/\s*|[(\[]\s*(?:/|max\.?:?|out of)\s*"
    r"|[(\[](?=[\d.,]+\s*(?:marks?|pts?|points?)))"
    r"(\d+(?:[.,]\d+)?)\s*(?:marks?|pts?|points?)?\s*[)\]]?",
    re.I,
)
_NOT_AN_ITEM = re.compile(
    r"((first|last|given|family|middle|full|user|candidate|student)?|sur|fore)names?|initials?"
    r"|e?mail(address)?|person|gender|sex|age|dob|dateofbirth|cohort|class|(tutor)?group|section"
    r"|site|campus|cent(re|er)|room|seat|year|course|programm?e?|module|exam|paper|version|form"
    r"|(exam|sitting)?date|time(taken)?|duration|attempt|status|notes?|comments?|remarks?|no|row"
    r"|(grand|sub|raw|final|overall|scaled)?(totals?|sum|scores?|marks?|points|pts|grade|result)"
    r"(marks?|scores?|points|(outof|of|max)?\d{2,})?(percent(age)?)?|raw|(percent(age)?|pct|pc)"
    r"(correct|score)?|letter(grade)?|rank(ing)?|decile|percentile|zscore|mean|average|outcome"
    r"|pass(ed|fail)?|fail(ed)?|resit|absent|present|extratime|n?(in)?correct|unnamed\d+|index"
)


def read(table: Table, options: Importing) -> ResultsFile:
    ignored = [h for h in table.headings if fold(h) in {fold(name) for name in options.ignore}]
    table = table.without(options.ignore)
    key = id_column(table, options)
    table, notes = without_foot(table, key)
    long = table.all_named(*ITEM) and table.all_named(*_MARKS, *_ANSWER)
    file = _long(table, key) if long else _wide(table, key)
    blanks = {*_BLANKS, *map(fold, options.blank_token)}
    cells = file.cells.mapped(lambda text: BLANK if fold(text) in blanks else text)
    file = replace(file, cells=cells, left_out=[*file.left_out, *ignored], notes=notes)
    return _with_absences(file)


def _wide(table: Table, key: int) -> ResultsFile:
    columns, left_out = [], []
    for column, (heading, name) in enumerate(zip(table.headings, table.names, strict=True)):
        if column == key:
            continue
        if not heading and not _only_numbers_rows(table, column):
            line = table.lines[np.flatnonzero(table.cells.codes[:, column])[0]]
            raise table.refuse(
                "there is a value in a column with no heading.",
                "Give the column a heading or delete it. A decimal comma may have split a mark.",
                f"row {line}",
            )
        if not heading or is_id_heading(heading) or _NOT_AN_ITEM.fullmatch(name):
            left_out.append(heading or "the row numbers")
        else:
            columns.append(column)
    if not columns:
        raise table.refuse(
            "the file has totals, but no column for any item.",
            "Export the results question by question: totals alone cannot be checked or reused.",
        )
    total = table.find(*_TOTALS)
    file = ResultsFile(
        table.source,
        "wide table",
        [_question(table.headings[column]) for column in columns],
        scripts(table, key, total=total, when=table.find(*_DATES)),
        table.cells.columns(columns),
        export=False,
        left_out=left_out,
    )
    return _without_label_rows(file)


def _only_numbers_rows(table: Table, column: int) -> bool:
    """R and pandas write the row numbers under a blank first heading."""
    texts = table.texts(column)
    return column == 0 and any(texts == [str(n + s) for n in range(len(texts))] for s in (0, 1))


def _question(heading: str) -> Question:
    if found := _WITH_MAXIMUM.fullmatch(heading):
        return Question(heading, (found[1], heading), maximum=parse_decimal(found[2]))
    return Question(heading, (heading,))


def _without_label_rows(file: ResultsFile) -> ResultsFile:
    """Move a row of keys or of maxima from among the candidates to the questions."""
    questions, keep = file.questions, []
    for row, script in enumerate(file.scripts):
        label = plain_name(script.candidate)
        if label in _KEY_ROW:
            cells = zip(questions, file.cells.row(row), strict=True)
            questions = [replace(question, key=text or None) for question, text in cells]
        elif label in _MAXIMA_ROW or (row == 0 and _heads_the_maxima(file)):
            cells = zip(questions, file.cells.row(row), strict=True)
            questions = [replace(question, maximum=parse_decimal(text)) for question, text in cells]
        else:
            keep.append(row)
    return replace(keep_scripts(file, keep), questions=questions)


def _heads_the_maxima(file: ResultsFile) -> bool:
    """A first row called Max is the maxima above ids with digits, and a person among names."""
    first, last = file.scripts[0].candidate, file.scripts[-1].candidate
    return plain_name(first) in ("max", "maximum") and bool(re.search(r"\d", last))


def _long(table: Table, key: int) -> ResultsFile:
    item, marks, answer = table.need(*ITEM), table.find(*_MARKS), table.find(*_ANSWER)
    pivot = Pivot.of(table, key, item)
    cells = pivot.cells(table.need(*_MARKS, *_ANSWER))
    if (status := table.find("status")) is not None:
        statuses = pivot.cells(status).mapped(plain_name)
        cells = cells.put(statuses.equal("unanswered"), UNANSWERED)
        cells = cells.put(statuses.equal("notpresented"), NOT_PRESENTED)
    return ResultsFile(
        table.source,
        "long table",
        [Question(code, (code,)) for code in pivot.questions.texts(item)],
        scripts(pivot.candidates, key, when=table.find(*_DATES)),
        cells,
        pivot.cells(answer) if marks is not None and answer is not None else None,
        export=False,
        lines=pivot.lines,
    )


def _with_absences(file: ResultsFile) -> ResultsFile:
    """A row that says ABS and holds no mark is absent. `ABS` among marks stays a problem."""
    cells: Cells = file.cells.mapped(lambda t: "ABS" if plain_name(t) in _ABSENT else t)
    says_so = np.asarray(cells.equal("ABS").any(axis=1) & cells.equal("ABS", BLANK).all(axis=1))
    rows = zip(file.scripts, says_so.tolist(), strict=True)
    return replace(file, scripts=[replace(s, absent=True) if absent else s for s, absent in rows])
