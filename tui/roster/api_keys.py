"""Which vendors' keys are present, and giving one for as long as the app runs. No key is ever shown."""

import os
from collections.abc import Iterable

from textual.content import Content

from livingarena.engine.config.arena import named_spec
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.config.presets import CURRENT, vendors_with_keys
from livingarena.engine.errors import ArenaError
from livingarena.tui.roster.models import readiness
from livingarena.tui.widgets.dialogs import Ask, Choose
from livingarena.tui.widgets.page import Page


def key_line() -> Content:
    keyed = vendors_with_keys()
    marks = ((f"✓ {each}", "$success") if each in keyed else (f"✗ {each}", "$muted") for each in CURRENT)
    return Content("  ").join(Content.styled(*mark) for mark in marks)


async def choose_key(page: Page) -> None:
    """In a flow: asks whose key, and then for the key."""
    choices = []
    for spec in (named_spec(names[0]) for names in CURRENT.values()):
        line = Content.assemble(f" {spec.provider:13}", (f"{spec.key_envs[0]:22}", "$muted"), readiness(spec))
        choices.append((line, spec))
    await _ask(page, await page.ask(Choose("Whose key?", choices)))


async def ask_for_keys(page: Page, specs: Iterable[ModelSpec]) -> None:
    """In a flow: asks for each key that these models lack."""
    for spec in specs:
        while spec.lacks_key:
            await _ask(page, spec)


async def _ask(page: Page, spec: ModelSpec) -> None:
    variable = (spec.unset or spec.key_envs)[0]
    text = (
        f"Paste the key for {spec.address}. It is kept in memory until you quit, and is never saved or "
        f"shown. To have it next time, set {variable} in your shell."
    )
    title = f"{variable} is not set" if spec.lacks_key else variable
    os.environ[variable] = await page.ask(Ask(title, text, ok="Use it", check=_check, secret=True))


def _check(key: str) -> None:
    if not (key and key.isascii() and key.isprintable() and " " not in key):
        raise ArenaError("That is not a key.", "Paste the key alone, with no spaces.")
