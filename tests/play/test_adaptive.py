"""Adaptive pairing through the engine. What it chooses depends on timing, so these hold for any timing."""

from collections import Counter

import pytest

from livingarena.engine.operations.jobs import plan_addition, plan_resume
from livingarena.engine.operations.status import summarise
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.providers.base import Reply
from livingarena.engine.providers.sim.fields import sim_arena
from livingarena.engine.providers.sim.model import SimModel
from livingarena.engine.ratings.elo import elo, results
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.facts import AnswerGiven, CallEnded
from livingarena.engine.sessions.reader import Session

LADDER = {"best": (5, 2), "good": (2.5, 1), "fair": (0, 0), "poor": (-2.5, -1)}
EQUALS = dict.fromkeys("abcd", (2, 0))


def arena(cast, price=None, **settings):
    players = {
        name: {"skill": skill, "asking": asking, "self_harm": 0.1, "weak_spots": {}, "spread": 2}
        for name, (skill, asking) in cast.items()
    }
    plain = sim_arena(players, {"judge": {}}, **{"pairing": "adaptive", "rounds": 5, **settings})
    return plain.changed(
        models={name: spec.model_dump() | {"price": price} for name, spec in plain.models.items()}
    )


def finish(run, on_facts=lambda _: None):
    run.start(on_facts).result()
    with Session(run.path) as session:
        return session.ledger(), session.spend().total


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.db"


@pytest.fixture
def sabotage(monkeypatch):
    """Gives a rule by which calls fail: a function of the model and the request."""
    complete = SimModel.complete

    def install(rule):
        async def wrapped(self, request, on_text):
            ending = rule(self._profile.name, request)
            return Reply(ending, detail="Planted.") if ending else await complete(self, request, on_text)

        monkeypatch.setattr(SimModel, "complete", wrapped)

    return install


def test_a_clear_order_is_settled_early_and_stays_settled(path):
    run = Run(path, tournament, arena(LADDER, max_games=200))
    ledger, spent = finish(run)
    table = standings(ledger)
    assert (run.stopped, table.ranked_by) == (None, "strength")
    assert [(row.name, row.status) for row in table.players] == [(name, "rated") for name in LADDER]
    assert len(ledger.games) < 30
    assert {game.origin for game in ledger.games.values()} == {"adaptive"}
    assert finish(plan_resume(path).run())[1].calls == spent.calls


def test_equal_players_end_within_the_tolerance(path):
    run = Run(path, tournament, arena(EQUALS, max_games=400, tolerance=130))
    ledger, _ = finish(run)
    (note,) = standings(ledger).notes
    assert run.stopped is None
    assert len(ledger.games) + len(ledger.bank.borrowed()) / 20 < 200
    assert int(note.split("at most ")[1].split()[0]) <= 130


def test_max_games_bounds_games_and_borrowed_answers_together(path):
    run = Run(path, tournament, arena(EQUALS, max_games=20, tolerance=0))
    ledger, _ = finish(run)
    assert run.stopped is None
    assert ledger.bank.borrowed()
    assert 19 < len(ledger.rated_games()) + len(ledger.bank.borrowed()) / 20 <= 20
    for answer in ledger.bank.borrowed():
        lent = ledger.round(answer.key)
        assert lent.outcome != "self_harm"
        assert answer.answerer not in (lent.asker, lent.answerer)
    assert len({(answer.key, answer.answerer) for answer in ledger.bank.borrowed()}) == len(
        ledger.bank.borrowed()
    )
    assert {row.name: row.elo for row in standings(ledger).players} == elo(results(ledger))


@pytest.mark.parametrize(("cast", "most"), [("ab", 1), ("ab", 7), ("abcd", 2), ("abc", 4)])
def test_a_small_limit_is_spent_on_games_for_everyone(path, cast, most):
    ledger, _ = finish(Run(path, tournament, arena(dict.fromkeys(cast, (2, 0)), max_games=most, tolerance=0)))
    assert (len(ledger.rated_games()), ledger.bank.borrowed()) == (most, [])
    assert all(row.games for row in standings(ledger).players)


def test_self_play_is_played_beside_adaptive_pairing(path):
    ledger, _ = finish(Run(path, tournament, arena(LADDER, games=1, self_play=True, matches_at_once=1)))
    assert Counter(game.origin for game in ledger.games.values() if game.finished) == {
        "adaptive": 6,
        "self_play": 4,
    }


