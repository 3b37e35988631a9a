"""Finding items, and each item's own page."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from textwrap import shorten
from typing import Any, get_args

from flask import Blueprint, abort, redirect, request
from flask.typing import ResponseReturnValue

from itembank.bank.facade import Bank
from itembank.domain.item import ItemStatus
from itembank.options import ItemOrder, ItemSearch
from itembank.reports import describe
from itembank.reports.document import Heading, number, percent
from itembank.reports.glossary import tone_of
from itembank.results.common import Result
from itembank.web.downloads import exported, format_input
from itembank.web.inputs import Group, Input, Kind, Values, offered
from itembank.web.pages.shared import FOR_THE_BOARD
from itembank.web.showing import Badge, Link, Page, change, opening, show
from itembank.web.submissions import Sent
from itembank.web.tasks import Preview, Task, task
from itembank.web.visit import address, at, bank, given, linking, needed, site

pages = Blueprint("items", __name__, url_prefix="/items")

_NEEDED_REASON = replace(FOR_THE_BOARD, required=True)
_FOR_MANY = {
    "Make an exam": "exams.from_a_list",
    "Change": "editor.change_many",
    "Approve": "items.approve",
    "Download": "items.download",
    "Retire": "items.retire",
    "Release": "items.release",
    "Delete": "items.delete",
}
_WITH_STAFF = {"Choose reviewers": "requests.assign", "Give to an author": "requests.give"}
FIGURES = (percent("facility", "Facility"), number("discrimination", "Item-rest r"))
FIELD = "field."  # the start of the name of an input for a named field
_MOST_FIELDS_SHOWN, _MOST_MATCHES = 2, 6
_FOR_ONE = {
    ItemStatus.ACTIVE: ("Retire",),
    ItemStatus.DRAFT: ("Approve", "Retire"),
    ItemStatus.HELD: ("Release", "Retire"),
    ItemStatus.RETIRED: ("Release",),
}


def _search() -> ItemSearch:
    wanted: dict[str, Any] = {name: given(name) for name in ("search", "topic", "tag", "status")}
    named = [(name, value) for name, value in request.args.items() if name.startswith(FIELD)]
    fields = [f"{name.removeprefix(FIELD)}={value}" for name, value in named if value]
    return ItemSearch(**wanted, field=fields)


def _filter(name: str, label: str, values: Sequence[str]) -> Input:
    """Where there are too many values to list, one is typed."""
    kind = Kind.ONE if values else Kind.TEXT
    return Input(name, kind, label=label, choices=offered(values), if_blank="Any")


def chosen_items() -> Input:
    """Return an input of the items that were ticked, or else of all that the search found."""
    items = request.args.getlist("item")
    if given("all"):
        items = [item.item for item in bank().list_items(**vars(_search())).items]
    return Input("item", Kind.ITEMS, "One id on each line.", "Items", required=True).starting(items)


def after_changing(values: Values) -> str:
    one, *others = values["item"]
    return address("items.browse", {}) if others else address("items.item", {"item": one})


@pages.get("")
def browse() -> ResponseReturnValue:
    for_many = _FOR_MANY | (_WITH_STAFF if site().is_shared else {})
    if (action := given("action")) in for_many:
        return redirect(at(for_many[action], action=None), 303)
    sort: Any = given("sort") or "added"
    if sort not in get_args(ItemOrder):
        abort(404)
    page, descending = request.args.get("page", 1, type=int), bool(given("down"))
    wanted, filing = _search(), bank().filing()
    listed = bank().browse_items(wanted, sort=sort, descending=descending, page=page)
    filters = [_filter("topic", "Topic", filing.topics), _filter("status", "Status", [*ItemStatus])]
    more = [_filter(FIELD + name, name, values) for name, values in filing.fields.items()]
    more.append(_filter("tag", "Tag", filing.tags))
    names = ("search", *(field.name for field in (*filters, *more)))
    actions = [
        change("Upload items", address("uploads.items", {}), main=True),
        change("Write an item", address("editor.write", {})),
        Link("Download every item", address("items.download", {})),
    ]
    return show(
        Page(title="Items", actions=actions),
        "items.html",
        found=listed,
        sent=Sent({name: request.args.getlist(name) for name in names}),
        filters=Group(filters),
        more_filters=Group(more),
        searched=wanted != ItemSearch(),
        has_topics=any(row.topic for row in listed.items),
        shown_fields=[name for name in filing.fields if filing.fields[name][1:]][
            :_MOST_FIELDS_SHOWN
        ],
        figures=FIGURES,
        sort=sort,
        descending=descending,
        for_many=["Download"] if site().read_only else for_many,
        link=linking("items.item", "item"),
    )


@pages.get("/matching")
def matching() -> ResponseReturnValue:
    """Return the first few items that some words find, for a form to offer."""
    words = (given("search") or "").strip()
    rows = bank().browse_items(ItemSearch(search=words)).items if words else ()
    return [
        {"item": row.item, "question": shorten(row.question, 110, placeholder=" …")}
        for row in rows[:_MOST_MATCHES]
    ]


@pages.get("/item")
def item() -> ResponseReturnValue:
    view = bank().show_item(needed("item"), exam=given("exam"))
    where = {"item": view.item}
    actions = [
        change("Edit", address("editor.edit", where), main=True),
        change("Comment", address("items.comment", where)),
        *(change(label, address(_FOR_MANY[label], where)) for label in _FOR_ONE[view.status]),
        change("Delete", address("items.delete", where)),
        *(
            change(label, address(to, where))
            for label, to in _WITH_STAFF.items()
            if site().is_shared
        ),
        Link("Has its difficulty shifted?", address("items.history", where)),
        Link("Its log", address("upkeep.log", where)),
    ]
    page = Page(
        title=view.item,
        badge=Badge(view.status, tone_of(view.status)),
        subtitle=f"Version {view.version}",
        actions=actions,
        blocks=[
            Heading("Its results"),
            *describe(bank().history_item(view.item, fit=False)).blocks,
        ],
        notes=view.notes,
        links={"exam": linking("papers.paper", "exam")},
    )
    printed = bank().item_source(needed("item"), exam=given("exam")).printed
    return show(page, "item.html", item=view, printed=printed)


@pages.get("/history")
def history() -> ResponseReturnValue:
    result = bank().history_item(needed("item"))
    document, title = describe(result), f"{result.item} over the years"
    return show(Page(title=title, blocks=opening(document.blocks), table=document.table))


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
    only = Input("item", Kind.ITEMS, "One id on each line. Blank means all.", "Only these items")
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
    which = replace(chosen_items(), help="One id on each line. Blank means all.", required=False)

    def run(bank: Bank, values: Values) -> Result:
        return exported("items", bank.export_items(item=values["item"], format=values["format"]))

    return Task(
        title="Download items",
        intro="The file has the keys. You can edit it, and upload it again.",
        groups=[Group([format_input("xlsx", "docx", "csv", "xml", "zip"), which])],
        run=run,
        button="Make the file",
        back=address("items.browse", {}),
    )
