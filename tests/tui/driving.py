"""Driving the app as a user does."""

import re

from livingarena.tui.main import opened_on
from livingarena.tui.sessions.screen import SessionsScreen
from tests.tui.conftest import LARGE, running, screen_text, until


def at_home(first=lambda home: None, size=LARGE):
    return running(opened_on(first), size)


async def screen(pilot, kind):
    """Waits until a screen of this kind is on top, and gives it."""
    try:
        await until(pilot, lambda: isinstance(pilot.app.screen, kind) and pilot.app.screen.is_mounted)
    except TimeoutError:
        raise AssertionError(f"No {kind.__name__} came after\n{screen_text(pilot.app)}") from None
    return pilot.app.screen


async def sees(pilot, words):
    """Waits until the words show, even if they are wrapped."""

    def shown():
        return words in " ".join(re.sub("[│▌]", " ", screen_text(pilot.app)).split())

    try:
        await until(pilot, shown)
    except TimeoutError:
        raise AssertionError(f"{words!r} is not in\n{screen_text(pilot.app)}") from None


async def fill(pilot, text, then="enter"):
    """Puts the text in the field that has the focus, which is much quicker than typing it."""
    pilot.app.focused.value = str(text)
    await pilot.press(then)


async def pick(pilot, words):
    """Moves down the open list to the choice that holds the words, and takes it."""
    menu = pilot.app.focused
    wanted = next(at for at, option in enumerate(menu.options) if words in option.prompt.plain)
    await pilot.press("g", *["down"] * wanted, "enter")


async def browser(pilot):
    await pilot.press("s")
    found = await screen(pilot, SessionsScreen)
    await until(pilot, lambda: found.chosen)
    return found
