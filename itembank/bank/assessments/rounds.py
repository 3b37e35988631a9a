"""The occasions on which a cohort sat each component, and their results."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from itembank import store
from itembank.bank.decisions.deciding import deferred_in
from itembank.bank.decisions.publish import next_edition
from itembank.bank.decisions.standing import changed_since, published_results
from itembank.domain.assessment import Component, Round
from itembank.domain.decision import Outcome
from itembank.domain.edition import CohortResults
from itembank.domain.sitting import Sitting
from itembank.store.transaction import Transaction
from itembank.wording import listing

# What becomes of the passes of a published round whose marks have changed since.
Settle = Callable[[CohortResults, CohortResults], CohortResults]


class Occasions(NamedTuple):
    complete: list[list[Sitting]]  # the papers of each round, in order of date
    follow_ups: list[Sitting]
    partial: list[Sitting]  # whose other papers have not been sat


def occasions(sittings: Sequence[Sitting], component: Component) -> Occasions:
    """`sittings` are one cohort's. The second resit of one paper goes with that of the others."""

    def of(exam_id: int | None, resit: bool | None = None) -> list[Sitting]:
        return [s for s in sittings if s.keys.exam_id == exam_id and resit in (None, s.resit)]

    series = [
        [of(exam_id, False) for exam_id in component.exams],
        [of(exam_id, True) for exam_id in component.exams],
        [of(exam_id) for exam_id in component.resits],
    ]
    first, *resits = ([list(papers) for papers in zip(*own, strict=False)] for own in series)
    later = sorted((each for own in resits for each in own), key=lambda papers: papers[-1].period)
    complete = [*first, *later]
    used = {sitting.id for papers in complete for sitting in papers}
    partial = [s for own in series for each in own for s in each if s.id not in used]
    return Occasions(complete, of(component.follow_up), partial)


def cohort_sittings(tx: Transaction, cohort_id: int) -> list[Sitting]:
    return [each for each in store.sittings.of_cohort(tx, cohort_id) if not each.counts_only]


def rounds_of(tx: Transaction, found: Occasions, settle: Settle) -> Iterator[Round]:
    """Each follow-up goes with the next round that deferred anyone."""
    follow_ups = iter(found.follow_ups)
    for papers in found.complete:
        results = _as_they_stand(tx, papers, [], settle)
        deferred = [c.candidate for c in results.candidates if c.outcome is Outcome.DEFERRED]
        if deferred and (paper := next(follow_ups, None)):
            yield Round(results, _as_they_stand(tx, [*papers, paper], deferred, settle))
        else:
            yield Round(results)


def _as_they_stand(
    tx: Transaction, papers: Sequence[Sitting], deferred: Sequence[str], settle: Settle
) -> CohortResults:
    """The latest edition, unless it is behind the marks."""
    before = published_results(tx, papers)
    if before is None:
        return next_edition(tx, papers, None, deferred)
    if set(deferred_in(before)) != set(deferred) - set(before.set_aside):
        return next_edition(tx, papers, None, deferred)
    if changed_since(tx, papers, before):
        return settle(before, next_edition(tx, papers, before, deferred))
    return before


def gaps_in(component: Component, found: Occasions) -> Iterator[str]:
    if found.partial:
        yield (
            f"{listing(found.partial)} does not count yet: an attempt at {component.name} needs "
            "all of its papers."
        )
    elif not found.complete:
        yield f"{component.name} has not been sat."
