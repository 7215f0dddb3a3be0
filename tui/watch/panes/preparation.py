"""The pane that shows a run's preparation, such as a download, until there is a round to show."""

import time

from textual.content import Content

from livingarena.engine.play.run import Preparing
from livingarena.engine.text import duration, megabytes
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import LinePane

_WIDTH = 64
_ENOUGH = 3.0
"""The seconds for which a step must run before its time left is estimated."""


class Preparation(LinePane):
    def __init__(self) -> None:
        super().__init__("preparation")
        self._begun: dict[str, tuple[float, int]] = {}
        """For each step so far, the time at which it was first seen and its progress at that time."""

    def show(self, scene: Scene, empty: str) -> None:
        run = scene.session_feed.own_run
        lines = self._steps(scene, step) if (step := run and run.preparing) else [safe.line(empty, "$muted")]
        if self.changed(lines):
            lines = lines[-max(1, self.size.height - 1) :]
            width = min(_WIDTH, self.room) if step else lines[0].cell_length
            centred = (safe.centred(safe.fit(line, width), self.room) for line in lines)
            self.lines = [*[Content()] * ((self.size.height - len(lines)) // 3), *centred]
            self.set_titles("Getting ready" if step else "")
            self.redraw()

    def _steps(self, scene: Scene, step: Preparing) -> list[Content]:
        now = time.monotonic()
        began, before = self._begun.setdefault(step.what, (now, step.done))
        done = (what for what in self._begun if what != step.what)
        lines = [Content.styled("✓ ", "$success") + safe.line(what, "$muted") for what in done]
        lines.append(Content.styled("▸ ", "$primary") + safe.line(step.what, "bold"))
        if step.total:
            filled = round((_WIDTH - 2) * step.done / step.total)
            lines.append(
                Content.assemble("  ", ("━" * filled, "$primary"), ("─" * (_WIDTH - 2 - filled), "$line"))
            )
            said = f"  {megabytes(step.done)} of {megabytes(step.total)}"
            if now - began > _ENOUGH and step.done > before:
                left = (step.total - step.done) * (now - began) / (step.done - before)
                said += f", about {duration(left)} left"
            lines.append(Content(said))
        arena = scene.arena
        local = dict.fromkeys(
            spec.model.rpartition("/")[2] for spec in map(arena.spec, arena.active) if spec.local
        )
        later = [f"Fetch and load {name}" for name in local if not any(name in what for what in self._begun)]
        return [*lines, *(safe.line(f"· {what}", "$muted") for what in (*later, "Play"))]
