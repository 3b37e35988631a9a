"""Finding items, and each item's own page."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

from flask import Blueprint, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from itembank.bank.facade import Bank
from itembank.domain.item import ItemStatus
from itembank.options import ItemOrder, ItemSearch
from itembank.reports import describe
from itembank.results.common import Result
from itembank.web.downloads import exported, format_input
from itembank.web.inputs import Group, Input, Kind, Values
from itembank.web.pages.shared import FOR_THE_BOARD
from itembank.web.showing import Link, Page, change, show
from itembank.web.tasks import Preview, Task, task
from itembank.web.visit import address, at, bank, given, linking, needed

pages = Blueprint("items", __name__, url_prefix="/items")

_NEEDED_REASON = replace(FOR_THE_BOARD, required=True)
_FOR_MANY = {
    "Change": "editor.change_many",
    "Approve": "items.approve",
    "Retire": "items.retire",
    "Release": "items.release",
    "Delete": "items.delete",
    "Make an exam": "exams.from_a_list",
}
_FOR_ONE = {
    ItemStatus.ACTIVE: ("Retire",),
    ItemStatus.DRAFT: ("Approve", "Retire"),
    ItemStatus.HELD: ("Release", "Retire"),
    ItemStatus.RETIRED: ("Release",),
}


def _search() -> ItemSearch:
    wanted: dict[str, Any] = {name: given(name) for name in ("search", "topic", "tag", "status")}
    return ItemSearch(**wanted, field=list(filter(None, request.args.getlist("field"))))


def chosen_items() -> Input:
    """Those that were ticked in the list, or else all that its search found."""
    items = request.args.getlist("item")
    if given("all"):
        items = [each.item for each in bank().list_items(**vars(_search())).items]
    return Input("item", Kind.LINES, "One id on each line.", "Items", required=True).starting(items)


def after_changing(values: Values) -> str:
    one, *others = values["item"]
    return address("items.browse", {}) if others else address("items.item", {"item": one})


@pages.get("")
def browse() -> ResponseReturnValue:
    if (action := given("action")) in _FOR_MANY:
        return redirect(at(_FOR_MANY[action], action=None), 303)
    sort: Any = given("sort") or "added"
    if sort not in get_args(ItemOrder):
        abort(404)
    number, descending = request.args.get("page", 1, type=int), bool(given("down"))
    wanted = _search()
    actions = [
        change("Write an item", address("editor.write", {}), main=True),
        change("Upload items", address("uploads.items", {})),
        Link("Download", address("items.download", {})),
    ]
    return render_template(
        "items.html",
        page=Page(title="Items", actions=actions),
        found=bank().browse_items(wanted, sort=sort, descending=descending, page=number),
        filing=bank().filing(),
        wanted=wanted,
        searched=wanted != ItemSearch(),
        sort=sort,
        descending=descending,
        statuses=list(ItemStatus),
        for_many=_FOR_MANY,
        link=linking("items.item", "item"),
    )


@pages.get("/item")
def item() -> ResponseReturnValue:
    view = bank().show_item(needed("item"), exam=given("exam"))
    own = {"item": view.item}
    actions = [
        change("Edit", address("editor.edit", own), main=True),
        change("Comment", address("items.comment", own)),
        *(change(label, address(_FOR_MANY[label], own)) for label in _FOR_ONE[view.status]),
        change("Delete", address("items.delete", own)),
        Link("Has it shifted?", address("items.history", own)),
        Link("Log", address("upkeep.log", own)),
    ]
    page = Page(
        title=view.item,
        subtitle=f"Version {view.version}",
        actions=actions,
        blocks=describe(bank().history_item(view.item, fit=False)).blocks,
        notes=view.notes,
        links={"exam": linking("exams.paper", "exam")},
    )
    printed = bank().item_source(needed("item"), exam=given("exam")).printed
    return show(page, "item.html", item=view, printed=printed)


@pages.get("/history")
def history() -> ResponseReturnValue:
    result = bank().history_item(needed("item"))
    document, back = describe(result), Link("Back to the item", at("items.item"))
    title = f"{result.item} over the years"
    return show(Page(title=title, actions=[back], blocks=document.blocks, table=document.table))


@task(pages, "/comment")
def comment() -> Task:
    name, back = needed("item"), at("items.item")
    return Task(
        title=f"Comment on {name}",
        groups=[Group([Input("comment", Kind.PASSAGE, required=True)])],
        run=lambda bank, values: bank.comment_item(name, values["comment"]),
        button="Add the comment",
        back=back,
        then=lambda _: back,
    )


def _status_task(verb: str, intro: str, reason: Input, call: Callable[..., Result]) -> Task:
    return Task(
        title=f"{verb} items",
        intro=intro,
        groups=[Group([chosen_items(), reason])],
        run=lambda bank, values: call(bank, *values["item"], reason=values["reason"]),
        button=verb,
        back=address("items.browse", {}),
        then=after_changing,
    )


@task(pages, "/approve")
def approve() -> Task:
    return _status_task(
        "Approve", "Approved drafts can be assembled.", FOR_THE_BOARD, Bank.approve_items
    )


@task(pages, "/retire")
def retire() -> Task:
    intro = "Retired items are kept out of future exams. Their history stays."
    return _status_task("Retire", intro, _NEEDED_REASON, Bank.retire_items)


@task(pages, "/release")
def release() -> Task:
    intro = "Held or retired items can be assembled again."
    return _status_task("Release", intro, _NEEDED_REASON, Bank.release_items)


@task(pages, "/delete")
def delete() -> Task:
    return Task(
        title="Delete items",
        intro="Only an item that no exam uses can be deleted. You can undo this from the log.",
        groups=[Group([chosen_items()])],
        run=lambda bank, values: bank.delete_items(*values["item"]),
        button="Delete",
        back=address("items.browse", {}),
        then=lambda _: address("items.browse", {}),
    )


@task(pages, "/undo")
def undo() -> Task:
    entry = request.args.get("entry", type=int) or abort(404)
    only = Input("item", Kind.LINES, "One id on each line. Blank means all.", "Only these items")
    unprinted = Input("same_items", Kind.TICK, "Options may move on a paper not yet printed.")
    return Task(
        title=f"Undo entry {entry}",
        intro="The items go back to what they were, unless they have changed or been sat since.",
        groups=[Group([only, unprinted], "For some of its items, or moved options", folded=True)],
        run=lambda bank, values: bank.undo_edit(
            entry, item=values["item"], same_items=values["same_items"]
        ),
        button="Undo it",
        preview=Preview.NEEDED,
        back=address("upkeep.entry", {"entry": entry}),
        then=lambda _: address("upkeep.log", {}),
    )


@task(pages, "/download", writes=False)
def download() -> Task:
    return Task(
        title="Download the items",
        intro="The file has every item, with its key.",
        groups=[Group([format_input("xlsx", "docx", "csv", "xml", "zip")])],
        run=lambda bank, values: exported("items", bank.export_items(format=values["format"])),
        button="Make the file",
        back=address("items.browse", {}),
    )
