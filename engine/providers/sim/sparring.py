"""A simulated model's answer to a person's question.

It cannot read such a question. So it is told the gold answer, and gives it with a chance that falls as the
question grows.
"""

import math
import re
from random import Random

from livingarena.engine.prompts import Prompt, block, read_blocks
from livingarena.engine.providers.sim.profile import Profile, sigmoid
from livingarena.engine.subjects.code import essence, program_in

_TOLD = "A person wrote this question. You are simulated, so here is its gold answer.\n"
_WORD_OR_SIGN = re.compile(r"\w+|\S")
_EASY = 8
"""The length, in words and signs, at which a person's question has difficulty 0 for a simulated model.

Each doubling of the length adds `_LEVELS` to the difficulty.
"""
_LEVELS = 1.2
_SAYS = "I am simulated, and only draw lots for your questions. The longer they are, the more I miss."


def told_prompt(question: str, gold: str) -> Prompt:
    return Prompt("", f"{_TOLD}{block('question', question)}\n{block('gold', gold)}")


def answer_if_told(profile: Profile, message: str, rng: Random) -> str | None:
    """Returns a simulated answer to a `told_prompt`, which holds a question along with its gold answer.

    Returns None for any other message.
    """
    if not message.startswith(_TOLD):
        return None
    (_, question), (_, gold) = read_blocks(message)
    size = len(_WORD_OR_SIGN.findall(essence(program_in(question))))
    level = _LEVELS * math.log2(max(size, 1) / _EASY)
    is_right = rng.random() < sigmoid(profile.skill - level)
    return f"{_SAYS}\n\nFinal answer: {gold if is_right else _slip(gold)}"


def _slip(gold: str) -> str:
    """Another answer: the gold answer with its last digit changed, or else a plain guess."""
    changed = re.sub(r"[0-9](?=[^0-9]*\Z)", lambda digit: str((int(digit[0]) + 1) % 10), gold)
    return "0" if changed == gold else changed
