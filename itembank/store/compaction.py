"""Rewriting the storage, so that no free space still holds what was erased."""

import time

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

import itembank.store.failures as failures
from itembank.errors import StorageFailure
from itembank.store import tables
from itembank.store.database import Database

PATIENCE_SECONDS = 10.0
# These hold names, or held rows in the order of a class list.
_TELLING = (
    *("candidate", "examiner", "examiner_mark", "log", "script", "publication"),
    *(
        table.name
        for table in tables.metadata.sorted_tables
        if any(key.references(tables.candidate) for key in table.foreign_keys)
    ),
)
# Readers queue behind a waiting VACUUM FULL, so it gives way at once and tries again.
_LOCK_WAIT = "100ms"
_PAUSE_SECONDS = 0.25
_LOCK_NOT_AVAILABLE = "55P03"


def compact(database: Database) -> None:
    with database.connect() as connection:
        database.check_schema(connection)
        if database.path:
            connection.exec_driver_sql("VACUUM")
            return
        connection.exec_driver_sql(f"SET lock_timeout = '{_LOCK_WAIT}'")
        deadline = time.monotonic() + PATIENCE_SECONDS
        for table in _TELLING:
            while not _rewritten(connection, table):
                if time.monotonic() > deadline:
                    raise StorageFailure(
                        f"{database.name} could not be rewritten: another connection has an "
                        "older transaction open."
                    )
                time.sleep(_PAUSE_SECONDS)


def _rewritten(connection: Connection, table: str) -> bool:
    """Whether the table's file now holds its live rows and no others."""
    owns = f"SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = '{table}'::regclass"
    # For anyone but the owner, VACUUM only warns.
    if not connection.exec_driver_sql(owns).scalar():
        raise StorageFailure(f"Only the owner of the table {table} can rewrite it.")
    try:
        live = connection.exec_driver_sql(f"SELECT COUNT(*) FROM {table}").scalar()
        connection.exec_driver_sql(f"VACUUM FULL {table}")
        # The rebuilt index counts every row that was copied, even an old one that a snapshot needs.
        entries = f"SELECT reltuples::bigint FROM pg_class WHERE oid = 'pk_{table}'::regclass"
        copied = connection.exec_driver_sql(entries).scalar()
        connection.exec_driver_sql(f"ANALYZE {table}")
    except DBAPIError as error:
        if error.orig and failures.code_of(error.orig) == _LOCK_NOT_AVAILABLE:
            return False
        raise
    return bool(max(copied or 0, 0) == live)  # an empty index has -1
