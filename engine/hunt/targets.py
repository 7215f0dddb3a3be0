"""The suspected weaknesses that a hunt can test, and the passage and instruction that test each one."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from random import Random

from livingarena.engine.analysis.hunts import Hunt
from livingarena.engine.analysis.suspects import MOST_PATTERNS, Observation, distinct_groups, priors_of
from livingarena.engine.prompts import block
from livingarena.engine.rules.features import (
    ANSWER_TYPES,
    FORMS,
    LISTS,
    OF_KINDS,
    PROSE,
    TABLES,
    Feature,
    answer_features,
    passage_features,
)
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.question_kinds import QuestionKind
from livingarena.engine.subjects.subject import Subject

_NEED_THE_TEXT = {Feature("answer", value) for value in ("number", "date", "money", "percentage", "accents")}
"""The types of answer, such as a date, that can be asked for only from a passage that contains one."""
_RARE = 1 / 4
"""The largest share of passages that may hold a word for it to help match a pattern to passages.

A commoner word says nothing of where a described pattern of failures applies.
"""
_OF_LAYOUT = {
    TABLES: "Ask for something that a row of the table gives, and quote that row.",
    LISTS: "Ask for something that an item of the list gives, and quote that item.",
    PROSE: "Ask about the running text, and not about a table or a list.",
}


class Targets:
    """The suspected weaknesses that a hunt can test, with the passages and instructions for each.

    Their prior probabilities do not depend on any of the hunt's results.
    """

    def __init__(
        self, hunt: Hunt, subject: Subject, passages: Sequence[Passage], kinds: Collection[QuestionKind]
    ) -> None:
        """Works out which weaknesses can be tested on this subject and these passages.

        `kinds` are the kinds of question that the askers may write.
        """
        self._subject = subject
        self._kinds = {"direct", *kinds}
        self._passages = {passage.number: passage for passage in passages}
        of_passages = passage_features(passages)
        suspects = distinct_groups(dict(of_passages.items()))
        self._covered: dict[Feature, set[int]] = {feature: set() for feature in suspects}
        """For each suspect that is a feature of passages, the numbers of the passages that have it."""
        self._suitable: dict[Feature, list[int]] = defaultdict(list)
        for passage in passages:
            for feature in of_passages[passage.number] & self._covered.keys():
                self._covered[feature].add(passage.number)
            for feature in _NEED_THE_TEXT.intersection(answer_features(passage.text)):
                self._suitable[feature].append(passage.number)
        self._known = [*suspects, *self._of_questions(hunt)]

    def priors(self, hunt: Hunt) -> dict[Feature, float]:
        """The prior probability of each suspected weakness that can be tested now.

        Some probability is reserved for the described patterns and the kinds of question that may become
        testable later, so that no prior ever changes.
        """
        kinds = self._kinds if originals(hunt) else self._kinds - {"reworded"}
        priors = priors_of([*self._known, *hunt.patterns], MOST_PATTERNS)
        return {suspect: prior for suspect, prior in priors.items() if suspect.kind in kinds}

    def is_of_passages(self, suspect: Feature) -> bool:
        return suspect in self._covered

    def overlap(self, one: Feature, other: Feature) -> bool:
        """Whether two different suspects share some passages."""
        return one != other and not self._covered.get(one, set()).isdisjoint(self._covered.get(other, ()))

    def passage_within(self, suspect: Feature | None, uses: Counter[int], rng: Random) -> int | None:
        """A passage for a question with the suspect's feature, or any passage. None without documents."""
        if not self._passages:
            return None
        if suspect and suspect.family == "pattern":
            return _draw(self._passages, uses, rng, self._relevance(suspect.value))
        numbers = suspect and (self._covered.get(suspect) or self._suitable.get(suspect))
        return _draw(numbers or self._passages, uses, rng)

    def passage_outside(self, features: Iterable[Feature], uses: Counter[int], rng: Random) -> int:
        """A passage that has none of the features, or any passage if there is no such one."""
        covered = {number for feature in features for number in self._covered.get(feature, ())}
        return _draw(self._passages.keys() - covered or self._passages, uses, rng)

    def passage_between(self, one: Feature, other: Feature, uses: Counter[int], rng: Random) -> int:
        """A passage that has just one of the two features."""
        return _draw(self._covered[one] ^ self._covered[other], uses, rng)

    def instruction(self, suspect: Feature) -> str:
        """The instruction that makes an asker write a question with a suspected weakness's feature.

        It is empty if the choice of passage is enough.
        """
        match suspect.family:
            case "pattern":
                fits = "Write a question that fits this description, and make it no harder than usual:"
                return f"{fits}\n{block('pattern', suspect.value)}"
            case "answer":
                return f"Write a question whose answer {ANSWER_TYPES[suspect.value]}."
            case "form":
                return f"Questions that {FORMS[suspect.value]} are being tested, so write such a question."
            case "dimension":
                title = self._subject[suspect.value].title
                named = "" if title == suspect.value else f" ({title})"
                return f'Write a question in the dimension "{suspect.value}"{named}.'
            case "language" if not self._passages:
                return f"Write the question in {suspect.value}."
            case _:
                return _OF_LAYOUT.get(suspect, "")

    def _of_questions(self, hunt: Hunt) -> list[Feature]:
        """The suspected weaknesses that are tested by instructing the asker, such as a type of answer."""
        subject, found = self._subject, list[Feature]()
        if len(subject.categories) > 1:
            found += [Feature("dimension", name) for name in subject.categories]
        if self._passages:
            answers = (Feature("answer", value) for value in ANSWER_TYPES)
            found += [*OF_KINDS, *(Feature("form", form) for form in FORMS)]
            found += [f for f in answers if f in self._suitable or f not in _NEED_THE_TEXT]
        else:
            seen = distinct_groups({seen.result.question.id: seen.features for seen in hunt.saved})
            found += [feature for feature in seen if feature.family in ("answer", "language")]
        return found

    def _relevance(self, pattern: str) -> dict[int, float]:
        """Weights each passage by the rare words that it shares with a described pattern of failures."""
        wanted = _words(pattern)
        shared = [wanted & words for words in self._words]
        spread = Counter(word for words in shared for word in words)
        rare = {word: len(shared) / count for word, count in spread.items() if count <= _RARE * len(shared)}
        weights = (1 + sum(rare.get(word, 0) for word in sorted(words)) for words in shared)
        return dict(zip(self._passages, weights, strict=True))

    @cached_property
    def _words(self) -> list[set[str]]:
        return [_words(passage.text) for passage in self._passages.values()]


def originals(hunt: Hunt) -> list[Observation]:
    """The questions that may be reworded: the direct ones that the model got right, each of them once.

    A probe's askers press where the model fails, so the others would be missed in any wording.
    """
    taken = {aim.original for aim in hunt.aims}
    right = (seen for seen in hunt.observations if not seen.missed and seen.result.question.id not in taken)
    questions = ((seen, seen.result.question) for seen in right)
    return [seen for seen, question in questions if question.passage and question.kind == "direct"]


def _draw(
    numbers: Iterable[int], uses: Counter[int], rng: Random, relevance: Mapping[int, float] | None = None
) -> int:
    """Draws one of these passage numbers at random.

    Passages with few questions so far are likelier, since a repeated question does not count. So are those
    with more `relevance`.
    """
    ordered = sorted(numbers)
    weights = [(relevance[number] if relevance else 1) / (1 + uses[number]) ** 2 for number in ordered]
    return rng.choices(ordered, weights)[0]


def _words(text: str) -> set[str]:
    """The stems of a text's words, roughly: their first letters."""
    return {word[:6] for word in re.findall(r"\w{4,}", text.casefold())}
