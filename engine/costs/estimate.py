"""Estimates the calls, dollars and time that an arena will take, before anything is paid for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.costs.forecast import CostBasis, Forecast, standing_tokens
from livingarena.engine.costs.seating import seated
from livingarena.engine.costs.token_allowance import likely_charge, noted_allowance, seconds_to_admit
from livingarena.engine.costs.workload import (
    VALID,
    Workload,
    tournament_calls,
    with_trial_calls,
)
from livingarena.engine.errors import ArenaError
from livingarena.engine.prompts import load_prompts
from livingarena.engine.providers.prices import FREE, price_of
from livingarena.engine.rules.facts import ModelNoted
from livingarena.engine.rules.spend import Spend, Tally
from livingarena.engine.rules.types import Purpose
from livingarena.engine.sessions.library import saved_paths
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.updating import Update, first_update
from livingarena.engine.text import counted, dollars, duration

OVERRUN = 2
"""With no budget, a run stops when it has spent this many times the top of its estimate."""
_SESSIONS_READ = 20
_SPREAD: dict[CostBasis, float] = {"measured": 1.4, "pooled": 2.5, "assumed": 3.0}
_SLOWEST_MATCH = 1.5
"""How many times longer the slowest match takes than a match with the mean time for each step."""

_SMALL_ALLOWANCE = 30_000
"""The tokens per minute that a new account with a vendor may be limited to."""


@dataclass(frozen=True, slots=True)
class Experience:
    """The token usage and rate limits that earlier sessions measured, for use in estimates."""

    used: dict[tuple[str, str | None], dict[Purpose, Tally]] = field(default_factory=dict)
    """Usage for each purpose of call, by model and effort. The input tokens exclude `standing_tokens`."""
    allowances: dict[tuple[str, str], int] = field(default_factory=dict)
    """The limit in tokens per minute of each server that charges a call's `max_tokens` against it.

    The keys are the address and the model.
    """


@dataclass(frozen=True, slots=True)
class ModelEstimate:
    """One model's share of an estimate."""

    name: str
    calls: int
    usd_low: float | None
    usd_high: float | None
    measured: bool
    """Whether the estimate rests on this model's own calls in earlier sessions."""


@dataclass(frozen=True, slots=True)
class CostEstimate:
    """The estimated calls, cost and time of a run."""

    games: int
    calls: int
    usd_low: float | None
    usd_high: float | None
    """The top of the range of cost. Both ends are None if any model's price is unknown."""
    seconds: float
    """The least time that the run takes.

    Of rate limits, only token allowances met in earlier sessions count.
    """
    models: tuple[ModelEstimate, ...]
    notes: tuple[str, ...]
    unit: str = "game"
    """The noun for what `games` counts: "game", or "match" in a probe."""
    documents: str = ""
    """A sentence that says how many documents there are."""
    questions: int = 0
    """The number of the user's own questions that the session has not imported yet."""
    changes: tuple[str, ...] = ()
    """Sentences on what has changed since the session's last run, and which results that puts out of date."""

    @property
    def outlook(self) -> tuple[str, ...]:
        """Sentences for the user: what has changed, and then what is left to do."""
        if self.calls:
            return *self.changes, f"To do: {self}."
        if self.changes:
            return *self.changes, "No call is needed for that."
        return ("The session is up to date, and no call is needed.",)

    def __str__(self) -> str:
        cost = dollar_range(self.usd_low, self.usd_high)
        work = [counted(self.games, self.unit)] if self.games else []
        work += [counted(self.questions, "question")] if self.questions else []
        calls = f"about {counted(self.calls, 'call')}"
        size = f"{' and '.join(work)}, {calls}" if work else calls
        return f"{size}, {cost}, {duration(self.seconds)} or more"


