"""The application, and the way in which every failure reaches the user."""

import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from copy import copy
from typing import Annotated

import typer
from typer.core import TyperGroup

from itembank import __version__
from itembank.cli.help import ByStage
from itembank.cli.voice import COMMAND_LINE
from itembank.errors import BadOption, ItembankError
from itembank.phrases import worded

_PASSWORD = re.compile(
    r"([^:/\\\s]{2}:)(?![/\\])\S*(?=@)|((?:password|pwd)\s*=\s*)(?:'[^']*'|[^&;\s]+)", re.I
)


def group(help: str, cls: type[TyperGroup] | None = None) -> typer.Typer:
    return typer.Typer(
        cls=cls,
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


app = group(
    "An item bank that sets pass marks from past cohorts, and says how sure each pass or fail is. "
    "Start with: itembank demo",
    ByStage,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"itembank {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def _complain(message: str, status: int) -> int:
    from itembank.wording import harmless

    print(harmless(_PASSWORD.sub(r"\1\2***", message)), file=sys.stderr)
    return status


def _app_for(arguments: Sequence[str]) -> typer.Typer:
    """Build only the command that is named: building the others would slow every start."""
    named = [
        command for command in app.registered_commands if [command.name] == list(arguments[:1])
    ]
    if not named:
        return app
    narrowed = copy(app)
    narrowed.registered_commands, narrowed.registered_groups = named, []
    return narrowed


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        return (
            _app_for(arguments)(
                list(arguments),
                prog_name="itembank",
                standalone_mode=False,
                windows_expand_args=False,
            )
            or 0
        )
    except ItembankError as error:
        return _complain(
            worded(error.message, COMMAND_LINE), 2 if isinstance(error, BadOption) else 1
        )
    except typer.Abort:
        return _complain(
            "Stopped. A change is stored whole or not at all; `itembank log` shows which.", 130
        )
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        message = error.format_message()
        if context and not message.startswith("Usage:"):
            message += f"\nSee: {context.command_path} --help"
        return _complain(message, error.exit_code)
    except MemoryError:
        return _complain("There is not enough memory for this. Nothing was changed.", 1)
    except Exception as error:
        if os.environ.get("ITEMBANK_DEBUG"):
            raise
        return _complain(
            f"itembank failed unexpectedly: {type(error).__name__}: {error}\n"
            "Run `itembank verify`. If the bank is sound, this is a fault in itembank: run the "
            "command again with ITEMBANK_DEBUG=1 and report what it prints.",
            1,
        )


def main() -> None:
    # Loading libraries and reading marks make many objects and little garbage.
    gc.set_threshold(400_000)
    # The matrices are small. More threads only slow the start, and crawl on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows console may not have every letter of an id or a name.
            stream.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()  # nothing is worth collecting on the way out
    sys.exit(status)
