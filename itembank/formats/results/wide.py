"""A plain table with a column for each item: which columns are items, and which rows are people."""

import re
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal

import numpy as np

from itembank.domain.marks import parse_decimal
from itembank.errors import Problems
from itembank.formats.records import Question, ResultsFile
from itembank.formats.results.identity import DATES, is_id_heading, says_absent, scripts
from itembank.formats.results.reshape import keep_scripts
from itembank.formats.table import Table, is_summary, plain_name
from itembank.phrases import phrase
from itembank.wording import listing

_TOTALS = ("total", "totalmarks", "totalmark", "totalscore", "totalpoints", "rawscore", "sum")
_KEY_ROW = re.compile(r"(answer|master)?keys?|master|(correct)?answers?|correct")
_MAXIMA_ROW = re.compile(
    r"max(imum)?(possible)?(marks?|scores?|points|possible)|marksavailable|outof|pointspossible"
)
_LABEL = re.compile(r"\s|weight|^cut|mark$|score$", re.I)
_WITH_MAXIMUM = re.compile(
    r"(.+?)\s*(?:\s/\s*|[(\[]\s*(?:/|max\.?:?|out of)\s*"
    r"|[(\[](?=[\d.,]+\s*(?:marks?|pts?|points?)))"
    r"(\d+(?:[.,]\d+)?)\s*(?:marks?|pts?|points?)?\s*[)\]]?",
    re.I,
)
# Figures made from the items, which may well have a maximum of their own.
_DERIVED = re.compile(
    r"(grand|sub|raw|final|overall|scaled)?(totals?|sum|scores?|marks?|points|pts|grade|result)"
    r"(marks?|scores?|points|(outof|of|max)?\d{2,})?(percent(age)?)?|raw|(percent(age)?|pct|pc)"
    r"(correct|score)?|letter(grade)?|rank(ing)?|decile|percentile|zscore|mean|average|outcome"
    r"|pass(ed|fail)?|fail(ed)?|n?(in)?correct|.+global(rating|score)?"
)
# Usually figures made from the items too, but a station or a question may be called so.
_PERHAPS_DERIVED = re.compile(r".+(total|grade)|exam")
# Facts about the candidate or the sitting. One with a maximum is a station of the same name.
_DESCRIPTIVE = re.compile(
    r"((first|last|given|family|middle|full|user|candidate|student)?|sur|fore)names?|initials?"
    r"|e?mail(address)?|person|gender|sex|age|dob|dateofbirth|cohort|class|(tutor)?group|section"
    r"|site|campus|cent(re|er)|room|seat|year|course|programm?e?|module|exam|paper|(key)?version"
    r"|form|(exam|sitting)?date|time(taken)?|duration|attempt|status|notes?|comments?|remarks?|no"
    r"|row|resit|absent|present|attendance|extratime|unnamed\d+|index|circuit|examiner"
)


def read(table: Table, key: int) -> ResultsFile:
    columns, questions, left_out = [], [], []
    total, series = None, _series(table)
    for column, heading in enumerate(table.headings):
        if not heading and not _only_numbers_rows(table, column):
            raise table.refuse(
                "there is a value in a column with no heading.",
                "Give every column a heading, all in one row. In a CSV file, a decimal comma may "
                "have split a mark.",
                f"row {table.lines[np.flatnonzero(table.cells.codes[:, column])[0]]}",
            )
        question = _question(heading, column in series)
        if total is None and plain_name(question.codes[0]) in _TOTALS:
            total = column
        if column == key:
            continue
        if not heading or is_id_heading(heading) or _describes(table, column):
            left_out.append(heading or "the row numbers")
        else:
            columns.append(column)
            questions.append(question)
    if all(q.aside and not q.maximum and not q.doubtful for q in questions):
        raise table.refuse(
            "the file has totals, but no column for any item.",
            "Export the results question by question: totals alone cannot be checked or reused.",
        )
    items = {
        column for column, question in zip(columns, questions, strict=True) if not question.aside
    }
    away = _marked_absent(table, [c for c in range(len(table.headings)) if c not in items])
    rows = zip(scripts(table, key, total=total, when=table.find(*DATES)), away, strict=True)
    file = ResultsFile(
        table.source,
        "wide table",
        questions,
        [replace(script, absent=True) if absent else script for script, absent in rows],
        table.cells.columns(columns),
        export=False,
        short=table.short,
        left_out=left_out,
    )
    return _without_label_rows(file)


