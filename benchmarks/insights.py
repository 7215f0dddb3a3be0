"""How long the analyses take, and how often they claim an effect that is not there.

Outcomes and votes are drawn directly, with no engine or text, so that hundreds of tournaments take a minute.
Time is the best of three calls of `insights`, with every interval, figure and page. For false claims,
askers have habits and answerers weak spots but nobody adapts, and the judges are noisy, play, and are fair:
the setting in which the paper's raw figures look like strategy. Claims about players are counted in a field
of identical ones.
"""

import argparse
import time
from collections import Counter

from harness.drawn import Field, tournament
from livingarena.engine.analysis.behaviour import SIDES
from livingarena.engine.analysis.insights import insights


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
                "nobody adapts: a pooled claim": any(contrast.effect for contrast in contrasts),
                "nobody adapts: a claim on one asker": any(
                    contrast.effect for pooled in contrasts for contrast in pooled.by_asker.values()
                ),
                "fair judges: a claim of self-bias": any(
                    contrast.effect for contrast in found.judges.self_bias
                ),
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
