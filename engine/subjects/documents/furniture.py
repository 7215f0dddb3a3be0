"""Removes from a web page what is not its content: menus, cookie notices and hidden text."""

import re
from collections.abc import Iterator

from lxml.html import HtmlElement

from livingarena.engine.subjects.documents.blocks import Omission
from livingarena.engine.subjects.documents.contents import CONTENTS, CONTENTS_HEADING
from livingarena.engine.text import one_line

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
HIDDEN = "It is hidden from a person who opens the document."
_MENU = "It is a menu, a banner or a footer."
_COOKIES = "It is a cookie notice."
_NO_TEXT = frozenset(("script", "style", "noscript", "template", "iframe", "video", "audio", "rp"))
_MENU_ROLES = frozenset(
    ("navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar", "tablist")
)
_MENU_NAMES = re.compile(
    r"(?:^|\s)(?:(?:site|main|top|side|page)[-_]?(?:nav|menu|footer)|nav(?:bar|header|footer)?|sphinxsidebar"
    r"|breadcrumbs?|skip[-_]?(?:link|to[\w-]*)|pagination|mw-editsection|mw-portlet)(?:\s|$)"
)
_LINK_BOX_NAMES = re.compile(r"menu|sidebar|navigation|footer|header|related|share|social")
_CONTENTS_NAMES = re.compile(
    r"(?:^|\s)(?:toc|toctree-wrapper|table-of-contents|list-of-\w+s|indextable)(?:\s|$)"
)
_COOKIE_NAMES = re.compile(r"cookie|consent|gdpr|onetrust")
_NOTICE_NAMES = re.compile(r"banner|notice|bar\b|popup|dialog|modal|cookie[-_]?(?:consent|law)")
_DUPLICATE_NAMES = re.compile(
    r"(?:^|\s)(?:katex-html|headerlink|hash-link|linenos|mwe-math-fallback[\w-]*)(?:\s|$)"
)
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_FURTHER_READING = re.compile(r"(?:see also|related\b.{0,20}|next steps|further reading)\W*$", re.IGNORECASE)
_HEADER_WITH_CONTENT = ".//h1 | .//h2 | self::*[not(.//a)]//p"
_FOOTER_WITH_NOTES = ".//*[contains(@class, 'footnote') or starts-with(@id, 'fn')]"
_CONSENT = re.compile(r"\W*(?:(?:i )?(?:accept|agree|allow)\b.{0,20}|ok|got it)\W*", re.IGNORECASE)
_FEWEST_LINKS = 5


def main_content(page: HtmlElement, omissions: list[Omission]) -> HtmlElement:
    """Returns the element that holds the page's content, after emptying the menus and hidden text in it."""
    hidden_names = set(_hidden_by_style_sheet(page))
    # A click opens these, as with a tab or the answer to a question.
    openable = {name for names in page.xpath("//@aria-controls") for name in names.split()}
    mains = [main for main in page.xpath("//main | //*[@role='main']") if main.get("hidden") is None]
    is_lone = mains and all(mains[0] in other.iterancestors() for other in mains[1:])
    root = mains[0] if is_lone and _text(mains[0]) else page
    _label_tabs(root)
    whole = len(_text(root))
    waiting = list(reversed(root))
    while waiting:
        element = waiting.pop()
        if not isinstance(element.tag, str):
            continue
        reason = _why_left_out(element, whole)
        if reason is None and element.attrib and _is_hidden(element, hidden_names, openable):
            reason = HIDDEN
        if reason is None:
            waiting += reversed(element)
            continue
        if reason and (text := _text(element)):
            omissions.append(Omission(reason, f"“{one_line(text, 50)}”"))
        element.clear(keep_tail=True)
        element.tag = "span"
    return root


def _label_tabs(root: HtmlElement) -> None:
    """Makes each tab's label the term that its panel defines, since the row of labels is left out."""
    tabs, panels = root.xpath(".//*[@role='tab']"), root.xpath(".//*[@role='tabpanel']")
    for tab, panel in zip(tabs, panels if len(panels) == len(tabs) else (), strict=False):
        term = panel.makeelement("dt")
        term.text, term.tail = f"{_text(tab)}:", panel.text
        panel.tag, panel.text = "dl", None
        panel.insert(0, term)


def _text(element: HtmlElement) -> str:
    return " ".join(" ".join(element.itertext()).split())


def _hidden_by_style_sheet(page: HtmlElement) -> Iterator[str]:
    """The selectors such as .old and #draft that the page's own styles hide on every screen."""
    for style in page.iter("style"):
        if style.get("media", "all") not in ("all", "screen") or style.getparent().tag == "noscript":
            continue
        depth, selectors, shown, hidden = 0, "", set[str](), set[str]()
        for text, brace in re.findall(r"([^{}]*)([{}]|$)", style.text or ""):
            if brace == "{":
                depth, selectors = depth + 1, text
            elif brace:
                if depth == 1 and _HIDING.search(text):
                    hidden.update(selector.strip() for selector in selectors.split(","))
                elif "display" in text and not _HIDING.search(text):
                    shown.update(re.findall(r"[.#][\w-]+", selectors))
                depth -= 1
        yield from hidden - shown


