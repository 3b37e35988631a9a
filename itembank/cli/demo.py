"""The demo: real commands, printed as they run, on the files of `itembank.bank.sample`."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, chdir, redirect_stdout
from itertools import count
from pathlib import Path

import typer

from itembank.bank import Bank
from itembank.bank.sample import LEAKED, Sample
from itembank.cli.app import run
from itembank.cli.running import show
from itembank.errors import ItembankError
from itembank.formats.files import file_errors
from itembank.results.common import Done


def _story(sample: Sample) -> Iterator[str]:
    """Remarks begin with #. An underscore in a command stands for a space within one argument."""
    yield "# The only real data here are the counts in Table 2 of Leppink (2020)."
    yield "# Every candidate, and every item's text and topic, is simulated."
    yield "init"
    yield f"add-items {sample.items()}"
    yield f"add-cohort leppink {sample.table_2()} --exam TABLE-2 --date 2020"
    yield "# The same 100 items for a simulated cohort of 23. History sets the pass mark first."
    yield "add-exam FINALS-2021 --like TABLE-2"
    yield "set-standard --exam FINALS-2021"
    yield (
        f"classify {sample.first_year()} --cohort simulated-2021 --exam FINALS-2021 --date "
        "2021-06-14"
    )
    yield "publish --exam FINALS-2021"
    yield "# Four more simulated years: a weak cohort in 2023, and hard new items in 2025."
    for year in (2022, 2023, 2024, 2025):
        yield (
            f"add-cohort simulated-{year} {sample.later_year(year)} --exam FINALS-{year} --date "
            f"{year}-06-14"
        )
    yield "# The Bayesian pass mark cannot know that new items are hard. The equated one can."
    yield "compare-standards --exam FINALS-2025"
    yield "set-standard --exam FINALS-2025 --method equated"
    yield "history cohorts"
    yield f"history item {LEAKED}"
    yield f"retire-item {LEAKED} --reason leaked"
    yield "# This year: assemble an exam, fix its standard, mark the answers and review the items."
    yield f"assemble FINALS-2026 --items 80 --new-items 8 --blueprint {sample.blueprint()} --seed 1"
    yield "set-standard --exam FINALS-2026"
    file, item, key = sample.this_year("FINALS-2026")
    yield f"classify {file} --cohort simulated-2026 --exam FINALS-2026 --date 2026-06-15"
    yield "review --exam FINALS-2026"
    yield f"adjust --exam FINALS-2026 --item {item} --key {key} --reason The_key_was_mistyped"
    yield "publish --exam FINALS-2026 --reason Agreed_by_the_board"
    yield "history topics"
    yield "log --exam FINALS-2026"
    yield "report --exam FINALS-2026 --output board.html"


def run_demo(folder: Path | None, db: str | None, *, as_json: bool, dry_run: bool) -> None:
    """The demo never reads ITEMBANK_DB, which may name a real bank."""
    with ExitStack() as stack:
        if dry_run:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            db = None
        folder = _empty_folder(folder)
        location = "itembank.db" if db is None else db if "://" in db else str(Path(db).absolute())
        stack.enter_context(chdir(folder))
        stack.enter_context(redirect_stdout(sys.stderr if as_json else sys.stdout))
        for line in _story(Sample(Bank(location))):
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
    summary = f"The demo's files are in {folder}. Open the board's report: {folder / 'board.html'}"
    show(Done(summary="This was a dry run: nothing was kept." if dry_run else summary), as_json)


def _empty_folder(folder: Path | None) -> Path:
    if folder is None:
        names = (Path("itembank-demo" + f"-{number}" * (number > 1)) for number in count(1))
        folder = next(name for name in names if not name.exists())
    with file_errors(folder, "written"):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise ItembankError(f"{folder} is not empty.", remedy="Give the demo a new folder.")
    return folder.absolute()
