"""Showing an exam's stored standard, or setting one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.items.status import unusable_notes
from itembank.bank.standards.chosen import describe_choice
from itembank.bank.standards.computing import ThinHistory, gather, thin_history
from itembank.bank.standards.defaults import chosen_options, given_options, with_defaults
from itembank.bank.standards.describing import only_some_history
from itembank.bank.standards.in_force import as_it_stands
from itembank.bank.standards.method import Context
from itembank.bank.standards.methods import method_named
from itembank.bank.standards.terms import terms_of
from itembank.domain.correction import CorrectionKind, in_force
from itembank.domain.exam import Paper
from itembank.domain.sitting import Sitting
from itembank.domain.standard import (
    Choice,
    Settings,
    StoredStandard,
)
from itembank.errors import BadOption, Conflict, NeedsReason, Problem, need_reason
from itembank.options import StandardSettings
from itembank.phrases import Field, Phrase, joined, phrase
from itembank.results.standards import ChosenStandard, Standard
from itembank.store.transaction import Transaction
from itembank.wording import percent


def set_standard(
    tx: Transaction,
    exam: str,
    options: StandardSettings,
    replacing: bool,
    reason: str | None,
    trying: bool,
) -> Standard | ChosenStandard:
    """With `trying`, as in a dry run, other settings than the stored ones need no `replacing`."""
    given = given_options(options)
    if replacing and not trying:
        reason = need_reason(reason, Field("replace"))
    paper = store.exams.paper_named(tx, exam)
    old = store.standards.find(tx, paper.exam_id)
    stored = old or store.standards.chosen(tx, paper.exam_id)
    if stored and not replacing:
        differ = [name for name, value in given.items() if getattr(stored.settings, name) != value]
        if not differ and isinstance(stored, Choice):
            return replace(describe_choice(tx, paper, stored), already_stored=True)
        if not differ and old:
            return replace(as_it_stands(tx, old), already_stored=True)
        if not trying:
            raise _already_set(paper, stored, differ)
    settings = with_defaults(given)
    if settings.exclude_judge and not trying:
        reason = need_reason(reason, Field("exclude_judge"))
    if isinstance(settings.min_stations, int) and settings.min_stations > len(paper):
        raise BadOption(
            phrase("{min_stations} is above the {} items of {}.", len(paper), paper.exam)
        )
    own = store.sittings.of_exam(tx, paper.exam_id)
    if not own and method_named(settings.method).may_wait:
        return _choose(tx, paper, settings, reason)
    basis = gather(Context(tx, paper, settings, own))
    terms = terms_of(tx, paper, basis, after_marks=bool(own))
    if (thin := thin_history(basis)) and not (reason and reason.strip()):
        raise _too_little_history(paper, thin, terms.pass_mark)
    notes = [*unusable_notes(paper), *_effects(tx, own)]
    if old and (lost := sorted(chosen_options(old.settings) - given.keys())):
        notes.append(
            phrase(
                "The stored standard had {}, which these settings do not repeat.",
                joined(" and ", *map(Field, lost)),
            )
        )
    action = "replace-standard" if old else "set-standard"
    logged = store.log.record(tx, action, reason=reason, for_the_board=True, exams=[paper.exam_id])
    store.standards.forget_choice(tx, paper.exam_id)
    new = store.standards.add(tx, paper.exam_id, terms, basis.inputs, basis.sources, logged)
    result = as_it_stands(tx, new)
    was = old.terms.pass_mark if old and replacing else None
    return replace(result, replaced_pass_mark=was, notes=(*result.notes, *notes))


def show_standard(tx: Transaction, exam: str) -> Standard | ChosenStandard | None:
    paper = store.exams.paper_named(tx, exam)
    if stored := store.standards.find(tx, paper.exam_id):
        return as_it_stands(tx, stored)
    choice = store.standards.chosen(tx, paper.exam_id)
    return describe_choice(tx, paper, choice) if choice else None


def _choose(
    tx: Transaction, paper: Paper, settings: Settings, reason: str | None
) -> ChosenStandard:
    choice = Choice(
        settings,
        store.log.record(
            tx, "choose-standard", reason=reason, for_the_board=True, exams=[paper.exam_id]
        ),
    )
    store.standards.choose(tx, paper.exam_id, choice)
    return describe_choice(tx, paper, choice)


def _already_set(paper: Paper, old: StoredStandard | Choice, differing: Sequence[str]) -> Conflict:
    problems = [
        Problem(f"stored as {getattr(old.settings, name) or 'not set'}.", Phrase(Field(name)))
        for name in differing
    ]
    figure = "" if isinstance(old, Choice) else f" of {percent(old.terms.pass_mark)}"
    return Conflict(
        f"{paper.exam} already has a standard{figure} ({old.settings.method}), with other "
        "settings.",
        problems,
        phrase("Try yours with {dry_run()}, or store them with {replace reason}."),
    )


def _too_little_history(paper: Paper, thin: ThinHistory, pass_mark: float) -> NeedsReason:
    ways = [
        phrase("Set it another way: {method=fixed pass_mark=50%}, or {method=angoff}."),
        phrase(
            "After the sitting, {method=equated} allows for the new items, and {method=cohen} "
            "needs no history."
        ),
        phrase("To accept this figure all the same, add {reason}."),
    ]
    if any(version.local_to for version in paper.versions):
        link = phrase("If its numbered questions were used before, say which with {link_items()}.")
        ways.insert(0, link)
    return NeedsReason(
        f"{only_some_history(paper.exam, thin, len(paper))}, which is too little to trust. They "
        f"would set a pass mark of {percent(pass_mark)}. Nothing was stored.",
        map(Problem, ways),
    )


def _effects(tx: Transaction, sittings: Sequence[Sitting]) -> Iterator[str]:
    for sitting in sittings:
        if store.editions.is_published(tx, sitting):
            yield f"The results of {sitting} stand until you publish a new edition."
        standing = in_force(store.corrections.of_sitting(tx, sitting))
        if any(correction.kind is CorrectionKind.DROP for correction in standing):
            yield phrase("For {}, {classify()} recomputes this without the dropped items.", sitting)
