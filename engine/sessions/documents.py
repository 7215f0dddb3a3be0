"""A session's documents in play: dealing, evidence, and the book that an answerer is given."""

import json
from collections import Counter, defaultdict
from random import Random

from livingarena.engine.rules.dealing import BOOK, Dealer, Deck
from livingarena.engine.rules.facts import AnswerGraded, Fact, PassagesDealt, QuestionAsked, RoundScored
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.rules.types import QuestionId, RoundKey
from livingarena.engine.sessions.reader import Session
from livingarena.engine.subjects.passages import Passage, find_quote, folded


class Documents:
    def __init__(self, session: Session, ledger: Ledger, seed: int) -> None:
        self._ledger = ledger
        self._seed = seed
        self._by_file = session.subject.by_file
        self._by_number = session.every_passage()
        self._passages = [self._by_number[number] for number in session.subject.passage_numbers]
        self._numbers = {passage.number for passage in self._passages}
        self._by_text = {passage.text: passage for passage in reversed(self._passages)}
        self._deck = Deck(self._passages, session.subject.names, seed)
        self._dealers: dict[object, Dealer] = {}
        self._probe_uses: Counter[int] = Counter()
        self._evidence: dict[tuple[str, str], list[tuple[range, int]]] = defaultdict(list)
        """By a passage's text and a gold answer: each quote's place, with its question's fingerprint."""
        self._fingerprints: dict[QuestionId, int] = {}
        self._failures: set[tuple[Dealer, int | None]] = set()
        self._opened_at = session.last_seq()
        self._held: list[Fact] = []
        self._heard: set[tuple[QuestionId, str]] = set()
        self._unread: Session | None = session
        """The session, until its earlier deals have been read. A run that plays no round never needs them."""

    def _catch_up(self) -> None:
        if session := self._unread:
            self._unread = None
            saved = session.events(
                0, self._opened_at, (PassagesDealt, QuestionAsked, RoundScored, AnswerGraded)
            )
            for fact in (*saved, *self._held):
                self.apply(fact)

    def __getitem__(self, number: int) -> Passage:
        return self._by_number[number]

    def dealer(self, key: RoundKey, answerer: str = "") -> Dealer:
        """In a probe, all the matches against an answerer share one. A game's two sides start alike."""
        self._catch_up()
        game = self._ledger.games[key.game]
        if game.passages and not answerer and (dealer := self._dealer_of_new_text(game.passages)):
            return dealer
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
        if self._unread:
            self._held.append(fact)
            return
        match fact:
            case PassagesDealt():
                held = filter(None, map(self._as_it_is_now, fact.numbers))
                self.dealer(fact.key).dealt(fact.dimension, [passage.number for passage in held], fact.aimed)
            case QuestionAsked() if fact.passage:
                self.dealer(fact.key).quoted(self._as_it_is_now(fact.passage) or self[fact.passage])
                self._fingerprints[fact.question_id] = self._fingerprint(fact)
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

    def fingerprint(self, asked: QuestionAsked) -> int:
        self._catch_up()
        return self._fingerprints[asked.question_id]

    def is_outdated(self, attempt: Attempt) -> bool:
        """Whether an attempt that an earlier run began rests on a passage that has since changed or moved."""
        if attempt.question:
            return attempt.question.passage not in self._numbers and attempt.question.passage != 0
        return attempt.deal is not None and not self._numbers.issuperset(attempt.deal.numbers)

    def book(self, asked: QuestionAsked) -> list[Passage]:
        """The question's passage among others, one from its own dimension. Every answerer gets the same."""
        rng, own = Random(f"book {self._seed} {asked.question_id}"), self[asked.passage]
        near = self._deck.piles.get(own.dimension, self._passages)
        others = [each for each in rng.sample(near, min(2, len(near))) if each != own][:1]
        others += rng.sample(self._passages, min(BOOK + 1, len(self._passages)))
        book = list(dict.fromkeys((own, *others)))[:BOOK]
        return rng.sample(book, len(book))

    def _answered(self, dealer: Dealer, scored: RoundScored | Round, failed: bool) -> None:
        """A failure that is already known counts as none, so that dealing leaves what it has used up."""
        new = failed and (dealer, scored.fingerprint) not in self._failures
        if new:
            self._failures.add((dealer, scored.fingerprint))
        if passage := self._as_it_is_now(scored.passage):
            dealer.answered(passage.dimension if self._by_file else scored.dimension or "", passage, new)

    def _as_it_is_now(self, number: int) -> Passage | None:
        """The passage that now has the text of this one, wherever it has moved. None if the text is gone."""
        return self[number] if number in self._numbers else self._by_text.get(self[number].text)

    def _dealer_of_new_text(self, numbers: str) -> Dealer | None:
        """The dealer that all matches on the same new passages share. None if those have gone again."""
        if numbers not in self._dealers:
            if not (passages := list(filter(None, map(self._as_it_is_now, json.loads(numbers))))):
                return None
            dimensions = {passage.dimension for passage in passages} if self._by_file else self._deck.piles
            self._dealers[numbers] = Dealer(Deck(passages, sorted(dimensions), self._seed), self._probe_uses)
        return self._dealers[numbers]

    def _fingerprint(self, asked: QuestionAsked) -> int:
        """A question repeats another if their quotes overlap and their gold answers are the same."""
        span = find_quote(asked.quote, self[asked.passage].text) or range(0)
        earlier = self._evidence[self[asked.passage].text, folded(asked.gold)]
        same = (mark for other, mark in earlier if other.start < span.stop and span.start < other.stop)
        mark = next(same, fingerprint(asked.question, asked.gold))
        earlier.append((span, mark))
        return mark
