"""The keys that pause and stop a run, and that play and seek in a replay."""

from pathlib import Path
from typing import Any

from textual import on

from livingarena.engine.errors import ArenaError
from livingarena.engine.play.run import Run
from livingarena.tui.watch.panes.bars import Timeline
from livingarena.tui.watch.reading import RoundReaderScreen
from livingarena.tui.watch.state.playhead import SPEEDS, Playhead, Scene, position_of
from livingarena.tui.watch.state.session_feed import SessionFeed
from livingarena.tui.watch.state.status import WatchStatus
from livingarena.tui.widgets.dialogs import Ask
from livingarena.tui.widgets.page import flow

_SEEKING = ("step_game", "seek", "skip", "go_to")
_UPDATE_SECONDS = 60


class PlaybackScreen(RoundReaderScreen):
    """A screen of rounds with a playhead, which the user can pause, step and move through time."""

    def __init__(self, path: Path, run: Run[Any] | None) -> None:
        super().__init__(SessionFeed(path, run))
        self.head = Playhead(self.session_feed)
        self.status = WatchStatus(self.session_feed)
        self._own_run_was_going = run is not None
        self._told_upto = self.session_feed.seq
        """The sequence number up to which the session's notes need no notification.

        They have had one, or were already there when the screen opened.
        """

    def scene(self) -> Scene:
        return self.head.scene()

    def advance(self, seconds: float) -> None:
        if self.session_feed.loaded:
            self.head.tick(seconds)
            self._announce_updates()
        if self._own_run_was_going and not self.session_feed.going:
            self._own_run_was_going = False
            if isinstance(failure := self.status.failure, ArenaError):
                self.shell.show_error(failure, "The run could not go on")
            elif not (failure or self.status.stopped or self.head.behind):
                self.notify(f"The run is finished, and saved as {self.session_feed.path.stem}.", timeout=4)

    def _announce_updates(self) -> None:
        """Shows a warning each time that a run's calls reveal a change that makes saved results out of date.

        The standings drop those results, so the user needs to know why.
        """
        for noted in self.session_feed.notes:
            if noted.kind == "updated" and noted.seq > self._told_upto:
                self.notify(
                    noted.note,
                    title="Saved results are out of date",
                    severity="warning",
                    timeout=_UPDATE_SECONDS,
                )
        self._told_upto = self.session_feed.seq

    @property
    def _paused(self) -> bool:
        """Whether the run or the replay is paused, so that the Play key applies."""
        if run := self.session_feed.own_run:
            return run.paused
        return not self.scene().moving and bool(self.session_feed.ledger.rounds)

    def state(self) -> object:
        run = self.session_feed.own_run
        return run and run.stopping, self._paused, self.scene().moving, self.status.stopped, self.head.at_end

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        run = self.session_feed.own_run
        match action:
            case "pause":
                return self.scene().moving and not self._paused and not (run and run.stopping)
            case "play":
                return self._paused
            case "stop":
                return run is not None
            case "update":
                return not self.session_feed.going and self.session_feed.path.exists()
            case "speed":
                return bool(self.session_feed.ledger.rounds)
            case "step":
                return not run and bool(self.session_feed.ledger.rounds or self.round_list.keys)
            case _ if action in _SEEKING:
                return not run and bool(self.session_feed.ledger.rounds)
        return super().check_action(action, parameters)

    @flow
    async def action_update(self) -> None:
        from livingarena.tui.sessions.updating import updating_run

        run = await updating_run(self, self.session_feed.path)
        self.dismiss()
        self.shell.play(run)

    def action_pause(self) -> None:
        if run := self.session_feed.own_run:
            run.pause()
        self.head.pause()
        self.show()

    def action_play(self) -> None:
        if run := self.session_feed.own_run:
            run.proceed()
        else:
            self.round_list.picked = None
        self.head.play()
        self.show()

    def action_speed(self, by: int) -> None:
        self.head.speed = SPEEDS[max(0, min(SPEEDS.index(self.head.speed) + by, len(SPEEDS) - 1))]
        self.show()

    def _after_seek(self) -> None:
        self.round_list.picked = None
        self.show()

    def action_step(self, by: int) -> None:
        if not self.session_feed.ledger.rounds:
            # Imported questions have no order in time.
            self.round_list.action_move(by)
            return
        self.head.step(by)
        self._after_seek()

    def action_step_game(self, by: int) -> None:
        self.head.step_game(by)
        self._after_seek()

    def action_seek(self, share: float) -> None:
        self.head.seek(round(share * len(self.session_feed.ledger.rounds)))
        self._after_seek()

    def action_skip(self, share: float) -> None:
        rounds = max(1, round(abs(share) * len(self.session_feed.ledger.rounds)))
        self.head.seek(self.head.position + (rounds if share > 0 else -rounds))
        self._after_seek()

    @on(Timeline.Clicked)
    def _timeline_clicked(self, event: Timeline.Clicked) -> None:
        if self.check_action("seek", ()):
            self.action_seek(event.share)

    @flow
    async def action_go_to(self) -> None:
        def place(text: str) -> int:
            return position_of(self.session_feed.ledger, text)

        text = "A round such as 12.1.7 (game, match, round), a game such as 12, or a share such as 50%."
        self.head.seek(place(await self.ask(Ask("Go to", text, ok="Go", check=place))))
        self._after_seek()

    @flow
    async def action_stop(self) -> None:
        if run := self.session_feed.own_run:
            await self.shell.end_run(run)

    def leave(self) -> None:
        if run := self.session_feed.own_run:
            self._stop_and_leave(run)
        else:
            super().leave()

    @flow
    async def _stop_and_leave(self, run: Run[Any]) -> None:
        if await self.shell.end_run(run):
            self.dismiss()
