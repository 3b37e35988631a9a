"""The wording and the tables of each result."""

from importlib import import_module

from itembank.reports.document import Document
from itembank.reports.views import base
from itembank.results.common import Result

# A module of results has its views in the module of the same name, but for these.
_ELSEWHERE = {"common": "base", "report": "pages", "status": "assessments"}


def describe(result: Result) -> Document:
    """What a result says, as sentences and tables. Only its own views are loaded."""
    subject = type(result).__module__.rpartition(".")[2]
    import_module(f"{__name__}.{_ELSEWHERE.get(subject, subject)}")
    return base.describe(result)
