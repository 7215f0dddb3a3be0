"""Reads Markdown and MDX by rendering them as HTML, so that only what a site would show is kept."""

import html
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from livingarena.engine.subjects.documents.blocks import Content
from livingarena.engine.subjects.documents.plain import decoded
from livingarena.engine.subjects.documents.web import read_markup

_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+)[ \t]*\n(?=\s*(?:#.*\n)*[\w-]+ *[:=])(?s:.*?)\n\1[ \t]*$", re.MULTILINE
)
_TITLE = re.compile(r"^title *[:=] *(?:[>|]-?\n +)?(.+)", re.MULTILINE)
_CODE = r"(?P<code>^[ \t]*(?P<fence>```+|~~~+)(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`)"
_SITE_SYNTAX = re.compile(
    r"^```+mdx-code-block\n(?P<live>(?s:.*?))(?:^```+|\Z)|"
    + _CODE
    + r"|^(?P<formula>\$\$[^$]{1,2000}\$\$) *$"
    r"|(?<=\s)(?:style|src|className|width|height|href|onClick)=(?P<expression>\{(?:[^{}]|\{[^{}]*\})*\})"
    r"|\{/\*(?s:.*?)(?:\*/\}|\Z)"
    r"|\{%-? *comment *-?%\}(?s:.*?)(?:\{%-? *endcomment *-?%\}|\Z)"
    r"|^import\s(?:[\w*, ]|\{[^{}]*\}){0,200}['\"][^'\"\n]+['\"];? *$"
    r"|^export (?:const|default|function|let) .*[=({].*(?:\n.+)*"
    r"| \{#[\w-]+\}$"
    r"|^[ \t]*(?::::+|!!!) ?(?P<admonition>\w*)(?P<label>.*)"
    r"|<(?P<closes>/?)(?P<component>[A-Z]\w*[a-z][\w.]*)(?P<properties>\s(?:[^<>{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)?/?>",
    re.MULTILINE,
)
"""Matches code, which stays as it is, and the syntax that site generators add to Markdown."""
_LABEL = re.compile(r"\b(?:label|title|value|summary)=[\"']([^\"']*)")
_TAG = re.compile(r"<([A-Za-z][\w-]*)[^<>]*>")
_NEVER_CLOSED = frozenset(
    ("br", "hr", "img", "input", "wbr", "col", "source", "p", "li", "tr", "td", "th", "dt", "dd")
)


def read_markdown(data: bytes, is_mdx: bool = False) -> Content:
    text, title = decoded(data), ""
    if front := _FRONT_MATTER.match(text):
        title = found[1].strip().strip("\"'") if (found := _TITLE.search(front[0])) else ""
        text = "\n" * front[0].count("\n") + text[front.end() :]
    closed = {name.lower() for name in re.findall(r"</([\w.-]+)", text)}
    closed |= {"dl"}
    text = _SITE_SYNTAX.sub(lambda found: _as_markdown(found, closed), text)
    parser, environment = _parser(is_mdx), {"closed": closed}
    tokens = parser.parse(text, environment)
    for token in tokens:
        if token.map and token.level == 0 and token.nesting == 1:
            token.attrSet("data-place", f"line {token.map[0] + 1}")
    return read_markup(parser.renderer.render(tokens, parser.options, environment), title)


def read_mdx(data: bytes) -> Content:
    return read_markdown(data, is_mdx=True)


def _as_markdown(found: re.Match[str], closed: set[str]) -> str:
    if found["code"]:
        return found[0]
    if found["live"]:
        return _SITE_SYNTAX.sub(lambda inner: _as_markdown(inner, closed), found["live"])
    if found["formula"]:
        return f"```\n{found['formula']}\n```"
    if found["expression"]:
        return "hidden" if re.search(r"display: *['\"]none", found["expression"]) else ""
    if found["admonition"]:
        label = found["label"].strip(' []"')
        return f"{found['admonition'].capitalize()}: {label}".rstrip()
    if component := found["component"]:
        if component.lower() not in closed and not found[0].endswith("/>"):
            return found[0]
        label = named[1] if (named := _LABEL.search(found["properties"] or "")) else ""
        if component in ("Tab", "TabItem"):
            # A tab's label says whom its text is for, as a term does for its definition.
            return "</dd></dl>\n" if found["closes"] else f"<dl><dt>{html.escape(label)}:</dt><dd>\n"
        return f"{label}: " if label else ""
    return "\n" * found[0].count("\n")


@cache
def _parser(is_mdx: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False)
    if is_mdx:
        # MDX indents the text inside components, and has no indented code.
        parser.disable("code")
    for kind in ("html_inline", "html_block"):
        parser.add_render_rule(kind, _raw_html)
    for kind in ("em_open", "em_close", "strong_open", "strong_close"):
        parser.add_render_rule(kind, _emphasis)
    return parser


def _raw_html(_: RendererHTML, tokens: Sequence[Token], index: int, options: Any, environment: Any) -> str:
    """Passes HTML on, but keeps as text a tag that is never closed, such as <your-key>."""

    def shown(tag: re.Match[str]) -> str:
        name = tag[1].lower()
        is_element = name in environment["closed"] or name in _NEVER_CLOSED or tag[0].endswith("/>")
        return tag[0] if is_element else html.escape(tag[0])

    return _TAG.sub(shown, tokens[index].content)


def _emphasis(_: RendererHTML, tokens: Sequence[Token], index: int, options: Any, environment: Any) -> str:
    """Drops the marks of emphasis, but not from between digits, where 2*3*4 would become 234."""
    before = tokens[index - 1].content[-1:] if index else ""
    after = tokens[index + 1].content[:1] if index + 1 < len(tokens) else ""
    is_product = (
        (before + after).isascii() and before.isalnum() and after.isalnum() and tokens[index].markup == "*"
    )
    return tokens[index].markup if is_product or (before.isdigit() and after.isdigit()) else ""
