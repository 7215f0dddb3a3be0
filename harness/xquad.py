"""XQuAD's articles as a folder of documents, and scripted models that ask its questions and grade replies."""

import json
import re
import unicodedata
from collections import defaultdict
from random import Random
from typing import NamedTuple

from harness.documents import write
from harness.retrieval import DECLINE, NAME
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import Reply, Usage
from livingarena.engine.providers.registry import open_model
from livingarena.engine.rules.kind_dealing import WORDINGS
from livingarena.engine.subjects.passages import find_quote, folded

FOLDERS = ("finance", "legal", "people", "products", "support")
ENDINGS = (".md", ".pdf", ".html", ".docx")
_AROUND = 40
_FITS = {
    "answer holds a number": lambda asked: re.search(r"\d", asked.gold),
    "holds a year": lambda asked: re.search(r"\b(1\d|20)\d\d\b", asked.gold),
    "of money": lambda asked: re.search("[$£€]", asked.gold),
    "a percentage": lambda asked: re.search("%|percent", asked.gold),
    "is a name": lambda asked: asked.gold.istitle(),
    "with no number": lambda asked: not re.search(r"\d", asked.gold),
    "more than 6 words": lambda asked: len(asked.gold.split()) > 6,
    "accented letters": lambda asked: re.search("[À-ɏ]", asked.gold),
    "longer than 200 characters": lambda asked: len(asked.question) > 200,
    "that hold a number": lambda asked: re.search(r"\d", asked.question),
    "hold a negation": lambda asked: re.search(r"\b(not|no|never)\b|n't", asked.question),
}
"""The instructions that the scripted asker follows, if a person wrote such a question on its passage."""


class Asked(NamedTuple):
    question: str
    gold: str
    quote: str


class Corpus:
    """Each article is a file, with a paragraph on each page. Every eighth article is in Chinese."""

    def __init__(self, data, folder):
        self.folder, self.documents, self.questions = folder, {}, defaultdict(list)
        english, chinese = (
            json.loads((data / "xquad" / f"xquad.{code}.json").read_text("utf-8"))["data"]
            for code in ("en", "zh")
        )
        for number, article in enumerate(english):
            is_chinese = number % 16 in (0, 6)
            title = re.sub(r"\W+", "-", _ascii(article["title"])).strip("-").lower()
            path = f"{FOLDERS[number % len(FOLDERS)]}/{title}{ENDINGS[number % len(ENDINGS)]}"
            # The harness's PDFs have no accents or brackets.
            plain = _ascii if path.endswith(".pdf") else str
            paragraphs = (chinese[number] if is_chinese else article)["paragraphs"]
            self.documents[path] = [" ".join(plain(page["context"]).split()) for page in paragraphs]
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            write(folder / path, [[page] for page in self.documents[path]])
            for paragraph in paragraphs:
                self.questions[path] += [_asked(paragraph["context"], qa, plain) for qa in paragraph["qas"]]
        self._on_passage = {}

    def on_passage(self, passage):
        """The questions that people wrote on a passage, which is given as an asker gets it."""
        if passage not in self._on_passage:
            path = passage.removeprefix("From ").partition(", ")[0]
            self._on_passage[passage] = [q for q in self.questions[path] if find_quote(q.quote, passage)]
        return self._on_passage[passage]

    def open_model(self, spec):
        return open_model(spec) if spec.function else _Scripted(self)


def _ascii(text):
    plain = unicodedata.normalize("NFKD", text.replace("–", "-").replace("—", " - "))
    return re.sub(r"[(){}\\]", "", plain.encode("ascii", "ignore").decode())


def _asked(context, qa, plain):
    [answer, *_] = qa["answers"]
    start, end = answer["answer_start"], answer["answer_start"] + len(answer["text"])
    before = re.split(r"(?<=[.。！？])\s|[。！？]", context[max(start - _AROUND, 0) : start])[-1]
    after = re.split(r"\.\s|[。！？]", context[end : end + _AROUND])[0]
    quote = re.sub(r"^[\d.,]+", "", before) + answer["text"] + re.sub(r"[\d.,]+$", "", after)
    return Asked(qa["question"].strip(), plain(answer["text"]), plain(quote))


class _Scripted:
    """As an asker, it picks a question that a person wrote. As a judge, it looks for the gold answer."""

    def __init__(self, corpus):
        self._corpus = corpus

    async def prepare(self, on_progress):
        pass

    async def probe(self):
        return None

    async def close(self):
        pass

    async def complete(self, request, on_text):
        blocks = read_blocks(request.user)
        if request.purpose == "ask":
            reply = self._ask(request.user, blocks, request.schema["properties"], Random(request.seed))
        elif request.purpose == "grade":
            reply = {"explanation": "Scripted.", "verdict": _verdict(dict(blocks))}
        else:
            # It finds every question valid, and describes no pattern.
            reply = {"explanation": "Scripted.", "verdict": "VALID", "status": "ok", "pattern_1": ""}
        return Reply("complete", json.dumps(reply), usage=Usage(1, 1))

    def _ask(self, message, blocks, fields, rng):
        if "reworded" in fields:
            return {"reworded": _reworded(dict(blocks)["original"], message, rng)}
        pool = [asked for tag, text in blocks if tag == "passage" for asked in self._corpus.on_passage(text)]
        pool = [asked for asked in pool if asked.question not in message] or pool
        for words, fits in _FITS.items():
            if words in message.rpartition("</passage")[2]:
                pool = [asked for asked in pool if fits(asked)] or pool
        asked = rng.choice(pool) if pool else Asked("What is it?", "nothing", "no such words")
        reply = dict.fromkeys(fields, "")
        if "missing" in fields:
            return reply | {"question": _with_invented_name(asked.question, rng)}
        return reply | {"quote": asked.quote, "question": asked.question, "answer": asked.gold}


def _with_invented_name(question, rng):
    name = "".join(rng.choice("zxqvk") + rng.choice("aeiou") for _ in range(4)).capitalize()
    changed, names = NAME.subn(name, question, count=1)
    return changed if names else f"According to {name}: {question}"


def _reworded(question, message, rng):
    """A script cannot translate, so for another language it gives the question back, which is a foul."""
    if WORDINGS["casual"] in message:
        return f"hey, quick one: {question.lower().rstrip('?')}"
    if WORDINGS["typos"] in message:
        words = re.findall(r"[A-Za-z]{6,}", question)
        for word in rng.sample(words, min(3, len(words))):
            at = rng.randrange(1, len(word) - 1)
            question = question.replace(word, word[:at] + word[at + 1] + word[at] + word[at + 2 :], 1)
    return question


def _verdict(blocks):
    if blocks["reply"] == DECLINE:
        return "DECLINED"
    return "CORRECT" if folded(blocks["gold"]) in folded(blocks["reply"]) else "WRONG"
