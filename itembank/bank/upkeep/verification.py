"""Recomputing all that the bank has derived, and comparing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from math import isclose
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from itembank import store
from itembank.bank.assessments.awards import award
from itembank.bank.decisions.looks import take_look
from itembank.bank.decisions.record import marks_behind
from itembank.bank.sittings.counts import counts_of
from itembank.bank.standards.computing import basis_of, pass_mark_of
from itembank.domain.decision import CandidateResult
from itembank.domain.edition import CohortResults
from itembank.domain.outcomes import with_passes_kept
from itembank.domain.responses import Responses, fingerprint
from itembank.domain.round import Look
from itembank.domain.sitting import Sitting, SittingStatus
from itembank.errors import Damaged, ItembankError, Problem
from itembank.progress import tracked
from itembank.results.common import Verified
from itembank.store.assessments import AwardsHeading
from itembank.store.board import Scope
from itembank.store.editions import EditionHeading
from itembank.store.failures import RESTORE
from itembank.store.integrity import damage
from itembank.store.standards import StandardHeading
from itembank.store.transaction import Transaction
from itembank.wording import count, listing

T = TypeVar("T")

# What damaged rows can raise on their way through code that trusts them.
_UNREADABLE = (ItembankError, LookupError, ValueError, TypeError, ArithmeticError)


def verify(tx: Transaction) -> Verified:
    problems = [Problem(cause, "database") for cause in damage(tx)]
    if problems:
        raise _damaged(tx, problems)
    checks = ["The database's structure and references are intact."]

    def check_each(
        noun: str,
        claim: str,
        listed: Callable[[Transaction], Sequence[T]],
        check: Callable[[Transaction, T], Iterator[str]],
        key: Callable[[T], int],
    ) -> None:
        rows: Sequence[T] = []
        with _reading(f"the {noun}s", problems):
            rows = listed(tx)
        for row in tracked(rows, f"Checking each {noun}"):
            place = f"{noun} {key(row)}"
            with _reading(place, problems):
                problems.extend(Problem(cause, place) for cause in check(tx, row))
        checks.append(f"{count(len(rows), noun)}: {claim}.")

    with _reading("the items", problems):
        for version in store.items.with_broken_seals(tx):
            cause = f"the key, marks or text of its version {version.number} are not those stored."
            problems.append(Problem(cause, f"item {version.name}"))
    checks.append("The items' keys, marks and text are as they were stored.")
    by_id = attrgetter("id")
    check_each("sitting", "counts match responses", store.sittings.on_record, _sitting, by_id)
    check_each(
        "standard", "pass marks match their inputs", store.standards.headings, _standard, by_id
    )
    check_each(
        "publication", "results match their inputs", store.editions.headings, _edition, by_id
    )
    noun, claim = "published assessment", "awards match their components"
    check_each(noun, claim, store.assessments.headings, _awards, by_id)
    if problems:
        raise _damaged(tx, problems)
    return Verified(checks=tuple(checks))


def _damaged(tx: Transaction, problems: Sequence[Problem]) -> Damaged:
    headline = f"The bank {tx.database.name} is damaged: {count(len(problems), 'problem')}."
    return Damaged(headline, problems, RESTORE)


@contextmanager
def _reading(place: str, problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        cause = (
            error.headline if isinstance(error, ItembankError) else f"it cannot be read ({error})."
        )
        problems.append(Problem(cause, place))


def _same(stored: Sequence[object], computed: Sequence[object]) -> bool:
    def close(a: object, b: object) -> bool:
        if isinstance(a, float) and isinstance(b, float):
            return isclose(a, b, rel_tol=1e-6, abs_tol=1e-9)
        return a == b

    return stored == computed or (
        len(stored) == len(computed) and all(map(close, stored, computed))
    )


def _same_rows(stored: Sequence[tuple[Any, ...]], computed: Sequence[tuple[Any, ...]]) -> bool:
    return len(stored) == len(computed) and all(map(_same, sorted(stored), sorted(computed)))


def _sitting(tx: Transaction, sitting: Sitting) -> Iterator[str]:
    marked = store.sittings.marked(tx, sitting, answers=True)
    edited = []
    if isinstance(marked.imported, Responses):
        edited = store.responses.with_broken_seals(tx, sitting, marked.imported)
    if edited:
        yield (
            f"the marks or answers of candidate {listing(edited)} in {sitting} are not those that "
            "were imported."
        )
    elif fingerprint(marked.imported) != store.sittings.fingerprint_of(tx, sitting):
        yield f"the marks of {sitting} are not those that were imported."
    # The counts of a sitting that has left the history are no longer kept up.
    if sitting.status is not SittingStatus.CURRENT:
        return
    stored, computed = store.counts.of_sitting(tx, sitting), counts_of(tx, marked)
    agree = {
        "item_count": _same_rows(stored.items, computed.items),
        "mark_count": _same_rows(stored.marks, computed.marks),
        "score": _same_rows(stored.scores, computed.scores),
    }
    for table, agrees in agree.items():
        if not agrees:
            yield f"the table {table} does not match the responses of {sitting}."


def _standard(tx: Transaction, heading: StandardHeading) -> Iterator[str]:
    standard = store.standards.by_id(tx, heading.id)
    _, pass_mark = pass_mark_of(tx, basis_of(standard))
    stored = [standard.terms.pass_mark, heading.pass_mark]
    if not np.allclose(stored, float(pass_mark), rtol=0, atol=1e-9):
        yield f"the pass mark of {standard.exam} does not follow from its inputs."
    if heading.method != standard.settings.method:
        yield f"the method of {standard.exam} is not the one that set its pass mark."


def _edition(tx: Transaction, heading: EditionHeading) -> Iterator[str]:
    published = store.editions.load(tx, heading.id)
    papers = marks_behind(tx, published)
    referred = published.listed if heading.look is Look.SECOND else None
    again = take_look(
        tx, papers, published.standards, referred=referred, frozen=published, for_the_board=False
    )
    cohort_id = published.sittings[0].keys.cohort_id
    ruled = store.board.kept_passes(tx, cohort_id, heading.log_id).get(Scope(heading.round_id), ())
    kept = {line.candidate for line in published.candidates if line.pass_kept}
    again = with_passes_kept(again, kept.intersection(ruled))

    def headline(results: CohortResults) -> list[object]:
        check = results.findings.check
        without_result = sorted(results.absent + results.set_aside)
        return [
            check.pass_mark,
            check.marks_to_pass,
            check.total_marks,
            check.decisions,
            without_result,
        ]

    figures = attrgetter(*(field.name for field in fields(CandidateResult)))

    def lines(results: CohortResults) -> list[tuple[Any, ...]]:
        return list(map(figures, results.candidates))

    if not (
        _same(headline(published), headline(again)) and _same_rows(lines(published), lines(again))
    ):
        papers_named = replace(published.sittings[-1], exam=published.exam)
        yield (
            f"the published results of {papers_named} do not follow from their marks and standard."
        )


def _awards(tx: Transaction, heading: AwardsHeading) -> Iterator[str]:
    published = store.assessments.load(tx, heading.id)
    again = award(published.inputs, published.boundaries)
    # An erasure changes the order of the ids.
    if set(again.candidates) != set(published.candidates) or not store.assessments.columns_agree(
        tx, heading.id
    ):
        yield (
            f"edition {heading.edition} of {published.assessment.name} does not follow from its "
            "components, rules and decisions."
        )
