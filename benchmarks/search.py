"""How often the search finds the passage that answers a question, and what it costs.

python -m benchmarks.search xquad.en.json xquad.zh.json
"""

import json
import random
import sys
import time
from pathlib import Path

from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.search import PassageIndex

LARGE = 3000
"""The number of passages in the large index, which is about what 1,000 pages give."""


def read_xquad(path):
    passages, questions = [], []
    for article in json.loads(path.read_text("utf-8"))["data"]:
        for paragraph in article["paragraphs"]:
            passages.append(Passage(len(passages) + 1, article["title"], "", "", paragraph["context"]))
            questions += [(asked["question"], passages[-1]) for asked in paragraph["qas"]]
    return passages, questions


def main():
    for path in map(Path, sys.argv[1:]):
        passages, questions = read_xquad(path)
        index = PassageIndex(passages)
        found = [(index.best(question, 5), own) for question, own in questions]
        shares = [sum(own in best[:top] for best, own in found) / len(found) for top in (3, 5)]
        print(
            f"{path.name}: in the best 3 for {shares[0]:.1%} of {len(found)}, the best 5 for {shares[1]:.1%}"
        )
        large, start = PassageIndex(random.Random(0).choices(passages, k=LARGE)), time.process_time()
        large.best("first", 1)
        built = time.process_time()
        for question, _ in questions[:100]:
            large.best(question, 5)
        search_ms = 10 * (time.process_time() - built)
        print(f"  {LARGE} passages: {built - start:.2f} s to index, {search_ms:.1f} ms a search")


if __name__ == "__main__":
    main()
