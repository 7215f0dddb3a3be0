"""A session's documents in play: dealing, evidence, and the book that an answerer is given."""

from collections import Counter, defaultdict
from random import Random

from livingarena.engine.rules.dealing import BOOK, Dealer, Deck
from livingarena.engine.rules.facts import AnswerGraded, Fact, PassagesDealt, QuestionAsked, RoundScored
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.types import QuestionId, RoundKey
from livingarena.engine.sessions.reader import Session
from livingarena.engine.subjects.passages import Passage, find_quote, folded


class Documents:
    def __init__(self, session: Session, ledger: Ledger, seed: int) -> None:
        self._ledger = ledger
        self._seed = seed
        self._passages = session.passages()
        self._by_number = session.every_passage()
        self._deck = Deck(self._passages, session.subject.names, seed)
        self._dealers: dict[object, Dealer] = {}
        self._probe_uses: Counter[int] = Counter()
        self._evidence: dict[tuple[int, str], list[tuple[range, int]]] = defaultdict(list)
        """By passage and gold answer: each quote's place, with its question's fingerprint."""
        self.fingerprints: dict[QuestionId, int] = {}
        self._failures: set[tuple[Dealer, int | None]] = set()
        self._heard: set[tuple[QuestionId, str]] = set()
        for fact in session.events(0, kinds=(PassagesDealt, QuestionAsked, RoundScored, AnswerGraded)):
            self.apply(fact)

    def __getitem__(self, number: int) -> Passage:
        return self._by_number[number]

    def dealer(self, key: RoundKey, answerer: str = "") -> Dealer:
        """In a probe, all the matches against an answerer share one. A game's two sides start alike."""
        game = self._ledger.games[key.game]
        shared = game.origin == "probe"
        whose = (answerer or game.second) if shared else key[:2]
        if whose not in self._dealers:
            if shared:
                turn = self._ledger.answerers.index(answerer or game.second)
            else:
                # A model that plays itself would write the same questions twice.
                turn = key.game - 1 + (key.match - 1) * game.self_play * len(self._passages) // 2
            start = turn * ((self._ledger.length + 1) // 2)
            self._dealers[whose] = Dealer(self._deck, self._probe_uses if shared else Counter(), start)
        return self._dealers[whose]

    def apply(self, fact: Fact) -> None:
        match fact:
            case PassagesDealt():
                self.dealer(fact.key).dealt(fact.dimension, fact.numbers, fact.aimed)
            case QuestionAsked() if fact.passage:
                self.dealer(fact.key).quoted(self[fact.passage])
                self.fingerprints[fact.question_id] = self._fingerprint(fact)
            case RoundScored() if fact.outcome != "self_harm" and fact.dimension:
                self._answered(self.dealer(fact.key), fact, failed=fact.outcome == "hit")
            case AnswerGraded() if self._is_first_in_probe(fact) and (scored := self._ledger.round(fact.key)):
                self._answered(self.dealer(fact.key, fact.answerer), scored, failed=fact.result != "correct")

    def _is_first_in_probe(self, graded: AnswerGraded) -> bool:
        """Whether a grade is news to a probe's dealer, which hears of a round from the round's score."""
        ledger, answer = self._ledger, (graded.question_id, graded.answerer)
        question = ledger.bank.questions.get(graded.question_id)
        if not (question and question.ranks and graded.answerer in ledger.answerers) or answer in self._heard:
            return False
        standing = graded.sample == ledger.bank.standing_sample(graded.answerer)
        if not standing or graded.result == "undecided" or graded.answerer == question.put_to:
            return False
        self._heard.add(answer)
        return True

    def book(self, asked: QuestionAsked) -> list[Passage]:
        """The question's passage among others, one from its own dimension. Every answerer gets the same."""
        rng, own = Random(f"book {self._seed} {asked.question_id}"), self[asked.passage]
        near = self._deck.piles[own.dimension]
        others = [each for each in rng.sample(near, min(2, len(near))) if each != own][:1]
        others += rng.sample(self._passages, min(BOOK + 1, len(self._passages)))
        book = list(dict.fromkeys((own, *others)))[:BOOK]
        return rng.sample(book, len(book))

    def _answered(self, dealer: Dealer, scored: RoundScored | Round, failed: bool) -> None:
        """A failure that is already known counts as none, so that dealing leaves what it has used up."""
        new = failed and (dealer, scored.fingerprint) not in self._failures
        if new:
            self._failures.add((dealer, scored.fingerprint))
        dealer.answered(scored.dimension or "", self[scored.passage], new)

    def _fingerprint(self, asked: QuestionAsked) -> int:
        """A question repeats another if their quotes overlap and their gold answers are the same."""
        span = find_quote(asked.quote, self[asked.passage].text) or range(0)
        earlier = self._evidence[asked.passage, folded(asked.gold)]
        same = (mark for other, mark in earlier if other.start < span.stop and span.start < other.stop)
        mark = next(same, fingerprint(asked.question, asked.gold))
        earlier.append((span, mark))
        return mark
