"""A list of given rounds, with the open one in full. A figure opens it on the rounds behind a number."""

from collections.abc import Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical

from livingarena.engine.rules.listing import entry_at
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.text import counted
from livingarena.tui.watch.reading import FIND_KEYS, READ_KEYS, RoundReaderScreen, review_keys
from livingarena.tui.watch.state.session_feed import SessionFeed
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar


class RoundsScreen(RoundReaderScreen):
    BINDING_GROUP_TITLE = "These questions"
    BINDINGS = [*review_keys(show=True), *READ_KEYS, *FIND_KEYS]
    PLACE = "Rounds"
    EMPTY = "There are no such rounds."

    def __init__(self, path: Path, keys: Sequence[RoundKey], title: str) -> None:
        below = (
            below.session_feed for below in self.app.screen_stack if isinstance(below, RoundReaderScreen)
        )
        shared = next((session_feed for session_feed in below if session_feed.path == path), None)
        super().__init__(shared or SessionFeed(path), own=shared is None)
        self.keys: Sequence[RoundKey] | None = [RoundKey(*key) for key in dict.fromkeys(keys)]
        """The rounds to list, or None while they are still being found."""
        self._heading = title
        self._bar = TitleBar(self.PLACE, path.stem)
        self._listed: list[RoundKey] | None = None
        self._stamp: object = None

    def compose(self) -> ComposeResult:
        yield self._bar
        yield Vertical(self.round_list, self.round, id="stage")
        yield KeyBar()

    def tally(self, listed: list[RoundKey]) -> str:
        return counted(len(listed), "round")

    def draw(self) -> None:
        scene, session_feed = self.scene(), self.session_feed
        found = self.finder.update(scene, self.round_filter)
        stamp = (scene.stamp, self.round_filter, found, id(self.keys), session_feed.loaded)
        if stamp != self._stamp:
            self._stamp, self._listed = stamp, None
            if session_feed.loaded and self.keys is not None:
                rounds = filter(None, (entry_at(scene.ledger, key) for key in self.keys))
                self._listed = self.finder.matching(rounds, self.round_filter)
            title = " · ".join(filter(None, (self._heading, self.round_filter.words(scene))))
            self.round_list.set_titles(title, self.tally(self._listed) if self._listed else "")
        keys = self._listed or []
        if self.round_list.picked not in keys and keys:
            at = min(self.round_list.cursor, len(keys) - 1) if self.round_list.picked else 0
            self.round_list.picked = keys[at]
        self.open = self.round_list.picked if keys else None
        empty = "No round matches." if self.round_filter else self.EMPTY
        if self._listed is None:
            empty = "Reading…"
        self.round_list.show(scene, keys, self.open, reveal=False, empty=str(session_feed.trouble or empty))
        self.round.show(scene, self.open, self.options)
