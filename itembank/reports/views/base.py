"""`describe`, and the results that belong to no one part of the cycle."""

from functools import singledispatch

from itembank.reports.document import Column, Document, Table, whole
from itembank.results.common import Done, Log, Result, Signed, Verified

MOST_ON_SCREEN = 40
SITTING = (
    Column("date", "Date"),
    Column("exam", "Exam"),
    Column("cohort", "Cohort"),
    Column("resit", "Resit", lambda resit: "resit" if resit else ""),
)


@singledispatch
def describe(result: Result) -> Document:
    """What a result says, as sentences and tables."""
    raise TypeError(f"{type(result).__name__} has no description")


def signature(signed: Signed) -> str:
    return f"by {signed.by} on {signed.at}" + (
        f", because: {signed.reason}" if signed.reason else "."
    )


@describe.register
def _done(result: Done) -> Document:
    return Document([result.summary])


@describe.register
def _verified(result: Verified) -> Document:
    return Document(["The bank is sound.", *(f"  {check}" for check in result.checks)])


@describe.register
def _log(result: Log) -> Document:
    names = {
        "at": "When",
        "by": "Who",
        "action": "Action",
        "subject": "What",
        "source": "File",
        "reason": "Why",
    }
    table = Table([whole("number", "No."), *map(Column, names, names.values())], result.entries)
    return Document([table] if result.entries else ["Nothing is logged."], table)
