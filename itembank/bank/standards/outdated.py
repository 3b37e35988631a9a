"""Standards that rest on marks, ratings or another exam's standard, that have changed since."""

from collections.abc import Iterator
from contextlib import suppress
from math import inf
from typing import NamedTuple

from itembank import store
from itembank.bank.standards.computing import basis_of, estimate, gather, pass_mark_of
from itembank.bank.standards.first_sits import first_sit_of
from itembank.bank.standards.method import Context
from itembank.bank.standards.methods import method_named, rated_methods
from itembank.domain.edition import CohortResults
from itembank.domain.marks import exact, to_marks
from itembank.domain.rating import PanelKind
from itembank.domain.sitting import Sitting
from itembank.domain.standard import SourceRole, StoredStandard
from itembank.errors import BadOption, Conflict, NoAnswer, NotFound
from itembank.store.transaction import Transaction
from itembank.wording import count, listing, percent


class Outdated(NamedTuple):
    keys: str  # of what has changed
    reason: str


def what_outdates(tx: Transaction, look: CohortResults, paper: int) -> Iterator[Outdated]:
    """Yield each change that setting the same standard again for one paper would take in."""
    standard, sitting = look.standards[paper], look.sittings[paper]
    basis, subject = basis_of(standard), f"The standard of {standard.exam}"
    for source in basis.with_role(SourceRole.MARKS):
        change = _marks_have_changed(tx, standard, source.sitting)
        if change := change or _corrections_matter(tx, standard, source.sitting, look):
            yield Outdated(
                change.keys, f"{subject} came from marks of {source.sitting} {change.reason}"
            )
    for change in (ratings_replaced(tx, standard), _history_taken_back(tx, standard)):
        if change:
            yield change
    method, cohort_id = method_named(standard.settings.method), sitting.keys.cohort_id
    others = [store.standards.by_id(tx, other_id) for other_id in method.rests_on(basis.inputs)]
    if changes := [
        change for other in others if (change := _other_exam(tx, standard, other, cohort_id))
    ]:
        yield from (Outdated(keys, f"{subject} came from {reason}") for keys, reason in changes)
    elif others:
        context = Context(tx, store.exams.paper(tx, standard.exam_id), standard.settings, [sitting])
        with suppress(NoAnswer, NotFound, Conflict, BadOption):
            if (now := method.carries_instead(context, basis.inputs)) is not None:
                reason = f"{subject} did not come from cohort {sitting.cohort}'s own pass mark"
                yield Outdated(f"{now:.6f}", f"{reason}, which is now {percent(now, 2)}.")


def ratings_replaced(tx: Transaction, standard: StoredStandard) -> Outdated | None:
    """Return how the pass mark would move, if ratings or grades have come in since it was set."""
    if (kind := rated_methods().get(standard.settings.method)) is None:
        return None
    marked = [source.sitting for source in basis_of(standard).with_role(SourceRole.MARKS)]
    successors = store.sittings.successors(tx, marked)
    if kind is PanelKind.GRADES:
        moments = [
            latest[1]
            for sitting in successors
            if (latest := store.ratings.latest_grades(tx, sitting))
        ]
    else:
        panel_id = store.ratings.latest_panel(tx, standard.exam_id, kind)
        moments = [store.ratings.moment_of(tx, panel_id)] if panel_id else []
    if (moment := max(moments, default=0)) <= standard.logged.id:
        return None
    reason = f"The standard of {standard.exam} rests on ratings that have since been replaced."
    with suppress(NoAnswer, NotFound, BadOption):
        paper = store.exams.paper(tx, standard.exam_id)
        figure = float(
            pass_mark_of(tx, gather(Context(tx, paper, standard.settings, successors)))[1]
        )
        if figure == standard.terms.pass_mark:
            return None
        reason += (
            f" The new ones give {percent(figure, 2)}, not {percent(standard.terms.pass_mark, 2)}."
        )
    return Outdated(f"ratings {moment}", reason)


