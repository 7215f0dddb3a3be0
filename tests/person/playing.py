"""A person who plays by a script, with no screen."""

import time

from livingarena.engine.operations.jobs import plan_tournament
from livingarena.engine.providers.person import PersonModel


def seated(arena, path):
    person = PersonModel()
    return person, plan_tournament(arena, path).run().supply(person.open).start()


def next_turn(person, run):
    """Waits for the person's turn. None if the run has ended."""
    deadline = time.monotonic() + 300
    while not ((turn := person.turn) or run.done):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return turn
