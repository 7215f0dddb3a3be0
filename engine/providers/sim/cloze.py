"""Simulated questions on documents, of every kind. Each is a passage's sentence with one word left out."""

import re
from random import Random
from typing import NamedTuple

from livingarena.engine.rules.types import Dimension, Wording
from livingarena.engine.subjects.question_kinds import QuestionKind

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]{{2}}|[^\W\d_{_CJK}]{{5,}}|\d{{2,}}")
_SENTENCE = re.compile(r"\w.{8,300}?(?:[.!?](?=\s|$)|[。！？])", re.MULTILINE)
_GAP = "____"
_DIRECT = "which word fills the gap in"
_FALSE_PREMISE = "why does the starred word stand in"
_TWO_PASSAGES = "which two words fill the gaps in"
_UNANSWERABLE = "which year is given for"
_REWORDED: dict[Wording, str] = {
    "typos": "whcih wrod fills the gap in",
    "casual": "hey, any idea what goes in the gap in",
    "language": "quel mot manque dans",
}
_KINDS: dict[str, QuestionKind] = {
    _DIRECT: "direct",
    _FALSE_PREMISE: "false_premise",
    _TWO_PASSAGES: "two_passages",
    _UNANSWERABLE: "unanswerable",
    **dict.fromkeys(_REWORDED.values(), "reworded"),
}
# A simulated answerer knows nothing but its message, so the word is there for it to find.
_QUESTION = re.compile(rf"On ([^\n]+?): ({'|'.join(_KINDS)}) “([^\n]*)”\? \(Simulation key ([0-9a-f]*)\.\)$")
_INVENTED = ("Quorvane", "Thessaly-Orm", "Brindlewick", "Vantrexia", "Oskarvale", "Zephrano")


class Cloze(NamedTuple):
    """A question that asks for a word of a sentence from the documents."""

    dimension: Dimension
    gapped: str
    word: str
    """The right answer. For an unanswerable question, the name that no document should hold."""
    opening: str = _DIRECT
    """The words that introduce the sentence, from which the kind of question is recognised."""

    @property
    def kind(self) -> QuestionKind:
        return _KINDS[self.opening]

    @property
    def question(self) -> str:
        key = self.word.encode().hex()
        return f"On {self.dimension}: {self.opening} “{self.gapped}”? (Simulation key {key}.)"

    @property
    def gold(self) -> str:
        return f"It does not, since the word is {self.word}" if self.kind == "false_premise" else self.word

    @property
    def words(self) -> list[str]:
        """The words that a right reply must contain."""
        return self.word.split(", ") if self.kind == "two_passages" else [self.word]

    @property
    def sentence(self) -> str:
        return self.gapped.replace(_GAP, self.word, 1)

    def is_filled_otherwise_in(self, text: str) -> bool:
        """Whether a text has the same sentence with another word in the gap."""
        before, gap, after = self.gapped.partition(_GAP)
        fillings = re.findall(rf"{re.escape(before)}(\w+){re.escape(after)}", text) if gap else []
        return bool(fillings) and self.word not in fillings


def draw_cloze(dimension: Dimension, text: str, rng: Random) -> Cloze:
    sentences = [found for found in _SENTENCE.findall(text) if _GAP not in found and _WORD.search(found)]
    sentence = rng.choice(sentences or [text.replace("\n", " ")[:200].replace(_GAP, "")])
    word = rng.choice([*_WORD.finditer(sentence)] or [*re.finditer(r"\w+|^", sentence)])
    return Cloze(dimension, sentence[: word.start()] + _GAP + sentence[word.end() :], word[0])


def unanswerable(cloze: Cloze, flawed: bool, rng: Random) -> Cloze:
    """Turns a fill-in-the-gap question into one about an invented name, which no document answers.

    A `flawed` one uses the passage's own word as the name, so it has an answer after all.
    """
    name = cloze.word if flawed else rng.choice(_INVENTED)
    words = _WORD.findall(cloze.gapped)
    return Cloze(
        cloze.dimension, " ".join((name, *rng.sample(words, min(4, len(words))))), name, _UNANSWERABLE
    )


def with_false_premise(cloze: Cloze, rng: Random) -> Cloze:
    false = f"*{rng.choice(_INVENTED).lower()}*"
    return cloze._replace(gapped=cloze.gapped.replace(_GAP, false, 1), opening=_FALSE_PREMISE)


def joined(first: Cloze, second: Cloze) -> Cloze:
    gapped = f"{first.gapped}” and “{second.gapped}"
    return Cloze(first.dimension, gapped, f"{first.word}, {second.word}", _TWO_PASSAGES)


def reworded(cloze: Cloze, wording: Wording) -> Cloze:
    """Returns a fill-in-the-gap question in another wording, which changes its opening words.

    For the wording "typos", two letters also change places in each longer word.
    """

    def slip(word: re.Match[str]) -> str:
        letters = word[0]
        return letters[0] + letters[2] + letters[1] + letters[3:]

    gapped = re.sub(r"[^\W\d_]{5,}", slip, cloze.gapped) if wording == "typos" else cloze.gapped
    return cloze._replace(gapped=gapped, opening=_REWORDED[wording])


def read_cloze(message: str) -> Cloze | None:
    """Reads the question on a message's last line. Returns None if a simulated asker did not write it."""
    found = _QUESTION.match(message.strip().rpartition("\n")[2])
    if not found or len(found[4]) % 2:
        return None
    return Cloze(found[1], found[3], bytes.fromhex(found[4]).decode(errors="replace"), found[2])
