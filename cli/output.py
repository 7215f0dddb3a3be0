"""Printing for commands: results go to standard output, and everything else to standard error."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.text import one_line, printable

BAD_INPUT = 2
STOPPED_EARLY = 3
INTERRUPTED = 130
_HOW = {
    "resume": "To go on with it, use: livingarena resume {}",
    "replay": "To watch it, use: livingarena-tui replay {}",
    "list_sessions": "`livingarena sessions` lists them.",
    "give_arena_file": "Add --config ARENA.toml to the command, once for each file with such a model.",
    "choose_answerer": "Give it with --answerer.",
    "choose_replacement": "Give it with --replace-with.",
    "choose_column": "Give it with --column.",
    "set_price": "In its [models.NAME] table, write price = {{ input = 1.0, output = 4.0 }}.",
}

_lost: set[TextIO] = set()


@contextmanager
def results() -> Iterator[TextIO]:
    """Yields standard output. A pipe that closes early, as with `head`, is not treated as an error."""
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        _give_up(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise file_error("write", "the output", error) from None


def show(text: str = "") -> None:
    """Prints a result, to standard output."""
    with results() as out:
        print(printable(text), file=out)


def tell(text: str) -> None:
    """Prints progress or advice, to standard error."""
    try:
        print(printable(text), file=sys.stderr, flush=True)
    except OSError:
        _give_up(sys.stderr)


def tell_error(error: ArenaError) -> None:
    how = _HOW[error.action.kind].format(shlex.join(error.action.arguments)) if error.action else ""
    tell(f"Error: {error.cause}\n{error.remedy} {how}".rstrip())


def unheard() -> bool:
    """Whether standard error has been closed by whatever was reading it."""
    return sys.stderr in _lost


def _give_up(stream: TextIO) -> None:
    # What is still buffered would fail again as Python exits.
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
    _lost.add(stream)


def show_json(value: object) -> None:
    with results() as out:
        print(json.dumps(value, indent=2, allow_nan=False), file=out)


def show_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,), naming: int = 0
) -> None:
    """Prints a table in plain columns. The columns listed in `left` are aligned left, and the others right.

    If `naming` is set, a table that is too wide for the terminal is printed in parts, each of which repeats
    the first `naming` columns.
    """
    from rich.cells import cell_len

    lines = [[one_line(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    room = shutil.get_terminal_size().columns if naming and sys.stdout.isatty() else sys.maxsize
    parts = [list(range(naming + 1))]
    for at in range(naming + 1, len(widths)):
        if sum(widths[column_at] + 2 for column_at in parts[-1]) + widths[at] > room:
            parts.append(list(range(naming)))
        parts[-1].append(at)
    for part in parts:
        if part is not parts[0]:
            show()
        for line in lines:
            gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
            cells = (line[at] + gaps[at] if at in left else gaps[at] + line[at] for at in part)
            show("  ".join(cells).rstrip())
