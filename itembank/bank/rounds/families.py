"""What the rules say of a cohort's papers: which go together, and which resit or follow them up."""

from dataclasses import dataclass

from itembank import store
from itembank.domain.round import Round
from itembank.store.transaction import Transaction

Form = tuple[int, ...]  # the ids of exams that are taken together


@dataclass(frozen=True)
class Family:
    """The exams of one component. Assessments that share its first sit share its rounds."""

    name: str
    first_sit: Form
    resit_forms: tuple[Form, ...]
    follow_up_ids: frozenset[int]

    @property
    def forms(self) -> tuple[Form, ...]:
        return (self.first_sit, *self.resit_forms)

    def form_with(self, exam_id: int) -> Form | None:
        return next((form for form in self.forms if exam_id in form), None)

    def includes(self, round: Round) -> bool:
        return any(set(form) == set(round.exam_ids) for form in self.forms)

    def is_a_resit_paper(self, exam_id: int) -> bool:
        return exam_id not in self.first_sit and self.form_with(exam_id) is not None


def families_of(tx: Transaction, cohort_id: int) -> list[Family]:
    """Return the components of each assessment of which the cohort has had a first sit."""
    sittings = store.sittings.latest_by_origin(tx, cohort_id).values()
    first_sat = {each.keys.exam_id for each in sittings if not (each.resit or each.counts_only)}
    families: dict[frozenset[int], Family] = {}
    for assessment in store.assessments.current(tx):
        components = assessment.rules.components
        if first_sat.isdisjoint(exam_id for each in components for exam_id in each.exams):
            continue
        for component in components:
            alone = Family(
                f"{component.name} in {assessment.name}", component.exams, (), frozenset()
            )
            known = families.get(frozenset(component.exams), alone)
            families[frozenset(component.exams)] = Family(
                known.name,
                known.first_sit,
                tuple(dict.fromkeys(filter(None, (*known.resit_forms, component.resits)))),
                known.follow_up_ids.union(filter(None, [component.follow_up])),
            )
    return list(families.values())
