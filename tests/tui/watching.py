"""Sessions and models for the tests of the watching screens."""

import asyncio
from contextlib import asynccontextmanager

from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.providers.base import Reply, Usage
from livingarena.engine.providers.registry import open_model
from livingarena.tui.watch.screen import WatchScreen
from tests.scripted import Script, arena, vote
from tests.tui.conftest import LARGE, running, screen_text, until
from tests.tui.driving import screen

ALPHA = ["D2 hit", "D2 hit", "D2 hit split", "D3 veto", "D2 hit"]
"""Alpha's five questions, worth 1, 1, 0.5, -1 and 1 as a bonus. Beta's are all answered."""


def one_game(**settings):
    return arena(**{"rounds": 5, "matches_at_once": 1} | settings)


class Held(Script):
    """A scripted game in which the calls that `hold` picks stream half their text and then wait."""

    def __init__(self, **questions):
        super().__init__(**questions or {"alpha": ALPHA})
        self.hold = lambda model, request: False
        self.thinking = ""
        self.on_prepare = None

    def open_model(self, spec):
        return _Model(self, spec.model)

    def reply(self, model, request):
        if request.purpose == "grade" and "split" in request.user and model == "judge-two":
            return vote("CORRECT", explanation="the lone dissent")
        return super().reply(model, request)


class _Model:
    def __init__(self, script, name):
        self.script, self.name = script, name

    async def prepare(self, on_progress):
        if self.script.on_prepare:
            await self.script.on_prepare(on_progress)

    async def close(self):
        pass

    async def complete(self, request, on_text):
        script = self.script
        script.seen.append((self.name, request))
        reply = script.override(self.name, request) or script.reply(self.name, request)
        if isinstance(reply, Reply):
            return reply
        on_text(script.thinking, True)
        on_text(reply.partition(" #")[0] if request.purpose == "ask" else reply[: len(reply) // 2], False)
        while script.hold(self.name, request):
            await asyncio.sleep(0.01)
        return Reply("complete", reply, script.thinking, usage=Usage(1000, 100))


@asynccontextmanager
async def watching(path, config=None, script=None, size=LARGE, story=False):
    """Plays `config` live, or else replays the session. Gives the pilot and the screen.

    A replay is taken to its game's tab, unless the `story` is wanted.
    """
    async with running(size=size) as pilot:
        if config:
            pilot.app.play(Run(path, tournament, config).supply(script.open_model if script else open_model))
        else:
            pilot.app.replay(path)
        watch = await screen(pilot, WatchScreen)
        await until(
            pilot, lambda: watch.session_feed.loaded and (config or watch.open or watch.session_feed.trouble)
        )
        if watch.tab == "story" and not story:
            watch.go_to_tab("game")
            await until(pilot, lambda: watch.round_list.has_focus and watch.round_list.room)
        yield pilot, watch


async def keys(pilot, *presses):
    """Presses keys, and lets the screen draw what follows."""
    await pilot.press(*presses)
    getattr(pilot.app.screen, "show", tuple)()
    await pilot.pause()


def text(pilot):
    return screen_text(pilot.app)
