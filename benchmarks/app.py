"""How quick the app is, through a real pseudo-terminal of 120x40. It needs a POSIX system.

Each figure is the wall time from starting the process, or writing a key, until the text that shows the
result has been read from the terminal. Beside it is the CPU time of all the app's threads (on Linux), which
a busy machine changes less. Bytecode is compiled by a start that is not counted.

- First frame: `livingarena-tui`, and `livingarena-tui demo` until its scoreboard shows.
- Opening: from Enter among the saved sessions until the story tab shows the count of rounds; and likewise
  from the start of the process for `livingarena-tui replay SAMPLE`.
- Seeking: a tenth of the session at a time, 0.2 to 0.8 s apart, so that some seeks meet the intervals being
  worked out, until the timeline, the table and the round are drawn for the new moment.
- Keys under load: 1,100 matches with one judge, so one call each, through the openai SDK to a mock server in
  another process. Each reply streams in 200 chunks, 20 a second. The keys move the cursor, sort, change
  how the round is shown, and go round all seven tabs, which lays the whole screen out anew.
  The calls in flight are read from the Models tab. The default number of laps lasts a few minutes,
  and every garbage collection is timed.
"""

import argparse
import codecs
import fcntl
import gc
import itertools
import os
import pty
import random
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import tomli_w

_APP = "from livingarena.tui.main import main; main()"
_APP_TIMING_COLLECTIONS = f"from benchmarks.app import log_collections; log_collections(); {_APP}"
_WITHOUT_PRIORITY = "from livingarena.engine import ui_priority; ui_priority.LONGEST_CLAIM = 0; "
_ESCAPES = re.compile(r"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")
_LAP = (
    ("r", " raw ─"),
    ("p", "raw · playing along"),
    ("r", "─ playing along ─"),
    ("p", "╰─{40,}╯"),
    ("S", "#▼"),
    ("S", "#▲"),
    ("]", "Set aside"),
    ("j", "▌[ ▲▼]*[–…\\d]+ +model"),
    ("k", "▌[ ▲▼]*[–…\\d]+ +model"),
    ("]", r"  round \d+ "),
    *[("j", r"▌[ ▶]+\d+\.\d")] * 4,
    ("]", "─ Head to head"),
    *[("j", r"\[[·\d ]")] * 2,
    *[("k", r"\[[·\d ]")] * 2,
    ("]", "─ Elo by game"),
    ("]", r"([\d,]+) in flight"),
    ("]", "Tokens in"),
    ("]", r" asks ─"),
)
_seeds = itertools.count()


