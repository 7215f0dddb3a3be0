"""Probes of simulated answerers on ten made-up topics, through the real engine."""

from contextlib import nullcontext
from unittest.mock import patch

import livingarena
from livingarena.engine.providers.sim.answerer import chance_of_filling
from livingarena.engine.providers.sim.cloze import read_cloze
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.rules.dealing import Dealer
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.sessions.reader import Session

ASKERS = ("sim:asker-1", "sim:asker-2")


def arena(documents, answerers, questions=200, seed=0, kinds=None, **settings):
    """Returns a probe's settings. `answerers` maps names to traits, which by default have no weak spot."""
    models = {
        name: {"provider": "sim", "model": name, "traits": {"weak_spots": {}} | traits}
        for name, traits in answerers.items()
    }
    return {
        "askers": ASKERS,
        "answerers": list(answerers),
        "judges": ["sim:judge-1"],
        "models": models,
        "subject": {"documents": documents} | ({"kinds": kinds} if kinds else {}),
        "games": max(1, questions // (10 * len(ASKERS) * len(answerers))),
        "seed": seed,
    } | settings


def play(settings, path, even=False):
    """Runs a probe. With `even`, the dealer never hears of a failure, and so takes the topics in turn."""
    with patch.object(Dealer, "answered", lambda *_, **__: None) if even else nullcontext():
        return livingarena.run(settings, path)


def failures_per_question(results):
    """Returns the distinct failures, summed over the answerers, for each question asked, valid or not."""
    with Session(results.path) as session:
        ledger = session.ledger()
    results = ProbeResults.of(ledger).results
    failures = sum(1 for own in results.values() for result in own.values() if not result.correct)
    return failures / len(ledger.rounds)


def named_topics(results):
    players = results.insights().players
    return {
        (name, topic)
        for name in players
        for topic, accuracy in players[name].dimensions.items()
        if accuracy.weak
    }


def true_accuracies(results):
    """Returns each answerer's expected accuracy on the valid questions that were asked."""
    questions = {read_cloze(row["question"]) for row in results.rounds() if row["outcome"] != "self_harm"}
    arena = results.arena
    profiles = {name: Profile(name, arena.spec(name).traits) for name in arena.answerers}
    return {
        name: sum(chance_of_filling(profile, question, True) for question in questions) / len(questions)
        for name, profile in profiles.items()
    }
