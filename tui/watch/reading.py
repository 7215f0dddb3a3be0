"""What the screens that show rounds share: the feed, the open round, finding rounds, and reviewing them."""

import asyncio
import gc
import time
from dataclasses import replace
from typing import Any

from textual import on
from textual.binding import BindingType

from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.ledger import Round
from livingarena.engine.rules.probe import turns
from livingarena.engine.rules.types import RoundKey, Ruling
from livingarena.engine.sessions.reviews import make_review, round_name, save_review
from livingarena.tui.shell.background import in_background
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch import marks, prose
from livingarena.tui.watch.filters import choose_filter
from livingarena.tui.watch.panes.round_list import RoundList
from livingarena.tui.watch.panes.round_view import RoundView
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_filter import RoundFilter, RoundFinder
from livingarena.tui.watch.state.round_text import RoundOptions, RoundText, as_text
from livingarena.tui.watch.state.session_feed import SessionFeed
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Ask, Choose
from livingarena.tui.widgets.lines import ListPane
from livingarena.tui.widgets.page import Page, flow

TICK = 0.1
_POLL = 0.3
REVIEW_ACTIONS = ("overrule", "strike", "undo")


def review_keys(show: bool) -> list[BindingType]:
    return [
        bind("review.overrule", "o", "Overrule", "Reverse the open round's grade.", show=True),
        bind("review.strike", "d", "Strike", "Strike the open round's question as invalid.", show=show),
        bind("review.undo", "u", "Undo", "Take back the open round's review.", show=show),
    ]


FIND_KEYS = [
    bind("rounds.search", "slash", "Search", "List the rounds that hold a text.", show=True),
    bind("rounds.filter", "f", "Filter", "List rounds by player, dimension, outcome or vote.", show=True),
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
    bind("round.copy", "y", "Copy", "Copy the open round."),
    bind("round.copy-part", "Y", "Copy a part", "Copy its question, its answer or another part."),
]


class RoundReaderScreen(Page):
    """A subclass composes `round_list` and `round`, and says in `draw` what they show."""

    CSS_PATH = "watch.tcss"
    HELP = marks.LEGEND
    AUTO_FOCUS = "#feed"

    def __init__(self, session_feed: SessionFeed, own: bool = True) -> None:
        """A session feed that is not its `own` is read and closed by a screen below."""
        super().__init__()
        self.session_feed = session_feed
        self.round_list = RoundList()
        self.round = RoundView()
        self.options = RoundOptions()
        self.round_filter = RoundFilter()
        self.finder = RoundFinder()
        self.open: RoundKey | None = None
        self._own = own
        self._ticked = time.monotonic()
        self._keys_state: object = None

    def on_mount(self) -> None:
        self.set_interval(TICK, self._tick)
        if self._own:
            self.run_worker(self._follow_session, "session feed")

    def on_unmount(self) -> None:
        if self._own:
            self.session_feed.session.close()
            gc.unfreeze()

    async def _follow_session(self) -> None:
        await self.session_feed.load()
        self._tick()
        await asyncio.sleep(_POLL)
        await in_background(prose.warm_up)
        # A full collection would walk every round, and hold a key for a fifth of a second.
        gc.freeze()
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
            [each and (each.played, each.outcome, each.review) for each in (self.scored, *self._turns)],
        )
        if keys_state != self._keys_state:
            self._keys_state = keys_state
            self.refresh_bindings()

    def advance(self, seconds: float) -> None:
        """Called at each tick, before drawing."""

    def draw(self) -> None:
        raise NotImplementedError

    def state(self) -> object:
        """What else `check_action` goes by."""
        return None

    def scene(self) -> Scene:
        return Scene(self.session_feed, self.session_feed.ledger)

    @property
    def scored(self) -> Round | None:
        return self.open and self.scene().ledger.round(self.open)

    @property
    def _turns(self) -> list[Round]:
        return turns(self.scene().ledger, scored) if (scored := self.scored) else []

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in REVIEW_ACTIONS:
            if not (scored := self.scored) or scored.played == "self_harm":
                return False
            reviewed = any(each.review for each in (scored, *self._turns))
            return {"strike": scored.outcome != "self_harm", "undo": reviewed}.get(action, True)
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
        """Gives the open round the whole screen, or takes it back."""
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
        parts = [each for each in self._round_text().passages() if each.text]
        choices = [(f"{each.head.plain or each.label}: {each.text}"[:60], each.text) for each in parts]
        if choices:
            self.shell.copy(await self.ask(Choose("Copy", choices)), "it")

    @flow
    async def action_overrule(self) -> None:
        if scored := await self._whose(self._turns):
            now = scored.played if scored.outcome == "self_harm" else scored.outcome
            ruling: Ruling = "correct" if now == "hit" else "wrong"
            result = "a point for the answerer" if ruling == "correct" else "a hit for the asker"
            await self._rule(scored, ruling, "Overrule", f"The answer will count as {ruling}: {result}.")

    @flow
    async def action_strike(self) -> None:
        if scored := self.scored:
            effect = "The question will count as vetoed, which costs its asker a point."
            await self._rule(scored, "strike", "Strike", effect)

    @flow
    async def action_undo(self) -> None:
        reviewed = {each.answerer: each for each in (self.scored, *self._turns) if each and each.review}
        if scored := await self._whose([*reviewed.values()]):
            self.round_list.picked = scored.key
            await self._save(scored, "undo", "")
            self.notify(f"Round {round_name(scored.key)} counts as it was played.", timeout=3)

    async def _whose(self, answers: list[Round]) -> Round | None:
        """In a probe, several have answered."""
        if len(answers) < 2:
            return next(iter(answers), None)
        self.round_list.picked, label = answers[0].key, self.session_feed.arena.label
        rows = [
            (" " + marks.sign(each.outcome) + " " + safe.line(label(each.answerer)), each) for each in answers
        ]
        return await self.ask(Choose("Whose answer?", rows))

    async def _rule(self, scored: Round, ruling: Ruling, verb: str, effect: str) -> None:
        self.round_list.picked = scored.key
        # A ruling that the rules forbid is refused before its note is asked for.
        make_review(self.session_feed.ledger, scored.key, ruling, "", scored.answerer)
        text = f"{effect} Points and ratings follow, the judges' votes stay, and it can be undone."
        title = f"{verb} round {round_name(scored.key)}"
        note = await self.ask(Ask(title, text, ok=verb, placeholder="Why? (optional)"))
        await self._save(scored, ruling, note)

    async def _save(self, scored: Round, ruling: Ruling, note: str) -> None:
        session_feed = self.session_feed
        review = make_review(session_feed.ledger, scored.key, ruling, note, scored.answerer)
        run = next((each for each in self.shell.going if each.path == session_feed.path), None)
        if not (run and run.save(review)):
            if run:
                await in_background(run.wait)
            await in_background(save_review, session_feed.path, scored.key, ruling, note, scored.answerer)
            await session_feed.read_more()
        self._tick()
