"""The user's settings file, and the small files in which the app remembers choices such as the theme."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import Field, ValidationError

from livingarena.engine.config.files import read_toml
from livingarena.engine.config.models import Settings
from livingarena.engine.errors import ArenaError
from livingarena.engine.paths import config_dir
from livingarena.engine.text import guess, replacing

LAST_THEME = "last-theme"


def settings_path() -> Path:
    return config_dir() / "settings.toml"


def explain(error: ValidationError, path: Path, known: Iterable[str]) -> ArenaError:
    """Turns pydantic's first complaint about a settings file into an error for the user."""
    fault, known = error.errors()[0], list(known)
    key = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        return ArenaError(
            f'{path}: unknown key "{key}".', f"{guess(key, known)}The keys here are {', '.join(known)}."
        )
    problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("List ")
    return ArenaError(f"{path}: {key} {problem}.", "Correct it and start the app again.")


class Preferences(Settings):
    keys: dict[str, object] = Field(default_factory=dict)
    """The keys for each binding, by its id."""


def load_preferences() -> Preferences:
    path = settings_path()
    try:
        return Preferences.model_validate(read_toml(path) if path.exists() else {})
    except ValidationError as error:
        raise explain(error, path, Preferences.model_fields) from None


def remember(file: str, text: str) -> None:
    """Saves a choice in a file of its own in the settings folder."""
    # If the folder cannot be written, the choice still applies until the app exits.
    with suppress(OSError):
        config_dir().mkdir(parents=True, exist_ok=True)
        with replacing(config_dir() / file) as out:
            out.write(text)


def last_theme() -> str | None:
    with suppress(OSError, UnicodeError):
        return (config_dir() / LAST_THEME).read_text(encoding="utf-8").strip()
    return None
