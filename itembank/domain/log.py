"""The record of who changed what."""

import datetime as dt
from dataclasses import dataclass


@dataclass(frozen=True)
class LoggedChange:
    """One row of the log. Its id also marks a moment: the bank as it stood after that change."""

    id: int
    at: dt.datetime
    author: str
    action: str  # for people to read: no rule depends on it
    source: str | None
    reason: str | None

    @property
    def when(self) -> str:
        return f"{self.at:%Y-%m-%d %H:%M} UTC"


def in_place_of_reason(log_id: int) -> str:
    """For a reason that is about a candidate."""
    return f"private; see entry {log_id} of the log"
