"""The base of the screens that show rounds: listing, reading, finding and reviewing them."""

import asyncio
import time
from dataclasses import replace
from typing import Any

from textual import on
from textual.binding import BindingType

from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import RoundReviewed
from livingarena.engine.rules.listing import Turn, entry_at, review_of, turns
from livingarena.engine.rules.types import RoundKey, Ruling
from livingarena.engine.sessions.reviews import make_review, round_name, save_review
from livingarena.tui.shell.background import in_background
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch import marks
from livingarena.tui.watch.filters import choose_filter
from livingarena.tui.watch.garbage import GarbageCollector
from livingarena.tui.watch.panes.round_list import RoundList
from livingarena.tui.watch.panes.round_view import RoundView
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_filter import RoundFilter, RoundFinder
from livingarena.tui.watch.state.round_text import RoundOptions, RoundText, as_text
from livingarena.tui.watch.state.session_feed import SessionFeed
from livingarena.tui.widgets import prose, safe
from livingarena.tui.widgets.dialogs import Ask, Choose
from livingarena.tui.widgets.lines import ListPane
from livingarena.tui.widgets.page import Page, flow

TICK = 0.1
_POLL = 0.3
REVIEW_ACTIONS = ("overrule", "strike", "undo")


def review_keys(show: bool) -> list[BindingType]:
    return [
        bind("review.overrule", "o", "Overrule", "Reverse the grade on the open question.", show=True),
        bind("review.strike", "d", "Strike", "Strike the open question as invalid.", show=show),
        bind("review.undo", "u", "Undo", "Take back the review of the open question.", show=show),
    ]


FIND_KEYS = [
    bind(
        "rounds.search", "slash", "Search", "Search the questions, replies and votes for a text.", show=True
    ),
    bind("rounds.filter", "f", "Filter", "List questions by model, dimension, result or vote.", show=True),
]
READ_KEYS = [
    bind(
        "round.details",
        "t",
        "Details",
        "Show thinking, plans and votes in full.",
        "switch('details')",
        show=True,
    ),
    bind("round.raw", "r", "Raw", "Show the replies just as they came.", "switch('raw')", show=True),
    bind("round.copy", "y", "Copy", "Copy the open question, with its replies and votes."),
    bind("round.copy-part", "Y", "Copy a part", "Copy its question, its answer or another part."),
]


