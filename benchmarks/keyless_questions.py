"""Prints questions that the keyless game's two askers write, for a reader to say which are sound.

Each is the first of its match. The judge is simulated, so that only the asking takes time.

    python -m benchmarks.keyless_questions FOLDER [--games N]
"""

import argparse
from pathlib import Path

import livingarena
from livingarena.engine.config.presets import keyless_arena


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", type=int, default=15)
    options = parser.parse_args()
    arena = keyless_arena().changed(judges=["sim:judge"], games=options.games, rounds=1)
    for row in livingarena.run(arena, options.folder / "questions.db").rounds():
        print(f"{arena.label(row['asker'])}: {row['question']!r} {row['gold']!r}")


if __name__ == "__main__":
    main()
