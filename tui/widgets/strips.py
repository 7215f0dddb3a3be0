"""For widgets that draw their own lines."""

from textual.content import Content
from textual.strip import Strip
from textual.visual import Visual
from textual.widget import Widget

from livingarena.tui.widgets import safe


def strip_of(widget: Widget, line: Content, width: int) -> Strip:
    """One line in the widget's colours, with its theme variables looked up."""
    strips = Visual.to_strips(
        widget, safe.fit(line, width), width, 1, widget.visual_style, apply_selection=False, pad=True
    )
    return strips[0] if strips else Strip.blank(width, widget.rich_style)
