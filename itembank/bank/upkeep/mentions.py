"""Which entries of the log are about which people. A reason about a candidate is private."""

from collections import defaultdict
from collections.abc import Sequence

from itembank import store
from itembank.domain.cohort import Candidate
from itembank.domain.identifiers import GONE, Identifiers
from itembank.domain.log import LoggedChange
from itembank.domain.sitting import Sitting
from itembank.store.transaction import Transaction


def personal_changes(tx: Transaction) -> list[tuple[int, int]]:
    """Each entry whose reason is about a candidate though it may name nobody, with the candidate.

    These are corrections to them, the board's decisions, their late arrival, and the edition that
    brought them in.
    """
    late = store.responses.late_arrivals(tx)
    cohort_of = store.log.cohorts_concerned(tx)
    editions = store.editions.headings(tx)
    brought_in = []
    for log_id, candidate_id in late:
        after = (
            e
            for e in editions
            if e.log_id > log_id and cohort_of.get(e.log_id) == cohort_of[log_id]
        )
        if (edition := next(after, None)) and edition.edition > 1:
            brought_in.append((edition.log_id, candidate_id))
    ruled = store.assessments.rulings_by_change(tx)
    return [*store.corrections.of_candidates(tx), *ruled, *late, *brought_in]


class Mentions:
    """Some candidates, in the log."""

    def __init__(self, tx: Transaction, people: Sequence[Candidate]) -> None:
        self._cohort_of = store.log.cohorts_concerned(tx)
        self._home = {person.cohort.id for person in people}
        self._identifiers = Identifiers.of(people)
        # Exam numbers are reused: in an entry about another cohort, the id is someone else's.
        self._taken: dict[int | None, set[str]] = defaultdict(set)
        for other in store.cohorts.candidates_with_codes(tx, {person.code for person in people}):
            self._taken[other.cohort.id].add(other.code)
        self._abroad: dict[int | None, Identifiers] = {}
        ids = {person.id for person in people}
        self.personal = {
            log_id for log_id, candidate_id in personal_changes(tx) if candidate_id in ids
        }

    def identifiers(self, change: LoggedChange) -> Identifiers:
        cohort_id = self._cohort_of.get(change.id)
        if cohort_id in self._home:
            return self._identifiers
        if cohort_id not in self._abroad:
            self._abroad[cohort_id] = self._identifiers.away_from_home(self._taken[cohort_id])
        return self._abroad[cohort_id]

    def named_in(self, change: LoggedChange) -> bool:
        return self.identifiers(change).found_in(f"{change.reason or ''}\n{change.source or ''}")

    def concerned_by(self, change: LoggedChange) -> bool:
        return change.id in self.personal or self.named_in(change)


def private_reasons(tx: Transaction, sittings: Sequence[Sitting]) -> dict[str, int]:
    """The reasons that may be about these sittings' candidates, each with its entry in the log."""
    changes = [change for change in store.log.changes(tx) if change.reason]
    if not changes:
        return {}
    # A standard's reason is shown to every cohort that sat its exam.
    sat = (each for own in sittings for each in store.sittings.of_exam(tx, own.keys.exam_id))
    cohort_ids = {each.keys.cohort_id for each in (*sittings, *sat)}
    everyone = Mentions(tx, [c for each in cohort_ids for c in store.cohorts.candidates(tx, each)])
    return {
        change.reason: change.id
        for change in changes
        if change.reason and (GONE in change.reason or everyone.concerned_by(change))
    }


class Discretion:
    """Keeps the private reasons from all that a transaction goes on to read."""

    def __init__(self) -> None:
        # Finding them reads every candidate, so it is done again only after a change.
        self._found: tuple[int, frozenset[int]] = 0, frozenset()

    def impose_on(self, tx: Transaction) -> None:
        moment, withheld = self._found
        if moment != (now := tx.moment()):
            private = private_reasons(tx, store.sittings.on_record(tx))
            changes = store.log.changes(tx)
            withheld = frozenset(change.id for change in changes if change.reason in private)
            self._found = now, withheld
        tx.withheld = withheld
