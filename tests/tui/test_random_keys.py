"""Random keys, clicks and resizes, from every screen and dialog, never end the app.

LIVINGARENA_FUZZ=N plays N long sittings from each start, in place of one short one.
"""

import asyncio
import os
import random
from unittest.mock import patch

import pytest
from textual.screen import Screen

from harness.documents import write_topics
from livingarena.engine.compare.results import Loss
from livingarena.engine.config.files import save_arena
from livingarena.engine.config.person import YOU
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.providers.sim.fields import demo_arena
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.arena_files import remember_arena_file
from livingarena.engine.sessions.library import new_session_path
from livingarena.tui.insights.picture_page import LossDialog
from livingarena.tui.person.starting import game_with_person
from livingarena.tui.roster.documents import show_passages
from livingarena.tui.roster.model_form import Catalogue
from livingarena.tui.shell.keymap import bound_classes
from livingarena.tui.watch.rounds import RoundsScreen
from tests.code.conftest import built_once
from tests.tui.conftest import LARGE, SMALL, all_keys_taken, until
from tests.tui.driving import at_home, browser
from tests.tui.random_keys import confine, random_step, send
from tests.tui.test_stump import ask as ask_systems
from tests.tui.test_stump import begin as begin_stumping
from tests.tui.test_stump import saved_probe

__all__ = ["built_once"]

LONG = int(os.environ.get("LIVINGARENA_FUZZ", "0"))
STEPS = 60 if LONG else 5
KEY = RoundKey(1, 1, 1)


async def home(pilot, path):
    pass


async def sessions(pilot, path):
    await browser(pilot)


async def blind_review(pilot, path):
    await browser(pilot)
    await pilot.press("B")
    await until(pilot, lambda: type(pilot.app.screen).__name__ == "Ask")


async def replay(pilot, path):
    pilot.app.replay(path)
    await until(pilot, lambda: pilot.app.screen.open)


async def out_of_date(pilot, path):
    save_arena(
        demo_arena(games=1, self_play=False).changed(judges=["sim:another"]),
        file := path.with_suffix(".toml"),
    )
    remember_arena_file(path, file)
    await replay(pilot, path)


async def story(pilot, path):
    await replay(pilot, path)
    await until(pilot, lambda: pilot.app.screen.highlights.found)


def live(latency):
    async def play(pilot, path):
        arena = demo_arena(latency, games=1, matches_at_once=2)
        pilot.app.play(run := Run(new_session_path("live"), tournament, arena))
        await until(pilot, lambda: any(health.in_flight for health in run.health()))

    return play


def playing(*players):
    async def play(pilot, path):
        arena = game_with_person(
            *players, models={"judge": {"provider": "ollama", "model": "any"}}, judges=["judge"]
        )
        pilot.app.play(Run(new_session_path("mine"), tournament, arena))
        await until(pilot, lambda: getattr(pilot.app.screen, "form", None))

    return play


async def stumping(pilot, path):
    await asyncio.to_thread(saved_probe, path.parent)
    await begin_stumping(pilot)


async def stumped(pilot, path):
    await stumping(pilot, path)
    await ask_systems(pilot, "How long does shipping take?")


def showing(make):
    async def show(pilot, path):
        await pilot.app.push_screen(make(path))

    return show


async def error(pilot, path):
    pilot.app.show_error(ArenaError("It broke.", "Fix it."))


async def passages(pilot, path):
    show_passages(pilot.app, [str(write_topics(path.parent / "policies", 3))])


def loss(path):
    fields = dict.fromkeys(Loss.__annotations__, "text") | KEY._asdict()
    return LossDialog(Loss(**fields))


