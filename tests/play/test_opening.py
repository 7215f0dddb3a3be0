import pytest

from livingarena.engine.config.arena import parse_arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.costs.seating import seated
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.jobs import plan_addition, plan_resume
from livingarena.engine.operations.status import summarise
from livingarena.engine.providers.base import UNBILLED, Reply
from livingarena.engine.sessions.reader import Session
from tests import scripted
from tests.scripted import JUDGES, PLAYERS, Script, arena

BEFORE = {"rounds": 2, "games": 2}


@pytest.fixture
def played(tmp_path):
    script = Script()
    script.play(tmp_path / "s.db", arena(**BEFORE))
    script.seen.clear()
    return script, tmp_path / "s.db"


def with_model(config, name, **changes):
    return config.changed(models=config.models | {name: config.models[name].model_copy(update=changes)})


@pytest.mark.parametrize(
    ("config", "named"),
    [
        (arena(**BEFORE | {"rounds": 3}), "rounds was 2 and is now 3"),
        (arena(**BEFORE | {"seed": 9}), "seed was 0 and is now 9"),
        (arena(**BEFORE | {"games": 1}), "games was 2 and is now 1"),
        (arena(**BEFORE, players=(PLAYERS[0], "other")), "must also list beta-player"),
        (with_model(arena(**BEFORE), PLAYERS[0], temperature=0.5), "temperature was unset and is now 0.5"),
    ],
)
def test_a_change_that_could_affect_results_is_refused_by_name(played, config, named):
    script, path = played
    before = path.read_bytes()
    with pytest.raises(ArenaError, match=named):
        script.play(path, config)
    assert path.read_bytes() == before and not script.seen


def test_an_edited_prompt_file_is_refused_but_does_not_hinder_the_session(tmp_path):
    (own := tmp_path / "answerer.md").write_text("One. $question")
    script, config = Script(), arena(rounds=1, prompts={"answerer": str(own)})
    script.play(tmp_path / "s.db", config)
    own.write_text("Two. $question")
    with pytest.raises(ArenaError, match="answerer prompt"):
        script.play(tmp_path / "s.db", config)
    plan_addition(tmp_path / "s.db", "sim:newcomer").run().supply(script.open_model).start().result()
    assert {request.system + request.user[:4] for request in script.requests("answer")} == {"One."}


def test_budget_and_concurrency_may_change_and_no_call_is_repeated(played):
    script, path = played
    run, ledger = script.play(path, with_model(arena(**BEFORE, budget=9), PLAYERS[0], concurrency=2))
    assert (run.stopped, run.arena.budget, len(ledger.games), script.seen) == (None, 9, 2, [])


def test_more_games_are_added_after_those_played(played):
    script, path = played
    _, ledger = script.play(path, arena(**BEFORE | {"games": 3}))
    assert len(ledger.rated_games()) == 3
    assert len(script.requests("ask")) == 4


def test_add_plays_only_the_new_models_games_under_the_same_judges(played):
    script, path = played
    plan_addition(path, "SIM:newcomer").run().supply(script.open_model).start().result()
    with Session(path) as session:
        games = list(session.ledger().games.values())
    assert [game.origin for game in games] == ["round_robin"] * 2 + ["added"] * 4
    assert all(game.finished and "sim:newcomer" in (game.first, game.second) for game in games[2:])
    assert len(script.requests("ask")) == 4 * 2 * 2
    assert {name for name, request in script.seen if request.purpose == "grade"} == set(JUDGES)
    with pytest.raises(ArenaError, match="already plays"):
        plan_addition(path, "sim:newcomer").run()


def test_a_session_with_no_reply_yet_takes_a_fixed_config(tmp_path):
    script = Script()
    script.override = lambda *_: Reply("unknown_model", usage=UNBILLED)
    assert script.play(tmp_path / "s.db", arena(players=("typo", "typo2"), rounds=1))[0].stopped
    script.override = lambda *_: None
    run, ledger = script.play(tmp_path / "s.db", arena(rounds=1))
    assert run.stopped is None and ledger.players == list(PLAYERS)


