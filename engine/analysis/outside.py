"""How the session's ranking agrees with an outside leaderboard."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from livingarena.engine.analysis.leaderboard import Entry, Leaderboard
from livingarena.engine.analysis.records import Estimate, Label
from livingarena.engine.analysis.wording import index, listed, too_little
from livingarena.engine.errors import ArenaError
from livingarena.engine.ratings.table import Standings
from livingarena.engine.stats.sampling import Array, nan_to_none, ratio
from livingarena.engine.tables import words
from livingarena.engine.text import one_line

_SHUFFLES = 4999


@dataclass(frozen=True, slots=True)
class Matched:
    """A player that was found in the leaderboard, with its two ranks.

    Ranks are among the matched players and start at 1. Tied players share the mean of their ranks.
    """

    player: str
    listed_as: str
    listed_value: str
    rank: float
    outside_rank: float


@dataclass(frozen=True, slots=True)
class OutsideRanking:
    column: str
    lower_is_better: bool
    spearman_rho: Estimate
    kendall_tau: Estimate
    p_value: float | None
    """The share of random orders whose rho is at least as far from 0 as the one found."""
    matched: tuple[Matched, ...]
    unmatched_players: tuple[str, ...]
    unmatched_rows: tuple[str, ...]
    sentence: str
    notes: tuple[str, ...]
    """Sentences on how the table was read, and on what was left out."""


def outside_ranking(
    standings: Standings, table: Leaderboard, models: Mapping[str, str], label: Label = str
) -> OutsideRanking:
    """Compares the standings with a leaderboard.

    `models` gives each player's model id, which a table is more likely to use than the user's name for the
    player.
    """
    ratings = {row.name: getattr(row, standings.ranked_by) for row in standings.players}
    found = _match(list(ratings), table, models, label)
    pairs = {name: entry for name, entry in found.items() if ratings[name] is not None}
    ours = ranks(np.array([ratings[name] for name in pairs]))
    theirs = ranks(np.array([entry.score for entry in pairs.values()]))
    rho, tau = (
        nan_to_none(measure(ours, theirs)) if len(pairs) > 2 else None for measure in (spearman, kendall)
    )
    chance = None
    if rho is not None:
        shuffled = np.random.default_rng(0).permuted(np.tile(theirs, (_SHUFFLES, 1)), axis=1)
        chance = float(1 + (np.abs(_correlation(ours, shuffled)) >= abs(rho) - 1e-9).sum()) / (_SHUFFLES + 1)

    used = {words(entry.name) for entry in found.values()}
    players = tuple(name for name in ratings if name not in found)
    rows = tuple(
        dict.fromkeys(one_line(entry.name) for entry in table.entries if words(entry.name) not in used)
    )
    direction = "lower" if table.lower_is_better else "higher"
    notes = [f'The table is ranked by "{table.column}", where {direction} is better.']
    if players:
        hints = [label(name) + _rename_hint(models.get(name, name), rows) for name in players]
        notes.append(f"Players with no ranked row of their own in the table: {listed(hints, len(hints))}.")
    if unrated := [label(name) for name in found if name not in pairs]:
        notes.append(f"Not rated yet: {listed(unrated, len(unrated))}.")
    if rows:
        notes.append(f"Rows that were not matched: {listed(rows, 20)}.")
    return OutsideRanking(
        column=table.column,
        lower_is_better=table.lower_is_better,
        spearman_rho=Estimate(rho, None, None, len(pairs)),
        kendall_tau=Estimate(tau, None, None, len(pairs)),
        p_value=chance,
        matched=tuple(
            Matched(name, one_line(entry.name), entry.written, float(our), float(their))
            for (name, entry), our, their in zip(pairs.items(), ours, theirs, strict=True)
        ),
        unmatched_players=players,
        unmatched_rows=rows,
        sentence=_sentence(rho, tau, chance, len(pairs)),
        notes=tuple(notes),
    )


def ranks(scores: Array) -> Array:
    return np.asarray((scores > scores[:, None]).sum(1) + ((scores == scores[:, None]).sum(1) + 1) / 2)


def spearman(first: Array, second: Array) -> float:
    return float(_correlation(ranks(first), ranks(second)))


def kendall(first: Array, second: Array) -> float:
    """Kendall's tau-b of two lists of scores, which allows for ties."""
    return float(_correlation(*(np.sign(scores - scores[:, None]).ravel() for scores in (first, second))))


def _correlation(first: Array, second: Array) -> Array:
    first, second = first - first.mean(), second - second.mean()
    return ratio(second @ first, np.sqrt((first @ first) * (second**2).sum(-1)))


def _bare(name: str) -> tuple[str, ...]:
    """The words of a model's name, without an organisation such as `meta-llama/`."""
    return words(name.rpartition("/")[2])


def _match(
    players: list[str], table: Leaderboard, models: Mapping[str, str], label: Label
) -> dict[str, Entry]:
    """Finds each player's row in a leaderboard, by its name, label or model id.

    Nothing is guessed, so `gpt-5-high` does not match `gpt-5`.
    """
    ids = {name: models.get(name) or name.partition(":")[2] for name in players}
    found: dict[str, Entry] = {}
    for fold, spellings in (
        (words, {name: name for name in players}),
        (words, {name: label(name) for name in players}),
        (words, ids),
        (_bare, ids),
    ):
        taken = {words(listing.name) for listing in found.values()}
        rows: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
        for entry in table.entries:
            if entry.score is not None and words(entry.name) not in taken:
                rows[fold(entry.name)].append(entry)
        keys = {name: fold(spellings[name]) for name in players if name not in found}
        claims = Counter(keys.values())
        for name, key in keys.items():
            if key and key in rows and claims[key] == 1:
                found[name], *others = rows[key]
                if other := next((listing for listing in others if listing.score != found[name].score), None):
                    raise ArenaError(
                        f"{table.path}: lines {found[name].line} and {other.line} both give "
                        f'"{one_line(other.name)}", with different values.',
                        "Keep one row for each model.",
                    )
    return {name: found[name] for name in players if name in found}


def _rename_hint(name: str, rows: tuple[str, ...]) -> str:
    folded = {row.lower(): row for row in rows}
    close = difflib.get_close_matches(name.lower(), folded, n=1, cutoff=0.7)
    return f' (if it is "{folded[close[0]]}", rename that row)' if close and close[0] != name.lower() else ""


def _sentence(rho: float | None, tau: float | None, chance: float | None, matched: int) -> str:
    if matched < 3:
        return too_little(f"it takes 3 rated players that are in the table, and it has {matched}")
    if rho is None or chance is None:
        return too_little("one of the two rankings has every matched player level")
    verdict = "which chance alone could give"
    if chance < 0.05:
        verdict = f"so the two rankings {'agree' if rho > 0 else 'disagree'} beyond chance"
    return (
        f"Over {matched} players, Spearman's rho is {index(rho)} and Kendall's tau {index(tau)}, {verdict}."
    )
