"""Reads the cells of an Excel workbook as text, in the form in which Excel shows them."""

import io
import re
import zipfile
import zlib
from typing import TYPE_CHECKING, NamedTuple

from livingarena.engine.errors import ArenaError
from livingarena.engine.extras import require
from livingarena.engine.tables import TableRow
from livingarena.engine.text import megabytes, one_line

if TYPE_CHECKING:
    from anydoc import Block, CellSlot, Inline

MAX_UNPACKED_BYTES = 200_000_000
# Placeholders made of Unicode noncharacters, which no real text holds.
_LINE_BREAK, _CORNER = "\ufdd0", "\ufdd1"
_TEXT = re.compile(rb"(<(?:\w+:)?[tv](?: [^<>]*)?(?<!/)>)([^<]+)")
_NEW_LINE = re.compile(rb"(?:_x000D_|&#13;|&#xD;|\r)*(?:\n|&#10;|&#xA;|_x000A_)", re.IGNORECASE)
_HIDDEN = re.compile(rb'(<(?:\w+:)?(?:row|col) [^<>]*?)\bhidden="(?:1|true)"')
_FIRST_ROW = re.compile(rb'<sheetData>(?=\s*<row r=")')
_CORNER_ROW = f'<sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>{_CORNER}</t></is></c></row>'.encode()


class Workbook(NamedTuple):
    sheets: dict[str, list[TableRow]]
    """The non-empty rows of each visible sheet, by its name. A workbook's only sheet has an empty name."""
    has_pictures: bool


def read_workbook(data: bytes) -> Workbook:
    require("documents", "Reading an Excel workbook")
    import anydoc

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            has_pictures = any(name.startswith("xl/media/") for name in archive.namelist())
            document = anydoc.to_document(_prepared(archive), "xlsx")
    except anydoc.ResourceLimitError as error:
        raise ArenaError(
            f"The workbook is too large to read ({one_line(str(error))}).", "Save it as CSV."
        ) from None
    except (anydoc.ConvertError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise ArenaError(
            "The file is damaged, has a password, or is not an XLSX workbook.",
            "Save it again as XLSX or as CSV.",
        ) from None
    sheets, name = {}, ""
    for block in document.blocks:
        if block.table:
            sheets[name] = _rows(block.table.grid)
        elif block.kind == "heading":
            name = _text(block.content)
    return Workbook(sheets, has_pictures)


def _prepared(archive: zipfile.ZipFile) -> bytes:
    """Returns a copy of the workbook, changed so that anydoc gives the rows that Excel would save as CSV.

    Otherwise anydoc skips hidden and filtered rows and columns, turns a line break in a cell into a space,
    and starts at the first row in use, so that row numbers differ from those that the user sees.
    """
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        limit = megabytes(MAX_UNPACKED_BYTES)
        raise ArenaError(f"Unpacked, the workbook is over the limit of {limit}.", "Save it as CSV.")
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as prepared:
        for name in dict.fromkeys(archive.namelist()):
            xml = archive.read(name)
            if name.startswith("xl/worksheets/") or name.endswith("sharedStrings.xml"):
                xml = _FIRST_ROW.sub(_CORNER_ROW, _HIDDEN.sub(rb"\1", _TEXT.sub(_with_marked_breaks, xml)))
            prepared.writestr(name, xml)
    return out.getvalue()


def _with_marked_breaks(element: re.Match[bytes]) -> bytes:
    return element[1] + _NEW_LINE.sub(_LINE_BREAK.encode(), element[2])


def _rows(grid: "list[list[CellSlot]]") -> list[TableRow]:
    """Converts a sheet's grid to its non-empty rows. A cell merged down a column is copied into each row."""
    texts: list[list[str]] = []
    for slots in grid:
        cells = []
        for column, slot in enumerate(slots):
            if cell := slot.cell:
                cells.append(_cell_text(cell.blocks))
            else:
                cells.append(texts[slot.origin_row or 0][column] if slot.origin_col == column else "")
        texts.append(cells)
    return [TableRow(number, cells) for number, cells in enumerate(texts, 1) if any(cells)]


def _cell_text(blocks: "list[Block]") -> str:
    text = "\n".join(_text(block.content) for block in blocks)
    return text.replace(_LINE_BREAK, "\n").replace(_CORNER, "").strip()


def _text(inlines: "list[Inline] | None") -> str:
    return "".join(inline.text or _text(inline.content) for inline in inlines or ())
