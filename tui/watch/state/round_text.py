"""Builds the text of one round, from its saved facts and from the replies that are still arriving."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from textual.content import Content

from livingarena.engine.analysis.causes import CAUSES, shown_contexts
from livingarena.engine.calls.replies import fields_so_far
from livingarena.engine.calls.thinking import split_thinking
from livingarena.engine.config.person import person_in
from livingarena.engine.play.run import PartialReply
from livingarena.engine.rules.facts import AnswerGiven, CallEnded, QuestionAsked, RoundReviewed, VoteCast
from livingarena.engine.rules.listing import Turn, answer_and_votes, other_results, result_of
from livingarena.engine.rules.results import USERS_QUESTIONS, Result
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.rules.types import Purpose, RoundKey, Step
from livingarena.engine.text import one_line
from livingarena.tui.watch import marks
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.prose import Kind

_LONGEST_PARTIAL = 30_000
"""The most characters that are parsed of a JSON reply that is still arriving."""
_RULINGS = {
    "correct": "Overruled: correct",
    "declined": "Overruled: declined",
    "wrong": "Overruled: wrong",
    "strike": "Struck as invalid",
}


@dataclass(frozen=True)
class RoundOptions:
    """How the user wants rounds shown."""

    raw: bool = False
    details: bool = False
    """Whether thinking, plans and the reasons of unanimous judges are shown in full."""
    play_along: bool = False
    search_text: str = ""
    roomy: bool = False
    """Whether there is room for each judge's reason."""
    votes_pinned: bool = False
    """Whether the votes show elsewhere, so that only their reasons are wanted here."""


class Passage(NamedTuple):
    """One labelled part of a round on the screen, such as its question or a vote."""

    label: str
    text: str = ""
    head: Content = Content()
    """A heading that the app writes above the text."""
    style: str = ""
    kind: Kind = "prose"
    max_lines: int | None = None
    """The most lines to show: the first ones, or the last ones while the text is still arriving."""
    arriving: bool = False


