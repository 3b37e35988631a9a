"""Finding people in the reasons and file names of the log."""

import re
from collections import defaultdict
from collections.abc import Sequence

from itembank import store
from itembank.domain.cohort import Candidate
from itembank.domain.log import LoggedChange
from itembank.store.transaction import Transaction

# In lower case, these names are more likely to be the words of an exams office.
_ALSO_WORDS = {"mark", "marks", "key", "will", "may", "long", "short", "page", "read", "the", "and"}


def _pattern(terms: set[str], labelled: set[str]) -> re.Pattern[str]:
    """Whole words, where an underscore or a dot, as in a file's name, ends a word.

    The `labelled` ones count only after a word such as candidate.
    """

    def any_of(words: set[str]) -> str:
        choices = (
            f"(?-i:{re.escape(word.title())})" if word.lower() in _ALSO_WORDS else re.escape(word)
            for word in sorted(words, key=len, reverse=True)
        )
        return "|".join(choices) or "(?!)"

    label = r"(?:candidate|student|id|no|number)[\W_]{1,3}"
    return re.compile(
        rf"(?<![^\W_])(?:{any_of(terms)}|{label}(?:{any_of(labelled)}))(?![^\W_])", re.I
    )


class Identifiers:
    """What identifies some candidates of one cohort, in each entry of the log."""

    def __init__(self, tx: Transaction, people: Sequence[Candidate]) -> None:
        self._cohort_of = store.log.cohorts_concerned(tx)
        self._own = people[0].cohort.id
        codes = {person.code for person in people}
        self._terms = set(codes)
        for person in people:
            self._terms.update(filter(None, (person.name, person.person)))
            self._terms.update(p for p in re.split(r"[\s,]+", person.name or "") if len(p) > 1)
        # Exam numbers are reused: in an entry about another cohort, the id is someone else's.
        self._taken: dict[int | None, set[str]] = defaultdict(set)
        for other in store.cohorts.candidates_with_codes(tx, codes):
            self._taken[other.cohort.id].add(other.code)
        self._patterns: dict[int | None, re.Pattern[str]] = {}

    def pattern(self, change: LoggedChange) -> re.Pattern[str]:
        cohort_id = self._cohort_of.get(change.id)
        if cohort_id not in self._patterns:
            self._patterns[cohort_id] = self._about(cohort_id)
        return self._patterns[cohort_id]

    def _about(self, cohort_id: int | None) -> re.Pattern[str]:
        if cohort_id == self._own:
            return _pattern(self._terms, set())
        terms = self._terms - self._taken[cohort_id]
        # Away from its own cohort, a short number is more likely a date, a page or a vote.
        short = {term for term in terms if term.isdigit() and len(term) <= 4}
        return _pattern(terms - short, short)


def mentions(tx: Transaction, people: Sequence[Candidate]) -> list[LoggedChange]:
    identifiers = Identifiers(tx, people)
    return [
        change
        for change in store.log.changes(tx)
        if identifiers.pattern(change).search(f"{change.reason or ''}\n{change.source or ''}")
    ]
