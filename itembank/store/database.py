"""Connections to a bank, and the check that it has this version's schema."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, inspect
from sqlalchemy.exc import DBAPIError

import itembank.store.failures as failures
from itembank.errors import NotFound, StorageFailure
from itembank.phrases import phrase
from itembank.store.location import file_named, server_url

# The newest migration. Held here so that opening a bank does not load Alembic.
SCHEMA = "0003"
VERSION_TABLE = "itembank_version"

_CHECK_THE_LOCATION = phrase("Check {location}, or start a bank with {init()}.")


# An engine holds no connection open. It keeps the queries that it has compiled, which are a
# quarter of a small job, for the next `Bank` on the same place.
@lru_cache(8)
def _file_engine(path: Path, absolute: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        # A typo must never start a second bank.
        if not absolute.is_file():
            raise NotFound(f"There is no bank at {path}.", remedy=_CHECK_THE_LOCATION)
        connection = sqlite3.connect(absolute, isolation_level=None, timeout=failures.WAIT_SECONDS)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=NullPool, hide_parameters=True)


@lru_cache(8)
def _server_engine(url: URL, pooled: bool) -> Engine:
    pool = {"pool_size": 24, "max_overflow": 8, "pool_pre_ping": True, "pool_use_lifo": True}
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        **(pool if pooled else {"poolclass": NullPool}),
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        connect_args={"connect_timeout": 20, "client_encoding": "utf8"},
    )


class Database:
    """A SQLite file, or a PostgreSQL database by URL."""

    def __init__(self, location: str | os.PathLike[str], *, pooled: bool = False) -> None:
        """A `pooled` one keeps its connections to a server open, for a program that stays up."""
        location = os.fspath(location)
        self.path = file_named(location)
        self._secrets: list[str] = []
        self._pooled, self._is_a_bank = pooled, False
        if self.path is None:
            self._use_server(server_url(location), pooled)
        else:
            self.name = str(self.path)
            self.engine = _file_engine(self.path, self.path.absolute())

    def _use_server(self, url: URL, pooled: bool) -> None:
        hidden = (url.password, *(v for k, v in url.query.items() if "password" in k))
        self._secrets = [str(secret) for secret in hidden if secret]
        self.name = url.set(query={}).render_as_string(hide_password=True)
        try:
            self.engine = _server_engine(url, pooled)
        except ImportError:
            raise StorageFailure(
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
            cause = getattr(error, "orig", error)
            if failures.breaks_a_constraint(cause):
                raise
            detail = str(cause).strip().partition("\n")[0]
            for secret in self._secrets:
                detail = detail.replace(secret, "***")
            code = failures.code_of(cause)
            raise failures.explain(self.name, code, detail, connected=connected) from None

    def begin(self, connection: Connection, *, write: bool) -> None:
        """Readers see one moment of the bank. Writers take turns."""
        if self.path:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
        elif write:
            connection.exec_driver_sql("BEGIN")
            self.lock_out_writers(connection)
        else:
            connection.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def lock_out_writers(self, connection: Connection) -> None:
        """Keep other writers out of a PostgreSQL bank, until the transaction ends."""
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{failures.WAIT_SECONDS}s'")
        connection.exec_driver_sql(f"LOCK TABLE {VERSION_TABLE} IN EXCLUSIVE MODE")

    def need_unicode(self, connection: Connection) -> None:
        if self.path:
            return
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise StorageFailure(
                f"{self.name} has the encoding {encoding}, which cannot hold every name.",
                remedy="Create the database with ENCODING 'UTF8' TEMPLATE template0.",
            )

    def schema(self, connection: Connection) -> str:
        version = None
        # Asking the catalogue costs more than most reads, so a server that stays up asks once.
        if self._is_a_bank or inspect(connection).has_table(VERSION_TABLE):
            self._is_a_bank = self._pooled
            query = f"SELECT version_num FROM {VERSION_TABLE}"
            version = connection.exec_driver_sql(query).scalar()
        if version is None:
            raise NotFound(f"{self.name} is not an itembank bank.", remedy=_CHECK_THE_LOCATION)
        if version > SCHEMA:
            raise StorageFailure(
                f"This program is too old for {self.name}, which a newer itembank wrote.",
                remedy="Install the newer version.",
            )
        return str(version)

    def is_current(self, connection: Connection) -> bool:
        return self.schema(connection) == SCHEMA

    def check_schema(self, connection: Connection) -> None:
        if not self.is_current(connection):
            raise StorageFailure(
                f"{self.name} was written by an older itembank.",
                remedy=phrase("Run {upgrade()}, which makes a backup first."),
            )
