"""Holding a resit on another paper to the whole standard of its first sit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

from itembank import store
from itembank.bank.standards.defaults import FOR_EVERY_METHOD, chosen_options
from itembank.bank.standards.first_sits import first_sit_of, forms_resat_by, papers_named
from itembank.bank.standards.in_force import in_its_round
from itembank.bank.standards.method import Context
from itembank.bank.standards.methods import rated_methods
from itembank.bank.standards.methods.by_grades import last_cuts
from itembank.bank.standards.pass_mark import stations_needed
from itembank.domain.decision import Policy
from itembank.domain.exam import Paper
from itembank.domain.rating import PanelKind
from itembank.domain.standard import Settings
from itembank.errors import Conflict, NoAnswer, NotFound, Problem
from itembank.phrases import Field, joined, phrase
from itembank.store.transaction import Transaction
from itembank.wording import listing

_KEPT = ("alpha", "policy", "no_detriment", "marker_tolerance", "at_least", "at_most")
_KEPT_WITH_STATIONS = ("method", "add_sem", "round", "round_to")  # an equated figure has them in it
_THAT_RAISE_THE_BAR = (
    "policy",
    "defer_below",
    "defer_below_sem",
    "min_stations",
    "add_sem",
    "at_least",
)
OF_ITS_OWN = phrase(
    "Or give it a standard of its own, with {method} or {pass_mark}. {add_sem} then uses the first "
    "sit's error."
)


def without_errors_carried(tx: Transaction, given: Mapping[str, Any]) -> dict[str, Any]:
    """An equated reference brings its standard errors with it, so they are not added twice."""
    options = dict(given)
    if {"reference", "add_sem"} <= given.keys() and given.get("method", "equated") == "equated":
        theirs = (_settings_of(tx, paper, None) for paper in papers_named(tx, given["reference"]))
        if any(settings and settings.add_sem == given["add_sem"] for settings in theirs):
            del options["add_sem"]
    return options


def held_to_the_first_sit(context: Context, given: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the options that keep another exam's whole standard, unless a method is chosen."""
    tx, own_way = context.tx, given.keys() - {*FOR_EVERY_METHOD, "reference", "trust_reused"}
    if own_way or "method" in given or context.paper.kind.is_a_single_mark:
        return given
    if not (reference := given.get("reference") or _by_the_rules(context)):
        return given
    papers = papers_named(tx, reference)
    first, *others = (_need_settings(context, paper) for paper in papers)
    by_stations = _has_their_stations(context, papers, first)
    names = chosen_options(first).intersection(_KEPT + _KEPT_WITH_STATIONS * by_stations)
    # What only some of the papers have, such as a floor, is no rule of their total.
    kept = {
        name: getattr(first, name)
        for name in names
        if all(getattr(other, name) == getattr(first, name) for other in others)
    }
    if first.policy is Policy.DEFER:  # that takes a follow-up of its own, so it is asked for
        kept.pop("policy", None)
    if "min_stations" not in given:
        kept |= _stations(context, papers)
    options = {**kept, **given, "reference": reference}
    return without_errors_carried(tx, options)


def _by_the_rules(context: Context) -> str | None:
    tx, paper = context.tx, context.paper
    forms = forms_resat_by(tx, paper.exam_id, context.cohort_ids)
    names = [",".join(exam.code for exam in store.exams.by_ids(tx, form)) for form in forms]
    if names[1:]:
        raise Conflict(
            f"{paper.exam} is the resit of several forms. Say whose standard it keeps:",
            [Problem(phrase("{}", Field("reference", name))) for name in names],
            phrase("If cohorts resit different ones, add {for_cohort}. {}", OF_ITS_OWN),
        )
    return next(iter(names), None)


def _settings_of(tx: Transaction, paper: Paper, cohort_id: int | None) -> Settings | None:
    stored = store.standards.find(tx, paper.exam_id, cohort_id)
    stored_or_chosen = stored or store.standards.chosen(tx, paper.exam_id)
    return stored_or_chosen.settings if stored_or_chosen else None


def _need_settings(context: Context, paper: Paper) -> Settings:
    if settings := _settings_of(context.tx, paper, min(context.cohort_ids, default=None)):
        return settings
    raise NotFound(
        f"{context.paper.exam} is held to the standard of {paper.exam}, which has none yet.",
        remedy=phrase("Set that first. {}", OF_ITS_OWN),
    )


def _has_their_stations(context: Context, papers: Sequence[Paper], first: Settings) -> bool:
    """Return whether the first sit's cuts are its stations' own, and each station here has one."""
    if papers[1:] or rated_methods().get(first.method) is not PanelKind.GRADES:
        return False
    with_cuts = {
        *compress(papers[0].version_ids, papers[0].counted),
        *last_cuts(context, first.method),
    }
    return with_cuts.issuperset(compress(context.paper.version_ids, context.paper.counted))


def _stations(context: Context, papers: Sequence[Paper]) -> dict[str, int]:
    for paper in papers:
        if (minimum := _need_settings(context, paper).min_stations) is None:
            continue
        if minimum == "auto":
            minimum = _derived_minimum(context, paper)
        if minimum is None or paper.counted.sum() != context.paper.counted.sum():
            raise Conflict(
                f"{paper.exam} has a minimum of stations, which cannot be carried to "
                f"{context.paper.exam}.",
                remedy=phrase("Say how many must be passed here, with {min_stations}."),
            )
        return {"min_stations": minimum} if minimum else {}
    return {}


def _derived_minimum(context: Context, paper: Paper) -> int | None:
    with suppress(NoAnswer, NotFound, Conflict):
        if sitting := first_sit_of(context.tx, paper.exam_id, context.cohort_ids):
            standing = in_its_round(context.tx, sitting)
            needed = stations_needed(standing.standard.settings, standing.marked, standing.cut)
            return None if standing.marked.items_lost else needed
    return None


def what_it_lacks(context: Context) -> Iterator[str]:
    """Yield a note for each exam that this one resits or refers to, and that asks for more."""
    tx, settings = context.tx, context.settings
    if settings.reference:
        papers = papers_named(tx, settings.reference)
    else:
        forms = forms_resat_by(tx, context.paper.exam_id, context.cohort_ids)
        papers = [store.exams.paper(tx, exam_id) for form in forms for exam_id in form]
    has = chosen_options(settings) | (
        {"add_sem"} if settings.method == "equated" and settings.reference else set()
    )
    lacking: dict[tuple[str, ...], list[str]] = {}
    for paper in papers:
        theirs = _settings_of(tx, paper, min(context.cohort_ids, default=None))
        more = chosen_options(theirs) - has if theirs else set()
        if more & {"defer_below", "defer_below_sem"}:  # which imply their policy
            more.discard("policy")
        if names := tuple(name for name in _THAT_RAISE_THE_BAR if name in more):
            lacking.setdefault(names, []).append(paper.exam)
    for names, exams in lacking.items():
        yield phrase(
            "The standard of {} has {}, which this one does not repeat.",
            listing(exams),
            joined(" and ", *map(Field, names)),
        )
