"""A panel's ratings: typed in, or by way of a sheet."""

from collections.abc import Callable
from dataclasses import replace

from flask import Blueprint, abort

from itembank.bank.facade import Bank
from itembank.bank.standards.methods import rated_methods
from itembank.domain.rating import PanelKind
from itembank.formats.grids import read_grids
from itembank.formats.sheets import table_bytes
from itembank.options import File, Reading, SittingChoice
from itembank.results.common import Result
from itembank.web.downloads import exported, format_input
from itembank.web.inputs import Group, Input, Kind, Sheet, Values, offered
from itembank.web.pages.shared import REASON, REPLACE, reading_group
from itembank.web.tasks import Preview, Task, task
from itembank.web.visit import address, bank, given, here, needed
from itembank.web.voice import choice_label

pages = Blueprint("ratings", __name__, url_prefix="/exams/ratings")

_ABOUT_AN_ITEM = ("item", "stem", "options", "key", "max_marks", "first round")
_HOW = {
    "angoff": (
        "How much of each item would a borderline candidate get right? Give 0 to 100. "
        "Put the judges' names at the top, and leave spare columns empty."
    ),
    "ebel": (
        "Give each item a difficulty and a relevance, and each such pair its rate once, as 60%."
    ),
    "hofstee": "Give each judge's lowest and highest cut and fail rate, as 60%.",
    "beuk": "Give each judge's cut and pass rate, as 60%.",
}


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
    ]


def _storing(title: str, run: Callable[[Bank, Values], Result], *groups: Group) -> Task:
    back = address("standards.standard", {"exam": needed("exam")})
    return Task(
        title=title,
        groups=[*groups, Group([REPLACE, REASON], "If the exam already has ratings", folded=True)],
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
            SittingChoice(exam, values["cohort"]),
            values["method"],
            values["file"],
            replace=values["replace"],
            reason=values["reason"],
            **values.keywords(Reading),
        )

    file = Input("file", Kind.FILE, "The filled-in sheet.", required=True)
    return _storing(f"Upload ratings of {exam}", run, Group([file, *_which()]), reading_group())


def _empty_sheet(exam: str, method: str) -> Sheet:
    written = bank().export_rating_sheet(
        exam, method, format="csv", second_round=bool(given("again"))
    )
    assert written.file is not None
    cells = read_grids(written.file)[0].cells
    headings, *rows = (cells.row(number) for number in range(len(cells.codes)))
    about = sum(heading in _ABOUT_AN_ITEM for heading in headings)
    return Sheet(headings, rows, about, names_judges=method == PanelKind.ANGOFF)


def _as_percentages(sheet: Sheet, values: Values) -> list[list[str]]:
    """The page asks for figures from 0 to 100, so a file's reader need not wonder."""
    headings, *rows = sheet.filled_in(values.sent)
    for row in rows if sheet.names_judges else ():
        typed = row[sheet.shown_only :]
        row[sheet.shown_only :] = [
            f"{text}%" if text.strip().isdecimal() else text for text in typed
        ]
    return [headings, *rows]


@task(pages, "/enter")
def enter() -> Task:
    exam, method = needed("exam"), given("method") or "angoff"
    if method not in _HOW:
        abort(404)
    sheet = _empty_sheet(exam, method)

    def run(bank: Bank, values: Values) -> Result:
        file = File("The ratings", table_bytes(".csv", _as_percentages(sheet, values)))
        return bank.add_ratings(
            exam, method, file, replace=values["replace"], reason=values["reason"]
        )

    links = {choice_label(name): here(method=name, again=None) for name in _HOW}
    links["Angoff, second round"] = here(method="angoff", again=1)
    name = "Angoff, second round" if given("again") else choice_label(method)
    form = _storing(f"{name} ratings of {exam}", run)
    return replace(form, intro=_HOW[method], sheet=sheet, links=links)


@task(pages, "/sheet", writes=False)
def sheet() -> Task:
    exam = needed("exam")
    again = Input("second_round", Kind.TICK, "With the first round's ratings, to revise.")

    def run(bank: Bank, values: Values) -> Result:
        which, method = SittingChoice(exam, values["cohort"]), values["method"]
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
        back=address("standards.standard", {"exam": exam}),
    )
