"""The ledger: games, matches and points, derived from facts. It holds no text."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import inf
from operator import attrgetter
from typing import TypeVar

from livingarena.engine.rules.facts import (
    AnswerGraded,
    GamePlanned,
    MatchLeftUnfinished,
    ModelRetired,
    QuestionBrought,
    RoundReviewed,
    RoundScored,
    RoundSetAside,
)
from livingarena.engine.rules.points import bonus_rounds, round_points
from livingarena.engine.rules.types import (
    Dimension,
    Foul,
    MatchKey,
    NoAnswer,
    Origin,
    Outcome,
    QuestionId,
    RoundKey,
    Ruling,
)
from livingarena.engine.subjects.paper import PAPER
from livingarena.engine.subjects.subject import Subject

LedgerFact = (
    GamePlanned
    | RoundScored
    | RoundSetAside
    | MatchLeftUnfinished
    | AnswerGraded
    | RoundReviewed
    | QuestionBrought
    | ModelRetired
)
BROUGHT_BY = "your questions"
"""In place of the asker of a question that the user brought."""
_RULED: dict[Ruling, Outcome] = {"correct": "correct", "wrong": "hit", "strike": "self_harm"}
_SEQ = attrgetter("seq")
_Sequenced = TypeVar("_Sequenced")


@dataclass(slots=True)
class Round:
    """A scored round. `outcome` and the points follow reviews; `played` never does."""

    seq: int
    key: RoundKey
    attempt: int
    asker: str
    answerer: str
    played: Outcome
    dimension: Dimension | None
    bonus: bool
    full_panel: bool
    foul: Foul | None
    outcome: Outcome
    asker_tenths: int = 0
    answerer_tenths: int = 0
    review: RoundReviewed | None = None
    no_answer: NoAnswer | None = None
    fingerprint: int | None = None
    passage: int = 0
    generation: int = 0
    """Set only for a turn in a comparison."""

    @property
    def brought(self) -> bool:
        return self.key.game == 0

    @property
    def question_id(self) -> QuestionId:
        return QuestionId(self.key, self.attempt)


@dataclass(slots=True)
class Match:
    key: MatchKey
    asker: str
    answerer: str
    length: int
    rounds: list[Round] = field(default_factory=list)
    set_aside: list[RoundSetAside] = field(default_factory=list)
    stalls: list[MatchLeftUnfinished] = field(default_factory=list)
    # Kept up by `add`, so that a table of any moment needs no walk over the rounds.
    finished: bool = False
    asker_tenths: int = 0
    answerer_tenths: int = 0
    hits: int = 0
    correct: int = 0
    no_answers: tuple[NoAnswer, ...] = ()

    @property
    def unfinished(self) -> str | None:
        """Why it was left unfinished, if no round has been scored since."""
        if self.stalls and (not self.rounds or self.stalls[-1].seq > self.rounds[-1].seq):
            return self.stalls[-1].reason
        return None

    def add(self, scored: Round) -> None:
        earlier = 0
        if scored.outcome == "hit":
            earlier = sum(r.outcome == "hit" and r.dimension == scored.dimension for r in self.rounds)
            self.hits += 1
            self.no_answers += (scored.no_answer,) if scored.no_answer else ()
        self.correct += scored.outcome == "correct"
        scored.asker_tenths, scored.answerer_tenths = round_points(scored.outcome, earlier, scored.bonus)
        self.asker_tenths += scored.asker_tenths
        self.answerer_tenths += scored.answerer_tenths
        self.rounds.append(scored)
        self.finished = len(self.rounds) == self.length

    def as_of(self, seq: int) -> "Match":
        # A finished match never changes in place, so it needs no copy.
        if self.finished and self.rounds[-1].seq <= seq:
            return self
        past = Match(self.key, self.asker, self.answerer, self.length)
        past.set_aside, past.stalls = _upto(self.set_aside, seq), _upto(self.stalls, seq)
        for each in _upto(self.rounds, seq):
            past.add(each)
        return past


@dataclass(slots=True)
class Game:
    seq: int
    number: int
    first: str
    second: str
    origin: Origin
    matches: tuple[Match, ...]
    """Two, or in a probe one."""

    @property
    def finished(self) -> bool:
        return self.matches[0].finished and self.matches[-1].finished

    @property
    def self_play(self) -> bool:
        return self.first == self.second and self.origin != "probe"

    @property
    def tenths(self) -> tuple[int, int]:
        """The first and the second player's points so far, from both matches."""
        one, two = self.matches[0], self.matches[-1]
        if one is two:
            return one.asker_tenths, one.answerer_tenths
        return one.asker_tenths + two.answerer_tenths, one.answerer_tenths + two.asker_tenths

    @property
    def score(self) -> float:
        """The first player's result: 1, 0.5 or 0."""
        first, second = self.tenths
        return 0.5 if first == second else float(first > second)


