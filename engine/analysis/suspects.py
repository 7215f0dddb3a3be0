"""Finds suspected weaknesses: the groups of questions that best explain a model's misses.

Nothing here confirms one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, get_args

from livingarena.engine.rules.aims import Aim
from livingarena.engine.rules.features import Family, Feature
from livingarena.engine.rules.results import Result
from livingarena.engine.stats.gaps import Misses, log_bayes_factor

Priors = Mapping[Feature, float]
"""The prior probability that each suspected group of questions is the model's weakness.

The probabilities add up to at most 1.
"""

_FAMILIES: tuple[Family, ...] = get_args(Family)
MOST_PATTERNS = 3


class Observation(NamedTuple):
    """A model's result on one question, with the question's features."""

    result: Result
    features: frozenset[Feature]
    aim: Aim | None = None
    """What the question was written to test, if a hunt wrote it."""

    @property
    def missed(self) -> bool:
        return not self.result.correct


def misses(observations: Iterable[Observation]) -> Misses:
    return Misses.of(observation.missed for observation in observations)


def distinct_groups(members: Mapping[Hashable, frozenset[Feature]]) -> list[Feature]:
    """Returns the features that some of the `members` (passages or questions) have and others lack.

    Where several features belong to exactly the same members, only one of them is kept.
    """
    groups = defaultdict(set)
    for member, features in members.items():
        for feature in features:
            groups[feature].add(member)
    named: dict[frozenset[Hashable], Feature] = {}
    for feature in sorted(groups, key=lambda feature: (_FAMILIES.index(feature.family), feature.value)):
        if len(groups[feature]) < len(members):
            named.setdefault(frozenset(groups[feature]), feature)
    return list(named.values())


def priors_of(features: Sequence[Feature], patterns: int = 0) -> dict[Feature, float]:
    """Gives each feature its prior probability of being a model's weakness.

    Each family of features (file types, files and so on) gets an equal share of the probability, so that a
    thousand files do not drown out two file types. A share is also set aside for each of `patterns`
    descriptions of the failures. Each gets as much as a whole family, since a model chose it by reading the
    failures.
    """
    sizes: Counter[Family] = Counter(feature.family for feature in features if feature.family != "pattern")
    shares = len(sizes) + patterns
    return {feature: 1 / shares / sizes.get(feature.family, 1) for feature in features}


def log_odds(observations: Sequence[Observation], priors: Priors) -> dict[Feature, float]:
    """For each feature in `priors`, the log odds that it is a weakness, against there being none."""
    asked: Counter[Feature] = Counter()
    missed: Counter[Feature] = Counter()
    for observation in observations:
        asked.update(observation.features)
        if observation.missed:
            missed.update(observation.features)
    overall, odds = misses(observations), {}
    for feature, prior in priors.items():
        inside = Misses(missed[feature], asked[feature])
        odds[feature] = math.log(prior) + log_bayes_factor(inside, overall.minus(inside))
    return odds


def outside(observations: Iterable[Observation], features: Iterable[Feature]) -> list[Observation]:
    """The observations that have none of the features."""
    unwanted = set(features)
    return [observation for observation in observations if unwanted.isdisjoint(observation.features)]


def explanations(observations: Sequence[Observation], priors: Priors, least_odds: float) -> list[Feature]:
    """Returns the features of questions that explain a model's misses, best first.

    Each must explain misses that those before it do not. A bot that reads no PDF also fails on each PDF file,
    and on a folder of them, but only the first explanation is given.
    """
    found: list[Feature] = []
    while odds := log_odds(outside(observations, found), {f: p for f, p in priors.items() if f not in found}):
        best = max(odds, key=odds.__getitem__)
        if odds[best] < math.log(least_odds):
            break
        found.append(best)
    return found
