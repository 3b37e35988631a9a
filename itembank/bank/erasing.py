"""`erase`: taking identities out of the bank. Marks stay, so history and pass marks do too."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from sqlalchemy import select

from itembank.bank.lookup import get_cohort
from itembank.bank.responses import ERASED
from itembank.errors import ItembankError
from itembank.results.common import Done
from itembank.store import models
from itembank.store.copying import compact
from itembank.store.database import Database
from itembank.store.work import Work, run
from itembank.wording import count, listing

_GONE = "[erased]"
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


def _scrubbers(work: Work, people: Sequence[models.Candidate]) -> dict[int, re.Pattern[str]]:
    """For each log row, what identifies these people in it."""
    names = {text for person in people for text in (person.name, person.person) if text}
    names |= {part for p in people for part in re.split(r"[\s,]+", p.name or "") if len(part) > 1}
    codes = {person.code for person in people}
    own = people[0].cohort_id
    # Away from its own cohort, a short number is more likely a date, a page or a vote.
    short = {term for term in names | codes if term.isdigit() and len(term) <= 4}
    # Exam numbers are reused: in a row about another cohort that has the id, it is someone else's.
    taken: dict[int | None, set[str]] = defaultdict(set)
    candidate, subject = models.Candidate, models.LogSubject
    for cohort_id, code in work.session.execute(select(candidate.cohort_id, candidate.code)):
        if code in codes:
            taken[cohort_id].add(code)

    @cache
    def about(cohort_id: int | None) -> re.Pattern[str]:
        if cohort_id == own:
            return _pattern(names | codes, set())
        return _pattern((names | codes) - short - taken[cohort_id], short - taken[cohort_id])

    cohorts = select(subject.log_id, subject.cohort_id).where(subject.cohort_id.is_not(None))
    found = dict.fromkeys(work.session.scalars(select(models.Log.id)), about(None))
    return found | {log_id: about(cohort_id) for log_id, cohort_id in work.session.execute(cohorts)}


def mentions(work: Work, people: Sequence[models.Candidate]) -> list[models.Log]:
    patterns = _scrubbers(work, people)
    entries = work.session.scalars(select(models.Log).order_by(models.Log.id))
    return [e for e in entries if patterns[e.id].search(f"{e.reason or ''}\n{e.source or ''}")]


def erase_and_compact(
    database: Database, cohort: str, code: str | None, reason: str | None, *, keep: bool
) -> Done:
    done = run(database, lambda work: _erase(work, cohort, code, reason), keep=keep)
    try:
        if keep:
            compact(database)
    except ItembankError as error:
        note = (
            "The bank's free space may still hold traces, as it could not be rewritten: "
            f"{error.headline} A copy made with backup has none: use that in its place."
        )
        return replace(done, notes=(note, *done.notes))
    return done


def _erase(work: Work, cohort_name: str, code: str | None, reason: str | None) -> Done:
    cohort = get_cohort(work, cohort_name)
    table = models.Candidate
    query = select(table).filter_by(cohort_id=cohort.id, erased=False)
    people = work.session.scalars(query if code is None else query.filter_by(code=code)).all()
    if not people:
        who = "candidate left to erase" if code is None else f"candidate {code}"
        raise ItembankError(f"Cohort {cohort.code} has no {who}.")
    ids = {person.id for person in people}
    persons = {person.person for person in people} - {None}
    linked = select(table.id, table.person, models.Cohort.code).join(
        models.Cohort, models.Cohort.id == table.cohort_id
    )
    elsewhere = {
        name
        for id_, person, name in work.session.execute(linked)
        if person in persons and id_ not in ids
    }
    work.log("erase", reason=reason, cohort=cohort.id)
    patterns = _scrubbers(work, people)
    corrections = work.session.execute(
        select(models.Correction.log_id, models.Correction.candidate_id)
    )
    personal = {log_id for log_id, candidate_id in corrections if candidate_id in ids}
    for entry in work.session.scalars(select(models.Log)):
        # Why one person's mark was changed, such as an illness, can identify them by itself.
        entry.reason = (
            _GONE
            if entry.id in personal
            else entry.reason and patterns[entry.id].sub(_GONE, entry.reason)
        )
        entry.source = entry.source and patterns[entry.id].sub(_GONE, entry.source)
    for person in people:
        person.code = f"{ERASED}{person.id}"
        person.name = None
        person.person = None
        person.erased = True
    notes = ["Backups, reports and the original files still name them."]
    if elsewhere:
        notes.append(
            f"The same people are also in cohort {listing(sorted(elsewhere))}: erase them there "
            "too."
        )
    return Done(
        summary=f"Erased the identity of {count(len(people), 'candidate')} of cohort "
        f"{cohort.code}.",
        notes=tuple(notes),
    )
