"""The text of one document, in sections that each have a page or a heading."""

import re
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from copy import copy
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from livingarena.engine.errors import ArenaError
from livingarena.engine.text import one_line, read_text

if TYPE_CHECKING:
    from bs4 import Tag
    from markdown_it import MarkdownIt

MAX_CHARACTERS = 200_000_000
"""In all the documents together, which is about 60,000 pages."""
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=\w[\w-]*:).*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_NOT_CONTENT = ["head", "script", "style", "nav", "footer", "noscript", "template", "svg"]
_MARKUP = ["a", "img", "b", "strong", "i", "em", "code"]
"""Left out of the text, since an asker would drop it from a quote."""
_OLE = b"\xd0\xcf\x11\xe0"
"""How a Word file begins if it has a password, or is in the old format."""
_AGAIN = "Save or export it again, or move it out of the documents."
_PDFIUM = threading.Lock()
"""PDFium may be used by one thread at a time."""


class Section(NamedTuple):
    text: str
    place: str = ""
    """Empty where there is only a line number to go by."""
    heading: str = ""
    line: int = 1


def _text(path: Path) -> Iterator[Section]:
    yield Section(read_text(path, MAX_CHARACTERS))


def _markdown(path: Path) -> Iterator[Section]:
    text = read_text(path, MAX_CHARACTERS)
    return _by_heading(_FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text))


def _html(path: Path) -> Iterator[Section]:
    return _from_html(path.read_bytes())


def _docx(path: Path) -> Iterator[Section]:
    import mammoth

    with path.open("rb") as file:
        if file.read(len(_OLE)) == _OLE:
            raise ArenaError(
                f"{path} is locked, or in Word's old format.", "Save it as .docx with no password."
            )
        try:
            with zipfile.ZipFile(file) as parts:
                size = sum(each.file_size for each in parts.infolist() if each.filename.endswith(".xml"))
            if size > MAX_CHARACTERS:
                raise ArenaError(f"{path} unpacks to over {MAX_CHARACTERS:,} bytes.", "Split it.")
            html = mammoth.convert_to_html(file, convert_image=lambda _: []).value
        except ArenaError:
            raise
        # It has no error of its own, and passes on whatever its parsers raise.
        except Exception as error:
            raise ArenaError(f"{path} is damaged ({one_line(str(error), 80)}).", _AGAIN) from None
    return _from_html(html)


def _pdf(path: Path) -> Iterator[Section]:
    import pypdfium2

    try:
        with _PDFIUM, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as document:
            pages = []
            for page in document:
                with closing(page), closing(page.get_textpage()) as text:
                    pages.append(text.get_text_range())
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise ArenaError(f"{path} is locked.", "Save a copy with no password.") from None
        raise ArenaError(f"{path} is damaged, or is no PDF.", _AGAIN) from None
    if not any(page.strip() for page in pages):
        raise ArenaError(f"{path} has no text, as with a scan.", "Run it through OCR, or move it out.")
    for number, page in enumerate(pages, 1):
        # U+FFFE stands for a hyphen at the end of a line.
        yield Section(page.replace("\ufffe", "").replace("\r\n", "\n"), f"page {number}")


def _from_html(html: str | bytes) -> Iterator[Section]:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "lxml")
    for each in (*page(_NOT_CONTENT), *page(hidden=True)):
        each.extract()
    for each in page(["sup", "summary", "table"]):
        if each.name == "sup":
            each.insert(0, "^")
        elif each.name == "summary":
            each.name = "p"
        else:
            _fill_row_spans(each)
    converter = MarkdownConverter(
        strip=_MARKUP,
        heading_style="atx",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    # The lines of the converted text are not those of the file.
    return (
        each._replace(place=each.place or "its start") for each in _by_heading(converter.convert_soup(page))
    )


def _fill_row_spans(table: "Tag") -> None:
    """A cell that spans rows is repeated in each, or its neighbours would slip into the wrong columns."""
    rows = [row for row in table("tr") if row.find_parent("table") is table]
    for row, below in pairwise(rows):
        column = 0
        for cell in row(["td", "th"], recursive=False):
            if (span := _span(cell, "rowspan")) > 1:
                again, cells = copy(cell), below(["td", "th"], recursive=False)
                again["rowspan"] = str(span - 1)
                starts = accumulate((_span(each, "colspan") for each in cells), initial=0)
                after = next((each for each, at in zip(cells, starts, strict=False) if at >= column), None)
                (after.insert_before if after else below.append)(again)
            column += _span(cell, "colspan")


def _span(cell: "Tag", name: str) -> int:
    written = str(cell.get(name, "")).strip()
    return int(written) if re.fullmatch("[0-9]{1,4}", written) else 1


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join"])


def _by_heading(text: str) -> Iterator[Section]:
    tokens, lines = _parser().parse(text), text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    titles: dict[str, str] = {}
    start, place, title = 0, "", ""
    for token, inline in pairwise(tokens):
        if token.type == "heading_open" and token.map:
            yield Section("\n".join(lines[start : token.map[0]]), place, title, start + 1)
            start, title = token.map[1], one_line(inline.content, 200)
            titles = {tag: each for tag, each in titles.items() if tag < token.tag} | {token.tag: title}
            place = " › ".join(one_line(each, 60) for each in [*titles.values()][-2:] if each)
    yield Section("\n".join(lines[start:]), place, title, start + 1)


READERS: dict[str, Callable[[Path], Iterator[Section]]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _text,
    ".html": _html,
    ".htm": _html,
    ".pdf": _pdf,
    ".docx": _docx,
}
