"""The step from format 1 to format 2. A released step never changes."""

import re
import sqlite3

from livingarena.engine.config.addresses import mask, path_keys
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.sessions.migrations.step import Migration, NewColumn, NewTable, empty_table
from livingarena.engine.sessions.schema import last_seq_query
from livingarena.engine.subjects.paper import PAPER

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


def to_format_2(db: sqlite3.Connection) -> Migration:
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
            empty_table("stamp", "mark BLOB, previous BLOB, latest BLOB"),
            empty_table(
                "passages", "number INTEGER PRIMARY KEY, document TEXT, place TEXT, dimension TEXT, text TEXT"
            ),
            empty_table("deals", f"{_ROUND}, dimension TEXT, passages TEXT, aimed BOOL"),
            empty_table("brought", f"{_ROUND}, dimension TEXT, fingerprint INT, author TEXT"),
            empty_table("programs", f"{_ROUND}, python TEXT, output TEXT, fault TEXT, dimension TEXT"),
            empty_table(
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
    """Changes that mask any key in the saved error messages, since format 1 quoted whole addresses.

    The saved arenas keep their keys, so that the session can still be resumed.
    """
    arenas = " ".join(str(arena) for (arena,) in db.execute("SELECT arena FROM main.runs_started"))
    keys = {key for url in re.findall(r'"base_url":"([^"]+)"', arenas) for key in path_keys(url)}

    def without_keys(text: str) -> str:
        for key in sorted(keys, key=len, reverse=True):
            text = text.replace(key, mask(key))
        return text

    db.create_function("without_keys", 1, lambda text: text and without_keys(text), deterministic=True)
    errors = _FORMAT_1_ERRORS.items() if keys else ()
    return [NewColumn(table, name, None, f"without_keys(old.{name})") for table, name in errors]
