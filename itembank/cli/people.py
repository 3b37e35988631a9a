"""Commands on class lists, and on one person."""

from typing import TYPE_CHECKING, Annotated

import typer

from itembank.cli.app import app
from itembank.cli.command import Cohort, File, MaybePrivateReason, PrivateReason, command
from itembank.options import CORRECT, NEW_CANDIDATES, CandidateEdit, Reading

if TYPE_CHECKING:
    from itembank.bank.facade import Bank
    from itembank.results.common import Result

CohortName = Annotated[str, typer.Argument(metavar="COHORT", help="The cohort.")]


@command(app, "add-candidates", writes=True, table=True)
def add_candidates(
    bank: "Bank",
    cohort: CohortName,
    file: File,
    reading: Reading,
    new_candidates: Annotated[bool, typer.Option("--new-candidates", help=NEW_CANDIDATES)] = False,
    correct: Annotated[bool, typer.Option("--correct", help=CORRECT)] = False,
    reason: MaybePrivateReason = None,
) -> "Result":
    """Store a cohort's class list, or add to it."""
    return bank.add_candidates(
        cohort, file, new_candidates=new_candidates, correct=correct, reason=reason, **vars(reading)
    )


@command(app, "list-candidates", table=True)
def list_candidates(bank: "Bank", cohort: CohortName) -> "Result":
    """Show a cohort's candidates, and who is missing from its exams."""
    return bank.list_candidates(cohort)


@command(app, "edit-candidate", writes=True, table=True)
def edit_candidate(
    bank: "Bank",
    candidate: Annotated[str, typer.Argument(metavar="ID", help="Their exam number.")],
    cohort: Cohort,
    edit: CandidateEdit,
    reason: PrivateReason,
) -> "Result":
    """Correct a candidate's name, person id, status, number or attributes."""
    return bank.edit_candidate(candidate, cohort=cohort, reason=reason, **vars(edit))


@command(app, "show-person", table=True)
def show_person(
    bank: "Bank",
    person: Annotated[str, typer.Argument(metavar="ID", help="Their person id, or exam number.")],
    cohort: Annotated[str | None, typer.Option(help="The cohort whose exam number it is.")] = None,
) -> "Result":
    """Show one person's attempts, decisions and published results over the years."""
    return bank.show_person(person, cohort=cohort)
