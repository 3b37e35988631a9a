"""Assessments such as Finals: their results, reports and publishing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from itembank.bank.facade import Bank
from itembank.options import Reading
from itembank.phrases import Phrase
from itembank.reports import assessment_board, first_page
from itembank.reports.document import Answer, Block, Folded
from itembank.reports.pages import render_report
from itembank.reports.views import assessments as views
from itembank.reports.views.base import standing
from itembank.results.assessments import AssessmentResults
from itembank.results.common import Result
from itembank.web.downloads import exported, format_input, ready
from itembank.web.inputs import Group, Values
from itembank.web.pages.home import assessment_entry
from itembank.web.pages.shared import (
    COMMENTS,
    GROUPS,
    NAMES,
    by_input,
    letter_input,
    letters_ready,
    published_or_not,
    publishing,
    reading_group,
)
from itembank.web.showing import Link, Page, change, show
from itembank.web.tasks import Task, task
from itembank.web.visit import address, at, bank, given, linking, needed, site
from itembank.web.voice import BROWSER

pages = Blueprint("assessments", __name__, url_prefix="/assessments")


def chosen_cohort() -> tuple[str, str]:
    return needed("name"), needed("cohort")


def chosen_edition() -> dict[str, Any]:
    return {"edition": request.args.get("edition", type=int), "draft": bool(given("draft"))}


def is_the_latest() -> bool:
    """Letters are written from these results, and never from a draft or an earlier edition."""
    return not any(chosen_edition().values())


def page_of(endpoint: str, **more: object) -> str:
    name, cohort = chosen_cohort()
    return address(endpoint, {"name": name, "cohort": cohort, **more})


@pages.get("")
def every_assessment() -> ResponseReturnValue:
    actions = [
        change("New assessment", address("rules.edit", {}), main=True),
        change("Upload rules", address("rules.upload", {})),
    ]
    entries = [assessment_entry(assessment) for assessment in reversed(bank().status().assessments)]
    if_none = (
        "An assessment, such as Finals, makes one result of several exams by your regulations. "
        "There are none yet."
    )
    return show(
        Page(title="Assessments", actions=actions), "stages.html", entries=entries, if_none=if_none
    )


def cohort_and_edition(result: AssessmentResults) -> str:
    cohort = f"Cohort {result.cohort}"
    return Phrase(f"{cohort} · ", standing(result.edition)) if result.edition else cohort


def _editions(result: AssessmentResults) -> list[Link]:
    links = []
    if result.edition and result.edition.number > 1:
        links.append(
            Link(
                "Earlier edition", page_of("assessments.results", edition=result.edition.number - 1)
            )
        )
    if not is_the_latest():
        links.append(Link("Latest edition", page_of("assessments.results")))
    return links


@pages.get("/results")
def results() -> ResponseReturnValue:
    report = bank().assessment_report(*chosen_cohort(), **chosen_edition(), brief=True)
    result = report.results
    grid = views.grid(result)
    draft = page_of("assessments.results", draft=1)
    next_edition = Link("Draft of the next edition", draft, main=True)
    actions = [
        *[next_edition] * result.outdated,
        change(
            "Publish again" if result.edition else "Publish",
            page_of("assessments.publish"),
            main=not result.edition,
        ),
        Link("Board's report", at("assessments.report"), main=True),
        *[Link("Feedback letters", page_of("assessments.feedback"))] * is_the_latest(),
        *([] if given("draft") else [Link("For student records", at("assessments.records"))]),
        change("Hold a resit", page_of("assessments.resits")),
        change("Upload decisions", page_of("rulings.decide_many")),
        Link("Compare groups", at("assessments.groups")),
        Link("Rules", at("rules.shown")),
        *([Link("The board's comments", page_of("board.results"))] if site().is_shared else []),
        *_editions(result),
    ]
    to_decide = assessment_board.to_decide(report)
    page = Page(
        title=result.assessment,
        badge=published_or_not(result.edition),
        subtitle=cohort_and_edition(result),
        actions=actions,
        blocks=[
            *first_page.of_an_assessment(result, grid, to_decide, "below"),
            Folded("More for the board to decide", to_decide[first_page.MOST_DECISIONS :]),
            Folded("Every candidate", views.grid_blocks(grid)),
            Folded("Each component's pass mark", [views.round_table(result)]),
        ],
        notes=result.notes,
        links={
            "candidate": linking(
                "rulings.candidate",
                "candidate",
                name=result.assessment,
                cohort=result.cohort,
                edition=given("edition"),
                draft=given("draft"),
            )
        },
        table=grid,
    )
    return show(page)


@pages.get("/resits")
def resits() -> ResponseReturnValue:
    name, cohort = chosen_cohort()
    options = {}
    for component in bank().show_assessment(name).components:
        for exam in (*component.resits, *component.exams):
            paper = "its resit paper" if exam in component.resits else "the first sit's paper"
            upload = address("uploads.results", {"exam": exam, "cohort": cohort, "resit": 1})
            options[f"If {component.name} is resat on {paper}, {exam}."] = change(
                "Upload the marks", upload
            )
    options |= {
        "For a resit on a new paper, first make one of items that they have not seen.": change(
            "Assemble a paper", address("exams.assemble", {"unseen_by": cohort})
        ),
        "Or give its items yourself.": change(
            "New exam from a list", address("exams.from_a_list", {})
        ),
        "Then tick it under “Resit exams”, in its component's “More settings”. It is held to the "
        "first sit's standard when you set its pass mark with no method.": change(
            "Name it in the rules", address("rules.edit", {"name": name})
        ),
    }
    page = Page(
        title=f"Resits in {name}",
        subtitle=f"Cohort {cohort}",
        answer=Answer("Upload only those who resat, under the same exam numbers."),
    )
    return show(page, "menu.html", options=options)


@task(pages, "/publish")
def publish() -> Task:
    name, cohort = chosen_cohort()
    return publishing(
        f"Publish {name} for cohort {cohort}",
        "Publishing freezes these results, and those of each component.",
        page_of("assessments.results"),
        lambda bank, **how: bank.publish_assessment(name, cohort, **how),
    )


def _making(title: str, run: Callable[[Bank, Values], Result], *groups: Group) -> Task:
    return Task(
        title=title, groups=groups, run=run, button="Make the file", back=at("assessments.results")
    )


def _group_blocks(result: Result) -> Sequence[Block]:
    assert isinstance(result, AssessmentResults)
    return views.group_blocks(result) if result.groups else []


@task(pages, "/groups", writes=False)
def groups() -> Task:
    (name, cohort), edition = chosen_cohort(), chosen_edition()
    return Task(
        title=f"Compare groups in {name}",
        intro="Groups of under ten are not shown.",
        groups=[Group([replace(GROUPS, required=True)]), reading_group()],
        run=lambda bank, values: bank.results(
            name, cohort, groups=values["groups"], **edition, **values.keywords(Reading)
        ),
        button="Compare",
        show=_group_blocks,
        back=at("assessments.results"),
    )


@task(pages, "/report", writes=False)
def report() -> Task:
    (name, cohort), edition = chosen_cohort(), chosen_edition()

    def run(bank: Bank, values: Values) -> Result:
        made = bank.assessment_report(
            name,
            cohort,
            names=values["names"],
            groups=values["groups"],
            **edition,
            **values.keywords(Reading),
        )
        return ready(
            f"{name} {cohort} report", render_report(made, values["format"], voice=BROWSER)
        )

    return _making(
        f"The board's report on {name}",
        run,
        Group([format_input("html", "xlsx"), NAMES, GROUPS]),
        reading_group(),
    )


@task(pages, "/feedback", writes=False)
def feedback() -> Task:
    which = chosen_cohort()

    def run(bank: Bank, values: Values) -> Result:
        how = {name: values[name] for name in ("comments", "by", "candidate")}
        letters = bank.assessment_feedback(*which, **how)
        return letters_ready(f"{' '.join(which)} feedback", letters, bool(values["candidate"]))

    whose = letter_input(which[1]).starting(given("candidate"))
    return _making("Feedback letters", run, Group([whose, by_input(bank().filing()), COMMENTS]))


@task(pages, "/records", writes=False)
def records() -> Task:
    which, edition = chosen_cohort(), chosen_edition()["edition"]

    def run(bank: Bank, values: Values) -> Result:
        written = bank.export_results(*which, edition=edition, format=values["format"])
        return exported(f"{' '.join(which)} results", written)

    return _making(
        "One row for each candidate, for student records", run, Group([format_input("xlsx", "csv")])
    )
