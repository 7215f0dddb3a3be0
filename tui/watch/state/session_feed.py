"""Keeps a session's ledger and texts up to date, from the app's own run or from the session's file."""

from collections import OrderedDict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import (
    CallStarted,
    Fact,
    MatchLeftUnfinished,
    ModelNoted,
    RoundFact,
    RunEnded,
    RunStarted,
)
from livingarena.engine.rules.ledger import Ledger, Match
from livingarena.engine.rules.spend import Spend
from livingarena.engine.rules.transcript import Transcript
from livingarena.engine.rules.types import MatchKey, RoundKey, Stop
from livingarena.engine.sessions.reader import Session
from livingarena.tui.shell.background import in_background

if TYPE_CHECKING:
    from livingarena.engine.play.run import Run

_CACHED_ROUNDS = 2500
"""The number of rounds whose texts stay in memory. It exceeds what a run has in play at once."""
_BATCH = 5000
"""The most facts that are applied between two frames."""


class SessionFeed:
    """Everything that the app knows of a session so far."""

    def __init__(self, path: Path, run: "Run[Any] | None" = None) -> None:
        """Opens the session without reading its rounds, which `load` does.

        The caller starts any `run` afterwards, and has it add its facts to `incoming`.
        """
        self.path = path
        self.run = run
        self.session = Session(path)
        try:
            self.arena = run.arena if run else self.session.arena
            self.seq = self.session.last_seq()
            self._plays = self.session.last_run()[0].plays
        except ArenaError:
            self.session.close()
            raise
        self.incoming: deque[Fact] = deque()
        self.loaded = False
        self.ledger = Ledger(self.arena.rounds, self.arena.in_matches, answerers=self.arena.answerers)
        self.spend: Spend | None = None
        """The money spent so far. It is kept only for the app's own run."""
        self.notes: list[ModelNoted] = []
        self.stopped: Stop | None = None
        """Why the last run ended early."""
        self.trouble: ArenaError | None = None
        """The error that keeps the file from being read, if there is one."""
        self.begun: set[MatchKey] = set()
        """The matches that have made a call and have not been left unfinished since."""
        self._other_writer = False
        self._read = self.seq
        self._texts: OrderedDict[RoundKey, Transcript] = OrderedDict()

    @property
    def noun(self) -> str:
        """What the screen lists: "round", or "question" in a session of only imported questions."""
        return "round" if self.arena.players or self.arena.askers else "question"

    @property
    def own_run(self) -> "Run[Any] | None":
        """The app's own run on this session, or None once it has ended."""
        return self.run if self.run and not self.run.done else None

    @property
    def going(self) -> bool:
        """Whether any run is writing the session, or has written facts that are yet to be applied."""
        return bool(self.own_run or self._other_writer or (self.run and self.incoming))

    async def load(self) -> None:
        """Reads the ledger on another thread."""

        def read() -> tuple[Ledger, Spend | None, list[ModelNoted], Stop | None, bool]:
            with Session(self.path) as session:
                live = not self.run and session.live
                stopped = None if live or self.run else session.last_stop()
                spend = session.spend(self.seq) if self.run else None
                notes = session.facts(ModelNoted, "seq <= ?", self.seq)
                return session.ledger(self.seq), spend, notes, stopped, live

        try:
            self.ledger, self.spend, self.notes, self.stopped, self._other_writer = await in_background(read)
        except ArenaError as error:
            self.trouble = error
        if self._other_writer:
            self.begun = {
                match.key for match in self.ledger.matches() if match.rounds and not match.unfinished
            }
        self.loaded = True

    async def read_more(self) -> None:
        """Adds to `incoming` the facts that other writers have saved, such as a command's run or a review."""
        if self.own_run or self.incoming or self.trouble or not self.loaded:
            return
        after = self._read = max(self._read, self.seq)

        def read() -> tuple[bool, list[Fact]]:
            live, upto = self.session.live, min(self.session.last_seq(), after + _BATCH)
            if upto == after:
                return live, []
            with Session(self.path) as session:
                return live, session.events(after, upto)

        try:
            live, facts = await in_background(read)
        except ArenaError as error:
            self.trouble, live, facts = error, False, []
        if self._read == after:
            self._read = facts[-1].seq if facts else after
            self.incoming.extend(facts)
            self._other_writer = live or len(facts) == _BATCH

    def apply_incoming(self) -> None:
        """Applies a batch of the facts in `incoming` to the ledger."""
        for _ in range(min(len(self.incoming), _BATCH) if self.loaded else 0):
            self._apply(self.incoming.popleft())

    def _apply(self, fact: Fact) -> None:
        self.seq = fact.seq
        if isinstance(fact, CallStarted):
            if fact.purpose == "ask" and fact.attempt == fact.ask == 1 and fact.key not in self._texts:
                self._keep(fact.key, Transcript())
            self.begun.add(MatchKey(fact.game, fact.match))
            return
        self.ledger.apply(fact)
        if self.spend:
            self.spend.apply(fact)
        match fact:
            case RoundFact() if fact.key in self._texts:
                self._texts[fact.key].apply(fact)
            case MatchLeftUnfinished():
                self.begun.discard(MatchKey(fact.game, fact.match))
            case ModelNoted():
                self.notes.append(fact)
            case RunStarted():
                self._plays = fact.plays
                self.stopped = None if fact.plays else self.stopped
            case RunEnded():
                self.stopped = fact.stop if self._plays else self.stopped
                self.begun.clear()

    def playing(self, match: Match) -> bool:
        return match.key in self.begun and not match.finished and self.going

    def transcript(self, key: RoundKey, upto: int | None = None) -> Transcript:
        """Returns a round's texts, up to the fact with sequence number `upto` if that is given."""
        if key in self._texts:
            self._texts.move_to_end(key)
        else:
            try:
                self._keep(key, self.session.transcript(key, self.seq))
            except ArenaError as error:
                self.trouble = error
                self._keep(key, Transcript())
        whole = self._texts[key]
        return whole if upto is None else Transcript(fact for fact in facts_of(whole) if fact.seq <= upto)

    def _keep(self, key: RoundKey, transcript: Transcript) -> None:
        self._texts[key] = transcript
        if len(self._texts) > _CACHED_ROUNDS:
            self._texts.popitem(last=False)


def facts_of(transcript: Transcript) -> Iterator[RoundFact]:
    """Yields every fact of a round, in no particular order."""
    for attempt in transcript.attempts.values():
        once = (attempt.deal, attempt.question, attempt.run, attempt.set_aside, attempt.scored)
        yield from (*filter(None, once), *attempt.answers.values(), *attempt.votes, *attempt.replies.values())
