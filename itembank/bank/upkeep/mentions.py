"""Which entries of the log are about which people. A reason about a candidate is private."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from itembank import store
from itembank.domain.cohort import Candidate
from itembank.domain.identifiers import Identifiers
from itembank.domain.log import LoggedChange
from itembank.domain.sitting import Sitting
from itembank.store.transaction import Transaction


class Mentions:
    """Some candidates of one cohort, in the log."""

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
        changes = [*store.corrections.of_candidates(tx), *store.responses.late_arrivals(tx)]
        # These changed their marks alone, so their reasons are personal though they name nobody.
        self.personal = {log_id for log_id, candidate_id in changes if candidate_id in ids}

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
    cohort = Mentions(tx, store.cohorts.candidates(tx, sittings[0].keys.cohort_id))
    # An edition that brings in a late candidate is likely to say why they were late.
    editions = sorted(edition.log_id for edition in store.editions.headings(tx))
    cohort_of = store.log.cohorts_concerned(tx)
    own = [at for at in editions if cohort_of.get(at) == sittings[0].keys.cohort_id]
    following = {
        later
        for earlier, later in pairwise(own)
        if any(earlier < at < later for at in cohort.personal)
    }
    return {
        change.reason: change.id
        for change in changes
        if change.reason and (change.id in following or cohort.concerned_by(change))
    }
