"""The context of one attempt at a round, in which a model is asked until its reply can be used."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from livingarena.engine.calls.advice import advise
from livingarena.engine.calls.call import Call, make_call
from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Undecided
from livingarena.engine.calls.replies import Unreadable
from livingarena.engine.prompts import Prompt
from livingarena.engine.providers.base import Request
from livingarena.engine.rules.facts import CallEnded, RoundFact
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.rules.types import Place, Purpose, QuestionId, RoundKey

_T = TypeVar("_T")
ASKS = 3
"""The most times that a model is asked for a reply that can be read."""


class About(NamedTuple):
    """Which answer a call gives or grades, as saved with the call. The fields are those of `CallFact`."""

    subject: str = ""
    sample: int = 0
    basis: int = 0
    nonce: str = ""
    """A random text that is added to the request if a cache must not answer it."""


_NOTHING = About()


@dataclass(slots=True)
class AttemptContext:
    """The work on one question: an attempt at a round, or a later answer to a saved question."""

    run: RunContext
    key: RoundKey
    number: int
    saved: Attempt = field(default_factory=Attempt)
    """The facts of this attempt so far, from this run or an earlier one."""
    priority: float = 0.0
    """The place of this attempt's calls in a queue. A lower number goes first."""
    held: list[RoundFact] | None = None
    """The facts that wait to be saved while this work runs ahead and may yet be discarded.

    None if facts are saved at once.
    """
    discarded: bool = False
    is_current: Callable[[], bool] = lambda: True
    """Returns whether the work can still count. If it cannot, a call that is not yet sent raises `Halt`."""
    may_fail_alone: bool = False
    """Whether a request that keeps failing on a working server raises `Undecided` instead of `Outage`."""

    @property
    def question_id(self) -> QuestionId:
        return QuestionId(self.key, self.number)

    @property
    def at(self) -> tuple[int, int, int, int]:
        """The game, match, round and attempt, which are the first arguments of a `RoundFact`."""
        return *self.key, self.number

    def save(self, fact: RoundFact) -> None:
        self.saved.apply(fact)
        if self.held is None:
            self.run.save(fact)
        else:
            self.held.append(fact)

    def release(self) -> None:
        """Saves the facts that were held back while this work ran ahead and might have been discarded."""
        held, self.held = self.held or [], None
        for fact in held:
            self.run.save(fact)

    def seed(self, *parts: object) -> int:
        """Returns a seed that depends only on the arena's seed, this attempt and the given parts."""
        digest = hashlib.blake2b(repr((self.run.arena.seed, *self.at, *parts)).encode(), digest_size=4)
        return int.from_bytes(digest.digest()) >> 1

    @property
    def match_code(self) -> str:
        """A random-looking code that differs from match to match, and says nothing of who plays."""
        return hashlib.blake2b(repr((self.run.arena.seed, *self.key[:2])).encode(), digest_size=4).hexdigest()

    def _draw(self, purpose: Purpose, about: About) -> object:
        """Returns the part of a call's seed that tells it from the model's other calls on this question."""
        if purpose == "answer":
            return (about.subject, about.sample) if about.sample else about.subject
        # Identical replies share their votes, which must not depend on whose reply came first.
        return (
            about.basis
            if about.basis and self.question_id in self.run.ledger.bank.questions
            else about.subject
        )

    async def consult(
        self,
        model: str,
        purpose: Purpose,
        prompt: Prompt,
        read: Callable[[CallEnded], _T],
        schema: Mapping[str, Any] | None = None,
        about: About = _NOTHING,
        seat: int = 0,
    ) -> _T:
        """Calls a model, and returns what `read` makes of the reply.

        A saved reply is used again. A reply that was cut off or that `read` refuses is asked for again.
        Raises `Unreadable`, `Undecided`, `Outage` or `Halt`.
        """
        endpoint = self.run.endpoints[model]
        temperature = endpoint.spec.temperature
        if purpose not in ("ask", "answer") and (temperature is None or model in self.run.arena.in_matches):
            temperature = 0.0
        system = "\n\n".join(filter(None, (endpoint.spec.system_prompt, prompt.system)))
        if about.nonce and prompt.system:
            # Some caches go by the messages alone. The user's own prompt and the question stay as they are.
            system += f"\n\n(Request {about.nonce})"
        user, cap, cut_off_at, unreadable, ask = prompt.user, 0, 0, 0, 0
        cut_off: list[CallEnded] = []
        while True:
            ask += 1
            place = Place(*self.at, purpose, about.subject, seat, ask, about.sample, about.basis)
            ended = self.saved.replies.get(place)
            # A rejection cost nothing, and its cause may have been fixed since.
            if ended is None or ended.model != model or ended.ending == "rejected":
                # A higher cap keeps the seed, so a seeded model ends alike whichever cap it began at.
                seed = self.seed(purpose, self._draw(purpose, about), seat, unreadable + 1)
                tokens = max(cap, endpoint.token_cap)
                request = Request(purpose, system, user, tokens, schema, temperature, seed, about.nonce)
                call = Call(
                    place,
                    model,
                    request,
                    self.priority,
                    lambda: not self.discarded and self.is_current(),
                    cut_off_at=cut_off_at,
                    may_fail_alone=self.may_fail_alone or endpoint.spec.kind.custom,
                )
                ended = await make_call(self.run, call)
            if ended.ending == "truncated":
                cut_off_at = ended.max_tokens
                # A cap that was lowered for the budget or a rate limit says nothing of the model.
                if cut_off_at >= endpoint.spec.token_cap:
                    cut_off.append(ended)
                caps = (endpoint.spec.token_cap, endpoint.highest_cap)
                if cap := next((higher for higher in caps if higher > ended.max_tokens), 0):
                    continue
            if cut_off and ended.ending in ("truncated", "rejected", "empty"):
                if purpose == "answer" and (partial := [reply for reply in cut_off if reply.text.strip()]):
                    return read(partial[-1])
                advice = advise(
                    model, endpoint.spec, "truncated", f"after {cut_off[-1].output_tokens:,} tokens"
                )
                raise Undecided(model, purpose, str(advice), "truncated")
            if ended.ending != "complete":
                advice = advise(model, endpoint.spec, ended.ending, ended.detail)
                reason = str(advice) if ended.ending == "prompt_cut" else advice.cause
                raise Undecided(model, purpose, reason, ended.ending)
            try:
                return read(ended)
            except Unreadable as error:
                if (unreadable := unreadable + 1) == ASKS:
                    raise
                user = (
                    f"{prompt.user}\n\nYour reply{' again' if unreadable > 1 else ''} could not be read: "
                    f"{error}. Reply with the JSON object alone."
                )
