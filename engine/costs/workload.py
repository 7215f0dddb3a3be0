"""Counts the calls that some work needs, by model and role.

Every forecast of cost starts from these counts.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from livingarena.engine.config.arena import Arena
from livingarena.engine.rules.bank import Bank
from livingarena.engine.rules.facts import AnswerGraded
from livingarena.engine.rules.ledger import Game, Ledger
from livingarena.engine.rules.panel import AUDITED, majority
from livingarena.engine.rules.probe import probe_questions
from livingarena.engine.rules.results import Question
from livingarena.engine.rules.types import Purpose
from livingarena.engine.sessions.samples import has_new_route, panel_version

Workload = dict[tuple[str, Purpose], float]
"""The expected number of calls, by model and role."""

VALID = 0.74
"""The share of questions that are assumed to pass validation, as reported in the paper on the game."""
_SPLIT = 0.02
"""The assumed share of grades for which a further judge is needed, since the first ones disagree."""


def combined(*workloads: Workload) -> Workload:
    total: Workload = defaultdict(float)
    for workload in workloads:
        for call, times in workload.items():
            total[call] += times
    return dict(total)


def call_count(arena: Arena, workload: Workload) -> int:
    """Returns the number of calls in a workload. Answers that are read from a file are not calls."""
    return sum(round(times) for (name, _), times in workload.items() if not arena.spec(name).recorded)


def round_calls(
    arena: Arena, asked: Mapping[str, float], faced: Mapping[str, float], valid: float = VALID
) -> Workload:
    """Returns the calls needed to play rounds, given how many each player asks and how many it answers."""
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
    """Returns the calls needed for each model to give this many answers outside a game, and to grade them."""
    return combined(
        {(name, "answer"): times for name, times in answers.items()},
        grading_calls(arena, sum(answers.values())),
    )


def match_calls(
    arena: Arena, asked: Mapping[str, float], faced: Mapping[str, float], valid: float = VALID
) -> Workload:
    """Returns the calls of `round_calls` plus, in a probe, those for the other answerers' answers."""
    calls, rounds = round_calls(arena, asked, faced, valid), sum(faced.values())
    others = {name: valid * (rounds - faced.get(name, 0)) for name in arena.in_play.answerers}
    return combined(calls, answer_calls(arena, others)) if others else calls


def busy_models(arena: Arena, workload: Workload) -> set[str]:
    """Returns the models that the work may call.

    Every judge is included, since any may have to break a tie.
    """
    busy = {name for (name, _), times in workload.items() if times}
    return busy | set(arena.judges) if busy else busy


def with_trial_calls(arena: Arena, workload: Workload) -> Workload:
    """Returns the workload with one trial call added for each model that is tested before a run."""
    called = busy_models(arena, workload) if arena.is_probe else {name for name, _ in workload}
    trials: Workload = {(name, "check"): 1 for name in sorted(called) if arena.spec(name).is_tried_out}
    return workload | trials if any(workload.values()) else workload


def tournament_calls(arena: Arena, ledger: Ledger | None = None) -> Workload:
    """Returns the calls needed for all of an arena's games, or for those that `ledger` has not finished."""
    retired, arena = set(arena.retired), arena.in_play
    games = (
        [game for game in ledger.tournament_games() if retired.isdisjoint((game.first, game.second))]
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
    all_short = sum(max(matches, 0) for matches in short.values())
    for name, matches in short.items():
        if unplanned and matches > 0:
            asked[name] += unplanned * matches / all_short
            faced[name] += unplanned * matches / all_short
    return combined(round_calls(arena, asked, faced), validation)


def _probe_calls(arena: Arena, ledger: Ledger | None, games: list[Game]) -> Workload:
    """Returns the calls that a probe still needs, for its matches and for results that are missing."""
    asked = dict.fromkeys(arena.askers, arena.games * arena.rounds * len(arena.answerers))
    faced = dict.fromkeys(arena.answerers, arena.games * arena.rounds * len(arena.askers))
    for game in games:
        [match] = game.matches
        # A match on new text comes on top of those that the arena asks for.
        more = (match.length if game.passages else 0) - len(match.rounds)
        asked[game.first] += more
        faced[game.second] += more
    if ledger is None:
        return match_calls(arena, asked, faced)
    return combined(match_calls(arena, asked, faced, _valid_share(ledger)), _missing_results(arena, ledger))


def _valid_share(ledger: Ledger) -> float:
    """Estimates the share of valid questions, with the paper's share as a prior worth ten rounds."""
    valid = sum(1 for scored in ledger.rounds if scored.played != "self_harm")
    return (valid + 10 * VALID) / (len(ledger.rounds) + 10)


def _missing_results(arena: Arena, ledger: Ledger) -> Workload:
    """Returns the calls needed for results that are missing or out of date.

    A saved reply needs only a grade.
    """
    bank = ledger.bank
    questions = [*probe_questions(ledger), *bank.pending()]
    answers, outdated = {}, {}
    for name in arena.answerers:
        results, latest = bank.results(name), bank.latest_grades(name, bank.standing_sample(name))
        answers[name] = sum(1 for question in questions if question.id not in latest)
        if has_new_route(bank, arena, name):
            answers[name] += first_check_size(len(results))
        for question in questions:
            if question.id in latest and question.id not in results:
                # Identical replies share one grade.
                outdated[question.id, latest[question.id].reply] = question, latest[question.id]
    return combined(answer_calls(arena, answers), _regrading_calls(arena, bank, list(outdated.values())))


def _regrading_calls(arena: Arena, bank: Bank, outdated: list[tuple[Question, AnswerGraded]]) -> Workload:
    """Returns the calls needed to renew outdated grades. An unchanged judge's earlier votes are reused."""
    if not outdated:
        return {}
    first_seats, panel = arena.judges[: majority(len(arena.judges))], panel_version(bank, bank.panel)

    @cache
    def has_voted(judge: str, number: int) -> bool:
        earlier = panel_version(bank, number)
        sat_first = earlier and judge in earlier.seats[: majority(len(earlier.seats))]
        return bool(panel and earlier and sat_first and panel.keeps(judge, earlier))

    votes, shortcut_is_on = dict.fromkeys(arena.judges, 0.0), not bank.dispute()
    for question, latest in outdated:
        same = [graded for graded in bank.grades_on(question) if graded.reply == latest.reply]
        panels = [g.panel for g in same if g.shortcut != "accepted" and g.result in ("correct", "wrong")]
        accepted = shortcut_is_on and any(graded.shortcut == "accepted" for graded in same)
        needs_judges = latest.result != "no_answer" and not accepted
        for judge in votes:
            is_called = needs_judges and judge in first_seats and not any(has_voted(judge, n) for n in panels)
            votes[judge] += 1.0 if is_called else _SPLIT
    return {(judge, "grade"): times for judge, times in votes.items()}


def grading_calls(arena: Arena, grades: float) -> Workload:
    """Returns the calls needed for this many grades outside a game, where only a majority of judges is asked
    first.
    """
    return {(judge, "grade"): grades for judge in arena.judges[: majority(len(arena.judges))]}


def first_check_size(saved: int) -> int:
    """Returns how many of a model's `saved` answers to ask again at first, to see if it has changed."""
    return min(saved, max(16, min(saved, 1200) // 25))
