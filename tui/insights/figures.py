"""Drawing a figure as bars with whiskers, a heat map, a table of small bars, or a scatter plot."""

import textwrap

from textual.content import Content

from livingarena.engine.analysis.records import Cell, Figure, Row
from livingarena.engine.analysis.wording import brief
from livingarena.tui.insights.scale import Glyphs, Scale, whole_percent
from livingarena.tui.insights.scatter import draw_scatter
from livingarena.tui.insights.sheet import Sheet, label_width
from livingarena.tui.widgets import safe

_VALUE = 8
"""The width of a value's column, which holds the cursor, a mark and `100.0%`."""
_INTERVAL = 15
_COLOURS = {"Self-harm": "$self-harm", "Hit rate": "$hit", "Accuracy": "$correct"}
_LOW_IS_HOT = ("dimension_accuracy",)
_HOTTEST = 55
"""The strongest shade of a heat map, in percent of the full colour, on which text is still readable."""
_BEYOND_CHANCE = Content.styled("◆", "bold $warning")


def draw_figure(sheet: Sheet, figure: Figure) -> None:
    sheet.write(figure.sentence, "bold")
    draw_picture(sheet, figure)


def draw_picture(sheet: Sheet, figure: Figure) -> None:
    sheet.gap()
    if figure.rows:
        {"bars": _bars, "heat": _heat, "table": _table, "scatter": draw_scatter}[figure.kind](sheet, figure)
        if any(cell.marked for row in figure.rows for cell in row.cells):
            sheet.gap()
            sheet.add(" ", _BEYOND_CHANCE, (f" {sheet.marked}", "$muted"))
        sheet.gap()
    sheet.write(figure.definition, "$muted")


def _colour(figure: Figure, column: int) -> str:
    return _COLOURS.get(figure.columns[column], f"$series-{column + 1}")


def _label(row: Row, width: int) -> Content:
    pooled = row.player is None and row.label.startswith("All")
    return " " + safe.fit(safe.line(row.label, "bold" if pooled else ""), width) + " "


def _value(cell: Cell) -> Content:
    text = safe.line(brief(cell), "bold" if cell.marked else "")
    is_marked = cell.marked and text.cell_length < _VALUE
    return safe.fit(_BEYOND_CHANCE + text if is_marked else text, _VALUE, right=True)


def _bars(sheet: Sheet, figure: Figure) -> None:
    labels = label_width([figure.heading, *(row.label for row in figure.rows)], sheet, 0.26)
    others = figure.columns[figure.drawn :]
    extra = _VALUE + 2
    room = sheet.width - labels - 2 - _VALUE - extra * len(others) - 2
    numbers = _INTERVAL if room >= 44 else 0
    scale = Scale(0, figure.top, max(8, room - numbers))
    key = [Content.assemble(("━● ", _colour(figure, at)), figure.columns[at]) for at in range(figure.drawn)]
    key.append(Content.styled("├┤ 95% interval", "$muted"))
    if any(cell.permuted is not None for row in figure.rows for cell in row.cells):
        key.append(Content.assemble("◇", (" by chance", "$muted")))
    sheet.write(Content("   ").join(key))
    sheet.gap()
    sheet.add(
        " ",
        safe.fit(safe.line(figure.heading, "$muted"), labels + 2 + _VALUE),
        scale.axis(whole_percent),
        " " * numbers,
        *(safe.fit(safe.line(column, "$muted"), extra, right=True) for column in others),
    )
    roomy = sheet.fits(2 * len(figure.rows) + 3)
    span = _VALUE + 1 + scale.width + numbers
    for number, row in enumerate(figure.rows):
        if number and (figure.drawn > 1 or roomy):
            sheet.add(" " * (labels + 3 + _VALUE), scale.line(scale.grid()))
        for at, cell in enumerate(row.cells[: figure.drawn]):
            found, rest = cell.estimate, row.cells[figure.drawn :] if at == 0 else ()
            marks = scale.grid() | scale.bar(found.value, found.low, found.high, _colour(figure, at))
            if cell.permuted is not None and found.value is not None:
                x = scale.at(cell.permuted)
                marks[x] = ("◈" if x == scale.at(found.value) else "◇", "bold $foreground")
            sheet.add(
                _label(row, labels) if at == 0 else " " * (labels + 2),
                _value(cell),
                " ",
                scale.line(marks),
                safe.fit(safe.line(cell.interval, "$muted"), numbers, right=True),
                *(safe.fit(_value(other), extra, right=True) for other in rest),
            )
            sheet.mark_cell(cell, f"{row.label} · {figure.columns[at]}", labels + 2, span)
            for place, (column, other) in enumerate(zip(others, rest, strict=False)):
                sheet.mark_cell(
                    other, f"{row.label} · {column}", labels + 2 + span + place * extra + 1, extra
                )


