"""Whom the reason for an edition is about."""

from collections.abc import Collection, Mapping, Set

from itembank import store
from itembank.domain.edition import CohortResults, Publication
from itembank.domain.log import LoggedChange
from itembank.domain.outcomes import final_lines
from itembank.store.transaction import Transaction

Lines = Mapping[str, object]  # what an edition says of each candidate


def lines_of(looks: Collection[CohortResults]) -> Lines:
    without_result = (code for look in looks for code in (*look.absent, *look.set_aside))
    return dict.fromkeys(without_result) | final_lines(looks)


def tie_edition(
    tx: Transaction,
    logged: LoggedChange,
    cohort_id: int,
    lines: Lines,
    earlier_lines: Lines,
    earlier: Publication | None,
    queried: Set[str],
) -> None:
    """Tie it to those who are singled out since the last edition, or else to everyone."""
    concerned = {
        code
        for code in {*lines, *earlier_lines}
        if lines.get(code, 0) != earlier_lines.get(code, 0)
    }
    concerned |= queried
    if earlier:
        concerned |= store.log.concerned_since(tx, cohort_id, earlier.logged.id)
    store.log.tie(tx, logged, cohort_id, concerned or lines)
