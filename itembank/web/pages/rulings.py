"""One candidate in an assessment, and what the board decides about them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue

from itembank.bank.facade import Bank
from itembank.options import Reading
from itembank.reports.document import Answer, Heading, Tile
from itembank.reports.glossary import tone_of
from itembank.reports.views import assessments as views
from itembank.results.assessments import AssessmentResults, CandidateAward
from itembank.results.common import Result
from itembank.web.inputs import Group, Input, Kind, Mistake, Values
from itembank.web.pages.assessments import (
    chosen_cohort,
    chosen_edition,
    cohort_and_edition,
    is_the_latest,
    page_of,
)
from itembank.web.pages.shared import PRIVATE, UPLOADING, reading_group
from itembank.web.showing import Link, Page, change, show
from itembank.web.tasks import Preview, Task, task
from itembank.web.visit import address, bank, given, needed
from itembank.wording import marks, percent, scaled, term

pages = Blueprint("rulings", __name__, url_prefix="/assessments")


def _answer(result: AssessmentResults, award: CandidateAward) -> Answer:
    outcome = term(award.outcome)
    tiles = [
        Tile(
            outcome.capitalize(),
            "by the board" if award.board_decided else "by the rules",
            tone_of(outcome),
        )
    ]
    if award.overall is not None:
        tiles.append(Tile(scaled(award.overall, result.rules.decimals), "overall"))
    if award.grade and result.rules.grades:
        tiles.append(Tile(award.grade, "grade"))
    if award.chance_wrong is not None:
        tiles.append(Tile(percent(award.chance_wrong, 0), "chance that it is wrong"))
    reasons = "".join(f"{reason}. " for reason in award.reasons)
    return Answer(f"{reasons}Next step: {views.NEXT_STEPS[award.next_step]}.", tiles)


def _voiding(component: str, attempt: int) -> str:
    return f"void {attempt} {component}"


@pages.get("/candidate")
def candidate() -> ResponseReturnValue:
    result = bank().results(*chosen_cohort(), candidate=needed("candidate"), **chosen_edition())
    (award,) = result.candidates
    where, person = {"candidate": award.candidate}, {"id": award.candidate, "cohort": result.cohort}
    letter = Link("Their feedback letter", page_of("assessments.feedback", **where))
    page = Page(
        title=f"Candidate {award.candidate}",
        subtitle=cohort_and_edition(result),
        actions=[
            change("Record the board's decision", page_of("rulings.decide", **where), main=True),
            *[letter] * is_the_latest(),
            Link("Over the years", address("people.person", person)),
            Link(
                "Appeal file", address("people.appeal", person | {"assessment": result.assessment})
            ),
        ],
        answer=_answer(result, award),
        blocks=[Heading("From marks to result"), *views.working(result.rules, award)],
        notes=result.notes,
    )
    return show(
        page,
        "candidate.html",
        award=award,
        decimals=result.rules.decimals,
        has_stations=any(
            a.min_stations for component in award.components for a in component.each_attempt
        ),
        void=lambda *attempt: page_of("rulings.decide", **where, decision=_voiding(*attempt)),
    )


def _open_to_the_board(award: CandidateAward) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield each decision's value in the form, its words, and what `Bank.decide` takes for it."""
    for component in award.components:
        for number, attempt in enumerate(component.each_attempt, 1):
            if not (attempt.void or attempt.earlier_cohort):
                earned = "absent" if attempt.marks is None else term(attempt.outcome)
                if attempt.marks is not None and attempt.scaled is not None:
                    earned = f"{marks(attempt.marks)} of {marks(attempt.total_marks or 0)}"
                words = f"{component.name}: make attempt {number} void ({earned})"
                yield (
                    _voiding(component.name, number),
                    words,
                    {"void": component.name, "attempt": number},
                )
        if component.name in award.pending:
            yield (
                f"reject {component.name}",
                f"{component.name}: reject their mitigation",
                {"reject": component.name},
            )
        else:
            words = f"{component.name}: their mitigation is pending"
            yield f"pending {component.name}", words, {"pending": component.name}
    for outcome in ("pass", "fail", "deferred"):
        if outcome != award.outcome or award.pass_kept:
            yield outcome, f"Whatever the rules say: {term(outcome)}", {"outcome": outcome}
    yield "undo", "Undo the board's latest decision on them", {"undo": True}


@task(pages, "/decide")
def decide() -> Task:
    which, code = chosen_cohort(), needed("candidate")
    (award,) = bank().results(*which, candidate=code, draft=True).candidates
    decisions = list(_open_to_the_board(award))
    choice = Input(
        "decision",
        Kind.CHOICE,
        "An attempt that is void does not count, as when mitigation is upheld.",
        choices={value: words for value, words, _ in decisions},
        required=True,
    )
    requests = {value: request for value, _, request in decisions}

    def run(bank: Bank, values: Values) -> Result:
        if values["decision"] not in requests:
            raise Mistake(choice, "is no longer open to the board. Choose again.")
        return bank.decide(*which, code, reason=values["reason"], **requests[values["decision"]])

    everyone = page_of("assessments.results")
    return Task(
        title=f"The board's decision on candidate {code}",
        groups=[Group([choice.starting(given("decision")), replace(PRIVATE, required=True)])],
        run=run,
        button="Record the decision",
        preview=Preview.NEEDED,
        back=page_of("rulings.candidate", candidate=code),
        then=lambda _: everyone,
    )


@task(pages, "/decisions")
def decide_many() -> Task:
    which, grid = chosen_cohort(), page_of("assessments.results")
    columns = (
        "The columns are candidate, decision, component, attempt and reason. A decision is "
        "pending, upheld or rejected for mitigation, or pass, fail, awaiting follow-up or undo."
    )
    table = Input("file", Kind.TABLE, columns, "Decisions", required=True)
    return Task(
        title="The board's decisions, from a table",
        groups=[Group([table, PRIVATE]), reading_group()],
        run=lambda bank, values: bank.decide_file(
            *which, values["file"], reason=values["reason"], **values.keywords(Reading)
        ),
        steps=UPLOADING,
        button="Record the decisions",
        preview=Preview.NEEDED,
        back=grid,
        then=lambda _: grid,
    )
