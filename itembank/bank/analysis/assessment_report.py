"""Gathering what an assessment's board, and its candidates, are shown."""

from dataclasses import replace

from itembank import store
from itembank.bank.analysis.board_report import report_on
from itembank.bank.analysis.feedback import feedback_on
from itembank.bank.assessments.grid import grid_of
from itembank.bank.assessments.reader import AwardsReader
from itembank.bank.decisions.describing import classification
from itembank.options import AssessmentChoice, File, Reading
from itembank.results.report import AssessmentFeedback, AssessmentReport, ComponentReport
from itembank.store.transaction import Transaction


def assessment_report(
    tx: Transaction, which: AssessmentChoice, names: bool, groups: File | None, reading: Reading
) -> AssessmentReport:
    reader = AwardsReader(tx, which)
    awards = reader.chosen()
    looks = ([look for round in rounds for look in round.looks] for rounds in awards.inputs.rounds)
    people = store.cohorts.candidates(tx, reader.cohort.id) if names else []
    return AssessmentReport(
        results=grid_of(reader, awards, groups, reading),
        components=tuple(
            ComponentReport(
                name=component.name,
                first=report_on(tx, own[0]),
                later=tuple(classification(tx, look) for look in own[1:]),
            )
            for component, own in zip(awards.assessment.rules.components, looks, strict=True)
            if own
        ),
        names={person.code: person.name for person in people if person.name},
    )


def assessment_feedback(
    tx: Transaction, which: AssessmentChoice, comments: bool, by: str | None
) -> AssessmentFeedback:
    reader = AwardsReader(tx, which)
    awards = reader.chosen()
    grid = grid_of(reader, awards, None, Reading())
    unpublished = (
        [] if grid.edition else ["These results are not published, so each file says provisional."]
    )
    return AssessmentFeedback(
        assessment=grid.assessment,
        cohort=grid.cohort,
        edition=grid.edition.number if grid.edition else None,
        rules=replace(grid.rules, signed=replace(grid.rules.signed, reason=None)),
        candidates=grid.candidates,
        papers=tuple(feedback_on(tx, look, comments, by) for look in awards.inputs.looks),
        notes=(*unpublished, *grid.notes),
    )
