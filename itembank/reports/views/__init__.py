"""The wording and the tables of each result."""

from itembank.reports.views import (
    assessments,
    examiners,
    history,
    items,
    pages,
    review,
    sittings,
    standards,
)
from itembank.reports.views.base import describe

__all__ = [
    "assessments",
    "describe",
    "examiners",
    "history",
    "items",
    "pages",
    "review",
    "sittings",
    "standards",
]