class RoundReaderScreen(Page):
    """A screen with a list of rounds and one open round.

    A subclass composes `round_list` and `round`, and fills them in `draw`.
    """

    CSS_PATH = "watch.tcss"
    HELP = marks.LEGEND
    AUTO_FOCUS = "#feed"
    BLANK = True
    """Tells Textual not to style the screen's background line by line, since the panes cover all of it."""

    def __init__(self, session_feed: SessionFeed, own: bool = True) -> None:
        """Shows the feed's session. If `own` is false, a screen below this one reads and closes the feed."""
        super().__init__()
        self.session_feed = session_feed
        self.round_list = RoundList()
        self.round = RoundView()
        self.options = RoundOptions()
        self.round_filter = RoundFilter()
        self.finder = RoundFinder()
        self.open: RoundKey | None = None
        self._own = own
        self._garbage = GarbageCollector()
        self._ticked = time.monotonic()
        self._keys_state: object = None

    def on_mount(self) -> None:
        self.set_interval(TICK, self._tick)
        if self._own:
            self.run_worker(self._follow_session, "session feed")

    def on_unmount(self) -> None:
        if self._own:
            self.session_feed.session.close()
            self._garbage.close()

    async def _follow_session(self) -> None:
        await self.session_feed.load()
        self._tick()
        await asyncio.sleep(_POLL)
        await in_background(prose.warm_up)
        self._garbage.exempt_all()
        self.set_interval(TICK, self._garbage.tick)
        while True:
            await self.session_feed.read_more()
            await asyncio.sleep(TICK if self.session_feed.incoming else _POLL)

    def _tick(self) -> None:
        self.session_feed.apply_incoming()
        now = time.monotonic()
        seconds, self._ticked = min(now - self._ticked, 1.0), now
        if self.is_current:
            self.advance(seconds)
            self.show()

    def on_resize(self) -> None:
        self.call_after_refresh(self.show)

    def show(self) -> None:
        if self.closed:
            return
        try:
            self.draw()
        except ArenaError as error:
            self.session_feed.trouble = error
        keys_state = (
            self.state(),
            self.open is None,
            self._review,
            [(turn.played, turn.outcome, turn.review) for turn in self._turns],
        )
        if keys_state != self._keys_state:
            self._keys_state = keys_state
            self.refresh_bindings()

    def advance(self, seconds: float) -> None:
        """Moves the screen's clock on. It is called at each tick, before drawing."""

    def draw(self) -> None:
        raise NotImplementedError

    def state(self) -> object:
        """Returns the subclass's values on which `check_action` depends, so that the footer follows them."""
        return None

    def scene(self) -> Scene:
        return Scene(self.session_feed, self.session_feed.ledger)

    @property
    def _review(self) -> RoundReviewed | None:
        """Returns a person's ruling on the open round itself, or one that declares its question invalid."""
        ledger = self.scene().ledger
        return review_of(ledger, entry) if self.open and (entry := entry_at(ledger, self.open)) else None

    @property
    def _turns(self) -> list[Turn]:
        return turns(self.scene().ledger, self.open) if self.open else []

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in REVIEW_ACTIONS:
            if not (self.open and self.scene().ledger.question(self.open)):
                return False
            review = self._review
            return {
                "strike": not (review and review.ruling == "strike"),
                "undo": bool(review) or any(turn.review for turn in self._turns),
                "overrule": bool(self._turns),
            }[action]
        return self.open is not None if action in ("copy", "copy_part") else True

    @on(ListPane.Moved, "#feed")
    def _moved(self) -> None:
        self.show()

    @on(ListPane.Opened, "#feed")
    def _opened(self) -> None:
        self.round_list.picked = self.round_list.key
        self.enlarge(True)
        self.round.focus()

    def enlarge(self, large: bool) -> None:
        """Makes the open round fill the screen, or returns it to its usual size."""
        if large != self.has_class("-enlarged"):
            self.set_class(large, "-enlarged")
        self.call_after_refresh(self.show)

    def action_back(self) -> None:
        if self.has_class("-enlarged"):
            self.enlarge(False)
            self.round_list.focus()
        elif self.round_filter:
            self.set_filter(RoundFilter())
        else:
            self.leave()

    def leave(self) -> None:
        super().action_back()

    def set_filter(self, round_filter: RoundFilter) -> None:
        self.round_filter, self.round_list.picked = round_filter, None
        self.options = replace(self.options, search_text=round_filter.text)
        self.enlarge(False)
        self.round_list.focus()
        self.show()

    @flow
    async def action_search(self) -> None:
        text = "In questions, answers, thinking, votes and notes, in any letter case."
        search_text = await self.ask(Ask("Search the rounds", text, self.round_filter.text, "Search"))
        self.set_filter(replace(self.round_filter, text=search_text))

    @flow
    async def action_filter(self) -> None:
        self.set_filter(await choose_filter(self, self.scene(), self.round_filter))

    def action_switch(self, what: str) -> None:
        change: dict[str, Any] = {what: not getattr(self.options, what)}
        self.options = replace(self.options, **change)
        self.show()

    def _round_text(self) -> RoundText:
        assert self.open
        return RoundText(self.scene(), self.open, replace(self.options, details=True))

    def action_copy(self) -> None:
        self.shell.copy(as_text(self._round_text().passages()), "the round")

    @flow
    async def action_copy_part(self) -> None:
        parts = [passage for passage in self._round_text().passages() if passage.text]
        choices = [(f"{part.head.plain or part.label}: {part.text}"[:60], part.text) for part in parts]
        if choices:
            self.shell.copy(await self.ask(Choose("Copy", choices)), "it")

    @flow
    async def action_overrule(self) -> None:
        if turn := await self._whose(self._turns):
            now = turn.played if turn.outcome == "self_harm" else turn.outcome
            ruling: Ruling = "correct" if now == "hit" else "wrong"
            result = "a point for the answerer" if ruling == "correct" else "a hit for the asker"
            effect = f"The answer will count as {ruling}" + (f": {result}." if self._has_points else ".")
            await self._rule(turn.key, turn.answerer, ruling, "Overrule", effect)

    @flow
    async def action_strike(self) -> None:
        if self.open:
            effect = "The question will no longer count for any answerer."
            if self._has_points:
                effect = "The question will count as vetoed, which costs its asker a point."
            await self._rule(self.open, "", "strike", "Strike", effect)

    @flow
    async def action_undo(self) -> None:
        key, review, answerer = self.open, self._review, ""
        if not (review and review.ruling == "strike"):
            turn = await self._whose([turn for turn in self._turns if turn.review])
            answerer = turn.answerer if turn else ""
        if key:
            self.round_list.picked = key
            await self._save(key, answerer, "undo", "")
            self.notify(f"The review of {self._name_of(key)} is undone.", timeout=3)

    @property
    def _has_points(self) -> bool:
        return self.session_feed.arena.kind.has_points

    def _name_of(self, key: RoundKey) -> str:
        return f"{'round' if self._has_points else 'question'} {round_name(key)}"

    async def _whose(self, answers: list[Turn]) -> Turn | None:
        """Returns the answer that the user means, and asks which if several models have answered."""
        if len(answers) < 2:
            return next(iter(answers), None)
        self.round_list.picked, label = answers[0].key, self.session_feed.arena.label
        rows = [
            (" " + marks.sign(turn.outcome) + " " + safe.line(label(turn.answerer)), turn) for turn in answers
        ]
        return await self.ask(Choose("Whose answer?", rows))

    async def _rule(self, key: RoundKey, answerer: str, ruling: Ruling, verb: str, effect: str) -> None:
        self.round_list.picked = key
        # A ruling that the rules forbid is refused before its note is asked for.
        make_review(self.session_feed.ledger, key, ruling, "", answerer)
        figures = "Points and ratings" if self._has_points else "The standings"
        text = f"{effect} {figures} will change to match. The judges' votes are kept, and you can undo this."
        note = await self.ask(
            Ask(f"{verb} {self._name_of(key)}", text, ok=verb, placeholder="Why? (optional)")
        )
        await self._save(key, answerer, ruling, note)

    async def _save(self, key: RoundKey, answerer: str, ruling: Ruling, note: str) -> None:
        session_feed = self.session_feed
        review = make_review(session_feed.ledger, key, ruling, note, answerer)
        run = next((running for running in self.shell.going if running.path == session_feed.path), None)
        if not (run and run.save(review)):
            if run:
                await in_background(run.wait)
            await in_background(save_review, session_feed.path, key, ruling, note, answerer)
            await session_feed.read_more()
        self._tick()
