"""What a person has typed and not yet sent. It is kept in the user's own folder, so it outlasts the app."""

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
    """A session's one draft, which belongs to one turn."""

    def __init__(self, session: Path) -> None:
        self._path = drafts_dir() / record_name(session)

    def load(self, turn: str) -> dict[str, str]:
        """The text of each field. There are none if the draft is from another turn."""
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
        # With a home that cannot be written, the draft lasts as long as its screen.
        with suppress(OSError):
            if text:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(self._path) as file:
                    file.write(text)
            else:
                self._path.unlink()
