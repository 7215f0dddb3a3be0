"""Loads the arena of a saved session safely, since anyone may have written the file.

A session may not choose code to run, a file to read, or where a secret goes. A model that would need one of
those is marked `from_session`, and is not called until the user defines it again. The one exception is a
key's destination that this user has already defined on this computer, so that their own sessions resume.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from livingarena.engine.config.arena import Arena, parse_arena
from livingarena.engine.config.files import KEPT
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.paths import destinations_dir


def saved_arena(settings: dict[str, Any]) -> Arena:
    """Parses a session's settings, and marks untrusted models. Marks saved in the session are ignored."""
    arena = without_paths(parse_arena(settings))
    models = dict(arena.models)
    for name in (*arena.names, *arena.models):
        spec = arena.spec(name)
        if (untrusted := _is_untrusted(spec)) or spec.from_session:
            models[name] = spec.model_copy(update={"from_session": untrusted or None})
    return arena.model_copy(update={"models": models})


def without_paths(arena: Arena) -> Arena:
    """Replaces the paths of prompts, documents and questions with `KEPT`, since a session
    holds their texts.
    """
    subject = arena.subject
    if subject and subject.documents:
        subject = subject.model_copy(update={"documents": (KEPT,)})
    kept = {
        "prompts": dict.fromkeys(arena.prompts, KEPT),
        "subject": subject,
        "questions": (KEPT,) if arena.questions else (),
    }
    return arena.model_copy(update=kept)


def remember_destinations(arena: Arena) -> None:
    """Records the addresses to which the user's own settings send keys, so that a session may do so later."""
    for spec in arena.models.values():
        if spec.redirects_key and not (spec.from_session or spec.needs_arena_file):
            # If the folder cannot be written, resuming will just ask for the arena file.
            with suppress(OSError):
                destinations_dir().mkdir(parents=True, exist_ok=True)
                _record_of(spec).touch()


def _is_untrusted(spec: ModelSpec) -> bool:
    # A path on a network share is unsafe, since Windows signs in to whichever server it names.
    on_a_share = spec.local and PureWindowsPath(spec.model).drive.startswith("\\\\")
    if spec.needs_arena_file or spec.system_prompt_file or on_a_share:
        return True
    return spec.redirects_key and not os.path.exists(_record_of(spec))  # noqa: PTH110


def _record_of(spec: ModelSpec) -> Path:
    """Returns the path of the empty file which records that the user chose this model's destination."""
    # A gateway may take the next address from a header or a field of the body, so those count too.
    destination = [spec.provider, spec.saved_url, spec.key_envs, spec.headers, spec.extra_body]
    return destinations_dir() / hashlib.sha256(json.dumps(destination, sort_keys=True).encode()).hexdigest()
