"""The wording and the tables of each result."""

from itembank.reports.views import examiners, history, items, pages, review, sittings, standards
from itembank.reports.views.base import describe

__all__ = ["describe", "examiners", "history", "items", "pages", "review", "sittings", "standards"]
