"""What is offered first needs no download, no key and no money."""

import pytest

from livingarena.tui.roster import starting
from livingarena.tui.roster.screen import RosterScreen
from tests.tui.conftest import SMALL, until
from tests.tui.driving import at_home, pick, screen, sees


@pytest.fixture(params=["no key", "a key"], autouse=True)
def key(request, monkeypatch):
    if request.param == "a key":
        monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")


async def test_the_first_choices_of_a_match_start_a_simulated_game(monkeypatch):
    monkeypatch.setattr(starting, "DEMO_LATENCY", 0)
    async with at_home(size=SMALL) as pilot:
        await sees(pilot, "One match")
        await pick(pilot, "One match")
        for title in ("who asks first?", "Who plays against"):
            await sees(pilot, title)
            await pilot.press("enter")
        [run] = await until(pilot, lambda: pilot.app.runs)
        assert all(run.arena.spec(name).simulated for name in run.arena.names)


async def test_a_new_roster_of_three_simulated_models_takes_three_ticks():
    async with at_home(size=SMALL) as pilot:
        await sees(pilot, "A new roster")
        await pick(pilot, "A new roster")
        roster = await screen(pilot, RosterScreen)
        await pilot.press("space", "j", "space", "j", "space")
        assert roster.roster.arena().players == ("sim:ada", "sim:bo", "sim:cy")
        await pilot.press("a")
        await sees(pilot, "Where does it run?")
        providers = [option.prompt.plain for option in pilot.app.focused.options]
        assert "is not set" in providers[-1] and "sim" in "".join(providers[:2])
