"""Results as text, JSON, tables, pages and workbooks. Nothing here runs a query."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from itembank.reports.document import Document, Table
from itembank.reports.serial import as_json
from itembank.reports.terminal import as_text, notes_of
from itembank.reports.views import describe

if TYPE_CHECKING:
    from itembank.reports import pages

__all__ = ["Document", "Table", "as_json", "as_text", "describe", "notes_of", "pages"]


def __getattr__(name: str) -> Any:
    # On first use, so that printing a result does not load the templates.
    if name == "pages":
        return import_module("itembank.reports.pages")
    raise AttributeError(f"module 'itembank.reports' has no attribute {name!r}")
