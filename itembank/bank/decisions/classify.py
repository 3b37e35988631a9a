"""Saying how sure each pass or fail is, for marks in the bank or in a file."""

from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.decisions.deciding import decide
from itembank.bank.decisions.describing import classification
from itembank.bank.decisions.standing import (
    changed_since,
    published_results,
    results_of,
    standing_results,
)
from itembank.bank.lookup import choose_papers, choose_sitting, need_one_cohort
from itembank.bank.sittings.importing.planning import plan_import
from itembank.bank.sittings.importing.storing import store_import
from itembank.bank.standards.chosen import need_figure
from itembank.domain.edition import CohortResults
from itembank.domain.sitting import Sitting
from itembank.errors import NotFound
from itembank.options import File, Importing, SittingChoice
from itembank.phrases import phrase
from itembank.results.sittings import Classification, ImportEffect
from itembank.store.transaction import Transaction


def classify(
    tx: Transaction, papers: Sequence[SittingChoice], edition: int | None
) -> Classification:
    sittings = choose_papers(tx, papers)
    results = results_of(tx, sittings, edition)
    shown = as_they_stand(tx, results, sittings, latest=edition is None)
    if len(sittings) == 1 and not results.publication and store.editions.covering(tx, sittings[0]):
        published_as = standing_results(tx, sittings[0]).exam
        note = f"This paper alone decides nothing: it was published as {published_as}."
        return replace(shown, notes=(note, *shown.notes))
    return shown


def as_they_stand(
    tx: Transaction, results: CohortResults, sittings: Sequence[Sitting], *, latest: bool
) -> Classification:
    """With a note if the latest edition is behind the bank."""
    shown = classification(tx, results)
    if latest and results.publication and changed_since(tx, sittings, results):
        note = "Its marks or its standard have changed since. To use them, publish a new edition."
        return replace(shown, notes=(*shown.notes, note))
    return shown


def classify_file(
    tx: Transaction, papers: Sequence[SittingChoice], files: Sequence[File], options: Importing
) -> Classification:
    """The file holds the last of the papers."""
    *earlier, last = papers
    if (exam := store.exams.find(tx, last.exam)) is None:
        raise NotFound(
            f"The bank has no exam {last.exam}, and so no standard to classify by.",
            remedy=phrase(
                "Create it with {add_cohort()} or {add_exam()}, and then use {set_standard()}."
            ),
        )
    paper = store.exams.paper(tx, exam.id)
    awaited = store.standards.chosen(tx, paper.exam_id) is not None
    if not awaited:
        store.standards.get(tx, paper)
    plan = plan_import(tx, last, files, options, today=True)
    others = [
        store.sittings.marked(tx, choose_sitting(tx, which), answers=True) for which in earlier
    ]
    # New marks are decided before the lock is taken. Those that supersede others are stored
    # first, or the old ones would pass for history; and so are those that a standard awaits.
    stored_first = awaited or plan.effect is ImportEffect.REPLACED
    marked = store_import(tx, plan) if stored_first else plan.on(paper)
    if awaited:
        need_figure(tx, paper)
    sittings = [each.sitting for each in (*others, marked)]
    need_one_cohort(sittings)
    results = published_results(tx, sittings) or decide(tx, [*others, marked])
    if not stored_first:
        store_import(tx, plan)
    return replace(as_they_stand(tx, results, sittings, latest=True), imported=plan.summary())
