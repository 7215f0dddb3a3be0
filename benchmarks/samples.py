"""Sessions of simulated players for the speed benchmarks. Each is played once, and then reused."""

import os
import sys
import tempfile
from pathlib import Path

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
"""By rounds, and a field of 50 players, which plays 24,500."""


def sample(name: str) -> Path:
    path = FOLDER / f"{name}.db"
    if not path.exists() or summarise(path).state != "finished":
        print(f"Playing the sample {name}", file=sys.stderr)
        arena = paper_like_arena(7, matches_at_once=200, **SIZES[name])
        Run(path, tournament, arena).start().result()
    return path
