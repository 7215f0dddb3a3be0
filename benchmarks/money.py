"""Whether a budget buys whole games, and what it costs in time.

The real engine plays six simulated players on a clock that skips waits (`harness.virtual`). Each seed
draws every model's price, from $1 to $30 a million output tokens, and its wordiness, from a third to six
times the simulated one, which the engine does not know in advance. The budget is a share of what the whole
tournament costs with none. Shares and times are means over the seeds.

    python -m benchmarks.money [--quick]
"""

import argparse
import random
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from harness.measures import rows
from harness.virtual import World, field

SHARES = (0.1, 0.3, 0.7, 1.2, 2.0)
FINISHED = "SELECT game FROM rounds WHERE round = 10 GROUP BY game HAVING count(*) = 2"


def play(seed, budget):
    """Plays one tournament, and returns its spend, the part of that in unfinished games, and its duration."""

    def price(name):
        output = 30 ** random.Random(f"{seed} {name}").random()
        return {"price": {"input": output / 5, "output": output}}

    def wordy(model, request, reply):
        tokens = reply.usage.output * 18 ** random.Random(f"{model} {seed}").random() / 3
        return replace(reply, usage=replace(reply.usage, output=min(round(tokens), request.max_tokens)))

    with tempfile.TemporaryDirectory() as folder:
        path, world = Path(folder) / "session.db", World(meddle=wordy)
        world.play(path, field(6, price, games=2, seed=seed, budget=budget))
        query = f"SELECT total(usd), total(usd * (game NOT IN ({FINISHED}))) FROM calls"
        return *rows(path, query)[0], world.now


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="2 seeds, and not 6")
    seeds = range(2 if parser.parse_args().quick else 6)
    whole = {seed: play(seed, None) for seed in seeds}
    print(f"{'Budget / cost':>13}{'Most spent':>12}{'Unused':>8}{'Unfinished':>12}{'Time':>7}")
    for share in SHARES:
        runs = [(share * usd, seconds, *play(seed, share * usd)) for seed, (usd, _, seconds) in whole.items()]
        used = [spent / budget for budget, _, spent, _, _ in runs]
        wasted = fmean(unfinished / spent for _, _, spent, unfinished, _ in runs)
        slower = fmean(seconds / unlimited for _, unlimited, _, _, seconds in runs)
        print(f"{share:13.1f}{max(used):12.1%}{1 - fmean(used):8.1%}{wasted:12.1%}{slower:7.2f}", flush=True)


if __name__ == "__main__":
    main()
