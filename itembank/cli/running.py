"""Running one command: open the bank, call the use case, and show what it returned."""

import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from itembank import progress, reports
from itembank.bank import Bank
from itembank.errors import ItembankError, UsageError
from itembank.formats.files import check_writable
from itembank.formats.sheets import check_suffix, write_table
from itembank.results.common import Result


def execute(
    function: Callable[..., Result],
    groups: Mapping[str, Any],
    /,
    *,
    db: str,
    as_json: bool,
    dry_run: bool = False,
    table_file: Path | None = None,
    **given: Any,
) -> None:
    output = table_file or given.get("output")
    inputs = [
        Path(db),
        *(v for name, v in given.items() if isinstance(v, Path) and name != "output"),
    ]
    if output and any(output.resolve() == each.resolve() for each in inputs):
        raise UsageError(f"--output would overwrite {output}, which this command reads.")
    if table_file:
        check_suffix(table_file)
        check_writable(table_file)
    for name, options in groups.items():
        values = {field.name: given.pop(field.name) for field in fields(options)}
        given[name] = options(**{key: value for key, value in values.items() if value is not None})
    with _progress():
        result = function(Bank(db).dry_run() if dry_run else Bank(db), **given)
    notes = _write(result, table_file, changed=not dry_run) if table_file else []
    notes += ["This was a dry run: the bank is unchanged."] if dry_run else []
    show(replace(result, notes=(*result.notes, *notes)), as_json)


def _write(result: Result, path: Path, *, changed: bool) -> list[str]:
    table = reports.describe(result).table
    rows = list(table.cells()) if table else []
    try:
        write_table(path, rows)
    except ItembankError as error:
        done = "Any change to the bank was made. " * changed
        raise ItembankError(error.headline, remedy=f"{done}{error.remedy}") from error
    zeros = any(
        isinstance(cell, str) and cell.isdigit() and cell.startswith("0")
        for row in rows
        for cell in row
    )
    hint = " Excel hides leading zeros in a CSV file; .xlsx keeps them." * (
        zeros and path.suffix == ".csv"
    )
    return [f"Wrote {path}.{hint}"]


def show(result: Result, as_json: bool) -> None:
    if as_json:
        print(reports.as_json(result))
        for note in reports.notes_of(result):
            print(note, file=sys.stderr)
    else:
        width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else None
        print(reports.as_text(result, width))


@contextmanager
def _progress() -> Iterator[None]:
    """A spinner, and a bar for work that counts its steps. Only on a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn("line"), "{task.description}", BarColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Working", total=None)

        def update(doing: str, done: int, total: int) -> None:
            if doing == progress.ASKING:
                bar.stop()
            else:
                bar.update(task, description=doing, completed=done, total=total + 1)

        token = progress.listener.set(update)
        try:
            yield
        finally:
            progress.listener.reset(token)
