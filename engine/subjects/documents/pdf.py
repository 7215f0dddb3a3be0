"""Reads a PDF: works out its title, headings and paragraphs from its bookmarks and its printed lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import accumulate, groupby, pairwise
from statistics import median_low
from typing import Any, NamedTuple

import pypdfium2

from livingarena.engine.subjects.documents.blocks import Block, Content, Omission, numbered, refusal
from livingarena.engine.subjects.documents.contents import CONTENTS, contents_lines
from livingarena.engine.subjects.documents.pdf_lines import BROKEN, Line, Page, read_page
from livingarena.engine.subjects.documents.pdf_margins import attach_footnotes, remove_running_lines
from livingarena.engine.subjects.documents.sentences import ends_sentence

_SCAN = "It has no text, as with a scan, or only a stamp. Run it through OCR."
_EMPTY = "It is empty."
_MOST_ON_A_SCAN = 100
"""The most characters on a scanned page, apart from a stamp that other pages have too."""
_LARGER = 1.15
"""The smallest ratio of a heading's font size to the body's."""
_MOST_HEADING_LINES = 3
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w*){BROKEN}\n?(\w*)")
_NUMBERING = re.compile(
    r"^(?:(?:chapter|appendix|part|section) )?(?:[\d.]+|[A-Z](?:\.[\d.]*)?|[IVX]+\.?):? ", re.IGNORECASE
)
_MADE_UP_TITLE = re.compile(r"untitled|^microsoft |\.\w{2,4}$|^\S*$|presentation$", re.IGNORECASE)


class _Bookmark(NamedTuple):
    title: str
    level: int
    page: int


class _Heading(NamedTuple):
    text: str
    level: int
    lines: int
    """The number of printed lines that the heading takes."""


def read_pdf(data: bytes) -> Content:
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            pages = []
            for number, page in enumerate(document, 1):
                with closing(page):
                    pages.append(read_page(page, number))
            bookmarks, title = list(_bookmarks(document)), document.get_metadata_value("Title")
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise refusal("is locked", "Save a copy with no password.") from None
        raise refusal("is damaged, or is no PDF") from None
    content = Content()
    _leave_out_scans(pages, content)
    sizes = Counter[float]()
    for page in pages:
        for line in page.lines:
            sizes[line.size] += len(line.text)
    if not sizes:
        return content
    body_size = sizes.most_common(1)[0][0]
    printed_title = _printed_title(pages[0], body_size)
    content.title = printed_title or ("" if _MADE_UP_TITLE.search(title) else title)
    remove_running_lines(pages, body_size, content)
    for page in pages:
        attach_footnotes(page, body_size, content)
    lines = [line for page in pages for line in page.lines]
    if listed := contents_lines([line.text for line in lines], len(pages)):
        content.omissions.append(
            Omission(CONTENTS, numbered("page", [lines[index].page for index in listed]))
        )
        lines = [line for index, line in enumerate(lines) if index not in listed]
    join_words = _word_joiner(lines)
    headings = _headings_by_size(lines, body_size)
    if marked := _headings_by_bookmark(lines, bookmarks):
        headings = _merged(marked, headings, lines)
    content.blocks = list(_blocks(lines, headings, pages, join_words))
    content.notes = [join_words(note) for note in content.notes]
    return content


def _bookmarks(document: Any) -> Iterator[_Bookmark]:
    for bookmark in document.get_toc():
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            yield _Bookmark(bookmark.get_title(), bookmark.level + 1, index + 1)


def _leave_out_scans(pages: Sequence[Page], content: Content) -> None:
    """Empties the pages that are pictures with no text of their own, and lists every page without text."""
    stamps = Counter(
        re.sub(r"\d+", "", line.text) for page in pages if page.is_picture for line in page.lines
    )
    numbers: dict[str, list[int]] = {}
    for number, page in enumerate(pages, 1):
        if page.is_picture and not _has_own_text(page, stamps):
            page.lines.clear()
        if not page.lines:
            numbers.setdefault(_EMPTY if page.is_blank else _SCAN, []).append(number)
    if not any(page.lines for page in pages):
        content.omissions.append(Omission(_SCAN, unread=True))
        return
    for reason, own_numbers in numbers.items():
        content.omissions.append(Omission(reason, numbered("page", own_numbers), unread=reason == _SCAN))


def _has_own_text(page: Page, stamps: Counter[str]) -> bool:
    """Whether a page that is a picture has text of its own, as a slide or a scan with OCR does.

    A line that recurs three or more times, as counted in `stamps`, is not the page's own.
    """
    text = " ".join(line.text for line in page.lines if stamps[re.sub(r"\d+", "", line.text)] < 3)
    is_sentence = ends_sentence(text) and len(text.split()) > 5 and "scan" not in text.lower()
    return is_sentence or len(text) >= _MOST_ON_A_SCAN


def _printed_title(page: Page, body_size: float) -> str:
    """The largest text on the first page, if it stands out."""
    worded = [line for line in page.lines if re.search(r"[^\W\d]{2}", line.text)]
    largest = max((line.least_size for line in worded), default=0)
    lines = [line.text for line in worded if line.least_size == largest]
    runs = [at for at, line in enumerate(worded) if line.least_size == largest]
    is_one_run = runs and runs[-1] - runs[0] < min(len(runs), _MOST_HEADING_LINES)
    is_numbered = (
        lines and re.match(r"\d+(?:\.\d+)*\.? (?!\d)", lines[0]) and not re.match(r"\d{4}", lines[0])
    )
    stands_out = largest >= _LARGER * body_size and is_one_run and not is_numbered
    return " ".join(lines).replace(f"{BROKEN} ", "-") if stands_out else ""


def _headings_by_size(lines: Sequence[Line], body_size: float) -> dict[int, _Heading]:
    """Short runs of large text, by the index of their first line. Larger letters mean a higher level."""
    headings, start = {}, 0
    for (size, _), group in groupby(lines, lambda line: (line.least_size, line.page)):
        run = [line.text for line in group]
        if size >= _LARGER * body_size and len(run) <= _MOST_HEADING_LINES:
            text = " ".join(run).replace(f"{BROKEN} ", BROKEN)
            if re.search(r"[^\W\d]{2}", text) and len(text) < 150 and not text.endswith((".", ",", "。")):
                headings[start] = _Heading(text, max(1000 - round(size), 100), len(run))
        start += len(run)
    return headings


def _key(text: str) -> str:
    return re.sub(r"\W+", "", _NUMBERING.sub("", text)).casefold()


def _headings_by_bookmark(lines: Sequence[Line], bookmarks: Sequence[_Bookmark]) -> dict[int, _Heading]:
    """The printed headings to which bookmarks lead, by the index of their first line."""
    wanted = {bookmark.page for bookmark in bookmarks}
    printed: dict[tuple[int, str], list[tuple[int, int]]] = {}
    for index, line in enumerate(lines):
        for count in (1, 2) if line.page in wanted else ():
            text = " ".join(part.text for part in lines[index : index + count])
            printed.setdefault((line.page, _key(text)), []).append((index, count))
    headings: dict[int, _Heading] = {}
    for title, level, page in bookmarks:
        places = [place for place in printed.get((page, _key(title)), ()) if place[0] not in headings]
        if places and _key(title):
            index, count = max(places, key=lambda place: (lines[place[0]].size, -place[1]))
            text = " ".join(line.text for line in lines[index : index + count])
            headings[index] = _Heading(text.replace(f"{BROKEN} ", BROKEN), level, count)
    return headings


def _merged(
    marked: dict[int, _Heading], large: dict[int, _Heading], lines: Sequence[Line]
) -> dict[int, _Heading]:
    """Adds to the bookmarked headings the other large ones, at the level of bookmarks of the same size."""
    levels: dict[int, list[int]] = {}
    for index, heading in marked.items():
        levels.setdefault(round(lines[index].size), []).append(heading.level)
    usual = {size: median_low(found) for size, found in levels.items()}
    taken = {index + line for index, heading in marked.items() for line in range(heading.lines)}
    others = {
        index: heading._replace(level=usual.get(round(lines[index].size), heading.level))
        for index, heading in large.items()
        if taken.isdisjoint(range(index, index + heading.lines))
    }
    return marked | others


def _word_joiner(lines: Sequence[Line]) -> Callable[[str], str]:
    """Returns a function that joins words broken at a line's end, but keeps a word's own hyphen."""
    text = "\n".join(line.text for line in lines)
    unbroken = _BROKEN_WORD.sub(" ", text).lower() if BROKEN in text else ""
    words = set(re.findall(r"\w+(?:-\w+)?", unbroken))

    def join(found: re.Match[str]) -> str:
        first, second = found[1], found[2]
        if (first + second).lower() in words and not second[:1].isdigit():
            return first + second
        is_compound = f"{first}-{second}".lower() in words or all(
            len(half) > 3 and half.lower() in words for half in (first, second)
        )
        is_syllable = (
            first[1:][-1:].islower() and first.lower() not in ("non", "self") and second[:1].islower()
        )
        return first + second if is_syllable and not is_compound else f"{first}-{second}"

    return lambda text: _BROKEN_WORD.sub(join, text).replace(BROKEN, "-") if BROKEN in text else text


def _blocks(
    lines: Sequence[Line],
    headings: dict[int, _Heading],
    pages: Sequence[Page],
    join_words: Callable[[str], str],
) -> Iterator[Block]:
    steps = [round((above.y - below.y) / below.size, 1) for above, below in pairwise(lines) if below.size]
    spacing = Counter(step for step in steps if step > 0.8).most_common(1)
    gap = 1.2 * (spacing[0][0] if spacing else 1.2)
    paragraph: list[Line] = []
    index, fresh = 0, False
    while index < len(lines):
        line, heading = lines[index], headings.get(index)
        if paragraph:
            last = paragraph[-1]
            is_over = ends_sentence(last.text) and not line.text[0].islower()
            turns = line.page != last.page
            # A page that stops early was ended on purpose, as a slide or a leaflet's page is.
            ends_early = turns and last.y > pages[last.page - 1].height / 3 and not line.text[0].islower()
            is_apart = not turns and last.y - line.y > gap * line.size and not last.text.endswith(BROKEN)
            is_indented = not turns and line.x > last.x + 0.8 * line.size
            if heading or ends_early or is_apart or (is_over and is_indented):
                yield _paragraph(paragraph, fresh, join_words)
                paragraph, fresh = [], ends_early
        if heading:
            yield Block(join_words(heading.text), heading.level, place=f"page {line.page}")
        else:
            paragraph.append(line)
        index += heading.lines if heading else 1
    if paragraph:
        yield _paragraph(paragraph, fresh, join_words)


def _paragraph(lines: Sequence[Line], fresh: bool, join_words: Callable[[str], str]) -> Block:
    """Makes one block of printed lines. Line breaks are kept, since the lines may be a table's rows."""
    by_page = [
        (page, "\n".join(line.text for line in own)) for page, own in groupby(lines, lambda line: line.page)
    ]
    starts = accumulate(len(join_words(text)) + 1 for _, text in by_page)
    turns = tuple((start, f"page {page}") for start, (page, _) in zip(starts, by_page[1:], strict=False))
    text = join_words("\n".join(text for _, text in by_page))
    return Block(text, place=f"page {lines[0].page}", turns=turns, fresh=fresh)
