"""The command that opens the bank in a browser."""

from typing import Annotated

import typer

from itembank.cli.app import app
from itembank.cli.command import Db


@app.command("serve", short_help="Open the bank in a browser.")
def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="Default: any that is free.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    read_only: Annotated[
        bool,
        typer.Option(
            "--read-only", help="For a board's meeting: no change, and no private reason."
        ),
    ] = False,
    db: Db = "itembank.db",
) -> None:
    """Open the bank in a browser on this machine, until Ctrl+C."""
    from itembank.web.server import serve

    serve(db, port=port, browser=not no_browser, read_only=read_only)
