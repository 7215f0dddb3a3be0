"""A support bot that replies with the sentence of the policies that best fits the question."""

import re
from pathlib import Path

POLICIES = sorted((Path(__file__).parent / "policies").glob("*.md"))


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def search(question, files):
    texts = (" ".join(re.sub(r"(?m)^#.*", "", file.read_text("utf-8")).split()) for file in files)
    sentences = [each for text in texts for each in re.split(r"(?<=\.) ", text)]
    return max(sentences, key=lambda sentence: len(words(sentence) & words(question)))


def current(question: str) -> str:
    return search(question, POLICIES)


def stale(question: str) -> str:
    """Its index was built before the warranty policy was written."""
    return search(question, [file for file in POLICIES if file.stem != "warranty"])
