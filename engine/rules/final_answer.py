"""Whether a reply's final answer is certainly right or certainly wrong, so that no judge is needed.

The matcher accepts only the same text or the same option, and rejects only another option. It never compares
values: 3.1 is not the version 3.10, the German 12.000 is not 12, and "50 mg" may be in the wrong unit.
"""

import re
from string import ascii_uppercase

from livingarena.engine.subjects.golds import accepted_answers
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
_SPACED_FRACTION = re.compile(r"(-?\d+) / (\d+)\.?", re.ASCII)
_COUNT = re.compile(r"(\d+) ([^\W\d_]+(?: [^\W\d_]+)?)\.?")
_CHOSEN = re.compile(r"(?:the (?:correct )?answer is:?|answer:) (.+)", re.IGNORECASE)


def final_answer(reply: str) -> str:
    """Returns what follows "Final answer:" on a reply's last line, or a one-line reply, or else ""."""
    if len(line := last_line(reply).strip()) > _LONGEST:
        return ""
    if labelled := _LABELLED.fullmatch(line) or _LABELLED.fullmatch(_unwrapped(line)):
        return labelled[1]
    return line if line == reply.strip() else ""


def certain_grade(reply: str, gold: str, question: str = "") -> bool | None:
    """True if the reply is certainly right, False if it is certainly wrong, and None if it needs a judge."""
    given, golds = final_answer(reply), accepted_answers(gold.strip())
    options = options_shown(question)
    right = [_options_named(answer, options) for answer in golds]
    if not all(right):
        return any(same_answer(given, answer, question) for answer in golds) or None
    stated = _CHOSEN.fullmatch(_unwrapped(last_line(reply).strip()[: _LONGEST + 1]))
    chosen = _options_chosen(stated[1] if stated else given, options)
    if len(chosen) != 1 or any(len(letters) != 1 for letters in right):
        return None
    if chosen in right:
        return True
    texts = dict(zip(ascii_uppercase, (option.strip().casefold() for option in options), strict=False))
    # A bank may list the right option twice.
    return None if texts[chosen[0]] in (texts[letter] for [letter] in right) else False


def is_gold(reply: str, gold: str, question: str = "") -> bool:
    """Whether the reply's final answer is certainly the gold answer."""
    return certain_grade(reply, gold, question) is True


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
    if fraction := _SPACED_FRACTION.fullmatch(given):
        return gold in (given, fraction.expand(r"\1/\2"))
    if (count := _COUNT.fullmatch(given)) and count[1] == gold:
        return _asks_how_many(question, count[2])
    return given == gold or (given == f"{gold}." and bool(_NUMBER_AND_STOP.fullmatch(given)))


def _asks_how_many(question: str, things: str) -> bool:
    """Whether the question's one "how many" counts just these things, as "How many hens are left?" does."""
    _, *counted = re.split(r"\b[Hh]ow many ", question)
    # The verb shows that the name is complete: "square" is not "square feet", nor "miles" "miles per hour".
    verb = r" (?:are|is|were|was|do|does|did|will|would|can|could|has|have|had|should)\b"
    return len(counted) == 1 and bool(re.match(re.escape(things) + verb + r"[^.?!,(]*\?\s*$", counted[0]))


def _options_chosen(given: str, options: list[str]) -> list[str]:
    """Returns the letters of the options that an answer could mean, ignoring its markup and full stop."""
    while not (named := _options_named(given, options)):
        if (inner := _unwrapped(given).removesuffix(".")) == given:
            break
        given = inner
    return named


def _options_named(answer: str, options: list[str]) -> list[str]:
    """Returns the letters of the options that an answer could mean.

    There are two if it is one option's letter and another's text.
    """
    return [
        letter
        for letter, option in zip(ascii_uppercase, map(str.strip, options), strict=False)
        if answer in (letter, option, f"Option {letter}", f"{letter}. {option}", f"{letter}: {option}")
        or answer.removesuffix(f" {option}") in (f"{letter})", f"({letter})")
    ]


def _unwrapped(text: str) -> str:
    found = _MARKUP.fullmatch(text)
    return found[found.lastindex or 0].strip() if found else text
