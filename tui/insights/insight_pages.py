"""The pages of the insights screen, and reading the report from which they are drawn."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from livingarena.engine.analysis.records import Figure, Finding
from livingarena.engine.analysis.tradeoffs import TITLE
from livingarena.engine.analysis.weaknesses import WEAKNESSES
from livingarena.engine.analysis.wording import percent_of
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.analyses import subject_notes
from livingarena.engine.sessions.questions import Excerpt
from livingarena.engine.sessions.reader import Session
from livingarena.tui.insights.comparison import draw_comparison
from livingarena.tui.insights.figures import draw_figure
from livingarena.tui.insights.leaderboard import draw_leaderboard, draw_outside, draw_ratings
from livingarena.tui.insights.model_page import draw_model
from livingarena.tui.insights.sheet import Sheet, label_width
from livingarena.tui.insights.tradeoffs import draw_tradeoffs
from livingarena.tui.insights.trend import draw_trend
from livingarena.tui.sessions.exporting import Outside
from livingarena.tui.widgets import safe

if TYPE_CHECKING:
    from livingarena.engine.report.content import Report

LABELLED = {"self_harm_modes": "self_harm_mode", "bonus_intent": "bonus_intent"}
"""The figures that count labels which a model gave to rounds: the kind of label, by the figure's id."""


BEST, CHANGED, WEAK = "Who is best?", "Did it regress?", "Where is each weak?"
PLAY, JUDGES = "How do they play?", "Are the judges sound?"
_ON_WEAKNESS = (
    WEAKNESSES,
    "file_accuracy",
    "dimension_accuracy",
    "kinds",
    "wording",
    "no_answer",
    "coverage",
    "conflicts",
)
_MOST_RANKED = 12


class InsightPage(NamedTuple):
    id: str
    section: str
    title: str
    draw: Callable[[Sheet], None]


def read_insights(path: Path, ledger: Ledger | None, outside: Outside | None) -> "Report":
    """Returns the session's report as of `ledger`, or as of now. This is slow, so call it on a thread."""
    from livingarena.engine.report.content import Report

    with Session(path) as session:
        return Report.of(session, ledger, *outside or ())


def insight_pages(report: "Report", texts: Mapping[RoundKey, Excerpt]) -> list[InsightPage]:
    """Returns the pages that have something to show, grouped by the question that they answer."""
    label = report.arena.label
    pages = [InsightPage("findings", BEST, "The answer", partial(_findings, report=report))]
    if any(row.rank for row in report.standings.players):
        pages.append(
            InsightPage("leaderboard", BEST, "Leaderboard", partial(draw_leaderboard, report=report))
        )
    if report.tradeoffs.has_costs:
        pages.append(InsightPage("tradeoffs", BEST, TITLE, partial(draw_tradeoffs, found=report.tradeoffs)))
    if report.outside:
        pages.append(InsightPage("outside", BEST, "Outside ranking", partial(draw_outside, report=report)))
    if report.comparisons:
        pages.append(
            InsightPage("trend", CHANGED, "Trend", partial(draw_trend, trend=report.trend, label=label))
        )
    for position, summary in reversed(list(enumerate(report.summaries, 1))):
        title = f"{position}. {label(summary.candidate)}"
        draw = partial(_comparison, report=report, position=position)
        pages.append(InsightPage(f"comparison-{position}", CHANGED, title, draw))
    for figure in report.figures:
        section = WEAK if figure.id in _ON_WEAKNESS else JUDGES if figure.section == "Judges" else PLAY
        pages.append(
            InsightPage(figure.id, section, figure.title, partial(_figure, report=report, figure=figure))
        )
    for row in report.standings.players:
        if row.name in report.insights.pages and (row.asked or row.faced):
            draw = partial(draw_model, report=report, player=row.name, texts=texts)
            pages.append(InsightPage(f"model:{row.name}", WEAK, label(row.name), draw))
    return sorted(pages, key=lambda page: (BEST, CHANGED, WEAK, PLAY, JUDGES).index(page.section))


def _findings(sheet: Sheet, report: "Report") -> None:
    figures = {figure.id for figure in report.insights.figures}

    def say(finding: Finding, style: str = "") -> None:
        height = sheet.write(finding.text, style, Content.styled(" ● ", "$primary"))
        sheet.mark(f"page:{finding.figure}", "Enter shows more.", height=height)

    for finding in (found for found in report.findings if found.figure not in figures - {WEAKNESSES}):
        say(finding, "bold")
    if any(row.rank for row in report.standings.players):
        draw_ratings(sheet, report, most=_MOST_RANKED)
    if answered := [row.name for row in report.standings.players[:_MOST_RANKED] if row.faced]:
        sheet.heading("Where each is weak")
    for name in answered:
        spots = report.insights.pages[name].weaknesses
        sure = [spot for spot in spots if spot.beyond_chance]
        named = ", ".join(
            f"{report.ledger.subject[spot.dimension].title} ({percent_of(spot.accuracy)})"
            for spot in sure or spots[:1]
        )
        said = f"Weak in {named}." if sure else f"Lowest in {named}, which could be chance."
        names = label_width([*map(report.arena.label, answered)], sheet)
        lead = " " + safe.fit(safe.name(report.arena.label(name), names), names + 2)
        height = sheet.write(
            said if spots else "No dimension is below the rest.", "" if sure else "$muted", lead
        )
        sheet.mark(f"model:{name}", "Enter shows that model's page.", height=height)
    if conflicts := [finding for finding in report.findings if finding.figure == "conflicts"]:
        sheet.heading("Documents that disagree")
    for finding in conflicts:
        say(finding)
    unsaid = figures - {WEAKNESSES, "dimension_accuracy", "conflicts"}
    if others := [finding for finding in report.findings if finding.figure in unsaid]:
        sheet.heading("Also beyond chance")
    for finding in others:
        say(finding)
    sheet.gap()
    for note in subject_notes(report.arena):
        sheet.write(note, "$muted")


def _comparison(sheet: Sheet, report: "Report", position: int) -> None:
    draw_comparison(sheet, report.comparison_at(position), report.arena.label)


def _figure(sheet: Sheet, report: "Report", figure: Figure) -> None:
    draw_figure(sheet, figure)
    if figure.id in LABELLED:
        labels = getattr(report.insights, figure.id)
        if labels.labelled < labels.eligible:
            sheet.button("Choose a model to label them…", "action:label")
