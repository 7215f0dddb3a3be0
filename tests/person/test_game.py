from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livingarena.engine.calls.replies import read_question
from livingarena.engine.config.arena import parse_arena
from livingarena.engine.config.person import YOU
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.jobs import plan_addition, plan_resume, plan_tournament
from livingarena.engine.providers.person import as_askers_reply
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.providers.sim.sparring import answer_if_told, told_prompt
from livingarena.engine.ratings.elo import elo_change
from livingarena.engine.rules.facts import CallEnded, CallStarted
from livingarena.engine.rules.printed import is_right
from livingarena.engine.sessions.reader import Session
from tests.person.playing import next_turn, seated

GAME = {"players": [YOU, "ada"], "games": 1, "rounds": 2, "subject": "code", "matches_at_once": 1}
GAME["models"] = {"ada": {"provider": "sim", "model": "ada", "traits": {"skill": -20, "self_harm": 0}}}


def program(source, line):
    return as_askers_reply({"program": source, "answer": line})


def test_a_persons_game_is_scored_like_any_other_and_never_rated(tmp_path):
    person, run = seated(parse_arena(GAME), tmp_path / "game.db")
    next_turn(person, run).reply(program("print(6 * 7)", "42"))
    next_turn(person, run).reply(program("print(1 + 1)", "3"))
    turn = next_turn(person, run)
    with Session(run.path) as session:
        turn.reply(f"Final answer: {session.transcript((1, 2, 1)).attempts[1].question.gold}")
    next_turn(person, run).reply("Final answer: no idea")
    run.result()
    with Session(run.path) as session:
        ledger = session.ledger()
    assert [scored.outcome for scored in ledger.rounds] == ["hit", "self_harm", "correct", "hit"]
    assert ledger.games[1].finished and ledger.games[1].tenths == (10, 10)
    assert ledger.rated_games() == ledger.rival_games() == [] and elo_change(ledger, 1) is None


def test_a_game_that_is_left_on_the_persons_turn_loses_nothing_and_goes_on_there(tmp_path):
    person, run = seated(parse_arena(GAME), path := tmp_path / "game.db")
    next_turn(person, run).reply(program("print(6 * 7)", "42"))
    next_turn(person, run)
    assert run.waiting() == [] and not any(health.in_flight for health in run.health())
    run.stop()
    run.result()
    assert run.stopped.cause == "user"

    with pytest.raises(ArenaError, match="only do so in the app"):
        plan_resume(path).run().start().result()
    person, run = seated(parse_arena(GAME), path)
    assert next_turn(person, run).purpose == "ask"
    run.stop()
    run.result()
    with Session(path) as session:
        assert len(session.ledger().rounds) == 1
        assert [call.ending for call in session.facts(CallEnded)] == ["complete"] * 2
        assert len(session.facts(CallStarted)) == 2
    with pytest.raises(ArenaError, match="one game against one model"):
        plan_addition(path, "sim:bo").run()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"games": 2}, "one game against one model"),
        ({"players": [YOU, "person:me"]}, "one game against one model"),
        ({"players": ["ada", "sim:bo"], "judges": [YOU], "subject": None}, "no other role"),
        ({"subject": None, "judges": ["sim:judge"]}, "simulated judge cannot check"),
    ],
)
def test_a_person_is_refused_any_other_seat(tmp_path, changes, cause):
    with pytest.raises(ArenaError, match=cause):
        plan_tournament(parse_arena(GAME | changes), tmp_path / "game.db").run()
    assert not (tmp_path / "game.db").exists()


PIECES = ["a", "\n", "\t", "eq", "imes", "\\", "\\frac", '"', "{", "}", "$", "<think>", "é", "u0041"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: f"<{''.join(pieces)}>"))
def test_a_question_is_read_just_as_it_was_typed(text):
    read = read_question(as_askers_reply({"question": text, "answer": text}))
    assert (read.question, read.gold) == (text, text)


def test_a_simulated_opponent_misses_long_programs_more_often():
    def right(source):
        message, profile = told_prompt(source, "[1, 29]").user, Profile("ada", None)
        return sum(is_right(answer_if_told(profile, message, Random(n)), "[1, 29]") for n in range(200))

    assert right("print(1)") > right("x = [n * n for n in range(9)]\n" * 8) + 80
    assert answer_if_told(Profile("ada", None), "What is 2 + 2?", Random(0)) is None
