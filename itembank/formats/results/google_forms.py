"""Google Forms: each question's answer, its score as `1.00 / 1`, and its feedback."""

from dataclasses import replace

from itembank.domain.cells import BLANK
from itembank.domain.marks import parse_decimal
from itembank.formats.records import UNMARKED, Question, ResultsFile
from itembank.formats.results.accounting import accounted
from itembank.formats.results.identity import ASKED_FOR, id_column, scripts
from itembank.formats.results.reshape import with_unanswered
from itembank.formats.table import Table
from itembank.options import Importing

_SCORE = " [Score]"
_WAITING = "--"


def matches(table: Table) -> bool:
    has_scores = any(heading.endswith(_SCORE) for heading in table.headings)
    return (has_scores and "totalscore" in table.names) or _is_the_linked_sheet(table)


def _is_the_linked_sheet(table: Table) -> bool:
    scores = table.all_named("score")
    return bool(scores and table.all_named("timestamp")) and " / " in table.texts(scores[0])[0]


def _earned(score: str) -> str:
    return score.partition("/")[0].strip()


def read(table: Table, options: Importing) -> ResultsFile:
    scores = [c for c, heading in enumerate(table.headings) if heading.endswith(_SCORE)]
    if not scores:
        raise table.refuse(
            "this is the sheet that Google Forms links to, which has no marks for the questions.",
            "In the form itself, choose Responses, and then Download responses.",
        )
    questions = []
    for column in scores:
        text = table.headings[column].removesuffix(_SCORE)
        maxima = {score.partition("/")[2].strip() for score in table.texts(column) if score}
        if table.headings[column - 1] != text or len(maxima) > 1:
            cause = "it should follow its question's answers, and be out of one maximum."
            raise table.refuse(cause, "Download the responses again.", f"column {text}{_SCORE}")
        questions.append(Question(text, text=text, maximum=parse_decimal("".join(maxima))))
    answers = table.cells.columns([column - 1 for column in scores])
    marks = table.cells.columns(scores).mapped(_earned)
    waiting = marks.equal(_WAITING, BLANK)
    marks = with_unanswered(marks.put(waiting, BLANK), answers.equal(BLANK))
    email = table.find("username", "emailaddress")
    if email is None and not options.id_column:
        raise table.refuse("the form did not record who answered it.", ASKED_FOR)
    key = id_column(table, options.id_column, [email])
    rows = scripts(table, key, total=table.need("totalscore"), when=table.find("timestamp"))
    file = ResultsFile(
        table.source,
        "Google Forms",
        questions,
        [replace(script, total=_earned(script.total)) for script in rows],
        marks.put(marks.equal(BLANK), UNMARKED),
        answers,
    )
    feedback = [c for c, heading in enumerate(table.headings) if heading.endswith(" [Feedback]")]
    read = [*scores, *(column - 1 for column in scores), *feedback]
    return accounted(file, table, options, key=key, read=read)
