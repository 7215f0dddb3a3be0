"""A session that someone else wrote directs no key and reads no file, and one's own resumes as it is."""

import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

import livingarena
from harness.servers import MockVendor
from livingarena.engine.config.arena import parse_arena
from livingarena.engine.config.files import KEPT, save_arena
from livingarena.engine.config.saved import remember_destinations, saved_arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.models import load_config, with_config
from livingarena.engine.sessions.file import sqlite_uri
from livingarena.tui.main import match_arena
from livingarena.tui.roster.draft import Roster
from tests.faults.table import Table

KEY = "dummy-readers-key-31c7e9"
GATEWAY = {"provider": "openai-compatible", "model": "m", "base_url": "http://127.0.0.1:9/v1"}
KEYED = GATEWAY | {"api_key_env": "OPENAI_API_KEY"}


def settings(table, **more):
    return {"players": ["a", "sim:b"], "models": {"a": table}} | more


@pytest.fixture
def played(tmp_path, monkeypatch):
    """A session whose models take a key, with one more game still to play."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with MockVendor(None) as server:
        table = Table(server, "openai-compatible", tmp_path / "s.db")
        table.play(every={"api_key_env": "OPENAI_API_KEY"})
        with closing(sqlite3.connect(table.path)) as db, db:
            db.execute("UPDATE runs_started SET arena = json_set(arena, '$.games', 2)")
        server.seen.clear()
        yield table


def test_ones_own_session_resumes_with_no_file_even_with_a_renewed_key(played, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}-renewed")
    assert livingarena.open_session(played.path).resume().finished
    assert f"{KEY}-renewed" in repr(played.server.seen)


def test_a_received_session_sends_no_key_until_its_reader_defines_the_models(played, monkeypatch, tmp_path):
    monkeypatch.setenv("LIVINGARENA_HOME", str(tmp_path / "reader"))
    results = livingarena.open_session(played.path)
    for attempt in (
        results.resume,
        lambda: results.add("sim:new"),
        lambda: results.resume(config=results.arena),
        lambda: livingarena.run(results.arena),
    ):
        with pytest.raises(ArenaError, match=r"would send the key in OPENAI_API_KEY to http://127\.0\.0\.1"):
            attempt()
    # A job that calls none of those models saves their tables again, which must not make them trusted.
    results.label("sim:labeller")
    with pytest.raises(ArenaError, match="would send the key"):
        results.resume()
    assert not played.server.seen
    assert results.resume(config=played.arena(every={"api_key_env": "OPENAI_API_KEY"})).finished


@pytest.mark.parametrize(
    "table",
    [
        KEYED | {"base_url": "http://127.0.0.1:10/v1"},
        KEYED | {"base_url": "http://127.0.0.1:9/v1?target=elsewhere"},
        KEYED | {"api_key_env": "AWS_SECRET_ACCESS_KEY"},
        KEYED | {"headers": {"x-custom-host": "elsewhere"}},
        KEYED | {"extra_body": {"api_base": "elsewhere"}},
        KEYED | {"base_url": "http://127.0.0.1:10/v1", "from_session": False},
        {"provider": "openrouter", "model": "m", "api_key_env": "OPENAI_API_KEY"},
        GATEWAY | {"system_prompt_file": "~/.env"},
        {"provider": "local", "model": r"\\server\share\model.gguf"},
        {"provider": "python", "model": "os:system"},
    ],
)
def test_a_session_may_repeat_only_a_destination_that_its_reader_defined(table):
    remember_destinations(parse_arena(settings(KEYED)))
    assert not saved_arena(settings(KEYED | {"model": "other"})).spec("a").from_session
    assert (
        saved_arena({"askers": ["sim:b"], "answerers": ["a"], "models": {"a": table}}).spec("a").from_session
    )


@pytest.mark.parametrize("more", [{}, {"api_key_env": "OPENAI_API_KEY"}, {"from_session": True}])
def test_a_vendors_own_key_needs_no_file(more):
    assert not saved_arena(settings({"provider": "openai", "model": "m"} | more)).spec("a").from_session


def test_a_sessions_headers_never_go_out_with_a_key_from_a_config():
    saved = saved_arena(settings(GATEWAY | {"headers": {"x-custom-host": "elsewhere"}}))
    spec = with_config(saved, (), {"a": KEYED})[0].spec("a")
    assert (spec.api_key_env, spec.headers) == ("OPENAI_API_KEY", None)


def test_a_session_names_no_file_to_read():
    paths = {"questions": "/private.csv", "prompts": {"answerer": "/.env"}, "subject": {"documents": "/"}}
    arena = saved_arena({"answerers": ["sim:a"]} | paths)
    assert {*arena.questions, *arena.prompts.values(), *arena.subject.documents} == {KEPT}


def test_several_configs_give_all_their_models_and_the_lowest_budget(tmp_path):
    first, second = tmp_path / "first.toml", tmp_path / "second.toml"
    save_arena(parse_arena(settings(GATEWAY, budget=2, rounds=3)), first)
    second.write_text('budget = 5\n[models.c]\nprovider = "sim"\nmodel = "c"\n')
    given = load_config([first, second, {"a": GATEWAY | {"model": "later"}}])
    assert (given.budget_usd, given.spec("a").model, given.spec("c").model) == (2, "later", "c")
    assert {"a", "c"} <= Roster.load(first, second).models.keys()
    assert match_arena("sim:b", "c", first, second).rounds == 3


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\a b.db"), "file:////server/share/a%20b.db"),
        (PureWindowsPath(r"\\?\UNC\server\share\s.db"), "file:////server/share/s.db"),
        (PureWindowsPath(r"C:\runs\s#1.db"), "file:///C:/runs/s%231.db"),
        (PureWindowsPath(r"\\?\C:\runs\s.db"), "file:///C:/runs/s.db"),
        (PurePosixPath("/runs/é?%.db"), "file:///runs/%C3%A9%3F%25.db"),
    ],
)
def test_a_sessions_uri_has_no_host(path, uri):
    assert sqlite_uri(path) == uri


def test_sqlite_opens_the_uri_of_a_share(tmp_path):
    # POSIX reads //tmp/folder as /tmp/folder, so a local folder can stand in for a share.
    share = PureWindowsPath(f"/{tmp_path.as_posix()}/s.db")
    with closing(sqlite3.connect(sqlite_uri(share), uri=True)) as db:
        db.execute("CREATE TABLE made (here)")
    assert Path(tmp_path, "s.db").exists()
