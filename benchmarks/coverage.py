"""How often the 95% intervals hold the true rating, on simulated fields, and how long the standings take.

The truth is the Bradley-Terry rating under very many games (`harness.truth`). Each field has round robins
of 45 and 180 games, sampled from the players' traits without the engine, and `standings` rates them. Errors
are standard errors over fields. `benchmarks.efficiency` gives the coverage of adaptive sessions.

    python -m benchmarks.coverage [--quick]
"""

import argparse
import time

import numpy as np

from harness.fields import FIELDS, field_count, misordered, sampled_ledger, with_error
from harness.truth import true_ratings
from livingarena.engine.ratings.standings import standings


def covered(table, truth, rating):
    """Returns the share of players whose interval holds their true rating, among those that have one."""
    spans = {
        row.name: (getattr(row, f"{rating}_low"), getattr(row, f"{rating}_high")) for row in table.players
    }
    return np.mean([low <= truth[name] <= high for name, (low, high) in spans.items() if low is not None])


def scores(arena, truth, seed):
    table = standings(sampled_ledger(arena, seed))
    return [
        covered(table, truth, "strength"),
        covered(table, truth, "elo"),
        misordered({row.name: row.strength for row in table.players}, truth),
        misordered({row.name: row.elo for row in table.players}, truth),
    ]


def cpu_seconds(ledger, intervals):
    times = []
    for _ in range(3):
        start = time.process_time()
        standings(ledger, intervals=intervals)
        times.append(time.process_time() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="2 or 3 fields of each kind")
    parser.add_argument("--fields", type=int, default=100, help="of each kind that fits the model")
    options = parser.parse_args()
    print(f"{'':18}{'covered, %':>24}{'pairs misordered, %':>24}")
    print(f"{'simulated':12}{'games':>6}" + f"{'strength':>12}{'Elo':>12}" * 2)
    for kind, field in FIELDS.items():
        found = {1: [], 4: []}
        for seed in range(field_count(kind, 3 if options.quick else options.fields)):
            truth = true_ratings(field(seed), matches=2000)
            for games, rows in found.items():
                rows.append(scores(field(seed, games=games), truth, (seed, games)))
        for games, rows in found.items():
            cells = "".join(f"{with_error(column):>12}" for column in np.transpose(rows))
            print(f"{kind:12}{45 * games:6}{cells}", flush=True)

    print(f"\n{'players':>7}{'rounds':>8}{'full, s':>9}{'quick, s':>10}")
    for players, games in ((10, 4), (10, 40), (50, 1)):
        ledger = sampled_ledger(FIELDS["paper-like"](0, players, games=games))
        full, quick = cpu_seconds(ledger, True), cpu_seconds(ledger, False)
        print(f"{players:7}{len(ledger.rounds):8}{full:9.2f}{quick:10.3f}")


if __name__ == "__main__":
    main()
