"""Every exam, and the ways to make one."""

from dataclasses import replace

from flask import Blueprint
from flask.typing import ResponseReturnValue

from itembank.bank.facade import Bank
from itembank.errors import BadOption
from itembank.formats.sheets import table_bytes
from itembank.options import Assembly, ExamRequest, File, ItemReading
from itembank.results.common import Result
from itembank.results.status import Stage
from itembank.web import previews
from itembank.web.inputs import Group, Input, Kind, Values, inputs_of, offered, taken
from itembank.web.pages.home import exam_entry
from itembank.web.pages.items import chosen_items
from itembank.web.pages.shared import (
    ITEM_HEADINGS,
    KEY_BY,
    exam_tabs,
    reading_group,
    series_input,
    ticks,
)
from itembank.web.showing import Link, Page, change, show
from itembank.web.tasks import Preview, Task, task, with_its_table
from itembank.web.visit import address, address_of, at, bank, given, needed

pages = Blueprint("exams", __name__, url_prefix="/exams")

_NAME = Input("exam", label="Name", help="Short, such as P1-2026.", required=True)


def _paper_of(values: Values) -> str:
    return address("papers.paper", {"exam": values["exam"]})


@pages.get("")
def every_exam() -> ResponseReturnValue:
    actions = [
        change("Assemble an exam", address("exams.assemble", {}), main=True),
        change("New exam from a list", address("exams.from_a_list", {})),
        change("Coursework or a sign-off", address("exams.single_mark", {})),
        change("Upload results", address("uploads.results", {})),
        change("Link numbered questions", address("uploads.links", {})),
    ]
    entries = [exam_entry(exam) for exam in reversed(bank().status().exams)]
    if_none = "There are no exams yet. Assemble one, list its items, or upload past results."
    return show(
        Page(title="Exams", actions=actions), "stages.html", entries=entries, if_none=if_none
    )


@pages.get("/sittings")
def sittings() -> ResponseReturnValue:
    view = bank().show_exam(needed("exam"))
    exam = view.exam
    sat = [status for status in bank().status().exams if status.exam == exam and status.cohort]
    entries = []
    for status in sat:
        entry = exam_entry(status)
        undecided = "sittings.more" if view.kind.is_a_single_mark else "sittings.questions"
        has_no_standard = status.stage in (Stage.HISTORY, Stage.NEEDS_STANDARD)
        first_tab = undecided if has_no_standard else "sittings.decisions"
        which = address_of(status, status.published_with)
        entries.append(
            replace(
                entry, name=Link(f"Results of cohort {status.cohort}", address(first_tab, which))
            )
        )
    upload = change("Upload results", address("uploads.results", {"exam": exam}), main=True)
    page = Page(
        title=exam, tabs=exam_tabs(exam), actions=[upload, Link("Its log", at("upkeep.log"))]
    )
    return show(page, "stages.html", entries=entries, if_none="Nobody has sat this exam yet.")


@task(pages, "/assemble")
def assemble() -> Task:
    filing, inputs = bank().filing(), inputs_of(Assembly)
    inputs["blueprint"] = replace(inputs["blueprint"], kind=Kind.TABLE)
    inputs["target_mean"] = inputs["target_mean"].starting(Assembly.target_mean)
    inputs["series"] = series_input(filing)
    for name in ("include", "exclude"):
        inputs[name] = replace(inputs[name], kind=Kind.ITEMS)
    inputs["unseen_by"] = ticks(
        "unseen_by", filing.cohorts, "Leave out the items that they have seen."
    ).starting(given("unseen_by"))
    inputs["overlap_with"] = ticks("overlap_with", filing.exams, inputs["overlap_with"].help)
    return Task(
        title="Assemble an exam",
        intro=(
            "The bank chooses the items that measure best at the pass mark. "
            "It leaves out those of other exams that have not been sat."
        ),
        groups=[
            Group(
                [_NAME, *taken(inputs, "blueprint items new_items pilot target_mean series kind")]
            ),
            Group(taken(inputs, "include exclude apart together"), "Particular items", True),
            Group(
                taken(inputs, "rest_days date unseen_by overlap_with max_overlap"), "Reuse", True
            ),
            Group(taken(inputs, "marks seed time_limit"), "Size in marks, and the search", True),
            reading_group(),
        ],
        run=lambda bank, values: bank.assemble(values["exam"], values.as_options(Assembly)),
        show=with_its_table,
        button="Store the exam",
        preview=Preview.NEEDED,
        back=address("exams.every_exam", {}),
        then=_paper_of,
    )


@task(pages, "/new")
def from_a_list() -> Task:
    filing, inputs = bank().filing(), inputs_of(ExamRequest)
    file = Input("file", Kind.FILE, "Its items in order: a spreadsheet, Word, Moodle XML or QTI.")
    like = Input("like", Kind.ONE, choices=offered(reversed(filing.exams))).starting(given("like"))

    def run(bank: Bank, values: Values) -> Result:
        source = values["file"]
        if sum(map(bool, (source, values["item"], values["like"]))) != 1:
            raise BadOption("Give one of these: a file, some items, or an exam to copy.")
        if values["item"]:
            source = File("The list.csv", table_bytes(".csv", zip(["item", *values["item"]])))
        return bank.add_exam(
            values["exam"],
            source,
            **values.keywords(ExamRequest),
            **values.keywords(ItemReading),
        )

    return Task(
        title="New exam from a list",
        groups=[
            Group([_NAME, series_input(filing), inputs["progress_test"]]),
            Group(
                [file, replace(chosen_items(), required=False), like],
                "Its items, in one of three ways",
            ),
            reading_group(KEY_BY, replace(inputs["ids_from"], kind=Kind.ONE, choices=like.choices)),
        ],
        run=run,
        show=previews.of_an_exam,
        headings=ITEM_HEADINGS,
        button="Store the exam",
        preview=Preview.NEEDED,
        back=address("exams.every_exam", {}),
        then=_paper_of,
    )


@task(pages, "/single-mark")
def single_mark() -> Task:
    def run(bank: Bank, values: Values) -> Result:
        if bool(values["out_of"]) == values["sign_off"]:
            raise BadOption("Say what the coursework is marked out of, or else tick “Sign-off”.")
        return bank.add_exam(values["exam"], **values.keywords(ExamRequest))

    return Task(
        title="Coursework or a sign-off",
        intro="Each candidate has one mark, or one verdict. It has no Rasch check and no history.",
        groups=[Group([_NAME, *taken(inputs_of(ExamRequest), "out_of sign_off")])],
        run=run,
        button="Store the exam",
        back=address("exams.every_exam", {}),
        then=_paper_of,
    )
