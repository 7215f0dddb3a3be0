"""Plays the keyless game with one seed after another, counts its hits, and prints each round for labelling.

The sessions are kept in FOLDER, so a run that is stopped goes on, and more `--games` add to it.

    python -m benchmarks.keyless_games FOLDER [--games N]
"""

import argparse
from collections import Counter
from pathlib import Path

import livingarena
from livingarena.engine.config.presets import keyless_arena


def play(folder, seed):
    """Prints the rounds of one game, and returns the counts of their outcomes."""
    arena = keyless_arena().changed(seed=seed)
    rounds = list(livingarena.run(arena, folder / f"keyless-{seed}.db").rounds())
    for record in rounds:
        texts = " | ".join(repr(record[key]) for key in ("question", "gold", "response"))
        print(f"{seed} {arena.label(record['asker'])} {record['outcome']}: {texts}", flush=True)
    return Counter(record["outcome"] for record in rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", type=int, default=10)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    games = [play(options.folder, seed) for seed in range(options.games)]
    print(f"{sum(1 for game in games if game['hit'])} of {len(games)} games had a hit.")
    print(dict(sum(games, Counter())))


if __name__ == "__main__":
    main()
