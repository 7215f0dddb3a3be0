"""A simulated question on documents: a sentence of a passage, with one word left out."""

import re
from random import Random
from typing import NamedTuple

from livingarena.engine.rules.types import Dimension

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]{{2}}|[^\W\d_{_CJK}]{{5,}}|\d{{2,}}")
_SENTENCE = re.compile(r"\w.{8,300}?(?:[.!?](?=\s|$)|[。！？])", re.MULTILINE)
_GAP = "____"
# A simulated answerer knows nothing but its message, so the word is there for it to find.
_QUESTION = re.compile(
    rf"On ([^\n]+?): which word fills the gap in “([^\n]*{_GAP}[^\n]*)”\? \(Simulation key ([0-9a-f]+)\.\)$"
)


class Cloze(NamedTuple):
    dimension: Dimension
    gapped: str
    word: str

    @property
    def question(self) -> str:
        key = self.word.encode().hex()
        return f"On {self.dimension}: which word fills the gap in “{self.gapped}”? (Simulation key {key}.)"

    @property
    def sentence(self) -> str:
        return self.gapped.replace(_GAP, self.word, 1)


def draw_cloze(dimension: Dimension, text: str, rng: Random) -> Cloze:
    sentences = [each for each in _SENTENCE.findall(text) if _GAP not in each and _WORD.search(each)]
    sentence = rng.choice(sentences or [text.replace("\n", " ")[:200].replace(_GAP, "")])
    word = rng.choice([*_WORD.finditer(sentence)] or [*re.finditer(r"\w+|^", sentence)])
    return Cloze(dimension, sentence[: word.start()] + _GAP + sentence[word.end() :], word[0])


def read_cloze(message: str) -> Cloze | None:
    """The question on a message's last line, if it is one of these."""
    found = _QUESTION.match(message.strip().rpartition("\n")[2])
    if not found or len(found[3]) % 2:
        return None
    return Cloze(found[1], found[2], bytes.fromhex(found[3]).decode(errors="replace"))
