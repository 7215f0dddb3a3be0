"""Separates a model's thinking from its reply, for servers that send both as one text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from livingarena.engine.calls.replies import json_spans


class Marks(NamedTuple):
    """Regular expressions for the marks that open and close a model's thinking."""

    opens: str
    closes: str
    plain_words: bool = False
    """Whether the marks could be ordinary text.

    If so, they count only if the reply begins with the opening one.
    """


def _tag(name: str) -> Marks:
    return Marks(f"<{name}>", f"</{name}>")


_HARMONY_TURN = r"(?:<\|start\|>assistant)?<\|channel\|>"
MARKS = (
    *map(_tag, ("think", "thinking", "thought", "thoughts", "reasoning", "reflection")),
    *map(_tag, ("analysis", "scratchpad")),
    *map(_tag, ("seed:think", "mm:think", "longcat_think")),
    Marks(r"\[THINK\]", r"\[/THINK\]"),
    Marks(r"<\|think\|>", r"<\|/think\|>|</\|think\|>"),
    Marks(r'<details type="reasoning"[^>]*>', "</details>", plain_words=True),
    Marks("◁think▷", "◁/think▷"),
    Marks(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    Marks(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    Marks(r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    Marks(r"<\|channel>thought", r"<channel\|>"),
    Marks(
        rf"{_HARMONY_TURN}(?:analysis|commentary)[^\n]{{0,80}}?<\|message\|>",
        rf"(?:<\|end\|>\s*)?{_HARMONY_TURN}final[^\n]{{0,80}}?<\|message\|>",
    ),
    # The same, from a server that drops special tokens.
    Marks(r"\A\s*(?-i:analysis(?=[A-Z][a-z']*,? [a-zA-Z]))", "(?-i:assistantfinal)"),
    Marks("Here is my thought process:", "Here is my response:", plain_words=True),
    Marks("Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),
    Marks(r"Thinking\.\.\.\n(?=(?s:.*)\.\.\.done thinking)", r"\.\.\.done thinking\.", plain_words=True),
)
_COMPILED = [
    (re.compile(marks.opens, re.I), re.compile(marks.closes, re.I), marks.plain_words) for marks in MARKS
]
# Every mark contains one of these strings, and searching for them is far cheaper than running the patterns.
_HINTS = (
    "<",
    "◁",
    "think]",
    "analysis",
    "assistantfinal",
    "here is my",
    "here are my",
    "[begin",
    "done think",
)
_REPLY_MARKS = re.compile(
    r"\A\s*<\|(?:begin_of_solution|START_RESPONSE)\|>"
    r"|(?:<\|(?:end_of_solution|END_RESPONSE|return|end)\|>|\[END FINAL RESPONSE\])\s*\Z"
)
_WORKING = re.compile(r"\s*<(reasoning|analysis)>", re.IGNORECASE)
_CODE = re.compile(r"^```.*?^```|`[^`\n]{1,80}`", re.DOTALL | re.MULTILINE)
_LONGEST_MENTION = 20
"""An opening and a closing mark in mid-line, at most this many characters apart, are only a mention of them.
"""
_MOST_BLOCKS = 50


class Split(NamedTuple):
    """A model's text, separated into its thinking and its reply."""

    thinking: str
    reply: str
    ended: bool = True
    """False if the text stops inside the thinking."""
    unopened: bool = False
    """Whether the text began inside the thinking, as when the server's chat template wrote the opening mark.
    """


def split_thinking(text: str, prompt: str) -> Split:
    """Separates a model's text into thinking and reply.

    A mark is treated as ordinary text if it is quoted in code or JSON, or if the prompt talks about it.
    """
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS):
        return Split("", text)
    found = [(opens, closes) for opens, closes, plain in _COMPILED if _is_used(text, opens, closes, plain)]
    # The kind of mark that appears first is the model's own. Any other kind may be part of what it says.
    found.sort(key=lambda pair: min(mark.start() for pattern in pair if (mark := pattern.search(text))))
    for opens, closes in found:
        talked_about = bool(opens.search(prompt) or closes.search(prompt))
        split = _split(text, opens, closes, talked_about)
        # Models also use these tags for a whole reply that shows its working.
        if _WORKING.match(text) and split.ended and not split.reply.strip() and "final answer" in lowered:
            break
        if split.reply != text:
            return split._replace(reply=_REPLY_MARKS.sub("", split.reply).strip())
    return Split("", text)


def _is_used(text: str, opens: re.Pattern[str], closes: re.Pattern[str], plain_words: bool) -> bool:
    if plain_words:
        return bool(opens.match(text.lstrip()))
    return bool(opens.search(text) or closes.search(text))


def _split(text: str, opens: re.Pattern[str], closes: re.Pattern[str], talked_about: bool) -> Split:
    thinking: list[str] = []
    reply, rest, unopened = "", text, False
    for _ in range(_MOST_BLOCKS):
        if talked_about:
            mark = opens.match(rest, len(rest) - len(rest.lstrip()))
        else:
            mark = next(_real_marks(rest, opens, closes), None)
        if mark is None:
            break
        before, rest = rest[: mark.start()], rest[mark.end() :]
        if mark.re is closes:
            # Everything before a closing mark was thinking, even text that had seemed to be the reply.
            unopened = unopened or not thinking
            thinking.append(reply + before)
            reply = ""
            continue
        reply += before
        if not (end := closes.search(rest)):
            return Split(_joined([*thinking, rest]), reply, ended=False, unopened=unopened)
        thinking.append(rest[: end.start()])
        rest = rest[end.end() :]
    return Split(_joined(thinking), reply + rest, unopened=unopened)


def _real_marks(text: str, opens: re.Pattern[str], closes: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """Yields the marks that really delimit thinking, and skips those that are quoted or only mentioned."""
    marks = sorted([*opens.finditer(text), *closes.finditer(text)], key=re.Match.start)
    quoted = [*json_spans(text), *(code.span() for code in _CODE.finditer(text))] if marks else []
    talk_ends = 0
    for mark in marks[: 4 * _MOST_BLOCKS]:
        if mark.start() < talk_ends or any(start < mark.start() < end for start, end in quoted):
            continue
        line = text[text.rfind("\n", 0, mark.start()) + 1 : mark.start()]
        if mark.re is closes:
            is_the_answer = "final answer" in line.lower() and not text[mark.end() :].strip(" \n.*`'\"")
            if not is_the_answer:
                yield mark
            continue
        end = closes.search(text, mark.end())
        if not line.strip() or (end and end.start() - mark.end() > _LONGEST_MENTION):
            yield mark
        elif end:
            talk_ends = end.end()


def _joined(parts: list[str]) -> str:
    return "\n".join(filter(None, map(str.strip, parts)))
