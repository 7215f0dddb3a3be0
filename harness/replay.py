"""Real models' published results, replayed as a bank of questions and two models that answer it."""

import asyncio
import csv
import json
from collections import Counter
from dataclasses import dataclass, field, fields, replace
from functools import cache
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.compare.findings import confirmations, loss_status, losses, suspects, topic_trials
from livingarena.engine.compare.results import Item, Look
from livingarena.engine.compare.sampling import stratified
from livingarena.engine.compare.saved import ComparisonTerms, Design
from livingarena.engine.compare.steps import next_step
from livingarena.engine.config.arena import parse_arena
from livingarena.engine.operations.jobs import plan_comparison, plan_tournament
from livingarena.engine.play import drift
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import Reply
from livingarena.engine.rules.final_answer import SHORTCUT_AUDITED, is_gold
from livingarena.engine.sessions.reader import Session

_WORDS = ("wrong", "correct")
_SLIP = "Final answer: C"


class Bank(NamedTuple):
    """A bank of questions, with each one's group and the two models' results: 1 for right, 0 for wrong.

    A model has either one result for each question, which it gives every time, or a row of samples.
    """

    groups: np.ndarray
    baseline: np.ndarray
    candidate: np.ndarray

    def only(self, rows):
        return Bank(*(column[rows] for column in self))

    def result(self, model, row, repeat):
        results = self.baseline if model == "old" else self.candidate
        return results[row] if results.ndim == 1 else results[row, repeat % results.shape[1]]


class Grading(NamedTuple):
    """The shares of right and of wrong replies that need no judge. Every other reply takes two judges."""

    right: float
    wrong: float = 0.0

    def judged(self, results, rng):
        right = int(np.sum(results))
        return rng.binomial(right, 1 - self.right) + rng.binomial(len(results) - right, 1 - self.wrong)


class Outcome(NamedTuple):
    verdict: str
    calls: int
    """The number of calls that it took to reach the verdict."""
    checks: int = 0
    """The number of calls that checked the baseline's saved answers and grades."""
    follow_up: int = 0
    """The number of calls after the verdict, which tested lost questions and dimensions."""
    called_changed: bool = False
    confirmed: tuple[int, ...] = ()
    """The rows that were confirmed as lost."""


def load(path):
    """Reads a table of results, and returns the models' names, each question's group, and the results."""
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return header[2:], np.array([row[1] for row in rows]), np.array([row[2:] for row in rows], dtype=int)


def real_pairs(table, drop, rng):
    """Yields each pair of models within a point of `drop`, and the rows on which their gap is exactly that.

    A table with no such pair gives its nearest one.
    """
    scores = table.mean(0)
    distances = abs(scores[:, None] - scores - drop) + np.eye(len(scores))
    for old, new in np.argwhere((distances < 0.01) | (distances == distances.min())):
        excess = table[:, old] - table[:, new] - drop
        spare = rng.permutation(np.flatnonzero(np.sign(excess.sum()) * excess > 0.5))
        cut = np.abs(excess.sum() - np.r_[0, excess[spare].cumsum()]).argmin()
        yield old, new, np.setdiff1d(np.arange(len(table)), spare[:cut])


@cache
def right_replies(path):
    """Returns the last lines of real replies that are right, each with its gold answer."""
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    return [(row["last_line"], row["gold"]) for row in rows if row["correct"]]


@cache
def share_with_no_judge(path):
    replies = right_replies(path)
    return (1 - SHORTCUT_AUDITED) * np.mean([is_gold(f"Working.\n{line}", gold) for line, gold in replies])


def split_samples(passes, rng):
    """Shuffles each question's ten real samples, and splits them into five for each of two equal models."""
    samples = rng.permuted(np.arange(10) < passes[:, None], axis=1).astype(int)
    return samples[:, :5], samples[:, 5:]


@dataclass(frozen=True)
class _Remembered(PairedResults):
    """Paired results that cache each look, since a replay never changes a grade."""

    known: dict = field(default_factory=dict)

    def sight(self, look):
        self.known[look] = self.known.get(look) or super().sight(look)
        return self.known[look]


def with_looks(evidence):
    """Adds, to results whose answers are all known, the looks that a comparison would have taken."""
    evidence = _Remembered(**{one.name: getattr(evidence, one.name) for one in fields(evidence)})
    while step := next_step(evidence):
        evidence = replace(evidence, design=evidence.design + Design(looks=(step,)))
    return evidence


def staged_check(saved, fresh, first, way=0):
    """Returns whether the engine's test finds a change between these results, and the rows that it asks
    again.
    """
    asked = set()

    async def ask(rows):
        asked.update(rows)
        return (fresh - saved)[list(rows)].tolist()

    exposed = np.flatnonzero(saved == (way < 0)).tolist() if way else []
    return asyncio.run(drift.find_change(ask, range(len(saved)), first, way, exposed)), asked


