"""An author's own items."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, redirect, request
from flask.typing import ResponseReturnValue

from itembank.bank.facade import Bank
from itembank.bank.staff import desks, writing
from itembank.domain.keys import key_in_words
from itembank.domain.staff import Role, Writing
from itembank.errors import NotPermitted
from itembank.options import ItemEdit
from itembank.reports.document import Answer, Tile
from itembank.results.common import Result
from itembank.results.staff import OwnItem
from itembank.web.inputs import Group, Input, Kind, Values, inputs_of
from itembank.web.question_form import QuestionForm
from itembank.web.showing import Link, Page, show
from itembank.web.staff.jobs import STAGES, gate, me
from itembank.web.tasks import Task, is_newly_opened, task
from itembank.web.visit import address, at, needed
from itembank.wording import percent

pages = Blueprint("writing", __name__, url_prefix="/work/item")

_READY = Input(
    "ready", Kind.TICK, "You cannot change it while it is in review.", "Send it for review"
)
_SAID = {
    Writing.DRAFT: "It is your draft. Nobody reviews it until you send it.",
    Writing.IN_REVIEW: "It is with its reviewers.",
    Writing.RETURNED: "It has come back. Mend it, and send it again.",
    Writing.FINISHED: "It is in the bank. Its figures appear here once results are published.",
    Writing.SET_ASIDE: "The exams office has set it aside.",
}


def _form(
    title: str,
    stored: ItemEdit,
    asks_its_topic: bool,
    save: Callable[[Bank, ItemEdit, bool], Result],
) -> Task:
    inputs, question, desk = inputs_of(ItemEdit), QuestionForm(stored), address("desk.desk", {})
    names = ("max_marks", "topic") if asks_its_topic else ("max_marks",)
    filing = [replace(inputs[name], help="").starting(getattr(stored, name)) for name in names]

    def run(bank: Bank, values: Values) -> Result:
        typed: dict[str, Any] = {name: values.typed(name) for name in names}
        edit = ItemEdit(**question.changes(values), **typed)
        return save(bank, edit, values["ready"])

    return Task(
        title=title,
        groups=[question.group(inputs["key"]), Group([*filing, _READY])],
        run=run,
        button="Save",
        back=desk,
        then=lambda _: desk,
    )


@task(pages, "/new")
def write() -> Task:
    number = request.args.get("request", type=int)
    asked = gate().read(desks.own_commission, number) if number else None
    if not me().may_act_as(Role.AUTHOR):
        raise NotPermitted
    form = _form(
        f"Write an item: {asked.subject}" if asked else "Write an item",
        ItemEdit(max_marks="1"),
        asked is None,
        lambda bank, edit, ready: bank.gate.change(writing.write_item, number or None, edit, ready),
    )
    return replace(form, intro=(asked and asked.brief) or "", stands_alone=True)


@task(pages, "/edit")
def revise() -> Task:
    name = needed("item")
    written = gate().read(writing.own_item, name)
    if written.typed is None and is_newly_opened():
        abort(redirect(at("writing.item"), 303))
    return _form(
        f"Edit {written.written.item}",
        written.typed or ItemEdit(),
        not written.is_commissioned,
        lambda bank, edit, ready: bank.gate.change(writing.revise_item, name, edit, ready),
    )


@task(pages, "/send")
def send() -> Task:
    name, desk = (
        gate().read(writing.own_item, needed("item")).written.item,
        address("desk.desk", {}),
    )
    return Task(
        title=f"Send {name} for review",
        intro=_READY.help,
        run=lambda bank, _: bank.gate.change(writing.send_for_review, name),
        button="Send it",
        back=at("writing.item"),
        then=lambda _: desk,
    )


def _answer(written: OwnItem) -> Answer:
    if written.facility is None:
        return Answer(_SAID[written.written.stage])
    tiles = [
        Tile(f"{written.responses:,}", "responses"),
        Tile(percent(written.facility, 0), "of its marks earned"),
    ]
    if written.discrimination is None:
        return Answer("These figures are from published results.", tiles)
    tiles.append(Tile(f"{written.discrimination:.2f}", "item-rest r"))
    return Answer("An item-rest r over 0.2 means that abler candidates do better on it.", tiles)


@pages.get("")
def item() -> ResponseReturnValue:
    written = gate().read(writing.own_item, needed("item"))
    actions = [
        Link("Edit", at("writing.revise"), main=True),
        Link("Send for review", at("writing.send")),
    ]
    page = Page(
        title=written.written.item,
        badge=STAGES[written.written.stage],
        actions=actions if written.typed else [],
        answer=_answer(written),
        notes=[f"These figures are from marking with the corrected key {key_in_words(key)}."]
        if (key := written.corrected_key)
        else [],
    )
    more = {"printed": written.printed, "flaws": written.flaws, "reviews": written.written.reviews}
    return show(page, "reviewed_item.html", **more)
