"""Plays simulated models through the real prompts and readers, with no engine."""

from collections import Counter
from functools import cache

from harness.simulated import reply_text
from livingarena.engine.calls.replies import read_question, read_vote
from livingarena.engine.config.traits import Traits
from livingarena.engine.prompts import Earlier, Prompts, load_prompts
from livingarena.engine.providers.sim.answerer import FINAL, REWORDING

FLAWLESS = {"false_veto": 0, "missed_flaw": 0, "misgrade": 0, "misfile": 0}


@cache
def _prompts():
    return Prompts(load_prompts({}), 10)


class Sim:
    def __init__(self, name, **traits):
        self.name, self.traits = name, Traits(**traits)
        self.prompts = _prompts()

    def say(self, purpose, prompt, seed):
        return reply_text(self.name, self.traits, purpose, prompt.user, seed)

    def ask(self, seed, number=1, history=()):
        return read_question(self.say("ask", self.prompts.ask(number, history, Counter(), seed), seed))

    def validate(self, asked, seed=0):
        prompt = self.prompts.validate(asked.question, asked.gold, asked.verification)
        return read_vote("validate", self.say("validate", prompt, seed), prompt.user)

    def answer(self, asked, seed=0):
        return self.say("answer", self.prompts.answer(asked.question), seed)

    def grade(self, asked, reply, seed=0):
        prompt = self.prompts.grade(asked.question, asked.gold, reply)
        return read_vote("grade", self.say("grade", prompt, seed), prompt.user)

    def passes(self, asked, seed=0):
        endings = (f"{FINAL} {asked.gold}", f"{FINAL} {REWORDING}{asked.gold}")
        return self.answer(asked, seed).endswith(endings)


def play_match(asker, answerer, seed):
    """Each round's question and its outcome under a flawless judge."""
    judge, history, rounds = Sim("judge", **FLAWLESS), [], []
    for number in range(1, 11):
        asked = asker.ask(seed * 10 + number, number, history)
        if judge.validate(asked).verdict == "INVALID":
            outcome, dimension = "self_harm", None
        else:
            outcome, dimension = "correct" if answerer.passes(asked, seed) else "hit", asked.category
        history.append(Earlier(number, asked.question, asked.gold, outcome, dimension))
        rounds.append((asked, outcome))
    return rounds
