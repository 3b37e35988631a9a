"""Correcting one sitting, and showing what that does to the results of its round."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from itembank import store
from itembank.bank.decisions.classify import ruled_otherwise
from itembank.bank.decisions.describing import changes_between, notes_on_passes
from itembank.bank.decisions.editions import (
    Instructions,
    Proposal,
    checks_on,
    make_editions,
    propose,
    with_topics,
)
from itembank.bank.decisions.reader import CANNOT_BE_JUDGED, ResultsReader
from itembank.bank.lookup import choose_sitting
from itembank.bank.sittings.corrections import correction_for, store_correction, with_its_item
from itembank.domain.correction import Correction, CorrectionKind
from itembank.domain.edition import CohortResults
from itembank.domain.exam_kind import ExamKind
from itembank.domain.log import LoggedChange
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.round import Look, Round
from itembank.domain.sitting import Sitting
from itembank.errors import Conflict, need_reason
from itembank.options import CorrectionRequest, SittingChoice
from itembank.phrases import Call, phrase
from itembank.results.sittings import Adjusted, CorrectedEdition
from itembank.store.transaction import Transaction
from itembank.wording import listing

Looks = dict[tuple[int, Look], CohortResults]  # by the id of the round


class _Effect(NamedTuple):
    before: CohortResults
    after: CohortResults

    @property
    def edition(self) -> int | None:
        return self.after.publication.edition if self.after.publication else None


def adjust(
    tx: Transaction, which: SittingChoice, request: CorrectionRequest, reason: str
) -> Adjusted:
    """Store a correction. Each published look that it changes gets a new edition."""
    instructions = Instructions(
        reason=need_reason(reason, Call("adjust")),
        keep_passes=request.keep_passes,
        revoke_passes=request.revoke_passes,
        accept=request.accept,
    )
    sitting = choose_sitting(tx, which)
    reader = ResultsReader(tx, sitting.keys.cohort_id, for_the_board=False)
    marked = reader.record.marked(sitting)
    correction = correction_for(tx, marked, with_its_item(marked, request))
    corrected = replace(marked, corrections=[*marked.corrections, correction])
    if not corrected.measuring.any():
        raise Conflict("That would leave no item to go by.", remedy=phrase("Use {withdraw()}."))
    rounds = _rounds_with(reader, sitting)
    _refuse_unpublished_changes(reader, rounds)
    before = _standing_looks(reader, rounds)

    logged = _log(tx, marked, correction, instructions)
    notes = store_correction(tx, marked, correction, logged)
    _publish_again(ResultsReader(tx, sitting.keys.cohort_id), rounds, instructions, logged)
    after = _standing_looks(ResultsReader(tx, sitting.keys.cohort_id, for_the_board=False), rounds)

    effects = [
        _Effect(before[key], results)
        for key, results in after.items()
        if key in before and (sitting in results.sittings or results != before[key])
    ]
    notes += (note for effect in effects for note in notes_on_passes(effect.after))
    notes += (note for round in rounds for note in ruled_otherwise(tx, round))
    notes += _sittings_uncorrected(tx, marked, correction)
    if not effects:
        notes.append("This sitting has no results yet, so none is shown.")
    return _adjusted(marked, corrected, effects, notes)


def _sittings_uncorrected(
    tx: Transaction, marked: MarkedSitting, correction: Correction
) -> Iterator[str]:
    column = correction.whole_item
    if column is None or column in marked.paper.pilots or correction.kind is CorrectionKind.UNDO:
        return
    others = (s for s in store.sittings.of_exam(tx, marked.paper.exam_id) if not s.counts_only)
    if left := [
        s
        for s in others
        if all(c.whole_item != column for c in store.corrections.of_sitting(tx, s))
    ]:
        yield f"The item still counts as it was in {listing(left)}. It may be due there too."


def _rounds_with(reader: ResultsReader, sitting: Sitting) -> list[Round]:
    live = reader.record.live_rounds
    rounds = [
        round for round in live if round.has_paper(sitting) or round.may_be_followed_by(sitting)
    ]
    return sorted(rounds, key=lambda round: len(round.exam_ids))


def _refuse_unpublished_changes(reader: ResultsReader, rounds: Sequence[Round]) -> None:
    for round in rounds:
        for published in reader.record.published_rounds(round):
            if any(reader.is_stale(published, look) for look in Look):
                raise Conflict(
                    f"The marks, the standard or the papers of {published} have changed since it "
                    "was published.",
                    remedy="Publish those changes first, so that each edition has its own reason.",
                )


def _standing_looks(reader: ResultsReader, rounds: Sequence[Round]) -> Looks:
    """Return what `classify` shows of each look, which is what a correction's effect is on."""
    looks = {}
    for round in (round for round in rounds if round.is_complete):
        for look in Look:
            with suppress(*CANNOT_BE_JUDGED):
                if results := reader.standing(round, look):
                    looks[round.id, look] = results
    return looks


