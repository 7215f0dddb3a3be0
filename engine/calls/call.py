"""Makes one call to a model: waits for the limits, saves the call before and after, and retries it."""

import asyncio
import random
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

from livingarena.engine.calls.advice import advise
from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage, sleep_unless
from livingarena.engine.calls.endpoint import Flight
from livingarena.engine.calls.limits.limit import LONG_WAIT
from livingarena.engine.calls.limits.limiter import Ticket
from livingarena.engine.calls.limits.token_window import Charge, Need
from livingarena.engine.calls.person import wait_for_person
from livingarena.engine.calls.recording import record
from livingarena.engine.calls.replies import flat_schema
from livingarena.engine.costs.forecast import most_input
from livingarena.engine.costs.token_allowance import allowance_sentence
from livingarena.engine.providers.base import UNBILLED, Reply, Request
from livingarena.engine.providers.remote.caps import prompt_size
from livingarena.engine.rules.facts import CallEnded, CallStarted
from livingarena.engine.rules.spend import REPLIED
from livingarena.engine.rules.types import Place
from livingarena.engine.text import duration

FIRST_BACKOFF = 0.5
LONGEST_BACKOFF = 60.0
LONGEST_RETRY_AFTER = 900.0
MOST_ADJUSTMENTS = 20
EMPTY_REPLIES = 3
"""The number of empty replies to one request after which the model is blamed, if a trial call succeeds."""
FAILURES_WITH_NO_ANSWER = 8
"""The number of failures in a row that stops a user's own system which has never answered a question."""
TRIAL = Request(
    "check",
    "Reply with one JSON object.",
    'Reply with {"status": "ok"}.',
    256,
    flat_schema(status=["ok"]),
    0.0,
)
"""The tiny request that tests a model.

It has a schema and a temperature, as a judge's request does, so that it reveals a server which refuses
either.
"""
GREETING = "Hello, can you help me?"
"""The message that tests a user's own system, in place of `TRIAL`."""
CAPS_FITTED = (
    "Token caps are now lowered to suit its replies. A reply that is cut off is asked for again, with a "
    "higher cap."
)
_TEMPORARY = ("rate_limited", "failed", "unreachable")
_OF_THE_REQUEST = ("rejected", "empty", "prompt_cut")
"""The ways of failing that one particular request can cause, which do not show the server to be at fault."""
_OUTAGES_TO_SUSPECT_CAP = 3
_FIRST, _LAST = -1.0, 1e9


@dataclass(frozen=True, slots=True)
class Call:
    """A request to make to a model, with the place in the session at which to save it."""

    place: Place
    model: str
    request: Request
    priority: float = 0.0
    wanted: Callable[[], bool] = lambda: True
    cut_off_at: int = 0
    """The token cap that cut off an earlier reply to this request, or 0.

    Only if this is 0 may the call's cap be lowered to fit the last of the budget.
    """
    may_fail_alone: bool = False
    """Whether to return a `failed` call, and not raise `Outage`, if only this request keeps failing."""


async def make_call(run: RunContext, call: Call) -> CallEnded:
    """Makes a call, with retries, and returns its saved result.

    The result is either a reply, or a failure that this request alone caused. Any other failure raises
    `Outage` or `Halt`.
    """
    if run.endpoints[call.model].spec.is_person:
        return await wait_for_person(run, call.place, call.model, call.request)
    return await _Tries(run, call).until_final()


