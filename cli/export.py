"""The export and report commands."""

from pathlib import Path
from typing import Annotated

import typer

from livingarena.cli.insights import Against, ColumnOption, check_table
from livingarena.cli.options import SessionName
from livingarena.cli.output import results, tell
from livingarena.engine.report import exporting
from livingarena.engine.sessions.library import open_session
from livingarena.engine.text import counted

ComparisonOption = Annotated[
    int | None, typer.Option("--comparison", metavar="N", help="Use this comparison, and not the newest.")
]


def export(
    session: SessionName,
    format: Annotated[
        exporting.Format | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="By default jsonl, csv for FILE.csv and junit for FILE.xml.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    comparison: ComparisonOption = None,
) -> None:
    """Write the rounds, the games, the questions, the answers or a JUnit file for other tools."""
    format = format or exporting.usual_format(output or "")
    with open_session(session) as opened:
        if output and str(output) != "-":
            written = exporting.export_file(opened, format, output, comparison)
            tell(f"Wrote {counted(written, 'record')} to {output}.")
        else:
            with results() as out:
                exporting.export(opened, format, out, comparison)


def report(
    session: SessionName,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="FILE.html, or FILE.md for the short form.")
    ],
    against: Against = None,
    column: ColumnOption = None,
    comparison: ComparisonOption = None,
) -> None:
    """Write a report to share: one HTML file that works offline, or Markdown for a pull request."""
    from livingarena.engine.report.write import write_report

    check_table(against, column)
    with open_session(session) as opened:
        write_report(opened, output, against, column, comparison)
    tell(f"Wrote {output}.")
