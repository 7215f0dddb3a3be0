"""Reads reStructuredText as Sphinx shows it, without running Sphinx or following its includes."""

import csv
import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from livingarena.engine.subjects.documents.blocks import Block, Content, raised
from livingarena.engine.subjects.documents.grids import Cell, table_blocks
from livingarena.engine.subjects.documents.plain import Headings, decoded, text_blocks

_EXPLICIT = re.compile(
    r"\.\.(?: +|$)(?:\[(?P<note>[^\]]+)\]|(?:\|(?P<short>[^|]+)\| +)?(?P<name>[\w:-]+?) ?::(?= |$))? *"
)
_OPTION = re.compile(r":([\w -]+):(?: +(.*)|$)")
_ITEM = re.compile(r"([-*+•]|#\.|\d+[.)]) +")
_INLINE = re.compile(
    r"``(?P<literal>.{1,500}?)``"
    r"|(?::(?P<role>[\w:+.-]{1,40}):)?`(?P<quoted>[^`]{1,500})`_{0,2}"
    r"|(?<![\w*])(?P<stars>\*\*?)(?P<stressed>[^\s*][^*]{0,500})(?<=\S)(?P=stars)(?![\w*])"
    r"| ?\[(?P<note>[#*\w.-]{1,40})\]_"
    r"|\|(?P<short>[^|\s][^|\n]{0,60})\|_{0,2}"
    r"|\\[ \n]",
    re.DOTALL,
)
_NOT_SHOWN = frozenset({
    "toctree", "contents", "index", "image", "include", "literalinclude", "raw", "meta", "highlight",
    "module", "currentmodule", "sectnum", "role", "default-role", "tabularcolumns", "autosummary",
    "testsetup", "testcleanup", "todo", "rst-class", "sectionauthor", "moduleauthor",
})  # fmt: skip
_CODE = ("code", "code-block", "sourcecode", "math", "doctest", "parsed-literal")
_UNLABELLED = (
    "only",
    "container",
    "figure",
    "tabs",
    "rubric",
    "topic",
    "admonition",
    "sidebar",
    "table",
    "tab",
)
_LABELS = {"versionadded": "Added in version", "versionchanged": "Changed in version", "seealso": "See also"}


def read_rst(data: bytes) -> Content:
    return _Reader([line.rstrip() for line in decoded(data).expandtabs().split("\n")]).content


