"""Writing an item, and changing one or many."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest
from string import ascii_uppercase as LETTERS
from typing import Any

from flask import Blueprint, render_template
from markupsafe import Markup

from itembank.bank.facade import Bank
from itembank.domain.item import AUTHOR
from itembank.errors import ItembankError
from itembank.formats.files import opened
from itembank.options import ItemEdit, named_values
from itembank.results.common import Result
from itembank.results.items import Filing, ItemsAdded
from itembank.web.inputs import Group, Input, Kind, Values, inputs_of, offered, taken
from itembank.web.pages.items import after_changing, chosen_items
from itembank.web.tasks import Preview, Task, task
from itembank.web.visit import address, bank, needed
from itembank.wording import fold

pages = Blueprint("editor", __name__, url_prefix="/items")

_SHOWN_OPTIONS, _SPARE_OPTIONS = 5, 12
_FIELD, _OPTION = "field.", "option."
_PASSAGES = ("stem", "lead_in", "explanation")
_TICKS = ("html", "draft", "same_items", "rewritten")
_TEXT_INPUTS = (*_PASSAGES, "key", "max_marks", "penalty", "weights", "topic", "case", "tags")


def _field_inputs(filing: Filing, own: Mapping[str, str]) -> list[Input]:
    names = {fold(name): name for name in (AUTHOR, *filing.fields, *own)}.values()
    return [
        Input(_FIELD + name, label=name, choices=offered(filing.fields.get(name, ()))).starting(
            own.get(name)
        )
        for name in names
    ]


def _inputs(filing: Filing) -> dict[str, Input]:
    inputs = inputs_of(ItemEdit)
    for name in _PASSAGES:
        inputs[name] = replace(inputs[name], kind=Kind.PASSAGE, help="")
    inputs["stem"] = replace(inputs["stem"], help="Write maths as LaTeX, between \\( and \\).")
    inputs["html"] = replace(inputs["html"], help="")
    inputs["max_marks"] = replace(inputs["max_marks"], help="")
    inputs["topic"] = replace(inputs["topic"], help="", choices=offered(filing.topics))
    inputs["picture"] = Input("picture", Kind.FILES, "They go after the stem.", "Add pictures")
    inputs["field"] = replace(inputs["field"], label="Other fields")
    return inputs


def _fields(values: Values) -> dict[str, str]:
    """Return the named fields that the form has, blank ones too."""
    names = (name for name in values.sent.texts if name.startswith(_FIELD))
    return {name.removeprefix(_FIELD): values.typed(name) for name in names}


def _edit(values: Values, start: ItemEdit, new: bool) -> ItemEdit:
    """Return what the user changed, and nothing that they left as the form showed it."""

    def changed(name: str, was: object) -> bool:
        return new or values.typed(name) != str(was or "").replace("\r\n", "\n").strip()

    named: dict[str, Any] = {
        name: values.typed(name) for name in _TEXT_INPUTS if changed(name, getattr(start, name))
    }
    options = [values.typed(_OPTION + letter) for letter in LETTERS]
    while len(options) > 1 and not options[-1]:  # one blank option takes them all away
        options.pop()
    shown = zip_longest(LETTERS, start.option)
    if any(changed(_OPTION + letter, was) for letter, was in shown):
        named |= {"option": options, "key": values.typed("key")}
    kept = [each for each in map(opened, start.picture) if each.name in values["kept"]]
    repictured = values["picture"] or len(kept) < len(start.picture) or (kept and "stem" in named)
    if repictured or values["html"] != bool(start.html):  # either bears on the form of every text
        named |= {name: values.typed(name) for name in _PASSAGES}
        named["picture"] = [*kept, *values["picture"]]
        if any(start.option):
            named.setdefault("option", [*options, *start.option[len(options) :]])
    if changed("marking", start.marking):
        named["marking"] = values["marking"]
    stored = {fold(name): value for name, value in named_values(start.field).items()}
    fields = [
        f"{name}={value}"
        for name, value in _fields(values).items()
        if changed(_FIELD + name, stored.get(fold(name)))
    ]
    named |= {name: bool(values.typed(name)) for name in _TICKS}
    return ItemEdit(**named, field=[*fields, *values["field"]], new=new)


def _does_more_than_was_typed(result: Result) -> bool:
    """Return whether it ends an item's history, forces a change, or reads its texts anew."""
    if not isinstance(result, ItemsAdded):
        return False
    fields = {change.field.split()[0] for change in result.changes if change.after}
    is_read_anew = "Format" in fields and "Picture" not in fields
    return bool(result.new_versions) or is_read_anew or any(c.forced for c in result.changes)


