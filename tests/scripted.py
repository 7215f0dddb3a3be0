"""Models that follow a script, behind the real engine."""

import json
from collections import defaultdict

from livingarena.engine.config.arena import parse_arena
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import Reply, Usage
from livingarena.engine.sessions.reader import Session

PLAYERS = ("alpha-player", "beta-player")
JUDGES = ("judge-one", "judge-two", "judge-three")


def arena(players=PLAYERS, judges=JUDGES, price=None, **settings):
    spec = {"provider": "sim"} | ({"price": price} if price else {})
    models = {name: spec | {"model": name} for name in (*players, *judges)}
    return parse_arena({"players": players, "judges": judges, "games": 1, "models": models} | settings)


def question(text, gold="gold-secret", category="D1"):
    fields = {"plan": "plan-secret", "category": category, "question": text, "answer": gold}
    return json.dumps(fields | {"verification": "proof-secret"})


def vote(verdict, category="D1", explanation="because"):
    return json.dumps({"explanation": explanation, "category": category, "verdict": verdict})


class Script:
    """Scripts a game.

    Each question's text gives its dimension and outcome: "D2 hit", "D1 correct" or "D3 veto".
    """

    def __init__(self, **questions):
        self.questions = defaultdict(list, {f"{name}-player": steps for name, steps in questions.items()})
        self.seen = []
        self.override = lambda model, request: None

    def open_model(self, spec):
        return _Model(self, spec.model)

    def play(self, path, config):
        run = Run(path, tournament, config).supply(self.open_model).start()
        run.result()
        with Session(path) as session:
            return run, session.ledger()

    def requests(self, purpose, model=None):
        return [
            request for name, request in self.seen if request.purpose == purpose and model in (None, name)
        ]

    def reply(self, model, request):
        if request.purpose == "ask":
            number = int(request.user.rpartition("This is round ")[2].split()[0])
            steps = self.questions[model]
            return question(f"{steps[number - 1] if number <= len(steps) else 'D1 correct'} #{request.seed}")
        if request.purpose == "check":
            return '{"status": "ok"}'
        if request.purpose == "answer":
            return "no idea" if "hit" in request.user else "the right thing"
        blocks = dict(read_blocks(request.user))
        if request.purpose == "validate":
            verdict = "INVALID" if "veto" in blocks["question"] else "VALID"
            return vote(verdict, blocks["question"][:2], f"reason of seat {JUDGES.index(model) + 1}")
        return vote("WRONG" if blocks["reply"] == "no idea" else "CORRECT")


class ReadyModel:
    """The base of a scripted model, which has nothing to prepare, check or close."""

    async def prepare(self, on_progress):
        pass

    async def preflight(self):
        return None

    async def close(self):
        pass


class _Model(ReadyModel):
    def __init__(self, script, name):
        self.script, self.name = script, name

    async def complete(self, request, on_text):
        self.script.seen.append((self.name, request))
        reply = self.script.override(self.name, request) or self.script.reply(self.name, request)
        return reply if isinstance(reply, Reply) else Reply("complete", reply, usage=Usage(1000, 100))
