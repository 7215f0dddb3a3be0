"""The export and report commands."""

from pathlib import Path
from typing import Annotated

import typer

from livingarena.cli.insights import Against, ColumnOption, check_table
from livingarena.cli.options import SessionName
from livingarena.cli.output import results, tell
from livingarena.engine.sessions import exports
from livingarena.engine.sessions.library import open_session
from livingarena.engine.text import counted


def export(
    session: SessionName,
    format: Annotated[
        exports.Format | None,
        typer.Option("--format", case_sensitive=False, help="By default jsonl, or csv for a FILE.csv."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Instead of standard output.")
    ] = None,
) -> None:
    """Write the rounds, the games, the questions or the answers for other tools."""
    format = format or exports.usual_format(output or "")
    with open_session(session) as opened:
        if output and str(output) != "-":
            tell(f"Wrote {counted(exports.export_file(opened, format, output), 'record')} to {output}.")
        else:
            with results() as out:
                exports.export(opened, format, out)


def report(
    session: SessionName,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="FILE.html, or FILE.md for the short form.")
    ],
    against: Against = None,
    column: ColumnOption = None,
) -> None:
    """Write a report to share: one HTML file that works offline, or Markdown for a pull request."""
    from livingarena.engine.report.write import write_report

    check_table(against, column)
    with open_session(session) as opened:
        write_report(opened, output, against, column)
    tell(f"Wrote {output}.")
