"""What to suggest to a small asker.

Left to itself it asks the same few questions in every match. Given a kind of question, it may copy the
words without choosing a case, or choose one whose answer it half remembers. So each topic names its case,
and is either a short calculation or a well-known fact. None turns on a word's letters, which a small judge
cannot count.

Most are calculations, since those make hits: the asker and the judge write out their working, while a small
answerer often replies at once.
"""

from random import Random

_SUMS = (
    "the remainder when {big} is divided by {digit}",
    "the area of a square with a perimeter of {quadruple}",
    "the sum of the interior angles of a polygon with {teen} sides",
    "the number of handshakes if {teen} people all shake hands once",
    "the decimal value of the binary number {teen:b}",
    "the number of legs of {digit} cows and {teen} hens",
    "the value of len(range({digit}, {tens} + 10)) in Python",
    "the value of sum(range({digit}, {digit} + 4)) in Python",
    "the value of {teen} + {digit} * 2 ** 3 in Python",
)
_FACTS = {
    "the number of neutrons in an atom of {}": "carbon-14, oxygen-18, sodium-23, chlorine-37, iron-56",
    "the value of the Roman numeral {}": "XLIV, XLIX, LXIV, XCIV, XCIX, CXL, CDX",
    "the author of {}": "Middlemarch, Madame Bovary, Dead Souls, The Trial, Things Fall Apart, Dracula",
    "the composer of the opera {}": "Carmen, Tosca, Aida, Fidelio, Rusalka, Lohengrin",
}


def topic(seed: int) -> str:
    rng = Random(seed)
    kind = rng.choice((*_SUMS, *_FACTS))
    if kind in _FACTS:
        return kind.format(rng.choice(_FACTS[kind].split(", ")))
    return kind.format(
        digit=rng.randint(3, 9),
        teen=rng.randint(11, 19),
        tens=10 * rng.randint(2, 9),
        quadruple=4 * rng.randint(5, 12),
        big=rng.randint(30, 99),
    )


def ingredients(seed: int) -> str:
    """Suggests random ingredients for a program, so that a small asker does not copy its prompt's example."""
    rng = Random(seed)
    one, other = rng.sample(range(2, 10), 2)
    word = rng.choice(("river", "planet", "tiger", "maple", "stone", "cloud", "violin", "garden"))
    return f"Use some of these values: {one}, {other}, '{word}'."
