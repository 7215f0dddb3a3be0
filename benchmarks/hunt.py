"""How often a hunt names a fault that is planted in a retrieval bot, against even dealing.

The documents and the questions are XQuAD's, and the bot searches them for real. The asker and the judge are
scripted: the asker picks a question that a person wrote on its passage, and the judge looks for the gold
answer in the reply. Both methods play through the real engine, and get the same number of questions in all.

    python -m benchmarks.hunt DATA [--runs N] [--sound-runs N] [--only FAULT]
"""

import argparse
import re
import tempfile
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from unittest.mock import patch

import numpy as np

import livingarena
from harness import retrieval
from harness.xquad import ENDINGS, FOLDERS, Corpus
from livingarena.engine.analysis.hunts import RISK
from livingarena.engine.analysis.suspects import distinct_groups
from livingarena.engine.operations.jobs import plan_hunt, plan_tournament
from livingarena.engine.rules.dealing import Dealer
from livingarena.engine.rules.kind_dealing import KindDealer
from livingarena.engine.sessions.hunts import Observer
from livingarena.engine.sessions.reader import Session
from livingarena.engine.stats.sampling import chance_of_as_many

QUESTIONS, PROBE = 200, 40
"""Each method's questions in all, and how many of a hunt's go to the probe before it."""
LATER_PAGES = ("after a file's first page", "after a file's opening passage")


def faults(corpus, rng):
    """Each fault, with the words by which a finding may name it. Chance picks the folder and the file."""
    folder, file = rng.choice(FOLDERS), rng.choice(sorted(corpus.documents))
    ending = rng.choice(ENDINGS)
    shift = str.maketrans("0123456789", "1234567890")
    return {
        "a file type is not indexed": (
            retrieval.NotIndexed(lambda path: path.endswith(ending)),
            [f"{ending[1:].upper()} files"],
        ),
        "a folder is not indexed": (
            retrieval.NotIndexed(lambda path: path.startswith(folder)),
            [f"folder {folder}/"],
        ),
        "one file of 48 is not indexed": (retrieval.NotIndexed(file.__eq__), [file]),
        "only first pages are indexed": (retrieval.SomePages(lambda _, pages: pages[:1]), LATER_PAGES),
        "last pages are lost": (retrieval.SomePages(lambda _, pages: pages[:-1]), ["last passage"]),
        "files are cut at 2,000 characters": (
            retrieval.SomePages(lambda _, pages: ["\n".join(pages)[:2000]]),
            ["first 2,000 characters"],
        ),
        "a file type loses every other page": (
            retrieval.SomePages(lambda path, pages: pages[1::2] if path.endswith(ending) else pages),
            [f"{ending[1:].upper()} files"],
        ),
        "numbers are corrupted": (
            retrieval.Garbled(lambda text: text.translate(shift)),
            ["answer holds a number"],
        ),
        "years are off by one": (
            retrieval.Garbled(partial(re.sub, r"\b(1\d|20)\d\d\b", lambda year: str(int(year[0]) + 1))),
            ["holds a year"],
        ),
        "names are redacted": (
            retrieval.Garbled(partial(re.sub, r"\b[A-Z][a-z]+", "[name]")),
            ["is a name"],
        ),
        "Chinese is split at spaces": (retrieval.SplitAtSpaces(), ["in Chinese"]),
        "it never declines": (retrieval.NeverDeclines(), ["unanswerable"]),
        "typing errors are not tolerated": (retrieval.ExactWords(), ["typing errors"]),
    }


def probe(corpus, bot, seed, questions, path):
    scripted = {name: {"provider": "sim", "model": name} for name in ("asker", "judge")}
    arena = {
        "askers": ["asker"],
        "judges": ["judge"],
        "answerers": ["bot"],
        "models": scripted | {"bot": bot},
        "subject": {"documents": corpus.folder, "kinds": ["direct", "unanswerable", "reworded"]},
        "games": questions // 10,
        "seed": seed,
    }
    plan_tournament(livingarena.load_arena(arena), path).run().supply(corpus.open_model).start().result()


def hunted(corpus, bot, seed, path):
    """The names of the weaknesses that a hunt confirms, and the questions that it took with its probe."""
    probe(corpus, bot, seed, PROBE, path)
    plan = plan_hunt(path, "bot", {"bot": bot}, questions=QUESTIONS - PROBE)
    plan.run().supply(corpus.open_model).start().result()
    result = plan.result()
    return [weakness.name for weakness in result.weaknesses], PROBE + result.asked


def dealt_evenly(corpus, bot, seed, path):
    """The groups of questions, by name, that pass Fisher's exact test with Bonferroni's correction."""
    with patch.object(Dealer, "answered"), patch.object(KindDealer, "answered"):
        probe(corpus, bot, seed, QUESTIONS, path)
    with Session(path) as session:
        observations = Observer(session, ledger := session.ledger()).standing("bot")
    groups = distinct_groups(dict(enumerate(seen.features for seen in observations)))
    missed, stratum = np.array([seen.missed for seen in observations]), np.zeros(len(observations), int)
    return [
        group.name(ledger.subject)
        for group in groups
        if chance_of_as_many(missed, np.array([group in seen.features for seen in observations]), stratum)
        < RISK / len(groups)
    ]


def trial(corpus, name, seed):
    """For the hunt and then for even dealing: whether the fault is named, and how many other things are."""
    fault, words = faults(corpus, Random(seed)).get(name, (None, ()))
    bot = retrieval.Bot(corpus.documents, fault)

    def answer(question):
        return bot(question)

    with tempfile.TemporaryDirectory() as place:
        by_hunt, asked = hunted(corpus, answer, seed, Path(place, "hunt.db"))
        by_even = dealt_evenly(corpus, answer, seed, Path(place, "even.db"))
    row = [asked]
    for names in (by_hunt, by_even):
        right = [found for found in names if any(word in found for word in words)]
        row += [bool(right), len(names) > len(right)]
    return row, by_hunt


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder that has xquad/xquad.en.json and xquad.zh.json")
    parser.add_argument("--runs", type=int, default=5, help="for each fault")
    parser.add_argument("--sound-runs", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="some words of a fault; also prints each hunt's findings")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        corpus, planted = Corpus(options.data, Path(place)), []
        print(f"{'scripted asker and judge':36}{'':6}{'the fault is named':>20}{'something else is':>20}")
        print(f"{'':36}{'runs':>6}{'hunt':>10}{'even':>10}{'hunt':>10}{'even':>10}{'median questions':>18}")
        for name in (*faults(corpus, Random(0)), "sound"):
            runs = options.sound_runs if name == "sound" else options.runs
            if options.only in name and runs:
                seeds = range(options.first_seed, options.first_seed + runs)
                rows, names = zip(*(trial(corpus, name, seed) for seed in seeds), strict=True)
                planted += rows if name != "sound" else ()
                show(name, rows)
                if options.only:
                    print(*names, sep="\n")
        if planted:
            show("all faults", planted)


def show(name, rows):
    asked, by_hunt, else_by_hunt, by_even, else_by_even = np.transpose(rows)
    counts = "".join(f"{column.sum():10}" for column in (by_hunt, by_even, else_by_hunt, else_by_even))
    print(f"{name:36}{len(rows):6}{counts}{median(asked):18.0f}", flush=True)


if __name__ == "__main__":
    main()
