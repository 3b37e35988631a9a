"""Setting an exam's standard, unless the one that is stored is what was asked for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from itembank import store
from itembank.bank.items.status import unusable_notes
from itembank.bank.standards.chosen import sittings_for, take_figure
from itembank.bank.standards.computing import ThinHistory, gather, thin_history
from itembank.bank.standards.defaults import (
    check_suits,
    chosen_options,
    given_options,
    with_defaults,
)
from itembank.bank.standards.describing import only_some_history
from itembank.bank.standards.in_force import as_it_stands
from itembank.bank.standards.method import AwaitsMarks, Basis, Context
from itembank.bank.standards.methods import DEFAULT_METHOD, method_named
from itembank.bank.standards.resits import (
    held_to_the_first_sit,
    what_it_lacks,
    without_errors_carried,
)
from itembank.bank.standards.showing import standard_shown
from itembank.bank.standards.terms import terms_of
from itembank.domain.correction import CorrectionKind, in_force
from itembank.domain.exam import Paper
from itembank.domain.exam_kind import ExamKind
from itembank.domain.log import LoggedChange
from itembank.domain.sitting import Sitting
from itembank.domain.standard import (
    Choice,
    Settings,
    StoredStandard,
)
from itembank.errors import BadOption, Conflict, NeedsReason, NotFound, Problem, need_reason
from itembank.options import StandardSettings
from itembank.phrases import Field, Phrase, joined, phrase
from itembank.results.standards import ChosenStandard, Standard
from itembank.store.transaction import Transaction
from itembank.wording import listing, percent


def set_standard(
    tx: Transaction,
    exam: str,
    options: StandardSettings,
    replacing: bool,
    reason: str | None,
    trying: bool,
) -> Standard | ChosenStandard:
    """With `trying`, as in a dry run, other settings than the stored ones need no `replacing`."""
    given = without_errors_carried(tx, given_options(options))
    if replacing and not trying:
        reason = need_reason(reason, Field("replace"))
    paper, cohort_id = store.exams.paper_named(tx, exam), None
    if "for_cohort" in given:
        if (cohort := store.cohorts.find(tx, given["for_cohort"])) is None:
            raise NotFound(
                f"The bank has no cohort {given['for_cohort']}.",
                remedy=phrase("Before it has marks, make it with {add_candidates()}."),
            )
        cohort_id, given["for_cohort"] = cohort.id, cohort.code
    old = store.standards.find(tx, paper.exam_id, cohort_id)
    if paper.kind is ExamKind.SIGN_OFF and (replacing or given not in ({}, {"pass_mark": 1})):
        raise BadOption(f"{paper.exam} is a sign-off, which has no pass mark to set.")
    if not replacing and (shown := _as_stored(tx, paper, old, given, trying)):
        return replace(shown, already_stored=True)
    sittings = sittings_for(tx, paper, cohort_id)
    unset = Settings(method=DEFAULT_METHOD, for_cohort=given.get("for_cohort"))
    settings = with_defaults(held_to_the_first_sit(Context(tx, paper, unset, sittings), given))
    check_suits(settings, paper)
    if settings.exclude_judge and not trying:
        reason = need_reason(reason, Field("exclude_judge"))
    context = Context(tx, paper, settings, sittings)
    notes = [*what_it_lacks(context), *_effects(tx, sittings)]
    if settings.method == "angoff":
        notes += (
            f"Round {round.number} of the online panel is still open, so its ratings are not used."
            for round in store.judging.rounds(tx, paper.exam_id)
            if round.is_open
        )
    if (basis := _basis_now(context)) is None:
        chosen = _choose(tx, context, reason)
        return replace(chosen, notes=(*chosen.notes, *notes))
    terms = terms_of(tx, paper, basis, after_marks=bool(sittings))
    if (thin := thin_history(basis)) and not (reason and reason.strip()):
        raise _too_little_history(paper, thin, terms.pass_mark)
    if old and (
        lost := sorted(chosen_options(old.settings) - chosen_options(settings) - given.keys())
    ):
        notes.append(
            phrase(
                "The stored standard had {}, which these settings do not repeat.",
                joined(" and ", *map(Field, lost)),
            )
        )
    action = "replace-standard" if old else "set-standard"
    logged = store.log.record(tx, action, reason=reason, for_the_board=True, exams=[paper.exam_id])
    if cohort_id is None:
        _end_the_exams_own(tx, paper)
    new = store.standards.add(
        tx, paper.exam_id, cohort_id, terms, basis.inputs, basis.sources, logged
    )
    result = as_it_stands(tx, new)
    was = old.terms.pass_mark if old and replacing else None
    notes = [*result.notes, *unusable_notes(tx, paper), *notes, *_cohorts_with_their_own(tx, new)]
    return replace(result, replaced_pass_mark=was, notes=tuple(notes))


def set_sign_off_standard(tx: Transaction, paper: Paper, logged: LoggedChange) -> None:
    """Its one mark is needed, so there is nothing for a board to set."""
    basis = gather(Context(tx, paper, with_defaults({"pass_mark": 1.0}), []))
    terms = terms_of(tx, paper, basis, after_marks=False)
    store.standards.add(tx, paper.exam_id, None, terms, basis.inputs, basis.sources, logged)


def _as_stored(
    tx: Transaction,
    paper: Paper,
    old: StoredStandard | None,
    given: Mapping[str, Any],
    trying: bool,
) -> Standard | ChosenStandard | None:
    """Return what is stored, if the options ask for nothing else. Refuse to replace it unasked."""
    stored = old or store.standards.chosen(tx, paper.exam_id)
    asked = given.keys() - {"for_cohort"}
    differ = [
        name
        for name in given
        if name in asked and stored and getattr(stored.settings, name) != given[name]
    ]
    if stored and differ and not trying:
        raise _already_set(paper, stored, differ, given.get("for_cohort"))
    if differ or (asked and not stored):
        return None
    if "for_cohort" in given and (old or not stored):
        return as_it_stands(tx, old) if old else None
    return standard_shown(tx, paper)


def _basis_now(context: Context) -> Basis[Any] | None:
    """Return None if the figure must wait for marks."""
    settings = context.settings
    is_to_come = method_named(settings.method).by_cohort and not (
        context.own or context.is_a_resit or settings.reference
    )
    if settings.for_cohort:  # only the exam's own standard can wait
        return gather(context)
    with suppress(AwaitsMarks):
        return None if settings.per_cohort or is_to_come else gather(context)
    return None


def _end_the_exams_own(tx: Transaction, paper: Paper) -> None:
    """Its figures for each cohort go with it. A standard that was set for one cohort stays."""
    in_force = store.standards.in_force(tx, paper.exam_id).values()
    store.standards.supersede(
        tx, [standard for standard in in_force if not standard.settings.for_cohort]
    )
    store.standards.forget_choice(tx, paper.exam_id)


def _choose(tx: Transaction, context: Context, reason: str | None) -> Standard | ChosenStandard:
    paper = context.paper
    logged = store.log.record(
        tx, "choose-standard", reason=reason, for_the_board=True, exams=[paper.exam_id]
    )
    _end_the_exams_own(tx, paper)
    store.standards.choose(tx, paper.exam_id, Choice(context.settings, logged))
    for cohort_id in sorted(context.cohort_ids):
        list(take_figure(tx, paper, cohort_id, logged))
    shown = standard_shown(tx, paper)
    assert shown is not None
    return shown


def _cohorts_with_their_own(tx: Transaction, new: StoredStandard) -> Iterator[str]:
    cohorts = (
        standard.settings.for_cohort
        for standard in store.standards.in_force(tx, new.exam_id).values()
    )
    if new.cohort_id is None and (names := listing(filter(None, cohorts))):
        yield f"Cohort {names} keeps the standard that was set for it alone."


def _already_set(
    paper: Paper, old: StoredStandard | Choice, differing: Sequence[str], cohort: str | None
) -> Conflict:
    problems = [
        Problem(f"stored as {getattr(old.settings, name) or 'not set'}.", Phrase(Field(name)))
        for name in differing
    ]
    whose = f" for cohort {cohort} alone" if cohort else ""
    figure = "" if isinstance(old, Choice) else f" of {percent(old.terms.pass_mark)}"
    return Conflict(
        f"{paper.exam} already has a standard{figure} ({old.settings.method}), with other "
        "settings.",
        problems,
        phrase("Try yours with {dry_run()}, or store them{} with {replace reason}.", whose),
    )


def _too_little_history(paper: Paper, thin: ThinHistory, pass_mark: float) -> NeedsReason:
    items = int(paper.counted.sum())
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
        f"{only_some_history(paper.exam, thin, items)}, which is too little to trust. They "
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
