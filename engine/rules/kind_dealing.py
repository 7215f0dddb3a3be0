"""Chooses which kind of question an asker is to write next, such as direct or unanswerable."""

from collections import Counter
from collections.abc import Sequence

from livingarena.engine.rules.types import Wording
from livingarena.engine.subjects.question_kinds import QuestionKind

WORDINGS: dict[Wording, str] = {
    "typos": "with the typing errors of someone in a hurry, in three or four of its longer words",
    "casual": "in the casual, everyday words of a chat message, without the documents' own terms",
    "language": "in another widely used language than its own",
}
"""For each way to reword a question, the phrase that describes it in the asker's prompt."""
NEW_PROBE_KINDS: tuple[QuestionKind, ...] = ("direct", "unanswerable")
SMALL_MODEL_KINDS: tuple[QuestionKind, ...] = ("direct", "unanswerable")
"""The kinds that a model with short prompts is asked to write or to judge."""

_DIRECT_SHARE = 4
"""The number of direct questions that are dealt for each question of another kind."""
_MOST_BOOST = 3
_PRIOR_FAILURES, _PRIOR_ANSWERS = 1, 6
"""The prior on an answerer's failure rate, as counts, which keeps one early failure from weighing much."""
_MOST_OWED = 2


class KindDealer:
    """Deals kinds of question against one answerer, in fixed shares but with more of a kind that it often
    fails.

    Every deal earns each kind its share of a question, and the kind that is owed most goes next.
    """

    def __init__(self, kinds: Sequence[QuestionKind]) -> None:
        self._owed = dict.fromkeys(kinds, 0.0)
        self._answered: Counter[QuestionKind] = Counter()
        self._failed: Counter[QuestionKind] = Counter()

    def in_turn(self) -> list[QuestionKind]:
        """Returns the kinds, the most overdue first, and changes no state. Call `dealt` once one is used."""
        shares = self._shares()
        return sorted(self._owed, key=lambda kind: -(self._owed[kind] + shares[kind]))

    def dealt(self, kind: QuestionKind) -> None:
        if kind not in self._owed:
            return
        self._owed[kind] -= 1
        for name, share in self._shares().items():
            # A kind that could not be dealt for a while must not then take every deal.
            self._owed[name] = max(-_MOST_OWED, min(self._owed[name] + share, _MOST_OWED))

    def answered(self, kind: QuestionKind, failed: bool) -> None:
        self._answered[kind] += 1
        if failed:
            self._failed[kind] += 1

    def _shares(self) -> dict[QuestionKind, float]:
        weights = {
            kind: (_DIRECT_SHARE if kind == "direct" else 1) * self._boost(kind) for kind in self._owed
        }
        return {kind: weight / sum(weights.values()) for kind, weight in weights.items()}

    def _boost(self, kind: QuestionKind) -> float:
        """The ratio of the answerer's failure rate on this kind of question to that on others, bounded."""
        failed, answered = self._failed[kind], self._answered[kind]
        if not failed:
            return 1
        all_failed, all_answered = self._failed.total(), self._answered.total()
        # Both rates start at the overall one, or the rarer kind would seem the easier for want of answers.
        prior_failures = _PRIOR_ANSWERS * (all_failed + _PRIOR_FAILURES) / (all_answered + _PRIOR_ANSWERS)
        own = (failed + prior_failures) / (answered + _PRIOR_ANSWERS)
        rest = (all_failed - failed + prior_failures) / (all_answered - answered + _PRIOR_ANSWERS)
        return max(1, min(own / rest, _MOST_BOOST))
