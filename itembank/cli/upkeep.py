"""Commands that create and look after a bank."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from itembank import progress
from itembank.cli.app import app
from itembank.cli.command import (
    DryRun,
    Json,
    command,
)
from itembank.errors import BadOption, Conflict
from itembank.options import ERASURE_REASON

if TYPE_CHECKING:
    from itembank.bank.facade import Bank
    from itembank.results.common import Result


@command(app, "init", writes=True)
def init(bank: "Bank") -> "Result":
    """Create an empty bank."""
    return bank.init()


@app.command("demo", short_help="Build a sample bank and take it through several years.")
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="FOLDER", help="A new or empty folder.")
    ] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Then open it in a browser.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
    db: Annotated[
        str | None,
        typer.Option("--db", metavar="PATH|URL", help="Default: itembank.db in the folder."),
    ] = None,
) -> None:
    """Build a sample bank and take it through several years of exams."""
    from itembank.cli.demo import run_demo

    if serve and dry_run:
        raise BadOption("A dry run keeps no bank for --serve to open.")
    location = run_demo(folder, db, as_json=as_json, dry_run=dry_run)
    if serve:
        from itembank.web import server

        server.serve(location)


@command(app, "verify")
def verify(bank: "Bank") -> "Result":
    """Check the database, its counts and its published results."""
    return bank.verify()


@command(app, "backup", writes=True)
def backup(
    bank: "Bank", file: Annotated[str, typer.Argument(metavar="FILE", help="A new file.")]
) -> "Result":
    """Write a consistent copy of the bank to a SQLite file, while others work."""
    return bank.copy_to(file)


@command(app, "copy-to", writes=True)
def copy_to(
    bank: "Bank",
    target: Annotated[
        str, typer.Argument(metavar="PATH|URL", help="A new file, or an empty database.")
    ],
) -> "Result":
    """Copy the whole bank between SQLite and PostgreSQL."""
    return bank.copy_to(target)


@command(app, "upgrade", writes=True)
def upgrade(
    bank: "Bank",
    backup: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write the backup.")
    ] = None,
) -> "Result":
    """Back up a bank of an older version, and bring it up to date."""
    return bank.upgrade(backup)


@command(app, "compact")
def compact(bank: "Bank") -> "Result":
    """Clear the bank's free space of erased names, if erase said that it could not."""
    return bank.compact()


@command(app, "erase", writes=True)
def erase(
    bank: "Bank",
    cohort: Annotated[str | None, typer.Option("--cohort", help="The cohort.")] = None,
    candidate: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this candidate.")
    ] = None,
    examiner: Annotated[
        str | None, typer.Option(metavar="NAME", help="An examiner, in place of a cohort.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    reason: Annotated[str | None, typer.Option("--reason", help=ERASURE_REASON)] = None,
) -> "Result":
    """Remove for good the identity of a candidate, a cohort or an examiner. Marks stay."""

    def erase_in(bank: "Bank") -> "Result":
        if examiner and not (cohort or candidate):
            return bank.erase_examiner(examiner, reason=reason)
        if cohort and not examiner:
            return bank.erase(cohort, candidate, reason=reason)
        raise BadOption("Give --cohort, with or without --candidate, or else --examiner.")

    if not (yes or bank.is_dry_run):
        erase_in(bank.dry_run())
        progress.pause()
        who = f"candidate {candidate}" if candidate else "every candidate"
        who = f"examiner {examiner}" if examiner else f"{who} of cohort {cohort}"
        question = f"Erase {who}? This cannot be undone."
        if not (sys.stdin.isatty() and typer.confirm(question, err=True)):
            raise Conflict("Nothing was erased.", remedy="To erase without being asked, add --yes.")
    return erase_in(bank)
