"""What the insights screen shows, worked out off the UI thread, and its list of pages."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from livingarena.engine.analysis.records import Figure
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.analyses import subject_notes
from livingarena.engine.sessions.questions import Excerpt
from livingarena.engine.sessions.reader import Session
from livingarena.tui.compare.chart import draw_comparison
from livingarena.tui.compare.trend import draw_trend
from livingarena.tui.insights.figures import draw_figure
from livingarena.tui.insights.leaderboard import draw_leaderboard, draw_outside, draw_ratings
from livingarena.tui.insights.model_page import draw_model
from livingarena.tui.insights.sheet import Sheet
from livingarena.tui.sessions.exporting import Outside

if TYPE_CHECKING:
    from livingarena.engine.report.content import Report

LABELLED = {"self_harm_modes": "self_harm_mode", "bonus_intent": "bonus_intent"}
"""The kind of label that each of these figures is made of."""


class InsightPage(NamedTuple):
    id: str
    section: str
    title: str
    draw: Callable[[Sheet], None]


def read_insights(path: Path, ledger: Ledger | None, outside: Outside | None) -> "Report":
    """The same words and figures as in the report, as of `ledger` or now."""
    from livingarena.engine.report.content import Report

    with Session(path) as session:
        return Report.of(session, ledger, *outside or ())


def insight_pages(report: "Report", texts: Mapping[RoundKey, Excerpt]) -> Iterator[InsightPage]:
    yield InsightPage("findings", "Overview", "Findings", lambda sheet: _findings(sheet, report))
    yield InsightPage("leaderboard", "Overview", "Leaderboard", lambda sheet: draw_leaderboard(sheet, report))
    if report.comparisons:
        yield InsightPage(
            "trend", "Overview", "Trend", partial(draw_trend, trend=report.trend, label=report.arena.label)
        )
    for number, each in enumerate(report.comparisons, 1):
        yield InsightPage(
            f"comparison-{number}", "Overview", each.title, partial(draw_comparison, result=each)
        )
    yield InsightPage("outside", "Overview", "Outside ranking", lambda sheet: draw_outside(sheet, report))
    for figure in report.figures:
        yield InsightPage(
            figure.id, figure.section, figure.title, partial(_figure, report=report, figure=figure)
        )
    for row in report.standings.players:
        if row.name in report.insights.pages:
            draw = partial(draw_model, report=report, player=row.name, texts=texts)
            yield InsightPage(f"model:{row.name}", "Models", report.arena.label(row.name), draw)


def _findings(sheet: Sheet, report: "Report") -> None:
    titles = {figure.id: figure.title for figure in report.insights.figures}
    for finding in report.findings:
        headline = finding.figure not in titles
        height = sheet.write(finding.text, "bold" if headline else "", Content.styled(" ● ", "$primary"))
        target, where = f"page:{finding.figure}", "more" if headline else f"“{titles[finding.figure]}”"
        if finding.player and finding.figure == "dimension_accuracy":
            target, where = f"model:{finding.player}", "that model's page"
        sheet.mark(target, f"Enter shows {where}.", height=height)
        sheet.gap()
    if not report.insights.findings and report.insights.rounds:
        sheet.write("In the rounds so far, nothing stands out beyond chance.", "$muted", "   ")
    for note in subject_notes(report.arena):
        sheet.write(note, "$muted", "   ")
    if sheet.fits(len(report.standings.players) + 2):
        draw_ratings(sheet, report, report.standings.ranked_by)


def _figure(sheet: Sheet, report: "Report", figure: Figure) -> None:
    draw_figure(sheet, figure)
    if figure.id in LABELLED:
        labels = getattr(report.insights, figure.id)
        if labels.labelled < labels.eligible:
            sheet.button("Choose a model to label them…", "action:label")
