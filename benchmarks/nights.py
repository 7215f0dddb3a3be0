"""How long `trend`, `compare` and `report` take on a session that has gated a simulated model every night.

The baseline answers the bank, and a few nights are compared, through the real engine. The other nights are
copies of those, made in SQL, each with its own samples. Each time is that of the whole command in a new
process, and the best of three. "compare, first call" ends when a new comparison has graded an answer.

    python -m benchmarks.nights [--quick] [--nights N ...] [--keep FOLDER]
"""

import argparse
import json
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np

from harness.replay import Bank, ReplayedSession
from livingarena.engine.operations.jobs import plan_comparison
from livingarena.engine.sessions.schema import COLUMNS, LAST_SEQ

REAL_NIGHTS, TOPICS = 5, 20
SAMPLE_COLUMNS = ("sample", "baseline_sample", "candidate_sample", "check_sample")
COMMAND = Path(sys.executable).with_name("livingarena")
MODELS = ("--baseline", "old", "--candidate", "new")
FIRST_CALL = """
import os, sys
from pathlib import Path
from livingarena.engine.operations.jobs import plan_comparison
from livingarena.engine.rules.facts import AnswerGraded

def on_facts(facts):
    if any(isinstance(fact, AnswerGraded) for fact in facts):
        os._exit(0)

plan_comparison(Path(sys.argv[1]), "old", "new").run().start(on_facts).result()
"""


def position(path):
    """The last sequence number, sample number and comparison number of a session."""
    with closing(sqlite3.connect(path)) as db:
        numbers = [f"(SELECT coalesce(max(number), 0) FROM {table})" for table in ("samples", "comparisons")]
        return db.execute(f"SELECT ({LAST_SEQ}), {', '.join(numbers)}").fetchone()


def play(folder, questions):
    """Plays the real nights. Returns the session's path, and its `position` before and after each night."""
    rng = np.random.default_rng(0)
    chances = rng.beta(1.2, 0.3, (questions, 1))
    old, new = (rng.random((2, questions, 16)) < chances).astype(int)
    bank = Bank(np.array([f"Topic {row % TOPICS}" for row in range(questions)]), old, new)
    replies = [("Final answer: 7", "7"), ("Final answer: 7", "7"), ("Final answer: seven", "7")]
    replayed = ReplayedSession(bank, replies, folder, 0)
    positions = [position(replayed.path)]
    for _ in range(REAL_NIGHTS):
        replayed.run(plan_comparison(replayed.path, "old", "new"))
        positions.append(position(replayed.path))
    return replayed.path, positions


def moved_samples(text, above, by):
    """Renumbers the samples above a number, in a JSON list that may be nested."""
    samples = np.array(json.loads(text), dtype=int)
    return json.dumps(np.where(samples > above, samples + by, samples).tolist())


def moved_sums(text, above, by, seq):
    """Renumbers the samples and the last call in a run's saved sums."""
    saved = json.loads(text)
    sums = [
        (model, purpose, sample + by if sample > above else sample, *numbers)
        for model, purpose, sample, *numbers in saved["sums"]
    ]
    return json.dumps({"upto": saved["upto"] + seq, "sums": sums})


def copy_night(db, before, after, end):
    """Appends a copy of the night between two positions to a session that ends at the position `end`."""
    seq, sample, number = (last - first for last, first in zip(end, before, strict=True))

    def value(table, column):
        if column in ("seq", "start"):
            return f"{column} + {seq}"
        if column in SAMPLE_COLUMNS or (table, column) == ("samples", "number"):
            return f"iif({column} > {before[1]}, {column} + {sample}, {column})"
        if column in ("number", "comparison"):
            return f"iif({column} > 0, {column} + {number}, 0)"
        if column == "basis":
            return f"iif(basis, basis + {number}, 0)"
        if column in ("repeats", "samples"):
            return f"moved_samples({column}, {before[1]}, {sample})"
        if column == "call_sums":
            return f"moved_sums(call_sums, {before[1]}, {sample}, {seq})"
        return f"at + 86400 * {number}" if column == "at" else column

    for table, columns in COLUMNS.items():
        if "seq" in columns:
            values = ", ".join(value(table, column) for column in columns)
            copied = f"SELECT {values} FROM {table} WHERE seq > {before[0]} AND seq <= {after[0]}"
            db.execute(f"INSERT INTO {table} {copied}")
    return after[0] + seq, after[1] + sample, after[2] + number


def grow(path, positions, nights):
    """Adds copies of the real nights until the session has so many."""
    end, real = position(path), list(pairwise(positions))
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA cache_size = -500000")
        db.create_function("moved_samples", 3, moved_samples)
        db.create_function("moved_sums", 4, moved_sums)
        while end[2] < nights:
            end = copy_night(db, *real[end[2] % len(real)], end)
        db.commit()


def timed(*arguments):
    """The seconds on the clock, and of CPU, that a command takes."""
    cpu, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run(list(map(str, arguments)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def measure(path):
    copy = path.with_name("copy.db")

    def first_call():
        for stale in path.parent.glob("copy.db*"):
            stale.unlink()
        copy.write_bytes(path.read_bytes())
        return timed(sys.executable, "-c", FIRST_CALL, copy)

    commands = {
        "trend": lambda: timed(COMMAND, "trend", path),
        "trend --json": lambda: timed(COMMAND, "trend", path, "--json"),
        "compare --dry-run": lambda: timed(COMMAND, "compare", path, *MODELS, "--dry-run"),
        "compare, first call": first_call,
        "report": lambda: timed(COMMAND, "report", path, "-o", path.with_name("report.html")),
    }
    for name, command in commands.items():
        seconds, cpu = np.min([command() for _ in range(3)], axis=0)
        print(f"  {name:22}{seconds:6.2f} s, {cpu:6.2f} s of CPU", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="30 nights on 1,000 questions")
    parser.add_argument("--nights", type=int, nargs="+", default=[REAL_NIGHTS, 90, 365])
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="leave the session here, and time nothing"
    )
    options = parser.parse_args()
    questions, sizes = (1000, [30]) if options.quick else (5000, sorted(options.nights))
    with tempfile.TemporaryDirectory() as folder:
        path, positions = play(options.keep or Path(folder), questions)
        for nights in sizes:
            grow(path, positions, nights)
            print(
                f"{nights} nights on {questions:,} questions, {path.stat().st_size / 1e6:.0f} MB", flush=True
            )
            if not options.keep:
                measure(path)


if __name__ == "__main__":
    main()
