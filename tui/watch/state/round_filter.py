"""Which rounds are listed: by player, dimension, outcome, split vote and text."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.types import Dimension, Outcome, RoundKey
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import split_votes
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.slow import Slow


@dataclass(frozen=True)
class RoundFilter:
    player: str | None = None
    dimension: Dimension | None = None
    outcome: Outcome | None = None
    split: bool = False
    reviewed: bool = False
    text: str = ""

    def __bool__(self) -> bool:
        return self != RoundFilter()

    def words(self, scene: Scene) -> str:
        parts = (
            self.player and scene.label(self.player),
            self.dimension,
            self.outcome and marks.WORDS[self.outcome].lower(),
            "split votes" * self.split,
            "reviewed" * self.reviewed,
            self.text and f'"{self.text}"',
        )
        return " · ".join(filter(None, parts))

    def passes(self, each: Round) -> bool:
        """All but the split vote and the text, which take reading."""
        return (
            self.player in (None, each.asker, each.answerer)
            and self.dimension in (None, each.dimension)
            and self.outcome in (None, each.outcome)
            and not (self.reviewed and each.review is None)
        )


class RoundFinder:
    """Reads the session for a sieve on another thread, and again as the session grows."""

    def __init__(self) -> None:
        self._reading: Slow[set[RoundKey]] = Slow()
        self._found: set[RoundKey] | None = None

    def look(self, scene: Scene, round_filter: RoundFilter) -> object:
        """Gives a stamp that changes when more has been found. Call it before `sift`."""
        if not (round_filter.text or round_filter.split):
            return None
        session_feed, terms = scene.session_feed, (round_filter.text, round_filter.split)
        stamp = (len(session_feed.ledger.rounds), len(session_feed.ledger.reviews) * bool(round_filter.text))
        self._found = self._reading.get(
            scene,
            stamp,
            lambda: partial(_find, session_feed.path, session_feed.ledger.as_of(), *terms),
            terms,
        )
        return self._found is not None and self._reading.stamp

    def sift(self, rounds: Iterable[Round], round_filter: RoundFilter) -> list[RoundKey] | None:
        """None while the session is still being read."""
        keys = [each.key for each in (filter(round_filter.passes, rounds) if round_filter else rounds)]
        if not (round_filter.text or round_filter.split):
            return keys
        return None if self._found is None else [key for key in keys if key in self._found]


def _find(path: Path, ledger: Ledger, text: str, split: bool) -> set[RoundKey]:
    with Session(path) as session:
        sets = [session.search(text)] if text else []
        if split:
            sets.append({each.key for each in split_votes(ledger, session.votes())})
    return set.intersection(*sets)
