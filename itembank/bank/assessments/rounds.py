"""The occasions on which a cohort sat each component, and their results."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from itembank import store
from itembank.bank.decisions.deciding import deferred_in
from itembank.bank.decisions.follow_up import recalled_by, still_at_stake
from itembank.bank.decisions.publish import next_edition
from itembank.bank.decisions.standing import changed_since, published_results
from itembank.domain.assessment import Component, Round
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


def occasions(tx: Transaction, sittings: Sequence[Sitting], component: Component) -> Occasions:
    """`sittings` are one cohort's."""

    def of(exam_id: int | None, resit: bool | None = None) -> list[Sitting]:
        return [s for s in sittings if s.keys.exam_id == exam_id and resit in (None, s.resit)]

    series = [
        [of(exam_id, False) for exam_id in component.exams],
        [of(exam_id, True) for exam_id in component.exams],
        [of(exam_id) for exam_id in component.resits],
    ]
    first, *resits = (_sat_together(tx, each) for each in series)
    later = sorted((each for own in resits for each in own), key=lambda papers: papers[-1].period)
    complete = [*first, *later]
    used = {sitting.id for papers in complete for sitting in papers}
    partial = [s for own in series for each in own for s in each if s.id not in used]
    return Occasions(complete, of(component.follow_up), partial)


def _sat_together(tx: Transaction, by_exam: Sequence[Sequence[Sitting]]) -> list[list[Sitting]]:
    """In order of date, as many runs as there can be that have one sitting of every exam.

    Of several such choices, that which leaves fewest people short of a paper, and then fewest days.
    """
    size, place = len(by_exam), {each.id: n for n, own in enumerate(by_exam) for each in own}
    sittings = sorted((each for own in by_exam for each in own), key=lambda each: each.period)

    @cache
    def entered(sitting: Sitting) -> set[int]:
        return store.responses.candidate_ids(tx, sitting)

    def cost(runs: list[list[Sitting]]) -> tuple[int, int]:
        rolls = [list(map(entered, run)) for run in runs]
        short = sum(len(set.union(*each) - set.intersection(*each)) for each in rolls)
        return short, sum(run[-1].period.days_from(run[0].period) for run in runs)

    @cache
    def best_from(start: int) -> list[list[Sitting]]:
        if start >= len(sittings):
            return []
        run, without = sittings[start : start + size], best_from(start + 1)
        if len({place[each.id] for each in run}) < size:
            return without
        with_it = [run, *best_from(start + size)]
        return with_it if len(with_it) > len(without) else min(with_it, without, key=cost)

    return [sorted(run, key=lambda each: place[each.id]) for run in best_from(0)]


def cohort_sittings(tx: Transaction, cohort_id: int) -> list[Sitting]:
    return [each for each in store.sittings.of_cohort(tx, cohort_id) if not each.counts_only]


def rounds_of(tx: Transaction, found: Occasions, settle: Settle) -> Iterator[Round]:
    rounds = [_as_they_stand(tx, papers, settle) for papers in found.complete]
    follow_ups = follow_ups_of(tx, rounds, found.follow_ups)
    for papers, first, then in zip(found.complete, rounds, follow_ups, strict=True):
        if then:
            both = _as_they_stand(tx, [*papers, then.paper], settle, first, then.deferred)
            yield Round(first, both)
        else:
            yield Round(first)


def follow_ups_of(
    tx: Transaction, rounds: Sequence[CohortResults], papers: Sequence[Sitting]
) -> list[FollowUp | None]:
    """For each round. A candidate's follow-up completes the latest attempt that deferred them."""
    found: list[FollowUp | None] = [None] * len(rounds)
    for paper in papers:
        sat = set(store.sittings.marked(tx, paper).responses.candidates)
        taken: set[str] = set()
        for number in _rounds_before(paper, rounds):
            published = published_results(tx, [*rounds[number].sittings, paper])
            deferred = [
                each for each in recalled_by(rounds[number], published) if each not in taken
            ]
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
    tx: Transaction,
    papers: Sequence[Sitting],
    settle: Settle,
    first: CohortResults | None = None,
    deferred: Sequence[str] = (),
) -> CohortResults:
    """The latest edition, unless it is behind the marks. With a follow-up, `first` deferred."""
    before = published_results(tx, papers)
    # An edition of the papers as one exam says nothing of them with a follow-up, nor the reverse.
    if before is None or bool(deferred_in(before)) != bool(deferred):
        return next_edition(tx, papers, None, deferred)
    others = set(deferred_in(before)) != set(deferred) - set(before.set_aside)
    if others or changed_since(tx, papers, before):
        return settle(still_at_stake(before, first), next_edition(tx, papers, before, deferred))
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
