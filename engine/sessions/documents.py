"""A session's documents during play: choosing the passages that askers, judges and answerers are shown."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from random import Random

from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.aims import Aim
from livingarena.engine.rules.dealing import BOOK, Deal, Dealer, Deck, hand_size
from livingarena.engine.rules.facts import AnswerGraded, Fact, PassagesDealt, QuestionAsked, RoundScored
from livingarena.engine.rules.kind_dealing import SMALL_MODEL_KINDS, WORDINGS, KindDealer
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.rules.types import QuestionId, RoundKey
from livingarena.engine.sessions.reader import Session
from livingarena.engine.subjects.evidence import Evidence, other_passages, second_passage
from livingarena.engine.subjects.passages import Passage, find_quote, folded
from livingarena.engine.subjects.question_kinds import QuestionKind
from livingarena.engine.subjects.search import PassageIndex


class Documents:
    """The passages of a running session, with the dealers that choose among them for each round."""

    def __init__(self, session: Session, ledger: Ledger, arena: Arena) -> None:
        self._ledger = ledger
        self._seed = arena.seed
        self._by_file = session.subject.by_file
        self._by_number = session.every_passage()
        self._passages = [self._by_number[number] for number in session.subject.passage_numbers]
        self._numbers = {passage.number for passage in self._passages}
        self._by_text = {passage.text: passage for passage in reversed(self._passages)}
        self.index = PassageIndex(self._passages)
        self._deck = Deck(self._passages, session.subject.names, arena.seed)
        self._dealers: dict[object, Dealer] = {}
        kinds = (arena.subject and arena.subject.kinds) or ("direct",)
        self._kind_dealers: dict[Dealer, KindDealer] = defaultdict(lambda: KindDealer(kinds))
        self._asked: dict[QuestionId, QuestionAsked] = {}
        self._reworded: Counter[QuestionId] = Counter()
        """How often each question has been given to an asker to put in other words."""
        self._probe_uses: Counter[int] = Counter()
        self._evidence: dict[tuple[str, str], list[tuple[range, int]]] = defaultdict(list)
        """The quotes of earlier questions, by passage text and gold answer, for recognising repeats.

        Each entry is the quote's position in the passage, and its question's fingerprint.
        """
        self._fingerprints: dict[QuestionId, int] = {}
        self._failures: set[tuple[Dealer, int | None]] = set()
        self._opened_at = session.last_seq()
        self._held: list[Fact] = []
        self._heard: set[tuple[QuestionId, str]] = set()
        self._unread: Session | None = session
        """The session from which the passages given to earlier askers are still to be read.

        None once they have been read. A run that plays no round never needs them.
        """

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
        """The dealer that chooses the passages for a round.

        In a probe, all the matches against one answerer share a dealer. In a game, the two sides' dealers
        start alike.
        """
        self._catch_up()
        game = self._ledger.games[key.game]
        if game.passages and not answerer and (dealer := self._dealer_of_new_text(game.passages)):
            return dealer
        shared = game.origin == "probe"
        whose = (answerer or game.second) if shared else (key.game, key.match)
        if whose not in self._dealers:
            if shared:
                turn = self._ledger.answerers.index(answerer or game.second)
            else:
                # A model that plays itself would write the same questions twice.
                offset = len(self._passages) // 2 if game.self_play and key.match == 2 else 0
                turn = key.game - 1 + offset
            start = turn * ((self._ledger.length + 1) // 2)
            self._dealers[whose] = Dealer(self._deck, self._probe_uses if shared else Counter(), start)
        return self._dealers[whose]

    def deal(self, key: RoundKey, small: bool, rng: Random) -> Deal:
        """A round's passages and its kind of question. `small` is for an asker with short prompts."""
        game = self._ledger.games[key.game]
        if game.aim:
            return self._aimed_deal(game.aim, self[json.loads(game.passages)[0]], small, rng)
        dealer, only = self.dealer(key), game.passages
        hand = dealer.deal(hand_size(small), rng)
        kinds = self._kind_dealers[dealer].in_turn()
        deals = (self.deal_of_kind(kind, hand, small, rng, json.loads(only or "[]")) for kind in kinds)
        return next(filter(None, deals), hand)

    def _aimed_deal(self, aim: Aim, passage: Passage, small: bool, rng: Random) -> Deal:
        """Returns the passage and kind of question for an asker in a hunt for a model's weaknesses.

        The passage was chosen when the question was planned.
        """
        self._catch_up()
        dimension = passage.dimension if self._by_file else rng.choice(self._deck.order)
        if aim.target and aim.target.family == "dimension":
            dimension = aim.target.value
        hand = Deal(dimension, [passage], aimed=False)
        if aim.original:
            return hand._replace(kind="reworded", original=self._asked[aim.original], wording=aim.wording)
        return self.deal_of_kind(aim.kind, hand, small, rng) or hand

    def deal_of_kind(
        self, kind: QuestionKind, hand: Deal, small: bool, rng: Random, among: Collection[int] = ()
    ) -> Deal | None:
        """Adapts the passages chosen for an asker (`hand`) to a kind of question.

        None if this asker cannot write that kind now. A question to reword is drawn from all the valid ones,
        or from those on the passages in `among`.
        """
        first, *rest = hand.passages
        if small and kind not in SMALL_MODEL_KINDS:
            return None
        if kind == "reworded":
            return self._deal_to_reword(rng, among)
        if kind == "two_passages":
            related = self.index.best(first.text, hand_size(small) - 1, [first]) or rest
            return hand._replace(passages=[first, *related], kind=kind) if related else None
        return hand._replace(
            passages=[first] if small and kind == "unanswerable" else hand.passages, kind=kind
        )

    def _deal_to_reword(self, rng: Random, among: Collection[int]) -> Deal | None:
        """Picks a valid question for an asker to put in other words, or returns None if none is left.

        The original is drawn whatever its results, which would otherwise bias the measured effect of wording.
        """
        self._catch_up()
        bank = self._ledger.bank
        direct = (q for q in bank.questions.values() if q.ranks and q.passage and q.kind == "direct")
        fresh = [q for q in bank.counting(direct) if q.id not in self._reworded]
        if not (originals := [q for q in fresh if not among or q.passage in among]):
            return None
        original, wording = rng.choice(originals), [*WORDINGS][self._reworded.total() % len(WORDINGS)]
        passages = [self[original.passage]]
        return Deal(original.dimension or "", passages, False, "reworded", self._asked[original.id], wording)

    def saved_deal(self, dealt: PassagesDealt) -> Deal:
        self._catch_up()
        original = self._asked[dealt.original_id] if dealt.original_id else None
        passages = [self[number] for number in dealt.numbers]
        return Deal(dealt.dimension, passages, dealt.aimed, dealt.kind, original, dealt.wording)

    def apply(self, fact: Fact) -> None:
        if self._unread:
            self._held.append(fact)
            return
        if isinstance(fact, QuestionAsked) and fact.passage:
            self._asked[fact.question_id] = fact
            self._fingerprints[fact.question_id] = self._fingerprint(fact)
        # What a hunt asks must not steer the questions that count.
        if getattr(fact, "game", None) in self._ledger.bank.hunt_games:
            return
        match fact:
            case PassagesDealt():
                held = filter(None, map(self._as_it_is_now, fact.numbers))
                self.dealer(fact.key).dealt(fact.dimension, [passage.number for passage in held], fact.aimed)
                self._kind_dealers[self.dealer(fact.key)].dealt(fact.kind)
                if fact.original_id:
                    self._reworded[fact.original_id] += 1
            case QuestionAsked() if fact.passage:
                self.dealer(fact.key).quoted(self._as_it_is_now(fact.passage) or self[fact.passage])
            case RoundScored() if fact.outcome != "self_harm" and fact.dimension:
                self._answered(self.dealer(fact.key), fact, failed=fact.outcome == "hit")
            case AnswerGraded() if self._is_first_in_probe(fact) and (scored := self._ledger.round(fact.key)):
                self._answered(self.dealer(fact.key, fact.answerer), scored, failed=fact.result != "correct")

    def _is_first_in_probe(self, graded: AnswerGraded) -> bool:
        """Whether a grade is an answerer's first on a question from another answerer's match.

        The dealer needs only those grades, since it learns of a match's own answers from the round's score.
        """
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

    def as_it_stands(self, asked: QuestionAsked) -> QuestionAsked:
        """The question, with the passages that now hold its second quote and that are now most like it."""
        own, *second = self._own_passages(asked)
        others = other_passages(self.index, asked.question, asked.quote, own)
        numbers = json.dumps([passage.number for passage in others if passage not in second])
        return replace(asked, others=numbers, second_passage=second[0].number if second else 0)

    def evidence(self, asked: QuestionAsked) -> Evidence:
        return Evidence(self._own_passages(asked), [self[number] for number in json.loads(asked.others)])

    def _own_passages(self, asked: QuestionAsked) -> list[Passage]:
        own = self[asked.passage]
        if not asked.second_passage:
            return [own]
        was = self[asked.second_passage]
        now = self._as_it_is_now(was.number) or second_passage(self.index, asked.second_quote, own, was)
        return [own, now or was]

    def is_outdated(self, attempt: Attempt) -> bool:
        """Whether an attempt that an earlier run began rests on passages that have since changed or moved."""
        if not (asked := attempt.question):
            return attempt.deal is not None and not self._numbers.issuperset(attempt.deal.numbers)
        if not self._numbers.issuperset({asked.passage, asked.second_passage} - {0}):
            return True
        # A question with a foul, or from before judges saw other documents, was saved with no others.
        return asked.others != "[]" and asked.others != self.as_it_stands(asked).others

    def book(self, asked: QuestionAsked) -> list[Passage]:
        """The passages that an open-book answerer gets: the question's own, shuffled among others.

        One of the others is from the same dimension. Every answerer gets the same passages.
        """
        rng, own = Random(f"book {self._seed} {asked.question_id}"), self._own_passages(asked)
        near = self._deck.piles.get(own[0].dimension, self._passages)
        others = [passage for passage in rng.sample(near, min(2, len(near))) if passage not in own][:1]
        others += rng.sample(self._passages, min(BOOK + 1, len(self._passages)))
        book = list(dict.fromkeys((*own, *others)))[:BOOK]
        return rng.sample(book, len(book))

    def _answered(self, dealer: Dealer, scored: RoundScored | Round, failed: bool) -> None:
        """Tells the dealers, which choose passages for askers, whether an answerer failed a round.

        A repeat of a known failure does not count, so that dealing moves on from a passage that is used up.
        """
        new = failed and (dealer, scored.fingerprint) not in self._failures
        if new:
            self._failures.add((dealer, scored.fingerprint))
        kind = self._asked[scored.question_id].kind
        self._kind_dealers[dealer].answered(kind, new)
        # Making up an answer says nothing of how well the passage's dimension is known.
        if kind != "unanswerable" and (passage := self._as_it_is_now(scored.passage)):
            dealer.answered(passage.dimension if self._by_file else scored.dimension or "", passage, new)

    def _as_it_is_now(self, number: int) -> Passage | None:
        """The passage that now has the text of this one, wherever it has moved. None if the text is gone."""
        return self[number] if number in self._numbers else self._by_text.get(self[number].text)

    def _dealer_of_new_text(self, numbers: str) -> Dealer | None:
        """Returns the dealer (chooser of passages) for matches on text that an edit added to the documents.

        All matches on the same passages share one. `numbers` lists the passages in JSON. None if they have
        gone again.
        """
        if numbers not in self._dealers:
            if not (passages := list(filter(None, map(self._as_it_is_now, json.loads(numbers))))):
                return None
            dimensions = {passage.dimension for passage in passages} if self._by_file else self._deck.piles
            self._dealers[numbers] = Dealer(Deck(passages, sorted(dimensions), self._seed), self._probe_uses)
        return self._dealers[numbers]

    def _fingerprint(self, asked: QuestionAsked) -> int:
        """A number that is equal for questions that repeat one another.

        On documents, two questions repeat if their quotes overlap and their gold answers are the same.
        """
        if asked.kind in ("unanswerable", "reworded"):
            return fingerprint(asked.question, asked.gold)
        span = find_quote(asked.quote, self[asked.passage].text) or range(0)
        earlier = self._evidence[self[asked.passage].text, folded(asked.gold)]
        same = (mark for other, mark in earlier if other.start < span.stop and span.start < other.stop)
        mark = next(same, fingerprint(asked.question, asked.gold))
        earlier.append((span, mark))
        return mark
