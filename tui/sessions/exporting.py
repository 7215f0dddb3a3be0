"""The flow that writes a session's report or data to a file."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from textual.content import Content

from livingarena.engine.errors import ArenaError
from livingarena.engine.report.exporting import Format, export_file
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted
from livingarena.tui.widgets.dialogs import Ask, Choose, Confirm
from livingarena.tui.widgets.page import Page
from livingarena.tui.widgets.user_input import file_path

Outside = tuple[Path, str | None]
"""The file of an outside leaderboard, and the column to rank by."""


class ExportForm(NamedTuple):
    title: str
    about: str
    ending: str
    format: Format | None = None
    """The export's format, or None for a report."""


FORMS = (
    ExportForm("Report", "one HTML file to share, which works offline", ".html"),
    ExportForm("Short report", "Markdown, for a pull request", ".md"),
    ExportForm("Rounds", "JSON Lines, with every text and vote", ".jsonl", "jsonl"),
    ExportForm("Spreadsheet", "the rounds as CSV", ".csv", "csv"),
    ExportForm("Battles", "game results for arena-rank", "-battles.csv", "battles"),
    ExportForm("Battles", "game results for evalica", "-evalica.csv", "battles-evalica"),
    ExportForm("Questions", "validated, with gold answers, for Inspect AI", "-questions.jsonl", "questions"),
    ExportForm("Answers", "every graded answer, with the judges' reasons", "-answers.jsonl", "answers"),
    ExportForm("Failures", "the answers that were not correct", "-failures.jsonl", "failures"),
    ExportForm("JUnit", "the newest result as test cases, for CI", "-junit.xml", "junit"),
)


async def export(page: Page, path: Path, outside: Outside | None = None) -> None:
    """Asks for a format and a file name, and writes the export."""
    choices = [(Content.assemble(f" {form.title:15}", (form.about, "$muted")), form) for form in FORMS]
    form = await page.ask(Choose("Export", choices))

    def check(text: str) -> None:
        if file_path(text).is_dir():
            raise ArenaError("That is a folder.", "Add the file's name.")

    text = f"The file to write. The folder is {Path.cwd()}."
    target = file_path(await page.ask(Ask(form.title, text, path.stem + form.ending, "Write", check=check)))
    if target.exists():
        await page.ask(Confirm("Replace the file?", f"{target} exists.", "Replace", danger=True))
    page.notify(await asyncio.to_thread(_write, path, form, target, outside), timeout=8)


def _write(path: Path, form: ExportForm, target: Path, outside: Outside | None) -> str:
    with Session(path) as session:
        if form.format:
            return f"Wrote {counted(export_file(session, form.format, target), 'record')} to {target}."
        from livingarena.engine.report.write import write_report

        write_report(session, target, *outside or ())
        return f"Wrote {target}."
