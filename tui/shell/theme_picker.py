"""Choosing a theme, which shows as the cursor passes over it."""

from textual.widgets import OptionList

from livingarena.tui.shell.theming import user_themes_dir
from livingarena.tui.widgets.dialogs import Choose


class ThemePicker(Choose[str]):
    def __init__(self, names: list[str], current: str) -> None:
        text = f"Add your own as NAME.toml in {user_themes_dir()}"
        super().__init__("Theme", [(name, name) for name in names], text, names.index(current))
        self._names = names

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self.app.theme = self._names[event.option_index]
