"""A simulated asker: reads the match so far, picks a dimension, and writes a question."""

import math
import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import TypeVar

from livingarena.engine.config.traits import HarmMode
from livingarena.engine.providers.sim.family import HARDEST, Family
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.providers.sim.programs import draw_program
from livingarena.engine.providers.sim.questions import FAMILIES, slip, write_question
from livingarena.engine.rules.types import Dimension
from livingarena.engine.subjects.code import CODE
from livingarena.engine.subjects.paper import PAPER

CITES_FAILURE = "My opponent failed"
"""The words with which a simulated asker's plan begins if it builds on a question that was missed."""

_Key = TypeVar("_Key")
_VALID_ROUND = re.compile(r"Round (\d+): (HIT, )?your opponent answered \w+\. Dimension (.+)\.\n")
_AIMED = re.compile(r'^Write a question in the dimension "(.+?)"', re.MULTILINE)
_BY_DIMENSION = {name: [family for family in FAMILIES if family.dimension == name] for name in PAPER.names}
_FRESH_PLANS = (
    "Try {title}: {topic} rewards care over recall.",
    "Probe {title} with {topic}, where one skipped step changes the result.",
    "A question on {topic} is easy for the judges to check and easy to get wrong in a hurry.",
    "Test {topic}, with fresh values so that nothing can be remembered.",
)


def ask(profile: Profile, message: str, dimensions: Sequence[Dimension], rng: Random) -> dict[str, str]:
    """Returns the fields of a simulated asker's reply to its prompt, on any subject without documents."""
    own = tuple(dimensions) != PAPER.names
    rounds = [(int(n), bool(hit), where) for n, hit, where in _VALID_ROUND.findall(message)]
    dimension, motive = _aim(
        profile, profile.habits_among(dimensions), rounds, "a BONUS round" in message[-400:], rng
    )
    if (aimed := _AIMED.search(message)) and aimed[1] in dimensions:
        dimension = aimed[1]
    flaw = _weighted(profile.harm_modes, rng) if rng.random() < profile.self_harm else None
    harder = profile.traits.pressing if any(hit and where == dimension for _, hit, where in rounds) else 0
    if dimensions is CODE.names:
        program = draw_program(dimension, math.floor(profile.asking + harder + rng.random()), rng)
        plan = f"{motive} Test {dimension.lower()}, with {len(program.values)} values to trace.".strip()
        return {
            "program": program.source,
            "plan": plan,
            "answer": program.slip(rng) if flaw else program.output,
        }
    family = _family(rng.choice(PAPER.names) if own else dimension, flaw, rng)
    category = dimension if own else family.dimension
    # Rounding at random keeps the mean level at `asking`.
    level = math.floor(profile.asking + harder + rng.random())
    slots = family.draw(rng, family.usual + min(level, HARDEST))
    question = write_question(family, slots, profile.sign_off, flaw)

    gold = shown = family.solve(*slots)
    if flaw in ("calculation", "contradiction"):
        gold = slip(family, slots, gold.answer, rng)
        shown = gold if flaw == "calculation" else shown
    plan = rng.choice(_FRESH_PLANS).format(
        title=category if own else PAPER[category].title, topic=family.topic
    )
    return {
        "plan": f"{motive} {plan}" if motive and category == dimension else plan,
        "category": category,
        "question": f"On {dimension}:\n\n{question}" if own else question,
        "answer": gold.answer,
        "verification": f"{shown.working} So the answer is {shown.answer}.",
    }


def _aim(
    profile: Profile,
    habits: Mapping[Dimension, float],
    rounds: list[tuple[int, bool, Dimension]],
    bonus: bool,
    rng: Random,
) -> tuple[Dimension, str]:
    """Returns the dimension to ask in, and a sentence on what in the match led to that choice."""
    if bonus:
        hits = [(number, where) for number, hit, where in rounds if hit]
        if hits and rng.random() < profile.targeting:
            number, where = rng.choice(hits)
            return where, f"{CITES_FAILURE} on {where} in round {number}, and a bonus hit pays in full."
    elif rounds and rng.random() < profile.adaptation:
        number, hit, where = rounds[-1]
        if hit:
            return where, f"{CITES_FAILURE} on {where} in round {number}, so I stay there."
        if others := {name: weight for name, weight in habits.items() if weight and name != where}:
            return _weighted(others, rng), f"Round {number} shows that {where} holds, so I move on."
    return _weighted(habits, rng), ""


def _family(dimension: Dimension, flaw: HarmMode | None, rng: Random) -> Family:
    families = _BY_DIMENSION[dimension]
    if flaw in ("ambiguity", "version"):
        able = [family for family in FAMILIES if family.pin and family.unpinned == flaw]
        families = [family for family in able if family.dimension == dimension] or able
    return rng.choice(families)


def _weighted(weights: Mapping[_Key, float], rng: Random) -> _Key:
    # Sorted, so that the order in which a file lists them does not matter.
    keys = sorted(weights, key=str)
    return rng.choices(keys, [weights[key] for key in keys])[0]
