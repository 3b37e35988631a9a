"""Gathering what an assessment's board, and its candidates, are shown."""

from dataclasses import replace

from itembank import store
from itembank.bank.analysis.board_report import report_on
from itembank.bank.analysis.feedback import feedback_on
from itembank.bank.assessments.grid import grid_of, standing_awards
from itembank.bank.decisions.describing import classification
from itembank.options import AssessmentChoice, File, Reading
from itembank.results.report import AssessmentFeedback, AssessmentReport, ComponentReport
from itembank.store.transaction import Transaction


def assessment_report(
    tx: Transaction, which: AssessmentChoice, names: bool, groups: File | None, reading: Reading
) -> AssessmentReport:
    awards = standing_awards(tx, which)
    grid = grid_of(tx, awards, which, groups, reading)
    pairs = zip(awards.assessment.rules.components, awards.rounds, strict=True)
    people = store.cohorts.candidates(tx, awards.cohort_id) if names else []
    return AssessmentReport(
        results=grid,
        components=tuple(
            ComponentReport(
                name=component.name,
                first=report_on(tx, rounds[0].results),
                later=tuple(
                    classification(tx, part)
                    for sat in rounds
                    for part in sat.parts
                    if part is not rounds[0].results
                ),
            )
            for component, rounds in pairs
            if rounds
        ),
        names={person.code: person.name for person in people if person.name},
    )


def assessment_feedback(
    tx: Transaction, which: AssessmentChoice, comments: bool, by: str | None
) -> AssessmentFeedback:
    awards = standing_awards(tx, which)
    grid = grid_of(tx, awards, which, None, Reading())
    unpublished = (
        [] if grid.edition else ["These results are not published, so each file says provisional."]
    )
    return AssessmentFeedback(
        assessment=grid.assessment,
        cohort=grid.cohort,
        edition=grid.edition.number if grid.edition else None,
        rules=replace(grid.rules, signed=replace(grid.rules.signed, reason=None)),
        candidates=grid.candidates,
        papers=tuple(feedback_on(tx, part, comments, by) for part in awards.parts),
        notes=(*unpublished, *grid.notes),
    )
