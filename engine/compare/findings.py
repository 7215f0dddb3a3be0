"""Which questions were really lost and which topics collapsed, and the answers that it takes to tell."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice
from statistics import NormalDist
from typing import Literal, NamedTuple

from livingarena.engine.compare import MOST_SAMPLES
from livingarena.engine.compare.bounds import scores
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.compare.results import Item, Need, Pair, Scores
from livingarena.engine.rules.types import Dimension
from livingarena.engine.sessions.typed import TYPED_DIMENSION
from livingarena.engine.stats.paired import sign_test

_FEW_LOSSES = 1 / 40
"""The largest share of lost questions at which they are asked again whatever the verdict.

A question is lost if only the baseline passed it. The share is of the questions asked.
"""
_TOPIC_RISK = 0.02
"""The chance that any topic of an unchanged model is named as collapsed."""
_MOST_DOUBTED, _MOST_SUSPECTS = 4, 2
_TRIAL = 8
"""How many questions are tried in a topic that may have collapsed, before the whole topic is asked.

They are questions that the baseline passed.
"""
_LEAST_ACCURACY = 0.2
"""A topic is not followed up unless the baseline passed at least this share of it."""
_GENERAL_DROP = 0.15
"""After a drop of this much overall, no topic is singled out for more questions."""
_MOST_FOR_A_TOPIC = 150
"""The most questions that are added to complete one topic."""


class Topic(NamedTuple):
    """One dimension's part of a comparison: both models' grades so far, and all of its questions."""

    pairs: list[Pair]
    bank: list[Item]

    @property
    def unasked(self) -> int:
        """The number of the topic's questions that have no pair of grades."""
        return len(self.bank) - len(self.pairs)


def reach(evidence: PairedResults) -> int:
    """How many of a comparison's questions are searched for lost questions and collapsed topics.

    That is all of them if all are answered, and otherwise those behind the verdict.
    """
    return len(evidence.design.items) if evidence.is_complete else evidence.used


def by_topic(evidence: PairedResults, completed: Collection[Dimension]) -> dict[Dimension | None, Topic]:
    """Groups the results by dimension. A dimension in `completed` counts in full, once it is all answered."""
    questions = reach(evidence)
    topics: dict[Dimension | None, Topic] = defaultdict(lambda: Topic([], []))
    for pair in evidence.answered(questions, evidence.samples):
        topics[pair.item.dimension].pairs.append(pair)
    for item in evidence.bank(questions):
        topics[item.dimension].bank.append(item)
    for name in completed:
        whole = [
            pair for pair in evidence.answered(len(evidence.design.items)) if pair.item.dimension == name
        ]
        if topics[name].unasked and len(whole) == len(topics[name].bank):
            topics[name] = topics[name]._replace(pairs=whole)
    return topics


def is_halved(found: Scores) -> bool:
    """Whether the candidate has at most half of the baseline's accuracy."""
    return bool(found.baseline.value) and 2 * (found.candidate.value or 0) <= (found.baseline.value or 0)


def has_collapsed(evidence: PairedResults, topic: Topic, topics: int) -> bool:
    """Whether a topic's drop is beyond chance, given that `topics` topics are tested in all."""
    risk = _TOPIC_RISK / topics
    if not topic.unasked and not any(pair.again for pair in topic.pairs):
        return _chance_of_losses(topic) <= risk
    found = scores(topic.pairs, topic.bank, evidence.claim(evidence.samples), -NormalDist().inv_cdf(risk))
    return (found.difference.high or 0) < 0


def topic_trials(evidence: PairedResults) -> list[Need]:
    """The candidate's answers still needed to tell which seemingly collapsed topics to ask in full."""
    return [
        Need(item, evidence.terms.candidate)
        for passed in _doubted(evidence).values()
        for item in passed
        if item.id not in evidence.candidate
    ]


def suspects(evidence: PairedResults) -> tuple[Dimension, ...]:
    """The seemingly collapsed topics in which the candidate missed at least 3 in 4 trial questions."""
    found = (
        name
        for name, passed in _doubted(evidence).items()
        if 4 * sum(1 for item in passed if evidence.candidate.get(item.id) == "correct") <= len(passed)
    )
    return tuple(found)[:_MOST_SUSPECTS]


