"""The state of one model during a run: its adapter, its rate limiter, its price and its health."""

import asyncio
import sys
from dataclasses import dataclass, field

from livingarena.engine.calls.control import Wait
from livingarena.engine.calls.limits.limiter import ModelLimiter, ServerLimiter
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.costs.token_allowance import allowance_sentence
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import Model
from livingarena.engine.providers.prices import Tariff
from livingarena.engine.text import counted, duration
from livingarena.engine.ui_priority import give_way

SILENT_AT_FIRST, SILENT_LATER = 15.0, 120.0
"""Seconds of silence after which a model is reported as silent, before and after its first reply."""
_MOST_IN_FLIGHT = 2000
_SPARE_FILES = 64


@dataclass(slots=True, eq=False)
class Flight:
    """A call in flight, with what it has streamed so far."""

    model: str
    began: float
    deadline: asyncio.Timeout
    text: list[str] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)

    def on_text(self, fragment: str, thinking: bool) -> None:
        give_way()
        (self.thinking if thinking else self.text).append(fragment)


@dataclass(frozen=True, slots=True)
class Health:
    """A snapshot of one model's calls, for display."""

    model: str
    in_flight: int
    limit: int
    queued: int
    """The number of calls that wait for room under the rate limit."""
    retrying: int
    """The number of calls that wait to be retried."""
    retry_in: float
    """Seconds until the next retry."""
    trouble: str
    """A description of the model's latest failure, or an empty string."""
    stopped: str | None
    """Why the model is no longer called. None while it is in use."""


class Endpoint:
    """One model as a run calls it, with all that the run has learnt about it."""

    def __init__(
        self,
        name: str,
        spec: ModelSpec,
        model: Model,
        tariff: Tariff | None,
        proven: bool,
        server: ServerLimiter,
    ) -> None:
        self.name = name
        self.spec = spec
        self.tariff = tariff
        self.model = model
        ceiling = spec.calls_at_once or _MOST_IN_FLIGHT
        self.limiter = ModelLimiter(server, 1 if spec.local else ceiling, spec.networked)
        self.now = server.loop.time
        self.flights: set[Flight] = set()
        self.proven = proven
        """Whether the model has ever replied in this session."""
        self.answered = False
        """Whether the model's server has responded to any call of this run, even with an error."""
        self.begins_thinking = False
        """Whether the model's replies start inside its thinking, which has a closing tag but no opening tag.
        """
        self.replies = 0
        self.highest_usd = 0.0
        """The highest cost that the model has reported for one call of this run."""
        self.replied_at = self.now()
        self.token_cap = spec.token_cap
        """The token cap for a call's first try.

        It rises to `highest_cap` once the model has needed and accepted that.
        """
        self.highest_cap = 2 * spec.token_cap
        self.adjustments: set[str] = set()
        self.trials = 0
        self.passed_trial = False
        self.answers = 0
        self.known_question = ""
        """A question that the model has answered before, for use in trial calls to a user's own system."""
        self.trial_lock = asyncio.Lock()
        self.trouble = ""
        self.stopped: str | None = None
        self.mistake: ArenaError | None = None
        """The error to show if the server does not know the model's name."""
        self.retries_due: list[float] = []
        self.closed = asyncio.Event()
        """Set when the model is given up, to wake the calls that are waiting to retry."""

    @property
    def reached(self) -> bool:
        """Whether anything has come back from the model's server in this run."""
        return self.answered or self._streaming

    def took_cap(self, max_tokens: int) -> None:
        """Records that the server accepted this token cap.

        If it is a raised cap, later calls start higher.
        """
        if max_tokens > self.spec.token_cap:
            self.token_cap = self.highest_cap

    def close(self) -> None:
        self.closed.set()
        self.limiter.close()

    def hang_up(self) -> None:
        """Cancels the model's calls in flight, which then end as failures."""
        for flight in self.flights:
            flight.deadline.reschedule(self.now())

    def health(self) -> Health:
        """Returns a snapshot of the model's calls. It is safe to call from any thread."""
        limiter, now = self.limiter, self.now()
        due, queued = list(self.retries_due), len(limiter.queue)
        held = queued if limiter.held_until > now else 0
        return Health(
            model=self.name,
            in_flight=len(self.flights),
            limit=limiter.cap,
            queued=queued - held,
            retrying=len(due) + held,
            retry_in=max(0.0, max(min(due, default=0.0), limiter.held_until) - now),
            trouble=self.trouble,
            stopped=self.stopped,
        )

    def waiting(self) -> Wait | None:
        """Returns why the model's calls are delayed, or None. It is safe to call from any thread."""
        health = self.health()
        has_refused_call = any(waiter.need.was_refused for waiter in self.limiter.queue.copy())
        refusal = f"{health.trouble} " if health.retrying or has_refused_call else ""
        if health.queued and (cause := self._cap_as_cause()):
            calls = counted(health.queued, "call")
            text = f"{refusal}{cause} That delays {calls}. A higher quota would help."
            return Wait("token_cap", self.name, text)
        if health.retrying:
            calls = counted(health.retrying, "call")
            text = f"{health.trouble} Trying {calls} again in {duration(max(health.retry_in, 1))}."
            return Wait("retry", self.name, text)
        oldest = min((flight.began for flight in self.flights.copy()), default=self.now())
        silence = self.now() - max(oldest, self.replied_at)
        if silence > (SILENT_LATER if self.replies else SILENT_AT_FIRST) and not self._streaming:
            text = f"{self.name} has sent nothing for {duration(silence)}."
            return Wait("silence", self.name, text)
        if health.queued and (has_refused_call or self.limiter.limited or self.limiter.held_by_caps):
            calls = counted(health.queued, "call")
            text = f"{refusal}{self.name} is at its rate limit, with {calls} in the queue."
            return Wait("rate_limit", self.name, text)
        return None

    def _cap_as_cause(self) -> str | None:
        """Returns a sentence saying that token caps use up the rate limit, if that is why calls wait."""
        limiter, allowance, now = self.limiter, self.limiter.caps.allowance, self.now()
        # Rate-limit headers may also slow calls for a limit on requests, which token caps do not affect.
        paced_for_tokens = limiter.allowance.next_at > now and allowance.is_mostly_used(now)
        if not (allowance.has_evidence and (limiter.held_by_caps or paced_for_tokens)):
            return None
        if tokens := allowance.confirmed or allowance.stated:
            return allowance_sentence(self.name, tokens, stated=tokens == allowance.stated)
        return f"The server of {self.name} seems to count each call's token cap against its rate limit."

    @property
    def _streaming(self) -> bool:
        return any(flight.text or flight.thinking for flight in self.flights.copy())


def sockets_allowed() -> int:
    """Raises the process's limit on open files if need be, and returns how many calls may be in flight."""
    wanted = 4 * _MOST_IN_FLIGHT
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = (
        wanted if limit == resource.RLIM_INFINITY else limit
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    if soft < (raised := min(wanted, hard)):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    # Half, since the pools keep idle connections open too.
    return max(1, (max(soft, raised) - _SPARE_FILES) // 2)
