import shutil
import sqlite3
from contextlib import closing
from dataclasses import fields

import pytest

from livingarena.engine.errors import ArenaError
from livingarena.engine.operations import status
from livingarena.engine.paths import sessions_dir
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import ModelNoted, PanelSeated, RunStarted, SampleBegun
from livingarena.engine.rules.spend import Spend
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions import library
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import save_review
from livingarena.engine.sessions.schema import COLUMNS, TABLES
from livingarena.engine.sessions.searching import search
from livingarena.engine.sessions.writer import Writer
from tests.scripted import Script, arena


@pytest.fixture
def path():
    path = sessions_dir() / "friday #1?.db"
    Script(alpha=["D1 hit Où est [x*] 100%", "D2 veto"]).play(path, arena(rounds=3))
    return path


def test_every_field_of_every_fact_has_a_column():
    for kind, table in TABLES.items():
        assert {each.name for each in fields(kind)} == {
            name for part in table.parts for name in COLUMNS[part]
        }


def test_a_session_gives_back_the_events_of_its_run(tmp_path):
    script = Script(alpha=["D1 hit", "D2 veto"])
    live, spend = [], Spend()
    Run(tmp_path / "s.db", tournament, arena(rounds=3, price={"input": 2, "output": 8})).supply(
        script.open_model
    ).start(live.extend).result()
    for fact in live:
        spend.apply(fact)
    with Session(tmp_path / "s.db") as session:
        opening = session.last_seq() - len(live)
        assert {type(fact) for fact in session.events(0, opening)} <= {RunStarted, PanelSeated, SampleBegun}
        assert session.events(opening) == live
        assert [fact.seq for fact in live] == list(range(opening + 1, session.last_seq() + 1))
        for key, tally in session.spend().tallies.items():
            for name in (each.name for each in fields(tally)):
                assert getattr(tally, name) == pytest.approx(getattr(spend.tallies[key], name))
        assert str(session.cost()) == str(spend.total)
        assert session.spend().total.usd == pytest.approx(44 * (1000 * 2 + 100 * 8) / 1e6)


def test_a_finished_session_is_one_file_that_can_be_copied(path, tmp_path):
    with Session(shutil.copy(path, tmp_path / "copy.db")) as copy, Session(path) as session:
        assert copy.events(0) == session.events(0)


@pytest.mark.parametrize(("text", "found"), [("OÙ EST", 1), ("[x*]", 1), ("%", 1), ("[x?]", 0), ("'; --", 0)])
def test_search_takes_text_as_text_in_any_case(path, text, found):
    with Session(path) as session:
        assert search(session, text) == set([RoundKey(1, 1, 1)] * found)


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (lambda path: path.write_text("players = []\n" * 50), "not a LivingArena session"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not a LivingArena session"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "Upgrade LivingArena"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: run_sql(path, "DROP TABLE rounds"), "damaged"),
        (lambda path: run_sql(path, "DELETE FROM games"), "damaged"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused_and_left_untouched(path, spoil, told):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ArenaError, match=told), Session(path) as session:
        session.ledger()
    with pytest.raises(ArenaError, match=told):
        Run(path, tournament, arena(rounds=3))
    assert path.read_bytes() == before


def test_while_it_is_written_a_session_can_be_read_but_not_changed(path):
    with Writer(path) as writer, Session(path) as session:
        writer.write(session.last_run()[0])
        assert status.summarise(path).state == "running"
        for change in (
            lambda: library.delete_session(path),
            lambda: library.rename_session(path, "other"),
            lambda: save_review(path, RoundKey(1, 1, 1), "correct"),
        ):
            with pytest.raises(ArenaError, match="writing"):
                change()
    assert status.summarise(path).state == "finished"


def test_sessions_are_found_renamed_and_deleted_by_name(path):
    (sessions_dir() / "junk.db").write_text("junk" * 100)
    assert {each.name: each.state for each in status.list_sessions()} == {
        path.stem: "finished",
        "junk": "unreadable",
    }
    for bad in ("junk", "../up", ""):
        with pytest.raises(ArenaError):
            library.rename_session(path, bad)
    renamed = library.rename_session(path, "Montag früh")
    assert library.find_session("Montag früh") == renamed
    with pytest.raises(ArenaError, match='Did you mean "Montag früh"'):
        library.find_session("Montag fruh")
    library.delete_session(renamed)
    assert [each.name for each in sessions_dir().iterdir()] == ["junk.db"]


@pytest.mark.parametrize(
    ("key", "ruling", "told"),
    [
        ((1, 1, 2), "correct", "its question was vetoed"),
        ((1, 1, 1), "undo", "no review"),
        ((7, 1, 1), "wrong", "not been"),
    ],
)
def test_a_review_that_the_rules_forbid_is_refused(path, key, ruling, told):
    with pytest.raises(ArenaError, match=told):
        save_review(path, RoundKey(*key), ruling)


def test_a_reader_that_outlasts_the_writer_leaves_one_plain_file(tmp_path):
    Script().play(path := tmp_path / "s.db", arena(rounds=1))
    writer = Writer(path)
    writer.write(ModelNoted("a", "panel", "first"))
    with Session(path) as session:
        Session(path).close()
        writer.write(ModelNoted("a", "panel", "second"))
        assert len(session.facts(ModelNoted)) == 2 and session.live
        writer.close()
    # The header's byte 18 is 2 while a file needs a log beside it.
    assert path.read_bytes()[18] == 1 and list(tmp_path.glob("s.db*")) == [path]
