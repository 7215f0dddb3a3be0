"""The dialog that chooses which rounds are listed."""

from dataclasses import replace
from typing import Any

from textual.content import Content

from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.watch.state.round_filter import RoundFilter
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Choose
from livingarena.tui.widgets.page import Page


async def choose_filter(page: Page, scene: Scene, round_filter: RoundFilter) -> RoundFilter:
    """Asks the user to change one condition of the round list's filter, and returns the new filter.

    The other conditions are kept, unless the user chooses to clear the filter.
    """
    dimensions = scene.ledger.subject.dimensions
    outcomes = {outcome: word.lower() for outcome, word in marks.words(scene.ledger).items()}
    terms: dict[str, tuple[str, dict[Any, str]]] = {
        "player": (
            scene.arena.kind.ranked.capitalize(),
            {None: "any"} | {name: scene.label(name) for name in scene.ledger.players},
        ),
        "dimension": (
            "Dimension",
            {None: "any"} | {dimension.name: dimension.heading for dimension in dimensions},
        ),
        "outcome": ("Outcome", {None: "any"} | outcomes),
        "split": ("Votes", {False: "any", True: "split only"}),
        "reviewed": ("Reviews", {False: "any", True: "reviewed only"}),
    }
    rows: list[tuple[str | Content, str]] = []
    for field, (title, choices) in terms.items():
        value = getattr(round_filter, field)
        rows.append((f"{title:<12}" + safe.line(choices[value], "bold" if value else "$muted"), field))
    if round_filter:
        rows.append(("Clear the filter", ""))
    field = await page.ask(Choose("Filter the rounds", rows))
    if not field:
        return RoundFilter()
    title, choices = terms[field]
    if isinstance(now := getattr(round_filter, field), bool):
        value = not now
    else:
        # By position, since a dialog that gives None counts as cancelled.
        values, words = list(choices), [(word, at) for at, word in enumerate(choices.values())]
        value = values[await page.ask(Choose(title, words, at=values.index(now)))]
    return replace(round_filter, **{field: value})
