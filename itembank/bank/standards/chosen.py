"""A standard that is chosen before the sitting, and takes its figure when the marks come in."""

from collections.abc import Iterator
from dataclasses import replace

from itembank import store
from itembank.bank.standards.computing import gather
from itembank.bank.standards.method import Context
from itembank.bank.standards.terms import terms_of
from itembank.domain.exam import Paper
from itembank.domain.log import LoggedChange
from itembank.domain.standard import Choice
from itembank.errors import Conflict, ItembankError, NoAnswer, NotFound
from itembank.phrases import joined, phrase
from itembank.results.common import Signed
from itembank.results.standards import ChosenStandard
from itembank.store.transaction import Transaction
from itembank.wording import percent


def take_figure(tx: Transaction, paper: Paper, logged: LoggedChange) -> Iterator[str]:
    """After each import until the results are published, since marks may come site by site."""
    choice = store.standards.chosen(tx, paper.exam_id)
    own = store.sittings.of_exam(tx, paper.exam_id)
    if choice is None or any(store.editions.is_published(tx, sitting) for sitting in own):
        return
    old = store.standards.find(tx, paper.exam_id)
    try:
        basis = gather(Context(tx, paper, choice.settings, own))
        terms = replace(terms_of(tx, paper, basis, after_marks=False), chosen=choice.logged.id)
    except (NoAnswer, Conflict, NotFound) as cause:
        if old is None:
            yield _awaited(paper, cause)
        return
    if old is None or old.terms != terms:
        store.standards.add(tx, paper.exam_id, terms, basis.inputs, basis.sources, logged)
        method, figure = choice.settings.method, percent(terms.pass_mark)
        yield f"The standard that was chosen ({method}) takes its figure from these: {figure}."


def _awaited(paper: Paper, cause: ItembankError) -> str:
    return joined(" ", f"The standard of {paper.exam} has no figure yet.", cause.headline)


def _obstacle(tx: Transaction, paper: Paper, choice: Choice) -> ItembankError | None:
    own = store.sittings.of_exam(tx, paper.exam_id)
    try:
        terms_of(tx, paper, gather(Context(tx, paper, choice.settings, own)), after_marks=False)
    except (NoAnswer, Conflict, NotFound) as cause:
        return cause
    return None


def need_figure(tx: Transaction, paper: Paper) -> None:
    """For marks that were to be classified as soon as they were stored."""
    choice = store.standards.chosen(tx, paper.exam_id)
    waiting = choice and store.standards.find(tx, paper.exam_id) is None
    if choice and waiting and (cause := _obstacle(tx, paper, choice)):
        raise NoAnswer(
            _awaited(paper, cause),
            remedy=phrase(
                "Nothing was stored. To store these marks meanwhile, use {add_cohort()}."
            ),
        )


def describe_choice(tx: Transaction, paper: Paper, choice: Choice) -> ChosenStandard:
    logged = choice.logged
    sat = store.sittings.of_exam(tx, paper.exam_id)
    cause = _obstacle(tx, paper, choice) if sat else None
    return ChosenStandard(
        exam=paper.exam,
        method=choice.settings.method,
        settings=choice.settings,
        signed=Signed(by=logged.author, at=logged.when, reason=logged.reason),
        notes=(cause.headline,) if cause else (),
    )
