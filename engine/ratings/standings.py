"""Builds the standings: every player's ratings, intervals, tier and rates."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from livingarena.engine.ratings.elo import START, GameResult, elo, results
from livingarena.engine.ratings.notes import no_answer_notes, repeats_note
from livingarena.engine.ratings.probe_standings import probe_standings
from livingarena.engine.ratings.ranks import Interval, groups, tiers
from livingarena.engine.ratings.records import PlayerRecord, records
from livingarena.engine.ratings.table import Rating, Standing, Standings
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.repeats import find_repeats

FEWEST_GAMES = 5
"""The games that a player needs before its rating has an interval. Copied games do not count."""
_ROUNDING = 1e-6
"""Ratings that are this close differ only by rounding."""
_UNMEASURABLE_GAP = 1000
"""A gap in strength that means odds of over 300 to one, which no session is long enough to measure."""


class _Ratings(NamedTuple):
    ratings: dict[str, float]
    intervals: dict[str, Interval]
    asking: dict[str, float | None]


def standings(
    ledger: Ledger,
    *,
    rank_by: Rating = "strength",
    seed: int = 0,
    intervals: bool = True,
    label: Callable[[str], str] = str,
) -> Standings:
    """Returns the table for the ledger. `label` gives the names that the notes use.

    Without `intervals` this is quick and needs no numpy. That table has no tiers or strength, so it is in
    order of Elo, and it does not look for repeats.
    """
    if ledger.answerers:
        return probe_standings(ledger, seed, intervals, label)
    games = results(ledger)
    by_player = records(ledger)
    repeats = find_repeats(ledger.rival_games() if intervals else ())
    originals = [repeats.copies.get(game.number, game.number) for game in ledger.rated_games()]
    played = {
        (name, original)
        for game, original in zip(games, originals, strict=True)
        for name in (game.first, game.second)
    }
    enough = {name for name, times in Counter(name for name, _ in played).items() if times >= FEWEST_GAMES}
    by_elo, by_strength = _Ratings(elo(games), {}, {}), _Ratings({}, {}, {})
    upset = 0.0
    if intervals and games:
        from livingarena.engine.ratings.resample import elo_intervals
        from livingarena.engine.ratings.strength import strengths

        for name, span in elo_intervals(games, originals=originals, seed=seed).items():
            if name in enough and span.high - span.low > _ROUNDING:
                by_elo.intervals[name] = span
        for name, strength in strengths(ledger, seed=seed).items():
            by_strength.ratings[name], by_strength.asking[name] = strength.value, strength.asking
            upset = max(upset, strength.upset)
            if name in enough:
                by_strength.intervals[name] = strength.interval

    basis = ranking_basis(ledger, rank_by) if intervals else "elo"
    ranking = by_elo if basis == "elo" else by_strength
    firm = ranking.intervals if intervals else enough
    order = sorted(ranking.intervals, key=ranking.ratings.__getitem__, reverse=True)
    tier = tiers({name: ranking.intervals[name].ranks for name in order})
    rows = [
        _row(name, record, ranking, by_elo, by_strength, firm=name in firm, tier=tier.get(name))
        for name, record in by_player.items()
    ]
    rows.sort(key=lambda row: (row.rank is None, row.rank))
    notes = (
        repeats_note(repeats),
        _uneven_note(rank_by, upset) if intervals and games and _is_uneven(ledger) else None,
        *_field_notes(games, by_strength.ratings if basis == "strength" else {}, label),
        *no_answer_notes(by_player, label).values(),
    )
    return Standings(tuple(rows), basis, tuple(filter(None, notes)), len(repeats.rounds), len(repeats.copies))


def ranking_basis(ledger: Ledger, rank_by: Rating) -> Rating:
    """Returns the rating that ranks the table. Elo can do so only if all have played the same opponents."""
    return "strength" if _is_uneven(ledger) else rank_by


def _is_uneven(ledger: Ledger) -> bool:
    return any(game.origin in ("adaptive", "added") for game in ledger.games.values())


def _uneven_note(rank_by: Rating, upset: float) -> str:
    """Says how sure the order is after an uneven schedule, and why Elo was not used if it was asked for."""
    note = "The order of every pair is right with 95% confidence."
    if upset >= 1:
        note = (
            "Close players may be in the wrong order. For any two players, the lower-ranked one is at most "
            f"{upset:.0f} points stronger than the other, with 95% confidence."
        )
    if rank_by == "elo":
        return f"Ranked by strength, because Elo is unfair to players whose schedules differ. {note}"
    return note


def _field_notes(
    games: list[GameResult], strength: dict[str, float], label: Callable[[str], str]
) -> list[str]:
    """Notes on the rating gaps that cannot be measured: between groups that never met, or too wide."""
    notes = []
    if len(parts := groups((game.first, game.second) for game in games)) > 1:
        listed = "; ".join(", ".join(map(label, part)) for part in parts)
        notes.append(f"These groups have never met, so ratings compare only within each: {listed}.")
    order = sorted(strength, key=strength.__getitem__, reverse=True)
    for above, below in pairwise(order):
        if strength[above] - strength[below] > _UNMEASURABLE_GAP:
            notes.append(
                f"{label(below)} would almost never draw with {label(above)} or a stronger player, so the "
                "size of that gap in strength is a guess, whatever its interval says."
            )
    return notes


def _row(
    name: str,
    record: PlayerRecord,
    ranking: _Ratings,
    by_elo: _Ratings,
    by_strength: _Ratings,
    *,
    firm: bool,
    tier: int | None,
) -> Standing:
    asking = by_strength.asking.get(name)
    rating, span = ranking.ratings.get(name), ranking.intervals.get(name)
    elo_span, strength_span = by_elo.intervals.get(name), by_strength.intervals.get(name)
    return replace(
        Standing.of(name, record),
        status="rated" if firm else "unrated" if rating is None else "provisional",
        rank=None if rating is None else 1 + sum(r > rating + _ROUNDING for r in ranking.ratings.values()),
        rank_low=span.rank_low if span else None,
        rank_high=span.rank_high if span else None,
        tier=tier,
        elo=by_elo.ratings.get(name),
        elo_low=elo_span.low if elo_span else None,
        elo_high=elo_span.high if elo_span else None,
        strength=by_strength.ratings.get(name),
        strength_low=strength_span.low if strength_span else None,
        strength_high=strength_span.high if strength_span else None,
        strength_asking=asking,
        strength_answering=None if asking is None else by_strength.ratings[name] - START - asking,
    )
