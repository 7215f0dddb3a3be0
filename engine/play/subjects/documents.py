"""The rules of a subject with documents: askers are dealt passages, and must quote their evidence."""

import json
from collections.abc import Sequence
from random import Random

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Undecided
from livingarena.engine.calls.replies import AskerReply, read_question
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.subjects.base import Hits, SubjectRules
from livingarena.engine.prompts import Earlier, Prompt, Prompts
from livingarena.engine.rules.dealing import Deal, hand_size
from livingarena.engine.rules.facts import PassagesDealt, QuestionAsked, RoundScored
from livingarena.engine.rules.types import Dimension, Foul
from livingarena.engine.sessions.documents import Documents
from livingarena.engine.subjects.passages import Passage, find_quote


class DocumentRules(SubjectRules):
    async def ask(
        self, attempt: AttemptContext, asker: str, history: Sequence[Earlier], hits: Hits
    ) -> QuestionAsked:
        if _documents(attempt.run).is_outdated(attempt.saved):
            raise Undecided("", "ask", "The documents changed while the round was being played.")
        return await super().ask(attempt, asker, history, hits)

    def deal(self, attempt: AttemptContext, asker: str) -> Deal:
        """The deal is saved before the call, since it rests on how other matches stand."""
        documents = _documents(attempt.run)
        if attempt.saved.deal is None:
            size = hand_size(attempt.run.arena.spec(asker).wants_short_prompts)
            new = documents.dealer(attempt.key).deal(size, Random(attempt.seed("deal")))
            numbers = json.dumps([passage.number for passage in new.passages])
            attempt.save(PassagesDealt(*attempt.at, new.dimension, numbers, new.aimed))
        saved = attempt.saved.deal
        assert saved
        return Deal(saved.dimension, [documents[number] for number in saved.numbers], saved.aimed)

    def read(self, text: str) -> AskerReply:
        return read_question(text, quoting=True)

    async def save_question(
        self, attempt: AttemptContext, asker: str, reply: AskerReply, deal: Deal | None
    ) -> QuestionAsked:
        assert deal
        asked = QuestionAsked(*attempt.at, *reply)
        if quoted := next(
            (passage for passage in deal.passages if find_quote(reply.quote, passage.text)), None
        ):
            asked.passage, asked.source = quoted.number, quoted.source
        attempt.save(asked)
        return asked

    def foul(self, attempt: AttemptContext, asked: QuestionAsked, history: Sequence[Earlier]) -> Foul | None:
        return super().foul(attempt, asked, history) if asked.passage else "misquote"

    def fingerprint(self, run: RunContext, asked: QuestionAsked) -> int:
        return _documents(run).fingerprint(asked) if asked.passage else super().fingerprint(run, asked)

    def validation(self, run: RunContext, asked: QuestionAsked, prompts: Prompts) -> Prompt:
        return prompts.validate_against(_documents(run)[asked.passage], asked)

    def dimension(self, attempt: AttemptContext, hits: Hits) -> Dimension | None:
        deal = attempt.saved.deal
        return deal.dimension if deal and attempt.run.subject.by_file else super().dimension(attempt, hits)

    def book(self, run: RunContext, asked: QuestionAsked) -> Sequence[Passage]:
        """An imported question has no passage, and so no book."""
        return _documents(run).book(asked) if asked.passage else ()

    def decided(self, run: RunContext, scored: RoundScored) -> None:
        _documents(run).apply(scored)


def _documents(run: RunContext) -> Documents:
    assert run.documents
    return run.documents