def test_judges_are_seated_cheapest_first():
    prices = {"expensive": 9, "cheap": 1, "mid": 3}
    models = {
        name: {"provider": "sim", "model": name, "price": {"input": usd, "output": usd}}
        for name, usd in prices.items()
    }
    config = parse_arena({"players": ["sim:a", "sim:b"], "judges": list(prices), "models": models})
    assert seated(config).judges == ("cheap", "mid", "expensive")


@pytest.mark.parametrize("fault", ["unknown_model", "bad_key", "cannot load"])
def test_a_newcomer_that_cannot_play_leaves_the_session_as_it_was(played, monkeypatch, fault):
    script, path = played

    async def preflight(model):
        return Reply(fault, usage=UNBILLED)

    async def prepare(model, on_progress):
        if fault == "cannot load" and model.name == "typo":
            raise ArenaError("typo cannot be loaded.", "Check its name.")

    monkeypatch.setattr(scripted._Model, "preflight", preflight)
    monkeypatch.setattr(scripted._Model, "prepare", prepare)
    spec = ModelSpec(provider="openai-compatible", model="typo", base_url="http://127.0.0.1:9/v1")
    with pytest.raises(ArenaError, match="typo"):
        plan_addition(path, "typo", {"typo": spec}).run().supply(script.open_model).start().result()
    summary = summarise(path)
    assert (summary.state, summary.players, script.seen) == ("finished", PLAYERS, [])


def test_a_name_that_only_a_call_shows_to_be_wrong_adds_no_player_and_pays_no_opponent(played):
    script, path = played
    script.override = lambda model, _: model == "typo" and Reply("unknown_model", usage=UNBILLED)
    spec = ModelSpec(provider="openai-compatible", model="typo", base_url="http://127.0.0.1:9/v1")
    with pytest.raises(ArenaError, match="No player was added"):
        plan_addition(path, "new", {"new": spec}).run().supply(script.open_model).start().result()
    summary = summarise(path)
    assert (summary.state, summary.players, len(script.seen)) == ("finished", PLAYERS, 1)
    plan_addition(path, "new", {"new": spec.model_copy(update={"model": "fixed"})}).run().supply(
        script.open_model
    ).start().result()
    assert (summarise(path).state, summarise(path).games) == ("finished", 6)


def test_a_budget_under_what_was_spent_is_refused_for_a_newcomer_and_not_saved(tmp_path):
    Script().play(path := tmp_path / "s.db", arena(rounds=1, price={"input": 10, "output": 50}))
    before = path.read_bytes()
    with pytest.raises(ArenaError, match="covers the whole session"):
        plan_addition(path, "sim:new", budget=0.01).run()
    assert path.read_bytes() == before


def test_a_budget_set_on_resuming_outlasts_a_file_that_never_had_one(played):
    script, path = played
    plan_resume(path, 7).run().start().result()
    assert script.play(path, arena(**BEFORE))[0].arena.budget == 7


def test_a_budget_taken_out_of_the_file_is_lifted(tmp_path):
    script = Script()
    script.play(tmp_path / "s.db", arena(rounds=1, budget=7))
    assert script.play(tmp_path / "s.db", arena(rounds=1))[0].arena.budget is None


def test_a_newcomer_that_never_replied_can_be_added_again_once_fixed(played):
    script, path = played
    script.override = lambda model, _: model == "typo" and Reply("unknown_model", usage=UNBILLED)
    for model, state in (("typo", "unfinished"), ("fixed", "finished")):
        plan_addition(path, "new", {"new": ModelSpec(provider="sim", model=model)}).run().supply(
            script.open_model
        ).start().result()
        assert summarise(path).state == state
    assert summarise(path).games == 6
