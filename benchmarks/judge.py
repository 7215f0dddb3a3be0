"""How often a judge agrees with known labels when it grades with our prompt.

    python -m benchmarks.judge --data FOLDER [--judge NAME] [--config ARENA.toml] [--per-class N] [--quick]

FOLDER (or LIVINGARENA_TEST_DATA) holds `answers/`, with one question a line from two public sets:

- `evouna_tq_sample.jsonl`: TriviaQA questions, with models' answers labelled by people for EVOUNA
  (Wang et al., github.com/wangcunxiang/QA-Eval, EVOUNA/TQ.json, Apache-2.0). The judge gets every accepted
  form of the gold answer. Items marked improper are left out, and so are those whose forms run past 100
  characters: such lists are Wikipedia's redirects, and unlike any gold answer in a game.
- `gsm8k_solutions_sample.jsonl`: GSM8K problems, with models' solutions labelled by their final number
  (OpenAI, github.com/openai/grade-school-math, example_model_solutions.jsonl, MIT). The gold is that number.

The labels are lopsided, so a seeded sample takes as many right answers as wrong ones from each set, one for
each question. Even lines are the `tune` half, for working on a prompt; odd lines are the `test` half. A vote
that is cut off gets one more try at twice the cap, as in play. A missing vote counts as a disagreement.
Intervals are Wilson's, at 95%. A judge behind an API is billed for every item.
"""

import argparse
import asyncio
import json
import os
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scipy.stats import binomtest

from livingarena.engine.calls.replies import Unreadable, read_vote, vote_schema
from livingarena.engine.calls.thinking import split_thinking
from livingarena.engine.config.files import load_arena
from livingarena.engine.config.presets import LOCAL_JUDGE, keyless_arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.prompts import Prompts, load_prompts
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.registry import open_model
from livingarena.engine.subjects.paper import PAPER
from livingarena.engine.text import one_line, read_text

SETS = {"trivia": "evouna_tq_sample.jsonl", "maths": "gsm8k_solutions_sample.jsonl"}
HALVES = ("tune", "test")
LABELS = ("CORRECT", "WRONG")


class Item(NamedTuple):
    set: str
    label: str
    question: str
    gold: str
    reply: str


def answers(name, row) -> Iterator[Item]:
    if name == "maths":
        gold = row["ground_truth"].rpartition("A:")[2].strip()
        given = [
            (solved["solution"], solved["is_correct"]) for solved in row.values() if isinstance(solved, dict)
        ]
    else:
        gold = row["golden_answer"].replace("/", " / ")
        systems = [key.removeprefix("judge_") for key in row if key.startswith("judge_")]
        usable = not row["improper"] and len(row["golden_answer"]) <= 100
        given = [(row[f"answer_{system}"], row[f"judge_{system}"]) for system in systems if usable]
    for reply, right in given:
        if reply and isinstance(right, bool):
            yield Item(name, "CORRECT" if right else "WRONG", row["question"], gold, reply.strip())


def sample(folder, half, per_class, seed):
    """Draws `per_class` right and wrong answers from each set.

    A larger sample begins with the smaller one.
    """
    classes = []
    for name, file in SETS.items():
        lines = read_text(folder / "answers" / file, 10**8).strip().split("\n")[HALVES.index(half) :: 2]
        for label in LABELS:
            rng = random.Random(f"{seed} {name} {label}")
            by_question = (
                [item for item in answers(name, json.loads(line)) if item.label == label] for line in lines
            )
            items = [rng.choice(choices) for choices in by_question if choices]
            rng.shuffle(items)
            classes.append(items[:per_class])
    return [items[index] for index in range(per_class) for items in classes if index < len(items)]


