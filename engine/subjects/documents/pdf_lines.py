"""Gets the printed lines of a PDF's page from PDFium, each with its position and the size of its letters."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from livingarena.engine.subjects.documents.blocks import raised
from livingarena.engine.text import storable

BROKEN = "\ufffe"
"""The character that PDFium gives for a hyphen at the end of a line."""
_LINE = re.compile(f"[^\\s{BROKEN}][^\r\n{BROKEN}]*{BROKEN}?")
_MAY_BE_RAISED = re.compile(r"[\d*†‡]|(?<=\d)[-−–+(a-z]|[-−–+](?=\d)")
_ALEF_THEN_LAM = re.compile("[اأإآ]ل")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_LITTLE_TEXT = 500
"""The most characters on a page that is checked for being a scan."""


class Line(NamedTuple):
    text: str
    page: int
    x: float
    y: float
    """The height of the line's baseline above the foot of the page, in points."""
    size: float
    """The size of the line's larger letters, in points."""
    least_size: float


class Page(NamedTuple):
    lines: list[Line]
    height: float
    is_picture: bool
    """Whether pictures cover most of the page, and it has little text."""
    is_blank: bool
    """Whether nothing at all is drawn on the page."""


def read_page(page: Any, number: int) -> Page:
    with closing(page.get_textpage()) as text:
        lines = list(_Characters(text).lines(number))
    size = sum(len(line.text) for line in lines)
    is_picture = size < _LITTLE_TEXT and _picture_share(page) > 0.7
    return Page(lines, page.get_height(), is_picture, not pdfium.FPDFPage_CountObjects(page))


def _picture_share(page: Any) -> float:
    area = 0.0
    for picture in page.get_objects(filter=[pdfium.FPDF_PAGEOBJ_IMAGE], max_depth=3):
        left, bottom, right, top = picture.get_bounds()
        area += (right - left) * (top - bottom)
    return float(area / max(page.get_width() * page.get_height(), 1))


class _Characters:
    """The text of one page, in which the position and size of any character can be looked up."""

    def __init__(self, page: Any) -> None:
        self._page = page.raw
        # PDFium counts in UTF-16, so a character outside its first plane must take two places.
        self._text: str = _ASTRAL.sub(_surrogates, page.get_text_range(errors="surrogatepass"))
        self._is_aligned = len(self._text) == page.count_chars()
        self._x, self._y, self._matrix = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX()

    def _index(self, at: int) -> int:
        return at if self._is_aligned else int(pdfium.FPDFText_GetCharIndexFromTextIndex(self._page, at))

    def _origin(self, at: int) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(self._page, self._index(at), self._x, self._y)
        return self._x.value, self._y.value

    def _size(self, at: int) -> float:
        # Many programs set every font at size 1, and scale the text instead.
        index = self._index(at)
        pdfium.FPDFText_GetMatrix(self._page, index, self._matrix)
        size = pdfium.FPDFText_GetFontSize(self._page, index) * math.hypot(self._matrix.c, self._matrix.d)
        return round(abs(float(size)), 1)

    def lines(self, page: int) -> Iterator[Line]:
        last: Line | None = None
        last_end = 0
        for found in _LINE.finditer(self._text):
            start, end = found.start(), found.start() + len(found[0].rstrip())
            middle = (start + end) // 2
            while self._text[middle].isspace():
                middle -= 1
            first_size, middle_size = self._size(start), self._size(middle)
            x, y = self._origin(start)
            if middle_size > first_size:
                y = self._origin(middle)[1]
            size = max(first_size, middle_size)
            line = Line(self._written(start, end), page, x, y, size, min(first_size, middle_size))
            # PDFium starts a new line after a superscript, and sometimes before one.
            if last and abs(last.y - y) < 0.6 * last.size and x > last.x and not last.text.endswith(BROKEN):
                if end - start < 5 and self._is_raised(start, last_end - 1):
                    text = raised(line.text)
                else:
                    is_attached = line.text[0] in ".,;:)" and self._text[start - 1] == "\n"
                    text = line.text if is_attached else f" {line.text}"
                last = last._replace(text=last.text + text, least_size=min(last.least_size, size))
            else:
                if last:
                    yield last
                last = line
            last_end = end
        if last:
            yield last

    def _written(self, start: int, end: int) -> str:
        """A line's text, with its superscripts marked and its Arabic ligatures in reading order."""
        pieces, done = [], start
        for found in _MAY_BE_RAISED.finditer(self._text, start + 1, end):
            at = found.start()
            base = at - 2 if self._text[at - 1] == " " else at - 1
            if at < done or not self._is_raised(at, base):
                continue
            stop, height = at + 1, self._origin(at)[1]
            while stop < end and self._text[stop] != " " and abs(self._origin(stop)[1] - height) < 0.5:
                stop += 1
            gap = " " if self._text[stop : stop + 1].isdigit() else ""
            pieces += [self._in_order(done, base + 1), raised(self._text[at:stop]), gap]
            done = stop
        return storable("".join([*pieces, self._in_order(done, end)]))

    def _is_raised(self, at: int, base: int) -> bool:
        rise = self._origin(at)[1] - self._origin(base)[1]
        if rise < 1 or self._text[base].isspace():
            return False
        size = self._size(base)
        return 0.15 * size < rise < 0.8 * size and self._size(at) < 0.92 * size

    def _in_order(self, start: int, end: int) -> str:
        # Lam and alef are drawn as one glyph, whose two letters PDFium reverses with the rest of the line.
        def swapped(pair: re.Match[str]) -> str:
            at = start + pair.start()
            return pair[0][::-1] if self._origin(at) == self._origin(at + 1) else pair[0]

        text = self._text[start:end]
        return text if text.isascii() else _ALEF_THEN_LAM.sub(swapped, text)


def _surrogates(character: re.Match[str]) -> str:
    high, low = divmod(ord(character[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
