"""Taking identities out of the bank. Marks stay, so history and pass marks do too.

The reason for an erasure is about the person erased, so the log says only that there was one.
"""

from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.upkeep.mentions import Mentions
from itembank.domain.cohort import Candidate
from itembank.domain.identifiers import GONE, Identifiers
from itembank.errors import NotFound, StorageFailure
from itembank.phrases import phrase
from itembank.results.common import Done
from itembank.store.compaction import compact
from itembank.store.database import Database
from itembank.store.shuffling import shuffle_erased
from itembank.store.transaction import Transaction
from itembank.wording import count, listing

_STILL_NAMED = "Backups, reports and the original files still name them."
_STILL_TELLING = (
    "Someone with the class list can tell who is missing from it, and may know a row by its marks, "
    "absences, resits or examiners."
)


def erase(tx: Transaction, cohort_name: str, code: str | None, reason: str | None) -> Done:
    cohort = store.cohorts.get(tx, cohort_name)
    people = [
        person
        for person in store.cohorts.candidates(tx, cohort.id)
        if not person.erased and code in (None, person.code)
    ]
    if not people:
        who = "candidate left to erase" if code is None else f"candidate {code}"
        raise NotFound(f"Cohort {cohort.code} has no {who}.")
    ids = {person.id for person in people}
    linked = store.cohorts.candidates_who_are(tx, {each.person for each in people if each.person})
    notes = [_STILL_NAMED, _STILL_TELLING]
    if elsewhere := sorted({other.cohort.code for other in linked if other.id not in ids}):
        notes.append(
            f"The same people are also in cohort {listing(elsewhere)}: erase them there too."
        )
    store.log.record(tx, "erase", reason=reason and GONE, cohort=cohort.id)
    if removed := _redact_the_log(tx, people):
        notes.append(f"Their private reasons go too, from entry {listing(removed, 30)} of the log.")
    comments, named = store.examiners.comments(tx, cohort.id), Identifiers.of(people)
    store.examiners.redact_comments(
        tx,
        {
            mark_id: None if whose in ids else named.hidden_in(text, GONE)
            for mark_id, whose, text in comments
            if whose in ids or named.found_in(text)
        },
    )
    store.cohorts.erase(tx, people)
    shuffle_erased(tx, cohort.id)
    whom = f"{count(len(people), 'candidate')} of cohort {cohort.code}"
    return Done(summary=f"Erased the identity of {whom}.", notes=tuple(notes))


def erase_examiner(tx: Transaction, name: str, reason: str | None) -> Done:
    examiner = store.examiners.get(tx, name)
    named = Identifiers.of_examiners([examiner])
    store.log.record(tx, "erase (examiner)", reason=reason and GONE)
    for change in store.log.in_full(tx):
        source, why = (
            text and named.hidden_in(text, GONE) for text in (change.source, change.reason)
        )
        if (why, source) != (change.reason, change.source):
            store.log.redact(tx, change.id, reason=why, source=source)
    comments = store.examiners.comments(tx)
    store.examiners.redact_comments(
        tx, {n: named.hidden_in(text, GONE) for n, _, text in comments if named.found_in(text)}
    )
    store.examiners.erase(tx, examiner)
    return Done(
        summary="Erased the identity of 1 examiner. Their marks stay.",
        notes=(_STILL_NAMED,),
    )


def _redact_the_log(tx: Transaction, people: Sequence[Candidate]) -> list[int]:
    """Remove their private reasons, and their names from the rest. Return the entries of those."""
    ids, ties = {person.id for person in people}, store.log.ties(tx, people[0].cohort.id)
    mentions, removed = Mentions(tx, people), []
    for change in store.log.in_full(tx):
        identifiers = mentions.identifiers(change)
        source = change.source and identifiers.hidden_in(change.source, GONE)
        reason = change.reason and identifiers.hidden_in(change.reason, GONE)
        if change.for_the_board:
            if reason != change.reason:  # what is left of it may still tell who they were
                store.log.make_private(tx, change.id)
        elif reason != change.reason or (reason != GONE and ids & ties.get(change.id, set())):
            reason = GONE
            removed.append(change.id)
        if (reason, source) != (change.reason, change.source):
            store.log.redact(tx, change.id, reason=reason, source=source)
    return removed


def without_traces(database: Database, erased: Done) -> Done:
    """The erasure is already committed, so a failure to clear the free space is only a note."""
    try:
        compact(database)
    except StorageFailure as error:
        note = phrase(
            "The bank's free space may still hold their names. {} When nobody else is using the "
            "bank, run {compact()}.",
            error.headline,
        )
        return replace(erased, notes=(note, *erased.notes))
    return erased
