"""Digests of the user's own Python code or file of answers, by which a session knows of an edit."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.sessions.callables import CODE, callable_digests, is_value
from livingarena.engine.sessions.source_files import Imports, file_digest, module_file
from livingarena.engine.table_files.answers import answers_digest

ENTRY = "its file"
"""The name under which a bot's main file, the one that its settings name, is listed among its sources.

Other files go by their paths relative to that one.
"""


def sources_of(spec: ModelSpec, known: Collection[str] = ()) -> dict[str, str]:
    """The digests of a Python model's code as it is now, found without running any of it.

    `known` names the files that the model was seen to load. While none of them changes, it loads no others.
    Until it has been seen to load, the files that it can import stand in for those.
    """
    if spec.function:
        return callable_digests(spec.function)
    if spec.recorded and not spec.from_session:
        # A file that cannot be read is refused where it is needed. A baseline's saved answers outlive it.
        with suppress(ArenaError):
            return {ENTRY: answers_digest(Path(spec.model).expanduser())}
    if spec.kind.runs != "function" or spec.from_session or not (entry := _entry_file(spec)):
        return {}
    if ENTRY in known:
        return {name: file_digest(entry if name == ENTRY else entry.parent / name) for name in known}
    module = spec.model.rpartition(":")[0]
    imports = Imports(entry.parent if module.endswith(".py") else Path())
    imports.add_file(entry, "" if module.endswith(".py") else module)
    return named_sources(spec, {str(file): file_digest(file) for file in (entry, *imports.files.values())})


def named_sources(spec: ModelSpec, loaded: Mapping[str, str]) -> dict[str, str]:
    """The digests that a bot's process reported by absolute path, under names that survive a move."""
    entry = _entry_file(spec)
    folder = entry.parent if entry else Path.cwd().resolve()
    named = {}
    for file, digest in loaded.items():
        # On Windows a file on another drive has no relative path.
        with suppress(ValueError):
            file = ENTRY if Path(file) == entry else Path(os.path.relpath(file, folder)).as_posix()
        named[file] = digest
    return named


def edited_sources(earlier: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The names of the sources whose digests differ. A source that only one version lists does not count."""
    if earlier and now and (CODE in earlier) != (CODE in now):
        # A file took the place of a callable, or the other way round, so only their contents can be compared.
        files, of_callable = (now, earlier) if CODE in earlier else (earlier, now)
        return [] if set(files.values()) <= set(of_callable.values()) else [CODE]
    edited = [name for name, digest in now.items() if earlier.get(name, digest) != digest]
    files_and_values = [name for name in edited if name != CODE]
    if CODE not in edited:
        return files_and_values
    # The digest of a value includes that of the code, and an edited file explains edited code.
    return [name for name in files_and_values if not is_value(name)] or [CODE]


def _entry_file(spec: ModelSpec) -> Path | None:
    source = spec.model.rpartition(":")[0]
    return Path(source).resolve() if source.endswith(".py") else module_file(source, Path())
