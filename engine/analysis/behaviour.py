"""Whether askers adapt. It reads what was played, since that is what the askers were told.

An earlier hit selects weak opponents and weak dimensions, so every figure here looks like strategy even for
an asker that never adapts. Each is therefore counted again with hits and correct answers permuted within
asker, answerer and dimension, and an effect is claimed only from the excess.

A repeat is no case of its own, but it stays in the history of the rounds that follow it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from livingarena.engine.analysis.arrays import CORRECT, HIT, UNPLAYED, RoundArrays, estimate, side_of_zero
from livingarena.engine.analysis.records import Contrast
from livingarena.engine.analysis.stats import ENOUGH, FAMILY_RISK, Array, known, ratio

PERMUTATIONS = 499
ENOUGH_MATCHES = 5
SIDES = {
    "exploit_after_hit": ("after_hit", "after_correct"),
    "sustained_probing": ("after_first_hit", "until_first_hit"),
    "bonus_targeting": ("hit_earlier", "never_hit"),
    "bonus_against_habit": ("bonus_share", "usual_share"),
    "bonus_payoff": ("in_hit_dimension", "elsewhere"),
}
ONE_SIDED = ("sustained_probing", "bonus_payoff")
"""An asker that stays until it fails leaves runs of hits with a failure last. Permuting moves the failure
forward, which makes these excesses negative though the chance of a hit never changed."""


@dataclass(frozen=True, slots=True)
class _Tally:
    """One analysis of some matches. Its four counts are the first rate's k and n, then the second's."""

    observed: Array
    """[count, match]"""
    expected: Array
    """[count, match], the mean over permutations."""
    totals: Array
    """[count, arrangement]: as played, then each permutation."""
    rounds: Array
    """[count, match, round]: the rounds behind each count."""


def behaviour(rated: RoundArrays) -> dict[str, Contrast]:
    """Each analysis in `SIDES`, pooled, with each asker's inside it."""
    rows = {name: np.flatnonzero(rated.asker == index) for index, name in enumerate(rated.players)}
    tables = {name: rated.only(each) for name, each in rows.items() if len(each)}
    tallies = {name: _tallies(table, rated.players.index(name)) for name, table in tables.items()}
    order = np.argsort(np.concatenate([*rows.values(), np.zeros(0, dtype=int)]))
    parts = list(tallies.values()) or [_tallies(rated, 0)]
    pooled = _tested([(key, rated, _pool([each[key] for each in parts], order)) for key in SIDES])
    askers = iter(_tested([(key, tables[name], tallies[name][key]) for key in SIDES for name in tables]))
    return {
        key: replace(contrast, by_asker={name: next(askers) for name in tables})
        for key, contrast in zip(SIDES, pooled, strict=True)
    }


def _arrangements(table: RoundArrays, random: np.random.Generator) -> Array:
    """Hits, by match, round and arrangement. The first arrangement is as played."""
    hit = (table.played == HIT).ravel()
    hits = np.repeat(hit[:, None], PERMUTATIONS + 1, axis=1)
    cases = (table.played >= CORRECT) & table.fresh
    strata = np.where(cases, table.answerer[:, None] * 8 + table.dimension + 1, -1).ravel()
    for stratum in np.unique(strata[hit & cases.ravel()]):
        places = np.flatnonzero(strata == stratum)
        if len(places) > 1:
            hits[places, 1:] = random.permuted(hits[places, 1:], axis=0)
    return hits.reshape(*table.played.shape, PERMUTATIONS + 1)


def _tallies(table: RoundArrays, asker: int) -> dict[str, _Tally]:
    hits = _arrangements(table, table.resampler.random(1, asker))
    tallies = {}
    for key, (rounds, counts) in zip(SIDES, _counts(table, hits), strict=True):
        tallies[key] = _Tally(
            np.array([each[:, 0] for each in counts], dtype=float),
            np.array([each[:, 1:].mean(1) for each in counts]),
            np.array([each.sum(0, dtype=float) for each in counts]),
            np.array([each[..., 0] for each in rounds]),
        )
    return tallies


