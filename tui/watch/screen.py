"""The watch screen, which shows a session live, as another process writes it, or in replay."""

import time
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget

from livingarena.engine.analysis.highlights import Highlight
from livingarena.engine.config.person import person_in
from livingarena.engine.play.run import Run
from livingarena.engine.rules.ledger import Game
from livingarena.engine.rules.listing import Entry
from livingarena.engine.rules.types import MatchKey, RoundKey
from livingarena.engine.text import counted
from livingarena.tui.roster.one_match import can_rematch, rematch
from livingarena.tui.watch.keys import WATCH_KEYS
from livingarena.tui.watch.panes.accounts import ModelsTable, SpendTable
from livingarena.tui.watch.panes.bars import Notice, TabStrip, Timeline
from livingarena.tui.watch.panes.duel import Duel
from livingarena.tui.watch.panes.elo_chart import EloChart
from livingarena.tui.watch.panes.head_to_head import HeadToHead
from livingarena.tui.watch.panes.highlights import HEIGHT, Highlights
from livingarena.tui.watch.panes.matches import Matches
from livingarena.tui.watch.panes.preparation import Preparation
from livingarena.tui.watch.panes.scoreboard import Scoreboard
from livingarena.tui.watch.playback import PlaybackScreen
from livingarena.tui.watch.reading import REVIEW_ACTIONS
from livingarena.tui.watch.review import ReviewScreen
from livingarena.tui.watch.state.playhead import LINGER, Scene, next_round
from livingarena.tui.watch.state.round_filter import RoundFilter
from livingarena.tui.watch.state.viewing import last_round
from livingarena.tui.watch.tabs import STORY_TAB, parts_for
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.lines import ListPane
from livingarena.tui.widgets.page import flow

_GAME_TAB_ONLY = ("follow", "all", "swap", "switch", "copy", "copy_part", "sort", "reverse", *REVIEW_ACTIONS)
_WIDE, _VERY_WIDE, _TALL = 110, 170, 32


