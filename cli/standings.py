"""The standings and spend commands."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from livingarena.cli.insights import show_figure
from livingarena.cli.options import AsJson, SessionName
from livingarena.cli.output import show, show_json, show_table
from livingarena.engine.sessions.library import open_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import reviews_in_force
from livingarena.engine.text import counted

if TYPE_CHECKING:
    from livingarena.engine.ratings.table import Standing, Standings
    from livingarena.engine.rules.ledger import Ledger

_COLUMNS = {
    "ranks": "Ranks",
    "tier": "Tier",
    "record": "W-D-L",
    "self_harm_rate": "Vetoed",
    "hit_rate": "Hits",
    "accuracy": "Accuracy",
    "no_answers": "No answer",
    "set_aside": "Set aside",
}


def standings(session: SessionName, as_json: AsJson = False) -> None:
    """Show the ranking of the players or answerers."""
    with open_session(session) as opened:
        if not as_json:
            return show_standings(opened)
        ledger, table, notes = _read(opened)
        spent = opened.spend().total
        return show_json(
            {
                "players": [
                    asdict(row)
                    | {"simulated": spec.simulated}
                    | ({"open_book": spec.reads_book} if ledger.subject.documents else {})
                    for row in table.players
                    for spec in [opened.arena.spec(row.name)]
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
    from livingarena.cli.tradeoffs import show_tradeoffs
    from livingarena.engine.analysis.insights import accuracy_by_dimension
    from livingarena.engine.analysis.tradeoffs import Tradeoffs
    from livingarena.engine.ratings.cells import PROBE_COLUMNS, rating_columns

    ledger, table, notes = _read(session)
    label = session.arena.label
    figures = PROBE_COLUMNS if ledger.answerers else rating_columns(table.ranked_by) | _COLUMNS
    columns = {"rank": "#", "player": session.arena.kind.ranked.capitalize(), **figures}
    rows = ([_cells(row, label(row.name))[key] for key in columns] for row in table.players)
    show_table(tuple(columns.values()), rows, left=(1,), naming=2)
    rated = counted(len(ledger.rated_games()), "rated game")
    if ledger.answerers:
        rated = f"{counted(table.players[0].faced, 'question')} put to all"
        show_tradeoffs(Tradeoffs.of(table, label), ranked=True)
        show_figure(accuracy_by_dimension(ledger, session.arena.seed, label))
    show(f"\n{rated}, ranked by {table.ranked_by.replace('elo', 'Elo')}. Spent: {session.cost()}.")
    for note in notes:
        show(note)


def _read(session: Session) -> tuple["Ledger", "Standings", list[str]]:
    from livingarena.engine.operations.status import unfinished_note
    from livingarena.engine.sessions.analyses import model_notes
    from livingarena.engine.sessions.answer_costs import session_standings

    ledger = session.ledger()
    table = session_standings(session, ledger)
    notes = [*table.notes, *model_notes(session, ledger)]
    if unfinished := unfinished_note(session, ledger):
        notes.append(unfinished)
    if reviewed := len({found.key for found in reviews_in_force(ledger)}):
        notes.append(f"These figures follow the review of {counted(reviewed, 'round')}.")
    return ledger, table, notes


def _cells(row: "Standing", label: str) -> dict[str, str]:
    from livingarena.engine.ratings.cells import standing_cells

    cells = standing_cells(row, unknown="-", to="-") | {"player": label}
    if row.status != "rated":
        cells["elo_interval"] = cells["strength_interval"] = cells["accuracy_interval"] = row.status
    if row.unanswered:
        cells["set_aside"] += f" (accuracy {cells['strict_accuracy']} with those wrong)"
    return cells