STARTS = {
    "home": (home, "", "HomeScreen"),
    "help": (home, "f1", "HelpScreen"),
    "palette": (home, "ctrl+p", "Palette"),
    "themes": (home, "ctrl+t", "ThemePicker"),
    "api-key": (home, "K enter", "Ask"),
    "error": (error, "", "ErrorDialog"),
    "roster": (home, "r", "RosterScreen"),
    "model-form": (home, "r a G enter", "ModelForm"),
    "catalogue": (showing(lambda path: Catalogue({"one": "1 / 2", "two": "free"})), "", "Catalogue"),
    "sessions": (sessions, "", "SessionsScreen"),
    "insights": (sessions, "i", "InsightsScreen"),
    "compare": (sessions, "c", "CompareScreen"),
    "hunt": (sessions, "w", "HuntScreen"),
    "update": (sessions, "U", "Ask"),
    "update-agreeing": (out_of_date, "U enter", "Confirm"),
    "passages": (passages, "", "PassagesScreen"),
    "blind-review": (blind_review, "enter", "BlindReviewScreen"),
    "no-passages": (sessions, "p", "PassagesScreen"),
    "loss": (showing(loss), "", "LossDialog"),
    "story": (story, "", "WatchScreen"),
    "highlights": (story, "a", "WatchScreen"),
    "replay": (replay, "right_square_bracket", "WatchScreen"),
    "review": (replay, "v", "ReviewScreen"),
    "rounds": (showing(lambda path: RoundsScreen(path, [KEY], "A round")), "", "RoundsScreen"),
    "live": (live(0.2), "", "WatchScreen"),
    "play-a-model": (home, "p", "Choose"),
    "asking": (playing(YOU, "sim:ada"), "a tab b", "PlayScreen"),
    "asked": (playing(YOU, "sim:ada"), "a tab b ctrl+s", "PlayScreen"),
    "answering": (playing("sim:ada", YOU), "a", "PlayScreen"),
    "stump-which": (home, "b", "Ask"),
    "stump": (stumping, "", "StumpScreen"),
    "stump-replies": (stumped, "r", "StumpScreen"),
    "export": (live(0.2), "e", "Choose"),
    "quitting": (live(0.2), "q", "Confirm"),
    "stopping": (live(600), "x y", "StoppingDialog"),
}
"""How to begin, the keys to press then, and the screen that they lead to."""


@pytest.fixture(autouse=True)
def confined(monkeypatch, tmp_path):
    confine(monkeypatch, tmp_path)
    # A key that is typed into the app goes into the environment.
    with patch.dict(os.environ):
        yield


def test_there_is_a_start_on_every_screen_and_dialog():
    screens = [kind for kind in bound_classes() if issubclass(kind, Screen)]
    final = {kind.__name__ for kind in screens if not kind.__subclasses__()}
    assert final - {name for _, _, name in STARTS.values()} == set()


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("seed", range(LONG or 1))
async def test_random_keys_never_end_the_app(played, start, seed):
    rng = random.Random(f"{start} {seed}")
    begin, keys, name = STARTS[start]
    async with at_home(size=rng.choice((SMALL, LARGE))) as pilot:
        app = pilot.app
        await begin(pilot, played)
        await pilot.press(*keys.split())
        await until(pilot, lambda: type(app.screen).__name__ == name)
        asked, unasked, quit = [], [], app.action_quit

        async def quit_noted():
            asked.append(True)
            await quit()

        # An exit is noted and not made, so that the sitting goes on.
        with (
            patch.object(app, "action_quit", quit_noted),
            patch.object(app, "exit", lambda: unasked.append(not asked or bool(app.going))),
        ):
            for _ in range(STEPS):
                await random_step(app, rng)
                assert app.return_code is None
                if rng.random() < 0.5:
                    await all_keys_taken(app)
            await all_keys_taken(app)
            assert app.return_code is None
            assert not any(unasked)
        send(app, "f1", "ctrl+p", "enter")
        await asyncio.sleep(rng.choice((0, 0.02)))
        app.exit()
        while app.is_running:
            await asyncio.sleep(0.01)
    assert app.return_code == 0
