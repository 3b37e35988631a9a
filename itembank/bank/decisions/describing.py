"""A cohort's results, put into words. Published and provisional results are worded alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from itembank import store
from itembank.bank.decisions.queries import queries_in_words
from itembank.bank.decisions.rasch_check import basis_notes
from itembank.bank.lookup import named_items
from itembank.bank.standards.computing import basis_of, thin_history
from itembank.bank.standards.equating import levels_in_words
from itembank.bank.standards.governing import gap_in_words, rule_in_words
from itembank.bank.standards.in_force import bound_in_words, steps_in_words, total_error_in_words
from itembank.bank.standards.leaks import leak_in_words, leaks_in
from itembank.bank.standards.methods import method_named
from itembank.bank.standards.moved import moved_in_words
from itembank.bank.standards.outdated import what_outdates
from itembank.bank.standards.round_cut import adding_errors
from itembank.domain.assessment import Awards
from itembank.domain.correction import in_force
from itembank.domain.edition import (
    CohortResults,
    EquatedFigure,
    PaperFindings,
)
from itembank.domain.marks import to_marks
from itembank.domain.standard import StoredStandard
from itembank.results.sittings import (
    Change,
    Classification,
    CorrectionEntry,
    Edition,
    EquatedCheck,
    SuspectedLeak,
)
from itembank.store.transaction import Transaction
from itembank.wording import listing, percent


def classification(tx: Transaction, results: CohortResults) -> Classification:
    findings, check = results.findings, results.findings.check
    last = results.sittings[-1]
    cautions: list[str] = []
    for number, (standard, leak) in enumerate(
        zip(results.standards, leaks_in(results), strict=True)
    ):
        steps = findings.papers[number].steps
        cautions += [leak_in_words(tx, standard.exam, leak, steps)] if leak else []
        cautions += _cautions(tx, standard, findings.papers[number], last.keys.cohort_id)
        if not results.publication:
            cautions += (outdated.reason for outdated in what_outdates(tx, results, number))
    uncorrected = [item_id for paper in findings.papers for item_id in paper.uncorrected]
    return Classification(
        exam=results.exam,
        cohort=last.cohort,
        date=str(findings.papers[-1].period),
        resit=last.resit,
        **vars(check),
        method=" + ".join(dict.fromkeys(stored.settings.method for stored in results.standards)),
        announced_pass_mark=_announced(results.standards),
        pass_mark_se=findings.pass_mark_se,
        pass_mark_interval=findings.pass_mark_interval,
        pass_mark_steps=tuple(pass_mark_steps(tx, results)),
        policy=findings.policy,
        min_stations=findings.min_stations,
        defer_below=findings.defer_below,
        kind=last.kind,
        outcomes=results.outcomes,
        equated=equated_check(tx, results),
        leaks=tuple(_leaks(tx, results)),
        second_look=findings.second_look,
        cautions=tuple(cautions),
        uncorrected=tuple(store.items.codes(tx, uncorrected)),
        queries=queries_in_words(results),
        passed_by_credit=_passed_by_credit(results),
        candidates=results.candidates,
        absent=results.absent,
        set_aside=results.set_aside,
        corrections=tuple(_corrections(tx, results)),
        edition=edition_view(results) if results.publication else None,
        notes=(
            *results.notes,
            *notes_on_passes(results),
            *_moves(tx, results),
            *basis_notes(check),
        ),
    )


def _moves(tx: Transaction, results: CohortResults) -> Iterator[str]:
    for standard, paper in zip(results.standards, results.findings.papers, strict=True):
        if isinstance(figure := paper.steps.equated, EquatedFigure) and figure.moved:
            yield moved_in_words(tx, standard.exam, figure.moved)


def _leaks(tx: Transaction, results: CohortResults) -> Iterator[SuspectedLeak]:
    for standard, leak in zip(results.standards, leaks_in(results), strict=True):
        if leak:
            yield SuspectedLeak(
                exam=standard.exam,
                chance=leak.chance,
                items=tuple(store.items.codes(tx, leak.suspects.ids)),
                pass_mark=leak.pass_mark,
                if_trusted=leak.if_trusted,
            )


def _passed_by_credit(results: CohortResults) -> tuple[str, ...]:
    """Return who would fail if the credited items were dropped, as a fixed pass mark allows."""
    check, steps = results.findings.check, [paper.steps for paper in results.findings.papers]
    gift = sum((1 - steps.pass_mark) * to_marks(steps.credited_free) for steps in steps)
    needed = check.pass_mark * check.total_marks + gift - 1e-9
    return tuple(c.candidate for c in results.candidates if gift and c.passed and c.marks < needed)


def notes_on_passes(results: CohortResults) -> Iterator[str]:
    lists = {
        "These pass with the credit, but would not if it were a drop": _passed_by_credit(results),
        "These keep a published pass that their marks no longer give": sorted(
            c.candidate for c in results.candidates if c.pass_kept
        ),
    }
    yield from (f"{what}: {listing(whose, 400)}." for what, whose in lists.items() if whose)


def edition_view(results: CohortResults | Awards) -> Edition:
    if (publication := results.publication) is None:
        raise RuntimeError("These results have not been published.")
    logged = publication.logged
    return Edition(
        number=publication.edition,
        program_version=publication.program_version,
        by=logged.author,
        at=logged.when,
        reason=logged.reason,
    )


def pass_mark_steps(tx: Transaction, results: CohortResults) -> Iterator[str]:
    papers = results.findings.papers
    if len(papers) == 1:
        yield from steps_in_words(tx, results.standards[0], papers[0].steps)
        return
    parts = (
        f"{percent(paper.steps.pass_mark, 2)} of {replace(sitting, period=paper.period)}"
        for paper, sitting in zip(papers, results.sittings, strict=True)
    )
    yield f"The pass mark is {listing(parts)}, weighted by their marks."
    for standard, paper in zip(results.standards, papers, strict=True):
        said = rule_in_words(tx, standard, paper.steps), bound_in_words(paper.steps)
        yield from (f"{standard.exam}: {sentence}" for sentence in said if sentence)
    is_second = results.findings.second_look is not None
    adding = adding_errors([stored.settings for stored in results.standards], follow_up=is_second)
    if adding and (error := papers[0].steps.total_sem) is not None:
        yield total_error_in_words(adding, error)


def _announced(standards: Sequence[StoredStandard]) -> float:
    terms = [standard.terms for standard in standards]
    if len(terms) == 1:
        return terms[0].pass_mark
    return fmean(
        [paper_terms.pass_mark for paper_terms in terms],
        [basis_of(standard).total_ticks for standard in standards],
    )


def mixed_levels_in(tx: Transaction, paper: PaperFindings) -> str | None:
    """Levels that only this exam's own sitting could link, and so show."""
    figure = paper.steps.equated
    if isinstance(figure, EquatedFigure) and figure.levels:
        return levels_in_words(tx, figure.levels)
    return None


