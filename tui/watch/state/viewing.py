"""How much of the watched game has been shown, and the steps in which a round is shown."""

from copy import copy
from dataclasses import replace
from operator import attrgetter

from livingarena.engine.play.run import PartialReply
from livingarena.engine.rules.bank import upto
from livingarena.engine.rules.facts import (
    AnswerGiven,
    ProgramRun,
    QuestionAsked,
    RoundFact,
    RoundScored,
    RoundSetAside,
    VoteCast,
)
from livingarena.engine.rules.ledger import Game, Ledger, Match, Round
from livingarena.engine.rules.types import MatchKey, RoundKey
from livingarena.tui.watch.state.session_feed import SessionFeed, facts_of

STEP_SECONDS: dict[type[RoundFact], float] = {
    QuestionAsked: 2.5,
    ProgramRun: 1.0,
    VoteCast: 0.5,
    AnswerGiven: 2.0,
    RoundSetAside: 0.5,
    RoundScored: 0.3,
}
"""The least time that each step of a round takes on the screen, at speed 1."""
_SEQ = attrgetter("seq")


class Viewing:
    """The progress of a viewer through one game.

    The engine plays a game's two matches at once, and the viewer sees one after the other. So each match has
    a moment of its own.
    """

    def __init__(self, session_feed: SessionFeed, number: int, seq: int) -> None:
        """Starts to view game `number`. Facts up to sequence number `seq` count as already shown."""
        self._session_feed, self.number = session_feed, number
        self.shown_upto: dict[MatchKey, int] = {match.key: seq for match in self.game.matches}

    @property
    def game(self) -> Game:
        """The game as far as the engine has played it."""
        return self._session_feed.ledger.games[self.number]

    def matches_from(self, key: RoundKey) -> list[Match]:
        """The game's matches, starting with that of the given round."""
        return sorted(self.game.matches, key=lambda match: match.key != key.match_key)

    def shown(self, match: Match) -> list[Round]:
        return upto(match.rounds, self.shown_upto[match.key])

    def hidden(self, match: Match) -> list[Round]:
        return match.rounds[len(self.shown(match)) :]

    @property
    def complete(self) -> bool:
        """Whether the game is finished, and every round of it has been shown."""
        return self.game.finished and not any(map(self.hidden, self.game.matches))

    def next_step(self, match: Match) -> RoundFact | None:
        """The match's first event, such as a question or a vote, that has been played and not yet shown."""
        done = len(self.shown(match))
        if done == match.length:
            return None
        steps = steps_of(self._session_feed, RoundKey(*match.key, done + 1))
        return next((step for step in steps if step.seq > self.shown_upto[match.key]), None)

    def held_back(self, ledger: Ledger) -> Ledger:
        """The ledger without this game's rounds that have not been shown. All else is shared, not copied."""
        game = ledger.games[self.number]
        hidden = {scored.seq for match in game.matches for scored in self.hidden(match)}
        if not hidden:
            return ledger
        matches = tuple(match.as_of(self.shown_upto[match.key]) for match in game.matches)
        held = copy(ledger)
        held.games = ledger.games | {self.number: replace(game, matches=matches)}
        held.rounds = upto(ledger.rounds, min(hidden))[:-1]
        held.rounds += [scored for scored in ledger.rounds[len(held.rounds) :] if scored.seq not in hidden]
        return held


def last_round(game: Game) -> Round | None:
    """The round of a game that was scored last."""
    return max((match.rounds[-1] for match in game.matches if match.rounds), key=_SEQ, default=None)


def steps_of(session_feed: SessionFeed, key: RoundKey) -> list[RoundFact]:
    """Returns a round's events so far that are shown one by one, such as its question and votes, in order.

    Answers that came after the round was scored are left out.
    """
    facts = sorted(facts_of(session_feed.transcript(key)), key=_SEQ)
    scored = session_feed.ledger.round(key)
    return [fact for fact in (upto(facts, scored.seq) if scored else facts) if type(fact) in STEP_SECONDS]


def typed_so_far(session_feed: SessionFeed, step: RoundFact, share: float) -> PartialReply | None:
    """Returns the first `share` of the reply behind a question, answer or vote, as if still arriving."""
    attempt = session_feed.transcript(step.key).attempts[step.attempt]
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
