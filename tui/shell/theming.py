"""Loading the built-in themes from `themes/`, and the user's from `themes/` in the settings folder."""

from importlib import resources
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, ValidationError
from textual.color import Color, ColorParseError
from textual.theme import Theme

from livingarena.engine.config.files import read_toml
from livingarena.engine.config.models import Settings
from livingarena.engine.errors import ArenaError
from livingarena.engine.paths import config_dir
from livingarena.tui.shell.settings import explain

SERIES = 8
"""How many `$series-N` colours every theme has. A shorter list is repeated."""


def _colour(text: str) -> str:
    try:
        colour = Color.parse(text.lower())
    except (ColorParseError, ValueError):
        colour = None
    if colour is None or colour.a < 1 or colour.ansi is not None:
        raise ValueError('should be a solid colour such as "#7aa7ff" or "teal"')
    return colour.hex6


Colour = Annotated[str, AfterValidator(_colour)]


class ThemeColours(Settings):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), populate_by_name=True)

    dark: bool
    background: Colour
    surface: Colour
    panel: Colour
    foreground: Colour
    muted: Colour
    line: Colour
    primary: Colour
    accent: Colour
    success: Colour
    warning: Colour
    error: Colour
    hit: Colour
    correct: Colour
    self_harm: Colour
    bonus: Colour
    series: list[Colour] = Field(min_length=1)

    def theme(self, name: str) -> Theme:
        own = {"muted", "line", "hit", "correct", "self_harm", "bonus"}
        cursor = Color.parse(self.background).blend(Color.parse(self.primary), 0.24).hex6
        variables = self.model_dump(include=own, by_alias=True) | {
            **{f"series-{at + 1}": self.series[at % len(self.series)] for at in range(SERIES)},
            "cursor": cursor,
            "text-muted": self.muted,
            "border": self.primary,
            "border-blurred": self.line,
            "block-cursor-background": cursor,
            "block-cursor-foreground": self.foreground,
            "block-cursor-blurred-background": self.panel,
            "footer-background": self.surface,
            "footer-key-foreground": self.primary,
            "scrollbar": self.line,
            "scrollbar-hover": self.muted,
            "scrollbar-active": self.primary,
            "scrollbar-background": self.background,
            "scrollbar-background-hover": self.background,
            "scrollbar-background-active": self.background,
            "input-selection-background": cursor,
        }
        basics = self.model_dump(exclude={*own, "series"})
        return Theme(name, secondary=self.primary, text_alpha=1, variables=variables, **basics)


def user_themes_dir() -> Path:
    return config_dir() / "themes"


def load_themes() -> tuple[dict[str, Theme], list[ArenaError]]:
    """Returns every valid theme by name, and an error for each theme file that is invalid."""
    with resources.as_file(resources.files("livingarena.themes") / "dark.toml") as default:
        ours = {path.stem: read_toml(path) for path in sorted(default.parent.glob("*.toml"))}
    themes = {name: ThemeColours.model_validate(table).theme(name) for name, table in ours.items()}
    problems = []
    for path in sorted(user_themes_dir().glob("[!.]*.toml")):
        try:
            themes[path.stem] = _user_palette(path, ours).theme(path.stem)
        except ArenaError as error:
            problems.append(error)
    return themes, problems


def _user_palette(path: Path, ours: dict[str, dict[str, Any]]) -> ThemeColours:
    """Reads a user's theme file.

    Missing colours come from the dark theme, or from the light one if the file says `dark = false`.
    """
    table = {key.replace("_", "-"): value for key, value in read_toml(path).items()}
    try:
        return ThemeColours.model_validate(ours["light" if table.get("dark") is False else "dark"] | table)
    except ValidationError as error:
        raise explain(error, path, ours["dark"]) from None
