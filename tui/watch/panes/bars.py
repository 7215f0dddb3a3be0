"""The thin lines around the panes: the tabs, the notice, and the timeline."""

from collections.abc import Mapping
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message

from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import LinePane

_LONGEST_NOTICE = 4


class TabStrip(LinePane):
    @dataclass
    class Picked(Message):
        tab: str

    def __init__(self, titles: Mapping[str, str]) -> None:
        super().__init__("tabs", classes="")
        self._words = {tab: f" {title} " for tab, title in titles.items()}

    def show(self, active: str) -> None:
        if self.changed(active):
            words = [
                (word, "bold reverse $primary" if tab == active else "$muted")
                for tab, word in self._words.items()
            ]
            self.lines = [Content(" ").join(Content.styled(*word) for word in words).pad_left(1)]
            self.redraw()

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for tab, word in self._words.items():
            if (x := x - len(word) - 1) < 0:
                self.post_message(self.Picked(tab))
                return


class Notice(LinePane):
    """The lines that say why a run is waiting or has stopped. They take no room while they are empty."""

    def __init__(self) -> None:
        super().__init__("notice", classes="")
        self.display = False

    def show(self, text: Content | None, remedy: Content | None = None) -> None:
        """Shows a text and what to do about it. A long text is cut short, but `remedy` never is."""
        if self.display != bool(text):
            self.display = bool(text)
        if not (text and self.changed(text, remedy)):
            return
        lines = (text + " " + remedy if remedy else text).wrap(self.room)
        if len(lines) > _LONGEST_NOTICE:
            lines = [*text.wrap(self.room - 1)[: _LONGEST_NOTICE - 1], remedy or Content()]
            lines[-2] = lines[-2].rstrip() + "…"
        self.lines = lines
        self.styles.height = len(lines)
        self.redraw()


class Timeline(LinePane):
    """The bar that shows how far a run or a replay has got. Clicking it seeks."""

    @dataclass
    class Clicked(Message):
        share: float

    def __init__(self) -> None:
        super().__init__("timeline", classes="")
        self._bar = range(1)

    def show(self, state: Content, share: float, counts: str, knob: bool) -> None:
        if not self.changed(state, share, counts, knob):
            return
        left, right = safe.fit(" " + state, 15), safe.line(counts).pad_left(2)
        width = max(2, self.room - left.cell_length - right.cell_length - 1)
        self._bar = range(left.cell_length, left.cell_length + width)
        done = "━" * round(share * (width - 1)) + "●" if knob else "━" * round(share * width)
        bar = Content.assemble((done, "$primary"), ("─" * (width - len(done)), "$line"))
        self.lines = [left + bar + right]
        self.redraw()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._bar.start - 1 <= event.x <= self._bar.stop:
            self.capture_mouse()
            self._seek(event.x)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._seek(event.x)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _seek(self, x: int) -> None:
        self.post_message(self.Clicked(max(0.0, min((x - self._bar.start) / (len(self._bar) - 1), 1.0))))
