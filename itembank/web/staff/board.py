"""The pages of a board's member or an external examiner. Candidates are known by number alone."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from itembank.bank.staff import boards
from itembank.errors import NotPermitted
from itembank.options import AssessmentChoice
from itembank.reports import first_page
from itembank.reports.document import Answer, Column, Folded, Heading, Part, Table
from itembank.reports.views import assessments as views
from itembank.results.staff import BoardView
from itembank.web.inputs import Group, Input, Kind
from itembank.web.pages.assessments import chosen_cohort, cohort_and_edition, page_of
from itembank.web.pages.shared import published_or_not
from itembank.web.showing import Link, Page, show
from itembank.web.staff.jobs import gate, me
from itembank.web.tasks import Task, task
from itembank.web.visit import at, given, linking, needed

pages = Blueprint("board", __name__, url_prefix="/work/board")

_HEADINGS = {"at": "When", "by": "Who", "exam": "Paper", "item": "Item", "reason": "Comment"}


def _which() -> AssessmentChoice:
    return AssessmentChoice(*chosen_cohort(), draft=bool(given("draft")))


def _tabs(view: BoardView) -> list[Link]:
    return [Link(exam, page_of("board.paper", exam=exam)) for exam in view.papers]


def _comments(view: BoardView) -> list[Part]:
    table = Table([Column(*pair) for pair in _HEADINGS.items()], view.comments)
    return [Heading("Comments"), table] if view.comments else []


@pages.get("")
def results() -> ResponseReturnValue:
    view = gate().read(boards.board_view, _which())
    actions = [Link("Comment on the results", page_of("board.comment"))]
    if (result := view.results) is None:
        answer = Answer("There are no results yet.")
        page = Page(title=view.assessment, answer=answer, actions=actions, blocks=_comments(view))
        return show(page, "board.html", papers=_tabs(view))
    if result.edition and me().email not in (signed.by for signed in result.signed_off):
        signing = page_of("board.sign_off", edition=result.edition.number)
        actions.insert(0, Link(f"Sign off edition {result.edition.number}", signing, main=True))
    if result.outdated:
        actions.append(Link("Draft of the next edition", page_of("board.results", draft=1)))
    grid, where = views.grid(result), {"name": view.assessment, "cohort": view.cohort}
    page = Page(
        title=view.assessment,
        badge=published_or_not(result.edition),
        subtitle=cohort_and_edition(result),
        actions=actions,
        blocks=[
            *first_page.of_an_assessment(result, grid, None, "below"),
            Folded("Every candidate", views.grid_blocks(grid)),
            Folded("Each component's pass mark", [views.round_table(result)]),
            Folded("The rules", result.rules.in_words),
            *_comments(view),
        ],
        notes=["Something has changed since this edition."] * result.outdated,
        links={"candidate": linking("board.candidate", "candidate", **where, draft=given("draft"))},
    )
    return show(page, "board.html", papers=_tabs(view))


@pages.get("/candidate")
def candidate() -> ResponseReturnValue:
    result, code = gate().read(boards.board_view, _which()).results, needed("candidate")
    award = next((c for c in result.candidates if c.candidate == code), None) if result else None
    if not (result and award):
        raise NotPermitted
    page = Page(
        title=f"Candidate {code}",
        subtitle=cohort_and_edition(result),
        actions=[Link("All the results", at("board.results", candidate=None))],
        blocks=list(views.working(result.rules, award)),
    )
    return show(page)


@pages.get("/paper")
def paper() -> ResponseReturnValue:
    shown = gate().read(boards.board_paper, _which(), needed("exam"))
    printed = shown.printed
    actions = [Link("Comment on the paper", at("board.comment"), main=True)]
    page = Page(
        title=printed.title,
        subtitle="With its keys, and any corrections. That you have opened it is recorded.",
        actions=[*actions, Link("The results", page_of("board.results"))],
    )
    commenting = linking(
        "board.comment", "item", name=given("name"), cohort=given("cohort"), exam=printed.exam
    )
    return show(
        page, "board_paper.html", paper=printed, remarks=shown.remarks, commenting=commenting
    )


@task(pages, "/comment")
def comment() -> Task:
    which, exam, item = _which(), given("exam"), given("item")
    view = gate().read(boards.board_view, which)
    if exam and exam not in view.papers:
        raise NotPermitted
    back = page_of("board.paper", exam=exam) if exam else page_of("board.results")
    about = " of ".join(filter(None, (item, exam))) if exam else f"the results of {view.assessment}"
    return Task(
        title=f"Comment on {about}",
        intro="Only you and the exams office see it. Give a candidate by their exam number.",
        groups=[Group([Input("comment", Kind.PASSAGE, required=True)])],
        run=lambda bank, values: bank.gate.change(
            boards.comment, which, exam, item, values["comment"]
        ),
        stands_alone=True,
        button="Send the comment",
        back=back,
        then=lambda _: back,
    )


@task(pages, "/sign-off")
def sign_off() -> Task:
    view, back = gate().read(boards.board_view, _which()), page_of("board.results")
    which = AssessmentChoice(*chosen_cohort(), edition=request.args.get("edition", type=int))
    edition = "the results" if which.edition is None else f"edition {which.edition}"
    return Task(
        title=f"Sign off {edition} of {view.assessment}, cohort {view.cohort}",
        intro="Your name and the time are kept with this edition. A later one needs its own.",
        groups=[Group([Input("remarks", Kind.PASSAGE, "If any. The board's report shows them.")])],
        run=lambda bank, values: bank.gate.change(boards.sign_off, which, values["remarks"]),
        stands_alone=True,
        button="Sign off",
        back=back,
        then=lambda _: back,
    )