def _is_hidden(element: HtmlElement, hidden_names: set[str], openable: set[str]) -> bool:
    if element.get("id") in openable or element.get("role") == "tabpanel":
        return False
    # Wikipedia hides its MathML and shows a picture of it.
    if element.find("math") is not None and "mathml" in element.get("class", ""):
        return False
    names = [f".{name}" for name in element.get("class", "").split()] + [f"#{element.get('id')}"]
    return (
        element.get("hidden") not in (None, "until-found")
        or bool(_HIDING.search(element.get("style", "")))
        # The usual style sheets hide these, unless another class shows the element on a wide screen.
        or (
            not {".hidden", ".d-none"}.isdisjoint(names)
            and not re.search(r":|d-(?:sm|md|lg|xl)", " ".join(names))
        )
        or not hidden_names.isdisjoint(names)
    )


def _why_left_out(element: HtmlElement, whole: int) -> str | None:
    """Returns the reason to leave an element out, or None to keep the element.

    An empty reason means that the element is left out without being listed, as a script is.
    """
    tag = element.tag
    # The head itself stays, because the parser leaves content in it when a page has no <body> tag.
    if tag in _NO_TEXT or (tag == "title" and element.getparent().tag != "svg"):
        return None if element.get("type", "").startswith("math/tex") else ""
    if (
        tag == "a"
        and element.get("href", "").startswith("#")
        and (element.text or "").strip() in ("¶", "#", "§", "🔗")
    ):
        return ""
    if tag in ("nav", "dialog") or element.get("role") in _MENU_ROLES:
        return _MENU
    if tag in ("footer", "header"):
        within = next(element.iterancestors("article", "section", "main", "blockquote", "figure"), None)
        holds_content = element.xpath(_HEADER_WITH_CONTENT if tag == "header" else _FOOTER_WITH_NOTES)
        return None if within is not None or holds_content else _MENU
    if tag in ("ul", "ol") and (reason := _why_list_is_left_out(element)):
        return reason
    if tag == "aside" and _link_share(element) > 0.6 and "note" not in element.get("class", ""):
        return _MENU
    # A section's id comes from its heading, so a section about cookies is not a notice.
    if not element.attrib or tag in ("body", "section", "article", *HEADINGS):
        return None
    classes = element.get("class", "").lower()
    if _DUPLICATE_NAMES.search(classes):
        return ""
    names = classes if "section" in classes else f"{classes} {element.get('id', '').lower()}"
    if _CONTENTS_NAMES.search(names) and _link_share(element) > 0.5:
        return CONTENTS
    if _COOKIE_NAMES.search(names) and (_NOTICE_NAMES.search(names) or _asks_consent(element)):
        return _COOKIES if element.find(".//h1") is None and len(_text(element)) < min(whole, 3000) else None
    if _MENU_NAMES.search(names) and _is_mostly_links(element):
        return _MENU if element.find(".//h1") is None or "sidebar" in names else None
    if (
        _LINK_BOX_NAMES.search(names)
        and tag in ("div", "aside", "ul", "table")
        and _link_share(element) > 0.6
    ):
        return _MENU if element.find(".//h1") is None else None
    return None


def _asks_consent(element: HtmlElement) -> bool:
    return any(
        part.tag == "button" or _CONSENT.fullmatch(_text(part)) for part in element.iter("button", "a")
    )


def _is_mostly_links(element: HtmlElement) -> bool:
    """Whether an element consists of links, with at most a few other words."""
    is_brief = len(_text(element)) < 200 and element.find(".//p") is None
    return element.find(".//a") is not None and (is_brief or _link_share(element) > 0.3)


def _why_list_is_left_out(items: HtmlElement) -> str | None:
    """Returns the reason to leave a list out, or None to keep it.

    A list of nothing but links is a menu, unless the text before the list says what the links are.
    """
    if items.getparent().tag in ("li", "td", "dd") or not (links := items.xpath(".//a/@href")):
        return None
    if len(links) < 2 or _link_share(items) < 0.9:
        return None
    before = items.getprevious()
    introduction = "" if before is None or not isinstance(before.tag, str) else _text(before)
    if CONTENTS_HEADING.fullmatch(introduction.rstrip(":¶ ")):
        return CONTENTS
    if _FURTHER_READING.match(introduction):
        return _MENU
    if introduction.endswith((":", "：")):
        return None
    if all(link.startswith("#") for link in links):
        return CONTENTS
    is_introduced = introduction and before.tag in HEADINGS
    return None if is_introduced or len(links) < _FEWEST_LINKS else _MENU


def _link_share(element: HtmlElement) -> float:
    linked = sum(len(_text(link)) + 1 for link in element.iter("a") if link.get("href") is not None)
    return linked / (len(_text(element)) + 1)
