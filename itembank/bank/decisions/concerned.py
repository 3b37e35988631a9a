"""Whom the reason for an edition is about."""

from collections.abc import Mapping

from itembank import store
from itembank.domain.edition import CohortResults, Publication
from itembank.domain.log import LoggedChange
from itembank.store.transaction import Transaction

Lines = Mapping[str, object]  # what an edition says of each candidate


def lines_of(results: CohortResults) -> Lines:
    without_result = dict.fromkeys((*results.absent, *results.set_aside))
    return without_result | {line.candidate: line for line in results.candidates}


def tie_edition(
    tx: Transaction,
    logged: LoggedChange,
    cohort_id: int,
    lines: Lines,
    earlier_lines: Lines,
    earlier: Publication | None,
) -> None:
    """Tie it to those who are singled out since the last edition, or else to everyone."""
    concerned = {
        code
        for code in {*lines, *earlier_lines}
        if lines.get(code, 0) != earlier_lines.get(code, 0)
    }
    if earlier:
        concerned |= store.log.concerned_since(tx, cohort_id, earlier.logged.id)
    store.log.tie(tx, logged, cohort_id, concerned or lines)
