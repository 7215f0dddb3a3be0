"""What a comparison does next on the way to its verdict: ask for some answers, plan a look, or stop."""

import math

from livingarena.engine.compare import MOST_SAMPLES
from livingarena.engine.compare.bounds import estimator, noise, weights
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.compare.looks import (
    Spread,
    closing_look,
    first_look,
    is_last,
    look_at_another_sample,
    look_at_more_questions,
    working_margin,
)
from livingarena.engine.compare.results import Look, Need
from livingarena.engine.stats.sequential import tail

_TRIAL = 20
"""How many questions are asked a second time to see whether the replies vary at all."""
_LAST_Z = 1.75
"""The approximate critical z-value of a comparison's final analysis."""
_HOPELESS = 0.02
"""No further sample is taken if the chance that all of them would bring a verdict is below this."""
_LEAST_GAIN = 0.03
"""No further sample is taken if all of them would cut the variance by less than this share."""


def next_step(evidence: PairedResults, may_grow: bool = False) -> Look | list[Need]:
    """Returns the next look to save, or the answers to get. An empty list means that nothing is left to do.

    With `may_grow`, nothing is left once the questions run out, so that the caller can add more.
    """
    design, margin = evidence.design, evidence.terms.margin
    if look := evidence.next_look:
        return evidence.missing(*look.extent)
    if evidence.settled or not design.items:
        return []
    if not design.looks:
        return first_look(margin, len(design.items))
    if is_last(last := design.looks[-1]):
        return []
    if not evidence.looks[-1].n:
        # Every question so far has been withdrawn, so the last look tested nothing and can be made again.
        size = len(design.items)
        return (
            last._replace(questions=size, information=last.information + size)
            if last.questions < size
            else []
        )
    if last.questions < len(design.items):
        return look_at_more_questions(design.looks, margin, len(design.items), _spread(evidence, last))
    return [] if may_grow else _after_the_last_question(evidence, last)


def _spread(evidence: PairedResults, look: Look) -> Spread:
    """Estimates the variance of the difference at a look, and the parts that more answers would remove."""
    pairs, bank = evidence.answered(*look.extent), evidence.bank(look.questions)
    margin, total = working_margin(evidence.terms.margin), len(evidence.bank(len(evidence.design.items)))
    variance = estimator(pairs, bank, 0, evidence.claim(look.samples)).variance(-margin)
    if look.samples > 1:
        return Spread(max(variance, 1e-9), variance, noise(pairs) / total)
    # One sample cannot show how much of the disagreement is randomness, so all of it is taken to be.
    shares = zip(pairs, weights(pairs, bank), strict=True)
    differing = sum(weight for pair, weight in shares if pair.change and not pair.undecided) / len(bank)
    of_bank = min(
        max(differing, margin) / total, variance * max(look.questions / len(evidence.design.items), 0.9)
    )
    is_whole = look.questions >= len(bank)
    return Spread(variance, variance * len(bank) / total if is_whole else of_bank, differing / total)


def _after_the_last_question(evidence: PairedResults, last: Look) -> Look | list[Need]:
    """The next step once every question is answered: a further sample, a closing look, or nothing."""
    looks, terms = evidence.design.looks, evidence.terms
    if evidence.repeatable != "both" or evidence.useless:
        return closing_look(looks)
    spread = _spread(evidence, last)

    def variance_with(samples: int, variance: float) -> float:
        if terms.scope == "these":
            return variance * last.samples / samples
        return max(
            variance - spread.noise * (1 / last.samples - 1 / samples), variance * last.samples / samples
        )

    further = look_at_another_sample(
        looks, terms.margin, spread, variance_with(last.samples + 1, spread.variance)
    )
    is_steady = evidence.varies_at >= last.samples
    if terms.scope == "these" and is_steady:
        # Only further samples can measure the randomness, or show that there is none.
        return closing_look(looks) if evidence.claim(last.samples).deterministic else further
    if variance_with(MOST_SAMPLES, spread.variance) > (1 - _LEAST_GAIN) * spread.variance:
        return closing_look(looks)
    if last.samples == 1 and evidence.varies_at > 1:
        return _trial(evidence) or closing_look(looks)

    pairs, bank = evidence.answered(*last.extent), evidence.bank(last.questions)
    shift = math.sqrt(spread.noise * (1 / last.samples - 1 / MOST_SAMPLES)) + 1e-9
    chance = 0.0
    for side, null in ((-1, -terms.margin), (1, 0.0)):
        found = estimator(pairs, bank, side, evidence.claim(last.samples))
        needed = _LAST_Z * math.sqrt(variance_with(MOST_SAMPLES, found.variance(null)))
        chance += float(tail((needed - side * (null - (found.value or 0.0))) / shift))
    return further if chance >= _HOPELESS else []


def _trial(evidence: PairedResults) -> list[Need]:
    """The second answers still needed to a few questions, to see whether the models' replies vary at all.

    Questions on which the two models differ come first.
    """
    pairs = sorted(evidence.pairs(evidence.used), key=lambda pair: not pair.change)
    return [
        Need(pair.item, model, 1)
        for pair in pairs[:_TRIAL]
        for model in evidence.terms.models
        if pair.item.id not in evidence.grades(model, 1)
    ]
