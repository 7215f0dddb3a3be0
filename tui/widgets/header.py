"""The top line of a screen: where you are, and a note on the right."""

from textual.content import Content
from textual.widget import Widget

from livingarena.tui.widgets import safe


class TitleBar(Widget):
    def __init__(self, place: str, subject: str = "") -> None:
        super().__init__()
        self._place = place
        self._subject = subject
        self._note = ""

    def show(self, subject: str, note: str = "") -> None:
        self._subject, self._note = subject, note
        self.refresh()

    def render(self) -> Content:
        note = safe.line(self._note, "$muted")
        left = Content.assemble(
            ("LivingArena", "bold $primary"),
            (" › ", "$muted"),
            (self._place, "bold"),
            "  ",
            safe.line(self._subject),
        )
        return safe.fit(left, self.size.width - note.cell_length - 2) + "  " + note
