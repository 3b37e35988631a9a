"""Commands that write for the board and for candidates."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from itembank.cli.app import app
from itembank.cli.command import (
    Edition,
    Exams,
    Output,
    Overwrite,
    SittingOptions,
    command,
)
from itembank.cli.voice import COMMAND_LINE
from itembank.errors import BadOption
from itembank.formats.saving import Destination

if TYPE_CHECKING:
    from itembank.bank.facade import Bank
    from itembank.results.common import Result


@command(app, "report")
def report(
    bank: "Bank",
    output: Output,
    which: SittingOptions,
    exams: Annotated[
        list[str] | None,
        typer.Option(
            "--exam",
            metavar="EXAM",
            help="The exam; repeat for several papers. Without it, the whole bank.",
        ),
    ] = None,
    names: Annotated[
        bool, typer.Option("--names", help="Show candidates' names beside their ids.")
    ] = False,
    edition: Edition = None,
    overwrite: Overwrite = False,
) -> "Result":
    """Write the board's report (.html), or its tables (.xlsx)."""
    from itembank.reports.pages import REPORT_SUFFIXES, write_report

    Destination.at(output, overwrite).need_suffix(REPORT_SUFFIXES)
    if exams:
        found = bank.exam_report(which.of_all(exams), names=names, edition=edition)
        return write_report(found, output, overwrite=overwrite, voice=COMMAND_LINE)
    if which != SittingOptions() or names or edition:
        raise BadOption("--cohort, --date, --resit, --names and --edition go with --exam.")
    return write_report(bank.bank_report(), output, overwrite=overwrite, voice=COMMAND_LINE)


@command(app, "feedback")
def feedback(
    bank: "Bank",
    exams: Exams,
    which: SittingOptions,
    output: Annotated[
        Path, typer.Option("--output", metavar="FOLDER", help="A new or empty folder.")
    ],
    comments: Annotated[
        bool, typer.Option("--comments", help="Add the examiners' comments, without their names.")
    ] = False,
    overwrite: Overwrite = False,
) -> "Result":
    """Write each candidate a page with their result by topic and station."""
    from itembank.reports.pages import write_feedback

    found = bank.feedback(which.of_all(exams), comments=comments)
    return write_feedback(found, output, overwrite=overwrite)
