"""A session's file is deleted or replaced: after its run was killed, or while it goes on."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from livingarena.engine.errors import ArenaError
from livingarena.engine.operations import status
from livingarena.engine.operations.jobs import plan_resume
from livingarena.engine.paths import sessions_dir
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import CallEnded, ModelNoted
from livingarena.engine.sessions import library, write_connection
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.writer import Writer
from tests.scripted import Script, arena
from tests.sessions.processes import contents, killed_format_1, write_and_die

# So many notes fill the log once, and it starts over.
MANY = 50


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def path(script, tmp_path):
    script.play(path := tmp_path / "work" / "s.db", arena(rounds=1))
    return path


def noted(path):
    with Session(path) as session:
        session.verify()
        return [each.model for each in session.facts(ModelNoted)]


def note(path, model):
    with Writer(path) as writer:
        writer.write(ModelNoted(model, "panel", ""))


def copy_over(source, path):
    path.write_bytes(source.read_bytes())


def move_over(source, path):
    shutil.copy(source, path.with_name("incoming")).replace(path)


def make_again(source, path):
    path.unlink()
    copy_over(source, path)


@pytest.mark.parametrize("replace", [copy_over, move_over, make_again])
@pytest.mark.parametrize("source", ["at rest", "killed before", "live", "later", "another", "format 1"])
def test_a_stale_log_is_never_applied_and_is_kept(path, script, tmp_path, source, replace):
    other = tmp_path / "other.db"
    if source == "killed before":
        write_and_die(path, "earlier")
    shutil.copy(path, other)
    write_and_die(path, notes=MANY if source == "live" else 3)
    if source == "live":
        other = path.with_name("early.copy")
    elif source == "later":
        shutil.copy(path, other)
        shutil.copy(f"{path}-wal", f"{other}-wal")
        write_and_die(other, "later")
    elif source == "another":
        script.play(other := tmp_path / "another.db", arena(rounds=1))
        write_and_die(other, "another")
    elif source == "format 1":
        other = killed_format_1(tmp_path)
    expected = noted(Path(shutil.copy(other, tmp_path / "alone.db")))

    replace(other, path)
    before = contents(path)
    assert noted(path) == expected and contents(path) == before
    note(path, "next")
    assert noted(path) == [*expected, "next"]
    assert {each.name for each in path.parent.glob("s.db*")} == {"s.db", "s.db-wal.stale-1"}
    assert path.with_name("s.db-wal.stale-1").read_bytes() == before[1]


def test_a_file_in_wal_mode_that_is_put_back_does_not_take_the_log_of_the_run_that_began_on_it(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = WAL")
    kept = path.read_bytes()
    write_and_die(path)
    path.write_bytes(kept)
    assert noted(path) == []


@pytest.mark.parametrize("in_wal_mode", [False, True])
def test_the_log_of_the_first_release_is_not_applied_to_another_file(tmp_path, in_wal_mode):
    path = killed_format_1(tmp_path)
    other = shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path)
    if in_wal_mode:
        with closing(sqlite3.connect(other)) as db:
            db.execute("PRAGMA journal_mode = WAL")
    shutil.copy(other, path)
    note(path, "next")
    assert noted(path) == ["next"]


def test_a_new_session_keeps_the_log_of_a_deleted_one(path, script):
    write_and_die(path)
    log = contents(path)[1]
    path.unlink()
    script.play(path, arena(rounds=1))
    assert noted(path) == [] and path.with_name("s.db-wal.stale-1").read_bytes() == log


@pytest.mark.parametrize("notes", [1, 3, MANY])
@pytest.mark.parametrize("carry", [shutil.copy, shutil.move])
def test_a_killed_runs_own_log_is_applied_wherever_both_files_go(path, tmp_path, notes, carry):
    write_and_die(path, notes=notes)
    for end in ("", "-wal"):
        carry(f"{path}{end}", tmp_path / f"elsewhere.db{end}")
    assert noted(tmp_path / "elsewhere.db") == ["killed"] * notes
    assert list(tmp_path.glob("elsewhere*")) == [tmp_path / "elsewhere.db"]


def test_a_half_written_frame_does_not_make_the_log_fit_an_older_copy(path):
    older = bytearray(path.read_bytes())
    older[18:20] = b"\x02\x02"
    with Session(path) as session:
        [(page,)] = session.rows("SELECT rootpage FROM sqlite_master WHERE name = 'stamp'")
    write_and_die(path)
    log = contents(path)[1]
    first_frame_header, old_page = log[32:56], older[(page - 1) * 4096 : page * 4096]
    Path(f"{path}-wal").write_bytes(log + page.to_bytes(4) + first_frame_header[4:] + old_page)
    path.write_bytes(older)
    assert noted(path) == []


def test_a_rename_takes_along_the_own_log_and_keeps_a_stray_one(path):
    write_and_die(path)
    path.with_name("new.db-wal").write_text("stray")
    assert noted(library.rename_session(path, "new")) == ["killed"] * 3
    assert path.with_name("new.db-wal.stale-1").read_text() == "stray"


def test_a_reader_that_was_open_meanwhile_does_not_fold_the_stale_log_in(path):
    clean = path.read_bytes()
    write_and_die(path)
    with Session(path) as session, Session(path):
        assert len(session.facts(ModelNoted)) == 3
        path.write_bytes(clean)
        assert session.facts(ModelNoted) == []
        note(path, "next")
    assert noted(path) == ["next"]


def test_a_reader_says_so_when_another_session_takes_its_place(path, script, tmp_path):
    script.play(tmp_path / "another.db", arena(rounds=1))
    with Session(path) as session:
        move_over(tmp_path / "another.db", path)
        with pytest.raises(ArenaError, match="replaced while it was open"):
            session.last_seq()


LOSSES = {
    "deleted": lambda source, path: path.unlink(),
    "renamed": lambda source, path: path.rename(path.with_name("renamed.db")),
    "log deleted": lambda source, path: Path(f"{path}-wal").unlink(),
    "folder deleted": lambda source, path: shutil.rmtree(path.parent),
    "copied over": copy_over,
    "moved over": move_over,
}


def play_and_lose(script, path, source, lose):
    """Gives the run's error, and the number of requests that it made."""
    script.seen.clear()
    script.override = lambda *_: lose(source, path) and None if len(script.seen) == 20 else None
    run = Run(path, tournament, arena(rounds=1, games=8, matches_at_once=2, price={"input": 1, "output": 1}))
    with pytest.raises(ArenaError, match="while it was being written") as caught:
        run.supply(script.open_model).start().result()
    assert len(script.seen) <= 25
    return str(caught.value), len(script.seen)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_run_that_loses_its_file_stops_and_keeps_what_it_paid_for(script, tmp_path, loss):
    path, source = tmp_path / "work" / "s.db", tmp_path / "source.db"
    script.play(path, arena(rounds=1, price={"input": 1, "output": 1}))
    shutil.copy(path, source)
    earlier = len(script.seen)
    told, requests = play_and_lose(script, path, source, LOSSES[loss])

    rescued = (sessions_dir() if loss == "folder deleted" else path.parent) / "s-rescued.db"
    assert str(rescued) in told
    with Session(rescued) as session:
        assert len(session.facts(CallEnded, "ending = 'complete'")) == earlier + requests
    if loss.endswith("over"):
        assert contents(path) == [source.read_bytes()]
    plan_resume(rescued).run().start().result()
    assert status.summarise(rescued).finished_games == 8


def test_a_session_too_large_to_rescue_leaves_its_log_and_the_new_file_alone(script, tmp_path, monkeypatch):
    path, source = tmp_path / "s.db", tmp_path / "source.db"
    script.play(source, arena(rounds=1))
    monkeypatch.setattr(write_connection, "_CACHE_BYTES", 10_000)
    told, _ = play_and_lose(script, path, source, copy_over)
    assert "could not be rescued" in told and "s.db-wal.stale-1" in told
    assert contents(path) == [source.read_bytes()] and not list(tmp_path.glob("*rescued*"))
