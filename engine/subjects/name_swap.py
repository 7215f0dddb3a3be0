"""Making a question unanswerable with no model, by swapping its names for ones that occur in no document.

A small model that is told to ask what a passage leaves out mostly asks what the passage says.
"""

import re
from itertools import pairwise
from random import Random
from typing import NamedTuple

from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.search import PassageIndex

_WORD = re.compile(r"[^\W\d_]{2,}")
_CALENDAR = re.compile(
    "January|February|March|April|May|June|July|August|September|October|November|December"
    "|(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
)
_SYLLABLES = (
    ("Bal", "Cor", "Dren", "Fal", "Gar", "Hal", "Kel", "Lor", "Mar", "Nor", "Pel", "Ros", "Tav", "Vel"),
    ("be", "da", "di", "ka", "le", "mi", "no", "ri", "ta", "ve"),
    ("den", "ford", "gan", "lund", "mont", "rick", "sen", "ton", "vik", "wyn"),
)


class Swapped(NamedTuple):
    question: str
    names: list[str]
    """The invented names that the question now holds."""


def swap_names(question: str, passage: Passage, index: PassageIndex, rng: Random) -> Swapped | None:
    """The question with an invented name in place of every name. None if no name is from the passage.

    All are swapped, since a question that kept its main name might still have its answer. That includes names
    that the passage lacks, which are often its document's title.
    """
    names = _names(question, passage.text)
    known = set(_WORD.findall(f"{passage.source} {passage.text}"))
    if all(known.isdisjoint(_WORD.findall(question[start:end])) for start, end in names):
        return None
    invented: dict[str, str] = {}
    pieces, done = [], 0
    for start, end in names:
        name = question[start:end]
        if name not in invented:
            taken = invented.values()
            unknown = (new for new in _candidates(rng) if new not in taken and not index.best(new, 1))
            if not (new := next(unknown, "")):
                return None
            invented[name] = new
        pieces += [question[done:start], invented[name]]
        done = end
    return Swapped("".join((*pieces, question[done:])), list(invented.values()))


def _names(question: str, passage: str) -> list[tuple[int, int]]:
    """The start and the end of each run of capitalised words that the passage never has in lower case."""
    written = set(_WORD.findall(passage))
    runs: list[tuple[int, int]] = []
    for word in _WORD.finditer(question):
        is_name = word[0][0].isupper() and word[0].lower() not in written
        begins_sentence = not question[: word.start()].strip() or question[: word.start()].endswith(
            (". ", "? ")
        )
        if not is_name or _CALENDAR.fullmatch(word[0]):
            continue
        if runs and question[runs[-1][1] : word.start()] in (" ", "-", "&", "'", "’", ". "):
            runs[-1] = runs[-1][0], word.end()
        elif not begins_sentence:
            runs.append(word.span())
    # In "the University of Warsaw", only the last part is the name.
    heads = {run for run, following in pairwise(runs) if question[run[1] : following[0]] == " of "}
    return [run for run in runs if run not in heads]


def _candidates(rng: Random) -> list[str]:
    return ["".join(map(rng.choice, _SYLLABLES)) for _ in range(20)]
