import asyncio
import re
from pathlib import Path

import pytest

import livingarena
from livingarena.engine.providers.sim.fields import demo_arena

SMALL = {"players": ["sim:a", "sim:b"], "games": 1, "rounds": 3}


def test_the_documented_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert "sim:ada" in capsys.readouterr().out
    assert names["hits"] and names["results"].finished
    assert (tmp_path / "trial.html").stat().st_size > 10_000


async def test_the_blocking_and_the_async_run_both_work_inside_a_running_loop():
    blocking, awaited = livingarena.run(SMALL), await livingarena.run_async(SMALL)
    assert blocking.path != awaited.path
    assert list(blocking.rounds()) == list(awaited.rounds())
    assert len(list(livingarena.open_session(awaited.path.stem).rounds())) == 6


async def test_cancelling_loses_no_call_and_the_session_resumes(tmp_path):
    arena = demo_arena(latency=0.02, games=1, self_play=False, rounds=4).changed(players=["owl", "fox"])
    task = asyncio.create_task(livingarena.run_async(arena, tmp_path / "s.db"))
    await asyncio.sleep(0)
    results = livingarena.open_session(tmp_path / "s.db")
    while not results.spend().total.calls:
        await asyncio.sleep(0.005)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert results.resume().finished
    assert results.spend().total.calls == livingarena.run(arena).spend().total.calls


def test_a_run_that_stops_early_says_so():
    expensive = {"provider": "sim", "model": "expensive", "price": {"input": 100, "output": 100}}
    with pytest.warns(RuntimeWarning, match="budget"):
        results = livingarena.run(
            SMALL | {"players": ["expensive", "sim:b"], "models": {"expensive": expensive}, "budget": 0.01}
        )
    assert not results.finished
    assert results.resume(budget=100).finished


def test_a_session_can_be_reviewed_extended_labelled_and_compared(tmp_path):
    results = livingarena.run({"players": ["sim:a", "sim:b", "sim:c"], "games": 1})
    first = next(row for row in results.rounds() if row["outcome"] == "correct")
    before = results.standings()[first["asker"]].hits
    results.review("{game}.{match}.{round}".format(**first), "wrong", "checked")
    assert results.standings()[first["asker"]].hits == before + 1
    assert len(results.add("sim:d").standings().players) == 4
    assert results.label("sim:reader").insights().figure("self_harm_modes").rows
    assert results.compare("sim:a", "sim:new").difference.n > 0
    assert results.export(tmp_path / "battles.csv", "battles") == 6
    results.export(tmp_path / "rounds.csv")
    assert (tmp_path / "rounds.csv").read_text("utf-8-sig").startswith("game,")


def test_bad_input_raises_arena_error():
    for bad in (lambda: livingarena.run({"players": ["sim:a"]}), lambda: livingarena.open_session("nowhere")):
        with pytest.raises(livingarena.ArenaError):
            bad()
