"""Moodle's Grades report, alone or with its Responses report. Headings vary with the language."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from itembank.domain.cells import BLANK
from itembank.domain.marks import parse_decimal
from itembank.errors import Problems
from itembank.formats.files import opened
from itembank.formats.records import UNANSWERED, UNMARKED, Question, ResultsFile
from itembank.formats.results.identity import id_column, scripts
from itembank.formats.results.reshape import by_text, without_unscored
from itembank.formats.table import Table, read_table
from itembank.options import File, Importing
from itembank.phrases import phrase
from itembank.wording import fold

_SLOT = re.compile(r"(?![\d\s]*/)([^\d/]{0,12})(\d+)[^\d/]{0,8}/\s*\d+([.,]\d+)?")
_GRADE = re.compile(r"[^\d/]+/\s*(\d+([.,]\d+)?)")
_NUMBERED = re.compile(r"(\D+?)\s*(\d+)")
_ID_NUMBER = re.compile(r"\bid\b|idnum|idnúm|identi|matri", re.I)
_TIME = re.compile(r"\d:\d\d|\d{4}\D+\d")
_DASHES = ("-", "'-")
# Counting back from the grade: the state, then the start, the finish and the time taken.
_STATE, _STARTED, _FINISHED = -4, -3, -2


def is_slot(heading: str) -> bool:
    return bool(_SLOT.fullmatch(heading))


def _grade_column(table: Table) -> int | None:
    return next((c for c, text in enumerate(table.headings) if _GRADE.fullmatch(text)), None)


def matches(table: Table) -> bool:
    grade = _grade_column(table)
    if grade is None or grade < 5 or any(map(is_slot, table.headings[:grade])):
        return False
    later = table.headings[grade + 1 :]
    numbered = any(is_slot(heading) or _NUMBERED.fullmatch(heading) for heading in later)
    return numbered and any(_TIME.search(started) for started in table.texts(grade + _STARTED))


def _slots(table: Table) -> list[int]:
    """The questions' columns in order. A subtotal such as Part 1/3.00 has another label."""
    found = {
        c: slot for c, heading in enumerate(table.headings) if (slot := _SLOT.fullmatch(heading))
    }
    labels = Counter(fold(slot[1]) for slot in reversed(found.values())).most_common(1)
    return sorted(
        (c for c in found if fold(found[c][1]) == labels[0][0]), key=lambda c: int(found[c][2])
    )


def read(table: Table, options: Importing) -> ResultsFile:
    slots = _slots(table)
    if not slots:
        raise table.refuse(
            "this is Moodle's Responses report, which has no marks for the questions.",
            phrase("Import the Grades report, and give this file as {responses}."),
        )
    finished, unfinished, grade, key = _attempts(table, options)
    file = ResultsFile(
        table.source,
        "Moodle Grades",
        [
            Question(table.headings[c], maximum=parse_decimal(table.headings[c].rpartition("/")[2]))
            for c in slots
        ],
        scripts(finished, key, total=grade, when=grade + _STARTED),
        finished.cells.columns(slots).mapped(_mark),
        grade=parse_decimal(table.headings[grade].rpartition("/")[2]),
        unfinished=unfinished,
    )
    if options.responses is not None:
        file = _with_responses(
            file, _times(finished, grade, key), opened(options.responses), options
        )
    else:
        note = phrase(
            "If the quiz drew questions at random, these item marks are mixed up, though the "
            "totals are right: give its Responses report with {responses}, now or later."
        )
        file = replace(file, notes=[note])
    return without_unscored(file)


def _mark(text: str) -> str:
    if text in _DASHES:
        return UNANSWERED
    return UNMARKED if parse_decimal(text) is None else text


def _attempts(table: Table, options: Importing) -> tuple[Table, list[str], int, int]:
    """The finished attempts, the others' descriptions, and the grade and id columns."""
    grade = _grade_column(table)
    if grade is None or not matches(table):
        raise table.refuse("this is not a Moodle quiz report.")
    table = table.keep(table.cells.codes[:, grade + _STATE] > 0)  # averages have no state
    identity = range(grade + _STATE)
    numbers = [c for c in identity if _ID_NUMBER.search(table.headings[c])]
    # A department's id is shared, and a person's is not.
    numbers.sort(key=lambda c: (table.names[c] != "idnumber", -len(table.cells.distinct(c))))
    emails = [c for c in identity if any("@" in text for text in table.texts(c))]
    key = id_column(table, options, [*numbers, table.find("username"), *emails])
    done = ~table.cells.columns([grade]).equal(*_DASHES, BLANK)[:, 0]
    if not done.any():
        raise table.refuse("no attempt is finished.")
    others = table.keep(~done)
    unfinished = [
        f"{who} (row {line}, {state})"
        for who, line, state in zip(
            others.texts(key), others.lines, others.texts(grade + _STATE), strict=True
        )
    ]
    return table.keep(done), unfinished, grade, key


def _times(table: Table, grade: int, key: int) -> list[tuple[str, ...]]:
    """What tells one attempt from another in both reports."""
    columns = (key, grade + _STARTED, grade + _FINISHED, grade)
    return [
        tuple(str(number.normalize()) if (number := parse_decimal(t)) else fold(t) for t in row)
        for row in zip(*map(table.texts, columns), strict=True)
    ]


def _with_responses(
    file: ResultsFile, attempts: list[tuple[str, ...]], source: File, options: Importing
) -> ResultsFile:
    report = read_table(source, lambda heading: bool(_GRADE.fullmatch(heading)))
    table, _, grade, key = _attempts(report, options)
    row_of = {attempt: row for row, attempt in enumerate(_times(table, grade, key))}
    problems = Problems(table.source)
    if len(row_of) < len(table):
        problems.add("two attempts have the same candidate, times and grade.")
    for script, attempt in zip(file.scripts, attempts, strict=True):
        if attempt not in row_of:
            cause = f"the attempt of {script.candidate} in row {script.line} of {file.source}"
            problems.add(f"{cause} is not here.", remedy="Export both reports again, together.")
    problems.raise_any()
    table = table.keep([row_of[attempt] for attempt in attempts])
    question, response = _response_columns(table, grade, len(file.questions))
    answers = table.cells.columns(response).mapped(lambda t: BLANK if t in _DASHES else t)
    return by_text(replace(file, answers=answers), table.cells.columns(question), _identity)


def _response_columns(table: Table, grade: int, slots: int) -> tuple[list[int], list[int]]:
    """The question and response columns, which come first for each slot in any language."""
    by_label: dict[str, list[int]] = {}
    for column in range(grade + 1, len(table.headings)):
        if numbered := _NUMBERED.fullmatch(table.headings[column]):
            by_label.setdefault(fold(numbered[1]), []).append(column)
    groups = [columns for columns in by_label.values() if len(columns) == slots]
    # Of two groups, a question's text is the one that is never a dash and lists the options.
    texts = table.cells.columns(groups[0]) if len(groups) >= 2 else None
    if texts is None or "response" in next(iter(by_label)) or np.any(texts.equal(*_DASHES)):
        raise table.refuse(
            f"it does not have the question and the response for each of {slots} slots.",
            "Export the Responses report with 'question text' and 'response' ticked.",
        )
    return groups[0], groups[1]


def _identity(text: str) -> tuple[str, str]:
    """The same however the options after the stem were shuffled."""
    folded = fold(text)
    return folded.partition(":")[0], "".join(sorted(folded))
