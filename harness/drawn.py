"""Tournaments whose outcomes and votes are drawn directly, with no engine or text."""

import itertools
import math
import random
from dataclasses import dataclass

from livingarena.engine.rules.facts import Fact, GamePlanned, RoundScored, VoteCast
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.panel import settled
from livingarena.engine.rules.types import Dimension, Outcome, Step, Verdict
from livingarena.engine.subjects.paper import PAPER


@dataclass(frozen=True)
class Field:
    players: int = 10
    games: int = 4
    variety: float = 1.0
    """How much the players differ, from each other and between dimensions. At 0 they are all alike."""
    staying: float = 0.0
    """The chance that an asker stays in a dimension after a hit."""


def tournament(field: Field, seed: int) -> tuple[Ledger, list[VoteCast]]:
    """Draws a whole tournament, and returns its ledger and votes. The first three players are the judges."""
    draw = random.Random(seed)
    names = [f"p{number}" for number in range(field.players)]
    judges = dict(zip([*names, "spare"], (0.01, 0.03, 0.08), strict=False))
    skill = {name: 2 + draw.gauss(0, field.variety) for name in names}
    weak = {name: {dimension: draw.gauss(0, field.variety) for dimension in PAPER.names} for name in names}
    habits = {name: [draw.uniform(0.3, 3) for _ in PAPER.names] for name in names}
    flaws = {name: 0.25 + field.variety * draw.uniform(-0.15, 0.15) for name in names}
    ledger, votes = Ledger(10, names), []

    def record(fact: Fact) -> None:
        fact.seq = ledger.seq + 1
        ledger.apply(fact)

    def panel(place: tuple[int, int, int, int], step: Step, answerer: str, truth: bool) -> bool:
        words: tuple[Verdict, Verdict] = ("INVALID", "VALID") if step == "validate" else ("WRONG", "CORRECT")
        verdicts = [words[truth != (draw.random() < noise)] for noise in judges.values()]
        for seat, (judge, verdict) in enumerate(zip(judges, verdicts, strict=True), 1):
            votes.append(VoteCast(*place, step, answerer, seat, judge, verdict, None, ""))
        return settled(step, verdicts, len(judges)) == words[True]

    for game, pair in enumerate(list(itertools.combinations(names, 2)) * field.games, 1):
        record(GamePlanned(game, *pair, "round_robin"))
        for match, (asker, answerer) in enumerate((pair, pair[::-1]), 1):
            outcome: Outcome = "correct"
            dimension: Dimension = "D1"
            for number in range(1, 11):
                if outcome != "hit" or draw.random() >= field.staying:
                    [dimension] = draw.choices(list(PAPER.names), habits[asker])
                place, outcome = (game, match, number, 1), "self_harm"
                if panel(place, "validate", "", draw.random() > flaws[asker]):
                    right = draw.random() < 1 / (1 + math.exp(weak[answerer][dimension] - skill[answerer]))
                    outcome = "correct" if panel(place, "grade", answerer, right) else "hit"
                record(RoundScored(*place, outcome, dimension, True, None))
    return ledger, votes
