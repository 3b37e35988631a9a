"""Inviting staff, giving them roles, and seeing what they have opened."""

import datetime as dt
import re
import secrets
from dataclasses import replace

from itembank import store
from itembank.bank.assessments.reader import AwardsReader
from itembank.domain.addresses import origin_of
from itembank.domain.dates import parse_period
from itembank.domain.staff import Grant, Role, User
from itembank.errors import BadOption, Conflict, NotFound
from itembank.options import AssessmentChoice, Date, Granting
from itembank.phrases import Moment, Phrase, phrase
from itembank.results.common import Done
from itembank.results.staff import AccessEntry, AccessLog, GrantView, Invited, Users, UserView
from itembank.store.credentials import TokenKind
from itembank.store.transaction import Transaction
from itembank.wording import listing

INVITATION_DAYS = 7
_AN_EMAIL = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[\w.-]{1,135}", re.ASCII)


def signed_in(tx: Transaction) -> User:
    if tx.user is None:
        raise Conflict("This is done by someone who has signed in to a shared server.")
    return tx.user


def day_to_come(date: Date, field: str) -> dt.date:
    if (day := parse_period(date, field).last) < dt.date.today():
        raise BadOption(f"{day} has already passed.")
    return day


def add_user(tx: Transaction, email: str, granting: Granting, url: str) -> Invited:
    email, origin = email.strip().lower(), origin_of(url)
    if not _AN_EMAIL.fullmatch(email):
        raise BadOption(f"{email} is not an email address.")
    tx.lock()  # an invitation may be accepted at any time, which the log does not show
    user = store.users.find(tx, email)
    is_new = user is None or user.removed
    if granting.role is None and (is_new or not granting.invite_again):
        raise BadOption(phrase("Give {role}."))
    grant = _grant(tx, granting)
    done = [f"{email} is now {_in_words(tx, grant)}."] if grant else []
    done += [f"The way in that {email} had is cancelled."] * (granting.invite_again and not is_new)
    store.log.record(tx, "add-user", reason=" ".join(done), for_the_board=True)
    user_id = user.id if user else store.users.add(tx, email)
    store.users.set_removed(tx, user_id, removed=False)
    if grant:
        give(tx, store.users.by_id(tx, user_id), grant)
    if user and user.has_a_way_in and not granting.invite_again:
        return Invited(summary=" ".join(done), invitation=None)
    store.credentials.clear(tx, user_id)
    store.credentials.add_token(
        tx, TokenKind.INVITATION, user_id, code := secrets.token_urlsafe(32)
    )
    link = f"{origin}/invitation?code={code}"
    done.append(f"Send them this link, which works once, for {INVITATION_DAYS} days: {link}")
    return Invited(summary=" ".join(done), invitation=link)


def give(tx: Transaction, user: User, grant: Grant) -> None:
    """It takes the place of any that they have over the same thing."""

    def over(role: Grant) -> Grant:
        return replace(role, papers=(), until=None, id=0)

    same = [held for held in user.grants if over(held) == over(grant)]
    if grant.until:
        _keep_ones_own(tx, user, same)
    store.users.end_grants(tx, same)
    store.users.grant(tx, user.id, grant)
    if grant.role is Role.JUDGE and not grant.exam_id:
        for seat in (seat for seat in user.grants_of(Role.JUDGE) if seat.exam_id):
            ended_with_it = any(seat.until == held.until for held in same)
            if ended_with_it or (seat.until or dt.date.max) > (grant.until or dt.date.max):
                give(tx, user, replace(seat, until=grant.until))


def _grant(tx: Transaction, granting: Granting) -> Grant | None:
    role = Role(granting.role) if granting.role else None
    name, cohort = granting.assessment, granting.cohort
    if granting.exam and role is not Role.JUDGE:
        raise BadOption(phrase("{exam} goes with {role=judge}."))
    if (name or cohort or granting.papers) and not (role is Role.BOARD and name and cohort):
        raise BadOption(phrase("{assessment} and {cohort} go together, with {role=board}."))
    if role is None:
        return None
    return Grant(
        role,
        exam_id=store.exams.get(tx, granting.exam).id if granting.exam else None,
        assessment_id=store.assessments.get(tx, name).id if name else None,
        cohort_id=store.cohorts.get(tx, cohort).id if cohort else None,
        papers=papers_of(tx, name, cohort) if granting.papers and name and cohort else (),
        until=day_to_come(granting.until, "until") if granting.until else None,
    )


def papers_of(tx: Transaction, name: str, cohort: str) -> list[int]:
    """Return a cohort's exams in an assessment, whose rules may since have moved on a year."""
    reader = AwardsReader(tx, AssessmentChoice(name, cohort))
    rules = (reader.latest.assessment if reader.latest else reader.assessment).rules
    exams = store.exams.by_ids(tx, rules.exam_ids)
    return [exam.id for exam in exams if not exam.kind.is_a_single_mark]


