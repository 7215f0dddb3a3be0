"""Counts of each player's games, questions and answers. Self-play is left out."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.rules.types import Cause, NoAnswer


@dataclass(slots=True)
class PlayerRecord:
    """One player's counts. A game is counted when it is finished, and a round as soon as it is scored."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    asked: int = 0
    self_harms: int = 0
    hits: int = 0
    faced: int = 0
    correct: int = 0
    no_answers: Counter[NoAnswer] = field(default_factory=Counter)
    """The number of questions faced that got no answer, by cause."""
    declined: int | None = None
    """The misses in which the player declined to answer. None unless graders were asked that of every miss.
    """
    causes: Counter[Cause] = field(default_factory=Counter)
    borrowed_no_answers: int = 0
    set_aside: int = 0
    unanswered: int = 0

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    def add_game(self, score: float) -> None:
        """Counts a finished game, in which the player scored 1, 0.5 or 0."""
        if score == 1:
            self.wins += 1
        elif score == 0:
            self.losses += 1
        else:
            self.draws += 1


def records(ledger: Ledger) -> dict[str, PlayerRecord]:
    """Returns the counts of each player of a tournament."""
    # A judge that does not play can cause a round to be set aside too.
    counted: defaultdict[str, PlayerRecord] = defaultdict(PlayerRecord)
    for game in ledger.rival_games():
        if game.finished:
            score = game.score
            counted[game.first].add_game(score)
            counted[game.second].add_game(1 - score)
        for match in game.matches:
            asker, answerer = counted[match.asker], counted[match.answerer]
            asker.asked += len(match.rounds)
            asker.self_harms += len(match.rounds) - match.hits - match.correct
            asker.hits += match.hits
            answerer.faced += match.hits + match.correct
            answerer.correct += match.correct
            for cause in match.no_answers:
                answerer.no_answers[cause] += 1
            for aside in match.set_aside:
                counted[aside.model].set_aside += 1
                if aside.purpose == "answer":
                    counted[aside.model].unanswered += 1
    for result in ledger.bank.borrowed():
        if result.no_answer and not result.struck:
            counted[result.answerer].borrowed_no_answers += 1
    return {name: counted[name] for name in ledger.players}


def probe_records(ledger: Ledger, probe: ProbeResults) -> dict[str, PlayerRecord]:
    """Returns the counts of each answerer of a probe, on the questions that all have answered."""
    found = {}
    for name in ledger.answerers:
        results = (probe.results | probe.behind).get(name, {}).values()
        misses = [result for result in results if not result.correct]
        declined = [miss.declined for miss in misses]
        found[name] = PlayerRecord(
            faced=len(results),
            correct=len(results) - len(misses),
            no_answers=Counter(miss.no_answer for miss in misses if miss.no_answer),
            declined=None if None in declined else declined.count(True),
            causes=Counter(miss.cause for miss in misses if miss.cause),
        )
    return found
