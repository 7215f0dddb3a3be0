"""How long the analyses take, and how often they claim an effect that is not there.

Outcomes and votes are drawn directly, with no engine or text, so that hundreds of tournaments take a minute.
Time is the best of three calls of `insights`, with every interval, figure and page. For false claims,
askers have habits and answerers weak spots but nobody adapts, and the judges are noisy, play, and are fair:
the setting in which the paper's raw figures look like strategy. Claims about players are counted in a field
of identical ones.
"""

import argparse
import itertools
import math
import random
import time
from collections import Counter
from dataclasses import dataclass

from livingarena.engine.analysis.behaviour import SIDES
from livingarena.engine.analysis.insights import insights
from livingarena.engine.rules.facts import Fact, GamePlanned, RoundScored, VoteCast
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.panel import settled
from livingarena.engine.rules.types import DIMENSIONS, Dimension, Outcome, Step, Verdict


@dataclass(frozen=True)
class Field:
    players: int = 10
    games: int = 4
    variety: float = 1.0
    """How much the players differ, and each one's dimensions. At 0 they are all alike."""
    staying: float = 0.0
    """The chance that an asker stays in a dimension after a hit."""


def tournament(field: Field, seed: int) -> tuple[Ledger, list[VoteCast]]:
    """The first three players are the judges."""
    draw = random.Random(seed)
    names = [f"p{number}" for number in range(field.players)]
    judges = dict(zip([*names, "spare"], (0.01, 0.03, 0.08), strict=False))
    skill = {name: 2 + draw.gauss(0, field.variety) for name in names}
    weak = {name: {each: draw.gauss(0, field.variety) for each in DIMENSIONS} for name in names}
    habits = {name: [draw.uniform(0.3, 3) for _ in DIMENSIONS] for name in names}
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
                    [dimension] = draw.choices(list(DIMENSIONS), habits[asker])
                place, outcome = (game, match, number, 1), "self_harm"
                if panel(place, "validate", "", draw.random() > flaws[asker]):
                    right = draw.random() < 1 / (1 + math.exp(weak[answerer][dimension] - skill[answerer]))
                    outcome = "correct" if panel(place, "grade", answerer, right) else "hit"
                record(RoundScored(*place, outcome, dimension, True, None))
    return ledger, votes


def speed() -> None:
    print(f"{'players':>7} {'rounds':>7} {'seconds':>8} {'CPU':>6}")
    for field in (Field(10, 4), Field(10, 40), Field(50, 2)):
        ledger, votes = tournament(field, 0)
        times = []
        for _ in range(3):
            start, cpu = time.perf_counter(), time.process_time()
            insights(ledger, votes)
            times.append((time.perf_counter() - start, time.process_time() - cpu))
        print(f"{field.players:7} {len(ledger.rounds):7,} {min(times)[0]:8.2f} {min(times)[1]:6.2f}")


def claims(tournaments: int) -> None:
    tally: Counter[str] = Counter()
    for seed in range(tournaments):
        found = insights(*tournament(Field(), seed), seed=seed)
        contrasts = [getattr(found, key) for key in SIDES]
        alike = insights(*tournament(Field(variety=0), seed), seed=seed)
        planted = insights(*tournament(Field(staying=0.2), seed), seed=seed)
        tally.update(
            {
                "nobody adapts: the raw probing gap's interval is above 0": found.sustained_probing.gap.low
                > 0,
                "nobody adapts: a pooled claim": any(each.effect for each in contrasts),
                "nobody adapts: a claim on one asker": any(
                    each.effect for pooled in contrasts for each in pooled.by_asker.values()
                ),
                "fair judges: a claim of self-bias": any(each.effect for each in found.judges.self_bias),
                "identical players: any finding at all": bool(alike.findings),
                "askers stay after 1 hit in 5: it is found": planted.exploit_after_hit.effect == "above",
            }
        )
    print(f"\nOf {tournaments} tournaments of 3,600 rounds")
    for what, times in tally.items():
        print(f"{times:5}  {what}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="20 tournaments instead of 200")
    quick = parser.parse_args().quick
    speed()
    claims(20 if quick else 200)
