"""Finds the document files under the user's paths, and the group that each file belongs to."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.paths import passages_dir
from livingarena.engine.subjects.documents.formats import ENDINGS, KINDS
from livingarena.engine.subjects.subject import Skipped
from livingarena.engine.text import one_line

MAX_FILES = 20_000
MAX_BYTES = 500_000_000
"""The largest size of one document file, in bytes."""
_MOST_ENTRIES = 10 * MAX_FILES
_OTHER_DOCUMENTS = re.compile(
    r"\.(?:doc|docm|dotx?|ppt|pptm|ppsx?|xls|xlsm|xlsb|od[tps]|rtf|epub|pages|key|numbers|adoc|asciidoc|tex|org"
    r"|textile|wiki|ipynb|[qr]md|mdoc|dita|xml|xhtml|mht|mhtml|eml|msg|one|g(?:doc|sheet|slides)|tsv|tiff?|djvu|gz|zip)"
)
"""Matches the endings of unreadable files that probably hold text, unlike pictures and scripts."""
_NOT_THE_USERS = (".", "~$", "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "node_modules")
_BUILT_BY = {
    "_build": "conf.py",
    "_sources": "searchindex.js",
    "_static": "searchindex.js",
    "build": "docusaurus.config.",
}
"""Generated folders that only repeat a site's pages, each with how a telltale file's name starts."""


class File(NamedTuple):
    path: Path
    name: str
    """The path relative to the documents' folder, so that a session holds no path of this machine."""
    group: str
    """The name of the file's top-level folder, or of the file itself without its ending."""
    version: tuple[int, ...]
    """The file's size and timestamps, by which a change is noticed within one process."""


def find_files(paths: Sequence[Path]) -> tuple[tuple[File, ...], tuple[Skipped, ...]]:
    """Returns the readable documents in the order of their names, and the files that were skipped."""
    files: dict[Path, File] = {}
    others: list[str] = []
    for path in paths:
        try:
            top = path if len(paths) == 1 and path.is_dir() else path.parent
            found = 0
            for entry in _walk(path) if path.is_dir() else [path]:
                name = _shown(entry.relative_to(top))
                if entry.suffix.lower() in ENDINGS or entry == path:
                    file = _file(entry, name)
                    files.setdefault(entry.resolve(), file)
                    found += 1
                else:
                    others.append(name)
                if len(files) > MAX_FILES or len(others) > _MOST_ENTRIES:
                    raise ArenaError(
                        f"{path} takes the documents over the limit of {MAX_FILES:,} files.",
                        "Name a smaller folder.",
                    )
        except OSError as error:
            raise file_error("read", error.filename or path, error) from None
        if not found:
            raise ArenaError(f"The folder {path} holds no document.", f"Put {KINDS} files in it.")
    return tuple(sorted(files.values(), key=lambda file: file.name)), tuple(map(_other, sorted(others)))


def _other(name: str) -> Skipped:
    if _OTHER_DOCUMENTS.fullmatch(ending := Path(name).suffix.lower()):
        return Skipped(name, f"Files that end in {ending} cannot be read. Save it as PDF, HTML or text.")
    return Skipped(name, "It is not a document.", unread=False)


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    seen = {folder.resolve(), passages_dir().resolve()}
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        # A link may lead back to a folder above it.
        fresh = {Path(parent, name).resolve(): name for name in sorted(folders)}
        # A browser saves a page's scripts and frames beside it.
        extras = {f"{Path(name).stem}_files" for name in names if name.endswith((".html", ".htm"))}
        extras |= {built for built, sign in _BUILT_BY.items() if any(name.startswith(sign) for name in names)}
        folders[:] = [
            name
            for real, name in fresh.items()
            if real not in seen and _is_shown(name) and name not in extras
        ]
        seen.update(fresh)
        yield from (Path(parent, name) for name in sorted(names) if _is_shown(name))


def _is_shown(name: str) -> bool:
    return not name.startswith(_NOT_THE_USERS)


def _shown(path: Path) -> str:
    return one_line(unicodedata.normalize("NFC", path.as_posix()), 500)


def _file(path: Path, name: str) -> File:
    status = path.stat()
    if path.suffix.lower() not in ENDINGS or not path.is_file():
        raise ArenaError(f"{path} is not a kind of document that can be read.", f"Save it as {KINDS}.")
    if status.st_size > MAX_BYTES:
        raise ArenaError(f"{path} is over the limit of {MAX_BYTES:,} bytes.", "Split it.")
    folder, inside, _ = name.partition("/")
    return File(
        path,
        name,
        folder if inside else Path(name).stem,
        (status.st_size, status.st_mtime_ns, status.st_ctime_ns),
    )
