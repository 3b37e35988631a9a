"""Signing in and out. This comes before any permission, so it gives nothing of the bank."""

import datetime as dt
import secrets
from dataclasses import dataclass
from functools import partial

from itembank import store
from itembank.bank.staff import passwords
from itembank.bank.staff.users import INVITATION_DAYS
from itembank.domain.staff import Access, User
from itembank.errors import BadOption, Conflict, NotFound
from itembank.store import credentials, transaction
from itembank.store.credentials import TokenKind
from itembank.store.database import Database
from itembank.store.log import now
from itembank.store.transaction import Transaction

LONGEST_SESSION, LONGEST_IDLE = dt.timedelta(hours=12), dt.timedelta(hours=2)
_BETWEEN_NOTES = dt.timedelta(minutes=5)  # of a session's use, or of one page's being opened
_THROTTLE = dt.timedelta(minutes=15)
_FAILURES = (Access.SIGN_IN_REFUSED, Access.CODE_REFUSED)
# The first limit stops one guesser, without letting them lock the owner out from elsewhere.
_MOST_FAILURES = {("account", "address"): 5, ("address",): 50, ("account",): 50}
_MOST_WRONG_CODES = 10
_ACCOUNT_DIGITS = 5  # too few to give away a password that was typed as an email
_WRONG = "That email, password and code do not go together."


class Throttled(Conflict):
    """There have been too many attempts."""


@dataclass(frozen=True)
class Subject:
    """What a page's address says that it is about."""

    exam: str | None = None
    item: str | None = None
    assessment: str | None = None
    cohort: str | None = None
    is_a_person: bool = False  # who is never named, so that there is nothing here to erase


_NOTHING = Subject()


