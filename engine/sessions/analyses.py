"""The analyses of a saved session. They import numpy, so a screen calls them on a background thread."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from livingarena.engine.analysis.figures.documents import conflict_notes
from livingarena.engine.analysis.leaderboard import read_leaderboard
from livingarena.engine.analysis.records import Insights
from livingarena.engine.ratings.standings import standings
from livingarena.engine.ratings.table import Standings
from livingarena.engine.rules.coverage import coverage_note
from livingarena.engine.rules.facts import (
    AnswerGraded,
    ModelNoted,
    ModelRetired,
    PassagesDealt,
    RoundLabelled,
)
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.sessions.conflicts import conflicts
from livingarena.engine.sessions.doubts import doubts_note
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.text import day

if TYPE_CHECKING:
    from livingarena.engine.analysis.outside import OutsideRanking
    from livingarena.engine.config.arena import Arena


UNDER_ATTACK = (
    "Askers aim at each answerer's failures, so this accuracy under attack is lower than in everyday use."
)


def subject_notes(arena: "Arena") -> list[str]:
    """The notes that must go with any figure of accuracy, such as that askers aimed at failures."""
    attack = UNDER_ATTACK if arena.askers or (arena.players and arena.subject_kind == "documents") else ""
    return [note for note in (attack, arena.book_note(arena.ranked)) if note]


def shortcut_note(dispute: AnswerGraded | None) -> str:
    if not dispute:
        return ""
    finding, ending = "rejected", "the gold answer"
    if dispute.result == "correct":
        finding, ending = "accepted", "another option than the gold answer"
    return (
        f"The panel {finding} {dispute.answerer}'s answer to {round_name(dispute.key)}, though it ends on "
        f"{ending}, so judges now grade every answer. If they erred, overrule that grade."
    )


def retirement_notes(arena: "Arena", retirements: Iterable[ModelRetired]) -> Iterator[str]:
    for retirement in retirements:
        model, replacement = (
            arena.short_names.get(name, name) for name in (retirement.model, retirement.replacement)
        )
        if retirement.judged:
            yield f"The panel changed on {day(retirement.at)}: {replacement} took the seat of {model}."
        if retirement.model in arena.in_matches:
            yield f"{model} was retired on {day(retirement.at)}, and keeps its results."


def arena_standings(arena: "Arena", ledger: Ledger, intervals: bool = True) -> Standings:
    """The standings of a session, with the notes on its subject, its coverage and any retired models."""
    table = standings(ledger, rank_by=arena.rank_by, seed=arena.seed, intervals=intervals, label=arena.label)
    notes = (
        *subject_notes(arena),
        coverage_note(ledger),
        *retirement_notes(arena, ledger.retirements),
        *table.notes,
    )
    return replace(table, notes=tuple(filter(None, notes)))


def session_insights(session: Session, ledger: Ledger | None = None) -> Insights:
    """All the analyses of a session, as of the given ledger, or else as the session is now."""
    from livingarena.engine.analysis.figures.kinds import Rewording
    from livingarena.engine.analysis.insights import insights
    from livingarena.engine.sessions.weaknesses import with_weaknesses

    arena, ledger = session.arena, ledger or session.ledger()
    identities = {name: arena.spec(name).identity for name in (*arena.names, *arena.models)}
    rewordings = [
        Rewording(dealt.key, dealt.original_id.key, dealt.wording)
        for dealt in session.facts(PassagesDealt, "kind = 'reworded'")
        if dealt.original_id and dealt.wording and dealt.question_id in ledger.bank.questions
        if ledger.bank.questions[dealt.question_id].scored_at
    ]
    found = insights(
        ledger,
        session.votes(),
        session.facts(RoundLabelled),
        conflicts=conflicts(session, ledger),
        rewordings=rewordings,
        seed=arena.seed,
        label=arena.label,
        identity=lambda name: identities.get(name, name),
    )
    return with_weaknesses(found, session, ledger)


def model_notes(session: Session, ledger: Ledger) -> list[str]:
    """The notes to show with a session's results: on its models, its grading and conflicting documents.

    Notes that only a comparison or a labelling job made are left out.
    """
    in_play = {noted.seq for noted in session.facts_of_play(ModelNoted)}
    # A note is saved only once, so an earlier one also applies to the rounds that follow it.
    last_round = ledger.rounds[-1].seq if ledger.rounds else 0
    notes = (
        noted.note
        for noted in session.facts(ModelNoted, "kind NOT IN ('stopped', 'updated')")
        if noted.seq in in_play or (noted.seq < last_round and noted.model in session.arena.names)
    )
    on_grading = shortcut_note(ledger.bank.dispute()), doubts_note(session, ledger)
    on_documents = conflict_notes(conflicts(session, ledger))
    return list(dict.fromkeys(filter(None, (*notes, *on_grading, *on_documents))))


def against_table(
    session: Session, standings: Standings, table: str | Path, column: str | None = None
) -> "OutsideRanking":
    from livingarena.engine.analysis.outside import outside_ranking

    arena = session.arena
    models = {name: arena.spec(name).model for name in arena.ranked}
    return outside_ranking(standings, read_leaderboard(table, column), models, arena.label)
