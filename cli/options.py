"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from livingarena.engine.errors import ArenaError
from livingarena.engine.sessions.file import SUFFIX


def no_session(path: Path | None) -> Path | None:
    """Refuses a session that is given where an arena file is needed.

    Otherwise the error would advise saving the file as UTF-8, which would ruin the session.
    """
    if path and path.suffix == SUFFIX:
        raise ArenaError(
            f"{path} names a session, and an arena file is needed here.",
            "Give the TOML file. To go on with a session, use `livingarena resume`.",
        )
    return path


def no_sessions(paths: list[Path] | None) -> list[Path] | None:
    for path in paths or ():
        no_session(path)
    return paths


SessionName = Annotated[str, typer.Argument(metavar="SESSION", help="A path, or a saved session's name.")]
ArenaFile = Annotated[
    Path,
    typer.Argument(metavar="ARENA.toml", callback=no_session, help="The file of models and settings."),
]
SessionFile = Annotated[
    Path | None,
    typer.Option("--session", metavar="FILE", help="The session to make, or to update."),
]
ConfigOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--config",
        metavar="ARENA.toml",
        callback=no_sessions,
        help="A file with [models.NAME] tables. It may be given more than once.",
    ),
]
BudgetOption = Annotated[
    float | None,
    typer.Option("--budget", metavar="USD", help="A new limit on the session's total cost, or inf for none."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
