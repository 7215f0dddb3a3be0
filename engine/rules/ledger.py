"""The ledger: a session's games, matches, points and bank, all computed from its facts. It holds no text."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from operator import attrgetter

from livingarena.engine.rules.aims import Aim
from livingarena.engine.rules.bank import Bank, BankFact, upto
from livingarena.engine.rules.facts import (
    DocumentsRead,
    GamePlanned,
    MatchLeftUnfinished,
    ModelRetired,
    QuestionFiled,
    RoundReviewed,
    RoundScored,
    RoundSetAside,
)
from livingarena.engine.rules.hunt_facts import GameAimed
from livingarena.engine.rules.points import bonus_rounds, round_points
from livingarena.engine.rules.results import Question
from livingarena.engine.rules.types import (
    UNRANKED,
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
    | GameAimed
    | RoundScored
    | RoundSetAside
    | MatchLeftUnfinished
    | ModelRetired
    | DocumentsRead
    | BankFact
)

_RULED: dict[Ruling, Outcome] = {
    "correct": "correct",
    "declined": "hit",
    "wrong": "hit",
    "strike": "self_harm",
}
_SEQ = attrgetter("seq")


@dataclass(slots=True)
class Round:
    """A scored round. `outcome` and the points include reviews, while `played` is the original outcome."""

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
    # `add` keeps these totals up to date, so that standings never have to walk over the rounds.
    finished: bool = False
    asker_tenths: int = 0
    answerer_tenths: int = 0
    hits: int = 0
    correct: int = 0
    no_answers: tuple[NoAnswer, ...] = ()

    @property
    def unfinished(self) -> str | None:
        """Why the match was left unfinished, or None if it was not, or a round has been scored since."""
        if self.stalls and (not self.rounds or self.stalls[-1].seq > self.rounds[-1].seq):
            return self.stalls[-1].reason
        return None

    def add(self, scored: Round) -> None:
        earlier = 0
        if scored.outcome == "hit":
            earlier = sum(1 for r in self.rounds if r.outcome == "hit" and r.dimension == scored.dimension)
            self.hits += 1
            self.no_answers += (scored.no_answer,) if scored.no_answer else ()
        elif scored.outcome == "correct":
            self.correct += 1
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
        past.set_aside, past.stalls = upto(self.set_aside, seq), upto(self.stalls, seq)
        for scored in upto(self.rounds, seq):
            past.add(scored)
        return past


@dataclass(slots=True)
class Game:
    seq: int
    number: int
    first: str
    second: str
    origin: Origin
    matches: tuple[Match, ...]
    """The game's two matches, or its only one in a probe or a hunt."""
    passages: str = ""
    """The passages to which the game's asker is limited, as in `GamePlanned.passages`."""
    aim: Aim | None = None
    """What its one question is written to test, if it is part of a hunt."""

    @property
    def finished(self) -> bool:
        return self.matches[0].finished and self.matches[-1].finished

    @property
    def self_play(self) -> bool:
        return self.first == self.second and len(self.matches) == 2

    @property
    def between_rivals(self) -> bool:
        """Whether two different models play, so that the game can count in their ratings."""
        return not self.self_play and self.origin not in ("person", "hunt")

    @property
    def tenths(self) -> tuple[int, int]:
        """The first and the second player's points so far from both matches, in tenths of a point."""
        one, two = self.matches[0], self.matches[-1]
        if one is two:
            return one.asker_tenths, one.answerer_tenths
        return one.asker_tenths + two.answerer_tenths, one.answerer_tenths + two.asker_tenths

    @property
    def score(self) -> float:
        """The first player's result: 1 for a win, 0.5 for a draw and 0 for a loss."""
        first, second = self.tenths
        if first == second:
            return 0.5
        return 1.0 if first > second else 0.0