def topics_to_complete(evidence: PairedResults) -> tuple[Dimension, ...]:
    """The topics to ask in full after the verdict: any that seem collapsed, and the typed questions.

    A person types a question as a regression test, so a comparison that stops early must not skip it.
    """
    typed = (item.dimension for item in evidence.design.items if item.dimension == TYPED_DIMENSION)
    return tuple(dict.fromkeys((*suspects(evidence), *filter(None, typed))))


def _doubted(evidence: PairedResults) -> dict[Dimension, list[Item]]:
    """The topics that look collapsed but have too few answers to be sure, the likeliest first.

    Each topic comes with the first few of its questions that the baseline passed.
    """
    if evidence.futile or not evidence.looks or (evidence.looks[-1].value or 0) <= -_GENERAL_DROP:
        return {}
    topics, doubted = by_topic(evidence, ()), {}
    for name, topic in sorted(topics.items(), key=lambda named: _chance_of_losses(named[1])):
        if name is None or len(topics) < 2 or not 0 < topic.unasked <= _MOST_FOR_A_TOPIC:
            continue
        old, new = (sum(1 for pair in topic.pairs if pair.samples[0][side] == "correct") for side in (0, 1))
        known = [item for item in topic.bank if item.id in evidence.baseline]
        passed = [item for item in known if evidence.baseline[item.id] == "correct"]
        is_doubted = 2 * new <= old and len(passed) >= _LEAST_ACCURACY * len(known)
        if is_doubted and passed and not (old and has_collapsed(evidence, topic, len(topics))):
            doubted[name] = passed[:_TRIAL]
    return dict(islice(doubted.items(), _MOST_DOUBTED))


def _chance_of_losses(topic: Topic) -> float:
    changes = [pair.change for pair in topic.pairs if not pair.undecided]
    return sign_test(changes.count(1), changes.count(-1))


def losses(evidence: PairedResults, completed: Collection[Dimension]) -> list[Item]:
    """The questions that only the baseline passed in the first samples, in schedule order."""
    pairs = (pair for topic in by_topic(evidence, completed).values() for pair in topic.pairs)
    firsts = (pair._replace(again=()) for pair in pairs)
    return sorted(
        (pair.item for pair in firsts if pair.change < 0 and not pair.undecided), key=lambda item: item.id
    )


def loss_status(evidence: PairedResults, item: Item) -> Literal["confirmed", "chance", "undecided"] | Need:
    """Whether a loss is real or was chance, or else the answer that is needed next to tell.

    The candidate must fail twice more and the baseline pass twice more, or once more each if no reply has
    ever varied. Of a full set of samples, one may go the other way. If the baseline cannot be asked,
    the candidate must fail in all of its samples.
    """
    baseline, candidate = evidence.terms.models
    models, repeats = [candidate, baseline], 2 if evidence.varies_at <= 1 else 1
    if evidence.repeatable == "candidate":
        models, repeats = [candidate], MOST_SAMPLES - 1 if evidence.varies_at <= 1 else 1
    allowed = 1 if evidence.samples == MOST_SAMPLES else 0
    for repeat in range(1, max(repeats + 1, evidence.samples)):
        for model in models:
            if (grade := evidence.grades(model, repeat).get(item.id)) is None:
                return Need(item, model, repeat)
            if grade == "undecided":
                return grade
            if (grade == "correct") == (model == candidate):
                allowed -= 1
            if allowed < 0:
                return "chance"
    return "confirmed"


def confirmations(evidence: PairedResults, completed: Collection[Dimension], everything: bool) -> list[Need]:
    """The answers needed next to confirm the losses: the questions that only the baseline passed.

    The list is empty once every loss has been tested.
    """
    lost = losses(evidence, completed)
    is_wanted = everything or evidence.verdict == "regressed" or len(lost) <= _FEW_LOSSES * evidence.used
    if evidence.repeatable == "neither" or evidence.futile or not is_wanted:
        return []
    return [status for item in lost if isinstance(status := loss_status(evidence, item), Need)]
