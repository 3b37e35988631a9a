"""Correcting one sitting, and showing what that does to its results."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from itembank import store
from itembank.bank.decisions.deciding import decide, deferred_in
from itembank.bank.decisions.describing import changes_between, notes_on_passes
from itembank.bank.decisions.follow_up import recalled_again, still_at_stake
from itembank.bank.decisions.outcomes import settle_passes
from itembank.bank.decisions.standing import changed_since
from itembank.bank.lookup import choose_sitting
from itembank.bank.sittings.corrections import correction_for, kind_of, store_correction
from itembank.domain.edition import CohortResults
from itembank.domain.marked_sitting import MarkedSitting
from itembank.errors import Conflict, need_reason
from itembank.options import CorrectionRequest, SittingChoice
from itembank.phrases import Call, phrase
from itembank.results.sittings import Adjusted, Change, CorrectedEdition
from itembank.store.transaction import Transaction


def adjust(
    tx: Transaction, which: SittingChoice, request: CorrectionRequest, reason: str
) -> Adjusted:
    reason = need_reason(reason, Call("adjust"))
    kind = kind_of(request)
    sitting = choose_sitting(tx, which)
    before = store.sittings.marked(tx, sitting, answers=True)
    correction = correction_for(tx, before, request)
    after = replace(before, corrections=[*before.corrections, correction])
    nobody_left = not sitting.counts_only and not len(after.responses)
    if nobody_left or not after.measuring.any():
        raise Conflict(
            "That would leave nothing in the sitting.", remedy=phrase("Use {withdraw()}.")
        )
    editions = _new_editions(tx, after, request)
    effect = editions[0] if editions else _unpublished_effect(tx, before, after)

    column = correction.column
    logged = store.log.record(
        tx,
        f"adjust ({kind})",
        reason=reason,
        for_the_board=correction.whole_item is not None,
        exams=[sitting.keys.exam_id],
        cohort=sitting.keys.cohort_id,
        items=[] if column is None else [before.paper.item_ids[column]],
    )
    concerned = [request.candidate] if request.candidate else store.responses.entered(tx, sitting)
    store.log.tie(tx, logged, sitting.keys.cohort_id, concerned)
    notes = store_correction(tx, before, correction, logged)
    numbers = [store.editions.add(tx, each.after, logged).edition for each in editions]
    changes: tuple[Change, ...] = ()
    if effect:
        changes = changes_between(effect.before, effect.after, in_marks=bool(editions))
        notes += (note for each in editions or [effect] for note in notes_on_passes(each.after))
    else:
        notes.append("This sitting is not classified, so no result is shown.")
    return Adjusted(
        exam=sitting.exam,
        cohort=sitting.cohort,
        date=sitting.date,
        resit=sitting.resit,
        change=correction.describe(before.paper),
        pass_mark_before=effect.before.findings.check.pass_mark if effect else None,
        pass_mark_after=effect.after.findings.check.pass_mark if effect else None,
        marks_changed=_totals_changed(before, after),
        changes=changes,
        editions=tuple(numbers),
        decided_on=effect.after.exam if effect else None,
        other_editions=tuple(
            CorrectedEdition(
                exam=each.after.exam,
                edition=number,
                changes=changes_between(each.before, each.after, in_marks=True),
            )
            for each, number in zip(editions[1:], numbers[1:], strict=True)
        ),
        notes=tuple(dict.fromkeys(notes)),
    )


class _Effect(NamedTuple):
    before: CohortResults
    after: CohortResults


def _new_editions(
    tx: Transaction, after: MarkedSitting, request: CorrectionRequest
) -> list[_Effect]:
    """One for everything published that has this sitting among its papers, the fewest first."""
    own = after.sitting
    effects: list[_Effect] = []
    covering = [store.editions.load(tx, each) for each in store.editions.covering(tx, own)]
    for published in sorted(covering, key=lambda each: len(each.sittings)):
        sittings = published.sittings
        if own not in sittings or changed_since(tx, sittings, published):
            raise Conflict(
                f"The marks or the standard of {own} have changed since it was published.",
                remedy="Publish those changes first, so that each edition has its own reason.",
            )
        papers = [
            after if each == own else store.sittings.marked(tx, each, answers=True)
            for each in sittings
        ]
        # One candidate's correction must move nobody else's figures.
        holding = published if request.candidate else None
        # Those who were set aside may be brought back.
        deferred = deferred_in(published) and [*deferred_in(published), *published.set_aside]
        first = _first_look(published, effects)
        if first:
            deferred = recalled_again(first, published)
        corrected = settle_passes(
            still_at_stake(published, first),
            decide(tx, papers, published.standards, holding=holding, deferred=deferred),
            keep=request.keep_passes,
            revoke=request.revoke_passes,
        )
        effects.append(_Effect(published, _with_topics_of(published, corrected)))
    return effects


def _first_look(published: CohortResults, effects: Sequence[_Effect]) -> CohortResults | None:
    """The corrected results of the papers before a follow-up, which say anew who is deferred."""
    before_it = {each.id for each in published.sittings[:-1]}
    same = (e.after for e in effects if {each.id for each in e.after.sittings} == before_it)
    return next(same, None) if published.findings.second_look else None


def _with_topics_of(published: CohortResults, corrected: CohortResults) -> CohortResults:
    """One candidate's appeal must not regroup everyone's feedback by topics edited since."""
    pairs = zip(published.sittings, published.findings.papers, strict=True)
    topics = {sitting.id: paper.topics for sitting, paper in pairs}
    pairs = zip(corrected.sittings, corrected.findings.papers, strict=True)
    papers = tuple(replace(paper, topics=topics[sitting.id]) for sitting, paper in pairs)
    return replace(corrected, findings=replace(corrected.findings, papers=papers))


def _unpublished_effect(
    tx: Transaction, before: MarkedSitting, after: MarkedSitting
) -> _Effect | None:
    if before.sitting.counts_only or not (before.one_paper and after.one_paper):
        return None
    if store.standards.find(tx, before.paper.exam_id) is None:
        return None
    return _Effect(
        decide(tx, [before], for_the_board=False), decide(tx, [after], for_the_board=False)
    )


def _totals_changed(before: MarkedSitting, after: MarkedSitting) -> int:
    if before.sitting.counts_only:
        return 0
    old = dict(zip(before.responses.candidates, before.totals.tolist(), strict=True))
    new = dict(zip(after.responses.candidates, after.totals.tolist(), strict=True))
    return sum(old.get(code) != new.get(code) for code in {*old, *new})
