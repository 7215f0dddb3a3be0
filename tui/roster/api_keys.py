"""Shows which vendors' keys are set, and asks for a key to use until the app ends. No key is ever shown."""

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
    """Returns a line that marks each vendor by whether its key is set."""
    keyed = vendors_with_keys()
    marks = (
        (f"✓ {vendor}", "$success") if vendor in keyed else (f"✗ {vendor}", "$muted") for vendor in CURRENT
    )
    return Content("  ").join(Content.styled(*mark) for mark in marks)


async def choose_key(page: Page) -> None:
    """Asks for a vendor, and then for that vendor's key. Call this from a method decorated with `flow`."""
    choices = []
    for spec in (named_spec(names[0]) for names in CURRENT.values()):
        line = Content.assemble(f" {spec.provider:13}", (f"{spec.key_envs[0]:22}", "$muted"), readiness(spec))
        choices.append((line, spec))
    await _ask(page, await page.ask(Choose("Whose key?", choices)))


async def ask_for_keys(page: Page, specs: Iterable[ModelSpec]) -> None:
    """Asks for every key that these models lack. Call this in a flow."""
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
