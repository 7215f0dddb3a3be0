"""The leaderboard, with interval bars, rank intervals and tiers, and how it agrees with an outside one."""

from typing import TYPE_CHECKING

from textual.content import Content

from livingarena.engine.ratings.cells import ratings_note, standing_cells
from livingarena.tui.insights.scale import Scale
from livingarena.tui.insights.sheet import Sheet, label_width
from livingarena.tui.shell.theming import SERIES
from livingarena.tui.widgets import safe

if TYPE_CHECKING:
    from livingarena.engine.report.content import Report

_PARTS = "Asks and Answers are the two parts of a player's strength, and add up to its lead over 1500."
_ABOUT_PROBE = (
    "All are ranked on the same questions. The gap to the leader is in points, with a paired interval."
)


def draw_leaderboard(sheet: Sheet, report: "Report") -> None:
    sheet.write(report.leader, "bold")
    draw_ratings(sheet, report)
    sheet.gap()
    for note in report.standings.notes:
        sheet.write(note)
    about = _ABOUT_PROBE if report.arena.is_probe else ratings_note(report.standings.ranked_by)
    if "asking" in _columns(report, sheet.width):
        about += f" {_PARTS}"
    sheet.write(f"├┤ is the 95% interval. {about}", "$muted")


def _columns(report: "Report", width: int) -> dict[str, tuple[str, int]]:
    """Returns the heading and width of each column to the right of the bars, by its key."""
    if report.arena.is_probe:
        paired = {"difference_interval": ("95%, paired", 16)} if width >= 84 else {}
        return {"ranks_short": ("Ranks", 7), "difference": ("To leader", 11), **paired}
    columns = {"ranks_short": ("Ranks", 7), "tier": ("Tier", 5), "record": ("W-D-L", 9)}
    if report.standings.ranked_by == "strength" and width >= 100:
        columns["elo"] = ("Elo", 6)
        if any(row.strength_asking is not None for row in report.standings.players):
            columns |= {"asking": ("Asks", 6), "answering": ("Answers", 8)}
    return columns


def draw_ratings(sheet: Sheet, report: "Report", most: int | None = None) -> None:
    """Draws a bar for each player's rating, with its ranks, tier and results. `most` limits the rows."""
    label, places, basis = report.arena.label, report.places[:most], report.standings.ranked_by
    spans = [place.row.on_scale(basis) for place in places]
    extras, probe = _columns(report, sheet.width), basis == "accuracy"
    columns = dict(extras.values())
    who = "Answerer" if probe else "Player"
    names = label_width([who, *(label(place.row.name) for place in places)], sheet)
    room = max(8, sheet.width - names - 16 - sum(columns.values()))
    ends = [end for span in spans for end in span]
    scale = Scale(0, 100, room) if probe else Scale.around([*ends, 1500], room, 100)

    def right(texts: list[str], style: str = "") -> list[Content]:
        return [
            safe.fit(safe.line(t, style), w, right=True)
            for t, w in zip(texts, columns.values(), strict=False)
        ]

    sheet.gap()
    title = safe.fit(Content.styled(basis.capitalize(), "bold"), 9, right=True)
    heading = safe.fit(Content.styled(f"  # {who}", "$muted"), names + 4)
    sheet.add(heading, title, "  ", scale.axis("{:.0f}".format), *right(list(columns), "$muted"))
    roomy = not most and sheet.fits(3 * len(places) + 8)
    for at, (place, (rating, low, high)) in enumerate(zip(places, spans, strict=True)):
        row, texts = place.row, place.texts
        if at and row.tier != places[at - 1].row.tier:
            sheet.add(" ", ("╌" * (sheet.width - 2), "$line"))
        elif at and roomy:
            sheet.add(" " * (names + 15), scale.line(scale.grid()))
        colour = f"$series-{(row.tier - 1) % SERIES + 1}" if row.tier else "$muted"
        cells = standing_cells(row)
        sheet.add(
            (f"{cells['rank']:>3} ", "$muted"),
            safe.fit(safe.name(label(row.name), names), names),
            (f"{cells[basis]:>9}", "bold"),
            "  ",
            scale.line(scale.grid() | scale.interval(rating, low, high, colour)),
            *right([cells[key] for key in extras]),
        )
        interval = row.status if low is None else texts[f"{basis}_interval"]
        about = f"{label(row.name)}: {basis.capitalize()} {cells[basis]} ({interval})"
        if basis == "strength" and row.strength_asking is not None:
            about += f", {cells['asking']} asking, {cells['answering']} answering"
        sheet.mark(f"model:{row.name}", about)


def draw_outside(sheet: Sheet, report: "Report") -> None:
    outside = report.outside
    assert outside
    sheet.write(outside.sentence, "bold")
    if matched := sorted(outside.matched, key=lambda entry: entry.rank):
        label = report.arena.label
        names = label_width(["Player", *(label(entry.player) for entry in matched)], sheet)
        scale = Scale(1, max(2, len(matched)), max(8, min(6 * len(matched), sheet.width - names - 30)))
        sheet.gap()
        sheet.add(" ", ("● ", "$series-1"), "rank here   ", ("○ ", "$series-2"), "rank there   ◉ both")
        sheet.gap()
        heading = safe.fit(Content.styled("Player", "$muted"), names)
        column = safe.line(outside.column, "$muted")
        sheet.add(" ", heading, ("  Here There  ", "$muted"), " " * (scale.width + 2), column)
        for entry in matched:
            here, there = scale.at(entry.rank), scale.at(entry.outside_rank)
            marks = {scale.at(rank + 1): ("·", "$line") for rank in range(len(matched))}
            marks |= dict.fromkeys(range(min(here, there), max(here, there)), ("─", "$muted"))
            marks |= {there: ("○", "$series-2"), here: ("◉" if here == there else "●", "$series-1")}
            name = safe.fit(safe.line(label(entry.player)), names)
            ranks = f"{entry.rank:6g}{entry.outside_rank:6g}  "
            sheet.add(" ", name, ranks, scale.line(marks), "  ", safe.line(entry.listed_value))
            sheet.mark(f"model:{entry.player}", f"{label(entry.player)} is listed as {entry.listed_as}")
    sheet.gap()
    for note in outside.notes:
        sheet.write(note, "$muted")
    sheet.button("Choose another file…", "action:outside")
