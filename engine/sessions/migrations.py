"""The steps from each session format to the next. A released step never changes."""

import sqlite3
from collections.abc import Callable

from livingarena.engine.rules.repeats import fingerprint

_FORMAT_1_FACTS = (
    *("runs_started", "runs_ended", "notes", "games", "unfinished", "calls_started", "calls", "questions"),
    *("answers", "votes", "set_aside", "rounds", "graded_answers", "reviews", "labels", "comparisons"),
)


def _to_format_2(db: sqlite3.Connection) -> None:
    generation = "generation INT NOT NULL DEFAULT 0"
    new_columns = {
        "calls_started": [generation],
        "calls": ["max_tokens INT NOT NULL DEFAULT 0", generation],
        "answers": ["no_answer TEXT", generation],
        "votes": [generation],
        "rounds": ["no_answer TEXT", "fingerprint INT"],
        "graded_answers": ["no_answer TEXT", generation],
        "comparisons": ["number INT", "at REAL", "baseline_generation INT", "candidate_generation INT"],
    }
    for table, columns in new_columns.items():
        for column in columns:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {column}")

    db.create_function("fingerprint", 2, fingerprint, deterministic=True)
    db.execute(
        "UPDATE rounds SET fingerprint = (SELECT fingerprint(question, gold) FROM questions AS q WHERE "
        "(q.game, q.match, q.round, q.attempt) = (rounds.game, rounds.match, rounds.round, rounds.attempt))"
    )

    # Format 1 told comparisons apart by their models and margin, and all of them shared their answers.
    terms = "baseline, candidate, margin"
    begun = db.execute(f"SELECT {terms} FROM comparisons GROUP BY {terms} ORDER BY min(seq)").fetchall()
    db.executemany(
        "UPDATE comparisons SET number = ?, baseline_generation = 0, candidate_generation = 0, "
        "at = (SELECT at FROM runs_started AS run WHERE run.seq < comparisons.seq ORDER BY run.seq DESC) "
        f"WHERE ({terms}) = (?, ?, ?)",
        [(number, *each) for number, each in enumerate(begun, 1)],
    )

    # It kept no record of a comparison's end. One has ended if a run that did not play has finished since.
    db.execute("CREATE TABLE comparisons_ended (seq INTEGER PRIMARY KEY, number INT)")
    last = max(db.execute(f"SELECT max(seq) FROM {table}").fetchone()[0] or 0 for table in _FORMAT_1_FACTS)
    db.execute(
        "INSERT INTO comparisons_ended SELECT ? + number, number FROM comparisons GROUP BY number "
        "HAVING max(seq) < (SELECT max(seq) FROM runs_ended AS ended WHERE stopped IS NULL AND NOT "
        "(SELECT plays FROM runs_started AS run WHERE run.seq < ended.seq ORDER BY run.seq DESC))",
        [last],
    )


MIGRATIONS: dict[int, Callable[[sqlite3.Connection], None]] = {2: _to_format_2}
"""By the format that each leads to."""


def migrate(db: sqlite3.Connection) -> None:
    """Brings a session to the current format, with one transaction for each step."""
    for target, step in MIGRATIONS.items():
        if db.execute("PRAGMA user_version").fetchone()[0] < target:
            with db:
                db.execute("BEGIN IMMEDIATE")
                step(db)
                db.execute(f"PRAGMA user_version = {target}")
