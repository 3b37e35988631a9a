"""ZipGrade's full data, from the website or the phone."""

import re

from itembank.domain.cells import BLANK
from itembank.domain.keys import parse_key
from itembank.domain.marks import parse_decimal
from itembank.formats.records import Question, ResultsFile
from itembank.formats.results.identity import id_column, scripts
from itembank.formats.results.reshape import keep_questions, one_version, with_unanswered
from itembank.formats.table import Table
from itembank.options import Importing


def matches(table: Table) -> bool:
    return "stu1" in table.names and bool({"prikey1", "key1"} & set(table.names))


def read(table: Table, options: Importing) -> ResultsFile:
    table = one_version(table, options.key_version)
    numbers = range(1, 1 + sum(bool(re.fullmatch(r"stu\d+", name)) for name in table.names))
    first = table.cells.row(0)
    questions = []
    for n in numbers:
        worth = table.find(f"posspt{n}")
        maximum = None if worth is None else parse_decimal(first[worth])
        key = parse_key(first[table.need(f"prikey{n}", f"key{n}")])
        questions.append(Question(f"Stu{n}", maximum=maximum, key=key))
    answers = table.cells.columns([table.need(f"stu{n}") for n in numbers])
    marks = table.cells.columns([table.need(f"points{n}", f"earnedpt{n}") for n in numbers])
    ids = [table.find(name) for name in ("customid", "externalid", "studentid", "zipgradeid")]
    total = table.find("earnedpoints", "earnedpts")
    file = ResultsFile(
        table.source,
        "ZipGrade",
        questions,
        scripts(table, id_column(table, options, ids), total=total),
        with_unanswered(marks, answers.equal(BLANK)),
        answers,
    )
    # The sheet's unused questions have no key and are worth nothing.
    used = [c for c, q in enumerate(questions) if q.maximum or (q.maximum is None and q.key)]
    return keep_questions(file, used)
