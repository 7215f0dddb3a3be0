"""How often `compare` is right, and what it costs, through the real engine with simulated models.

    python -m benchmarks.compare [--quick | --batches N] [--drawn] [--workers N]

Each field is a paper-size tournament (10 players, 3,600 rounds) from its own seed. Players become baselines
as they are: the four whose true accuracy is nearest 88%, and the most and the least accurate. A candidate
is the baseline's twin, with its skill set so that its true accuracy on the usable questions is lower by a
given amount. Every comparison starts from a fresh copy of the session, and all its calls are counted.

In the rough fields, each answerer has its own difficulty with each question and with each asker, some
answers are refused or never end, and askers press hard on any weak spot. There, "other weak spots" is a
candidate that has none of the baseline's weak spots and is exactly the margin worse, so `held` is an error
that questions aimed at the baseline invite.

A played comparison takes seconds, so paper-like fields also give many drawn ones, which alone have the best
and the worst baselines. They use the same questions, order and verdict code, but each answer is drawn from
the model's true chance, with one sample of each. Calls are counted as if no grader erred: one for the gold
answer to the letter, unless it is audited, and three for any other. Each is counted at several shares of
verbatim replies.

Intervals are at 95%, from resamples of whole fields. That of a share is no narrower than Wilson's.
"""

import argparse
import math
import shutil
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from harness.paper_like import paper_like_arena
from harness.replay import with_looks
from harness.truth import profile
from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.compare.history import sides
from livingarena.engine.compare.questions import choose_questions
from livingarena.engine.compare.sampling import stratified
from livingarena.engine.compare.saved import ComparisonTerms, Design
from livingarena.engine.config.files import arena_toml
from livingarena.engine.config.traits import Traits
from livingarena.engine.operations.jobs import plan_comparison
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.providers.sim.answerer import chance_of_correct
from livingarena.engine.providers.sim.chance import stream
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.providers.sim.questions import read_question
from livingarena.engine.rules.facts import QuestionAsked
from livingarena.engine.rules.final_answer import SHORTCUT_AUDITED
from livingarena.engine.sessions.reader import Session
from livingarena.engine.stats.sampling import wilson

FIRST_SEED = 20_000
"""The seed of the first field. Nothing was tuned on these fields, so change it after any tuning on them."""
VERBATIM = (Traits().verbatim, 0.3, 0.87)
"""The shares of right replies that match the gold answer exactly: the default, and real models' extremes."""
DRAWS = 25
ROUGH = {
    "quirks": 1.0,
    "rivalry": 0.7,
    "refusal": 0.005,
    "runaway": 0.005,
    "adaptation": 0.8,
    "targeting": 0.9,
    "pressing": 1.0,
}
CANDIDATES = {
    "5 points worse": (0.05, "regressed", 2800),
    "identical": (0.0, "held", 8000),
    "other weak spots": (0.03, "regressed", 8000),
}
"""For each candidate: its true drop, the right verdict, and the calls within which that should come."""


class Row(NamedTuple):
    method: str
    verbatim: float
    field: str
    baseline: str
    candidate: str


class Outcome(NamedTuple):
    row: Row
    seed: int
    accuracy: float
    verdict: str
    calls: int


def accuracy(model, puzzles):
    answered = 1 - model.traits.refusal - model.traits.runaway
    return answered * fmean(chance_of_correct(model, puzzle) for puzzle in puzzles)


def twin(baseline, puzzles, drop, **changes):
    """Returns the traits of a checkpoint whose true accuracy is lower than the baseline's by `drop`."""
    traits = baseline.traits.model_copy(update={"twin": baseline.name, **changes})
    if not drop:
        return traits
    model, goal = Profile("candidate", traits), accuracy(baseline, puzzles) - drop
    low, high = baseline.skill - 4, baseline.skill + 2
    for _ in range(11):
        model.skill = (low + high) / 2
        low, high = (model.skill, high) if accuracy(model, puzzles) < goal else (low, model.skill)
    return traits.model_copy(update={"skill": (low + high) / 2})


def run_comparison(source, arena, baseline, traits):
    """Plays one comparison through the engine. Returns its share of verbatim replies, verdict and calls."""
    path, config = source.with_name("copy.db"), source.with_name("candidate.toml")
    shutil.copy(source, path)
    table = {"provider": "sim", "model": "candidate", "traits": traits}
    config.write_text(arena_toml(arena.changed(models=arena.models | {"candidate": table})), encoding="utf-8")
    with Session(path) as session:
        before = session.spend().total.calls
    plan = plan_comparison(path, baseline, "candidate", config)
    run = plan.run().start()
    run.result()
    assert not run.stopped, run.stopped
    with Session(path) as session:
        return [(traits.verbatim, plan.result().verdict, session.spend().total.calls - before)]


def draw_comparisons(source, arena, baseline, traits):
    terms = ComparisonTerms(baseline, "candidate", DEFAULT_MARGIN)
    table = {"provider": "sim", "model": "candidate"}
    with Session(source) as session:
        ledger, known = session.ledger(), arena.changed(models=arena.models | {"candidate": table})
        items = choose_questions(ledger, sides(known, terms), arena.seed)
        texts = {(asked.key, asked.attempt): asked.question for asked in session.facts(QuestionAsked)}
    keys = [item.id for item in items]
    saved = {id for id in keys if ledger.match(id.key).answerer == baseline}
    chances = [
        [chance_of_correct(model, read_question(texts[key])) for key in keys]
        for model in (profile(arena, baseline), Profile("candidate", traits))
    ]
    rng = stream(arena.seed, baseline, traits.skill)
    for _ in range(DRAWS):
        drawn = [
            ["correct" if rng.random() < chance else "wrong" for chance in of_model] for of_model in chances
        ]
        old, new = (dict(zip(keys, grades, strict=True)) for grades in drawn)
        order = stratified(items, {id: old[id] for id in saved})
        evidence = with_looks(PairedResults(terms, Design(tuple(order)), old, new))
        asked = [item.id for item in order[: evidence.used]]
        paid = [old[id] for id in asked if id not in saved] + [new[id] for id in asked]
        wordings = [rng.random() for grade in paid if grade == "correct"]
        for verbatim in VERBATIM:
            yield (
                verbatim,
                evidence.verdict,
                3 * len(paid) - 2 * sum(1 for draw in wordings if draw < verbatim * (1 - SHORTCUT_AUDITED)),
            )


