"""The list of the questions that were kept in one sitting of "Stump my bot"."""

from collections.abc import Mapping

from textual.content import Content

from livingarena.engine.rules.results import Word
from livingarena.tui.stump.replies import WORDS
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import LinePane

_RESULT_WIDTH = 14
_NARROWEST_QUESTION = 30


class KeptList(LinePane):
    """A row for each kept question, newest first, with a column for each system's result."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        """Makes an empty list of kept questions. `labels` has the name to show for each system."""
        super().__init__("kept")
        self.border_title = "Kept in this sitting"
        self.results: dict[str, dict[str, Word]] = {}
        """The results so far on each question, by its text and then by system."""
        self._labels = labels

    @property
    def stumped(self) -> int:
        """How many of the questions at least one system missed."""
        return sum(1 for words in self.results.values() if set(words.values()) - {"right", "undecided"})

    def on_resize(self) -> None:
        self.draw()

    def draw(self) -> None:
        self.measure()
        width = max(self.room - _RESULT_WIDTH * len(self._labels), _NARROWEST_QUESTION)

        def row(first: Content, cells: list[Content]) -> Content:
            return Content.assemble(
                safe.fit(first, width - 2), "  ", *(safe.fit(c, _RESULT_WIDTH) for c in cells)
            )

        names = [safe.name(label, _RESULT_WIDTH - 1) for label in self._labels.values()]
        self.lines = [row(Content("Question"), names).stylize("$muted bold")]
        for question, words in reversed(self.results.items()):
            cells = [
                Content.styled(*WORDS[words[name]]) if name in words else Content() for name in self._labels
            ]
            self.lines.append(row(safe.line(question), cells))
        if not self.results:
            self.lines.append(Content.styled("None yet.", "$muted"))
        self.redraw()
