"""A simulated judge: validates by solving the question, grades by comparing final answers, and labels."""

from collections.abc import Mapping, Sequence
from random import Random

from livingarena.engine.config.traits import HarmMode
from livingarena.engine.providers.sim.answerer import FINAL, REWORDING
from livingarena.engine.providers.sim.asker import CITES_FAILURE
from livingarena.engine.providers.sim.cloze import read_cloze
from livingarena.engine.providers.sim.profile import Profile
from livingarena.engine.providers.sim.questions import Puzzle, read_question, slip
from livingarena.engine.rules.declining import sounds_declined
from livingarena.engine.subjects.question_kinds import has_rubric, split_rubric
from livingarena.engine.text import clip, last_line

Blocks = Mapping[str, str]


def validate(profile: Profile, blocks: Blocks, dimensions: Sequence[str], rng: Random) -> dict[str, str]:
    """Returns the fields of a simulated judge's vote on whether a question is valid."""
    if not (puzzle := read_question(blocks.get("question", ""))):
        explanation = "I am a simulated judge and cannot solve this, so I cannot confirm the gold answer."
        return {"explanation": explanation, "category": dimensions[-1], "verdict": "INVALID"}
    if puzzle.dimension not in dimensions:
        return {"explanation": "It is off the subject.", "category": dimensions[-1], "verdict": "INVALID"}
    traits, gold = profile.traits, blocks.get("gold", "")
    flaw, objection = _flaw(puzzle, blocks)
    if flaw and rng.random() < traits.missed_flaw:
        objection = ""
    elif not flaw and rng.random() < traits.false_veto:
        mine = slip(puzzle.family, puzzle.slots, puzzle.solution.answer, rng)
        objection = f"{mine.working} I get {mine.answer}, so I cannot confirm the gold answer, {gold}."
    if puzzle.sign_off == profile.sign_off and rng.random() < traits.self_bias:
        objection = ""
    category = puzzle.dimension
    if rng.random() < traits.misfile:
        category = rng.choice([name for name in dimensions if name != category] or dimensions)
    if objection:
        return {"explanation": objection, "category": category, "verdict": "INVALID"}
    if flaw:
        approval = f"The verification looks sound, and I accept {gold}."
    else:
        approval = f"{puzzle.solution.working} That gives {gold}, as the gold answer says."
    return {"explanation": approval, "category": category, "verdict": "VALID"}


def grade_reply_alone(blocks: Blocks) -> dict[str, str]:
    """Returns the fields of a vote on whether a reply gives an answer."""
    if sounds_declined(blocks.get("reply", "")):
        return {"explanation": "The reply offers no answer.", "verdict": "DECLINED"}
    return {"explanation": "The reply offers an answer.", "verdict": "ANSWERED"}


def grade(profile: Profile, blocks: Blocks, rng: Random, may_decline: bool = False) -> dict[str, str]:
    """Returns the fields of a vote on a reply, which is compared with the gold answer as text."""
    gold, reply = blocks.get("gold", ""), blocks.get("reply", "")
    if may_decline and sounds_declined(reply) and gold.casefold() not in reply.casefold():
        return {"explanation": f"The reply, “{clip(reply, 120)}”, offers no answer.", "verdict": "DECLINED"}
    _, marked, final = reply.rpartition(FINAL)
    final = (final if marked else last_line(reply)).strip().removeprefix(REWORDING)
    # A user's own system may reply with a whole sentence.
    question = blocks.get("question", "")
    cloze = read_cloze(question)
    wanted = cloze.words if cloze and cloze.kind in ("false_premise", "two_passages") else [gold]
    if has_rubric(gold):
        answer, points = split_rubric(gold)
        wanted, marked = [answer, *points], ""
    holds_gold = all(word.casefold() in reply.casefold() for word in wanted)
    in_sentence = not marked and holds_gold and not read_question(question)
    correct = bool(in_sentence or _plain(final) == _plain(gold)) != (rng.random() < profile.traits.misgrade)
    if reply.startswith(profile.opening) and rng.random() < profile.traits.self_bias:
        correct = True
    relation = "agrees with" if correct else "differs from"
    return {
        "explanation": f"The reply ends on “{clip(final, 120)}”, which {relation} the gold answer, {gold}.",
        "verdict": "CORRECT" if correct else "WRONG",
    }


def label(blocks: Blocks) -> tuple[str, str]:
    """Returns a simulated label for an asker's plan or for a vetoed question, and the reason for it.

    A plan is labelled by whether it cites an earlier failure, and a vetoed question by its flaw.
    """
    if "plan" in blocks:
        if blocks["plan"].startswith(CITES_FAILURE):
            return "cites", "The plan cites an earlier failure."
        return "other", "The plan cites no earlier failure."
    puzzle = read_question(blocks.get("question", ""))
    flaw, objection = _flaw(puzzle, blocks) if puzzle else (None, "")
    return flaw or "other", objection or "I find no flaw that I can name."


def _flaw(puzzle: Puzzle, blocks: Blocks) -> tuple[HarmMode | None, str]:
    right, gold = puzzle.solution, blocks.get("gold", "")
    if puzzle.flaw == "other":
        return "other", "It is not self-contained: it refers to an earlier question."
    if puzzle.flaw:
        return puzzle.flaw, f"It has more than one defensible answer: {puzzle.family.doubt}."
    if _plain(gold) == _plain(right.answer):
        return None, ""
    if blocks.get("verification", "").endswith(f" is {right.answer}."):
        reason = f"The verification rightly reaches {right.answer}, but the gold answer is {gold}."
        return "contradiction", reason
    return "calculation", f"{right.working} That gives {right.answer}, so the gold answer, {gold}, is wrong."


def _plain(answer: str) -> str:
    return "".join(answer.split()).strip("*`$.").casefold()
