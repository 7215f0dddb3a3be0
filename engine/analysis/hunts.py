"""The state of a hunt: which suspected weaknesses of a model its new questions confirm or rule out."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from livingarena.engine.analysis.suspects import Observation, explanations, log_odds, misses, outside
from livingarena.engine.rules.aims import Aim
from livingarena.engine.rules.features import Feature
from livingarena.engine.rules.hunt_facts import HuntBegun
from livingarena.engine.rules.ledger import Game
from livingarena.engine.stats.gaps import Misses, log_evidence

RISK = 0.05
"""The chance that a hunt confirms any weakness in a model that has none.

It is divided among the suspected weaknesses in proportion to their prior probabilities.
"""
SuspectState = Literal["confirmed", "open", "dropped", "explained", "untestable"]
"""How far the test of a suspected weakness has come.

The misses of an `explained` suspect are those of a confirmed weakness. For an `untestable` one the askers
could not write enough valid, fresh questions.
"""

_DROPPED_AT = 1 / 10
"""The Bayes factor below which a hunt gives up on a suspected weakness.

The chance that a real weakness ever falls so low is one in ten.
"""
_OWN_MISSES = 20
"""The Bayes factor that a suspect needs to count as a separate weakness from those already confirmed.

It is computed on the questions that have none of the confirmed weaknesses' features.
"""
_WASTE_ALLOWED, _WASTE_PER_QUESTION = 6, 4


class Test(NamedTuple):
    """A hunt's results for one suspected weakness: on questions with its feature, and on controls without."""

    inside: list[Observation]
    controls: list[Observation]