def _cautions(
    tx: Transaction, standard: StoredStandard, paper: PaperFindings, cohort_id: int
) -> Iterator[str]:
    exam = standard.exam
    before = None
    for stored in (*store.standards.replaced_by(tx, standard, cohort_id), standard):
        if stored.terms.after_marks and before:
            yield (
                f"The standard of {exam} was changed after the marks came in. As announced, it "
                "went from "
                f"{_rules(before, stored)} to {_rules(stored, before)}."
            )
        elif stored.terms.after_marks and not method_named(stored.settings.method).needs_the_marks:
            yield f"The standard of {exam} was set after the marks came in."
        before = stored
    if thin := thin_history(basis_of(standard)):
        share = percent(thin.share, 0)
        yield f"The pass mark of {exam} rests on history for only {share} of its marks."
    if levels := mixed_levels_in(tx, paper):
        yield levels
    if isinstance(figure := paper.steps.equated, EquatedFigure) and figure.harder:
        yield (
            f"Some reused items of {exam} seem to have become harder, as when a topic is no longer "
            f"taught: {named_items(tx, figure.harder)}. The pass mark does not allow for "
            "all of them, so it may be too high."
        )
    if moved := paper.earlier_versions:
        yield f"The standard was set on earlier versions of {named_items(tx, moved)}."