def _history_taken_back(tx: Transaction, standard: StoredStandard) -> Outdated | None:
    """Once it is published, the pass mark is fixed and its history no longer matters."""
    if not method_named(standard.settings.method).is_provisional(standard.settings):
        return None
    used = [source.sitting for source in standard.sources if source.role is SourceRole.HISTORY]
    standing = {sitting.id for sitting in store.sittings.successors(tx, used)}
    gone = [sitting for sitting in used if sitting.id not in standing]
    own = store.sittings.of_exam(tx, standard.exam_id)
    if not gone or store.editions.last_findings(tx, standard, own):
        return None
    return Outdated(
        f"history {sorted(sitting.id for sitting in gone)}",
        f"The standard of {standard.exam} was set on marks that have since been withdrawn or "
        f"replaced: {listing(gone)}. Its announced figure has them, and its equated one does not.",
    )


def _marks_have_changed(
    tx: Transaction, standard: StoredStandard, then: Sitting
) -> Outdated | None:
    """Once marks are published, no late script moves their pass mark."""
    for now in store.sittings.successors(tx, [then]):
        published = store.editions.first_published(tx, now)
        arrivals = store.responses.arrivals(tx, now.keys.cohort_id)[now.id]
        moment = max([now.keys.log_id, *(n for n in arrivals if n < (published or inf))])
        if moment <= standard.logged.id:
            return None
        with suppress(NoAnswer):
            paper = store.exams.paper(tx, standard.exam_id)
            _, figure = pass_mark_of(tx, gather(Context(tx, paper, standard.settings, [now])))
            if float(figure) == standard.terms.pass_mark:
                return None
            reason = f"that have changed, and now give {percent(float(figure), 2)}."
            return Outdated(str(moment), reason)
    return Outdated("gone", "that have since been withdrawn, or are now too few.")


def _corrections_matter(
    tx: Transaction, standard: StoredStandard, then: Sitting, look: CohortResults
) -> Outdated | None:
    """A new key or mark moves no pass mark. Before publication, say if a result turns on that."""
    (now,) = store.sittings.successors(tx, [then])
    made = (c for c in store.corrections.of_sitting(tx, now) if c.candidate or c.new_key)
    moment = max((correction.logged.id for correction in made if correction.logged), default=0)
    if moment <= standard.logged.id or store.editions.is_published(tx, now):
        return None
    marked, check = store.sittings.marked(tx, now), look.findings.check
    with suppress(NoAnswer):
        afresh = gather(Context(tx, marked.paper, standard.settings, [now]))
        old, new = (
            float(standard.settings.bounded(exact(estimate(tx, basis, marked.measuring).value)))
            for basis in (basis_of(standard), afresh)
        )
        marks = (new - old) * to_marks(marked.paper.maxima[marked.measuring].sum())
        low, high = sorted((check.pass_mark, check.pass_mark + marks / check.total_marks))
        if turning := sum(low <= line.score + 1e-12 < high for line in look.candidates):
            return Outdated(
                str(moment),
                f"before they were corrected. They now give {percent(new, 2)} in place of "
                f"{percent(old, 2)}, and {count(turning, 'result')} would differ.",
            )
    return None


def _other_exam(
    tx: Transaction, standard: StoredStandard, other: StoredStandard, cohort_id: int
) -> Outdated | None:
    first_sit = first_sit_of(tx, other.exam_id, {cohort_id})
    is_their_own = first_sit is not None and first_sit.keys.cohort_id == cohort_id
    now = store.standards.find(tx, other.exam_id, cohort_id if is_their_own else other.cohort_id)
    if other != now:
        return Outdated(str(now and now.id), f"one of {other.exam} that no longer governs.")
    moments = [0]
    if first_sit:
        every = store.corrections.of_sitting(tx, first_sit)
        made = (correction for correction in every if correction.column not in other.terms.pilots)
        moments += (
            correction.logged.id
            for correction in made
            if correction.logged and not correction.candidate
        )
        moments += [first_sit.keys.log_id] * (first_sit.id != first_sit.keys.origin_id)
    if max(moments) <= standard.logged.id:
        return None
    return Outdated(
        str(max(moments)), f"that of {other.exam}, whose marks or items have changed since."
    )
