"""Templates for simulated questions in the sciences (D3), the humanities (D4) and language (D5)."""

import re
from fractions import Fraction
from itertools import pairwise
from random import Random

from livingarena.engine.providers.sim.family import Family, Slots, Solution, chain, listed, numbers
from livingarena.engine.providers.sim.knowledge import CAPITALS, MOLAR_MASSES, PARTICIPLES, SYLLABLES, YEARS

_PAIRED = str.maketrans("ACGT", "UGCA")
_DECAYS = {"α": (-2, -2), "β⁻": (1, -1), "β⁺": (-1, 1), "γ": (0, 0)}
"""The change in the numbers of protons and neutrons that each decay makes."""
_SHIFTS = ("p > f", "t > s", "k > h", "b > p", "d > t", "g > k", "s > r", "f > h", "r > l", "m > n")
_SHIFTS_OF_VOWELS = ("a > e", "e > i", "o > u", "u > i", "a > o")


def _draw_circuit(rng: Random, count: int) -> Slots:
    added = [f"{ohms} Ω in {rng.choice(('series', 'parallel'))}" for ohms in numbers(rng, count, 2, 12)]
    return added, str(rng.randint(2, 30))


def _circuit(added: list[str], first: str) -> Solution:
    top, bottom, steps = int(first), 1, []
    for part in added:
        ohms = int(part.split()[0])
        if part.endswith("series"):
            top += ohms * bottom
        else:
            top, bottom = top * ohms, top + ohms * bottom
        steps.append(Fraction(top, bottom))
    return Solution(
        str(steps[-1]), rf"Adding in series, and using $\frac{{RS}}{{R+S}}$ in parallel: {chain(steps)}."
    )


def _transcribe(triplets: list[str]) -> Solution:
    paired = " ".join(triplets).translate(_PAIRED)
    return Solution(paired[::-1], f"Base pairing gives 3′-{paired}-5′, which is read from its other end.")


