"""What to suggest to a small asker.

Left to itself it asks the same few questions in every match, and given a broad subject it asks for an essay.
Each topic names a kind of short answer, and leaves the case and the answer to the asker. None turns on a
word's letters, which a small judge cannot count.
"""

import random

_TOPICS = (
    "the price of something after a percentage discount",
    "the remainder when one number is divided by another",
    "the greatest common divisor of two numbers",
    "the least common multiple of two numbers",
    "the sum of the interior angles of a named polygon",
    "the average of four numbers",
    "how far a train travels at a given speed in a given time",
    "the area of a triangle with a given base and height",
    "the solution of an equation in x",
    "the perimeter of a square with a given area",
    "the value of a Python expression that uses // and %",
    "the value of a Python expression that uses ** and max",
    "the value of a Python expression that uses sum and range",
    "the decimal value of a five-digit binary number",
    "the decimal value of a two-digit hexadecimal number",
    "the worst-case time complexity of a named algorithm",
    "the creator of a lesser-known programming language",
    "the HTTP status code of a named error",
    "the default port of a named network protocol",
    "the planet that a lesser-known moon orbits",
    "the atomic number of a lesser-known element",
    "the chemical symbol of a lesser-known metal",
    "the anatomical name of one bone of the body",
    "the SI unit of a lesser-known quantity",
    "the chemical formula of a named acid",
    "the constellation of a named bright star",
    "the gland that makes a named hormone",
    "the vitamin whose lack causes a named disease",
    "the scientist who made a named discovery",
    "the author of a lesser-known Russian novel",
    "the capital of a small African country",
    "the composer of a lesser-known opera",
    "the Roman name of a Greek god",
    "the year of a lesser-known medieval battle",
    "the river that flows through a named European city",
    "the painter of a lesser-known painting",
    "the currency of an Asian country",
    "the treaty that ended a lesser-known war",
    "the philosopher who wrote a named book",
    "the English meaning of a Latin phrase",
    "the plural of an English noun that comes from Greek",
    "the past participle of a rare irregular English verb",
    "the Greek letter that comes after a given one",
    "the language that a given English word was borrowed from",
    "the number that a given Greek or Latin prefix stands for",
    "the German word for a given animal",
    "the figure of speech in a sentence that you give",
    "the next number in a sequence that you give",
    "the day of the week a given number of days after a given weekday",
    "someone's age, from two clues that you give",
    "the tallest of three people, from two clues that you give",
    "the number of handshakes when some people all shake hands once",
    "the direction that someone faces after some left and right turns",
    "the number of legs of some cows and some hens",
    "the time a given number of minutes after a given time",
)


def topic(seed: int) -> str:
    return random.Random(seed).choice(_TOPICS)
