"""The moment that is shown, and the round that is followed, live and in replay alike."""

import re
from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import NamedTuple

from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.run import PartialReply
from livingarena.engine.rules.facts import (
    AnswerGiven,
    QuestionAsked,
    RoundFact,
    RoundScored,
    RoundSetAside,
    VoteCast,
)
from livingarena.engine.rules.ledger import Ledger, Match
from livingarena.engine.rules.transcript import Transcript
from livingarena.engine.rules.types import MatchKey, RoundKey
from livingarena.engine.sessions.reviews import parse_round
from livingarena.tui.watch.state.session_feed import SessionFeed, facts_of

SPEEDS = (0.5, 1, 2, 4, 8, 16, 64, 256)
LINGER = 3.5
"""Seconds for which a scored round stays open, so that its result is seen. A game's result gets more."""
_SECONDS: dict[type[RoundFact], float] = {
    QuestionAsked: 2.5,
    VoteCast: 0.5,
    AnswerGiven: 2.0,
    RoundSetAside: 0.5,
    RoundScored: 0.3,
}
"""How long each step takes in a replay at speed 1."""
_FASTEST_TYPING = 4
"""Up to this speed, a replay shows replies being typed."""
_SETTLING = 0.3
"""Seconds after a seek in which no background work starts."""
_SEQ = attrgetter("seq")


class Scene(NamedTuple):
    """The session at the moment that is shown. Every pane draws from this."""

    session_feed: SessionFeed
    ledger: Ledger
    """As it stood at the moment."""
    at: int | None = None
    """The moment, as a `seq`; None for now."""
    rated: int = 0
    """How many games are rated by then."""
    moving: bool = False
    """Whether play goes on."""
    seeks: int = 0
    """How many seeks there have been. A background result from before the last one is never shown."""
    settled: bool = True
    """False just after a seek, since another may follow and slow work would be wasted."""
    followed: RoundKey | None = None
    typed: PartialReply | None = None
    """In a replay, the part of the next reply that is shown so far."""

    @property
    def stamp(self) -> tuple[int, ...]:
        """Changes whenever the ledger does."""
        return self.ledger.seq, len(self.ledger.reviews)

    @property
    def live(self) -> bool:
        return self.at is None and self.session_feed.going

    @property
    def self_updating(self) -> bool:
        """Whether the figures change by themselves, and not because of a seek."""
        return self.moving and self.settled

    def copy(self) -> Ledger:
        """For another thread. A ledger of the past never changes."""
        return self.ledger.as_of() if self.at is None else self.ledger

    @property
    def arena(self) -> Arena:
        return self.session_feed.arena

    def label(self, name: str) -> str:
        return self.arena.label(name)

    def transcript(self, key: RoundKey) -> Transcript:
        return self.session_feed.transcript(key, None if self.ledger.round(key) else self.at)

    def passage(self, number: int) -> str:
        found = self.session_feed.session.passage(number)
        return found.text if found else ""

    def partial_replies(self, key: RoundKey) -> list[PartialReply]:
        if self.session_feed.run and self.live:
            return self.session_feed.run.partial_replies(key)
        return [self.typed] if self.typed and self.typed.place[:3] == key else []

    def in_play(self, match: Match) -> bool:
        if self.at is None:
            return self.session_feed.playing(match)
        followed = self.followed is not None and self.followed[:2] == match.key
        return not match.finished and not match.unfinished and (bool(match.rounds) or followed)


def next_round(match: Match) -> RoundKey:
    """The round that is to be played, or the last of a finished match."""
    return RoundKey(*match.key, min(len(match.rounds) + 1, match.length))


