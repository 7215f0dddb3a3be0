"""A step from one session format to the next, and the two ways of taking it.

A step is given as SQL expressions. A writer changes the tables. A reader lays temporary views over them,
which change nothing and follow an older release that still writes.
"""

import sqlite3
from typing import NamedTuple


class NewColumn(NamedTuple):
    """A column that a migration adds to a table, or fills with new values."""

    table: str
    name: str
    type: str | None
    """The column's SQL type, or None if the table has the column already."""
    value: str | None = None
    """The SQL expression for the column's value, or None for its default.

    In the expression the row is `old`, and the name of each table is in braces.
    """


class NewTable(NamedTuple):
    """A table that the step adds, or that takes the place of one with the same name."""

    name: str
    columns: tuple[str, ...]
    rows: str
    """The query that fills the table from the older format's tables, whose names are in braces."""


class Migration(NamedTuple):
    tables: list[NewTable]
    columns: list[NewColumn]
    indexes: tuple[str, ...] = ()
    """The statements that make the new indexes."""
    dropped: tuple[str, ...] = ()
    """The tables that the new format no longer has."""


def stored_tables(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'")]


def change_tables(db: sqlite3.Connection, step: Migration) -> None:
    sources = {name: name for name in stored_tables(db)}
    for new in step.tables:
        db.execute(f"CREATE TABLE next_{new.name} ({', '.join(new.columns)})")
        db.execute(f"INSERT INTO next_{new.name} {new.rows.format_map(sources)}")
    for table, name, type, value in step.columns:
        if type:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {name} {type}")
        if value:
            db.execute(f"UPDATE {table} AS old SET {name} = {value.format_map(sources)}")
    for name in (*step.dropped, *(new.name for new in step.tables)):
        db.execute(f"DROP TABLE IF EXISTS {name}")
    for new in step.tables:
        db.execute(f"ALTER TABLE next_{new.name} RENAME TO {new.name}")
    for statement in step.indexes:
        db.execute(statement)


def views(db: sqlite3.Connection, step: Migration, sources: dict[str, str]) -> dict[str, str]:
    """The definition of a view for each table that the step changes. `sources` names the tables before it."""
    found = {
        new.name: f"({', '.join(column.split()[0] for column in new.columns)}) AS {new.rows}"
        for new in step.tables
    }
    values: dict[str, dict[str, str]] = {}
    for table, name, type, value in step.columns:
        if table not in values:
            present = db.execute(f"SELECT * FROM {sources[table]} LIMIT 0").description
            values[table] = {column[0]: f"old.{column[0]}" for column in present}
        values[table][name] = value or (type or "").partition(" DEFAULT ")[2] or "NULL"
    for table, columns in values.items():
        found[table] = (
            f"({', '.join(columns)}) AS SELECT {', '.join(columns.values())} FROM {{{table}}} AS old"
        )
    return {name: view.format_map(sources) for name, view in found.items()}


def empty_table(name: str, columns: str) -> NewTable:
    listed = tuple(columns.split(", "))
    return NewTable(name, listed, f"SELECT {', '.join('0' * len(listed))} WHERE 0")