def assessment_names(tx: Transaction) -> dict[int | None, str]:
    return {assessment.id: assessment.name for assessment in store.assessments.current(tx)}


def _over(tx: Transaction, grant: Grant) -> str:
    if grant.exam_id:
        exams = store.exams.by_ids(tx, [grant.exam_id])
        return f"of {exams[0].code if exams else 'a deleted exam'}"
    if not grant.cohort_id:
        return ""
    (cohort,) = store.cohorts.by_ids(tx, [grant.cohort_id])
    names = listing((exam.code for exam in store.exams.by_ids(tx, grant.papers)), 100)
    papers = f", with the papers {names}" if names else ""
    return f"of {assessment_names(tx)[grant.assessment_id]}, cohort {cohort.code}{papers}"


def _in_words(tx: Transaction, grant: Grant) -> str:
    roles = {Role.OFFICER: "an officer", Role.AUTHOR: "an author", Role.BOARD: "on the board"}
    words = f"{roles.get(grant.role, f'a {grant.role}')} {_over(tx, grant)}".strip()
    return f"{words}, until {grant.until}" if grant.until else words


def _keep_ones_own(tx: Transaction, user: User, going: list[Grant]) -> None:
    """So that a server is never left without an officer."""
    if tx.user and tx.user.id == user.id and any(grant.role is Role.OFFICER for grant in going):
        raise Conflict("You cannot end your own role as an officer.", remedy="Ask another officer.")


def end_grant(tx: Transaction, email: str, number: int) -> Done:
    user = store.users.get(tx, email)
    if not (going := [grant for grant in user.grants if grant.id == number]):
        raise NotFound(f"{user.email} no longer has that role.")
    _keep_ones_own(tx, user, going)
    # A seat on a panel rests on being a judge or an officer.
    seats = [grant for grant in user.grants if grant.exam_id and grant not in going]
    rest = replace(user, grants=tuple(g for g in user.grants if g not in (*going, *seats)))
    ends_judging = going[0].role in (Role.JUDGE, Role.OFFICER) and not going[0].exam_id
    if ends_judging and not rest.may_act_as(Role.JUDGE):
        going += seats
    summary = f"{user.email} is no longer {listing((_in_words(tx, g) for g in going), last='or')}."
    store.log.record(tx, "end-role", reason=summary, for_the_board=True)
    store.users.end_grants(tx, going)
    return Done(summary=summary)


def remove_user(tx: Transaction, email: str) -> Done:
    user = store.users.get(tx, email)
    _keep_ones_own(tx, user, list(user.grants))
    summary = f"Removed {user.email}, who is signed out everywhere."
    store.log.record(tx, "remove-user", reason=summary, for_the_board=True)
    store.users.set_removed(tx, user.id, removed=True)
    store.users.end_grants(tx, list(user.grants))
    store.credentials.clear(tx, user.id)
    return Done(summary=summary)


def end_sessions(tx: Transaction, email: str | None) -> Done:
    """End one user's, or else everyone's."""
    user = store.users.get(tx, email) if email else None
    summary = f"Signed out {user.email if user else 'everyone'}."
    store.log.record(tx, "end-sessions", reason=summary, for_the_board=True)
    store.credentials.end_tokens(tx, TokenKind.SESSION, user.id if user else None)
    return Done(summary=summary)


def list_users(tx: Transaction) -> Users:
    def view(grant: Grant) -> GrantView:
        return GrantView(
            number=grant.id,
            role=grant.role,
            over=_over(tx, grant),
            until=str(grant.until) if grant.until else None,
            has_ended=not grant.is_current,
        )

    users = (
        UserView(email=u.email, has_a_way_in=u.has_a_way_in, grants=tuple(map(view, u.grants)))
        for u in store.users.everyone(tx)
        if not u.removed
    )
    return Users(users=tuple(users))


def who_may_act_as(tx: Transaction, role: Role) -> list[str]:
    return [user.email for user in store.users.everyone(tx) if user.may_act_as(role)]


def holding(tx: Transaction, role: Role, emails: list[str]) -> list[User]:
    """Return these users, who must all have the role."""
    users = list({user.id: user for user in (store.users.get(tx, e) for e in emails)}.values())
    for user in (user for user in users if not user.may_act_as(role)):
        raise Conflict(f"{user.email} is no {role}.", remedy="Give them that role first.")
    return users


def access_log(tx: Transaction, exam: str | None, most: int | None) -> AccessLog:
    paper = store.exams.paper_named(tx, exam) if exam else None
    rows = store.access.entries(
        tx, paper.exam_id if paper else None, paper.item_ids if paper else (), most
    )
    entries = (
        AccessEntry(
            at=Phrase(Moment(row.at)),
            email=row.email,
            event=row.event,
            page=row.page,
            exam=row.exam,
            item=row.item,
            address=row.address,
        )
        for row in rows
    )
    return AccessLog(entries=tuple(entries))
