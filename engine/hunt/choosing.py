"""Choosing what a hunt's next wave of questions is aimed at."""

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
"""In each wave. Controls are also how a weakness that nothing points to yet is come upon."""
_MOST_FOR_ONE = 4
"""The questions that one suspect may have in a wave, so that the runner-up is tested too."""
_GIVE_UP_AT = 0.01
"""The hunt ends when the odds that any open suspect is a weakness fall this low."""
_CLOSE = math.log(100)
"""A rival whose log odds are within this of a weakness's may be the better name for it."""
_MOST_NARROWING = 24


class Choice(NamedTuple):
    role: Role
    suspect: Feature | None = None
    rival: Feature | None = None
    """For a `narrowing` question, the suspect that it tells from the weakness."""


def next_wave(hunt: Hunt, targets: Targets, rng: Random) -> list[Choice]:
    """The purposes of the next questions. The list is empty when nothing is left to test.

    Each question goes to a suspect that is drawn by its odds, going by the results that no confirmed
    weakness explains.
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
    """The odds of the suspects that are neither confirmed nor dropped."""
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
    """A suspect's questions, with controls of its own if it is short of them.

    That happens when the suspect, or a confirmed weakness, covers most of the passages.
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
    """Questions on the passages that tell a weakness from its closest rival, if one is close."""
    asked = sum(1 for aim in hunt.aims if aim.role == "narrowing" and aim.suspect == weakness)
    close = (feature for feature, value in odds.items() if value > odds[weakness] - _CLOSE)
    rivals = [feature for feature in close if targets.overlap(weakness, feature)]
    if asked >= _MOST_NARROWING or not rivals:
        return []
    return [Choice("narrowing", weakness, max(rivals, key=odds.__getitem__))] * _MOST_FOR_ONE
