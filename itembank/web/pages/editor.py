"""Writing an item, and changing one or many."""

from collections.abc import Mapping
from dataclasses import replace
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
from itembank.results.items import Filing
from itembank.web.inputs import Group, Input, Kind, Values, inputs_of, offered, taken
from itembank.web.pages.items import after_changing, chosen_items
from itembank.web.tasks import Preview, Task, task
from itembank.web.visit import address, bank, needed
from itembank.wording import fold

pages = Blueprint("editor", __name__, url_prefix="/items")

_SHOWN_OPTIONS, _SPARE_OPTIONS = 5, 12
_FIELD, _OPTION = "field.", "option."
_CLEARED_IF_BLANK = ("stem", "lead_in", "explanation", "key", "penalty", "topic", "tags")


def _field_inputs(filing: Filing, own: Mapping[str, str]) -> list[Input]:
    names = {fold(name): name for name in (AUTHOR, *filing.fields, *own)}.values()
    return [
        Input(
            _FIELD + name,
            Kind.PASSAGE if "\n" in own.get(name, "") else Kind.TEXT,
            label=name,
            choices=offered(filing.fields.get(name, ())),
        ).starting(own.get(name))
        for name in names
    ]


def _inputs(filing: Filing) -> dict[str, Input]:
    inputs = inputs_of(ItemEdit)
    for name in ("stem", "lead_in", "explanation"):
        inputs[name] = replace(inputs[name], kind=Kind.PASSAGE, help="")
    inputs["stem"] = replace(inputs["stem"], help="Write maths as LaTeX, between \\( and \\).")
    inputs["html"] = replace(inputs["html"], help="")
    inputs["max_marks"] = replace(inputs["max_marks"], help="")
    inputs["topic"] = replace(inputs["topic"], help="", choices=offered(filing.topics))
    inputs["picture"] = Input("picture", Kind.FILES, "They go after the stem.", "Add pictures")
    inputs["field"] = replace(inputs["field"], label="Other fields")
    return inputs


def _fields(values: Values) -> list[str]:
    """Blank ones too."""
    names = (name for name in values.sent.texts if name.startswith(_FIELD))
    return [f"{name.removeprefix(_FIELD)}={values.typed(name)}" for name in names]


def _edit(values: Values, old: ItemEdit, new: bool) -> ItemEdit:
    options = [values.typed(_OPTION + letter) for letter in LETTERS]
    while options and not options[-1]:
        options.pop()
    if any(old.option) and not options:
        options = [""]  # which takes them away
    texts: dict[str, Any] = {name: values.typed(name) for name in _CLEARED_IF_BLANK}
    kept = [each for each in map(opened, old.picture) if each.name in values["kept"]]
    return values.as_options(
        ItemEdit,
        **texts,
        option=options,
        picture=[*kept, *values["picture"]],
        field=[*_fields(values), *values["field"]],
        html=values["html"],
        new=new,
    )


def _editor(name: str | None) -> Task:
    filing = bank().filing()
    typed = bank().item_source(name).typed if name else ItemEdit(max_marks="1", marking="all")
    inputs = _inputs(filing)
    for field in (*_CLEARED_IF_BLANK, "html", "max_marks", "marking"):
        inputs[field] = inputs[field].starting(getattr(typed, field))
    texts = [*typed.option, *[""] * _SPARE_OPTIONS]
    shown = max(len(typed.option), _SHOWN_OPTIONS)
    pictures = [opened(each).name for each in typed.picture]
    kept = Input(
        "kept", Kind.SEVERAL, "Untick one to remove it.", "Pictures", pictures, offered(pictures)
    )
    options = [
        Input(
            _OPTION + letter,
            Kind.PASSAGE if "\n" in text else Kind.TEXT,
            label=f"Option {letter}",
            default=[text],
        )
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
    filed = [*taken(inputs, "topic tags"), *_field_inputs(filing, named_values(typed.field))]
    others = taken(inputs, "marking penalty html field" + (" same_items rewritten" if name else ""))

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
        fields = [each for each in _fields(values) if not each.endswith("=")]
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
