"""Sentences that point to an option or a call, which each interface words in its own way."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from string import Formatter
from typing import Protocol, Self


@dataclass(frozen=True)
class Field:
    """An option, by its name in Python, and the value to give it if the sentence has one."""

    name: str
    value: str | int | None = None


@dataclass(frozen=True)
class Call:
    """A method of `Bank`."""

    name: str


@dataclass(frozen=True)
class Together:
    """Options that are given at once, after the call that takes them if that is named."""

    parts: tuple[Field | Call, ...]


@dataclass(frozen=True)
class Term:
    """A method or an action, by the name that is typed for it."""

    name: str


@dataclass(frozen=True)
class Moment:
    """When something was done, in UTC."""

    at: dt.datetime

    def __str__(self) -> str:
        return f"{self.at:%Y-%m-%d %H:%M} UTC"


class Voice(Protocol):
    """How one interface names things to its users."""

    def field(self, field: Field) -> str: ...

    def call(self, call: Call) -> str: ...

    def together(self, together: Together) -> str: ...

    def term(self, term: Term) -> str: ...

    def moment(self, moment: Moment) -> str: ...

    def rest_of_table(self) -> str:
        """Where to find the rows that a screen has no room for."""


class _Python:
    def field(self, field: Field) -> str:
        return f"`{field.name}`" if field.value is None else f"`{field.name}={field.value!r}`"

    def call(self, call: Call) -> str:
        return f"`{call.name}()`"

    def together(self, together: Together) -> str:
        first, *rest = (_word(part, self) for part in together.parts)
        link = "with" if isinstance(together.parts[0], Call) else "and"
        return f"{first} {link} {' and '.join(rest)}"

    def term(self, term: Term) -> str:
        return term.name

    def moment(self, moment: Moment) -> str:
        return str(moment)

    def rest_of_table(self) -> str:
        return "the result holds them all"


PYTHON: Voice = _Python()
Part = str | Field | Call | Together | Term | Moment


class Phrase(str):
    """Text that remembers its parts. As a plain string it is worded for a Python program.

    An f-string forgets the parts, so join phrases with `Phrase(first, " ", second)`.
    """

    parts: tuple[Part, ...]

    def __new__(cls, *given: Part) -> Self:
        parts: list[Part] = []
        for part in given:
            parts.extend(part.parts if isinstance(part, Phrase) else [part])
        text = super().__new__(cls, "".join(_word(part, PYTHON) for part in parts))
        text.parts = tuple(parts)
        return text


def _word(part: Part, voice: Voice) -> str:
    if isinstance(part, Field):
        return voice.field(part)
    if isinstance(part, Call):
        return voice.call(part)
    if isinstance(part, Together):
        return voice.together(part)
    if isinstance(part, Term):
        return voice.term(part)
    return voice.moment(part) if isinstance(part, Moment) else part


def phrase(template: str, *values: object) -> Phrase:
    """Fill in a template: `{blank}` and `{blank=zero}` are options, and `{verify()}` is a call.

    Several in one pair of braces go together, as in `{add_cohort() replace reason}`.
    Each `{}` takes the next value. Users' text goes there, and never into the template.
    """
    remaining = iter(values)
    parts: list[Part] = []
    for text, slot, _, _ in Formatter().parse(template):
        parts.append(text)
        if slot is None:
            continue
        if slot == "":
            value = next(remaining)
            parts.append(value if isinstance(value, Part) else str(value))
        elif " " in slot:
            parts.append(Together(tuple(map(_pointer, slot.split()))))
        else:
            parts.append(_pointer(slot))
    return Phrase(*parts)


def _pointer(word: str) -> Field | Call:
    if word.endswith("()"):
        return Call(word.removesuffix("()"))
    name, _, value = word.partition("=")
    return Field(name, value or None)


def joined(separator: str, *texts: Part) -> Phrase:
    """The texts that are not empty, with the separator between them."""
    parts: list[Part] = []
    for text in filter(None, texts):
        parts += [separator, text]
    return Phrase(*parts[1:])


def worded(text: str, voice: Voice) -> str:
    if isinstance(text, Phrase):
        return "".join(_word(part, voice) for part in text.parts)
    return text


def pointers_in(text: str) -> Iterator[Field | Call]:
    for part in text.parts if isinstance(text, Phrase) else ():
        if isinstance(part, Together):
            yield from part.parts
        elif isinstance(part, Field | Call):
            yield part
