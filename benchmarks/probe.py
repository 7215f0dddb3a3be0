"""What a probe finds among ten topics, against even dealing, and whether its intervals hold the truth.

Simulated models play direct questions through the real engine. A skill of 2.6 misses about 10% of them, and a
weak spot of 2.6 makes that 50%. Errors are standard errors over runs.

    python -m benchmarks.probe [--quick] [--runs N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from harness.documents import TOPICS, write_topics
from harness.fields import with_error
from harness.probes import arena, failures_per_question, named_topics, play, true_accuracies

# Each case's skill, weak spot, questions asked, and number of answerers. Each answerer has its own weak
# topic.
HUNTS = {
    "misses 10%, and 50% there": (2.6, 2.6, 200, 1),
    "the same, 100 questions": (2.6, 2.6, 100, 1),
    "misses 10%, and 30% there": (2.6, 1.6, 200, 1),
    "misses 25%, and 65% there": (1.3, 2.05, 200, 1),
    "three answerers as the first": (2.6, 2.6, 300, 3),
    "no weak topic": (2.6, 0.0, 200, 1),
}
FIELDS = {"four equals": (2.0, 2.0, 2.0, 2.0), "four, close": (2.4, 2.1, 1.8, 1.5)}


def hunt(folder, seed, skill, weakness, questions, size):
    weak = {f"bot-{n}": TOPICS[(seed + 3 * n) % 10] for n in range(size)}
    answerers = {name: {"skill": skill, "weak_spots": {topic: weakness}} for name, topic in weak.items()}
    settings = arena(folder / "topics", answerers, questions, seed, kinds=["direct"])
    with tempfile.TemporaryDirectory() as place:
        probe, even = (play(settings, Path(place, f"{even}.db"), even) for even in (False, True))
        truth, named = set(weak.items()) if weakness else set(), named_topics(probe)
        found = (len(topics & truth) / size for topics in (named, named_topics(even)))
        return failures_per_question(probe), failures_per_question(even), *found, bool(named - truth)


def cover(folder, seed, skills):
    """Returns the shares of rank, accuracy and difference intervals that hold the truth.

    A rank's interval must hold every rank that equal answerers share.
    """
    answerers = {f"bot-{n}": {"skill": skill} for n, skill in enumerate(skills)}
    with tempfile.TemporaryDirectory() as place:
        settings = arena(folder / "topics", answerers, 160, seed, kinds=["direct"])
        results = play(settings, Path(place, "probe.db"))
        truth, rows = true_accuracies(results), results.standings().players
    ranks = [
        row.rank_low <= 1 + sum(1 for other in truth.values() if other > truth[row.name])
        and row.rank_high >= sum(1 for other in truth.values() if other >= truth[row.name])
        for row in rows
    ]
    accuracies = [row.accuracy_low <= truth[row.name] <= row.accuracy_high for row in rows]
    gaps = [
        row.difference_low <= truth[row.name] - truth[rows[0].name] <= row.difference_high for row in rows[1:]
    ]
    return np.mean(ranks), np.mean(accuracies), np.mean(gaps)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="4 runs of each")
    parser.add_argument("--runs", type=int, default=60)
    options = parser.parse_args()
    seeds = range(4 if options.quick else options.runs)
    with tempfile.TemporaryDirectory() as place:
        write_topics((folder := Path(place)) / "topics")
        print(f"{'':30}{'failures a question':>22}{'':7}{'topic named, %':>22}{'a false':>12}")
        print(
            f"{'simulated':30}{'probe':>11}{'even':>11}{'ratio':>7}{'probe':>11}{'even':>11}{'topic, %':>12}"
        )
        for name, case in HUNTS.items():
            probe, even, *named, false = np.transpose([hunt(folder, seed, *case) for seed in seeds])
            yields = f"{probe.mean():11.3f}{even.mean():11.3f}{probe.mean() / even.mean():7.2f}"
            shares = "".join(f"{with_error(column):>11}" for column in named)
            print(f"{name:30}{yields}{shares}{with_error(false):>12}", flush=True)
        print(f"\n{'intervals that hold, %':30}{'rank':>11}{'accuracy':>11}{'to leader':>11}")
        for name, skills in FIELDS.items():
            columns = np.transpose([cover(folder, seed, skills) for seed in seeds])
            print(f"{name:30}" + "".join(f"{with_error(column):>11}" for column in columns), flush=True)


if __name__ == "__main__":
    main()
