import asyncio
import shutil
from contextlib import asynccontextmanager

import pytest

from livingarena.engine.paths import sessions_dir
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.providers.sim.fields import demo_arena
from livingarena.tui.app import ArenaApp
from livingarena.tui.watch.state.viewing import STEP_SECONDS

SMALL, LARGE = (80, 24), (120, 40)


@pytest.fixture(autouse=True)
def colours(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture(autouse=True)
def short_moments(monkeypatch):
    for module in ("state.playhead", "screen"):
        monkeypatch.setattr(f"livingarena.tui.watch.{module}.LINGER", 1.0)
    for step, seconds in STEP_SECONDS.items():
        monkeypatch.setitem(STEP_SECONDS, step, seconds / 100)


@pytest.fixture(scope="session")
def played_once(tmp_path_factory):
    path = tmp_path_factory.mktemp("played") / "friday.db"
    Run(path, tournament, demo_arena(games=1, self_play=False, matches_at_once=1)).start().result()
    return path


@pytest.fixture
def played(played_once):
    """A finished session of the six demo players, 15 games, saved as "friday"."""
    sessions_dir().mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(played_once, sessions_dir() / played_once.name)


@asynccontextmanager
async def running(app=None, size=LARGE):
    """Gives the pilot, and ends the app's runs afterwards."""
    app = app or ArenaApp()
    app.animation_level = "none"
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            press = pilot.press

            async def press_and_wait(*keys):
                await press(*keys)
                await all_keys_taken(app)

            pilot.press = press_and_wait
            yield pilot
    finally:
        for run in app.runs:
            run.abort()
            run.wait(10)
    assert not app.faults, app.faults[0]


async def all_keys_taken(app):
    """The app holds each key until the one before has had its effect, which the pilot does not know."""
    async with asyncio.timeout(60):
        while app.return_code is None and (app.message_queue_size or app.inputs.busy):
            await asyncio.sleep(0.005)


async def until(pilot, condition):
    """Waits for work on other threads to show. The limit only keeps a failing test from hanging."""
    async with asyncio.timeout(60):
        while not (value := condition()):
            await asyncio.sleep(0.05)
    await pilot.pause()
    return value


def screen_text(app):
    """What the terminal shows."""
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())
