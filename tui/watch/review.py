"""The screen on which a person reviews the grades that the judges disagreed on."""

from functools import partial
from pathlib import Path

from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.doubts import doubted_golds
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import review_queue, reviews_in_force
from livingarena.tui.watch import marks
from livingarena.tui.watch.rounds import RoundsScreen
from livingarena.tui.watch.state.background_result import BackgroundResult


class ReviewScreen(RoundsScreen):
    BINDING_GROUP_TITLE = "Review"
    PLACE = "Review"
    EMPTY = "The graders agreed on every answer. Any graded round can still be reviewed from the round list."
    HELP = (
        "These are the rounds on which the graders disagreed, and your own questions on which every "
        "answerer agrees against the gold answer. Overrule a grade, or strike a question, "
        "which counts as a veto. A veto stands, since nobody answered.\n\n" + marks.LEGEND
    )

    def __init__(self, path: Path, near: RoundKey | None = None) -> None:
        """Opens the queue on the round `near`, or on the next queued round after it."""
        super().__init__(path, (), "Split grades")
        self.keys = None
        self._near = near
        self._queue: BackgroundResult[list[RoundKey]] = BackgroundResult()

    def draw(self) -> None:
        if self.session_feed.loaded:
            path, ledger = self.session_feed.path, self.session_feed.ledger
            stamp = len(ledger.rounds), ledger.bank.graded
            self.keys = self._queue.get(self.scene(), stamp, lambda: partial(_queue, path, ledger.as_of()))
        if self.keys and self._near:
            later = [key for key in self.keys if key >= self._near]
            self.round_list.picked, self._near = min(later) if later else max(self.keys), None
        super().draw()

    def tally(self, listed: list[RoundKey]) -> str:
        done = len({review.key for review in reviews_in_force(self.session_feed.ledger)}.intersection(listed))
        return f"{done:,} of {len(listed):,} reviewed"


def _queue(path: Path, ledger: Ledger) -> list[RoundKey]:
    with Session(path) as session:
        doubted = [doubt.question.key for doubt in doubted_golds(session, ledger)]
        return list(
            dict.fromkeys(doubted + [turn.key for turn in review_queue(ledger, session.split_votes())])
        )
