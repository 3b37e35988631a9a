"""Where a sitting stands among its cohort's rounds, in words."""

from collections.abc import Iterator, Sequence

from itembank import store
from itembank.bank.rounds.families import Family
from itembank.domain.round import Round
from itembank.domain.sitting import Sitting
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import listing


def missing_papers(tx: Transaction, round: Round) -> list[str]:
    return [exam.code for exam in store.exams.by_ids(tx, round.missing_exam_ids)]


def round_in_words(tx: Transaction, round: Round, families: Sequence[Family]) -> str:
    of = "".join([f" of {family.name}" for family in families if family.includes(round)][:1])
    missing = listing(missing_papers(tx, round))
    waits = f", which waits for {missing}" if missing else ""
    return f"Round {round.number}{of} is {listing(round.papers, 20)}{waits}."


def place_in_words(
    tx: Transaction, sitting: Sitting, rounds: Sequence[Round], families: Sequence[Family]
) -> Iterator[str]:
    """Yield nothing for a paper that stands alone and serves no assessment."""
    for round in rounds:
        is_ruled = any(family.includes(round) for family in families)
        if round.has_paper(sitting) and (is_ruled or len(round.exam_ids) > 1):
            yield round_in_words(tx, round, families)
    is_named = any(family.role_of(sitting.keys.exam_id) for family in families)
    if sitting.resit and families and not is_named:
        yield phrase(
            "It counts in no assessment. If it should, name {} among a component's resit exams, "
            "with {add_assessment()}.",
            sitting.exam,
        )
    for family in families:
        if sitting.keys.exam_id in family.follow_up_ids:
            yield f"It is the follow-up of {family.name}, for those who were awaiting one."
