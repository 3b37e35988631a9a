"""Published results. An edition is written once and never changed."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import func, select

from itembank import __version__
from itembank.domain.decision import CandidateResult, Decision, NoResult, Outcome
from itembank.domain.edition import CohortResults, PaperFindings, Publication
from itembank.domain.log import LoggedChange
from itembank.domain.round import Look
from itembank.domain.sitting import Sitting
from itembank.domain.standard import StoredStandard
from itembank.store import cohorts, log, sittings, standards, tables
from itembank.store.snapshots import EditionSnapshot, decode, encode
from itembank.store.transaction import Query, Transaction, remembered

_PUBLICATION, _PAPER = tables.publication, tables.publication_paper
_RESULT, _ROUND = tables.published_result, tables.publication_round
_ORIGIN = func.coalesce(tables.sitting.c.origin_id, tables.sitting.c.id)
_FIGURES = (
    "outcome",
    "marks",
    "score",
    "theta",
    "sem",
    "p_value",
    "p_rasch",
    "p_exact",
    "p_competent",
    "passed",
    "decision",
    "stations_passed",
    "restored_marks",
    "own_pass_marks",
    "pass_kept",
)


class EditionHeading(NamedTuple):
    id: int
    log_id: int
    edition: int
    round_id: int
    look: Look
    sitting_ids: tuple[int, ...]
    standard_ids: tuple[int, ...]


class PublishedLine(NamedTuple):
    """What one edition says of one candidate."""

    edition: int
    outcome: str
    marks: float | None
    decision: Decision | None


def is_published(tx: Transaction, sitting: Sitting) -> bool:
    """Return whether any edition has this sitting, or marks that it has since replaced."""
    papers = select(_PAPER.c.publication_id).join(tables.sitting)
    return tx.value(papers.where(_ORIGIN.in_([sitting.keys.origin_id]))) is not None


def _applying(standard: StoredStandard, sittings: Sequence[Sitting]) -> Query:
    return (
        select(_PAPER.c.number, _PUBLICATION.c.snapshot, _PUBLICATION.c.log_id)
        .join(_PUBLICATION, _PUBLICATION.c.id == _PAPER.c.publication_id)
        .where(
            _PAPER.c.standard_id == standard.id, _PAPER.c.sitting_id.in_([s.id for s in sittings])
        )
        .order_by(_PUBLICATION.c.id)
    )


def _paper_findings(row: Any) -> PaperFindings:
    return decode(row.snapshot, EditionSnapshot).findings.papers[row.number - 1]


def last_findings(
    tx: Transaction, standard: StoredStandard, sittings: Sequence[Sitting]
) -> PaperFindings | None:
    """Return those of the latest edition that applied this standard to one of these sittings."""
    query = _applying(standard, sittings).order_by(None).order_by(_PUBLICATION.c.id.desc())
    return next(map(_paper_findings, tx.rows(query.limit(1))), None)


def under_standards_in_force(tx: Transaction, papers: Sequence[Sitting]) -> Iterator[CohortResults]:
    """Yield the first looks at just these papers whose standards have not since been replaced."""
    cohort_id = papers[0].keys.cohort_id
    in_force = standards.ids_in_force(tx, cohort_id)
    wanted = {(paper.id, in_force.get(paper.keys.exam_id)) for paper in papers}
    for heading in headings(tx, cohort_id):
        applied = set(zip(heading.sitting_ids, heading.standard_ids, strict=True))
        if heading.look is Look.FIRST and applied == wanted:
            yield load(tx, heading.id)


def first_published(tx: Transaction, sitting: Sitting) -> int | None:
    """The moment at which these very marks were first published."""
    if sitting.stored is None:
        return None
    of_sitting = select(_PAPER.c.publication_id).filter_by(sitting_id=sitting.id)
    return tx.value(
        select(func.min(_PUBLICATION.c.log_id)).where(_PUBLICATION.c.id.in_(of_sitting))
    )


def under_earlier_rules(
    tx: Transaction, standard: StoredStandard, sitting: Sitting, up_to: int
) -> list[int]:
    """Return the moments at which the rules, up to a version, applied a standard to a sitting."""
    if sitting.stored is None:
        return []
    query = _applying(standard, [sitting]).with_only_columns(_PUBLICATION.c.log_id)
    query = query.join(_ROUND, _ROUND.c.publication_id == _PUBLICATION.c.id)
    return tx.values(query.where(_ROUND.c.rules_version <= up_to))


@remembered
def headings(tx: Transaction, cohort_id: int | None = None) -> list[EditionHeading]:
    """Return every edition, or those of one cohort, oldest first."""
    columns = _PUBLICATION.c.id, _PUBLICATION.c.log_id, _PUBLICATION.c.edition
    query = (
        select(
            *columns, _ROUND.c.round_id, _ROUND.c.look, _PAPER.c.sitting_id, _PAPER.c.standard_id
        )
        .join_from(_PUBLICATION, _ROUND)
        .join(_PAPER, _PAPER.c.publication_id == _PUBLICATION.c.id)
        .order_by(_PUBLICATION.c.id, _PAPER.c.number)
    )
    if cohort_id is not None:
        query = query.join(tables.round).where(tables.round.c.cohort_id == cohort_id)
    editions = []
    for (*edition, look), rows in groupby(tx.rows(query), lambda row: row[:5]):
        sitting_ids, standard_ids = zip(*(row[5:] for row in rows), strict=True)
        editions.append(EditionHeading._make([*edition, Look(look), sitting_ids, standard_ids]))
    return editions


def lines_for(tx: Transaction, candidate_id: int, sitting: Sitting) -> list[PublishedLine]:
    of_sitting = select(_PAPER.c.publication_id).filter_by(sitting_id=sitting.id)
    query = (
        select(_PUBLICATION.c.edition, _RESULT.c.outcome, _RESULT.c.marks, _RESULT.c.decision)
        .join(_RESULT, _RESULT.c.publication_id == _PUBLICATION.c.id)
        .where(_PUBLICATION.c.id.in_(of_sitting), _RESULT.c.candidate_id == candidate_id)
        .order_by(_PUBLICATION.c.id)
    )
    return [PublishedLine(*row) for row in tx.rows(query)]


@remembered
def load(tx: Transaction, publication_id: int) -> CohortResults:
    query = select(_PUBLICATION, _ROUND.c.rules_version).join(_ROUND)
    (row,) = tx.rows(query.where(_PUBLICATION.c.id == publication_id))
    papers = tx.rows(
        select(_PAPER).filter_by(publication_id=publication_id).order_by(_PAPER.c.number)
    )
    lines = tx.rows(
        select(_RESULT, tables.candidate.c.code)
        .join(tables.candidate, tables.candidate.c.id == _RESULT.c.candidate_id)
        .where(_RESULT.c.publication_id == publication_id)
        .order_by(_RESULT.c.number)
    )
    return CohortResults(
        sittings=sittings.by_ids(tx, [paper.sitting_id for paper in papers]),
        standards=[standards.by_id(tx, paper.standard_id) for paper in papers],
        findings=decode(row.snapshot, EditionSnapshot).findings,
        candidates=tuple(_candidate(line) for line in lines if line.marks is not None),
        absent=tuple(line.code for line in lines if line.outcome == NoResult.ABSENT),
        set_aside=tuple(line.code for line in lines if line.outcome == NoResult.SET_ASIDE),
        publication=Publication(row.edition, row.program_version, log.by_id(tx, row.log_id)),
        rules_version=row.rules_version,
    )


def _candidate(line: Any) -> CandidateResult:
    return CandidateResult(
        candidate=line.code,
        marks=line.marks,
        score=line.score,
        theta=line.theta,
        sem=line.sem,
        p_value=line.p_value,
        p_rasch=line.p_rasch,
        p_exact=line.p_exact,
        p_competent=line.p_competent,
        passed=line.passed,
        decision=line.decision,
        outcome=Outcome(line.outcome),
        stations_passed=line.stations_passed,
        restored_marks=line.restored_marks or 0.0,
        own_pass_marks=line.own_pass_marks,
        pass_kept=bool(line.pass_kept),
    )


def add(
    tx: Transaction, results: CohortResults, round_id: int, edition: int, logged: LoggedChange
) -> None:
    """Publish one look at a round."""
    publication_id = tx.insert(
        _PUBLICATION,
        edition=edition,
        program_version=__version__,
        snapshot=encode(EditionSnapshot(results.findings)),
        log_id=logged.id,
    )
    look = Look.SECOND if results.findings.second_look else Look.FIRST
    of_round = publication_id, round_id, int(look), results.rules_version
    tx.insert_rows(_ROUND, ("publication_id", "round_id", "look", "rules_version"), [of_round])
    papers = enumerate(zip(results.sittings, results.standards, strict=True), 1)
    tx.insert_rows(
        _PAPER,
        ("publication_id", "number", "sitting_id", "standard_id"),
        ((publication_id, n, sitting.id, standard.id) for n, (sitting, standard) in papers),
    )
    ids = cohorts.candidate_ids(tx, results.sittings[0].keys.cohort_id)
    figures = attrgetter(*_FIGURES)
    no_figures = (None,) * (len(_FIGURES) - 1)
    lines = [(ids[line.candidate], *figures(line)) for line in results.candidates]
    lines += [(ids[code], NoResult.ABSENT, *no_figures) for code in results.absent]
    lines += [(ids[code], NoResult.SET_ASIDE, *no_figures) for code in results.set_aside]
    tx.insert_rows(
        _RESULT,
        ("publication_id", "number", "candidate_id", *_FIGURES),
        ((publication_id, number, *line) for number, line in enumerate(lines, 1)),
    )
