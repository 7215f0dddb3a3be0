"""Getting a run's models ready, and finding what is wrong with them before anything is paid for."""

import asyncio
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from livingarena.engine.calls.advice import advise, missing_key, unknown_price
from livingarena.engine.calls.call import try_out
from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.calls.endpoint import Endpoint
from livingarena.engine.config.addresses import has_mask
from livingarena.engine.config.arena import Arena
from livingarena.engine.config.person import check_person
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.providers.base import OnProgress
from livingarena.engine.providers.custom.bot import BotModel
from livingarena.engine.providers.local.sources import checked_source
from livingarena.engine.providers.prices import price_of
from livingarena.engine.providers.registry import needs_arena_file
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.table_files.answers import read_answers

UNREACHABLE_AFTER = 12.0
"""Seconds after which a model that has never been reached is stopped."""
PREFLIGHT_WAIT = 3.0
TRIAL_WAIT = 30.0
"""Seconds after which the run starts, and leaves a slow trial call to end beside it."""
GREETING_TRIES = 3
QUICK_FAILURE = 10.0
"""Seconds after which a failed test message to a user's own system is not tried again."""


def check_models(arena: Arena, names: Sequence[str]) -> None:
    """Raises `ArenaError` for any fault in the models that can be found without the network."""
    check_person(arena)
    for name in names:
        spec = arena.spec(name)
        if spec.from_session:
            raise needs_arena_file(name, spec)
        if spec.lacks_key:
            raise missing_key(name, spec)
        if spec.base_url and has_mask(spec.url):
            raise ArenaError(
                f"The base_url of {name}, {spec.address}, holds a key, which a session never saves.",
                f"Give the arena file that has it in [models.{name}].",
                Action("give_arena_file"),
            )
        if spec.local:
            checked_source(spec.model)
        if spec.recorded:
            read_answers(spec.model)
    check_prices(arena, names)


def check_prices(arena: Arena, names: Iterable[str]) -> None:
    """Raises `ArenaError` if the arena has a budget and one of these models has no known price."""
    for name in names if arena.budget_usd is not None else ():
        if price_of(arena.spec(name)) is None:
            raise unknown_price(name)


async def get_ready(
    run: RunContext, on_progress: OnProgress, trials: bool, dispensable: Collection[str] = ()
) -> list[asyncio.Task[None]]:
    """Loads the models and tries them out. Returns the preflight checks, of which slow ones still run."""

    @contextmanager
    def if_dispensable(endpoint: Endpoint) -> Iterator[None]:
        try:
            yield
        except ArenaError as error:
            if endpoint.name not in dispensable:
                raise
            run.stop_model(endpoint, str(error))

    async def greet(endpoint: Endpoint) -> None:
        with if_dispensable(endpoint):
            await _greet(run, endpoint)

    endpoints = list(run.endpoints.values())
    quick = [endpoint for endpoint in endpoints if endpoint.spec.is_tried_out]
    for endpoint in quick:
        with if_dispensable(endpoint):
            await endpoint.model.prepare(on_progress)
        if isinstance(endpoint.model, BotModel):
            run.scrub.add_environment(endpoint.model.environment)
    remote = [endpoint for endpoint in endpoints if endpoint.spec.networked and not endpoint.stopped]
    preflights = [asyncio.create_task(_preflight(run, endpoint)) for endpoint in remote]
    if preflights:
        done, _ = await asyncio.wait(preflights, timeout=PREFLIGHT_WAIT)
        for preflight in done:
            preflight.result()
    _refuse_mistakes(run, remote)
    if trials and quick:
        on_progress("Trying each model with one tiny call", 0, 0)
        vendors = [
            run.spawn(_trial(run, endpoint.name)) for endpoint in quick if not endpoint.spec.kind.custom
        ]
        await _all_greeted(
            [run.spawn(greet(own)) for own in quick if own.spec.kind.custom and not own.stopped]
        )
        if vendors:
            await asyncio.wait(vendors, timeout=TRIAL_WAIT)
        await run.control.check()
        _refuse_mistakes(run, quick)
    # These come last, since a download is long and a mistake should be known before it.
    for endpoint in endpoints:
        if endpoint not in quick:
            with if_dispensable(endpoint):
                await endpoint.model.prepare(on_progress)
    return preflights


async def check_newcomer(run: RunContext, name: str) -> None:
    """Tries out a model that is joining a session, with all its retries, and stops it if it cannot reply."""
    endpoint = run.endpoints[name]
    if endpoint.spec.networked and not (endpoint.proven or endpoint.stopped):
        try:
            await try_out(run, name, patient=True)
        except Outage as outage:
            run.stop_model(endpoint, str(outage))


def _refuse_mistakes(run: RunContext, endpoints: Sequence[Endpoint]) -> None:
    """Refuses to start a new session with a mistyped model, since a player can never leave a session."""
    if not run.resumed and (
        error := next((endpoint.mistake for endpoint in endpoints if endpoint.mistake), None)
    ):
        raise error


async def _trial(run: RunContext, name: str) -> None:
    """Makes a trial call, to find faults that a list of models does not show, such as no credit."""
    with suppress(Outage, Halt):
        await try_out(run, name)


async def _all_greeted(greetings: Sequence[asyncio.Task[None]]) -> None:
    """Waits for the test messages to the user's own systems, and raises `ArenaError` once one fails."""
    try:
        for greeting in asyncio.as_completed(greetings):
            await greeting
    except ArenaError:
        for greeting in greetings:
            greeting.cancel()
        raise


async def _greet(run: RunContext, endpoint: Endpoint) -> None:
    """Greets one of the user's own systems, and raises `ArenaError` if the system fails.

    A quick failure may pass, so it gets a few more tries. An empty reply to a greeting is no failure.
    """
    began = endpoint.now()
    for _ in range(min(GREETING_TRIES, run.arena.retries + 1)):
        with suppress(Outage):
            if await try_out(run, endpoint.name):
                return
        latest = "seq = (SELECT max(seq) FROM calls WHERE model = ?)"
        [failed] = run.session.facts(CallEnded, latest, endpoint.name)
        if failed.ending == "empty":
            return
        if endpoint.stopped or endpoint.now() - began > QUICK_FAILURE:
            break
    raise advise(endpoint.name, endpoint.spec, failed.ending, failed.detail)


async def _preflight(run: RunContext, endpoint: Endpoint) -> None:
    deadline = endpoint.now() + UNREACHABLE_AFTER
    while True:
        began = endpoint.now()
        if (fault := await endpoint.model.preflight()) is None:
            endpoint.limiter.server.measured(endpoint.now() - began)
        if fault is None or endpoint.reached:
            return
        advice = advise(endpoint.name, endpoint.spec, fault.ending, run.scrub.detail(fault.detail))
        endpoint.trouble = advice.cause
        if fault.ending == "unknown_model":
            endpoint.mistake = advice
        if fault.ending != "unreachable" or endpoint.now() > deadline:
            run.stop_model(endpoint, str(advice))
            endpoint.hang_up()
            return
        await asyncio.sleep(UNREACHABLE_AFTER / 10)
