"""The arena's settings as the roster screen shows them, and how the arrow keys change them."""

from pathlib import Path
from typing import Any, get_args

from livingarena.engine.config.arena import Pace
from livingarena.engine.text import dollars
from livingarena.tui.roster.draft import Roster
from livingarena.tui.widgets.fields import Field

TERMS = {
    "games": ("Games a pair", "Each game is two matches, with the sides swapped. The paper plays 4."),
    "rounds": ("Rounds a match", "A round is one question. The paper plays 10."),
    "budget": ("Budget", "A limit on the whole session, in US dollars. The run stops before it is passed."),
    "self_play": ("Self-play", "Each model also plays itself, unrated, to show if it knows its own answers."),
    "pace": ("Pace", "Thrifty skips votes that cannot change a score. Fast answers before the veto."),
    "pairing": ("Pairing", "Adaptive plays only what settles the order, and stops once it is settled."),
    "max_games": ("Most games", "Adaptive pairing stops here. If unset, at the size of the round robin."),
    "rank_by": ("Rank by", "Strength uses every round. Elo uses only who won, and gives the paper's table."),
    "format": (
        "Format",
        "In a probe, askers hunt for each answerer's weak spots, and all get the same questions.",
    ),
    "game": ("Game", "In the code game, askers write programs, which are run. It needs no judge."),
    "questions": ("Questions", "Your own, with gold answers: a CSV, XLSX or JSONL file, or another session."),
    "documents": ("Documents", "A folder or file of text, web, PDF or Office documents, from which to ask."),
    "about": ("About", "What the questions must be about, in a sentence. With none, it is the paper's game."),
}
"""The label and the explanation of each setting."""
_IN_PROBE = {
    "games": ("Matches a pair", "How many matches each asker plays against each answerer."),
    "about": ("About", "What the documents are, in a sentence. A question off the subject is vetoed."),
}
TEXTS = ("documents", "questions", "about")
CHOICES: dict[str, tuple[Any, ...]] = {
    "format": ("tournament", "probe"),
    "game": ("questions", "code"),
    "self_play": (False, True),
    "pace": get_args(Pace),
    "pairing": ("round-robin", "adaptive"),
    "rank_by": ("strength", "elo"),
}
_BUDGETS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)


def described(roster: Roster, key: str) -> tuple[str, str]:
    """Returns a setting's label and explanation, worded for a probe or a tournament to suit the roster."""
    return (TERMS | _IN_PROBE if roster.probe else TERMS)[key]


def term_fields(roster: Roster) -> list[Field]:
    keys = [key for key in TERMS if key != "max_games" or roster.term("pairing") == "adaptive"]
    keys = [key for key in keys if key not in roster.unused_terms]
    return [Field(key, described(roster, key)[0], _shown(key, roster.term(key))) for key in keys]


def _shown(key: str, value: Any) -> str:
    if key in ("documents", "questions"):
        files = (entry.get("file", "rows") if isinstance(entry, dict) else entry for entry in value or ())
        return ", ".join(Path(file).name for file in files) or "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    return "none" if value is None else dollars(value) if key == "budget" else str(value)


def stepped(key: str, value: Any, step: int) -> Any:
    """Returns a setting's next value for a `step` of 1, or its previous value for -1."""
    if choices := CHOICES.get(key):
        return choices[(choices.index(value) + step) % len(choices)]
    if key == "budget":
        return stepped_budget(value, step)
    if key == "max_games":
        return max(0, (value or 0) + 10 * step) or None
    return max(1, value + step)


def stepped_budget(budget: float | None, step: int) -> float | None:
    """Returns the next larger or smaller budget from a list of preset amounts, such as $1, $2 and $5.

    It stops at either end of the list, so a spending limit is never removed.
    """
    if budget is None:
        return _BUDGETS[0]
    return next((amount for amount in _BUDGETS[::step] if (amount - budget) * step > 0), budget)
