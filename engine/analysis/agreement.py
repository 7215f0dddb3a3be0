"""How often the panel agrees with a person's blind labels, and whether its errors could overturn a result.

The labels are never used to correct a figure: with a few dozen, that adds more error than it removes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import comb, hypot
from typing import Any, Literal, NamedTuple

from livingarena.engine.analysis.records import Estimate, plain
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import QuestionId
from livingarena.engine.stats.sampling import wilson
from livingarena.engine.text import counted

Lean = Literal["lenient", "strict"]
Overturn = Literal["likely", "possible", "unlikely"]
_RISK = 0.05


class ReplyKey(NamedTuple):
    """What a grade and a blind label are about. Identical replies to one question have the same key."""

    question: QuestionId
    gold_digest: int
    reply: int

    @classmethod
    def of(cls, result: Result) -> "ReplyKey":
        return cls(result.question.id, result.graded.gold_digest, result.graded.reply)


Labels = Mapping[ReplyKey, bool]
"""Whether the person found each reply right."""


class Claim(NamedTuple):
    """A result that depends on a difference in accuracy between two sets of answers."""

    name: str
    """The result in words, such as `the verdict "held"`."""
    supporting: Sequence[Sequence[Result]]
    opposing: Sequence[Sequence[Result]]
    """The groups of answers whose accuracies count against the claim.

    The claim's difference is the sum of the accuracies of the `supporting` groups, less that of these.
    """
    room: float | None
    """How far the difference in accuracy could fall before the claimed result changes.

    None if the claim is a single model's accuracy.
    """


@dataclass(frozen=True, slots=True)
class Agreement:
    """How the panel's grades compare with a person's blind labels."""

    labelled: int
    agreed: Estimate
    too_lenient: int
    """Answers that were graded right, and that the person found wrong."""
    too_strict: int
    """Answers that were graded wrong, and that the person found right."""
    leans: Lean | None
    """Whether the judges are more often too lenient or too strict. None if the gap may be chance."""
    overturn: Overturn | None
    """Whether the panel's errors overturn the result. None if there is no verdict or lead to overturn."""
    disagreements: tuple[str, ...]
    """The ids of the questions on which the person and the panel differ."""
    sentences: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))


def is_graded(result: Result) -> bool:
    """Whether the result is a grade of a reply, with which a person could agree or disagree."""
    return result.graded.result in ("correct", "wrong") and not result.struck


def is_disputed(result: Result, labels: Labels) -> bool:
    """Whether the person's label differs from the panel's own grade, whatever any review said since."""
    return labels[ReplyKey.of(result)] != (result.graded.result == "correct")


def agreement(
    labelled: Sequence[Result], labels: Labels, claim: Claim | None, disagreements: Iterable[str] = ()
) -> Agreement:
    """Compares the panel's grades with the labels, and says whether its errors could overturn the claim.

    `labelled` has one result for each distinct reply that has a label.
    """
    errors = Counter(result.graded.result for result in labelled if is_disputed(result, labels))
    lenient, strict, total = errors["correct"], errors["wrong"], len(labelled)
    if not total:
        sentence = "No answer has a blind label yet, so nothing is known of how the judges agree with you."
        return Agreement(0, Estimate(None, None, None, 0, 0), 0, 0, None, None, (), (sentence,))
    same = total - lenient - strict
    agreed = Estimate(same / total, *wilson(same, total), total, same)
    leans = _lean(lenient, strict)
    overturn, outlook = _overturn(claim, labels) if claim else (None, "There is no verdict to overturn.")
    sentences = (
        f"The panel agrees with {same:,} of {counted(total, 'blind label')}: {agreed.value:.0%}, with a 95% "
        f"interval of {agreed.low:.0%} to {agreed.high:.0%}.",
        *([_direction(lenient, strict, leans)] if errors else ()),
        outlook,
    )
    return Agreement(total, agreed, lenient, strict, leans, overturn, tuple(disagreements), sentences)


def _lean(lenient: int, strict: int) -> Lean | None:
    """Returns whether the judges err more by leniency or by strictness, given the count of each.

    Returns None unless a two-sided sign test finds a difference.
    """
    total = lenient + strict
    if 2 * sum(comb(total, count) for count in range(min(lenient, strict) + 1)) / 2**total > _RISK:
        return None
    return "lenient" if lenient > strict else "strict"


def _direction(lenient: int, strict: int, leans: Lean | None) -> str:
    found = (
        f"It passed {counted(lenient, 'answer')} labelled wrong, "
        f"and failed {counted(strict, 'answer')} labelled right."
    )
    if leans:
        return f"{found} It is too {leans}, beyond chance."
    if lenient == strict:
        return f"{found} It errs equally in both ways."
    return f"{found} It looks too {'lenient' if lenient > strict else 'strict'}, but that could be chance."


def _overturn(claim: Claim, labels: Labels) -> tuple[Overturn | None, str]:
    low, value, high = inflation(claim, labels)
    if claim.room is None:
        return None, (
            f"Such errors could make {claim.name} up to {_points(high)} too high, "
            f"or up to {_points(-low)} too low."
        )
    room = f"{claim.name}, which has {_points(claim.room)} to spare"
    if value > max(claim.room, 0):
        return "likely", (
            f"These errors could well overturn {room}: at this rate they are worth {_points(value)}. "
            "Read the disagreements, and fix the gold answers or the judges."
        )
    if high > claim.room:
        return "possible", (
            f"The labels show nothing that would overturn {room}, but they are too few to rule it out: "
            f"grading errors could be worth up to {_points(high)}."
        )
    return (
        "unlikely",
        f"Grading errors are unlikely to overturn {room}: they are worth at most {_points(high)}.",
    )


def inflation(claim: Claim, labels: Labels) -> tuple[float, float, float]:
    """Estimates how much grading errors raise the claim's difference: a lower bound, value and upper bound.

    A reply that both sides gave has one grade, so an error on that reply cancels. The other replies are
    grouped by their side and their grade, and the groups' Wilson intervals are added in quadrature.
    """
    weights: dict[ReplyKey, float] = defaultdict(float)
    results: dict[ReplyKey, Result] = {}
    for sign, groups in ((1, claim.supporting), (-1, claim.opposing)):
        for group in groups:
            # A person has already ruled on a reviewed answer, so the panel's grade of it does not count.
            for result in (result for result in group if is_graded(result) and not result.review):
                weights[key := ReplyKey.of(result)] += sign / len(group)
                results[key] = result
    cells = defaultdict(list)
    for key, weight in weights.items():
        cells[weight > 0, results[key].correct].append(key)
    value, below, above = 0.0, [], []
    for (_, correct), keys in cells.items():
        keys = [key for key in keys if weights[key]]
        effect = sum(weights[key] for key in keys) * (1 if correct else -1)
        disputed = [is_disputed(results[key], labels) for key in keys if key in labels]
        count, seen = disputed.count(True), len(disputed)
        rate, bounds = (count / seen, wilson(count, seen)) if seen else (0.0, (0.0, 1.0))
        # The labelled replies are known, so only the others are uncertain.
        unseen = 1 - seen / len(keys) if keys else 0.0
        ends = [effect * (bound - rate) * unseen**0.5 for bound in bounds]
        value += effect * rate
        below.append(min(ends))
        above.append(max(ends))
    return value - hypot(*below), value, value + hypot(*above)


def _points(fraction: float) -> str:
    return f"{100 * max(fraction, 0):.1f} points"
