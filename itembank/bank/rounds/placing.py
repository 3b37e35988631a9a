"""Putting a cohort's sittings into rounds, when marks come in or the rules change.

A sitting that already has a round of the right papers stays in it.
"""

from collections.abc import Iterator, Sequence
from itertools import count

from itembank import store
from itembank.bank.rounds.families import Family, families_of, refuse_two_roles
from itembank.domain.dates import LONGEST_OCCASION, Period
from itembank.domain.log import LoggedChange
from itembank.domain.round import FIRST_SIT, Form, Look, Round
from itembank.domain.sitting import Sitting, SittingStatus
from itembank.errors import Conflict, NeedsReason, Problem
from itembank.phrases import Field, phrase
from itembank.store.transaction import Transaction
from itembank.wording import listing


class Placing:
    """Changes to one cohort's rounds, under one entry of the log."""

    def __init__(
        self, tx: Transaction, cohort_id: int, logged: LoggedChange, *, upgrading: bool = False
    ) -> None:
        """With `upgrading`, a published round is left as it is, for a person to settle."""
        self._tx, self._cohort_id, self._logged, self._upgrading = tx, cohort_id, logged, upgrading
        self.families = families_of(tx, cohort_id)
        self._editions = store.editions.headings(tx, cohort_id)
        self._ended: list[Round] = []
        self.notes: list[str] = []
        self.reload()

    def reload(self) -> None:
        self.rounds = store.rounds.live(self._tx, self._cohort_id)

    def _is_published(self, round: Round) -> bool:
        return any(edition.round_id == round.id for edition in self._editions)

    def _published_follow_up(self, round: Round) -> Sitting | None:
        for edition in reversed(self._editions):
            if (edition.round_id, edition.look) == (round.id, Look.SECOND):
                return store.sittings.by_ids(self._tx, [edition.sitting_ids[-1]])[0]
        return None

    def _is_required(self, round: Round) -> bool:
        return any(family.includes(round) for family in self.families)

    def _marked_sittings(self) -> list[Sitting]:
        sittings = store.sittings.latest_by_origin(self._tx, self._cohort_id).values()
        current = (s for s in sittings if s.status is SittingStatus.CURRENT and not s.counts_only)
        return sorted(current, key=lambda sitting: (sitting.period, sitting.keys.origin_id))

    def arrange(self, new: Sitting | None = None, number: int | None = None) -> None:
        """Give every sitting a round. `new` has just come in, and `number` is the user's for it."""
        if not self._upgrading:
            refuse_two_roles(self.families, self._marked_sittings())
        for family in self.families:
            self._arrange_family(family, new, number)
        follow_up_ids = {exam_id for family in self.families for exam_id in family.follow_up_ids}
        for sitting in self._marked_sittings():
            placed = (r.has_paper(sitting) or r.may_be_followed_by(sitting) for r in self.rounds)
            if not any(placed) and sitting.keys.exam_id not in follow_up_ids:
                self._place_alone(sitting)

    def _arrange_family(self, family: Family, new: Sitting | None, number: int | None) -> None:
        for sitting in self._marked_sittings():
            if family.is_a_resit_paper(sitting.keys.exam_id) and not sitting.resit:
                store.sittings.mark_as_resit(self._tx, sitting)
                self.notes.append(f"{sitting} is now a resit, as the rules make it.")
                self.reload()
        for sitting in self._marked_sittings():
            form = family.form_with(sitting.keys.exam_id)
            has_its_round = any(r.has_paper(sitting) for r in filter(family.includes, self.rounds))
            if (form and not has_its_round) or sitting.keys.exam_id in family.follow_up_ids:
                for round in [r for r in self.rounds if r.has_paper(sitting)]:
                    if not (
                        self._is_required(round) or (self._upgrading and self._is_published(round))
                    ):
                        self.end(round)
            if form and not has_its_round:
                is_new = new is not None and new.id == sitting.id
                self._place(sitting, family, form, is_new=is_new, number=number if is_new else None)
        if any(map(family.includes, self.rounds)):
            # Every form has its first round, so that its absentees' attempts can be made void.
            self._renumber(family, [self._first_round(form) for form in family.first_forms])
            self._link_follow_ups(family)

    def _place(
        self, sitting: Sitting, family: Family, form: Form, *, is_new: bool, number: int | None
    ) -> None:
        if not sitting.resit:
            self.put(self._first_round(form), sitting)
            return
        rounds = list(filter(family.includes, self.rounds))
        next_number = max([FIRST_SIT, *(round.number for round in rounds)]) + 1
        lacking = [
            round
            for round in rounds
            if round.number > FIRST_SIT and sitting.keys.exam_id in round.missing_exam_ids
        ]
        if number is None:
            fitting = [round for round in lacking if self._goes_with(round, sitting)]
        elif not (fitting := [r for r in lacking if r.number == number]) and number != next_number:
            raise _which_round(f"{sitting} cannot be in round {number}.", lacking, next_number)
        in_doubt = len(fitting) > 1 or (number is None and any(_far(r, sitting) for r in fitting))
        doubt = f"{sitting} could belong to several resits."
        if len(fitting) == 1:
            doubt = f"{sitting} is over {LONGEST_OCCASION} days from the resit that it would join."
        if in_doubt and is_new:
            raise _which_round(doubt, fitting, next_number)
        if in_doubt:
            self.notes.append(phrase("{} Say which round it is with {set_round()}.", doubt))
        joins = fitting and not in_doubt
        self.put(fitting[0].id if joins else self.start(next_number, form), sitting)

    def _goes_with(self, round: Round, sitting: Sitting) -> bool:
        """Return whether they share a candidate, or the sitting is the round's own loaded again."""
        if not round.papers:
            return any(paper.period.overlaps(sitting.period) for paper in round.withdrawn)
        entered = set(store.responses.entered(self._tx, sitting))
        rolls = (store.responses.entered(self._tx, paper) for paper in round.papers)
        return any(not entered.isdisjoint(roll) for roll in rolls)

    def _place_alone(self, sitting: Sitting) -> None:
        exam_id = sitting.keys.exam_id
        of_exam = [round for round in self.rounds if exam_id in round.exam_ids]
        number = FIRST_SIT
        if sitting.resit:
            number = max([FIRST_SIT, *(round.number for round in of_exam)]) + 1
        emptied = (r for r in of_exam if r.number == number and exam_id in r.missing_exam_ids)
        self.put(next((r.id for r in emptied), None) or self.start(number, (exam_id,)), sitting)

    def _first_round(self, form: Form) -> int:
        for round in self.rounds:
            if round.number == FIRST_SIT and round.is_of(form):
                return round.id
        return self.start(FIRST_SIT, form)

    def _renumber(self, family: Family, first_ids: Sequence[int]) -> None:
        """Number the resits by date. One that is published or ruled on keeps its number."""
        resits = [r for r in self.rounds if family.includes(r) and r.id not in first_ids]
        ruled_on = store.rounds.ruled_on(self._tx, self._cohort_id)
        settled = [r for r in resits if self._is_published(r) or r.lineage & ruled_on]
        last = max([FIRST_SIT, *(round.number for round in settled)])
        staying: dict[int, Round] = {}
        for round in (*settled, *resits):
            if FIRST_SIT < round.number <= last:
                staying.setdefault(round.number, round)
        others = sorted((r for r in resits if r not in staying.values()), key=_by_date)
        moves = [pair for pair in zip(others, count(last + 1)) if pair[0].number != pair[1]]
        for round, number in moves:
            store.rounds.renumber(self._tx, round.id, number)
        if moves:
            self.reload()
        for round in (
            other for other in others if any(p.keys.log_id == self._logged.id for p in other.papers)
        ):
            if later := [
                r for r in settled if r.began and round.began and r.began.is_after(round.began)
            ]:
                self.notes.append(
                    f"It was sat before {listing(later)}, which is published or ruled on, and so "
                    "counts as the later attempt."
                )

    def _link_follow_ups(self, family: Family) -> None:
        """A published follow-up stays with its round, unless the rules now name another."""
        papers = [s for s in self._marked_sittings() if s.keys.exam_id in family.follow_up_ids]
        for round in filter(family.includes, self.rounds):
            pinned = self._published_follow_up(round)
            is_overruled = (
                pinned is not None
                and not self._upgrading
                and bool(family.follow_up_ids)
                and pinned.keys.exam_id not in family.follow_up_ids
            )
            wanted = [paper for paper in papers if _can_follow(paper, round)]
            linked = {follow_up.keys.origin_id for follow_up in round.follow_ups}
            if is_overruled or (not pinned and linked != {s.keys.origin_id for s in wanted}):
                self.follow_up(round, wanted)

    def start(self, number: int, form: Form) -> int:
        round_id = store.rounds.add(self._tx, self._cohort_id, number, form, self._logged)
        self.reload()
        return round_id

    def put(self, round_id: int, sitting: Sitting) -> None:
        store.rounds.put_paper(self._tx, round_id, sitting)
        store.rounds.add_parents(
            self._tx, round_id, [r.id for r in self._ended if r.has_paper(sitting)]
        )
        self.reload()
        self.stop_following(sitting)

    def stop_following(self, sitting: Sitting) -> None:
        """A paper with a round of its own is no other round's follow-up."""
        for round in [round for round in self.rounds if round.may_be_followed_by(sitting)]:
            if not (self._upgrading and self._is_published(round)):
                self.follow_up(
                    round,
                    [follow_up for follow_up in round.follow_ups if follow_up.id != sitting.id],
                )

    def follow_up(self, round: Round, papers: Sequence[Sitting]) -> int:
        """Give a round other follow-ups, and return its id. If one is published, it starts anew."""
        round_id = round.id
        if self._published_follow_up(round):
            self.end(round)
            round_id = self.start(round.number, round.exam_ids)
            for paper in round.papers:
                self.put(round_id, paper)
        store.rounds.set_follow_ups(self._tx, round_id, papers)
        self.reload()
        return round_id

    def end(self, round: Round) -> None:
        if self._is_published(round) and not self._logged.reason:
            raise NeedsReason(
                f"That would regroup the papers of {round}, which is published.",
                remedy=phrase("If that is right, say why with {reason}."),
            )
        store.rounds.end(self._tx, round.id, self._logged)
        self._ended.append(round)
        self.reload()

    def tidy_after_withdrawal(self) -> None:
        """End each resit that has no marks left, unless an attempt at it is void."""
        ruled_on = store.rounds.ruled_on(self._tx, self._cohort_id)
        for round in self.rounds:
            is_needed = round.papers or round.lineage & ruled_on or self._is_published(round)
            if not is_needed and not (round.number == FIRST_SIT and self._is_required(round)):
                self.end(round)
        self.arrange()


def _far(round: Round, sitting: Sitting) -> bool:
    """Dates cannot say which papers go together, but they can say when to ask."""
    return any(paper.period.is_far_from(sitting.period) for paper in round.papers)


def _by_date(round: Round) -> tuple[bool, Period | None, Form, int]:
    """The forms of one day are in the order of their exams, and not in that of their files."""
    return round.began is None, round.began, round.exam_ids, round.id


def _can_follow(paper: Sitting, round: Round) -> bool:
    """Where the dates cannot tell, a follow-up follows a resit only if it was loaded after it."""
    if round.began is None or round.began.is_after(paper.period):
        return False
    loaded_after = all(origin_id < paper.keys.origin_id for origin_id in round.origin_ids)
    return round.number == FIRST_SIT or paper.period.is_after(round.began) or loaded_after


def _which_round(headline: str, lacking: Sequence[Round], next_number: int) -> Conflict:
    def choices() -> Iterator[Problem]:
        for round in lacking:
            yield Problem(phrase("{} joins {}.", Field("round", round.number), round))
        yield Problem(phrase("{} starts a new resit.", Field("round", next_number)))

    return Conflict(f"{headline} Say which round it is:", choices())
