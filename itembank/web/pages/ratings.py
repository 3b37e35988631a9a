"""A panel's ratings: shown, typed in, or by way of a sheet."""

from collections.abc import Callable
from dataclasses import replace

from flask import Blueprint, abort
from flask.typing import ResponseReturnValue

from itembank.bank.facade import Bank
from itembank.bank.standards.methods import rated_methods
from itembank.bank.standards.rating_sheets import ABOUT_AN_ITEM
from itembank.domain.marks import parse_decimal
from itembank.domain.rating import JUDGEMENTS, PanelKind
from itembank.formats.grids import read_grids
from itembank.formats.sheets import table_bytes
from itembank.options import RATINGS_REASON, File, Reading, SittingChoice
from itembank.reports import describe
from itembank.reports.document import Answer
from itembank.results.common import Result
from itembank.results.standards import Ratings
from itembank.web.downloads import exported, format_input
from itembank.web.inputs import Group, Input, Kind, Sheet, Values, inputs_of, offered, taken
from itembank.web.pages.shared import REPLACE, UPLOADING, exam_tabs, reading_group
from itembank.web.showing import Link, Page, change, show
from itembank.web.tasks import Preview, Task, task
from itembank.web.visit import address, bank, given, here, linking, needed
from itembank.web.voice import choice_label
from itembank.wording import count

pages = Blueprint("ratings", __name__, url_prefix="/exams/ratings")

_IN_WORDS = ("difficulty", "relevance")
_HOW = {
    "angoff": (
        "How much of each item would a borderline candidate get right? Give 0 to 100. "
        "Put the judges' names at the top, and leave spare columns empty."
    ),
    "ebel": (
        "Give each item a difficulty and a relevance, and each such pair its rate once, from "
        "0 to 100."
    ),
    "hofstee": "Give each judge's lowest and highest cut and fail rate, from 0 to 100.",
    "beuk": "Give each judge's cut and pass rate, from 0 to 100.",
}


@pages.get("")
def stored() -> ResponseReturnValue:
    result = bank().show_ratings(needed("exam"))
    where, document = {"exam": result.exam}, describe(result)
    actions = [
        change("Enter ratings", address("ratings.enter", where), main=True),
        change("Upload ratings", address("ratings.upload", where)),
        Link("Rating sheet", address("ratings.sheet", where)),
    ]
    answer = Answer(
        "No judge has rated this exam. The Angoff, Ebel, Hofstee and Beuk methods need that."
    )
    if result.panels:
        method = result.panels[0].method
        using = change(
            "Set the pass mark",
            address("standards.set_standard", where | {"method": method}),
            main=True,
        )
        actions.insert(0, using)
        judges = {judge for panel in result.panels for judge in panel.judges}
        answer = Answer(f"The bank has ratings of this exam from {count(len(judges), 'judge')}.")
    page = Page(
        title=result.exam,
        tabs=exam_tabs(result.exam),
        actions=actions,
        answer=answer,
        blocks=document.blocks if result.panels else [],
        links={"item": linking("items.item", "item", **where)} if _all_by_item(result) else {},
        table=document.table,
    )
    return show(page)


def _all_by_item(result: Ratings) -> bool:
    return not any(panel.method in JUDGEMENTS for panel in result.panels)


def _which() -> list[Input]:
    methods = {name: choice_label(name) for name in rated_methods()}
    cohorts = offered(reversed(bank().filing().cohorts))
    return [
        Input("method", Kind.ONE, choices=methods, default=["angoff"], required=True),
        Input(
            "cohort",
            Kind.ONE,
            "For global grades, if several cohorts have sat it.",
            choices=cohorts,
        ),
        Input("resit", Kind.TICK, "For the global grades of a resit."),
        Input("date", help="Of that resit, if there were several."),
    ]


def _graded(exam: str, values: Values) -> SittingChoice:
    return SittingChoice(exam, values["cohort"], values["date"], values["resit"] or None)


