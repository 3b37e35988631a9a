"""Checking the options of a standard, and filling in their defaults."""

from collections.abc import Mapping
from typing import Any

from itembank.bank.standards import methods
from itembank.bank.standards.methods import DEFAULT_METHOD, method_named
from itembank.domain.dates import parse_period
from itembank.domain.decision import Policy
from itembank.domain.exam import MOST_ITEMS, Paper
from itembank.domain.exam_kind import ExamKind
from itembank.domain.marks import parse_decimal, parse_proportion
from itembank.domain.standard import Settings
from itembank.errors import BadOption
from itembank.options import StandardSettings, split_names
from itembank.phrases import Field, phrase
from itembank.validation import check_range

FOR_EVERY_METHOD = (
    "method",
    "alpha",
    "policy",
    "follow_up",
    "add_sem",
    "round",
    "round_to",
    "min_stations",
    "no_detriment",
    "marker_tolerance",
    "at_least",
    "at_most",
    "defer_below",
    "defer_below_sem",
    "per_cohort",
    "for_cohort",
)
_BOUNDS = ("at_least", "at_most", "defer_below")
_PROPORTIONS = ("pass_mark", "guessing", "alpha", "icc", "marker_tolerance", *_BOUNDS)
# These need the Rasch check, or several items.
_NOT_FOR_A_SINGLE_MARK = ("policy", "defer_below", "defer_below_sem", "add_sem", "min_stations")
_RANGES = {
    "alpha": (1e-6, 0.5),
    "pass_mark": (0.0001, 1),
    "percentile": (1, 100),
    "add_sem": (-5, 5),
    "defer_below_sem": (0.01, 5),
    **dict.fromkeys(_BOUNDS, (0.0001, 1)),
}


def given_options(options: StandardSettings) -> dict[str, Any]:
    """The options that were given, in the form in which they are stored."""
    values = {name: value for name, value in vars(options).items() if value not in (None, ())}
    highest = method_named(values["method"]).highest_multiplier if "method" in values else 1
    if "multiplier" in values:
        values["multiplier"] = _multiplier(values["multiplier"], highest)
    if "cohorts" in values:
        values["cohorts"] = tuple(sorted(split_names(options.cohorts)))
    if "exclude_judge" in values:
        values["exclude_judge"] = tuple(sorted(set(options.exclude_judge)))
    if "since" in values:
        values["since"] = str(parse_period(values["since"], "since"))
    for name in _PROPORTIONS:
        if name in values and (name, values[name]) != ("icc", "estimate"):
            values[name] = float(parse_proportion(values[name], name))
    for name, (low, high) in _RANGES.items():
        check_range(name, values.get(name), low, high)
    if values.get("min_stations", "auto") != "auto":
        values["min_stations"] = _stations(values["min_stations"])
    return values


def _multiplier(given: str | float, highest: float) -> float:
    number = parse_proportion(given, "multiplier") if highest == 1 else parse_decimal(str(given))
    if number is None:
        raise BadOption(phrase("{multiplier} must be a number here, such as 2, not {}.", given))
    check_range("multiplier", float(number), 0.01, highest)
    return float(number)


def _stations(given: int | str) -> int:
    if not str(given).strip().isdecimal():
        raise BadOption(phrase("{min_stations} must be a whole number or auto, not {}.", given))
    check_range("min_stations", int(given), 1, MOST_ITEMS)
    return int(given)


def with_defaults(given: Mapping[str, Any]) -> Settings:
    implied = (method.name for method in methods.REGISTRY if method.implied_by in given)
    name = given.get("method") or next(implied, DEFAULT_METHOD)
    method_defaults = method_named(name).options_for(given)
    for option in given:
        if option not in method_defaults and option not in FOR_EVERY_METHOD:
            raise BadOption(
                phrase("{} does not apply here, with {}.", Field(option), Field("method", name))
            )
    two_stages = (
        {"policy": Policy.DEFER} if given.keys() & {"defer_below", "defer_below_sem"} else {}
    )
    settings = Settings(**{**method_defaults, **two_stages, **given, "method": name})
    if two_stages and settings.policy is not Policy.DEFER:
        raise BadOption(phrase("A second stage goes with {policy=defer}, and no other."))
    if settings.defer_below and settings.defer_below_sem:
        raise BadOption(phrase("Give {defer_below} or {defer_below_sem}, not both."))
    if (settings.at_least or 0) > (settings.at_most or 1):
        raise BadOption(phrase("{at_least} is above {at_most}."))
    if settings.per_cohort and (settings.cohorts or settings.for_cohort):
        raise BadOption(phrase("{per_cohort} goes with neither {cohorts} nor {for_cohort}."))
    if settings.cohorts[1:] and method_named(name).by_cohort:
        raise BadOption(
            phrase("{} uses the marks of one cohort.", Field("method", name)),
            remedy=phrase("Name one with {cohorts}, or give each its own with {per_cohort}."),
        )
    if settings.per_cohort and not method_named(name).by_cohort:
        raise BadOption(
            phrase("{} gives every cohort the same figure.", Field("method", name)),
            remedy=phrase("To set a standard for one cohort, use {for_cohort}."),
        )
    if settings.follow_up and settings.policy is not Policy.DEFER:
        raise BadOption(phrase("{follow_up} goes with {policy=defer}."))
    if "round_to" in given and settings.round is None:
        raise BadOption(phrase("{round_to} goes with {round}, which is up, down or nearest."))
    return settings


def check_suits(settings: Settings, paper: Paper) -> None:
    items = int(paper.counted.sum())
    if isinstance(settings.min_stations, int) and settings.min_stations > items:
        raise BadOption(phrase("{min_stations} is above the {} items of {}.", items, paper.exam))
    if paper.kind is ExamKind.COURSEWORK:
        headline = f"{paper.exam} is a single mark, with no history and no Rasch check."
        if settings.method in (DEFAULT_METHOD, "equated"):
            raise BadOption(headline, remedy=phrase("Give its pass mark, as {pass_mark=50%}."))
        if unsuited := sorted(chosen_options(settings).intersection(_NOT_FOR_A_SINGLE_MARK)):
            raise BadOption(headline, remedy=phrase("Leave out {}.", Field(unsuited[0])))


def chosen_options(settings: Settings) -> set[str]:
    """Return the names of the settings that differ from their defaults."""
    usual = vars(Settings(method=DEFAULT_METHOD, **method_named(settings.method).defaults))
    return {name for name, value in vars(settings).items() if value not in (None, usual[name])}
