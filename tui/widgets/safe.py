"""The one way from text that we did not write to the screen. A `str` given to a widget is read as markup."""

from rich.style import Style
from rich.text import Text
from textual.content import Content

from livingarena.engine.text import MAX_SHOWN, one_line, printable


def plain(text: str, limit: int = MAX_SHOWN) -> str:
    """For drawing segments by hand. It may hold line breaks, but no tabs."""
    return printable(text, limit).expandtabs(4)


def content(text: str, style: str = "", limit: int = MAX_SHOWN) -> Content:
    """For `Static`, `Label`, `OptionList` and border titles. `style` may name theme variables."""
    return Content.styled(plain(text, limit), style) if style else Content(plain(text, limit))


def line(text: str, style: str = "", limit: int = 200) -> Content:
    return content(one_line(text, limit), style)


def rich_text(text: str, style: str | Style = "", limit: int = MAX_SHOWN) -> Text:
    return Text(plain(text, limit), style, end="")


def fit(text: Content, width: int, right: bool = False) -> Content:
    """Exactly `width` cells, with wide characters counted as two."""
    width = max(width, 0)
    if text.cell_length > width:
        text = text.truncate(width, ellipsis=True) if width else Content()
    gap = " " * (width - text.cell_length)
    return gap + text if right else text + gap
