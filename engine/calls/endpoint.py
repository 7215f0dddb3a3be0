"""One model in a run: its adapter, its limit, its price, and how it is doing."""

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
"""Seconds without a word from a model, before its first reply and after, at which that is reported."""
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
    model: str
    in_flight: int
    limit: int
    queued: int
    """Calls that wait for room under the limit."""
    retrying: int
    """Calls that wait to be tried again."""
    retry_in: float
    """Seconds until the next of those."""
    trouble: str
    """The latest fault."""
    stopped: str | None
    """Why it is no longer called."""


class Endpoint:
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
        """Whether it has ever replied in this session."""
        self.answered = False
        """Whether its server has answered a call of this run in any way."""
        self.begins_thinking = False
        """Whether its replies begin in its thinking, with only a closing tag to show where that ends."""
        self.replies = 0
        self.highest_usd = 0.0
        """The highest cost that it has reported for a call of this run."""
        self.replied_at = self.now()
        self.token_cap = spec.token_cap
        """Where its calls start. Once it has needed and taken `highest_cap`, they start there."""
        self.highest_cap = 2 * spec.token_cap
        self.adjustments: set[str] = set()
        self.trials = 0
        self.passed_trial = False
        self.answers = 0
        self.known_question = ""
        """One that it has answered."""
        self.trial_lock = asyncio.Lock()
        self.trouble = ""
        self.stopped: str | None = None
        self.mistake: ArenaError | None = None
        """Set if its server does not know its name."""
        self.retries_due: list[float] = []
        self.closed = asyncio.Event()
        """Set when no call should wait for it any longer."""

    @property
    def reached(self) -> bool:
        return self.answered or self._streaming

    def took_cap(self, max_tokens: int) -> None:
        if max_tokens > self.spec.token_cap:
            self.token_cap = self.highest_cap

    def close(self) -> None:
        self.closed.set()
        self.limiter.close()

    def hang_up(self) -> None:
        """Ends its calls in flight, as failed."""
        for flight in self.flights:
            flight.deadline.reschedule(self.now())

    def health(self) -> Health:
        """Any thread may ask."""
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
        """Why its calls are held up, if they are. Any thread may ask."""
        health = self.health()
        has_refused_call = any(waiter.need.was_refused for waiter in self.limiter.queue.copy())
        refusal = f"{health.trouble} " if health.retrying or has_refused_call else ""
        if health.queued and (cause := self._cap_as_cause()):
            calls = counted(health.queued, "call")
            text = f"{refusal}{cause} That holds up {calls}. A higher quota would help."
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
        """Says that token caps use up the model's allowance, if that is what its queue waits for."""
        limiter, allowance, now = self.limiter, self.limiter.caps.allowance, self.now()
        # Headers may also pace calls for a limit on requests, on which caps have no bearing.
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
    """Raises the limit on open files as far as calls can use, and says how many may be in flight."""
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
