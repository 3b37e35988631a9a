"""The JSON documents in the bank. They hold no sentences, and point to rows by key.

They are part of the schema. A field that is added with a default needs nothing more. Any other
change, here or in the values that they hold, needs a new version and a migration.
"""

from fractions import Fraction
from typing import Any, TypeVar

import msgspec
import numpy as np

from itembank.domain.assessment import Award, Entrant, Rules
from itembank.domain.edition import Findings
from itembank.domain.requirements import Luck, Requirements
from itembank.domain.standard import Settings, StandardTerms
from itembank.errors import Damaged
from itembank.phrases import phrase

T = TypeVar("T")


class StandardSnapshot(msgspec.Struct, tag_field="version", tag=1, frozen=True):
    """Its version covers the inputs that the standard's method keeps beside it."""

    terms: StandardTerms


class ChoiceSnapshot(msgspec.Struct, tag_field="version", tag=1, frozen=True):
    settings: Settings


class EditionSnapshot(msgspec.Struct, tag_field="version", tag=1, frozen=True):
    findings: Findings


class AssemblySnapshot(msgspec.Struct, tag_field="version", tag=1, frozen=True):
    requirements: Requirements
    luck: tuple[tuple[int, Luck], ...] = ()  # of the versions that were picked


class RulesSnapshot(msgspec.Struct, tag_field="version", tag=2, frozen=True):
    rules: Rules


class AwardsSnapshot(msgspec.Struct, tag_field="version", tag=1, frozen=True):
    """Beside the boundaries are the keys of what has no results to show for it."""

    boundaries: tuple[str | None, ...]
    # Each is the places of a component and a form, its round, and the rounds that that follows.
    unsat_first_rounds: tuple[tuple[int, int, int, tuple[int, ...]], ...] = ()
    waiting: tuple[tuple[int, ...], ...] = ()
    unused_follow_ups: tuple[int, ...] = ()
    rules_version: int = 1


class AwardSnapshot(msgspec.Struct, tag_field="version", tag=1, frozen=True):
    """With no id in place of the candidate's."""

    award: Award
    entrant: Entrant = msgspec.field(default_factory=Entrant)


class EditSnapshot(msgspec.Struct, tag_field="version", tag=1, frozen=True):
    """Each change is a field's name, its value before and after, and whether it was forced."""

    changes: tuple[tuple[str, str | None, str | None, bool], ...] = ()
    earlier: dict[str, Any] = msgspec.field(default_factory=dict)
    goes_back: bool = False


def _plain(value: Fraction | np.generic) -> object:
    return str(value) if isinstance(value, Fraction) else value.item()


def encode(value: object) -> Any:
    return msgspec.to_builtins(value, enc_hook=_plain)


def decode(document: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(document, kind, dec_hook=lambda _, text: Fraction(text))
    except msgspec.ValidationError as error:
        raise Damaged(
            f"A stored document cannot be read ({error}).",
            remedy=phrase("Run {verify()} to see what else is damaged."),
        ) from None
