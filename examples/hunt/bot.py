"""A support bot with a fault in its indexer, and the same bot once that is fixed."""

import re
from pathlib import Path

POLICIES = sorted((Path(__file__).parents[1] / "support/policies").glob("*.md"))


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def overlap(sentence, question):
    return len(words(sentence) & words(question)) / len(words(sentence))


def sections(file):
    return [section.partition("\n")[2].strip() for section in file.read_text("utf-8").split("\n## ")[1:]]


def search(question, chunks):
    sentences = [(sentence, chunk) for chunk in chunks for sentence in re.split(r"(?<=\.) ", chunk)]
    sentence, chunk = max(sentences, key=lambda found: overlap(found[0], question))
    answer = sentence if overlap(sentence, question) >= 0.75 else "I don't know."
    return {"answer": answer, "contexts": [chunk]}


def faulty(question):
    return search(question, [sections(file)[0] for file in POLICIES])


def fixed(question):
    return search(question, [section for file in POLICIES for section in sections(file)])
