"""Assessments: their rules, the board's decisions, and their editions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, insert, select

from itembank import __version__
from itembank.domain.assessment import Assessment, Award, Awards, Round, Rules, Ruling
from itembank.domain.edition import Publication
from itembank.domain.log import LoggedChange
from itembank.domain.names import unknown
from itembank.store import cohorts, editions, log, sittings, tables
from itembank.store.snapshots import AwardSnapshot, AwardsSnapshot, RulesSnapshot, decode, encode
from itembank.store.transaction import Transaction
from itembank.wording import fold

_ASSESSMENT, _RULES, _RULING = tables.assessment, tables.assessment_rules, tables.ruling
_EDITION, _PART, _AWARD = tables.assessment_edition, tables.assessment_part, tables.award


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


def current(tx: Transaction) -> list[Assessment]:
    return list({each.id: each for each in _load(tx)}.values())


def versions(tx: Transaction, name: str) -> list[Assessment]:
    """Oldest first."""
    return _load(tx, _ASSESSMENT.c.folded == fold(name))


def get(tx: Transaction, name: str) -> Assessment:
    if found := versions(tx, name):
        return found[-1]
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
    papers = defaultdict(list)
    voided = [row for row in rows if row.sitting_id]
    found = sittings.by_ids(tx, [row.sitting_id for row in voided])
    for row, sitting in zip(voided, found, strict=True):
        papers[row.log_id].append(sitting)
    return [
        Ruling(
            candidate=row.code,
            kind=row.kind,
            papers=papers[log_id],
            outcome=row.outcome,
            logged=logged[log_id],
        )
        for log_id, row in {row.log_id: row for row in rows}.items()
        if as_of is None or log_id <= as_of
    ]


def cohorts_ruled_on(tx: Transaction) -> list[tuple[int, int]]:
    """Return each assessment and cohort, by their ids, in which a board has made a decision."""
    pair = _RULING.c.assessment_id, tables.candidate.c.cohort_id
    return [tuple(row) for row in tx.rows(select(*pair).join(tables.candidate).distinct())]


def add_ruling(tx: Transaction, awards: Awards, ruling: Ruling, logged: LoggedChange) -> None:
    candidate_id = cohorts.candidate_ids(tx, awards.cohort_id)[ruling.candidate]
    for sitting_id in [paper.id for paper in ruling.papers] or (None,):
        tx.insert(
            _RULING,
            assessment_id=awards.assessment.id,
            candidate_id=candidate_id,
            kind=ruling.kind,
            sitting_id=sitting_id,
            outcome=ruling.outcome,
            log_id=logged.id,
        )


def headings(tx: Transaction) -> list[AwardsHeading]:
    query = select(_EDITION.c.id, _RULES.c.assessment_id, _EDITION.c.cohort_id, _EDITION.c.edition)
    query = query.add_columns(_EDITION.c.log_id).join(_RULES, _RULES.c.id == _EDITION.c.rules_id)
    return [AwardsHeading(*row) for row in tx.rows(query.order_by(_EDITION.c.id))]


def editions_of(tx: Transaction, assessment_id: int, cohort_id: int) -> list[AwardsHeading]:
    wanted = assessment_id, cohort_id
    return [each for each in headings(tx) if (each.assessment_id, each.cohort_id) == wanted]


def _award(row: Any) -> Award:
    return replace(decode(row.snapshot, AwardSnapshot).award, candidate=row.code)


def _awards_where(tx: Transaction, *conditions: ColumnElement[bool]) -> Sequence[Any]:
    query = select(_AWARD, tables.candidate.c.code).join(
        tables.candidate, tables.candidate.c.id == _AWARD.c.candidate_id
    )
    return tx.rows(query.where(*conditions).order_by(_AWARD.c.edition_id, _AWARD.c.number))


def awards_of(tx: Transaction, candidate_id: int) -> dict[int, Award]:
    """By the id of the edition."""
    rows = _awards_where(tx, _AWARD.c.candidate_id == candidate_id)
    return {row.edition_id: _award(row) for row in rows}


def columns_agree(tx: Transaction, edition_id: int) -> bool:
    """Whether the figures for people who read the bank in SQL are those of the snapshots."""
    return all(
        (row.outcome, row.overall, row.grade) == (award.outcome, award.overall, award.grade)
        for row in _awards_where(tx, _AWARD.c.edition_id == edition_id)
        for award in [_award(row)]
    )


def load(tx: Transaction, edition_id: int) -> Awards:
    (row,) = tx.rows(select(_EDITION).filter_by(id=edition_id))
    (assessment,) = _load(tx, _RULES.c.id == row.rules_id)
    rounds: list[list[Round]] = [[] for _ in assessment.rules.components]
    parts = (
        select(_PART).filter_by(edition_id=edition_id).order_by(_PART.c.component, _PART.c.round)
    )
    for part in tx.rows(parts):
        follow_up = editions.load(tx, part.follow_up_id) if part.follow_up_id else None
        rounds[part.component - 1].append(Round(editions.load(tx, part.publication_id), follow_up))
    return Awards(
        assessment=assessment,
        cohort_id=row.cohort_id,
        rounds=rounds,
        rulings=rulings(tx, assessment.id, row.cohort_id, row.log_id),
        boundaries=decode(row.snapshot, AwardsSnapshot).boundaries,
        candidates=tuple(map(_award, _awards_where(tx, _AWARD.c.edition_id == edition_id))),
        publication=Publication(row.edition, row.program_version, log.by_id(tx, row.log_id)),
    )


def publish(tx: Transaction, awards: Awards, logged: LoggedChange) -> Publication:
    """As the next edition, with an edition of each round that has none as it stands."""
    edition = len(editions_of(tx, awards.assessment.id, awards.cohort_id)) + 1
    edition_id = tx.insert(
        _EDITION,
        rules_id=awards.assessment.rules_id,
        cohort_id=awards.cohort_id,
        edition=edition,
        program_version=__version__,
        snapshot=encode(AwardsSnapshot(awards.boundaries)),
        log_id=logged.id,
    )
    for results in awards.parts:
        if results.publication is None:
            editions.add(tx, results, logged)
    parts = [
        {
            "edition_id": edition_id,
            "component": component,
            "round": number,
            "publication_id": editions.of_papers(tx, each.results.sittings)[-1],
            "follow_up_id": each.follow_up and editions.of_papers(tx, each.follow_up.sittings)[-1],
        }
        for component, own in enumerate(awards.rounds, 1)
        for number, each in enumerate(own, 1)
    ]
    tx.change(insert(_PART), parts)
    ids = cohorts.candidate_ids(tx, awards.cohort_id)
    lines = [
        {
            "edition_id": edition_id,
            "number": number,
            "candidate_id": ids[award.candidate],
            "outcome": award.outcome,
            "overall": award.overall,
            "grade": award.grade,
            "snapshot": encode(AwardSnapshot(replace(award, candidate=""))),
        }
        for number, award in enumerate(awards.candidates, 1)
    ]
    tx.change(insert(_AWARD), lines)
    return Publication(edition, __version__, logged)
