"""Finding some candidates' names and ids in the log, to erase them or to show them their record."""

from collections import defaultdict
from collections.abc import Sequence

from itembank import store
from itembank.domain.cohort import Candidate
from itembank.domain.identifiers import Identifiers
from itembank.domain.log import LoggedChange
from itembank.store.transaction import Transaction


class Mentions:
    """Some candidates of one cohort, as the log may name them."""

    def __init__(self, tx: Transaction, people: Sequence[Candidate]) -> None:
        self._cohort_of = store.log.cohorts_concerned(tx)
        self._home = {person.cohort.id for person in people}
        self._identifiers = Identifiers.of(people)
        # Exam numbers are reused: in an entry about another cohort, the id is someone else's.
        self._taken: dict[int | None, set[str]] = defaultdict(set)
        for other in store.cohorts.candidates_with_codes(tx, {person.code for person in people}):
            self._taken[other.cohort.id].add(other.code)
        self._abroad: dict[int | None, Identifiers] = {}

    def identifiers(self, change: LoggedChange) -> Identifiers:
        cohort_id = self._cohort_of.get(change.id)
        if cohort_id in self._home:
            return self._identifiers
        if cohort_id not in self._abroad:
            self._abroad[cohort_id] = self._identifiers.away_from_home(self._taken[cohort_id])
        return self._abroad[cohort_id]

    def named_in(self, change: LoggedChange) -> bool:
        return self.identifiers(change).found_in(f"{change.reason or ''}\n{change.source or ''}")
