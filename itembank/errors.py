"""The one error that itembank raises, and the problems that it lists."""

from collections.abc import Iterable
from dataclasses import dataclass

MOST_PROBLEMS_SHOWN = 100


@dataclass(frozen=True)
class Problem:
    """Something wrong with an input: what, where, and what to do about it."""

    cause: str
    place: str = ""
    remedy: str = ""

    def __str__(self) -> str:
        text = f"{self.cause} {self.remedy}".strip()
        return f"{self.place}: {text}" if self.place else text


class ItembankError(Exception):
    """A refusal. Nothing was changed."""

    def __init__(self, headline: str, problems: Iterable[Problem] = (), remedy: str = "") -> None:
        super().__init__(headline)
        self.headline = headline
        self.problems = tuple(problems)
        self.remedy = remedy

    def __str__(self) -> str:
        lines = [self.headline, *(f"  {p}" for p in self.problems[:MOST_PROBLEMS_SHOWN])]
        if len(self.problems) > MOST_PROBLEMS_SHOWN:
            lines.append(f"  ... and {len(self.problems) - MOST_PROBLEMS_SHOWN:,} more.")
        return "\n".join([*lines, self.remedy]).rstrip()


class UsageError(ItembankError):
    """Options that are out of range or contradict each other."""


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

    def refuse(self, cause: str, place: str = "", remedy: str = "") -> ItembankError:
        """The error for a problem that stops the reading, with those found before it."""
        self.add(cause, place, remedy)
        return self._error()

    def raise_any(self) -> None:
        if self.count:
            raise self._error()

    def _error(self) -> ItembankError:
        many = f"{self.count:,} problems" if self.count > 1 else "1 problem"
        return ItembankError(
            f"{self.source} was not imported: {many}.",
            self.found,
            "Put that right and run the command again. The bank is unchanged.",
        )


def cell_place(row: int, heading: str) -> str:
    return f"row {row}, column {heading}"
