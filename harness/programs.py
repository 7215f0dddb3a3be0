"""Programs with which to compare the sandbox and an ordinary CPython."""

import subprocess
from pathlib import Path
from random import Random

from livingarena.engine.providers.sim.programs import draw_program
from livingarena.engine.subjects.code import CODE

_FORMS = {
    "n": (
        *("({n} + {n})", "({n} * {n})", "({n} // (abs({n}) + 1))", "({n} % -7)", "({n} ^ {n} << 33)", "~{n}"),
        *("len({s})", "sum({a})", "{s}.find({s})", "round({f})", "({n} if {a} else {n})", "pow({n}, 13)"),
    ),
    "f": ("({n} / 7)", "({f} * {f})", "round({f}, 2)", "({f} % 1.5)", "abs({f}) ** 0.5", "({f} - 1e-9)"),
    "s": (
        *("{s}[::-2]", "{s}.title()", "{s}.replace('a', {s})", "({s} + {s})", "{s}.center(9, '*')"),
        *(
            "str({n})",
            "repr({f})",
            "format({f}, '+.3e')",
            "'-'.join(sorted({s}))",
            "hex({n})",
            "{s}.strip('ab')",
        ),
    ),
    "a": (
        *("sorted({a}, key=abs)", "({a} + {a})", "{a}[1::2]", "[x * {n} for x in {a} if x % 3]"),
        *(
            "list(map(ord, {s}))",
            "list(dict.fromkeys({a}))",
            "list(divmod({n}, 5))",
            "sorted(set({a}) - set({a}))",
        ),
    ),
}
"""Templates of expressions, by the type of their value: an integer, a float, a string or a list."""


def written():
    """Returns the programs in `programs.txt`, where each is one line, with a pilcrow for a line break."""
    return [
        line.replace("¶", "\n") for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    ]


def generated(count, seed=0):
    """Returns random programs: four in five print an expression, and the rest are a simulated asker's."""
    rng = Random(seed)
    leaves = {
        "n": lambda: f"({rng.randint(-99, 99)})",
        "f": lambda: f"({rng.uniform(-9, 9):.3f})",
        "s": lambda: repr("".join(rng.choices("abC é'1", k=rng.randint(0, 6)))),
        "a": lambda: str([rng.randint(-9, 9) for _ in range(rng.randint(0, 5))]),
    }

    def expression(kind, depth):
        if not depth:
            return leaves[kind]()
        first, *rest = rng.choice(_FORMS[kind]).split("{")
        return "(" + first + "".join(expression(part[0], depth - 1) + part[2:] for part in rest) + ")"

    return [
        f"print(repr({expression(rng.choice('nfsa'), 3)})[:400])"
        if number % 5
        else draw_program(rng.choice(CODE.names), rng.randint(-3, 6), rng).source
        for number in range(count)
    ]


def native_output(python, program):
    """Runs a program in an ordinary CPython, with no sandbox. Use it only for this module's own programs."""
    return subprocess.check_output(
        [python, "-I", "-S", "-X", "utf8", "-W", "ignore", "-c", program],
        encoding="utf-8",
        stderr=subprocess.DEVNULL,
    )