def drawn(bank, grading, rng, scope="similar", earlier=(), everything=False, follow_up=True):
    """Simulates a comparison with the engine's own order, steps, verdict and checks, but no session or calls.

    The baseline's first sample is already saved, as are the `earlier` results. The judges never err.
    """
    terms, rows = ComparisonTerms("old", "new", DEFAULT_MARGIN, scope), rng.permutation(len(bank.groups))
    items = [Item(0, row, 1, 1, bank.groups[row], None, alone=True) for row in rows.tolist()]
    ids, first = [item.id for item in items], bank.result("old", rows, 0)

    def grades(results):
        return dict(zip(ids, map(_WORDS.__getitem__, results.tolist()), strict=True))

    samples, known = [(grades(first), {})], {}
    design = Design(tuple(stratified(items, samples[0][0], [grades(past[rows]) for past in earlier])))
    varies_at, is_random, judged_first = inf, bank.baseline.ndim > 1, 0

    def evidence():
        further = {"repeats": tuple(samples[1:]), "varies_at": varies_at, "repeatable": "both"}
        return _Remembered(terms, design, *samples[0], **further, known=known)

    def ask(needs):
        """Records the answers, and returns the calls that they take. A repeated reply shares its grade."""
        nonlocal varies_at, judged_first
        fresh = []
        for item, model, repeat in needs:
            samples.extend(({}, {}) for _ in range(repeat + 1 - len(samples)))
            result = bank.result(model, item.match, repeat)
            samples[repeat][model == "new"][item.id] = _WORDS[result]
            if result != bank.result(model, item.match, 0):
                varies_at = min(varies_at, repeat)
            if is_random or not repeat:
                fresh.append(result)
        judged_first += (judged := grading.judged(fresh, rng))
        return len(needs) + 2 * judged

    calls = 0
    while step := next_step(found := evidence()):
        if isinstance(step, Look):
            keyed, design = design.keyed, design + Design(looks=(step,))
            vars(design)["keyed"] = keyed
        else:
            calls += ask(step)

    rows, way = rng.permutation(rows), {"held": 1, "regressed": -1}.get(found.verdict, 0)
    saved, again = (bank.result("old", rows, repeat) for repeat in (0, 1))
    gross, asked = staged_check(saved, again, drift.QUICK_CHECK)
    if found.samples > 1:
        subtle, _ = staged_check(saved, again, len(rows), way)
    else:
        subtle, more = staged_check(saved, again, drift.answers_to_check(found.used), way)
        asked |= more
    checks = len(asked) + 2 * drift.grades_to_check(judged_first)
    checks += 2 * grading.judged(again[list(asked)], rng) if is_random else 0
    outcome = Outcome(found.verdict, calls, checks, called_changed=gross or subtle)
    if not follow_up:
        return outcome

    later = ask(found.missing(len(items))) if everything else 0
    later += ask(topic_trials(evidence()))
    topics = suspects(found := evidence())
    if topics:
        later += ask([need for need in found.missing(len(items)) if need.item.dimension in topics])
    while needs := confirmations(found := evidence(), topics, everything):
        later += ask(needs)
    confirmed = tuple(item.match for item in losses(found, topics) if loss_status(found, item) == "confirmed")
    return outcome._replace(follow_up=later, confirmed=confirmed)


class ReplayedSession:
    """A real session on a bank, whose models `old` and `new` replay the bank's results.

    `replies` are last lines of right replies, each with its gold answer. With none, it is multiple choice.
    """

    def __init__(self, bank, replies, folder, seed):
        self.path, self._bank, self._asked = folder / f"{seed}.db", bank, Counter()
        self._lines = Random(seed).choices(replies or [("Final answer: B", "B")], k=len(bank.groups))
        options = "" if replies else "wax|tin|oak"
        rows = [(f"Problem {at}", gold, bank.groups[at], options) for at, (_, gold) in enumerate(self._lines)]
        with (folder / "gold.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows((("question", "gold", "dimension", "choices"), *rows))
        names = ("old", "new", "judge-1", "judge-2", "judge-3")
        models = {name: {"provider": "sim", "model": name} for name in names}
        settings = {"answerers": ["old"], "judges": names[2:], "models": models, "seed": seed}
        self.baseline_calls = self.run(
            plan_tournament(parse_arena(settings | {"questions": folder / "gold.csv"}), self.path)
        )

    def run(self, plan):
        """Runs a plan with the replayed models, and returns the number of calls."""
        calls = Counter()
        run = plan.run().supply(
            lambda spec: _Replayed(spec.model, self._bank, self._lines, calls, self._asked)
        )
        run.start().result()
        return calls.total()


def played(bank, replies, folder, seed, scope="similar"):
    """Plays a comparison through the real engine. Returns its outcome, and the baseline's first calls."""
    replayed = ReplayedSession(bank, replies, folder, seed)
    spent = replayed.run(plan := plan_comparison(replayed.path, "old", "new", scope=scope))
    with Session(replayed.path) as session:
        assert session.spend().total.calls == replayed.baseline_calls + spent
    return Outcome(plan.result().verdict, spent), replayed.baseline_calls


class _Replayed:
    """A model that replays real results: as an answerer it is right where the real one was, and as a judge
    always.
    """

    def __init__(self, name, bank, lines, calls, asked):
        self.name, self.bank, self.lines, self.calls, self.asked = name, bank, lines, calls, asked

    async def prepare(self, on_progress):
        pass

    async def close(self):
        pass

    async def complete(self, request, on_text):
        self.calls[request.purpose] += 1
        if request.purpose == "answer":
            at = int(request.user.split()[1])
            is_right = self.bank.result(self.name, at, self.asked[self.name, at])
            self.asked[self.name, at] += 1
            # The first line makes a reply unlike any other, unless a steady model gives it again.
            take = self.asked[self.name, at] if self.bank.baseline.ndim > 1 else ""
            return Reply("complete", f"{self.name} {at} {take}\n{self.lines[at][0] if is_right else _SLIP}")
        right = not dict(read_blocks(request.user))["reply"].endswith(_SLIP)
        return Reply("complete", json.dumps({"explanation": "", "verdict": "CORRECT" if right else "WRONG"}))