class Ledger:
    """A session's games and its bank, built by applying facts in `seq` order.

    A ledger is not thread-safe: hand `as_of` copies to other threads.
    """

    def __init__(
        self,
        length: int,
        players: Iterable[str] = (),
        facts: Iterable[object] = (),
        with_comparisons: bool = False,
        subject: Subject = PAPER,
        answerers: Iterable[str] = (),
    ) -> None:
        """Builds a ledger from facts.

        Unless `with_comparisons`, it leaves out hunts, and self-play that wrote questions for a comparison.
        """
        self.with_comparisons = with_comparisons
        self._left_out: set[int] = set()
        self._subject = subject
        self._shown_subject: Subject | None = None
        self.length = length
        """The number of rounds in a match, unless a game's plan gives another."""
        self.players = list(players)
        """The names of all the models that ask or answer."""
        self.answerers = list(answerers)
        """The names of a probe's answerers. It is empty for a tournament."""
        self.games: dict[int, Game] = {}
        """The games by number, in schedule order."""
        self.rounds: list[Round] = []
        """The scored rounds, in the order in which they were scored."""
        self.bank = Bank()
        self.retirements: list[ModelRetired] = []
        self.reviews: list[RoundReviewed] = []
        self.seq = 0
        self._bonus = bonus_rounds(length)
        for fact in facts:
            self.apply(fact)

    @property
    def subject(self) -> Subject:
        """The session's subject, extended with the dimensions of the imported questions.

        In a tournament it also keeps the dimensions of deleted documents, since games stay as they were
        played.
        """
        if self._shown_subject is None:
            dimensions = [question.dimension for question in self.bank.imported()]
            if self._subject.by_file and not self.answerers:
                dimensions += [scored.dimension for scored in self.rounds]
            self._shown_subject = self._subject.with_dimensions(filter(None, dimensions))
        return self._shown_subject

    @property
    def planned_rounds(self) -> int:
        retired = self.retired
        return sum(
            len(match.rounds) if retired and retired & {match.asker, match.answerer} else match.length
            for match in self.matches()
        )

    def match(self, key: MatchKey | RoundKey) -> Match:
        return self.games[key[0]].matches[key[1] - 1]

    def round(self, key: RoundKey) -> Round | None:
        if key.game not in self.games or not 0 < key.match <= len(self.games[key.game].matches):
            return None
        rounds = self.match(key).rounds
        return rounds[key.round - 1] if 0 < key.round <= len(rounds) else None

    def question(self, key: RoundKey) -> Question | None:
        """Returns the valid question of the round at this place, or the question imported there, or None."""
        scored = self.round(key)
        question = self.bank.questions.get(QuestionId(key, scored.attempt if scored else 1))
        return question if scored or (question and question.imported) else None

    def matches(self) -> Iterator[Match]:
        """Yields every match, in schedule order."""
        return (match for game in self.games.values() for match in game.matches)

    def blocks(self) -> list[MatchKey]:
        """Returns the groups of questions that intervals resample: each begun match, then the imported
        groups.
        """
        imported = {MatchKey(question.key.game, question.key.match) for question in self.bank.imported()}
        return [*(match.key for match in self.matches() if match.rounds), *sorted(imported)]

    @property
    def independent(self) -> bool:
        """Whether all questions are statistically independent, since none was written in a match."""
        return not self.rounds and not any(question.author for question in self.bank.imported())

    @property
    def retired(self) -> set[str]:
        return {retirement.model for retirement in self.retirements}

    def open_games(self) -> list[Game]:
        """Returns the tournament's games, except those that a retired model can no longer finish."""
        retired, games = self.retired, self.tournament_games()
        return [game for game in games if game.finished or retired.isdisjoint((game.first, game.second))]

    def tournament_games(self) -> list[Game]:
        return [game for game in self.games.values() if game.origin not in UNRANKED]

    def unfinished_games(self) -> int:
        return sum(1 for game in self.open_games() if not game.finished)

    def rival_games(self) -> list[Game]:
        """Returns the games between two different models, finished or not, in schedule order."""
        return [game for game in self.games.values() if game.between_rivals]

    def rated_games(self) -> list[Game]:
        """Returns the finished games that count for ratings, in schedule order. A probe has none."""
        games = () if self.answerers else self.games.values()
        return [game for game in games if game.finished and game.between_rivals]

    def apply(self, event: object) -> None:
        """Applies an event to the ledger, and ignores any event that does not affect the results."""
        if not isinstance(event, LedgerFact) or self._leaves_out(event):
            return
        match event:
            case RoundScored():
                self._score(event)
            case GamePlanned():
                self._plan(event)
            case GameAimed():
                self.games[event.game].aim = Aim.from_json(event.aim)
            case RoundSetAside():
                self._set_aside(event)
            case MatchLeftUnfinished():
                self.match(MatchKey(event.game, event.match)).stalls.append(event)
            case ModelRetired():
                self.retirements.append(event)
            case DocumentsRead():
                self._subject, self._shown_subject = Subject.from_json(event.subject), None
            case _:
                self.bank.apply(event)
                if isinstance(event, QuestionFiled):
                    self._shown_subject = None
                elif isinstance(event, RoundReviewed):
                    self._review(event)
        self.seq = event.seq

    def as_of(self, seq: int | None = None) -> "Ledger":
        """Returns a copy of the ledger as it was at fact `seq`, or now, but with all reviews, even later
        ones.
        """
        seq = self.seq if seq is None else seq
        past = Ledger(self.length, self.players, (), self.with_comparisons, self.subject, self.answerers)
        past._left_out, past.seq = set(self._left_out), seq
        past.rounds, past.retirements = upto(self.rounds, seq), upto(self.retirements, seq)
        past.bank, past.reviews = self.bank.as_of(seq), list(self.reviews)
        for number, game in self.games.items():
            if game.seq <= seq:
                matches = tuple([match.as_of(seq) for match in game.matches])
                past.games[number] = Game(
                    game.seq, number, game.first, game.second, game.origin, matches, game.passages, game.aim
                )
        return past

    def _leaves_out(self, fact: LedgerFact) -> bool:
        if self.with_comparisons:
            return False
        if isinstance(fact, GamePlanned) and fact.origin in UNRANKED:
            self._left_out.add(fact.game)
        return bool(self._left_out) and getattr(fact, "game", None) in self._left_out

    def _plan(self, plan: GamePlanned) -> None:
        length = plan.rounds or self.length
        matches: tuple[Match, ...] = (Match(MatchKey(plan.game, 1), plan.first, plan.second, length),)
        if plan.origin == "hunt":
            self.bank.hunt_games.add(plan.game)
        elif plan.origin != "probe":
            matches += (Match(MatchKey(plan.game, 2), plan.second, plan.first, length),)
        elif plan.second not in self.answerers:
            self.answerers.append(plan.second)
        self.games[plan.game] = Game(
            plan.seq, plan.game, plan.first, plan.second, plan.origin, matches, plan.passages
        )
        for name in (plan.first, plan.second):
            if name not in self.players:
                self.players.append(name)

    def _set_aside(self, fact: RoundSetAside) -> None:
        match = self.match(fact.key)
        match.set_aside.append(fact)
        if fact.dimension:
            about = (fact.dimension, fact.fingerprint, match.asker, match.answerer)
            self.bank.add(Question(fact.seq, fact.question_id, *about, ranks=False, kind=fact.kind))

    def _score(self, fact: RoundScored) -> None:
        game, key = self.games[fact.game], fact.key
        match = game.matches[fact.match - 1]
        scored = Round(
            seq=fact.seq,
            key=key,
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
        if fact.outcome != "self_harm":
            self.bank.add(
                Question(
                    seq=fact.seq,
                    id=QuestionId(key, fact.attempt),
                    dimension=fact.dimension,
                    fingerprint=fact.fingerprint,
                    author=match.asker,
                    put_to=match.answerer,
                    scored_at=fact.seq,
                    ranks=game.origin not in UNRANKED,
                    passage=fact.passage,
                    kind=fact.kind,
                )
            )

    def _review(self, review: RoundReviewed) -> None:
        self.reviews.append(review)
        if review.answerer or self.round(review.key) is None:
            return
        old = self.match(review.key)
        new = Match(old.key, old.asker, old.answerer, old.length, [], list(old.set_aside), list(old.stalls))
        for scored in old.rounds:
            ruling = (
                (None if review.ruling == "undo" else review) if scored.key == review.key else scored.review
            )
            copy = replace(scored, review=ruling, outcome=_RULED[ruling.ruling] if ruling else scored.played)
            new.add(copy)
            self.rounds[bisect_right(self.rounds, scored.seq, key=_SEQ) - 1] = copy
        game = self.games[review.game]
        game.matches = tuple(new if match is old else match for match in game.matches)
