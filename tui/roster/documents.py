"""The flow that asks for the user's documents, and the way to see their passages."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from livingarena.engine.config.subject import SubjectSettings
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.passages import read_settings
from livingarena.engine.subjects.documents.formats import ENDINGS, KINDS
from livingarena.tui.shell.interface import Shell
from livingarena.tui.widgets.dialogs import Ask, remedy
from livingarena.tui.widgets.page import Page
from livingarena.tui.widgets.user_input import PathSuggester, file_path

_ABOUT = f"A folder, or one file, of {KINDS}. The right arrow completes the path."


def show_passages(shell: Shell, documents: Sequence[str]) -> None:
    """Opens the passages into which the documents would be split."""
    settings = SubjectSettings(documents=tuple(documents))
    shell.open_passages(", ".join(Path(path).name for path in documents), partial(read_settings, settings))


async def ask_for_documents(page: Page, typed: str = "", optional: bool = False) -> str:
    """Asks for the path of the user's documents until they can be read, and returns that path.

    It returns an empty string if the documents are `optional` and the user gives none.
    """

    def check(text: str) -> None:
        if (text or not optional) and not file_path(text).exists():
            raise ArenaError(f"There is nothing at {file_path(text)}.", "Correct the path.")

    about = f"{_ABOUT} Leave it empty for none." if optional else _ABOUT
    while True:
        paths = PathSuggester(*ENDINGS)
        if not (
            typed := await page.ask(Ask("Your documents", about, typed, "Read", check=check, suggester=paths))
        ):
            return ""
        page.notify("Reading the documents…", timeout=2)
        try:
            read = await asyncio.to_thread(read_settings, SubjectSettings(documents=(str(file_path(typed)),)))
            page.notify(f"{read.summary} On the roster, p shows the passages.", timeout=8)
            return str(file_path(typed))
        except ArenaError as error:
            about = f"{error.cause} {remedy(error)}"
