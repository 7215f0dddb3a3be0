"""Rewrites the XML inside an Office file where the library that reads it would lose or change a value."""

import io
import re
import zipfile
from typing import Any, NamedTuple

from lxml import etree

from livingarena.engine.subjects.documents.blocks import Omission, raised, refusal
from livingarena.engine.subjects.documents.contents import CONTENTS
from livingarena.engine.subjects.documents.furniture import HIDDEN
from livingarena.engine.text import one_line

MAX_UNPACKED = 100_000_000
"""The most bytes of XML in one file."""
SLIDE_START, HIDDEN_SLIDE_START, TITLE_START = "\ufdd2", "\ufdd3", "\ufdd4"
"""Markers for the start of a slide, a hidden slide and a title, which survive the library's parsing.

Unicode reserves these characters for a program's own use.
"""
_NEEDS_WORK = re.compile(
    rb"vanish|superscript|subscript|noBreakHyphen|docPartGallery|[<:](?:sym|position|[pr]Style) |[<:]checkBox"
)
_OFF = ("0", "false", "off")
_WINGDINGS = {
    0xFC: "✓",
    0xFB: "✗",
    0xFE: "☑",
    0xFD: "☒",
    0x78: "☒",
    0xA8: "☐",
    0x6F: "☐",
    0x71: "☐",
    0xE0: "→",
}
_WINGDINGS_2 = {0x50: "✓", 0x4F: "✗", 0x52: "☑", 0x51: "☒", 0x53: "☒", 0x54: "☒", 0xA3: "☐", 0x2A: "☐"}
_SYMBOL = {
    **dict(zip(b"abcdefghiklmnpqrstuwxyzDFGLPQSW", "αβχδεφγηικλμνπθρστυωξψζΔΦΓΛΠΘΣΩ", strict=True)),
    **dict(zip(b"\xa3\xb3\xb1\xb4\xb8\xb9\xbb\xb0\xa5\xae\xd6\xb7-<>=+%", "≤≥±×÷≠≈°∞→√•−<>=+%", strict=True)),
}
_FONTS = {"wingdings": _WINGDINGS, "wingdings 2": _WINGDINGS_2, "symbol": _SYMBOL}


class Package(NamedTuple):
    data: bytes
    """The file with its XML rewritten, and without its pictures."""
    title: str
    omissions: list[Omission]
    only_sheet: str = ""
    """The sheet's name, if a workbook shows just one sheet. The library leaves that name out."""


def prepared(data: bytes) -> Package:
    """Returns an Office file with its XML rewritten for the library, along with its title and omissions."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith((".xml", ".rels"))]
        if sum(member.file_size for member in members) > MAX_UNPACKED:
            raise refusal(f"unpacks to over {MAX_UNPACKED:,} bytes", "Split it.")
        parts = {member.filename: archive.read(member) for member in members}
    omissions: list[Omission] = []
    styles = _Styles(parts.get("word/styles.xml"))
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, xml in parts.items():
            root = None
            if re.fullmatch(r"word/(?:document\d*|footnotes|endnotes)\.xml", name) and _NEEDS_WORK.search(
                xml
            ):
                _rewrite_text(root := _parsed(xml), styles, omissions)
            elif re.fullmatch(r"ppt/slides/[^/]+\.xml", name):
                _rewrite_slide(root := _parsed(xml))
            elif name.startswith("xl/") and b"superscript" in xml and name != "xl/styles.xml":
                _raise_runs(root := _parsed(xml), styles)
            archive.writestr(name, xml if root is None else etree.tostring(root))
    title = _parsed(xml).findtext("{*}title", "") if (xml := parts.get("docProps/core.xml", b"")) else ""
    sheets = list(_parsed(xml).iter("{*}sheet")) if (xml := parts.get("xl/workbook.xml", b"")) else []
    shown = [sheet.get("name", "") for sheet in sheets if sheet.get("state", "visible") == "visible"]
    omissions += (
        Omission(HIDDEN, f"sheet {sheet.get('name')}") for sheet in sheets if sheet.get("name") not in shown
    )
    return Package(out.getvalue(), title, omissions, shown[0] if len(shown) == 1 else "")


def _parsed(xml: bytes) -> Any:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, huge_tree=True))


def _attribute(element: Any, name: str = "val") -> str | None:
    """Returns an attribute's value in any namespace: "" if it is absent, and None if the element is."""
    if element is None:
        return None
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")


