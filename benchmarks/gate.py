"""What `compare` costs, and how often it is wrong, on real models' published results.

FOLDER holds mathcamps.csv, mmlupro.csv, evaltree_math.csv and cruxeval_of10.csv, each with the columns
question, group and one for each model, and replies_mathcamps.jsonl, with `last_line`, `gold` and `correct`.
Every run draws its bank afresh from a table, with replacement, and the truth is that of the whole table.
Under the scope `these`, the truth is that of the drawn bank. The baseline's answers are already saved, and
the judges never err.

The parts use the engine's order, steps, verdict and checks with no session, so that they can have many runs.
Only `played` goes through the whole engine.

    python -m benchmarks.gate FOLDER [PART ...] [--runs N] [--only TEXT] [--seed N]
"""

import argparse
import gc
import math
import tempfile
from pathlib import Path

import numpy as np

from harness import replay
from harness.replay import Bank, Grading, drawn, split_samples
from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.rules.final_answer import SHORTCUT_AUDITED
from livingarena.engine.stats.sampling import wilson

TRUTHS = {"equal": (0.0, "held"), "3 points worse": (DEFAULT_MARGIN, "regressed")}
PLAIN_LETTERS = 0.85 * (1 - SHORTCUT_AUDITED)
"""The share of multiple-choice replies that are assumed to end in a plain letter and are not audited."""
NIGHTS = 30


def share(count, total):
    return "{:.1%} ({:.1%} to {:.1%})".format(count / total, *wilson(count, total))


def print_row(name, outcomes, wanted):
    verdicts = np.array([outcome.verdict for outcome in outcomes])
    calls, checks, follow_up = np.array([(run.calls, run.checks, run.follow_up) for run in outcomes]).T
    wrong = int(np.sum((verdicts != wanted) & (verdicts != "inconclusive")))

    def nine_in_ten(spent):
        return np.sort(np.where(verdicts == wanted, spent, math.inf))[math.ceil(0.9 * len(spent)) - 1]

    print(
        f"{name:52}{len(calls):5} runs, {np.mean(verdicts == wanted):6.1%} right, {share(wrong, len(calls))} "
        f"wrong; mean calls {calls.mean():.0f} + {checks.mean():.0f} checks + {follow_up.mean():.0f} after; "
        f"nine in ten {nine_in_ten(calls):.0f}, with checks {nine_in_ten(calls + checks):.0f}, "
        f"in all {nine_in_ten(calls + checks + follow_up):.0f}",
        flush=True,
    )


class Tables:
    """The tables of one folder, and the banks that are drawn from them."""

    def __init__(self, folder, rng, only=""):
        self.only = only
        self.folder, self.rng, self.replies = folder, rng, folder / "replies_mathcamps.jsonl"
        self.free_text = Grading(replay.share_with_no_judge(self.replies))
        _, self.groups, table = replay.load(folder / "cruxeval_of10.csv")
        self.models = table.T[table.mean(0) > 1]

    def show(self, name, outcomes, wanted):
        """Prints a row, unless its name lacks the text `only`. The `outcomes` are then never worked out."""
        if self.only in name:
            print_row(name, list(outcomes), wanted)

    def own_samples(self, run, size, drop=0.0, scope="similar", evenly=False):
        """Returns a bank in which a CRUXEval model is compared with its own other samples.

        A worse candidate loses whole questions, which is hardest for a small bank, or single answers if
        `evenly`.
        """
        passes, rows = self.models[run % len(self.models)], self.rng.integers(len(self.groups), size=size)
        own = passes[rows]
        old, new = split_samples(own, self.rng)
        accuracy = (own if scope == "these" else passes).mean() / 10
        if evenly:
            lost = self.rng.random(new.shape) < drop / accuracy
        elif scope == "these":
            lost = (own.cumsum() - own < 10 * drop * size)[:, None]
        else:
            lost = self.rng.random((size, 1)) < drop / accuracy
        return Bank(self.groups[rows], old, new * ~lost)

    def other_models(self, table, drop, runs, earlier=0):
        """Yields banks for real pairs of models, each with the results of `earlier` other models."""
        _, groups, results = replay.load(self.folder / f"{table}.csv")
        # A path in a tree of skills counts as its top two levels.
        groups = np.array(["/".join(group.split("/")[:3]) for group in groups])
        pairs = list(replay.real_pairs(results, drop, self.rng))
        for run in self.rng.permutation(max(runs, len(pairs)))[:runs]:
            old, new, rows = pairs[run % len(pairs)]
            rows = self.rng.choice(rows, len(groups))
            others = self.rng.permutation(np.setdiff1d(np.arange(results.shape[1]), (old, new)))[:earlier]
            yield Bank(groups, results[:, old], results[:, new]).only(rows), results[rows][:, others].T


