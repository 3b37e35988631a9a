"""A cohort as the bank knows it. Every file is held to that, and none changes who someone is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from itembank import store
from itembank.bank.identity import rows_of
from itembank.domain.cohort import Candidate, CandidateStatus, Claim
from itembank.domain.names import one_slip_apart
from itembank.domain.personal_names import name_key, names_agree
from itembank.errors import Conflict, Problem, Problems
from itembank.phrases import joined, phrase
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing

_IF_THE_BANK_IS_WRONG = phrase(
    "Correct the file. If it is the bank that is wrong, use {edit_candidate()}, or for many "
    "{add_candidates() correct}."
)
_IF_THEY_ARE_NEW = phrase("If they are new to the cohort, add {new_candidates}.")
_MOST_SUGGESTIONS = 100  # each is a search of the cohort


def _bare(code: str) -> str:
    """Return an id without what a spreadsheet or a typist would change."""
    return fold(code).lstrip("0")


def _alternatives_to(tx: Transaction, exam_id: int | None) -> Iterator[int]:
    for assessment in store.assessments.current(tx):
        for component in assessment.rules.components:
            others = [form for form in component.forms if exam_id not in form]
            if len(others) < len(component.forms):
                yield from (other_id for form in others for other_id in form)


class Roll:
    """One cohort's candidates. A cohort that is not yet stored has no id, and nobody."""

    def __init__(self, tx: Transaction, cohort_id: int | None) -> None:
        self._tx, self._cohort_id = tx, cohort_id
        self.everyone = store.cohorts.candidates(tx, cohort_id) if cohort_id else []
        self.by_code = {candidate.code: candidate for candidate in self.everyone}
        self.has_class_list = any(candidate.listed for candidate in self.everyone)

    @cached_property
    def members(self) -> dict[str, Candidate]:
        """Return those who are on the class list, or are entered for a sitting."""
        taking_part = store.cohorts.taking_part(self._tx, self.everyone)
        return {candidate.code: candidate for candidate in taking_part if not candidate.erased}

    @cached_property
    def _by_name(self) -> dict[tuple[str, ...], list[Candidate]]:
        by_name = defaultdict(list)
        for candidate in self.members.values():
            by_name[name_key(candidate.name or "")].append(candidate)
        return {key: namesakes for key, namesakes in by_name.items() if key}

    def _called(self, name: str) -> list[Candidate]:
        return self._by_name.get(name_key(name), []) if name and self._by_name else []

    def missing_from(self, exam_id: int | None, entered: Iterable[str]) -> tuple[str, ...]:
        """Return those on the class list who should have been entered, and were not.

        Where an exam has alternative forms, nobody is missing until all of those are in.
        """
        there = set(entered)
        if not (self.has_class_list and self._cohort_id):
            return ()
        sittings = store.sittings.of_cohort(self._tx, self._cohort_id)
        first_sits = {sitting.keys.exam_id: sitting for sitting in sittings if not sitting.resit}
        for other_id in _alternatives_to(self._tx, exam_id):
            if other_id not in first_sits:
                return ()
            there.update(store.responses.entered(self._tx, first_sits[other_id]))
        expected = (
            c
            for c in self.everyone
            if c.listed and c.status is CandidateStatus.ACTIVE and not c.erased
        )
        return tuple(candidate.code for candidate in expected if candidate.code not in there)

    def refuse_lookalikes(self, source: str, codes: Iterable[str]) -> None:
        """Refuse ids that differ from known ones only in case, spacing or leading zeros."""
        in_file, by_bare = set(codes), {_bare(code): code for code in self.by_code}
        twins = [
            Problem(
                f"the cohort already has {twin}. Write the id the same way.", f"candidate {code}"
            )
            for code in sorted(in_file - self.by_code.keys())
            if (twin := by_bare.get(_bare(code))) and twin not in in_file
        ]
        if twins:
            raise Conflict(f"{source} was not imported: its ids may have been altered.", twins)

    def check(
        self,
        claims: Sequence[Claim],
        problems: Problems,
        *,
        closed: bool = False,
        new: bool = False,
        replaced_id: int | None = None,
    ) -> None:
        """Add a problem for each row that could be someone else's.

        A `closed` cohort takes no unknown id. With `new`, the user has vouched for those.
        `replaced_id` is the sitting that the file supersedes, whose ids may have been wrong.
        """
        in_file = {claim.code for claim in claims}
        staying = self.members
        if replaced_id is not None:
            others = store.cohorts.taking_part(self._tx, list(staying.values()), replaced_id)
            staying = {other.code: other for other in others}
        accounted_for = (
            set(self.by_code) if new else in_file | (self.by_code.keys() - staying.keys())
        )
        problem: Problem | None
        for claim in claims:
            if closed and not new and claim.code not in self.members:
                problem = self._unknown(claim, in_file, suggest=problems.count < _MOST_SUGGESTIONS)
            else:
                problem = self._at_odds(claim, accounted_for)
            if problem:
                problems.add(problem.cause, f"row {claim.line}", problem.remedy)
        holders = [
            candidate
            for candidate in self.everyone
            if candidate.code in staying or candidate.code in in_file
        ]
        self._check_new_person_ids(claims, holders, problems)

    def _unknown(self, claim: Claim, in_file: set[str], *, suggest: bool) -> Problem:
        others = [
            candidate
            for candidate in self.members.values()
            if suggest and candidate.code not in in_file
        ]
        by_person = [other for other in others if other.person in (claim.person, claim.code)]
        by_name = [candidate for candidate in self._called(claim.name) if candidate in others]
        by_id = [other for other in others if one_slip_apart(_bare(other.code), _bare(claim.code))]
        meant = listing((candidate.code for candidate in by_person or by_name or by_id), 3, "or")
        hint = f" Did you mean {meant}?" if meant else ""
        cause = f"the cohort has no candidate {claim.code}.{hint}"
        return Problem(cause, remedy=_IF_THEY_ARE_NEW)

    def _at_odds(self, claim: Claim, accounted_for: set[str]) -> Problem | None:
        """Two people may have one name, so a namesake who is `accounted_for` is no objection."""
        known = self.by_code.get(claim.code)
        name, person = (known.name, known.person) if known else (None, None)
        if claim.person and person and claim.person != person:
            cause = f"candidate {claim.code} is person {person}, and not {claim.person}."
            return Problem(cause, remedy=_IF_THE_BANK_IS_WRONG)
        if not claim.name or claim.name == name:
            return None
        others = [candidate for candidate in self._called(claim.name) if candidate is not known]
        theirs = f", who is candidate {listing((other.code for other in others), 3, 'or')}"
        if name and (
            not names_agree(name, claim.name) or (others and known not in self._called(claim.name))
        ):
            cause = (
                f"candidate {claim.code} is {name}, and not {claim.name}{theirs * bool(others)}."
            )
            return Problem(cause, remedy=_IF_THE_BANK_IS_WRONG)
        if name or len(others) != 1:  # a name that many have, such as Anonymous, says nothing
            return None
        (namesake,) = others
        if namesake.code not in accounted_for and not (
            namesake.person and (claim.person or person)
        ):
            cause = f"{claim.name} is candidate {namesake.code}, and not {claim.code}."
            return Problem(cause, remedy=joined(" ", _IF_THE_BANK_IS_WRONG, _IF_THEY_ARE_NEW))
        return None

    def _check_new_person_ids(
        self, claims: Sequence[Claim], cohort: Sequence[Candidate], problems: Problems
    ) -> None:
        new = [
            c
            for c in claims
            if c.person and not (c.code in self.by_code and self.by_code[c.code].person)
        ]
        if not new:
            return
        spelt = defaultdict(list)
        for person in store.cohorts.person_ids(self._tx):
            spelt[_bare(person)].append(person)
        wanted = (person for claim in new for person in spelt.get(_bare(claim.person), ()))
        elsewhere = {_bare(p): rows for p, rows in rows_of(self._tx, wanted).items()}
        holders = {
            _bare(candidate.person): candidate.code for candidate in cohort if candidate.person
        }
        for claim in new:
            holder = holders.setdefault(_bare(claim.person), claim.code)
            rows = [
                c for c in elsewhere.get(_bare(claim.person), ()) if c != self.by_code.get(c.code)
            ]
            name = (
                claim.name or (claim.code in self.by_code and self.by_code[claim.code].name) or None
            )
            cause = None
            if holder != claim.code:
                cause = f"person {claim.person} is candidate {holder}, and not {claim.code}."
            elif rows and claim.person not in spelt[_bare(claim.person)]:
                cause = f"the bank has person {rows[0].person}, which {claim.person} may stand for."
            elif other := next(
                (candidate for candidate in rows if not names_agree(candidate.name, name)), None
            ):
                cause = f"person {claim.person} is {other.name} ({other}), and not {name}."
            if cause:
                problems.add(cause, f"row {claim.line}", _IF_THE_BANK_IS_WRONG)

    def has_more_to_learn(self, claims: Sequence[Claim]) -> bool:
        """Return whether a file gives a name or a person id that the bank lacks."""
        pairs = (
            (claim, self.by_code[claim.code]) for claim in claims if claim.code in self.by_code
        )
        return any(
            (c.name and not stored.name) or (c.person and not stored.link) for c, stored in pairs
        )


