"""Which assessments a cohort takes, where several of them have an exam in common."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from itembank import store
from itembank.domain.assessment import Assessment
from itembank.domain.exam_kind import ExamKind
from itembank.domain.sitting import Sitting
from itembank.store.transaction import Transaction


@dataclass(frozen=True)
class _Claim:
    """What speaks for a cohort's taking one assessment."""

    assessment: Assessment
    sat: set[int]  # of its first exams
    its_alone: set[int]  # those of them that no other course or year sits
    follows: set[int]
    is_published: bool

    @property
    def is_whole(self) -> bool:
        components = self.assessment.rules.components
        return all(any(self.sat.issuperset(form) for form in c.forms) for c in components)

    @property
    def stands(self) -> bool:
        return self.is_published or self.is_whole or bool(self.sat & self.its_alone)

    def gives_way_to(self, other: "_Claim") -> bool:
        """The same marks belong to only one year of an assessment: the later, if nothing says."""
        is_later = other.assessment.id in self.follows
        is_earlier = self.assessment.id in other.follows
        if self.is_published or not (is_later or is_earlier) or not self.sat <= other.sat:
            return False
        theirs = other.is_published, len(other.sat), other.is_whole, is_earlier
        return theirs > (False, len(self.sat), self.is_whole, is_later)


def _claims(tx: Transaction, sittings: Sequence[Sitting]) -> Iterator[_Claim]:
    """Yield those that stand for one cohort. An assessment within another takes nothing from it."""
    every, published = store.assessments.current(tx), store.assessments.latest_editions(tx)
    for_all_years = {s.keys.exam_id for s in sittings if s.kind is ExamKind.PROGRESS_TEST}
    for assessment in every:
        if not (sat := assessment.rules.first_exams_in(sittings)):
            continue
        firsts = assessment.rules.first_exams
        others = (other.rules.first_exams for other in every)
        claim = _Claim(
            assessment,
            sat,
            firsts.difference(for_all_years, *(exams for exams in others if exams - firsts)),
            {earlier.id for earlier in assessment.rules.followed_among(every)},
            (assessment.id, sittings[0].keys.cohort_id) in published,
        )
        if claim.stands:
            yield claim


def may_take(tx: Transaction, assessment: Assessment, sittings: Sequence[Sitting]) -> bool:
    """Return whether a cohort with these sittings can have results in it, if the user asks."""
    return any(claim.assessment.id == assessment.id for claim in _claims(tx, sittings))


def assessments_taken(tx: Transaction, sittings: Iterable[Sitting]) -> dict[int, list[Assessment]]:
    """Return those of each cohort that has any of these sittings, by its id."""
    by_cohort = defaultdict(list)
    for sitting in sittings:
        by_cohort[sitting.keys.cohort_id].append(sitting)
    taken = defaultdict(list)
    for cohort_id, theirs in by_cohort.items():
        claims = list(_claims(tx, theirs))
        taken[cohort_id] = [
            claim.assessment for claim in claims if not any(map(claim.gives_way_to, claims))
        ]
    return taken


def taken_by(tx: Transaction, cohort_id: int) -> list[Assessment]:
    """Marks that were withdrawn still say which it takes."""
    return assessments_taken(tx, store.sittings.latest_by_origin(tx, cohort_id).values())[cohort_id]


def cohorts_taking(
    assessment: Assessment, sittings: Iterable[Sitting], taken: Mapping[int, list[Assessment]]
) -> list[str]:
    """Return the cohorts that take an assessment, in the order of their first sittings of it."""
    cohorts = (
        sitting.cohort
        for sitting in sittings
        if assessment.rules.first_exams_in([sitting])
        and assessment in taken[sitting.keys.cohort_id]
    )
    return list(dict.fromkeys(cohorts))
