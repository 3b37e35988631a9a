"""Cohorts and their candidates."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import bindparam, func, select, update

from itembank.domain.cohort import Candidate, CandidateStatus, Cohort
from itembank.domain.names import unknown
from itembank.domain.sitting import SittingStatus
from itembank.store import tables
from itembank.store.transaction import Query, Transaction, remembered
from itembank.wording import fold

_COHORT, _CANDIDATE = tables.cohort, tables.candidate


def find(tx: Transaction, name: str) -> Cohort | None:
    rows = tx.rows(select(_COHORT.c.id, _COHORT.c.code).where(_COHORT.c.folded == fold(name)))
    return Cohort(*rows[0]) if rows else None


def get(tx: Transaction, name: str) -> Cohort:
    if cohort := find(tx, name):
        return cohort
    raise unknown("cohort", name, tx.values(select(_COHORT.c.code)))


def by_ids(tx: Transaction, ids: Iterable[int]) -> list[Cohort]:
    query = select(_COHORT.c.id, _COHORT.c.code).order_by(_COHORT.c.id)
    return [Cohort(*row) for row in tx.rows_for(query, _COHORT.c.id, ids)]


def add(tx: Transaction, name: str) -> Cohort:
    return Cohort(tx.insert(_COHORT, code=name, folded=fold(name)), name)


def _candidates() -> Query:
    query = select(_CANDIDATE, _COHORT.c.code.label("cohort"))
    return query.join(_COHORT, _COHORT.c.id == _CANDIDATE.c.cohort_id).order_by(_CANDIDATE.c.id)


def _built(rows: Iterable[Any]) -> list[Candidate]:
    return [
        Candidate(
            *(row.id, Cohort(row.cohort_id, row.cohort), row.code, row.name, row.person),
            *(row.erased, row.status, row.listed),
        )
        for row in rows
    ]


@remembered
def candidates(tx: Transaction, cohort_id: int) -> list[Candidate]:
    return _built(tx.rows(_candidates().where(_CANDIDATE.c.cohort_id == cohort_id)))


def everyone(tx: Transaction) -> list[Candidate]:
    return _built(tx.rows(_candidates()))


def erased_counts(tx: Transaction) -> dict[int, int]:
    """Return how many candidates have been erased, by the id of their cohort."""
    query = select(_CANDIDATE.c.cohort_id, func.count()).where(_CANDIDATE.c.erased)
    return dict(tx.rows(query.group_by(_CANDIDATE.c.cohort_id)))


def candidates_with_codes(tx: Transaction, codes: Iterable[str]) -> list[Candidate]:
    """Return the candidates with these exam numbers, in any cohort."""
    return _built(tx.rows_for(_candidates(), _CANDIDATE.c.code, codes))


def candidates_who_are(tx: Transaction, persons: Iterable[str | None]) -> list[Candidate]:
    """Return the candidates with these person ids, in any cohort."""
    wanted = sorted(set(filter(None, persons)))
    return _built(tx.rows_for(_candidates(), _CANDIDATE.c.person, wanted))


def person_ids(tx: Transaction) -> list[str]:
    query = select(_CANDIDATE.c.person).where(_CANDIDATE.c.person.is_not(None)).distinct()
    return tx.values(query.order_by(_CANDIDATE.c.person))


def shared_person_ids(tx: Transaction) -> list[str]:
    """Return those that stand beside several names, or twice in one cohort."""
    names, cohorts = (
        func.count(column.distinct()) for column in (_CANDIDATE.c.name, _CANDIDATE.c.cohort_id)
    )
    query = select(_CANDIDATE.c.person).where(_CANDIDATE.c.person.is_not(None))
    query = query.group_by(_CANDIDATE.c.person).having((names > 1) | (cohorts < func.count()))
    return tx.values(query.order_by(_CANDIDATE.c.person))


def taking_part(
    tx: Transaction, people: Sequence[Candidate], replaced_id: int | None = None
) -> list[Candidate]:
    """Leave out those whom only marks that were withdrawn, or are being replaced, brought in."""
    attendance, sitting = tables.attendance, tables.sitting
    query = select(attendance.c.candidate_id).join(sitting).distinct()
    query = query.where(sitting.c.status == SittingStatus.CURRENT, sitting.c.id != replaced_id)
    unlisted = [candidate.id for candidate in people if not candidate.listed]
    rows = tx.rows_for(
        query.order_by(attendance.c.candidate_id), attendance.c.candidate_id, unlisted
    )
    entered = {row.candidate_id for row in rows}
    return [candidate for candidate in people if candidate.listed or candidate.id in entered]


def candidate_ids(tx: Transaction, cohort_id: int) -> dict[str, int]:
    query = select(_CANDIDATE.c.code, _CANDIDATE.c.id).filter_by(cohort_id=cohort_id)
    return dict(tx.rows(query.order_by(_CANDIDATE.c.id)))


def codes_of(tx: Transaction, candidate_ids: Iterable[int]) -> dict[int, str]:
    query = select(_CANDIDATE.c.id, _CANDIDATE.c.code).order_by(_CANDIDATE.c.id)
    return dict(tx.rows_for(query, _CANDIDATE.c.id, candidate_ids))


def add_candidates(
    tx: Transaction, cohort_id: int, people: Sequence[tuple[str, str | None, str | None]]
) -> None:
    """Each is a number, a name and a person id."""
    rows = ((cohort_id, *person, False, str(CandidateStatus.ACTIVE), False) for person in people)
    columns = ("cohort_id", "code", "name", "person", "erased", "status", "listed")
    tx.insert_rows(_CANDIDATE, columns, rows)
    if people:
        tx.change(update(_COHORT).filter_by(id=cohort_id).values(erased=False))


def rewrite(tx: Transaction, people: Iterable[Candidate]) -> None:
    rows = [
        {
            "candidate": candidate.id,
            "code": candidate.code,
            "name": candidate.name,
            "person": candidate.link,
        }
        | {"erased": candidate.erased, "status": candidate.status, "listed": candidate.listed}
        for candidate in people
    ]
    tx.change(update(_CANDIDATE).where(_CANDIDATE.c.id == bindparam("candidate")), rows)


def mark_erased(tx: Transaction, cohort_id: int) -> None:
    tx.change(update(_COHORT).filter_by(id=cohort_id).values(erased=True))


def erased_as_a_whole(tx: Transaction) -> set[int]:
    return set(tx.values(select(_COHORT.c.id).where(_COHORT.c.erased).order_by(_COHORT.c.id)))


def names(tx: Transaction) -> list[str]:
    return tx.values(select(tables.cohort.c.code).order_by(tables.cohort.c.id))
