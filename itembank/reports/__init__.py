"""Results as text, JSON, tables, pages and workbooks. Nothing here runs a query."""

from itembank.reports.document import Document, Table
from itembank.reports.serial import as_json
from itembank.reports.terminal import as_text, notes_of
from itembank.reports.views import describe

__all__ = ["Document", "Table", "as_json", "as_text", "describe", "notes_of"]
