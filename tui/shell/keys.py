"""Bindings. Help, the footer, the palette and remapping are all built from them."""

from itertools import chain
from typing import Any

from textual.binding import ActiveBinding, Binding
from textual.dom import DOMNode
from textual.screen import Screen

_MOVES = {
    "up": ("up,k", "Up", "Move up."),
    "down": ("down,j", "Down", "Move down."),
    "left": ("left,h", "Left", "Move left."),
    "right": ("right,l", "Right", "Move right."),
    "top": ("g,home", "Top", "Go to the top."),
    "bottom": ("G,end", "Bottom", "Go to the bottom."),
}


def bind(
    id: str, keys: str, title: str, tip: str, action: str = "", *, show: bool = False, priority: bool = False
) -> Binding:
    """Returns a binding that users can remap by its `id`, such as "roster.add".

    The last part of the id names the action, unless `action` is given.
    """
    action = action or id.partition(".")[2].replace("-", "_")
    return Binding(keys, action, title, show=show, priority=priority, tooltip=tip, id=id)


def move_keys(**actions: str) -> list[Binding]:
    """Returns the standard bindings for moving in a list, given an action for each direction."""
    return [bind(f"move.{way}", *_MOVES[way], action) for way, action in actions.items()]


SCROLL_KEYS = move_keys(up="scroll_up", down="scroll_down", top="scroll_home", bottom="scroll_end")


def declared_keys(node: type[DOMNode]) -> dict[str, list[str]]:
    """Returns a class's keys by binding id, with its own bindings before those that it inherits."""
    table: dict[str, list[str]] = {}
    for binding in chain.from_iterable(vars(base).get("BINDINGS", ()) for base in node.__mro__):
        if isinstance(binding, Binding) and binding.id:
            table.setdefault(binding.id, binding.key.split(","))
    return table


def active_keys(screen: Screen[Any]) -> list[list[ActiveBinding]]:
    """Returns the active keys on a screen, grouped by binding id, with the innermost widget's first."""
    groups: dict[str, list[ActiveBinding]] = {}
    for active in screen.active_bindings.values():
        if active.binding.id:
            groups.setdefault(active.binding.id, []).append(active)
    # Textual moves a key that is inherited or remapped, so the order of declaration is restored.
    nodes = dict.fromkeys(group[0].node for group in groups.values())
    ids = dict.fromkeys(id for node in nodes for id in declared_keys(type(node)))
    return [groups[id] for id in ids if id in groups]