def _indented(lines: Sequence[str], start: int) -> tuple[list[str], int]:
    """The indented lines from `start` on, moved to the margin, and the index of the line after them."""
    end = start
    while end < len(lines) and lines[end][:1] in ("", " "):
        end += 1
    return dedent("\n".join(lines[start:end])).split("\n"), end


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self.content = Content()
        self._headings = Headings()
        self._substitutions: dict[str, str] = {}
        self._notes: dict[str, list[str]] = {}
        self._collect_definitions(lines)
        self.content.blocks = [block for block in self._blocks(lines, is_top=True) if block.text]

    def _collect_definitions(self, lines: list[str]) -> None:
        notes = []
        for index, line in enumerate(lines):
            if (found := _EXPLICIT.match(line)) and (found["note"] or found["short"]):
                text = " ".join(" ".join([line[found.end() :], *_indented(lines, index + 1)[0]]).split())
                if found["note"]:
                    notes.append((found["note"], text))
                elif found["name"] == "replace":
                    self._substitutions[found["short"]] = self._inline(text)
        for label, text in reversed([(label, self._inline(text)) for label, text in notes]):
            self._notes.setdefault(label, []).append(self.content.add_note(text))

    def _blocks(self, lines: list[str], is_top: bool = False) -> Iterator[Block]:
        index, count, lead, is_literal = 0, 0, "", False
        while index < len(lines):
            line, start = lines[index], index
            if not line:
                index += 1
                continue
            if line.startswith(" "):
                body, index = _indented(lines, index)
                blocks = [Block("\n".join(body).strip("\n"))] if is_literal else list(self._blocks(body))
                blocks = [block._replace(lead=block.lead or lead) for block in blocks]
            elif explicit := _EXPLICIT.match(line):
                # Two dots alone before an empty line end a construct, and hide nothing.
                is_empty = line == ".." and lines[index + 1 : index + 2] == [""]
                body, index = ([], index + 1) if is_empty else _indented(lines, index + 1)
                is_directive = explicit["name"] and not explicit["short"]
                blocks = (
                    list(self._directive(explicit["name"], line[explicit.end() :], body))
                    if is_directive
                    else []
                )
            elif item := _ITEM.match(line):
                body, index = _indented(lines, index + 1)
                count = int(item[1][:-1][:9]) if item[1][0].isdigit() else count + 1
                marker = f"{count}." if item[1] == "#." else item[1]
                first, *blocks = list(self._blocks([line[item.end() :], *body])) or [Block("")]
                blocks.insert(0, Block(f"{marker} {first.text}", tight=True, lead=lead))
            else:
                while index < len(lines) and lines[index]:
                    index += 1
                heading, rest = self._headings.split(lines[start:index])
                if heading:
                    blocks, index = [heading._replace(text=self._inline(heading.text))], index - len(rest)
                else:
                    blocks = [self._paragraph(block) for block in text_blocks(rest)]
                count, lead = 0, " ".join(blocks[-1].text.split()) if blocks and not heading else ""
                lead = lead if lead.endswith(":") and len(lead) < 300 else ""
            is_literal = lines[index - 1].endswith("::") and not line.startswith((" ", ".."))
            yield from (block._replace(place=f"line {start + 1}") if is_top else block for block in blocks)

    def _paragraph(self, block: Block) -> Block:
        text = re.sub(r"(?:^|\s)::$", "", block.text)
        text = text[:-1] if text.endswith("::") else text
        is_metadata = text in (":orphan:", ":nosearch:") or text.startswith((":tocdepth:", "__ "))
        return block._replace(text="" if is_metadata else self._inline(text), lead=self._inline(block.lead))

    def _directive(self, name: str, argument: str, body: list[str]) -> Iterator[Block]:
        options = {}
        while body and (option := _OPTION.match(body[0])):
            options[option[1]], body = option[2] or "", body[1:]
        if name in _NOT_SHOWN or (name.startswith("auto") and not any(body)):
            return
        if name in _CODE:
            formula = [argument] if name == "math" else []
            yield Block("\n".join([*formula, *body]).strip("\n"))
        elif name in ("list-table", "csv-table"):
            header = [options["header"]] if "header" in options else []
            rows = (
                self._list_rows(body)
                if name == "list-table"
                else csv.reader(header + body, skipinitialspace=True)
            )
            cells = [[Cell(" ".join(self._inline(text).split())) for text in row] for row in rows if row]
            declared = options.get("header-rows", "")
            yield from table_blocks(
                cells, int(declared[:2]) if declared.isdecimal() else len(header), argument
            )
        else:
            label = _LABELS.get(name, name.rpartition(":")[2].removeprefix("auto").capitalize())
            argument = "" if name in ("only", "container", "figure") else argument
            opening = argument if name in _UNLABELLED else f"{label}: {argument}".rstrip()
            # A short argument names what the directive describes, such as a function or a setting.
            lead = self._inline(opening) if argument and body[:1] == [""] and len(opening) < 200 else ""
            for index, block in enumerate(self._blocks([opening, *body])):
                yield block._replace(lead=f"{lead}\n{block.lead}".strip()) if index else block

    def _list_rows(self, lines: list[str]) -> list[list[str]]:
        rows: list[list[str]] = []
        for line in lines:
            if start := re.match(r"([*-] +|  )-(?: |$)", line):
                if start[1].strip() or not rows:
                    rows.append([])
                rows[-1].append(line[start.end() :])
            elif rows:
                rows[-1][-1] += f" {line}"
        return rows

    def _inline(self, text: str) -> str:
        return _INLINE.sub(self._shown, text)

    def _shown(self, found: re.Match[str]) -> str:
        if quoted := found["quoted"]:
            role = found["role"] or ""
            if role in ("sup", "superscript"):
                return raised(quoted)
            if role in ("pep", "rfc"):
                return f"{role.upper()} {quoted}"
            if role != "math" and quoted.endswith(">") and (words := quoted.rpartition("<")[0].strip()):
                return words
            return quoted.lstrip("~!") if role else quoted
        if label := found["note"]:
            marks = self._notes.get(label, [found[0]])
            # Notes that are numbered automatically are cited in their order.
            return marks.pop() if len(marks) > 1 else marks[0]
        if found["short"]:
            return self._substitutions.get(found["short"], found[0])
        return found["literal"] or self._inline(found["stressed"] or "")
