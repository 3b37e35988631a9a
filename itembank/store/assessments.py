"""Assessments: their rules, the board's decisions, and their editions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, insert, select

from itembank import __version__
from itembank.domain.assessment import (
    Assessment,
    Award,
    AwardInputs,
    Awards,
    ComponentRound,
    Entrant,
    LeftOut,
    Rules,
    Ruling,
)
from itembank.domain.edition import Publication
from itembank.domain.log import LoggedChange
from itembank.domain.names import unknown
from itembank.domain.outcomes import RoundResults
from itembank.domain.round import FIRST_SIT
from itembank.store import board, cohorts, editions, log, rounds, tables
from itembank.store.snapshots import AwardSnapshot, AwardsSnapshot, RulesSnapshot, decode, encode
from itembank.store.transaction import Transaction, remembered
from itembank.wording import fold

_ASSESSMENT, _RULES, _RULING = tables.assessment, tables.assessment_rules, tables.ruling
_EDITION, _PART, _AWARD = tables.assessment_edition, tables.assessment_part, tables.award
_VOID = tables.void_round


class AwardsHeading(NamedTuple):
    id: int
    assessment_id: int
    cohort_id: int
    edition: int
    log_id: int


def _load(tx: Transaction, *conditions: ColumnElement[bool]) -> list[Assessment]:
    query = select(_RULES, _ASSESSMENT.c.code).join(
        _ASSESSMENT, _ASSESSMENT.c.id == _RULES.c.assessment_id
    )
    rows = tx.rows(query.where(*conditions).order_by(_RULES.c.id))
    logged = log.by_ids(tx, [row.log_id for row in rows])
    return [
        Assessment(
            row.assessment_id,
            row.code,
            row.id,
            decode(row.snapshot, RulesSnapshot).rules,
            logged[row.log_id],
        )
        for row in rows
    ]


def every_version(tx: Transaction) -> list[Assessment]:
    return _load(tx)


@remembered
def current(tx: Transaction) -> list[Assessment]:
    return list({assessment.id: assessment for assessment in _load(tx)}.values())


def versions(tx: Transaction, name: str) -> list[Assessment]:
    """Oldest first."""
    return _load(tx, _ASSESSMENT.c.folded == fold(name))


def get(tx: Transaction, name: str) -> Assessment:
    if stored := versions(tx, name):
        return stored[-1]
    raise unknown("assessment", name, tx.values(select(_ASSESSMENT.c.code)))


def add(tx: Transaction, name: str, rules: Rules, logged: LoggedChange) -> Assessment:
    """New, or as the next version of its rules."""
    known = tx.value(select(_ASSESSMENT.c.id).filter_by(folded=fold(name)))
    assessment_id = known or tx.insert(_ASSESSMENT, code=name, folded=fold(name))
    snapshot = encode(RulesSnapshot(rules))
    tx.insert(_RULES, assessment_id=assessment_id, snapshot=snapshot, log_id=logged.id)
    return get(tx, name)


def rulings(
    tx: Transaction, assessment_id: int, cohort_id: int, as_of: int | None = None
) -> list[Ruling]:
    query = (
        select(_RULING, tables.candidate.c.code)
        .join(tables.candidate, tables.candidate.c.id == _RULING.c.candidate_id)
        .where(_RULING.c.assessment_id == assessment_id, tables.candidate.c.cohort_id == cohort_id)
    )
    rows = tx.rows(query.order_by(_RULING.c.id))
    logged = log.by_ids(tx, [row.log_id for row in rows])
    void_in = defaultdict(set)
    voids = select(_VOID).order_by(*_VOID.primary_key)
    for ruling_id, round_id in tx.rows_for(voids, _VOID.c.ruling_id, [row.id for row in rows]):
        void_in[ruling_id].add(round_id)
    return [
        Ruling(
            candidate=row.code,
            kind=row.kind,
            round_ids=frozenset(void_in[row.id]),
            component=row.component,
            outcome=row.outcome,
            logged=logged[row.log_id],
        )
        for row in rows
        if as_of is None or row.log_id <= as_of
    ]


def cohorts_ruled_on(tx: Transaction) -> list[tuple[int, int]]:
    """Return each assessment and cohort, by their ids, in which a board has made a decision."""
    pair = _RULING.c.assessment_id, tables.candidate.c.cohort_id
    return [tuple(row) for row in tx.rows(select(*pair).join(tables.candidate).distinct())]


def add_ruling(
    tx: Transaction, assessment_id: int, cohort_id: int, ruling: Ruling, logged: LoggedChange
) -> None:
    ruling_id = tx.insert(
        _RULING,
        assessment_id=assessment_id,
        candidate_id=cohorts.candidate_ids(tx, cohort_id)[ruling.candidate],
        kind=ruling.kind,
        component=ruling.component,
        outcome=ruling.outcome,
        log_id=logged.id,
    )
    tx.insert_rows(_VOID, ("ruling_id", "round_id"), ((ruling_id, n) for n in ruling.round_ids))


@remembered
def headings(tx: Transaction) -> list[AwardsHeading]:
    query = select(_EDITION.c.id, _RULES.c.assessment_id, _EDITION.c.cohort_id, _EDITION.c.edition)
    query = query.add_columns(_EDITION.c.log_id).join(_RULES, _RULES.c.id == _EDITION.c.rules_id)
    return [AwardsHeading(*row) for row in tx.rows(query.order_by(_EDITION.c.id))]


def editions_of(tx: Transaction, assessment_id: int, cohort_id: int) -> list[AwardsHeading]:
    wanted = assessment_id, cohort_id
    return [
        heading for heading in headings(tx) if (heading.assessment_id, heading.cohort_id) == wanted
    ]


def latest_editions(tx: Transaction) -> dict[tuple[int, int], AwardsHeading]:
    """Return the latest of each assessment for each cohort, by their ids."""
    return {(heading.assessment_id, heading.cohort_id): heading for heading in headings(tx)}


def _line(row: Any) -> tuple[Award, Entrant]:
    snapshot = decode(row.snapshot, AwardSnapshot)
    return replace(snapshot.award, candidate=row.code), snapshot.entrant


def _award(row: Any) -> Award:
    return _line(row)[0]


def _awards_where(tx: Transaction, *conditions: ColumnElement[bool]) -> Sequence[Any]:
    query = select(_AWARD, tables.candidate.c.code).join(
        tables.candidate, tables.candidate.c.id == _AWARD.c.candidate_id
    )
    return tx.rows(query.where(*conditions).order_by(_AWARD.c.edition_id, _AWARD.c.number))


def awards_of(tx: Transaction, candidate_id: int) -> dict[int, Award]:
    """Return the awards by the id of their edition."""
    rows = _awards_where(tx, _AWARD.c.candidate_id == candidate_id)
    return {row.edition_id: _award(row) for row in rows}


def columns_agree(tx: Transaction, edition_id: int) -> bool:
    """Whether the figures for people who read the bank in SQL are those of the snapshots."""
    return all(
        (row.outcome, row.overall, row.grade) == (award.outcome, award.overall, award.grade)
        for row in _awards_where(tx, _AWARD.c.edition_id == edition_id)
        for award in [_award(row)]
    )


class Part(NamedTuple):
    """The editions of one round of one component that an assessment's edition rests on."""

    component: int  # its place in the rules, from 1
    round: int  # its number
    form: int
    publication_id: int
    follow_up_id: int | None


