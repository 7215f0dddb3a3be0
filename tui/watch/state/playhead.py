"""Chooses the moment of a session that is shown and the round that is followed, live or in replay."""

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Mapping, Sequence
from operator import attrgetter
from types import MappingProxyType
from typing import NamedTuple

from livingarena.engine.analysis.highlights import Highlight
from livingarena.engine.config.arena import Arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.run import PartialReply
from livingarena.engine.rules.facts import RoundFact, RoundScored, RoundSetAside
from livingarena.engine.rules.ledger import Ledger, Match
from livingarena.engine.rules.transcript import Transcript
from livingarena.engine.rules.types import MatchKey, RoundKey
from livingarena.engine.sessions.reviews import parse_round
from livingarena.tui.watch.state.session_feed import SessionFeed
from livingarena.tui.watch.state.viewing import STEP_SECONDS, Viewing, last_round, steps_of, typed_so_far

SPEEDS = (0.5, 1, 2, 4, 8, 16, 64, 256)
LINGER = 3.5
"""The seconds for which a round's result stays on screen. A game's result stays three times as long."""
_FASTEST_TYPING = 4
"""The highest speed at which saved replies are shown being typed."""
_SETTLING = 0.3
"""The seconds after a seek in which no background work starts."""
_SEQ = attrgetter("seq")


class Scene(NamedTuple):
    """The session at the moment that is shown. Every pane draws from this."""

    session_feed: SessionFeed
    ledger: Ledger
    """The ledger at the moment, without the rounds of the watched game that are yet to be shown."""
    at: int | None = None
    """The sequence number of the last fact that is shown, or None for the latest."""
    rated: int = 0
    """The number of rated games in `ledger`."""
    moving: bool = False
    """Whether a run or a replay is playing."""
    seeks: int = 0
    """The number of seeks so far. A background result from before the last seek is never shown."""
    settled: bool = True
    """Whether slow background work may start.

    It is False just after the user jumps to another moment, since a further jump would waste the work.
    """
    followed: RoundKey | None = None
    typed: PartialReply | None = None
    """The part of the next saved reply that is shown so far, while it is played back as if being typed."""
    shown_upto: Mapping[MatchKey, int] = MappingProxyType({})
    """For each match of the watched game, the sequence number up to which its facts have been shown.

    It may be earlier than `at`.
    """
    waiting: bool = False
    """Whether the screen has shown all that has been played of the followed match, and waits for more."""

    @property
    def stamp(self) -> tuple[int, ...]:
        """A value that changes whenever the ledger does."""
        return self.ledger.seq, len(self.ledger.reviews), len(self.ledger.rounds)

    @property
    def live(self) -> bool:
        return self.at is None and self.session_feed.going

    @property
    def self_updating(self) -> bool:
        """Whether the figures are changing as play goes on, and not because the user jumped in time."""
        return self.moving and self.settled

    def copy(self) -> Ledger:
        """Returns the scene's ledger in a form that another thread can safely read.

        The ledger of the latest moment still changes, so it is copied. One of a past moment is returned as it
        is.
        """
        return self.ledger.as_of() if self.at is None else self.ledger

    @property
    def arena(self) -> Arena:
        return self.session_feed.arena

    def label(self, name: str) -> str:
        return self.arena.label(name)

    def transcript(self, key: RoundKey) -> Transcript:
        moment = self.shown_upto.get(key.match_key, self.at)
        return self.session_feed.transcript(key, None if self.ledger.round(key) else moment)

    def passage(self, number: int) -> str:
        found = self.session_feed.session.passage(number)
        return found.text if found else ""

    def partial_replies(self, key: RoundKey) -> list[PartialReply]:
        held = key.match_key in self.shown_upto and not (self.waiting and key == self.followed)
        if self.session_feed.run and self.live and not held:
            return self.session_feed.run.partial_replies(key)
        if self.typed is None:
            return []
        place = self.typed.place
        return [self.typed] if (place.game, place.match, place.round) == key else []

    def in_play(self, match: Match) -> bool:
        if self.at is None:
            if match.key not in self.shown_upto:
                return self.session_feed.playing(match)
            played = self.session_feed.ledger.match(match.key)
            return self.session_feed.playing(played) or len(played.rounds) > len(match.rounds)
        followed = self.followed is not None and self.followed.match_key == match.key
        return not match.finished and not match.unfinished and (bool(match.rounds) or followed)


def next_round(match: Match) -> RoundKey:
    """Returns the round of a match that is to be played next, or the last round if it is finished."""
    return RoundKey(*match.key, min(len(match.rounds) + 1, match.length))


