"""The analyses of a saved session. They import numpy, so a screen calls them off its own thread."""

from pathlib import Path
from typing import TYPE_CHECKING

from livingarena.engine.analysis.leaderboard import read_leaderboard
from livingarena.engine.analysis.records import Insights
from livingarena.engine.ratings.standings import Standings
from livingarena.engine.rules.facts import ModelNoted, RoundLabelled
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.sessions.reader import Session

if TYPE_CHECKING:
    from livingarena.engine.analysis.outside import OutsideRanking


def session_insights(session: Session, ledger: Ledger | None = None) -> Insights:
    """As of `ledger`, or now."""
    from livingarena.engine.analysis.insights import insights

    arena, ledger = session.arena, ledger or session.ledger()
    identities = {name: arena.spec(name).identity for name in (*arena.names, *arena.models)}
    return insights(
        ledger,
        session.votes(),
        session.facts(RoundLabelled),
        seed=arena.seed,
        label=arena.label,
        identity=lambda name: identities.get(name, name),
    )


def model_notes(session: Session, ledger: Ledger) -> list[str]:
    """The notes on models, leaving out those that arose only in a comparison or a labelling."""
    in_play = {each.seq for each in session.facts_of_play(ModelNoted)}
    # A note is saved only once, so an earlier one also applies to the rounds that follow it.
    last_round = ledger.rounds[-1].seq if ledger.rounds else 0
    notes = (
        each.note
        for each in session.facts(ModelNoted, "kind != 'stopped'")
        if each.seq in in_play or (each.seq < last_round and each.model in session.arena.names)
    )
    return list(dict.fromkeys(notes))


def against_table(
    session: Session, standings: Standings, table: str | Path, column: str | None = None
) -> "OutsideRanking":
    from livingarena.engine.analysis.outside import outside_ranking

    arena = session.arena
    models = {name: arena.spec(name).model for name in arena.players}
    return outside_ranking(standings, read_leaderboard(table, column), models, arena.label)
