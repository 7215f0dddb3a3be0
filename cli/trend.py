"""The trend command."""

from typing import TYPE_CHECKING

from livingarena.cli.insights import show_figure
from livingarena.cli.options import AsJson, SessionName
from livingarena.cli.output import show, show_json, show_table
from livingarena.engine.sessions.library import open_session
from livingarena.engine.text import day, one_line

if TYPE_CHECKING:
    from livingarena.engine.compare.summaries import Summary

_SHOWN = 10
_SIDE = 12
"""The width of the plot on each side of zero, in characters."""


def trend(session: SessionName, as_json: AsJson = False) -> None:
    """Show each checkpoint against its baseline over time, and what keeps failing."""
    from livingarena.engine.analysis.wording import bounds, points
    from livingarena.engine.compare import trend as history

    with open_session(session) as opened:
        found, arena = history.trend(opened), opened.arena
    if as_json:
        return show_json(found.to_json())
    show(found.sentence)
    if not (results := [checkpoint.summary for checkpoint in found.checkpoints]):
        return None
    reach = max(0.05, *(abs(result.difference.value or 0) for result in results))

    def row(result: "Summary") -> tuple[str, ...]:
        gap, plot = result.difference, [*"·" * _SIDE, "┊", *"·" * _SIDE]
        plot[round(((gap.value or 0) / reach + 1) * _SIDE)] = "●"
        who = (
            str(result.number),
            day(result.at),
            arena.label(result.candidate),
            arena.label(result.baseline),
        )
        figures = (points(gap.value), " to ".join(bounds(gap, result.margin)), f"{gap.n:,}")
        return *who, result.state, *figures, "".join(plot)

    show()
    headings = (
        "#",
        "Date",
        "Candidate",
        "Baseline",
        "Verdict",
        "Points",
        "Bounds",
        "Questions",
        "Worse or better",
    )
    show_table(headings, map(row, results), left=(1, 2, 3, 4, 8), naming=1)
    show_figure(found.by_dimension)
    last = found.checkpoints[-1]
    for title, failures in (("Newly failing", last.newly_failing), ("Still failing", last.still_failing)):
        if failures:
            more = ". With --json, all are listed." if len(failures) > _SHOWN else ""
            show(f"\n{title}: {len(failures):,}{more}")
            lines = (
                (
                    failure.id,
                    failure.dimension or "",
                    str(failure.times),
                    one_line(failure.question, 50),
                    one_line(failure.gold, 24),
                )
                for failure in failures[:_SHOWN]
            )
            show_table(("Id", "Dimension", "In a row", "Question", "Gold"), lines, left=(0, 1, 3, 4))
    return None
