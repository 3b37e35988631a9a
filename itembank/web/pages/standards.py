"""An exam's pass mark: what is stored, and what other settings would give."""

from dataclasses import replace
from functools import partial

from flask import Blueprint
from flask.typing import ResponseReturnValue

from itembank.bank.facade import Bank
from itembank.bank.standards.defaults import chosen_options
from itembank.bank.standards.methods import DEFAULT_METHOD, method_named, method_names
from itembank.errors import Conflict
from itembank.options import StandardSettings
from itembank.reports import describe
from itembank.reports.document import Answer, Folded, Heading, Part, Tile
from itembank.reports.views import standards as views
from itembank.reports.views.base import signature
from itembank.results.common import Result
from itembank.results.items import ExamView
from itembank.results.standards import InForce, Standard
from itembank.web.inputs import Group, Input, Kind, Values, inputs_of, offered, taken
from itembank.web.pages.shared import FOR_THE_BOARD, exam_tabs, ticks
from itembank.web.previews import described
from itembank.web.showing import Link, Page, change, drawn, show
from itembank.web.tasks import Preview, Task, task
from itembank.web.visit import address, at, bank, given, linking, needed, site, sitting
from itembank.web.voice import choice_label
from itembank.wording import listing, marks, percent, percent_range

pages = Blueprint("standards", __name__, url_prefix="/exams/standard")


def _answer(result: Standard) -> list[Part]:
    stands: Standard | InForce = result.in_force or result
    ends = result.in_force.interval if result.in_force else result.pass_mark_interval
    tiles = [
        Tile(percent(stands.pass_mark), "pass mark"),
        Tile(f"{marks(stands.marks_to_pass)} of {marks(stands.total_marks)}", "marks to pass"),
        *([Tile(percent_range(ends).replace("% to ", "\u2013"), "95% interval")] if ends else []),
    ]
    sentence, *reasons = views.figure_blocks(result)
    assert isinstance(sentence, str)
    return [Answer(sentence, tiles), *(reasons[:-1] if ends else reasons)]


def _on_the_icc(result: Result) -> list[str]:
    """Return the notes that only a statistician acts on."""
    return [note for note in result.notes if " ICC " in note]


def _parts(result: Result) -> list[Part]:
    if not isinstance(result, Standard):
        return described(result)
    parts = [*_answer(result), *views.rules_blocks(result.settings)]
    if result.replaced_pass_mark is not None:
        parts.append(views.replaced_in_words(result.replaced_pass_mark))
    parts.append(signature("Set", result.signed))
    if result.bayesian:
        from itembank.reports.figures import posterior

        parts += drawn([partial(posterior, result.bayesian, result.pass_mark)])
    return [
        *parts,
        *views.cohort_blocks(result.by_cohort),
        *views.judges_blocks(result.panel),
        Folded("The past results that it rests on", [*views.sources(result), *_on_the_icc(result)]),
    ]


def _side_by_side(exam: str) -> list[Part]:
    try:
        result = bank().compare_standards(exam)
    except Conflict:  # such as several sittings, each of which has its own comparison
        return []
    _, *tables = describe(result).blocks
    usable, lacking = tables[: bool(result.methods)], tables[bool(result.methods) + 1 :]
    return [
        Heading("The methods side by side"),
        "Each but the stored one has its usual settings. Choose one to try it." if usable else "",
        *usable,
        Folded("What the other methods need", lacking),
    ]


@pages.get("")
def standard() -> ResponseReturnValue:
    view = bank().show_exam(needed("exam"))
    stored, where = bank().show_standard(view.exam), {"exam": view.exam}
    setting = "Try other settings" if stored else "Set the pass mark"
    actions = [change(setting, address("standards.set_standard", where), main=True)]
    if stored:
        actions.append(Link("Report", address("sittings.report", where)))
    if stored and not view.was_sat:
        actions.insert(0, change("Upload results", address("uploads.results", where), main=True))
        actions.append(change("Withdraw the pass mark", address("standards.withdraw", where)))
    parts: list[Part] = (
        list(_parts(stored)) if stored else [Answer("This exam has no pass mark yet.")]
    )
    if view.resit_of and not stored:
        parts.append(
            f"It is a resit, so “{setting}” holds it to the standard of {listing(view.resit_of)}. "
            "The methods below would each give it a standard of its own."
        )
    trying = linking("standards.set_standard", "method", **where)
    page = Page(
        title=view.exam,
        tabs=exam_tabs(view.exam),
        actions=actions,
        blocks=[*parts, *([] if view.kind.is_a_single_mark else _side_by_side(view.exam))],
        notes=[note for note in stored.notes if note not in _on_the_icc(stored)] if stored else (),
        links={} if site().read_only else {"method": trying},
    )
    return show(page)


