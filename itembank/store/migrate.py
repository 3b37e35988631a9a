"""Building and upgrading the schema. Every bank is made by the migrations."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, inspect

from itembank.errors import Conflict, Damaged, StorageFailure
from itembank.store.database import VERSION_TABLE, Database

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package; a clone has them beside it.
MIGRATIONS = next(
    p for p in (_PACKAGE / "_migrations", _PACKAGE.parent / "migrations") if p.is_dir()
)


def migrate(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


@contextmanager
def changing_schema(database: Database, *, keep: bool = True) -> Iterator[Connection]:
    """One transaction in which tables can be rebuilt, and references are checked at the end."""
    with database.connect() as connection:
        if database.path:
            # SQLite ignores this inside a transaction, and a rebuild would trip over the keys.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if database.path else "BEGIN")
        yield connection
        if database.path and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise Damaged(f"{database.name} would be left with broken references.")
        connection.exec_driver_sql("COMMIT" if keep else "ROLLBACK")


def _taken(path: Path) -> Conflict:
    return Conflict(f"{path} already exists, and was left as it is.")


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise _taken(path)


@contextmanager
def new_file(path: Path | None, *, keep: bool = True) -> Iterator[None]:
    """An empty file that only its owner can read, removed again unless all goes well."""
    if path is None:
        yield
        return
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        raise _taken(path) from None
    except OSError as error:
        raise StorageFailure(f"{path} could not be created: {error.strerror}.") from None
    kept = False
    try:
        yield
        kept = keep
    finally:
        if not kept:
            path.unlink(missing_ok=True)


@contextmanager
def new_bank(
    database: Database, *, keep: bool = True, revision: str = "head"
) -> Iterator[Connection]:
    """An empty bank, in a transaction that can also fill it."""
    with new_file(database.path, keep=keep), changing_schema(database, keep=keep) as connection:
        if inspect(connection).get_table_names():
            raise Conflict(f"{database.name} already has tables, and was left as it is.")
        database.need_unicode(connection)
        migrate(connection, revision)
        yield connection
