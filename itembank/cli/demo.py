"""The demo: real commands, printed as they run, on the files of the sample school."""

import sys
import tempfile
from contextlib import ExitStack, chdir, redirect_stdout
from itertools import chain, count
from pathlib import Path

import typer

from itembank.bank.facade import Bank
from itembank.cli.app import run
from itembank.cli.running import show
from itembank.demo.sample import Sample
from itembank.demo.story import story
from itembank.errors import Conflict
from itembank.formats.files import file_errors
from itembank.results.common import Done
from itembank.store.location import file_named, server_url


def run_demo(folder: Path | None, db: str | None, *, as_json: bool, dry_run: bool) -> str:
    """Returns its bank. The demo never reads ITEMBANK_DB, which may name a real bank."""
    with ExitStack() as stack:
        if dry_run:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            db = None
        location = db or "itembank.db"
        if db and (file := file_named(db)):
            location = str(file.absolute())
        elif db:
            server_url(db)  # a bad URL is refused before the folder is made
        folder = _empty_folder(folder)
        stack.enter_context(chdir(folder))
        stack.enter_context(redirect_stdout(sys.stderr if as_json else sys.stdout))
        for line in story(Sample(Bank(location))):
            if line.startswith("#"):
                print(f"\n{line}")
                continue
            words = [word.replace("_", " ") for word in line.split()]
            print(
                "\n$ itembank",
                *(f'"{word}"' if " " in word else word for word in words),
                flush=True,
            )
            if status := run([*words, "--db", location]):
                raise typer.Exit(status)
        print()
    summary = f"The demo's files are in {folder}. Open its reports, board.html and finals.html."
    show(Done(summary="This was a dry run: nothing was kept." if dry_run else summary), as_json)
    return location if db else str(folder / location)


def _empty_folder(folder: Path | None) -> Path:
    if folder is None:
        names = chain(["itembank-demo"], (f"itembank-demo-{number}" for number in count(2)))
        folder = next(path for path in map(Path, names) if not path.exists())
    with file_errors(folder, "written"):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise Conflict(f"{folder} is not empty.", remedy="Give the demo a new folder.")
    return folder.absolute()