def field(seed, rough, play):
    arena = paper_like_arena(seed, traits=ROUGH if rough else None)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "field.db")
        run = Run(path, tournament, arena).start()
        run.result()
        assert not run.stopped, run.stopped
        with Session(path) as session:
            valid = [
                (scored, read_question(texts.question.question))
                for scored, texts in session.listed(session.ledger())
                if scored.outcome != "self_harm"
            ]
        puzzles = {
            name: [puzzle for scored, puzzle in valid if name not in (scored.asker, scored.answerer)]
            for name in arena.players
        }
        truth = {name: accuracy(profile(arena, name), puzzles[name]) for name in arena.players}
        middling = sorted(truth, key=lambda name: abs(truth[name] - 0.88))[:4]
        baselines = [("near 88%", name) for name in middling]
        if not rough:
            baselines += [("best", max(truth, key=truth.get)), ("worst", min(truth, key=truth.get))]
        for kind, name in baselines:
            methods = {} if rough else {"drawn": draw_comparisons}
            if play and kind == "near 88%":
                methods["played"] = run_comparison
            for candidate, (drop, _, _) in CANDIDATES.items():
                changes = {"weak_spots": {}} if candidate == "other weak spots" else {}
                if changes and not rough:
                    continue
                traits = twin(profile(arena, name), puzzles[name], drop, **changes)
                for method, comparisons in methods.items():
                    for verbatim, verdict, calls in comparisons(path, arena, name, traits):
                        row = Row(method, verbatim, "rough" if rough else "paper-like", kind, candidate)
                        yield Outcome(row, seed, truth[name], verdict, calls)


def batch(number, play):
    """Returns the outcomes of three paper-like fields and, if comparisons are played, of a rough one."""
    fields = (field(FIRST_SEED + 4 * number + at, at == 3, play) for at in range(4 if play else 3))
    return list(chain.from_iterable(fields))


def resamples(seeds):
    """Returns 1,000 bootstrap resamples of positions in `seeds`, each made of whole fields.

    The comparisons of one field share its questions, so they are drawn together.
    """
    fields = [np.flatnonzero(np.equal(seeds, seed)) for seed in sorted(set(seeds))]
    picks = np.random.default_rng(0).integers(len(fields), size=(1000, len(fields)))
    return [np.concatenate([fields[at] for at in pick]) for pick in picks]


def interval(figure, values, samples):
    return np.percentile([figure(values[at]) for at in samples], [2.5, 97.5], method="nearest")


def share(flags, samples):
    low, high = zip(wilson(flags.sum(), len(flags)), interval(np.mean, flags, samples), strict=True)
    return f"{flags.mean():6.1%} ({100 * min(low):.0f}-{100 * max(high):.0f})"


def nine_in_ten(needed):
    """Returns the fewest calls within which nine runs in ten are right, or infinity if so many never are."""
    return np.sort(needed)[math.ceil(len(needed) * 9 / 10) - 1]


def print_table(outcomes):
    rows = defaultdict(list)
    for row, *outcome in outcomes:
        rows[row].append(outcome)
    line = "{:8}{:10}{:11}{:16}{:18}{:>5}{:>7}  {:17}{:17}{:17}{:>7}  {}".format
    setting = ("Method", "Verbatim", "Field", "Baseline", "Candidate", "Runs", "Limit")
    print(line(*setting, "Right in limit", "Right", "Wrong", "Median", "Calls for nine in ten"))
    for row in sorted(rows):
        _, wanted, limit = CANDIDATES[row.candidate]
        seeds, truths, verdicts, calls = map(np.array, zip(*rows[row], strict=True))
        samples, right = resamples(seeds), verdicts == wanted
        flags = (right & (calls <= limit), right, ~right & (verdicts != "inconclusive"))
        needed = np.where(right, calls, math.inf)
        low, high = interval(nine_in_ten, needed, samples)
        names = (row.method, f"{row.verbatim:.0%}", row.field, f"{row.baseline} ({truths.mean():.0%})")
        shares = (share(flag, samples) for flag in flags)
        costs = (f"{np.median(calls):.0f}", f"{nine_in_ten(needed):.0f} ({low:.0f}-{high:.0f})")
        print(line(*names, row.candidate, len(calls), limit, *shares, *costs))
    print("All models are simulated.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="one paper-like field")
    parser.add_argument("--batches", type=int, default=4, help="of four fields, a few minutes each")
    parser.add_argument("--drawn", action="store_true", help="only the drawn comparisons")
    parser.add_argument("--workers", type=int, help="processes; one for each core by default")
    options = parser.parse_args()
    play = not options.drawn
    if options.quick:
        parts = [field(FIRST_SEED, False, play)]
    else:
        with ProcessPoolExecutor(options.workers) as pool:
            parts = list(pool.map(partial(batch, play=play), range(options.batches)))
    print_table(chain.from_iterable(parts))


if __name__ == "__main__":
    main()
