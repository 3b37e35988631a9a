"""Who is asking a shared server, which pages are open to them, and the record of what they open.

`Bank` checks every use case for itself, so this only keeps people from pages that are not theirs.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from urllib.parse import urlsplit

from flask import Response, abort, g, redirect, render_template, request
from werkzeug.wrappers import Response as Reply

from itembank.bank.facade import Bank
from itembank.bank.staff.sessions import Entrance, Subject
from itembank.domain.staff import Access, User
from itembank.errors import NotPermitted
from itembank.store.database import Database
from itembank.web import guard
from itembank.web.staff.school import School
from itembank.web.staff.stored_forms import Running, StoredForms
from itembank.web.visit import Visitor, address, exams_named, given, site


class Audience(Enum):
    ANYONE = auto()
    STAFF = auto()  # and then `Bank` decides what is theirs
    OFFICERS = auto()


# By endpoint, or else by blueprint. A page that is not here is open to nobody.
AUDIENCES = {
    name: audience
    for audience, names in {
        Audience.ANYONE: "static shared signing_in",
        Audience.STAFF: "account desk writing reviewing judging board editor.as_it_would_look",
        Audience.OFFICERS: "home items editor exams papers standards ratings uploads sittings "
        "corrections assessments rulings rules people years upkeep erasure downloads "
        "users requests panels",
    }.items()
    for name in names.split()
}
_MOST_BYTES = {Audience.ANYONE: 20_000, Audience.STAFF: 20_000_000}
_NO_ONE_ELSES_WORK = ("account", "desk", "writing", "home", "signing_in", "users", None)


def audience_of(endpoint: str | None) -> Audience | None:
    return AUDIENCES.get(endpoint or "") or AUDIENCES.get((endpoint or "").partition(".")[0])


@dataclass(frozen=True)
class StaffDoor:
    bank: Bank
    origin: str
    school: School | None
    running: Running = field(default_factory=dict)

    @classmethod
    def to(cls, location: str, origin: str, school: School | None) -> "StaffDoor":
        bank = Bank(location)
        bank.gate = replace(bank.gate, database=Database(location, pooled=True))
        bank.moment()  # a bank that is missing or old is refused now, and not to a stranger
        return cls(bank, origin, school)

    @property
    def is_encrypted(self) -> bool:
        return self.origin.startswith("https:")

    @property
    def entrance(self) -> Entrance:
        return Entrance(self.bank.gate.database, request.remote_addr or "")

    def _cookie(self, name: str) -> str:
        """A browser lets no other host set one that has this prefix."""
        return f"__Host-{name}" if self.is_encrypted else f"{name}-{urlsplit(self.origin).port}"

    def recall(self, name: str) -> str:
        return request.cookies.get(self._cookie(name), "")

    def remember(self, reply: Reply, name: str, value: str, seconds: int | None = None) -> None:
        """An empty value takes it away."""
        age, secure = seconds if value else 0, self.is_encrypted
        reply.set_cookie(
            self._cookie(name), value, age, secure=secure, httponly=True, samesite="Lax"
        )

    @property
    def session(self) -> str:
        return self.recall("itembank")

    def let_in(self, reply: Reply, session: str) -> Reply:
        """End any session that the browser had, and give it this one."""
        if user := self.entrance.user_of(self.session):
            self.entrance.sign_out(user, self.session)
        self.remember(reply, "itembank", session)
        return reply

    def admit(self) -> Visitor | Reply | None:
        if request.headers.get("Host", "").lower() != urlsplit(self.origin).netloc:
            abort(400, f"This bank is at {self.origin}.")
        if request.endpoint in guard.STYLES_AND_SCRIPTS:
            return None
        audience, user = audience_of(request.endpoint), self.entrance.user_of(self.session)
        g.user = user
        if guard.is_from_another_site(self.origin):
            g.was_refused = True
            abort(403, guard.FROM_ANOTHER_SITE)
        if audience is Audience.ANYONE:
            request.max_content_length = _MOST_BYTES[audience]
            return None
        if user is None:
            return self._ask_to_sign_in()
        if not user.is_an_officer:
            request.max_content_length = _MOST_BYTES[Audience.STAFF]
            if request.endpoint == "home.home":
                return redirect(address("desk.desk", {}), 303)
        if audience is None or (audience is Audience.OFFICERS and not user.is_an_officer):
            raise NotPermitted
        forms = StoredForms(self.bank.gate.database, self.session, self.running)
        return Visitor(self.bank_of(user), forms, user)

    def bank_of(self, user: User) -> Bank:
        bank = copy(self.bank)
        bank.gate = replace(bank.gate, actor=user.email, user_id=user.id)
        return bank

    def _ask_to_sign_in(self) -> Reply:
        if request.method not in ("GET", "HEAD"):  # so that what was typed can be sent again
            return Response(render_template("signed_out.html"), 403)
        wanted = request.full_path.removesuffix("?") if request.path != "/" else None
        return redirect(address("signing_in.sign_in", {"next": wanted}), 303)

    def see_out(self, reply: Response) -> None:
        if self.is_encrypted:
            reply.headers["Strict-Transport-Security"] = "max-age=31536000"
        if (user := g.pop("user", None)) is None:
            return
        if g.get("was_refused"):
            event = Access.REFUSED
        elif "Content-Disposition" in reply.headers:
            event = Access.DOWNLOADED
        elif reply.status_code == 200 and (
            request.blueprint not in _NO_ONE_ELSES_WORK
            or (request.blueprint == "writing" and given("item"))  # which may have been given them
        ):
            event = Access.OPENED
        else:
            return
        # Only a route's own path is kept, since what a user typed could be anything.
        route = request.url_rule.rule if request.url_rule else None
        page, exams = g.get("source", (route, exams_named()))
        is_a_person = bool(given("candidate") or given("id"))
        for exam in exams[:10] or [None]:
            subject = Subject(exam, given("item"), given("name"), given("cohort"), is_a_person)
            self.entrance.note(event, user, page, subject)


def door() -> StaffDoor:
    staff_door = site().door
    assert isinstance(staff_door, StaffDoor)
    return staff_door
