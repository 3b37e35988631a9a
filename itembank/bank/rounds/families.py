"""What the rules say of a cohort's papers: which go together, and which resit or follow them up."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import combinations

from itembank import store
from itembank.bank.taken import taken_by
from itembank.domain.assessment import Component
from itembank.domain.round import Form, Round
from itembank.domain.sitting import Sitting
from itembank.errors import Conflict
from itembank.phrases import phrase
from itembank.store.transaction import Transaction


@dataclass(frozen=True)
class Family:
    """The exams of one component. Assessments that share a first sit share its rounds."""

    name: str
    first_forms: tuple[Form, ...]  # of which a candidate sits one
    resit_forms: tuple[Form, ...]
    follow_up_ids: frozenset[int]

    @property
    def forms(self) -> tuple[Form, ...]:
        return (*self.first_forms, *self.resit_forms)

    @property
    def first_exams(self) -> set[int]:
        return {exam_id for form in self.first_forms for exam_id in form}

    def form_with(self, exam_id: int) -> Form | None:
        return next((form for form in self.forms if exam_id in form), None)

    def includes(self, round: Round) -> bool:
        return any(map(round.is_of, self.forms))

    def is_a_resit_paper(self, exam_id: int) -> bool:
        return self.form_with(exam_id) not in (None, *self.first_forms)

    def role_of(self, exam_id: int) -> str | None:
        if exam_id in self.first_exams:
            return f"the first sit of {self.name}"
        if self.form_with(exam_id):
            return f"a resit of {self.name}"
        return f"the follow-up of {self.name}" if exam_id in self.follow_up_ids else None

    def shares_a_first_sit(self, other: "Family") -> bool:
        return not set(map(frozenset, self.first_forms)).isdisjoint(
            map(frozenset, other.first_forms)
        )


def families_of(tx: Transaction, cohort_id: int) -> list[Family]:
    """Return the components of the assessments that it takes, and what any others agree on."""
    taken = taken_by(tx, cohort_id)
    families: list[Family] = []
    for assessment in taken:
        for component in assessment.rules.components:
            new = _family(f"{component.name} in {assessment.name}", component)
            alike = [family for family in families if family.shares_a_first_sit(new)]
            families = [
                *(family for family in families if family not in alike),
                _joined([*alike, new]),
            ]
    named = {exam_id for assessment in taken for exam_id in assessment.rules.exam_ids}
    sittings = store.sittings.latest_by_origin(tx, cohort_id).values()
    begun = [
        _family(component.name, component)
        for assessment in store.assessments.current(tx)
        if (sat := assessment.rules.first_exams_in(sittings) - named)
        for component in assessment.rules.components
        if sat.intersection(component.every_exam)
    ]
    return [*families, *_agreed(begun, named)]


def _family(name: str, component: Component) -> Family:
    follow_up_ids = frozenset(filter(None, [component.follow_up]))
    return Family(name, component.forms, component.resit_forms, follow_up_ids)


def _agreed(begun: Sequence[Family], named: Set[int]) -> Iterator[Family]:
    """Until it is known which assessment a cohort takes, only what they all say can hold."""
    for family in begun:
        rivals = [other for other in begun if other.first_exams & family.first_exams]
        is_agreed = all(other.first_forms == family.first_forms for other in rivals)
        if family is rivals[0] and is_agreed and named.isdisjoint(family.first_exams):
            resits = (
                form
                for form in family.resit_forms
                if named.isdisjoint(form) and all(form in other.resit_forms for other in rivals)
            )
            follow_ups = family.follow_up_ids.intersection(*(o.follow_up_ids for o in rivals))
            yield replace(family, resit_forms=tuple(resits), follow_up_ids=follow_ups - named)


def refuse_two_roles(families: Sequence[Family], sittings: Iterable[Sitting]) -> None:
    """A resit or follow-up comes after one first sit, and is not a first sit itself."""
    for sitting in sittings:
        exam_id = sitting.keys.exam_id
        using = [family for family in families if family.role_of(exam_id)]
        for one, other in combinations(using, 2):
            are_firsts = {exam_id in family.first_exams for family in (one, other)}
            are_apart = one.first_exams.isdisjoint(other.first_exams)
            if are_firsts == {True, False} or are_apart:
                raise Conflict(
                    f"For cohort {sitting.cohort}, {sitting.exam} would be both "
                    f"{one.role_of(exam_id)} and {other.role_of(exam_id)}.",
                    remedy=phrase(
                        "Copy it with {add_exam() like}, and name the copy in the rules of one."
                    ),
                )


def _joined(families: Sequence[Family]) -> Family:
    return Family(
        families[0].name,
        _distinct(form for family in families for form in family.first_forms),
        _distinct(form for family in families for form in family.resit_forms),
        frozenset(exam_id for family in families for exam_id in family.follow_up_ids),
    )


def _distinct(forms: Iterable[Form]) -> tuple[Form, ...]:
    first_of: dict[frozenset[int], Form] = {}
    for form in forms:
        first_of.setdefault(frozenset(form), form)
    return tuple(first_of.values())
