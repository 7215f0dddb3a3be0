"""The check of the subject "code": running an asker's program, and saying what is wrong with it."""

from collections.abc import Sequence

from livingarena.engine.calls.control import Halt, Undecided
from livingarena.engine.calls.replies import AskerReply
from livingarena.engine.calls.thinking import split_thinking
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.prompts import Earlier
from livingarena.engine.rules.facts import ProgramRun, QuestionAsked
from livingarena.engine.rules.printed import is_output, is_right
from livingarena.engine.sandbox.runner import Execution
from livingarena.engine.subjects.code import is_variant, program_in, question_about

VETO_FOR_ASKER = (
    "The program failed, passed a limit, depended on the machine, or did not print just the line that you "
    "stated. You are not told which, or what it printed."
)
"""All that an asker learns of a program's fault. An output, an error's text, its type or its line number
could each carry the result of a computation that the asker cannot do."""
_TELLING_LINE = 6
"""The length from which two programs seldom print the same line by chance."""


async def run_program(attempt: AttemptContext, asker: str, read: AskerReply) -> QuestionAsked:
    """Saves the question and its run together, so that a saved program never runs again."""
    try:
        ran = await attempt.run.sandbox.run(read.question)
    except ArenaError as error:
        attempt.run.control.halt(str(error))
        raise Halt(str(error)) from None
    if ran is None:
        raise Undecided(asker, "ask", "The sandbox's process died or stuck on this program, twice.")
    question, output = question_about(read.question, ran.python), ran.output.removesuffix("\n")
    fault = _fault(ran, read.gold, question)
    asked = QuestionAsked(*attempt.at, read.plan, "", question, read.gold if fault else output.strip(), "")
    attempt.save(asked)
    attempt.save(ProgramRun(*attempt.at, ran.python, output, fault, ran.dimension or None))
    return asked


def repeats_a_hit(asked: QuestionAsked, history: Sequence[Earlier]) -> bool:
    """Whether a sound program prints the line of an earlier hit, and not by chance."""
    same_line = [earlier for earlier in history if earlier.outcome == "hit" and earlier.gold == asked.gold]
    if len(asked.gold) >= _TELLING_LINE:
        return bool(same_line)
    return any(is_variant(program_in(asked.question), program_in(hit.question)) for hit in same_line)


def _fault(ran: Execution, stated: str, question: str) -> str:
    line = ran.output.strip()
    if ran.error:
        return f"The program failed. {ran.error.rstrip('.')}."
    if ran.depends_on:
        return f"The program may print something else on a desktop, since it depends on {ran.depends_on}."
    if not line:
        return "The program printed nothing."
    if "\n" in line:
        return f"The program printed {len(line.splitlines())} lines, and not one:\n{line}"
    # Otherwise an asker could score with a line that no reply can carry.
    reply = split_thinking(f"Final answer: {line}", question).reply
    if not line.isprintable() or "\ufffd" in line or not is_right(reply, line):
        return f"The program printed characters that an answer cannot hold: {line!a}"
    return "" if is_output(stated, line) else f"The program printed another line than was stated: {line}"
