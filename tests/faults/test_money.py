import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.measures import rows
from harness.virtual import Throttle, World, field
from livingarena.engine.costs.estimate import estimate
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.jobs import plan_addition, plan_resume
from livingarena.engine.paths import sessions_dir
from livingarena.engine.play.run import Run
from livingarena.engine.providers.base import Usage
from livingarena.engine.providers.sim.model import SimModel
from livingarena.engine.sessions.reader import Session
from tests.faults.test_resume import PACES, snapshot
from tests.faults.worlds import PRICE, interrupt, trouble


def read(path):
    with Session(path) as session:
        return session.spend().total, session.ledger()


def most_expensive(model, request, reply):
    """Makes a reply cost its worst case: a token for every byte of input, and the whole token
    cap of output.
    """
    return replace(reply, usage=Usage(len((request.system + request.user).encode()), request.max_tokens))


@settings(max_examples=25)
@given(
    budget=st.floats(0.01, 3),
    pace=st.sampled_from(PACES),
    failing=st.sampled_from([0, 0.1, 0.4]),
    expensive_from=st.integers(0, 60),
    kills=st.lists(st.integers(1, 30), max_size=3),
)
def test_spend_never_passes_the_budget(budget, pace, failing, expensive_from, kills):
    arena = field(3, lambda _: PRICE | {"max_tokens": 4000}, games=1, rounds=2, pace=pace, budget=budget)
    faults, calls = trouble(expensive_from, failing), iter(range(10**9))

    def meddle(model, request, reply):
        # Replies that become expensive without warning defeat every forecast.
        return faults(
            model, request, most_expensive(model, request, reply) if next(calls) >= expensive_from else reply
        )

    with tempfile.TemporaryDirectory() as folder:
        path, left, world = Path(folder) / "session.db", Path(folder) / "left.db", World()
        for after in (*kills, None):
            interrupt(world, after, lambda run: (snapshot(path, left), run.abort()), meddle)
            world.play(path, arena)
            if left.exists():
                shutil.move(left, path)
            assert read(path)[0].usd <= budget
        # The budget would also have held if every call in flight had cost its worst case.
        starts = rows(path, "SELECT seq, seq, worst_usd, 1 FROM calls_started")
        ends = rows(path, "SELECT seq, start, usd, 0 FROM calls")
        owed = {}
        for _, call, usd, starting in sorted(starts + ends):
            assert starting or usd <= owed[call]
            owed[call] = usd
            assert sum(owed.values()) <= budget + 1e-9


@pytest.mark.parametrize("wordy", [1, 8])
def test_the_money_buys_whole_games_also_when_replies_are_far_longer_than_assumed(tmp_path, wordy):
    def meddle(model, request, reply):
        return replace(reply, usage=Usage(1000, 1000 * wordy))

    game = 2 * 10 * 7 * (2 + 10 * wordy) / 1000
    arena = field(4, lambda _: PRICE, games=2, budget=4.5 * game)
    run = World(meddle=meddle).play(path := tmp_path / "session.db", arena)
    total, ledger = read(path)
    rated = tuple(game.number for game in ledger.rated_games())
    [(wasted,)] = rows(path, f"SELECT total(usd) FROM calls WHERE game NOT IN {rated}")
    assert "Raise the budget" in run.stopped.reason and len(rated) >= 4 and wasted < 0.1 * total.usd


def test_an_ample_budget_costs_no_time(tmp_path):
    free, capped = World(), World()
    free.play(tmp_path / "free.db", field(3, lambda _: PRICE, games=2, rounds=4))
    assert not capped.play(
        tmp_path / "capped.db", field(3, lambda _: PRICE, games=2, rounds=4, budget=50)
    ).stopped
    assert capped.now < 1.05 * free.now


def test_a_lost_call_is_charged_at_its_mean_and_shown_as_unconfirmed(tmp_path):
    world, path = World(), tmp_path / "session.db"
    interrupt(world, 40, Run.abort)
    world.play(path, field(2, lambda _: PRICE, games=1))
    mean = "SELECT avg(usd) FROM calls WHERE confirmed AND (model, purpose) = (lost.model, lost.purpose)"
    lost = rows(path, f"SELECT usd, ({mean}) FROM calls AS lost WHERE ending = 'lost' AND NOT confirmed")
    assert lost and all(usd == pytest.approx(mean) for usd, mean in lost)
    assert "unconfirmed" in str(read(path)[0])


@pytest.mark.parametrize("thought", [2000, 16_000])
def test_a_server_that_reports_no_usage_is_charged_by_size_and_the_budget_holds(tmp_path, thought):
    billed = []

    def meddle(model, request, reply):
        reply = replace(reply, thinking="." * thought, usage=None)
        billed.append((2 * len(request.system + request.user) + 10 * (len(reply.text) + thought)) / 4e6)
        return reply

    arena = field(3, lambda _: PRICE, games=50, rounds=1, budget=4)
    assert "Raise the budget" in World(meddle=meddle).play(tmp_path / "session.db", arena).stopped.reason
    total, ledger = read(tmp_path / "session.db")
    assert 1 < sum(billed) <= total.unconfirmed_usd <= 4 and ledger.rated_games()


