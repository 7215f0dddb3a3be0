"""What screens and widgets need from the app, without importing it."""

from typing import TYPE_CHECKING, cast

from textual.dom import DOMNode

if TYPE_CHECKING:
    from livingarena.tui.app import ArenaApp


def arena_app(node: DOMNode) -> "ArenaApp":
    return cast("ArenaApp", node.app)
