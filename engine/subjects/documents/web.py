"""Reads HTML into blocks. Markdown and Office files are first turned into HTML, and then read here too."""

import re
from collections.abc import Iterator

import webencodings
from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from livingarena.engine.subjects.documents.blocks import Block, Content, refusal
from livingarena.engine.subjects.documents.furniture import HEADINGS, main_content
from livingarena.engine.subjects.documents.grids import Cell, table_blocks
from livingarena.engine.subjects.documents.inline import formula_text, icon_text, input_text, styled
from livingarena.engine.subjects.documents.sentences import last_sentence

_CHARSET = re.compile(
    rb"<(?:meta[^<>]*?charset|\?xml[^<>]*?encoding)\s*=\s*[\"']?\s*([\w:.-]+)", re.IGNORECASE
)
_BLOCKS = frozenset({
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div",
    "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5",
    "h6", "header", "hr", "html", "legend", "li", "main", "ol", "p", "pre", "section", "summary",
    "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul",
})  # fmt: skip
_SPACES = re.compile(r"[ \t\r\n\f]+")
_NOTE_NAMES = re.compile(r"footnote|noteref|^#(?:_?ftn|fn|_edn|cite_note|sdfootnote|FOOT)")
_ROMAN = {
    1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix",
    5: "v", 4: "iv", 1: "i",
}  # fmt: skip
_LIST_STYLES = {
    "lower-?(alpha|latin)": "a",
    "upper-?(alpha|latin)": "A",
    "lower-?roman": "i",
    "upper-?roman": "I",
}
_LONGEST_LEAD = 300


def read_html(data: bytes) -> Content:
    label = _CHARSET.search(data[:65536])
    encoding = (label and webencodings.lookup(label[1].decode())) or webencodings.UTF8
    # As the HTML standard says: a label that could be read as ASCII is not in UTF-16.
    encoding = webencodings.UTF8 if encoding.name.startswith("utf-16") else encoding
    try:
        text = webencodings.decode(data, encoding, "replace" if label else "strict")[0]
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise refusal(
            "is not UTF-8 text, and declares no charset", "Save it again with UTF-8 as its encoding."
        )
    return read_markup(text)


