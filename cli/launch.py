"""The start-up that `livingarena` and `livingarena-tui` share, and how they report bad input."""

import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from livingarena.cli.output import BAD_INPUT, INTERRUPTED, tell_error
from livingarena.engine import VERSION
from livingarena.engine.errors import ArenaError


def make_app(help: str) -> typer.Typer:
    # No Rich: it is slow to load, and its tracebacks can show a key among the locals.
    return typer.Typer(
        help=help,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"livingarena {VERSION}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]


def launch(commands: Callable[[], object]) -> None:
    # Our matrices are small, so more threads would only spin, on cores that the engine and the screen need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A big session is a million small objects with few cycles, which the default walks again and again.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        commands()
    except ArenaError as error:
        tell_error(error)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        # Without this, Python would walk every object once more as it exits.
        gc.freeze()
