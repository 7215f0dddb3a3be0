"""The leaderboard, with interval bars, rank intervals and tiers, and how it agrees with an outside one."""

from typing import TYPE_CHECKING

from textual.content import Content

from livingarena.engine.ratings.cells import ratings_note, standing_cells
from livingarena.engine.ratings.table import Basis
from livingarena.tui.insights.scale import Scale
from livingarena.tui.insights.sheet import Sheet, label_width
from livingarena.tui.shell.theming import SERIES
from livingarena.tui.widgets import safe

if TYPE_CHECKING:
    from livingarena.engine.report.content import Report

_PARTS = "Its asking and answering parts add up to its lead over 1500."
_ABOUT_PROBE = (
    "All are ranked on the same questions. The gap to the leader is in points, with a paired interval."
)


def draw_leaderboard(sheet: Sheet, report: "Report") -> None:
    sheet.write(report.leader, "bold")
    basis = report.standings.ranked_by
    draw_ratings(sheet, report, basis)
    other: Basis = "strength" if basis == "elo" else "elo"
    if any(getattr(row, other) is not None for row in report.standings.players):
        draw_ratings(sheet, report, other)
    sheet.gap()
    for note in report.standings.notes:
        sheet.write(note)
    about = _ABOUT_PROBE if report.arena.is_probe else f"{ratings_note(basis)} {_PARTS}"
    sheet.write(f"├┤ is the 95% interval. {about}", "$muted")


def draw_ratings(sheet: Sheet, report: "Report", basis: Basis, most: int | None = None) -> None:
    """The rating that the table is ranked by gets ranks, tiers and results. Else strength gets its parts."""
    label, places, ranks = report.arena.label, report.places[:most], basis == report.standings.ranked_by
    spans = [each.row.on_scale(basis) for each in places]
    columns = {"Ranks": 8, "Tier": 6, "W-D-L": 9} if ranks else {"Asking": 11, "Answering": 11}
    extras = ["ranks_short", "tier", "record"] if ranks else ["asking", "answering"]
    if probe := basis == "accuracy":
        columns, extras = {"Ranks": 7, "To leader": 11}, ["ranks_short", "difference"]
        if sheet.width >= 84:
            columns, extras = columns | {"95%, paired": 16}, [*extras, "difference_interval"]
    names = label_width(["Player", *(label(each.row.name) for each in places)], sheet)
    room = max(8, sheet.width - names - 16 - sum(columns.values()))
    ends = [end for span in spans for end in span]
    scale = Scale(0, 100, room) if probe else Scale.around([*ends, 1500], room, 100)
    columns = columns if ranks or basis == "strength" else {}

    def right(texts: list[str], style: str = "") -> list[Content]:
        return [
            safe.fit(safe.line(t, style), w, right=True)
            for t, w in zip(texts, columns.values(), strict=False)
        ]

    sheet.gap()
    title = safe.fit(Content.styled(basis.capitalize(), "bold"), 9, right=True)
    heading = safe.fit(Content.styled(f"{'#' if ranks else '':>3} Player", "$muted"), names + 4)
    sheet.add(heading, title, "  ", scale.axis("{:.0f}".format), *right(list(columns), "$muted"))
    roomy = ranks and not most and sheet.fits(3 * len(places) + 8)
    for at, (place, (rating, low, high)) in enumerate(zip(places, spans, strict=True)):
        row, texts = place.row, place.texts
        if at and ranks and row.tier != places[at - 1].row.tier:
            sheet.add(" ", ("╌" * (sheet.width - 2), "$line"))
        elif at and roomy:
            sheet.add(" " * (names + 15), scale.line(scale.grid()))
        colour = f"$series-{(row.tier - 1) % SERIES + 1}" if row.tier else "$muted"
        cells = standing_cells(row)
        sheet.add(
            (f"{cells['rank'] if ranks else '':>3} ", "$muted"),
            safe.fit(safe.name(label(row.name), names), names),
            (f"{cells[basis]:>9}", "bold"),
            "  ",
            scale.line(scale.grid() | scale.interval(rating, low, high, colour)),
            *right([cells[key] for key in extras]),
        )
        interval = row.status if low is None else texts[f"{basis}_interval"]
        sheet.mark(
            f"model:{row.name}", f"{label(row.name)}: {basis.capitalize()} {cells[basis]} ({interval})"
        )


def draw_outside(sheet: Sheet, report: "Report") -> None:
    outside = report.outside
    assert outside
    sheet.write(outside.sentence, "bold")
    if matched := sorted(outside.matched, key=lambda each: each.rank):
        label = report.arena.label
        names = label_width(["Player", *(label(each.player) for each in matched)], sheet)
        scale = Scale(1, max(2, len(matched)), max(8, min(6 * len(matched), sheet.width - names - 30)))
        sheet.gap()
        sheet.add(" ", ("● ", "$series-1"), "rank here   ", ("○ ", "$series-2"), "rank there   ◉ both")
        sheet.gap()
        heading = safe.fit(Content.styled("Player", "$muted"), names)
        column = safe.line(outside.column, "$muted")
        sheet.add(" ", heading, ("  Here There  ", "$muted"), " " * (scale.width + 2), column)
        for each in matched:
            here, there = scale.at(each.rank), scale.at(each.outside_rank)
            marks = {scale.at(rank + 1): ("·", "$line") for rank in range(len(matched))}
            marks |= dict.fromkeys(range(min(here, there), max(here, there)), ("─", "$muted"))
            marks |= {there: ("○", "$series-2"), here: ("◉" if here == there else "●", "$series-1")}
            name = safe.fit(safe.line(label(each.player)), names)
            ranks = f"{each.rank:6g}{each.outside_rank:6g}  "
            sheet.add(" ", name, ranks, scale.line(marks), "  ", safe.line(each.listed_value))
            sheet.mark(f"model:{each.player}", f"{label(each.player)} is listed as {each.listed_as}")
    sheet.gap()
    for note in outside.notes:
        sheet.write(note, "$muted")
    sheet.button("Choose another file…", "action:outside")
