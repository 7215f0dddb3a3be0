"""The rules of the subject "code": a question is a program, which is run in place of any judge."""

from collections.abc import Sequence

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Undecided
from livingarena.engine.calls.replies import AskerReply, read_program
from livingarena.engine.calls.thinking import split_thinking
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.subjects.base import Hits, SubjectRules
from livingarena.engine.prompts import Earlier, Prompt, for_final_line
from livingarena.engine.rules.facts import ProgramRun, QuestionAsked
from livingarena.engine.rules.printed import as_final_answer, is_output, is_right, needs_final_line
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.rules.types import Dimension, Foul
from livingarena.engine.sandbox.runner import Execution
from livingarena.engine.subjects.code import essence, is_variant, program_in, question_about

_VETO_FOR_ASKER = (
    "The program failed, passed a limit, depended on the machine, or did not print just the line that you "
    "stated. You are not told which, or what it printed."
)
"""All that an asker is told of a program's fault.

An output, an error's text, its type or its line number could each carry the result of a computation that the
asker cannot do.
"""
_TELLING_LINE = 6
"""The length of output at and above which two programs seldom print the same line by chance."""


class CodeRules(SubjectRules):
    def read(self, text: str) -> AskerReply:
        return read_program(text)

    async def save_question(self, attempt: AttemptContext, asker: str, reply: AskerReply) -> QuestionAsked:
        """Saves the question and its run together, so that a saved program never runs again."""
        try:
            ran = await attempt.run.sandbox.run(reply.question)
        except ArenaError as error:
            attempt.run.control.halt(str(error))
            raise Halt(str(error)) from None
        if ran is None:
            raise Undecided(asker, "ask", "The sandbox's process died or stuck on this program, twice.")
        question, output = question_about(reply.question, ran.python), ran.output.removesuffix("\n")
        fault = _fault(ran, reply.gold, question)
        asked = QuestionAsked(
            *attempt.at, reply.plan, "", question, reply.gold if fault else output.strip(), ""
        )
        attempt.save(asked)
        attempt.save(ProgramRun(*attempt.at, ran.python, output, fault, ran.dimension or None))
        return asked

    def foul(self, attempt: AttemptContext, asked: QuestionAsked, history: Sequence[Earlier]) -> Foul | None:
        if repeat := super().foul(attempt, asked, history):
            return repeat
        if attempt.saved.run and attempt.saved.run.fault:
            return "program"
        return "repeat" if _repeats_a_hit(asked, history) else None

    def fingerprint(self, run: RunContext, asked: QuestionAsked) -> int:
        """Identifies a question by its program alone, so that an asker cannot try one guess after another."""
        return fingerprint("", essence(program_in(asked.question)))

    def dimension(self, attempt: AttemptContext, hits: Hits) -> Dimension | None:
        return attempt.saved.run.dimension if attempt.saved.run else None

    async def finish_answer(self, attempt: AttemptContext, about: About, prompt: Prompt, reply: str) -> str:
        """Asks the answerer to restate an unclear final line, in a second call for the same answer."""
        assert attempt.saved.question
        if not needs_final_line(reply, attempt.saved.question.gold):
            return reply
        again = for_final_line(prompt, reply)
        line = await attempt.consult(
            about.subject, "answer", again, lambda call: call.text.strip(), None, about, 1
        )
        return f"{reply}\n\n{as_final_answer(line)}"

    def is_right(self, asked: QuestionAsked, reply: str) -> bool:
        return is_right(reply, asked.gold)

    def veto_for_asker(self, attempt: Attempt) -> str:
        return _VETO_FOR_ASKER if attempt.scored and attempt.scored.foul == "program" else attempt.veto()


def _repeats_a_hit(asked: QuestionAsked, history: Sequence[Earlier]) -> bool:
    """Whether a valid program repeats an earlier one of this match that the answerer got wrong.

    It must print the same line. A short line could match by chance, so one program must then also be a
    variant of the other.
    """
    same_line = [earlier for earlier in history if earlier.outcome == "hit" and earlier.gold == asked.gold]
    if len(asked.gold) >= _TELLING_LINE:
        return bool(same_line)
    return any(is_variant(program_in(asked.question), program_in(hit.question)) for hit in same_line)


def _fault(ran: Execution, stated: str, question: str) -> str:
    """Says why a program's run makes its question invalid, or returns "" if the question stands."""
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