def _editor(name: str | None) -> Task:
    filing = bank().filing()
    typed = bank().item_source(name).typed if name else ItemEdit(max_marks="1", marking="all")
    inputs = _inputs(filing)
    for field in (*_TEXT_INPUTS, "html", "marking"):
        inputs[field] = inputs[field].starting(getattr(typed, field))
    texts = [*typed.option, *[""] * _SPARE_OPTIONS]
    shown = max(len(typed.option), _SHOWN_OPTIONS)
    pictures = [opened(each).name for each in typed.picture]
    kept = Input(
        "kept", Kind.SEVERAL, "Untick one to remove it.", "Pictures", pictures, offered(pictures)
    )
    options = [
        Input(_OPTION + letter, label=f"Option {letter}").starting(text)
        for letter, text in zip(LETTERS, texts, strict=False)
    ]
    naming = [] if name else [Input("item", label="Id", required=True), inputs["draft"]]
    question = [
        *naming,
        inputs["stem"],
        *([kept] if pictures else []),
        *taken(inputs, "picture lead_in"),
        *options[:shown],
        *taken(inputs, "key explanation"),
    ]
    filed = [*taken(inputs, "topic case tags"), *_field_inputs(filing, named_values(typed.field))]
    others = taken(
        inputs, "marking penalty weights html field" + (" same_items rewritten" if name else "")
    )

    def run(bank: Bank, values: Values) -> Result:
        return bank.edit_items([name or values["item"]], _edit(values, typed, not name))

    def preview(values: Values) -> Markup:
        try:
            printed = bank().preview_item(
                name or values.typed("item") or "New item", _edit(values, typed, not name)
            )
        except ItembankError as refusal:
            return Markup(render_template("preview.html", printed=None, refusal=refusal))
        return Markup(render_template("preview.html", printed=printed))

    return Task(
        title=f"Edit {name}" if name else "Write an item",
        groups=[
            Group(question),
            Group(options[shown:], "More options", folded=True),
            Group([inputs["max_marks"], *filed], "Marks and filing"),
            Group(others, "Marking, HTML and other fields", folded=True),
        ],
        run=run,
        button="Save",
        preview=Preview.OFFERED,
        needs_a_look=_does_more_than_was_typed if name else None,
        beside=preview,
        back=address("items.item", {"item": name}) if name else address("items.browse", {}),
        then=lambda values: address("items.item", {"item": name or values["item"]}),
    )


@task(pages, "/write")
def write() -> Task:
    return _editor(None)


@task(pages, "/edit")
def edit() -> Task:
    return _editor(needed("item"))


@task(pages, "/change")
def change_many() -> Task:
    filing = bank().filing()
    inputs = _inputs(filing)

    def run(bank: Bank, values: Values) -> Result:
        fields = [f"{name}={value}" for name, value in _fields(values).items() if value]
        edit = values.as_options(ItemEdit, field=[*fields, *values["field"]])
        return bank.edit_items(values["item"], edit)

    return Task(
        title="Change items",
        intro="Whatever you leave blank stays as it is.",
        groups=[
            Group([chosen_items(), inputs["topic"], *_field_inputs(filing, {})]),
            Group(taken(inputs, "add_tag remove_tag field"), "Tags and other fields"),
            Group(taken(inputs, "max_marks marking penalty"), "Marks", folded=True),
        ],
        run=run,
        button="Change them",
        preview=Preview.NEEDED,
        back=address("items.browse", {}),
        then=after_changing,
    )
