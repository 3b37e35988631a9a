"""Which assessments a cohort takes, where several of them have an exam in common."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from itembank import store
from itembank.domain.assessment import Assessment
from itembank.domain.sitting import Sitting
from itembank.store.transaction import Transaction


@dataclass(frozen=True)
class _Claim:
    """What speaks for a cohort's taking one assessment."""

    assessment: Assessment
    sat: set[int]  # of its first exams
    follows: set[int]
    is_published: bool

    @property
    def is_whole(self) -> bool:
        components = self.assessment.rules.components
        return all(any(self.sat.issuperset(form) for form in c.forms) for c in components)

    def gives_way_to(self, other: "_Claim") -> bool:
        """The other must account for every exam that was sat here.

        A cohort's marks belong to one year of an assessment. An unrelated one, such as a prize for
        the written paper, can use them too, once the cohort has sat all of it.
        """
        if self.is_published or not self.sat <= other.sat:
            return False
        is_later, is_earlier = (
            other.assessment.id in self.follows,
            self.assessment.id in other.follows,
        )
        if not (is_later or is_earlier):
            return self.sat < other.sat and not self.is_whole
        return (other.is_published, len(other.sat), other.is_whole, is_earlier) > (
            False,
            len(self.sat),
            self.is_whole,
            is_later,
        )


def assessments_taken(tx: Transaction, sittings: Iterable[Sitting]) -> dict[int, list[Assessment]]:
    """Return those of each cohort that has any of these sittings, by its id."""
    by_cohort = defaultdict(list)
    for sitting in sittings:
        by_cohort[sitting.keys.cohort_id].append(sitting)
    every, published = store.assessments.current(tx), store.assessments.latest_editions(tx)
    follows = {one.id: {earlier.id for earlier in one.rules.followed_among(every)} for one in every}
    taken = defaultdict(list)
    for cohort_id, theirs in by_cohort.items():
        claims = [
            _Claim(assessment, sat, follows[assessment.id], (assessment.id, cohort_id) in published)
            for assessment in every
            if (sat := assessment.rules.first_exams_in(theirs))
        ]
        taken[cohort_id] = [
            claim.assessment for claim in claims if not any(map(claim.gives_way_to, claims))
        ]
    return taken


def cohorts_taking(
    assessment: Assessment, sittings: Iterable[Sitting], taken: Mapping[int, list[Assessment]]
) -> list[str]:
    """In the order of their first sittings of it."""
    cohorts = (
        sitting.cohort
        for sitting in sittings
        if assessment.rules.first_exams_in([sitting])
        and assessment in taken[sitting.keys.cohort_id]
    )
    return list(dict.fromkeys(cohorts))
