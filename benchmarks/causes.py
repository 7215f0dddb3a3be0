"""How often a miss is put down to the right cause, when a bot's chunks cut sentences and words.

FOLDER holds XQuAD as xquad.en.json and xquad.zh.json. Its articles are cut into chunks of a fixed number of
characters, and SQLite's BM25 retrieves the best for each question. The quote is the sentence of the answer.
The truth is whether a retrieved chunk holds the whole of the span that XQuAD's annotators marked.

    python -m benchmarks.causes FOLDER
"""

import argparse
import json
import re
import sqlite3
from pathlib import Path

from livingarena.engine.rules.retrieval import was_retrieved

SENTENCE = re.compile(r".+?(?:[.!?](?=\s+[A-Z])|[。！？]|$)", re.DOTALL)
SETTINGS = {
    "en": [(150, 1), (300, 1), (300, 3), (800, 1), (800, 3)],
    "zh": [(60, 1), (120, 1), (120, 3), (300, 3)],
}


def read(path):
    """Returns each article's text, and each question with its article and the span of its answer there."""
    texts, questions = [], []
    for article in json.loads(path.read_text("utf-8"))["data"]:
        text = ""
        for paragraph in article["paragraphs"]:
            for asked in paragraph["qas"]:
                answer = asked["answers"][0]
                start, end = answer["answer_start"], answer["answer_start"] + len(answer["text"])
                sentences = SENTENCE.finditer(paragraph["context"])
                quote = "".join(
                    found[0] for found in sentences if found.start() < end and found.end() > start
                )
                span = (len(texts), len(text) + start, len(text) + end)
                questions.append((asked["question"], answer["text"], quote, span))
            text += paragraph["context"] + "\n\n"
        texts.append(text)
    return texts, questions


def terms(text):
    return re.findall(r"(?=([\u4e00-\u9fff]{2}))", text) + re.findall(r"[A-Za-z0-9]+", text)


def measure(texts, questions, size, top):
    chunks = [
        (n, at, text[at : at + size]) for n, text in enumerate(texts) for at in range(0, len(text), size)
    ]
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE chunks USING fts5(text, tokenize='porter unicode61')")
    db.executemany("INSERT INTO chunks VALUES (?)", ([" ".join(terms(chunk[2]))] for chunk in chunks))
    said = {True: [], False: []}
    for question, gold, quote, (article, start, end) in questions:
        query = " OR ".join(f'"{term}"' for term in terms(question))
        rows = db.execute("SELECT rowid FROM chunks WHERE chunks MATCH ? ORDER BY rank LIMIT ?", (query, top))
        found = [chunks[row - 1] for (row,) in rows]
        truth = any(n == article and at <= start and end <= at + size for n, at, _ in found)
        said[truth].append(was_retrieved(quote, gold, [text for *_, text in found]) == truth)
    return said


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for language, settings in SETTINGS.items():
        texts, questions = read(folder / f"xquad.{language}.json")
        for size, top in settings:
            reading, retrieval = measure(texts, questions, size, top).values()
            print(
                f"{language}, chunks of {size}, top {top}: "
                f"{sum(reading + retrieval) / len(questions):.1%} right; "
                f"reading {sum(reading)} of {len(reading)}, retrieval {sum(retrieval)} of {len(retrieval)}"
            )


if __name__ == "__main__":
    main()
