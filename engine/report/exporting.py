"""Exporting a session in any format: its records, or its newest result as JUnit XML."""

from pathlib import Path
from typing import Literal, TextIO, get_args

from livingarena.engine.errors import ArenaError
from livingarena.engine.sessions import exports
from livingarena.engine.sessions.reader import Session

Format = Literal[exports.Format, "junit"]


def export(session: Session, format: Format, out: TextIO, comparison: int | None = None) -> int:
    """Writes the export, and returns the number of records in it. Only JUnit takes a `comparison`."""
    _check(format, comparison)
    if format != "junit":
        return exports.export(session, format, out)
    from livingarena.engine.report.junit import write_junit

    return write_junit(session, out, comparison)


def export_file(session: Session, format: Format, path: str | Path, comparison: int | None = None) -> int:
    """Writes an export to a file, which replaces an old file only once it is complete."""
    _check(format, comparison)
    if format != "junit":
        return exports.export_file(session, format, path)
    with exports.export_target(path) as out:
        return export(session, format, out, comparison)


def usual_format(path: str | Path) -> Format:
    """Returns the format that a file's ending suggests."""
    return "junit" if Path(path).suffix.lower() == ".xml" else exports.usual_format(path)


def _check(format: Format, comparison: int | None) -> None:
    if format not in (formats := get_args(Format)):
        raise ArenaError(f'Unknown export format "{format}".', f"The formats are {', '.join(formats)}.")
    if comparison is not None and format != "junit":
        raise ArenaError(
            f"The {format} export cannot be limited to one comparison.",
            "Export junit, or filter the answers export by its `comparison` field.",
        )
