"""All that is known of a session so far, whether it comes from a run of ours or from the file."""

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
"""Rounds whose texts stay in memory: more than a run has in play, so that watching one reads nothing back."""
_BATCH = 5000
"""Facts that are applied between two drawings."""


class SessionFeed:
    def __init__(self, path: Path, run: "Run[Any] | None" = None) -> None:
        """Cheap: the rounds come with `load`. A run must be started afterwards, and feed `incoming`."""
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
        """Kept up only for a run of ours."""
        self.notes: list[ModelNoted] = []
        self.stopped: Stop | None = None
        """Why the last run ended early."""
        self.trouble: ArenaError | None = None
        """Why the file cannot be read."""
        self.begun: set[MatchKey] = set()
        """The matches for which a call has gone out, and which have not been left since."""
        self._other_writer = False
        self._read = self.seq
        self._texts: OrderedDict[RoundKey, Transcript] = OrderedDict()

    @property
    def own_run(self) -> "Run[Any] | None":
        """A run of ours, while it is going."""
        return self.run if self.run and not self.run.done else None

    @property
    def going(self) -> bool:
        """Whether anything writes the session, or what it wrote is still to be applied."""
        return bool(self.own_run or self._other_writer or (self.run and self.incoming))

    async def load(self) -> None:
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
            self.begun = {each.key for each in self.ledger.matches() if each.rounds and not each.unfinished}
        self.loaded = True

    async def read_more(self) -> None:
        """Fetches what others have written: a headless run's facts, or a review."""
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
        if key in self._texts:
            self._texts.move_to_end(key)
        else:
            try:
                self._keep(key, self.session.transcript(key, self.seq))
            except ArenaError as error:
                self.trouble = error
                self._keep(key, Transcript())
        whole = self._texts[key]
        return whole if upto is None else Transcript(each for each in facts_of(whole) if each.seq <= upto)

    def _keep(self, key: RoundKey, transcript: Transcript) -> None:
        self._texts[key] = transcript
        if len(self._texts) > _CACHED_ROUNDS:
            self._texts.popitem(last=False)


def facts_of(transcript: Transcript) -> Iterator[RoundFact]:
    for each in transcript.attempts.values():
        once = (each.deal, each.question, each.run, each.set_aside, each.scored)
        yield from (*filter(None, once), *each.answers.values(), *each.votes, *each.replies.values())
