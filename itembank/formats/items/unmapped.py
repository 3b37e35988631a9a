"""Columns that would be kept as an office's own fields, but seem to be the questions themselves."""

import re
from collections.abc import Mapping, Sequence

from itembank.errors import Problems
from itembank.formats.table import Table
from itembank.options import Reading
from itembank.phrases import Field, phrase
from itembank.wording import fold

_ABOUT_A_QUESTION = re.compile("question|stem|vignette|itemtext|wording")
_A_CASE = re.compile("(clinical|case|patient)?(vignette|scenario|passage|stem)(text)?")
_A_FURTHER_OPTION = re.compile(r"(?i)(?:option|choice|answer)?[ _]*([a-z2-9])\s*[(\[].*")
_ONLY_WRONG = re.compile(r"(?i)(?:distract|wrong|incorrect|foil).*\*$")
_FEWEST_WORDS = 3
_OFTEN = 0.3


def refuse_unmapped_questions(
    table: Table, columns: Mapping[str, int | None], unknown: Sequence[int], reading: Reading
) -> None:
    kept = set(map(fold, reading.keep))
    unknown = [column for column in unknown if fold(table.headings[column]) not in kept]
    guesses: dict[str, str] = {}
    if columns["stem"] is None and columns["lead_in"] is None:
        guesses |= {table.headings[c]: "stem" for c in unknown if _holds_questions(table, c)}
    cases = (c for c in unknown if _A_CASE.fullmatch(table.names[c]) and _is_worded(table, c))
    guesses |= {table.headings[column]: "stem" for column in cases}
    if columns["A"] is None:
        guesses |= _as_options([table.headings[column] for column in unknown], columns)
    else:
        further = (_A_FURTHER_OPTION.fullmatch(table.headings[column]) for column in unknown)
        guesses |= {match[0]: f"option {match[1]}" for match in further if match}
    problems = Problems(table.source)
    for heading, name in guesses.items():
        remedy = phrase(
            "If so, add {}. If it is a field of your own, add {}.",
            Field("column", f"{heading}={name}"),
            Field("keep", heading.replace("*", "A" if name == "*" else "1")),
        )
        if heading == "*":  # the numbers are all that is left of them
            remedy = phrase("With {column}, read numbered headings as option *, and not as *.")
        if _ONLY_WRONG.search(heading):
            remedy = phrase("Give every option, the right one too, in columns A, B and so on.")
        what = "questions" if name == "stem" else "options"
        problems.add(
            f"this heading is not known, and may be of the {what}.", f"column {heading}", remedy
        )
    problems.raise_any()


def _holds_questions(table: Table, column: int) -> bool:
    texts = list(filter(None, table.texts(column)))
    asking = sum(bool(re.search("[?\uff1f\u061f]", text)) for text in texts)
    is_named_so = bool(_ABOUT_A_QUESTION.search(table.names[column]))
    return asking > _OFTEN * len(texts) or (is_named_so and _is_worded(table, column))


def _is_worded(table: Table, column: int) -> bool:
    texts = list(filter(None, table.texts(column)))
    return 2 * sum(len(text.split()) >= _FEWEST_WORDS for text in texts) > len(texts)


def _as_options(headings: Sequence[str], columns: Mapping[str, int | None]) -> dict[str, str]:
    """Return the pattern of any headings such as Answer A and Answer B, or Choice 1 to Choice 3."""
    for heading in headings:
        start = heading[:-1]
        if heading[-1] in "Aa" and any(start + letter in headings for letter in "Bb"):
            return {f"{start}*": "*"}
        is_numbered = heading[-1] == "1" and {f"{start}2", f"{start}3"} <= set(headings)
        if is_numbered and (columns["key"] is not None or re.search("(?i)answer|choice", start)):
            return {f"{start}*": "option *"}
    return {}
