"""A small arena on a mock server, called through the real SDKs.

Unless a test scripts other replies, every question is valid and every answer is right.
"""

import json
import time
from itertools import count

from harness.simulated import purpose_of
from livingarena.engine.config.arena import parse_arena
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.sessions.reader import Session
from tests.scripted import question, vote

JUDGES = ("j1", "j2", "j3")


class Table:
    """Plays a small arena with scripted faults.

    The match that tests look at is the one where `a` asks `b`.
    """

    def __init__(self, server, provider, path):
        self.server, self.provider, self.path = server, provider, path
        self.rules = {}
        self.seen = []
        self._numbers = count(1)
        server.respond, server.models, server.key = self._respond, ("a", "b", "c", *JUDGES), None

    def on(self, model, purpose, *replies, then=None):
        """Scripts a model's next `replies`, and `then` for all later ones.

        Any may be a function of the request.
        """
        self.rules[model, purpose] = list(replies), then

    def arena(self, players=("a", "b"), tables=None, every=None, **settings):
        models = {
            name: self.server.settings(self.provider, name) | (every or {}) | (tables or {}).get(name, {})
            for name in (*players, *JUDGES)
        }
        arena = {"players": players, "judges": JUDGES, "games": 1, "rounds": 1, "models": models}
        return parse_arena(arena | settings)

    def start(self, **settings):
        self.run = Run(self.path, tournament, self.arena(**settings)).start()
        return self.run

    def play(self, **settings):
        """Runs the arena, and returns the outcomes of the match in which `a` asks."""
        self.start(**settings)
        return self.finish()

    def finish(self):
        assert self.run.wait(120)
        self.run.result()
        with Session(self.path) as session:
            self.ledger, self.spend = session.ledger(), session.spend()
        self.match = next(match for match in self.ledger.matches() if match.asker == "a")
        return [scored.outcome for scored in self.match.rounds]

    def facts(self, kind, where="1"):
        with Session(self.path) as session:
            return session.facts(kind, where)

    def requests(self, model, purpose):
        return [seen for role, seen in self.seen if (seen.model, role) == (model, purpose)]

    def _respond(self, seen):
        purpose = purpose_of(seen.system, seen.user)
        self.seen.append((purpose, seen))
        replies, then = self.rules.get((seen.model, purpose)) or self.rules.get((seen.model, "*"), ([], None))
        reply = replies.pop(0) if replies else then
        return (reply(seen) if callable(reply) else reply) or self._usual(purpose, seen)

    def _usual(self, purpose, seen):
        if purpose == "ask":
            return question(f"Question {next(self._numbers)} of {seen.model}?")
        if purpose == "grade":
            return json.dumps({"explanation": "It matches.", "verdict": "CORRECT"})
        return vote("VALID") if purpose == "validate" else "Final answer: right"


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value
