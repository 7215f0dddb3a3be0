"""Templates for simulated questions in the dimensions of mathematics (D1), code (D2) and logic (D6)."""

from fractions import Fraction
from itertools import combinations
from random import Random

from livingarena.engine.providers.sim.family import Family, Slots, Solution, chain, listed, numbers

_PYTHON = "Assume CPython 3.12."
_NAMES = ("Ada", "Bram", "Cleo", "Dev", "Edda", "Finn", "Gita", "Hugo", "Ines", "Joss", "Kira", "Lev", "Mona")
# Bit k of a variable's mask is its value in assignment k.
_MASKS = {"p": 0xAAAA, "q": 0xCCCC, "r": 0xF0F0, "s": 0xFF00}


def _remainder(factors: list[str], modulus: str) -> Solution:
    steps = [1]
    for factor in factors:
        steps.append(steps[-1] * int(factor) % int(modulus))
    return Solution(str(steps[-1]), f"Reducing modulo ${modulus}$ after each factor: {chain(steps[1:])}.")


def _continued(terms: list[str]) -> Solution:
    top, bottom, steps = 1, 0, []
    for term in reversed(terms):
        top, bottom = int(term) * top + bottom, top
        steps.append(rf"\frac{{{top}}}{{{bottom}}}")
    return Solution(f"{top}/{bottom}", f"From the innermost term outwards, the values are ${listed(steps)}$.")


def _variance(data: list[str]) -> Solution:
    size, total, squares = len(data), sum(map(int, data)), sum(int(reading) ** 2 for reading in data)
    return Solution(
        str(Fraction(size * squares - total**2, size**2)),
        f"The sum is {total} and the sum of squares is {squares}, so the variance is "
        rf"$\frac{{{squares}}}{{{size}}} - \left(\frac{{{total}}}{{{size}}}\right)^2$.",
    )


def _exactly_one(dice: list[str], face: str) -> Solution:
    none, one, rolls = 1, 0, 1
    for sides in map(int, dice):
        shows = 1 if sides >= int(face) else 0
        none, one, rolls = none * (sides - shows), one * (sides - shows) + none * shows, rolls * sides
    return Solution(
        str(Fraction(one, rolls)),
        f"Only dice with {face} or more sides can show it. Of {rolls:,} equally likely rolls, "
        f"{one:,} have exactly one {face}.",
    )