def _draw_decays(rng: Random, count: int) -> Slots:
    protons = rng.randint(84, 100)
    return rng.choices(list(_DECAYS), k=count), str(protons), str(protons * 5 // 2 + rng.randint(0, 12))


def _decay(decays: list[str], protons: str, mass: str) -> Solution:
    steps = [(int(protons), int(mass) - int(protons))]
    for decay in decays:
        steps.append((steps[-1][0] + _DECAYS[decay][0], steps[-1][1] + _DECAYS[decay][1]))
    return Solution(str(steps[-1][1]), f"As (protons, neutrons), it goes {chain(steps)}.")


def _draw_gases(rng: Random, count: int) -> Slots:
    return ([f"{rng.randint(2, 9)} mol of {gas}" for gas in rng.sample(list(MOLAR_MASSES), count)],)


def _mass(parts: list[str]) -> Solution:
    terms = [(int(moles), MOLAR_MASSES[gas]) for moles, gas in (part.split(" mol of ") for part in parts)]
    return Solution(
        str(sum(moles * mass for moles, mass in terms)),
        "Moles times molar mass: $" + " + ".join(rf"{moles} \cdot {mass}" for moles, mass in terms) + "$.",
    )


def _closest(events: list[str]) -> Solution:
    years = sorted(YEARS[event] for event in events)
    gap, early, late = min((late - early, early, late) for early, late in pairwise(years))
    return Solution(str(gap), f"In order, the years are {listed(years)}. The closest are {early} and {late}.")


def _capitals(countries: list[str]) -> Solution:
    cities = [CAPITALS[country] for country in countries]
    return Solution("".join(city[0] for city in cities), f"The capitals are {listed(cities)}.")


def _dhondt(votes: list[str], seats: str) -> Solution:
    counts = list(map(int, votes))
    won, quotients, last = [0] * len(counts), [float(count) for count in counts], 0.0
    for _ in range(min(int(seats), 99)):
        party = quotients.index(last := max(quotients))
        won[party] += 1
        quotients[party] = counts[party] / (won[party] + 1)
    return Solution(
        listed(won),
        f"Dividing each vote by 1, 2, 3 and so on, the last seat goes at a quotient of {last:.1f}.",
    )


def _draw_bills(rng: Random, count: int) -> Slots:
    return ([f"£{rng.randint(1, 9)} {rng.randint(1, 19)}s {rng.randint(1, 11)}d" for _ in range(count)],)


def _old_money(bills: list[str]) -> Solution:
    amounts = (map(int, re.findall(r"\d+", bill)) for bill in bills)
    pence = [240 * pounds + 12 * shillings + rest for pounds, shillings, rest in amounts]
    total = sum(pence)
    return Solution(
        f"£{total // 240} {total % 240 // 12}s {total % 12}d",
        f"At 12d to the shilling and 20s to the pound, they are {listed(pence)} pence: {total} in all.",
    )


def _word(rng: Random, syllables: int) -> str:
    return "".join(map(str.__add__, rng.choices("ptkbdgsmr", k=syllables), rng.choices("aeiou", k=syllables)))


def _harmony(nouns: list[str]) -> Solution:
    return Solution(
        listed([noun + ("ler" if noun[-2] in "ei" else "lar") for noun in nouns]),
        f"Only the last vowel counts, and those are {listed([noun[-2] for noun in nouns])}.",
    )


def _sound_changes(changes: list[str], word: str) -> Solution:
    forms = [word]
    for change in changes:
        if (changed := forms[-1].replace(change[0], change[-1])) != forms[-1]:
            forms.append(changed)
    return Solution(forms[-1], f"Leaving out the changes that find nothing to act on: {chain(forms)}.")


def _syllables(words: list[str]) -> Solution:
    split = [SYLLABLES[word] for word in words]
    return Solution(
        str(sum(syllables.count("-") + 1 for syllables in split)), f"They divide as {listed(split)}."
    )


def _participles(verbs: list[str]) -> Solution:
    return Solution(
        listed([PARTICIPLES[verb] for verb in verbs]),
        f"Each is the form that follows “has”: it has {PARTICIPLES[verbs[0]]}, and so on.",
    )


FAMILIES = (
    Family(
        "D3",
        "resistor networks",
        "A network starts as one «first» Ω resistor. Resistors are then added, each to the whole network so "
        "far: «items». What is its resistance in ohms, as a fraction in lowest terms?",
        _draw_circuit,
        _circuit,
        usual=5,
    ),
    Family(
        "D3",
        "transcription",
        "The template strand of a gene reads 5′-«items»-3′. What is the mRNA made from it, in triplets?",
        lambda rng, count: (["".join(rng.choices("ACGT", k=3)) for _ in range(count)],),
        _transcribe,
        separator=" ",
        pin="Write it from 5′ to 3′.",
        doubt="it does not say in which direction the mRNA is to be written",
    ),
    Family(
        "D3",
        "decay chains",
        "Suppose that a nucleus with $Z = «protons»$ and $A = «mass»$ goes through the decays «items». "
        "How many neutrons does the last nucleus have?",
        _draw_decays,
        _decay,
        usual=7,
    ),
    Family(
        "D3",
        "molar masses",
        "A store holds «items». What is their total mass in grams?",
        _draw_gases,
        _mass,
        usual=5,
        pin="Take H = 1, C = 12, N = 14, O = 16 and S = 32.",
        doubt="it gives neither the atomic masses nor a precision",
    ),
    Family(
        "D4",
        "chronology",
        "Take the year of each of these events: «items». What is the smallest gap between two of the years?",
        lambda rng, count: (rng.sample(list(YEARS), count),),
        _closest,
        separator="; ",
    ),
    Family(
        "D4",
        "capital cities",
        "Which string is spelt by the first letters of the capitals, as named in English, of «items»?",
        lambda rng, count: (rng.sample(list(CAPITALS), count),),
        _capitals,
    ),
    Family(
        "D4",
        "electoral systems",
        "A district shares «seats» seats in proportion among parties with «items» votes. There is no "
        "threshold, and a tie goes to the party listed first. How many seats does each win, in that order?",
        lambda rng, count: (numbers(rng, count, 900, 9900), str(rng.randint(7, 15))),
        _dhondt,
        pin="Use the D'Hondt method.",
        doubt="it names no method, and D'Hondt, Sainte-Laguë and largest remainders can disagree",
    ),
    Family(
        "D4",
        "pre-decimal money",
        "A London draper's ledger of 1890 lists bills of «items». What is the total, in the same notation?",
        _draw_bills,
        _old_money,
        usual=5,
    ),
    Family(
        "D5",
        "vowel harmony",
        "In an invented language, a noun takes the plural ending -ler if its last vowel is front (e, i), and "
        "-lar if it is back (a, o, u). What are the plurals of «items»?",
        lambda rng, count: ([_word(rng, 2) + rng.choice("nkt") for _ in range(count)],),
        _harmony,
        usual=5,
    ),
    Family(
        "D5",
        "ordered sound changes",
        "The proto-form “«word»” goes through these sound changes, each wherever it can apply: «items». "
        "What does it become?",
        lambda rng, count: (rng.sample(_SHIFTS + _SHIFTS_OF_VOWELS, count), _word(rng, 4)),
        _sound_changes,
        usual=7,
        pin="They apply once each, in the order given.",
        doubt="it does not say whether the changes apply in order or all at once",
    ),
    Family(
        "D5",
        "syllable counts",
        "In careful spoken English, how many syllables do these words have in all: «items»?",
        lambda rng, count: (rng.sample(list(SYLLABLES), count),),
        _syllables,
    ),
    Family(
        "D5",
        "irregular verbs",
        "In standard English, what are the past participles of the verbs «items», in that order?",
        lambda rng, count: (rng.sample(list(PARTICIPLES), count),),
        _participles,
    ),
)
