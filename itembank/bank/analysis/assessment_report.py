"""Gathering what an assessment's board, and its candidates, are shown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.analysis.board_report import report_on
from itembank.bank.analysis.feedback import feedback_on, only_of
from itembank.bank.assessments.grid import grid_of
from itembank.bank.assessments.reader import AwardsReader
from itembank.bank.decisions.describing import classification
from itembank.bank.decisions.record import marks_behind
from itembank.domain.assessment import Component, ComponentRound
from itembank.domain.round import FIRST_SIT
from itembank.options import AssessmentChoice, File, Reading
from itembank.results.report import AssessmentFeedback, AssessmentReport, ComponentReport
from itembank.store.transaction import Transaction


def assessment_report(
    tx: Transaction,
    which: AssessmentChoice,
    names: bool,
    groups: File | None,
    reading: Reading,
    brief: bool,
) -> AssessmentReport:
    reader = AwardsReader(tx, which)
    awards = reader.chosen()
    people = store.cohorts.candidates(tx, reader.cohort.id) if names else []
    pairs = zip(awards.assessment.rules.components, awards.inputs.rounds, strict=True)
    return AssessmentReport(
        results=grid_of(reader, awards, groups, reading),
        components=tuple(report for pair in pairs for report in _reports_on(reader, *pair, brief)),
        names={person.code: person.name for person in people if person.name},
    )


def _reports_on(
    reader: AwardsReader, component: Component, rounds: Sequence[ComponentRound], brief: bool
) -> Iterator[ComponentReport]:
    """Each form of the first sit has a report in full. The resits come after the last."""
    tx = reader.tx
    sat = [round for round in rounds if round.results]
    forms = [round for round in sat if round.number == FIRST_SIT] or sat[:1]
    resits = [look for round in sat[len(forms) :] for look in round.looks]
    for round in forms:
        first, *later = (*round.looks, *(resits if round is forms[-1] else []))
        papers = marks_behind(tx, first, answers=True, record=reader.rounds.record)
        yield ComponentReport(
            name=f"{component.name} ({first.exam})" if forms[1:] else component.name,
            first=report_on(tx, first, papers, brief),
            later=tuple(classification(tx, look) for look in later),
        )


def assessment_feedback(
    tx: Transaction, which: AssessmentChoice, comments: bool, by: str | None, only: str | None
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
        candidates=only_of(only, grid.candidates),
        papers=tuple(feedback_on(tx, look, comments, by) for look in awards.inputs.looks),
        notes=(*unpublished, *grid.notes),
    )
