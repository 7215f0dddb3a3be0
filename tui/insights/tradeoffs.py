"""Accuracy, cost and speed: a table, and a chart of which systems no other beats."""

from math import ceil, floor

from textual.content import Content
from textual.geometry import Size

from livingarena.engine.analysis.tradeoffs import ABOUT_BEATING, ABOUT_COSTS, HEADINGS, CostAxis, Tradeoffs
from livingarena.tui.insights.scale import Scale, whole_percent
from livingarena.tui.insights.scatter import place_name
from livingarena.tui.insights.sheet import Sheet, label_width
from livingarena.tui.widgets import safe

_MARGIN = 7
_LONGEST_NAME = 24


def draw_tradeoffs(sheet: Sheet, found: Tradeoffs) -> None:
    if found.sentence:
        sheet.write(found.sentence, "bold")
    if found.has_chart:
        _draw_chart(sheet, found)
    draw_costs(sheet, found)
    if found.has_chart:
        sheet.write(ABOUT_BEATING, "$muted")


def draw_costs(sheet: Sheet, found: Tradeoffs) -> None:
    """Draws the table of accuracy, cost and speed, with a note that explains its figures."""
    rows = [("System", *HEADINGS), *((system.label, *system.cells) for system in found.systems)]
    widths = [2 + max(len(row[at]) for row in rows) for at in range(1, len(rows[0]))]
    names = min(label_width([row[0] for row in rows], sheet, 1), max(6, sheet.width - sum(widths) - 2))
    sheet.gap()
    for at, (name, *cells) in enumerate(rows):
        figures = "".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True))
        line = safe.fit(safe.name(name, names), names) + figures
        sheet.add(" ", line if at else line.stylize("$muted"))
    sheet.gap()
    sheet.write(ABOUT_COSTS, "$muted")


def _draw_chart(sheet: Sheet, found: Tradeoffs) -> None:
    systems = found.priced
    room = sheet.height - len(sheet.lines) - len(found.systems) - 7
    plot = Size(sheet.width - _MARGIN - 2, max(7, min(20, room)))
    costs, across = CostAxis.over(system.point[0] for system in systems), Scale(0, 1, plot.width)
    around = Scale.around((system.point[1] for system in systems), plot.height, 0.1)
    up = Scale(max(0, floor(20 * around.low) / 20), min(1, ceil(20 * around.high) / 20), plot.height)
    points = [
        (across.at(costs.share(usd)), plot.height - 1 - up.at(y)) for usd, y in (s.point for s in systems)
    ]
    pieces: list[dict[int, Content]] = [{} for _ in range(plot.height)]
    taken = {(x + side, y) for x, y in points for side in (-1, 0)}
    # The unbeaten come last, so that their marks show where two systems share a cell.
    placed = sorted(zip(systems, points, strict=True), key=lambda pair: not found.beaten_by(pair[0]))
    for system, (x, y) in placed:
        mark, style = ("○", "$muted") if found.beaten_by(system) else ("●", "bold $primary")
        pieces[y][x] = Content.styled(mark, style)
        name = safe.name(system.label, _LONGEST_NAME).stylize(style)
        if place := place_name((x, y), name.cell_length, plot, taken):
            pieces[place[1]][place[0]] = name
    sheet.gap()
    sheet.add(" ", ("↑ Accuracy    ", "$muted"), ("●", "bold $primary"), (" unbeaten   ○ beaten", "$muted"))
    labelled = up.ticks(2) if len(up.ticks(2)) > 1 else (up.low, up.high)
    ticks = {plot.height - 1 - up.at(tick): tick for tick in labelled}
    for y, row in enumerate(pieces):
        line = Content()
        while line.cell_length < plot.width:
            line += row.get(line.cell_length) or " "
        label = whole_percent(ticks[y]) if y in ticks else ""
        sheet.add((f"{label:>{_MARGIN - 2}} ", "$muted"), ("┤" if label else "│", "$line"), line)
    columns, axis = {across.at(costs.share(tick)): costs.word(tick) for tick in costs.ticks}, ""
    sheet.add(
        ("└".rjust(_MARGIN) + "".join("┬" if x in columns else "─" for x in range(plot.width)), "$line")
    )
    for x, word in columns.items():
        start = max(0, min(x - len(word) // 2, plot.width - len(word)))
        if start > len(axis) or not axis:
            axis = axis.ljust(start) + word
    sheet.add(" " * _MARGIN, (axis, "$muted"))
    title = Content.styled("Dollars per answer, on a log scale →", "$muted")
    sheet.add(safe.fit(title, sheet.width - 2, right=True))
