"""The programs of simulated askers. Each is a list of numbers and a known body, so nothing has to be run."""

import math
import re
from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from random import Random
from typing import NamedTuple

from livingarena.engine.rules.types import Dimension
from livingarena.engine.subjects.code import program_in

_USUAL_LENGTH = 6
_VALUES = re.compile(r"values = \[([1-9](?:, [1-9]){2,30})\]\n(.*)", re.DOTALL)
_BODIES: dict[Dimension, tuple[str, Callable[[list[int]], object]]] = {
    "Strings": (
        'text = "".join("abcdefghij"[n] for n in values)\nprint(text[::-1].replace("c", "C").center(3))',
        lambda values: "".join("abCdefghij"[n] for n in reversed(values)),
    ),
    "Numbers": (
        "import math\nprint(abs(-math.prod(values) // 7) % 97 ^ 5)",
        lambda values: math.ceil(math.prod(values) / 7) % 97 ^ 5,
    ),
    "Collections": (
        "last = {n: at for at, n in enumerate(values)}\nprint(list(last.values()))",
        lambda values: [len(values) - 1 - values[::-1].index(n) for n in dict.fromkeys(values)],
    ),
    "Control flow": (
        "total = 0\nfor n in values:\n    if n == 5:\n        continue\n    total += n\n"
        "    while total > 11:\n        total -= 11\nprint(total)",
        lambda values: (total := sum(n for n in values if n != 5)) and (total - 1) % 11 + 1,
    ),
    "Functions": (
        "def add(n, seen=[0]):\n    seen[0] += n\n    return seen[0]\n\n"
        "print(sum(map(lambda n: add(n), values)))",
        lambda values: sum(accumulate(values)),
    ),
    "Classes": (
        "class Tally:\n    count = 0\n\n    def __init__(self, n):\n        Tally.count = n - self.count\n\n"
        "print([Tally(n) for n in values][0].count)",
        lambda values: reduce(lambda count, n: n - count, values, 0),
    ),
}


class Program(NamedTuple):
    dimension: Dimension
    values: list[int]

    @property
    def source(self) -> str:
        return f"values = {self.values}\n{_BODIES[self.dimension][0]}"

    @property
    def level(self) -> int:
        return len(self.values) - _USUAL_LENGTH

    @property
    def output(self) -> str:
        return str(_BODIES[self.dimension][1](self.values))

    def slip(self, rng: Random) -> str:
        """Returns a wrong output: that of the same program with other values."""
        others = (draw_program(self.dimension, self.level, rng).output for _ in range(100))
        return next((output for output in others if output != self.output), "None")


def draw_program(dimension: Dimension, level: int, rng: Random) -> Program:
    return Program(dimension, [rng.randint(1, 9) for _ in range(max(3, _USUAL_LENGTH + level))])


def read_program(question: str) -> Program | None:
    if not (found := _VALUES.fullmatch(program_in(question))):
        return None
    values = list(map(int, found[1].split(", ")))
    return next((Program(name, values) for name, (body, _) in _BODIES.items() if body == found[2]), None)
