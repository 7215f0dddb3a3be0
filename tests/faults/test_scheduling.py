"""Scheduling under rate limits, on a simulated clock so that no figure depends on the machine."""

import random

import pytest

from harness.measures import bound, rejected_share, rows
from harness.virtual import JUDGES, Bucket, Cap, Flaky, Minute, Throttle, World, field, per_model, shared
from livingarena.engine.calls import context as stage
from livingarena.engine.play.readiness import TRIAL_WAIT
from livingarena.engine.providers.base import UNBILLED, Reply
from livingarena.engine.sessions.reader import Session


@pytest.fixture
def path(tmp_path):
    random.seed(0)
    return tmp_path / "session.db"


def rated(path):
    with Session(path) as session:
        return [{game.first, game.second} for game in session.ledger().rated_games()]


@pytest.mark.parametrize(
    ("limits", "most_rejected"),
    [
        (per_model(lambda _: Throttle()), 0),
        (per_model(lambda _: Cap(1)), 0.07),
        (per_model(lambda _: Cap(2, retry_after=1)), 0.06),
        (shared(lambda: Cap(1)), 0.08),
        (lambda _: {JUDGES[0]: Bucket(0.1, 3)}, 0.08),
        (per_model(lambda name: Flaky(0.05, name)), 0.08),
    ],
)
def test_limits_are_found_without_being_told(path, limits, most_rejected):
    """The bounds are loose, since a run this small spends much of its length learning."""
    arena = field(4, games=1)
    world = World(limits(arena.names))
    assert not world.play(path, arena).stopped
    assert world.now < 1.25 * bound(path, world.throttles) and rejected_share(path) <= most_rejected


def test_an_allowance_for_each_minute_is_used_up_with_few_refusals(path):
    arena = field(5, games=2, rounds=5)
    world = World(dict.fromkeys(arena.names, Minute(60, tells=True)))
    assert not world.play(path, arena).stopped
    assert world.now < 1.2 * bound(path, world.throttles) and rejected_share(path) < 0.08


def test_under_a_tight_limit_the_first_games_are_rated_early(path):
    world = World({JUDGES[0]: Cap(1)})
    world.play(path, field(4, games=2, rounds=4))
    assert world.first_game < world.now / 4


def test_a_slow_model_holds_up_only_its_own_matches(path):
    world = World({"p1": Cap(1)}, {"p1": 20})
    world.play(path, field(3, games=1, rounds=3))
    [(game,)] = rows(path, "SELECT game FROM games WHERE 'p1' NOT IN (first, second)")
    assert max(world.finished[game, 1], world.finished[game, 2]) < world.now / 5


@pytest.mark.parametrize("fault", [Reply("rate_limited", usage=UNBILLED), Reply("failed", usage=UNBILLED)])
def test_a_dead_model_is_given_up_in_minutes_with_few_calls_and_the_others_play_on(path, fault):
    world = World(meddle=lambda model, *_: model == "p1" and fault)
    run = world.play(path, field(3, games=12, rounds=1))
    assert "p1" in run.stopped.reason and rated(path) == [{"p2", "p3"}] * 12
    assert world.now < 400 and rows(path, "SELECT count(*) FROM calls WHERE model = 'p1'")[0][0] < 60


@pytest.mark.parametrize("budget", [None, 3])
@pytest.mark.parametrize("ending", ["rate_limited", "unreachable"])
def test_most_of_a_minute_without_service_loses_no_match(path, ending, budget):
    world = World(meddle=lambda *_: 30 < world.now < 85 and Reply(ending, usage=UNBILLED))
    price = {"price": {"input": 0.1, "output": 2}}
    assert not world.play(path, field(4, lambda _: price, games=2, rounds=3, budget=budget)).stopped


def test_while_a_server_refuses_every_call_its_retry_after_delays_all_of_them(path):
    times = []

    def closed(*_):
        if world.now < 300:
            times.append(world.now)
            return Reply("rate_limited", usage=UNBILLED, retry_after=300 - world.now)
        return None

    world = World(meddle=closed)
    assert not world.play(path, field(2, games=10, rounds=1)).stopped
    assert len(times) < 20 and max(times) < TRIAL_WAIT + 5


def test_no_more_calls_are_in_flight_than_files_may_be_open(path, monkeypatch):
    monkeypatch.setattr(stage, "sockets_allowed", lambda: 5)
    arena = field(3, games=2, rounds=1)
    assert not World(dict.fromkeys(arena.names, Cap(5))).play(path, arena).stopped
    assert rejected_share(path) == 0