def small(tables, runs):
    """Banks of 200 and 500 CRUXEval questions."""
    for size, scope in ((200, "similar"), (200, "these"), (500, "similar")):
        for truth, drop, wanted, evenly in (
            ("equal", 0.0, "held", False),
            ("3 points worse", DEFAULT_MARGIN, "regressed", False),
            ("3 points worse, evenly", DEFAULT_MARGIN, "regressed", True),
        ):
            banks = (tables.own_samples(run, size, drop, scope, evenly) for run in range(runs))
            outcomes = (drawn(bank, tables.free_text, tables.rng, scope) for bank in banks)
            tables.show(f"CRUXEval, {size}, {scope}, {truth}", outcomes, wanted)


def large(tables, runs, earlier=0):
    """Whole tables, on which real pairs of models are compared."""
    for table, grading in (
        ("mathcamps", tables.free_text),
        ("mmlupro", Grading(PLAIN_LETTERS, PLAIN_LETTERS)),
    ):
        for truth, (drop, wanted) in TRUTHS.items():
            banks = tables.other_models(table, drop, runs, earlier)
            outcomes = (drawn(bank, grading, tables.rng, earlier=past) for bank, past in banks)
            tables.show(f"{table}, {earlier} earlier models, {truth}", outcomes, wanted)


def history(tables, runs):
    """The whole tables again, in sessions that hold four other models' results."""
    large(tables, runs, earlier=4)


def others(tables, runs):
    """Tables and sizes that no goal names."""
    rng = tables.rng
    for truth, (drop, wanted) in TRUTHS.items():
        kinds = {
            "EvalTree MATH": (bank for bank, _ in tables.other_models("evaltree_math", drop, runs)),
            "CRUXEval, 1,600": (tables.own_samples(run, 1600, drop) for run in range(runs)),
            "mathcamps, 500, steady models": (
                bank.only(slice(500)) for bank, _ in tables.other_models("mathcamps", drop, runs)
            ),
        }
        for name, banks in kinds.items():
            tables.show(f"{name}, {truth}", (drawn(bank, tables.free_text, rng) for bank in banks), wanted)


