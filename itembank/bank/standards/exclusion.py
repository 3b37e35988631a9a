"""Leaving judges out of a panel."""

from collections.abc import Sequence

from itembank.domain.names import unknown
from itembank.domain.rating import Rating
from itembank.domain.standard import Settings
from itembank.wording import fold


def is_excluded(judge: str | None, settings: Settings) -> bool:
    return fold(judge or "") in map(fold, settings.exclude_judge)


def check_excluded(ratings: Sequence[Rating], settings: Settings) -> None:
    judges = sorted({rating.judge for rating in ratings if rating.judge})
    for name in settings.exclude_judge:
        if fold(name) not in map(fold, judges):
            raise unknown("judge", name, judges)
