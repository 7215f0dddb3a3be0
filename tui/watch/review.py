"""The queue of split grades, for a person to rule on."""

from functools import partial
from pathlib import Path

from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.doubts import doubted_golds
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import review_queue, reviewed_turns
from livingarena.tui.watch import marks
from livingarena.tui.watch.rounds import RoundsScreen
from livingarena.tui.watch.state.background_result import BackgroundResult


class ReviewScreen(RoundsScreen):
    BINDING_GROUP_TITLE = "Review"
    PLACE = "Review"
    EMPTY = "The graders agreed on every answer. Any graded round can still be reviewed from the feed."
    HELP = (
        "These are the rounds on which the graders disagreed, and your own questions on which every "
        "answerer agrees against the gold answer. Overrule a grade, or strike a question, "
        "which makes it self-harm. A veto stands, since nobody answered.\n\n" + marks.LEGEND
    )

    def __init__(self, path: Path) -> None:
        super().__init__(path, (), "Split grades")
        self.keys = None

        self._queue: BackgroundResult[list[RoundKey]] = BackgroundResult()

    def draw(self) -> None:
        if self.session_feed.loaded:
            path, ledger = self.session_feed.path, self.session_feed.ledger
            stamp = len(ledger.rounds), len(ledger.answers)
            self.keys = self._queue.get(self.scene(), stamp, lambda: partial(_queue, path, ledger.as_of()))
        super().draw()

    def tally(self, listed: list[RoundKey]) -> str:
        done = len({each.key for each in reviewed_turns(self.session_feed.ledger)}.intersection(listed))
        return f"{done:,} of {len(listed):,} reviewed"


def _queue(path: Path, ledger: Ledger) -> list[RoundKey]:
    with Session(path) as session:
        doubted = (each.question for each in doubted_golds(session, ledger))
        return list(dict.fromkeys(each.key for each in (*doubted, *review_queue(ledger, session.votes()))))
