"""Bindings. Help, the footer, the palette and remapping are all built from them."""

from typing import Any

from textual.binding import ActiveBinding, Binding
from textual.dom import DOMNode
from textual.screen import Screen


def bind(
    id: str, keys: str, action: str, title: str, tooltip: str, *, show: bool = False, priority: bool = False
) -> Binding:
    """`id` is what users remap, as in "roster.add". `show` puts it in the footer."""
    return Binding(keys, action, title, show=show, priority=priority, tooltip=tooltip, id=id)


def move_keys(
    *, up: str = "", down: str = "", top: str = "", bottom: str = "", left: str = "", right: str = ""
) -> list[Binding]:
    """The same keys and ids for moving in every list, given the action for each direction that it has."""
    bindings = [
        bind("move.up", "up,k", up, "Up", "Move up."),
        bind("move.down", "down,j", down, "Down", "Move down."),
        bind("move.left", "left,h", left, "Left", "Move left."),
        bind("move.right", "right,l", right, "Right", "Move right."),
        bind("move.top", "g,home", top, "Top", "Go to the top."),
        bind("move.bottom", "G,end", bottom, "Bottom", "Go to the bottom."),
    ]
    return [binding for binding in bindings if binding.action]


SCROLL_KEYS = move_keys(up="scroll_up", down="scroll_down", top="scroll_home", bottom="scroll_end")


def declared_keys(node: type[DOMNode]) -> dict[str, list[str]]:
    """The keys of a class's bindings by id, its own before those that it inherits."""
    table: dict[str, list[str]] = {}
    for binding in (each for base in node.__mro__ for each in vars(base).get("BINDINGS", ())):
        if isinstance(binding, Binding) and binding.id:
            table.setdefault(binding.id, binding.key.split(","))
    return table


def active_keys(screen: Screen[Any]) -> list[list[ActiveBinding]]:
    """What can be done now: for each binding that has an id, its keys. The innermost widget's come first."""
    groups: dict[str, list[ActiveBinding]] = {}
    for active in screen.active_bindings.values():
        if active.binding.id:
            groups.setdefault(active.binding.id, []).append(active)
    # Textual moves a key that is inherited or remapped, so the order of declaration is restored.
    nodes = dict.fromkeys(group[0].node for group in groups.values())
    ids = dict.fromkeys(id for node in nodes for id in declared_keys(type(node)))
    return [groups[id] for id in ids if id in groups]
