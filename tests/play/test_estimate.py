import pytest

from harness.paper_like import paper_like_arena
from livingarena.engine.config.presets import paper_arena
from livingarena.engine.costs.estimate import estimate
from livingarena.engine.paths import sessions_dir
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.sessions.reader import Session
from tests.scripted import Script, arena


def test_the_papers_tournament_takes_about_25_000_calls():
    found = estimate(paper_arena())
    assert found.games == 180 and 24_000 < found.calls < 26_000
    assert 0 < found.usd_low < found.usd_high
    assert "assumed" in found.notes[0]


@pytest.mark.parametrize("pace", ["standard", "thrifty"])
def test_the_estimated_calls_are_close_to_those_made(tmp_path, pace):
    config = paper_like_arena(3, players=5, games=1, pace=pace)
    Run(tmp_path / "s.db", tournament, config).start().result()
    with Session(tmp_path / "s.db") as session:
        assert estimate(config).calls == pytest.approx(session.spend().total.calls, rel=0.08)


def test_earlier_sessions_narrow_the_range_around_the_real_cost():
    config = arena(price={"input": 10, "output": 50})
    blind = estimate(config)
    Script(alpha=["D1 veto"] * 5).play(sessions_dir() / "earlier.db", config)
    with Session(sessions_dir() / "earlier.db") as session:
        real = session.spend().total.usd
    informed = estimate(config)
    assert informed.usd_low < real < informed.usd_high
    assert informed.usd_high / informed.usd_low < blind.usd_high / blind.usd_low / 3
    assert "from your earlier sessions" in informed.notes[0]


def test_a_session_in_the_current_folder_counts_as_earlier(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    config = arena(price={"input": 10, "output": 50})
    Script().play(tmp_path / "friday.db", config)
    (tmp_path / "other.db").write_text("no session")
    assert "from your earlier sessions" in estimate(config).notes[0]


def test_an_unknown_price_is_never_zero():
    mine = {"provider": "openai-compatible", "model": "x", "base_url": "http://127.0.0.1:1/v1"}
    config = arena()
    found = estimate(config.changed(players=["mine", "sim:b"], models=config.models | {"mine": mine}))
    assert found.usd_low is None and "price unknown" in str(found)
    assert any("mine" in note and "unknown" in note for note in found.notes)