@dataclass(frozen=True)
class Entrance:
    """The ways into one bank, for someone at one network address."""

    database: Database
    address: str

    def _note(self, tx: Transaction, event: Access, user_id: int | None, **facts: object) -> int:
        return store.access.add(tx, event, staff_id=user_id, address=self.address, **facts)

    def _begin(self, tx: Transaction, user_id: int) -> str:
        credentials.end_sessions_before(tx, now() - LONGEST_SESSION)
        credentials.add_token(tx, TokenKind.SESSION, user_id, session := secrets.token_urlsafe(32))
        return session

    def user_of(self, session: str) -> User | None:
        def look(tx: Transaction) -> tuple[User, dt.timedelta] | None:
            token = credentials.find_token(tx, TokenKind.SESSION, session)
            if token is None or now() - token.made_at > LONGEST_SESSION:
                return None
            return store.users.by_id(tx, token.user_id), now() - token.used_at

        live = transaction.read(self.database, look) if session else None
        if live is None or live[0].removed or live[1] > LONGEST_IDLE:
            return None
        if live[1] > _BETWEEN_NOTES:
            transaction.aside(self.database, lambda tx: credentials.touch(tx, session))
        return live[0]

    def sign_out(self, user: User, session: str, *, everywhere: bool = False) -> None:
        def end(tx: Transaction) -> None:
            credentials.spend(tx, TokenKind.SESSION, user.id, session)
            if everywhere:
                credentials.end_tokens(tx, TokenKind.SESSION, user.id)
            credentials.forget_ended_forms(tx)
            self._note(tx, Access.SIGNED_OUT, user.id)

        transaction.aside(self.database, end)

    def invited(self, code: str) -> User:
        return transaction.read(self.database, partial(_invited, code=code))

    def enrol(
        self, code: str, password: str, secret: str, first_code: str
    ) -> tuple[str, list[str]]:
        """Spend an invitation on a password. Return a session, and the recovery codes."""
        passwords.check_new(password, self.invited(code).email)
        if not (step := passwords.step_of(secret, first_code)):
            raise BadOption("That is not the code that your authenticator shows now.")
        sealed, recovery = passwords.seal(secret, password), passwords.new_recovery_codes()

        def accept(tx: Transaction) -> str:
            user = self._accept(tx, code)
            credentials.set_sealed_secret(tx, user.id, sealed)
            credentials.begin_codes_at(tx, user.id, step)
            for recovery_code in recovery:
                credentials.add_token(
                    tx, TokenKind.RECOVERY, user.id, passwords.as_typed(recovery_code)
                )
            return self._begin(tx, user.id)

        return transaction.aside(self.database, accept), recovery

    def _accept(self, tx: Transaction, code: str) -> User:
        user = _invited(tx, code)
        if not credentials.spend(tx, TokenKind.INVITATION, user.id, code):
            raise _no_invitation()
        self._note(tx, Access.ENROLLED, user.id)
        return user

    def sign_in_as(self, issuer: str, subject: str, invitation: str | None) -> str:
        """Return a session for someone whom the school's sign-in vouches for, if they are known."""
        identity = f"{issuer} {subject}"

        def enter(tx: Transaction) -> str:
            user_id = credentials.known_as(tx, identity)
            if invitation and user_id:
                raise Conflict("That account of the school already belongs to another user here.")
            if invitation:
                credentials.set_identity(tx, user_id := self._accept(tx, invitation).id, identity)
            if user_id is None:
                raise NotFound("You have not been invited.", remedy="Ask the exams office.")
            self._note(tx, Access.SIGNED_IN, user_id)
            return self._begin(tx, user_id)

        return transaction.aside(self.database, enter)

    def sign_in(
        self, email: str, password: str, code: str, *, new_password: str | None = None
    ) -> str:
        """Return a session. A new password ends all of their others."""
        if new_password is not None:
            passwords.check_new(new_password, email)
        entry, user, sealed = self._attempt(email)
        if (secret := passwords.unseal(sealed, password)) is None or user is None:
            raise Conflict(_WRONG)
        resealed = new_password and passwords.seal(secret, new_password)
        transaction.aside(
            self.database, lambda tx: store.access.amend(tx, entry, Access.CODE_REFUSED)
        )

        def enter(tx: Transaction) -> str:
            wrong = store.access.count(tx, [Access.CODE_REFUSED], _THROTTLE, staff_id=user.id)
            if wrong > _MOST_WRONG_CODES:
                raise _throttled()
            if step := passwords.step_of(secret, code):
                is_right = credentials.spend_code(tx, user.id, step)
            else:
                is_right = credentials.spend(
                    tx, TokenKind.RECOVERY, user.id, passwords.as_typed(code)
                )
            if not is_right or credentials.sealed_secret(tx, user.id) != sealed:
                raise Conflict(_WRONG)
            if resealed:
                credentials.set_sealed_secret(tx, user.id, resealed)
                credentials.end_tokens(tx, TokenKind.SESSION, user.id)
            store.access.amend(tx, entry, Access.PASSWORD_CHANGED if resealed else Access.SIGNED_IN)
            return self._begin(tx, user.id)

        return transaction.aside(self.database, enter)

    def _attempt(self, email: str) -> tuple[int, User | None, str | None]:
        """Record it as a failure before it is judged, so that attempts made at once all count."""
        email = email.strip().lower()
        facts = {"account": credentials.digest(email)[:_ACCOUNT_DIGITS], "address": self.address}

        def record(tx: Transaction) -> tuple[int, User | None, str | None]:
            user = store.users.find(tx, email) if email.isprintable() else None
            user_id = user.id if user else None
            entry = self._note(tx, Access.SIGN_IN_REFUSED, user_id, account=facts["account"])
            return entry, user, credentials.sealed_secret(tx, user_id) if user_id else None

        def is_throttled(tx: Transaction, coming: int = 0) -> bool:
            return any(
                store.access.count(tx, _FAILURES, _THROTTLE, **{n: facts[n] for n in names})
                + coming
                > most
                for names, most in _MOST_FAILURES.items()
            )

        if transaction.read(self.database, partial(is_throttled, coming=1)):
            self.note(Access.THROTTLED, None, None)
            raise _throttled()
        attempt = transaction.aside(self.database, record)
        if transaction.read(self.database, is_throttled):
            transaction.aside(
                self.database, lambda tx: store.access.amend(tx, attempt[0], Access.THROTTLED)
            )
            raise _throttled()
        return attempt

    def note(
        self,
        event: Access,
        user: User | None,
        page: str | None,
        subject: Subject = _NOTHING,
    ) -> None:
        """Record a page or a file, unless the same one was just opened."""

        def unnoted(tx: Transaction) -> dict[str, object] | None:
            facts = _facts(tx, page, subject)
            if event is Access.DOWNLOADED or (event is Access.OPENED and subject.is_a_person):
                return facts
            who = {"staff_id": user.id if user else None, "address": self.address}
            is_a_repeat = store.access.count(tx, [event], _BETWEEN_NOTES, **facts, **who)
            return None if is_a_repeat else facts

        if facts := transaction.read(self.database, unnoted):
            user_id = user.id if user else None
            transaction.aside(self.database, lambda tx: self._note(tx, event, user_id, **facts))


def _facts(tx: Transaction, page: str | None, subject: Subject) -> dict[str, object]:
    """A name that the bank lacks is not kept, since it could be anything."""
    paper = store.exams.find(tx, subject.exam) if subject.exam else None
    items = store.items.by_name(tx, [subject.item]).values() if subject.item else ()
    rules = store.assessments.versions(tx, subject.assessment) if subject.assessment else []
    cohort = store.cohorts.find(tx, subject.cohort) if subject.cohort else None
    names = [version.name for version in rules[-1:]] + ([cohort.code] if cohort else [])
    return {
        "page": f"{page} ({', '.join(names)})" if page and names else page,
        "exam_id": paper.id if paper else None,
        "item_id": next((version.item_id for version in items), None),
    }


def _invited(tx: Transaction, code: str) -> User:
    token = credentials.find_token(tx, TokenKind.INVITATION, code)
    if token is None or now() - token.made_at > dt.timedelta(days=INVITATION_DAYS):
        raise _no_invitation()
    return store.users.by_id(tx, token.user_id)


def _no_invitation() -> NotFound:
    return NotFound(
        "This invitation has been used, or has run out.", remedy="Ask the exams office for another."
    )


def _throttled() -> Throttled:
    return Throttled("There have been too many attempts.", remedy="Try again in 15 minutes.")
