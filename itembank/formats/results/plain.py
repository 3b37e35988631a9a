"""Plain tables of marks or answers, wide or long. Optical mark readers write these too."""

from dataclasses import replace

import numpy as np

from itembank.domain.cells import BLANK
from itembank.domain.marks import parse_decimal
from itembank.errors import Problems
from itembank.formats.records import NOT_PRESENTED, UNANSWERED, Question, ResultsFile
from itembank.formats.results import wide
from itembank.formats.results.counts import ITEM
from itembank.formats.results.identity import DATES, id_column, says_absent, scripts
from itembank.formats.results.reshape import Pivot, one_version
from itembank.formats.table import Table, plain_name, without_foot
from itembank.options import Importing
from itembank.wording import fold

_MARKS = ("marks", "mark", "resp", "score", "points")
_ANSWER = ("answer", "response")
_BLANKS = ("-", "blank", "\N{EN DASH}", "\N{EM DASH}")
_ABSENT = "ABS"


def read(table: Table, options: Importing) -> ResultsFile:
    unwanted = set(map(fold, options.ignore))
    ignored = [heading for heading in table.headings if fold(heading) in unwanted]
    table = table.without(options.ignore)
    key = id_column(table, options)
    table, notes = without_foot(table, key)
    if unwanted:
        table = table.keep(
            [row for row, who in enumerate(table.texts(key)) if fold(who) not in unwanted]
        )
    if table.all_named(*ITEM) and table.all_named(*_MARKS, *_ANSWER):
        file = _long(table, key)
    else:
        file = wide.read(one_version(table, options.key_version), key)
    blanks = {*_BLANKS, *map(fold, options.blank_token)}
    cells = file.cells.mapped(
        lambda t: BLANK if fold(t) in blanks else _ABSENT if says_absent(t) else t
    )
    return _with_absences(
        replace(file, cells=cells, left_out=[*file.left_out, *ignored], notes=[*notes, *file.notes])
    )


def _long(table: Table, key: int) -> ResultsFile:
    item = table.need(*ITEM)
    marks = table.find(*_MARKS)
    answer = table.find(*_ANSWER)
    pivot = Pivot.of(table, key, item)
    cells = pivot.cells(table.need(*_MARKS, *_ANSWER))
    rows = scripts(pivot.candidates, key, when=table.find(*DATES))
    if (status := table.find("status")) is not None:
        statuses = pivot.cells(status).mapped(
            lambda t: _ABSENT if says_absent(t) else plain_name(t)
        )
        cells = cells.put(statuses.equal("unanswered"), UNANSWERED)
        cells = cells.put(statuses.equal("notpresented"), NOT_PRESENTED)
        away = np.asarray(statuses.equal(_ABSENT).any(axis=1)).tolist()
        rows = [replace(script, absent=absent) for script, absent in zip(rows, away, strict=True)]
    codes, maxima = (
        pivot.questions.texts(column) for column in (item, table.find("maxmarks", "max"))
    )
    return ResultsFile(
        table.source,
        "long table",
        [
            Question(code, (code,), maximum=parse_decimal(most))
            for code, most in zip(codes, maxima, strict=True)
        ],
        rows,
        cells,
        pivot.cells(answer) if marks is not None and answer is not None else None,
        export=False,
        lines=pivot.lines,
    )


def _with_absences(file: ResultsFile) -> ResultsFile:
    """Someone absent has no marks, though a sheet may fill their row with zeros."""
    cells = file.cells.columns(
        [n for n, question in enumerate(file.questions) if not question.aside]
    )
    nothing = cells.mapped(
        lambda t: BLANK if t in (_ABSENT, UNANSWERED) or parse_decimal(t) == 0 else t
    )
    has_marks = nothing.filled(1)
    # ABS on one item, beside zeros on the others, may be a candidate who missed one station.
    only_absent = cells.equal(_ABSENT).any(axis=1) & cells.equal(_ABSENT, BLANK).all(axis=1)
    said = ~file.there | only_absent
    problems = Problems(file.source)
    for script in (file.scripts[row] for row in np.flatnonzero(said & has_marks).tolist()):
        problems.add(
            f"candidate {script.candidate} is marked absent, but has marks.", f"row {script.line}"
        )
    problems.raise_any()
    rows = zip(file.scripts, said.tolist(), strict=True)
    return replace(file, scripts=[replace(s, absent=True) if absent else s for s, absent in rows])
