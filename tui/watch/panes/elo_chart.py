"""Elo over the games. The plot is made on another thread."""

import math
import threading
from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.color import Color
from textual.content import Content
from textual.geometry import Size

from livingarena.engine.ratings.elo import elo_history
from livingarena.engine.rules.ledger import Ledger
from livingarena.tui.shell.theming import SERIES
from livingarena.tui.watch.state.background_result import BackgroundResult
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import LinePane

_TICK = 5
_PLOTEXT = threading.Lock()
"""The lock on plotext, which draws on one global figure."""


class EloChart(LinePane):
    def __init__(self) -> None:
        super().__init__("elo")
        self._plot: BackgroundResult[list[Content]] = BackgroundResult()

    def show(self, scene: Scene) -> None:
        if not self.shown:
            return
        rated, size = scene.rated, self.size

        def prepare() -> Callable[[], list[Content]]:
            colours = [self.app.theme_variables[f"series-{number + 1}"] for number in range(SERIES)]
            return partial(_plot, scene.copy(), scene.label, colours, size)

        stamp, terms = (rated, len(scene.ledger.reviews)), (size, self.app.theme, scene.seeks)
        plot = self._plot.get(scene, stamp, prepare, terms) if rated else None
        if self.changed(id(plot), bool(rated)):
            waiting = [] if rated else [Content(), Content.styled(" No game has finished yet.", "$muted")]
            self.lines = plot or waiting
            players, most = len(scene.ledger.players), _most_players(size)
            self.set_titles("Elo by game", f"the best {most} of {players}" if players > most else "")
            self.redraw()


def _most_players(size: Size) -> int:
    return max(1, min(size.height - 1, 10 if size.width > 70 else SERIES))


def _plot(ledger: Ledger, label: Callable[[str], str], colours: list[str], size: Size) -> list[Content]:
    history = elo_history(ledger)
    best = sorted(history.ratings, key=lambda name: -history.ratings[name][-1])[: _most_players(size)]
    # By the roster, so that a player keeps its colour as the order changes.
    hues = {
        name: colours[at % len(colours)] for at, name in enumerate(sorted(best, key=ledger.players.index))
    }
    names = min(max(safe.line(label(name)).cell_length for name in best), size.width // 3)
    width, height, games = max(4, size.width - _TICK - names - 3), max(2, size.height - 1), len(history.games)
    xs = sorted({round(step * games / (2 * width)) for step in range(2 * width + 1)})
    low = min(history.ratings[name][x] for name in best for x in xs) - 2
    high = max(history.ratings[name][x] for name in best for x in xs) + 2

    curves = [([history.ratings[name][x] for x in xs], hues[name]) for name in reversed(best)]
    rows = _braille(xs, curves, (low, high), Size(width, height))

    def row_of(rating: float) -> int:
        return min(height - 1, int((high - rating) / (high - low) * height))

    ticks = {row_of(tick): f"{tick}" for tick in _ticks(low, high, height // 2)}
    # Each line is named where it ends, in order, so that colour is not needed to tell them apart.
    ends: dict[int, Content] = {}
    for at, name in enumerate(best):
        y = min(max(row_of(history.ratings[name][-1]), max(ends, default=-1) + 1), height - len(best) + at)
        ends[y] = safe.name(label(name), names).stylize(hues[name])
    lines = [
        Content.styled(f"{ticks.get(y, ''):>{_TICK}}{'┤' if y in ticks else '│'}", "$muted")
        + safe.fit(row, width + 1)
        + ends.get(y, "")
        for y, row in enumerate(rows[:height])
    ]
    axis = ""
    for tick in _ticks(0, games, width // 10):
        axis = axis.ljust(_TICK + 1 + round(tick / games * (width - 1)) - len(str(tick)) // 2) + str(tick)
    return [*lines, Content.styled(axis, "$muted")]


def _braille(
    xs: list[int], curves: list[tuple[list[float], str]], span: tuple[float, float], size: Size
) -> list[Content]:
    import plotext

    with _PLOTEXT:
        plotext.clear_figure()
        plotext.theme("clear")
        # Else it is cut to the size of the real terminal, which a screenshot does not have.
        plotext.limit_size(False, False)
        plotext.plot_size(*size)
        plotext.frame(False)
        plotext.xticks([])
        plotext.yticks([])
        plotext.xlim(0, xs[-1])
        plotext.ylim(*span)
        for ys, hue in curves:
            plotext.plot(xs, ys, marker="braille", color=Color.parse(hue).rgb)
        return Content.from_rich_text(Text.from_ansi(plotext.build())).split("\n")


def _ticks(low: float, high: float, most: int) -> range:
    """Returns round numbers between `low` and `high`, for an axis with about `most` labels at most."""
    steps = (unit * 10**power for power in range(7) for unit in (1, 2, 5))
    step = next(step for step in steps if (high - low) / step <= max(most, 2))
    return range(math.ceil(low / step) * step, int(high) + 1, step)
