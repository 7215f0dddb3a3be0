"""The list of a finished session's highlights: its notable moments, such as an upset or a deciding round."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from textual.content import Content

from livingarena.engine.analysis.highlights import Highlight, highlights
from livingarena.engine.ratings.table import Standing
from livingarena.tui.shell.keys import bind
from livingarena.tui.watch.panes.round_view import passage_lines
from livingarena.tui.watch.state.background_result import BackgroundResult
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_text import Passage, RoundOptions, RoundText
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import ListPane

HEIGHT = 10
"""The pane's least height: the border, four highlights, and four lines about the selected one."""
_TITLE_WIDTH = 22
_WIDEST = 110
_QUESTION_LINES = 8


class Highlights(ListPane):
    BINDING_GROUP_TITLE = "Highlights"
    BINDINGS = [bind("story.play", "enter", "Watch", "Play this highlight.", "open", show=True)]

    def __init__(self) -> None:
        super().__init__("highlights")
        self.always_marked = True
        self.found: list[Highlight] = []
        self._result: BackgroundResult[list[Highlight]] = BackgroundResult()

    def show(self, scene: Scene, rows: Sequence[Standing]) -> None:
        """Lists the highlights, once the standings' `rows` have their final ranks."""
        if not self.shown:
            return

        def prepare() -> Callable[[], list[Highlight]]:
            ranks = {row.name: row.rank for row in rows}
            return partial(highlights, scene.copy(), ranks, scene.arena.label)

        ranked = not scene.rated or any(row.strength is not None for row in rows)
        ready = (ranked and scene.session_feed.loaded) or self._result.stamp == scene.stamp
        found = self._result.get(scene, scene.stamp, prepare) if ready else None
        if not self.changed(found, self.cursor):
            return
        self.found, self.count = found or [], len(found or ())
        self.cursor = min(self.cursor, max(0, self.count - 1))
        if found:
            lines = list(self._preview(scene, found[self.cursor]))
        else:
            words = "Looking for highlights…" if found is None else "No round stands out in this session."
            lines = [safe.line(words, "$muted")]
        self.lines = [" " + line for line in lines[: self.size.height - self.count]]
        self.set_titles("Highlights")
        self.redraw()

    def row(self, index: int) -> Content:
        highlight = self.found[index]
        return safe.fit(Content.styled(highlight.title, "bold"), _TITLE_WIDTH) + safe.line(highlight.text)

    def _preview(self, scene: Scene, highlight: Highlight) -> Iterator[Content]:
        """Yields the highlight's sentence, if its row is cut short, and then its questions."""
        width = max(10, min(self.room - 2, _WIDEST))
        yield Content()
        if self.row(self.cursor).cell_length >= self.room:
            yield from safe.line(highlight.text).wrap(width)
        for key in highlight.rounds:
            question = RoundText(scene, key, RoundOptions()).question
            yield from passage_lines(Passage("", question, style="$muted", max_lines=_QUESTION_LINES), width)
            yield Content()
