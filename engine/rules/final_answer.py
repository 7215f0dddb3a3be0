"""Whether a reply's final answer is certainly the gold answer, so that no judge is needed.

It can only accept. Case and quotation marks may be the very thing that was asked for, and a number
that differs may be a rounding or in another unit, so those go to the judges.
"""

import re
from fractions import Fraction

from livingarena.engine.rules.units import is_the_questions_unit
from livingarena.engine.text import last_line

SHORTCUT_AUDITED = 0.05
"""The share of such answers that the panel grades all the same."""
_LONGEST = 1000
_LABELLED = re.compile(
    r"(?:#+ )?(?:\*\*final answer:\*\*|\*\*final answer\*\*:|final answer:) *(.*)", re.IGNORECASE
)
_MARKUP = re.compile(
    r"(?:\*\*((?:(?!\*\*).)+)\*\*|`([^`]+)`|\$\$([^$]+)\$\$|\$([^$]+)\$|\\\((.+)\\\)|\\\[(.+)\\\]|\\boxed\{(.+)\})\.?"
)
_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
# Not 007, which may be a code.
_NUMBER = re.compile(r"-?(?:[1-9]\d{0,2}(?:,\d{3})+|0|[1-9]\d*)(?:\.\d+|/[1-9]\d*)?", re.ASCII)
_WITH_UNIT = re.compile(r"(?:\\?(\$))?(.*?[^\sA-Za-z.]) ?([A-Za-z]*)(?: per ([a-z]+))?\.?")


def final_answer(reply: str) -> str:
    """What follows "Final answer:" on the last line, or a whole reply of one line. Else it is empty."""
    if len(line := last_line(reply).strip()) > _LONGEST:
        return ""
    if labelled := _LABELLED.fullmatch(line) or _LABELLED.fullmatch(_unwrapped(line)):
        return labelled[1]
    return line if line == reply.strip() else ""


def is_gold(reply: str, gold: str, question: str = "") -> bool:
    return same_answer(final_answer(reply), gold.strip(), question)


def same_answer(given: str, gold: str, question: str = "") -> bool:
    """The same text once the markup is off `given`, or the same number, perhaps with the question's unit."""
    if not given or len(gold) > _LONGEST:
        return False
    # The gold answer's own markup stays, since a question may ask for just that.
    while given != gold and (inner := _unwrapped(given)) != given:
        given = inner
    if given == gold:
        return True
    if (wanted := _number(gold)) is None or not (parts := _WITH_UNIT.fullmatch(given)):
        return False
    number, units = _unwrapped(parts[2]), filter(None, parts.group(1, 3, 4))
    # A question that holds the number in this other form may ask to convert it.
    if number != gold and number in question:
        return False
    return _number(number) == wanted and all(is_the_questions_unit(unit, question) for unit in units)


def _unwrapped(text: str) -> str:
    found = _MARKUP.fullmatch(text)
    return found[found.lastindex or 0].strip() if found else text


def _number(text: str) -> Fraction | None:
    if _FRACTION.fullmatch(text.removeprefix("-")):
        text = _FRACTION.sub(r"\1/\2", text)
    if not _NUMBER.fullmatch(text):
        return None
    value = Fraction(text := text.replace(",", ""))
    # To reduce a fraction may be the task.
    return None if "/" in text and text != str(value) else value
