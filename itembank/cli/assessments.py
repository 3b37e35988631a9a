"""Commands on an assessment of several components, such as Finals."""

from typing import TYPE_CHECKING, Annotated

import typer

from itembank.cli.app import app
from itembank.cli.command import (
    AssessmentName,
    Cohort,
    Draft,
    Edition,
    File,
    Groups,
    MaybeBoardReason,
    PrivateReason,
    command,
)
from itembank.options import Reading, RulingRequest

if TYPE_CHECKING:
    from itembank.bank.facade import Bank
    from itembank.results.common import Result


@command(app, "add-assessment", writes=True, table=True)
def add_assessment(
    bank: "Bank",
    name: AssessmentName,
    file: File,
    reason: MaybeBoardReason = None,
    encoding: Annotated[
        str | None, typer.Option(help="The file's code page, if not Unicode.")
    ] = None,
) -> "Result":
    """Store an assessment's rules, from a TOML file.

    Changing them takes --reason.
    """
    return bank.add_assessment(name, file, reason=reason, encoding=encoding)


@command(app, "show-assessment", table=True)
def show_assessment(bank: "Bank", name: AssessmentName) -> "Result":
    """Show an assessment's rules in plain words."""
    return bank.show_assessment(name)


@command(app, "results", table=True)
def results(
    bank: "Bank",
    name: AssessmentName,
    cohort: Cohort,
    reading: Reading,
    candidate: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Show one candidate's path from marks to grade."),
    ] = None,
    groups: Groups = None,
    edition: Edition = None,
    draft: Draft = False,
) -> "Result":
    """Show each candidate by component, with their result and grade."""
    return bank.results(
        name,
        cohort,
        candidate=candidate,
        groups=groups,
        edition=edition,
        draft=draft,
        **vars(reading),
    )


@command(app, "decide", writes=True, table=True)
def decide(
    bank: "Bank",
    name: AssessmentName,
    cohort: Cohort,
    candidate: Annotated[str, typer.Option(metavar="ID", help="The candidate.")],
    ruling: RulingRequest,
    reason: PrivateReason,
) -> "Result":
    """Record the board's decision on one candidate."""
    return bank.decide(name, cohort, candidate, **vars(ruling), reason=reason)
