"""Progress through long work, for whoever wants to show it."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Called with what is being done, how many steps are finished, and how many there are.
listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress", default=None)
ASKING = "asking"


def pause() -> None:
    """Have the display put away, before a question to the user."""
    if tell := listener.get():
        tell(ASKING, 0, 0)


def tracked(steps: Sequence[T], doing: str) -> Iterator[T]:
    tell = listener.get() or (lambda doing, done, total: None)
    for done, step in enumerate(steps):
        tell(doing, done, len(steps))
        yield step
    tell(doing, len(steps), len(steps))
