"""The job of playing an arena's games, and the schedule that it follows."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.config.arena import Arena
from livingarena.engine.config.person import person_in
from livingarena.engine.play.jobs.probe import probe
from livingarena.engine.play.revalidating import revalidate
from livingarena.engine.play.scheduler import Scheduler
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.results import Question
from livingarena.engine.rules.types import Origin


async def tournament(run: RunContext, only: str | None = None) -> None:
    """Plays every unfinished game, or only the games of the player named in `only`."""
    for name in run.arena.in_play.ranked:
        run.versions.watch(name, run.ledger.bank.standing_sample(name), frozen=not run.arena.is_probe)
    run.versions.watch_panel()
    await _revalidate_all(run)
    if run.arena.is_probe:
        return await probe(run, only)
    scheduler = Scheduler(run)
    for planned in list(missing_games(run.arena.in_play, run.ledger)):
        scheduler.plan(*planned)
    games = [game for game in run.ledger.open_games() if only in (None, game.first, game.second)]
    if run.arena.pairing == "adaptive":
        from livingarena.engine.play.jobs.adaptive import Adaptive

        return await Adaptive(scheduler, only).play(games)
    return await scheduler.play(games)


async def _revalidate_all(run: RunContext) -> None:
    scheduler = Scheduler(run)

    async def check(question: Question) -> None:
        try:
            await revalidate(run, question)
        except Outage as outage:
            raise Halt(f"The judges could not check a question whose passage changed. {outage}") from None

    for question in run.ledger.bank.pending():
        scheduler.add(check(question))
    await scheduler.drain()
    if scheduler.halt:
        raise scheduler.halt


def missing_games(arena: Arena, ledger: Ledger) -> Iterator[tuple[str, str, Origin]]:
    """Yields the games that the arena asks for beyond those that are planned.

    Each repetition is one seeded shuffle of all the pairs.
    """
    games = ledger.tournament_games()
    planned = Counter(frozenset((game.first, game.second)) for game in games)
    founders = {name for game in games if game.origin == "round_robin" for name in (game.first, game.second)}
    usual: Origin = "person" if person_in(arena) else "round_robin"
    for repetition in range(arena.games):
        pairs = list(combinations(arena.players, 2)) if arena.pairing == "round-robin" else []
        random.Random(f"{arena.seed} {repetition}").shuffle(pairs)
        for pair in pairs:
            if planned[frozenset(pair)] <= repetition:
                first, second = reversed(pair) if repetition % 2 else pair
                yield first, second, "added" if founders and not founders >= set(pair) else usual
        for name in arena.players if arena.self_play else ():
            if planned[frozenset([name])] <= repetition:
                yield name, name, "self_play"
