"""Saying how sure each pass or fail is, for marks in the bank or in a file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from itembank import store
from itembank.bank.decisions.choosing import Chosen, choose
from itembank.bank.decisions.describing import classification
from itembank.bank.decisions.reader import CANNOT_BE_JUDGED
from itembank.bank.roll import Roll
from itembank.bank.rounds.describing import round_in_words
from itembank.bank.rounds.regrouping import regroup
from itembank.bank.sittings.importing.planning import plan_import
from itembank.bank.sittings.importing.storing import store_import
from itembank.bank.standards.chosen import need_figure
from itembank.bank.standards.whose import no_standard
from itembank.bank.taken import taken_by
from itembank.domain.decision import CandidateResult
from itembank.domain.edition import CohortResults
from itembank.domain.round import FIRST_SIT, Look, Round
from itembank.errors import NotFound
from itembank.options import File, Importing, SittingChoice
from itembank.phrases import phrase
from itembank.results.sittings import Classification
from itembank.store.transaction import Transaction
from itembank.wording import listing


def classify(
    tx: Transaction, papers: Sequence[SittingChoice], edition: int | None
) -> Classification:
    chosen = choose(tx, papers, edition=edition)
    return classified(chosen, shown_for(chosen, edition))


def shown_for(chosen: Chosen, edition: int | None) -> CohortResults:
    """Return the chosen results. A paper that gives none by itself is shown with no outcomes."""
    if edition is not None or chosen.why_undecided() is None:
        return chosen.results(edition)
    alone = chosen.reader.alone(chosen.named[-1])
    return replace(alone, candidates=tuple(replace(c, outcome=None) for c in alone.candidates))


def classified(chosen: Chosen, results: CohortResults) -> Classification:
    """Return the results in words, with how they stand among the round's editions and looks."""
    shown = classification(chosen.reader.tx, results)
    if chosen.round and chosen.round.number == FIRST_SIT and chosen.look is Look.FIRST:
        roll = Roll(chosen.reader.tx, chosen.round.cohort_id)
        shown = replace(
            shown,
            missing=roll.missing_from(
                chosen.round.exam_ids[0], (*results.listed, *results.set_aside)
            ),
        )
    if not results.publication and (why := chosen.why_undecided()):
        return replace(shown, undecided=f"This paper alone decides nothing: {why}.")
    return replace(
        shown,
        round=chosen.round.number if chosen.round else None,
        followed_up=followed_up(chosen, results),
        notes=(
            *shown.notes,
            *standing_notes(chosen, results),
            *ruled_otherwise(chosen.reader.tx, chosen.round),
        ),
    )


def ruled_otherwise(tx: Transaction, round: Round | None) -> Iterator[str]:
    """Yield a note for each assessment whose rules can give another outcome than this round's."""
    for assessment in taken_by(tx, round.cohort_id) if round else ():
        rules = assessment.rules
        for component in rules.components:
            is_its_round = round and any(map(round.is_of, component.every_form))
            if is_its_round and rules.has_its_own_say_in(component):
                yield phrase(
                    "The rules of {} may make something else of a narrow result here. "
                    "{results() draft} says who has met {}.",
                    assessment.name,
                    component.name,
                )


def followed_up(chosen: Chosen, results: CohortResults) -> tuple[CandidateResult, ...]:
    """Return the final lines of those whom a first look deferred, once they have a follow-up."""
    if chosen.round is None or chosen.look is Look.SECOND or _later_edition(chosen, results):
        return ()
    with suppress(*CANNOT_BE_JUDGED):
        second = chosen.reader.standing(chosen.round, Look.SECOND)
        if second and (second.publication or not results.publication):
            return second.candidates
    return ()


def _later_edition(chosen: Chosen, results: CohortResults) -> int | None:
    series = chosen.reader.record.headings(chosen.round, chosen.look) if chosen.round else []
    is_earlier = results.publication and results.publication.edition < series[-1].edition
    return series[-1].edition if is_earlier else None


def standing_notes(chosen: Chosen, results: CohortResults) -> Iterator[str]:
    reader, round = chosen.reader, chosen.round
    if round is None:
        return
    if later := _later_edition(chosen, results):
        yield f"This is not the latest edition, which is edition {later}."
    elif round.ended:
        yield "These papers have since been regrouped. Their new round has results of its own."
    elif reader.is_stale(round, chosen.look):
        yield "Its marks, standard or papers have changed since, so publish a new edition."
    elif not results.publication:
        earlier = (other for other in reader.record.published_rounds(round) if other.id != round.id)
        if published := listing(earlier):
            yield f"What was published for {published} stands until these results are."


def classify_file(
    tx: Transaction, papers: Sequence[SittingChoice], files: Sequence[File], options: Importing
) -> Classification:
    """Store the file as the last of the papers. Papers that are named together become one round."""
    *others, last = papers
    if (exam := store.exams.find(tx, last.exam)) is None:
        raise NotFound(
            f"The bank has no exam {last.exam}, and so no standard to classify by.",
            remedy=phrase(
                "Create it with {add_cohort()} or {add_exam()}, and then use {set_standard()}."
            ),
        )
    paper = store.exams.paper(tx, exam.id)
    if not (store.standards.chosen(tx, exam.id) or store.standards.in_force(tx, exam.id)):
        raise no_standard(tx, paper, None)  # so that the file is not read in vain
    plan = plan_import(tx, last, files, options, today=True)
    sitting = store_import(tx, plan).sitting
    need_figure(tx, paper, sitting)
    papers = [*others, SittingChoice(sitting.exam, sitting.cohort, sitting.date, sitting.resit)]
    chosen = choose(tx, papers)
    if not chosen.is_recorded and _disturbs_nothing(chosen):
        plan.notes.append(_take_together(tx, chosen))
        chosen = choose(tx, papers)
    return replace(classified(chosen, shown_for(chosen, None)), imported=plan.summary())


def _disturbs_nothing(chosen: Chosen) -> bool:
    """Return whether recording the round would leave every published one as it is."""
    record, own_id = chosen.reader.record, chosen.round and chosen.round.id
    others = (
        r for r in record.live_rounds if r.id != own_id and any(map(r.has_paper, chosen.named))
    )
    return not any(map(record.is_published, others))


def _take_together(tx: Transaction, chosen: Chosen) -> str:
    exam_ids, cohort_id = [s.keys.exam_id for s in chosen.named], chosen.named[0].keys.cohort_id
    logged = store.log.record(tx, "set-round", exams=exam_ids, cohort=cohort_id)
    papers = [sitting for sitting in chosen.named if sitting is not chosen.follow_up]
    return round_in_words(tx, regroup(tx, papers, chosen.follow_up, logged), ())
