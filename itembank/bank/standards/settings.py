"""Checking the options of a standard, and filling in their defaults."""

from dataclasses import fields
from typing import Any, get_args

from itembank.bank.lookup import split_names
from itembank.dates import parse_period
from itembank.errors import UsageError
from itembank.marks import parse_proportion
from itembank.measure.bayesian import DEFAULT_ICC, DEFAULT_MULTIPLIER
from itembank.options import Method, Policy, StandardSettings
from itembank.results.standards import Settings

METHODS: tuple[str, ...] = get_args(Method)
_HISTORY: dict[str, Any] = {"since": None, "cohorts": ()}
_GRADES: dict[str, Any] = {"borderline_grade": None, "cohorts": ()}
# The options that each method takes, with their defaults.
_OWN: dict[str, dict[str, Any]] = {
    "bayesian": {"icc": DEFAULT_ICC, "multiplier": DEFAULT_MULTIPLIER, **_HISTORY},
    "fixed": {"pass_mark": None},
    "equated": {"multiplier": DEFAULT_MULTIPLIER, "reference": None, **_HISTORY},
    "cohen": {"multiplier": 0.6, "percentile": 95.0, "guessing": None, "cohorts": ()},
    "modified-cohen": {"multiplier": 0.65, "percentile": 90.0, "cohorts": ()},
    "angoff": {},
    "ebel": {},
    "hofstee": {"cohorts": ()},
    "beuk": {"cohorts": ()},
    "borderline-regression": _GRADES,
    "borderline-group": _GRADES,
}
_CHOICES = {
    "method": METHODS,
    "policy": get_args(Policy),
    "round": ("up", "down", "nearest"),
    "round_to": ("mark", "percent"),
}
_RANGES = {
    "alpha": (1e-6, 0.5),
    "multiplier": (0.01, 1),
    "pass_mark": (0.0001, 1),
    "percentile": (1, 100),
    "add_sem": (-5, 5),
    "min_stations": (1, 5000),
}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def given(options: StandardSettings) -> dict[str, Any]:
    """The options that were given, in the form in which they are stored."""
    values = {field.name: getattr(options, field.name) for field in fields(options)}
    values["cohorts"] = tuple(sorted(split_names(options.cohorts))) or None
    values = {name: value for name, value in values.items() if value is not None}
    for name, value in values.items():
        if name in ("pass_mark", "multiplier", "guessing", "alpha", "icc") and value != "estimate":
            values[name] = float(parse_proportion(value, flag(name)))
        if name in _CHOICES and value not in _CHOICES[name]:
            raise UsageError(f"{flag(name)} must be one of {', '.join(_CHOICES[name])}.")
        if name in _RANGES and not _RANGES[name][0] <= values[name] <= _RANGES[name][1]:
            raise UsageError("{} must be from {:g} to {:g}.".format(flag(name), *_RANGES[name]))
    if "since" in values:
        values["since"] = str(parse_period(values["since"], "--since"))
    return values


def resolve(values: dict[str, Any]) -> Settings:
    implied = (
        "fixed" if "pass_mark" in values else "equated" if "reference" in values else "bayesian"
    )
    method = values.get("method", implied)
    own = {"reference": None} if "reference" in values and method == "equated" else _OWN[method]
    for name in values:
        if name not in own and any(name in each for each in _OWN.values()):
            raise UsageError(f"{flag(name)} does not apply here, with --method {method}.")
    settings = Settings(**{**own, **values, "method": method})
    if method == "fixed" and settings.pass_mark is None:
        raise UsageError("--method fixed needs --pass-mark, such as --pass-mark 50%.")
    if settings.follow_up and settings.policy != "defer":
        raise UsageError("--follow-up goes with --policy defer.")
    if "round_to" in values and settings.round is None:
        raise UsageError("--round-to goes with --round up, down or nearest.")
    return settings


def not_default(settings: Settings) -> dict[str, Any]:
    defaults = vars(Settings(method="bayesian", **_OWN[settings.method]))
    return {name: value for name, value in vars(settings).items() if value != defaults[name]}
