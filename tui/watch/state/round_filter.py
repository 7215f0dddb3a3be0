"""Filters the round list by player, dimension, outcome, split vote, review and text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.listing import Entry, Turn, review_of, turns
from livingarena.engine.rules.types import Dimension, Outcome, RoundKey
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import split_turns
from livingarena.engine.sessions.searching import search
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.background_result import BackgroundResult
from livingarena.tui.watch.state.playhead import Scene


@dataclass(frozen=True)
class RoundFilter:
    """The conditions that a round must meet to be listed. A filter with no condition is false."""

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
            self.outcome and marks.words(scene.ledger)[self.outcome].lower(),
            "split votes" if self.split else "",
            "reviewed" if self.reviewed else "",
            self.text and f'"{self.text}"',
        )
        return " · ".join(filter(None, parts))

    def passes(self, turn: Turn) -> bool:
        """Returns whether a turn meets the conditions, except `split` and `text`, which need the file."""
        return (
            self.player in (None, turn.asker, turn.answerer)
            and self.dimension in (None, turn.dimension)
            and self.outcome in (None, turn.outcome)
            and not (self.reviewed and turn.review is None)
        )


class RoundFinder:
    """Applies a filter. Votes and texts are searched on another thread, and again as the session grows."""

    def __init__(self) -> None:
        self._search: BackgroundResult[set[RoundKey]] = BackgroundResult()
        self._found: set[RoundKey] | None = None
        self._ledger = Ledger(0)

    def update(self, scene: Scene, round_filter: RoundFilter) -> object:
        """Starts any search that the filter needs. Call this before `matching`.

        Returns a value that changes whenever the search has a new result.
        """
        text, split, self._ledger = round_filter.text, round_filter.split, scene.ledger
        if not (text or split):
            return None
        path, ledger = scene.session_feed.path, scene.session_feed.ledger
        # A review's note is searched too.
        stamp = (len(ledger.rounds), ledger.bank.graded, len(ledger.reviews) if text else 0)
        self._found = self._search.get(
            scene, stamp, lambda: partial(_find, path, ledger.as_of(), text, split), terms=(text, split)
        )
        return self._found is not None and self._search.stamp

    def matching(self, rounds: Iterable[Entry], round_filter: RoundFilter) -> list[RoundKey] | None:
        """Returns the keys of the rounds that pass the filter, or None while a search is still running."""
        keys = [entry.key for entry in rounds if not round_filter or self._passes(entry, round_filter)]
        if not (round_filter.text or round_filter.split):
            return keys
        return None if self._found is None else [key for key in keys if key in self._found]

    def _passes(self, entry: Entry, round_filter: RoundFilter) -> bool:
        """Whether any answerer's turn at this round or imported question meets the filter.

        A question that nobody has answered fails any condition on the player or the outcome.
        """
        if isinstance(entry, Round) and not self._ledger.answerers:
            return round_filter.passes(entry)
        if round_filter.reviewed and review_of(self._ledger, entry):
            round_filter = replace(round_filter, reviewed=False)
        if listed := turns(self._ledger, entry.key):
            return any(map(round_filter.passes, listed))
        needs_turn = round_filter.player or round_filter.outcome or round_filter.reviewed
        return not needs_turn and round_filter.dimension in (None, entry.dimension)


def _find(path: Path, ledger: Ledger, text: str, split: bool) -> set[RoundKey]:
    with Session(path) as session:
        sets = [search(session, text)] if text else []
        if split:
            sets.append({turn.key for turn in split_turns(ledger, session.split_votes())})
    return set.intersection(*sets)
