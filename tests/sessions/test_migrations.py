import hashlib
import json
import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

import livingarena
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations import status
from livingarena.engine.operations.jobs import plan_resume
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import (
    BlindLabelGiven,
    ComparisonBegun,
    ComparisonEnded,
    ComparisonNoted,
    ComparisonPlanned,
    ComparisonSummarised,
    ConflictFound,
    DocumentsRead,
    ModelNoted,
    ModelRetired,
    PanelSeated,
    PassagesDealt,
    ProgramRun,
    PromptChanged,
    QuestionFiled,
    RoundScored,
    SampleBegun,
)
from livingarena.engine.rules.hunt_facts import GameAimed, HuntBegun, PatternsDescribed
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions import migrations
from livingarena.engine.sessions.file import writer_lock
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import save_review
from livingarena.engine.sessions.schema import FORMAT, TABLES
from livingarena.engine.sessions.writer import Writer
from tests.scripted import Script, arena
from tests.sessions.processes import contents, killed_format_1, python, unprivileged, write_and_die


@pytest.fixture
def path(tmp_path):
    (tmp_path / "old").mkdir()
    return killed_format_1(tmp_path / "old")


def sql(path, query):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(query).fetchall()


def every_fact(path):
    with Session(path) as session:
        return {kind: session.facts(kind) for kind in TABLES}


def migrate(path):
    with Writer(path) as writer:
        writer.write()


def add_note(db, note):
    """As the first release would, which knows nothing of facts that a reader derives."""
    tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%(seq %'")]
    last = max(db.execute(f"SELECT max(seq) FROM {name}").fetchone()[0] for name in tables)
    db.execute("INSERT INTO notes VALUES (?, 'owl', 'panel', ?)", [last + 1, note])


def test_format_1_reads_as_its_release_read_it_and_is_not_changed(path, tmp_path):
    before = contents(path)
    results = livingarena.open_session(path)
    kept = ("question", "gold", "response", "validation", "grading", "outcome")
    kept += ("asker_points", "answerer_points", "review")
    rounds = json.dumps([[each[name] for name in kept] for each in results.rounds()])
    assert hashlib.sha256(rounds.encode()).hexdigest().startswith("ddcad6f2a71374fe")
    elo = {row.name: round(row.elo) for row in results.standings().players if row.elo}
    assert elo == {"ant": 1487, "bee": 1515, "cat": 1498}
    assert (results.spend().total.calls, round(results.spend().total.usd, 2)) == (309, 1.77)
    results.report(tmp_path / "report.html")
    assert status.summarise(path).state == "unfinished"
    assert {kind for kind, facts in every_fact(path).items() if not facts} == {
        *(HuntBegun, GameAimed, PatternsDescribed),
        *(PassagesDealt, ConflictFound, ProgramRun, QuestionFiled, ModelRetired),
        *(PanelSeated, DocumentsRead, PromptChanged, ComparisonNoted, SampleBegun),
        *(ComparisonBegun, ComparisonSummarised, BlindLabelGiven),
    }
    assert contents(path) == before


def test_migrating_changes_no_fact_and_gives_the_tables_of_a_new_session(path, tmp_path):
    def layout(path):
        return {
            (kind, name, table): sql(path, f"PRAGMA {kind}_xinfo({name})")
            for kind, name, table in sql(path, "SELECT type, name, tbl_name FROM sqlite_master")
        }

    before = every_fact(path)
    migrate(path)
    assert sql(path, "PRAGMA user_version") == [(FORMAT,)]
    assert every_fact(path) == before
    assert all(each.fingerprint for each in before[RoundScored])
    Script().play(tmp_path / "new.db", arena(rounds=1))
    assert layout(path) == layout(tmp_path / "new.db")


def test_an_interrupted_comparison_is_not_ended_by_the_runs_that_followed_it(path):
    facts = every_fact(path)
    assert [(each.number, each.candidate) for each in facts[ComparisonPlanned]] == [(1, "slow"), (2, "new")]
    assert [each.number for each in facts[ComparisonEnded]] == [2]


def test_format_1_resumes_and_pays_for_no_reply_twice(path):
    before = every_fact(path)[RoundScored]
    plan_resume(path).run().start().result()
    after = every_fact(path)[RoundScored]
    assert after[: len(before)] == before and len(after) > len(before)
    place = "game, match, round, attempt, purpose, subject, seat, ask"
    assert not sql(
        path, f"SELECT 1 FROM calls WHERE ending = 'complete' GROUP BY {place} HAVING count(*) > 1"
    )


def test_a_refused_command_leaves_the_old_format(path):
    before = contents(path)
    with pytest.raises(ArenaError, match="not been scored"):
        save_review(path, RoundKey(99, 1, 1), "wrong")
    with pytest.raises(ArenaError, match="differs"):
        Run(path, tournament, arena())
    assert contents(path) == before


def test_an_error_in_a_migration_leaves_the_old_format(path, monkeypatch):
    before = every_fact(path)
    with monkeypatch.context() as patch, pytest.raises(ArenaError):
        patch.setattr(migrations, "stamp", lambda db: db.execute("SELECT no_such_column"))
        migrate(path)
    assert sql(path, "PRAGMA user_version") == [(1,)] and every_fact(path) == before


def test_a_kill_in_a_migration_leaves_the_old_format(path):
    before = every_fact(path)
    code = """
import os, pathlib, sys
from livingarena.engine.sessions import migrations, writer
migrations.stamp = lambda db: os._exit(9)
writer.Writer(pathlib.Path(sys.argv[1])).write()
"""
    assert python(code, path).returncode == 9
    assert every_fact(path) == before and sql(path, "PRAGMA user_version") == [(1,)]


def test_a_reader_follows_the_old_release_and_then_the_migration(path):
    with Session(path) as session:
        seen = session.last_seq()
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            add_note(db, "old")
            assert [each.note for each in session.events(seen)] == ["old"]
        seen = session.last_seq()
        write_and_die(path, "newer", notes=1)
        assert [type(each) for each in session.events(seen)] == [ComparisonEnded, ModelNoted]


def test_an_old_session_keeps_its_key_for_resuming_and_shows_it_nowhere(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path))
    url = "http://127.0.0.1:9/sk-abc123def456/v1"
    table = json.dumps({"guest": {"provider": "openai-compatible", "model": "guest", "base_url": url}})
    sql(path, f"UPDATE runs_started SET arena = json_set(arena, '$.models', json('{table}'))")
    sql(path, f"UPDATE runs_ended SET stopped = 'guest cannot be reached at {url}.'")
    for _ in range(2):
        with Session(path) as session:
            assert session.arena.spec("guest").url == url
            assert session.last_run()[1].stopped.startswith(
                "guest cannot be reached at http://127.0.0.1:9/[key-"
            )
        migrate(path)


