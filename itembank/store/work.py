"""One use case, as one transaction with its log row inside."""

import datetime as dt
import getpass
import os
from collections.abc import Callable, Iterable
from typing import TypeVar

from sqlalchemy import Connection, func, select
from sqlalchemy.orm import Session

from itembank.store import models
from itembank.store.bulk import insert_rows
from itembank.store.database import Database

T = TypeVar("T")


class _Overtaken(Exception):
    """Someone else changed the bank between this use case's reading and its writing."""


class Work:
    """A use case reads and computes without the write lock, which `log` then takes."""

    def __init__(self, database: Database, connection: Connection, *, locked: bool) -> None:
        self.database, self.connection = database, connection
        self.session = Session(connection, autoflush=True, join_transaction_mode="rollback_only")
        self.locked = locked
        database.check_schema(connection)
        database.begin(connection, write=locked)
        self._seen = self.latest_log_id()

    def latest_log_id(self) -> int:
        return self.session.scalar(select(func.max(models.Log.id))) or 0

    def let_go(self) -> None:
        """End the reading before a long computation: on SQLite a reader holds writers up."""
        if not self.locked:
            self.connection.exec_driver_sql("ROLLBACK")
            self.database.begin(self.connection, write=False)

    def log(
        self,
        action: str,
        *,
        reason: str | None = None,
        source: str | None = None,
        exams: Iterable[int] = (),
        cohort: int | None = None,
        items: Iterable[int] = (),
    ) -> models.Log:
        """Take the write lock and record the change. Call it before the first write."""
        if not self.locked:
            self.connection.exec_driver_sql("ROLLBACK")
            self.database.begin(self.connection, write=True)
            self.locked = True
            if self.latest_log_id() != self._seen:
                raise _Overtaken
        now = dt.datetime.now(dt.UTC).replace(tzinfo=None, microsecond=0)
        entry = models.Log(at=now, author=_author(), action=action, source=source, reason=reason)
        self.add(entry)
        self.about(entry, exams=exams, cohort=cohort, items=items)
        return entry

    def about(
        self,
        entry: models.Log,
        *,
        exams: Iterable[int] = (),
        cohort: int | None = None,
        items: Iterable[int] = (),
    ) -> None:
        """Point a log row at what it changed."""
        subjects: list[tuple[int | None, ...]] = [(exam, cohort, None) for exam in exams]
        if cohort and not subjects:
            subjects.append((None, cohort, None))
        subjects += [(None, None, item) for item in items]
        columns = ("log_id", "exam_id", "cohort_id", "item_id")
        insert_rows(self.connection, "log_subject", columns, ((entry.id, *s) for s in subjects))

    def add(self, *rows: models.Base) -> None:
        """Insert now, so that the rows have their ids."""
        self.session.add_all(rows)
        self.session.flush()


def run(database: Database, use_case: Callable[[Work], T], *, keep: bool = True) -> T:
    """Run a use case; if another writer overtook it, run it again holding the lock throughout."""
    try:
        return _attempt(database, use_case, keep=keep, locked=False)
    except _Overtaken:
        return _attempt(database, use_case, keep=keep, locked=True)


def _attempt(database: Database, use_case: Callable[[Work], T], *, keep: bool, locked: bool) -> T:
    with database.connect() as connection:
        work = Work(database, connection, locked=locked)
        result = use_case(work)
        if work.locked:
            work.session.flush()
        connection.exec_driver_sql("COMMIT" if keep else "ROLLBACK")
        return result


def _author() -> str:
    try:
        return os.environ.get("ITEMBANK_USER") or getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
