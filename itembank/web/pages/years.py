"""The bank across the years."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from itembank.bank.facade import Bank
from itembank.options import Filters
from itembank.reports import describe
from itembank.reports.document import Answer, Document, Folded, Part
from itembank.reports.pages import render_report
from itembank.reports.views import history
from itembank.results.common import Result
from itembank.web.downloads import format_input, ready
from itembank.web.inputs import Group, Input, Kind, Values, offered
from itembank.web.pages.shared import by_input
from itembank.web.showing import Link, Page, cut_short, drawn, opening, show
from itembank.web.submissions import Sent
from itembank.web.tasks import Task, task
from itembank.web.visit import address, bank, given, linking
from itembank.web.voice import BROWSER

pages = Blueprint("years", __name__, url_prefix="/years")

_MOST_ITEMS = 200
_TABS = {
    "Cohorts": "years.cohorts",
    "Topics": "years.topics",
    "Items": "years.items",
    "Examiners": "years.examiners",
    "Pass rates": "years.pass_rates",
    "Methods": "years.methods",
    "A candidate": "years.candidate",
}


def _narrowing(*more: Input) -> list[Input]:
    series = Input("series", Kind.ONE, choices=offered(bank().filing().series))
    return [
        *([series] if series.choices else []),
        Input("since", label="From year"),
        Input("until", label="To year"),
        *more,
    ]


def _values(inputs: Sequence[Input]) -> Values:
    return Values(inputs, Sent({field.name: request.args.getlist(field.name) for field in inputs}))


def _filters(inputs: Sequence[Input]) -> Filters:
    return _values(inputs).as_options(Filters)


def _show(
    result: Result | None,
    inputs: Sequence[Input],
    lead: Sequence[Part] = (),
    *,
    most: int = 5000,
    asks: bool = False,
) -> ResponseReturnValue:
    """With a `lead`, the figures are folded away. A page that `asks` has its form in sight."""
    document = describe(result) if result else Document([])
    blocks = list(cut_short(document.blocks, most))
    page = Page(
        title="Across the years",
        tabs=[Link(label, address(endpoint, {})) for label, endpoint in _TABS.items()],
        actions=[Link("Report", address("years.report", {}), main=True)],
        blocks=[*lead, Folded("The figures", blocks)] if lead else opening(blocks),
        notes=result.notes if result else (),
        links={"exam": linking("exams.sittings", "exam"), "item": linking("items.item", "item")},
        table=document.table,
    )
    sent = _values(inputs).sent
    return show(page, "filtered.html", inputs=inputs, sent=sent, only_narrows=not asks)


@pages.get("")
def cohorts() -> ResponseReturnValue:
    from itembank.reports.illustrating import years

    inputs = _narrowing()
    result = bank().history_cohorts(_filters(inputs))
    lead: list[Part] = [
        Answer(history.cohorts_in_words(result)),
        history.topics_in_words(bank().history_topics(_filters(inputs))),
        *drawn(draw for _, _, draw in years(result)),
    ]
    return _show(result, inputs, lead)


@pages.get("/topics")
def topics() -> ResponseReturnValue:
    from itembank.reports import figures

    inputs = _narrowing(replace(by_input(bank().filing()), help=""))
    result = bank().history_topics(_filters(inputs))
    has_results = any(topic.facility is not None for topic in result.topics)
    chart = drawn([partial(figures.topics, result)] * has_results)
    return _show(result, inputs, [Answer(history.topics_in_words(result)), *chart])


@pages.get("/items")
def items() -> ResponseReturnValue:
    inputs = _narrowing()
    return _show(bank().history_items(_filters(inputs)), inputs, most=_MOST_ITEMS)


@pages.get("/examiners")
def examiners() -> ResponseReturnValue:
    inputs = _narrowing()
    return _show(bank().history_examiners(_filters(inputs)), inputs)


@pages.get("/pass-rates")
def pass_rates() -> ResponseReturnValue:
    names = dict.fromkeys(
        assessment.assessment for assessment in reversed(bank().status().assessments)
    )
    inputs = [
        Input("assessment", Kind.SEVERAL, choices=offered(names)),
        Input("by", label="Only this attribute"),
    ]
    values = _values(inputs)
    chosen, by = values["assessment"], [values["by"]] if values["by"] else []
    if chosen:
        return _show(bank().pass_rates(*chosen, by=by), inputs, asks=True)
    asked = "Choose an assessment, to see its pass rates over the years and by group."
    return _show(None, inputs, [asked if names else "There is no assessment yet."], asks=True)


@pages.get("/methods")
def methods() -> ResponseReturnValue:
    return _show(bank().replay_standards(), [])


@pages.get("/candidate")
def candidate() -> ResponseReturnValue:
    inputs = [
        Input("candidate", label="Candidate's id", required=True),
        Input("cohort", Kind.ONE, choices=offered(reversed(bank().filing().cohorts))),
        Input("everything", Kind.TICK, label="Every record that is held on them"),
    ]
    who, everything = given("candidate"), bool(given("everything"))
    shown = (
        bank().history_candidate(who, _filters(inputs[1:2]), everything=everything) if who else None
    )
    lead = [] if who else ["Give a candidate's id, to see all their sittings on one scale."]
    return _show(shown, inputs, lead, asks=True)


@task(pages, "/report", writes=False)
def report() -> Task:
    def run(bank: Bank, values: Values) -> Result:
        return ready("years", render_report(bank.bank_report(), values["format"], voice=BROWSER))

    return Task(
        title="The report across the years",
        groups=[Group([format_input("html", "xlsx")])],
        run=run,
        button="Make the file",
        back=address("years.cohorts", {}),
    )
