"""The table: ratings, intervals, tiers and rates for every player."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from livingarena.engine.ratings.elo import START, GameResult, elo, results
from livingarena.engine.ratings.notes import no_answer_notes, repeats_note
from livingarena.engine.ratings.ranks import Interval, groups, tiers
from livingarena.engine.ratings.records import PlayerRecord, records
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.repeats import find_repeats
from livingarena.engine.rules.types import NoAnswer

Basis = Literal["elo", "strength"]
Status = Literal["rated", "provisional", "unrated"]

FEWEST_GAMES = 5
"""With fewer, a player is provisional. A copy of another game does not count."""
_ROUNDING = 1e-6
"""Ratings that are this close differ only by rounding."""
_UNMEASURABLE_GAP = 1000
"""Odds of over 300 to one, which no session is long enough to measure."""


@dataclass(frozen=True, slots=True)
class Standing:
    """One row. Rates are fractions, and what is unknown is None."""

    name: str
    status: Status
    """A provisional player has no interval or tier; an unrated one has no rating either."""
    rank: int | None
    """From 1. This, its interval and the tier go by `Standings.ranked_by`."""
    rank_low: int | None
    rank_high: int | None
    tier: int | None
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    strength: float | None
    strength_low: float | None
    strength_high: float | None
    strength_asking: float | None
    strength_answering: float | None
    """With `strength_asking`, the two parts of the strength above 1500."""
    games: int
    wins: int
    draws: int
    losses: int
    self_harm_rate: float | None
    """`self_harms` over `asked`."""
    hit_rate: float | None
    """`hits` over `valid`."""
    accuracy: float | None
    """`correct` over `faced`."""
    no_answer_rate: float | None
    """`no_answers` over `faced`."""
    strict_accuracy: float | None
    """The accuracy with `unanswered` counted as wrong."""
    asked: int
    self_harms: int
    valid: int
    hits: int
    faced: int
    correct: int
    no_answers: int
    """The misses among `faced` to which it gave no answer."""
    no_answer_causes: dict[NoAnswer, int]
    set_aside: int
    """The rounds that this model caused to be set aside, in any role."""
    unanswered: int
    """Those of `set_aside` in which it was the answerer."""


@dataclass(frozen=True, slots=True)
class Standings:
    players: tuple[Standing, ...]
    """Best first, with the unrated last."""
    ranked_by: Basis
    notes: tuple[str, ...]
    """What a reader should know about this table, in sentences."""
    repeated_rounds: int = 0
    copied_games: int = 0

    def __getitem__(self, name: str) -> Standing:
        return {player.name: player for player in self.players}[name]


class _Ratings(NamedTuple):
    ratings: dict[str, float]
    intervals: dict[str, Interval]
    asking: dict[str, float | None]


def standings(
    ledger: Ledger, *, seed: int = 0, intervals: bool = True, label: Callable[[str], str] = str
) -> Standings:
    """The table as the ledger stands. `label` gives the names that the notes use.

    Without `intervals` it is quick and needs no numpy, but has no tiers or strength, and so goes by Elo.
    Nor does it look for repeats.
    """
    games = results(ledger)
    by_player = records(ledger)
    repeats = find_repeats(ledger.rival_games() if intervals else ())
    originals = [repeats.copies.get(game.number, game.number) for game in ledger.rated_games()]
    played = {(name, original) for game, original in zip(games, originals, strict=True) for name in game[:2]}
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

    basis = ranking_basis(ledger) if intervals else "elo"
    ranking = by_elo if basis == "elo" else by_strength
    firm = ranking.intervals if intervals else enough
    tier = tiers({name: (span.rank_low, span.rank_high) for name, span in ranking.intervals.items()})
    rows = [
        _row(name, record, ranking, by_elo, by_strength, firm=name in firm, tier=tier.get(name))
        for name, record in by_player.items()
    ]
    rows.sort(key=lambda row: (row.rank is None, row.rank))
    notes = (
        repeats_note(repeats),
        *_notes(games, basis, upset, by_strength.ratings, label),
        *no_answer_notes(by_player, label).values(),
    )
    return Standings(tuple(rows), basis, tuple(filter(None, notes)), len(repeats.rounds), len(repeats.copies))


def ranking_basis(ledger: Ledger) -> Basis:
    """Which rating ranks the full table. Elo is fair only if all have played the same opponents."""
    uneven = any(game.origin in ("adaptive", "added") for game in ledger.games.values())
    return "strength" if uneven else "elo"


def _notes(
    games: list[GameResult],
    basis: Basis,
    upset: float,
    strength: dict[str, float],
    label: Callable[[str], str],
) -> tuple[str, ...]:
    notes = []
    if basis == "strength" and games:
        within = f", to within {upset:.0f} points" if upset >= 1 else ""
        notes.append(
            "Ranked by strength, since Elo is unfair to players whose schedules differ. "
            f"The order of each pair is 95% sure{within}."
        )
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
    return tuple(notes)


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
    valid, asking = record.asked - record.self_harms, by_strength.asking.get(name)
    rating, span = ranking.ratings.get(name), ranking.intervals.get(name)
    elo_span, strength_span = by_elo.intervals.get(name), by_strength.intervals.get(name)
    return Standing(
        name=name,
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
        games=record.games,
        wins=record.wins,
        draws=record.draws,
        losses=record.losses,
        self_harm_rate=_rate(record.self_harms, record.asked),
        hit_rate=_rate(record.hits, valid),
        accuracy=_rate(record.correct, record.faced),
        no_answer_rate=_rate(record.no_answers.total(), record.faced),
        strict_accuracy=_rate(record.correct, record.faced + record.unanswered),
        asked=record.asked,
        self_harms=record.self_harms,
        valid=valid,
        hits=record.hits,
        faced=record.faced,
        correct=record.correct,
        no_answers=record.no_answers.total(),
        no_answer_causes=dict(sorted(record.no_answers.items())),
        set_aside=record.set_aside,
        unanswered=record.unanswered,
    )


def _rate(count: int, total: int) -> float | None:
    return count / total if total else None