def read_markup(markup: str, title: str = "") -> Content:
    parser = HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    # A browser shows what follows the end tags, and the parser would drop it.
    markup = re.sub(r"</(?:body|html)\s*>", "", markup, flags=re.IGNORECASE)
    page = etree.fromstring(markup.encode(errors="replace") or b" ", parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise RecursionError
    if page is None:
        return Content()
    content = Content(title or page.findtext("head/title") or "")
    root = main_content(page, content.omissions)
    walker = _Walker(content, _take_notes(page, root, content))
    walker.walk(root)
    content.blocks = walker.finish()
    return content


def _take_notes(page: HtmlElement, root: HtmlElement, content: Content) -> dict[HtmlElement, str]:
    """Moves each footnote out of the page, and returns the placeholder for each link that cites one."""
    links = [link for link in root.iter("a") if _cites_a_note(link)]
    if not links:
        return {}
    targets = {
        name: element
        for element in page.xpath("//*[@id] | //a[@name]")
        for name in (element.get("id"), element.get("name"))
    }
    marks: dict[HtmlElement, str] = {}
    taken: dict[HtmlElement, str] = {}
    for link in links:
        # A note's link back to the text looks like a citation, but comes later.
        if any(parent in taken for parent in link.iterancestors()):
            continue
        note = targets.get(link.get("href")[1:])
        while note is not None and note.tag not in _BLOCKS:
            note = note.getparent()
        if note is not None and note.tag == "dt":
            note.clear(keep_tail=True)
            note = note.getnext()
        if note is None or note in link.iterancestors() or next(note.iter(*HEADINGS), None) is not None:
            continue
        if note not in taken:
            label = link.text_content().strip().strip("[]()")
            text = re.sub(
                rf"^[\s^↑]*(?:[\[(^]+{re.escape(label)}[\])]*|{re.escape(label)}[.)]\s)", "", _note_text(note)
            )
            taken[note] = content.add_note(text.strip())
        marks[link] = taken[note]
    for note in taken:
        note.clear(keep_tail=True)
    return marks


def _note_text(note: HtmlElement) -> str:
    for link in list(note.iter("a")):
        if link.get("href", "").startswith("#") and not re.search(r"[^\W\d]{2}", link.text_content()):
            link.clear(keep_tail=True)
    return re.sub(r"^[\s^\[\]()|,]+(?=\s|$)", "", _Walker(Content(), {}).flattened(note))


def _cites_a_note(link: HtmlElement) -> bool:
    if not link.get("href", "").startswith("#") or len(link.text_content()) > 12:
        return False
    names = f"{link.get('href')} {link.get('class', '')} {link.get('role', '')}"
    is_mark = link.getparent().tag == "sup" or link.find("sup") is not None
    is_mark = is_mark or bool(re.fullmatch(r"\[\d+\]|[*†‡]+", link.text_content()))
    return "back" not in names and (is_mark or bool(_NOTE_NAMES.search(names)))


class _Walker:
    """Gathers the text of elements into blocks, in the order in which a browser lays them out."""

    def __init__(self, content: Content, marks: dict[HtmlElement, str], in_cell: bool = False) -> None:
        self._content, self._marks, self._in_cell = content, marks, in_cell
        self._blocks: list[Block] = []
        self._line: list[str] = []
        self._marker = self._lead = self._place = ""
        self._depth = 0
        self._tight = self._fresh = False

    def finish(self) -> list[Block]:
        self._end_line()
        return self._blocks

    def flattened(self, element: HtmlElement) -> str:
        """All the text inside an element, on one line."""
        if not len(element):
            return " ".join((element.text or "").split())
        inner = _Walker(self._content, self._marks, in_cell=True)
        inner._children(element)
        return " ".join(" ".join(block.text for block in inner.finish()).split())

    def walk(self, element: HtmlElement) -> None:
        tag = element.tag
        if tag not in _BLOCKS:
            self._inline(element)
            return
        self._end_line()
        if (place := element.get("data-place")) and re.fullmatch(r"(?:line|slide) \d{1,9}", place):
            self._place, self._fresh = place, place.startswith("slide")
        if tag in HEADINGS and not self._in_cell:
            self._blocks.append(Block(self.flattened(element), int(tag[1]), place=self._place))
        elif tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            self._add(Block(element.text_content().strip("\n").rstrip()))
        elif tag in ("ul", "ol"):
            self._list(element)
        elif tag in ("dl", "details"):
            self._definitions(element)
        elif tag == "table" and not self._in_cell and _holds_data(element):
            self._table(element)
        else:
            self._children(element)
        self._end_line()

    def _children(self, element: HtmlElement) -> None:
        self._write(element.text)
        for child in element:
            self.walk(child)
            self._write(child.tail)

    def _write(self, text: str | None) -> None:
        if text:
            self._line.append(_SPACES.sub(" ", text))

    def _inline(self, element: HtmlElement) -> None:
        tag = element.tag
        if element in self._marks:
            self._line.append(self._marks[element])
        elif tag == "br":
            self._line.append("\n")
        elif tag == "math":
            self._write(formula_text(element))
        elif tag == "input":
            self._write(input_text(element))
        elif tag == "select":
            self._write(" ".join(element.xpath(".//option[@selected]/text()")))
        elif tag in ("img", "svg") or (tag in ("i", "span") and not element.text and not len(element)):
            # A picture by itself is an illustration. In a cell, an item or a sentence it stands for words.
            if (
                self._in_cell
                or self._marker
                or "".join(self._line[-2:]).strip()
                or (element.tail or "").strip()
            ):
                self._write((text := icon_text(element)) and f" {text} ")
        else:
            line, start = self._line, len(self._line)
            self._children(element)
            if line is self._line and (tag in ("sup", "sub", "del", "s", "strike") or element.get("style")):
                line[start:] = [styled(element, "".join(line[start:]), line[start - 1] if start else "")]

    def _end_line(self) -> None:
        if self._line:
            lines = (" ".join(filter(None, line.split(" "))) for line in "".join(self._line).split("\n"))
            self._line = []
            self._add(Block("\n".join(lines).strip()))

    def _add(self, block: Block) -> None:
        if block.text:
            tight = block.tight or self._tight
            lead = block.lead or self._lead
            self._blocks.append(
                Block(self._marker + block.text, 0, tight, lead, self._place, (), self._fresh)
            )
            self._marker, self._tight, self._fresh = "", False, False

    def _introduction(self, always: bool = False) -> str:
        """The sentence just before a list or table, if it leads into it."""
        if not self._blocks or self._blocks[-1].level:
            return ""
        text = self._blocks[-1].text
        return last_sentence(text)[-_LONGEST_LEAD:] if always or text.endswith((":", "：")) else ""

    def _list(self, items: HtmlElement) -> None:
        outer = self._lead
        self._lead = "\n".join(filter(None, (outer, self._introduction(always=self._depth > 0))))
        indent = "  " * self._depth
        self._depth += 1
        self._write(items.text)
        markers = _markers(items)
        for index, item in enumerate(items):
            if item.tag == "li":
                self._end_line()
                self._marker, self._tight = f"{indent}{next(markers)} ", bool(index or indent)
            self.walk(item)
            self._marker = ""
            self._write(item.tail)
        self._depth -= 1
        self._lead, self._tight = outer, False

    def _definitions(self, terms: HtmlElement) -> None:
        outer = self._lead
        self._write(terms.text)
        for child in terms:
            is_term = child.tag in ("dt", "summary")
            if is_term:
                self._lead = outer
            count = len(self._blocks)
            self.walk(child)
            if is_term and len(self._blocks) > count and not self._blocks[-1].level:
                self._lead = f"{outer}\n{self._blocks[-1].text[:_LONGEST_LEAD]}".lstrip()
            self._write(child.tail)
        self._end_line()
        self._lead = outer

    def _table(self, table: HtmlElement) -> None:
        rows = [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]
        cells = [list(row.iterchildren("td", "th")) for row in rows]
        header_rows = 0
        for row, own in zip(rows, cells, strict=True):
            if row.getparent().tag != "thead" and any(
                cell.tag == "td" and cell.text_content().strip() for cell in own
            ):
                break
            header_rows += 1
        grid = [
            [
                Cell(self.flattened(cell), _span(cell, "rowspan", len(rows)), _span(cell, "colspan", 1))
                for cell in own
            ]
            for own in cells
        ]
        caption = " ".join(self.flattened(element) for element in table.iterchildren("caption"))
        above = "\n".join(filter(None, (self._lead, self._introduction())))
        for block in table_blocks(grid, header_rows, caption):
            self._add(block._replace(lead=f"{above}\n{block.lead}".strip()))


def _holds_data(table: HtmlElement) -> bool:
    """Whether a table has rows and columns that mean something, and does not merely lay out the page."""
    # DocBook and others set a note beside its icon in a table.
    if table.xpath("(tr | */tr)[1][count(../tr) = 2]/td[1][@rowspan = 2][img][not(normalize-space())]"):
        return False
    if table.get("role") == "presentation" or not table.xpath("(tr | */tr)[*[2]][1]"):
        return False
    return (
        bool(table.xpath("thead | tr/th | */tr/th"))
        or next(table.iterdescendants("table", "pre", "h1", "h2"), None) is None
    )


def _span(cell: HtmlElement, name: str, if_zero: int) -> int:
    written = cell.get(name)
    return (int(written) or if_zero) if written and re.fullmatch(" *[0-9]{1,5} *", written) else 1


def _markers(items: HtmlElement) -> Iterator[str]:
    """The bullet, number or letter of each item of a list."""
    own = list(items.iterchildren("li"))
    step = 1 if items.get("reversed") is None else -1
    number = _integer(items.get("start"), 1 if step == 1 else len(own))
    looks = f"{items.get('style', '')} {items.get('class', '')}"
    kind = next(
        (kind for name, kind in _LIST_STYLES.items() if re.search(name, looks)), items.get("type", "1")
    )
    for item in own:
        number = _integer(item.get("value"), number)
        yield item.get("data-marker") or ("-" if items.tag == "ul" else f"{_numeral(number, kind)}.")
        number += step


def _integer(written: str | None, default: int) -> int:
    return int(written) if written and re.fullmatch(" *-?[0-9]{1,9} *", written) else default


def _numeral(number: int, kind: str) -> str:
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    text = ""
    if kind.lower() == "i":
        for value, letters in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    while number:
        number, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) + text
    return text.upper() if kind.isupper() else text
