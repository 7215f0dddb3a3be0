"""The CPU that it takes to get documents ready, and the size of prompts as the set grows.

A page is about 3,200 characters. The CPU is that of a whole `livingarena run` of one simulated round, from
its start, so it includes loading the libraries and saving the passages. The cache of passages is empty at
that start. The last column is the CPU that `read_subject` takes in a new process once 1,000 files are cached.

    python -m benchmarks.documents [--quick]
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import livingarena
from harness.documents import paragraph, write

ARENA = """
askers = ["sim:asker"]
answerers = ["sim:answerer"]
games = 1
rounds = {rounds}
subject = {{ documents = "documents" }}
"""
READ_AGAIN = """
import time
from livingarena.engine.config.subject import SubjectSettings, read_subject
start = time.process_time()
read_subject(SubjectSettings(documents="documents"))
print(time.process_time() - start)
"""


def _environment(folder):
    return os.environ | {"LIVINGARENA_HOME": str(folder / "home")}


def _children_cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def read_again(folder):
    command = [sys.executable, "-c", READ_AGAIN]
    return float(subprocess.check_output(command, cwd=folder, env=_environment(folder)))


def prepared(folder, ending, files, pages, rounds=1):
    """Writes documents and runs a probe on them.

    Returns the CPU seconds that the run took, and its session.
    """
    (folder / "documents").mkdir(parents=True)
    rng = random.Random(0)
    for number in range(files):
        text = [[paragraph(rng) for _ in range(6)] for _ in range(pages // files)]
        write(folder / "documents" / f"file-{number}{ending}", text)
    (folder / "arena.toml").write_text(ARENA.format(rounds=rounds))
    before = _children_cpu()
    command = [sys.executable, "-m", "livingarena", "run", "arena.toml", "--session", "probe.db"]
    subprocess.run(command, cwd=folder, env=_environment(folder), check=True, capture_output=True)
    seconds = _children_cpu() - before
    return seconds, livingarena.open_session(folder / "probe.db")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="a tenth of the pages")
    pages = 100 if parser.parse_args().quick else 1000
    with tempfile.TemporaryDirectory() as place:
        print(
            f"CPU seconds for {pages:,} pages\n{'files':8}{1:12}{pages // 10:12}{pages:12}{'unchanged':>12}"
        )
        for ending in (".md", ".txt", ".html", ".pdf", ".docx"):
            shapes = ((Path(place, f"{files}{ending}"), files) for files in (1, pages // 10, pages))
            seconds = [prepared(at, ending, files, pages)[0] for at, files in shapes]
            seconds.append(read_again(Path(place, f"{pages}{ending}")))
            print(f"{ending:8}" + "".join(f"{figure:12.2f}" for figure in seconds), flush=True)
        print("\nMean input tokens of a call, in a match of 10 rounds on PDFs")
        print(f"{'pages':>8}{'CPU, s':>9}{'ask':>8}{'validate':>10}{'answer':>8}")
        for size in (10, pages, 12 * pages):
            seconds, results = prepared(
                Path(place, f"{size}-pages"), ".pdf", max(1, size // 10), size, rounds=10
            )
            tallies = (results.spend().of(purpose=purpose) for purpose in ("ask", "validate", "answer"))
            means = [tally.input_tokens / tally.calls for tally in tallies]
            print(f"{size:8,}{seconds:9.2f}{means[0]:8.0f}{means[1]:10.0f}{means[2]:8.0f}", flush=True)


if __name__ == "__main__":
    main()
