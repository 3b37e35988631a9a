"""Forms. Each calls `Bank` once: first on trial if it has a preview, and then for good.

Every post is answered with a redirect, so a reload repeats nothing.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial, wraps

from flask import Blueprint, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from itembank.bank.facade import Bank
from itembank.errors import BadInput, Conflict, NeedsReason, NotFound, Overtaken, StorageFailure
from itembank.formats.items.markup import plain_text
from itembank.options import File
from itembank.reports import describe
from itembank.reports.document import Part
from itembank.results.common import Result
from itembank.web import questions
from itembank.web.inputs import Group, Input, Kind, Mistake, Sheet, Values, offered
from itembank.web.previews import described, says_the_same, still_to_come
from itembank.web.showing import Link, opening
from itembank.web.submissions import Sent, Step, Submission, Texts, differs, new_key
from itembank.web.visit import bank, exams_named, here, site, visitor, with_value

_QUICK_SECONDS = 1.0  # work that ends within this needs no page of progress
_AFTER_THE_PREVIEW = ("reason", "confirm")
_NOT_INPUTS = ("submission", "moment", "began", "step")


class Preview(Enum):
    NONE = auto()
    OFFERED = auto()
    NEEDED = auto()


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
    # Whether a trial's result must be seen before it is stored, where a preview is only offered.
    needs_a_look: Callable[[Result], bool] | None = None
    stands_alone: bool = False  # so that no change by someone else can overtake it
    needs_a_reason: bool = False  # to be stored, though not to be previewed
    show: Callable[[Result], Sequence[Part]] = described
    steps: Sequence[
        str
    ] = ()  # the names of choosing a file, of questions on it, and of its preview
    stays_open: bool = False  # beside its preview, so that other settings can be tried
    above: Sequence[Part] = ()  # what the user needs to see to fill it in
    about: Markup | str = ""  # the same, already laid out
    after: Callable[[Result], str] | None = None  # some HTML to go below its result
    # Where the result is shown. Without it, that is on the form's own page.
    then: Callable[[Values], str] | None = None
    headings: Mapping[str, str] = field(default_factory=dict)  # that a file's own can be read as
    tabs: Sequence[Link] = ()  # the main one is this form's

    @property
    def inputs(self) -> list[Input]:
        return [field for group in self.groups for field in group.inputs]

    def blank(self) -> Sent:
        return Sent({field.name: list(field.default) for field in self.inputs})


BUILDERS: dict[object, Callable[[], Task]] = {}  # by the view that each is behind


@dataclass(frozen=True)
class _Form:
    """What one page of a task carries."""

    key: str
    moment: int  # the bank as the user saw it
    began: Texts  # what the inputs held then
    sent: Sent


def with_its_table(result: Result) -> Sequence[Part]:
    """Describe a result with its table, for a preview in which every row matters."""
    document = describe(result)
    return [*opening(document.blocks), *filter(None, [document.table])]


def task(
    pages: Blueprint, path: str, *, writes: bool = True
) -> Callable[[Callable[[], Task]], None]:
    """Register a function that describes a form, from the address that it is opened at."""

    def register(build: Callable[[], Task]) -> None:
        @wraps(build)
        def view() -> ResponseReturnValue:
            if writes and site().read_only:
                abort(403, "The bank is open for reading only.")
            return _receive(build(), writes) if request.method == "POST" else _form(build)

        BUILDERS[view] = build
        pages.add_url_rule(path, view_func=view, methods=["GET", "POST"])

    return register


def is_newly_opened() -> bool:
    """Return whether nothing has been typed into the form, so that to leave it loses nothing."""
    return request.method != "POST" and "submission" not in request.args


def _sent(earlier: Submission | None) -> Sent:
    texts = {
        name: [text.replace("\r\n", "\n") for text in values]
        for name, values in request.form.lists()
        if name not in _NOT_INPUTS
    }
    removed = texts.pop("remove", [])
    files = {n: f for n, f in (earlier.sent.files if earlier else {}).items() if n not in removed}
    for name, uploads in request.files.lists():
        if chosen := [
            File(upload.filename, upload.read()) for upload in uploads if upload.filename
        ]:
            files[name] = chosen
    return Sent(questions.with_answers(texts), files)


def _receive(task: Task, writes: bool) -> ResponseReturnValue:
    key, submissions = request.form.get("submission", ""), visitor().submissions
    if not re.fullmatch(r"[\w-]{1,40}", key):
        abort(400)
    earlier = submissions.get(key)
    sent, began = _sent(earlier), json.loads(request.form.get("began", "{}"))
    values, preview = Values(task.inputs, sent), _preview_of(sent, earlier)
    storing, then = request.form.get("step") == "store", None
    with suppress(Mistake):  # for which the work will be refused
        then = task.then(values) if task.then else None
    submission = Submission(
        sent=sent,
        step=Step.STORE if storing else Step.TRY,
        moment=request.form.get("moment", 0, type=int),
        began=began,
        started_at=0 if task.preview is Preview.NONE else _latest_change(),
        then=then,
        page=request.path,
        exams=exams_named(),
    )
    as_seen = bank() if task.stands_alone else bank().as_seen_at(submission.moment)
    work = partial(_work, task, values, as_seen, submission, preview)
    if (back_room := site().back_room) and not writes:
        work = partial(back_room, request.full_path, visitor().user, sent)
    key = submissions.start(key, submission, work)
    address = _next(key, submissions.get(key, _QUICK_SECONDS))
    return redirect(address or here(submission=key), 303)


def _preview_of(sent: Sent, earlier: Submission | None) -> Submission | None:
    """Return the earlier one, if it previewed these inputs. A reason is often added later."""
    if earlier is None or earlier.result is None or earlier.stored:
        return None
    aside: dict[str, list[str]] = {name: [] for name in _AFTER_THE_PREVIEW}
    is_alike = earlier.sent.files == sent.files and earlier.sent.texts | aside == sent.texts | aside
    return earlier if is_alike else None


def _work(
    task: Task, values: Values, bank: Bank, submission: Submission, preview: Submission | None
) -> Result:
    """Store it only if the user has seen what it will do, wherever they must."""
    if submission.step is Step.TRY:
        return task.run(bank.dry_run(), values)
    if task.preview is not Preview.NEEDED and not task.needs_a_look:
        return task.run(bank, values)
    if preview and preview.result:
        is_unchanged = preview.started_at == submission.started_at
        again = partial(task.run, bank.dry_run(), Values(task.inputs, preview.sent))
        if is_unchanged or says_the_same(again(), preview.result):
            return task.run(bank, values)
    trial = task.run(bank.dry_run(), values)
    if task.needs_a_look and task.preview is not Preview.NEEDED and not task.needs_a_look(trial):
        return task.run(bank, values)
    submission.step = Step.TRY
    submission.retried = task.preview is Preview.NEEDED
    return trial


def _next(key: str, submission: Submission | None) -> str | None:
    if not (submission and submission.stored and submission.then):
        return None
    return with_value(submission.then, "done", key)


def _form(build: Callable[[], Task]) -> ResponseReturnValue:
    key = request.args.get("submission", "")
    submission = visitor().submissions.get(key, _QUICK_SECONDS / 2)
    if submission and submission.is_running:
        return render_template("working.html", doing=submission.doing)
    if address := _next(key, submission):
        return redirect(address, 303)
    # Read before the form's values, so that no change can fall between the two unnoticed.
    now = _latest_change()
    task = build()
    fresh = _Form(new_key(), now, task.blank().texts, task.blank())
    if submission is None:
        form = fresh
    elif submission.stored:  # to send it again is to ask again
        form = replace(fresh, sent=Sent(submission.sent.texts))
    elif isinstance(submission.refusal, Overtaken):
        form = replace(fresh, key=key, sent=submission.sent.rebased(submission.began, fresh.began))
    else:
        form = _Form(key, submission.moment, submission.began, submission.sent)
    return _page(task, form, submission)


def _latest_change() -> int:
    with suppress(NotFound, StorageFailure):  # the task may be to create or upgrade the bank
        return bank().moment()
    return 0


def _brought_forward(task: Task, submission: Submission | None) -> list[Input]:
    """The inputs that a refusal asks about, or else the reason for what has been previewed."""
    if submission is None or submission.stored:
        return []
    if submission.refusal:
        asked = questions.asked_about(submission.refusal, task.inputs)
        wanted = (field for field in task.inputs if field.name in asked)
        return [questions.narrowed(field, submission.refusal, submission.sent) for field in wanted]
    in_sight = (field for group in task.groups if not group.folded for field in group.inputs)
    last = (field for field in in_sight if field.name in _AFTER_THE_PREVIEW)
    return [
        replace(field, required=field.required or field.name == "confirm" or task.needs_a_reason)
        for field in last
    ]


def _with_its_sheets(task: Task, excerpts: Sequence[questions.Shown]) -> Task:
    """Once a workbook has been sent, its sheets can be offered."""
    sheets = offered(name for excerpt in excerpts for name in excerpt.excerpt.sheets)

    def offering(wanted: Input) -> Input:
        return (
            replace(wanted, kind=Kind.ONE, choices=sheets)
            if wanted.name == "sheet" and sheets
            else wanted
        )

    groups = [replace(group, inputs=list(map(offering, group.inputs))) for group in task.groups]
    return replace(task, groups=groups)


def _changes_by_others(task: Task, submission: Submission) -> list[tuple[str, list[str]]]:
    return [
        (
            field.title,
            [plain_text(text) if field.kind is Kind.MARKUP else text for text in field.default],
        )
        for field in task.inputs
        if differs(field.default, submission.began.get(field.name, field.default))
    ]


def _page(task: Task, form: _Form, submission: Submission | None) -> str:
    refusal, result = (submission.refusal, submission.result) if submission else (None, None)
    is_open = submission is not None and not submission.stored
    excerpts = list(questions.rows_concerned(form.sent, refusal)) if is_open else []
    task = _with_its_sheets(task, excerpts)
    in_the_editor = {field.name for g in task.groups if g.looks for field in g.inputs}
    asked = [
        field for field in _brought_forward(task, submission) if field.name not in in_the_editor
    ]
    moved = {"confirm", *(field.name for field in asked)}
    groups = [replace(g, inputs=[i for i in g.inputs if i.name not in moved]) for g in task.groups]
    points = list(questions.points_of(refusal, task.inputs)) if refusal else []
    can_be_answered = bool(asked) or any(point.answers for point in points)
    blocks = task.show(result) if result else []
    return render_template(
        "task.html",
        task=task,
        form=form,
        sent=form.sent,
        submission=submission,
        groups=[group for group in groups if group.inputs],
        asked=asked,
        theirs=_changes_by_others(task, submission)
        if submission and isinstance(refusal, Overtaken)
        else [],
        points=points,
        can_be_answered=can_be_answered,
        is_a_question=can_be_answered and isinstance(refusal, BadInput | Conflict | NeedsReason),
        excerpts=excerpts,
        blocks=list(still_to_come(blocks)) if is_open else blocks,
    )
