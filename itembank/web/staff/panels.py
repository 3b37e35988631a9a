"""An online Angoff panel, as its officer runs it."""

from collections.abc import Iterator

from flask import Blueprint
from flask.typing import ResponseReturnValue

from itembank import wording
from itembank.bank.staff import panels
from itembank.domain.staff import Role
from itembank.reports.document import (
    Answer,
    Column,
    Folded,
    Heading,
    Part,
    Table,
    Tile,
    percent,
    whole,
)
from itembank.results.staff import ClosedRound, OnlinePanel
from itembank.web.inputs import Group, Input, Kind
from itembank.web.pages.shared import exam_tabs
from itembank.web.showing import Link, Page, show
from itembank.web.staff.jobs import due_input, gate, in_brief, people_input
from itembank.web.tasks import Task, task
from itembank.web.visit import at, linking, needed

pages = Blueprint("panels", __name__, url_prefix="/exams/panel")

_WIDEST = 10
_COLUMNS = [
    Column("item", "Item"),
    Column("question", "Question", in_brief),
    *(percent(key, key.capitalize(), 0) for key in ("lowest", "mean", "highest")),
    percent("answered_right", "Judges who were right", 0),
]


def _answer(panel: OnlinePanel) -> Answer:
    tiles = [
        Tile(
            wording.percent(closed.pass_mark), f"round {closed.round}, from {closed.judges} judges"
        )
        for closed in panel.closed
    ]
    if panel.open_round:
        done = sum(judge.saved == panel.questions for judge in panel.judges)
        tiles.append(Tile(f"{done} of {len(panel.judges)}", "judges have finished", "info"))
        return Answer(f"Round {panel.open_round} is open, and is due by {panel.due}.", tiles)
    if panel.closed:
        return Answer(
            "Discuss the widest disagreements in another round, or set the pass mark.", tiles
        )
    return Answer("No panel has met online. Each judge would answer and rate the paper alone.")


def _round(closed: ClosedRound) -> Iterator[Part]:
    yield Heading(f"The widest disagreements of round {closed.round}")
    yield Table(_COLUMNS, closed.items[:_WIDEST])
    yield Folded(f"Every question in round {closed.round}", [Table(_COLUMNS, closed.items)])


@pages.get("")
def panel() -> ResponseReturnValue:
    shown = gate().read(panels.show_panel, needed("exam"))
    if shown.open_round:
        actions = [Link(f"Close round {shown.open_round}", at("panels.close"), main=True)]
        progress = Table(
            [Column("judge", "Judge"), whole("saved", f"Rated, of {shown.questions}")], shown.judges
        )
    else:
        actions = [Link(f"Open round {len(shown.closed) + 1}", at("panels.open_round"), main=True)]
        progress = Table([], [])
    if shown.closed and not shown.open_round:
        actions.append(Link("Set the pass mark", at("standards.set_standard", method="angoff")))
    page = Page(
        title=shown.exam,
        tabs=exam_tabs(shown.exam),
        actions=actions,
        answer=_answer(shown),
        blocks=[progress, *(part for closed in shown.closed[::-1] for part in _round(closed))],
        links={"item": linking("items.item", "item", exam=shown.exam)},
    )
    return show(page)


@task(pages, "/open")
def open_round() -> Task:
    shown, back = gate().read(panels.show_panel, needed("exam")), at("panels.panel")
    judges = people_input(Role.JUDGE, "Judges", "They see the paper until you close the round.")
    facility = Input(
        "facility", Kind.TICK, "Of each item that has past results.", "Show facilities"
    )
    return Task(
        title=f"Open round {len(shown.closed) + 1} of {shown.exam}",
        groups=[
            Group([judges.starting([judge.judge for judge in shown.judges]), due_input(), facility])
        ],
        run=lambda bank, values: bank.gate.change(
            panels.open_round, shown.exam, values["people"], values["due"], values["facility"]
        ),
        button="Open the round",
        back=back,
        then=lambda _: back,
    )


@task(pages, "/close")
def close() -> Task:
    exam, back = needed("exam"), at("panels.panel")
    without = Input("without", Kind.TICK, label="Leave out any judge who has not finished")
    return Task(
        title=f"Close the round of {exam}",
        intro="Its ratings become the exam's, and the judges can no longer see the paper.",
        groups=[Group([without])],
        run=lambda bank, values: bank.gate.change(panels.close_round, exam, values["without"]),
        button="Close the round",
        back=back,
        then=lambda _: back,
    )
