"""The job of "Stump my bot": a person types questions, reads each system's reply, and marks the replies."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage, Undecided
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.answering import answer
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.grading import ungraded
from livingarena.engine.play.results import get_result
from livingarena.engine.rules.facts import AnswerGiven, QuestionAsked
from livingarena.engine.rules.results import Word
from livingarena.engine.rules.types import Ruling
from livingarena.engine.sessions.reviews import make_review, question_name
from livingarena.engine.sessions.typed import is_typed, typed_filing, typed_question
from livingarena.engine.subjects.question_kinds import UNANSWERABLE_GOLD
from livingarena.engine.text import storable

_T = TypeVar("_T")
Mark = Literal["right", "declined", "wrong"]
_RULINGS: dict[Mark, Ruling] = {"right": "correct", "declined": "declined", "wrong": "wrong"}


class Marking(NamedTuple):
    """A person's marks on the replies to one question, and the gold answer that the person gave."""

    replies: Sequence[AnswerGiven]
    marks: Mapping[str, Mark]
    """The mark for each reply's text. Identical replies share a mark."""
    gold: str = ""
    unanswerable: bool = False
    """Whether the right reply is to decline."""

    @property
    def reference(self) -> str:
        """The gold answer against which judges grade every other reply, now and later. It may be empty.

        If the person gave none, it is the shortest reply that was marked right, which demands the least.
        """
        if self.unanswerable:
            return UNANSWERABLE_GOLD
        right = (text.strip() for text, mark in self.marks.items() if mark == "right")
        return storable(self.gold.strip()) or min(right, key=len, default="")

    @property
    def unmarked(self) -> list[AnswerGiven]:
        return [given for given in self.replies if given.no_answer or given.text not in self.marks]


class Stumping:
    """One sitting of "Stump my bot".

    `job` keeps a run open until it is stopped. Meanwhile an interface awaits the other coroutines on its own
    event loop. They do their work in the run, and raise `ArenaError` if it cannot be done.
    """

    def __init__(self, systems: Sequence[str], person: str, has_judges: bool) -> None:
        self.systems = systems
        self.person = person
        self.has_judges = has_judges
        """Whether the judges can be called. If not, the person marks every reply."""
        self._running: tuple[RunContext, asyncio.AbstractEventLoop] | None = None

    @property
    def is_ready(self) -> bool:
        return self._running is not None

    async def job(self, run: RunContext) -> None:
        for name in self.systems:
            run.versions.watch(name, run.ledger.bank.standing_sample(name))
        run.versions.watch_panel()
        self._running = run, asyncio.get_running_loop()
        await run.control.until_halted()
        if stop := run.control.halted:
            raise Halt.of(stop)

    async def pose(self, text: str) -> QuestionAsked:
        """Saves a question, which does not count until it is kept. A question typed before is reused."""
        return await self._in_run(lambda run: self._pose(run, storable(text.strip())))

    async def reply(self, asked: QuestionAsked, system: str) -> AnswerGiven:
        """Asks a system the question, unless its present version has answered already."""

        async def ask(run: RunContext) -> AnswerGiven:
            sample, version = run.versions.sample(system), run.versions.version(system)
            return await answer(_attempt(run, asked, sample), system, sample, bool(version.instructions))

        return await self._in_run(ask)

    async def keep(self, asked: QuestionAsked, marking: Marking) -> None:
        """Adds a typed question to those that count, with the person's marks saved as the replies' grades."""
        if not marking.reference:
            raise ArenaError(
                "No reply is marked right, so a later reply could not be graded.",
                "Type the gold answer, or say that the question has no answer.",
            )
        if not self.has_judges and any(not given.no_answer for given in marking.unmarked):
            raise ArenaError("The judges are simulated, or lack a key or a download.", "Mark every reply.")
        await self._in_run(lambda run: self._keep(run, asked, marking))

    async def result(self, asked: QuestionAsked, given: AnswerGiven) -> Word:
        """The result of a reply to a kept question. The judges grade the reply if it has no mark."""

        async def grade(run: RunContext) -> Word:
            bank, id = run.ledger.bank, asked.question_id
            if id not in bank.results(given.answerer, given.sample):
                await get_result(run, id, given.answerer, given.sample)
            result = bank.results(given.answerer, given.sample).get(id)
            return result.word if result else "undecided"

        return await self._in_run(grade)

    async def _pose(self, run: RunContext, text: str) -> QuestionAsked:
        await run.journal.committed()
        bank = run.ledger.bank
        for saved in run.session.facts(QuestionAsked, "question = ?", text):
            question, asked = bank.questions.get(saved.question_id), _attempt(run, saved, 0).saved.question
            if question and asked and is_typed(asked.source):
                return asked
            if question and question.status == "valid":
                raise ArenaError(
                    f"The bank already has this question, as {question_name(question)}.",
                    "To rule on its answers, review it in the session's replay.",
                )
        run.save(asked := typed_question(bank, text))
        run.save(typed_filing(asked, self.person))
        await run.journal.committed()
        return asked

    async def _keep(self, run: RunContext, asked: QuestionAsked, marking: Marking) -> None:
        kind: Literal["unanswerable", "direct"] = "unanswerable" if marking.unanswerable else "direct"
        run.save(typed_filing(asked, self.person, marking.reference, kind))
        if run.ledger.bank.strike(run.ledger.bank.questions[asked.question_id]):
            run.save(make_review(run.ledger, asked.key, "undo"))
        attempt = AttemptContext(run, *asked.question_id)
        for given in marking.replies:
            if given.no_answer or not (mark := marking.marks.get(given.text)):
                continue
            # The mark is the grade, so that no judge is needed. As a ruling it also outlasts this panel.
            graded = ungraded(attempt, given.answerer, given.sample, given.text)
            is_right = mark == "right" or (mark == "declined" and marking.unanswerable)
            graded.result, graded.declined = "correct" if is_right else "wrong", mark == "declined"
            run.save(graded)
            if given.sample == run.versions.sample(given.answerer):
                note = f"Marked by {self.person}."
                run.save(make_review(run.ledger, asked.key, _RULINGS[mark], note, given.answerer))
        await run.journal.committed()

    async def _in_run(self, work: Callable[[RunContext], Coroutine[Any, Any, _T]]) -> _T:
        assert self._running, "the interface waits for `is_ready`"
        run, loop = self._running

        async def to_its_end() -> _T:
            value: _T = await run.spawn(work(run))
            return value

        try:
            if stop := run.control.halted:
                raise Halt.of(stop)
            # A call that is paid for is saved even if the caller goes away.
            return await asyncio.shield(
                asyncio.wrap_future(asyncio.run_coroutine_threadsafe(to_its_end(), loop))
            )
        except (Halt, Outage, Undecided) as error:
            raise ArenaError(str(error), "The next run of this session gets what is missing.") from None


def _attempt(run: RunContext, asked: QuestionAsked, sample: int) -> AttemptContext:
    return AttemptContext(run, *asked.question_id, run.session.attempt(asked.question_id, sample))