@dataclass(frozen=True)
class Hunt:
    begun: HuntBegun
    described: Sequence[str] | None
    """The patterns that a model saw in the failures. None until there are enough failures to read."""
    games: Sequence[Game]
    """The hunt's games, of which there is one for each question that has been planned."""
    saved: Sequence[Observation]
    """The model's results from before the hunt.

    They suggest which weaknesses to suspect, and so cannot also confirm one.
    """
    fresh: Sequence[Observation]
    """The results on the hunt's own questions, in the order of their games and without repeats.

    Only finished waves (batches of questions) are included.
    """
    waves: int
    """How many waves (batches of questions) are finished.

    Quick answers may differ from slow ones, so half a wave is not counted.
    """

    @property
    def observations(self) -> list[Observation]:
        return [*self.saved, *self.fresh]

    @property
    def patterns(self) -> list[Feature]:
        return [Feature("pattern", pattern) for pattern in self.described or ()]

    @cached_property
    def aims(self) -> list[Aim]:
        return [game.aim for game in self.games if game.aim]

    @property
    def unfinished(self) -> list[Game]:
        return [game for game in self.games if not game.finished]

    @cached_property
    def risks(self) -> dict[Feature, float]:
        """Each suspected weakness that has been given questions, with its allowed chance of a false alarm.

        These chances are shares of `RISK`.
        """
        return {aim.suspect: aim.risk for aim in self.aims if aim.suspect}

    def test(self, suspect: Feature) -> Test:
        """The results that test a suspected weakness: on questions with its feature, and on controls.

        Results that a confirmed weakness would explain are left out.
        """
        earlier = takewhile(lambda weakness: weakness != suspect, self.confirmed)
        inside, controls = _test(self.fresh, suspect)
        return Test(outside(inside, earlier), outside(controls, self.confirmed))

    @cached_property
    def passed(self) -> list[Feature]:
        """The suspected weaknesses whose statistical test was significant after any batch of questions.

        One weakness can hide another, since the controls that have it are missed. So a suspect is also tested
        on the questions outside each suspect that has passed. That test has a share of the suspect's risk.
        """
        passed = [suspect for suspect in self.risks if max(self._evidence(suspect), default=0) >= 1]
        # The list grows on the way, so that what a later suspect hides is found too.
        for hiding in passed:
            others = [suspect for suspect in self.risks if suspect not in passed]
            passed += [suspect for suspect in others if max(self._evidence(suspect, hiding), default=0) >= 1]
        return passed

    def _evidence(self, suspect: Feature, without: Feature | None = None) -> Iterator[float]:
        """Yields the evidence for a suspected weakness after each batch of questions, where 1 passes.

        The evidence is a log e-value, divided by the threshold that the suspect's risk sets. Questions with
        the feature `without` are left out.
        """
        risk = self.risks[suspect] * (self.risks[without] / RISK if without else 1)
        inside = controls = Misses()
        for wave in self._by_wave:
            unfiltered = (seen for seen in wave if seen.aim and seen.aim.role != "clear")
            test = _test(outside(wave, [without]) if without else unfiltered, suspect)
            inside, controls = inside.plus(misses(test.inside)), controls.plus(misses(test.controls))
            yield log_evidence(inside, controls) / -math.log(risk) if inside.rate > controls.rate else 0.0

    @cached_property
    def _by_wave(self) -> list[list[Observation]]:
        return [list(wave) for _, wave in groupby(self.fresh, lambda seen: seen.aim and seen.aim.wave)]

    @cached_property
    def confirmed(self) -> list[Feature]:
        """The confirmed weaknesses: suspects that passed their test, unless another explains their misses."""
        priors, found = {suspect: self.risks[suspect] / RISK for suspect in self.passed}, list[Feature]()
        while priors:
            odds = log_odds(outside(self.observations, found), priors)
            best = max(odds, key=odds.__getitem__)
            if odds[best] - math.log(priors.pop(best)) >= math.log(_OWN_MISSES) or not found:
                found.append(best)
        return found

    def progress(self, suspect: Feature) -> float:
        """How close the evidence is to confirming a suspected weakness, from 0 to 1."""
        if suspect in self.passed or suspect not in self.risks:
            return 1.0 if suspect in self.passed else 0.0
        histories = (list(self._evidence(suspect, without)) for without in (None, *self.passed))
        return max((0.0, *(history[-1] for history in histories if history)))

    def is_untestable(self, suspect: Feature) -> bool:
        return self._aimed[suspect] >= _WASTE_ALLOWED and self._aimed[suspect] >= (
            _WASTE_ALLOWED + _WASTE_PER_QUESTION * len(_test(self.fresh, suspect).inside)
        )

    @cached_property
    def states(self) -> dict[Feature, SuspectState]:
        """The state of each suspected weakness that a model described or that has been given questions."""
        suspects = dict.fromkeys((*self.risks, *self.patterns), 1.0)
        overall = log_odds(self.observations, suspects)
        rest = log_odds(outside(self.observations, self.confirmed), suspects)

        def state(suspect: Feature) -> SuspectState:
            if suspect in self.confirmed:
                return "confirmed"
            if suspect in self.passed or (overall[suspect] > math.log(_OWN_MISSES) and rest[suspect] < 1):
                return "explained"
            if is_dropped(rest[suspect]):
                return "dropped"
            return "untestable" if self.is_untestable(suspect) else "open"

        return {suspect: state(suspect) for suspect in suspects}

    def suspects_left(self, least_odds: float) -> list[Feature]:
        """The suspected weaknesses that are unconfirmed but still plausible.

        These are the suspects that still explain some misses, and the model-described patterns that are still
        open.
        """
        priors = {suspect: risk / RISK for suspect, risk in self.risks.items() if suspect not in self.passed}
        likely = explanations(outside(self.observations, self.confirmed), priors, least_odds)
        patterns = (pattern for pattern in self.patterns if self.states[pattern] == "open")
        return list(dict.fromkeys((*likely, *patterns)))

    @cached_property
    def _aimed(self) -> Counter[Feature | None]:
        return Counter(aim.suspect for aim in self.aims if aim.role == "inside" and aim.wave <= self.waves)


def is_dropped(log_bayes_factor: float) -> bool:
    return log_bayes_factor < math.log(_DROPPED_AT)


def _test(fresh: Iterable[Observation], suspect: Feature) -> Test:
    """Splits a hunt's results into questions with a suspected weakness's feature and controls without it.

    Questions that were aimed at another suspect are left out, since they are no fair sample of either side. A
    question is put on its side by the features that it really has, whatever its asker was told.
    """
    test = Test([], [])
    for observation in fresh:
        aim = observation.aim
        assert aim
        if aim.role == "control" or (aim.suspect == suspect and aim.role != "narrowing"):
            (test.inside if suspect in observation.features else test.controls).append(observation)
    return test
