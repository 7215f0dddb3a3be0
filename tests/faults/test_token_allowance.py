"""Servers that count a call's token cap against their tokens per minute, on a simulated clock."""

import random
from dataclasses import replace

import pytest

from harness.measures import played, rows
from harness.quotas import NAMES_NOTHING, Quota
from harness.virtual import World, field
from livingarena.engine.config.providers import DEFAULT_MAX_TOKENS
from livingarena.engine.costs.estimate import Experience, estimate, experience
from livingarena.engine.providers.base import UNBILLED, Exceeded, Reply

ARENA = field(2, games=2, rounds=5, seed=1)
SERVERS = {
    "headers": {},
    "no headers": {"headers": False},
    "no headers or reason": {"headers": False, "words": NAMES_NOTHING},
    "bucket": {"refills": True},
    "shared with others": {"others": 0.3},
}


def play(path, make=None, arena=ARENA, meddle=None):
    random.seed(0)
    world = World(quotas=make and {name: make() for name in arena.names}, meddle=meddle)
    assert not world.play(path, arena).stopped
    return world


@pytest.fixture(scope="module")
def unlimited(tmp_path_factory):
    """The rounds and the duration of a run with no rate limit, to compare against."""
    path = tmp_path_factory.mktemp("unlimited") / "session.db"
    seconds = play(path).now
    return played(path), seconds


@pytest.mark.parametrize("size", [30_000, 100_000])
@pytest.mark.parametrize("server", SERVERS)
def test_short_replies_are_hardly_held_up(tmp_path, unlimited, size, server):
    world = play(tmp_path / "s.db", lambda: Quota(size, **SERVERS[server]))
    assert played(tmp_path / "s.db") == unlimited[0]
    assert world.now < unlimited[1] + 360


@pytest.mark.parametrize("size", [30_000, 100_000])
@pytest.mark.parametrize("server", SERVERS)
def test_long_thinking_gives_the_same_rounds_as_with_no_limit(tmp_path, unlimited, size, server):
    play(tmp_path / "s.db", lambda: Quota(size, thinks=2500, **SERVERS[server]))
    assert played(tmp_path / "s.db") == unlimited[0]
    assert rows(tmp_path / "s.db", "SELECT avg(ending = 'truncated') FROM calls")[0][0] < 0.1


class LongAnswers(Quota):
    """A quota under which every third answer thinks for exactly `thinks` tokens."""

    def thinking(self, request):
        return self.thinks if request.purpose == "answer" and request.seed % 3 == 0 else 0


@pytest.mark.parametrize("server", ["headers", "no headers", "no headers or reason"])
@pytest.mark.parametrize(("size", "thinks"), [(30_000, 26_000), (8000, 6000), (100_000, 50_000)])
def test_an_answer_that_needs_most_of_a_minutes_tokens_gets_them(tmp_path, unlimited, server, size, thinks):
    play(tmp_path / "s.db", lambda: LongAnswers(size, thinks, **SERVERS[server]))
    assert rows(tmp_path / "s.db", "SELECT count(*) FROM calls WHERE ending = 'truncated'")[0][0]
    assert played(tmp_path / "s.db") == unlimited[0]


@pytest.mark.parametrize("server", ["headers", "no headers"])
def test_an_answer_that_never_ends_is_graded_only_at_the_highest_cap(tmp_path, server):
    play(tmp_path / "s.db", lambda: LongAnswers(30_000, 10**6, **SERVERS[server]))
    cut_off = "SELECT max(output_tokens) FROM calls WHERE ending = 'truncated' GROUP BY game, match, round"
    longest = [tokens for (tokens,) in rows(tmp_path / "s.db", cut_off)]
    assert longest and min(longest) > 26_000


def test_a_reply_cut_off_by_a_lowered_cap_is_not_graded_when_the_next_reply_is_empty(tmp_path):
    def meddle(model, request, reply):
        if request.purpose == "answer" and reply.ending == "complete" and reply.usage.output > 20_000:
            return replace(reply, text="")
        return None

    play(tmp_path / "s.db", lambda: LongAnswers(100_000, 20_000), meddle=meddle)
    answers = [answer for *_, answer in played(tmp_path / "s.db")[0]]
    assert "" in answers and "So far the working shows" not in answers


@pytest.mark.parametrize("settings", [{"size": 30_000, "counts_cap": False}, {"size": 10_000_000}])
def test_caps_are_not_lowered_where_they_are_not_counted_or_there_is_room(tmp_path, settings):
    world = play(tmp_path / "s.db", lambda: Quota(thinks=3000, **settings))
    assert {cap for quota in world.quotas.values() for cap in quota.caps} == {DEFAULT_MAX_TOKENS}


def test_a_wait_of_a_day_for_a_request_over_the_allowance_does_not_stop_the_model(tmp_path, unlimited):
    def meddle(model, request, reply):
        if request.max_tokens > 30_000:
            return Reply("rate_limited", usage=UNBILLED, retry_after=86_400, exceeded=Exceeded(True))
        return None

    play(tmp_path / "s.db", meddle=meddle)
    assert played(tmp_path / "s.db") == unlimited[0]


def test_a_server_that_refuses_every_cap_stops_the_run(tmp_path):
    def meddle(model, request, reply):
        if request.purpose != "check":
            return Reply("rate_limited", usage=UNBILLED, retry_after=10, exceeded=Exceeded(True))
        return None

    world = World(meddle=meddle)
    assert "rate limited" in str(world.play(tmp_path / "s.db", ARENA).stopped)
    assert world.now < 1800


@pytest.mark.parametrize(("server", "said"), [("headers", "30,000 tokens a minute"), ("no headers", "seems")])
def test_a_run_says_when_caps_hold_it_up(tmp_path, server, said):
    world, waits = World(), []
    world.quotas = {name: Quota(30_000, thinks=2500, **SERVERS[server]) for name in ARENA.names}
    world.meddle = lambda *_: waits.extend(world.run.waiting())
    world.play(tmp_path / "s.db", ARENA)
    assert any(wait.kind == "token_cap" and said in wait.text for wait in waits)


@pytest.mark.parametrize("exceeded", [None, Exceeded(True)])
def test_a_refused_call_waits_with_the_servers_words_and_caps_are_named_only_on_evidence(tmp_path, exceeded):
    world, waits, refused = World(), [], []

    def meddle(model, request, reply):
        waits.extend(world.run.waiting())
        if request.purpose != "validate" or (refused and (model != refused[0] or len(refused) > 3)):
            return None
        refused.append(model)
        return Reply("rate_limited", usage=UNBILLED, detail="slow down", retry_after=40, exceeded=exceeded)

    world.meddle = meddle
    assert not world.play(tmp_path / "s.db", ARENA).stopped
    assert any("slow down" in wait.text for wait in waits)
    assert exceeded or not any(wait.kind == "token_cap" for wait in waits)


def test_an_estimate_goes_by_the_allowance_that_an_earlier_run_met(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arena = field(3, games=2, seed=1)
    assert any("30,000 tokens a minute" in note for note in estimate(arena, Experience()).notes)
    world = play(tmp_path / "s.db", lambda: Quota(50_000, thinks=2500), arena)
    again = estimate(arena, experience())
    assert 0.6 * world.now < again.seconds < 1.1 * world.now
    assert any("50,000 tokens a minute" in note for note in again.notes)
