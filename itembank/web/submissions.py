"""What has been sent from each form, and what came of it.

They are kept in memory, so that a refusal loses neither text nor files, and so that sending a form
twice does its work once.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from threading import Event, Lock, Thread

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
        """With someone else's changes to the inputs that the user left alone."""
        alone = [name for name in now if not differs(self.texts.get(name, ()), began.get(name, ()))]
        return Sent(self.texts | {name: now[name] for name in alone}, self.files)


def differs(one: Iterable[str], other: Iterable[str]) -> bool:
    return set(one) - {""} != set(other) - {""}


class Step(Enum):
    TRY = auto()
    STORE = auto()


class _Unexpected(ItembankError):
    """A fault in itembank, which is shown as a refusal so that what was typed is kept."""


@dataclass(kw_only=True)
class Submission:
    sent: Sent
    step: Step
    moment: int  # the bank as the user last saw it
    began: Texts  # what the inputs held then
    started_at: int  # the bank's latest change when it was sent
    then: Callable[[], str] | None  # the page that is to show what was stored
    retried: bool = False  # because it, or the bank, changed after its preview
    asks: bool = False  # whether to go on, since it would do more than the user may expect
    result: Result | None = None
    refusal: ItembankError | None = None
    doing: tuple[str, int, int] | None = None
    finished: Event = field(default_factory=Event)

    @property
    def stored(self) -> bool:
        return self.step is Step.STORE and self.result is not None

    def start(self, work: Callable[[], Result]) -> None:
        def run() -> None:
            progress.listener.set(lambda *doing: setattr(self, "doing", doing))
            try:
                self.result = work()
            except ItembankError as error:
                self.refusal = error
            except Exception as error:
                logging.getLogger(__name__).exception("A task failed")
                self.refusal = _Unexpected(
                    f"itembank failed unexpectedly: {type(error).__name__}.",
                    remedy="Please report what its terminal window now shows.",
                )
            finally:
                self.finished.set()

        Thread(target=run, daemon=True).start()


class Submissions:
    def __init__(self) -> None:
        self.lock = Lock()
        self._kept: dict[str, Submission] = {}

    def get(self, key: str | None) -> Submission | None:
        return self._kept.get(key or "")

    def put(self, key: str, submission: Submission) -> None:
        self._kept.pop(key, None)
        self._kept[key] = submission
        for old in list(self._kept)[:-_MOST_KEPT]:
            if self._kept[old].finished.is_set():
                del self._kept[old]

    def forget_finished(self) -> None:
        """After an erasure, since they may hold the names."""
        with self.lock:
            self._kept = {key: s for key, s in self._kept.items() if not s.finished.is_set()}
