"""A broken model or judge is found early and named, before much money is spent on it."""

from dataclasses import replace

import pytest

from harness.measures import rows
from harness.servers import Fault
from harness.virtual import World, field
from livingarena.engine.calls.judge_watch import JudgeWatch
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import CallEnded
from tests.faults.table import JUDGES
from tests.scripted import vote


def test_every_model_gets_one_trial_call_first_and_a_finished_session_none(table):
    table.play()
    first = table.seen[:5]
    assert {(role, seen.model) for role, seen in first} == {("check", name) for name in ("a", "b", *JUDGES)}
    calls = len(table.seen)
    table.play()
    assert len(table.seen) == calls and len(table.facts(CallEnded, "purpose = 'check'")) == 5


def test_nothing_is_paid_for_if_a_judge_has_no_credit(wired):
    wired.on("j2", "*", then=Fault("quota"))
    assert wired.play() == [] and "j2 is out of credit" in wired.run.stopped.reason
    assert {role for role, _ in wired.seen} == {"check"}


def test_a_name_that_a_gateway_does_not_know_leaves_no_session(wired):
    wired.on("b", "*", then=Fault("unknown_model"))
    with pytest.raises(ArenaError, match="b is not a model"):
        wired.play()
    assert not wired.path.exists()


@pytest.mark.parametrize(
    ("purpose", "text", "told"),
    [
        ("grade", "Who can say?", "judge-2 gave no usable vote"),
        ("validate", "Who can say?", "judge-2 gave no usable vote"),
        ("validate", vote("INVALID"), "judge-2 vetoed"),
    ],
)
@pytest.mark.parametrize("pace", ["standard", "fast", "thrifty"])
def test_a_useless_judge_stops_the_run_early(tmp_path, purpose, text, told, pace):
    def meddle(model, request, reply):
        return replace(reply, text=text) if (model, request.purpose) == ("judge-2", purpose) else reply

    run = World(meddle=meddle).play(path := tmp_path / "session.db", field(3, games=4, pace=pace))
    assert told in run.stopped.reason
    assert rows(path, "SELECT count(*) FROM rounds")[0][0] < 60


def test_deserved_vetoes_against_one_asker_do_not_stop_the_run(tmp_path):
    def meddle(model, request, reply):
        if (model, request.purpose) == ("p1", "ask"):
            return replace(reply, text=f'{{"question": "Why {request.seed}?", "answer": "So."}}')
        return reply

    arena = field(2, games=2, rounds=30, judges=["judge-1"], matches_at_once=1)
    assert not World(meddle=meddle).play(tmp_path / "session.db", arena).stopped


def test_scattered_failures_that_merely_arrive_together_do_not_stop_the_run():
    watch = JudgeWatch(3)
    numbers = [watch.number("j", "grade") for _ in range(300)]
    assert not any(watch.missed("j", "grade", number, "") for number in numbers[::3])
    assert any(watch.missed("j", "grade", number, "") for number in numbers[100:115] if number % 3)


@pytest.mark.parametrize("after", [0, 12])
def test_a_server_that_answers_for_two_ids_with_one_model_stops_the_run_until_it_is_fixed(tmp_path, after):
    calls = iter(range(10**9))

    def stand_in(model, request, reply):
        return replace(reply, reported_model="p1") if next(calls) >= after and model == "p2" else reply

    path, arena = tmp_path / "session.db", field(2, games=1, rounds=3)
    assert "with the same model, p1" in World(meddle=stand_in).play(path, arena).stopped.reason
    used = "SELECT * FROM calls WHERE (model, reported_model, ending) = ('p2', 'p1', 'complete') AND game"
    assert not rows(path, used)
    assert not World().play(path, arena).stopped


def test_one_id_under_two_names_is_no_mix_up(tmp_path):
    arena = field(2, lambda name: {"model": "p1"} if name == "p2" else {}, games=1, rounds=1)
    assert not World().play(tmp_path / "session.db", arena).stopped


@pytest.mark.parametrize("pace", ["standard", "thrifty"])
def test_sound_judges_do_not_stop_the_run_even_if_vetoed_rounds_all_end_first(tmp_path, pace):
    def strict(model, request, reply):
        vetoes = (model, request.purpose) == ("judge-1", "validate") and request.seed % 3 == 0
        return replace(reply, text=vote("INVALID")) if vetoes else reply

    world = World(meddle=strict, slowness=dict.fromkeys(("p1", "p2", "p3"), 50))
    assert not world.play(tmp_path / "session.db", field(3, games=30, rounds=1, pace=pace)).stopped


@pytest.mark.parametrize("pace", ["standard", "thrifty"])
def test_judges_who_agree_that_most_questions_are_invalid_do_not_stop_the_run(tmp_path, pace):
    def agreed(model, request, reply):
        if request.purpose != "validate":
            return reply
        return replace(reply, text=vote("INVALID" if len(request.user) % 8 else "VALID"))

    assert not World(meddle=agreed).play(tmp_path / "session.db", field(3, games=3, pace=pace)).stopped


def test_a_sole_judge_that_vetoes_everything_stops_the_run(tmp_path):
    def vetoing(model, request, reply):
        return replace(reply, text=vote("INVALID")) if request.purpose == "validate" else reply

    run = World(meddle=vetoing).play(tmp_path / "session.db", field(3, games=3, judges=["judge-1"]))
    assert "judge-1 vetoed 38 of 40" in run.stopped.reason


def test_a_server_that_rejects_only_the_small_trial_call_can_still_play(table):
    table.on("b", "*", then=lambda seen: seen.max_tokens < 1024 and Fault(400, "Below the thinking budget."))
    assert table.play() == ["correct"] and not table.run.stopped
