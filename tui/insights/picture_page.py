"""The base of the insights and comparison screens: a picture, a note on its cursor, and a job."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from textual import work
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from livingarena.engine.compare.results import Loss
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.file import is_live
from livingarena.engine.sessions.reviews import round_name
from livingarena.tui.insights.picture import Picture
from livingarena.tui.insights.sheet import RoundsLink
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Dialog
from livingarena.tui.widgets.job_progress import JobProgress
from livingarena.tui.widgets.menu import ScrollBox
from livingarena.tui.widgets.page import Page


def refuse_if_live(path: Path) -> None:
    if is_live(path):
        raise ArenaError("A run is still writing this session.", "Let it end, or stop it, and try again.")


class PicturePage(Page):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.picture = Picture()
        self.job = JobProgress()
        self.readout = Static(id="about")

    def on_picture_moved(self, event: Picture.Moved) -> None:
        self.readout.update(safe.line(event.note, limit=400))

    def on_picture_opened(self, event: Picture.Opened) -> None:
        if isinstance(event.target, RoundsLink):
            self.show_rounds(event.target.keys(), event.target.title)
        else:
            kind, _, name = event.target.partition(":")
            self.follow_link(kind, name)

    def follow_link(self, kind: str, name: str) -> None:
        raise NotImplementedError

    def show_rounds(self, keys: Sequence[RoundKey], title: str) -> None:
        from livingarena.tui.watch.rounds import RoundsScreen

        if keys:
            self.app.push_screen(RoundsScreen(self.path, list(keys), title))
        else:
            self.notify("No round lies behind this.")

    def action_back(self) -> None:
        if self.job.run:
            self._stop_job()
        else:
            super().action_back()

    @work
    async def _stop_job(self) -> None:
        if self.job.run:
            await self.shell.end_run(self.job.run)


class LossDialog(Dialog[None]):
    """A question that the candidate lost, with both replies."""

    CANCEL = "Close (esc)"
    BINDINGS = [bind("loss.copy", "y", "Copy", "Copy the question and both replies.")]

    def __init__(self, loss: Loss) -> None:
        super().__init__(f"Lost in round {round_name(loss.key)}")
        self._parts = (
            ("Question", "$primary", loss.question),
            ("Gold answer", "$primary", loss.gold),
            *([("Source", "$primary", loss.source)] if loss.source else ()),
            ("✓ The baseline", "$success", loss.baseline_reply),
            ("✗ The candidate", "$error", loss.candidate_reply or "(no answer)"),
        )
        self.add_class("wide")

    def body(self) -> Iterable[Widget]:
        parts = (
            Content.styled(f"{title}\n", f"bold {c}") + safe.content(text) for title, c, text in self._parts
        )
        return (ScrollBox(Static(Content("\n\n").join(parts)), classes="text"),)

    def action_copy(self) -> None:
        self.shell.copy("\n\n".join(f"{title}\n{text}" for title, _, text in self._parts), "both replies")