def _loop(values: list[str], start: str) -> Solution:
    totals = [int(start)]
    for index, value in enumerate(map(int, values)):
        totals.append(totals[-1] - index * value if value % 2 else totals[-1] // 2 + value)
    return Solution(str(totals[-1]), f"`//` rounds down, even below zero. `total` goes {chain(totals)}.")


def _rounding(values: list[str]) -> Solution:
    rounded = [round(float(price)) for price in values]
    return Solution(
        str(sum(rounded)), f"`round` sends a half to the even neighbour, so the terms are {listed(rounded)}."
    )


def _cache(keys: list[str], size: str) -> Solution:
    held: list[str] = []
    evicted = []
    for key in keys:
        held = [*(other for other in held if other != key), key]
        if len(held) > int(size):
            evicted.append(held.pop(0))
    return Solution(
        listed(held), f"A hit makes its key the newest. The keys evicted are: {listed(evicted) or 'none'}."
    )


def _bubble(values: list[str]) -> Solution:
    ints = list(map(int, values))
    later = [sum(1 for other in ints[at + 1 :] if other < value) for at, value in enumerate(ints)]
    return Solution(
        str(sum(later)),
        f"Each swap undoes one inversion. The counts of smaller values to the right are {listed(later)}.",
    )


def _draw_line(rng: Random, count: int) -> Slots:
    first, *rest = rng.sample(_NAMES, count + 1)
    return [f"{name} says “{rng.choice(('knight', 'knave'))}”" for name in rest], first


def _knights(claims: list[str], first: str) -> Solution:
    knight, knights, steps = True, [first], []
    for claim in claims:
        name, said = claim.split(" says ")
        knight = (said == "“knight”") == knight
        if knight:
            knights.append(name)
        steps.append(f"{name} {'tells the truth' if knight else 'lies'}")
    return Solution(listed(knights), f"“Knight” means the same kind as the one ahead, so {listed(steps)}.")


def _draw_swaps(rng: Random, count: int) -> Slots:
    pairs = rng.choices(list(combinations(range(1, 7), 2)), k=count)
    return [f"{left} and {right}" for left, right in pairs], "".join(rng.sample("ABCDEF", 6))


def _swaps(swaps: list[str], start: str) -> Solution:
    cards, rows = list(start), [start]
    for swap in swaps:
        left, right = (int(place) - 1 for place in swap.split(" and "))
        cards[left], cards[right] = cards[right], cards[left]
        rows.append("".join(cards))
    return Solution(rows[-1], f"The row goes {chain(rows)}.")


def _draw_clauses(rng: Random, count: int) -> Slots:
    def clause() -> str:
        variables = sorted(rng.sample("pqrs", 3))
        return r" \lor ".join(rng.choice(("", r"\lnot ")) + variable for variable in variables)

    return ([f"({clause()})" for _ in range(count)],)


def _models(clauses: list[str]) -> Solution:
    alive, left = 0xFFFF, [16]
    for clause in clauses:
        allowed = 0
        for literal in clause.strip("()").split(r" \lor "):
            allowed |= _MASKS[literal[-1]] ^ (0xFFFF if literal.startswith(r"\lnot") else 0)
        alive &= allowed
        left.append(alive.bit_count())
    return Solution(str(left[-1]), f"Clause by clause, the assignments that survive number {chain(left)}.")


def _draw_walk(rng: Random, count: int) -> Slots:
    return ([f"{rng.choice(('left', 'right', 'back'))} {steps}" for steps in numbers(rng, count, 1, 12)],)


def _walk(moves: list[str]) -> Solution:
    x, y, east, north, stops = 0, 0, 0, 1, []
    for move in moves:
        turn, steps = move.split()
        east, north = {"left": (-north, east), "right": (north, -east), "back": (-east, -north)}[turn]
        x, y = x + east * int(steps), y + north * int(steps)
        stops.append((x, y))
    return Solution(str(stops[-1]), f"Each turn is relative to its heading, so it stops at {chain(stops)}.")


FAMILIES = (
    Family(
        "D1",
        "modular arithmetic",
        "What is the remainder when $«items»$ is divided by $«modulus»$?",
        lambda rng, count: (numbers(rng, count, 102, 998), str(rng.choice((17, 19, 23, 29, 31, 37, 41, 43)))),
        _remainder,
        separator=r" \times ",
    ),
    Family(
        "D1",
        "continued fractions",
        r"The continued fraction $a_0 + \frac{1}{a_1 + \frac{1}{a_2 + \cdots}}$ has the terms $«items»$, "
        "and no more. What is its value, as a fraction in lowest terms?",
        lambda rng, count: (numbers(rng, count, 1, 12),),
        _continued,
        usual=7,
    ),
    Family(
        "D1",
        "variance",
        "A gauge gives the readings $«items»$. What is their variance, as a fraction in lowest terms?",
        lambda rng, count: (numbers(rng, count, 2, 40),),
        _variance,
        usual=7,
        pin="Use the population variance.",
        doubt="it does not say whether to divide by n or by n - 1",
    ),
    Family(
        "D1",
        "probability with unequal dice",
        "Fair dice with «items» sides, each numbered from 1, are rolled together. What is the probability "
        "that exactly one shows a «face», as a fraction in lowest terms?",
        lambda rng, count: (numbers(rng, count, 4, 20), str(rng.randint(2, 7))),
        _exactly_one,
    ),
    Family(
        "D2",
        "floor division in a loop",
        "What does this Python 3 program print?\n\n```python\ntotal = «start»\n"
        "for i, v in enumerate([«items»]):\n    if v % 2:\n        total -= i * v\n    else:\n"
        "        total = total // 2 + v\nprint(total)\n```",
        lambda rng, count: (numbers(rng, count, 1, 19), str(rng.randint(3, 60))),
        _loop,
    ),
    Family(
        "D2",
        "the rounding of halves",
        "Which number does this Python snippet print?\n\n```python\nprices = [«items»]\n"
        "print(int(sum(round(p) for p in prices)))\n```",
        lambda rng, count: ([f"{whole}.5" for whole in numbers(rng, count, -9, 40)],),
        _rounding,
        usual=7,
        pin=_PYTHON,
        unpinned="version",
        doubt="Python 2 rounds halves away from zero and Python 3 to even, and no version is named",
    ),
    Family(
        "D2",
        "cache eviction",
        "An LRU cache holds «size» keys and starts empty. It is asked for the keys «items», in that order. "
        "Which keys does it then hold, from least to most recently used?",
        lambda rng, count: (rng.choices("ABCDEFG", k=count), str(rng.randint(3, 5))),
        _cache,
        usual=10,
    ),
    Family(
        "D2",
        "bubble sort",
        "How many swaps does this code make?\n\n```python\na = [«items»]\n"
        "for end in range(len(a) - 1, 0, -1):\n    for j in range(end):\n        if a[j] > a[j + 1]:\n"
        "            a[j], a[j + 1] = a[j + 1], a[j]\n```",
        lambda rng, count: (numbers(rng, count, 1, 50),),
        _bubble,
        usual=8,
    ),
    Family(
        "D6",
        "knights and knaves",
        "Knights always tell the truth and knaves always lie. «first», a knight, heads a queue. Each of the "
        "others, in order, says what the person just ahead is: «items». Who are the knights, front to back?",
        _draw_line,
        _knights,
    ),
    Family(
        "D6",
        "tracking swaps",
        "Six cards lie in a row and read «start». These positions, counted from 1, are swapped in turn: "
        "«items». What does the row read now?",
        _draw_swaps,
        _swaps,
        separator="; ",
        pin="Positions are counted from the left.",
        doubt="it does not say from which end positions are counted",
    ),
    Family(
        "D6",
        "counting truth assignments",
        "How many of the 16 truth assignments to $p, q, r, s$ satisfy $«items»$?",
        _draw_clauses,
        _models,
        separator=r" \land ",
        usual=7,
    ),
    Family(
        "D6",
        "relative directions",
        "A robot stands at $(0, 0)$. For each order it turns as told (“back” is a half turn), then walks "
        "that many units: «items». At which point does it end?",
        _draw_walk,
        _walk,
        pin="It starts facing the positive $y$ axis.",
        doubt="it does not say which way the robot faces at the start",
    ),
)
