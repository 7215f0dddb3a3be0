"""A bot that is named by its file runs as it would as a script, in a process of its own."""

import asyncio
import hashlib
import os
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path
from textwrap import dedent

import pytest

from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import Request
from tests.providers.calls import call, opened

posix = pytest.mark.skipif(sys.platform == "win32", reason="It needs signals and process groups.")
WITH_A_CHILD = """
import os, socket, subprocess, sys, time

# The test sees this connection close once the bot and its child have both ended.
line = socket.create_connection(("127.0.0.1", {port}))
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], pass_fds=[line.fileno()])

def answer(question):
    line.send(b"!")
    if question == "hang":
        time.sleep(60)
    return os._exit(1) if question == "crash" else "fine"
"""


def write(path, source):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(dedent(source), encoding="utf-8")


def bot(source, path="bot.py", **settings):
    write(path, source)
    return opened({"provider": "python", "model": f"{Path(path).resolve()}:answer"} | settings)


async def ask(model, question=""):
    return await call(model, Request("answer", "", question, 100))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        yield server


def accepted(listener):
    line = listener.accept()[0]
    line.settimeout(30)
    return line


async def test_two_versions_each_import_the_module_beside_them():
    source = "import retrieval\ndef answer(question): return retrieval.VERSION"
    write("v1/retrieval.py", "VERSION = 'one'")
    write("v2/retrieval.py", "VERSION = 'two'")
    async with bot(source, "v1/bot.py") as first, bot(source, "v2/bot.py") as second:
        assert [(await ask(model)).text for model in (first, second)] == ["one", "two"]


async def test_a_bot_may_do_what_scripts_do(capsys, tmp_path):
    write("data.txt", "from a file")
    source = """
        import argparse, asyncio, atexit, os, pickle, signal, sqlite3
        argparse.ArgumentParser().parse_args()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        data, index = open("data.txt").read(), sqlite3.connect(":memory:")
        atexit.register(print, "goodbye")
        os.chdir("src")

        class Entry: ...
        assert pickle.loads(b"c__main__\\nEntry\\n.") is Entry

        def answer(question):
            print("thinking of 中", end="")
            os.write(1, b'{"call": 1}\\n')
            asyncio.run(asyncio.sleep(0))
            return index.execute("select ?", [data]).fetchone()[0]

        if __name__ == "__main__":
            raise SystemExit
    """
    async with bot(source, "src/bot.py") as model:
        assert (await ask(model)).text == "from a file"
    printed = capsys.readouterr()
    assert (printed.out, printed.err) == ("", 'thinking of 中{"call": 1}\ngoodbye\n')
    assert Path.cwd() == tmp_path


async def test_a_file_that_is_beside_the_bot_is_pointed_out():
    write("src/index.json", "{}")
    with pytest.raises(ArenaError, match="beside the bot"):
        async with bot("open('index.json')", "src/bot.py"):
            pass


async def test_a_package_is_found_from_the_current_folder():
    write("shop/__init__.py", "")
    write("shop/words.py", "WORD = 'found'")
    write(
        "shop/bot.py", "from . import words\nclass Bot:\n  def ask(self, _): return words.WORD\nbot = Bot()"
    )
    async with opened({"provider": "python", "model": "shop.bot:bot.ask"}) as model:
        assert (await ask(model)).text == "found"
        assert {Path(file).name for file in model.sources} == {"__init__.py", "words.py", "bot.py"}
    assert "shop" not in sys.modules


@pytest.mark.parametrize("kind", ["def", "async def"])
async def test_a_timeout_or_a_crash_costs_one_call_and_a_slow_import_is_no_timeout(kind):
    source = f"""
        import os, sys, time
        time.sleep(1.1)
        {kind} answer(question):
            exec(question)
            return os.getpid()
    """
    async with bot(source, timeout=1) as model:
        first = await ask(model)
        assert "SystemExit" in (await ask(model, "sys.exit(3)")).detail
        assert (await ask(model)).text == first.text != str(os.getpid())
        assert "no answer in 1 s" in (await ask(model, "while True: pass")).detail
        assert "ended with code 9" in (await ask(model, "os._exit(9)")).detail
        assert (await ask(model)).text not in ("", first.text)


