import os
import subprocess
import sys
from collections import Counter

import pytest

from harness.simulated import purpose_of, reply_text
from livingarena.engine.calls.replies import AskerReply
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.prompts import Prompts, load_prompts
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.registry import open_model
from tests.sim.table import FLAWLESS, Sim


async def call(purpose, user, seed=0, cap=500, **traits):
    pieces = []
    model = open_model(ModelSpec(provider="sim", model="one", traits=traits))
    reply = await model.complete(
        Request(purpose, "", user, cap, seed=seed), lambda *piece: pieces.append(piece)
    )
    return reply, pieces


def test_a_reply_is_the_same_in_another_process_which_loads_no_numpy():
    code = (
        "import sys; from harness.simulated import reply_text;"
        "replies = [reply_text('one', None, 'ask', '', seed) for seed in range(50)];"
        "print(ascii(replies), 'numpy' in sys.modules)"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    other = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment)
    replies = [reply_text("one", None, "ask", "", seed) for seed in range(50)]
    assert other.stdout.strip() == f"{replies!a} False"
    assert len(set(replies)) == 50


async def test_latency_streams_the_same_reply_in_pieces():
    question = Sim("hard", asking=3, self_harm=0).ask(0).question
    at_once, whole = await call("answer", question)
    slowly, pieces = await call("answer", question, latency=0.01)
    assert slowly == at_once
    assert whole == [(at_once.thinking, True), (at_once.text, False)]
    assert len(pieces) > 2
    assert "".join(text for text, thinking in pieces if not thinking) == at_once.text
    assert at_once.text == reply_text("one", None, "answer", question)
    assert 0 < at_once.usage.reasoning < at_once.usage.output < 500


async def test_a_complete_reply_stays_under_its_cap_and_one_that_cannot_is_cut_off():
    whole, _ = await call("ask", "", cap=100_000)
    needed = whole.usage.output - whole.usage.reasoning
    for cap in (needed + 1, needed + 20):
        reply, _ = await call("ask", "", cap=cap)
        assert (reply.ending, reply.text, reply.usage.output) == ("complete", whole.text, cap - 1)
    for cap in (1, needed - 1, needed):
        reply, _ = await call("ask", "", cap=cap)
        assert (reply.ending, reply.usage.output) == ("truncated", cap)
        assert whole.text.startswith(reply.text)
        assert len(reply.text) <= 4 * cap


async def test_a_refusal_or_a_runaway_sticks_to_its_question():
    asker, endings = Sim("asker"), Counter()
    for seed in range(400):
        question = asker.ask(seed).question
        first, again = [(await call("answer", question, n, refusal=0.2, runaway=0.1))[0] for n in (1, 2)]
        assert first.ending == again.ending
        assert bool(first.text) == (first.ending == "complete")
        endings[first.ending] += 1 / 400
    assert endings == pytest.approx({"complete": 0.7, "blocked": 0.2, "truncated": 0.1}, abs=0.06)


def test_a_foreign_question_is_vetoed_and_not_answered_but_can_be_graded():
    sim, asked = Sim("one", **FLAWLESS), AskerReply("", "D4", "Who wrote Middlemarch?", "George Eliot", "")
    assert sim.validate(asked).verdict == "INVALID"
    assert sim.answer(asked).startswith("I don't know")
    assert sim.grade(asked, sim.answer(asked)).verdict == "WRONG"
    assert sim.grade(asked, "Hm.\nFinal answer: **george eliot**.").verdict == "CORRECT"


@pytest.mark.parametrize("short", [False, True])
def test_the_purpose_is_told_from_the_packaged_prompts(short):
    prompts = Prompts(load_prompts({}), 10, short)
    made = {
        "ask": prompts.ask(1, [], {}, 0),
        "validate": prompts.validate("q", "g", "v"),
        "answer": prompts.answer("q"),
        "grade": prompts.grade("q", "g", "r"),
    }
    assert [purpose_of(*prompt) for prompt in made.values()] == list(made)
