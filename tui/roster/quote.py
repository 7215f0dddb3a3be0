"""What a run will take, in words, before the user agrees to it. Prices load slowly: use another thread."""

from pathlib import Path
from typing import NamedTuple

from textual.content import Content

from livingarena.engine.calls.advice import unknown_price
from livingarena.engine.config.arena import Arena
from livingarena.engine.config.presets import NOTES
from livingarena.engine.costs.estimate import OVERRUN, CostEstimate, Experience, dollar_range, estimate
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.opening import seated
from livingarena.engine.play.readiness import check_models
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import dollars, duration
from livingarena.tui.roster.models import download_size
from livingarena.tui.widgets import safe

_IN_A_FILE, _IN_THE_APP = "in a [models.NAME] table", "by editing the model"


class Quote(NamedTuple):
    arena: Arena
    """With its judges drawn."""
    estimate: CostEstimate
    download: str
    """Empty if nothing has to be fetched."""

    @property
    def needs_consent(self) -> bool:
        return self.estimate.usd_high != 0 or bool(self.download)

    def figures(self, budget: bool = True) -> Content:
        found, cap = self.estimate, self.arena.cap
        paid = found.usd_high != 0
        limit = f"at most {dollars(cap)} for the session" if cap is not None else "none"
        if self.arena.budget is None and found.usd_high:
            limit = f"no budget is set, so it stops at {dollars(OVERRUN * found.usd_high)}"
        rows = {
            "Games": f"{found.games:,}",
            "Calls": f"about {found.calls:,}",
            "Cost": dollar_range(found.usd_low, found.usd_high),
            "Limit": limit * (paid and budget),
            "Time": f"{duration(found.seconds)} or more" * (found.seconds >= 1),
            "Download": self.download,
        }
        return Content("\n").join(
            Content.assemble(
                (f"{name:10}", "$muted"), safe.line(value, "bold" * (name in ("Cost", "Download")))
            )
            for name, value in rows.items()
            if value
        )

    def in_full(self, budget: bool = True, between: str = "\n") -> Content:
        judges = ", ".join(map(self.arena.label, self.arena.judges))
        notes = [f"Judged by {judges}."]
        if self.estimate.usd_high != 0:
            notes += (note.replace(_IN_A_FILE, _IN_THE_APP) for note in self.estimate.notes)
        notes += (f"{self.arena.label(name)}: {NOTES[name]}" for name in self.arena.names if name in NOTES)
        return self.figures(budget) + "\n\n" + safe.content(between.join(notes), "$muted")


def quote(arena: Arena, past: Experience | None = None) -> Quote:
    arena = seated(arena)
    return Quote(arena, estimate(arena, past), download_size(map(arena.spec, arena.names)))


def priced_quote(arena: Arena, past: Experience | None = None) -> Quote:
    """Raises `ArenaError` if there is a budget that an unknown price would defeat."""
    found = quote(arena, past)
    unpriced = [each.name for each in found.estimate.models if each.usd_high is None]
    if unpriced and arena.cap is not None:
        raise ArenaError(unknown_price(unpriced[0]).cause, f"Set it {_IN_THE_APP}, or take the budget away.")
    return found


def checked_quote(arena: Arena) -> Quote:
    """Raises `ArenaError` for what would keep it from starting, such as a missing key."""
    found = priced_quote(arena)
    check_models(found.arena, found.arena.names)
    return found


def quote_for_the_rest(session: Session, arena: Arena | None = None) -> Quote:
    """`arena` is the session's with more to play, as when a model joins."""
    arena = arena or session.arena
    return Quote(arena, estimate(arena, session=session), download_size(map(arena.spec, arena.names)))


def quote_for_newcomer(path: Path, joined: Arena) -> Quote:
    with Session(path) as session:
        return quote_for_the_rest(session, joined)