@pytest.mark.parametrize(
    ("kind", "pause", "processes"), [("def", "time.sleep", 3), ("async def", "await asyncio.sleep", 1)]
)
async def test_calls_at_once_all_run_on_a_thread_that_loaded_the_bot(kind, pause, processes):
    source = f"""
        import asyncio, glob, os, sqlite3, time
        index = sqlite3.connect(":memory:")
        {kind} answer(question):
            open(question + ".began", "w").close()
            while len(glob.glob("*.began")) < 3:
                {pause}(0.01)
            return index.execute("select ?", [f"{{question}} {{os.getpid()}}"]).fetchone()[0]
    """
    async with bot(source, concurrency=3, timeout=30) as model:
        replies = [reply.text.split() for reply in await asyncio.gather(*map(partial(ask, model), "abc"))]
    assert [question for question, _ in replies] == ["a", "b", "c"]
    assert len({process for _, process in replies}) == processes


async def test_a_bot_that_cannot_be_loaded_twice_is_stopped_and_misses_nothing():
    source = "import os, time\nos.mkdir('lock')\ndef answer(question): time.sleep(0.5); return 'fine'"
    async with bot(source, concurrency=2) as model:
        first, second = await asyncio.gather(ask(model), ask(model))
    assert (first.text, second.ending) == ("fine", "unknown_model") and "concurrency = 1" in second.detail


@posix
@pytest.mark.parametrize("question", ["hang", "crash", "fine"])
async def test_no_child_outlives_the_bot(listener, question):
    async with bot(WITH_A_CHILD.format(port=listener.getsockname()[1]), timeout=1) as model:
        assert (await ask(model, question)).ending == ("complete" if question == "fine" else "failed")
    with accepted(listener) as line:
        assert (line.recv(1), line.recv(1)) == (b"!", b"")


@posix
@pytest.mark.parametrize("question", ["hang", "fine"])
def test_nothing_outlives_a_killed_run(listener, question):
    write("bot.py", WITH_A_CHILD.format(port=listener.getsockname()[1]))
    program = f"""
import asyncio
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.registry import open_model
async def main():
    model = open_model(ModelSpec(provider="python", model="bot.py:answer"))
    await model.prepare(print)
    await model.complete(Request("answer", "", "{question}", 9), print)
    await asyncio.sleep(60)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", program]) as run, accepted(listener) as line:
        assert line.recv(1) == b"!"
        run.kill()
        assert line.recv(1) == b""


async def test_sources_are_the_users_own_files_with_those_imported_later():
    def digests(*files):
        return {
            str(Path(file).resolve()): hashlib.sha256(Path(file).read_bytes()).hexdigest() for file in files
        }

    write("early.py", "import csv, platformdirs")
    write("late.py", "LATE = 1")
    write("unused.py", "")
    async with bot("import early\ndef answer(question):\n  import late\n  exec(question)") as model:
        assert model.sources == digests("bot.py", "early.py")
        await ask(model)
        assert model.sources == digests("bot.py", "early.py", "late.py")
        write("early.py", "EDITED = True")
        await ask(model, "import os; os._exit(1)")
        assert "early.py was edited during the run" in (await ask(model)).detail


def test_a_bot_and_a_candidate_may_come_from_two_configs(command):
    write("bot.py", "def answer(question): return 'Hello.'")
    write("a.toml", 'askers = ["sim:a"]\nanswerers = ["python:bot:answer"]\ngames = 1\nrounds = 2')
    write("b.toml", '[models.new]\nprovider = "python"\nmodel = "bot.py:answer"')
    assert command("run", "a.toml", "--session", "s.db").code == 0
    assert command("add", "s.db", "new", "--config", "b.toml").code == 2
    assert command("add", "s.db", "new", "--config", "b.toml", "--config", "a.toml").code == 0
