"""Collects the judges' votes on one step: validating a question, or grading an answer."""

import asyncio
from collections.abc import Callable

from livingarena.engine.calls.control import Halt, Outage, Undecided
from livingarena.engine.calls.replies import (
    REPLY_ALONE_SCHEMA,
    Unreadable,
    Vote,
    read_reply_alone_vote,
    read_vote,
    vote_schema,
)
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.prompts import Prompt, Prompts
from livingarena.engine.rules.facts import ConflictFound, VoteCast
from livingarena.engine.rules.panel import counted_as, majority, settled
from livingarena.engine.rules.types import Step, Verdict
from livingarena.engine.subjects.evidence import Evidence
from livingarena.engine.subjects.question_kinds import QuestionKind


class Panel:
    """The judges at work on one question or one answer."""

    def __init__(
        self,
        attempt: AttemptContext,
        step: Step,
        prompt: Callable[[Prompts], Prompt],
        about: About,
        kind: QuestionKind | None = None,
        evidence: Evidence | None = None,
    ) -> None:
        """Sets up the judges' vote on one `step`, which is validating a question or grading an answer.

        Votes that are saved with the same `about.basis` are not asked for again. Graders that are given the
        question's `kind` may also vote that the reply declined. Validators that are given `evidence` may name
        a conflict between the question's passage and one of the others.
        """
        self._evidence = evidence
        self._kind: QuestionKind = kind or "direct"
        self._may_decline = kind is not None
        self._attempt = attempt
        self._step = step
        self._prompt = prompt
        self._about = about
        self._judges = dict(enumerate(attempt.run.arena.judges, 1))
        self._votes = {v.seat: v for v in attempt.saved.votes if (v.step, v.basis) == (step, about.basis)}
        self._outages: dict[int, Outage] = {}
        self._numbers: dict[int, int] = {}
        """For each seat on the panel, this vote's position among its judge's votes, from `JudgeWatch`."""
        self._halt: Halt | None = None
        self._voting: set[asyncio.Task[None]] = set()

    @property
    def busy(self) -> bool:
        """Whether any judge's call is still running, so that `finish` may have to wait."""
        return any(not task.done() for task in self._voting)

    @property
    def declined(self) -> bool:
        """Whether a majority of the panel's judges say that the reply declined to answer."""
        return self._declines() >= majority(len(self._judges))

    async def decide(self, sparing: bool, hurried: bool = False) -> Verdict:
        """Calls the judges, and returns their verdict. Raises `Undecided`, `Outage` or `Halt`.

        With `sparing`, only judges who can change the verdict are called. With `hurried`, the verdict is
        returned as soon as it is certain, and `finish` waits for the other votes.
        """
        while seats := self._next(sparing):
            self._voting = {self._attempt.run.spawn(self._vote(seat)) for seat in seats}
            while self.busy:
                if hurried and (verdict := self._sure()):
                    return verdict
                until = asyncio.FIRST_COMPLETED if hurried else asyncio.ALL_COMPLETED
                await asyncio.wait([task for task in self._voting if not task.done()], return_when=until)
            await self._gather()
        if verdict := self._settled():
            await self.finish()
            return verdict
        if self._outages:
            raise self._outages[min(self._outages)]
        missing = next(vote for _, vote in sorted(self._votes.items()) if vote.verdict is None)
        raise Undecided(missing.judge, self._step, missing.explanation)

    async def finish(self) -> None:
        """Waits for the last votes of a settled step, and saves the reason for any that is missing."""
        await self._gather()
        while self._outages:
            seat, outage = self._outages.popitem()
            self._cast(seat, None, str(outage))

    def report_vetoes(self, asker: str) -> None:
        """Tells the judge watch of this validation, and stops the run if it finds a faulty judge."""
        run = self._attempt.run
        if reason := run.judge_watch.validated(asker, list(self._votes.values()), self._numbers):
            run.control.halt(reason)

    async def _gather(self) -> None:
        voting, self._voting = self._voting, set()
        for task in voting:
            await task
        # Even if the step is settled: resuming will bring the votes that an unbroken run would have had.
        if self._halt:
            raise self._halt

    def _settled(self) -> Verdict | None:
        return settled(self._step, self._verdicts(), len(self._judges))

    def _verdicts(self) -> list[Verdict | None]:
        return [counted_as(vote.verdict, self._kind) for vote in self._votes.values()]

    def _declines(self) -> int:
        return [vote.verdict for vote in self._votes.values()].count("DECLINED")

    def _declines_wanted(self) -> int:
        """How many more judges must vote that a wrong reply declined to answer, for a majority to say so.

        It is 0 unless the reply is settled as wrong and the votes still to come could make that majority.
        """
        wanted = majority(len(self._judges)) - self._declines()
        to_come = len(self._judges) - len(self._votes) - len(self._outages)
        return wanted if self._settled() == "WRONG" and 0 < wanted <= to_come else 0

    def _sure(self) -> Verdict | None:
        """Returns the judges' verdict once no further vote is needed, and otherwise None.

        A veto also waits for the judges in earlier seats, since the asker is told of the first veto in seat
        order. A wrong reply waits while further votes could show that it declined.
        """
        if (verdict := self._settled()) != "INVALID":
            return None if self._declines_wanted() else verdict
        first = min(seat for seat, vote in self._votes.items() if vote.verdict == "INVALID")
        return (
            verdict if all(seat in self._votes or seat in self._outages for seat in range(1, first)) else None
        )

    def _next(self, sparing: bool) -> list[int]:
        """Returns the seats whose judges are to be called next."""
        seats = [seat for seat in self._judges if seat not in self._votes and seat not in self._outages]
        if not sparing:
            return seats
        if self._settled():
            return seats[: self._declines_wanted()]
        if self._step == "validate":
            return seats[:1]
        verdicts = self._verdicts()
        return seats[: majority(len(self._judges)) - max(verdicts.count("CORRECT"), verdicts.count("WRONG"))]

    async def _vote(self, seat: int) -> None:
        judge, step, subject = self._judges[seat], self._step, self._attempt.run.subject
        prompts = self._attempt.run.prompts(judge)
        prompt = self._prompt(prompts)
        others = prompts.others_shown(self._evidence) if self._evidence else ()
        # A judge that is called because another failed gets the hopeless cases, which say nothing of it.
        stands_in = self._outages or any(vote.verdict is None for vote in self._votes.values())
        if not stands_in:
            self._numbers[seat] = self._attempt.run.judge_watch.number(judge, step)
        alone = prompts.grades_reply_alone(self._kind)
        schema = REPLY_ALONE_SCHEMA if alone else vote_schema(step, subject, self._may_decline, len(others))

        def read(text: str) -> Vote:
            if alone:
                return read_reply_alone_vote(text, prompt.user)
            return read_vote(step, text, prompt.user, subject, self._may_decline, others)

        try:
            vote = await self._attempt.consult(
                judge, step, prompt, lambda call: read(call.text), schema, self._about, seat
            )
        except Unreadable as error:
            self._miss(seat, f"The vote of {judge} could not be read: {error}.")
        except Undecided as error:
            self._miss(seat, error.reason)
        except Outage as error:
            self._outages[seat] = error
        except Halt as error:
            self._halt = error
        else:
            if vote.conflict and self._evidence:
                pair = self._evidence.own[0].number, vote.conflict.number
                self._attempt.save(ConflictFound(*self._attempt.at, *pair, vote.explanation))
            self._cast(seat, vote, vote.explanation)

    def _miss(self, seat: int, why: str) -> None:
        self._cast(seat, None, why)
        run, number = self._attempt.run, self._numbers.get(seat)
        if number is not None and (
            reason := run.judge_watch.missed(self._judges[seat], self._step, number, why)
        ):
            run.control.halt(reason)

    def _cast(self, seat: int, vote: Vote | None, explanation: str) -> None:
        verdict, category = (vote.verdict, vote.category) if vote else (None, None)
        about = self._about
        said = (self._judges[seat], verdict, category, explanation)
        cast = VoteCast(*self._attempt.at, self._step, about.subject, seat, *said, about.sample, about.basis)
        self._votes[seat] = cast
        self._attempt.save(cast)
