"""A small retrieval bot, and the faults that can be planted in it."""

import math
import re
from collections import Counter, defaultdict
from difflib import get_close_matches

DECLINE = "I could not find that in the documents."
NAME = re.compile(r"(?<= )[A-Z][a-z]{3,}")
_CHUNK, _OVERLAP, _TOP = 700, 200, 2
_TOKEN = re.compile(r"[\u3400-\u9fff]+|[^\W\u3400-\u9fff]+")


class Bot:
    """BM25 over chunks that cut sentences. With no model to read them, it replies with the best chunks.

    It corrects words that no document has, and declines a question about a name that none has.
    """

    def __init__(self, documents, fault=None):
        """`documents` has the pages of each file, by its path. `fault` is a `Fault`, or None."""
        self._fault = fault or Fault()
        self._chunks = []
        for path, pages in documents.items():
            text = "\n".join(self._fault.pages(path, pages))
            self._chunks += [text[at : at + _CHUNK] for at in range(0, len(text), _CHUNK - _OVERLAP)]
        self._postings = defaultdict(dict)
        counts = [Counter(self._fault.tokens(chunk)) for chunk in self._chunks]
        mean = sum(count.total() for count in counts) / len(counts)
        for number, count in enumerate(counts):
            for token, times in count.items():
                self._postings[token][number] = times * 2.2 / (times + 0.3 + 0.9 * count.total() / mean)
        self._by_initial = defaultdict(list)
        for token in self._postings:
            self._by_initial[token[0]].append(token)

    def __call__(self, question):
        words = [self._corrected(token) for token in self._fault.tokens(question)]
        scores = Counter()
        for word in dict.fromkeys(words):
            found = self._postings.get(word, {})
            rarity = math.log(1 + (len(self._chunks) - len(found) + 0.5) / (len(found) + 0.5))
            for number, weight in found.items():
                scores[number] += rarity * weight
        contexts = [self._chunks[number] for number, _ in scores.most_common(_TOP)]
        names = NAME.findall(question)
        unknown = [name for name in names if self._corrected(tokens(name)[0]) not in self._postings]
        known = sum(1 for word in words if word in self._postings)
        if self._fault.declines and (unknown or not contexts or not self._fault.accepts(known, len(words))):
            return {"answer": DECLINE, "contexts": contexts}
        return {"answer": self._fault.reply(" … ".join(contexts)) or "Yes.", "contexts": contexts}

    def _corrected(self, token):
        if token in self._postings or not self._fault.corrects_typing or not token.isascii():
            return token
        return next(iter(get_close_matches(token, self._by_initial[token[0]], 1, 0.8)), token)


def tokens(text):
    """Words without a final s, and overlapping pairs of Chinese characters."""
    found = []
    for run in _TOKEN.findall(text.casefold()):
        is_chinese = run[0] >= "\u3400"
        found += (
            [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
            if is_chinese
            else [run.rstrip("s") or run]
        )
    return found


class Fault:
    """No fault. Each planted one changes one step."""

    declines = True
    corrects_typing = True

    def pages(self, path, pages):
        return pages

    def tokens(self, text):
        return tokens(text)

    def accepts(self, known_words, words):
        return True

    def reply(self, text):
        return text


class NotIndexed(Fault):
    def __init__(self, is_left_out):
        self._is_left_out = is_left_out

    def pages(self, path, pages):
        return [] if self._is_left_out(path) else pages


class SomePages(Fault):
    def __init__(self, kept):
        self._kept = kept

    def pages(self, path, pages):
        return self._kept(path, pages)


class Garbled(Fault):
    def __init__(self, garble):
        self.reply = garble


class SplitAtSpaces(Fault):
    def tokens(self, text):
        return [word.rstrip("s") or word for word in re.findall(r"\w+", text.casefold())]


class NeverDeclines(Fault):
    declines = False


class ExactWords(Fault):
    """It corrects nothing, and gives up on a question of which it does not know every word but one."""

    corrects_typing = False

    def accepts(self, known_words, words):
        return known_words >= words - 1
