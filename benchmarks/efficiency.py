"""What an adaptive run with default settings costs when it stops by itself, and how well it ranks.

The error is the share of pairs of players in the wrong order, against `harness.truth`. All players are
simulated, in ten-player fields from `harness.fields`.

Adaptive pairing plays each field through the engine, and is ranked by strength. The goal is the paper's
accuracy from a quarter of its calls, so the run is also ranked as it stood by then.

The paper's method is 180 games at the standard pace, ranked by Elo. One tournament's error is very noisy, so
each field's error and calls are means of 100 sampled without the engine. The first field of each kind also
plays one through the engine, as a check. Intervals are Student's over fields, at 95%.

    python -m benchmarks.efficiency [--quick] [--pace thrifty] [--fields 24] [--first-seed N] [KIND ...]
"""

import argparse
import itertools
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.coverage import covered
from harness.fields import BREAKING, FIELDS, field_count, misordered
from harness.truth import sample_rounds, true_ratings
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.ratings.elo import GameResult, elo, results
from livingarena.engine.ratings.standings import standings
from livingarena.engine.ratings.strength import strengths
from livingarena.engine.sessions.reader import Session
from livingarena.engine.stats.paired import student

FIRST_SEED = 7000
"""The seed of the first field. Nothing was tuned on these fields, so change it after any tuning on them."""
TOURNAMENTS = 100
GOAL = 0.25
"""The share of the paper's calls within which adaptive pairing should reach the paper's accuracy."""
LINE = "{:13}{:>6}{:>8}{:>8}{:>19}{:>19}{:>19}{:>22}{:>22}{:>21}".format


class Point(NamedTuple):
    calls: float
    error: float


class Trial(NamedTuple):
    paper_calls: float
    paper_error: float
    calls: int
    error: float
    error_at_goal: float
    coverage: float


def play(path, arena):
    run = Run(path, tournament, arena).start()
    run.result()
    assert not run.stopped, run.stopped


def sampled_paper(arena, truth):
    rng = np.random.default_rng(arena.seed)
    pairs, count = list(itertools.combinations(arena.players, 2)), TOURNAMENTS * arena.games
    nets, steps = np.zeros((len(pairs), count)), 0
    for at, pair in enumerate(pairs):
        for sign, roles in ((1, pair), (-1, pair[::-1])):
            for _, valid, _, net in sample_rounds(arena, *roles, count, rng):
                nets[at] += sign * net
                steps += count + valid.sum()
    scores = ((np.sign(nets) + 1) / 2).T.reshape(TOURNAMENTS, arena.games, -1).tolist()
    tables = (
        elo(
            GameResult(*pairs[at], repetition[at])
            for repetition in repetitions
            for at in rng.permutation(len(pairs))
        )
        for repetitions in scores
    )
    # Each question, and each answer to a valid one, goes to the whole panel.
    calls = steps * (1 + len(arena.judges)) / TOURNAMENTS
    return Point(calls, np.mean([misordered(table, truth) for table in tables]))


def played_paper(arena, truth, folder):
    play(folder / "paper.db", arena)
    with Session(folder / "paper.db") as session:
        return Point(session.spend().total.calls, misordered(elo(results(session.ledger())), truth))


def strength_error(ledger, truth):
    return misordered({name: strength.value for name, strength in strengths(ledger).items()}, truth)


def adaptive(arena, truth, paper, folder):
    play(folder / "adaptive.db", arena)
    with Session(folder / "adaptive.db") as session:
        ledger = session.ledger()
        calls = [seq for (seq,) in session.rows("SELECT seq FROM calls ORDER BY seq")]
    allowed = round(GOAL * paper.calls)
    at_goal = ledger.as_of(calls[allowed - 1]) if allowed < len(calls) else ledger
    return Trial(
        *paper,
        len(calls),
        strength_error(ledger, truth),
        strength_error(at_goal, truth),
        covered(standings(ledger), truth, "strength"),
    )


def measure(arena, settings, check):
    """Returns one field's adaptive trial and, if `check`, the paper's method played through the engine."""
    truth = true_ratings(arena, matches=2000)
    with tempfile.TemporaryDirectory() as folder:
        trial = adaptive(arena.changed(**settings), truth, sampled_paper(arena, truth), Path(folder))
        return trial, played_paper(arena, truth, Path(folder)) if check else None


def percent(shares, sign=""):
    mean = 100 * np.mean(shares)
    half = 100 * student(1.96, len(shares) - 1) * np.std(shares, ddof=1) / np.sqrt(len(shares))
    return f"{mean:{sign}.1f} ({mean - half:{sign}.1f}, {mean + half:{sign}.1f})"


def report(title, trials):
    paper_calls, paper_error, calls, error, error_at_goal, coverage = np.transpose(trials)
    spent = (f"{counts.mean():,.0f}" for counts in (calls, paper_calls))
    shares = map(percent, (calls / paper_calls, error, paper_error))
    gaps = (percent(errors - paper_error, "+") for errors in (error, error_at_goal))
    print(LINE(title, len(trials), *spent, *shares, *gaps, percent(coverage)), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(FIELDS))
    parser.add_argument("--quick", action="store_true", help="3 paper-like fields")
    parser.add_argument("--fields", type=int, default=24, help="of each kind that fits the model")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED, help="for other fields")
    parser.add_argument("--pace", choices=["standard", "thrifty"], help="of the adaptive runs")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(FIELDS):
        parser.error(f"no such kind of field: {', '.join(unknown)}")
    if options.fields < 2:
        parser.error("an interval takes at least 2 fields")
    kinds, fields = (["paper-like"], 3) if options.quick else (options.kinds or FIELDS, options.fields)
    settings = {"pairing": "adaptive"}
    if options.pace:
        settings["pace"] = options.pace

    costs = ("calls", "paper's", "% of paper's")
    errors = ("error, %", "paper's error, %", "difference", "at 1/4 of its calls")
    print(LINE("simulated", "fields", *costs, *errors, "covered, %"))
    trials, checks = {}, []
    for kind in kinds:
        trials[kind] = []
        # With the same seeds, kinds would share their players' traits, and could not be pooled.
        first = options.first_seed + 1000 * list(FIELDS).index(kind)
        for at in range(field_count(kind, fields)):
            trial, played = measure(FIELDS[kind](first + at), settings, check=at == 0)
            trials[kind].append(trial)
            if played:
                checks.append((*played, trial.paper_calls, trial.paper_error))
        report(kind, trials[kind])
    if breaking := [trial for kind in trials if kind in BREAKING for trial in trials[kind]]:
        report("all breaking", breaking)
    if len(trials) > 1:
        report("all", [trial for some in trials.values() for trial in some])
    calls, error, sampled_calls, sampled_error = np.mean(checks, axis=0)
    print(
        f"\nThe paper's method through the engine, mean of {len(checks)}: {calls:,.0f} calls and an error of "
        f"{error:.1%}. Sampled for the same fields: {sampled_calls:,.0f} and {sampled_error:.1%}."
    )


if __name__ == "__main__":
    main()
