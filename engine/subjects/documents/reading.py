"""Reads document files into numbered passages, through the cache and the child process."""

from collections.abc import Sequence
from functools import lru_cache

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.extras import require
from livingarena.engine.subjects.documents import cache
from livingarena.engine.subjects.documents.files import File
from livingarena.engine.subjects.documents.formats import MAX_CHARACTERS, NEED_EXTRA, Reading
from livingarena.engine.subjects.documents.worker import Worker
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.subject import Skipped
from livingarena.engine.text import storable

_MOST_NAMED = 20


@lru_cache(maxsize=1)
def read_passages(files: tuple[File, ...]) -> tuple[tuple[Passage, ...], tuple[Skipped, ...]]:
    """Returns the files' passages and what was skipped. A passage's dimension is its file's group.

    One error names every file that is damaged or locked. A file with nothing to ask about is only skipped,
    unless no file has anything.
    """
    # Skipping these files instead would withdraw the saved questions on them.
    if needs_extra := next((file for file in files if file.path.suffix.lower() in NEED_EXTRA), None):
        require("documents", f"Reading {needs_extra.path}")
    passages: list[Passage] = []
    skipped: list[Skipped] = []
    problems: list[ArenaError] = []
    size = 0
    with Worker() as worker:
        for file in files:
            try:
                reading = _read(file, worker)
            except ArenaError as error:
                problems.append(error)
                continue
            if (size := size + sum(len(cut.text) for cut in reading.cuts)) > MAX_CHARACTERS:
                raise ArenaError(
                    f"With {file.path}, the documents are over the limit of {MAX_CHARACTERS:,} characters.",
                    "Test on a part of them.",
                )
            for place, text in reading.cuts:
                passages.append(Passage(len(passages) + 1, file.name, place, file.group, text))
            skipped += (
                Skipped(file.name, reason, storable(part), unread)
                for reason, part, unread in reading.omissions
            )
        if worker.was_used:
            cache.trim()
    if not passages and not problems:
        problems = [
            ArenaError(f"{skip.document} gives no passage.", skip.reason) for skip in skipped if not skip.part
        ]
    if problems:
        raise _all_of(problems)
    return tuple(passages), tuple(skipped)


def _read(file: File, worker: Worker) -> Reading:
    try:
        data = file.path.read_bytes()
    except OSError as error:
        raise file_error("read", file.path, error) from None
    ending = file.path.suffix.lower()
    entry = cache.entry_for(data, ending)
    if (reading := cache.load(entry)) is None:
        try:
            reading = worker.read(data, ending)
        except ArenaError as error:
            raise ArenaError(f"{file.path} {error.cause}", error.remedy) from None
        cache.save(entry, reading)
    return reading


def _all_of(problems: Sequence[ArenaError]) -> ArenaError:
    if len(problems) == 1:
        return problems[0]
    lines = [str(problem) for problem in problems[:_MOST_NAMED]]
    if len(problems) > _MOST_NAMED:
        lines.append(f"And {len(problems) - _MOST_NAMED:,} more.")
    return ArenaError(
        "\n".join((f"{len(problems):,} documents cannot be used.", *lines)), "No model was called."
    )