async def try_out(run: RunContext, model: str, like: Request | None = None, patient: bool = False) -> bool:
    """Makes a tiny trial call, and returns whether the model replied.

    Only a trial that starts from now on counts. A model that rejects the trial is not called again. The trial
    copies the settings of the request `like`, since the server may object to those. If `patient`, every
    temporary failure is retried, and not just rate limits. Raises `Outage` or `Halt`.
    """
    endpoint = run.endpoints[model]
    spec, retried = endpoint.spec, _TEMPORARY if patient else ("rate_limited",)
    cap = min(like.max_tokens, spec.token_cap) if like else spec.token_cap
    plain = replace(TRIAL, max_tokens=cap, schema=None, temperature=like.temperature if like else None)
    first = replace(plain, max_tokens=cap if like else min(cap, TRIAL.max_tokens), schema=TRIAL.schema)
    if spec.kind.custom:
        # A user's system may fail on any other kind of question, so it gets one that it has answered. The
        # added spaces keep a cache from answering for a system that is down.
        known = endpoint.known_question and endpoint.known_question + " " * (1 + endpoint.trials % 100)
        first = plain = replace(plain, user=known or GREETING)
    place, begun = Place(0, 0, 0, 0, "check", model, 0, 1), endpoint.trials
    async with endpoint.trial_lock:
        # Calls that failed together share one trial.
        if endpoint.trials == begun:
            endpoint.trials += 1
            endpoint.passed_trial = False
            # A server may object to the small cap or to the schema, which not every call has.
            for request in (first, plain):
                ended = await _Tries(run, Call(place, model, request, _FIRST)).until(retried)
                if ended.ending != "rejected":
                    endpoint.passed_trial = ended.ending in REPLIED
                    break
            else:
                run.stop_model(endpoint, str(advise(model, spec, ended.ending, ended.detail)))
        return endpoint.passed_trial


def _backoff(failures: int) -> float:
    return min(FIRST_BACKOFF * 2.0 ** min(failures, 20), LONGEST_BACKOFF) * random.uniform(1, 1.25)


