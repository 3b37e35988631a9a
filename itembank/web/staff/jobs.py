"""What the staff's pages share: lines of work, and inputs for people and dates."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import shorten

from flask.typing import ResponseReturnValue

from itembank.bank.gate import Gate
from itembank.bank.staff.users import who_may_act_as
from itembank.domain.staff import Role, User, Writing
from itembank.web.inputs import Input, Kind, offered
from itembank.web.showing import Badge, Link, Page, show
from itembank.web.visit import address, bank, visitor

LATE = Badge("Late", "bad")
STAGES = {
    Writing.DRAFT: Badge("Draft", "plain"),
    Writing.IN_REVIEW: Badge("In review", "info"),
    Writing.RETURNED: Badge("Sent back", "warn"),
    Writing.FINISHED: Badge("In the bank", "good"),
    Writing.SET_ASIDE: Badge("Set aside", "plain"),
}
_USUAL_DAYS = 14


@dataclass(frozen=True)
class Job:
    name: Link
    detail: str
    badge: Badge
    step: Link | None = None


def gate() -> Gate:
    return bank().gate


def me() -> User:
    user = visitor().user
    assert user is not None  # on a shared server
    return user


def in_brief(question: str) -> str:
    return shorten(question, 110, placeholder=" …")


def show_jobs(page: Page, lists: Mapping[str, Sequence[Job]]) -> ResponseReturnValue:
    return show(page, "jobs.html", lists={title: jobs for title, jobs in lists.items() if jobs})


def due_input() -> Input:
    day = dt.date.today() + dt.timedelta(_USUAL_DAYS)
    return Input("due", help=f"As {day}.", label="By", required=True).starting(day)


def people_input(role: Role, label: str, help: str = "") -> Input:
    emails = offered(gate().read(who_may_act_as, role))
    return Input("people", Kind.SEVERAL, help, label, choices=emails, required=True)


def staff_tabs() -> list[Link]:
    tabs = {
        "Requests and reviews": "requests.work",
        "Users": "users.users",
        "Access log": "users.access",
        "Your own work": "desk.desk",
    }
    return [Link(label, address(endpoint, {})) for label, endpoint in tabs.items()]
