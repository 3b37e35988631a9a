"""What the rules say of a cohort's papers: which go together, and which resit or follow them up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from itembank import store
from itembank.bank.taken import assessments_taken
from itembank.domain.round import Form, Round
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

    def form_with(self, exam_id: int) -> Form | None:
        return next((form for form in self.forms if exam_id in form), None)

    def includes(self, round: Round) -> bool:
        return any(map(round.is_of, self.forms))

    def is_a_resit_paper(self, exam_id: int) -> bool:
        return self.form_with(exam_id) not in (None, *self.first_forms)

    def shares_a_first_sit(self, other: "Family") -> bool:
        return not set(map(frozenset, self.first_forms)).isdisjoint(
            map(frozenset, other.first_forms)
        )


def families_of(tx: Transaction, cohort_id: int) -> list[Family]:
    """Return the components of the assessments that it takes, and any other that it has begun."""
    sittings = store.sittings.latest_by_origin(tx, cohort_id).values()
    first_sits = [sitting for sitting in sittings if not sitting.resit]
    taken = assessments_taken(tx, first_sits)[cohort_id]
    families: list[Family] = []
    for assessment in store.assessments.current(tx):
        sat = assessment.rules.first_exams_in(first_sits)
        for component in assessment.rules.components:
            if assessment not in taken and sat.isdisjoint(component.every_exam):
                continue
            new = Family(
                f"{component.name} in {assessment.name}",
                component.forms,
                component.resit_forms,
                frozenset(filter(None, [component.follow_up])),
            )
            alike = [family for family in families if family.shares_a_first_sit(new)]
            families = [
                *(family for family in families if family not in alike),
                _joined([*alike, new]),
            ]
    return families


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
