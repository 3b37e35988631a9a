"""`describe`, and the results that belong to no one part of the cycle."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from textwrap import shorten
from typing import TYPE_CHECKING

from itembank.phrases import Phrase, Term
from itembank.reports.document import Block, Column, Document, Heading, Table, whole
from itembank.results.common import Done, Erased, ItemChange, Log, Result, Signed, Verified
from itembank.wording import around_the_change, listing

if TYPE_CHECKING:
    from itembank.results.sittings import Edition

MOST_ON_SCREEN = 40
_MOST_CHANGES = 200
_SHORT_TEXT, _LONGEST_TEXT = 40, 300  # characters
_CHANGE = [Column(key, key.capitalize()) for key in ("item", "field", "before", "after")]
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


def signature(done: str, signed: Signed) -> str:
    """Return a sentence such as `Set by officer on 2026-06-15 09:00 UTC. Reason: agreed`."""
    why = f". Reason: {signed.reason}" if signed.reason else "."
    return Phrase(f"{done} by {signed.by} on ", signed.at, why)


def standing(edition: "Edition | None") -> str:
    """Return whether some results are published."""
    if edition is None:
        return "Provisional: not yet published."
    return signature(f"Published as edition {edition.number}", edition)


@describe.register
def _done(result: Done) -> Document:
    return Document([result.summary])


@describe.register
def _erased(result: Erased) -> Document:
    columns = [Column(key, key.capitalize()) for key in ("candidate", "name", "cohort")]
    return Document([result.summary, *([Table(columns, result.people)] if result.people else [])])


@describe.register
def _verified(result: Verified) -> Document:
    return Document(["The bank is sound.", *(f"  {check}" for check in result.checks)])


def _action(action: str) -> str:
    name, space, detail = action.partition(" ")
    return Phrase(Term(name), space + detail)


@describe.register
def _log(result: Log) -> Document:
    columns = [
        whole("number", "No."),
        Column("at", "When"),
        Column("by", "Who"),
        Column("action", "Action", _action),
        Column("subject", "What"),
        Column("source", "File"),
        Column("reason", "Why"),
    ]
    blocks: list[Block] = [
        Table(columns, result.entries) if result.entries else "Nothing is logged."
    ]
    changes = [(entry.number, change) for entry in result.entries for change in entry.changes]
    if len(result.entries) == 1:
        blocks += (
            [Table(_CHANGE, in_full)]
            if (in_full := list(map(_in_full, result.entries[0].changes)))
            else []
        )
    elif changes:
        latest = sorted(changes, key=lambda pair: -pair[0])[:_MOST_CHANGES]
        rows = [{"number": number, **_side_by_side(change)} for number, change in latest]
        blocks += [
            Heading("Changes to items, the latest first"),
            Table([columns[0], *_CHANGE], rows),
        ]
        if len(changes) > len(latest):
            blocks.append(f"There are {len(changes) - len(latest):,} more, each under its entry.")
    in_a_cell = [vars(entry) | {"changes": _in_a_cell(entry.changes)} for entry in result.entries]
    return Document(blocks, Table([*columns, Column("changes", "Changes")], in_a_cell))


def _in_a_cell(changes: Sequence[ItemChange]) -> str:
    lines = [f"{change.item}: {change_in_words(change)}" for change in changes[:_MOST_CHANGES]]
    return listing(lines, MOST_ON_SCREEN, unnamed=len(changes) - len(lines))


def changes_table(changes: Sequence[ItemChange]) -> list[Block]:
    return [Table(_CHANGE, list(map(_side_by_side, changes)), _MOST_CHANGES)] if changes else []


def change_in_words(change: ItemChange) -> str:
    shown = _side_by_side(change)
    return f"{change.field} goes from {shown['before']} to {shown['after']}"


def _side_by_side(change: ItemChange) -> dict[str, str]:
    """Return a change with a long text cut down to the words around what differs."""
    texts = change.before or "", change.after or ""
    if max(map(len, texts)) > _SHORT_TEXT:
        runs = zip(*around_the_change(*texts), strict=True)
        went, came = (" ".join(filter(None, words)) for words in runs)
        before, after = (shorten(text, _LONGEST_TEXT, placeholder=" ...") for text in (went, came))
        change = replace(change, before=before, after=after)
    return _in_full(change)


def _in_full(change: ItemChange) -> dict[str, str]:
    before, after = change.before or "(blank)", change.after or "(blank)"
    return {"item": change.item, "field": change.field, "before": before, "after": after}
