"""Taking identities out of the bank. Marks stay, so history and pass marks do too."""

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
from itembank.store.transaction import Transaction
from itembank.wording import count, listing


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
    notes = ["Backups, reports and the original files still name them."]
    if elsewhere := sorted({other.cohort.code for other in linked if other.id not in ids}):
        notes.append(
            f"The same people are also in cohort {listing(elsewhere)}: erase them there too."
        )
    store.log.record(tx, "erase", reason=reason, cohort=cohort.id)
    _redact_the_log(tx, people)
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
    whom = f"{count(len(people), 'candidate')} of cohort {cohort.code}"
    return Done(summary=f"Erased the identity of {whom}.", notes=tuple(notes))


def erase_examiner(tx: Transaction, name: str, reason: str | None) -> Done:
    examiner = store.examiners.get(tx, name)
    named = Identifiers.of_examiners([examiner])
    store.log.record(tx, "erase (examiner)", reason=reason)
    for change in store.log.changes(tx):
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
        notes=("Backups, reports and the original files still name them.",),
    )


def _redact_the_log(tx: Transaction, people: Sequence[Candidate]) -> None:
    mentions = Mentions(tx, people)
    for change in store.log.changes(tx):
        identifiers = mentions.identifiers(change)
        source = change.source and identifiers.hidden_in(change.source, GONE)
        reason = change.reason and identifiers.hidden_in(change.reason, GONE)
        # Why one person's mark was changed, such as an illness, can identify them by itself.
        if reason and change.id in mentions.personal:
            reason = GONE
        if (reason, source) != (change.reason, change.source):
            store.log.redact(tx, change.id, reason=reason, source=source)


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