def position_of(ledger: Ledger, text: str) -> int:
    """How many rounds had been scored at a round, at the end of a game, or at a percentage."""
    if found := re.fullmatch(r"(100|\d\d?(?:\.\d+)?) *%", text):
        return round(float(found[1]) / 100 * len(ledger.rounds))
    if re.fullmatch(r"\d{1,9}", text):
        game = ledger.games.get(int(text))
        rounds = [each for match in game.matches for each in match.rounds] if game else []
    else:
        rounds = list(filter(None, [ledger.round(parse_round(text))]))
    if not rounds:
        raise ArenaError(f"{text} has not been played.", f"The games go from 1 to {len(ledger.games):,}.")
    return bisect_right(ledger.rounds, max(each.seq for each in rounds), key=_SEQ)


class Playhead:
    def __init__(self, session_feed: SessionFeed) -> None:
        self.session_feed = session_feed
        self.at: int | None = None
        self.key: RoundKey | None = None
        self.playing = False
        self.speed: float = 1
        self._clock = 0.0
        """Seconds into the next step, or for which the followed round has been over."""
        self._was_going = session_feed.run is not None
        self._seeks = 0
        self._since_seek = 1.0
        self._typed: PartialReply | None = None
        self._cached: tuple[object, Ledger, int] | None = None

    def scene(self) -> Scene:
        whole = self.session_feed.ledger
        stamp = (self.at, len(whole.reviews), self.at is None and whole.seq, self.session_feed.loaded)
        if not self._cached or self._cached[0] != stamp:
            ledger = whole if self.at is None else whole.as_of(self.at)
            self._cached = stamp, ledger, len(ledger.rated_games())
        moving = self.session_feed.going if self.at is None else self.playing
        _, ledger, rated = self._cached
        return Scene(
            self.session_feed,
            ledger,
            at=self.at,
            rated=rated,
            moving=moving,
            seeks=self._seeks,
            settled=self._since_seek > _SETTLING,
            followed=self.key,
            typed=self._typed,
        )

    def tick(self, seconds: float) -> None:
        self._since_seek += seconds
        if self.at is None:
            self._follow(seconds)
        elif self.playing:
            self._play(seconds)

    @property
    def position(self) -> int:
        """How many rounds have been scored at the moment."""
        rounds = self.session_feed.ledger.rounds
        return len(rounds) if self.at is None else bisect_right(rounds, self.at, key=_SEQ)

    def seek(self, position: int) -> None:
        """To the moment at which so many rounds had been scored."""
        ledger = self.session_feed.ledger
        if not ledger.rounds:
            return
        position, before = max(0, min(position, len(ledger.rounds))), self.at
        if position == 0:
            self.key = ledger.rounds[0].key
            steps = self._steps(self.key)
            self.at, self._clock = max(ledger.games[self.key.game].seq, steps[0].seq - 1 if steps else 0), 0.0
        else:
            last = ledger.rounds[position - 1]
            self.key, self._clock = last.key, -LINGER
            self.at = None if position == len(ledger.rounds) else last.seq
        self.playing &= self.at is not None
        self._typed = None
        if self.at != before:
            self._seeks, self._since_seek = self._seeks + 1, 0.0

    def step_game(self, by: int) -> None:
        """To the end of the next game to finish, or of the one before."""
        ledger = self.session_feed.ledger
        games = (game for game in ledger.games.values() if game.finished)
        last = sorted(max(match.rounds[-1].seq for match in game.matches) for game in games)
        ends = [0, *(bisect_right(ledger.rounds, seq, key=_SEQ) for seq in last), len(ledger.rounds)]
        at = bisect_right(ends, self.position) if by > 0 else bisect_left(ends, self.position) - 1
        self.seek(ends[max(0, min(at, len(ends) - 1))])

    def play(self) -> None:
        """From the end, it starts again."""
        if self.at is None:
            self.seek(0)
        self.playing = self.at is not None

    def pause(self) -> None:
        """At the end of a session that another process writes, it holds this moment."""
        self.playing = False
        if self.at is None:
            self.at, self._clock = self.session_feed.seq, 0.0

    def follow(self, key: MatchKey) -> None:
        scene = self.scene()
        match = scene.ledger.match(key)
        latest = match.rounds[-1].key if match.rounds and not scene.moving else None
        self.key, self._clock, self._typed = latest or next_round(match), 0.0, None

    def _follow(self, seconds: float) -> None:
        session_feed, ledger = self.session_feed, self.session_feed.ledger
        if self.key is None:
            self.key = self._least_advanced() or (ledger.rounds[-1].key if ledger.rounds else None)
            return
        match, game = ledger.match(self.key), ledger.games[self.key.game]
        if not session_feed.going:
            # When play ends, go to the game's last scored round, unless the open round was cut short.
            cut_short = not ledger.round(self.key) and any(facts_of(session_feed.transcript(self.key)))
            rounds = [each for played in game.matches for each in played.rounds]
            if self._was_going and rounds and not cut_short:
                self.key = max(rounds, key=_SEQ).key
            self._was_going = False
            return
        self._was_going = True
        if session_feed.playing(match) and not ledger.round(self.key):
            return
        self._clock += seconds
        if self._clock < LINGER * (3 if game.finished else 1):
            return
        here = next((each for each in (match, *game.matches) if session_feed.playing(each)), None)
        last = match.rounds[-1].key if match.finished else self.key
        key = last if last != self.key else next_round(here) if here else self._least_advanced()
        if key:
            self.key, self._clock = key, 0.0

    def _least_advanced(self) -> RoundKey | None:
        """The next round of the match in play that has most rounds left."""
        playing = filter(self.session_feed.playing, self.session_feed.ledger.matches())
        match = min(playing, key=lambda match: len(match.rounds), default=None)
        return next_round(match) if match else None

    def _play(self, seconds: float) -> None:
        self._clock += seconds * self.speed
        while (step := self._next_step()) and self._clock >= _SECONDS[type(step)]:
            self._clock -= _SECONDS[type(step)] + LINGER * self._lingers_after(step)
            self.at, self.key = step.seq, step.key
        self._typed = None
        if step is None:
            self.at, self.playing, self._clock = None, False, 0.0
        elif self._clock >= 0:
            self.key = step.key
            self.at = max(self.at or 0, self.session_feed.ledger.games[step.game].seq)
            if self.speed <= _FASTEST_TYPING:
                self._typed = self._typing(step, self._clock / _SECONDS[type(step)])

    def _lingers_after(self, step: RoundFact) -> int:
        if not isinstance(step, RoundScored):
            return 1 if isinstance(step, RoundSetAside) else 0
        game = self.session_feed.ledger.games[step.game]
        return 3 if game.finished and all(each.rounds[-1].seq <= step.seq for each in game.matches) else 1

    def _next_step(self) -> RoundFact | None:
        """In the followed match, else in its game, else wherever the next round is scored."""
        ledger, at = self.session_feed.ledger, self.at or 0
        assert self.key
        matches = (ledger.match(self.key), *ledger.games[self.key.game].matches)
        for rounds in (*(match.rounds for match in matches), ledger.rounds):
            if (index := bisect_right(rounds, at, key=_SEQ)) < len(rounds):
                return next((each for each in self._steps(rounds[index].key) if each.seq > at), None)
        return None

    def _steps(self, key: RoundKey) -> list[RoundFact]:
        facts = sorted(facts_of(self.session_feed.transcript(key)), key=_SEQ)
        end = next((each.seq for each in facts if isinstance(each, RoundScored)), 0)
        return [each for each in facts if type(each) in _SECONDS and each.seq <= end]

    def _typing(self, step: RoundFact, share: float) -> PartialReply | None:
        attempt = self.session_feed.transcript(step.key).attempts[step.attempt]
        match step:
            case QuestionAsked():
                call = attempt.reply("ask")
            case AnswerGiven():
                call = attempt.reply("answer", step.answerer)
            case VoteCast():
                call = attempt.reply(step.step, step.answerer, step.seat)
            case _:
                call = None
        if call is None:
            return None
        shown = int(share * (len(call.thinking) + len(call.text)))
        text = call.text[: max(0, shown - len(call.thinking))]
        return PartialReply(call.place, call.model, text, call.thinking[:shown])
