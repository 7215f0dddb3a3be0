"""Drafts: text that a person has typed and not yet sent. They are files, so they outlast the app."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from livingarena.engine.paths import drafts_dir
from livingarena.engine.sessions.arena_files import record_name
from livingarena.engine.text import replacing

_DISK = ThreadPoolExecutor(1, "drafts")
"""One thread writes the drafts in order, so that no key waits for the disk. Python waits for it on exit."""


class Draft:
    """The saved draft for one session. It is stored with the name of the turn on which it was typed."""

    def __init__(self, session: Path) -> None:
        self._path = drafts_dir() / record_name(session)

    def load(self, turn: str) -> dict[str, str]:
        """Returns the saved text of each field, or nothing if the draft was typed on another turn."""
        return _DISK.submit(self._read, turn).result()

    def save(self, turn: str, fields: Mapping[str, str]) -> None:
        _DISK.submit(self._write, json.dumps({turn: fields}) if any(fields.values()) else "")

    def discard(self) -> None:
        self.save("", {})

    def _read(self, turn: str) -> dict[str, str]:
        with suppress(OSError, ValueError, KeyError):
            return dict(json.loads(self._path.read_text("utf-8"))[turn])
        return {}

    def _write(self, text: str) -> None:
        # If the folder cannot be written, the draft only lasts while its screen is open.
        with suppress(OSError):
            if text:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(self._path) as file:
                    file.write(text)
            else:
                self._path.unlink()
