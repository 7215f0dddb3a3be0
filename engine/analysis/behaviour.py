"""The analyses of whether askers adapt to what they have learnt about an opponent.

They use the outcomes as played, before reviews, since those are what the askers were told.

An earlier hit selects weak opponents and weak dimensions, so every figure here looks like strategy even for
an asker that never adapts. Each is therefore counted again with hits and correct answers permuted within
asker, answerer and dimension, and an effect is claimed only from the excess.

A repeated question is not counted as a case, but it stays in the history of the rounds that follow it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from livingarena.engine.analysis.arrays import CORRECT, HIT, UNPLAYED, RoundArrays, estimate, side_of_zero
from livingarena.engine.analysis.records import Contrast
from livingarena.engine.stats.sampling import ENOUGH, FAMILY_RISK, Array, nan_to_none, ratio

PERMUTATIONS = 499
ENOUGH_MATCHES = 5
SIDES = {
    "exploit_after_hit": ("after_hit", "after_correct"),
    "sustained_probing": ("after_first_hit", "until_first_hit"),
    "bonus_targeting": ("hit_earlier", "never_hit"),
    "bonus_against_habit": ("bonus_share", "usual_share"),
    "bonus_payoff": ("in_hit_dimension", "elsewhere"),
}
"""The name of each analysis of how askers adapt, with the JSON names of the two rates that it compares."""
ONE_SIDED = ("sustained_probing", "bonus_payoff")
"""The analyses that claim an effect only if the gap between their two rates is above that by chance.

