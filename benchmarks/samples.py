"""Sessions of simulated players for the speed benchmarks. Each is played once, and then reused."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import livingarena
from harness.paper_like import paper_like_arena
from livingarena.engine.operations.status import summarise
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run

FOLDER = Path(os.environ.get("LIVINGARENA_SAMPLES") or Path(tempfile.gettempdir()) / "livingarena-samples")
SIZES = {
    "r20": {"players": 2, "games": 1},
    "r3600": {"players": 10, "games": 4},
    "r36000": {"players": 10, "games": 40},
    "p50": {"players": 50, "games": 1},
}
"""The sample sessions, named by their number of rounds, except `p50`: 50 players and 24,500 rounds."""
BANKS = {"bank": (10, True), "nights": (90, False)}
"""For each sample bank, its number of comparisons, and whether those answer every question."""


def sample(name: str) -> Path:
    path = FOLDER / f"{name}.db"
    if not path.exists() or summarise(path).state != "finished":
        print(f"Playing the sample {name}", file=sys.stderr)
        arena = paper_like_arena(7, matches_at_once=200, **SIZES[name])
        Run(path, tournament, arena).start().result()
    return path


def adder(misses: int):
    """Returns a bot that gets `misses` sums in a hundred wrong."""

    def answer(question: str) -> str:
        number = int("".join(filter(str.isdigit, question)) or 0)
        return f"It is {'unknown' if number % 100 < misses else number + 7}, I think."

    return answer


def bank_sample(name: str) -> Path:
    """Returns a session of 5,000 imported questions in 20 dimensions, two answerers, and its comparisons."""
    if not (path := FOLDER / f"{name}.db").exists():
        print(f"Playing the sample {name}", file=sys.stderr)
        nights, every = BANKS[name]
        with tempfile.TemporaryDirectory() as folder:
            rows = (f"What is {n} plus seven?,{n + 7},Topic {n // 250}\n" for n in range(5000))
            (questions := Path(folder, "bank.csv")).write_text("question,gold,topic\n" + "".join(rows))
            bots = {"a": adder(10), "b": adder(20)}
            arena = {"questions": questions, "answerers": list(bots), "judges": ["sim:judge"], "models": bots}
            results = livingarena.run(arena, Path(folder, "bank.db"))
            for night in range(nights):
                results.compare("a", f"night-{night}", {f"night-{night}": adder(8 + night % 10)}, all=every)
            FOLDER.mkdir(parents=True, exist_ok=True)
            shutil.copy(results.path, path)
    return path
