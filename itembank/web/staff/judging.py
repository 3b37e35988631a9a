"""A judge's panel: one question at a time, each saved as it is rated."""

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from itembank.bank.staff import judging
from itembank.domain.marks import parse_decimal
from itembank.errors import BadOption, Conflict
from itembank.reports.document import Answer, Column, Table, Tile, percent, whole
from itembank.results.staff import JudgedItem
from itembank.web.showing import Link, Page, show
from itembank.web.staff.jobs import gate, in_brief
from itembank.web.visit import address, linking, needed

pages = Blueprint("judging", __name__, url_prefix="/work/panel")


def _is_to_do(item: JudgedItem) -> bool:
    return item.share is None or item.is_carried


def _row(item: JudgedItem) -> dict[str, object]:
    low, mean, high = item.panel or (None, None, None)
    state = "to rate" if item.share is None else "as last round" if item.is_carried else "saved"
    brief = {"question": in_brief(item.question), "state": state}
    return vars(item) | brief | {"low": low, "mean": mean, "high": high}


@pages.get("")
def paper() -> ResponseReturnValue:
    work = gate().read(judging.judges_paper, needed("exam"), [])
    title, where = f"Panel on {work.exam}", {"exam": work.exam}
    if not work.is_open:
        return show(Page(title=title, answer=Answer(f"Round {work.round} is closed. Thank you.")))
    first = next((item.number for item in work.items if _is_to_do(item)), None)
    going_on = Link(
        "Rate the next question", address("judging.question", {**where, "number": first}), main=True
    )
    columns = [whole("number", "No."), Column("question", "Question"), Column("state", "State")]
    figures = {"share": "Yours", "low": "Lowest", "mean": "Panel's mean", "high": "Highest"}
    columns += [percent(*pair, 0) for pair in (*figures.items(), ("facility", "Facility"))]
    said = "Answer each question, and say how much of it a borderline candidate would get right."
    if work.round > 1:
        said = "Look again, beside the panel's last ratings. "
        said += "Any that you gave then stand, unless you change them."
    page = Page(
        title=title,
        subtitle=f"Round {work.round}, by {work.due}",
        actions=[going_on] if first else [],
        answer=Answer(
            said
            if first
            else "You have rated them all. You can change any until the round closes.",
            [Tile(f"{work.saved} of {work.questions}", "rated", "warn" if first else "good")],
        ),
        blocks=[Table(columns, [_row(item) for item in work.items])],
        links={"number": linking("judging.question", "number", **where)},
    )
    return show(page)


def _save(exam: str) -> None:
    form = request.form
    rating = parse_decimal(form.get("rating", "").strip().removesuffix("%"))
    if rating is not None and 0 < rating < 1:
        raise BadOption(f"Give a percentage, such as {(100 * rating).normalize():f} for {rating}.")
    round, token = (form.get(name, 0, type=int) for name in ("round", "token"))
    answer = "".join(sorted(set(form.getlist("answer")))).strip()
    gate().change(
        judging.judge, exam, round, token, answer, -1 if rating is None else float(rating) / 100
    )


@pages.route("/question", methods=["GET", "POST"])
def question() -> ResponseReturnValue:
    exam, refusal = needed("exam"), None
    number, last = (request.args.get(name, 0, type=int) for name in ("number", "last"))
    if request.method == "POST":
        try:
            _save(exam)
            onward = {"exam": exam, "number": number + 1, "last": number}
            return redirect(address("judging.question", onward), 303)
        except (BadOption, Conflict) as error:
            refusal = error
    work = gate().read(judging.judges_paper, exam, [number, last])
    items = {item.number: item for item in work.items}
    if not (number in items or last in items or refusal):
        return redirect(address("judging.paper", {"exam": exam}), 303)
    page = Page(
        title=f"Question {number} of {work.questions}"
        if number in items
        else "The end of the paper",
        subtitle=f"Panel on {work.exam}, round {work.round}",
        actions=[Link("All the questions", address("judging.paper", {"exam": exam}))],
    )
    more = {"item": items.get(number), "last": items.get(last), "round": work.round}
    return show(page, "judged_item.html", refusal=refusal, **more)
