"""Forms. Each calls `Bank` once: first on trial if it has a preview, and then for good.

Every post is answered with a redirect, so a reload repeats nothing.
"""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial, wraps
from urllib.parse import urlencode

from flask import Blueprint, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from itembank.bank.facade import Bank
from itembank.errors import NotFound, Overtaken, StorageFailure
from itembank.options import File
from itembank.reports import describe
from itembank.reports.document import Block, Figure
from itembank.results.common import Result
from itembank.web import questions
from itembank.web.inputs import Group, Input, Sheet, Values
from itembank.web.submissions import Sent, Step, Submission
from itembank.web.visit import bank, here, site

_QUICK_SECONDS = 1.0  # work that ends within this needs no page of progress
_NOT_INPUTS = ("submission", "moment", "step")


class Preview(Enum):
    NONE = auto()
    OFFERED = auto()
    NEEDED = auto()


def _described(result: Result) -> Sequence[Block | Figure]:
    return describe(result).blocks


@dataclass(frozen=True, kw_only=True)
class Task:
    title: str
    intro: str = ""
    groups: Sequence[Group] = ()
    sheet: Sheet | None = None
    run: Callable[[Bank, Values], Result]
    button: str
    back: str
    preview: Preview = Preview.NONE
    show: Callable[[Result], Sequence[Block | Figure]] = _described
    # Where the result is shown. Without it, that is on the form's own page.
    then: Callable[[Values], str] | None = None
    beside: Callable[[Values], Markup] | None = None  # kept up to date while the user types
    links: dict[str, str] = field(default_factory=dict)

    @property
    def inputs(self) -> list[Input]:
        return [each for group in self.groups for each in group.inputs]

    def blank(self) -> Sent:
        return Sent({each.name: list(each.default) for each in self.inputs})


def task(
    pages: Blueprint, path: str, *, writes: bool = True
) -> Callable[[Callable[[], Task]], None]:
    """Register a function that describes a form, from the address that it is opened at."""

    def register(build: Callable[[], Task]) -> None:
        @wraps(build)
        def view() -> ResponseReturnValue:
            if writes and site().read_only:
                abort(403, "The bank is open for reading only.")
            return _receive(build()) if request.method == "POST" else _form(build)

        pages.add_url_rule(path, view_func=view, methods=["GET", "POST"])

    return register


def _sent(earlier: Submission | None) -> Sent:
    texts = {
        name: [text.replace("\r\n", "\n") for text in values]
        for name, values in request.form.lists()
        if name not in _NOT_INPUTS
    }
    removed = texts.pop("remove", [])
    files = {n: f for n, f in (earlier.sent.files if earlier else {}).items() if n not in removed}
    for name, uploads in request.files.lists():
        if chosen := [File(each.filename, each.read()) for each in uploads if each.filename]:
            files[name] = chosen
    return Sent(questions.with_answers(texts), files)


def _receive(task: Task) -> ResponseReturnValue:
    key, submissions = request.form.get("submission", ""), site().submissions
    sent = _sent(submissions.get(key))
    if task.beside and request.form.get("step") == "beside":
        return task.beside(Values(task.inputs, sent))
    step = Step.STORE if request.form.get("step") == "store" else Step.TRY
    with submissions.lock:
        earlier = submissions.get(key)
        if earlier is None or not _is_repeated(earlier, sent):
            previewed = (
                earlier
                and earlier.result
                and not earlier.stored
                and _same_effect(earlier.sent, sent)
            )
            retried = step is Step.STORE and task.preview is Preview.NEEDED and not previewed
            moment = request.form.get("moment", 0, type=int)
            values = Values(task.inputs, sent)
            then = partial(task.then, values) if task.then else None
            submission = Submission(sent, Step.TRY if retried else step, moment, then, retried)
            submissions.put(key, submission)
            own = bank().as_seen_at(moment)
            trial = own.dry_run() if submission.step is Step.TRY else own
            submission.start(partial(task.run, trial, values))
        else:
            submission = earlier
    submission.finished.wait(_QUICK_SECONDS)
    return redirect(_next(key, submission) or here(submission=key), 303)


def _same_effect(one: Sent, other: Sent) -> bool:
    """The reason is often written after the preview, and changes nothing in it."""
    aside: dict[str, list[str]] = {"reason": []}
    return one.files == other.files and one.texts | aside == other.texts | aside


def _is_repeated(earlier: Submission, sent: Sent) -> bool:
    return not earlier.finished.is_set() or (earlier.stored and earlier.sent == sent)


def _next(key: str, submission: Submission) -> str | None:
    if not (submission.stored and submission.then):
        return None
    page = submission.then()
    return f"{page}{'&' if '?' in page else '?'}{urlencode({'done': key})}"


def _form(build: Callable[[], Task]) -> ResponseReturnValue:
    key = request.args.get("submission", "")
    submission = site().submissions.get(key)
    if submission and not submission.finished.wait(_QUICK_SECONDS / 2):
        return render_template("working.html", doing=submission.doing)
    if submission and (address := _next(key, submission)):
        return redirect(address, 303)
    # Read before the form's values, so that no change can fall between the two unnoticed.
    moment = _moment(submission)
    task = build()
    if submission is None:
        return _page(task, secrets.token_urlsafe(12), moment, task.blank(), None)
    return _page(task, key, moment, submission.sent, submission)


def _moment(submission: Submission | None) -> int:
    if submission and not (submission.stored or isinstance(submission.refusal, Overtaken)):
        return submission.moment
    with suppress(NotFound, StorageFailure):  # the task may be to create or upgrade the bank
        return bank().moment()
    return 0


def _page(task: Task, key: str, moment: int, sent: Sent, submission: Submission | None) -> str:
    refusal, result = (submission.refusal, submission.result) if submission else (None, None)
    asked = questions.asked_about(refusal, task.inputs) if refusal else set()
    if result and submission and not submission.stored:
        asked = {each.name for g in task.groups for each in g.inputs if not g.folded} & {"reason"}
    groups = [replace(g, inputs=[i for i in g.inputs if i.name not in asked]) for g in task.groups]
    looked_at = submission and not submission.stored
    return render_template(
        "task.html",
        task=task,
        key=key,
        moment=moment,
        sent=sent,
        submission=submission,
        groups=[group for group in groups if group.inputs],
        asked=[each for each in task.inputs if each.name in asked],
        points=list(questions.points_of(refusal, task.inputs)) if refusal else [],
        excerpts=list(questions.rows_concerned(sent, refusal)) if looked_at else [],
        blocks=task.show(result) if result else [],
        beside=task.beside(Values(task.inputs, sent)) if task.beside else None,
    )