class Ledger:
    """Built by applying facts in `seq` order. It is not thread-safe: hand `as_of` copies to other threads."""

    def __init__(
        self,
        length: int,
        players: Iterable[str] = (),
        facts: Iterable[object] = (),
        with_comparisons: bool = False,
        subject: Subject = PAPER,
        answerers: Iterable[str] = (),
    ) -> None:
        """Unless `with_comparisons`, it leaves out the answers and the self-play that comparisons added."""
        self._with_comparisons = with_comparisons
        self._left_out: set[int] = set()
        self.subject = subject
        self.length = length
        """Rounds in a match."""
        self.players = list(players)
        """All who ask or answer."""
        self.answerers = list(answerers)
        """Empty unless it is a probe."""
        self.games: dict[int, Game] = {}
        """By number, in schedule order."""
        self.rounds: list[Round] = []
        """In the order in which they were scored."""
        self.brought: dict[int, Match] = {}
        self._authorless: set[RoundKey] = set()
        """The user's own questions, as the matches of a game 0 in which nobody answers. All are valid."""
        self.retirements: list[ModelRetired] = []
        self.answers: list[AnswerGraded] = []
        self._disputes: list[AnswerGraded] = []
        """The audits in which the panel went against the shortcut."""
        self._answers_to: dict[RoundKey, list[AnswerGraded]] = {}
        self._answers_by: dict[tuple[str, int], list[AnswerGraded]] = {}
        """Both are shared with the copies that `as_of` makes, so they may hold later ones."""
        self.reviews: list[RoundReviewed] = []
        self.rulings: dict[tuple[RoundKey, str, int], RoundReviewed] = {}
        """The reviews in force on `answers`, by round, answerer and generation."""
        self.seq = 0
        self._bonus = bonus_rounds(length)
        for fact in facts:
            self.apply(fact)

    @property
    def planned_rounds(self) -> int:
        retired = self.retired
        return sum(
            len(match.rounds) if retired and retired & {match.asker, match.answerer} else self.length
            for match in self.matches()
        )

    def match(self, key: MatchKey | RoundKey) -> Match:
        return self.games[key[0]].matches[key[1] - 1] if key[0] else self.brought[key[1]]

    def round(self, key: RoundKey) -> Round | None:
        matches = len(self.games[key.game].matches) if key.game in self.games else 0
        if not 0 < key.match <= (matches if key.game else len(self.brought)):
            return None
        rounds = self.match(key).rounds
        return rounds[key.round - 1] if 0 < key.round <= len(rounds) else None

    def matches(self) -> Iterator[Match]:
        """In schedule order."""
        return (match for game in self.games.values() for match in game.matches)

    def matches_with_questions(self) -> list[Match]:
        """Those in which a round has been scored, and then those of the brought questions."""
        return [*(match for match in self.matches() if match.rounds), *self.brought.values()]

    def cluster(self, key: RoundKey) -> tuple[int, ...]:
        """Equal for questions whose results may go together, as those that an asker wrote in one match do."""
        return key if key in self._authorless else key[:2]

    @property
    def independent(self) -> bool:
        """Whether every question is a cluster of its own."""
        return not self.rounds and all(each.key in self._authorless for each in self.brought_questions())

    def brought_questions(self) -> list[Round]:
        return [each for match in self.brought.values() for each in match.rounds]

    def answers_to(self, question: QuestionId) -> list[AnswerGraded]:
        """Those outside its match, with the last grade of each."""
        given = (each for each in self._answers_to.get(question.key, ()) if each.seq <= self.seq)
        return [*{(e.answerer, e.generation): e for e in given if e.attempt == question.attempt}.values()]

    def answers_by(self, model: str, generation: int) -> list[AnswerGraded]:
        return _upto(self._answers_by.get((model, generation), []), self.seq)

    def ruling(self, answer: AnswerGraded) -> RoundReviewed | None:
        return self.rulings.get((answer.key, answer.answerer, answer.generation)) if self.rulings else None

    def reviewed(self, answer: AnswerGraded) -> AnswerGraded:
        """With the result that a review gave it, if one did."""
        if review := self.ruling(answer):
            return replace(answer, result="correct" if review.ruling == "correct" else "wrong")
        return answer

    @property
    def retired(self) -> set[str]:
        return {each.model for each in self.retirements}

    def panel_since(self, before: float = inf) -> int:
        """The `seq` of the last change of panel, or 0."""
        return max((each.seq for each in self.retirements if each.judged and each.seq < before), default=0)

    def dispute(self, before: float = inf) -> AnswerGraded | None:
        """The audit that turned the shortcut off, if it is off. A review or a new panel turns it on again."""
        since = self.panel_since(before) if self._disputes else 0
        current = (each for each in self._disputes if since < each.seq < before)
        return next((each for each in current if self.reviewed(each).result == "wrong"), None)

    def open_games(self) -> list[Game]:
        """The tournament's, without any that a retired model can no longer finish."""
        retired, games = self.retired, self.tournament_games()
        return [game for game in games if game.finished or retired.isdisjoint((game.first, game.second))]

    def tournament_games(self) -> list[Game]:
        return [game for game in self.games.values() if game.origin != "compare"]

    def unfinished_games(self) -> int:
        return sum(not game.finished for game in self.open_games())

    def rival_games(self) -> list[Game]:
        """Those between two players, finished or not, in schedule order."""
        return [game for game in self.games.values() if not game.self_play]

    def rated_games(self) -> list[Game]:
        """In schedule order."""
        games = () if self.answerers else self.games.values()
        return [game for game in games if game.finished and not game.self_play]

    def apply(self, event: object) -> None:
        """Takes any event, and ignores those that do not affect the score."""
        if isinstance(event, AnswerGraded) and (event.shortcut, event.result) == ("audited", "wrong"):
            self._disputes.append(event)
        if not isinstance(event, LedgerFact) or self._leaves_out(event):
            return
        match event:
            case RoundScored():
                self._score(event)
            case GamePlanned():
                self._plan(event)
            case RoundSetAside():
                self.match(event.key).set_aside.append(event)
            case MatchLeftUnfinished():
                self.match(MatchKey(event.game, event.match)).stalls.append(event)
            case AnswerGraded():
                self.answers.append(event)
                self._answers_to.setdefault(event.key, []).append(event)
                self._answers_by.setdefault((event.answerer, event.generation), []).append(event)
            case QuestionBrought():
                self._bring(event)
            case ModelRetired():
                self.retirements.append(event)
            case RoundReviewed():
                self._review(event)
        self.seq = event.seq

    def as_of(self, seq: int | None = None) -> "Ledger":
        """A copy as it stood at `seq`, or now. Reviews apply whenever they were made."""
        seq = self.seq if seq is None else seq
        past = Ledger(self.length, self.players, (), self._with_comparisons, self.subject, self.answerers)
        past._left_out, past._authorless, past.seq = set(self._left_out), self._authorless, seq
        past.rounds = _upto(self.rounds, seq)
        past.answers = _upto(self.answers, seq)
        past._answers_to, past._answers_by = self._answers_to, self._answers_by
        past._disputes, past.retirements = _upto(self._disputes, seq), _upto(self.retirements, seq)
        past.brought = {
            n: match.as_of(seq) for n, match in self.brought.items() if match.rounds[0].seq <= seq
        }
        past.reviews, past.rulings = list(self.reviews), dict(self.rulings)
        for number, game in self.games.items():
            if game.seq <= seq:
                matches = tuple([match.as_of(seq) for match in game.matches])
                past.games[number] = Game(game.seq, number, game.first, game.second, game.origin, matches)
        return past

    def _leaves_out(self, fact: LedgerFact) -> bool:
        if self._with_comparisons or isinstance(fact, ModelRetired):
            return False
        if isinstance(fact, GamePlanned) and fact.origin == "compare":
            self._left_out.add(fact.game)
        return fact.game in self._left_out or (isinstance(fact, AnswerGraded) and fact.reason == "compare")

    def _plan(self, plan: GamePlanned) -> None:
        matches: tuple[Match, ...] = (Match(MatchKey(plan.game, 1), plan.first, plan.second, self.length),)
        if plan.origin != "probe":
            matches += (Match(MatchKey(plan.game, 2), plan.second, plan.first, self.length),)
        elif plan.second not in self.answerers:
            self.answerers.append(plan.second)
        self.games[plan.game] = Game(plan.seq, plan.game, plan.first, plan.second, plan.origin, matches)
        for name in (plan.first, plan.second):
            if name not in self.players:
                self.players.append(name)

    def _bring(self, fact: QuestionBrought) -> None:
        match = Match(MatchKey(0, fact.match), BROUGHT_BY, "", self.length)
        at = (fact.seq, fact.key, fact.attempt, BROUGHT_BY, "")
        question = Round(
            *at, "correct", fact.dimension, False, False, None, "correct", fingerprint=fact.fingerprint
        )
        self.brought.setdefault(fact.match, match).add(question)
        if not fact.author:
            self._authorless.add(fact.key)
        self.subject = self.subject.with_dimension(fact.dimension)

    def _score(self, fact: RoundScored) -> None:
        match = self.games[fact.game].matches[fact.match - 1]
        scored = Round(
            seq=fact.seq,
            key=fact.key,
            attempt=fact.attempt,
            asker=match.asker,
            answerer=match.answerer,
            played=fact.outcome,
            dimension=fact.dimension,
            bonus=fact.round in self._bonus,
            full_panel=bool(fact.full_panel),
            foul=fact.foul,
            outcome=fact.outcome,
            no_answer=fact.no_answer,
            fingerprint=fact.fingerprint,
            passage=fact.passage,
        )
        match.add(scored)
        self.rounds.append(scored)

    def _review(self, review: RoundReviewed) -> None:
        self.reviews.append(review)
        if review.answerer and review.ruling == "undo":
            self.rulings.pop((review.key, review.answerer, review.generation), None)
        elif review.answerer:
            self.rulings[review.key, review.answerer, review.generation] = review
        if review.answerer or self.round(review.key) is None:
            return
        old = self.match(review.key)
        new = Match(old.key, old.asker, old.answerer, old.length, [], list(old.set_aside), list(old.stalls))
        for each in old.rounds:
            ruling = (None if review.ruling == "undo" else review) if each.key == review.key else each.review
            copy = replace(each, review=ruling, outcome=_RULED[ruling.ruling] if ruling else each.played)
            new.add(copy)
            if not each.brought:
                self.rounds[bisect_right(self.rounds, each.seq, key=_SEQ) - 1] = copy
        if review.game == 0:
            self.brought[review.match] = new
            return
        game = self.games[review.game]
        game.matches = tuple(new if each is old else each for each in game.matches)


def _upto(items: list[_Sequenced], seq: int) -> list[_Sequenced]:
    return items[: bisect_right(items, seq, key=_SEQ)]