def _describes(table: Table, column: int) -> bool:
    """Such as a name or a note. With numbers in it, it could yet be a station."""
    return bool(_DESCRIPTIVE.fullmatch(table.names[column])) and all(
        parse_decimal(table.cells.texts[code]) is None for code in table.cells.distinct(column)
    )


def _only_numbers_rows(table: Table, column: int) -> bool:
    """R and pandas write the row numbers under a blank first heading."""
    texts = table.texts(column)
    return column == 0 and any(texts == [str(n + s) for n in range(len(texts))] for s in (0, 1))


def _series(table: Table) -> set[int]:
    """Columns such as Mark1 to Mark20 are the items, unless they only sum up as many others."""
    questions = [_question(heading) for heading in table.headings]
    shapes: dict[str, list[int]] = defaultdict(list)
    for column, question in enumerate(questions):
        name = plain_name(question.codes[0])
        if re.search(r"\d", name) and not re.search("grade|global", name):
            shapes[re.sub(r"\d+", "#", name)].append(column)
    longest = max(shapes.values(), key=len, default=[])
    others = [
        q
        for column, q in enumerate(questions)
        if column not in longest and not q.aside and not is_id_heading(q.heading)
    ]
    return set(longest) if len(longest) > max(len(others), 1) else set()


def _question(heading: str, in_series: bool = False) -> Question:
    found = _WITH_MAXIMUM.fullmatch(heading)
    codes = (found[1], heading) if found else (heading,)
    name = plain_name(re.sub(r"(?<=\D)/[\d.,]+$", "", codes[0]))  # Total/50
    derived = _DERIVED.fullmatch(name)
    doubtful = not in_series and not derived and bool(_PERHAPS_DERIVED.fullmatch(name))
    aside = not in_series and bool(derived or doubtful or _DESCRIPTIVE.fullmatch(name))
    question = Question(heading, codes, aside=aside, doubtful=doubtful)
    return _out_of(question, parse_decimal(found[2])) if found else question


def _out_of(question: Question, maximum: Decimal | None) -> Question:
    derived = question.aside and not _DESCRIPTIVE.fullmatch(plain_name(question.codes[0]))
    return question if derived or maximum is None else replace(question, maximum=maximum)


def _marked_absent(table: Table, columns: list[int]) -> list[bool]:
    """Those whom a total, a status or a note calls absent."""
    away = np.array([says_absent(text) for text in table.cells.texts])[
        table.cells.codes[:, columns]
    ].any(axis=1)
    ticked = [
        plain_name(text) in ("1", "y", "yes", "x", "true")
        for text in table.texts(table.find("absent"))
    ]
    return (away | np.array(ticked)).tolist()


def _without_label_rows(file: ResultsFile) -> ResultsFile:
    """Move a row of keys or maxima to the questions. No other label may pass for a candidate."""
    questions, keep, summaries, keys = file.questions, [], [], []
    problems = Problems(file.source)
    ids = [script.candidate for script in file.scripts]
    # Among names a label cannot be told by its look, and Max is a person.
    numbered = [text for text in ids if re.search(r"\d", text)]
    coded = bool(numbered) and not any(" " in text for text in numbered)
    for row, script in enumerate(file.scripts):
        label = plain_name(script.candidate)
        place = f"row {script.line}"
        is_label = coded and not re.search(r"\d", label)
        if _KEY_ROW.fullmatch(label):
            cells = zip(questions, file.cells.row(row), strict=True)
            questions = [replace(q, key=None if q.aside else text or None) for q, text in cells]
            keys.append([question.key for question in questions])
            if keys[-1] != keys[0]:
                problems.add(
                    "this is a second key.",
                    place,
                    "Import each version of the paper as its own exam.",
                )
        elif _MAXIMA_ROW.fullmatch(label) or (
            row == 0 and is_label and label in ("max", "maximum")
        ):
            cells = zip(questions, file.cells.row(row), strict=True)
            questions = [_out_of(question, parse_decimal(text)) for question, text in cells]
        elif is_label and is_summary(script.candidate):
            summaries.append(f"{script.line} ({script.candidate})")
        elif (is_label and _LABEL.search(script.candidate)) or (
            row == 0 and re.fullmatch("0{4,}|9{5,}", label)
        ):
            remedy = phrase("If it is the key, call it KEY. Otherwise give its id to {ignore}.")
            problems.add(f"{script.candidate} does not look like a candidate.", place, remedy)
        else:
            keep.append(row)
    problems.raise_any()
    notes = [f"Left out as a summary: row {listing(summaries)}."] if summaries else []
    return replace(keep_scripts(file, keep), questions=questions, notes=notes)