class WatchScreen(PlaybackScreen):
    """The duel, the standings and the other tabs of one session."""

    BINDING_GROUP_TITLE = "Watching"
    BINDINGS = WATCH_KEYS

    def __init__(self, path: Path, run: Run[Any] | None = None) -> None:
        """Opens a session. If a `run` is given, it is started, and its facts are shown as they come."""
        super().__init__(path, run)
        # A person's game is not rated, so it has no table or highlights to open on.
        has_story = not (run or self.session_feed.session.live or person_in(self.session_feed.arena))
        self._first_tab = self.tab = "story" if has_story else "game"
        self.everything = False
        """Whether the round list has all rounds, or only those of the open game."""
        self._parts = parts_for(self.session_feed.arena)
        self.scoreboard = self._parts.scoreboard()
        self.duel, self.preparation = Duel(), Preparation()
        self.standings = self._parts.standings(self.session_feed.arena)
        self.matches, self.highlights = Matches(), Highlights()
        self.grid = HeadToHead()
        self.chart = EloChart()
        self.models = ModelsTable(live=run is not None)
        self.spending = SpendTable()
        self._bar = TitleBar("Watch" if run else "Replay", path.stem)
        self._tab_titles = (STORY_TAB if self.tab == "story" else {}) | self._parts.tabs
        self._tabs, self._notice, self._timeline = TabStrip(self._tab_titles), Notice(), Timeline()
        self._about = ""
        self._layout: object = None
        self._played_at = -inf
        """The last time at which a round was shown in play, other than the last round of a game."""
        self._continue_key = self.shell.key_for(self, "watch.continue")
        self._listed: tuple[object, list[RoundKey] | None] = (None, None)
        if run:
            run.start(self.session_feed.incoming.extend)

    def compose(self) -> ComposeResult:
        yield self._bar
        yield self._tabs
        yield self._notice
        with Vertical(id="body"):
            yield Vertical(self.scoreboard, self.duel, self.preparation, self.round, id="stage")
            panes = (self.standings, self.matches, self.grid, self.chart, self.models, self.spending)
            yield Horizontal(self.round_list, *panes, id="lower")
            yield self.highlights
        yield self._timeline
        yield KeyBar()

    def on_mount(self) -> None:
        self._place_panes()
        if self.tab == "story":
            self.set_focus(self.highlights, scroll_visible=False)

    def on_resize(self) -> None:
        self._place_panes()

    def _place_panes(self) -> None:
        """Shows and sizes the panes of the current tab.

        The game tab has the duel, and below it the round list and as many other panes as there is room for.
        """
        (width, height), arena = self.app.size, self.session_feed.arena
        game, enlarged = self.tab == "game", self.has_class("-enlarged")
        beside: dict[Widget, int] = {}
        if (arena.total_games > 1 or arena.is_probe) and width >= _WIDE:
            beside = {self.standings: 50} if width < _VERY_WIDE else {self.standings: 56, self.matches: 50}
        lower, story = self.query_one("#lower"), self.tab == "story"
        filling = "standings" if story else self.tab
        # Not by a class, which would have every widget styled anew at each change of tab.
        for pane in lower.children:
            pane.display = (pane is self.round_list or pane in beside) if game else pane.id == filling
            pane.styles.width = beside.get(pane, "1fr") if game else "1fr"
        self.query_one("#stage").display = game
        lower.display = not (game and enlarged)
        # On a short screen the list takes no room until it is used, but it keeps the keys.
        rows = height * 3 // 11 if height >= _TALL else 6 if self._browsing else 0
        lower.styles.height = rows if game else "1fr"
        # The story's table has a border and a heading, and takes no more room than its rows need.
        lower.styles.max_height = len(arena.ranked) + 3 if story else None
        self.highlights.display = story
        self.highlights.styles.height = "1fr" if len(arena.ranked) + HEIGHT + 8 <= height else HEIGHT
        stage = (
            self.round if enlarged or self.round_filter.text else self.duel if self.open else self.preparation
        )
        for pane in (self.duel, self.preparation, self.round):
            pane.display = pane is stage
        self.scoreboard.display = stage is self.duel or (stage is self.round and height >= _TALL)

    @property
    def _browsing(self) -> bool:
        return bool(self.round_list.picked or self.round_filter or self.everything)

    def enlarge(self, large: bool) -> None:
        super().enlarge(large)
        self._place_panes()

    def draw(self) -> None:
        scene, game = self.scene(), self.tab == "game"
        spend = self.status.spend(scene)
        self._tabs.show(self.tab)
        if playing := self.head.highlight:
            self._notice.show(Content.styled(f"{playing.title}. ", "$primary bold") + safe.line(playing.text))
        else:
            self._notice.show(*self.status.notice(scene, self._continue_key))
        self._timeline.show(*self.status.position(self.head, scene))
        self._draw_game(scene)
        about = " · ".join(filter(None, (self._place(scene) if game else "", self.status.money(spend))))
        if about != self._about:
            self._about = about
            self._bar.show(self.session_feed.path.stem, about)
        self.standings.show(self._for_figures(scene), explained=self.tab == "standings")
        self.highlights.show(scene, self.standings.rows)
        self.matches.show(scene, self.open)
        if self.grid.shown:
            self.grid.show(scene, self.standings.order(scene))
        self.chart.show(scene)
        self.models.show(scene, spend, explained=not game)
        self.spending.show(scene, spend)

    def _for_figures(self, scene: Scene) -> Scene:
        """Returns the view of the session from which the standings are drawn.

        A tournament's leaves out the watched game's rounds that are yet to be shown. A probe has no score to
        give away, so its view includes them.
        """
        return scene if scene.arena.kind.has_points else scene._replace(ledger=self.head.ledger)

    def advance(self, seconds: float) -> None:
        highlight = self.head.highlight
        super().advance(seconds)
        if highlight and self.head.at_end:
            self.go_to_tab("story")

    def _place(self, scene: Scene) -> str:
        if not (self.open and self.open.game):
            return ""
        game = f"{scene.arena.kind.game} {self.open.game}, " if scene.arena.total_games > 1 else ""
        return f"{game}round {self.open.round} of {scene.ledger.length}"

    def _draw_game(self, scene: Scene) -> None:
        wanted = self.round_list.picked or self.head.key
        if not (wanted and (wanted.game in scene.ledger.games or scene.ledger.question(wanted))):
            imported = [] if scene.ledger.games else scene.ledger.bank.imported()
            wanted = imported[0].key if imported else None
        if self.tab != "game":
            self.open = wanted
            return
        found = self._rounds(scene, wanted)
        keys = found or []
        if self.round_filter and wanted not in keys:
            wanted = keys[-1] if keys else None
        self.open = wanted
        noun = scene.session_feed.noun
        if self.round_filter or self.everything:
            title = self.round_filter.words(scene) or f"All {noun}s"
            self.round_list.set_titles(title, counted(len(keys), noun) if found is not None else "")
        else:
            title = (
                f"{scene.arena.kind.game.capitalize()} {wanted.game}"
                if wanted and wanted.game
                else f"{noun.capitalize()}s"
            )
            self.round_list.set_titles(
                title, "not following" if self.round_list.picked and scene.moving else ""
            )
        empty = f"No {noun} matches." if self.round_filter else f"No {noun} yet."
        following = not self.round_list.picked and scene.moving
        self.scoreboard.show(scene, wanted)
        self.round_list.show(
            scene, keys, wanted, reveal=following, empty="Searching…" if found is None else empty
        )
        if (layout := (self._browsing, bool(wanted), bool(self.round_filter.text))) != self._layout:
            self._layout = layout
            self._place_panes()
            self.call_after_refresh(self.show)
        if self.round.display:
            self.round.show(scene, wanted, self.options)
        elif not wanted:
            self.preparation.show(scene, empty)
        elif game := self._to_sum_up(scene, wanted):
            key = self.shell.key_for(self, "watch.rematch") if self.check_action("rematch", ()) else ""
            self.duel.show_summary(scene, game, key)
        else:
            self.duel.show_round(scene, wanted, self.options)

    def _to_sum_up(self, scene: Scene, key: RoundKey) -> Game | None:
        """Returns the game whose summary should be shown now, or None.

        That is the game that ended with this round, once the round's result has been on screen long enough.
        """
        game = scene.ledger.games[key.game] if scene.arena.kind.has_points and not self._browsing else None
        last, ended_on = game and game.finished and last_round(game), self.head.ended_on
        if last and key == (ended_on if ended_on and ended_on.game == key.game else last.key):
            return game if time.monotonic() > self._played_at + LINGER / self.head.speed else None
        self._played_at = time.monotonic() if scene.moving else -inf
        return None

    def _rounds(self, scene: Scene, open: RoundKey | None) -> list[RoundKey] | None:
        """Returns the rounds for the round list, or None while a search is still running."""
        ledger, keys = scene.ledger, []
        for match in ledger.games[open.game].matches if open and open.game and not self.round_filter else ():
            keys += [] if self.everything else [played.key for played in match.rounds]
            begun = scene.in_play(match) or match.rounds or match.stalls
            if not match.finished and (begun or next_round(match) == open):
                keys.append(next_round(match))
        found = self.finder.update(scene, self.round_filter)
        every = bool(self.round_filter or self.everything or (open and not open.game))
        stamp = (keys, self.round_filter, every, scene.stamp, found)
        if stamp != self._listed[0]:
            rounds: list[Entry] = [*ledger.rounds, *ledger.bank.imported()] if every else []
            matching = self.finder.matching(rounds, self.round_filter)
            self._listed = stamp, None if matching is None else matching + keys
        return self._listed[1]

    def state(self) -> object:
        return (
            super().state(),
            self.tab,
            bool(self.round_list.picked),
            bool(self.head.behind),
            self.highlights.count,
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in _GAME_TAB_ONLY and self.tab != "game":
            return False
        match action:
            case "continue":
                return bool(self.status.stopped) and self.session_feed.path.exists()
            case "follow":
                return bool(self.round_list.picked)
            case "catch_up":
                return bool(self.head.behind) and not (self.tab == "game" and self.round_list.picked)
            case "play_all":
                return self.tab == "story" and bool(self.highlights.count and self.session_feed.ledger.rounds)
            case "rematch":
                over = self.head.at_end and not (self.session_feed.going or self.status.stopped)
                return over and can_rematch(self.session_feed.arena)
            case "compare":
                return not self.session_feed.going
            case "stump":
                return self.session_feed.arena.is_probe and not self.session_feed.going
            case "swap":
                return self.open is not None and self.session_feed.arena.kind.matches_a_game == 2
        return super().check_action(action, parameters)

    def go_to_tab(self, tab: str) -> None:
        self.tab = tab
        self.enlarge(False)
        if tab == "story":
            self.head.seek(len(self.session_feed.ledger.rounds))
        pane = {"game": self.round_list, "story": self.highlights}.get(tab) or self.query_one(f"#{tab}")
        self.set_focus(pane if pane.can_focus else None, scroll_visible=False)
        self.call_later(self._lay_out_and_show)

    async def _lay_out_and_show(self) -> None:
        """Lays the tab out at once, by a resize. Otherwise Textual paints the pane empty for two frames."""
        with self.app.batch_update():
            await self.on_event(events.Resize(self.app.size, self.app.size))
            self.show()

    def action_tab(self, by: int) -> None:
        tabs = list(self._tab_titles)
        self.go_to_tab(tabs[(tabs.index(self.tab) + by) % len(tabs)])

    @on(TabStrip.Picked)
    def _tab_picked(self, event: TabStrip.Picked) -> None:
        self.go_to_tab(event.tab)

    def action_sort(self) -> None:
        if self.standings.shown:
            self.standings.action_sort()
        else:
            self.go_to_tab("standings")

    def action_reverse(self) -> None:
        self.standings.action_reverse()

    def set_filter(self, round_filter: RoundFilter) -> None:
        self.go_to_tab("game")
        super().set_filter(round_filter)

    def action_all(self) -> None:
        self.everything = not self.everything
        self.show()

    def action_follow(self) -> None:
        self.round_list.picked = None
        self.show()

    def action_catch_up(self) -> None:
        self.head.catch_up()
        self._played_at = -inf
        self.show()

    def show(self) -> None:
        # The story is that of the whole session, so playing or seeking leaves it.
        if self.tab == "story" and self.head.at is not None:
            self._show_game()
        super().show()

    def _show_game(self) -> None:
        self.everything = False
        self.set_filter(RoundFilter())

    @on(ListPane.Moved, "#highlights")
    def _highlight_picked(self) -> None:
        self.show()

    @on(ListPane.Opened, "#highlights")
    def _highlight_opened(self) -> None:
        self._play_highlights([self.highlights.found[self.highlights.cursor]])

    def action_play_all(self) -> None:
        self._play_highlights(self.highlights.found)

    def _play_highlights(self, highlights: list[Highlight]) -> None:
        self.head.play_highlights(highlights)
        self._show_game()
        if not self.head.playing:
            # An imported question was never played as a round, so it is only opened.
            self.round_list.picked = highlights[0].rounds[0]

    def _follow(self, match: MatchKey) -> None:
        self.head.follow(match)
        self._show_game()

    def action_swap(self) -> None:
        if self.open:
            self._follow(MatchKey(self.open.game, 3 - self.open.match))

    @on(Scoreboard.Picked)
    def _strip_picked(self, event: Scoreboard.Picked) -> None:
        self._follow(event.match)

    @on(ListPane.Opened, "#matches")
    def _match_picked(self) -> None:
        self._follow(self.matches.matches[self.matches.cursor].key)

    @on(ListPane.Opened, "#standings")
    def _player_picked(self) -> None:
        self.set_filter(replace(self.round_filter, player=self.standings.rows[self.standings.cursor].name))

    @on(ListPane.Opened, "#head-to-head")
    def _meeting_picked(self) -> None:
        if meeting := self.grid.meeting:
            games = [self.session_feed.ledger.games[number] for number in meeting.games]
            keys = [played.key for game in games for match in game.matches for played in match.rounds]
            title = " against ".join(map(self.session_feed.arena.label, self.grid.pair))
            self.shell.open_rounds(self.session_feed.path, keys, title)

    @flow
    async def action_continue(self) -> None:
        from livingarena.tui.sessions.continuing import resumed_run

        run = await resumed_run(self, self.session_feed.path)
        self.dismiss()
        self.shell.play(run)

    @flow
    async def action_rematch(self) -> None:
        run = await rematch(self, self.session_feed.arena)
        self.dismiss()
        self.shell.play(run)

    def leave(self) -> None:
        if self.tab == self._first_tab:
            super().leave()
        else:
            self.go_to_tab(self._first_tab if self.tab == "game" or self.head.at_end else "game")

    @flow
    async def action_export(self) -> None:
        from livingarena.tui.sessions.exporting import export

        await export(self, self.session_feed.path)

    def action_review(self) -> None:
        self.app.push_screen(ReviewScreen(self.session_feed.path, self.open))

    def action_insights(self) -> None:
        path = self.session_feed.path
        self.shell.open_insights(path, lambda: self._for_figures(self.scene()).ledger.as_of())

    @flow
    async def action_stump(self) -> None:
        from livingarena.tui.sessions.stumping import open_stumping

        await open_stumping(self, self.session_feed.path)

    def action_compare(self) -> None:
        self.shell.open_comparison(self.session_feed.path)
