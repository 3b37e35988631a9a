"""The parts that several results share."""

from dataclasses import dataclass

Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Result:
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Done(Result):
    """A change or an export that one sentence describes."""

    summary: str


@dataclass(frozen=True, kw_only=True)
class SittingName:
    cohort: str
    exam: str
    date: str
    resit: bool

    @property
    def label(self) -> str:
        return f"{self.exam}, cohort {self.cohort} ({'resit, ' if self.resit else ''}{self.date})"


@dataclass(frozen=True, kw_only=True)
class Signed:
    """Who made a change, when (UTC) and why."""

    by: str
    at: str
    reason: str | None


@dataclass(frozen=True, kw_only=True)
class LogEntry(Signed):
    number: int
    action: str
    subject: str
    source: str | None


@dataclass(frozen=True, kw_only=True)
class Log(Result):
    entries: tuple[LogEntry, ...]


@dataclass(frozen=True, kw_only=True)
class Verified(Result):
    checks: tuple[str, ...]
