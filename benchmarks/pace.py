"""What each pace saves: `fast` in time for a match, `thrifty` in calls.

The real engine plays the same simulated field, with rates like the paper's, at each pace, on a clock that
skips waits (`harness.virtual`). Calls take assumed, log-normal times, with medians of 20, 15, 15 and 4 s
to ask, validate, answer and grade, and no server has a limit. It fails unless all paces score alike.

    python -m benchmarks.pace [--quick]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

from harness.measures import played, rows
from harness.paper_like import paper_like_arena
from harness.virtual import World


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="90 matches, and not 360")
    games = 1 if parser.parse_args().quick else 4
    print(f"{'Pace':10}{'Seconds a match':>16}{'Speed':>8}{'Calls':>8}{'Share':>8}")
    standard = None
    for pace in ("standard", "fast", "thrifty"):
        with tempfile.TemporaryDirectory() as folder:
            path, world = Path(folder) / "session.db", World()
            world.play(path, paper_like_arena(0, games=games, pace=pace))
            seconds, [(calls,)] = fmean(world.finished.values()), rows(path, "SELECT count(*) FROM calls")
            standard = standard or (seconds, calls, played(path))
            if played(path) != standard[2]:
                raise SystemExit(f"The {pace} pace scored a round differently from the standard pace.")
        print(
            f"{pace:10}{seconds:16.0f}{standard[0] / seconds:7.2f}x{calls:8,}{calls / standard[1]:8.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