def _storing(title: str, run: Callable[[Bank, Values], Result], *groups: Group) -> Task:
    back = address("ratings.stored", {"exam": needed("exam")})
    return Task(
        title=title,
        groups=[
            *groups,
            Group(
                [REPLACE, Input("reason", help=RATINGS_REASON)],
                "If the exam already has ratings",
                folded=True,
            ),
        ],
        run=run,
        button="Store the ratings",
        preview=Preview.NEEDED,
        back=back,
        then=lambda _: back,
    )


@task(pages, "/upload")
def upload() -> Task:
    exam = needed("exam")

    def run(bank: Bank, values: Values) -> Result:
        return bank.add_ratings(
            _graded(exam, values),
            values["method"],
            values["file"],
            replace=values["replace"],
            reason=values["reason"],
            **values.keywords(Reading),
        )

    file = Input("file", Kind.FILE, "The filled-in sheet.", required=True)
    method, *graded = _which()
    grades = Group(graded, "If they are global grades", folded=True)
    form = _storing(
        f"Upload ratings of {exam}", run, Group([file, method]), grades, reading_group()
    )
    return replace(form, steps=UPLOADING)


def _empty_sheet(exam: str, method: str) -> Sheet:
    written = bank().export_rating_sheet(
        exam, method, format="csv", second_round=bool(given("again"))
    )
    assert written.file is not None
    cells = read_grids(written.file, Reading())[0].cells
    headings, *rows = (cells.row(number) for number in range(len(cells.codes)))
    about = sum(heading in (*ABOUT_AN_ITEM, "first round") for heading in headings)
    return Sheet(headings, rows, about, names_judges=method == PanelKind.ANGOFF)


def _as_a_file(sheet: Sheet, values: Values) -> File:
    """Return the rows and columns that were filled in, with the sign that the page implies."""
    headings, *rows = sheet.filled_in(values.sent)
    typed = range(max(sheet.shown_only, 1), len(headings))
    columns = [n for n in typed if not sheet.names_judges or any(row[n] for row in rows)]

    def cell(text: str, column: int) -> str:
        is_a_figure = headings[column] not in _IN_WORDS and parse_decimal(text) is not None
        return f"{text}%" if is_a_figure and "%" not in text else text

    table = [[headings[0], *(headings[n] for n in columns)]]
    table += [
        [row[0], *(cell(row[n], n) for n in columns)]
        for row in rows
        if any(row[n] for n in columns)
    ]
    return File("The form", table_bytes(".csv", table))


@task(pages, "/enter")
def enter() -> Task:
    exam, method, again = needed("exam"), given("method") or "angoff", bool(given("again"))
    if method not in _HOW:
        abort(404)
    sheet = _empty_sheet(exam, method)

    def run(bank: Bank, values: Values) -> Result:
        reason = values["reason"] or ("The second round" if again else None)
        file, replacing = _as_a_file(sheet, values), values["replace"] or again
        return bank.add_ratings(
            exam, method, file, replace=replacing, reason=reason, **values.keywords(Reading)
        )

    tabs = [
        Link(choice_label(name), here(method=name, again=None), main=name == method and not again)
        for name in _HOW
    ]
    tabs.append(Link("Angoff, second round", here(method="angoff", again=1), main=again))
    doubts = Group(taken(inputs_of(Reading), "keep ignore"), "If a judge is queried", folded=True)
    form = _storing(f"{choice_label(method)} ratings of {exam}", run, doubts)
    return replace(form, intro=_HOW[method], sheet=sheet, tabs=tabs)


@task(pages, "/sheet", writes=False)
def sheet() -> Task:
    exam = needed("exam")
    again = Input("second_round", Kind.TICK, "With the first round's ratings, to revise.")

    def run(bank: Bank, values: Values) -> Result:
        which, method = _graded(exam, values), values["method"]
        written = bank.export_rating_sheet(
            which, method, second_round=values["second_round"], format=values["format"]
        )
        return exported(f"{exam} {method}", written)

    return Task(
        title=f"Rating sheet for {exam}",
        intro="It has the questions and their keys, so it is for the panel alone.",
        groups=[Group([*_which(), again, format_input("xlsx", "csv")])],
        run=run,
        button="Make the file",
        back=address("ratings.stored", {"exam": exam}),
    )
