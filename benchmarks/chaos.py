"""The paper's tournament through the three real SDKs, with failing calls, rate limits and kills.

Ten players and three judges are served on the loopback in OpenAI's, Anthropic's and Google's wire formats.
A reply depends only on the model and the prompt. `livingarena run` plays the arena once against a perfect
server. Then it plays it against one that fails 10% of calls in mixed ways and gives each model a cap on calls
at once or on calls a second, and it is killed (SIGKILL) after random numbers of calls. The two sessions must
hold the same rounds and ratings. The server, for its part, counts the replies that it gave for each prompt:
none may go beyond the clean run's but for calls that were in flight at a kill, and the trial calls with which
each resumed run begins. POSIX only.

    python -m benchmarks.chaos [--quick] [--pace PACE] [--seed N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import tomli_w

from harness.chaos import COMMAND, Vendor
from harness.measures import calls_made_again, played, ratings, rows
from harness.servers import MockVendor
from harness.virtual import JUDGES, Bucket, Cap
from livingarena.engine.calls.call import TRIAL

PROVIDERS = ("openai", "anthropic", "google")
MOST_MEGABYTES = 400


def run(config, session, kill_when=lambda: False):
    """Runs the command, killing it once `kill_when()` is true.

    Returns its exit code and peak memory in MB.
    """
    with session.with_suffix(".log").open("ab") as log:
        process = subprocess.Popen([*COMMAND, "run", config, "--session", session], stdout=log, stderr=log)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        if kill_when():
            os.kill(process.pid, 9)
        time.sleep(0.005)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    return process.returncode, ended[2].ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def chaos(folder, players, games, kills, pace, seed):
    """Plays a clean run and a faulty one, and returns the measured figures and the pass or fail checks."""
    names = [f"p{number}" for number in range(1, players + 1)]
    everyone, config = [*names, *JUDGES], folder / "arena.toml"
    clean, broken = folder / "clean.db", folder / "broken.db"
    limits = (lambda: Cap(8, retry_after=1), lambda: Bucket(60, 60), lambda: Cap(20))
    perfect = Vendor(seed)
    faulty = Vendor(seed, 0.1, {name: limits[at % 3]() for at, name in enumerate(everyone)})
    with MockVendor(perfect, models=everyone, record=False) as server:
        more = {"price": {"input": 1, "output": 4}, "timeout": 5}
        models = {name: server.settings(PROVIDERS[at % 3], name, **more) for at, name in enumerate(everyone)}
        arena = {"players": names, "judges": JUDGES, "games": games, "pace": pace, "models": models}
        config.write_text(tomli_w.dumps(arena), encoding="utf-8")
        ends = [run(config, clean)]
        server.respond, server.calls, began = faulty, 0, time.monotonic()
        # No kill falls in the last tenth, since the fast pace does not always make the same number of calls.
        for moment in sorted(faulty.random.sample(range(perfect.served.total() * 9 // 10), kills)):
            due = max(moment, faulty.served.total() + 1)
            ends.append(run(config, broken, lambda due=due: faulty.served.total() >= due))
        ends.append(run(config, broken))
    seconds, memory = time.monotonic() - began, max(megabytes for _, megabytes in ends)
    endings = Counter(dict(rows(broken, "SELECT ending, count(*) FROM calls GROUP BY ending")))
    trials = {hash((name, TRIAL.system, TRIAL.user)) for name in everyone}
    extra = sum(times for key, times in (faulty.served - perfect.served).items() if key not in trials)
    rounds = played(broken)
    figures = {
        "rounds": len(rounds[0]),
        "calls in the clean run": perfect.served.total(),
        "calls with faults": server.calls,
        "failed by the server": faulty.failed,
        "rate limited": endings["rate_limited"],
        "in flight at a kill": endings["lost"],
        "replies beyond the clean run's": extra,
        "peak memory, MB": round(memory),
        "seconds with faults": round(seconds),
    }
    checks = {
        f"killed {kills} times, then finished": [code for code, _ in ends] == [0, *[-9] * kills, 0],
        "the same rounds": rounds == played(clean) and len(rounds[0]) == players * (players - 1) * games * 10,
        "the same ratings": ratings(broken) == ratings(clean),
        "no saved call made again": not calls_made_again(broken),
        "every call is accounted for": endings.total() >= server.calls,
        f"under {MOST_MEGABYTES} MB": memory < MOST_MEGABYTES,
    }
    if pace != "fast":
        checks["extra replies were all in flight at a kill"] = extra <= endings["lost"]
    return figures, checks


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="12 matches and 3 kills")
    parser.add_argument("--pace", default="standard", choices=("standard", "fast", "thrifty"))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    size = (4, 1, 3) if options.quick else (10, 4, 20)
    with tempfile.TemporaryDirectory() as folder:
        figures, checks = chaos(Path(folder), *size, options.pace, options.seed)
        for name, figure in figures.items():
            print(f"{name:44}{figure:>7,}")
        for name, passed in checks.items():
            print(f"{name:44}{'yes' if passed else 'NO':>7}")
        if not all(checks.values()):
            log = (Path(folder) / "broken.log").read_text(encoding="utf-8")
            sys.exit("\n".join(log.splitlines()[-40:]))


if __name__ == "__main__":
    main()