@pages.get("/compare")
def compare() -> ResponseReturnValue:
    from itembank.reports.figures import methods

    result = bank().compare_standards(sitting())
    document = describe(result)
    opening, *rest = document.blocks
    figures = drawn([partial(methods, result)]) if len(result.methods) > 1 else []
    page = Page(
        title=result.exam,
        subtitle="The methods side by side",
        actions=[Link("The pass mark", address("standards.standard", {"exam": result.exam}))],
        blocks=[opening, *figures, *rest],
        notes=result.notes,
        table=document.table,
    )
    return show(page)


def _inputs(exam: str, view: ExamView) -> dict[str, Input]:
    filing, inputs = bank().filing(), inputs_of(StandardSettings)
    inputs["round"] = replace(inputs["round"], label="Rounding")
    labels = {name: choice_label(name) for name in method_names()}
    usual = "fixed" if view.kind.is_a_single_mark else DEFAULT_METHOD
    inputs["method"] = Input("method", Kind.ONE, choices=labels, default=[usual], required=True)
    if not view.kind.is_a_single_mark:
        whose = listing(view.resit_of) or "the exam that you give as the reference"
        held = f"Leave it blank to hold a resit to the whole standard of {whose}."
        if view.resit_of[1:]:
            held += " If those are alternative forms, give one of them as the reference."
        start = [] if view.resit_of else [usual]
        inputs["method"] = Input("method", Kind.ONE, held, choices=labels, default=start)
    inputs["for_cohort"] = replace(
        inputs["for_cohort"], kind=Kind.ONE, choices=offered(reversed(filing.cohorts))
    )
    inputs["pass_mark"] = replace(inputs["pass_mark"], help="As a percentage, such as 55.")
    inputs["cohorts"] = ticks("cohorts", filing.cohorts, "Use only these. Default: all.")
    judges = (judge for panel in bank().show_ratings(exam).panels for judge in panel.judges)
    inputs["exclude_judge"] = Input("exclude_judge", Kind.SEVERAL, choices=offered(judges))
    others = offered(name for name in reversed(filing.exams) if name != exam)
    inputs["reference"] = replace(inputs["reference"], choices=others)
    for name, field in inputs.items():
        methods = [method for method in labels if name in method_named(method).defaults]
        if name == "reference":
            methods.append("")
        inputs[name] = replace(field, only_with=methods)
    return inputs


@task(pages, "/set")
def set_standard() -> Task:
    exam = needed("exam")
    view = bank().show_exam(exam)
    inputs, stored = _inputs(exam, view), bank().show_standard(exam)
    if stored:
        for name in {"method", *chosen_options(stored.settings)}:
            inputs[name] = inputs[name].starting(getattr(stored.settings, name))
    if given("method"):
        inputs["method"] = inputs["method"].starting(given("method"))
    first = taken(inputs, "method pass_mark reference exclude_judge borderline_grade")
    if view.kind.is_a_single_mark:
        del inputs["min_stations"]
    elif all(item.max_marks > 1 for item in view.items):
        first += taken(inputs, "min_stations")
    whom = taken(inputs, "per_cohort for_cohort")
    for_some_methods = [field for field in inputs.values() if field.only_with]
    back = address("standards.standard", {"exam": exam})

    def run(bank: Bank, values: Values) -> Result:
        settings = values.as_options(StandardSettings)
        return bank.set_standard(exam, settings, replace=bool(stored), reason=values["reason"])

    intro = "See what the settings give before you store them."
    return Task(
        title=f"Set the pass mark of {exam}",
        intro=f"{intro} Replacing the stored pass mark needs a reason." if stored else intro,
        groups=[
            Group([*first, FOR_THE_BOARD]),
            Group(for_some_methods, "The method's settings", folded=True),
            Group(whom, "If several cohorts sit it", folded=True),
            Group(
                [field for field in inputs.values() if not field.only_with],
                "Close results, limits and rounding",
                True,
            ),
        ],
        run=run,
        button="Store this pass mark",
        preview=Preview.NEEDED,
        needs_a_reason=bool(stored),
        show=_parts,
        stays_open=True,
        back=back,
        then=lambda _: back,
    )


@task(pages, "/withdraw")
def withdraw() -> Task:
    exam, back = needed("exam"), at("papers.paper")
    return Task(
        title=f"Withdraw the pass mark of {exam}",
        intro="The exam becomes a draft again, which can be changed or deleted.",
        groups=[Group([replace(FOR_THE_BOARD, required=True)])],
        run=lambda bank, values: bank.withdraw_standard(exam, reason=values["reason"]),
        button="Withdraw it",
        back=back,
        then=lambda _: back,
    )
