"""The keys that the user has remapped in the settings file."""

import importlib
import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from textual.app import App
from textual.dom import DOMNode
from textual.keys import Keys, key_to_character
from textual.screen import ModalScreen

from livingarena.engine.errors import ArenaError
from livingarena.engine.text import guess
from livingarena.tui.shell.keys import declared_keys
from livingarena.tui.shell.settings import load_preferences, settings_path

_MODIFIERS = ("alt", "ctrl", "shift", "super")
_NAMED = {key.value for key in Keys if "+" not in key.value and key.value.isalnum()} | {"space"}
_SPELLINGS = {
    "control": "ctrl",
    "option": "alt",
    "cmd": "super",
    "esc": "escape",
    "return": "enter",
    "del": "delete",
    "pgup": "pageup",
    "pgdn": "pagedown",
}


def load_keymap() -> tuple[dict[str, str], list[ArenaError]]:
    """Returns the user's valid remappings in Textual's format, and an error for each invalid one."""
    try:
        wanted = dict(_flat(load_preferences().keys))
    except ArenaError as error:
        return {}, [error]
    if not wanted:
        return {}, []
    tables = _tables()
    ids = {id for table in tables for id in table}
    keymap: dict[str, list[str]] = {}
    problems = []
    for id, keys in wanted.items():
        try:
            if id not in ids:
                raise _fault(f'there is no action "{id}"', f"{guess(id, ids)}Help (?) shows each one's id.")
            keymap[id] = _keys(id, keys)
        except ArenaError as error:
            problems.append(error)
    while clash := next(_clashes(keymap, tables), None):
        id, key, other = clash
        del keymap[id]
        problems.append(_fault(f'"{key}" for {id} is taken by {other}', f"Give {other} another key too."))
    return {id: ",".join(keys) for id, keys in keymap.items()}, problems


def bound_classes() -> list[type[DOMNode]]:
    """Returns every screen, widget and app class of this package. This imports all of its modules."""
    package = importlib.import_module("livingarena.tui")
    return [
        value
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, type) and issubclass(value, DOMNode) and value.__module__ == module.name
    ]


def _tables() -> list[dict[str, list[str]]]:
    """Returns the groups of bindings that can be active together, each as keys by binding id.

    A group is one class's bindings with the app's, or all the bindings whose ids share a prefix.
    """
    classes = bound_classes()
    own = [declared_keys(node) for node in classes]
    shared = next(table for node, table in zip(classes, own, strict=True) if issubclass(node, App))
    # A screen's widgets give their ids the screen's prefix, as in roster.start and roster.plays.
    families: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for id, keys in (item for table in own for item in table.items()):
        families[id.partition(".")[0]][id] = keys
    modal = (issubclass(node, ModalScreen) for node in classes)
    return [
        *(table if alone else table | shared for table, alone in zip(own, modal, strict=True)),
        *families.values(),
    ]


def _clashes(
    keymap: dict[str, list[str]], tables: list[dict[str, list[str]]]
) -> Iterator[tuple[str, str, str]]:
    """Yields each remapped binding's id, a key that it shares, and the id of the other binding."""

    def plain(keys: list[str]) -> set[str]:
        return {key_to_character(key) or key if "+" not in key else key for key in keys}

    for table in tables:
        for id in (id for id in keymap if id in table):
            for other, keys in table.items():
                shared = plain(keymap[id]) & plain(keymap.get(other, keys))
                # Two actions that never apply together may share a key from the start.
                if other != id and shared and not plain(table[id]) & plain(keys):
                    yield id, min(shared), other


def _flat(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yields each binding id with its value. TOML reads an unquoted roster.add as a nested table."""
    for name, value in table.items():
        name = prefix + name.strip().lower()
        yield from _flat(value, f"{name}.") if isinstance(value, dict) else [(name, value)]


def _keys(id: str, value: object) -> list[str]:
    if type(value) is int:
        value = str(value)
    if isinstance(value, str):
        value = [value] if len(value) == 1 else value.split(",")
    if not (isinstance(value, list) and value and all(isinstance(key, str) for key in value)):
        raise _fault(f"{id} should be a key in quotes, or a list of them", f'Write {id} = "ctrl+n".')
    return [_key(id, key) for key in value]


def _key(id: str, typed: str) -> str:
    """Returns Textual's name for a key that the user wrote as, for example, "Ctrl-N" or "^n"."""
    text = typed.strip() or typed[:1]
    if len(text) == 1:
        return {",": "comma", " ": "space"}.get(text, text)
    words = re.split(r"\s*[+-]\s*", re.sub(r"^\^", "ctrl+", text).lower())
    *modifiers, key = (_SPELLINGS.get(word, word) for word in words)
    if set(modifiers) - set(_MODIFIERS) or not (key in _NAMED or key_to_character(key)):
        raise _fault(
            f'"{typed}" for {id} is not a key', 'Write a letter, or a name such as "f2", "space" or "ctrl+n".'
        )
    if modifiers == ["shift"] and len(key) == 1:
        return key.upper()
    return "+".join((*sorted(modifiers), key))


def _fault(cause: str, remedy: str) -> ArenaError:
    return ArenaError(f"{settings_path()}: {cause}.", remedy)
