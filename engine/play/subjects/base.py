"""The default rules of play: any question may be asked, and judges validate it and grade the answer."""

from collections.abc import Mapping, Sequence

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.replies import AskerReply, question_schema, read_question
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.panel import Panel
from livingarena.engine.prompts import Earlier, Prompt
from livingarena.engine.rules.dealing import Deal
from livingarena.engine.rules.facts import QuestionAsked, RoundScored
from livingarena.engine.rules.points import round_dimension
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.rules.types import Dimension, Foul
from livingarena.engine.subjects.passages import Passage

Hits = Mapping[Dimension | None, int]
"""How many of the asker's valid questions the answerer has missed so far in a match, by dimension (topic)."""


class SubjectRules:
    """The steps of a round that depend on its subject, such as how a question is asked and checked.

    This class has the rules of the paper that defined the game, and other subjects override some.
    """

    async def ask(
        self, attempt: AttemptContext, asker: str, history: Sequence[Earlier], hits: Hits
    ) -> QuestionAsked:
        """Gets the attempt's question, unless it has one.

        Raises `Unreadable`, `Undecided`, `Outage` or `Halt`.
        """
        if attempt.saved.question:
            return attempt.saved.question
        prompt, schema = (
            self.asker_prompt(attempt, asker, history, hits),
            question_schema(attempt.run.subject),
        )
        reply = await attempt.consult(asker, "ask", prompt, lambda call: self.read(call.text), schema)
        return await self.save_question(attempt, asker, reply)

    def asker_prompt(
        self,
        attempt: AttemptContext,
        asker: str,
        history: Sequence[Earlier],
        hits: Hits,
        deal: Deal | None = None,
    ) -> Prompt:
        """Builds the prompt that asks for the attempt's question."""
        prompts, seed = attempt.run.prompts(asker), attempt.seed("topic")
        aim = attempt.run.ledger.games[attempt.key.game].aim
        return prompts.ask(attempt.key.round, history, hits, seed, attempt.match_code, deal, aim)

    def read(self, text: str) -> AskerReply:
        """Reads the asker's reply. Raises `Unreadable`."""
        return read_question(text)

    async def save_question(self, attempt: AttemptContext, asker: str, reply: AskerReply) -> QuestionAsked:
        """Saves the question in an asker's reply, and returns it."""
        attempt.save(asked := QuestionAsked(*attempt.at, *reply))
        return asked

    def foul(self, attempt: AttemptContext, asked: QuestionAsked, history: Sequence[Earlier]) -> Foul | None:
        """Returns any rule that the question breaks, such as repeating an earlier one, or else None.

        Such a question costs the asker a point, and no judge is called.
        """
        return (
            "repeat" if self.fingerprint(attempt.run, asked) in {old.fingerprint for old in history} else None
        )

    def fingerprint(self, run: RunContext, asked: QuestionAsked) -> int:
        """A number that is equal for questions that repeat one another."""
        return fingerprint(asked.question, asked.gold)

    def validation(self, attempt: AttemptContext, asked: QuestionAsked, about: About) -> Panel:
        """The panel that is to validate the question."""
        texts = asked.question, asked.gold, asked.verification
        return Panel(attempt, "validate", lambda prompts: prompts.validate(*texts), about)

    def dimension(self, attempt: AttemptContext, hits: Hits) -> Dimension | None:
        """Returns the dimension (topic) under which the round counts, going by the judges' votes."""
        votes = attempt.saved.panel("validate")
        return round_dimension(attempt.run.subject, (vote.category for vote in votes), hits)

    def book(self, run: RunContext, asked: QuestionAsked) -> Sequence[Passage]:
        """The passages that an open-book answerer gets with the question."""
        return ()

    async def finish_answer(self, attempt: AttemptContext, about: About, prompt: Prompt, reply: str) -> str:
        """Returns the text of an answer as it is to be graded."""
        return reply

    def is_right(self, asked: QuestionAsked, reply: str) -> bool | None:
        """Whether a reply is right, if the subject can tell that with no judge. Else None."""
        return None

    def veto_for_asker(self, attempt: Attempt) -> str:
        """The reason that the asker is given for why its question was ruled invalid."""
        return attempt.veto()

    def decided(self, run: RunContext, scored: RoundScored) -> None:
        """A hook that is called as soon as a round is decided. It does nothing by default.

        With the pace set to fast, that is before the round is saved.
        """
