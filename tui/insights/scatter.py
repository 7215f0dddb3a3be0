"""A scatter plot whose points carry their names."""

from textual.content import Content
from textual.geometry import Region, Size

from livingarena.engine.analysis.records import Figure
from livingarena.tui.insights.scale import Scale, whole_percent
from livingarena.tui.insights.sheet import CursorTarget, RoundsLink, Sheet, in_words
from livingarena.tui.shell.theming import SERIES
from livingarena.tui.widgets import safe

_MARGIN = 7
_LONGEST_NAME = 24
_Point = tuple[int, int]


def draw_scatter(sheet: Sheet, figure: Figure) -> None:
    values = [[row.cells[at].estimate.value or 0.0 for row in figure.rows] for at in (0, 1)]
    height = max(8, min(24, sheet.height - len(sheet.lines) - 5))
    across, up = _shares(values[0], sheet.width - _MARGIN - 2), _shares(values[1], height)
    points = [(across.at(x), height - 1 - up.at(y)) for x, y in zip(*values, strict=True)]
    pieces: list[dict[int, Content]] = [{} for _ in range(height)]
    taken = {(x + side, y) for x, y in points for side in (-1, 0)}
    sheet.add(" ", safe.line(f"↑ {figure.columns[1]}", "$muted"))
    top, unnamed = len(sheet.lines), []
    for number, (row, (x, y)) in enumerate(zip(figure.rows, points, strict=True)):
        colour = f"$series-{number % SERIES + 1}"
        pieces[y][x] = Content.styled("●" if points.count((x, y)) == 1 else "◉", colour)
        name = safe.line(row.label, colour, _LONGEST_NAME)
        if place := place_name((x, y), name.cell_length, Size(across.width, height), taken):
            pieces[place[1]][place[0]] = name
        else:
            unnamed.append(row.label)
        both = " · ".join(f"{c} {in_words(cell)}" for c, cell in zip(figure.columns, row.cells, strict=True))
        rounds = RoundsLink(f"{row.label} · {figure.columns[0]}", row.cells[0].estimate.rounds)
        sheet.targets.append(
            CursorTarget(Region(_MARGIN + x - 1, top + y, 3, 1), f"{row.label}: {both}", rounds)
        )
    ticks = {height - 1 - up.at(tick): tick for tick in up.ticks(3)}
    columns = {across.at(tick) for tick in across.ticks()}
    for y, placed in enumerate(pieces):
        line = Content()
        while (x := line.cell_length) < across.width:
            line += placed.get(x) or Content.styled("+" if y in ticks and x in columns else " ", "$line")
        edge = f"{whole_percent(ticks[y]):>{_MARGIN - 2}} ┤" if y in ticks else "│".rjust(_MARGIN)
        sheet.add((edge[:-1], "$muted"), (edge[-1], "$line"), line)
    floor = "".join("┬" if x in columns else "─" for x in range(across.width))
    sheet.add(("└".rjust(_MARGIN) + floor, "$line"))
    sheet.add(" " * _MARGIN, across.axis(whole_percent))
    sheet.add(safe.fit(safe.line(f"{figure.columns[0]} →", "$muted"), sheet.width - 2, right=True))
    if unnamed:
        sheet.write(f"No room to name {', '.join(unnamed)}: the cursor names each point.", "$muted")


def _shares(values: list[float], width: int) -> Scale:
    scale = Scale.around(values, width, 0.1)
    return Scale(max(0.0, scale.low), min(1.0, scale.high), width)


def place_name(point: _Point, length: int, plot: Size, taken: set[_Point]) -> _Point | None:
    """Returns a free position for a point's name, and adds its cells to `taken`. None if there is none.

    The name goes beside the point if it fits, and otherwise just above or below.
    """
    (x, y), (width, height) = point, plot
    middle = max(0, min(x - length // 2, width - length))
    for start, line in ((x + 2, y), (x - 1 - length, y), (middle, y - 1), (middle, y + 1)):
        cells = {(column, line) for column in range(start, start + length)}
        if 0 <= start <= width - length and 0 <= line < height and not cells & taken:
            taken |= cells | {(start - 1, line), (start + length, line)}
            return start, line
    return None