class _Styles:
    """A Word document's styles, through which text may be hidden or raised."""

    def __init__(self, xml: bytes | None) -> None:
        self._styles = (
            {_attribute(style, "styleId"): style for style in _parsed(xml).iter("{*}style")} if xml else {}
        )
        self._settings: dict[tuple[str | None, str], str | None] = {}

    def name(self, style: str | None) -> str:
        found = self._styles.get(style)
        return ((None if found is None else _attribute(found.find("{*}name"))) or style or "").lower()

    def setting(self, run: Any, name: str) -> str | None:
        """Returns a text run's own property, or else that of its style or its paragraph's style."""
        if (own := _attribute(run.find(f"{{*}}rPr/{{*}}{name}"))) is not None:
            return own
        found = self.of_style(_attribute(run.find("{*}rPr/{*}rStyle")), name)
        if found is None and (paragraph := next(run.iterancestors("{*}p"), None)) is not None:
            return self.of_style(_attribute(paragraph.find("{*}pPr/{*}pStyle")), name)
        return found

    def sets(self, name: str) -> bool:
        return any(self.of_style(style, name) is not None for style in self._styles)

    def of_style(self, style: str | None, name: str) -> str | None:
        if (style, name) not in self._settings and style in self._styles:
            # Saved first, in case a style is based on itself.
            self._settings[style, name] = None
            element = self._styles[style]
            own = _attribute(element.find(f"{{*}}rPr/{{*}}{name}"))
            based_on = _attribute(element.find("{*}basedOn"))
            self._settings[style, name] = self.of_style(based_on, name) if own is None else own
        return self._settings.get((style, name))


def _runs_with(root: Any, styles: _Styles, name: str) -> list[Any]:
    """The text runs of a Word document that may have the formatting property `name`.

    Looking at every run of a long document would take seconds.
    """
    sources = [f"{{*}}{name}", *(("{*}rStyle", "{*}pStyle") if styles.sets(name) else ())]
    runs = []
    for source in root.iter(*sources):
        if source.tag.endswith("Style") and styles.of_style(_attribute(source), name) is None:
            continue
        runs += source.getparent().getparent().iter("{*}r")
    return list(dict.fromkeys(runs))


def _text(element: Any) -> str:
    return "".join(text.text or "" for text in element.iter("{*}t"))


def _make_text(element: Any, text: str) -> None:
    element.clear()
    element.tag, element.text = f"{element.tag.rpartition('}')[0]}}}t", text
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def _rewrite_text(root: Any, styles: _Styles, omissions: list[Omission]) -> None:
    for run in _runs_with(root, styles, "vanish"):
        if styles.setting(run, "vanish") not in (None, *_OFF):
            if text := one_line(_text(run), 50):
                omissions.append(Omission(HIDDEN, f"“{text}”"))
            # A field's marks must stay, or the field would swallow the text after it.
            run[:] = run.findall("{*}fldChar")
    for element in list(root.iter("{*}noBreakHyphen", "{*}sym", "{*}checkBox")):
        if element.tag.endswith("Hyphen"):
            _make_text(element, "-")
        elif element.tag.endswith("sym"):
            _make_text(element, _symbol(_attribute(element, "font"), _attribute(element, "char")))
        elif (field := next(element.iterancestors("{*}fldChar"), None)) is not None:
            state = _attribute(element.find("{*}checked"))
            state = _attribute(element.find("{*}default")) if state is None else state
            field.addprevious(box := etree.Element(field.tag))
            _make_text(box, "☐" if state in (None, *_OFF) else "☒")
    _raise_runs(root, styles)
    _lower_runs(root, styles)
    for element in list(root.iter("{*}pStyle", "{*}docPartGallery")):
        name, paragraph = styles.name(_attribute(element)), element.getparent().getparent()
        if name == "table of contents" or re.fullmatch(r"toc ?(?:\d|heading)|table of figures", name):
            listing = paragraph.getparent() if name == "table of contents" else paragraph
            for text in listing.iter("{*}t"):
                text.text = ""
            omissions.append(Omission(CONTENTS, "the table of contents"))
        elif name == "title" and (text := paragraph.find(".//{*}t")) is not None:
            text.text = TITLE_START + (text.text or "")


