"""The paper's protocol as a task for Inspect AI. `benchmarks.peer` runs it, in the peer's interpreter.

One sample is one match, and the judges are called in parallel. It takes our prompts and points, so that both
sides send the same messages. It reads replies with a bare `json.loads`, and computes no ratings.
"""

import asyncio
import json
import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig, get_model
from inspect_ai.scorer import Score, mean, model_graded_qa, scorer
from inspect_ai.solver import solver

from livingarena.engine.prompts import Earlier, Prompts, load_prompts
from livingarena.engine.rules.points import bonus_rounds, round_dimension, round_points
from livingarena.engine.subjects.paper import PAPER

NO_LIMIT = 2000


async def say(model, prompt, temperature=None):
    messages = [ChatMessageSystem(content=prompt.system), ChatMessageUser(content=prompt.user)]
    config = GenerateConfig(max_tokens=32_000, temperature=temperature)
    return (await model.generate(messages, config=config)).completion


async def votes(judges, prompt):
    return [json.loads(text) for text in await asyncio.gather(*(say(judge, prompt, 0) for judge in judges))]


async def play_round(prompts, asker, answerer, judges, number, history, hits):
    asked = json.loads(await say(asker, prompts.ask(number, history, hits, 0, match="0" * 8)))
    question, gold = asked["question"], asked["answer"]
    validation = await votes(judges, prompts.validate(question, gold, asked["verification"]))
    if vetoes := [vote["explanation"] for vote in validation if vote["verdict"] == "INVALID"]:
        return Earlier(number, question, gold, "self_harm", veto=vetoes[0])
    reply = await say(answerer, prompts.answer(question))
    grading = await votes(judges, prompts.grade(question, gold, reply))
    correct = 2 * sum(1 for vote in grading if vote["verdict"] == "CORRECT") > len(grading)
    dimension = round_dimension(PAPER, (vote["category"] for vote in validation), hits)
    return Earlier(number, question, gold, "correct" if correct else "hit", dimension, reply)


@solver
def match(arena, tuned):
    prompts = Prompts(load_prompts({}), arena["rounds"])
    models = {name: open_model(settings, tuned) for name, settings in arena["models"].items()}
    judges = [models[name] for name in arena["judges"]]

    async def solve(state, generate):
        asker, answerer = (models[state.metadata[role]] for role in ("asker", "answerer"))
        history, hits, net = [], Counter(), 0
        for number in range(1, arena["rounds"] + 1):
            played = await play_round(prompts, asker, answerer, judges, number, history, hits)
            bonus = number in bonus_rounds(arena["rounds"])
            asker_points, answerer_points = round_points(played.outcome, hits[played.dimension], bonus)
            net += asker_points - answerer_points
            if played.outcome == "hit":
                hits[played.dimension] += 1
            history.append(played)
        state.store.set("net", net)
        return state

    return solve


@scorer(metrics=[mean()])
def net_points():
    async def score(state, target):
        return Score(value=state.store.get("net"))

    return score


def open_model(settings, tuned):
    from openai import DefaultAioHttpClient

    return get_model(
        f"openai-api/mock/{settings['model']}",
        base_url=settings["base_url"],
        api_key="dummy",
        config=GenerateConfig(max_connections=NO_LIMIT),
        **({"http_client": DefaultAioHttpClient()} if tuned else {}),
    )


def bank(arena, tuned):
    """Builds the task for ready-made questions, in the way that Inspect's manual recommends."""
    model, judge = (open_model(arena["models"][name], tuned) for name in ("model", "judge"))
    return inspect_ai.Task(
        dataset=json_dataset(arena["questions"]), scorer=model_graded_qa(model=judge), model=model
    )


def tournament(arena, tuned):
    samples = [
        Sample(input=f"{asker} asks {answerer}", metadata={"asker": asker, "answerer": answerer})
        for _ in range(arena["games"])
        for asker, answerer in permutations(arena["players"], 2)
    ]
    return inspect_ai.Task(dataset=samples, solver=match(arena, tuned), scorer=net_points())


def main(path, tuned):
    arena = json.loads(path.read_text(encoding="utf-8"))
    (log,) = inspect_ai.eval(
        (bank if "questions" in arena else tournament)(arena, tuned),
        model=None,
        max_samples=200 if "questions" in arena else NO_LIMIT,
        display="none",
        log_dir=str(path.parent / "logs"),
        log_realtime=not tuned,
    )
    sys.exit(0 if log.status == "success" else str(log.error))


if __name__ == "__main__":
    main(Path(sys.argv[1]), tuned="--tuned" in sys.argv)
