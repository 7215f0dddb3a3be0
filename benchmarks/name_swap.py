"""Swaps the names in questions that people wrote for XQuAD, and prints the results for labelling.

No model is called. This shows on many questions whether the swap alone makes a question unanswerable.

    python -m benchmarks.name_swap xquad.en.json [--questions N] [--seed N]
"""

import argparse
import json
from pathlib import Path
from random import Random

from livingarena.engine.subjects.name_swap import swap_names
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.search import PassageIndex


def read(xquad):
    """The passages, and each question with its passage."""
    passages, questions = [], []
    for article in json.loads(xquad.read_text("utf-8"))["data"]:
        for paragraph in article["paragraphs"]:
            passage = Passage(len(passages) + 1, article["title"], "", "", paragraph["context"])
            passages.append(passage)
            questions += [(asked["question"], passage) for asked in paragraph["qas"]]
    return passages, questions


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("xquad", type=Path)
    parser.add_argument("--questions", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    passages, questions = read(options.xquad)
    index, rng, swaps = PassageIndex(passages), Random(options.seed), 0
    for question, passage in rng.sample(questions, options.questions):
        if swapped := swap_names(question, passage, index, rng):
            swaps += 1
            print(f"{swaps}. {question} => {swapped.question}")
    print(f"{swaps} of {options.questions} questions had a name to swap.")


if __name__ == "__main__":
    main()