An asker that stays in a dimension until it fails leaves runs of hits with a failure last. Permuting the
outcomes moves the failure forward, which puts the real gap below the permuted one though the chance of a hit
never changed.
"""


@dataclass(frozen=True, slots=True)
class _Counts:
    """The counts for one analysis of askers: the numerator and denominator of each of its two rates."""

    observed: Array
    """The counts as played, indexed by count and match."""
    expected: Array
    """The mean counts over the permutations, indexed by count and match."""
    totals: Array
    """The four counts summed over matches, with a row for each count.

    The first column is as played, and each further column is for one permutation of the outcomes.
    """
    rounds: Array
    """Which rounds are behind each count, indexed by count, match and round."""


def behaviour(rated: RoundArrays) -> dict[str, Contrast]:
    """Runs each analysis of how askers adapt, on all askers together and, in `by_asker`, on each alone."""
    rows = {name: np.flatnonzero(rated.asker == index) for index, name in enumerate(rated.players)}
    tables = {name: rated.only(own_rows) for name, own_rows in rows.items() if len(own_rows)}
    counted = {name: _count_analyses(table, rated.players.index(name)) for name, table in tables.items()}
    order = np.argsort(np.concatenate([*rows.values(), np.zeros(0, dtype=int)]))
    parts = list(counted.values()) or [_count_analyses(rated, 0)]
    pooled = _test_family([(key, rated, _pool([part[key] for part in parts], order)) for key in SIDES])
    askers = iter(_test_family([(key, tables[name], counted[name][key]) for key in SIDES for name in tables]))
    return {
        key: replace(contrast, by_asker={name: next(askers) for name in tables})
        for key, contrast in zip(SIDES, pooled, strict=True)
    }


def _arrangements(table: RoundArrays, random: np.random.Generator) -> Array:
    """Marks the rounds that are hits, both as played and in random permutations of the outcomes.

    The axes are match, round and permutation. Index 0 on the last axis is as played.
    """
    hit = (table.played == HIT).ravel()
    hits = np.repeat(hit[:, None], PERMUTATIONS + 1, axis=1)
    cases = (table.played >= CORRECT) & table.fresh
    width = len(table.subject.names) + 1
    strata = np.where(cases, table.answerer[:, None] * width + table.dimension + 1, -1).ravel()
    for stratum in np.unique(strata[hit & cases.ravel()]):
        places = np.flatnonzero(strata == stratum)
        if len(places) > 1:
            hits[places, 1:] = random.permuted(hits[places, 1:], axis=0)
    return hits.reshape(*table.played.shape, PERMUTATIONS + 1)


def _count_analyses(table: RoundArrays, asker: int) -> dict[str, _Counts]:
    hits = _arrangements(table, table.resampler.random(1, asker))
    return {
        key: _Counts(
            observed=np.array([count[:, 0] for count in counts], dtype=float),
            expected=np.array([count[:, 1:].mean(1) for count in counts]),
            totals=np.array([count.sum(0, dtype=float) for count in counts]),
            rounds=np.array([mask[..., 0] for mask in rounds]),
        )
        for key, (rounds, counts) in zip(SIDES, _cases(table, hits), strict=True)
    }


def _cases(table: RoundArrays, hits: Array) -> Iterator[tuple[Sequence[Array], Sequence[Array]]]:
    """Counts one asker's rounds for each analysis in `SIDES`, and yields the rounds and the counts.

    Each analysis has four counts: the numerator and the denominator of each of the two rates that it
    compares.
    """
    dimension, every = table.dimension, np.arange(len(hits))
    valid = table.played >= CORRECT
    regular = valid & ~table.bonus
    # An unfinished match may yet attack any dimension.
    finished = (table.played[:, -1] != UNPLAYED) & table.bonus.any() & table.fresh[:, table.bonus].all(1)
    bonus = valid & table.bonus & finished[:, None]
    in_dimension = dimension[..., None] == np.arange(len(table.subject.names))

    hit_so_far = np.zeros((len(hits), len(table.subject.names), hits.shape[2]), dtype=bool)
    hit_before_bonus = hit_so_far
    after_hit = np.zeros_like(hits)
    for number in range(hits.shape[1]):
        if table.bonus[number] and hit_before_bonus is hit_so_far:
            hit_before_bonus = hit_so_far.copy()
        after_hit[:, number] = hit_so_far[every, dimension[:, number]]
        hit_so_far[every, dimension[:, number]] |= hits[:, number]
    in_hit_dimension = hit_before_bonus[every[:, None], dimension]

    def total(mask: Array) -> Array:
        return np.asarray(mask.sum(1, dtype=np.uint8))

    def split(yes: Array, first: Array, among: Array) -> tuple[list[Array], list[Array]]:
        sides = among[..., None] & first, among[..., None] & ~first
        rounds = [mask_of_count for side in sides for mask_of_count in (side & yes, side)]
        return rounds, [total(mask_of_count) for mask_of_count in rounds]

    follows = regular & np.roll(regular, 1, axis=1) & table.fresh
    follows[:, 0] = False
    yield split((dimension == np.roll(dimension, 1, axis=1))[..., None], np.roll(hits, 1, axis=1), follows)
    yield split(hits, after_hit, valid & table.fresh)

    payoff = split(hits, in_hit_dimension, bonus)
    attacked = (in_dimension & bonus[..., None]).any(1)
    each_dimension = np.repeat(finished[:, None], len(table.subject.names), 1)
    yield payoff[0], split(attacked[..., None], hit_before_bonus, each_dimension)[1]

    habitual = regular & table.fresh
    usual = in_dimension[habitual].sum(0) / max(1, habitual.sum())
    asked = bonus[..., None] & hit_before_bonus.any(1, keepdims=True)
    size = total(asked)
    habit = size * (hit_before_bonus * usual[:, None]).sum(1)
    on_target = payoff[0][1]
    yield (on_target, asked, on_target, asked), (payoff[1][1], size, habit, size)
    yield payoff


def _pool(counted: Sequence[_Counts], order: Array) -> _Counts:
    return _Counts(
        np.concatenate([counts.observed for counts in counted], axis=1)[:, order],
        np.concatenate([counts.expected for counts in counted], axis=1)[:, order],
        np.sum([counts.totals for counts in counted], axis=0),
        np.concatenate([counts.rounds for counts in counted], axis=1)[:, order],
    )


def _gap(counts: Array) -> Array:
    return np.asarray(ratio(counts[0], counts[1]) - ratio(counts[2], counts[3]))


def _test_family(family: Sequence[tuple[str, RoundArrays, _Counts]]) -> list[Contrast]:
    """Tests several analyses of askers at once, and marks those with an effect beyond chance.

    This is Westfall and Young's correction for multiple tests. The gap between an analysis's two rates must
    depart from chance by more than the largest departure that permuting gives to any of the analyses.
    """
    contrasts = [_contrast(*member) for member in family]
    scores = np.zeros((len(family), PERMUTATIONS + 1))
    for score, contrast, (key, _, counts) in zip(scores, contrasts, family, strict=True):
        if contrast.enough and (spread := np.nanstd(gaps := _gap(counts.totals))) > 1e-12:
            score[:] = np.nan_to_num((gaps - np.nanmean(gaps)) / spread).clip(0 if key in ONE_SIDED else None)
    largest = np.abs(scores).max(0, initial=0)
    for number, score in enumerate(scores[:, 0]):
        beyond = np.mean(largest >= abs(score) - 1e-9) <= FAMILY_RISK
        # The interval must agree, since only it allows for correlation within a match.
        if beyond and score and side_of_zero(contrasts[number].excess) == np.sign(score):
            contrasts[number] = replace(contrasts[number], effect="above" if score > 0 else "below")
    return contrasts


def _contrast(key: str, table: RoundArrays, counts: _Counts) -> Contrast:
    observed, rounds = counts.observed, counts.rounds
    draws = table.resampler.totals(*observed, *counts.expected)
    sizes = int(draws[1, 0]), int(draws[3, 0])
    first = table.share(observed[0], observed[1], table.lazy_keys(rounds[1], rounds[0]))
    second_rounds = table.lazy_keys(rounds[3], rounds[2])
    if key == "bonus_against_habit":
        # A mean of shares, with no count of its own.
        second, n = estimate(ratio(draws[2], draws[3]), sizes[1], second_rounds), sizes[0]
    else:
        second, n = table.share(observed[2], observed[3], second_rounds), sum(sizes)
    keys = table.lazy_keys(rounds[1] | rounds[3], rounds[1])
    permuted = ratio(draws[4::2, 0], draws[5::2, 0])
    enough = min(sizes) >= ENOUGH and int(np.count_nonzero(observed[1])) >= ENOUGH_MATCHES
    if not enough:
        # Resamples of so few cases would give an interval that is far too narrow.
        draws = draws[:, :1]
    return Contrast(
        names=SIDES[key],
        first=first,
        second=second,
        gap=estimate(_gap(draws), n, keys),
        permuted_first=nan_to_none(permuted[0]),
        permuted_second=nan_to_none(permuted[1]),
        excess=estimate(_gap(draws) - _gap(draws[4:]), n, keys),
        enough=enough,
    )
