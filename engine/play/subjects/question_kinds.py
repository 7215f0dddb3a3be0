"""How each kind of question on documents is read from its asker's reply, and checked with no judge."""

from collections.abc import Sequence
from random import Random
from typing import Any

from livingarena.engine.calls.replies import question_schema, read_fields
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.rules.dealing import Deal
from livingarena.engine.rules.facts import QuestionAsked
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.types import Foul
from livingarena.engine.subjects.name_swap import swap_names
from livingarena.engine.subjects.passages import Passage, find_quote
from livingarena.engine.subjects.question_kinds import UNANSWERABLE_GOLD, QuestionKind
from livingarena.engine.subjects.search import PassageIndex
from livingarena.engine.subjects.subject import Subject

Fields = dict[str, str]


class Direct:
    """A question that one passage answers, with a quote that proves it. The other kinds change some steps."""

    fields: tuple[str, ...] = ("plan", "category", "quote", "question", "answer", "verification")
    """The fields of the asker's reply, in order."""
    required: tuple[str, ...] = ("question", "answer", "quote")

    def schema(self, subject: Subject) -> dict[str, Any]:
        return question_schema(subject, self.fields)

    def read(self, text: str) -> Fields:
        """Reads the fields of the asker's reply. Raises `Unreadable`."""
        return read_fields(text, self.fields, self.required)

    def question(
        self, attempt: AttemptContext, reply: Fields, deal: Deal, index: PassageIndex
    ) -> QuestionAsked:
        """Builds the question from the asker's reply, and finds the passage that holds its quote.

        The passage's number is 0 if the quote is in none of the passages that the asker was given.
        """
        texts = reply["question"], reply["answer"], reply.get("verification") or reply.get("premise", "")
        asked = QuestionAsked(*attempt.at, reply["plan"], reply["category"], *texts, reply["quote"])
        return _placed(asked, _holding(asked.quote, deal.passages), deal.kind)

    def foul(self, asked: QuestionAsked) -> Foul | None:
        """Returns the rule that the question breaks, if that can be told with no judge."""
        return None if asked.passage else "misquote"


class FalsePremise(Direct):
    """A question that assumes something that its quote disproves."""

    fields = ("plan", "category", "quote", "premise", "question", "answer")


class TwoPassages(Direct):
    """A question that needs a quote from each of two passages."""

    fields = ("plan", "category", "quote", "second_quote", "question", "answer", "verification")
    required = ("question", "answer", "quote", "second_quote")

    def question(
        self, attempt: AttemptContext, reply: Fields, deal: Deal, index: PassageIndex
    ) -> QuestionAsked:
        asked = super().question(attempt, reply, deal, index)
        asked.second_quote = reply["second_quote"]
        holding_both = (p for p in deal.passages if all(find_quote(q, p.text) for q in asked.quotes))
        if both := next(holding_both, None):
            asked.passage = asked.second_passage = both.number
        elif second := _holding(asked.second_quote, deal.passages):
            asked.second_passage = second.number
        return asked

    def foul(self, asked: QuestionAsked) -> Foul | None:
        if not (asked.passage and asked.second_passage):
            return "misquote"
        return "one_passage" if asked.passage == asked.second_passage else None


class Unanswerable(Direct):
    """A question that no document answers.

    It is filed under the passage that it is most like, of those that the asker was given.
    """

    fields = ("plan", "category", "missing", "question")
    required = ("question",)

    def question(
        self, attempt: AttemptContext, reply: Fields, deal: Deal, index: PassageIndex
    ) -> QuestionAsked:
        texts = reply["question"], UNANSWERABLE_GOLD, reply["missing"]
        dealt = (passage for passage in index.matches(reply["question"]) if passage in deal.passages)
        asked = QuestionAsked(*attempt.at, reply["plan"], reply["category"], *texts)
        return _placed(asked, next(dealt, deal.passages[0]), "unanswerable")


class NamesSwapped(Direct):
    """An unanswerable question for a small asker, made by putting invented names into an ordinary one.

    A question with no names to swap stays an ordinary (direct) question.
    """

    def question(
        self, attempt: AttemptContext, reply: Fields, deal: Deal, index: PassageIndex
    ) -> QuestionAsked:
        passage = deal.passages[0]
        if not (swapped := swap_names(reply["question"], passage, index, Random(attempt.seed("names")))):
            return super().question(attempt, reply, deal._replace(kind="direct"), index)
        missing = f"These names were invented, and occur in no document: {', '.join(swapped.names)}."
        asked = QuestionAsked(*attempt.at, "", "", swapped.question, UNANSWERABLE_GOLD, missing)
        return _placed(asked, passage, "unanswerable")


class Reworded(Direct):
    """An earlier valid question put in other words, with the same gold answer and quote.

    Its `verification` field holds the original question's text.
    """

    fields = required = ("reworded",)

    def question(
        self, attempt: AttemptContext, reply: Fields, deal: Deal, index: PassageIndex
    ) -> QuestionAsked:
        original = deal.original
        assert original
        texts = reply["reworded"], original.gold, original.question, original.quote
        return _placed(
            QuestionAsked(*attempt.at, "", original.category, *texts), deal.passages[0], "reworded"
        )

    def foul(self, asked: QuestionAsked) -> Foul | None:
        return "repeat" if fingerprint(asked.question, "") == fingerprint(asked.verification, "") else None


_KINDS: dict[QuestionKind, Direct] = {
    "direct": Direct(),
    "unanswerable": Unanswerable(),
    "false_premise": FalsePremise(),
    "two_passages": TwoPassages(),
    "reworded": Reworded(),
}


def kind_rules(kind: QuestionKind, short_prompts: bool = False) -> Direct:
    """The rules for writing a kind of question, which may differ for an asker with short prompts."""
    return NamesSwapped() if short_prompts and kind == "unanswerable" else _KINDS[kind]


def _holding(quote: str, passages: Sequence[Passage]) -> Passage | None:
    return next((passage for passage in passages if find_quote(quote, passage.text)), None)


def _placed(asked: QuestionAsked, passage: Passage | None, kind: QuestionKind) -> QuestionAsked:
    asked.kind = kind
    if passage:
        asked.passage, asked.source = passage.number, passage.source
    return asked
