"""Reads Word, PowerPoint and Excel files, by writing as HTML the tree that anydoc parses.

Only `anydoc.to_document` is called, which works on this machine. The library's other functions have an option
that uploads a file for OCR.
"""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from html import escape
from typing import Literal

import anydoc
from lxml import etree

from livingarena.engine.errors import ArenaError
from livingarena.engine.subjects.documents.blocks import Content, Omission, numbered, refusal
from livingarena.engine.subjects.documents.furniture import HIDDEN
from livingarena.engine.subjects.documents.office_xml import (
    HIDDEN_SLIDE_START,
    SLIDE_START,
    TITLE_START,
    Package,
    prepared,
)
from livingarena.engine.subjects.documents.web import read_markup
from livingarena.engine.table_files.reading import decoded_table
from livingarena.engine.text import one_line

_OLE = b"\xd0\xcf\x11\xe0"
"""The first bytes of an Office file that has a password, or is in the old binary format."""
_LIST_TYPES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_DEFAULT_TITLE = re.compile(r"(?:PowerPoint Presentation|Word Document|Presentation|Slide|Title) ?\d*")
_DEFAULT_SHEET = re.compile(r"(?:Sheet|Tabelle|Feuil|Hoja) ?\d+")


def read_office(data: bytes, kind: Literal["docx", "pptx", "xlsx", "csv"]) -> Content:
    if data.startswith(_OLE):
        raise refusal("is locked, or in an old Office format", f"Save it as .{kind} with no password.")
    try:
        package = Package(data, "", []) if kind == "csv" else prepared(data)
        # The library takes a presentation with no slides for a damaged one.
        if kind == "pptx" and b"ppt/presentation.xml" in package.data and b"ppt/slides/" not in package.data:
            return Content()
        document = anydoc.to_document(package.data, kind)
    except anydoc.ResourceLimitError:
        raise refusal("is too large to read once it is unpacked", "Split it.") from None
    # The zipfile module raises the last four for a damaged or unusual archive.
    except (
        anydoc.ConvertError,
        etree.XMLSyntaxError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ValueError,
    ) as error:
        raise refusal(f"is damaged ({one_line(str(error), 80)})") from None
    writer = _HtmlWriter(document)
    parts = list(writer.blocks(document.blocks))
    title = writer.title or ("" if _DEFAULT_TITLE.fullmatch(package.title) else package.title)
    hidden: list[Omission] = []
    if kind == "pptx":
        title = next((_plain(part) for part in parts[1:2] if part.startswith("<h")), title)
        parts = list(_slides(parts, hidden))
    if (
        package.only_sheet
        and not _DEFAULT_SHEET.fullmatch(package.only_sheet)
        and not "".join(parts[:1]).startswith("<h")
    ):
        parts.insert(0, f"<h2>{escape(package.only_sheet)}</h2>")
    content = read_markup("".join([*parts, *writer.notes()]), title)
    content.omissions += package.omissions + hidden
    return content


read_docx = partial(read_office, kind="docx")
read_pptx = partial(read_office, kind="pptx")
read_xlsx = partial(read_office, kind="xlsx")


def read_csv(data: bytes) -> Content:
    try:
        text, _ = decoded_table(data, None)
    except ArenaError:
        raise refusal("is not text") from None
    return read_office(text.encode(), "csv")


def _plain(markup: str) -> str:
    return " ".join(block.text for block in read_markup(markup).blocks)


def _slides(parts: list[str], omissions: list[Omission]) -> Iterator[str]:
    """Puts each slide under its own title, even an empty one, and leaves out the hidden slides."""
    slides: list[list[str]] = []
    for part in parts:
        if not slides or part in (f"<p>{SLIDE_START}</p>", f"<p>{HIDDEN_SLIDE_START}</p>"):
            slides.append([])
        slides[-1].append(part)
    hidden, empty = [], []
    for number, (start, *body) in enumerate(slides, 1):
        titles = [part for part in body if part.startswith("<h")]
        text = "".join(part for part in body if not part.startswith("<h"))
        if HIDDEN_SLIDE_START in start:
            hidden.append(number)
            continue
        if not re.search(r">[^<\w]*\w", text):
            empty.append(number)
        yield f'<div data-place="slide {number}">{"".join(titles) or "<h2></h2>"}{text}</div>'
    if hidden:
        omissions.append(Omission(HIDDEN, numbered("slide", hidden)))
    if empty:
        omissions.append(
            Omission("It has no text but a title, and pictures are not read.", numbered("slide", empty))
        )


