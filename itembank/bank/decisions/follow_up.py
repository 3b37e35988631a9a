"""Who has a follow-up paper, when the results that deferred them may have changed since."""

from dataclasses import replace

from itembank.domain.decision import Outcome
from itembank.domain.edition import CohortResults


def recalled_by(first: CohortResults, published: CohortResults | None) -> list[str]:
    """The deferred. A result that is published with the follow-up outlasts a slip to a fail."""
    decided = {each.candidate for each in published.candidates} if published else set()
    minimum = first.findings.min_stations or 0
    return [
        each.candidate
        for each in first.candidates
        if each.outcome is Outcome.DEFERRED
        or (
            each.outcome is Outcome.FAIL
            and each.candidate in decided
            and (each.stations_passed or 0) >= minimum
        )
    ]


def recalled_again(first: CohortResults, published: CohortResults) -> list[str]:
    """For a next edition with the follow-up, which must have somebody in it."""
    now, before = recalled_by(first, published), [each.candidate for each in published.candidates]
    return now if set(now) & set(before) else [*before, *published.absent]


def still_at_stake(published: CohortResults, first: CohortResults | None) -> CohortResults:
    """Whoever now passes without the follow-up loses nothing by leaving its results."""
    passed = {c.candidate for c in first.candidates if c.outcome is Outcome.PASS} if first else ()
    staying = tuple(each for each in published.candidates if each.candidate not in passed)
    return replace(published, candidates=staying)