def dollar_range(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return "price unknown"
    return f"{dollars(low)} to {dollars(high)}" if high else "free"


def _kind_of(spec: ModelSpec) -> tuple[str, str | None]:
    """The key under which a model's usage is remembered from one session to another."""
    return f"{spec.kind.runs} {spec.family}", spec.effort


def experience() -> Experience:
    """Reads token usage and rate limits from the latest sessions, saved or in the current folder.

    This opens many files, so an app should keep the result.
    """
    past = Experience()
    for path in saved_paths(Path())[:_SESSIONS_READ]:
        try:
            with Session(path) as session:
                arena, prompts = session.arena, session.prompts()
                for (name, purpose), tally in session.spend().tallies.items():
                    standing = tally.replies * standing_tokens(arena, prompts, name, purpose)
                    tally.input_tokens -= standing
                    roles = past.used.setdefault(_kind_of(arena.spec(name)), {})
                    roles.setdefault(purpose, Tally()).add(tally)
                for server, tokens in _allowances_met(session).items():
                    past.allowances.setdefault(server, tokens)
        except ArenaError:
            continue
    return past


def _allowances_met(session: Session) -> dict[tuple[str, str], int]:
    """Reads, from a session's notes, the token allowances that its runs discovered."""
    allowances = {}
    for noted in session.facts(ModelNoted, "kind = 'adjusted'"):
        if tokens := noted_allowance(noted.note):
            spec = session.arena.spec(noted.model)
            allowances[spec.address, spec.model] = tokens
    return allowances


def estimate(
    arena: Arena, past: Experience | None = None, session: Session | None = None, update: Update | None = None
) -> CostEstimate:
    """Estimates a new session, or the work that `session` has left once `update` is applied."""
    arena = arena if session else seated(arena)
    update = update or first_update(arena)
    ledger = update.ledger
    workload = with_trial_calls(arena, tournament_calls(arena, ledger))
    past = experience() if past is None else past
    forecast = informed_forecast(arena, past, session)
    called = {call: times for call, times in workload.items() if not arena.spec(call[0]).recorded}
    models = tuple(_for_model(name, called, forecast) for name in arena.active)
    priced = all(model.usd_low is not None for model in models)
    low = sum(model.usd_low or 0.0 for model in models) if priced else None
    high = sum(model.usd_high or 0.0 for model in models) if priced else None
    planned = [
        game for game in ledger.tournament_games() if ledger.retired.isdisjoint((game.first, game.second))
    ]
    regular = sum(1 for game in planned if not game.passages)
    games = max(arena.in_play.total_games - regular, 0) + sum(1 for game in planned if not game.finished)
    calls = sum(model.calls for model in models)
    seconds = _seconds(arena, games, workload, forecast)
    allowances = past.allowances | (_allowances_met(session) if session else {})
    charged = _charged_tokens(arena, workload, forecast)
    seconds, slowed = _under_allowances(arena, charged, allowances, seconds)
    notes = (*_notes(arena, models, high), *slowed)
    about = (arena.kind.game, update.documents, update.new_questions, tuple(update.changes))
    return CostEstimate(games, calls, low, high, seconds, models, notes, *about)


def informed_forecast(arena: Arena, past: Experience | None, session: Session | None) -> Forecast:
    """Returns a forecast based on the session's own calls where it has any, and else on other sessions'."""
    past = experience() if past is None else past
    prompts = session.prompts() if session else load_prompts(arena.prompts, arena.subject_kind)
    known = session.spend() if session else Spend()
    for name in dict.fromkeys((*arena.names, *arena.models)):
        for purpose, tally in past.used.get(_kind_of(arena.spec(name)), {}).items():
            if not known.of(name, purpose).replies:
                tokens = tally.input_tokens + tally.replies * standing_tokens(arena, prompts, name, purpose)
                known.add(name, purpose, replace(tally, input_tokens=max(tokens, 0)))
    return Forecast(arena, known, prompts)


def automatic_limit(arena: Arena, workload: Workload, session: Session) -> float | None:
    """Returns the automatic limit, in dollars, on what a run with no budget may spend on this work.

    It is None if a budget is set, or if no call has a known cost.
    """
    paid = {name for name, _ in workload if price_of(arena.spec(name)) not in (None, FREE)}
    if paid:
        # What a bot reports as its cost counts against the limit, so the limit must allow for that.
        paid |= {name for name, _ in workload if arena.spec(name).kind.custom}
    if arena.budget is not None or not (paid and any(workload.values())):
        return None
    forecast, workload = informed_forecast(arena, None, session), with_trial_calls(arena, workload)
    top = sum(_for_model(name, workload, forecast).usd_high or 0.0 for name in paid)
    # However little is left to do, a call that needs its highest token cap must be able to start.
    largest_reserve = max(forecast.reserve(*call, 2 * arena.spec(call[0]).token_cap) for call in workload)
    return max(OVERRUN * top, largest_reserve)


def _for_model(name: str, workload: Workload, forecast: Forecast) -> ModelEstimate:
    """Estimates one model's calls, and its range of cost."""
    roles = {purpose: round(times) for (model, purpose), times in workload.items() if model == name}
    calls = [(count, forecast.call(name, purpose)) for purpose, count in roles.items()]
    measured = all(forecast.call(name, role).basis == "measured" for role in roles if role != "check")
    if forecast.tariff(name) is None:
        return ModelEstimate(name, sum(roles.values()), None, None, measured)
    low, high = (
        sum(count * (call.usd or 0.0) * _SPREAD[call.basis] ** power for count, call in calls)
        for power in (-1, 1)
    )
    return ModelEstimate(name, sum(roles.values()), low, high, measured)


def _seconds(arena: Arena, games: int, workload: Workload, forecast: Forecast) -> float:
    """Estimates a run's seconds, from its slowest match and its busiest model with a known limit."""
    work: dict[str, float] = defaultdict(float)
    for (name, purpose), times in workload.items():
        work[name] += times * forecast.call(name, purpose).seconds
    steps: tuple[tuple[tuple[str, ...], Purpose, float], ...] = (
        (arena.askers or arena.players, "ask", 1.0),
        (arena.judges, "validate", 1.0),
        (arena.ranked, "answer", VALID),
        (arena.judges, "grade", VALID),
    )
    match = arena.rounds * sum(
        share * max((forecast.call(name, purpose).seconds for name in names), default=0)
        for names, purpose, share in steps
    )
    local = sum(seconds for name, seconds in work.items() if arena.spec(name).local)
    return max(
        match * _SLOWEST_MATCH / (1 if arena.askers or arena.players else arena.rounds),
        match * arena.kind.matches_a_game * games / (arena.matches_at_once or float("inf")),
        local,
        *(seconds / (arena.spec(name).calls_at_once or float("inf")) for name, seconds in work.items()),
    )


def _charged_tokens(arena: Arena, workload: Workload, forecast: Forecast) -> dict[str, float]:
    """Estimates the tokens that each remote model's prompts and token caps take from its rate limit."""
    tokens: dict[str, float] = defaultdict(float)
    for (name, purpose), times in workload.items():
        if (spec := arena.spec(name)).networked and not spec.kind.custom:
            tokens[name] += times * likely_charge(forecast.call(name, purpose).usage, spec.token_cap)
    return tokens


def _under_allowances(
    arena: Arena, tokens: dict[str, float], allowances: dict[tuple[str, str], int], seconds: float
) -> tuple[float, list[str]]:
    """Lengthens the estimated time to fit the known token allowances.

    Returns the seconds, and a note on any rate limit that decides the time or could do so.
    """
    known = {name: allowances.get((arena.spec(name).address, arena.spec(name).model)) for name in tokens}
    held = [(seconds_to_admit(tokens[name], size), name, size) for name, size in known.items() if size]
    if held and max(held)[0] > seconds:
        longer, name, size = max(held)
        cause = f"an earlier run found that its token caps count against {size:,} tokens a minute"
        return longer, [f"{arena.label(name)} is the bottleneck, since {cause}."]
    busiest = max(
        (name for name, size in known.items() if not size and arena.spec(name).kind.may_count_cap),
        key=lambda name: tokens[name],
        default=None,
    )
    if busiest and (longer := seconds_to_admit(tokens[busiest], _SMALL_ALLOWANCE)) > seconds:
        return seconds, [
            f"A rate limit can slow the run. If {arena.label(busiest)} is allowed {_SMALL_ALLOWANCE:,} "
            f"tokens a minute and token caps count, as at Azure and OpenAI, expect {duration(longer)}."
        ]
    return seconds, []


def _notes(arena: Arena, models: tuple[ModelEstimate, ...], high: float | None) -> Iterator[str]:
    if guessed := [arena.label(model.name) for model in models if not model.measured]:
        who = "these models" if len(guessed) == len(models) else ", ".join(guessed)
        yield f"No earlier session has measured {who} in every role, so reply lengths are assumed."
    else:
        yield "Reply lengths and times are from your earlier sessions."
    if unpriced := [model.name for model in models if model.usd_low is None]:
        yield f"The price of {', '.join(unpriced)} is unknown until you give it a price."
    yield from own_cost_notes(arena, arena.answerers)
    if not arena.judged:
        yield "Programs are checked by running them, so no judge is called."
    if arena.pairing == "adaptive":
        yield "Adaptive pairing stops once the order is settled, so the run may need fewer games."
    if arena.budget is None and high:
        yield f"No budget is set, so a run stops at twice the top of the estimate, {dollars(OVERRUN * high)}."
    if arena.budget is not None and high is not None and high > arena.budget:
        yield f"The budget of {dollars(arena.budget)} may end the run before all games are played."


def own_cost_notes(arena: Arena, names: Iterable[str]) -> list[str]:
    """A sentence on the named bots and services that have no price, so that an estimate leaves them out."""
    specs = {name: arena.spec(name) for name in names}
    own = [name for name, spec in specs.items() if spec.kind.custom and not (spec.price or spec.recorded)]
    note = f"The cost of {', '.join(own)} is counted only if the replies report it, in a usd field."
    return [note] if own else []