_READ = """
import pathlib, sys
from livingarena.engine.operations import status
from livingarena.engine.sessions import reader, writer
path = pathlib.Path(sys.argv[1])
with reader.Session(path) as session:
    print(len(session.events(0)), status.summarise(path).state)
try:
    with writer.Writer(path) as writing:
        writing.write()
except status.ArenaError as error:
    print(error)
"""


@pytest.mark.parametrize("folder_mode", [0o555, 0o755], ids=["folder", "file"])
@pytest.mark.parametrize("state", ["at rest", "killed", "killed, no index", "log folded", "live", "migrated"])
def test_a_session_is_read_with_no_right_to_write(path, state, folder_mode):
    if state == "migrated":
        write_and_die(path)
    with Session(shutil.copytree(path.parent, path.parent.with_name("copy")) / path.name) as session:
        count = len(session.events(0))
    with ExitStack() as stack:
        if state in ("at rest", "log folded"):
            sql(path, "PRAGMA journal_mode = DELETE" if state == "at rest" else "PRAGMA wal_checkpoint")
        elif state == "killed":
            Session(path).close()
        elif state == "migrated":
            Path(f"{path}-shm").unlink()
        before = contents(path)
        if state == "live":
            stack.enter_context(writer_lock(path))
            add_note(stack.enter_context(closing(sqlite3.connect(path, isolation_level=None))), "live")
            count += 1
        for part in path.parent.iterdir():
            part.chmod(0o444)
        path.parent.chmod(folder_mode)
        stack.callback(path.parent.chmod, 0o755)
        ran = unprivileged(_READ, path)
        assert ran.stdout.startswith(f"{count} {'running' if state == 'live' else 'unfinished'}\n"), ran
        assert "Cannot write" in ran.stdout
        assert state == "live" or contents(path) == before
