"""Whole copies of a bank: backups, moves between databases, and the safety copy of an upgrade."""

import datetime as dt
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, func, insert, select

from itembank.errors import StorageFailure
from itembank.progress import tracked
from itembank.store import log, tables
from itembank.store.bulk import fetch, insert_rows
from itembank.store.database import VERSION_TABLE, Database
from itembank.store.migrate import changing_schema, migrate, new_bank, new_file, refuse_existing
from itembank.store.transaction import Transaction

# Numbers and text only, which both drivers take as they are, and most rows of a 0001 bank.
_BULK = "response"
_ROWS_AT_ONCE = 2000


def copy_bank(source: Database, target: Database, *, keep: bool = True) -> None:
    """The bank as it was at one moment, while others go on working."""
    with source.connect() as reading:
        revision = source.schema(reading)
        if target.path is None:
            _copy_rows(source, reading, target, revision, keep=keep)
            return
        with _named_when_whole(target.path, keep=keep) as draft:
            if source.path is None:
                _copy_rows(source, reading, Database(draft), revision, keep=True)
            else:
                with new_file(draft):
                    reading.exec_driver_sql("VACUUM INTO ?", (str(draft.absolute()),))


@contextmanager
def _named_when_whole(path: Path, *, keep: bool) -> Iterator[Path]:
    """Another name to write under, so that a crash leaves nothing that passes for a backup."""
    refuse_existing(path)
    draft = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        yield draft
        with draft.open("rb+") as file:  # not every SQLite syncs its output
            os.fsync(file.fileno())
        refuse_existing(path)
        if keep:
            draft.replace(path)
    except OSError as error:
        raise StorageFailure(f"{path} could not be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def _copy_rows(
    source: Database, reading: Connection, target: Database, revision: str, *, keep: bool
) -> None:
    source.begin(reading, write=False)
    with new_bank(target, keep=keep, revision=revision) as writing:
        # Reflected, so that a bank of an older schema is copied as it is.
        old, new = MetaData(), MetaData()
        old.reflect(reading)
        new.reflect(writing)
        wanted = [table for table in new.sorted_tables if table.name != VERSION_TABLE]
        for table in tracked(wanted, "Copying"):
            _copy_table(reading, old.tables[table.name], writing, table)


def _copy_table(reading: Connection, old: Table, writing: Connection, new: Table) -> None:
    query = select(old).order_by(*old.primary_key)
    if new.name == _BULK:
        # A slice at a time, since a driver would hold the whole result in memory.
        key = next(iter(old.primary_key))
        for start in range(0, (reading.scalar(select(func.max(key))) or 0) + 1, _ROWS_AT_ONCE):
            for batch in fetch(reading, query.where(key.between(start, start + _ROWS_AT_ONCE - 1))):
                insert_rows(writing, new.name, old.c.keys(), batch)
        return
    for column in new.c:
        if column.nullable and hasattr(column.type, "none_as_null"):
            column.type.none_as_null = True
    for rows in reading.execute(query).mappings().partitions(_ROWS_AT_ONCE):
        writing.execute(new.insert(), [dict(row) for row in rows])
    if writing.dialect.name == "postgresql" and "id" in new.c:
        sequence = func.pg_get_serial_sequence(new.name, "id")
        writing.execute(
            select(func.setval(sequence, func.coalesce(func.max(new.c.id), 0) + 1, False))
        )


def upgrade(
    database: Database,
    backup: Database | None,
    actor: str,
    finish: Callable[[Transaction, str], None],
    *,
    keep: bool = True,
) -> Database | None:
    """Bring the schema up to date, all or nothing. Returns the backup, if there was work to do.

    `finish` is told the old schema, and takes the steps that need the rest of the program.
    """
    with database.connect() as connection:
        if database.is_current(connection):
            return None
    name = f"{database.path or 'itembank'}.{dt.datetime.now():%Y%m%d-%H%M%S}.backup"
    backup = backup or Database(name)
    with changing_schema(database, keep=keep) as connection:
        if not database.path:
            database.lock_out_writers(connection)
        # Under the write lock, so that nothing can be written that the backup lacks.
        copy_bank(database, backup, keep=keep)
        old_schema = database.schema(connection)
        migrate(connection)
        # A writer of the old version that has read, and not yet written, starts again on seeing it.
        entry = {"at": log.now(), "author": actor, "action": "upgrade"}
        connection.execute(insert(tables.log), entry)
        upgraded = Transaction(database, connection, actor)
        upgraded.locked = True
        finish(upgraded, old_schema)
    return backup
