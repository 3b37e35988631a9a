"""A stored standard, with the pass mark that it has come to since the marks came in."""

from collections.abc import Iterator
from dataclasses import replace

from itembank import store
from itembank.bank.scale import attainable_totals
from itembank.bank.standards.describing import describe_standard
from itembank.bank.standards.governing import rule_in_words
from itembank.bank.standards.pass_mark import cut_for
from itembank.domain.edition import PassMarkSteps
from itembank.domain.marks import to_marks
from itembank.domain.standard import StoredStandard
from itembank.errors import Conflict, NoAnswer
from itembank.measure.decisions import lowest_passing
from itembank.results.standards import InForce, Standard
from itembank.store.transaction import Transaction
from itembank.wording import count, listing, marks, percent


def as_it_stands(tx: Transaction, standard: StoredStandard) -> Standard:
    shown = describe_standard(tx, standard)
    sittings = [s for s in store.sittings.of_exam(tx, standard.exam_id) if not s.counts_only]
    corrected = (c for each in sittings for c in store.corrections.of_sitting(tx, each))
    adjusted = any(correction.effects for correction in corrected)
    if not ((shown.provisional or adjusted) and sittings):
        return shown
    marked = store.sittings.marked(tx, min(sittings, key=lambda sitting: sitting.resit))
    try:
        marked.need_one_paper()
        cut = cut_for(tx, standard, marked)
    except (NoAnswer, Conflict):  # `classify` says why
        return shown
    totals = attainable_totals(tx, marked.paper, marked.kept)
    in_force = InForce(
        pass_mark=float(cut.pass_mark),
        interval=cut.estimate.interval,
        marks_to_pass=to_marks(lowest_passing(totals, cut.pass_mark)),
        total_marks=to_marks(marked.total_ticks),
        steps=tuple(steps_in_words(tx, standard, cut.steps[0])),
    )
    published = store.editions.first_findings(tx, standard, sittings) is not None
    shown = replace(shown, in_force=in_force, provisional=not published)
    if not standard.settings.add_sem:
        return shown
    # Such a standard has no figure of its own until the marks are in.
    return replace(
        shown,
        pass_mark=in_force.pass_mark,
        pass_mark_interval=in_force.interval,
        marks_to_pass=in_force.marks_to_pass,
        total_marks=in_force.total_marks,
    )


def steps_in_words(
    tx: Transaction, standard: StoredStandard, steps: PassMarkSteps
) -> Iterator[str]:
    settings = standard.settings
    if steps.adjusted is not None:
        yield f"From the marks as adjusted for examiners, it is {percent(steps.adjusted, 2)}."
    if steps.without_dropped is not None:
        without = [count(steps.dropped, "dropped item")] if steps.dropped else []
        if steps.credited:
            without.append("the items credited to everyone")
        yield (
            f"Without {listing(without)}, the same method and inputs give "
            f"{percent(steps.without_dropped, 2)}."
        )
    if rule := rule_in_words(tx, standard, steps):
        yield rule
    if steps.sem is not None and steps.with_sem is not None:
        yield (
            f"Adding {settings.add_sem:g} times the standard error of measurement "
            f"({marks(steps.sem)} marks) gives {percent(steps.with_sem, 2)}."
        )
    if steps.credited:
        credited = marks(to_marks(steps.credited))
        yield f"With the credited marks ({credited}) in full, it is {percent(steps.pass_mark, 2)}."
    elif settings.round and (steps.dropped or steps.governing or steps.adjusted or steps.sem):
        yield f"Rounding ({settings.round}) gives {percent(steps.pass_mark, 2)}."
    if steps.stations_predicted is not None:
        yield (
            "A candidate exactly on the pass mark is predicted to pass "
            f"{steps.stations_predicted:.2f} stations. Rounded down, that is the minimum."
        )
