"""What the HTML report needs beyond the `Report`: its list of losses, its filters and its links."""

from functools import cached_property

from livingarena.engine.analysis.records import Figure, Row
from livingarena.engine.compare.results import Loss
from livingarena.engine.report.content import Report
from livingarena.engine.rules.types import QuestionId, RoundKey
from livingarena.engine.sessions.reviews import place_name

RULINGS = {
    "correct": "ruled correct",
    "declined": "ruled declined",
    "wrong": "ruled wrong",
    "strike": "struck",
}
_ABOUT_ANSWERS = ("dimension_accuracy", "no_answer", "kinds", "wording", "file_accuracy")
"""The figures whose rows or columns are models in their role as answerers."""


class Page:
    """The parts of a report that only its HTML form shows."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self.outcomes = {"hit": "Hit", "correct": "Correct", "self_harm": "Vetoed"}
        """The word that is shown for each outcome of a round.

        A wrong answer is the asker's "Hit" in a tournament. A probe tests answerers, so there it is "Missed".
        """
        if report.arena.is_probe:
            self.outcomes["hit"] = "Missed"

    @cached_property
    def losses(self) -> dict[QuestionId, Loss]:
        """The questions that the baseline passed and the candidate failed in the newest comparison.

        Those on which this happened again when they were asked again come first.
        """
        lost = self._report.comparisons[-1].lost if self._report.comparisons else ()
        return {
            QuestionId(loss.key, loss.attempt): loss
            for loss in sorted(lost, key=lambda loss: not loss.confirmed)
        }

    @property
    def askers(self) -> list[str]:
        """The labels of the models that asked questions. There are none if all the questions are imported."""
        arena = self._report.arena
        return list(map(arena.label, arena.askers if arena.is_probe else self._report.ledger.players))

    @cached_property
    def answerers(self) -> list[str]:
        """The labels of the ranked models, and then of any others that the comparisons tested."""
        arena, newest_first = self._report.arena, reversed(self._report.comparisons)
        compared = (name for result in newest_first for name in (result.candidate, result.baseline))
        return list(dict.fromkeys(map(arena.label, (*arena.ranked, *compared))))

    def answerer_in(self, figure: Figure, row: Row, column: str) -> str | None:
        """Returns the label of the model whose answers a figure's cell counts, if it counts only one's."""
        if figure.id not in _ABOUT_ANSWERS:
            return None
        if row.player:
            return row.label
        return column if column in self.answerers else None

    def question_name(self, key: RoundKey) -> str:
        return place_name(self._report.ledger, key)
