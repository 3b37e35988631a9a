"""Commands on items."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from itembank.cli.app import app
from itembank.cli.command import File, Reason, command
from itembank.options import Reading

if TYPE_CHECKING:
    from itembank.bank.facade import Bank
    from itembank.results.common import Result

Status = Literal["active", "held", "retired"]
Item = Annotated[str, typer.Argument(metavar="ITEM", help="The item's id.")]
Items = Annotated[list[str], typer.Argument(metavar="ITEM", help="The items' ids.")]


@command(app, "add-items", writes=True, table=True)
def add_items(
    bank: "Bank",
    file: File,
    reading: Reading,
    rewritten: Annotated[
        bool, typer.Option("--rewritten", help="New wording makes a new version, with no history.")
    ] = False,
    same_items: Annotated[
        bool, typer.Option("--same-items", help="Even wholly new wording keeps the history.")
    ] = False,
) -> "Result":
    """Add or update items from a table, Moodle XML or a QTI 2.1 package."""
    return bank.add_items(file, rewritten=rewritten, same_items=same_items, **vars(reading))


@command(app, "list-items", table=True)
def list_items(
    bank: "Bank",
    search: Annotated[
        str | None, typer.Option(help="Words in the id, topic, tags or text.")
    ] = None,
    topic: Annotated[str | None, typer.Option(help="Only this topic.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only this tag.")] = None,
    status: Annotated[Status | None, typer.Option(help="Only this status.")] = None,
) -> "Result":
    """List or search the items."""
    return bank.list_items(search, topic=topic, tag=tag, status=status)


@command(app, "show-item", table=True)
def show_item(bank: "Bank", item: Item) -> "Result":
    """Show one item."""
    return bank.show_item(item)


@command(app, "retire-item", writes=True)
def retire_item(bank: "Bank", items: Items, reason: Reason) -> "Result":
    """Keep items out of future exams."""
    return bank.retire_items(*items, reason=reason)


@command(app, "release-item", writes=True)
def release_item(bank: "Bank", items: Items, reason: Reason) -> "Result":
    """Make held or retired items usable again."""
    return bank.release_items(*items, reason=reason)


@command(app, "link-items", writes=True)
def link_items(bank: "Bank", file: File, reading: Reading) -> "Result":
    """Say which bank item each numbered question of an old exam was.

    FILE has the columns exam, position and item.
    """
    return bank.link_items(file, **vars(reading))
