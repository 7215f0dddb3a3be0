"""The steps from each session format to the next. A released step never changes.

A step is given as SQL expressions, so that it can be taken in two ways. A writer changes the tables.
A reader lays temporary views over them, which change nothing and follow an older release that still writes.
"""

import re
import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from livingarena.engine.config.addresses import mask, path_keys
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.sessions.file import format_of
from livingarena.engine.sessions.log import stamp
from livingarena.engine.sessions.schema import COLUMNS, last_seq_query
from livingarena.engine.subjects.paper import PAPER


class NewColumn(NamedTuple):
    table: str
    name: str
    type: str | None
    """None if the table has it already."""
    value: str | None = None
    """SQL, in which the row is `old` and each table is in braces. None leaves the column's default."""


class NewTable(NamedTuple):
    name: str
    columns: tuple[str, ...]
    rows: str
    """A query, with each table in braces."""


class Migration(NamedTuple):
    tables: list[NewTable]
    columns: list[NewColumn]
    indexes: tuple[str, ...] = ()
    """The statements that make them."""


_ROUND = "seq INTEGER PRIMARY KEY, game INT, match INT, round INT, attempt INT"
_COUNT = "INT NOT NULL DEFAULT 0"
_TEXT = "TEXT NOT NULL DEFAULT ''"
_FORMAT_1_FACTS = (
    *("runs_started", "runs_ended", "notes", "games", "unfinished", "calls_started", "calls", "questions"),
    *("answers", "votes", "set_aside", "rounds", "graded_answers", "reviews", "labels", "comparisons"),
)
_FORMAT_1_ERRORS = {
    "runs_ended": "stopped",
    "notes": "note",
    "unfinished": "reason",
    "set_aside": "reason",
    "calls_texts": "detail",
    "votes_texts": "explanation",
}


def _to_format_2(db: sqlite3.Connection) -> Migration:
    db.create_function("fingerprint", 2, fingerprint, deterministic=True)
    of_question = """(SELECT fingerprint(question, gold) FROM {questions}
        WHERE game = old.game AND match = old.match AND round = old.round AND attempt = old.attempt)"""

    # Format 1 told comparisons apart by their models and margin, and all of them shared their answers.
    numbered = """(SELECT baseline, candidate, margin, max(seq) AS last_plan,
        row_number() OVER (ORDER BY min(seq)) AS number
        FROM {comparisons} GROUP BY baseline, candidate, margin)"""
    number = f"""(SELECT each.number FROM {numbered} AS each
        WHERE (each.baseline, each.candidate, each.margin) = (old.baseline, old.candidate, old.margin))"""
    run_began = "(SELECT run.at FROM {runs_started} AS run WHERE run.seq < old.seq ORDER BY run.seq DESC)"

    # It kept no record of a comparison's end. One has ended if a run that worked on it was not cut short.
    # A run that planned nothing went on with an earlier plan, and may have needed only the baseline.
    finished_runs = """(SELECT (SELECT max(seq) FROM {runs_started} WHERE seq < ended.seq) AS first,
        ended.seq AS last FROM {runs_ended} AS ended WHERE stopped IS NULL)"""
    last_seq = last_seq_query(f"{{{table}}}" for table in _FORMAT_1_FACTS)
    ended = f"""SELECT ({last_seq}) + row_number() OVER (ORDER BY number), number FROM {numbered}
        WHERE EXISTS (SELECT 1 FROM {finished_runs} WHERE last > last_plan AND (first < last_plan OR EXISTS (
            SELECT 1 FROM {{graded_answers}} WHERE seq BETWEEN first AND last AND reason = 'compare'
            AND (answerer = candidate OR answerer = baseline
                AND NOT EXISTS (SELECT 1 FROM {{comparisons}} WHERE seq BETWEEN first AND last)))))"""

    # It had one subject, and gave the cause of a stop only in words.
    db.create_function("paper_subject", 0, PAPER.to_json, deterministic=True)
    cause = """CASE WHEN old.stopped LIKE '%Raise the budget to go on.' THEN 'budget'
        WHEN old.stopped = 'You stopped the run.' THEN 'user' WHEN old.stopped NOT NULL THEN 'fault' END"""

    return Migration(
        [
            NewTable("comparisons_ended", ("seq INTEGER PRIMARY KEY", "number INT"), ended),
            NewTable("subject", ("json TEXT",), "SELECT paper_subject()"),
            _empty("stamp", "mark BLOB, previous BLOB, latest BLOB"),
            _empty(
                "passages", "number INTEGER PRIMARY KEY, document TEXT, place TEXT, dimension TEXT, text TEXT"
            ),
            _empty("deals", f"{_ROUND}, dimension TEXT, passages TEXT, aimed BOOL"),
            _empty("brought", f"{_ROUND}, dimension TEXT, fingerprint INT, author TEXT"),
            _empty("programs", f"{_ROUND}, python TEXT, output TEXT, fault TEXT, dimension TEXT"),
            _empty(
                "retirements", "seq INTEGER PRIMARY KEY, at REAL, model TEXT, replacement TEXT, judged BOOL"
            ),
        ],
        [
            NewColumn("runs_ended", "cause", "TEXT", cause),
            NewColumn("calls_started", "generation", _COUNT),
            NewColumn("calls", "max_tokens", _COUNT),
            NewColumn("calls", "generation", _COUNT),
            NewColumn("answers", "no_answer", "TEXT"),
            NewColumn("answers", "generation", _COUNT),
            NewColumn("votes", "generation", _COUNT),
            NewColumn("rounds", "no_answer", "TEXT"),
            NewColumn("rounds", "fingerprint", "INT", of_question),
            NewColumn("graded_answers", "no_answer", "TEXT"),
            NewColumn("graded_answers", "generation", _COUNT),
            NewColumn("comparisons", "number", "INT", number),
            NewColumn("comparisons", "at", "REAL", run_began),
            NewColumn("comparisons", "baseline_generation", "INT", "0"),
            NewColumn("comparisons", "candidate_generation", "INT", "0"),
            NewColumn("comparisons", "baseline_regrades", "INT"),
            NewColumn("comparisons", "candidate_regrades", "INT"),
            NewColumn("runs_ended", "spent", "TEXT"),
            NewColumn("questions", "quote", _TEXT),
            NewColumn("questions", "passage", _COUNT),
            NewColumn("questions", "source", _TEXT),
            NewColumn("rounds", "passage", _COUNT),
            NewColumn("graded_answers", "shortcut", "TEXT"),
            NewColumn("reviews", "answerer", _TEXT),
            NewColumn("reviews", "generation", _COUNT),
            *_errors_without_keys(db),
        ],
        tuple(
            f"CREATE INDEX {name}_by_round ON {name} (game, match, round)" for name in ("deals", "programs")
        ),
    )