def parts_of(tx: Transaction, edition_id: int) -> list[Part]:
    query = select(*(_PART.c[name] for name in Part._fields)).filter_by(edition_id=edition_id)
    return [Part(*row) for row in tx.rows(query.order_by(*_PART.primary_key))]


@remembered
def load(tx: Transaction, edition_id: int) -> Awards:
    (row,) = tx.rows(select(_EDITION).filter_by(id=edition_id))
    (assessment,) = _load(tx, _RULES.c.id == row.rules_id)
    snapshot = decode(row.snapshot, AwardsSnapshot)
    kept = board.kept_passes(tx, row.cohort_id, row.log_id)
    lines = list(map(_line, _awards_where(tx, _AWARD.c.edition_id == edition_id)))
    inputs = AwardInputs(
        assessment=assessment,
        cohort_id=row.cohort_id,
        rounds=_rounds_behind(tx, row, len(assessment.rules.components), snapshot),
        rulings=rulings(tx, assessment.id, row.cohort_id, row.log_id),
        entrants={award.candidate: entrant for award, entrant in lines},
        kept=kept.get(board.Scope(assessment_id=assessment.id), frozenset()),
        left_out=LeftOut(waiting=snapshot.waiting, follow_ups=snapshot.unused_follow_ups),
        rules_version=snapshot.rules_version,
    )
    return Awards(
        inputs=inputs,
        boundaries=snapshot.boundaries,
        candidates=tuple(award for award, _ in lines),
        publication=Publication(row.edition, row.program_version, log.by_id(tx, row.log_id)),
    )


