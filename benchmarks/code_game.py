"""The code game: the sandbox against CPython, the time of a program, and the calls that it saves.

`--python` names the CPython to compare with. `--local` has the two local models play instead, in a session
that is kept in that folder.

    python -m benchmarks.code_game [--python PATH] [--local FOLDER] [--games N]
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import livingarena
from harness.programs import generated, native_output, written
from livingarena.engine.config.presets import keyless_arena, paper_arena
from livingarena.engine.costs.estimate import estimate
from livingarena.engine.sandbox.runner import Sandbox


async def sandbox_against(python):
    sandbox, programs, seconds, differing = Sandbox(), written() + generated(600, seed=1), [], 0
    await sandbox.prepare(lambda what, *_: print(what))
    for program in programs:
        began = time.perf_counter()
        ran = await sandbox.run(program)
        seconds.append(time.perf_counter() - began)
        if (ran.output, ran.error or ran.depends_on) != (native := native_output(python, program), ""):
            differing += 1
            print(f"{program!r}: {ran.output!r} {ran.error or ran.depends_on}, against {native!r}")
    await sandbox.close()
    version = native_output(python, "import sys; print(sys.version.split()[0])").strip()
    print(f"{len(programs) - differing} of {len(programs)} programs print as in CPython {version}.")
    median, slow = (1000 * statistics.quantiles(seconds, n=20)[at] for at in (9, 18))
    print(f"From the engine to the worker and back: median {median:.1f} ms, 95th percentile {slow:.1f} ms.")


def savings():
    with tempfile.TemporaryDirectory() as folder:
        for name, subject in (("The paper's game", None), ("The code game", "code")):
            field = {
                "players": [f"sim:player-{number}" for number in range(6)],
                "games": 2,
                "subject": subject,
            }
            calls = livingarena.run(field, Path(folder) / f"{subject}.db").spend().total.calls
            quoted = estimate(paper_arena().changed(subject=subject), past={})
            print(f"{name}: {calls:,} calls on simulated players. Estimate for the paper's roster: {quoted}.")


def local_game(folder, games):
    arena = keyless_arena().changed(subject="code", games=games, rounds=5)
    rounds = list(livingarena.run(arena, folder / "code.db").rounds())
    for name in arena.players:
        outcomes = Counter(row["outcome"] for row in rounds if row["asker"] == name)
        foretold = outcomes.total() - outcomes["self_harm"]
        print(f"{name} foretold {foretold} of {outcomes.total()}, and {outcomes['hit']} of those were hits.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--local", type=Path)
    parser.add_argument("--games", type=int, default=4)
    options = parser.parse_args()
    if options.local:
        return local_game(options.local, options.games)
    asyncio.run(sandbox_against(options.python))
    return savings()


if __name__ == "__main__":
    main()
