"""Telling a file's name from a server's address, without ever repeating a password."""

import os
import re
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from itembank.errors import BadInput

_ADVICE = "Write postgresql://USER@HOST/DATABASE, with any @ or / in a password as %40 or %2F."
_MEANT_FOR_A_SERVER = re.compile(
    r"^\W*(jdbc:)?postgres(ql)?(\+\w+)?(:|//)"  # a URL with a slash or the colon missing
    r"|[^:/\\]{2}:[^/\\]\S*@|//[^/\\]*:\S*@"  # user:password@host
    r"|(^|[\s;?&])(host|hostaddr|dbname|user|password|pwd|service)\s*=",  # a connection string
    re.I,
)


def file_named(location: str) -> Path | None:
    """The SQLite file that a location names; None if it is a URL."""
    if location.startswith("sqlite:///"):
        return Path(location.removeprefix("sqlite:///"))
    if "://" in location:
        return None
    if _MEANT_FOR_A_SERVER.search(location) and not os.path.isfile(location):  # noqa: PTH113
        raise BadInput(
            "The bank's location looks like a database server's, but is not a URL.", remedy=_ADVICE
        )
    return Path(location)


def server_url(location: str) -> URL:
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        raise BadInput("The database URL cannot be read.", remedy=_ADVICE) from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise BadInput("The database URL is not one for PostgreSQL.", remedy=_ADVICE)
    # A password that a typo has put in another part would be shown with that part.
    shown = f"{url.username or ''} {url.host or ''} {url.database or ''}"
    if "@" in f"{url.host}{url.database}" or "=" in shown:
        raise BadInput("The database URL cannot be read.", remedy=_ADVICE)
    return url
