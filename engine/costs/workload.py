"""How often some work calls each model in each role. Every forecast of cost starts from this."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.ledger import Game, Ledger
from livingarena.engine.rules.panel import AUDITED, majority
from livingarena.engine.rules.probe import probe_questions, unasked
from livingarena.engine.rules.types import Purpose

Workload = dict[tuple[str, Purpose], float]
"""The expected number of calls, by model and role."""

VALID = 0.74
"""The paper's share of questions that pass validation."""


def combined(*workloads: Workload) -> Workload:
    total: Workload = defaultdict(float)
    for workload in workloads:
        for call, times in workload.items():
            total[call] += times
    return dict(total)


def round_calls(
    arena: Arena, asked: Mapping[str, float], faced: Mapping[str, float], valid: float = VALID
) -> Workload:
    """For so many rounds asked, and faced, by each player."""
    rounds = sum(asked.values())
    answered = 1.0 if arena.pace == "fast" else valid
    calls: list[Workload] = [
        {(name, "ask"): times for name, times in asked.items()},
        {(name, "answer"): times * answered for name, times in faced.items()},
    ]
    for seat, judge in enumerate(arena.judges):
        validates, grades = 1.0, answered
        if arena.pace == "thrifty" and seat:
            validates = valid + (1 - valid) * AUDITED
            grades *= 1.0 if seat < majority(len(arena.judges)) else AUDITED
        calls.append({(judge, "validate"): rounds * validates, (judge, "grade"): rounds * grades})
    return combined(*calls)


def answer_calls(arena: Arena, answers: Mapping[str, float]) -> Workload:
    """For so many answers by each model outside a game, where a majority of the panel grades."""
    graders = arena.judges[: majority(len(arena.judges))]
    return combined(
        {(name, "answer"): times for name, times in answers.items()},
        *({(judge, "grade"): sum(answers.values())} for judge in graders),
    )


def match_calls(
    arena: Arena, asked: Mapping[str, float], faced: Mapping[str, float], valid: float = VALID
) -> Workload:
    """`round_calls`, and in a probe the other answerers' replies to each valid question."""
    calls, rounds = round_calls(arena, asked, faced, valid), sum(faced.values())
    others = {name: valid * (rounds - faced.get(name, 0)) for name in arena.in_play.answerers}
    return combined(calls, answer_calls(arena, others)) if others else calls


def with_trial_calls(arena: Arena, workload: Workload) -> Workload:
    trials: Workload = {(name, "check"): 1 for name, _ in workload if arena.spec(name).is_tried_out}
    return workload | trials if any(workload.values()) else workload


def tournament_calls(arena: Arena, ledger: Ledger | None = None) -> Workload:
    """For all of an arena's games, or for what a session has left of them."""
    retired, arena = set(arena.retired), arena.in_play
    games = (
        [each for each in ledger.tournament_games() if retired.isdisjoint((each.first, each.second))]
        if ledger
        else []
    )
    if arena.is_probe:
        return _probe_calls(arena, ledger, games)
    asked: dict[str, float] = dict.fromkeys(arena.players, 0.0)
    faced = dict(asked)
    # Games that are not planned yet go to the players who are short of an even share.
    short = dict.fromkeys(arena.players, 2 * arena.total_games / len(arena.players))
    for match in (match for game in games for match in game.matches):
        short[match.asker] -= 1
        asked[match.asker] += match.length - len(match.rounds)
        faced[match.answerer] += match.length - len(match.rounds)
    unplanned = 2 * arena.rounds * max(arena.total_games - len(games), 0)
    all_short = sum(max(each, 0) for each in short.values())
    for name, matches in short.items():
        if unplanned and matches > 0:
            asked[name] += unplanned * matches / all_short
            faced[name] += unplanned * matches / all_short
    return round_calls(arena, asked, faced)


def _probe_calls(arena: Arena, ledger: Ledger | None, games: list[Game]) -> Workload:
    asked = dict.fromkeys(arena.askers, arena.games * arena.rounds * len(arena.answerers))
    faced = dict.fromkeys(arena.answerers, arena.games * arena.rounds * len(arena.askers))
    waiting: Counter[str] = Counter()
    if ledger:
        for game in games:
            asked[game.first] -= len(game.matches[0].rounds)
            faced[game.second] -= len(game.matches[0].rounds)
        waiting.update(name for _, name in unasked(ledger))
        newcomers = (name for name in arena.answerers if name not in ledger.answerers)
        waiting.update(dict.fromkeys(newcomers, len(probe_questions(ledger))))
    return combined(match_calls(arena, asked, faced), answer_calls(arena, waiting))
