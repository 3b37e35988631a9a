"""Commands that look across the years."""

from typing import TYPE_CHECKING, Annotated

import typer

from itembank.cli.app import app, group
from itembank.cli.command import command
from itembank.options import Filters

if TYPE_CHECKING:
    from itembank.bank.facade import Bank
    from itembank.results.common import Result

history = group(
    "Look at items, cohorts, topics, examiners, pass rates or a candidate across the years."
)
app.add_typer(history, name="history")


@command(history, "items", table=True)
def items(bank: "Bank", filters: Filters) -> "Result":
    """Which items are overused, unused or poor?"""
    return bank.history_items(filters)


@command(history, "item", table=True)
def item(
    bank: "Bank",
    item: Annotated[str, typer.Argument(metavar="ITEM", help="The item's id.")],
    filters: Filters,
) -> "Result":
    """How has this item done each year, and has it shifted?"""
    return bank.history_item(item, filters)


@command(history, "cohorts", table=True)
def cohorts(bank: "Bank", filters: Filters) -> "Result":
    """Was a cohort weaker, or its paper harder? How have results moved?"""
    return bank.history_cohorts(filters)


@command(history, "topics", table=True)
def topics(bank: "Bank", filters: Filters) -> "Result":
    """Which topics are slipping, or short of items?"""
    return bank.history_topics(filters)


@command(history, "examiners", table=True)
def examiners(bank: "Bank", filters: Filters) -> "Result":
    """Which examiners are harsh or lenient, year after year?"""
    return bank.history_examiners(filters)


@command(history, "candidate", table=True)
def candidate(
    bank: "Bank",
    candidate: Annotated[
        str, typer.Argument(metavar="ID", help="The candidate's id, or their person id.")
    ],
    filters: Filters,
    everything: Annotated[
        bool, typer.Option("--all", help="Every record that is held on them.")
    ] = False,
) -> "Result":
    """How has this candidate progressed?"""
    return bank.history_candidate(candidate, filters, everything=everything)


@command(history, "pass-rates", table=True)
def pass_rates(
    bank: "Bank",
    assessments: Annotated[
        list[str], typer.Argument(metavar="NAME...", help="An assessment, with all of its years.")
    ],
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="ATTRIBUTE", help="Compare its groups. Repeatable. Default: all."),
    ] = None,
) -> "Result":
    """Who passed at the first attempt, and in the end? Do groups differ?"""
    return bank.pass_rates(*assessments, by=by or ())


@command(app, "log", table=True)
def log(
    bank: "Bank",
    exam: Annotated[
        str | None, typer.Option("--exam", metavar="EXAM", help="Only this exam.")
    ] = None,
    item: Annotated[
        str | None, typer.Option("--item", metavar="ITEM", help="Only this item.")
    ] = None,
    entry: Annotated[
        int | None, typer.Option("--entry", metavar="N", help="Only this entry, in full.")
    ] = None,
) -> "Result":
    """Show who did what, when and why."""
    return bank.log(exam=exam, item=item, entry=entry)
