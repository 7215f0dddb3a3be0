"""Migrating a session of an older format, either in its file or only in the view of a reader."""

import sqlite3
from collections.abc import Callable

from livingarena.engine.sessions.file import format_of
from livingarena.engine.sessions.log import stamp
from livingarena.engine.sessions.migrations.format_2 import to_format_2
from livingarena.engine.sessions.migrations.format_3 import to_format_3
from livingarena.engine.sessions.migrations.step import Migration, change_tables, stored_tables, views

MIGRATIONS: dict[int, Callable[[sqlite3.Connection], Migration]] = {2: to_format_2, 3: to_format_3}
"""The steps, by the format to which each leads."""


def migrate(db: sqlite3.Connection) -> None:
    """Brings a session's file to the current format, in one transaction. Hold the writer's lock."""
    if steps := {target: step for target, step in MIGRATIONS.items() if format_of(db) < target}:
        with db:
            db.execute("BEGIN IMMEDIATE")
            for target, make_step in steps.items():
                change_tables(db, make_step(db))
                db.execute(f"PRAGMA user_version = {target}")
            stamp(db)


def lay_views(db: sqlite3.Connection, found: int) -> None:
    """Creates temporary views, through which this connection reads format `found` as the current format."""
    db.execute("PRAGMA temp_store = MEMORY")
    sources = {name: f"main.{name}" for name in stored_tables(db)}
    for target, make_step in MIGRATIONS.items():
        if found < target:
            for name, query in views(db, make_step(db), sources).items():
                sources[name] = f"{name}_in_format_{target}"
                db.execute(f"CREATE TEMP VIEW {sources[name]} {query}")
    for name, source in sources.items():
        if not source.startswith("main."):
            db.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {source}")
