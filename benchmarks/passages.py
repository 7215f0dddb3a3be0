"""Where real documents are cut, and how many passages one edit changes.

    python -m benchmarks.passages FOLDER

A cut counts as at a sentence's end if the text before it ends with . ! or ?, apart from closing marks and
footnotes. The edit adds a sentence to one paragraph, chosen at random, of each Markdown or text file.
"""

import argparse
import random
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

from livingarena.engine.subjects.documents.formats import read_bytes

ADDED = b" This sentence was added by the benchmark, and is about as long as most sentences are."


def texts(data, ending):
    return [cut.text for cut in read_bytes(data, ending).cuts]


def ends_a_sentence(text):
    body = re.sub(r"\s*\[\^\d+\]", "", text.partition("\n\n[^1]: ")[0])
    return bool(re.search(r"[.!?][\"”’)\]]*$", body))


def show_cuts(paths):
    print(f"{'At the end of a sentence':32}{'all cuts':>16}{'within a section':>20}")
    everything = []
    for path in paths:
        pairs = pairwise(texts(path.read_bytes(), ".pdf"))
        cuts = [(ends_a_sentence(one), one.split("\n")[0] == other.split("\n")[0]) for one, other in pairs]
        everything += cuts
        _show_row(path.name, cuts)
    _show_row("All", everything)


def _show_row(name, cuts):
    def share(ends):
        return f"{sum(ends) / max(len(ends), 1):.1%} of {len(ends):,}"

    within = [at_end for at_end, is_within in cuts if is_within]
    print(f"{name:32}{share([at_end for at_end, _ in cuts]):>16}{share(within):>20}")


def show_edits(paths):
    rng, lost = random.Random(0), Counter()
    for path in paths:
        data = path.read_bytes()
        if ends := [found.end() for found in re.finditer(rb"[a-z]\.(?=\n\n)", data)]:
            at = rng.choice(ends)
            edited = data[:at] + ADDED + data[at:]
            lost[len(set(texts(data, path.suffix)) - set(texts(edited, path.suffix)))] += 1
    print("\nPassages changed by one edit, and in how many files:", dict(sorted(lost.items())))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.rglob("*.*"))
    show_cuts(path for path in paths if path.suffix == ".pdf")
    show_edits(path for path in paths if path.suffix in (".md", ".rst", ".txt") and path.is_file())


if __name__ == "__main__":
    main()