def _rules(standard: StoredStandard, beside: StoredStandard) -> str:
    settings = standard.settings
    rules = [settings.method, settings.policy, f"alpha {settings.alpha:g}"]
    if settings.as_announced and beside.settings.method == settings.method:
        rules.append("as announced")
    if settings.trust_reused:
        rules.append("trusting the reused items")
    if settings.add_sem:
        rules.append(f"{settings.add_sem:+g} SEM")
    if settings.min_stations:
        rules.append(f"{settings.min_stations} stations")
    shares = {
        "at least": settings.at_least,
        "at most": settings.at_most,
        "a second stage below": settings.defer_below,
    }
    rules += (f"{what} {percent(share)}" for what, share in shares.items() if share)
    if settings.defer_below_sem:
        rules.append(f"a second stage below {settings.defer_below_sem:+g} SEM")
    if settings.since:
        rules.append(f"history since {settings.since}")
    if settings.cohorts:
        rules.append(f"from cohort {listing(settings.cohorts)}")
    if settings.no_detriment:
        rules.append("no detriment")
    if settings.round:
        rules.append(f"rounding {settings.round}")
    return f"{percent(standard.terms.pass_mark)} ({', '.join(rules)})"


def equated_check(tx: Transaction, results: CohortResults) -> EquatedCheck | None:
    if (equated := results.findings.equated) is None:
        return None
    return EquatedCheck(
        pass_mark=equated.pass_mark,
        interval=equated.interval,
        margin=equated.margin,
        differs=equated.gap is not None,
        results_affected=equated.results_affected,
        cause=gap_in_words(tx, equated.gap) if equated.gap else "",
        is_a_check=any(standard.settings.as_announced for standard in results.standards),
    )


def _corrections(tx: Transaction, results: CohortResults) -> Iterator[CorrectionEntry]:
    for sitting in results.sittings:
        if not (made := store.corrections.of_sitting(tx, sitting, results.as_of)):
            continue
        paper = store.exams.paper(tx, sitting.keys.exam_id)
        standing = in_force(made)
        for correction in made:
            if logged := correction.logged:
                yield CorrectionEntry(
                    exam=paper.exam,
                    change=correction.describe(paper),
                    in_force=correction in standing,
                    of_examiners=correction.effects is not None,
                    by=logged.author,
                    at=logged.when,
                    reason=logged.reason,
                )


def changes_between(
    before: CohortResults, after: CohortResults, *, in_marks: bool
) -> tuple[Change, ...]:
    """Return whose outcome or decision differs and, with `in_marks`, whose marks do."""
    old = {line.candidate: line for line in before.candidates}
    new = {line.candidate: line for line in after.candidates}
    changes = []
    for code in dict.fromkeys([*old, *new]):
        was, now = old.get(code), new.get(code)
        change = Change(
            candidate=code,
            marks_before=was.marks if was else None,
            marks_after=now.marks if now else None,
            outcome_before=was.outcome if was else None,
            outcome_after=now.outcome if now else None,
            decision_before=was.decision if was else None,
            decision_after=now.decision if now else None,
        )
        if (
            change.outcome_before != change.outcome_after
            or change.decision_before != change.decision_after
            or (in_marks and change.marks_before != change.marks_after)
        ):
            changes.append(change)
    return tuple(sorted(changes, key=lambda change: change.outcome_before == change.outcome_after))
