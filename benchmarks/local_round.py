"""Where the time of a round on local models goes, step by step.

    python -m benchmarks.local_round [--quick] [--session SESSION]

Plays the keyless game through the engine, in a temporary session, and reads its saved calls. The first run
downloads the models (9.6 GB). `--quick` plays one round each way; `--session` reads a game already played.

`read` is the prompt tokens that the model had to process, `reused` those that were still in its cache, and
`wrote` its output; all are means for a call, and do not depend on how busy the machine is. Seconds are wall
time. The time for a round leaves out loading the models, and includes the first reading of each prompt.
"""

import argparse
import os
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from livingarena.engine.config.presets import keyless_arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.providers.local.runtime import threads
from livingarena.engine.rules.facts import CallEnded, RoundScored
from livingarena.engine.sessions.library import open_session

STEPS = ("ask", "validate", "answer", "grade")


def profile(session):
    calls, rounds = session.facts(CallEnded), session.facts(RoundScored)
    if not rounds:
        raise ArenaError(f"No round of {session.name} was scored.", "See why with `livingarena resume`.")
    groups = defaultdict(list)
    for call in sorted(
        (call for call in calls if call.purpose in STEPS), key=lambda c: STEPS.index(c.purpose)
    ):
        groups[call.purpose, session.arena.label(call.model)].append(call)
    rows = [f"{'step':10}{'model':24}{'calls':>6}{'read':>6}{'reused':>8}{'wrote':>7}{'seconds':>9}"]
    for (step, model), group in groups.items():
        counts = [
            (c.input_tokens - c.cached_tokens, c.cached_tokens, c.output_tokens, c.seconds) for c in group
        ]
        read, reused, wrote, seconds = map(fmean, zip(*counts, strict=True))
        rows.append(f"{step:10}{model:24}{len(group):6}{read:6.0f}{reused:8.0f}{wrote:7.0f}{seconds:9.1f}")
    outcomes = [scored.outcome for scored in rounds]
    tally = ", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in sorted(set(outcomes)))
    rows.append(f"{sum(call.seconds for call in calls) / len(rounds):.1f} s a round; {tally}")
    return "\n".join(rows)


def play(path, quick):
    arena = keyless_arena().changed(rounds=1) if quick else keyless_arena()
    Run(path, tournament, arena).start().result()
    with open_session(str(path)) as session:
        print(profile(session))
    used = os.times()
    cpu = used.user + used.system + used.children_user + used.children_system
    print(f"Threads: {threads()}. CPU, loading included: {cpu / (2 * arena.rounds):.1f} s a round.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--session")
    options = parser.parse_args()
    try:
        if options.session:
            with open_session(options.session) as session:
                print(profile(session))
        else:
            with tempfile.TemporaryDirectory() as folder:
                play(Path(folder) / "keyless.db", options.quick)
    except ArenaError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
