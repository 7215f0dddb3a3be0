"""The command, in a process and a pseudo-terminal of its own."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from livingarena.engine import VERSION
from livingarena.engine.config.files import save_arena
from livingarena.engine.operations.status import list_sessions
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.sessions.library import saved_paths
from livingarena.engine.sessions.reader import Session
from livingarena.tui.main import main, match_arena
from tests.tui.vendors import held_vendor

START = "from livingarena.tui.main import main\nmain()"
# Under nohup the tests inherit an ignored SIGHUP, which the app would respect.
HEAR_HANG_UP = "import signal\nsignal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
posix = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def terminal(*args, code=START):
    """Gives the process, what it has written, and a way to press keys."""
    ours, theirs = os.openpty()
    size = {"COLUMNS": "120", "LINES": "40"}
    command = [sys.executable, "-c", code, *map(str, args)]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | size)
    os.close(theirs)
    written = bytearray()

    def read():
        with suppress(OSError):
            while data := os.read(ours, 65536):
                written.extend(data)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        yield process, written, lambda keys: os.write(ours, keys)
    finally:
        process.kill()
        process.wait()
        reader.join(10)
        os.close(ours)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--config", "none.toml"], "Cannot read"),
        (["--config", "one.toml"], "needs two players"),
        (["match", "sim:a", "sim:a"], "is both"),
        (["match", "sim:a", "opnai:b"], 'Did you mean "openai"?'),
        (["match", "sim:a", "openai:gpt-5.5"], "OPENAI_API_KEY is not set"),
        (["match", "sim:a", "sim:b", "--config", "even.toml"], "is even"),
        (["--config", "friday.db"], "names a session"),
        (["replay", "one.toml"], "one.toml"),
        (["replay", "nothing"], 'no session "nothing"'),
        (["demo"], "needs a terminal"),
    ],
)
def test_bad_input_exits_with_2_before_the_app_starts(tmp_path, monkeypatch, capsys, args, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.toml").write_text('players = ["sim:a"]', encoding="utf-8")
    (tmp_path / "even.toml").write_text('judges = ["sim:x", "sim:y"]', encoding="utf-8")
    monkeypatch.setattr(sys, "argv", ["livingarena-tui", *args])
    with pytest.raises(SystemExit) as ended:
        main()
    assert ended.value.code == 2
    assert words in capsys.readouterr().err
    assert not saved_paths()


def test_the_version_is_printed(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["livingarena-tui", "--version"])
    with pytest.raises(SystemExit):
        main()
    assert VERSION in capsys.readouterr().out


def test_a_match_is_one_game_whatever_tournament_the_file_describes(tmp_path):
    text = 'players = ["sim:x", "sim:y"]\nrounds = 3\nself_play = true\npairing = "adaptive"\nmax_games = 9'
    (tmp_path / "cup.toml").write_text(text, encoding="utf-8")
    arena = match_arena("sim:a", "sim:b", tmp_path / "cup.toml")
    assert (arena.players, arena.total_games, arena.rounds) == (("sim:a", "sim:b"), 1, 3)


@posix
def test_the_first_screen_loads_no_sdk_numpy_prices_or_engine(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    heavy = {"openai", "anthropic", "google.genai", "numpy", "genai_prices", "xllamacpp"}
    heavy |= {f"livingarena.engine.{name}" for name in ("play", "calls", "sessions.reader")}
    code = (
        f"import atexit, sys\natexit.register(lambda: print('loaded', {heavy} & sys.modules.keys()))\n{START}"
    )
    with terminal(code=code) as (process, written, press):
        wait_for(lambda: b"Current models" in written)
        press(b"q")
        assert process.wait(60) == 0
    assert b"loaded set()" in written


@posix
def test_a_finished_match_exits_with_0():
    with terminal("match", "sim:a", "sim:b") as (process, written, press):
        wait_for(lambda: [session.state for session in list_sessions()] == ["finished"])
        press(b"q")
        assert process.wait(60) == 0
    assert str(saved_paths()[0]).encode() in written


@posix
@pytest.mark.parametrize("args", [["match", "sim:a", "sim:b"], ["demo"]])
def test_a_game_whose_session_cannot_be_made_exits_with_2(home, args):
    home.mkdir(exist_ok=True)
    (home / "sessions").touch()
    with terminal(*args) as (process, written, _):
        assert process.wait(60) == 2
        wait_for(lambda: b"Error: Cannot write" in written)


CRASH = """
from livingarena.tui.app import ArenaApp
def fail(app):
    key = "sk-" + "secret"
    raise RuntimeError("a bug")
ArenaApp.action_help = fail
"""


@posix
@pytest.mark.parametrize(("how", "code"), [("SIGTERM", 3), ("SIGHUP", 3), ("crash", 1)])
def test_the_call_in_flight_is_saved_however_the_app_ends(tmp_path, how, code):
    with held_vendor() as (vendor, arena, release):
        save_arena(arena, tmp_path / "held.toml")
        args = ("match", *arena.players, "--config", tmp_path / "held.toml")
        with terminal(*args, code=HEAR_HANG_UP + CRASH + START) as (process, written, press):
            wait_for(lambda: len(vendor.seen) > 1)
            press(b"?") if how == "crash" else process.send_signal(getattr(signal, how))
            wait_for(lambda: b"Letting the calls in flight finish" in written)
            release.set()
            assert process.wait(60) == code
    with Session(saved_paths()[0]) as session:
        assert [call.ending for call in session.facts(CallEnded, "purpose != 'check'")] == ["complete"]
    assert (b"a bug" if how == "crash" else b"livingarena resume") in written
    assert b"sk-secret" not in written
