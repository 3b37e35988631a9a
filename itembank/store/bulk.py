"""Moving millions of rows, past the ORM. Names of tables and columns come only from this code."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from sqlalchemy import Connection, Select

_VALUES_A_STATEMENT = 960
_ROWS_A_FETCH = 50_000


def insert_rows(
    connection: Connection, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    cursor: Any = connection.connection.cursor()
    target = f"{table} ({', '.join(columns)})"
    if connection.dialect.name == "postgresql":
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return
    # Many rows to a statement run at about twice the speed of `executemany`.
    stream = chain.from_iterable(rows)
    slots = f"({','.join('?' * len(columns))})"
    while batch := list(islice(stream, _VALUES_A_STATEMENT // len(columns) * len(columns))):
        values = ",".join([slots] * (len(batch) // len(columns)))
        cursor.execute(f"INSERT INTO {target} VALUES {values}", batch)


def fetch(connection: Connection, query: Select[*tuple[Any, ...]]) -> Iterator[list[Any]]:
    """The driver's own rows, a batch at a time. The query may hold only numbers of our own."""
    sql = str(query.compile(connection, compile_kwargs={"literal_binds": True}))
    cursor = connection.connection.cursor()
    cursor.execute(sql)
    while batch := cursor.fetchmany(_ROWS_A_FETCH):
        yield list(batch)
