"""Real models' published results, replayed as a bank of questions and two models that answer it."""

import csv
import json
from collections import Counter
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.compare.evidence import ComparisonTerms, Design, PairedResults
from livingarena.engine.compare.looks import plan_looks
from livingarena.engine.compare.results import Item
from livingarena.engine.compare.sampling import stratified
from livingarena.engine.config.arena import parse_arena
from livingarena.engine.operations.jobs import plan_comparison, plan_tournament
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import Reply
from livingarena.engine.rules.final_answer import SHORTCUT_AUDITED, is_gold
from livingarena.engine.sessions.reader import Session

_WORDS = ("wrong", "correct")


class Bank(NamedTuple):
    """For each question: its group, and 1 where each model is right."""

    groups: np.ndarray
    baseline: np.ndarray
    candidate: np.ndarray

    def only(self, rows):
        return Bank(*(each[rows] for each in self))


def load(path):
    """The models' names, each question's group, and a table of question by model."""
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return header[2:], np.array([row[1] for row in rows]), np.array([row[2:] for row in rows], dtype=int)


def real_pairs(groups, table, drop, rng):
    """Each pair of models within a point of `drop`, less the few questions that make the gap just that."""
    scores = table.mean(0)
    for old, new in np.argwhere(
        (abs(scores[:, None] - scores - drop) < 0.01) & ~np.eye(len(scores), dtype=bool)
    ):
        excess = table[:, old] - table[:, new] - drop
        spare = rng.permutation(np.flatnonzero(np.sign(excess.sum()) * excess > 0.5))
        cut = np.abs(excess.sum() - np.r_[0, excess[spare].cumsum()]).argmin()
        yield Bank(groups, table[:, old], table[:, new]).only(
            np.setdiff1d(np.arange(len(table)), spare[:cut])
        )


@cache
def right_replies(path):
    """The last lines of real replies that are right, each with its gold answer."""
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    return [(row["last_line"], row["gold"]) for row in rows if row["correct"]]


@cache
def share_with_no_judge(path):
    replies = right_replies(path)
    return (1 - SHORTCUT_AUDITED) * np.mean([is_gold(f"Working.\n{line}", gold) for line, gold in replies])


def drawn(bank, unjudged, rng):
    """The verdict and the calls, by the real order and verdict code, with no engine. Two judges grade."""
    rows = rng.permutation(len(bank.groups)).tolist()
    items = [Item(0, row, 1, 1, bank.groups[row], None, alone=True) for row in rows]
    old, new = ({item.id: _WORDS[side[item.match]] for item in items} for side in bank[1:])
    items, cost = stratified(items, old)
    design = Design(tuple(items), _looks(len(items), round(cost, 2)))
    evidence = PairedResults(ComparisonTerms("old", "new", DEFAULT_MARGIN), design, old, new)
    right = sum(bank.candidate[item.match] for item in items[: evidence.used])
    return evidence.verdict, 3 * evidence.used - 2 * rng.binomial(right, unjudged)


@cache
def _looks(questions, cost):
    return tuple(plan_looks(DEFAULT_MARGIN, questions, cost=cost))


def played(bank, replies, folder, seed):
    """The verdict and its calls through the real engine, and the calls that saved the baseline's answers."""
    lines = Random(seed).choices(replies, k=len(bank.groups))
    with (folder / "gold.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ((f"Problem {at}", gold, bank.groups[at]) for at, (_, gold) in enumerate(lines))
        csv.writer(file).writerows((("question", "gold", "dimension"), *rows))
    names = ("old", "new", "judge-1", "judge-2", "judge-3")
    models = {name: {"provider": "sim", "model": name} for name in names}
    seats = {"answerers": ["old"], "judges": names[2:], "models": models, "seed": seed}
    path, calls = folder / f"{seed}.db", Counter()

    def run(plan):
        calls.clear()
        plan.run().supply(lambda spec: _Replayed(spec.model, bank, lines, calls)).start().result()
        return calls.total()

    saved = run(plan_tournament(parse_arena(seats | {"questions": folder / "gold.csv"}), path))
    spent = run(plan := plan_comparison(path, "old", "new"))
    with Session(path) as session:
        assert session.spend().total.calls == saved + spent
    return plan.result().verdict, spent, saved


class _Replayed:
    """An answerer is right where the real one was. A judge is never wrong."""

    def __init__(self, name, bank, lines, calls):
        self.results = bank.baseline if name == "old" else bank.candidate
        self.lines, self.calls = lines, calls

    async def prepare(self, on_progress):
        pass

    async def close(self):
        pass

    async def complete(self, request, on_text):
        self.calls[request.purpose] += 1
        if request.purpose == "answer":
            at = int(request.user.split()[-1])
            return Reply("complete", f"Working.\n{self.lines[at][0]}" if self.results[at] else "I slipped.")
        right = dict(read_blocks(request.user))["reply"] != "I slipped."
        return Reply("complete", json.dumps({"explanation": "", "verdict": "CORRECT" if right else "WRONG"}))
