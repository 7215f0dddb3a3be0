"""The flow that asks for the user's documents."""

import asyncio

from livingarena.engine.config.subject import SubjectSettings, read_subject
from livingarena.engine.errors import ArenaError
from livingarena.tui.widgets.dialogs import Ask, remedy
from livingarena.tui.widgets.page import Page
from livingarena.tui.widgets.user_input import PathSuggester, file_path

_ABOUT = "A folder, or one file, of Markdown, text, HTML, PDF or DOCX. The right arrow completes the path."


async def ask_for_documents(page: Page, typed: str = "", optional: bool = False) -> str:
    """Their path, once they have been read. It is empty if they are `optional` and none is wanted."""

    def check(text: str) -> None:
        if (text or not optional) and not file_path(text).exists():
            raise ArenaError(f"There is nothing at {file_path(text)}.", "Correct the path.")

    about = f"{_ABOUT} Leave it empty for none." if optional else _ABOUT
    while True:
        paths = PathSuggester(".md", ".txt", ".html", ".pdf", ".docx")
        if not (
            typed := await page.ask(Ask("Your documents", about, typed, "Read", check=check, suggester=paths))
        ):
            return ""
        page.notify("Reading the documents…", timeout=2)
        try:
            await asyncio.to_thread(read_subject, SubjectSettings(documents=(str(file_path(typed)),)))
            return str(file_path(typed))
        except ArenaError as error:
            about = f"{error.cause} {remedy(error)}"
