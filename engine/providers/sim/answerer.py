"""A simulated answerer: solves the question from its text, and slips as often as its traits say."""

from random import Random

from livingarena.engine.prompts import read_blocks
from livingarena.engine.providers.sim.chance import normal
from livingarena.engine.providers.sim.cloze import Cloze, read_cloze
from livingarena.engine.providers.sim.profile import Profile, sigmoid
from livingarena.engine.providers.sim.programs import read_program
from livingarena.engine.providers.sim.questions import Puzzle, read_question, slip
from livingarena.engine.rules.types import Dimension

FINAL = "Final answer:"
REWORDING = "I make it "
"""The prefix of an answer that should not match the gold answer's text exactly."""


def edge(profile: Profile, dimension: Dimension, sign_off: str) -> float:
    """A simulated model's skill in a dimension (topic) against one particular asker.

    The asker is recognised by `sign_off`, the phrase with which its questions end.
    """
    rivalry = profile.traits.rivalry * normal("rivalry", profile.lineage, sign_off)
    return profile.skill - profile.weakness(dimension) - rivalry


def _chance(profile: Profile, margin: float, text: str) -> float:
    """The chance that a simulated model answers the question `text` rightly.

    `margin` is its skill minus the question's known difficulty. The text adds a hidden, random difficulty.
    """
    shared = profile.traits.spread * normal("spread", text)
    own = profile.traits.quirks * normal("quirks", profile.lineage, text)
    return sigmoid(margin - shared - own)


def chance_of_correct(profile: Profile, puzzle: Puzzle) -> float:
    """The chance that a model solves a puzzle."""
    return _chance(profile, edge(profile, puzzle.dimension, puzzle.sign_off) - puzzle.level, puzzle.body)


def chance_of_filling(profile: Profile, cloze: Cloze, open_book: bool) -> float:
    """The chance that a simulated model rightly answers a fill-in-the-gap question on documents."""
    handicap = profile.traits.weak_kinds.get(cloze.kind, 0) + (0 if open_book else profile.traits.closed_book)
    return _chance(profile, profile.skill - profile.weakness(cloze.dimension) - handicap, cloze.gapped)


def answer(profile: Profile, question: str, rng: Random) -> tuple[str, str]:
    """Returns a simulated answerer's reply to a message, and the thinking before it."""
    if cloze := read_cloze(question):
        open_book = bool(read_blocks(question)) or cloze.sentence in question
        right = rng.random() < chance_of_filling(profile, cloze, open_book)
        if right and cloze.kind == "unanswerable":
            return f"{profile.opening}\n\nI don't know, since the documents do not say.", ""
        return f"{profile.opening}\n\n{FINAL} {cloze.gold if right else '(a guess)'}", ""
    if program := read_program(question):
        margin = profile.skill - profile.weakness(program.dimension) - program.level
        right = rng.random() < _chance(profile, margin, program.source)
        return f"{profile.opening}\n\n{FINAL} {program.output if right else program.slip(rng)}", ""
    if not (puzzle := read_question(question)):
        return "I don't know. I am a simulated model, and can only solve questions that one has written.", ""
    solution = puzzle.solution
    if rng.random() >= chance_of_correct(profile, puzzle):
        solution = slip(puzzle.family, puzzle.slots, solution.answer, rng)
    # Drawn last, and for wrong replies too, so that the wording has no bearing on what is right.
    final = solution.answer if rng.random() < profile.traits.verbatim else REWORDING + solution.answer
    reply = f"{profile.opening}\n\n{solution.working}\n\n{FINAL} {final}"
    if puzzle.level <= 0:
        return reply, ""
    return reply, (
        f"This is about {puzzle.family.topic}, with {len(puzzle.slots[0])} items to keep track of. "
        f"A first pass gives {solution.answer}. I should lay out the steps before I commit to that."
    )
