"""A bank of numbered questions, with models and judges that a test can change at any time."""

import json
from collections import Counter
from random import Random

import tomli_w

from livingarena.engine.config.files import load_arena
from livingarena.engine.operations.jobs import plan_comparison, plan_tournament
from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.base import Reply
from tests.scripted import ReadyModel

_SERVED = {"provider": "openai-compatible", "base_url": "http://127.0.0.1:1/v1"}
"""No request goes there, since each run is supplied with the lab's own models."""
DOWN = Reply("no_credit", detail="Insufficient credits.")


def knows(percent):
    """A model that is always right on so many of each hundred questions, and always wrong on the rest."""
    return lambda n: n * 37 % 100 < percent


def noisy(percent, seed):
    """As `knows`, but on a fifth of the questions it is right only half of the time."""
    random = Random(seed)
    return lambda n: random.random() < 0.5 if n % 5 == 3 else knows(percent)(n)


class Lab:
    """A model is a function of a question's number. It gives True or False, or else its reply."""

    def __init__(self, folder, questions, old, new=None, gold="G{}".format, topic=lambda n: "", passes=None):
        self.path, self.config, self.folder = folder / "lab.db", folder / "lab.toml", folder
        self.models, self.gold, self.topic = {"old": old, "new": new or old}, gold, topic
        self.passes = passes or (lambda reply, gold: reply.endswith(f": {gold}"))
        self.versions, self.calls, self.cache = {}, Counter(), None
        self.tables = {name: _SERVED | {"model": name} for name in ("old", "new", "other", "judge")}
        self.run(range(questions))

    def run(self, numbers):
        """Has the baseline answer the questions with these numbers, which become the whole file."""
        rows = "".join(f"Question {n},{self.gold(n)},{self.topic(n)}\n" for n in numbers)
        (self.folder / "q.csv").write_text(f"question,gold,topic\n{rows}", encoding="utf-8")
        self.configure()
        return self.play(plan_tournament(load_arena(self.config), self.path))

    def configure(self):
        seats = {"answerers": ["old"], "judges": ["judge"], "questions": "q.csv", "retries": 0}
        self.config.write_text(tomli_w.dumps(seats | {"models": self.tables}), encoding="utf-8")

    def plan(self, **options):
        return plan_comparison(self.path, "old", "new", self.config, **options)

    def compare(self, **options):
        self.stopped = self.play(plan := self.plan(**options))
        return plan.result()

    def after(self, answers, change):
        """Calls `change` once the candidate has given so many answers in one run."""
        model = self.models["new"]

        def counting(n):
            if self.calls["new"] > answers:
                self.models["new"] = model
                change()
                return self.models["new"](n)
            return model(n)

        self.models["new"] = counting

    def play(self, plan):
        self.calls.clear()
        run = plan.run().supply(lambda spec: _Model(self, spec.model)).start()
        run.result()
        return run.stopped

    def reply(self, name, request):
        if request.purpose == "check":
            return '{"status": "ok"}'
        self.calls[name] += 1
        if request.purpose == "grade":
            _, gold, reply = (text for _, text in read_blocks(request.user))
            return json.dumps(
                {"explanation": "", "verdict": "CORRECT" if self.passes(reply, gold) else "WRONG"}
            )
        n = int(request.user.split()[-1])
        said = self.models[name](n)
        if isinstance(said, bool):
            said = f"Final answer: {self.gold(n) if said else f'not {n}'}"
        if self.cache is not None:
            return self.cache.setdefault((name, request.system, request.user), said)
        return said


class _Model(ReadyModel):
    def __init__(self, lab, name):
        self.lab, self.name = lab, name

    async def complete(self, request, on_text):
        reply = self.lab.reply(self.name, request)
        if isinstance(reply, Reply):
            return reply
        return Reply("complete", reply, reported_model=self.lab.versions.get(self.name, ""))
