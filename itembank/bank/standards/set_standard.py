"""Showing an exam's stored standard, or setting one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from itembank import store
from itembank.bank.items.status import unusable_notes
from itembank.bank.standards.computing import ThinHistory, gather, pass_mark_of, thin_history
from itembank.bank.standards.defaults import chosen_options, given_options, with_defaults
from itembank.bank.standards.describing import only_some_history
from itembank.bank.standards.equating import from_history_alone, mixed_levels
from itembank.bank.standards.in_force import as_it_stands, attainable_totals
from itembank.bank.standards.method import Basis, Context
from itembank.bank.standards.methods import method_named
from itembank.domain.correction import CorrectionKind, in_force
from itembank.domain.exam import Paper
from itembank.domain.marks import to_marks
from itembank.domain.sitting import Sitting
from itembank.domain.standard import STANDS_WITHIN, SourceRole, StandardTerms, StoredStandard
from itembank.errors import BadOption, Conflict, NeedsReason, Problem, need_reason
from itembank.measure.decisions import lowest_passing
from itembank.options import StandardSettings
from itembank.phrases import Field, Phrase, joined, phrase
from itembank.results.standards import Standard
from itembank.store.transaction import Transaction
from itembank.wording import percent


def set_standard(
    tx: Transaction,
    exam: str,
    options: StandardSettings,
    replacing: bool,
    reason: str | None,
    trying: bool,
) -> Standard:
    """With `trying`, as in a dry run, other settings than the stored ones need no `replacing`."""
    given = given_options(options)
    if replacing:
        reason = need_reason(reason, Field("replace"))
    paper = store.exams.paper_named(tx, exam)
    old = store.standards.find(tx, paper.exam_id)
    if old and not replacing:
        differ = [name for name, value in given.items() if getattr(old.settings, name) != value]
        if not differ:
            return replace(as_it_stands(tx, old), already_stored=True)
        if not trying:
            raise _already_set(old, differ)
    settings = with_defaults(given)
    if (settings.min_stations or 0) > len(paper):
        raise BadOption(
            phrase("{min_stations} is above the {} items of {}.", len(paper), paper.exam)
        )
    own = store.sittings.of_exam(tx, paper.exam_id)
    basis = gather(Context(tx, paper, settings, own))
    terms = _terms(tx, paper, basis, after_marks=bool(own))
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
    logged = store.log.record(tx, action, reason=reason, exams=[paper.exam_id])
    stored = store.standards.add(tx, paper.exam_id, terms, basis.inputs, basis.sources, logged)
    result = as_it_stands(tx, stored)
    return replace(result, notes=(*result.notes, *notes))


def _terms(tx: Transaction, paper: Paper, basis: Basis[Any], *, after_marks: bool) -> StandardTerms:
    found, pass_mark = pass_mark_of(tx, basis)
    return StandardTerms(
        settings=basis.settings,
        version_ids=tuple(paper.version_ids),
        maxima=tuple(paper.maxima.tolist()),
        pass_mark=float(pass_mark),
        se=found.se,
        interval=found.rounded_to(float(pass_mark)).interval,
        marks_to_pass=to_marks(lowest_passing(attainable_totals(tx, paper), pass_mark)),
        after_marks=after_marks,
        likely=_likely_to_govern(tx, paper, basis, found.value),
    )


def _likely_to_govern(
    tx: Transaction, paper: Paper, basis: Basis[Any], announced: float
) -> float | None:
    """Also refuses a history that pools different levels."""
    method = method_named(basis.settings.method)
    if method.with_history(basis.inputs) is None:
        return None
    past = [source.sitting for source in basis.with_role(SourceRole.HISTORY)]
    likely, levels = from_history_alone(tx, paper, past, basis.settings)
    if levels:
        raise mixed_levels(tx, levels)
    moves = likely is not None and abs(likely - announced) > STANDS_WITHIN
    return likely if moves and method.is_provisional(basis.settings) else None


def _already_set(old: StoredStandard, differing: Sequence[str]) -> Conflict:
    problems = [
        Problem(f"stored as {getattr(old.settings, name) or 'not set'}.", Phrase(Field(name)))
        for name in differing
    ]
    return Conflict(
        f"{old.exam} already has a standard of {percent(old.terms.pass_mark)} "
        f"({old.settings.method}), with other settings.",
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
        if store.editions.covering(tx, sitting):
            yield f"The results of {sitting} stand until you publish a new edition."
        standing = in_force(store.corrections.of_sitting(tx, sitting))
        if any(correction.kind is CorrectionKind.DROP for correction in standing):
            yield phrase("For {}, {classify()} recomputes this without the dropped items.", sitting)
