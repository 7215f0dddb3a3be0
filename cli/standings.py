"""The standings and spend commands."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from livingarena.cli.options import AsJson, SessionName
from livingarena.cli.output import show, show_json, show_table
from livingarena.engine.sessions.library import open_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted

if TYPE_CHECKING:
    from livingarena.engine.ratings.standings import Standing, Standings
    from livingarena.engine.rules.ledger import Ledger

_COLUMNS = {
    "rank": "#",
    "player": "Player",
    "elo": "Elo",
    "elo_interval": "95%",
    "strength": "Strength",
    "strength_interval": "95%",
    "ranks": "Ranks",
    "tier": "Tier",
    "record": "W-D-L",
    "self_harm_rate": "Self-harm",
    "hit_rate": "Hits",
    "accuracy": "Accuracy",
    "no_answers": "No answer",
    "set_aside": "Set aside",
}


def standings(session: SessionName, as_json: AsJson = False) -> None:
    """Show the ratings."""
    with open_session(session) as opened:
        if not as_json:
            return show_standings(opened)
        ledger, table, notes = _read(opened)
        spent = opened.spend().total
        return show_json(
            {
                "players": [
                    asdict(row) | {"simulated": opened.arena.spec(row.name).simulated}
                    for row in table.players
                ],
                "spent_usd": spent.known_usd,
                "unconfirmed_usd": spent.unconfirmed_usd,
                "ranked_by": table.ranked_by,
                "rated_games": len(ledger.rated_games()),
                "unfinished_games": ledger.unfinished_games(),
                "repeated_rounds": table.repeated_rounds,
                "copied_games": table.copied_games,
                "notes": notes,
            }
        )


def spend(session: SessionName, as_json: AsJson = False) -> None:
    """Show tokens and dollars by model and role, and the versions that replied."""
    with open_session(session) as opened:
        spent, versions, label = opened.spend(), opened.versions(), opened.arena.label
    if as_json:
        rows = [
            {"model": model, "role": purpose, **asdict(tally), "usd": tally.known_usd}
            for (model, purpose), tally in spent.tallies.items()
        ]
        return show_json({"spent_usd": spent.total.known_usd, "rows": rows, "versions": versions})
    named = [(label(model), purpose, tally) for (model, purpose), tally in spent.tallies.items()]
    lines = []
    for model, role, tally in (*named, ("All", "", spent.total)):
        tokens = (tally.input_tokens, tally.cached_tokens, tally.output_tokens, tally.reasoning_tokens)
        lines.append((model, role, *(f"{n:,}" for n in (tally.calls, *tokens)), str(tally)))
    headings = ("Model", "Role", "Calls", "Tokens in", "cached", "Tokens out", "reasoning", "Cost")
    show_table(headings, lines, left=(0, 1), naming=2)
    show()
    for model, seen in versions.items():
        show(f"{label(model)} replied as {', then '.join(seen)}")
    return None


def show_standings(session: Session) -> None:
    ledger, table, notes = _read(session)
    label = session.arena.label
    rows = (_cells(row, label(row.name)) for row in table.players)
    show_table(tuple(_COLUMNS.values()), rows, left=(1,), naming=2)
    rated = counted(len(ledger.rated_games()), "rated game")
    show(f"\n{rated}, ranked by {table.ranked_by.replace('elo', 'Elo')}. Spent: {session.spend().total}.")
    for note in notes:
        show(note)


def _read(session: Session) -> tuple["Ledger", "Standings", list[str]]:
    from livingarena.engine.ratings.standings import standings
    from livingarena.engine.sessions.analyses import model_notes

    ledger = session.ledger()
    table = standings(ledger, seed=session.arena.seed, label=session.arena.label)
    notes = [*table.notes, *model_notes(session, ledger)]
    if left := ledger.unfinished_games():
        reasons = dict.fromkeys(match.unfinished for match in ledger.matches() if match.unfinished)
        notes.append(" ".join((f"{counted(left, 'game')} unfinished, and so not rated.", *list(reasons)[:3])))
    if reviewed := sum(each.review is not None for each in ledger.rounds):
        notes.append(f"These figures follow the review of {counted(reviewed, 'round')}.")
    return ledger, table, notes


def _cells(row: "Standing", label: str) -> list[str]:
    from livingarena.engine.ratings.cells import standing_cells

    cells = standing_cells(row, unknown="-", to="-") | {"player": label}
    if row.status != "rated":
        cells["elo_interval"] = row.status
    if row.unanswered:
        cells["set_aside"] += f" (accuracy {cells['strict_accuracy']} with those wrong)"
    return [cells[key] for key in _COLUMNS]