def position_of(ledger: Ledger, text: str) -> int:
    """Returns the number of rounds that had been scored at a place that the user typed.

    The place is a round such as 12.1.7, the end of a game such as 12, or a share such as 50%.
    """
    if found := re.fullmatch(r"(100|\d\d?(?:\.\d+)?) *%", text):
        return round(float(found[1]) / 100 * len(ledger.rounds))
    if re.fullmatch(r"\d{1,9}", text):
        game = ledger.games.get(int(text))
        rounds = [played for match in game.matches for played in match.rounds] if game else []
    else:
        rounds = list(filter(None, [ledger.round(parse_round(text))]))
    if not rounds:
        raise ArenaError(f"{text} has not been played.", f"The games go from 1 to {len(ledger.games):,}.")
    return bisect_right(ledger.rounds, max(played.seq for played in rounds), key=_SEQ)


class Playhead:
    """Moves through a session at a pace that can be read, however fast the engine has played it."""

    def __init__(self, session_feed: SessionFeed) -> None:
        self.session_feed = session_feed
        self.at: int | None = None
        """The sequence number up to which all games but the watched one are shown, or None for the latest."""
        self.key: RoundKey | None = None
        self.playing = False
        self.speed: float = 1
        self.highlight: Highlight | None = None
        """The notable moment of the session, such as an upset, that is being replayed, if any."""
        self.ended_on: RoundKey | None = None
        """The round that was shown last in the game that was last watched to its end."""
        self._viewing: Viewing | None = None
        self._reel: deque[tuple[Highlight, RoundKey]] = deque()
        """The rounds of highlights that are still to be played."""
        self._clock = 0.0
        """The seconds spent so far on showing a round's next step, such as its question or a vote.

        While it is below zero, the last round's result is still being shown.
        """
        self._waiting = self._streamed = False
        self._seen_upto = session_feed.seq
        """The sequence number after which the rounds of a live session are new to the viewer."""
        self._seeks = 0
        self._since_seek = 1.0
        self._typed: PartialReply | None = None
        self._past: tuple[object, Ledger] | None = None
        self._held: tuple[object, Ledger, int] | None = None

    @property
    def ledger(self) -> Ledger:
        """The ledger at the playhead's moment, including rounds of the watched game not yet shown."""
        whole = self.session_feed.ledger
        stamp = (self.at, len(whole.reviews), self.at is None and whole.seq, self.session_feed.loaded)
        if not self._past or self._past[0] != stamp:
            self._past = stamp, whole if self.at is None else whole.as_of(self.at)
        return self._past[1]

    def scene(self) -> Scene:
        ledger, viewing = self.ledger, self._viewing
        hidden = viewing and [(match.key, len(viewing.hidden(match))) for match in viewing.game.matches]
        stamp = (self._past, hidden)
        if not self._held or self._held[0] != stamp:
            held = viewing.held_back(ledger) if viewing else ledger
            self._held = stamp, held, len(held.rated_games())
        _, ledger, rated = self._held
        return Scene(
            self.session_feed,
            ledger,
            at=self.at,
            rated=rated,
            moving=self.session_feed.going if self.at_end else self.playing,
            seeks=self._seeks,
            settled=self._since_seek > _SETTLING,
            followed=self.key,
            typed=self._typed,
            shown_upto=dict(viewing.shown_upto) if viewing else {},
            waiting=self._waiting,
        )

    @property
    def at_end(self) -> bool:
        """Whether everything in the session has been shown."""
        return self.at is None and self._viewing is None

    @property
    def position(self) -> int:
        """How far the playhead has got, as the number of scored rounds up to the moment that is shown."""
        return len(self.scene().ledger.rounds)

    @property
    def behind(self) -> int:
        """The number of the watched game's rounds that a live run has scored and that are yet to show."""
        return len(self.ledger.rounds) - self.position if self.at is None else 0

    def tick(self, seconds: float) -> None:
        """Moves the playhead on by some seconds of real time."""
        self._since_seek += seconds
        if self.at_end:
            self._join()
        if self.playing:
            self._clock += seconds * self.speed
            self._play()

    def seek(self, position: int) -> None:
        """Goes to the moment at which `position` rounds had been scored."""
        ledger = self.session_feed.ledger
        if not ledger.rounds:
            return
        position, before, playing = max(0, min(position, len(ledger.rounds))), self.at, self.playing
        self._go_to_end()
        self.ended_on = None
        if position == 0:
            self.key = ledger.rounds[0].key
            self.at = self._before(self.key)
        else:
            last = ledger.rounds[position - 1]
            self.key, self._clock = last.key, -LINGER
            self.at = None if position == len(ledger.rounds) else last.seq
        if self.at != before:
            self._seeks, self._since_seek = self._seeks + 1, 0.0
        if playing and self.at is not None:
            self.play()

    def step(self, by: int) -> None:
        """Moves one round forward or back, and pauses. In the watched game, one match follows the other."""
        self.playing, self._typed, self._waiting, self.highlight = False, None, False, None
        viewing = self._viewing
        for match in viewing.matches_from(self.key) if viewing and self.key else ():
            assert viewing
            if by > 0 and (hidden := viewing.hidden(match)):
                self._show(hidden[0].key, hidden[0].seq)
                self._clock = -LINGER
                return self._end_if_all_shown()
            if by < 0 and (shown := viewing.shown(match)):
                viewing.shown_upto[match.key] = shown[-2].seq if len(shown) > 1 else 0
                self.key, self._clock = shown[max(0, len(shown) - 2)].key, 0.0
                return None
        return self.seek(len(self.ledger.rounds) + by)

    def step_game(self, by: int) -> None:
        """Goes to the end of the next game to finish, or of the one before."""
        ledger = self.session_feed.ledger
        last = filter(None, (last_round(game) for game in ledger.games.values() if game.finished))
        ends = sorted(bisect_right(ledger.rounds, scored.seq, key=_SEQ) for scored in last)
        ends = [0, *ends, len(ledger.rounds)]
        at = bisect_right(ends, self.position) if by > 0 else bisect_left(ends, self.position) - 1
        self.seek(ends[max(0, min(at, len(ends) - 1))])

    def play(self) -> None:
        """Resumes playing. At the end of a saved session, it starts again from the beginning."""
        if self.at_end and not self.session_feed.own_run:
            self.seek(0)
        if not self._viewing and self.at is not None:
            if self.key and self.ledger.rounds:
                self._viewing = Viewing(self.session_feed, self.key.game, self.at)
            elif not self._watch_next_game():
                self._go_to_end()
        self.playing = self._viewing is not None

    def play_highlights(self, highlights: Sequence[Highlight]) -> None:
        """Replays the rounds of the session's notable moments in turn, and then jumps to the session's end.

        A highlight about an imported question is skipped, since it has no round to replay.
        """
        ledger = self.session_feed.ledger
        self._reel = deque((one, key) for one in highlights for key in one.rounds if ledger.round(key))
        self._cue()

    def pause(self) -> None:
        """Stops the playhead. Replies in flight in the app's own run are still shown as they arrive."""
        if self.session_feed.own_run:
            self.playing = self._waiting
            return
        self.playing = False
        if self.at is None and self.session_feed.going:
            self.at = self.session_feed.seq

    def catch_up(self) -> None:
        """Shows the watched game as far as the engine has played it."""
        if not ((viewing := self._viewing) and self.key):
            return
        self._viewing = Viewing(self.session_feed, viewing.number, self.session_feed.seq)
        in_play = next(filter(self.session_feed.playing, viewing.matches_from(self.key)), None)
        self._typed, self._waiting = None, False
        if in_play:
            self.key, self._clock = next_round(in_play), 0.0
        elif last := last_round(viewing.game):
            self.key, self._clock, self.ended_on = last.key, -2 * LINGER, None
        self._end_if_all_shown()

    def follow(self, key: MatchKey) -> None:
        """Switches to another match, at the round that it has reached."""
        if self._viewing and self._viewing.number != key.game:
            self._viewing = Viewing(self.session_feed, key.game, self.at or self.session_feed.seq)
        self._typed, self._waiting, self.highlight = None, False, None
        scene = self.scene()
        match = scene.ledger.match(key)
        self.key = match.rounds[-1].key if match.rounds and not scene.moving else next_round(match)
        self._clock = -3 * LINGER if match.finished else 0.0

    def _join(self) -> None:
        """Starts to watch a live session, at the first round that is new to the viewer."""
        ledger = self.session_feed.ledger
        new = bisect_right(ledger.rounds, self._seen_upto, key=_SEQ)
        if key := ledger.rounds[new].key if new < len(ledger.rounds) else self._least_advanced():
            self._viewing = Viewing(self.session_feed, key.game, self._seen_upto)
            self.key, self.playing, self._clock = key, True, 0.0
            first = self._viewing.game.matches[0]
            if not self._viewing.shown(first) and (first.rounds or self.session_feed.playing(first)):
                self.key = RoundKey(*first.key, 1)
        elif self.key is None and ledger.rounds:
            self.key = ledger.rounds[-1].key

    def _least_advanced(self) -> RoundKey | None:
        """The next round of the match in play that has most rounds left."""
        matches = self.session_feed.ledger.matches() if self.session_feed.going else ()
        match = min(filter(self.session_feed.playing, matches), key=lambda m: len(m.rounds), default=None)
        return next_round(match) if match else None

    def _play(self) -> None:
        """Shows each step of a round, such as a question or a vote, that is due by the playhead's clock."""
        self._typed = None
        while self.playing and self._clock >= 0 and (viewing := self._viewing) and self.key:
            if self.highlight and self.scene().ledger.round(self.key):
                self._cue()
            elif step := self._next_step(viewing, self.key):
                if not self._take(viewing, step):
                    return
            elif self._waiting or not self._watch_next_game():
                break
        self._end_if_all_shown()

    def _next_step(self, viewing: Viewing, key: RoundKey) -> RoundFact | None:
        """Returns the next step of the followed match, or else of the game's other match.

        It returns None if the game is all shown, or if the match is waiting for a model.
        """
        for match in viewing.matches_from(key):
            if step := viewing.next_step(match):
                return step
            if self.session_feed.playing(match):
                self.key, self.at, self._waiting = next_round(match), None, True
                viewing.shown_upto[match.key] = self.session_feed.seq
                self._streamed |= bool(self.scene().partial_replies(self.key))
                return None
        self._waiting, self._clock = False, 0.0 if self.at is None else self._clock
        return None

    def _take(self, viewing: Viewing, step: RoundFact) -> bool:
        """Shows a round's step, such as an answer, if it is due, and returns whether it did.

        Until it is due, the model's reply is shown as if it were being typed.
        """
        seconds = STEP_SECONDS[type(step)]
        if self._waiting:
            # The wait for a slow model counts towards its own step, and does not shorten the next.
            self._waiting, self._clock = False, min(self._clock, seconds)
        self.key = step.key
        if self._clock < seconds:
            if self._streamed or self.speed <= _FASTEST_TYPING:
                share = 1 if self._streamed else self._clock / seconds
                self._typed = typed_so_far(self.session_feed, step, share)
            return False
        self._show(step.key, step.seq)
        self._clock -= seconds
        if isinstance(step, RoundScored | RoundSetAside):
            # A result is drawn at least once, even if the screen has lagged.
            self._clock = self._clock if self.speed > _FASTEST_TYPING else 0.0
            self._clock -= LINGER * (3 if viewing.complete else 1)
        return True

    def _show(self, key: RoundKey, seq: int) -> None:
        assert self._viewing
        self._viewing.shown_upto[key.match_key] = seq
        self.key, self._streamed = key, False
        if self.at is not None:
            self.at = max(self.at, seq)
        if self._viewing.complete:
            self.ended_on = key

    def _watch_next_game(self) -> bool:
        """Moves to another game and returns True, if there is one.

        In a replay this is the next game to end, and in a live session one that is in play.
        """
        if self.at is not None:
            ends = filter(None, map(last_round, self.session_feed.ledger.games.values()))
            if last := min((end for end in ends if end.seq > self.at), key=_SEQ, default=None):
                viewing = Viewing(self.session_feed, last.key.game, 0)
                # The steps of a damaged session cannot be read.
                if step := next(filter(None, map(viewing.next_step, viewing.game.matches)), None):
                    self._viewing, self.key, self.at = viewing, step.key, max(self.at, viewing.game.seq)
                    return True
            self.at = None
        if key := self._least_advanced():
            self._viewing, self.key = Viewing(self.session_feed, key.game, self.session_feed.seq), key
        elif not self.session_feed.going:
            self._go_to_end()
        return key is not None

    def _cue(self) -> None:
        """Goes to the start of the next round of the highlights, or to the end if there is none."""
        self._seeks, self._since_seek = self._seeks + 1, 0.0
        if not self._reel:
            self._go_to_end()
            return
        self.highlight, key = self._reel.popleft()
        self._viewing = Viewing(self.session_feed, key.game, 0)
        for match in self._viewing.game.matches[: key.match]:
            earlier = match.rounds[: key.round - 1] if match.key.match == key.match else match.rounds
            self._viewing.shown_upto[match.key] = earlier[-1].seq if earlier else 0
        self.at = max(self._before(key), *self._viewing.shown_upto.values())
        self.key, self.playing, self._clock, self._typed = key, True, 0.0, None

    def _before(self, key: RoundKey) -> int:
        """Returns the sequence number just before a round begins, at which none of the round is shown yet."""
        steps = steps_of(self.session_feed, key)
        return max(self.session_feed.ledger.games[key.game].seq, steps[0].seq - 1 if steps else 0)

    def _end_if_all_shown(self) -> None:
        viewing, session_feed = self._viewing, self.session_feed
        if not viewing or self.highlight or session_feed.going:
            return
        all_scored = len(self.ledger.rounds) == len(session_feed.ledger.rounds)
        if all_scored and not any(map(viewing.next_step, viewing.game.matches)):
            self._go_to_end()

    def _go_to_end(self) -> None:
        if self._viewing and self.key and not steps_of(self.session_feed, self.key):
            # The run ended before the followed round had begun.
            self.key = last.key if (last := last_round(self._viewing.game)) else self.key
        self.at = self._viewing = self._typed = self.highlight = None
        self.playing = self._waiting = self._streamed = False
        self._clock, self._seen_upto = 0.0, self.session_feed.seq
