"""How often some work calls each model in each role. Every forecast of cost starts from this."""

from collections import defaultdict
from collections.abc import Mapping

from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.ledger import Game, Ledger
from livingarena.engine.rules.panel import AUDITED, majority
from livingarena.engine.rules.probe import probe_questions
from livingarena.engine.rules.types import Purpose
from livingarena.engine.sessions.samples import has_new_route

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


def call_count(arena: Arena, workload: Workload) -> int:
    """How many calls the work makes. An answer that is read from a file is work, but no call."""
    return sum(round(times) for (name, _), times in workload.items() if not arena.spec(name).recorded)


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
    return combined(
        {(name, "answer"): times for name, times in answers.items()},
        grading_calls(arena, sum(answers.values())),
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
    pending = len(ledger.bank.pending()) if ledger else 0
    validation: Workload = {(judge, "validate"): pending for judge in arena.judges}
    if arena.is_probe:
        return combined(_probe_calls(arena, ledger, games), validation)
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
    return combined(round_calls(arena, asked, faced), validation)


def _probe_calls(arena: Arena, ledger: Ledger | None, games: list[Game]) -> Workload:
    asked = dict.fromkeys(arena.askers, arena.games * arena.rounds * len(arena.answerers))
    faced = dict.fromkeys(arena.answerers, arena.games * arena.rounds * len(arena.askers))
    for game in games:
        [match] = game.matches
        # A match on new text comes on top of those that the arena asks for.
        more = (match.length if game.passages else 0) - len(match.rounds)
        asked[game.first] += more
        faced[game.second] += more
    return combined(match_calls(arena, asked, faced), _missing_results(arena, ledger) if ledger else {})


def _missing_results(arena: Arena, ledger: Ledger) -> Workload:
    """The calls for the results that are missing or out of date. A saved reply needs only its grade."""
    bank = ledger.bank
    questions = [question.id for question in (*probe_questions(ledger), *bank.pending())]
    answers, grades = {}, 0
    for name in arena.answerers:
        results, answered = bank.results(name), bank.answered(name, bank.standing_sample(name))
        answers[name] = sum(1 for id in questions if id not in answered)
        grades += sum(1 for id in questions if id in answered and id not in results)
        if has_new_route(bank, arena, name):
            answers[name] += first_check_size(len(results))
    return combined(answer_calls(arena, answers), grading_calls(arena, grades))


def grading_calls(arena: Arena, grades: float) -> Workload:
    """For so many grades outside a game, where a majority of the panel is asked first."""
    return {(judge, "grade"): grades for judge in arena.judges[: majority(len(arena.judges))]}


def first_check_size(saved: int) -> int:
    """How many saved answers are asked for again at first, to see whether their model has changed."""
    return min(saved, max(16, min(saved, 1200) // 25))
