"""SmolLM3-3B writes, checks and grades unanswerable questions on XQuAD, and prints them for labelling.

This is a probe through the engine, except that every round is dealt the kind `unanswerable`. The documents
are XQuAD's paragraphs of up to 600 characters, since reading takes most of the time. The answerer is a
keyword search that declines when its best sentence has few of the question's words. The session is kept in
FOLDER, so a run that is stopped goes on, and more `--questions` add to it.

    python -m benchmarks.unanswerable_local xquad.en.json FOLDER [--questions N]
"""

import argparse
import json
from functools import partial
from pathlib import Path
from unittest.mock import patch

import livingarena
from examples.support.bot import search, words
from livingarena.engine.config.presets import LOCAL_JUDGE
from livingarena.engine.rules.kind_dealing import KindDealer

LONGEST_PARAGRAPH = 600


def write_paragraphs(xquad, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for article in json.loads(xquad.read_text("utf-8"))["data"]:
        title = article["title"].replace("_", " ")
        for number, paragraph in enumerate(article["paragraphs"], 1):
            if len(paragraph["context"]) <= LONGEST_PARAGRAPH:
                (folder / f"{title} {number}.md").write_text(paragraph["context"], "utf-8")


def answer(files, question):
    sentence = search(question, files)
    if 2 * len(words(question) & words(sentence)) > len(words(question)):
        return sentence
    return "I searched the documents, but found nothing on that."


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("xquad", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", type=int, default=20)
    options = parser.parse_args()
    write_paragraphs(options.xquad, documents := options.folder / "paragraphs")
    arena = {
        "askers": [LOCAL_JUDGE],
        "judges": [LOCAL_JUDGE],
        "answerers": ["bot"],
        "models": {"bot": {"model": partial(answer, sorted(documents.iterdir()))}},
        "subject": {"documents": documents},
        "games": options.questions,
        "rounds": 1,
    }
    with patch.object(KindDealer, "in_turn", return_value=["unanswerable"]):
        results = livingarena.run(arena, options.folder / "unanswerable.db")
    for record in results.rounds():
        print(json.dumps(record, ensure_ascii=False))


if __name__ == "__main__":
    main()
