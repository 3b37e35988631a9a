"""Bringing files in. Each is read on trial, and shown, before anything is stored."""

from dataclasses import replace

from flask import Blueprint

from itembank.bank.facade import Bank
from itembank.options import (
    FILL_BLANKS,
    ROUND,
    Importing,
    ItemEdit,
    ItemReading,
    Reading,
    SittingChoice,
)
from itembank.results.common import Result
from itembank.web import previews
from itembank.web.inputs import Group, Input, Kind, Values, inputs_of, offered, taken
from itembank.web.pages.shared import (
    ITEM_HEADINGS,
    KEY_BY,
    RESULT_HEADINGS,
    UPLOADING,
    reading_group,
    series_input,
    with_saved_mappings,
)
from itembank.web.tasks import Preview, Task, task
from itembank.web.visit import address, bank, given

pages = Blueprint("uploads", __name__, url_prefix="/upload")


@task(pages, "/items")
def items() -> Task:
    formats = (
        "A spreadsheet, Word, Moodle XML, QTI, GIFT or Aiken. An id that the bank has is updated."
    )
    edits = inputs_of(ItemEdit)
    pictures = Input("pictures", Kind.FILES, "Those that a spreadsheet names in its images column.")

    def run(bank: Bank, values: Values) -> Result:
        file = replace(
            values["file"], beside={picture.name: picture.data for picture in values["pictures"]}
        )
        choices = {
            name: values[name] for name in ("draft", "same_items", "rewritten", "fill_blanks")
        }
        return bank.add_items(file, **choices, **values.keywords(ItemReading))

    return Task(
        title="Upload items",
        groups=[
            Group([Input("file", Kind.FILE, formats, required=True), edits["draft"]]),
            Group(
                taken(edits, "same_items rewritten"), "If an item that was sat is reworded", True
            ),
            reading_group(
                KEY_BY, pictures, Input("fill_blanks", Kind.TICK, FILL_BLANKS, "Only fill blanks")
            ),
        ],
        run=run,
        show=previews.of_items,
        steps=UPLOADING,
        headings=ITEM_HEADINGS,
        button="Store the items",
        preview=Preview.NEEDED,
        back=address("items.browse", {}),
        then=lambda _: address("items.browse", {}),
    )


@task(pages, "/results")
def results() -> Task:
    filing, exam = bank().filing(), given("exam")
    inputs = with_saved_mappings(inputs_of(Importing))
    del inputs["series"]
    # The date on a paper is that of its first sit.
    planned = bank().show_exam(exam).date if exam and not given("resit") else None
    sitting = [
        Input(
            "file",
            Kind.FILES,
            "Marks, answers, or an exam system's export. "
            "Choose several if each station or site has its own.",
            required=True,
        ),
        Input(
            "exam",
            help="An exam that the bank lacks is made from the file.",
            choices=offered(filing.exams),
            required=True,
        ).starting(exam),
        Input(
            "cohort",
            help="Those whose ids are from one list, such as 2026.",
            choices=offered(filing.cohorts),
            required=True,
        ).starting(given("cohort")),
        Input(
            "date", help="As 2026-06-15. For a past exam, the year will do.", required=True
        ).starting(given("date") or planned),
        Input("resit", Kind.TICK, label="It is a resit").starting(bool(given("resit"))),
    ]

    def run(bank: Bank, values: Values) -> Result:
        which = SittingChoice(
            values["exam"], values["cohort"], values["date"], values["resit"], values["round"]
        )
        return bank.add_cohort(which, values["file"], values.as_options(Importing))

    return Task(
        title="Upload results",
        steps=UPLOADING,
        groups=[
            Group(sitting),
            Group(
                [
                    *taken(inputs, "append new_candidates replace overrule reason"),
                    Input("round", Kind.WHOLE, ROUND),
                ],
                "Late candidates, replacements and rounds",
                True,
            ),
            Group([series_input(filing), *inputs.values()], "How to read the file", True),
        ],
        run=run,
        headings=RESULT_HEADINGS,
        button="Store the results",
        preview=Preview.NEEDED,
        back=address("exams.sittings", {"exam": exam}) if exam else address("exams.every_exam", {}),
        then=lambda values: address("exams.sittings", {"exam": values["exam"]}),
    )


@task(pages, "/links")
def links() -> Task:
    table = Input(
        "file", Kind.TABLE, "The columns exam, position and item.", "Table", required=True
    )
    return Task(
        title="Link numbered questions",
        intro=(
            "Say which item of the bank each question of an old exam was, so that its results "
            "count."
        ),
        groups=[Group([table]), reading_group()],
        run=lambda bank, values: bank.link_items(values["file"], **values.keywords(Reading)),
        button="Link them",
        preview=Preview.NEEDED,
        back=address("exams.every_exam", {}),
        then=lambda _: address("exams.every_exam", {}),
    )
