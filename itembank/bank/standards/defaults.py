"""Checking the options of a standard, and filling in their defaults."""

from collections.abc import Mapping
from typing import Any

from itembank.bank.standards import methods
from itembank.bank.standards.methods import DEFAULT_METHOD, method_named
from itembank.domain.dates import parse_period
from itembank.domain.decision import Policy
from itembank.domain.exam import MOST_ITEMS
from itembank.domain.marks import parse_proportion
from itembank.domain.standard import Settings
from itembank.errors import BadOption
from itembank.options import StandardSettings, split_names
from itembank.phrases import Field, phrase
from itembank.validation import check_range

_FOR_EVERY_METHOD = (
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
)
_PROPORTIONS = ("pass_mark", "multiplier", "guessing", "alpha", "icc", "marker_tolerance")
_RANGES = {
    "alpha": (1e-6, 0.5),
    "multiplier": (0.01, 1),
    "pass_mark": (0.0001, 1),
    "percentile": (1, 100),
    "add_sem": (-5, 5),
}


def given_options(options: StandardSettings) -> dict[str, Any]:
    """The options that were given, in the form in which they are stored."""
    values = {name: value for name, value in vars(options).items() if value not in (None, ())}
    if "method" in values:
        method_named(values["method"])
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


def _stations(given: int | str) -> int:
    if not str(given).strip().isdecimal():
        raise BadOption(phrase("{min_stations} must be a whole number or auto, not {}.", given))
    check_range("min_stations", int(given), 1, MOST_ITEMS)
    return int(given)


def with_defaults(given: Mapping[str, Any]) -> Settings:
    implied = (each.name for each in methods.REGISTRY if each.implied_by in given)
    name = given.get("method") or next(implied, DEFAULT_METHOD)
    own = method_named(name).options_for(given)
    for option in given:
        if option not in own and option not in _FOR_EVERY_METHOD:
            raise BadOption(
                phrase("{} does not apply here, with {}.", Field(option), Field("method", name))
            )
    settings = Settings(**{**own, **given, "method": name})
    if settings.follow_up and settings.policy is not Policy.DEFER:
        raise BadOption(phrase("{follow_up} goes with {policy=defer}."))
    if "round_to" in given and settings.round is None:
        raise BadOption(phrase("{round_to} goes with {round}, which is up, down or nearest."))
    return settings


def chosen_options(settings: Settings) -> set[str]:
    """Those that differ from their defaults."""
    usual = vars(Settings(method=DEFAULT_METHOD, **method_named(settings.method).defaults))
    return {name for name, value in vars(settings).items() if value not in (None, usual[name])}
