"""What bringing a probe up to date costs after its documents change, and how long it takes if none has.

Simulated models play through the real engine. With --prose, the documents are the articles in a file of
SQuAD's format, such as XQuAD's. Otherwise they are made up.

    python -m benchmarks.update [--quick] [--prose FILE] [--only cost|series|idle]
"""

import argparse
import json
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import mean, median

import livingarena
from harness.documents import paragraph, write
from harness.probes import arena

KINDS = ("reworded", "replaced", "deleted", "added", "mixed")
"""The kinds of change to a document.

A reworded one gains a sentence in every passage, so each of its questions is validated again.
"""
JUDGES = ["sim:judge-1", "sim:judge-2", "sim:judge-3"]


class Folder:
    """A folder of documents of five paragraphs each. New text is made up once the `articles` have run out."""

    def __init__(self, path, size, seed, articles=()):
        self.path, self.rng, self.documents = path, Random(seed), {}
        self._unused, self._count = self.rng.sample(articles, len(articles)), 0
        path.mkdir()
        for _ in range(size):
            self._add()

    def change_a_tenth(self, kind):
        for name in self.rng.sample(sorted(self.documents), len(self.documents) // 10):
            match self.rng.choice(KINDS[:4]) if kind == "mixed" else kind:
                case "reworded":
                    note = f"This was last reviewed in week {self.rng.randrange(10**6)}."
                    self._write(name, [f"{note} {text}" for text in self.documents[name]])
                case "replaced":
                    self._write(name, self._new_text())
                case "deleted":
                    del self.documents[name]
                    (self.path / name).unlink()
                case "added":
                    self._add()

    def _add(self):
        self._count += 1
        self._write(f"document-{self._count}.md", self._new_text())

    def _new_text(self):
        return self._unused.pop() if self._unused else [paragraph(self.rng) for _ in range(5)]

    def _write(self, name, paragraphs):
        self.documents[name] = paragraphs
        write(self.path / name, [[text] for text in paragraphs])


class Probe:
    def __init__(self, place, size, questions, seed, articles):
        self.folder, self._path = (
            Folder(Path(place, "documents"), size, seed, articles),
            Path(place, "probe.db"),
        )
        answerers = {"bot-1": {"skill": 2.0}, "bot-2": {"skill": 1.5}}
        self._settings = arena(self.folder.path, answerers, questions, seed, judges=JUDGES)
        self._calls = 0

    def estimate(self):
        return livingarena.estimate(self._settings, self._path).calls

    def run(self):
        """Runs the probe, and returns the calls that this run made and the number of questions that count."""
        results = livingarena.run(self._settings, self._path)
        before, self._calls = self._calls, results.spend().total.calls
        return self._calls - before, results.standings().players[0].faced


def cost(sizes, seeds, articles):
    print("Calls after a tenth of the documents change, in % of the first run's: mean (most)")
    print(f"{'documents':>10}{'rounds':>8}" + "".join(f"{kind:>14}" for kind in KINDS) + f"{'estimate':>10}")
    for size, questions in sizes:
        cells, paid, estimated = [], 0, 0
        for kind in KINDS:
            shares = []
            for seed in seeds:
                with tempfile.TemporaryDirectory() as place:
                    probe = Probe(place, size, questions, seed, articles)
                    first = probe.run()[0]
                    probe.folder.change_a_tenth(kind)
                    estimate, (calls, _) = probe.estimate(), probe.run()
                shares.append(100 * calls / first)
                paid, estimated = paid + calls, estimated + estimate
            cells.append(f"{mean(shares):.1f} ({max(shares):.1f})")
        row = "".join(f"{cell:>14}" for cell in cells)
        print(f"{size:>10}{questions:>8}{row}{estimated / paid:>9.2f}x", flush=True)


def series(size, questions, seeds, changes):
    print(
        f"\nAfter {changes} such changes in a row, to {size} made-up documents. 1 is as after the first run."
    )
    print(f"{'':10}{'questions':>14}{'a document':>14}{'calls, %':>12}")
    for kind in ("reworded", "replaced", "mixed"):
        sizes, densities, shares = [], [], []
        for seed in seeds:
            with tempfile.TemporaryDirectory() as place:
                probe = Probe(place, size, questions, seed, ())
                first, began_with = probe.run()
                for _ in range(changes):
                    probe.folder.change_a_tenth(kind)
                    calls, faced = probe.run()
                    shares.append(100 * calls / first)
                sizes.append(faced / began_with)
                densities.append(sizes[-1] * size / len(probe.folder.documents))
        spans = "".join(f"{f'{min(row):.2f} to {max(row):.2f}':>14}" for row in (sizes, densities))
        print(f"{kind:10}{spans}{f'{mean(shares):.1f} ({max(shares):.1f})':>14}", flush=True)


def write_idle_arena(place, pages, questions, asked):
    """Writes an arena on PDFs of ten pages. Its questions come from an asker if `asked`, else from a file."""
    rng = Random(0)
    (place / "documents").mkdir()
    for number in range(pages // 10):
        write(place / f"documents/{number}.pdf", [[paragraph(rng) for _ in range(5)] for _ in range(10)])
    rows = (f"q{n},What is {n} plus seven?,{n + 7},Topic {n % 20}\n" for n in range(questions))
    (place / "gold.csv").write_text("id,question,gold,topic\n" + "".join(rows))
    size = f"games = {questions // 16}" if asked else 'games = 1\nquestions = "gold.csv"'
    roles = f'askers = ["sim:asker"]\nanswerers = ["sim:bot-1", "sim:bot-2"]\njudges = {json.dumps(JUDGES)}'
    (place / "arena.toml").write_text(f'{roles}\n{size}\n[subject]\ndocuments = "documents"\n')


def idle(pages, questions):
    print(f"\nThe whole command with nothing changed, on {pages:,} pages of PDF: the median of five")
    for asked in (False, True):
        with tempfile.TemporaryDirectory() as place:
            write_idle_arena(Path(place), pages, questions, asked)
            _timed_command(place)
            results = livingarena.open_session(Path(place, "probe.db"))
            calls = results.spend().total.calls
            cpu, wall = map(median, zip(*(_timed_command(place) for _ in range(5)), strict=True))
            what = (
                f"{results.standings().players[0].faced:,} questions from {'an asker' if asked else 'a file'}"
            )
            print(f"{what}: {cpu:.2f} s of CPU, {wall:.2f} s, {results.spend().total.calls - calls} calls")


def _timed_command(place):
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [Path(sys.executable).with_name("livingarena"), "run", "arena.toml", "--session", "probe.db"]
    # An installed package has its bytecode, so the first run may save that.
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(place, "bytecode"))}
    subprocess.run(command, cwd=place, env=os.environ | compiled, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="one seed, and small sizes")
    parser.add_argument("--prose", type=Path, help="a file of articles in SQuAD's format")
    parser.add_argument("--only", choices=("cost", "series", "idle"))
    options = parser.parse_args()
    logging.getLogger("livingarena").setLevel(logging.ERROR)
    data = json.loads(options.prose.read_text("utf-8"))["data"] if options.prose else []
    articles = [[part["context"] for part in article["paragraphs"]] for article in data]
    seeds = range(1 if options.quick else 3)
    with tempfile.TemporaryDirectory() as home:
        os.environ["LIVINGARENA_HOME"] = home
        if options.only in (None, "cost"):
            cost([(10, 40), (40, 200)] + ([] if options.quick or articles else [(200, 400)]), seeds, articles)
        if options.only in (None, "series"):
            series(40, 200, seeds, 5 if options.quick else 20)
        if options.only in (None, "idle"):
            idle(*(100, 500) if options.quick else (1000, 5000))


if __name__ == "__main__":
    main()
