"""The check of the subject "code": running an asker's program, and saying what is wrong with it."""

from livingarena.engine.calls.control import Halt, Undecided
from livingarena.engine.calls.replies import AskerReply
from livingarena.engine.calls.thinking import split_thinking
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.rules.facts import ProgramRun, QuestionAsked
from livingarena.engine.rules.printed import is_output, is_right
from livingarena.engine.sandbox.runner import Execution
from livingarena.engine.subjects.code import question_about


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


def _fault(ran: Execution, stated: str, question: str) -> str:
    line = ran.output.strip()
    if ran.error:
        return f"The program failed. {ran.error.rstrip('.')}."
    if not line:
        return "The program printed nothing."
    if "\n" in line:
        return f"The program printed {len(line.splitlines())} lines, and not one:\n{line}"
    # Otherwise an asker could score with a line that no reply can carry.
    reply = split_thinking(f"Final answer: {line}", question).reply
    if not line.isprintable() or "\ufffd" in line or not is_right(reply, line):
        return f"The program printed characters that an answer cannot hold: {line!a}"
    return "" if is_output(stated, line) else f"The program printed another line than was stated: {line}"