async def vote(model, spec, prompts, item):
    """Asks the judge to grade an item, and returns its verdict, or None, with the reason."""
    system, user = prompts.grade(item.question, item.gold, item.reply)
    request = Request("grade", system, user, spec.token_cap, vote_schema("grade", PAPER), temperature=0)
    for _ in range(4):
        reply = await model.complete(request, lambda *_: None)
        if reply.ending == "truncated" and request.max_tokens == spec.token_cap:
            request = replace(request, max_tokens=2 * spec.token_cap)
        elif reply.ending in ("rate_limited", "failed"):
            await asyncio.sleep(reply.retry_after or 2)
        elif reply.ending in ("bad_key", "no_credit", "unknown_model", "unreachable"):
            raise ArenaError(f"The judge cannot be called: {reply.detail}", "Check its settings.")
        elif reply.ending != "adjusted":
            break
    if reply.ending != "complete":
        return None, f"{reply.ending}: {reply.detail}"
    try:
        verdict, _, explanation = read_vote("grade", split_thinking(reply.text, user)[1], user)
    except Unreadable as error:
        return None, str(error)
    return verdict, explanation


async def grade(spec, prompts, items, verbose):
    model = open_model(spec)
    verdicts = []
    try:
        await model.prepare(lambda *_: None)
        for number, item in enumerate(items, 1):
            verdict, reason = await vote(model, spec, prompts, item)
            verdicts.append(verdict)
            print(f"{number}/{len(items)} {item.set} {item.label}: voted {verdict}", file=sys.stderr)
            if verbose and verdict != item.label:
                for text in (item.question, item.gold, item.reply, reason):
                    print(f"    {one_line(text, 600)}", file=sys.stderr)
    finally:
        await model.close()
    return verdicts


def table(items, verdicts):
    rows = [f"{'set':8}{'label':9}{'agreed':>9}{'rate':>6}  {'95% interval':14}no vote"]
    for name in (*SETS, "both"):
        for label in LABELS:
            votes = [
                verdict
                for item, verdict in zip(items, verdicts, strict=True)
                if name in (item.set, "both") and item.label == label
            ]
            agreed, count = votes.count(label), len(votes)
            low, high = binomtest(agreed, count).proportion_ci(method="wilson")
            interval = f"{low:.0%} to {high:.0%}"
            share = f"{f'{agreed}/{count}':>9}{agreed / count:>6.0%}"
            rows.append(f"{name:8}{label:9}{share}  {interval:14}{votes.count(None)}")
    return "\n".join(rows)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=os.environ.get("LIVINGARENA_TEST_DATA"))
    parser.add_argument("--judge", help=f"default: the arena's first judge, or {LOCAL_JUDGE}")
    parser.add_argument("--config", type=Path, help="an arena file, for its models and prompts")
    parser.add_argument("--half", choices=HALVES, default="test")
    parser.add_argument("--per-class", type=int, default=15, help="right, and wrong, answers from each set")
    parser.add_argument("--quick", action="store_const", const=1, dest="per_class")
    parser.add_argument("--prompt", choices=("short", "full"), help="default: the one that it plays with")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="show each disagreement")
    options = parser.parse_args(arguments)
    if options.data is None or options.per_class < 1:
        parser.error("give --data or set LIVINGARENA_TEST_DATA, and take at least 1 for each class")
    try:
        arena = load_arena(options.config) if options.config else keyless_arena()
        judge = options.judge or next(iter(arena.judges), LOCAL_JUDGE)
        spec = arena.spec(judge)
        short = options.prompt == "short" if options.prompt else spec.wants_short_prompts
        prompts = Prompts(load_prompts(arena.prompts), arena.rounds, short)
        items = sample(options.data, options.half, options.per_class, options.seed)
        verdicts = asyncio.run(grade(spec, prompts, items, options.verbose))
    except ArenaError as error:
        parser.exit(2, f"{error}\n")
    label = f"{judge} (simulated)" if spec.simulated else judge
    print(f"{label}, {'short' if short else 'full'} prompt, {options.half} half\n{table(items, verdicts)}")


if __name__ == "__main__":
    main()
