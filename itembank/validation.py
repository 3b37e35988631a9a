"""Holding the arguments of the public calls to their annotations, so that no typo passes."""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from functools import reduce, wraps
from numbers import Integral, Real
from operator import or_
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from itembank.errors import BadOption
from itembank.phrases import Field, phrase
from itembank.wording import listing

P = ParamSpec("P")
T = TypeVar("T")

_DESCRIPTIONS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    Sequence: "a list of names",
}


class _Mismatch(Exception):
    pass


def alternatives(annotation: Any) -> tuple[Any, ...]:
    is_union = get_origin(annotation) in (Union, UnionType)
    return get_args(annotation) if is_union else (annotation,)


def choices(annotation: Any) -> tuple[Any, ...]:
    """The only values that the annotation allows, if it has a literal or an enum."""
    for kind in alternatives(annotation):
        if get_origin(kind) is Literal:
            return get_args(kind)
        if isinstance(kind, type) and issubclass(kind, Enum):
            return tuple(kind)
    return ()


def _converted(value: Any, annotation: Any) -> Any:
    kinds = alternatives(annotation)
    if value is None and NoneType in kinds:
        return None
    if allowed := choices(annotation):
        if isinstance(value, str) and value in allowed:
            return allowed[allowed.index(value)]
        raise _Mismatch
    if isinstance(value, bool):
        if bool in kinds:
            return value
        raise _Mismatch
    for kind in kinds:
        origin = get_origin(kind) or kind
        if origin is not Sequence and isinstance(value, origin):
            return float(value) if origin is float else value  # NumPy's floats are floats too
    return _coerced(value, kinds)


def _coerced(value: Any, kinds: tuple[Any, ...]) -> Any:
    """What a caller plainly means: cohort 2021 is "2021", and one name is a list of one."""
    if hasattr(value, "dtype") and getattr(value, "shape", None) == ():  # a scalar of NumPy's
        return _converted(value.item(), reduce(or_, kinds))
    if bool in kinds and isinstance(value, Integral) and value in (0, 1):
        return bool(value)
    if int in kinds and isinstance(value, Integral):
        return int(value)
    if float in kinds and isinstance(value, Real | Decimal):
        return float(value)
    if str in kinds and isinstance(value, Integral):
        return str(value)
    for kind in kinds:
        if get_origin(kind) is Sequence:
            several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
            members = value if several else [value]
            return tuple(_converted(member, get_args(kind)[0]) for member in members)
    raise _Mismatch


def _expected(annotation: Any) -> str:
    if allowed := choices(annotation):
        return listing(allowed, most=len(allowed), last="or")
    kinds = [get_origin(kind) or kind for kind in alternatives(annotation) if kind is not NoneType]
    names = (_DESCRIPTIONS.get(kind, f"a {kind.__name__.removesuffix('Choice')}") for kind in kinds)
    return listing(names, last="or")


def checked(name: str, value: Any, annotation: Any) -> Any:
    try:
        return _converted(value, annotation)
    except _Mismatch:
        message = phrase(
            "{} must be {}, not {}.", Field(name), _expected(annotation), _shown(value)
        )
        raise BadOption(message) from None


def _shown(value: Any) -> str:
    """Anything large may be candidates' data, which has no place in a message."""
    text = repr(value)
    return text if len(text) <= 40 else f"a {type(value).__name__}"


class Validated:
    """The base of a frozen dataclass whose fields are checked when it is made."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):  # type: ignore[arg-type]
            value = checked(field.name, getattr(self, field.name), field.type)
            object.__setattr__(self, field.name, value)


def validated(function: Callable[P, T]) -> Callable[P, T]:
    """Check each annotated argument of a function."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        signature = inspect.signature(function)
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                bound.arguments[name] = [checked(name, v, parameter.annotation) for v in value]
            elif parameter.kind is parameter.VAR_KEYWORD:
                continue  # these become the fields of a class that checks them
            elif parameter.annotation is not parameter.empty:
                bound.arguments[name] = checked(name, value, parameter.annotation)
        return function(*bound.args, **bound.kwargs)

    return call


def check_range(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        ends = (f"{end:,}" if isinstance(end, int) else f"{end:g}" for end in (low, high))
        raise BadOption(phrase("{} must be from {} to {}.", Field(name), *ends))