def _rounds_behind(
    tx: Transaction, edition: Any, components: int, snapshot: AwardsSnapshot
) -> list[list[ComponentRound]]:
    by_component: list[list[ComponentRound]] = [[] for _ in range(components)]
    for place, form, round_id, lineage in snapshot.unsat_first_rounds:
        first = ComponentRound(
            id=round_id, number=FIRST_SIT, form=form, lineage=frozenset(lineage), results=None
        )
        by_component[place - 1].append(first)
    lineages = {round.id: round.lineage for round in rounds.of_cohort(tx, edition.cohort_id)}
    round_of = {
        heading.id: heading.round_id for heading in editions.headings(tx, edition.cohort_id)
    }
    for part in parts_of(tx, edition.id):
        second = editions.load(tx, part.follow_up_id) if part.follow_up_id else None
        round_id = round_of[part.publication_id]
        by_component[part.component - 1].append(
            ComponentRound(
                id=round_id,
                number=part.round,
                form=part.form,
                lineage=lineages[round_id],
                results=RoundResults(editions.load(tx, part.publication_id), second),
            )
        )
    return [sorted(rounds, key=lambda round: (round.number, round.form)) for rounds in by_component]


def publish(
    tx: Transaction, awards: Awards, parts: Sequence[Part], logged: LoggedChange
) -> Publication:
    """Publish the awards as their next edition, which rests on these editions of their rounds."""
    inputs = awards.inputs
    edition = len(editions_of(tx, awards.assessment.id, inputs.cohort_id)) + 1
    unsat = tuple(
        (place, round.form, round.id, tuple(sorted(round.lineage)))
        for place, rounds in enumerate(inputs.rounds, 1)
        for round in rounds
        if round.results is None
    )
    left_out = inputs.left_out
    edition_id = tx.insert(
        _EDITION,
        rules_id=awards.assessment.rules_id,
        cohort_id=inputs.cohort_id,
        edition=edition,
        program_version=__version__,
        snapshot=encode(
            AwardsSnapshot(
                awards.boundaries,
                unsat,
                left_out.waiting,
                left_out.follow_ups,
                inputs.rules_version,
            )
        ),
        log_id=logged.id,
    )
    tx.insert_rows(_PART, ("edition_id", *Part._fields), ((edition_id, *part) for part in parts))
    ids = cohorts.candidate_ids(tx, inputs.cohort_id)
    lines = [
        {
            "edition_id": edition_id,
            "number": number,
            "candidate_id": ids[award.candidate],
            "outcome": award.outcome,
            "overall": award.overall,
            "grade": award.grade,
            "snapshot": encode(
                AwardSnapshot(replace(award, candidate=""), inputs.entrants[award.candidate])
            ),
        }
        for number, award in enumerate(awards.candidates, 1)
    ]
    tx.change(insert(_AWARD), lines)
    return Publication(edition, __version__, logged)
