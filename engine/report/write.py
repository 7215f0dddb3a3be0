"""Writing a session's report to a file."""

from pathlib import Path

from livingarena.engine.errors import ArenaError
from livingarena.engine.report.content import Report
from livingarena.engine.report.html import html
from livingarena.engine.report.markdown import markdown
from livingarena.engine.sessions.exports import export_target
from livingarena.engine.sessions.reader import Session

_FORMS = {".html": html, ".htm": html, ".md": markdown}


def write_report(
    session: Session,
    path: str | Path,
    against: str | Path | None = None,
    column: str | None = None,
    comparison: int | None = None,
) -> None:
    """Writes a session's report, as HTML or as Markdown by the file's ending.

    `against` is the file of an outside leaderboard to compare the ranking with, and `column` the one that
    ranks it. With a `comparison`, the report leads with that comparison, and leaves out any that came later.
    """
    if not (form := _FORMS.get(Path(path).suffix.lower())):
        raise ArenaError(
            f"The name {path} does not say which report to write.",
            "End it in .html for the full report, or in .md for the short one.",
        )
    report = Report.of(session, against=against, column=column, comparison=comparison)
    with export_target(path) as out:
        out.writelines(form(report))
