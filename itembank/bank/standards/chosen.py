"""A standard that is chosen before the sitting, and takes its figure when the marks come in."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from itembank import store
from itembank.bank.standards.computing import gather
from itembank.bank.standards.method import Basis, Context
from itembank.bank.standards.terms import terms_of
from itembank.bank.standards.whose import standard_of
from itembank.domain.exam import Paper
from itembank.domain.log import LoggedChange
from itembank.domain.sitting import Sitting
from itembank.domain.standard import Choice, StandardTerms
from itembank.errors import BadOption, Conflict, ItembankError, NoAnswer, NotFound
from itembank.phrases import joined, phrase
from itembank.store.transaction import Transaction
from itembank.wording import percent

_OBSTACLES = (NoAnswer, Conflict, NotFound, BadOption)


def sittings_for(tx: Transaction, paper: Paper, cohort_id: int | None) -> list[Sitting]:
    """Return those that a standard is for: one cohort's, or with None all of the exam's."""
    every = store.sittings.of_exam(tx, paper.exam_id)
    return [sitting for sitting in every if cohort_id in (None, sitting.keys.cohort_id)]


def _figure(
    tx: Transaction, paper: Paper, choice: Choice, cohort_id: int | None
) -> tuple[Basis[Any], StandardTerms]:
    sittings = sittings_for(tx, paper, cohort_id)
    basis = gather(Context(tx, paper, choice.settings, sittings))
    # Only its first figure can be a change of standard.
    is_first = cohort_id not in store.standards.in_force(tx, paper.exam_id)
    after_marks = is_first and any(sitting.keys.log_id < choice.logged.id for sitting in sittings)
    terms = terms_of(tx, paper, basis, after_marks=after_marks)
    return basis, replace(terms, chosen=choice.logged.id)


def take_figure(
    tx: Transaction, paper: Paper, cohort_id: int | None, logged: LoggedChange
) -> Iterator[str]:
    """After each import until the results are published, since marks may come site by site."""
    if (choice := store.standards.chosen(tx, paper.exam_id)) is None:
        return
    cohort_id = cohort_id if choice.settings.per_cohort else None
    old = store.standards.in_force(tx, paper.exam_id).get(cohort_id)
    published = (store.editions.is_published(tx, s) for s in sittings_for(tx, paper, cohort_id))
    if old and (old.settings.for_cohort or any(published)):
        return
    try:
        basis, terms = _figure(tx, paper, choice, cohort_id)
    except _OBSTACLES as cause:
        if old is None or isinstance(cause, Conflict):
            yield _awaited(paper, _in_a_line(cause))
        return
    if old is None or replace(old.terms, after_marks=False) != terms:
        store.standards.add(
            tx, paper.exam_id, cohort_id, terms, basis.inputs, basis.sources, logged
        )
        method, figure = choice.settings.method, percent(terms.pass_mark)
        yield f"The standard that was chosen ({method}) takes its figure from these: {figure}."


def take_figures_after(tx: Transaction, sitting: Sitting, logged: LoggedChange) -> Iterator[str]:
    """Take each figure that these marks bear on: their own exam's, and that of its resit papers."""
    exam_id, cohort_id = sitting.keys.exam_id, sitting.keys.cohort_id
    if not (waiting := store.standards.exams_waiting(tx)):
        return
    paper = store.exams.paper(tx, exam_id)
    if not sitting.resit or all(other.resit for other in sittings_for(tx, paper, None)):
        yield from take_figure(tx, paper, cohort_id, logged)
    resits = (other for other in store.sittings.of_cohort(tx, cohort_id) if other.resit)
    for other_id in sorted(
        waiting.intersection(resit.keys.exam_id for resit in resits) - {exam_id}
    ):
        if store.standards.find(tx, other_id, cohort_id) is None:
            yield from take_figure(tx, store.exams.paper(tx, other_id), cohort_id, logged)


def _awaited(paper: Paper, cause: str) -> str:
    return joined(" ", f"The standard of {paper.exam} has no figure for these marks.", cause)


def _in_a_line(cause: ItembankError) -> str:
    named = "; ".join(str(problem) for problem in cause.problems)
    return joined(" ", cause.headline, named and f"{named}.", cause.remedy)


def obstacle(tx: Transaction, paper: Paper, choice: Choice, sitting: Sitting) -> str | None:
    """Return why a sitting has no figure from the method that was chosen."""
    try:
        _figure(tx, paper, choice, sitting.keys.cohort_id if choice.settings.per_cohort else None)
    except _OBSTACLES as cause:
        return _in_a_line(cause)
    return None


def need_figure(tx: Transaction, paper: Paper, sitting: Sitting) -> None:
    """Refuse marks that were to be classified at once, if their standard can have no figure."""
    choice = store.standards.chosen(tx, paper.exam_id)
    if choice and not standard_of(tx, sitting) and (cause := obstacle(tx, paper, choice, sitting)):
        raise NoAnswer(
            _awaited(paper, cause),
            remedy=phrase(
                "Nothing was stored. To store these marks meanwhile, use {add_cohort()}."
            ),
        )
