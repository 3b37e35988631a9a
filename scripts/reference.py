"""Write docs/commands.md and docs/python.md from the code. A test checks that they are current."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

import itembank
from itembank.cli import app
from itembank.cli.app import STAGES
from itembank.reports import as_json, as_text, pages

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARKER = "<!-- Below here is written by scripts/reference.py. -->"
_SHARED = ("--db", "--json", "--dry-run", "--help")


def _commands(group: Any, parent: Any) -> Iterator[str]:
    order = " ".join(STAGES.values()).split() if parent.parent is None else list(group.commands)
    for name, command in sorted(group.commands.items(), key=lambda pair: order.index(pair[0])):
        context = command.context_class(command, parent=parent, info_name=name)
        if hasattr(command, "commands"):
            yield from _commands(command, context)
            continue
        records = [
            each.get_help_record(context)
            for each in command.params
            if each.opts[0].startswith("--")
        ]
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        writes = " It takes `--dry-run`." * any(flag == "--dry-run" for flag, _ in records)
        yield f"## {context.command_path.removeprefix('itembank ')}\n"
        yield f"`{usage}`\n\n{command.help}{writes}\n"
        if own := [record for record in records if not record[0].startswith(_SHARED)]:
            yield "| Option | Meaning |\n| --- | --- |"
            yield from (
                f"| `{flag.replace('|', ' / ')}` | {' '.join(text.split())} |" for flag, text in own
            )
            yield ""


def _call(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    parameters = [
        each.replace(
            annotation=each.empty,
            default=... if dataclasses.is_dataclass(each.default) else each.default,
        )
        for each in signature.parameters.values()
        if each.name not in ("self", "voice")
    ]
    returns = re.sub(r"<class '|'>|[\w.]+\.", "", str(signature.return_annotation))
    listed = str(inspect.Signature(parameters)).replace("Ellipsis", "...")
    return f"`{name}{listed} -> {returns}`\n\n{inspect.getdoc(function)}\n"


def _python() -> Iterator[str]:
    yield "## Bank\n"
    for name in vars(itembank.Bank):
        if not name.startswith("_") and callable(function := getattr(itembank.Bank, name)):
            yield _call(f"Bank.{name}", function)
    yield "## Without a bank\n"
    yield _call("classify_marks", itembank.classify_marks)
    yield "## Rendering\n"
    for render in (as_text, as_json):
        yield _call(f"reports.{render.__name__}", render)
    for kind in ("report", "paper", "feedback"):
        for name in (f"write_{kind}", f"render_{kind}"):
            yield _call(f"reports.pages.{name}", getattr(pages, name))


def generated() -> dict[Path, str]:
    """Each page: its own introduction, and then the reference."""
    root = get_command(app)
    bodies = {
        "commands.md": _commands(root, root.context_class(root, info_name="itembank")),
        "python.md": _python(),
    }
    return {
        DOCS / name: "\n".join(
            [(DOCS / name).read_text("utf-8").partition(MARKER)[0] + MARKER, "", *lines]
        )
        for name, lines in bodies.items()
    }


if __name__ == "__main__":
    for page, text in generated().items():
        page.write_text(text, "utf-8")