def hold_to_cohort(tx: Transaction, cohort_id: int, source: str, claims: Sequence[Claim]) -> None:
    """Refuse a file that enrols nobody if any of its rows about the cohort names someone else."""
    roll, problems = Roll(tx, cohort_id), Problems(source)
    roll.check([claim for claim in claims if claim.code in roll.by_code], problems)
    problems.raise_any()


def enrol(tx: Transaction, cohort_id: int, claims: Sequence[Claim]) -> None:
    """Add the candidates who are new, and fill in what was not known. A person keeps their name."""
    known = {candidate.code: candidate for candidate in store.cohorts.candidates(tx, cohort_id)}
    merged: dict[str, tuple[str | None, str | None]] = {}
    for claim in claims:
        old = known.get(claim.code)
        name, person = merged.get(claim.code) or ((old.name, old.link) if old else (None, None))
        merged[claim.code] = name or claim.name or None, person or claim.person or None
    learnt = {
        c: details
        for c, details in merged.items()
        if c not in known or details != (known[c].name, known[c].link)
    }
    elsewhere = rows_of(tx, (person for _, person in learnt.values()))
    new, changed = [], list[Candidate]()
    for code, (name, person) in learnt.items():
        others = [
            candidate
            for candidate in elsewhere.get(person or "", ())
            if candidate.cohort.id != cohort_id
        ]
        name = next((other.name for other in others if other.name), name)
        changed += (replace(other, name=name) for other in others if name and not other.name)
        if code in known:
            changed.append(replace(known[code], name=known[code].name or name, link=person))
        else:
            new.append((code, name, person))
    store.cohorts.rewrite(tx, changed)
    store.cohorts.add_candidates(tx, cohort_id, new)
