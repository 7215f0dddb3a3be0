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
class Sieve:
    player: str | None = None
    dimension: Dimension | None = None
    outcome: Outcome | None = None
    split: bool = False
    reviewed: bool = False
    text: str = ""

    def __bool__(self) -> bool:
        return self != Sieve()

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


class Sifter:
    """Reads the session for a sieve on another thread, and again as the session grows."""

    def __init__(self) -> None:
        self._reading: Slow[set[RoundKey]] = Slow()
        self._found: set[RoundKey] | None = None

    def look(self, scene: Scene, sieve: Sieve) -> object:
        """Gives a stamp that changes when more has been found. Call it before `sift`."""
        if not (sieve.text or sieve.split):
            return None
        tape, terms = scene.tape, (sieve.text, sieve.split)
        stamp = (len(tape.ledger.rounds), len(tape.ledger.reviews) * bool(sieve.text))
        self._found = self._reading.get(
            scene, stamp, lambda: partial(_find, tape.path, tape.ledger.as_of(), *terms), terms
        )
        return self._found is not None and self._reading.stamp

    def sift(self, rounds: Iterable[Round], sieve: Sieve) -> list[RoundKey] | None:
        """None while the session is still being read."""
        keys = [each.key for each in (filter(sieve.passes, rounds) if sieve else rounds)]
        if not (sieve.text or sieve.split):
            return keys
        return None if self._found is None else [key for key in keys if key in self._found]


def _find(path: Path, ledger: Ledger, text: str, split: bool) -> set[RoundKey]:
    with Session(path) as session:
        sets = [session.search(text)] if text else []
        if split:
            sets.append({each.key for each in split_votes(ledger, session.votes())})
    return set.intersection(*sets)
