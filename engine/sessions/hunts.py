"""Reading a session's hunts, which are searches for the sorts of question that a model misses.

It also reads a model's results together with the features of their questions.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from livingarena.engine.analysis.hunts import Hunt
from livingarena.engine.analysis.suspects import Observation
from livingarena.engine.rules.aims import Aim
from livingarena.engine.rules.bank import AS_FIRST_GRADED, Bank
from livingarena.engine.rules.facts import PassagesDealt
from livingarena.engine.rules.features import Feature, passage_features, quoted_features, text_features
from livingarena.engine.rules.hunt_facts import HuntBegun, PatternsDescribed
from livingarena.engine.rules.ledger import Game, Ledger
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.sessions.questions import QuestionText, question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.question_kinds import is_plain
from livingarena.engine.subjects.subject import Subject


class Observer:
    """Reads a model's results with their questions' features, to find what sorts of question it misses.

    The features come from the session's texts as they stood when first needed.
    """

    def __init__(self, session: Session, ledger: Ledger) -> None:
        """Prepares to read a session's results.

        To read hunts (searches for a model's weaknesses), the ledger must have been loaded
        `with_comparisons`.
        """
        self.session = session
        self.ledger = ledger
        self._text_features = cache(text_features)

    @cached_property
    def texts(self) -> dict[QuestionId, QuestionText]:
        return question_texts(self.session)

    @cached_property
    def passages(self) -> dict[int, Passage]:
        return self.session.every_passage()

    @cached_property
    def _wordings(self) -> dict[QuestionId, Feature]:
        deals = self.session.facts(PassagesDealt, "kind = 'reworded'")
        return {deal.question_id: Feature("wording", deal.wording) for deal in deals if deal.wording}

    def standing(self, model: str) -> list[Observation]:
        """A model's results that count in the standings now, each with its question's features."""
        bank = self.ledger.bank
        results = self._counting(bank, model, bank.standing_sample(model))
        return self._observed(self.session.subject, [(r, r.question.passage, None) for r in results])

    def hunt(self, begun: HuntBegun) -> Hunt:
        """Reads one hunt (a search for a model's weaknesses) with the results of its questions.

        The results are as they were played, with any reviews applied. Later changes to the documents or the
        judges are ignored.
        """
        games = [game for game in self.ledger.games.values() if game.aim and game.aim.hunt == begun.number]
        # A question that a retired asker left unfinished would hold up its wave for ever.
        games = [game for game in games if game.finished or game.first not in self.ledger.retired]
        aims = [(game, game.aim) for game in games if game.aim]
        waves = max((aim.wave for _, aim in aims), default=0)
        waves = min((aim.wave - 1 for game, aim in aims if not game.finished), default=waves)
        saved = self._counting(self.ledger.bank.as_of(begun.seq), begun.model, begun.sample)
        played = self._played(begun, [(game, aim) for game, aim in aims if aim.wave <= waves], saved)
        observed = self._observed(
            self._subject_at(begun.seq), [*((r, r.question.passage, None) for r in saved), *played]
        )
        described = self.session.facts(PatternsDescribed, "hunt = ?", begun.number)
        patterns = json.loads(described[0].patterns) if described else None
        return Hunt(begun, patterns, games, observed[: len(saved)], observed[len(saved) :], waves)

    def _counting(self, bank: Bank, model: str, sample: int) -> list[Result]:
        results = bank.results(model, sample, None if self.ledger.answerers else AS_FIRST_GRADED)
        asked = sorted((result.question for result in results.values()), key=lambda question: question.id)
        # A model's answers to its own questions are self-play, except in a probe.
        rated = (q for q in asked if q.ranks and (self.ledger.answerers or q.author != model))
        return [result for q in bank.counting(rated) if (result := results[q.id]).decided]

    def _played(
        self, begun: HuntBegun, games: Iterable[tuple[Game, Aim]], saved: Iterable[Result]
    ) -> Iterator[tuple[Result, int, Aim]]:
        """Yields a hunt's results on valid questions that repeat no earlier one.

        Each comes with its passage's number and its aim, the sort of question that the hunt asked for.
        """
        bank, seen = self.ledger.bank, {result.question.fingerprint for result in saved}
        for game, aim in games:
            [scored] = game.matches[0].rounds
            if scored.outcome == "self_harm" or scored.fingerprint in seen:
                continue
            seen.add(scored.fingerprint)
            for result in bank.results_on(bank.questions[scored.question_id], AS_FIRST_GRADED):
                if result.in_round and result.graded.sample == begun.sample:
                    yield result, scored.passage, aim

    def _subject_at(self, seq: int) -> Subject:
        latest = self.session.rows(
            "SELECT subject FROM documents WHERE seq < ? ORDER BY seq DESC LIMIT 1", seq
        )
        return Subject.from_json((latest or self.session.rows("SELECT json FROM subject"))[0][0])

    def _observed(
        self, subject: Subject, results: Sequence[tuple[Result, int, Aim | None]]
    ) -> list[Observation]:
        in_order = [self.passages[number] for number in subject.passage_numbers]
        of_passages = passage_features(in_order, only={number for _, number, _ in results})
        observations = []
        for result, number, aim in results:
            text, features = self.texts[result.question.id], set[Feature]()
            if (kind := result.question.kind) != "direct":
                features.add(Feature("kind", kind))
            if wording := self._wordings.get(result.question.id):
                features.add(wording)
            # An unanswerable question was written from a passage, but a right reply does not depend on it.
            if number in of_passages and kind != "unanswerable":
                features |= quoted_features(of_passages[number], self.passages[number], text.quote)
            if subject.judged and is_plain(text.gold, kind):
                features.update(self._text_features(text.text, text.gold, has_passage=bool(number)))
            if result.dimension and not (subject.by_file and number) and kind != "unanswerable":
                features.add(Feature("dimension", result.dimension))
            if aim and aim.target and aim.target.family == "pattern":
                features.add(aim.target)
            observations.append(Observation(result, frozenset(features), aim))
        return observations


def current_hunt(session: Session, ledger: Ledger, model: str) -> HuntBegun | None:
    """The hunt (search for weaknesses) on a model's present version and the present documents, if any."""
    since = "seq > (SELECT coalesce(max(seq), 0) FROM documents)"
    sample = ledger.bank.standing_sample(model)
    return next(iter(session.facts(HuntBegun, f"model = ? AND sample = ? AND {since}", model, sample)), None)
