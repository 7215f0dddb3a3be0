"""Rounds on SmolLM2-135M-Instruct. It plays badly, so these check the protocol and not the answers."""

import pytest

from livingarena.engine.config.arena import parse_arena
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.results import get_result
from livingarena.engine.play.run import Run
from livingarena.engine.providers.local import runtime
from livingarena.engine.providers.local.hub import fetch
from livingarena.engine.providers.local.sources import source_of
from livingarena.engine.rules.facts import CallEnded, QuestionAsked, RoundScored, VoteCast
from livingarena.engine.sessions.reader import Session

pytestmark = pytest.mark.local_model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(autouse=True)
def cache(request, home, monkeypatch):
    """Keeps the model in pytest's cache, so that one download serves both tests and later runs."""
    monkeypatch.setenv("LIVINGARENA_HOME", str(request.config.cache.mkdir("livingarena")))


async def every_step(stage):
    await tournament(stage)
    # The judge may have vetoed both questions, and answering and grading are to be tried all the same.
    first = next(iter(stage.ledger.matches())).rounds[0]
    await get_result(stage, first.question_id, "one", 0, lent=True)


def play(path, **settings):
    models = dict.fromkeys(("one", "two"), settings)
    arena = parse_arena(
        {"players": list(models), "judges": ["one"], "games": 1, "rounds": 1, "models": models}
    )
    run = Run(path, every_step, arena).start()
    run.result()
    assert run.stopped is None
    with Session(path) as session:
        assert [scored.foul for scored in session.facts(RoundScored)] == [None, None]
        assert all(asked.question and asked.gold for asked in session.facts(QuestionAsked))
        assert {vote.step for vote in session.facts(VoteCast) if vote.verdict} == {"validate", "grade"}
        calls = [call for call in session.facts(CallEnded) if call.ending == "complete"]
    assert {call.purpose for call in calls} >= {"ask", "validate", "answer", "grade"}
    assert all(call.input_tokens > 0 and call.output_tokens > 0 for call in calls)
    assert any(call.cached_tokens > 100 for call in calls)


def test_a_game_on_the_local_provider(tmp_path):
    play(tmp_path / "game.db", provider="local", model=MODEL)


def test_a_game_on_a_llama_cpp_server(tmp_path, monkeypatch):
    server = runtime.load(fetch(source_of(MODEL), lambda *_: None), 4096, key="dummy")
    monkeypatch.setenv("SERVER_KEY", "dummy")
    play(
        tmp_path / "game.db",
        provider="openai-compatible",
        model="smollm2",
        base_url=f"{server.listening_address}/v1",
        api_key_env="SERVER_KEY",
        short_prompts=True,
        max_tokens=300,
        temperature=0,
        concurrency=1,
    )
