"""The kinds of document, and the one path from a file's bytes to its passages."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from livingarena.engine.subjects.documents.blocks import Content, Omission, refusal
from livingarena.engine.subjects.documents.cutting import Cut, cut
from livingarena.engine.text import counted

KINDS = "Markdown, MDX, reStructuredText, text, HTML, PDF, DOCX, PPTX, XLSX or CSV"
MAX_CHARACTERS = 200_000_000
"""The most characters in all the documents together, which is about 60,000 pages."""
_READERS = {
    ".md": ("markdown", "read_markdown"),
    ".markdown": ("markdown", "read_markdown"),
    ".mdx": ("markdown", "read_mdx"),
    ".rst": ("rst", "read_rst"),
    ".txt": ("plain", "read_plain"),
    ".html": ("web", "read_html"),
    ".htm": ("web", "read_html"),
    ".pdf": ("pdf", "read_pdf"),
    ".docx": ("office", "read_docx"),
    ".pptx": ("office", "read_pptx"),
    ".xlsx": ("office", "read_xlsx"),
    ".csv": ("office", "read_csv"),
}
"""The module and function for each ending. A module is imported when a file first needs it."""
ENDINGS = tuple(_READERS)
NEED_EXTRA = frozenset(ending for ending, (module, _) in _READERS.items() if module in ("pdf", "office"))
"""The file endings that can be read only if the optional "documents" extra is installed."""
_ENCODED = re.compile(r"data:[\w/+.-]{1,60};base64,[\w+/=]*|(?<![\w+/])(?:[A-Za-z0-9+/]{60,}+={0,2}\n?)+")
_MOST_OMISSIONS = 5
"""The most parts of one document that are listed for the same reason."""


class Reading(NamedTuple):
    """The passages and omissions of one file. They depend only on the file's bytes and ending."""

    cuts: list[Cut]
    omissions: list[Omission]

    @classmethod
    def from_lists(cls, cuts: list[list[str]], omissions: list[list[Any]]) -> "Reading":
        """Restores a reading that was written as JSON."""
        return cls([Cut(*row) for row in cuts], [Omission(*row) for row in omissions])


def read_bytes(data: bytes, ending: str) -> Reading:
    """Reads a file's bytes with the reader for its ending, and cuts the text into passages."""
    module, function = _READERS[ending]
    reader: Callable[[bytes], Content] = getattr(import_module(f"{__package__}.{module}"), function)
    content = reader(data)
    _leave_out_encoded_data(content)
    _trim_title(content)
    cuts, room = [], 20_000_000 + 50 * len(data)
    for passage in cut(content):
        cuts.append(passage)
        if (room := room - len(passage.text)) < 0:
            raise refusal("grows to far more text than a file of its size holds", "Split it, or move it out.")
    omissions = _shortened(content.omissions)
    if not cuts and all(omission.part for omission in omissions):
        omissions.append(Omission("It has no text to ask about."))
    return Reading(cuts, omissions)


def _leave_out_encoded_data(content: Content) -> None:
    def shown(found: re.Match[str]) -> str:
        text = found[0]
        is_mixed = all(re.search(kind, text) for kind in ("[A-Z]", "[a-z]", r"\d"))
        if not text.startswith("data:") and (len(text) < 200 or not is_mixed):
            return text
        content.omissions.append(
            Omission("It is an embedded picture or other encoded data.", f"“{text[:30]}…”")
        )
        return "…"

    for index, block in enumerate(content.blocks):
        if "base64," in block.text or max(map(len, block.text.split()), default=0) >= 60:
            content.blocks[index] = block._replace(text=_ENCODED.sub(shown, block.text))


def _trim_title(content: Content) -> None:
    """Removes the first heading from a title that repeats it, as "Refunds - Acme Help" repeats "Refunds"."""
    first = next((block.text for block in content.blocks if block.level), "")
    title = " ".join(content.title.split())
    if first and (site := re.fullmatch(rf"{re.escape(first)} [-–—|·] (.+)", title)):
        tops = [block for block in content.blocks if block.level == 1]
        content.title = site[1] if len(tops) == 1 else title


def _shortened(omissions: list[Omission]) -> list[Omission]:
    by_reason: dict[str, list[Omission]] = {}
    for omission in dict.fromkeys(omissions):
        by_reason.setdefault(omission.reason, []).append(omission)
    shortened = []
    for same in by_reason.values():
        shortened += same[:_MOST_OMISSIONS]
        if more := same[_MOST_OMISSIONS:]:
            shortened.append(more[0]._replace(part=counted(len(more), "more part")))
    return shortened