class Terminal:
    def __init__(self, process, screen):
        self.process, self.screen = process, screen
        self.decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def cpu(self):
        """The CPU seconds of all the app's threads."""
        if sys.platform != "linux":
            return float("nan")
        # Python lacks clock_getcpuclockid, and this is the id that Linux gives a process's CPU clock.
        return time.clock_gettime((~self.process.pid << 3) | 2)

    def wait_for(self, pattern, patience=45):
        seen, deadline = "", time.monotonic() + patience
        while not (found := re.search(pattern, _ESCAPES.sub("", seen))):
            if not select.select([self.screen], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError(f"{pattern!r} never showed")
            seen = seen[-4000:] + self.decode(os.read(self.screen, 1 << 16))
        return found

    def idle(self, seconds):
        deadline = time.monotonic() + seconds
        while select.select([self.screen], [], [], max(0, deadline - time.monotonic()))[0]:
            self.decode(os.read(self.screen, 1 << 16))

    def press(self, key, pattern):
        """Presses a key and waits for `pattern`.

        Returns (wall seconds, CPU seconds), and the text that matched.
        """
        began, cpu = time.monotonic(), self.cpu()
        os.write(self.screen, key.encode())
        found = self.wait_for(pattern)
        return (time.monotonic() - began, self.cpu() - cpu), found


@contextmanager
def terminal(code, *arguments, saved=None):
    screen, inside = pty.openpty()
    fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
    with tempfile.TemporaryDirectory() as home:
        if saved:
            Path(home, "sessions").mkdir()
            Path(home, "sessions", saved.name).symlink_to(saved)
        unwanted = ("NO_COLOR", "PYTHONDONTWRITEBYTECODE", "COLUMNS", "LINES")
        env = {name: value for name, value in os.environ.items() if name not in unwanted} | {
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LIVINGARENA_HOME": home,
            "PYTHONPYCACHEPREFIX": str(Path(tempfile.gettempdir()) / "livingarena-bytecode"),
        }
        command = [sys.executable, "-c", code, *arguments]
        root = Path(__file__).parents[1]
        with subprocess.Popen(
            command, stdin=inside, stdout=inside, stderr=inside, env=env, cwd=root
        ) as process:
            os.close(inside)
            try:
                yield Terminal(process, screen)
            finally:
                process.kill()
                os.close(screen)


def starts(times, pattern, *arguments):
    taken = []
    for _ in range(times + 1):
        began = time.monotonic()
        with terminal(_APP, *arguments) as app:
            app.wait_for(pattern)
            taken.append((time.monotonic() - began, app.cpu()))
    return taken[1:]


def opens(path, rounds, times):
    taken = []
    for _ in range(times):
        with terminal(_APP, "replay", saved=path) as app:
            app.wait_for("finished")
            app.idle(0.5)
            taken.append(app.press("\r", f"round {rounds:,}/")[0])
    return taken


def seeks(path, rounds, times):
    taken, rng, at = [], random.Random(0), 10
    with terminal(_APP, "replay", str(path)) as app:
        app.wait_for(f"round {rounds:,}/")
        for _ in range(times):
            app.idle(rng.uniform(0.2, 0.8))
            by = -1 if at == 10 else 1 if at == 1 else rng.choice((-1, 1))
            at += by
            taken.append(app.press(">" if by > 0 else "<", f"round {at * rounds // 10:,}/")[0])
    return taken


def log_collections():
    """Runs in the app. Writes the CPU seconds of each garbage collection to the file that is named first."""
    log, began = Path(sys.argv.pop(1)).open("w", buffering=1, encoding="utf-8"), 0.0  # noqa: SIM115

    def note(phase, info):
        nonlocal began
        if phase == "start":
            began = time.thread_time()
        else:
            print(info["generation"], time.thread_time() - began, file=log)

    gc.callbacks.append(note)


def respond(seen):
    from harness.servers import Say
    from harness.simulated import purpose_of, reply_text

    text = reply_text(
        seen.model, None, purpose_of(seen.system, seen.user), seen.user, next(_seeds), seen.schema
    )
    return Say(text.ljust(400), chunks=200, pause=0.05)


def write_load(path, url, players):
    names = [f"model-{number}" for number in range(players + 1)]
    models = {name: {"provider": "openai-compatible", "model": name, "base_url": url} for name in names}
    games = -(-550 // (players * (players - 1) // 2))
    settings = {"players": names[1:], "judges": names[:1], "games": games, "matches_at_once": 1100}
    path.write_text(tomli_w.dumps(settings | {"models": models}), encoding="utf-8")


def keys_under_load(players, laps, has_priority):
    from harness.servers import in_subprocess

    taken, flying, rng = [], [], random.Random(0)
    with in_subprocess("benchmarks.app:respond") as server, tempfile.TemporaryDirectory() as folder:
        config, log = Path(folder, "load.toml"), Path(folder, "collections.txt")
        write_load(config, server.settings("openai-compatible", "mock")["base_url"], players)
        code = _APP_TIMING_COLLECTIONS if has_priority else _WITHOUT_PRIORITY + _APP_TIMING_COLLECTIONS
        with terminal(code, str(log), "--config", str(config)) as app:
            app.wait_for("Calls +about")
            app.press("s", r"\(enter\)")
            app.press("y", r" asks ─")
            deadline = time.monotonic() + 60 + 20 * laps
            while len(flying) < laps and time.monotonic() < deadline:
                lap, calls = [], 0
                for key, pattern in _LAP:
                    app.idle(rng.uniform(0.1, 0.3))
                    seconds, found = app.press(key, pattern)
                    lap.append((key, seconds))
                    calls = int(found[1].replace(",", "")) if found.groups() else calls
                if calls >= 1000:
                    taken += lap
                    flying.append(calls)
        collections = [line.split() for line in log.read_text(encoding="utf-8").splitlines()]
    if not flying:
        raise SystemExit("There were never 1,000 calls in flight.")
    what = f"Keys, {players} players, {min(flying):,}-{max(flying):,} calls in flight"
    report(what, [seconds for _, seconds in taken], "50")
    report("  of them, changes of tab", [seconds for key, seconds in taken if key == "]"], "")
    full = sum(generation == "2" for generation, _ in collections)
    longest = 1000 * max(float(seconds) for _, seconds in collections)
    print(
        f"  longest of {len(collections):,} garbage collections, {full} of them full: {longest:.0f} ms of CPU"
    )


def report(what, taken, target):
    figures = ""
    for seconds in zip(*taken, strict=True):
        ordered = sorted(1000 * value for value in seconds)
        p99 = ordered[min(len(ordered) - 1, int(0.99 * len(ordered)))]
        figures += f"{statistics.median(ordered):>9.0f}{p99:>7.0f}"
    print(f"{what:<48}{len(taken):>5}{figures}  {target}", flush=True)


def main():
    from benchmarks.samples import sample

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="fewer tries, and a session of 3,600 rounds")
    parser.add_argument("--only", choices=("start", "replay", "keys"))
    parser.add_argument("--players", type=int, help="press keys only with so many players")
    parser.add_argument("--laps", type=int, help="how often to go round the tabs")
    parser.add_argument("--no-priority", action="store_true", help="the engine never waits for the screen")
    options = parser.parse_args()
    times = 2 if options.quick else 5
    print(f"{'Milliseconds':<48}{'n':>5}{'median':>9}{'p99':>7}{'CPU':>9}{'p99':>7}  target")
    if options.only in (None, "start"):
        report("First frame", starts(times, r"\? Help"), "500")
        report("The demo's first game on screen", starts(times, r" asks ─", "demo"), "")
    if options.only in (None, "replay"):
        sizes = {"r3600": (3600, 10)} if options.quick else {"r36000": (36000, 10), "p50": (24500, 50)}
        for name, (rounds, players) in sizes.items():
            path, what = sample(name), f"{rounds:,} rounds, {players} players"
            report(f"Start and open {what}", starts(times, f"round {rounds:,}/", "replay", str(path)), "")
            report(f"Open {what}", opens(path, rounds, times), "1,000")
            report(f"Seek in {what}", seeks(path, rounds, 8 * times), "100")
    if options.only in (None, "keys"):
        fields = (10,) if options.quick else (10, 50)
        for players in (options.players,) if options.players else fields:
            keys_under_load(players, options.laps or (2 if options.quick else 30), not options.no_priority)


if __name__ == "__main__":
    main()
