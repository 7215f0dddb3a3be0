"""The base of the insights, comparison and hunt screens: a picture, its cursor's note and a progress line."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from textual import on, work
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button, Static

from livingarena.engine.compare.results import Comparison, Loss
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.file import is_live
from livingarena.engine.sessions.reviews import save_review
from livingarena.tui.insights.picture import Picture
from livingarena.tui.insights.sheet import RoundsLink
from livingarena.tui.shell.background import in_background
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Ask, Dialog, button
from livingarena.tui.widgets.job_progress import JobProgress
from livingarena.tui.widgets.menu import ScrollBox
from livingarena.tui.widgets.page import Page, flow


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

    def reviewed(self) -> None:
        """Called once a grade has been overruled."""

    @flow
    async def open_loss(self, comparison: Comparison, at: int) -> None:
        loss = comparison.lost[at]
        await self.ask(LossDialog(loss))
        refuse_if_live(self.path)
        text = "The candidate's answer will count as correct. The verdict is updated, and the votes are kept."
        note = await self.ask(
            Ask(f"Overrule the grade on {loss.id}", text, ok="Overrule", placeholder="Why?")
        )
        await in_background(
            save_review, self.path, loss.key, "correct", note, comparison.candidate, comparison.number
        )
        self.reviewed()

    def show_rounds(self, keys: Sequence[RoundKey], title: str) -> None:
        if keys:
            self.shell.open_rounds(self.path, keys, title)
        else:
            self.notify("There are no questions behind this figure.")

    def action_back(self) -> None:
        if self.job.run:
            self._stop_job()
        else:
            super().action_back()

    @work
    async def _stop_job(self) -> None:
        if self.job.run:
            await self.shell.end_run(self.job.run)


class LossDialog(Dialog[bool]):
    """Shows a lost question with both replies. It returns True if the user overrules the grade."""

    CANCEL = "Close (esc)"
    BINDINGS = [
        bind("loss.copy", "y", "Copy", "Copy the question and both replies."),
        bind("loss.overrule", "o", "Overrule", "Rule the candidate's answer correct."),
    ]

    def __init__(self, loss: Loss) -> None:
        super().__init__(f"Lost: question {loss.id}")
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
            Content.styled(f"{title}\n", f"bold {colour}") + safe.content(text)
            for title, colour, text in self._parts
        )
        return (ScrollBox(Static(Content("\n\n").join(parts)), classes="text"),)

    def buttons(self) -> Iterable[Button]:
        yield button("Overrule (o)", "overrule")
        yield from super().buttons()

    @on(Button.Pressed, "#overrule")
    def action_overrule(self) -> None:
        self.dismiss(True)

    def action_copy(self) -> None:
        self.shell.copy("\n\n".join(f"{title}\n{text}" for title, _, text in self._parts), "both replies")
