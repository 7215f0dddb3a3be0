"""How far a run has come, and how long it has left."""

import time
from typing import NamedTuple

from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.text import duration


class Progress(NamedTuple):
    """The games and rounds that are done and planned, and an estimate of the time left."""

    games: int
    planned_games: int
    rounds: int
    planned_rounds: int
    seconds_left: float | None
    """The estimated time left, or None until the run has scored a round."""

    @property
    def time_left(self) -> str:
        return "" if self.seconds_left is None else f"about {duration(self.seconds_left)} left"


class Pacer:
    """Estimates the time left from the rounds scored since it was made, leaving out those of earlier runs."""

    def __init__(self, ledger: Ledger) -> None:
        self._since = time.monotonic()
        self._before = _rounds(ledger)[0]

    def progress(self, ledger: Ledger) -> Progress:
        rounds, planned = _rounds(ledger)
        played = rounds - self._before
        # Adaptive pairing plans as it goes, so the end of its plan is not the end of the run.
        open_ended = any(game.origin == "adaptive" for game in ledger.games.values())
        left = (
            (time.monotonic() - self._since) / played * (planned - rounds)
            if played > 0 and rounds < planned and not open_ended
            else None
        )
        return Progress(
            sum(1 for game in ledger.games.values() if game.finished),
            len(ledger.open_games()),
            rounds,
            planned,
            left,
        )


def _rounds(ledger: Ledger) -> tuple[int, int]:
    """The numbers of rounds played and planned, for showing progress.

    An imported question counts as one round, of which each answerer's result is an equal part.
    """
    imported = {question.id for question in ledger.bank.counting(ledger.bank.imported())}
    answerers = set(ledger.answerers) - ledger.retired if imported else set()
    results = sum(len(ledger.bank.results(name).keys() & imported) for name in answerers)
    return len(ledger.rounds) + results // (len(answerers) or 1), ledger.planned_rounds + len(imported)
