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


class FollowUp(NamedTuple):
    paper: Sitting
    deferred: list[str]


def occasions(sittings: Sequence[Sitting], component: Component) -> Occasions:
    """`sittings` are one cohort's."""

    def of(exam_id: int | None, resit: bool | None = None) -> list[Sitting]:
        return [s for s in sittings if s.keys.exam_id == exam_id and resit in (None, s.resit)]

    series = [
        [of(exam_id, False) for exam_id in component.exams],
        [of(exam_id, True) for exam_id in component.exams],
        [of(exam_id) for exam_id in component.resits],
    ]
    first, *resits = map(_sat_together, series)
    later = sorted((each for own in resits for each in own), key=lambda papers: papers[-1].period)
    complete = [*first, *later]
    used = {sitting.id for papers in complete for sitting in papers}
    partial = [s for own in series for each in own for s in each if s.id not in used]
    return Occasions(complete, of(component.follow_up), partial)


def _sat_together(by_exam: Sequence[Sequence[Sitting]]) -> list[list[Sitting]]:
    """A sitting of each exam, wherever they are each other's nearest in date."""
    if not (by_exam and all(by_exam)):
        return []

    def nearest(to: Sitting) -> list[Sitting]:
        return [min(own, key=lambda s: (s.period.days_from(to.period), s != to)) for own in by_exam]

    return [
        papers
        for papers in map(nearest, by_exam[0])
        if all(nearest(each)[0] == papers[0] for each in papers)
    ]


def cohort_sittings(tx: Transaction, cohort_id: int) -> list[Sitting]:
    return [each for each in store.sittings.of_cohort(tx, cohort_id) if not each.counts_only]


def rounds_of(tx: Transaction, found: Occasions, settle: Settle) -> Iterator[Round]:
    rounds = [_as_they_stand(tx, papers, [], settle) for papers in found.complete]
    follow_ups = follow_ups_of(tx, rounds, found.follow_ups)
    for papers, results, then in zip(found.complete, rounds, follow_ups, strict=True):
        if then:
            yield Round(results, _as_they_stand(tx, [*papers, then.paper], then.deferred, settle))
        else:
            yield Round(results)


def follow_ups_of(
    tx: Transaction, rounds: Sequence[CohortResults], papers: Sequence[Sitting]
) -> list[FollowUp | None]:
    """For each round. A candidate's follow-up completes the latest attempt that deferred them."""
    found: list[FollowUp | None] = [None] * len(rounds)
    for paper in papers:
        sat = set(store.sittings.marked(tx, paper).responses.candidates)
        taken: set[str] = set()
        for number in _rounds_before(paper, rounds):
            everyone = (c for c in rounds[number].candidates if c.outcome is Outcome.DEFERRED)
            deferred = [c.candidate for c in everyone if c.candidate not in taken]
            if found[number] is None and sat.intersection(deferred):
                found[number] = FollowUp(paper, deferred)
            taken.update(deferred)
    return found


def _rounds_before(paper: Sitting, rounds: Sequence[CohortResults]) -> list[int]:
    """The latest first. Where the dates cannot tell, a paper that is no resit follows no resit."""
    began = [min(sitting.period for sitting in each.sittings) for each in rounds]
    numbers = [n for n in reversed(range(len(rounds))) if not began[n].is_after(paper.period)]
    doubtful = [n for n in numbers if n and began[n].overlaps(paper.period) and not paper.resit]
    return sorted(numbers, key=lambda n: n in doubtful)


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


def gaps_in(component: Component, found: Occasions, rounds: Sequence[Round]) -> Iterator[str]:
    if found.partial:
        yield (
            f"{listing(found.partial)} does not count yet: an attempt at {component.name} needs "
            "all of its papers."
        )
    elif not found.complete:
        yield f"{component.name} has not been sat."
    used = {each.follow_up.sittings[-1].keys.origin_id for each in rounds if each.follow_up}
    if unused := [paper for paper in found.follow_ups if paper.keys.origin_id not in used]:
        yield (
            f"{listing(unused)} does not count: no earlier round of {component.name} that is still "
            "without a follow-up deferred anyone who sat it."
        )
