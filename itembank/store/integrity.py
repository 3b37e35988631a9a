"""Damage at the level of the database: pages, missing tables and broken references."""

from collections.abc import Iterator

from sqlalchemy import Connection, func, inspect, select

from itembank.store.models import Base


def damage(connection: Connection) -> Iterator[str]:
    if connection.dialect.name == "sqlite":
        found = connection.exec_driver_sql("PRAGMA integrity_check(20)").scalars().all()
        if found != ["ok"]:
            yield from found
            return
    present = set(inspect(connection).get_table_names())
    if missing := sorted(Base.metadata.tables.keys() - present):
        yield f"the table {', '.join(missing)} is missing."
        return
    # Keys are enforced on our own writes, but another tool or a restore may have had them off.
    for table in Base.metadata.sorted_tables:
        for key in table.foreign_keys:
            target = key.column.table.alias()
            orphans = select(func.count()).select_from(
                table.outerjoin(target, key.parent == target.c.id)
            )
            if broken := connection.scalar(
                orphans.where(key.parent.is_not(None), target.c.id.is_(None))
            ):
                yield f"{broken:,} of {key.parent} point to no {key.column.table.name}."
