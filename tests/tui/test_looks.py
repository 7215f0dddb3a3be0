"""The main screens as text. After a change that is meant, run pytest with --snapshot-update."""

import os
import time

import pytest

from livingarena.tui.roster.draft import remember_roster
from tests.tui.conftest import LARGE, SMALL, screen_text, until
from tests.tui.driving import at_home, browser, sees
from tests.tui.test_roster import PRICE, roster


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "120x40"])
async def test_the_main_screens(played, home, monkeypatch, snapshot, size):
    monkeypatch.chdir(home.parent)
    monkeypatch.setenv("LIVINGARENA_HOME", home.name)
    os.utime(played, (0, time.mktime((2027, 1, 1, 9, 30, 0, 0, 0, -1))))
    remember_roster(roster(PRICE, budget=5))

    async def looks(name, words):
        await sees(pilot, words)
        lines = screen_text(pilot.app).replace(os.sep, "/").splitlines()
        assert "\n".join(line.rstrip() for line in lines) == snapshot(name=name)

    async with at_home(size=size) as pilot:
        await looks("start", "? Help")
        await pilot.press("enter")
        await looks("roster", "Judged by")
        await pilot.press("escape")
        await browser(pilot)
        await looks("sessions", "Insights")
        await pilot.press("i")
        await until(pilot, lambda: getattr(pilot.app.screen, "report", None))
        await pilot.press("right_square_bracket")
        await looks("leaderboard", "2 of")
        await pilot.press(*["right_square_bracket"] * 5)
        await looks("heat map", "7 of")
