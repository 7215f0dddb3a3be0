"""Random input for the app, and the limits within which it can do no harm."""

import asyncio
import dataclasses
import random
import socket
import string

from textual import events
from textual.geometry import Size
from textual.keys import key_to_character
from textual.widgets import Input

from livingarena.engine.config.providers import PROVIDERS
from livingarena.tui.shell.keymap import bound_classes
from livingarena.tui.shell.keys import declared_keys

SIZES = [(80, 24), (80, 24), (109, 31), (120, 40), (200, 60), (40, 10), (12, 3)]
_COMMON = ["enter"] * 4 + ["escape", "escape", "ctrl+p", "ctrl+p", "f1", "ctrl+t", "pagedown", "tab", "down"]
_BOUND = {key for node in bound_classes() for keys in declared_keys(node).values() for key in keys}
KEYS = sorted(_BOUND | {"backspace", "shift+tab", "ctrl+u", "full_stop", *string.digits})


def confine(monkeypatch, folder):
    """Keeps random keys from any download, any server, and any file outside the folder."""

    def refuse(*args):
        raise AssertionError(f"The app reached for the network: {args}")

    def without_folders(field, text, start, end, replace=Input.replace):
        replace(field, text.replace("/", "").replace("~", ""), start, end)

    for name, provider in PROVIDERS.items():
        monkeypatch.setitem(PROVIDERS, name, dataclasses.replace(provider, adapter=PROVIDERS["sim"].adapter))
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(Input, "replace", without_folders)
    monkeypatch.chdir(folder)


def send(app, *keys):
    """All at once, as a terminal delivers them. `pilot.press` waits after each, which hides races."""
    for key in keys:
        app.post_message(events.Key(key, key_to_character(key)))


def resize(app, width, height):
    app._driver._size = size = Size(width, height)
    app.post_message(events.Resize(size, size))


def click(app, x, y):
    for kind in (events.MouseMove, events.MouseDown, events.MouseUp):
        app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))


def random_burst(rng, offered=()):
    """One key or several. Those `offered` by the screen come up more often, and so do repeats."""
    keys = []
    for _ in range(rng.choice((1, 1, 2, 3, 5))):
        key = rng.choice(rng.choice((_COMMON, _COMMON, KEYS, offered or KEYS, offered or KEYS)))
        keys += [key] * rng.choice((1, 1, 1, 2))
    return keys


async def random_step(app, rng: random.Random):
    """Sends keys, perhaps with a resize or clicks. It prints them, for the report of a failed test."""
    keys = random_burst(rng, sorted(app.screen.active_bindings))
    print(f"{type(app.screen).__name__}: {' '.join(keys)}")
    send(app, *keys)
    if rng.random() < 0.12:
        print("resize to", size := rng.choice(SIZES))
        resize(app, *size)
    if rng.random() < 0.12:
        print("click at", target := (rng.randrange(app.size.width), rng.randrange(app.size.height)))
        for _ in range(rng.choice((1, 2))):
            click(app, *target)
    await asyncio.sleep(rng.choice((0, 0.002, 0.02, 0.06)))