def test_a_stopped_run_keeps_its_choices_and_repeats_no_call(path):
    run = Run(path, tournament, arena(EQUALS, max_games=16, tolerance=0))
    answers = Counter()

    def stop_at_a_borrowed_answer(facts):
        answers.update((fact.key, fact.attempt) for fact in facts if isinstance(fact, AnswerGiven))
        if max(answers.values(), default=0) > 1:
            run.stop()

    before, _ = finish(run, stop_at_a_borrowed_answer)
    assert run.stopped
    after, _ = finish(resumed := plan_resume(path).run())
    assert resumed.stopped is None
    plan = [(game.first, game.second) for game in after.games.values()]
    assert plan[: len(before.games)] == [(game.first, game.second) for game in before.games.values()]
    assert all(game.finished for game in after.games.values())
    with Session(path) as session:
        calls = Counter((c.key, c.attempt, c.purpose, c.subject, c.seat) for c in session.facts(CallEnded))
        given = {(answer.key, answer.answerer) for answer in session.facts(AnswerGiven)}
    assert max(calls.values()) == 1
    borrowed = {(key, name) for key, name in given if name != after.round(key).answerer}
    assert borrowed == {(answer.key, answer.answerer) for answer in after.bank.borrowed()}


async def nothing(stage):
    """Stands for labelling or a comparison."""


def test_the_budget_ends_the_run_with_no_game_half_played(path):
    config = arena(EQUALS, {"input": 1, "output": 1}, max_games=400, tolerance=0, budget=1.5)
    run = Run(path, tournament, config)
    ledger, spent = finish(run)
    assert "budget" in run.stopped.reason
    assert 1.2 < spent.usd <= 1.5
    assert all(game.finished or not any(m.rounds for m in game.matches) for game in ledger.games.values())
    Run(path, nothing, config, workload={}).start().result()
    assert (summarise(path).state, summarise(path).problem) == ("unfinished", run.stopped.reason)
    assert len(finish(plan_resume(path, 2.5).run())[0].rated_games()) > len(ledger.rated_games())


@pytest.mark.parametrize("ending", ["failed", "no_credit"])
def test_a_player_that_is_down_holds_up_nobody_and_catches_up(path, sabotage, ending):
    sabotage(lambda model, request: model == "good" and ending)
    run = Run(path, tournament, arena(LADDER, max_games=200, retries=0))
    ledger, _ = finish(run)
    assert run.stopped
    assert Counter(row.status for row in standings(ledger).players) == {"rated": 3, "unrated": 1}
    assert sum(not game.finished for game in ledger.games.values()) <= 6
    sabotage(lambda model, request: None)
    ledger, _ = finish(resumed := plan_resume(path).run())
    assert resumed.stopped is None
    assert [row.name for row in standings(ledger).players] == list(LADDER)


def test_borrowed_answers_that_fail_end_the_run_and_are_asked_again(path, sabotage):
    asked = set()

    def fail_a_second_answer(model, request):
        again = request.purpose == "answer" and request.user in asked
        asked.add(request.user)
        return again and "failed"

    sabotage(fail_a_second_answer)
    run = Run(path, tournament, arena(EQUALS, max_games=24, tolerance=0, retries=0))
    assert finish(run)[0].bank.borrowed() == []
    assert run.stopped
    sabotage(lambda model, request: None)
    assert finish(resumed := plan_resume(path).run())[0].bank.borrowed()
    assert resumed.stopped is None


def test_a_newcomer_gets_games_of_its_own_though_the_limit_was_met(path):
    before, _ = finish(Run(path, tournament, arena(EQUALS, max_games=12, tolerance=0)))
    after, _ = finish(run := plan_addition(path, "sim:new").run())
    added = list(after.games.values())[len(before.games) :]
    assert run.stopped is None
    assert all(game.origin == "added" and "sim:new" in (game.first, game.second) for game in added)
    for answer in after.bank.borrowed()[len(before.bank.borrowed()) :]:
        assert "sim:new" in (answer.answerer, after.round(answer.key).asker)
    assert standings(after)["sim:new"].status == "rated"