def _counts(table: RoundArrays, hits: Array) -> Iterator[tuple[Sequence[Array], Sequence[Array]]]:
    """For each analysis of one asker's matches: the rounds behind its four counts, and the counts."""
    dimension, every = table.dimension, np.arange(len(hits))
    valid = table.played >= CORRECT
    regular = valid & ~table.bonus
    # A match that is not over may yet attack any dimension.
    over = (table.played[:, -1] != UNPLAYED) & table.bonus.any() & table.fresh[:, table.bonus].all(1)
    bonus = valid & table.bonus & over[:, None]
    in_dimension = dimension[..., None] == np.arange(len(table.subject.names))

    seen = np.zeros((len(hits), len(table.subject.names), hits.shape[2]), dtype=bool)
    found = seen
    after = np.zeros_like(hits)
    for number in range(hits.shape[1]):
        if table.bonus[number] and found is seen:
            found = seen.copy()
        after[:, number] = seen[every, dimension[:, number]]
        seen[every, dimension[:, number]] |= hits[:, number]
    aimed = found[every[:, None], dimension]

    def total(mask: Array) -> Array:
        counts: Array = mask.sum(1, dtype=np.uint8)
        return counts

    def split(yes: Array, first: Array, among: Array) -> tuple[list[Array], list[Array]]:
        sides = among[..., None] & first, among[..., None] & ~first
        rounds = [each for side in sides for each in (side & yes, side)]
        return rounds, [total(each) for each in rounds]

    follows = regular & np.roll(regular, 1, axis=1) & table.fresh
    follows[:, 0] = False
    yield split((dimension == np.roll(dimension, 1, axis=1))[..., None], np.roll(hits, 1, axis=1), follows)
    yield split(hits, after, valid & table.fresh)

    payoff = split(hits, aimed, bonus)
    attacked = (in_dimension & bonus[..., None]).any(1)
    yield (
        payoff[0],
        split(attacked[..., None], found, np.repeat(over[:, None], len(table.subject.names), 1))[1],
    )

    habitual = regular & table.fresh
    usual = in_dimension[habitual].sum(0) / max(1, habitual.sum())
    asked = bonus[..., None] & found.any(1, keepdims=True)
    size = total(asked)
    habit = size * (found * usual[:, None]).sum(1)
    on_target = payoff[0][1]
    yield (on_target, asked, on_target, asked), (payoff[1][1], size, habit, size)
    yield payoff


def _pool(tallies: Sequence[_Tally], order: Array) -> _Tally:
    return _Tally(
        np.concatenate([each.observed for each in tallies], axis=1)[:, order],
        np.concatenate([each.expected for each in tallies], axis=1)[:, order],
        np.sum([each.totals for each in tallies], axis=0),
        np.concatenate([each.rounds for each in tallies], axis=1)[:, order],
    )


def _gap(counts: Array) -> Array:
    gap: Array = ratio(counts[0], counts[1]) - ratio(counts[2], counts[3])
    return gap


def _tested(family: Sequence[tuple[str, RoundArrays, _Tally]]) -> list[Contrast]:
    """Westfall and Young's test: each excess must beat the largest that permuting gives the whole family."""
    contrasts = [_contrast(*each) for each in family]
    scores = np.zeros((len(family), PERMUTATIONS + 1))
    for score, contrast, (key, _, tally) in zip(scores, contrasts, family, strict=True):
        if contrast.enough and (spread := np.nanstd(gaps := _gap(tally.totals))) > 1e-12:
            score[:] = np.nan_to_num((gaps - np.nanmean(gaps)) / spread).clip(0 if key in ONE_SIDED else None)
    largest = np.abs(scores).max(0, initial=0)
    for number, score in enumerate(scores[:, 0]):
        beyond = np.mean(largest >= abs(score) - 1e-9) <= FAMILY_RISK
        # The interval must agree, as it allows for rounds of one match being alike.
        if beyond and score and side_of_zero(contrasts[number].excess) == np.sign(score):
            contrasts[number] = replace(contrasts[number], effect="above" if score > 0 else "below")
    return contrasts


def _contrast(key: str, table: RoundArrays, tally: _Tally) -> Contrast:
    observed, rounds = tally.observed, tally.rounds
    draws = table.resampler.totals(*observed, *tally.expected)
    sizes = int(draws[1, 0]), int(draws[3, 0])
    first = table.share(observed[0], observed[1], table.behind(rounds[1], rounds[0]))
    second_rounds = table.behind(rounds[3], rounds[2])
    if key == "bonus_against_habit":
        # A mean of shares, with no count of its own.
        second, n = estimate(ratio(draws[2], draws[3]), sizes[1], second_rounds), sizes[0]
    else:
        second, n = table.share(observed[2], observed[3], second_rounds), sum(sizes)
    behind = table.behind(rounds[1] | rounds[3], rounds[1])
    permuted = ratio(draws[4::2, 0], draws[5::2, 0])
    enough = min(sizes) >= ENOUGH and int(np.count_nonzero(observed[1])) >= ENOUGH_MATCHES
    if not enough:
        # Resamples of so few cases would give an interval that is far too narrow.
        draws = draws[:, :1]
    return Contrast(
        SIDES[key],
        first,
        second,
        estimate(_gap(draws), n, behind),
        known(permuted[0]),
        known(permuted[1]),
        estimate(_gap(draws) - _gap(draws[4:]), n, behind),
        enough,
    )