def _symbol(font: str | None, code: str | None) -> str:
    """Returns the character that a symbol font draws, or the replacement character if that is unknown."""
    number = int(code, 16) if code and re.fullmatch("[0-9A-Fa-f]{1,4}", code) else 0
    if (font or "").lower() in _FONTS or number >= 0xD800 or number < 32:
        return _FONTS.get((font or "").lower(), {}).get(number & 0xFF, "\ufffd")
    return chr(number)


def _aligned(root: Any, styles: _Styles, how: str) -> list[Any]:
    return [run for run in _runs_with(root, styles, "vertAlign") if styles.setting(run, "vertAlign") == how]


def _raise_runs(root: Any, styles: _Styles) -> None:
    # A file that was converted from PDF lifts a short run by some half-points, and sets no superscript.
    lifted = [
        run
        for run in _runs_with(root, styles, "position")
        if re.fullmatch(r"[5-9]|1\d", styles.setting(run, "position") or "") and len(_text(run)) < 4
    ]
    _write_raised(list(dict.fromkeys([*_aligned(root, styles, "superscript"), *lifted])))


def _lower_runs(root: Any, styles: _Styles) -> None:
    """Marks a subscript that would otherwise join the number before it."""
    lowered = _aligned(root, styles, "subscript")
    for run, earlier in zip(lowered, [None, *lowered], strict=False):
        before, text = run.getprevious(), run.find("{*}t")
        if text is not None and before is not None and before is not earlier and _text(before)[-1:].isdigit():
            text.text = f"_{text.text or ''}"


def _write_raised(runs: list[Any]) -> None:
    """Marks superscripts. Neighbouring runs are one superscript, as when its sign was typed separately."""
    groups: list[list[Any]] = []
    for run in runs:
        if groups and run.getprevious() is groups[-1][-1]:
            groups[-1].append(run)
        else:
            groups.append([run])
    for group in groups:
        texts = [text for run in group for text in run.iter("{*}t")]
        if (whole := "".join(text.text or "" for text in texts)).strip():
            for text in texts:
                text.text = ""
            following = group[-1].getnext()
            runs_on = whole[-1].isspace() or (following is not None and _text(following)[:1].isdigit())
            _make_text(texts[0], raised(whole) + (" " if runs_on else ""))


def _rewrite_slide(root: Any) -> None:
    _write_raised(
        [style.getparent() for style in root.iter("{*}rPr") if re.match("[1-9]", style.get("baseline", ""))]
    )
    if (shapes := root.find(".//{*}spTree")) is None:
        return
    # The library runs the slides together, so each gets a first paragraph that shows where it starts.
    slide, drawing = root.tag.rpartition("}")[0], "{http://schemas.openxmlformats.org/drawingml/2006/main}"
    shapes.insert(0, element := etree.Element(f"{slide}}}sp"))
    for tag in (f"{slide}}}txBody", f"{drawing}p", f"{drawing}r", f"{drawing}t"):
        element = etree.SubElement(element, tag)
    element.text = HIDDEN_SLIDE_START if root.get("show") in _OFF else SLIDE_START
