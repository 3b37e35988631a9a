"""R/exams' nops_eval.csv: each question's answer and solution as bits, and its points."""

from string import ascii_uppercase as LETTERS

from itembank.domain.cells import BLANK, Cells
from itembank.formats.records import Question, ResultsFile
from itembank.formats.results.accounting import accounted
from itembank.formats.results.identity import id_column, scripts
from itembank.formats.results.reshape import with_unanswered
from itembank.formats.results.versions import one_version
from itembank.formats.table import Table
from itembank.options import Importing

_OF_A_QUESTION = r"(answer|solution|check|points)\d+"
_BOXES = 5


def matches(table: Table) -> bool:
    return {"registration", "answer1", "solution1", "points1"} <= set(table.names)


def _letters(bits: str) -> str:
    """A spreadsheet takes the leading zeros off."""
    return "".join(LETTERS[n] for n, bit in enumerate(bits.zfill(_BOXES)[:26]) if bit == "1")


def read(table: Table, options: Importing) -> ResultsFile:
    numbers = range(1, 1 + len(table.all_like(r"points\d+")))

    def grid(field: str) -> Cells:
        return table.cells.columns([table.need(f"{field}{number}") for number in numbers])

    def one_paper() -> bool:
        solutions = grid("solution").mapped(_letters).codes
        return bool((solutions == solutions[0]).all())

    if options.key_version or not one_paper():
        items = [table.headings[column] for column in table.all_like(_OF_A_QUESTION)]
        table = one_version(table, options, items, table.find("exam"))
    answers, keys = grid("answer").mapped(_letters), grid("solution").mapped(_letters).row(0)
    # Where the options were shuffled, a letter stands for another option on each sheet.
    lettered = one_paper()
    key = id_column(table, options.id_column, [table.find("registration")])
    file = ResultsFile(
        table.source,
        "R/exams NOPS",
        [Question(f"points.{n}", key=(lettered and keys[n - 1]) or None) for n in numbers],
        scripts(table, key, total=table.find("points")),
        with_unanswered(grid("points"), answers.equal(BLANK)),
        answers if lettered else None,
        lettered=True,
    )
    return accounted(file, table, options, key=key, read=table.all_like(_OF_A_QUESTION))