class RoundText:
    """The texts of a round, or of an imported question, which has no match."""

    def __init__(self, scene: Scene, key: RoundKey, options: RoundOptions) -> None:
        ledger, self.key = scene.ledger, key
        self.scored = ledger.round(key)
        self.match = ledger.match(key) if key.game in ledger.games else None
        self.imported = None if self.match else ledger.question(key)
        self.strike = self.imported and ledger.bank.strike(self.imported)
        self.asker, self.answerer = (
            (self.match.asker, self.match.answerer) if self.match else (USERS_QUESTIONS, "")
        )
        self._is_over = bool(self.scored or self.imported)
        self._scene = scene
        self._options = options
        attempts = scene.transcript(key).attempts
        partial_replies = [] if self._is_over else scene.partial_replies(key)
        number = max((*attempts, *(reply.place.attempt for reply in partial_replies)), default=1)
        self.set_aside = [attempt for _, attempt in sorted(attempts.items()) if attempt.set_aside]
        attempt = attempts.get(self.scored.attempt if self.scored else number)
        self.attempt = attempt if attempt and not attempt.set_aside else Attempt()
        answerer = self.answerer
        self._partial_replies = {
            (reply.place.purpose, reply.place.seat): reply
            for reply in partial_replies
            if reply.place.attempt == number and reply.place.subject in ("", answerer)
        }
        self._playing = not self.scored and self.match is not None and scene.in_play(self.match)
        # A person must not find the gold answer in a replay of a game that they have yet to finish.
        plays_along = options.play_along or bool(answerer and answerer == person_in(scene.arena))
        self._hide_gold = plays_along and not (self._is_over or self.attempt.panel("grade", answerer))
        self._whole = options.details or bool(options.search_text)
        self._kind: Kind = "plain" if options.raw else "prose"
        self._roomy = self._whole or options.roomy

    @property
    def step(self) -> str:
        """The step that the round is at, such as "asking" or "grading", or "" once it is scored."""
        if self._is_over:
            return ""
        if not self._playing:
            return "unfinished" if self.attempt.question or self.set_aside else "to come"
        if not self.attempt.question:
            return "asking"
        if given := self.attempt.answer(self.answerer):
            return "no answer" if given.no_answer else "grading"
        valid = [vote.verdict for vote in self.attempt.panel("validate")].count("VALID")
        return "answering" if valid == len(self._scene.arena.judges) else "validating"

    @property
    def question(self) -> str:
        """The question, or as much of it as has arrived."""
        return self._fields().get("question", "")

    def _fields(self) -> dict[str, str]:
        if not (asked := self.attempt.question):
            fields = fields_so_far(self._said("ask")[1][:_LONGEST_PARTIAL]) if self._playing else {}
            return {"question": f"```python\n{fields['program']}"} | fields if "program" in fields else fields
        return {
            "plan": asked.plan,
            "question": asked.question,
            "answer": asked.gold,
            "verification": asked.verification,
            "quote": asked.quote,
        }

    @property
    def gold(self) -> str | None:
        """The gold answer, or None while it is hidden from a viewer who plays along."""
        return None if self._hide_gold else self._fields().get("answer", "")

    def passages(self) -> Iterator[Passage]:
        yield from self.askers_part()
        yield from self._answering()
        yield from self._votes("Grades", "grade", self.answerer)
        if self.scored:
            veto = self.attempt.veto() if self.scored.foul else ""
            yield Passage("Result", veto, self._outcome(self.scored), kind="plain")
        yield from self._afterwards()

    def askers_part(self) -> Iterator[Passage]:
        for dropped in self.set_aside:
            assert dropped.set_aside
            head = Content.styled(f"↻ Attempt {dropped.set_aside.attempt} was not scored.", "$warning")
            yield Passage("Set aside", dropped.set_aside.reason, head, kind="plain")
            if dropped.question:
                yield self._minor("", dropped.question.question)
        yield from self._asking()
        if (ran := self.attempt.run) and not self._hide_gold:
            said, colour = ("✗ Not as stated", "$self-harm") if ran.fault else ("✓ As stated", "$success")
            head = Content.assemble((said, f"{colour} bold"), (f" in CPython {ran.python}", "$muted"))
            yield Passage("Output", ran.output, head, style="bold", kind="plain")
        yield from self._votes("Judges", "validate", "")

    def answerers_part(self) -> Iterator[Passage]:
        yield from self._answering()
        yield from self._votes("Grades", "grade", self.answerer)
        yield from self._afterwards()

    def _afterwards(self) -> Iterator[Passage]:
        if self.scored:
            yield from self._cause(self.scored)
        if self._is_over:
            yield from self._review(self.scored.review if self.scored else self.strike, self.scored)
            for result in other_results(self._scene.ledger, self.key):
                yield from self._other_answer(result)
        elif reason := not self._playing and self.match and self.match.unfinished:
            yield Passage("Left", reason, style="$warning", kind="plain")

    def _said(self, purpose: Purpose, subject: str = "", seat: int = 0) -> tuple[str, str, bool]:
        """Returns a call's thinking and text, and whether they are still arriving."""
        call: PartialReply | CallEnded | None = self._partial_replies.get((purpose, seat))
        if call:
            tagged, text, *_ = split_thinking(call.text, "")
            return call.thinking + tagged, text, True
        call = self.attempt.reply(purpose, subject, seat)
        return (call.thinking, call.text, False) if call else ("", "", False)

    def _minor(self, label: str, text: str, arriving: bool = False) -> Passage:
        """Returns a muted passage, which is cut to a few lines unless the user wants details."""
        lines = 3 if self._roomy or arriving else 1
        return Passage(
            label, text, style="$muted", max_lines=None if self._whole else lines, arriving=arriving
        )

    def _thinking(self, thinking: str, arriving: bool) -> Iterator[Passage]:
        if thinking.strip():
            yield self._minor("Thinking", thinking, arriving)._replace(style="$muted italic", kind="plain")

    def _waiting(self, label: str, model: str, doing: str) -> Passage:
        said = marks.addressed(f"{self._scene.label(model)} is {doing}…")
        return Passage(label, head=safe.line(said, "$muted italic"))

    def _asking(self) -> Iterator[Passage]:
        thinking, text, arriving = self._said("ask")
        asked, fields = self.attempt.question, self._fields()
        arriving &= asked is None
        last = next(reversed(fields), None) if arriving else None
        if not self._hide_gold:
            yield from self._thinking(thinking, arriving and not text)
            if text and (self._options.raw or (self.scored and not asked)):
                yield Passage("Asked", text, kind="plain", arriving=arriving)
                return
        if fields.get("plan") and not self._hide_gold:
            yield self._minor("Plan", fields["plan"], arriving=last == "plan")
        if asked and asked.kind != "direct" and not self._hide_gold:
            yield self._minor("Kind", asked.kind.replace("_", " "))
        if fields.get("question"):
            yield Passage("Question", fields["question"], kind=self._kind, arriving=last == "question")
        elif self._playing:
            yield self._waiting("Question", self.asker, "thinking of a question")
        if fields.get("answer") and self._hide_gold:
            yield Passage("Gold", head=Content.styled("▒▒▒▒▒▒ hidden until grading", "$muted"))
        elif fields.get("answer"):
            kind = self._scene.ledger.subject.traits.gold_form
            yield Passage("Gold", fields["answer"], style="bold", kind=kind, arriving=last == "answer")
        if fields.get("quote") and not self._hide_gold:
            source = safe.line(asked.source if asked else "", "$accent")
            yield self._minor("Quote", fields["quote"], last == "quote")._replace(head=source, kind="plain")
            if self._options.details and asked and (passage := self._scene.passage(asked.passage)):
                yield Passage("Passage", passage, style="$muted", kind="plain")
        if asked and not self._hide_gold:
            yield from self._further_evidence(asked)
        if fields.get("verification") and not self._hide_gold:
            label = "Original" if asked and asked.kind == "reworded" else "Check"
            yield self._minor(label, fields["verification"], arriving=last == "verification")

    def _further_evidence(self, asked: QuestionAsked) -> Iterator[Passage]:
        """A question's second quote, and the passage of another document that contradicts its answer."""
        session = self._scene.session_feed.session
        if asked.second_quote:
            second = session.passage(asked.second_passage)
            source = safe.line(second.source if second else "", "$accent")
            yield self._minor("Quote", asked.second_quote)._replace(head=source, kind="plain")
        if self.attempt.conflict and (other := session.passage(self.attempt.conflict.other)):
            source = safe.line(other.source, "$warning")
            yield self._minor("Conflict", one_line(other.text, 2000))._replace(head=source, kind="plain")

    def _answering(self) -> Iterator[Passage]:
        answerer = self.answerer
        thinking, text, arriving = self._said("answer", answerer)
        if given := self.attempt.answer(answerer):
            text, arriving = given.text, False
        elif self.step != "answering":
            return
        yield from self._thinking(thinking, arriving and not text)
        if given and given.no_answer:
            said = f"No answer: {self._why(given)}. That is a miss, so no judge grades it."
            yield Passage("Answer", head=safe.content(said, "$warning"))
        elif text:
            head = Content.styled(
                "Cut off by the token limit." if given and given.cut_off else "", "$warning"
            )
            yield Passage("Answer", text, head, kind=self._kind, arriving=arriving)
        else:
            yield self._waiting("Answer", answerer, "working on it")

    def _votes(
        self, label: str, step: Step, answerer: str, cast: list[VoteCast] | None = None
    ) -> Iterator[Passage]:
        """Yields the text that shows the judges' votes on a question or an answer, with their reasons.

        The votes are those in `cast`, or by default the round's own at this `step`.
        """
        votes = {vote.seat: vote for vote in (self.attempt.panel(step, answerer) if cast is None else cast)}
        voting = self.step == ("validating" if step == "validate" else "grading")
        judges = dict(enumerate(self._scene.arena.judges, 1)) if voting else {}
        judges = dict(sorted((judges | {seat: vote.judge for seat, vote in votes.items()}).items()))
        verdicts = {vote.verdict for vote in votes.values()}
        disputed = len(verdicts) > 1 or bool(verdicts & {"INVALID", None})
        if not (disputed or self._roomy or self._options.raw):
            if self._options.votes_pinned:
                return
            if len(judges) > 1:
                yield self._in_one_line(label, judges, votes)
                return
        for seat, judge in judges.items():
            thinking, text, arriving = self._said(step, answerer, seat)
            if cast and (call := self.attempt.call_of(votes[seat])):
                thinking, text = call.thinking, call.text
            name = safe.line(self._scene.label(judge))
            if vote := votes.get(seat):
                sign, colour = marks.VOTES[vote.verdict]
                verdict = Content.styled(f"{sign} {vote.verdict or 'NO VOTE':<7} ", f"{colour} bold")
                head = verdict + name + Content.styled(f"  {vote.category or ''}", "$muted")
                said, arriving = vote.explanation, False
            else:
                head = (Content(f"· {'judging' if arriving else 'waiting':<8}") + name).stylize("$muted")
                said = fields_so_far(text[:_LONGEST_PARTIAL]).get("explanation", "")
            if self._hide_gold:
                yield Passage(label, head=head)
            elif self._options.raw:
                yield Passage(label, text or said, head, style="$muted", kind="plain", arriving=arriving)
            else:
                lines = None if self._whole or (disputed and vote) else 2
                yield Passage(label, said, head, style="$muted", max_lines=lines, arriving=arriving)
            if self._options.details and not self._hide_gold:
                yield from self._thinking(thinking, False)
            label = ""

    def _in_one_line(self, label: str, judges: dict[int, str], votes: dict[int, VoteCast]) -> Passage:
        """Returns the votes of judges that agree so far as one line, which leaves room for the question."""
        parts = []
        for seat, judge in judges.items():
            sign, colour = marks.VOTES[votes[seat].verdict] if seat in votes else ("·", "$muted")
            name = safe.line(self._scene.label(judge), "" if seat in votes else "$muted")
            parts.append(Content.styled(f"{sign} ", f"{colour} bold") + name)
        if len(votes) == len(judges) and (verdict := votes[min(votes)].verdict):
            parts.append(Content.styled(verdict, f"{marks.VOTES[verdict][1]} bold"))
        return Passage(label, head=Content("  ").join(parts))

    def _why(self, given: AnswerGiven) -> str:
        return self._scene.session_feed.session.why_no_answer(given)

    def _outcome(self, scored: Turn) -> Content:
        award = marks.award(scored, self._scene.label, self._scene.arena.is_probe)
        return marks.outcome(scored, self._scene.ledger) + " " + award

    def _cause(self, turn: Turn) -> Iterator[Passage]:
        """Yields the cause of a miss, and the contexts that the bot retrieved."""
        result, (given, _) = result_of(self._scene.ledger, turn), answer_and_votes(turn, self.attempt)
        if not (result and given and given.contexts) or result.correct:
            return
        if result.cause:
            yield Passage("Cause", head=Content.styled(CAUSES[result.cause], "$warning"))
        for number, context in enumerate(shown_contexts(json.loads(given.contexts)), 1):
            yield self._minor("Retrieved" if number == 1 else "", f"{number}. {context}")._replace(
                kind="plain"
            )

    def _other_answer(self, turn: Result) -> Iterator[Passage]:
        given, votes = answer_and_votes(turn, self.attempt)
        text = given and (f"No answer: {self._why(given)}." if given.no_answer else given.text)
        head = (
            self._outcome(turn)
            if turn.outcome != "self_harm"
            else safe.line(self._scene.label(turn.answerer))
        )
        yield Passage("Answer" if self.imported else "Also", text or "", head, kind=self._kind)
        if len({vote.verdict for vote in votes}) > 1 or self._whole:
            yield from self._votes("", "grade", turn.answerer, votes)
        yield from self._cause(turn)
        yield from self._review(turn.review, turn)

    def _review(self, review: RoundReviewed | None, turn: Turn | None) -> Iterator[Passage]:
        if review:
            ruling = Content.styled(f"{marks.REVIEWED} {_RULINGS[review.ruling]}.", "$accent bold")
            ledger = self._scene.ledger
            before = "As graded" if ledger.answerers else "As played"
            words = f" {before}: {marks.words(ledger)[turn.played].lower()}." if turn else ""
            played = Content.styled(words, "$muted")
            yield Passage("Review", review.note, ruling + played, kind="plain")


def as_text(passages: Iterator[Passage]) -> str:
    """Joins passages into plain text for the clipboard, with every text whole and as it was written."""
    parts = (
        filter(None, (passage.label and f"{passage.label}:", passage.head.plain, passage.text))
        for passage in passages
    )
    return "\n\n".join("\n".join(part) for part in parts)