class _HtmlWriter:
    def __init__(self, document: anydoc.Document) -> None:
        self._notes = document.notes
        self._note_numbers = {note.id: number for number, note in enumerate(self._notes)}
        self.title = ""

    def notes(self) -> Iterator[str]:
        for number, note in enumerate(self._notes):
            yield f'<div id="fn{number}">{"".join(self.blocks(note.blocks))}</div>'

    def blocks(self, blocks: Iterable[anydoc.Block]) -> Iterator[str]:
        for block in blocks:
            match block.kind:
                case "heading" | "paragraph":
                    text = "".join(self._inlines(block.content or ()))
                    is_title, text = TITLE_START in text, text.replace(TITLE_START, "")
                    tag = f"h{block.level}" if block.level else "h1" if is_title else "p"
                    if is_title and not self.title:
                        self.title = _plain(text)
                    if block.level == 2 and _DEFAULT_SHEET.fullmatch(text):
                        text = ""
                    yield f"<{tag}>{text}</{tag}>"
                case "list" if block.list:
                    yield self._list(block.list)
                case "table" if block.table:
                    yield self._table(block.table)
                case "block_quote":
                    yield f"<blockquote>{''.join(self.blocks(block.blocks or ()))}</blockquote>"
                case "code_block" | "math":
                    yield f"<pre>{escape(block.text or '')}</pre>"

    def _inlines(self, inlines: Iterable[anydoc.Inline]) -> Iterator[str]:
        for inline in inlines:
            match inline.kind:
                case "text":
                    text = escape(inline.text or "", quote=False)
                    yield f"<s>{text}</s>" if inline.style and inline.style.strike else text
                case "math":
                    yield f"${escape(inline.text or '')}$"
                case "link":
                    yield from self._inlines(inline.content or ())
                case "image":
                    yield f'<img alt="{escape(inline.alt or "")}">'
                case "note_ref" if inline.note_id in self._note_numbers:
                    yield f'<a href="#fn{self._note_numbers[inline.note_id]}"></a>'
                case "line_break":
                    yield "<br>"
                case "checkbox":
                    yield "[x] " if inline.checked else "[ ] "

    def _list(self, items: anydoc.List) -> str:
        tag = "ul" if items.marker == "bullet" else "ol"
        inside = "".join(
            f'<li data-marker="{escape(item.marker_label or "")}">{"".join(self.blocks(item.blocks))}</li>'
            for item in items.items
        )
        return f'<{tag} start="{items.start}" type="{_LIST_TYPES.get(items.marker, "1")}">{inside}</{tag}>'

    def _table(self, table: anydoc.Table) -> str:
        rows, header_rows = [], table.header_rows
        for number, row in enumerate(table.grid):
            tag = "th" if number < header_rows else "td"
            cells = (self._cell(tag, cell) for slot in row if (cell := slot.cell))
            rows.append(f"<tr>{''.join(cells)}</tr>")
        role = ' role="presentation"' if table.kind == "layout" else ""
        return f"<table{role}>{''.join(rows)}</table>"

    def _cell(self, tag: str, cell: anydoc.Cell) -> str:
        inside = list(self.blocks(cell.blocks))
        # A cell with no element inside is read several times faster, which a large sheet needs.
        text = inside[0].removeprefix("<p>").removesuffix("</p>") if len(inside) == 1 else "".join(inside)
        is_merged = cell.row_span > 1 or cell.col_span > 1
        spans = f' rowspan="{cell.row_span}" colspan="{cell.col_span}"' if is_merged else ""
        return f"<{tag}{spans}>{text}</{tag}>"
