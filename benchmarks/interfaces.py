"""Wall time and peak memory of each command and API call, on tournaments of four sizes and two banks.

Each command is a new process, start-up included. The API is timed in one process, after one call on the
smallest session has paid for the imports. Every figure is the best of three. It needs POSIX, for `wait4`.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import livingarena
from benchmarks.samples import BANKS, SIZES, bank_sample, sample
from livingarena.cli.output import show_table

COMMANDS = (
    "--help",
    "sessions",
    "standings s",
    "spend s",
    "insights s",
    "review s",
    "export s --format jsonl",
    "export s --format csv",
    "export s --format questions",
    "export s --format failures",
    "trend s",
    "report s -o r.html",
    "report s -o r.md",
    "resume s",
    "compare s --baseline sim:a --candidate sim:b --dry-run",
)
CALLS: dict[str, Callable[[livingarena.Results], object]] = {
    "open_session()": lambda results: livingarena.open_session(results.path),
    ".standings()": livingarena.Results.standings,
    ".insights()": livingarena.Results.insights,
    ".trend()": livingarena.Results.trend,
    ".spend()": livingarena.Results.spend,
    ".rounds(), all": lambda results: sum(1 for _ in results.rounds()),
}


def command(line: str, home: Path) -> tuple[float, float]:
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "livingarena", *line.split()],
        cwd=home,
        env=os.environ | {"LIVINGARENA_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"livingarena {line} failed")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def call(name: str, results: livingarena.Results) -> float:
    began = time.perf_counter()
    CALLS[name](results)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the two small sessions, once")
    quick = parser.parse_args().quick
    sizes, repeats = (list(SIZES)[:2], 1) if quick else (list(SIZES), 3)
    cells: dict[str, list[str]] = {name: [] for name in (*COMMANDS, *CALLS)}
    # A child's peak memory starts from its parent's, so the samples are played in another process, and the
    # API is timed last.
    with ProcessPoolExecutor(1) as apart:
        samples = list(apart.map(sample, sizes))
        if not quick:
            samples += apart.map(bank_sample, BANKS)
    for path in samples:
        with tempfile.TemporaryDirectory() as home:
            (sessions := Path(home, "sessions")).mkdir()
            shutil.copy(path, sessions / "s.db")
            for line in COMMANDS:
                # Resuming a bank would need its Python functions, which a command cannot be given.
                if path.stem in BANKS and line == "resume s":
                    cells[line].append("")
                    continue
                seconds, memory = min(command(line, Path(home)) for _ in range(repeats))
                cells[line].append(f"{seconds:.2f} s, {memory:.0f} MB")
    for name in CALLS:
        call(name, livingarena.open_session(samples[0]))
        for path in samples:
            results = livingarena.open_session(path)
            cells[name].append(f"{min(call(name, results) for _ in range(repeats)):.3f} s")
    show_table(("", *(path.stem for path in samples)), ((name, *row) for name, row in cells.items()))


if __name__ == "__main__":
    main()
