"""What has been sent from each form, and what came of it.

They are kept so that a refusal loses neither text nor files, and so that sending a form
twice does its work once.
"""

import logging
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from threading import Lock, Thread
from typing import Protocol

from itembank import progress
from itembank.errors import ItembankError
from itembank.options import File
from itembank.results.common import Result

_MOST_KEPT = 40

Texts = dict[str, list[str]]


@dataclass(frozen=True)
class Sent:
    """A form's inputs, by name."""

    texts: Texts = field(default_factory=dict)
    files: dict[str, list[File]] = field(default_factory=dict)

    def rebased(self, began: Texts, now: Texts) -> "Sent":
        """Return it with someone else's changes to the inputs that the user left alone."""
        alone = [name for name in now if not differs(self.texts.get(name, ()), began.get(name, ()))]
        return Sent(self.texts | {name: now[name] for name in alone}, self.files)


def differs(one: Iterable[str], other: Iterable[str]) -> bool:
    return set(one) - {""} != set(other) - {""}


class Step(Enum):
    TRY = auto()
    STORE = auto()


class Unexpected(ItembankError):
    """A fault in itembank, which is shown as a refusal so that what was typed is kept."""


@dataclass(kw_only=True)
class Submission:
    sent: Sent
    step: Step
    moment: int  # the bank as the user last saw it
    began: Texts  # what the inputs held then
    started_at: int  # the bank's latest change when it was sent
    then: str | None  # the address of the page that is to show what was stored
    page: str  # the form's own path
    exams: list[str]  # that it is about
    retried: bool = False  # because it, or the bank, changed after its preview
    result: Result | None = None
    refusal: ItembankError | None = None
    doing: tuple[str, int, int] | None = None

    @property
    def is_running(self) -> bool:
        return self.result is None and self.refusal is None

    @property
    def stored(self) -> bool:
        return self.step is Step.STORE and self.result is not None

    def key_after(self, earlier: "Submission | None", key: str) -> str | None:
        """Return the key to keep it under, unless it only repeats what has that key."""
        if earlier and earlier.sent == self.sent and (earlier.is_running or earlier.stored):
            return None
        return new_key() if earlier and earlier.is_running else key

    def run(self, work: Callable[[], Result]) -> None:
        progress.listener.set(lambda *doing: setattr(self, "doing", doing))
        try:
            self.result = work()
        except ItembankError as error:
            self.refusal = error
        except Exception as error:
            logging.getLogger(__name__).exception("A task failed")
            self.refusal = Unexpected(
                f"itembank failed unexpectedly: {type(error).__name__}.",
                remedy="Please report what its terminal window now shows.",
            )


def new_key() -> str:
    return secrets.token_urlsafe(12)


class Submissions(Protocol):
    def get(self, key: str | None, wait: float = 0) -> Submission | None:
        """Return it, after waiting up to so many seconds for its work to end."""

    def start(self, key: str, submission: Submission, work: Callable[[], Result]) -> str:
        """Do its work meanwhile, unless it is a repeat. Return the key that it has."""

    def forget_finished(self) -> None:
        """After an erasure, since they may hold the names."""


class InMemory:
    """Those of the one user of a server on their own machine."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._kept: dict[str, tuple[Submission, Thread]] = {}

    def get(self, key: str | None, wait: float = 0) -> Submission | None:
        if (kept := self._kept.get(key or "")) is None:
            return None
        kept[1].join(wait)
        return kept[0]

    def start(self, key: str, submission: Submission, work: Callable[[], Result]) -> str:
        with self._lock:
            if (next_key := submission.key_after(self.get(key), key)) is None:
                return key
            (thread := Thread(target=submission.run, args=[work], daemon=True)).start()
            self._kept.pop(next_key, None)
            self._kept[next_key] = submission, thread
            self._forget(list(self._kept)[:-_MOST_KEPT])
        return next_key

    def _forget(self, keys: list[str]) -> None:
        for key in (key for key in keys if not self._kept[key][0].is_running):
            del self._kept[key]

    def forget_finished(self) -> None:
        with self._lock:
            self._forget(list(self._kept))
