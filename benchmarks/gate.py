"""What `compare` costs, and how often it is wrong, on real models' published results.

FOLDER holds mathcamps.csv and cruxeval_of10.csv, each with the columns question, group and one for each
model, and replies_mathcamps.jsonl, with `last_line`, `gold` and `correct`. The baseline's answers are already
saved. A right answer ends on a real reply's last line, drawn at random, so that as many need a judge as
really would. The three judges never err.

Played rows go through the real engine. Drawn rows use its order and its verdict code alone, and so can be
many. A small bank is a random part of the table, and the truth stays that of the whole table.

    python -m benchmarks.gate FOLDER [--runs N] [--played N] [--seed N]
"""

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np

from harness.replay import Bank, drawn, load, played, real_pairs, right_replies, share_with_no_judge
from livingarena.engine.stats.sampling import wilson

LIMIT = 2000
TRUTHS = {"3 points worse": (0.03, "regressed"), "equal": (0.0, "held")}


def show(name, outcomes, wanted):
    verdicts, calls, *saved = map(np.array, zip(*outcomes, strict=True))
    needed = np.sort(np.where(verdicts == wanted, calls, math.inf))
    wrong = int(np.sum((verdicts != wanted) & (verdicts != "inconclusive")))
    errors = "{:.1%} ({:.1%} to {:.1%})".format(wrong / len(calls), *wilson(wrong, len(calls)))
    shares = f"{np.mean(needed <= LIMIT):10.1%}{np.mean(verdicts == wanted):8.1%}  {errors:24}"
    costs = f"{calls.mean():6.0f}{needed[math.ceil(0.9 * len(calls)) - 1]:12.0f}"
    print(
        f"{name:42}{len(calls):6}{shares}{costs}" + "".join(f"{each.mean():10.0f}" for each in saved),
        flush=True,
    )


def own_samples(groups, table, rng):
    """Each model against itself: two of its ten samples of each question."""
    for passes in table.T:
        first = (rng.random(len(passes)) < passes / 10).astype(int)
        yield Bank(groups, first, (rng.random(len(passes)) < (passes - first) / 9).astype(int))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=12, help="drawn, for each pair of models")
    parser.add_argument("--played", type=int, default=1000, help="the most pairs that go through the engine")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, replies = np.random.default_rng(options.seed), options.folder / "replies_mathcamps.jsonl"
    unjudged, runs = share_with_no_judge(replies), range(options.runs)
    print(f"{unjudged:.1%} of right replies need no judge.")
    shares = f"{f'in {LIMIT}':>10}{'right':>8}  {'wrong':24}"
    print(f"{'':42}{'runs':>6}{shares}{'calls':>6}{'9 in 10':>12}{'baseline':>10}")
    _, groups, table = load(options.folder / "mathcamps.csv")
    for truth, (drop, wanted) in TRUTHS.items():
        banks = list(real_pairs(groups, table, drop, rng))
        with tempfile.TemporaryDirectory() as folder:
            some = enumerate(rng.permutation(len(banks))[: options.played])
            if outcomes := [played(banks[at], right_replies(replies), Path(folder), n) for n, at in some]:
                show(f"MathCAMPS, {truth}, played", outcomes, wanted)
        forms = {
            "drawn": lambda bank: bank,
            "no dimensions": lambda bank: bank._replace(groups=np.full(len(bank.groups), "")),
            **{
                f"bank of {n}": lambda bank, n=n: bank.only(rng.permutation(len(bank.groups))[:n])
                for n in (2500, 500)
            },
        }
        for form, make in forms.items():
            show(
                f"MathCAMPS, {truth}, {form}",
                [drawn(make(each), unjudged, rng) for each in banks for _ in runs],
                wanted,
            )
    _, groups, table = load(options.folder / "cruxeval_of10.csv")
    banks = [bank for _ in runs for bank in own_samples(groups, table, rng)]
    show("CRUXEval, its own other samples", [drawn(each, unjudged, rng) for each in banks], "held")


if __name__ == "__main__":
    main()
