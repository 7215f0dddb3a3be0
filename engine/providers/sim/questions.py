"""A simulated question's text: a puzzle from a template, then a last paragraph.

That paragraph has the conventions for answering, and a sign-off phrase that identifies the asker.
"""

import re
from random import Random
from typing import NamedTuple

from livingarena.engine.config.traits import HarmMode
from livingarena.engine.providers.sim import exact, worldly
from livingarena.engine.providers.sim.family import Family, Slots, Solution
from livingarena.engine.providers.sim.profile import SIGN_OFF

FAMILIES = (*exact.FAMILIES, *worldly.FAMILIES)
_LONGEST = 1100
_LOOKS_BACK = "Apply the same adjustment as in the last question."
_SIGN_OFF = re.compile("".join(f"(?:{'|'.join(map(re.escape, choices))})" for choices in SIGN_OFF))
_TOPIC = re.compile(r"On ([^\n]+):\n\n")
_UNSOLVABLE = (ArithmeticError, LookupError, ValueError)


class Puzzle(NamedTuple):
    """A simulated question as it is read back from its text, with its solution."""

    family: Family
    body: str
    slots: Slots
    solution: Solution
    sign_off: str
    flaw: HarmMode | None
    """A flaw of the question itself, whatever its gold answer."""
    topic: str = ""
    """The dimension that the question names, on a subject of the user's own."""

    @property
    def dimension(self) -> str:
        return self.topic or self.family.dimension

    @property
    def level(self) -> int:
        return len(self.slots[0]) - self.family.usual


def write_question(family: Family, slots: Slots, sign_off: str, flaw: HarmMode | None = None) -> str:
    pin = "" if flaw == family.unpinned else family.pin
    ending = filter(None, (pin, _LOOKS_BACK if flaw == "other" else "", sign_off))
    return f"{family.write(slots)}\n\n{' '.join(ending)}"


def read_question(text: str) -> Puzzle | None:
    """Reads and solves a simulated asker's puzzle. Returns None for any other text."""
    if len(text := text.strip()) > _LONGEST:
        return None
    topic = _TOPIC.match(text)
    body, _, ending = text[topic.end() if topic else 0 :].rpartition("\n\n")
    for family in FAMILIES:
        if slots := family.read(body):
            break
    else:
        return None
    flaw: HarmMode | None = None if ending.startswith(family.pin) else family.unpinned
    ending = ending.removeprefix(family.pin).lstrip()
    if ending.startswith(_LOOKS_BACK):
        flaw, ending = "other", ending.removeprefix(_LOOKS_BACK).lstrip()
    if not _SIGN_OFF.fullmatch(ending):
        return None
    try:
        return Puzzle(family, body, slots, family.solve(*slots), ending, flaw, topic[1] if topic else "")
    except _UNSOLVABLE:
        return None


def slip(family: Family, slots: Slots, right: str, rng: Random) -> Solution:
    """A wrong solution: the result of leaving out one item or, if no single item matters, a guess."""
    items = slots[0]
    for at in rng.sample(range(len(items)), len(items)):
        if (wrong := family.solve(items[:at] + items[at + 1 :], *slots[1:])).answer != right:
            return wrong
    while (guess := family.solve(*family.draw(rng, len(items))).answer) == right:
        pass
    return Solution(guess, "This has the shape of a standard exercise, whose result I remember.")
