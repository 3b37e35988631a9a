"""The ways in which itembank refuses, and the problems that a refusal lists."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from itembank.phrases import Call, Field, Part, Phrase, joined, phrase, pointers_in
from itembank.wording import count

MOST_PROBLEMS_SHOWN = 100
MOST_PLACES = 12
_MOST_APART = 3


@dataclass(frozen=True)
class Problem:
    """Something wrong with an input: what, where, and what to do about it."""

    cause: str
    place: str = ""
    remedy: str = ""

    @property
    def message(self) -> Phrase:
        return joined(": ", self.place, joined(" ", self.cause, self.remedy))

    def __str__(self) -> str:
        return str(self.message)


class ItembankError(Exception):
    """A refusal. Nothing was changed. Only its subclasses are raised."""

    def __init__(self, headline: str, problems: Iterable[Problem] = (), remedy: str = "") -> None:
        super().__init__(headline)
        self.headline = headline
        self.problems = tuple(problems)
        self.remedy = remedy

    @property
    def message(self) -> Phrase:
        lines = [Phrase("  ", problem.message) for problem in self.problems[:MOST_PROBLEMS_SHOWN]]
        hidden = len(self.problems) - len(lines)
        more = f"  ... and {hidden:,} more." if hidden else ""
        return joined("\n", self.headline, *lines, more, self.remedy)

    @property
    def calls(self) -> tuple[Call, ...]:
        """The calls that it points to."""
        pointers = dict.fromkeys(pointers_in(self.message))
        return tuple(pointer for pointer in pointers if isinstance(pointer, Call))

    @property
    def fields(self) -> tuple[Field, ...]:
        """The options that it points to, for an interface that would rather ask than tell."""
        pointers = dict.fromkeys(pointers_in(self.message))
        return tuple(pointer for pointer in pointers if isinstance(pointer, Field))

    def __str__(self) -> str:
        return str(self.message)


class NotFound(ItembankError):
    """The bank lacks something that was named, or that the call needs."""


class NotPermitted(NotFound):
    """A signed-in user may not see it. They are not told whether it exists."""

    def __init__(self, headline: str = "There is no such page.") -> None:
        super().__init__(headline)


class Conflict(ItembankError):
    """The call is at odds with what the bank already holds."""


class Overtaken(Conflict):
    """What the call would change was changed by someone else after the caller last looked."""


class NeedsReason(ItembankError):
    """The call will go through once it is given a reason for the log."""


class BadInput(ItembankError):
    """A file or a table cannot be read without guessing."""


class BadOption(BadInput):
    """Options are out of range, or contradict each other."""


class ReasonLeftOut(NeedsReason, BadOption):
    """The call always needs a reason, whatever the bank holds."""


class NoAnswer(ItembankError):
    """The method gives no answer for these data."""


class StorageFailure(ItembankError):
    """The database or a file could not be reached, read or written."""


class Damaged(StorageFailure):
    """What the bank holds is not what itembank stored."""


def need_reason(reason: str | None, what: Part) -> str:
    if not reason or not reason.strip():
        raise ReasonLeftOut(phrase("{} needs {reason}, which goes into the log.", what))
    return reason.strip()


class Tables(str):
    """The name of several tables that are read as one. It knows where each row came from."""

    _APART = 10**9  # between the numbers that two tables' rows are given
    _names: Sequence[str]
    _candidates: Mapping[int, str]

    def __new__(cls, name: str, names: Sequence[str], candidates: Mapping[int, str]) -> Self:
        tables = super().__new__(cls, name)
        tables._names, tables._candidates = names, candidates
        return tables

    @classmethod
    def row(cls, table: int, row: Any) -> Any:
        """Return the number by which a row of one of them goes in the whole."""
        return (table + 1) * cls._APART + row

    @classmethod
    def table_of(cls, row: int) -> int:
        return row // cls._APART

    def located(self, text: str) -> str:
        """Return some text with each such number as a row of its own table."""

        def place(match: re.Match[str]) -> str:
            table, row = divmod(int(match[1]), self._APART)
            if int(match[1]) not in self._candidates:
                return match[0]
            who = self._candidates[int(match[1])]
            return f"row {row} of {self._names[table - 1]}{who and f' (candidate {who})'}"

        located = re.sub(r"\b(?:row )?(\d{10,})", place, text)
        return text if located == text else located


class Problems:
    """Collects everything that is wrong with a file, so that it is reported at once."""

    # A wrong file can have a problem in each of millions of cells.
    MOST_KEPT = 1000

    def __init__(self, source: str, outcome: str = "was not imported") -> None:
        self.source, self._outcome = source, outcome
        self.count = 0
        self._by_kind: dict[str, list[Problem]] = {}
        self._times: Counter[str] = Counter()

    def add(self, cause: str, place: str = "", remedy: str = "", *, times: int = 1) -> None:
        """`times` counts this and others like it, whose places are not given."""
        kind = remedy or cause
        if isinstance(self.source, Tables):
            cause, place = self.source.located(cause), self.source.located(place)
        if place and re.search(rf"\b{re.escape(place)}[\s:.]", cause):
            place = ""  # it would only be said twice
        if kind in self._by_kind or len(self._by_kind) < self.MOST_KEPT:
            alike = self._by_kind.setdefault(kind, [])
            if len(alike) < MOST_PLACES:
                alike.append(Problem(cause, place, remedy))
            self._times[kind] += times
        self.count += times

    @property
    def found(self) -> list[Problem]:
        return [problem for alike in self._by_kind.values() for problem in alike]

    def refuse(self, cause: str, place: str = "", remedy: str = "") -> BadInput:
        """The error for a problem that stops the reading, with those found before it."""
        self.add(cause, place, remedy)
        return self._error()

    def raise_any(self) -> None:
        if self.count:
            raise self._error()

    def _error(self) -> BadInput:
        problems: list[Problem] = []
        for kind, alike in self._by_kind.items():
            times = self._times[kind]
            apart = times <= _MOST_APART and len({problem.cause for problem in alike}) == times
            problems += alike if apart else [_as_one(alike, times)]
        unlisted = self.count - self._times.total()
        return BadInput(
            f"{self.source} {self._outcome}: {count(len(problems) + unlisted, 'problem')}.",
            problems,
            "Put that right and try again. The bank is unchanged.",
        )


def _as_one(alike: Sequence[Problem], times: int) -> Problem:
    """What one remedy mends is one problem, in however many places."""
    first, *others = alike
    places = [other.place or other.cause.removesuffix(".") for other in others]
    if more := times - len(alike):
        places.append(f"{more:,} more")
    return replace(first, cause=Phrase(first.cause, f" Likewise {'; '.join(places)}."))


def sampled(places: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield as many places as a problem names, each with the number that it stands for."""
    for number, place in enumerate(places[:MOST_PLACES], 1):
        yield place, 1 if number < MOST_PLACES else len(places) - number + 1


def cell_place(row: int, heading: str) -> str:
    return f"row {row}, column {heading}"
