"""The rules of play on documents: an asker is given passages, and must quote the proof of its answer."""

import json
from collections.abc import Sequence
from random import Random

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Undecided
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.panel import Panel
from livingarena.engine.play.subjects.base import Hits, SubjectRules
from livingarena.engine.play.subjects.question_kinds import kind_rules
from livingarena.engine.prompts import Earlier
from livingarena.engine.rules.dealing import Deal
from livingarena.engine.rules.facts import PassagesDealt, QuestionAsked, RoundScored
from livingarena.engine.rules.types import Dimension, Foul
from livingarena.engine.sessions.documents import Documents
from livingarena.engine.subjects.passages import Passage


class DocumentRules(SubjectRules):
    async def ask(
        self, attempt: AttemptContext, asker: str, history: Sequence[Earlier], hits: Hits
    ) -> QuestionAsked:
        run, documents = attempt.run, _documents(attempt.run)
        if documents.is_outdated(attempt.saved):
            raise Undecided("", "ask", "The documents changed while the round was being played.")
        if attempt.saved.question:
            return attempt.saved.question
        deal = self._deal(attempt, asker)
        kind = kind_rules(deal.kind, run.arena.spec(asker).wants_short_prompts)
        # An asker that saw a hit with another kind of question would imitate it.
        alike = [earlier for earlier in history if earlier.kind == deal.kind]
        prompt = self.asker_prompt(attempt, asker, alike, hits, deal)
        reply = await attempt.consult(
            asker, "ask", prompt, lambda call: kind.read(call.text), kind.schema(run.subject)
        )
        asked = kind.question(attempt, reply, deal, documents.index)
        attempt.save(asked := documents.as_it_stands(asked) if not kind.foul(asked) else asked)
        return asked

    def _deal(self, attempt: AttemptContext, asker: str) -> Deal:
        """Chooses the passages that the asker gets, and the kind of question that it must write.

        This deal is saved before the asker is called, since it depends on how other matches stand.
        """
        documents = _documents(attempt.run)
        if attempt.saved.deal is None:
            small = attempt.run.arena.spec(asker).wants_short_prompts
            new = documents.deal(attempt.key, small, Random(attempt.seed("deal")))
            numbers = json.dumps([passage.number for passage in new.passages])
            dealt = PassagesDealt(*attempt.at, new.dimension, numbers, new.aimed, new.kind, new.wording)
            if new.original:
                dealt.original = json.dumps([*new.original.key, new.original.attempt])
            attempt.save(dealt)
        assert attempt.saved.deal
        return documents.saved_deal(attempt.saved.deal)

    def foul(self, attempt: AttemptContext, asked: QuestionAsked, history: Sequence[Earlier]) -> Foul | None:
        return kind_rules(asked.kind).foul(asked) or super().foul(attempt, asked, history)

    def fingerprint(self, run: RunContext, asked: QuestionAsked) -> int:
        return _documents(run).fingerprint(asked) if asked.passage else super().fingerprint(run, asked)

    def validation(self, attempt: AttemptContext, asked: QuestionAsked, about: About) -> Panel:
        evidence = _documents(attempt.run).evidence(asked)
        # A passage that answers an unanswerable question is in conflict with no other.
        compared = None if asked.kind == "unanswerable" else evidence
        return Panel(
            attempt,
            "validate",
            lambda prompts: prompts.validate_against(evidence, asked),
            about,
            evidence=compared,
        )

    def dimension(self, attempt: AttemptContext, hits: Hits) -> Dimension | None:
        run, deal, asked = attempt.run, attempt.saved.deal, attempt.saved.question
        if not (deal and run.subject.by_file):
            return super().dimension(attempt, hits)
        # The hand for two passages may reach into another dimension.
        return _documents(run)[asked.passage].dimension if asked and asked.passage else deal.dimension

    def book(self, run: RunContext, asked: QuestionAsked) -> Sequence[Passage]:
        """Returns the passages for an open-book answerer. An imported question has none."""
        return _documents(run).book(asked) if asked.passage else ()

    def decided(self, run: RunContext, scored: RoundScored) -> None:
        _documents(run).apply(scored)


def _documents(run: RunContext) -> Documents:
    assert run.documents
    return run.documents
