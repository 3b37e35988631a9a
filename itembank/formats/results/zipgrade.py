"""ZipGrade's full data, from the website or the phone."""

from decimal import Decimal

from itembank.domain.cells import BLANK
from itembank.domain.keys import parse_key
from itembank.domain.marks import parse_decimal
from itembank.formats.records import Question, ResultsFile
from itembank.formats.results.accounting import accounted
from itembank.formats.results.identity import id_column, scripts
from itembank.formats.results.reshape import with_unanswered
from itembank.formats.results.versions import one_version
from itembank.formats.table import Table
from itembank.options import Importing

_OF_A_QUESTION = r"(stu|(pri)?key|points|mark|earnedpt|posspt)\d+"


def matches(table: Table) -> bool:
    return "stu1" in table.names and bool({"prikey1", "key1"} & set(table.names))


def read(table: Table, options: Importing) -> ResultsFile:
    table = one_version(table, options, [table.headings[c] for c in table.all_like(_OF_A_QUESTION)])
    numbers = range(1, 1 + len(table.all_like(r"stu\d+")))
    first = table.cells.row(0)
    questions = []
    for n in numbers:
        worth = table.find(f"posspt{n}")
        maximum = None if worth is None else parse_decimal(first[worth])
        key = parse_key(first[table.need(f"prikey{n}", f"key{n}")])
        if maximum is None and not key:  # the sheet has more bubbles than the paper has questions
            maximum = Decimal(0)
        questions.append(Question(f"Stu{n}", maximum=maximum, key=key))
    answers = table.cells.columns([table.need(f"stu{n}") for n in numbers])
    marks = table.cells.columns([table.need(f"points{n}", f"earnedpt{n}") for n in numbers])
    ids = [table.find(name) for name in ("customid", "externalid", "studentid", "zipgradeid")]
    who = id_column(table, options.id_column, ids)
    total = table.find("earnedpoints", "earnedpts")
    file = ResultsFile(
        table.source,
        "ZipGrade",
        questions,
        scripts(table, who, total=total),
        with_unanswered(marks, answers.equal(BLANK)),
        answers,
        lettered=True,
    )
    return accounted(file, table, options, key=who, read=table.all_like(_OF_A_QUESTION))
