"""What is stored of a standard, beside its inputs."""

from typing import Any

from itembank.bank.scale import attainable_totals
from itembank.bank.standards.computing import pass_mark_of
from itembank.bank.standards.equating import from_history_alone, mixed_levels
from itembank.bank.standards.method import Basis
from itembank.bank.standards.methods import method_named
from itembank.domain.exam import Paper
from itembank.domain.marks import to_marks
from itembank.domain.standard import STANDS_WITHIN, SourceRole, StandardTerms
from itembank.measure.decisions import lowest_passing
from itembank.store.transaction import Transaction


def terms_of(
    tx: Transaction, paper: Paper, basis: Basis[Any], *, after_marks: bool
) -> StandardTerms:
    found, pass_mark = pass_mark_of(tx, basis)
    return StandardTerms(
        settings=basis.settings,
        version_ids=tuple(paper.version_ids),
        maxima=tuple(paper.maxima.tolist()),
        pass_mark=float(pass_mark),
        se=found.se,
        interval=found.rounded_to(float(pass_mark)).interval,
        marks_to_pass=to_marks(lowest_passing(attainable_totals(tx, paper), pass_mark)),
        after_marks=after_marks,
        likely=_likely_to_govern(tx, paper, basis, found.value),
    )


def _likely_to_govern(
    tx: Transaction, paper: Paper, basis: Basis[Any], announced: float
) -> float | None:
    """Also refuses a history that pools different levels."""
    method = method_named(basis.settings.method)
    if method.with_history(basis.inputs) is None:
        return None
    past = [source.sitting for source in basis.with_role(SourceRole.HISTORY)]
    likely, levels = from_history_alone(tx, paper, past, basis.settings)
    if levels:
        raise mixed_levels(tx, levels)
    moves = likely is not None and abs(likely - announced) > STANDS_WITHIN
    return likely if moves and method.is_provisional(basis.settings) else None
