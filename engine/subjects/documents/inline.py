"""Writes as text the HTML elements whose meaning is in their look: formulas, icons and check boxes."""

import re

from lxml.html import HtmlElement

from livingarena.engine.subjects.documents.blocks import raised

_TICK = re.compile(r"(?:^|[\s_-])(?:check|checkmark|tick)(?:$|[\s_-])")
_CROSS = re.compile(r"(?:^|[\s_-])(?:times|xmark|cross|close|x)(?:$|[\s_-])")
_FILE_NAME = re.compile(r"\S+\.(?:png|jpe?g|gif|svg|webp)|image\d*", re.IGNORECASE)
_FORMS = {
    "mfrac": "{}/{}",
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "mover": "{}^{}",
    "munderover": "{}_{}^{}",
    "mroot": "{}^(1/{})",
}


def icon_text(element: HtmlElement) -> str:
    """The text that a picture or icon stands for: its label, or else a tick or cross if its name says so."""
    label = (
        element.get("alt") or element.get("aria-label") or element.get("title") or element.findtext("title")
    )
    if label and not _FILE_NAME.fullmatch(label):
        return str(label)
    source = element.get("src", "")[-80:].rpartition("/")[2].partition(".")[0]
    names = f"{element.get('class', '')} {element.get('data-icon', '')} {source}".lower()
    return "✓" if _TICK.search(names) else "✗" if _CROSS.search(names) else ""


def input_text(element: HtmlElement) -> str:
    kind = element.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "[ ] " if element.get("checked") is None else "[x] "
    return str(element.get("value", "")) if kind in ("text", "number", "date") else ""


def formula_text(math: HtmlElement) -> str:
    """A MathML formula in its author's own notation if that was kept, and otherwise with / ^ and _."""
    source = math.get("alttext") or math.findtext(".//annotation[@encoding='application/x-tex']")
    return str(source or _linear(math)).strip()


def _linear(element: HtmlElement) -> str:
    tag = element.tag
    if not isinstance(tag, str) or tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_linear(child) for child in element if isinstance(child.tag, str)]
    if not parts:
        return " " if tag == "mspace" else str(element.text or "").strip()
    if tag in _FORMS and len(parts) == _FORMS[tag].count("{}"):
        written = _FORMS[tag].format(
            *(part if re.fullmatch(r"[\d.]+|.", part) else f"({part})" for part in parts)
        )
        # The brackets keep 2½ from becoming 21/2.
        return f"({written})" if tag == "mfrac" and len(element.getparent()) > 1 else written
    if tag == "msqrt":
        return f"√({''.join(parts)})"
    if tag == "mfenced":
        return f"{element.get('open', '(')}{', '.join(parts)}{element.get('close', ')')}"
    if tag in ("mtable", "mtr"):
        return ("; " if tag == "mtable" else ", ").join(parts)
    text = parts[0]
    for part in parts[1:]:
        text += f" {part}" if text[-1:].isdigit() and part[:1].isdigit() else part
    return text


def styled(element: HtmlElement, text: str, before: str) -> str:
    """Marks text that is raised, lowered or struck out. `before` is the text that precedes the element."""
    style = element.get("style", "")
    if element.tag == "sup" or re.search(r"vertical-align\s*:\s*super", style):
        # A raised numerator, as in 1<sup>1</sup>/<sub>2</sub>.
        if text.isdigit() and (element.tail or "") in ("/", "⁄") and element.getnext() is not None:
            return f" {text}"
        ending = " " if text[-1:].isspace() or (element.tail or "")[:1].isdigit() else ""
        return raised(text) + ending
    if element.tag == "sub" and before[-1:].isdigit():
        return f"_{text}"
    if text.strip() and (element.tag in ("del", "s", "strike") or "line-through" in style):
        return f"~~{text}~~"
    return text
