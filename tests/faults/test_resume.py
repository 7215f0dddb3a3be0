"""A run that is interrupted in any way, and then resumed, ends with the same results as one that is not."""

import asyncio
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
import tomli_w

from harness.chaos import COMMAND, Vendor
from harness.measures import calls_made_again, played, ratings, rows
from harness.servers import MockVendor, Say
from harness.virtual import JUDGES, World, field
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.writer import Writer
from tests.faults.table import until
from tests.faults.worlds import PRICE, interrupt, trouble

PACES = ("standard", "fast", "thrifty")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def snapshot(path, to):
    """Copies a live session to `to`, as a kill at this moment would leave it."""
    with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(to)) as copy:
        live.backup(copy)


@pytest.mark.parametrize("how", ["stop", "abort", "kill"])
@pytest.mark.parametrize("pace", PACES)
def test_a_run_interrupted_many_times_ends_with_the_same_rounds_and_histories(tmp_path, pace, how):
    arena, prompts = field(2, lambda _: PRICE, games=1, rounds=6, pace=pace), {}

    def recorded(meddle):
        def record(model, request, reply):
            assert prompts.setdefault(request.seed, request.user) == request.user
            return meddle(model, request, reply)

        return record

    World(meddle=recorded(trouble(failing=0))).play(clean := tmp_path / "clean.db", arena)
    path, left, world = tmp_path / "broken.db", tmp_path / "left.db", World()
    ends = {"stop": Run.stop, "abort": Run.abort, "kill": lambda run: (snapshot(path, left), run.abort())}
    for runs in range(100):
        interrupt(world, 9 + runs % 7, ends[how], recorded(trouble(runs)))
        stopped = world.play(path, arena).stopped
        if left.exists():
            shutil.move(left, path)
        elif not stopped:
            break
    assert runs > 4 and played(path) == played(clean) and len(played(path)[0]) == 12
    assert not calls_made_again(path) and ratings(path) == ratings(clean)
    [(started, ended, lost)] = rows(
        path,
        "SELECT (SELECT count(*) FROM calls_started), count(*), sum(ending = 'lost' AND usd > 0) FROM calls",
    )
    assert started == ended and bool(lost) == (how != "stop")


def test_a_second_writer_is_refused_readers_are_welcome_and_no_lock_is_left(table):
    table.on("b", "answer", Say(end="stall"))
    run = table.start()
    until(lambda: table.requests("b", "answer"))
    with pytest.raises(ArenaError, match="Another run is writing"):
        Run(table.path, tournament, table.arena())
    with Session(table.path) as session:
        assert session.live and session.ledger().games
    run.abort()
    table.finish()
    assert [file.name for file in table.path.parent.glob("session*")] == ["session.db"]
    assert table.play() == ["correct"]


@pytest.fixture
def disk(monkeypatch):
    """Simulates a full disk: while `disk.full` is true, the session's file cannot grow."""
    insert = Writer.insert

    def limited(writer, facts):
        writer._db.execute(f"PRAGMA max_page_count = {1 if limited.full else 10**9}")
        insert(writer, facts)

    limited.full = False
    monkeypatch.setattr(Writer, "insert", limited)
    return limited


def long_answer(disk):
    def fill(seen):
        disk.full = True
        return "Final answer: " + "long " * 5000

    return fill


def test_a_reply_is_held_in_memory_until_a_full_disk_has_space(table, disk, monkeypatch):
    monkeypatch.setattr("livingarena.engine.calls.journal.PATIENCE", 4.0)
    table.on("b", "answer", long_answer(disk))
    run = table.start()
    until(lambda: "Free some disk space" in "".join(wait.text for wait in run.waiting()))
    disk.full = False
    assert table.finish() == ["correct"] and len(table.requests("b", "answer")) == 1


@pytest.mark.parametrize("freed", [False, True])
def test_a_disk_that_stays_full_stops_the_run_and_a_last_try_saves_what_it_can(table, disk, freed):
    async def last_in_flight(seen):
        while not table.run.stopping:
            await asyncio.sleep(0.005)
        disk.full = not freed
        return "Final answer: right"

    async def fills_the_disk(seen):
        while not table.requests("a", "answer"):
            await asyncio.sleep(0.005)
        return long_answer(disk)(seen)

    table.on("a", "answer", last_in_flight)
    table.on("b", "answer", fills_the_disk)
    assert table.play() == [] and "disk is full" in table.run.stopped.reason
    disk.full = False
    assert table.play() == ["correct"] and not calls_made_again(table.path)
    assert len(table.requests("b", "answer")) == (1 if freed else 2)


class Served:
    """Runs the real command against a mock server that can be told to hold its replies back."""

    def __init__(self, folder, server):
        self.folder, self.server, self.vendor = folder, server, Vendor(0)
        self.hold_after, self.drop = None, False
        server.respond = self._respond
        more = PRICE | {"timeout": 60}
        models = {name: server.settings("openai-compatible", name, **more) for name in ("a", "b", *JUDGES)}
        arena = {"players": ["a", "b"], "judges": JUDGES, "games": 1, "rounds": 8, "models": models}
        (folder / "arena.toml").write_text(tomli_w.dumps(arena), encoding="utf-8")

    async def _respond(self, seen):
        while self.hold_after is not None and self.vendor.served.total() >= self.hold_after:
            await asyncio.sleep(0.005)
            if self.drop:
                return Say("Half", end="cut")
        return await self.vendor(seen)

    @contextmanager
    def run(self, name, hold=None, **options):
        self.hold_after = hold and self.vendor.served.total() + hold
        command = [*COMMAND, "run", "arena.toml", "--session", name]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.folder, **pipes, **options) as process:
            try:
                if hold:
                    until(lambda: self.vendor.served.total() >= self.hold_after and self.server.in_flight)
                yield process
            finally:
                process.kill()
        until(lambda: not self.server.in_flight)


@posix
def test_the_command_survives_two_ctrl_cs_a_kill_a_full_disk_and_a_closed_laptop(tmp_path):
    import resource

    def told(process, words):
        return any(words in line for line in process.stderr)

    def lost():
        with Session(path) as session:
            return session.spend().total.unconfirmed_usd

    path = tmp_path / "broken.db"
    with MockVendor(None, models=("a", "b", *JUDGES)) as server:
        served = Served(tmp_path, server)
        with served.run(path, hold=8) as process:
            process.send_signal(signal.SIGINT)
            assert told(process, "Ctrl-C again")
            served.hold_after = None
            assert told(process, "livingarena resume") and process.wait() == 3
        assert not lost() and rows(path, "SELECT count(*) FROM calls") == [(server.calls,)]

        with served.run(path, hold=8) as process:
            process.send_signal(signal.SIGINT)
            assert told(process, "Ctrl-C again")
            process.send_signal(signal.SIGINT)
            assert process.wait() == 3
        assert (aborted := lost())

        with served.run(path, hold=8) as process:
            process.kill()
        assert lost() > aborted

        if hasattr(resource, "prlimit"):
            with served.run(path, hold=8) as process:
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
                served.hold_after = None
                assert told(process, "Free some disk space") and process.wait() == 3

        with served.run(path, hold=8) as process:
            process.send_signal(signal.SIGSTOP)
            served.drop = True
            until(lambda: not server.in_flight)
            served.hold_after = None
            process.send_signal(signal.SIGCONT)
            assert process.wait() == 0

        with served.run(clean := tmp_path / "clean.db") as process:
            assert process.wait() == 0
    assert played(path) == played(clean) and ratings(path) == ratings(clean) and not calls_made_again(path)
