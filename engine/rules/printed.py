"""Whether an answer is the line that a program printed. Case and inner spacing count."""

import re

from livingarena.engine.text import last_line

_FINAL = re.compile(
    r"(?:^|(?<=\. ))[ \t>#*_-]*?(\*\*|__)?final answer(?:(:\*\*|:__|\*\*:|__:)(?(1)|(?!))|:)"
    r"(?:\s*(?P<fence>`{3,})[\w-]*[ \t]*\n(?P<block>.*?)\n[ \t]*(?P=fence)|\s*(?P<line>[^\n]*))",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_WRAPPED = re.compile(
    r"(?:`{3,}[\w-]*[ \t]*\n(.*)\n`{3,}|(`+)(.+?)\2|\*\*(.+)\*\*|\"(.*)\"|'(.*)'|“(.*)”|‘(.*)’"
    r"|\$\$?(.+?)\$\$?|\\(?:boxed|text|texttt)\{(.*)\})\.?",
    re.DOTALL,
)
_IN_PROSE = re.compile(r"\bprints:? ([^\n]+?)\.?(?:\s*final answer:)?\s*\Z", re.IGNORECASE)
_LONGEST = 5000


def stated_output(reply: str) -> str:
    """What follows the last "Final answer:", on its line or in a code block. Empty if there is none."""
    *_, last = None, *_FINAL.finditer(reply[-4 * _LONGEST :])
    if last is None:
        return ""
    text = (last["line"] if last["block"] is None else last["block"]).strip()
    # Bold that was opened before the label, and not closed there, ends after the answer.
    return text.removesuffix(last[1]).strip() if last[1] and not last[2] else text


def as_final_answer(restated: str) -> str:
    """A reply to the request for the line alone, with the label "Final answer:" added if it has none."""
    if stated_output(restated):
        return restated
    if restated.startswith(("```", "$$", "\\[")):
        return f"Final answer:\n{restated}"
    return f"Final answer: {last_line(restated)}"


def is_output(answer: str, output: str) -> bool:
    """Only the answer is unwrapped, since the output's own quotation marks are part of it."""
    answer, output = answer.strip(), output.strip()
    while answer != output and len(answer) < _LONGEST and (found := _WRAPPED.fullmatch(answer)):
        answer = next(each for each in reversed(found.groups()) if each is not None).strip()
    return answer == output


def is_right(reply: str, output: str) -> bool:
    """With no final answer, the whole reply may be the line, or may end by saying what the program prints."""
    stated = stated_output(reply)
    if not stated and (said := _IN_PROSE.search(reply[-_LONGEST:])):
        stated = said[1]
    return is_output(stated, output) or is_output(reply, output)


def needs_final_line(reply: str, output: str) -> bool:
    """A full stop after the right answer may end the sentence, or be part of the answer."""
    stated = stated_output(reply)
    return not is_right(reply, output) and (not stated or is_output(stated.removesuffix("."), output))
