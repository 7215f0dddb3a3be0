"""The state that all the steps of a run share: the arena, the session, the models and the money."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Literal
from weakref import WeakValueDictionary

from livingarena.engine.calls.budget import Budget
from livingarena.engine.calls.control import Control
from livingarena.engine.calls.endpoint import Endpoint, Flight, sockets_allowed
from livingarena.engine.calls.journal import Journal, OnFacts
from livingarena.engine.calls.judge_watch import JudgeWatch
from livingarena.engine.calls.limits.limiter import ServerLimiter
from livingarena.engine.calls.version_watch import VersionWatch
from livingarena.engine.calls.versions import ServedVersions
from livingarena.engine.config.arena import Arena
from livingarena.engine.costs.forecast import Forecast
from livingarena.engine.prompts import Prompts
from livingarena.engine.providers.base import Usage
from livingarena.engine.providers.custom.bot import BotModel
from livingarena.engine.providers.registry import OpenModel
from livingarena.engine.providers.secrets import Scrubber
from livingarena.engine.rules.facts import CallEnded, CallStarted, Fact, ModelNoted, RoundScored
from livingarena.engine.rules.types import Place
from livingarena.engine.sandbox.runner import Sandbox
from livingarena.engine.sessions.documents import Documents
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.writer import Writer
from livingarena.engine.ui_priority import give_way


class RunContext:
    """The shared state of one run. Use it only on the engine's event loop."""

    def __init__(
        self,
        arena: Arena,
        session: Session,
        writer: Writer,
        control: Control,
        on_facts: OnFacts,
        limit: float | None,
    ) -> None:
        """Loads the run's state from the session. `limit` caps the session's spend if there is no budget."""
        self.arena = arena
        self.session = session
        """The reader of the session file. It sees only facts that have been committed."""
        self.control = control
        self.journal = Journal(writer, control, on_facts)
        self.ledger = session.ledger(with_comparisons=True)
        self.subject = session.subject
        """The subject on which games are played: its dimensions (topics) and any documents.

        Unlike the ledger's subject, it lacks the dimensions of questions that the user imported.
        """
        self.documents = Documents(session, self.ledger, arena) if session.subject.documents else None
        self.sandbox = Sandbox()
        self.spend = session.spend(writer.seq)
        self.resumed = self.spend.without_trial_calls().calls > 0
        """Whether an earlier run made calls, whose saved results this run may be able to reuse."""
        self.forecast = Forecast(arena, self.spend, session.prompts())
        self.budget = Budget(arena.budget_usd, limit, self.spend, self._unpriced_usd())
        self.scrub = Scrubber(map(arena.spec, (*arena.names, *arena.models)), session.mentions)
        self.endpoints: dict[str, Endpoint] = {}
        self.flights: dict[Place, Flight] = {}
        self.sockets = asyncio.Semaphore(sockets_allowed())
        self._servers: dict[object, ServerLimiter] = {}
        self._prompts = {
            short: Prompts(session.prompts(), arena.rounds, short, session.subject) for short in (False, True)
        }
        self.served = ServedVersions(arena, session)
        self.versions = VersionWatch(arena, self.ledger.bank, self.save)
        self.gradings: WeakValueDictionary[tuple[object, ...], asyncio.Lock] = WeakValueDictionary()
        """A lock for each reply that is being graded, so that an identical reply waits and shares the grade.
        """
        self.judge_watch = JudgeWatch(len(arena.judges))
        self._caps = session.token_caps()
        self._noted = {(noted.model, noted.note) for noted in session.facts(ModelNoted, "kind != 'stopped'")}
        self._background: set[asyncio.Task[Any]] = set()

    def enlist(self, name: str, open_model: OpenModel) -> Endpoint:
        """Opens a model for this run, and returns its new endpoint."""
        spec, tariff = self.arena.spec(name), self.forecast.tariff(name)
        server = (spec.address, spec.key_envs) if spec.networked else name
        limiter = self._servers.setdefault(server, ServerLimiter())
        endpoint = self.endpoints[name] = Endpoint(
            name, spec, open_model(spec), tariff, proven=self.spend.of(name).replies > 0, server=limiter
        )
        endpoint.known_question = self.session.answered_question(name) if spec.kind.custom else ""
        endpoint.took_cap(self._caps.get(name, 0))
        return endpoint

    def prompts(self, model: str) -> Prompts:
        return self._prompts[self.endpoints[model].spec.wants_short_prompts]

    def save(self, fact: Fact) -> None:
        """Saves a fact.

        The ledger and the spend see it at once, and it reaches the disk with the next commit.
        """
        give_way()
        self.journal.save(fact)
        if isinstance(fact, CallEnded):
            self.spend.apply(fact)
            if (endpoint := self.endpoints.get(fact.model)) and isinstance(endpoint.model, BotModel):
                self.versions.loaded(fact.model, endpoint.model.sources)
            if not self.versions.saw(fact) and (change := self.served.change(fact)):
                self.note(fact.model, "changed", change)
        elif not isinstance(fact, CallStarted):
            self.ledger.apply(fact)
            # `Documents` is told of a round separately, as soon as the round is decided. At the fast pace
            # that is before it is scored.
            if self.documents and not isinstance(fact, RoundScored):
                self.documents.apply(fact)

    def note(
        self, model: str, kind: Literal["adjusted", "changed", "stopped", "panel", "updated"], note: str
    ) -> None:
        """Saves a note about a model, unless the session already has the same note."""
        if (model, note) not in self._noted:
            self._noted.add((model, note))
            self.save(ModelNoted(model, kind, note))

    def stop_model(self, endpoint: Endpoint, reason: str) -> None:
        if not endpoint.stopped:
            endpoint.stopped = reason
            endpoint.close()
            self.note(endpoint.name, "stopped", reason)

    def stopped(self, *models: str) -> str | None:
        """Returns why one of these models is no longer called, or None if all can be called."""
        return next((reason for model in models if (reason := self.endpoints[model].stopped)), None)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Starts a background task that the run waits for, so that even an unwanted paid reply is saved."""
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._spawned_ended)
        return task

    def _spawned_ended(self, task: asyncio.Task[Any]) -> None:
        self._background.discard(task)
        # Retrieve the exception so that asyncio does not log it. Nobody awaits discarded work, and whoever
        # awaits any other task still gets the error.
        if not task.cancelled():
            task.exception()

    def cancel(self) -> None:
        for task in self._background:
            task.cancel()

    async def drain(self) -> None:
        """Waits until every background task has ended."""
        while self._background:
            await asyncio.gather(*self._background, return_exceptions=True)
            await asyncio.sleep(0)

    def _unpriced_usd(self) -> float:
        """Estimates, at today's prices, the cost of the calls that were made when no price was known."""
        if self.arena.budget_usd is None or not self.spend.total.unpriced:
            return 0.0
        counts = "input_tokens, output_tokens, cached_tokens"
        return sum(
            tariff.cost(Usage(*tokens)) if any(tokens) else self.forecast.call(model, purpose).usd or 0.0
            for model, purpose, *tokens in self.session.rows(
                f"SELECT model, purpose, {counts} FROM calls WHERE usd IS NULL"
            )
            if (tariff := self.forecast.tariff(model))
        )