class _Tries:
    """The series of tries that one call takes, with what its failures have shown so far."""

    def __init__(self, run: RunContext, call: Call) -> None:
        self._run = run
        self._call = call
        self._endpoint = run.endpoints[call.model]
        self._input = most_input(call.request.system + call.request.user)
        request = self._sent = call.request
        self._need = Need(call.place.purpose, prompt_size(request), request.max_tokens, call.cut_off_at)
        self._failures = self._adjustments = 0
        self._refits: Counter[int] = Counter()
        """How often this call was rate limited, keyed by the model's number of replies at the time."""
        self._refitted = False
        """Whether token caps explain the last refusal.

        If so, the limiter times the next try, with no backoff.
        """
        self._replies = self._endpoint.replies
        self._answers = self._endpoint.answers
        self._retry_after: float | None = None

    async def until_final(self) -> CallEnded:
        """Retries until the model replies, or a trial call shows that only this request is at fault."""
        call, blanks, server_works = self._call, 0, False
        while True:
            ended = await self.until(("rate_limited", "unreachable") if call.may_fail_alone else _TEMPORARY)
            if ended.ending in (*REPLIED, "prompt_cut"):
                return ended
            # A server that gives up in mid-reply may only have been busy.
            by_chance = ended.ending == "empty" or (
                ended.ending == "rejected" and bool(ended.text or ended.thinking)
            )
            if by_chance and (blanks := blanks + 1) < EMPTY_REPLIES:
                await sleep_unless(self._endpoint.closed, _backoff(blanks - 1))
                continue
            if ended.ending != "failed":
                if await try_out(self._run, call.model, self._sent):
                    return ended
            elif (last := self._failures >= self._run.arena.retries) or self._endpoint.limiter.outages:
                # The request is surely at fault only if it failed between two successful trial calls.
                worked, server_works = server_works, await self._works()
                if last and server_works:
                    if worked:
                        return ended
                    continue
            await self._wait(ended)

    async def _works(self) -> bool:
        """Whether the model is serving other requests.

        A user's own system must show that on a real question, since it may answer a greeting while its
        backend is down.
        """
        endpoint = self._endpoint
        if endpoint.spec.kind.custom:
            before, self._answers = self._answers, endpoint.answers
            if endpoint.answers > before or not endpoint.known_question:
                return endpoint.answers > before
        return await try_out(self._run, self._call.model, self._sent)

    async def until(self, retried: tuple[str, ...]) -> CallEnded:
        """Repeats the call until its ending is not among `retried`, and returns that last result."""
        while True:
            async with self._admitted() as (request, charge):
                ended = await self._try(request, charge)
            await self._run.journal.committed()
            if ended.ending not in REPLIED and self._endpoint.stopped:
                raise Outage(self._endpoint.stopped)
            if self._refitted:
                continue
            if ended.ending in retried:
                await self._wait(ended)
            elif ended.ending != "adjusted":
                return ended

    @asynccontextmanager
    async def _admitted(self) -> AsyncIterator[tuple[Request, Charge]]:
        """Waits for and holds all that a try needs: room under the rate limit, money and a socket."""
        run, endpoint, call = self._run, self._endpoint, self._call
        # Calls that have already failed go last in an outage, since a fresh one is a better test of whether
        # the server is back.
        suspect = self._failures and endpoint.limiter.outages
        await run.control.check()
        charge = await endpoint.limiter.enter(call.priority + (_LAST if suspect else 0), self._need)
        try:
            self._check()
            worst = self._worst(charge.cap) or 0.0
            least = partial(self._least_usd, charge.cap)
            async with run.budget.reserved(worst, least, call.priority) as usd, run.sockets:
                await run.control.check()
                self._check()
                # The user's own system has no token cap to lower.
                is_paid_for = usd >= worst or endpoint.spec.kind.custom
                cap = charge.cap if is_paid_for else self._within(charge.cap, usd, worst)
                yield replace(call.request, max_tokens=cap), charge
        finally:
            endpoint.limiter.leave(charge)

    def _worst(self, max_tokens: int) -> float | None:
        """The most that the call can cost with this token cap, or None if the price is unknown."""
        endpoint = self._endpoint
        worst = endpoint.tariff.worst(self._input, max_tokens) if endpoint.tariff else None
        if endpoint.spec.kind.custom:
            # A bot reports a call's cost only afterwards, so the worst case is estimated from its earlier
            # calls.
            usual = self._run.forecast.call(endpoint.name, "answer").usd
            return max(worst or 0.0, usual or 0.0, endpoint.highest_usd)
        return worst

    def _least_usd(self, cap: int) -> float:
        """The dollars that the budget must have left for the call to be worth starting."""
        call = self._call
        if not call.cut_off_at:
            cap = min(cap, self._run.forecast.lowest_cap(call.model, call.place.purpose))
        return self._worst(cap) or 0.0

    def _within(self, cap: int, usd: float, worst: float) -> int:
        """Lowers `cap`, at which the call could cost `worst`, to the token cap that `usd` can pay for."""
        prompt = self._worst(0) or 0.0
        return int(cap * (usd - prompt) / (worst - prompt))

    def _check(self) -> None:
        """Raises if the run or the model has been stopped, or if the result is no longer wanted."""
        if stop := self._run.control.halted:
            raise Halt.of(stop)
        if self._endpoint.stopped:
            raise Outage(self._endpoint.stopped)
        if not self._call.wanted():
            raise Halt("The call is no longer needed.")

    async def _try(self, request: Request, charge: Charge) -> CallEnded:
        """Sends the request once, and saves the start and the end of the call."""
        run, endpoint, place = self._run, self._endpoint, self._call.place
        worst = self._worst(request.max_tokens)
        guess = run.forecast.call(endpoint.name, place.purpose).usd if worst else worst
        run.save(started := CallStarted(*place, endpoint.name, time.time(), worst, guess))
        try:
            if worst != 0:
                await run.journal.committed()
            # Checked again here, since nothing would cancel a call sent after its model was stopped.
            if endpoint.stopped:
                raise Outage(endpoint.stopped)
        except (asyncio.CancelledError, Halt, Outage):
            unsent = "The call was never sent."
            run.save(CallEnded(*place, endpoint.name, started.seq, "lost", 0.0, True, detail=unsent))
            raise
        flight = run.flights[place] = Flight(endpoint.name, endpoint.now(), asyncio.timeout(None))
        endpoint.flights.add(flight)
        ticket = endpoint.limiter.send(charge)
        try:
            reply = await self._complete(request, flight)
        except (asyncio.CancelledError, Exception):
            run.save(run.spend.lost(started))
            raise
        finally:
            del run.flights[place]
            endpoint.flights.remove(flight)
            endpoint.limiter.land()
        self._retry_after, self._sent = reply.retry_after, request
        ended = record(run, started, request, reply, endpoint.now() - flight.began)
        if charge.is_highest and request.max_tokens == charge.cap:
            # The server accepts no higher cap, so record the full one. Retrying could gain nothing.
            ended.max_tokens = self._need.full_cap
        if mix_up := run.served.mix_up(ended):
            # The reply may be the other model's, so it is saved as one that is never used.
            ended.ending, ended.detail = "unknown_model", mix_up
            run.stop_model(endpoint, mix_up)
            run.control.halt(mix_up)
        run.save(ended)
        at_zero = "temperature" in reply.sent or not endpoint.spec.networked
        if request.temperature == 0 and place.purpose != "check" and ended.ending in REPLIED and not at_zero:
            note = f"{endpoint.name} was not at temperature 0, since it accepts no temperature setting."
            run.note(endpoint.name, "adjusted", note)
        self._refitted = self._apply_to_caps(ended, reply, charge)
        if not self._refitted:
            self._apply_ending(ended, reply, ticket)
        return ended

    def _apply_to_caps(self, ended: CallEnded, reply: Reply, charge: Charge) -> bool:
        """Reports how a call ended to the `CapFitter`, which chooses each call's token cap (`max_tokens`).

        Returns True if the call was rate limited because the server counts those caps against its limit.
        """
        endpoint, limiter, caps = self._endpoint, self._endpoint.limiter, self._endpoint.limiter.caps
        if ended.ending in REPLIED:
            caps.replied(charge, self._sent.max_tokens, ended.output_tokens, reply)
            if not (charge.is_highest or caps.announced) and (tokens := caps.allowance.confirmed):
                caps.announced = True
                counts = allowance_sentence(endpoint.name, tokens, stated=tokens == caps.allowance.stated)
                self._run.note(endpoint.name, "adjusted", f"{counts} {CAPS_FITTED}")
        elif reply.usage == UNBILLED:
            caps.release(charge)
        if ended.ending != "rate_limited" or endpoint.spec.kind.custom:
            return False
        # Stop blaming the caps in the end, so that a server which refuses everything counts as down.
        self._refits[endpoint.replies] += 1
        if self._refits[endpoint.replies] > MOST_ADJUSTMENTS:
            return False
        wait = reply.retry_after or 0.0
        takes_nothing = charge.was_alone and limiter.outages >= _OUTAGES_TO_SUSPECT_CAP
        persistent = takes_nothing or LONG_WAIT < wait <= LONGEST_RETRY_AFTER
        if not caps.allowance.refused(charge, reply.exceeded, persistent, endpoint.now()):
            return False
        endpoint.answered = True
        endpoint.trouble = advise(endpoint.name, endpoint.spec, ended.ending, ended.detail).cause
        self._need = self._need._replace(was_refused=True)
        if charge.was_alone:
            self._need = self._need._replace(refused_alone_at=charge.tokens)
        if not reply.exceeded:
            # The caps may not be the cause, so the server's Retry-After is still obeyed.
            limiter.hold(min(wait, LONGEST_RETRY_AFTER))
        return True

    async def _complete(self, request: Request, flight: Flight) -> Reply:
        try:
            async with flight.deadline:
                return await self._endpoint.model.complete(request, flight.on_text)
        except TimeoutError:
            return Reply("unreachable", detail="The server never answered.")

    def _apply_ending(self, ended: CallEnded, reply: Reply, ticket: Ticket) -> None:
        """Tells the limiter how the call ended, and stops the model if waiting will not help."""
        run, endpoint, limiter = self._run, self._endpoint, self._endpoint.limiter
        retry_after = reply.retry_after
        endpoint.answered |= ended.ending != "unreachable"
        if ended.ending in REPLIED:
            endpoint.proven = True
            endpoint.replies += 1
            endpoint.highest_usd = max(endpoint.highest_usd, reply.usd or 0.0)
            if ended.purpose == "answer":
                endpoint.answers += 1
                endpoint.known_question = self._call.request.user
            endpoint.took_cap(ended.max_tokens)
            endpoint.replied_at = endpoint.now()
            limiter.replied(ticket, reply.allowance)
            return
        if ended.ending == "adjusted" and self._adjustments < MOST_ADJUSTMENTS:
            self._adjustments += 1
            # Numbers are ignored, so that a token cap which is lowered for each prompt is noted only once.
            if (kind := re.sub(r"[\d,]+", "", ended.detail)) not in endpoint.adjustments:
                endpoint.adjustments.add(kind)
                run.note(endpoint.name, "adjusted", f"{endpoint.name}: {ended.detail}")
            return
        advice = advise(endpoint.name, endpoint.spec, ended.ending, ended.detail)
        endpoint.trouble = advice.cause
        if ended.ending in _OF_THE_REQUEST:
            return
        if ended.ending == "unknown_model" and not (endpoint.proven or endpoint.stopped):
            endpoint.mistake = advice
        if ended.ending not in _TEMPORARY:
            run.stop_model(endpoint, str(advice))
        elif retry_after and retry_after > LONGEST_RETRY_AFTER:
            run.stop_model(endpoint, f"{advice.cause} Its server asks for a wait of {duration(retry_after)}.")
        else:
            self._slow_down(ended, ticket, retry_after or 0.0)
            limit = limiter.server.limit if ended.ending == "rate_limited" else limiter.limit
            trial_decides = self._call.may_fail_alone and ended.ending == "failed"
            if endpoint.spec.kind.custom and not endpoint.known_question:
                # No trial call is possible until the system has answered a question. Without this bound, a
                # dead system would be sent every question.
                trial_decides = trial_decides and limiter.outages < FAILURES_WITH_NO_ANSWER
            if limiter.outages > run.arena.retries and not (limit.in_flight or trial_decides):
                run.stop_model(endpoint, str(advice))

    def _slow_down(self, ended: CallEnded, ticket: Ticket, retry_after: float) -> None:
        """Reports a temporary failure to the limiter, and pauses the model's calls if need be."""
        limiter = self._endpoint.limiter
        outages = limiter.outages
        if ended.ending == "rate_limited":
            limiter.refused(ticket, retry_after)
        else:
            limiter.failed(ticket)
        if limiter.outages > outages:
            limiter.hold(max(retry_after, _backoff(outages)))
        elif retry_after and not limiter.server.limit.in_flight:
            # No other call is in flight, so the Retry-After must apply to all calls to this server.
            limiter.hold(retry_after)

    async def _wait(self, ended: CallEnded) -> None:
        """Sleeps before the next try, or raises `Outage` if the retries are used up."""
        endpoint, retry_after = self._endpoint, self._retry_after
        serving = endpoint.limiter.server.limit.in_flight or endpoint.replies > self._replies
        self._replies = endpoint.replies
        backoff = _backoff(self._failures)
        # A 429 does not use up a retry while the server is serving our other calls.
        if not (ended.ending == "rate_limited" and serving):
            self._failures += 1
        if self._failures > self._run.arena.retries:
            raise Outage(str(advise(endpoint.name, endpoint.spec, ended.ending, ended.detail)))
        wait = retry_after if retry_after and self._failures <= 1 else max(retry_after or 0.0, backoff)
        endpoint.retries_due.append(due := endpoint.now() + wait)
        try:
            await sleep_unless(endpoint.closed, wait)
        finally:
            endpoint.retries_due.remove(due)