def _errors_without_keys(db: sqlite3.Connection) -> list[NewColumn]:
    """Format 1 quoted addresses whole. Its arenas keep their keys, so that it can still be resumed."""
    arenas = " ".join(str(arena) for (arena,) in db.execute("SELECT arena FROM main.runs_started"))
    keys = {key for url in re.findall(r'"base_url":"([^"]+)"', arenas) for key in path_keys(url)}

    def without_keys(text: str) -> str:
        for key in sorted(keys, key=len, reverse=True):
            text = text.replace(key, mask(key))
        return text

    db.create_function("without_keys", 1, lambda text: text and without_keys(text), deterministic=True)
    errors = _FORMAT_1_ERRORS.items() if keys else ()
    return [NewColumn(table, name, None, f"without_keys(old.{name})") for table, name in errors]


def _empty(name: str, columns: str) -> NewTable:
    listed = tuple(columns.split(", "))
    return NewTable(name, listed, f"SELECT {', '.join('0' * len(listed))} WHERE 0")


MIGRATIONS: dict[int, Callable[[sqlite3.Connection], Migration]] = {2: _to_format_2}
"""By the format that each leads to."""


def migrate(db: sqlite3.Connection) -> None:
    """Brings a session to the current format, with one transaction for each step. Hold the writer's lock."""
    for target, make_step in MIGRATIONS.items():
        if format_of(db) < target:
            with db:
                db.execute("BEGIN IMMEDIATE")
                _change_tables(db, make_step(db))
                db.execute(f"PRAGMA user_version = {target}")
                stamp(db)


def _change_tables(db: sqlite3.Connection, step: Migration) -> None:
    sources = {name: name for name in COLUMNS}
    for new in step.tables:
        db.execute(f"CREATE TABLE {new.name} ({', '.join(new.columns)})")
        db.execute(f"INSERT INTO {new.name} {new.rows.format_map(sources)}")
    for table, name, type, value in step.columns:
        if type:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {name} {type}")
        if value:
            db.execute(f"UPDATE {table} AS old SET {name} = {value.format_map(sources)}")
    for statement in step.indexes:
        db.execute(statement)


def lay_views(db: sqlite3.Connection, found: int) -> None:
    """Has this connection see a session of the format `found` as `migrate` would leave it."""
    db.execute("PRAGMA temp_store = MEMORY")
    sources = {name: f"main.{name}" for name in COLUMNS}
    for target, make_step in MIGRATIONS.items():
        if found < target:
            for name, query in _views(db, make_step(db), sources).items():
                sources[name] = f"{name}_in_format_{target}"
                db.execute(f"CREATE TEMP VIEW {sources[name]} {query}")
    for name, source in sources.items():
        if not source.startswith("main."):
            db.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {source}")


def _views(db: sqlite3.Connection, step: Migration, sources: dict[str, str]) -> dict[str, str]:
    views = {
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
        views[table] = (
            f"({', '.join(columns)}) AS SELECT {', '.join(columns.values())} FROM {{{table}}} AS old"
        )
    return {name: view.format_map(sources) for name, view in views.items()}