def _heat(sheet: Sheet, figure: Figure) -> None:
    labels = label_width([figure.heading, *(row.label for row in figure.rows)], sheet, 0.26)
    width = min(
        max(14, *(len(column) // 2 + 2 for column in figure.columns)),
        (sheet.width - labels - 3) // len(figure.columns),
    )
    values = [value for row in figure.rows for c in row.cells if (value := c.estimate.value) is not None]
    low, high = min(values, default=0), max(values, default=0)

    def shade(value: float) -> str:
        share = (value - low) / (high - low) if high > low else 0.5
        colour, heat = ("$hit", 1 - share) if figure.id in _LOW_IS_HOT else ("$accent", share)
        return f"on {colour} {4 + round((_HOTTEST - 4) * heat)}%"

    def centred(text: Content) -> Content:
        return safe.fit(" " * max(1, (width - text.cell_length) // 2) + text, width)

    names, words = (
        list(figure.columns),
        [textwrap.wrap(column, max(4, width - 1))[:3] for column in figure.columns],
    )
    if figure.subject:
        names = [dimension.heading for dimension in figure.subject.dimensions]
        words = [
            dimension.name.split()
            if dimension.title == dimension.name
            else [dimension.name, dimension.short_title]
            for dimension in figure.subject.dimensions
        ]
    titles = [[safe.line(word, "$muted", width - 1) for word in title] for title in words]
    for line in range(-max(map(len, titles)), 0):
        heading = safe.line(figure.heading if line == -1 else "", "$muted")
        parts = (centred(title[line] if -line <= len(title) else Content()) for title in titles)
        sheet.add(" ", safe.fit(heading, labels + 1), *parts)
    height = 2 if sheet.fits(2 * len(figure.rows) + 2) else 1
    for row in figure.rows:
        for line in range(height):
            cells = []
            for cell in row.cells:
                shown = brief(cell) if height == 1 else cell.text
                text = safe.line(f"{shown} ◆", "bold") if cell.marked else safe.line(shown)
                text = centred(safe.line(cell.counts, "$foreground 70%") if line else text)
                value = cell.estimate.value
                cells.append(text if value is None else text.stylize_before(shade(value)))
            sheet.add(" " * (labels + 2) if line else _label(row, labels), *cells)
        for at, cell in enumerate(row.cells):
            sheet.mark_cell(cell, f"{row.label} · {names[at]}", labels + 2 + at * width, width, height)
    sheet.gap()
    steps = (("  ", shade(low + (high - low) * step / 7)) for step in range(8))
    sheet.add(" " * (labels + 2), (f"{low:.0%} ", "$muted"), *steps, (f" {high:.0%}", "$muted"))


def _table(sheet: Sheet, figure: Figure) -> None:
    """Draws a table in which each number has a small bar beside it, on its column's own axis."""
    share = 0.3 if len(figure.columns) > 2 else 0.5
    labels = label_width([figure.heading, *(row.label for row in figure.rows)], sheet, share)
    width = (sheet.width - labels - 3) // len(figure.columns)
    columns = list(zip(*(row.cells for row in figure.rows), strict=True))
    scales = [_column_scale(cells, max(3, width - _VALUE - 1)) for cells in columns]
    titles = ("   " + safe.fit(safe.line(column, "$muted"), width - 3) for column in figure.columns)
    sheet.add(" ", safe.fit(safe.line(figure.heading, "$muted"), labels + 1), *titles)
    height = 2 if sheet.fits(2 * len(figure.rows) + 3) else 1
    roomy = sheet.fits(3 * len(figure.rows) + 4)
    for row in figure.rows:
        pictures = (
            _value(cell) + " " + scale.line(_small(cell, scale, _colour(figure, at)))
            for at, (cell, scale) in enumerate(zip(row.cells, scales, strict=True))
        )
        if roomy:
            sheet.add()
        sheet.add(_label(row, labels), *pictures)
        if height == 2:
            under = (safe.line(cell.interval, "$muted") for cell in row.cells)
            sheet.add(" " * (labels + 2), *(safe.fit("   " + interval, width) for interval in under))
        for at, cell in enumerate(row.cells):
            what = f"{row.label} · {figure.columns[at]}"
            sheet.mark_cell(cell, what, labels + 2 + at * width, width, height)


def _column_scale(cells: tuple[Cell, ...], width: int) -> Scale:
    found = [cell.estimate for cell in cells]
    ends = [
        end for estimate in found for end in (estimate.value, estimate.low, estimate.high) if end is not None
    ]
    if any(cell.text.startswith(("+", "-")) for cell in cells):
        return Scale.around([0.0, *ends], width, 0.02)
    return Scale(0, min(1, int(10 * max(ends, default=0)) / 10 + 0.1), width)


def _small(cell: Cell, scale: Scale, colour: str) -> Glyphs:
    found = cell.estimate
    if scale.low == 0:
        return scale.bar(found.value, found.low, found.high, colour)
    return {scale.at(0): ("┊", "$muted")} | scale.interval(found.value, found.low, found.high, "$accent")