def _log(
    tx: Transaction, marked: MarkedSitting, correction: Correction, instructions: Instructions
) -> LoggedChange:
    sitting, column, candidate = marked.sitting, correction.column, correction.candidate
    logged = store.log.record(
        tx,
        f"adjust ({correction.kind})",
        reason=instructions.reason,
        for_the_board=correction.whole_item is not None,
        exams=[sitting.keys.exam_id],
        cohort=sitting.keys.cohort_id,
        items=[] if column is None else [marked.paper.item_ids[column]],
    )
    concerned = [candidate] if candidate else store.responses.entered(tx, sitting)
    store.log.tie(tx, logged, sitting.keys.cohort_id, concerned)
    return logged


def _publish_again(
    reader: ResultsReader, rounds: Sequence[Round], instructions: Instructions, logged: LoggedChange
) -> None:
    proposals = []
    for round in rounds:
        if any(reader.is_stale(round, look) for look in Look):
            published = reader.record.latest_editions(round)
            proposal = propose(reader, round, instructions, looks={Look.FIRST, *published})
            proposals.append(_with_its_published_topics(proposal))
    instructions.guard([proposal.at_stake for proposal in proposals])
    make_editions(reader, proposals, checks_on(reader, proposals), instructions, logged)


def _with_its_published_topics(proposal: Proposal) -> Proposal:
    """One candidate's appeal must not regroup everyone's feedback by topics edited since."""
    looks = dict(proposal.looks)
    for look, published in proposal.before.items():
        looks[look] = with_topics(
            looks[look], [paper.topics for paper in published.findings.papers]
        )
    return replace(proposal, looks=looks)


def _adjusted(
    marked: MarkedSitting,
    corrected: MarkedSitting,
    effects: Sequence[_Effect],
    notes: Sequence[str],
) -> Adjusted:
    sitting, main = marked.sitting, effects[0] if effects else None
    has_a_pass_mark = sitting.kind is not ExamKind.SIGN_OFF
    shown = [
        CorrectedEdition(
            exam=effect.after.exam,
            edition=effect.edition,
            changes=changes_between(*effect, in_marks=effect.edition is not None),
        )
        for effect in effects
    ]
    return Adjusted(
        exam=sitting.exam,
        cohort=sitting.cohort,
        date=sitting.date,
        resit=sitting.resit,
        change=corrected.corrections[-1].describe(marked.paper),
        pass_mark_before=main.before.findings.check.pass_mark if main and has_a_pass_mark else None,
        pass_mark_after=main.after.findings.check.pass_mark if main and has_a_pass_mark else None,
        marks_changed=_totals_changed(marked, corrected, effects),
        changes=shown[0].changes if shown else (),
        editions=tuple(edition.edition for edition in shown if edition.edition),
        decided_on=main.after.exam if main else None,
        other_editions=tuple(shown[1:]),
        notes=tuple(dict.fromkeys(notes)),
    )


def _totals_changed(before: MarkedSitting, after: MarkedSitting, effects: Sequence[_Effect]) -> int:
    """Where there are results their totals count, since they hold the restored items too."""
    if before.sitting.counts_only:
        return 0
    if effect := next((e for e in effects if before.sitting in e.after.sittings), None):
        old, new = ({line.candidate: line.marks for line in look.candidates} for look in effect)
    else:
        old, new = (
            dict(zip(paper.responses.candidates, paper.totals.tolist(), strict=True))
            for paper in (before, after)
        )
    return sum(old.get(code) != new.get(code) for code in {*old, *new})
