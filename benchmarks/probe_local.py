"""A probe on real models: can it tell a model with the book open from the same model with it closed?

SmolLM3-3B asks and judges on the articles of XQuAD, one file each, and SmolLM2-1.7B-Instruct answers both
ways. The session is kept, so a run that is stopped goes on, and more `--games` add to it.

    python -m benchmarks.probe_local xquad.en.json FOLDER [--games N] [--rounds N] [--seed N]
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import livingarena
from livingarena.engine.config.presets import LOCAL_JUDGE

SMALL = {"provider": "local", "model": "HuggingFaceTB/SmolLM2-1.7B-Instruct"}


def write_articles(xquad, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for article in json.loads(xquad.read_text("utf-8"))["data"]:
        title = article["title"].replace("_", " ")
        paragraphs = (paragraph["context"] for paragraph in article["paragraphs"])
        (folder / f"{title}.md").write_text("\n\n".join((f"# {title}", *paragraphs)), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("xquad", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", type=int, default=7)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    write_articles(options.xquad, articles := options.folder / "articles")
    arena = {
        "askers": [LOCAL_JUDGE],
        "judges": [LOCAL_JUDGE],
        "answerers": ["open", "closed"],
        "models": {"open": SMALL, "closed": SMALL | {"open_book": False}},
        "subject": {"documents": articles},
        **{key: getattr(options, key) for key in ("games", "rounds", "seed")},
    }
    results = livingarena.run(arena, options.folder / "probe.db")
    rounds = list(results.rounds())
    quoted = sum(1 for row in rounds if row["source"])
    print(f"{len(rounds)} questions: {quoted} ({quoted / len(rounds):.0%}) passed the quote check")
    print(dict(Counter(row["outcome"] for row in rounds)))
    for row in results.standings().players:
        print(
            f"{row.name}: {row.correct} of {row.faced} ({row.accuracy_low:.0%} to {row.accuracy_high:.0%}), "
            f"ranks {row.rank_low} to {row.rank_high}"
        )


if __name__ == "__main__":
    main()
