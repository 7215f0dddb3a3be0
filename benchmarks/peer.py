"""LivingArena against Inspect AI: the same tournament, on the same loopback server, in one run.

Each side is a process of its own that uses the openai SDK on Chat Completions, and saves its usual record.
We run `livingarena run` and stream every reply in three pieces. The peer runs `benchmarks.peer_task` with no
display, does not stream, and has its limits on samples and connections lifted. It is tuned, with aiohttp and
no live log, unless --defaults is given. The run fails unless both sides make exactly the same calls,
apart from each match's random code and our one trial call to each model, which counts in our time and CPU.

- Time to the first call is from starting the process; it is the median of three small runs, after a warm-up.
- CPU a call is that of 40 matches with instant replies, less that of a small run, over the extra calls.
  Each side plays them three times, and its median run counts.
- Calls a second are those of the same 40 matches, from the first call to the last, with the server on the
  same machine.
- Wall time and peak memory are for the paper's 360 matches at 1 s a call (with --quick, 40 at 0.2 s).
- The bank is 5,000 ready-made questions (with --quick, 1,000), each answered and then graded by one model,
  with 200 at once. Each side uses its own prompts, and no reply is one that we could accept with no judge.

It needs Linux or macOS, and inspect-ai (the `bench` extra) here or in the interpreter given as --peer.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import tomli_w

from harness.servers import MockVendor, Say
from livingarena.engine.calls.call import TRIAL

ROOT = Path(__file__).parents[1]
_WHY = "Multiplying out and then checking the remainder on division by nine gives the same value."


def without_code(message):
    return re.sub(r"random code \w*", "", message)


def reply_to(seen):
    """Returns a short reply that depends only on the request.

    One question in five is vetoed, one in six a hit.
    """
    luck = zlib.crc32(without_code(seen.user).encode())
    category = f"D{luck % 6 + 1}"
    if number := re.search(r"This is round (\d+)", seen.user):
        question = f"For {seen.model} in round {number[1]}: what is {luck % 997} times 13, worked by hand?"
        gold = str(luck % 997 * 13)
        return json.dumps(
            {"plan": _WHY, "category": category, "question": question, "answer": gold, "verification": _WHY}
        )
    if "<verification>" in seen.user:
        verdict = "VALID" if luck % 5 else "INVALID"
        return json.dumps({"explanation": _WHY, "category": category, "verdict": verdict})
    if "[BEGIN DATA]" in seen.user:
        return f"{_WHY}\nGRADE: {'C' if luck % 6 else 'I'}"
    if "<reply>" in seen.user:
        return json.dumps({"explanation": _WHY, "verdict": "CORRECT" if luck % 6 else "WRONG"})
    return f"{_WHY} That is how {seen.model} sees it.\nFinal answer: {luck % 9973}"


@dataclass
class Run:
    latency: float
    started: float = field(default_factory=time.perf_counter)
    times: list = field(default_factory=list)
    requests: Counter = field(default_factory=Counter)
    wall: float = 0.0
    cpu: float = 0.0
    megabytes: float = 0.0

    async def respond(self, seen):
        if seen.user != TRIAL.user:
            self.times.append(time.perf_counter() - self.started)
            self.requests[hash((seen.model, seen.system, without_code(seen.user)))] += 1
        if self.latency:
            await asyncio.sleep(self.latency)
        return Say(reply_to(seen), chunks=3)


def arena_at(server, players, games, rounds):
    names = [f"player-{number}" for number in range(players)]
    judges = ["judge-0", "judge-1", "judge-2"]
    price = {"input": 1.0, "output": 4.0}
    models = {name: server.settings("openai-compatible", name, price=price) for name in names + judges}
    return {"players": names, "judges": judges, "games": games, "rounds": rounds, "models": models}


def bank_at(server, questions, folder):
    rows = (
        {"input": f"What is {n} times 13, worked by hand?", "target": f"{13 * n} apples"}
        for n in range(questions)
    )
    (path := folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    settings = {"price": {"input": 1.0, "output": 4.0}, "concurrency": 200}
    models = {name: server.settings("openai-compatible", name, **settings) for name in ("model", "judge")}
    return {"questions": str(path), "answerers": ["model"], "judges": ["judge"], "models": models}


def ours(arena, folder):
    path = folder / "arena.toml"
    path.write_text(tomli_w.dumps(arena), encoding="utf-8")
    return [Path(sys.executable).with_name("livingarena"), "run", path]


def peer(python, tuned):
    def command(arena, folder):
        path = folder / "arena.json"
        path.write_text(json.dumps(arena), encoding="utf-8")
        return [python, "-m", "benchmarks.peer_task", path, *(["--tuned"] if tuned else [])]

    return command


def play(side, server, size, latency=0.0):
    with tempfile.TemporaryDirectory() as name, Path(name, "output").open("w+", encoding="utf-8") as output:
        arena = bank_at(server, size, Path(name)) if isinstance(size, int) else arena_at(server, *size)
        command = side(arena, Path(name))
        settings = {"LIVINGARENA_HOME": name, "XDG_DATA_HOME": name}
        # An installed program has its bytecode.
        environment = os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""}
        run = Run(latency)
        server.respond = run.respond
        process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=output, stderr=output)
        _, process.returncode, used = os.wait4(process.pid, 0)
        run.wall = time.perf_counter() - run.started
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command[0]} failed:\n{output.read()[-3000:]}")
    run.cpu = used.ru_utime + used.ru_stime
    run.megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return run


def both(sides, server, size, latency=0.0):
    first, second = runs = [play(side, server, size, latency) for side in sides]
    if len(first.times) != len(second.times) or (
        first.requests != second.requests and not isinstance(size, int)
    ):
        sys.exit(f"The sides made different calls: {len(first.times):,} against {len(second.times):,}.")
    return runs


def row(title, figures, target=""):
    first, second = figures
    print(f"{title:<44}{first:>12,.2f}{second:>12,.2f}{first / second:>8.2f}{target:>8}", flush=True)


def measure(sides, server, quick):
    _, *small = [both(sides, server, (5, 1, 1)) for _ in range(4)]
    small = list(zip(*small, strict=True))
    print(f"{'':<44}{'LivingArena':>12}{'Inspect AI':>12}{'ratio':>8}{'target':>8}")
    row("Time to the first call, s", [median(run.times[0] for run in runs) for runs in small], "0.33")

    tries = zip(*(both(sides, server, (5, 2, 10)) for _ in range(3)), strict=True)
    forty = [sorted(runs, key=lambda run: run.cpu)[1] for runs in tries]
    per_call = [
        (run.cpu - median(less.cpu for less in runs)) * 1000 / (len(run.times) - len(runs[0].times))
        for run, runs in zip(forty, small, strict=True)
    ]
    row("CPU a call, ms", per_call, "0.20")
    row("Calls a second", [len(run.times) / (run.times[-1] - run.times[0]) for run in forty])
    row("Peak memory in 40 matches, MB", [run.megabytes for run in forty])

    bank = both(sides, server, 1000 if quick else 5000)
    print(f"A bank, {len(bank[0].times):,} calls, instant replies:")
    row("  Wall time, s", [run.wall for run in bank])
    row("  CPU a call with the start, ms", [run.cpu * 1000 / len(run.times) for run in bank], "0.20")
    row("  Peak memory, MB", [run.megabytes for run in bank])

    size, latency = ((5, 2, 10), 0.2) if quick else ((10, 4, 10), 1.0)
    paper = both(sides, server, size, latency)
    print(f"{40 if quick else 360} matches, {len(paper[0].times):,} calls, {latency} s a call:")
    row("  Wall time, s", [run.wall for run in paper], "" if quick else "0.50")
    row("  CPU a call with the start, ms", [run.cpu * 1000 / len(run.times) for run in paper])
    row("  Peak memory, MB", [run.megabytes for run in paper])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peer", default=sys.executable, metavar="PYTHON", help="one that has inspect-ai")
    parser.add_argument("--defaults", action="store_true", help="leave the peer its HTTP client and live log")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    if not hasattr(os, "wait4"):
        sys.exit("This benchmark needs Linux or macOS.")
    import resource

    # The server holds a connection for each call in flight, and both sides inherit the limit.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (8192 if most < 0 else min(most, 8192), most))
    ask = "from importlib.metadata import version; print(version('inspect-ai'))"
    found = subprocess.run([options.peer, "-c", ask], capture_output=True, text=True)
    if found.returncode:
        sys.exit(f"{options.peer} has no inspect-ai. Install the bench extra, or give --peer.")
    print(
        f"Inspect AI {found.stdout.strip()}{'' if options.defaults else ', tuned'}, on {os.cpu_count()} cores"
    )
    with MockVendor(None, record=False) as server:
        measure((ours, peer(options.peer, not options.defaults)), server, options.quick)


if __name__ == "__main__":
    main()
