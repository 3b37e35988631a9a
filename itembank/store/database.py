"""Connections to a bank, and the database's failures in words that name their cause."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from itembank.errors import ItembankError

# The newest migration. Held here so that opening a bank does not load Alembic.
SCHEMA = "0001"
VERSION_TABLE = "itembank_version"
WAIT_SECONDS = 120

_UNCHANGED = "Nothing was changed."
_DAMAGED = "is damaged. Restore the latest backup; `itembank verify` shows what is wrong."
_BUSY = f"is in use by someone else, and stayed so for {WAIT_SECONDS} seconds. {_UNCHANGED}"
_FULL = f"could not be written: the disk is full. {_UNCHANGED} Free some space and try again."
_READ_ONLY = f"is read-only for you. {_UNCHANGED}"
_CAUSES = {
    "SQLITE_BUSY": _BUSY,
    "SQLITE_CANTOPEN": "could not be opened. Check that you may read it and write in its folder.",
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_FULL": _FULL,
    "SQLITE_IOERR": f"could not be read or written: the disk is full or failing. {_UNCHANGED}",
    "SQLITE_NOTADB": "is not an itembank bank, or its first bytes are damaged.",
    "SQLITE_READONLY": _READ_ONLY,
    # PostgreSQL's error codes.
    "25006": _READ_ONLY,
    "42501": _READ_ONLY,
    "53100": _FULL,
    "55P03": _BUSY,
    "XX001": _DAMAGED,
    "XX002": _DAMAGED,
}


class Database:
    """A SQLite file, or a PostgreSQL database by URL."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        location = os.fspath(location)
        self.path: Path | None = None
        self._secrets: list[str] = []
        if "://" not in location or location.startswith("sqlite:///"):
            self._use_file(Path(location.removeprefix("sqlite:///")))
        else:
            self._use_server(location)

    def _use_file(self, path: Path) -> None:
        self.path = path
        self.name = str(path)
        absolute = path.absolute()

        def connect() -> sqlite3.Connection:
            # A typo must never start a second bank.
            if not absolute.is_file():
                raise ItembankError(
                    f"There is no bank at {path}.",
                    remedy="Check --db and ITEMBANK_DB, or start a bank with `itembank init`.",
                )
            connection = sqlite3.connect(absolute, isolation_level=None, timeout=WAIT_SECONDS)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA secure_delete = ON")
            return connection

        self.engine = create_engine("sqlite://", creator=connect, poolclass=NullPool)

    def _use_server(self, location: str) -> None:
        advice = (
            "Write postgresql://USER@HOST/DATABASE, with any @ or / in a password as %40 or %2F."
        )
        try:
            url = make_url(location)
        except (ArgumentError, ValueError):
            raise ItembankError("The database URL cannot be read.", remedy=advice) from None
        if url.get_backend_name() not in ("postgresql", "postgres") or "@" in (
            f"{url.host}{url.database}"
        ):
            raise ItembankError("The database URL is not one for PostgreSQL.", remedy=advice)
        hidden = (url.password, *(v for k, v in url.query.items() if "password" in k))
        self._secrets = [str(secret) for secret in hidden if secret]
        self.name = url.set(query={}).render_as_string(hide_password=True)
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                poolclass=NullPool,
                isolation_level="AUTOCOMMIT",
                hide_parameters=True,
                connect_args={"connect_timeout": 20},
            )
        except ImportError:
            raise ItembankError(
                "The PostgreSQL driver is not installed.",
                remedy='In the itembank folder, run: pip install ".[postgresql]"',
            ) from None

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection with no transaction yet. What is not committed is rolled back."""
        driver_error: type[Exception] = self.engine.dialect.loaded_dbapi.Error
        connected = False
        try:
            with self.engine.connect() as connection:
                connected = True
                yield connection
        except (DBAPIError, driver_error) as error:
            raise self._explain(getattr(error, "orig", error), connected) from None

    def begin(self, connection: Connection, *, write: bool) -> None:
        """Readers see one moment of the bank. Writers take turns."""
        if self.path:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
        elif write:
            connection.exec_driver_sql("BEGIN")
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
            connection.exec_driver_sql(f"LOCK TABLE {VERSION_TABLE} IN EXCLUSIVE MODE")
        else:
            connection.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def schema(self, connection: Connection) -> str:
        version = None
        if inspect(connection).has_table(VERSION_TABLE):
            version = connection.exec_driver_sql(
                f"SELECT version_num FROM {VERSION_TABLE}"
            ).scalar()
        if version is None:
            raise ItembankError(
                f"{self.name} is not an itembank bank.",
                remedy="Check --db and ITEMBANK_DB, or start a bank with `itembank init`.",
            )
        if version > SCHEMA:
            raise ItembankError(
                f"This program is too old for {self.name}, which a newer itembank wrote.",
                remedy="Install the newer version.",
            )
        return str(version)

    def is_current(self, connection: Connection) -> bool:
        return self.schema(connection) == SCHEMA

    def check_schema(self, connection: Connection) -> None:
        if not self.is_current(connection):
            raise ItembankError(
                f"{self.name} was written by an older itembank.",
                remedy="Run `itembank upgrade`, which makes a backup first.",
            )

    def _explain(self, error: BaseException, connected: bool) -> ItembankError:
        code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
        detail = str(error).strip().partition("\n")[0]
        for secret in self._secrets:
            detail = detail.replace(secret, "***")
        if cause := _CAUSES.get("_".join(code.split("_")[:2])):
            return ItembankError(f"The bank {self.name} {cause}")
        if self.path or (connected and code and code[:2] not in ("08", "57")):
            return ItembankError(
                f"The bank {self.name} gave an error: {detail}.",
                remedy=f"{_UNCHANGED} Run `itembank verify` to look for damage.",
            )
        if not connected:
            return ItembankError(f"Could not connect to {self.name}: {detail}")
        return ItembankError(
            f"The connection to {self.name} was lost: {detail}",
            remedy="A change is stored whole or not at all; `itembank log` shows which.",
        )
