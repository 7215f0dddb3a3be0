"""The flow that asks where a model is defined, when a session alone is not trusted to call it."""

from collections.abc import Mapping

from livingarena.engine.config.files import load_models
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.tui.roster.draft import last_roster
from livingarena.tui.widgets.dialogs import Ask, Choose
from livingarena.tui.widgets.page import Page
from livingarena.tui.widgets.user_input import PathSuggester, file_path


async def defined_again(page: Page, specs: Mapping[str, ModelSpec]) -> dict[str, ModelSpec]:
    """Returns the definitions of the models that need one, from the last roster or an arena file.

    A session that came from someone else could otherwise run code or send a key to any address.
    """
    if not (names := [name for name, spec in specs.items() if spec.from_session]):
        return {}

    def among(models: Mapping[str, ModelSpec]) -> dict[str, ModelSpec]:
        if lacking := [name for name in names if name not in models]:
            raise ArenaError(
                f"That file does not define {lacking[0]}.",
                "Give the arena file with which the session was run.",
            )
        return {name: models[name] for name in names}

    def read(text: str) -> dict[str, ModelSpec]:
        return among(load_models(file_path(text)).models)

    title, roster = f"Where is {', '.join(names[:3])} defined?", last_roster()
    if roster and (roster.models | roster.spare).keys() >= set(names):
        choices = [(f" In your last roster, “{roster.title}”", "roster"), (" In an arena file…", "file")]
        if await page.ask(Choose(title, choices)) == "roster":
            return among(roster.spare | roster.models)
    text = "A session never runs code or sends a secret by itself. Type the path of the arena file."
    return read(await page.ask(Ask(title, text, check=read, suggester=PathSuggester(".toml"))))
