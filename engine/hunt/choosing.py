"""Chooses which suspected weaknesses a hunt's next batch of questions will test."""

import math
from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from livingarena.engine.analysis.hunts import Hunt, is_dropped
from livingarena.engine.analysis.suspects import Priors, log_odds, outside
from livingarena.engine.hunt.targets import Targets
from livingarena.engine.rules.aims import Role
from livingarena.engine.rules.features import Feature

WAVE = 12
_CONTROLS = 4
"""The number of control questions, which are aimed at no suspected weakness, in each batch of a hunt.

Controls are also how a hunt finds a weakness that nothing points to yet.
"""
_MOST_FOR_ONE = 4
"""The most questions for one suspected weakness in a batch, so that the runner-up is tested too."""
_GIVE_UP_AT = 0.01
"""A hunt ends when the odds that any undecided suspect is a real weakness fall below this."""
_CLOSE = math.log(100)
"""The gap in log odds within which an overlapping suspect may describe a confirmed weakness better."""
_MOST_NARROWING = 24


class Choice(NamedTuple):
    role: Role
    suspect: Feature | None = None
    rival: Feature | None = None
    """For a `narrowing` question, the overlapping suspect to be told apart from the confirmed weakness."""


def next_wave(hunt: Hunt, targets: Targets, rng: Random) -> list[Choice]:
    """Chooses what each question in a hunt's next batch will test. Empty when nothing is left to test.

    Each question goes to a suspected weakness that is drawn by its odds, going by the results that no
    confirmed weakness explains.
    """
    priors = {suspect: p for suspect, p in targets.priors(hunt).items() if not hunt.is_untestable(suspect)}
    observations, narrowing = hunt.observations, list[Choice]()
    odds = log_odds(observations, priors)
    # A confirmed weakness is set aside only while it is the best explanation. Else the better one is tested.
    while odds and (best := max(odds, key=odds.__getitem__)) in hunt.passed:
        if best in hunt.confirmed:
            narrowing += _narrowing(hunt, targets, best, odds)
        del priors[best]
        observations = outside(observations, [best]) if best in hunt.confirmed else observations
        odds = log_odds(observations, priors)
    odds = _open(hunt, odds, priors)
    if not narrowing and sum(math.exp(min(value, 0)) for value in odds.values()) < _GIVE_UP_AT:
        return []
    wave = [*[Choice("control")] * _CONTROLS, *narrowing[:_MOST_FOR_ONE]]
    for suspect, count in _drawn(odds, WAVE - len(wave), rng).items():
        wave += _balanced(hunt, targets, suspect, count)
    return rng.sample(wave, len(wave))


def _open(hunt: Hunt, odds: dict[Feature, float], priors: Priors) -> dict[Feature, float]:
    """Filters `odds` to the suspected weaknesses that have neither passed their test nor been ruled out."""
    return {
        feature: value
        for feature, value in odds.items()
        if feature not in hunt.passed and not is_dropped(value - math.log(priors[feature]))
    }


def _drawn(odds: dict[Feature, float], questions: int, rng: Random) -> Counter[Feature]:
    left, drawn = dict(odds), Counter[Feature]()
    while left and drawn.total() < questions:
        top = max(left.values())
        [suspect] = rng.choices(list(left), [math.exp(value - top) for value in left.values()])
        drawn[suspect] += 1
        if drawn[suspect] == _MOST_FOR_ONE:
            del left[suspect]
    return drawn


def _balanced(hunt: Hunt, targets: Targets, suspect: Feature, count: int) -> Iterator[Choice]:
    """Yields `count` questions to test a suspected weakness, some as controls if it has too few of those.

    A control lacks the suspect's feature. Controls run short when the suspect, or a confirmed weakness,
    covers most of the passages.
    """
    control = Choice("outside", suspect) if targets.is_of_passages(suspect) else Choice("control")
    if any(map(targets.is_of_passages, hunt.confirmed)):
        control = Choice("clear", suspect)
    test = hunt.test(suspect)
    inside, controls = len(test.inside), len(test.controls)
    for _ in range(count):
        if inside > controls + 1:
            controls += 1
            yield control
        else:
            inside += 1
            yield Choice("inside", suspect)


def _narrowing(hunt: Hunt, targets: Targets, weakness: Feature, odds: dict[Feature, float]) -> list[Choice]:
    """Plans questions that tell a confirmed weakness from the likeliest suspect that overlaps it.

    There are none unless that suspect explains the misses nearly as well.
    """
    asked = sum(1 for aim in hunt.aims if aim.role == "narrowing" and aim.suspect == weakness)
    close = (feature for feature, value in odds.items() if value > odds[weakness] - _CLOSE)
    rivals = [feature for feature in close if targets.overlap(weakness, feature)]
    if asked >= _MOST_NARROWING or not rivals:
        return []
    return [Choice("narrowing", weakness, max(rivals, key=odds.__getitem__))] * _MOST_FOR_ONE
