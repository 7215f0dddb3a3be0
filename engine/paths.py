"""The folders in which LivingArena keeps its files. Setting `LIVINGARENA_HOME` moves them all."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

import platformdirs


def _root(default: Callable[..., Path]) -> Path:
    home = os.environ.get("LIVINGARENA_HOME")
    return Path(home).expanduser() if home else default("livingarena", appauthor=False)


def config_dir() -> Path:
    return _root(platformdirs.user_config_path)


def sessions_dir() -> Path:
    return _root(platformdirs.user_data_path) / "sessions"


def destinations_dir() -> Path:
    """The folder that records, by an empty file each, the (key variable, address) pairs that this user has
    set.
    """
    return _root(platformdirs.user_data_path) / "destinations"


def arena_files_dir() -> Path:
    """The folder that records, for each session, the arena file from which this user last ran it."""
    return _root(platformdirs.user_state_path) / "arena-files"


def drafts_dir() -> Path:
    """The folder that keeps, for each session, what this user has typed and not yet sent."""
    return _root(platformdirs.user_state_path) / "drafts"


def models_dir() -> Path:
    return _root(platformdirs.user_cache_path) / "models"


def sandbox_dir() -> Path:
    return _root(platformdirs.user_cache_path) / "sandbox"


def passages_dir() -> Path:
    return _root(platformdirs.user_cache_path) / "passage-cache"


def free_path(numbered: Callable[[int], Path], taken: Callable[[Path], bool] = Path.exists) -> Path:
    """Returns the first of `numbered(1)`, `numbered(2)` and so on that is not taken."""
    return next(path for path in map(numbered, count(1)) if not taken(path))
