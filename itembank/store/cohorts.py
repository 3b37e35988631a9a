"""Cohorts and their candidates."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select, update

from itembank.domain.cohort import ERASED, Candidate, Cohort
from itembank.domain.names import unknown
from itembank.store import tables
from itembank.store.transaction import Query, Transaction
from itembank.wording import fold

_COHORT, _CANDIDATE = tables.cohort, tables.candidate


class Identity(NamedTuple):
    """Who a file says that a candidate is."""

    code: str
    name: str | None
    person: str | None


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
            row.id, Cohort(row.cohort_id, row.cohort), row.code, row.name, row.person, row.erased
        )
        for row in rows
    ]


def candidates(tx: Transaction, cohort_id: int) -> list[Candidate]:
    return _built(tx.rows(_candidates().where(_CANDIDATE.c.cohort_id == cohort_id)))


def everyone(tx: Transaction) -> list[Candidate]:
    return _built(tx.rows(_candidates()))


def erased_counts(tx: Transaction) -> dict[int, int]:
    """Return how many candidates have been erased, by the id of their cohort."""
    query = select(_CANDIDATE.c.cohort_id, func.count()).where(_CANDIDATE.c.erased)
    return dict(tx.rows(query.group_by(_CANDIDATE.c.cohort_id)))


def candidates_with_codes(tx: Transaction, codes: Iterable[str]) -> list[Candidate]:
    """In any cohort."""
    return _built(tx.rows_for(_candidates(), _CANDIDATE.c.code, codes))


def candidates_who_are(tx: Transaction, persons: Iterable[str]) -> list[Candidate]:
    return _built(tx.rows_for(_candidates(), _CANDIDATE.c.person, persons))


def candidate_ids(tx: Transaction, cohort_id: int) -> dict[str, int]:
    query = select(_CANDIDATE.c.code, _CANDIDATE.c.id).filter_by(cohort_id=cohort_id)
    return dict(tx.rows(query.order_by(_CANDIDATE.c.id)))


def enrol(tx: Transaction, cohort_id: int, people: Iterable[Identity]) -> None:
    """Add the new ones, and fill in what was not known of the others."""
    known = {candidate.code: candidate for candidate in candidates(tx, cohort_id)}
    new = []
    for given in people:
        old = known.get(given.code)
        if old is None:
            new.append((cohort_id, *given, False))
            continue
        name, person = old.name or given.name, old.person or given.person
        if (name, person) != (old.name, old.person):
            tx.change(update(_CANDIDATE).filter_by(id=old.id).values(name=name, person=person))
    tx.insert_rows(_CANDIDATE, ("cohort_id", "code", "name", "person", "erased"), new)


def erase(tx: Transaction, people: Iterable[Candidate]) -> None:
    statement = (
        update(_CANDIDATE)
        .where(_CANDIDATE.c.id == bindparam("candidate"))
        .values(code=bindparam("alias"), name=None, person=None, erased=True)
    )
    tx.change(statement, [{"candidate": each.id, "alias": f"{ERASED}{each.id}"} for each in people])


def names(tx: Transaction) -> list[str]:
    return tx.values(select(tables.cohort.c.code).order_by(tables.cohort.c.id))
