"""Describes what a run will cost before the user agrees. Prices load slowly, so use another thread."""

from typing import NamedTuple

from textual.content import Content

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.presets import NOTES
from livingarena.engine.costs.estimate import OVERRUN, CostEstimate, Experience, dollar_range
from livingarena.engine.costs.seating import seated
from livingarena.engine.operations.jobs import plan_tournament
from livingarena.engine.operations.questions import questions_preview
from livingarena.engine.play.readiness import check_prices
from livingarena.engine.text import dollars, duration, plural
from livingarena.tui.roster.models import download_size
from livingarena.tui.widgets import safe


class Quote(NamedTuple):
    """The calls, money, time and downloads that a run is estimated to need."""

    arena: Arena
    """The arena, with its judges chosen."""
    estimate: CostEstimate
    download: str
    """The size of the downloads in words, or "" if there are none."""
    questions: str = ""
    """How the user's files of questions are read, with one question as it will be sent."""

    @property
    def needs_consent(self) -> bool:
        """Whether the run may cost money or download a model, so that the user must agree first."""
        return self.estimate.usd_high != 0 or bool(self.download)

    def figures(self, budget: bool = True) -> Content:
        """Returns the estimate as a small table. `budget` says whether it includes the spending limit."""
        found, budget_usd = self.estimate, self.arena.budget_usd
        paid = found.usd_high != 0
        limit = f"at most {dollars(budget_usd)} for the session" if budget_usd is not None else "none"
        if self.arena.budget is None and found.usd_high:
            limit = f"no budget is set, so it stops at {dollars(OVERRUN * found.usd_high)}"
        rows = {
            plural(self.arena.kind.game).capitalize(): f"{found.games:,}",
            "Questions": f"{found.questions:,}" if found.questions else "",
            "Calls": f"about {found.calls:,}",
            "Cost": dollar_range(found.usd_low, found.usd_high),
            "Limit": limit if paid and budget else "",
            "Time": f"{duration(found.seconds)} or more" if found.seconds >= 1 else "",
            "Download": self.download,
        }
        return Content("\n").join(
            Content.assemble(
                (f"{name:10}", "$muted"), safe.line(value, "bold" if name in ("Cost", "Download") else "")
            )
            for name, value in rows.items()
            if value
        )

    def in_full(self, budget: bool = True, between: str = "\n") -> Content:
        """Returns the estimate's table, followed by notes on the judges, documents and questions."""
        judges = ", ".join(map(self.arena.label, self.arena.judges))
        notes = list(
            filter(
                None, (self.estimate.documents, f"Judged by {judges}." if judges else "No judge is needed.")
            )
        )
        if self.estimate.usd_high != 0:
            notes += self.estimate.notes
        notes += (f"{self.arena.label(name)}: {NOTES[name]}" for name in self.arena.names if name in NOTES)
        notes += filter(None, [self.questions])
        return self.figures(budget) + "\n\n" + safe.content(between.join(notes), "$muted")


def quote(arena: Arena, estimate: CostEstimate) -> Quote:
    return Quote(arena, estimate, download_size(map(arena.spec, arena.active)))


def quote_for_new(arena: Arena, past: Experience | None = None) -> Quote:
    """Returns the estimated calls, money, time and downloads of a new session.

    Raises `ArenaError` if the arena has a budget and a model's price is unknown.
    """
    arena = seated(arena)
    check_prices(arena, arena.names)
    found = quote(arena, plan_tournament(arena).estimate(past))
    return found._replace(questions=questions_preview(arena))
