"""Freezing an assessment as an edition, with each round of each component."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from itembank import store
from itembank.bank.assessments.awards import can_be_kept, outcomes_set_by_the_board
from itembank.bank.assessments.checks import failed_checks
from itembank.bank.assessments.describing import changes_in, describe_awards, outcomes_of
from itembank.bank.assessments.people_checks import failed_across_years, failed_in_awards
from itembank.bank.assessments.reader import AwardsReader
from itembank.bank.assessments.rounds import (
    award_inputs,
    looks_that_count,
    published_parts,
    rounds_of,
)
from itembank.bank.decisions.checks import checks_shown
from itembank.bank.decisions.concerned import Lines, tie_edition
from itembank.bank.decisions.describing import edition_view
from itembank.bank.decisions.editions import (
    AtStake,
    Instructions,
    Proposal,
    checks_on,
    make_editions,
    passes_taken_away,
    propose,
)
from itembank.bank.decisions.reader import ResultsReader
from itembank.domain.assessment import AwardOutcome, Awards
from itembank.domain.checks import FailedCheck
from itembank.errors import Conflict
from itembank.options import AssessmentChoice
from itembank.phrases import phrase
from itembank.results.assessments import AssessmentPublished
from itembank.store.board import Scope
from itembank.store.transaction import Transaction
from itembank.wording import listing


def publish_assessment(
    tx: Transaction, which: AssessmentChoice, instructions: Instructions
) -> AssessmentPublished:
    reader = AwardsReader(tx, which)
    before = reader.latest
    revoking = before is not None and instructions.ends_kept_passes and bool(before.inputs.kept)
    if reader.is_stale or revoking:
        instructions.need_reason()
    proposals = list(_proposals(reader, instructions))
    is_due = before is None or reader.is_stale or revoking
    awards = before if before and not is_due else _next_awards(reader, proposals, instructions)
    not_passing = {award.candidate for award in awards.candidates} - awards.passes
    failed = [
        *failed_checks(tx, awards.inputs),
        *failed_in_awards(awards),
        *failed_across_years(tx, awards.inputs),
        *checks_on(reader.rounds, proposals, not_passing),
    ]
    notes = list(passes_taken_away(proposals))
    if is_due:
        awards = _make_edition(reader, awards, proposals, failed, instructions)
        if kept := sorted(award.candidate for award in awards.candidates if award.pass_kept):
            notes.append(
                f"These keep a published pass that the rules no longer give: {listing(kept, 400)}."
            )
        notes += _absences_that_cap(awards)
        with_it = (look.exam for proposal in proposals for look in proposal.new_looks.values())
        if published_too := listing(dict.fromkeys(with_it), 20):
            notes.append(f"Published with it: the results of {published_too}.")
    if instructions.ends_kept_passes:
        notes += _passes_kept_in_rounds(proposals)
    return AssessmentPublished(
        assessment=reader.assessment.name,
        cohort=reader.cohort.code,
        edition=edition_view(awards),
        already_published=not is_due,
        outcomes=outcomes_of(awards),
        incomplete=tuple(
            award.candidate
            for award in awards.candidates
            if award.outcome is AwardOutcome.INCOMPLETE
        ),
        checks=checks_shown(tx, reader.cohort.id, failed),
        changes=changes_in(before.candidates, awards.candidates) if before else (),
        notes=(*notes, *describe_awards(tx, awards).cautions),
    )


def _absences_that_cap(awards: Awards) -> Iterator[str]:
    absent = [
        award.candidate
        for award in awards.candidates
        if any(attempt.marks is None for own in award.components for attempt in own.used[:1])
    ]
    if absent and awards.assessment.rules.resit_cap is not None:
        yield phrase(
            "These used an attempt by being absent, so a later one is capped: {}. To excuse that, "
            "use {decide()} to make it void.",
            listing(absent, 40),
        )


def _proposals(reader: AwardsReader, instructions: Instructions) -> Iterator[Proposal]:
    for component in reader.assessment.rules.components:
        rounds = [round for round in rounds_of(reader.rounds, component) if round.is_complete]
        for one, other in combinations(rounds, 2):
            if one.origin_ids & other.origin_ids:
                raise Conflict(
                    f"A paper would count twice, in {one} and in {other}.",
                    remedy=phrase("Say which papers go together with {set_round()}."),
                )
        for round in rounds:
            published = reader.rounds.record.latest_editions(round)
            if any(reader.rounds.is_stale(round, look) for look in published):
                instructions.need_reason()
            looks = {*looks_that_count(reader.rounds, component, round), *published}
            yield propose(reader.rounds, round, instructions, looks=looks)


def _next_awards(
    reader: AwardsReader, proposals: Sequence[Proposal], instructions: Instructions
) -> Awards:
    """No published pass is lost unless the user says so, even by a decision of the board."""
    proposed = {proposal.round.id: proposal.results for proposal in proposals}
    inputs = award_inputs(reader.rounds, reader.assessment, lambda round: proposed[round.id])
    if instructions.ends_kept_passes:
        inputs = replace(inputs, kept=frozenset())
    awards = reader.draft(inputs)
    lost = reader.latest.passes - awards.passes if reader.latest else set()
    ruled = outcomes_set_by_the_board(inputs)
    kept_before = {award.candidate for award in awards.candidates if award.pass_kept}
    keepable = {award.candidate for award in awards.candidates if can_be_kept(award, ruled)}
    at_stake = AtStake(reader.assessment.name, lost, lost & keepable)
    instructions.guard([*(proposal.at_stake for proposal in proposals), at_stake], kept_before)
    if kept := instructions.passes_to_keep(at_stake):
        return reader.draft(replace(inputs, kept=inputs.kept | kept))
    return awards


def _make_edition(
    reader: AwardsReader,
    awards: Awards,
    proposals: Sequence[Proposal],
    failed: Sequence[FailedCheck],
    instructions: Instructions,
) -> Awards:
    tx, cohort_id, before = reader.tx, reader.cohort.id, reader.latest
    exam_ids = dict.fromkeys(s.keys.exam_id for look in awards.inputs.looks for s in look.sittings)
    logged = store.log.record(
        tx, "publish-assessment", reason=instructions.reason, exams=exam_ids, cohort=cohort_id
    )
    queried = make_editions(reader.rounds, proposals, failed, instructions, logged)
    earlier = (_lines_of(before), before.publication) if before else ({}, None)
    tie_edition(tx, logged, cohort_id, _lines_of(awards), *earlier, queried)
    kept = {award.candidate for award in awards.candidates if award.pass_kept}
    store.board.set_kept_passes(
        tx, cohort_id, Scope(assessment_id=awards.assessment.id), kept, logged
    )
    if (parts := published_parts(ResultsReader(tx, cohort_id), awards.assessment)) is None:
        raise RuntimeError("A round is stale as soon as it is published.")
    return replace(awards, publication=store.assessments.publish(tx, awards, parts, logged))


def _lines_of(awards: Awards) -> Lines:
    """One candidate's appeal moves others' ranks, but is not about them."""
    return {award.candidate: replace(award, rank=None) for award in awards.candidates}


def _passes_kept_in_rounds(proposals: Sequence[Proposal]) -> Iterator[str]:
    for look in (look for proposal in proposals for look in proposal.looks.values()):
        if kept := sorted(line.candidate for line in look.candidates if line.pass_kept):
            yield phrase(
                "The passes that {} keeps still count: {}. To take them away, use "
                "{publish() revoke_passes reason} on that exam.",
                look.exam,
                listing(kept, 30),
            )
