"""What to suggest to a small asker.

Left to itself it asks the same few questions in every match. Given a kind of question, it may copy the
words without choosing a case, or choose one whose answer it half remembers. So each topic names its case,
and is either a short sum or a fact that is widely known. None turns on a word's letters, which a small judge
cannot count.
"""

from random import Random

_SUMS = (
    "the remainder when {big} is divided by {digit}",
    "the greatest common divisor of {multiple} and {other_multiple}",
    "the cost of {digit} tickets at ${teen} each",
    "how far a train goes in {digit} hours at {tens} km/h",
    "the area of a triangle with base {tens} and height {digit}",
    "the perimeter of a rectangle that measures {teen} by {digit}",
    "{tens}% of {hundreds}",
    "the number of legs of {digit} cows and {teen} hens",
    "the number of minutes in {digit} hours and {teen} minutes",
    "the value of {big} // {digit} in Python",
    "the value of max({digit} ** 2, {tens}) in Python",
    "the value of len(range({digit}, {tens} + 10)) in Python",
)
_FACTS = {
    "the capital of {}": "Australia, Canada, Turkey, Brazil, Morocco, Vietnam, New Zealand, Kenya, Peru",
    "the chemical symbol of {}": "tin, lead, tungsten, potassium, mercury, silver, antimony, sodium",
    "the atomic number of {}": "neon, sulfur, calcium, iron, copper, silicon, argon",
    "the planet that {} orbits": "Titan, Europa, Triton, Phobos, Enceladus, Ganymede",
    "the SI unit of {}": "capacitance, inductance, pressure, frequency, electric charge",
    "the author of {}": "Middlemarch, Madame Bovary, Dead Souls, The Trial, Things Fall Apart, Dracula",
    "the composer of the opera {}": "Carmen, Tosca, Aida, Fidelio, Rusalka, Lohengrin",
    "the Roman name of the Greek god {}": "Hermes, Ares, Hephaestus, Demeter, Artemis, Poseidon",
    "the main river of {}": "Budapest, Warsaw, Lisbon, Florence, Prague, Baghdad",
    "the default port of {}": "SSH, HTTPS, DNS, SMTP, PostgreSQL, Telnet",
    "the plural of the word {}": "criterion, phenomenon, analysis, stimulus, larva, bacterium",
    "the past participle of the verb {}": "swim, forbid, freeze, shake, arise, fling",
}


def topic(seed: int) -> str:
    rng = Random(seed)
    kind = rng.choice((*_SUMS, *_FACTS))
    if kind in _FACTS:
        return kind.format(rng.choice(_FACTS[kind].split(", ")))
    digit, (one, other) = rng.randint(3, 9), rng.sample(range(2, 10), 2)
    return kind.format(
        digit=digit,
        teen=rng.randint(11, 19),
        tens=10 * rng.randint(2, 9),
        hundreds=100 * rng.randint(2, 9),
        big=rng.randint(30, 99),
        multiple=digit * one,
        other_multiple=digit * other,
    )


def ingredients(seed: int) -> str:
    """Suggests random ingredients for a program, so that a small asker does not copy its prompt's example."""
    rng = Random(seed)
    one, other = rng.sample(range(2, 10), 2)
    word = rng.choice(("river", "planet", "tiger", "maple", "stone", "cloud", "violin", "garden"))
    return f"Use some of these values: {one}, {other}, '{word}'."
