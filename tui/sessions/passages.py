"""The screen that shows each document's passages, and what was skipped and why."""

import asyncio
from collections.abc import Callable
from operator import attrgetter

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.passages import NO_REASON, DocumentRead, WhatWasRead
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.subject import Skipped
from livingarena.engine.text import counted
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import remedy
from livingarena.tui.widgets.footer import KeyBar
from livingarena.tui.widgets.header import TitleBar
from livingarena.tui.widgets.page import Page
from livingarena.tui.widgets.table import Column, Table

Part = Passage | Skipped


class PassageText(VerticalScroll):
    BINDING_GROUP_TITLE = "Text"
    BINDINGS = [
        bind("passages.down", "j", "Down", "Scroll down.", "scroll_down"),
        bind("passages.up", "k", "Up", "Scroll up.", "scroll_up"),
    ]


class PassagesScreen(Page):
    AUTO_FOCUS = "#documents"
    BINDING_GROUP_TITLE = "Passages"
    BINDINGS = [
        bind("passages.pane", "tab,enter", "Pane", "Go to the next pane.", "app.focus_next", show=True),
        bind("passages.next", "n", "Next", "Show the next passage.", "step(1)", show=True),
        bind("passages.previous", "p", "Previous", "Show the passage before.", "step(-1)", show=True),
        bind("passages.skipped", "s", "Skipped", "Show only what was skipped, or everything.", show=True),
        # It has priority, so that letters typed right after it go to the field and do not run commands.
        bind(
            "passages.filter", "slash", "Search", "Show only what has these words.", show=True, priority=True
        ),
        bind("passages.copy", "y", "Copy", "Copy the passage.", show=True),
    ]
    HELP = (
        "A passage is all that an asker or a judge sees of a document, so check that its values are "
        "right. A part marked ✗ may hold text that was not read. One marked – was left out on purpose."
    )

    def __init__(self, title: str, read: Callable[[], WhatWasRead]) -> None:
        super().__init__()
        self._title, self._read = title, read
        self._all: list[DocumentRead] = []
        self._only_skipped = False
        self._listed: DocumentRead | None = None
        self._documents = Table("documents", _DOCUMENT_COLUMNS, attrgetter("name"))
        self._parts: Table[Part] = Table("parts", _PART_COLUMNS, id)
        self._documents.border_title = "Documents"
        self._documents.always_marked = self._parts.always_marked = True
        self._text = Static("Reading the documents…")
        self._pane = PassageText(self._text, classes="pane")
        self._filter = Input(placeholder="Words in a passage or in a file's name", compact=True)
        self._filter.display = False

    def compose(self) -> ComposeResult:
        yield TitleBar("Passages", self._title)
        yield self._filter
        yield Container(self._documents, self._parts, self._pane, id="passages")
        yield KeyBar()

    @work
    async def on_mount(self) -> None:
        try:
            self._all = (await asyncio.to_thread(self._read)).documents
        except ArenaError as error:
            self._text.update(safe.content(f"{error.cause}\n{remedy(error)}", "$warning"))
        else:
            self._list_documents()

    def _matching(self, document: DocumentRead) -> DocumentRead:
        words = self._filter.value.casefold().split()

        def matches(part: Part) -> bool:
            text = f"{document.name} {_in_full(part)}".casefold() if words else ""
            return all(word in text for word in words)

        passages = [] if self._only_skipped else list(filter(matches, document.passages))
        return DocumentRead(document.name, passages, list(filter(matches, document.skipped)))

    def _list_documents(self) -> None:
        if not self._all:
            return
        shown = [found for found in map(self._matching, self._all) if found.passages or found.skipped]
        self._documents.fill(shown, () if shown else [Content("Nothing matches.")])
        self._documents.border_title = "Documents with skipped parts" if self._only_skipped else "Documents"
        passages = counted(sum(len(document.passages) for document in shown), "passage")
        skipped = sum(len(document.skipped) for document in shown)
        self.query_one(TitleBar).show(self._title, f"{passages}, {skipped:,} skipped")
        self._moved()

    @on(Table.Moved)
    def _moved(self) -> None:
        if not self._all:
            return
        if (document := self._documents.selected) is not self._listed:
            self._list_parts(document, 0)
        part = self._parts.selected
        title = part.source if isinstance(part, Passage) else part.name if part else ""
        self._pane.border_title = safe.line(title)
        self._text.update(safe.content(_in_full(part) if part else ""))
        self._pane.scroll_home(animate=False)
        self.refresh_bindings()

    def _list_parts(self, document: DocumentRead | None, select: int) -> None:
        self._listed = document
        parts: list[Part] = [*document.passages, *document.skipped] if document else []
        self._parts.border_title = safe.line(document.name if document else "")
        self._parts.fill(parts, select=id(parts[select]) if parts else None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("step", "copy") or self._parts.selected is not None

    def action_step(self, step: int) -> None:
        """Moves to the next or previous passage or skipped part, going on into the neighbouring document."""
        if 0 <= self._parts.cursor + step < len(self._parts.rows):
            self._parts.action_move(step)
        elif 0 <= self._documents.cursor + step < len(self._documents.rows):
            self._documents.action_move(step)
            self._list_parts(self._documents.selected, 0 if step > 0 else -1)
        self._moved()

    def action_skipped(self) -> None:
        self._only_skipped = not self._only_skipped
        self._list_documents()

    def action_copy(self) -> None:
        if part := self._parts.selected:
            self.shell.copy(_in_full(part), "the passage" if isinstance(part, Passage) else "the reason")

    def action_filter(self) -> None:
        self._filter.display = True
        self.set_focus(self._filter)

    def on_input_changed(self) -> None:
        self._list_documents()

    def on_input_submitted(self) -> None:
        self._filter.display = bool(self._filter.value)
        self._documents.focus()

    def action_back(self) -> None:
        if self._filter.display:
            self._filter.value = ""
            self.on_input_submitted()
        else:
            super().action_back()


def _in_full(part: Part) -> str:
    if isinstance(part, Passage):
        return part.text
    return f"Skipped {part.part or 'the file'}. {part.reason or NO_REASON}"


def _skipped_count(document: DocumentRead) -> Content:
    is_unread = any(skip.unread for skip in document.skipped)
    text = str(len(document.skipped) or "") if all(skip.part for skip in document.skipped) else "all"
    return Content.styled(f"✗ {text}", "$warning") if is_unread else Content.styled(text, "$muted")


def _number(part: Part) -> Content:
    if isinstance(part, Passage):
        return Content.styled(str(part.number), "$muted")
    return Content.styled("✗", "$warning") if part.unread else Content.styled("–", "$muted")


def _where(part: Part) -> Content:
    if isinstance(part, Passage):
        return safe.line(part.place)
    return safe.line(f"Skipped {part.part or 'the file'}", "$warning" if part.unread else "$muted")


_DOCUMENT_COLUMNS: list[Column[DocumentRead]] = [
    Column("File", attrgetter("name"), left=True, grow=1),
    Column("Passages", lambda document: f"{len(document.passages):,}"),
    Column("Skipped", _skipped_count),
]
_PART_COLUMNS: list[Column[Part]] = [
    Column("#", _number),
    Column("Place", _where, left=True, width=12, grow=1),
]
