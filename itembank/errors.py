"""The ways in which itembank refuses, and the problems that a refusal lists."""

from collections.abc import Iterable
from dataclasses import dataclass

from itembank.phrases import Field, Part, Phrase, joined, phrase, pointers_in

MOST_PROBLEMS_SHOWN = 100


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
    def fields(self) -> tuple[Field, ...]:
        """The options that it points to, for an interface that would rather ask than tell."""
        pointers = dict.fromkeys(pointers_in(self.message))
        return tuple(each for each in pointers if isinstance(each, Field))

    def __str__(self) -> str:
        return str(self.message)


class NotFound(ItembankError):
    """The bank lacks something that was named, or that the call needs."""


class Conflict(ItembankError):
    """The call is at odds with what the bank already holds."""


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


class Problems:
    """Collects everything that is wrong with a file, so that it is reported at once."""

    # A wrong file can have a problem in each of millions of cells.
    MOST_KEPT = 1000

    def __init__(self, source: str) -> None:
        self.source = source
        self.found: list[Problem] = []
        self.count = 0

    def add(self, cause: str, place: str = "", remedy: str = "") -> None:
        self.count += 1
        if self.count <= self.MOST_KEPT:
            self.found.append(Problem(cause, place, remedy))

    def refuse(self, cause: str, place: str = "", remedy: str = "") -> BadInput:
        """The error for a problem that stops the reading, with those found before it."""
        self.add(cause, place, remedy)
        return self._error()

    def raise_any(self) -> None:
        if self.count:
            raise self._error()

    def _error(self) -> BadInput:
        many = f"{self.count:,} problems" if self.count > 1 else "1 problem"
        return BadInput(
            f"{self.source} was not imported: {many}.",
            self.found,
            "Put that right and try again. The bank is unchanged.",
        )


def cell_place(row: int, heading: str) -> str:
    return f"row {row}, column {heading}"
