"""A cohort's results, put into words. Published and provisional results are worded alike."""

from collections.abc import Iterator
from dataclasses import replace

from itembank import store
from itembank.bank.decisions.rasch_check import basis_notes
from itembank.bank.items.catalogue import named_items
from itembank.bank.standards.computing import basis_of, thin_history
from itembank.bank.standards.methods import method_named
from itembank.domain.correction import in_force
from itembank.domain.edition import (
    CohortResults,
    EquatedFinding,
    Gap,
    GapCause,
    PaperFindings,
    Publication,
)
from itembank.domain.standard import StoredStandard
from itembank.results.sittings import Change, Classification, CorrectionEntry, Edition, EquatedCheck
from itembank.store.transaction import Transaction
from itembank.wording import count, listing, marks, percent


def classification(tx: Transaction, results: CohortResults) -> Classification:
    findings, check = results.findings, results.findings.check
    last = results.sittings[-1]
    cautions: list[str] = []
    for standard, paper in zip(results.standards, findings.papers, strict=True):
        cautions += _cautions(tx, standard, paper)
    uncorrected = [item_id for paper in findings.papers for item_id in paper.uncorrected]
    return Classification(
        exam=results.exam,
        cohort=last.cohort,
        date=str(findings.papers[-1].period),
        resit=last.resit,
        pass_mark=check.pass_mark,
        marks_to_pass=check.marks_to_pass,
        total_marks=check.total_marks,
        theta_cut=check.theta_cut,
        sem_at_cut=check.sem_at_cut,
        alpha=check.alpha,
        ambiguous_band=check.ambiguous_band,
        decisions=check.decisions,
        cronbach_alpha=check.cronbach_alpha,
        eap_reliability=check.eap_reliability,
        accuracy=check.accuracy,
        consistency=check.consistency,
        lee_accuracy=check.lee_accuracy,
        lee_consistency=check.lee_consistency,
        items=check.items,
        items_from_history=check.items_from_history,
        items_assumed_equal=check.items_assumed_equal,
        method=" + ".join(dict.fromkeys(each.settings.method for each in results.standards)),
        pass_mark_se=findings.pass_mark_se,
        pass_mark_interval=findings.pass_mark_interval,
        pass_mark_steps=tuple(_steps(results)),
        policy=findings.policy,
        min_stations=findings.min_stations,
        outcomes=results.outcomes,
        equated=_equated(tx, findings.equated) if findings.equated else None,
        second_look=findings.second_look,
        cautions=tuple(cautions),
        uncorrected=tuple(store.items.codes(tx, uncorrected)),
        candidates=results.candidates,
        absent=results.absent,
        set_aside=results.set_aside,
        corrections=tuple(_corrections(tx, results)),
        edition=edition_view(results.publication) if results.publication else None,
        notes=(*results.notes, *basis_notes(check)),
    )


def edition_view(publication: Publication) -> Edition:
    logged = publication.logged
    return Edition(
        number=publication.edition,
        program_version=publication.program_version,
        by=logged.author,
        at=logged.when,
        reason=logged.reason,
    )


def _steps(results: CohortResults) -> Iterator[str]:
    papers = results.findings.papers
    if len(papers) > 1:
        parts = (
            f"{percent(paper.steps.pass_mark, 2)} of {replace(sitting, period=paper.period)}"
            for paper, sitting in zip(papers, results.sittings, strict=True)
        )
        yield f"The pass mark is {listing(parts)}, weighted by their marks."
        return
    steps, settings = papers[0].steps, results.standards[0].settings
    if steps.without_dropped is not None:
        yield (
            f"Without {count(steps.dropped, 'dropped item')}, the same method and inputs give "
            f"{percent(steps.without_dropped, 2)}."
        )
    if steps.sem is not None and steps.with_sem is not None:
        yield (
            f"Adding {settings.add_sem:g} times the standard error of measurement "
            f"({marks(steps.sem)} marks) gives {percent(steps.with_sem, 2)}."
        )
    if settings.round and (steps.dropped or settings.add_sem):
        yield f"Rounding ({settings.round}) gives {percent(steps.pass_mark, 2)}."


def _cautions(tx: Transaction, standard: StoredStandard, paper: PaperFindings) -> Iterator[str]:
    exam = standard.exam
    before = None
    for each in (*store.standards.replaced_by(tx, standard), standard):
        if each.terms.after_marks and before:
            yield (
                f"The standard of {exam} was changed after the marks came in, from "
                f"{_rules(before)} to {_rules(each)}."
            )
        elif each.terms.after_marks and not method_named(each.settings.method).needs_the_marks:
            yield f"The standard of {exam} was set after the marks came in."
        before = each
    if thin := thin_history(basis_of(standard)):
        share = percent(thin.share, 0)
        yield f"The pass mark of {exam} rests on history for only {share} of its marks."
    if moved := paper.earlier_versions:
        yield f"The standard was set on earlier versions of {named_items(tx, moved)}."


def _rules(standard: StoredStandard) -> str:
    settings = standard.settings
    rules = [settings.method, settings.policy, f"alpha {settings.alpha:g}"]
    if settings.add_sem:
        rules.append(f"{settings.add_sem:+g} SEM")
    if settings.min_stations:
        rules.append(f"{settings.min_stations} stations")
    return f"{percent(standard.terms.pass_mark)} ({', '.join(rules)})"


def _equated(tx: Transaction, found: EquatedFinding) -> EquatedCheck:
    return EquatedCheck(
        pass_mark=found.pass_mark,
        interval=found.interval,
        margin=found.margin,
        differs=found.gap is not None,
        results_affected=found.results_affected,
        cause=_cause(tx, found.gap) if found.gap else "",
    )


def _cause(tx: Transaction, gap: Gap) -> str:
    direction = "easier" if gap.easier else "harder"
    if gap.cause is GapCause.NEW_ITEMS:
        return f"The {count(gap.new_items, 'new item')} proved {direction} than the reused ones."
    if gap.cause is GapCause.SHIFTED_ITEMS:
        return f"Reused items have shifted in difficulty: {named_items(tx, gap.shifted, 5)}."
    return (
        f"The paper is {direction} than its pooled history suggests: some items were used far more "
        "often than others, or by stronger cohorts."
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
                    by=logged.author,
                    at=logged.when,
                    reason=logged.reason,
                )


def changes_between(
    before: CohortResults, after: CohortResults, *, in_marks: bool
) -> tuple[Change, ...]:
    """Those whose outcome or decision differs; with `in_marks`, those whose marks differ too."""
    old = {each.candidate: each for each in before.candidates}
    new = {each.candidate: each for each in after.candidates}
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
