"""Common units of measure, to tell when one that follows a number can be ignored."""

import re

_KINDS = {
    "length": "mm millimet(er|re)s?, cm centimet(er|re)s?, m met(er|re)s?, km kilomet(er|re)s?, inch(es)?, "
    "ft foot feet, yds? yards?, mi miles?",
    "mass": "mg milligrams?, g grams?, kg kilograms?, oz ounces?, lbs? pounds?, tons? tonnes?",
    "volume": "ml mL millilit(er|re)s?, L lit(er|re)s?, cups?, pints?, quarts?, gallons?",
    "time": "ms milliseconds?, seconds?, minutes?, hours?, days?, weeks?, months?, years?",
    "money": r"\$ dollars?, cents?, € euros?, £",
}
_UNITS = [
    (kind, re.compile(rf"(?<![^\W\d])(?<!')(?:{'|'.join(forms.split())})(?![^\W\d])"))
    for kind, units in _KINDS.items()
    for forms in units.split(", ")
]


def is_the_questions_unit(unit: str, question: str) -> bool:
    """Whether the question has no other of its kind. A lone letter, as in 5m, must be named there."""
    for kind, pattern in _UNITS:
        if pattern.fullmatch(unit):
            named = {other for same, other in _UNITS if same == kind and other.search(question)}
            return named == {pattern} or not (named or (len(unit) == 1 and unit.isalpha()))
    return False
