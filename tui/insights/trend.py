"""Drawing the trend: each checkpoint against its baseline, each dimension, and the failing questions."""

from collections.abc import Callable
from functools import partial

from textual.content import Content

from livingarena.engine.analysis.wording import points
from livingarena.engine.compare.summaries import Summary
from livingarena.engine.compare.trend import Trend
from livingarena.engine.sessions.questions import Excerpt
from livingarena.engine.text import day
from livingarena.tui.insights.comparison import VERDICTS
from livingarena.tui.insights.figures import draw_picture
from livingarena.tui.insights.model_page import SHOWN, list_round
from livingarena.tui.insights.scale import Scale, signed_points
from livingarena.tui.insights.sheet import RoundsLink, Sheet, label_width
from livingarena.tui.widgets import safe

_LATEST = 14
"""The number of comparisons at the top of the page. Earlier ones follow the failing questions."""


def draw_trend(sheet: Sheet, trend: Trend, label: Callable[[str], str]) -> None:
    sheet.write(trend.sentence, "bold")
    newest_first = [*enumerate((checkpoint.summary for checkpoint in trend.checkpoints), 1)][::-1]
    sheet.gap()
    _draw_differences(sheet, newest_first[:_LATEST], label)
    sheet.write("✓ held   ✗ regressed   ? inconclusive   … unfinished   ┃ the margin", "$muted")
    sheet.heading("By dimension")
    sheet.marked = "its upper bound is below 0"
    draw_picture(sheet, trend.by_dimension)
    last = trend.checkpoints[-1]
    for title, failures in (("Newly failing", last.newly_failing), ("Still failing", last.still_failing)):
        if failures:
            sheet.heading(f"{title} in {label(last.summary.candidate)} ({len(failures):,})")
        keys = [failure.key for failure in failures]
        for at, failure in enumerate(failures[:SHOWN]):
            times = f" · {failure.times} checkpoints in a row" if failure.times > 1 else ""
            text = Excerpt(
                failure.id, failure.dimension or "", failure.question, f"Gold: {failure.gold[:60]}{times}"
            )
            list_round(sheet, text, RoundsLink(title, partial(list, keys[at:] + keys[:at])))
    if earlier := newest_first[_LATEST:]:
        sheet.heading("Earlier comparisons")
        _draw_differences(sheet, earlier, label)


def _draw_differences(sheet: Sheet, numbered: list[tuple[int, Summary]], label: Callable[[str], str]) -> None:
    """Draws a line for each comparison, with its difference and bounds on one scale."""
    results = [result for _, result in numbered]
    names = label_width(["Candidate", *(label(result.candidate) for result in results)], sheet, 0.22)
    ends = [
        end for result in results for end in (result.difference.low, result.difference.high, -result.margin)
    ]
    scale = Scale.around([0.0, *ends], max(8, sheet.width - names - 25), 0.04)
    heading = Content(" Date       ") + safe.fit(Content("Candidate"), names) + " Points    "
    sheet.add(heading.stylize("$muted"), scale.axis(signed_points))
    for number, result in numbered:
        (word, colour), gap = VERDICTS[result.state], result.difference
        guides = {scale.at(0): ("┊", "$muted"), scale.at(-result.margin): ("┃", "$warning")}
        marks = guides | scale.interval(gap.value, gap.low, gap.high, colour)
        name = safe.fit(safe.name(label(result.candidate), names), names)
        value = (f"{points(gap.value):>7} {word[0]}  ", colour)
        sheet.add((f" {day(result.at)} ", "$muted"), name, value, scale.line(marks))
        sheet.mark(f"page:comparison-{number}", f"{result.title}: {result.sentence}")