def checks(tables, runs):
    """What the checks of saved results cost, how often they err, and what hidden change they catch."""
    rng = tables.rng
    for size in (200, 500, 1600):
        outcomes = [
            drawn(tables.own_samples(run, size), tables.free_text, rng, follow_up=False)
            for run in range(runs)
        ]
        added = sum(run.checks for run in outcomes) / sum(run.calls for run in outcomes)
        alarms = share(sum(run.called_changed for run in outcomes), runs)
        print(f"{size} questions: checks add {added:.1%} to the calls; unchanged is called changed {alarms}")
        for points in (3, 5, 10, 15, 20, 30):
            # The saved answers and the candidate are this much worse than the baseline is now.
            outcomes = []
            for run in range(runs // 4):
                bank = tables.own_samples(run, size)
                if (accuracy := tables.models[run % len(tables.models)].mean() / 10) > points / 100:
                    kept = rng.random(size) >= points / 100 / accuracy
                    bank.baseline[:, 0] *= kept
                    bank = bank._replace(candidate=bank.candidate * kept[:, None])
                    outcomes.append(drawn(bank, tables.free_text, rng, follow_up=False))
            caught = np.mean([run.called_changed for run in outcomes])
            missed = np.mean([run.verdict == "held" and not run.called_changed for run in outcomes])
            print(
                f"  {points:2} points better unseen: caught {caught:.0%}, wrongly held {missed:.0%}",
                flush=True,
            )


def losses(tables, runs):
    """How much of "newly fails" is real, when 3% of 1,000 questions that the baseline knew are lost."""
    real = listed = truly = 0
    for run in range(runs):
        passes = tables.rng.choice(tables.models[run % len(tables.models)], 1000)
        if np.mean(known := passes >= 8) > 2 * DEFAULT_MARGIN:
            lost = known & (tables.rng.random(1000) < DEFAULT_MARGIN / known.mean())
            old, new = split_samples(passes, tables.rng)
            bank = Bank(np.full(1000, ""), old, new * ~lost[:, None])
            confirmed = list(drawn(bank, tables.free_text, tables.rng, everything=True).confirmed)
            real, listed, truly = real + lost[confirmed].sum(), listed + len(confirmed), truly + lost.sum()
    print(
        f"Of {listed:,} confirmed losses, {share(real, listed)} are real. "
        f"{real / truly:.0%} of real ones are found."
    )


def luck(tables, runs):
    """How many baselines raise five false alarms in a month, with one saved sample for all its nights."""
    rng = tables.rng
    for size in (200, 1600):
        alarms = []
        for run in range(runs):
            chances = rng.choice(tables.models[run % len(tables.models)], (size, 1)) / 10
            saved, verdicts = rng.random(size) < chances[:, 0], []
            for _ in range(NIGHTS):
                old, new = (rng.random((2, size, 5)) < chances).astype(int)
                old[:, 0] = saved
                verdicts.append(
                    drawn(Bank(np.full(size, ""), old, new), tables.free_text, rng, follow_up=False)[0]
                )
            alarms.append(verdicts.count("regressed"))
        print(
            f"{size} questions: {np.mean(alarms) / NIGHTS:.1%} of nights are false alarms, and "
            f"{share(sum(count >= 5 for count in alarms), runs)} of {runs} baselines raise five",
            flush=True,
        )


def played(tables, runs):
    """A few comparisons of each kind through the real engine. The mean calls include all that it asks."""
    replies = replay.right_replies(tables.replies)
    for truth, (drop, wanted) in TRUTHS.items():
        kinds = {
            f"CRUXEval, 200, {scope}": (
                [tables.own_samples(run, 200, drop, scope) for run in tables.rng.permutation(60)[:runs]],
                replies,
                scope,
            )
            for scope in ("similar", "these")
        }
        for table, lines in (("mathcamps", replies), ("mmlupro", None)):
            kinds[table] = (
                [bank for bank, _ in tables.other_models(table, drop, -(-runs // 5))],
                lines,
                "similar",
            )
        for name, (banks, lines, scope) in kinds.items():
            if tables.only not in name:
                continue
            with tempfile.TemporaryDirectory() as folder:
                found = [replay.played(bank, lines, Path(folder), n, scope) for n, bank in enumerate(banks)]
            print_row(f"{name}, {truth}, played", [outcome for outcome, _ in found], wanted)
            print(f"  Saving the baseline's answers took {np.mean([saved for _, saved in found]):.0f} calls.")


PARTS = {small: 1000, large: 300, history: 300, others: 300, checks: 400, losses: 120, luck: 120, played: 10}
"""Each part, and its usual number of runs for a row."""


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--runs", type=int, help="for each row")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the verdicts' rows with this text")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    gc.set_threshold(200_000)  # A run makes many tuples, and few cycles.
    for part in map(parts.__getitem__, options.parts or parts):
        print(part.__doc__)
        tables = Tables(options.folder, np.random.default_rng(options.seed), options.only)
        part(tables, options.runs or PARTS[part])


if __name__ == "__main__":
    main()
