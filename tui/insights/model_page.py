"""One model's page: where it is weak, who found that, what it missed and what was vetoed."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from livingarena.engine.analysis.wording import cell
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.questions import Excerpt
from livingarena.tui.insights.scale import Scale, whole_percent
from livingarena.tui.insights.sheet import Link, RoundsLink, Sheet
from livingarena.tui.widgets import safe

if TYPE_CHECKING:
    from livingarena.engine.report.content import Report

SHOWN = 8
_NAME = 32


def draw_model(sheet: Sheet, report: "Report", player: str, texts: Mapping[RoundKey, Excerpt]) -> None:
    page, label = report.insights.pages[player], report.arena.label
    sheet.write(page.sentence, "bold")
    for named in (weakness for weakness in report.insights.weaknesses if weakness.model == player):
        sheet.write(named.sentence, lead=Content.styled(" ◆ " if named.confirmed else " · ", "bold $warning"))
    _dimensions(sheet, report, player)
    if page.weaknesses:
        sheet.heading("Where it is weak, and who found it")
    for weakness in page.weaknesses:
        lead = Content.styled(" ◆ ", "bold $warning") if weakness.beyond_chance else Content(" · ")
        height = sheet.write(weakness.sentence, lead=lead)
        hits = [key for keys in weakness.found_by.values() for key in keys]
        title = f"{label(player)} · hits in {report.ledger.subject[weakness.dimension].title}"
        sheet.mark(RoundsLink(title, partial(list, hits)), title, height=height)
    _listed(sheet, f"{label(player)} · ", "Questions that it missed", page.missed, texts)
    _listed(sheet, f"{label(player)} · ", "Its vetoed questions", page.vetoed, texts)


def _dimensions(sheet: Sheet, report: "Report", player: str) -> None:
    rates = report.insights.players.get(player)
    if not rates or not rates.accuracy.n:
        return
    scale = Scale(0, 1, max(8, sheet.width - _NAME - 19))
    sheet.gap()
    sheet.add((f" {'Accuracy':{_NAME + 9}}", "$muted"), scale.axis(whole_percent))
    subject = report.ledger.subject
    for dimension, in_dimension in rates.dimensions.items():
        if not in_dimension.accuracy.n and len(subject.names) > SHOWN:
            continue
        title = subject[dimension].title
        code = Content.styled("" if title == dimension else f"{dimension} ", "$muted")
        found, shown = in_dimension.accuracy, cell(in_dimension.accuracy, marked=in_dimension.weak)
        bar = scale.bar(found.value, found.low, found.high, "$hit" if in_dimension.weak else "$correct")
        sheet.add(
            " ",
            safe.fit(code + safe.line(title), _NAME),
            ("◆" if in_dimension.weak else " ", "bold $warning"),
            f"{shown.text:>6}  ",
            scale.line(scale.grid() | bar),
            (f"{shown.counts:>8}", "$muted"),
        )
        sheet.mark_cell(shown, f"{report.arena.label(player)} · {title}")


def _listed(
    sheet: Sheet, whose: str, title: str, keys: Sequence[RoundKey], texts: Mapping[RoundKey, Excerpt]
) -> None:
    if keys:
        sheet.heading(f"{title} ({len(keys):,})")
    for at, key in enumerate(keys[:SHOWN]):
        from_here = RoundsLink(whose + title.lower(), partial(list, (*keys[at:], *keys[:at])))
        list_round(sheet, texts.get(key, Excerpt("", "", "…", "")), from_here)
    if len(keys) > SHOWN:
        sheet.add((f"  See all {len(keys):,}…", "bold $primary"))
        sheet.mark(RoundsLink(whose + title.lower(), partial(list, keys)))


def list_round(sheet: Sheet, text: Excerpt, target: Link) -> None:
    dimension = safe.fit(safe.line(text.dimension), 2 if len(text.dimension) <= 2 else sheet.width // 7)
    name = safe.fit(safe.line(text.id), min(max(8, len(text.id)), sheet.width // 5), right=True)
    lead = (" " + name + " " + dimension + "  ").stylize("$muted")
    room = sheet.width - lead.cell_length - 1
    sheet.add(lead, safe.fit(safe.line(text.question), room))
    sheet.add(" " * lead.cell_length, safe.fit(safe.line(text.outcome, "$muted"), room))
    sheet.mark(target, text.outcome, height=2)
