"""A session of imported questions is shown without the words of a game."""

import re

import livingarena
from tests.tui.driving import sees
from tests.tui.watching import keys, text, watching


async def test_a_bank_speaks_of_questions_and_of_declined_answers(tmp_path):
    rows = [{"question": f"What is {number} plus 3?", "gold": str(number + 3)} for number in range(4)]
    results = livingarena.run({"answerers": ["sim:a", "sim:b"], "questions": rows}, tmp_path / "s.db")
    async with watching(results.path, story=True) as (pilot, _):
        await sees(pilot, "The hardest question")
        await keys(pilot, "enter")
        await sees(pilot, "● DECLINED from a (sim)")
        await sees(pilot, "question 4/4")
        above_the_keys = text(pilot).rpartition("\n")[0]
        assert not re.findall(r"\b(?:hits?|match|matches|rounds?|game)\b", above_the_keys, re.IGNORECASE)
