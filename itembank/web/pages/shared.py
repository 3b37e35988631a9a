"""Inputs and tabs that several subjects have."""

from collections.abc import Iterable
from dataclasses import replace

from itembank.options import KEEP_PASSES, REVOKE_PASSES, SERIES, Reading
from itembank.results.items import Filing
from itembank.web.inputs import Group, Input, Kind, inputs_of, offered
from itembank.web.showing import Link
from itembank.web.visit import address

REASON = Input("reason", help="Why, for the log.")
NEEDED_REASON = replace(REASON, required=True)
REPLACE = Input("replace", Kind.TICK, "The earlier one stays on record. This needs a reason.")
PASSES = [
    Input("keep_passes", Kind.TICK, KEEP_PASSES),
    Input("revoke_passes", Kind.TICK, REVOKE_PASSES),
]
NAMES = Input("names", Kind.TICK, label="Show candidates' names beside their ids")
COMMENTS = Input("comments", Kind.TICK, label="Add the examiners' comments, without their names")
GROUPS = Input(
    "groups", Kind.FILE, "A table with each candidate's id and attributes. It is not stored."
)


def reading_group(*more: Input) -> Group:
    return Group([*inputs_of(Reading).values(), *more], "How to read the file", folded=True)


def series_input(filing: Filing) -> Input:
    return Input("series", help=SERIES, choices=offered(filing.series))


def by_input(filing: Filing) -> Input:
    return Input("by", Kind.ONE, "Default: the items' topics.", choices=offered(filing.fields))


def ticks(name: str, values: Iterable[str], help: str = "", label: str = "") -> Input:
    """The latest first."""
    return Input(name, Kind.SEVERAL, help, label, choices=offered(reversed(list(values))))


def exam_tabs(exam: str) -> list[Link]:
    tabs = {"Paper": "exams.paper", "Pass mark": "standards.standard", "Sittings": "exams.sittings"}
    return [Link(label, address(endpoint, {"exam": exam})) for label, endpoint in tabs.items()]
