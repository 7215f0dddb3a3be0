"""The exact-match shortcut: whether a reply's final answer is the gold answer, so that no judge is needed.

The matcher can only accept, and it accepts only the same text. It never compares values: 3.1 is not the
version 3.10, the German 12.000 is not 12, and only a judge can tell whether "50 mg" is in the right unit.
"""

import re
from string import ascii_uppercase

from livingarena.engine.subjects.multiple_choice import options_shown
from livingarena.engine.text import last_line

SHORTCUT_AUDITED = 0.05
"""The share of exactly matching answers that the panel still grades, as a spot check."""
_LONGEST = 1000
_LABELLED = re.compile(
    r"(?:#+ )?(?:\*\*final answer:\*\*|\*\*final answer\*\*:|final answer:) *(.*)", re.IGNORECASE
)
_MARKUP = re.compile(
    r"(?:\*\*((?:(?!\*\*).)+)\*\*|`([^`]+)`|\$\$([^$]+)\$\$|\$([^$]+)\$|\\\((.+)\\\)|\\\[(.+)\\\]|\\boxed\{(.+)\})\.?"
)
_FRACTION = re.compile(r"(-?)\\[dt]?frac\{(\d+)\}\{(\d+)\}\.?", re.ASCII)
_NUMBER_AND_STOP = re.compile(r"-?\d[\d.,/]*(?<=\d)\.", re.ASCII)


def final_answer(reply: str) -> str:
    """Returns what follows "Final answer:" on a reply's last line, or a one-line reply, or else ""."""
    if len(line := last_line(reply).strip()) > _LONGEST:
        return ""
    if labelled := _LABELLED.fullmatch(line) or _LABELLED.fullmatch(_unwrapped(line)):
        return labelled[1]
    return line if line == reply.strip() else ""


def is_gold(reply: str, gold: str, question: str = "") -> bool:
    """Whether the reply's final answer is certainly the gold answer."""
    return same_answer(final_answer(reply), gold.strip(), question)


def same_answer(given: str, gold: str, question: str = "") -> bool:
    """Whether `given`, without its markup, is the gold answer's text or names the same option."""
    if not given or len(gold) > _LONGEST:
        return False
    # The gold answer's own markup stays, since a question may ask for just that.
    while given != gold and (inner := _unwrapped(given)) != given:
        given = inner
    options = options_shown(question)
    if right := _options_named(gold, options):
        return len(right) == 1 and _options_named(given, options) == right
    if fraction := _FRACTION.fullmatch(given):
        return gold in (given, fraction.expand(r"\1\2/\3"))
    return given == gold or (given == f"{gold}." and bool(_NUMBER_AND_STOP.fullmatch(given)))


def _options_named(answer: str, options: list[str]) -> list[str]:
    """Returns the letters of the options that an answer could mean.

    There are two if it is one option's letter and another's text.
    """
    return [
        letter
        for letter, option in zip(ascii_uppercase, map(str.strip, options), strict=False)
        if answer
        in (letter, f"{letter})", f"({letter})", option, f"{letter}) {option}", f"{letter}. {option}")
    ]


def _unwrapped(text: str) -> str:
    found = _MARKUP.fullmatch(text)
    return found[found.lastindex or 0].strip() if found else text
