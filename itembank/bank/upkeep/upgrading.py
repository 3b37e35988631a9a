"""Bringing an older bank up to date: its migrations, and the steps that a migration cannot take."""

from itembank import store
from itembank.bank.decisions.editions import Proposal, checks_on
from itembank.bank.decisions.reader import ResultsReader
from itembank.bank.rounds.placing import Placing
from itembank.bank.sittings.counts import recount
from itembank.bank.upkeep.erasure import without_traces
from itembank.domain.identifiers import GONE, Identifiers
from itembank.results.common import Done
from itembank.store import copying
from itembank.store.database import Database
from itembank.store.shuffling import shuffle_erased
from itembank.store.transaction import Transaction


def upgrade(database: Database, backup: Database | None, actor: str, *, keep: bool) -> Done:
    saved = copying.upgrade(database, backup, actor, _finish, keep=keep)
    if saved is None:
        return Done(summary=f"{database.name} is up to date.")
    upgraded = Done(summary=f"{database.name} was upgraded. Its backup is {saved.name}.")
    return without_traces(database, upgraded) if keep else upgraded


def _finish(tx: Transaction, old_schema: str) -> None:
    if old_schema < "0002":
        # Version 0.1.0 took an item that nobody was given for a second paper.
        for sitting in store.sittings.with_an_unused_item(tx):
            recount(tx, store.sittings.marked(tx, sitting, answers=True))
    if old_schema < "0003":
        _keep_back_reasons_that_name_candidates(tx)
        _give_every_sitting_a_round(tx)
        for cohort_id, erased in store.cohorts.erased_counts(tx).items():
            if erased > 1:  # one alone is known by being the one who is missing
                shuffle_erased(tx, cohort_id)


def _give_every_sitting_a_round(tx: Transaction) -> None:
    """The migration has done so for those that are published."""
    logged = store.log.by_id(tx, tx.moment())
    for cohort_id in sorted({sitting.keys.cohort_id for sitting in store.sittings.current(tx)}):
        Placing(tx, cohort_id, logged, upgrading=True).arrange()
        # Checks that failed in what is published were waived by its reason, and stay so.
        reader = ResultsReader(tx, cohort_id)
        published = ((r, reader.record.latest_editions(r)) for r in reader.record.live_rounds)
        failed = checks_on(reader, [Proposal(round, looks) for round, looks in published])
        store.board.accept(tx, cohort_id, dict.fromkeys(failed), logged)


def _keep_back_reasons_that_name_candidates(tx: Transaction) -> None:
    """Version 0.2.0 promised to keep these from the board, whatever they were given for."""
    cohort_of = store.log.cohorts_concerned(tx)
    people = [person for person in store.cohorts.everyone(tx) if not person.erased]
    named: dict[int | None, Identifiers] = {}
    for entry in store.log.in_full(tx):
        if not (entry.for_the_board and entry.reason):
            continue
        cohort_id = cohort_of.get(entry.id)
        if cohort_id not in named:
            named[cohort_id] = Identifiers.of(p for p in people if cohort_id in (None, p.cohort.id))
        if GONE in entry.reason or named[cohort_id].found_in(entry.reason):
            store.log.make_private(tx, entry.id)
