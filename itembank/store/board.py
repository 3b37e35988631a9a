"""What a board has settled when publishing: the passes that it kept, and the checks it accepted."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, select, update

from itembank.domain.checks import FailedCheck
from itembank.domain.log import LoggedChange
from itembank.store import cohorts, tables
from itembank.store.transaction import Transaction

_KEPT, _ACCEPTANCE, _CANDIDATE = tables.kept_pass, tables.acceptance, tables.candidate


class Scope(NamedTuple):
    """Where a pass was published: in a round, or else in an assessment."""

    round_id: int | None = None
    assessment_id: int | None = None


def kept_passes(
    tx: Transaction, cohort_id: int, as_of: int | None = None
) -> dict[Scope, frozenset[str]]:
    """Return the candidates whose pass is kept now, or was at a moment."""
    query = select(_KEPT.c.round_id, _KEPT.c.assessment_id, _CANDIDATE.c.code).join(_CANDIDATE)
    standing: ColumnElement[bool] = _KEPT.c.ended_log_id.is_(None)
    if as_of is not None:
        standing = (standing | (_KEPT.c.ended_log_id > as_of)) & (_KEPT.c.log_id <= as_of)
    kept: dict[Scope, frozenset[str]] = {}
    query = query.where(_CANDIDATE.c.cohort_id == cohort_id, standing).order_by(_KEPT.c.id)
    for round_id, assessment_id, code in tx.rows(query):
        scope = Scope(round_id, assessment_id)
        kept[scope] = kept.get(scope, frozenset()) | {code}
    return kept


def set_kept_passes(
    tx: Transaction, cohort_id: int, scope: Scope, kept: Set[str], logged: LoggedChange
) -> None:
    before = kept_passes(tx, cohort_id).get(scope, frozenset())
    if before == kept:
        return
    ids = cohorts.candidate_ids(tx, cohort_id)
    ending = update(_KEPT).filter_by(
        **scope._asdict(), candidate_id=bindparam("who"), ended_log_id=None
    )
    tx.change(ending.values(ended_log_id=logged.id), [{"who": ids[code]} for code in before - kept])
    rows = ((ids[code], *scope, logged.id) for code in sorted(kept - before))
    tx.insert_rows(_KEPT, ("candidate_id", *Scope._fields, "log_id"), rows)


def accepted_checks(tx: Transaction, cohort_id: int) -> set[FailedCheck]:
    query = select(_ACCEPTANCE, _CANDIDATE.c.code.label("candidate")).outerjoin(_CANDIDATE)
    query = query.where(_ACCEPTANCE.c.cohort_id == cohort_id).order_by(_ACCEPTANCE.c.id)
    return {
        FailedCheck(
            code=row.code,
            subject=row.subject,
            round_id=row.round_id,
            assessment_id=row.assessment_id,
            candidate=row.candidate,
        )
        for row in tx.rows(query)
    }


def accept(
    tx: Transaction, cohort_id: int, checks: Iterable[FailedCheck], logged: LoggedChange
) -> None:
    ids = cohorts.candidate_ids(tx, cohort_id)
    rows = [
        (
            *(cohort_id, str(check.code), check.subject, check.round_id, check.assessment_id),
            *(None if check.candidate is None else ids[check.candidate], logged.id),
        )
        for check in checks
    ]
    columns = (
        "cohort_id",
        "code",
        "subject",
        "round_id",
        "assessment_id",
        "candidate_id",
        "log_id",
    )
    tx.insert_rows(_ACCEPTANCE, columns, rows)


def codes_accepted(tx: Transaction) -> list[tuple[int, str]]:
    """Return each entry of the log that accepted a check, with the check's code."""
    query = select(_ACCEPTANCE.c.log_id, _ACCEPTANCE.c.code).distinct()
    return [(n, str(code)) for n, code in tx.rows(query.order_by(*query.selected_columns))]
