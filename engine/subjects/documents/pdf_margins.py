"""Takes out of a PDF's pages what interrupts their text: running headers, page numbers and footnotes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from livingarena.engine.subjects.documents.blocks import Content, Omission
from livingarena.engine.subjects.documents.pdf_lines import BROKEN, Line, Page
from livingarena.engine.text import one_line

_MARGIN = 0.14
"""The share of a page's height, at its head and at its foot, in which a running header may stand."""
_ONLY_A_NUMBER = re.compile(
    r"(?:page |[-–] ?)?(\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+| ?[-–])?", re.IGNORECASE
)
_NOTE_START = re.compile(r"(\d{1,3}|[*†‡]{1,3})[ .)]*(?=\D)")
_RAISED_MARK = re.compile(r"\^(\d{1,3}(?!\d)|[*†‡]{1,3})")


def remove_running_lines(pages: Sequence[Page], body_size: float, content: Content) -> None:
    """Removes lines in the margins that recur on other pages, with or without the page's number."""
    outer = [(page, line) for page in pages for line in _in_margins(page) if line.size < 1.3 * body_size]
    counts = Counter(key for _, line in outer for key in _keys(line))
    enough = min(3, max(len(pages), 2))
    recurring = {line for _, line in outer if any(counts[key] >= enough for key in _keys(line))}
    # A word that happens to start a few pages of a long book is not a running header.
    heights = Counter(round(line.y / 4) for line in recurring)
    recurring = {line for line in recurring if heights[round(line.y / 4)] >= len(pages) / 10}
    # A header may name the chapter and then the section, which changes from page to page.
    openings = Counter(_opening(line) for _, line in outer)
    in_use = Counter(round(line.y / 4) for _, line in outer)
    recurring |= {
        line
        for _, line in outer
        if openings[_opening(line)] > 1
        and line.text.isupper()
        and in_use[round(line.y / 4)] > max(5, len(pages) / 2)
    }
    told = set()
    for page, line in outer:
        number = _ONLY_A_NUMBER.fullmatch(line.text)
        is_number = number and (not number[1].isdigit() or int(number[1]) == line.page)
        if not (is_number or line in recurring):
            continue
        # In a short document, "Rule 2" at the head of page 2 is more likely a heading.
        is_heading = len(pages) < 6 and line.y > page.height / 2 and re.fullmatch(r"\w+ \d+", line.text)
        if is_heading and not number:
            continue
        words = re.sub(r"\d+", "", line.text)
        # The same words on every page may be a fact, such as "Prices exclude tax", so they are read once.
        if line.page == 1 and not number and words not in told and line.y > page.height / 2:
            continue
        page.lines.remove(line)
        if not number and words not in told:
            told.add(words)
            content.omissions.append(
                Omission("It is a running header or footer.", f"“{one_line(line.text, 50)}”")
            )


def _opening(line: Line) -> tuple[int, str]:
    return round(line.y / 4), line.text[:7]


def _in_margins(page: Page) -> Iterator[Line]:
    """The lines at the very top and bottom of a page that stand apart from the rest."""
    by_height = sorted(page.lines, key=lambda line: line.y)
    for lines, edge in ((by_height, 0.0), (by_height[::-1], page.height)):
        for count, line in enumerate(lines[:3], 1):
            if abs(line.y - edge) > _MARGIN * page.height or count == len(lines):
                break
            if abs(lines[count].y - line.y) > 1.7 * line.size:
                yield from lines[:count]
                break


def _keys(line: Line) -> Iterator[tuple[int, object]]:
    """Yields what a running header shares across pages: its height, with its text or its page numbering."""
    height = round(line.y / 4)
    yield height, line.text
    numbers = re.findall(r"(?<![\d.,$€£])\d{1,4}(?![\d.,%])", line.text)
    for number in set(numbers[:1] + numbers[-2:]):
        is_at_an_end = re.search(rf"^{number}\b(?!\.)|\b{number}(?: ?(?:of|/) ?\d+)?\W*$", line.text)
        if is_at_an_end:
            yield height, int(number) - line.page


def attach_footnotes(page: Page, body_size: float, content: Content) -> None:
    """Moves the small print at the foot of a page to the raised marks that cite it."""
    lines = page.lines
    cited = Counter(mark for line in lines if "^" in line.text for mark in _RAISED_MARK.findall(line.text))
    if not cited:
        return
    notes: dict[str, list[Line]] = {}
    current: list[Line] | None = None
    for line in lines:
        start = _NOTE_START.match(line.text)
        is_small = line.size < 0.95 * body_size or bool(start and line.least_size < 0.85 * line.size)
        if start and is_small and start[1] in cited and start[1] not in notes and line.y < page.height / 2:
            current = notes[start[1]] = [line]
        elif current and line.size <= current[0].size + 0.2 and 0 < current[-1].y - line.y < 2 * line.size:
            current.append(line)
        else:
            current = None
    taken = {line for note in notes.values() for line in note}
    marks = {}
    for label, note in notes.items():
        text = " ".join(line.text for line in note).replace(f"{BROKEN} ", BROKEN)
        marks[label] = content.add_note(text.removeprefix(label).lstrip(" .)"))

    def cite(found: re.Match[str]) -> str:
        if found[1] not in marks:
            return found[0]
        # If the same number is raised twice, one may be an exponent, so both stay as they are printed.
        return marks[found[1]] if cited[found[1]] == 1 else found[0] + marks[found[1]]

    lines[:] = [line._replace(text=_RAISED_MARK.sub(cite, line.text)) for line in lines if line not in taken]
