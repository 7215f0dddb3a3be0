"""A field of 200 simulated players under adaptive pairing, for 700 games' worth of work.

It gives the time of each choice of work, the wait after a stop in the middle of one, and `standings`.
Replies are instant, so a choice competes for the interpreter with the games in play.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

from benchmarks.interfaces import command
from harness.paper_like import paper_like_arena
from livingarena.engine.operations.jobs import plan_tournament
from livingarena.engine.play.jobs.adaptive_choice import Chooser


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="has no effect")
    parser.parse_args()
    choose, choosing, seconds = Chooser.choose, threading.Event(), []

    def timed(*arguments):
        began, cpu = time.perf_counter(), time.thread_time()
        choosing.set()
        choice = choose(*arguments)
        seconds.append((time.perf_counter() - began, time.thread_time() - cpu))
        return choice

    with tempfile.TemporaryDirectory() as folder, patch.object(Chooser, "choose", timed):
        path, waits = Path(folder, "s.db"), []
        plan_tournament(
            paper_like_arena(7, players=200, pairing="adaptive", max_games=700), path
        ).run().start().result()
        for kind, times in zip(("wall", "CPU"), zip(*seconds, strict=True), strict=True):
            median = statistics.median(times)
            print(f"{len(times)} choices, {kind}: median {median:.1f} s, slowest {max(times):.1f} s")
        print("standings: {:.1f} s, {:.0f} MB".format(*apart(path)))
        for delay in (0.1, 0.6, 1.1, 1.6, 2.1):
            choosing.clear()
            run = (
                plan_tournament(paper_like_arena(7, players=200, pairing="adaptive", max_games=900), path)
                .run()
                .start()
            )
            choosing.wait()
            time.sleep(delay)
            began = time.perf_counter()
            run.stop()
            run.result()
            waits.append(time.perf_counter() - began)
        print(f"A stop during a choice takes {min(waits):.1f} to {max(waits):.1f} s")


def apart(path):
    """Times `standings` from a small new process, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return min(pool.submit(command, f"standings {path}", path.parent).result() for _ in range(3))


if __name__ == "__main__":
    main()