def test_calls_made_at_an_unknown_price_count_against_a_later_budget(tmp_path):
    path, served = tmp_path / "session.db", Throttle()
    World().play(path, field(2, games=1, rounds=2))
    total = read(path)[0]
    assert total.known_usd is None and "unknown price" in str(total)
    with pytest.raises(ArenaError, match="price of p1 is unknown"):
        World().play(path, field(2, games=2, rounds=2, budget=100))
    spent = (2 * total.input_tokens + 10 * total.output_tokens) / 1e6
    priced = field(2, lambda _: PRICE, games=2, rounds=2, budget=spent + 0.1)
    assert "has $0.09" in World(dict.fromkeys(priced.names, served)).play(path, priced).stopped.reason
    assert served.calls == len(priced.names) == len(rows(path, "SELECT * FROM calls WHERE usd"))


def wordy(model, request, reply):
    return replace(reply, usage=Usage(1000, request.max_tokens * 3 // 4))


def test_with_no_budget_a_run_stops_at_twice_its_estimate_and_can_go_on(tmp_path):
    path, arena = tmp_path / "session.db", field(3, lambda _: PRICE, games=1)
    top = estimate(arena).usd_high
    run = World(meddle=wordy).play(path, arena)
    assert f"${2 * top:.2f}" in run.limit_notice and "twice the top" in run.stopped.reason
    assert 1.9 * top < read(path)[0].usd <= 2 * top
    assert not World(meddle=wordy).play(path, arena).stopped and len(read(path)[1].rated_games()) == 3


def test_an_infinite_budget_removes_the_automatic_limit_and_needs_no_price(tmp_path):
    arena = field(3, lambda name: {} if name == "p1" else PRICE, games=1, budget=float("inf"))
    run = World(meddle=wordy).play(tmp_path / "session.db", arena)
    assert (run.stopped, run.limit_notice) == (None, "")


def test_a_budget_below_one_call_at_the_full_token_cap_still_buys_a_game(tmp_path):
    def brief(model, request, reply):
        return replace(reply, usage=Usage(500, 100))

    arena = field(2, lambda _: {"price": {"input": 1, "output": 25}}, games=1, budget=0.75)
    assert not World(meddle=brief).play(tmp_path / "session.db", arena).stopped


def test_a_reply_that_only_the_budget_cut_off_decides_nothing(tmp_path):
    def long_answer(model, request, reply):
        if request.purpose != "answer":
            return replace(reply, usage=Usage(10, 10))
        if request.max_tokens < 30_000:
            return replace(reply, ending="truncated", text="", usage=Usage(10, request.max_tokens))
        return reply

    path, arena = tmp_path / "session.db", field(2, lambda _: PRICE, games=1, rounds=5, budget=0.25)
    assert "Raise the budget" in World(meddle=long_answer).play(path, arena).stopped.reason
    assert rows(path, "SELECT * FROM calls WHERE ending = 'truncated'") and read(path)[0].usd <= 0.25
    assert not World(meddle=long_answer).play(path, arena.changed(budget=9)).stopped
    assert not any(scored.no_answer for scored in read(path)[1].rounds)


def test_the_cost_that_a_service_reports_is_the_one_that_counts(tmp_path):
    World(meddle=lambda model, request, reply: replace(reply, usd=0.01)).play(
        path := tmp_path / "session.db", field(2, lambda _: PRICE, games=1, rounds=1)
    )
    total = read(path)[0]
    assert total.usd == pytest.approx(0.01 * total.calls)


@pytest.mark.parametrize(
    ("saved", "in_file", "given", "limit", "kept"),
    [
        (5, "500", None, 5, 5),
        (5, "inf", None, 5, 5),
        (5, "2", None, 2, 5),
        (5, "2", 9, 9, 9),
        (None, "0.5", None, 0.5, None),
    ],
)
def test_a_config_file_can_only_lower_the_limit_and_only_for_its_job(
    tmp_path, saved, in_file, given, limit, kept
):
    World().play(path := tmp_path / "session.db", field(2, lambda _: PRICE, games=1, rounds=1, budget=saved))
    (config := tmp_path / "more.toml").write_text(f"budget = {in_file}")
    run = plan_addition(path, "sim:new", config, given).run()
    run.supply(SimModel).start().result()
    with Session(path) as session:
        assert (run.limit, session.arena.budget) == (limit, kept)


def test_a_config_file_does_not_lift_the_limit_of_a_session_with_no_budget(tmp_path):
    World().play(path := tmp_path / "session.db", field(2, lambda _: PRICE, games=1, rounds=1))
    (config := tmp_path / "more.toml").write_text("budget = 500")
    run = plan_addition(path, "sim:new", config).run()
    run.supply(SimModel).start().result()
    assert run.limit < 10 and run.limit_notice


@pytest.mark.parametrize("budget", [0, 0.001])
def test_a_budget_that_is_already_spent_is_refused_before_anything_changes(tmp_path, budget):
    path, arena = tmp_path / "session.db", field(2, lambda _: PRICE, games=1, rounds=1)
    World().play(path, arena)
    before = path.read_bytes()
    for go_on in (
        lambda: plan_resume(path, budget).run(),
        lambda: World().play(path, arena.changed(budget=budget)),
    ):
        with pytest.raises(ArenaError, match="covers the whole session"):
            go_on()
    assert path.read_bytes() == before


def test_the_estimate_counts_the_prompts_that_will_be_sent_even_after_a_session_with_short_ones(tmp_path):
    arena = field(2, lambda _: PRICE, games=1)
    World().play(sessions_dir() / "earlier.db", arena)
    (prompt := tmp_path / "long.md").write_text("Refunds take thirty days. " * 8000)
    long = arena.changed(prompts={"answerer": str(prompt), "judge_answer": str(prompt)})
    found = estimate(long)
    assert not World().play(path := tmp_path / "session.db", long).stopped
    assert 2 * estimate(arena).usd_high < found.usd_low < read(path)[0].usd < found.usd_high
