"""What a comparison will take and what it can detect, worked out before any call."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from livingarena.engine.analysis.compare import Design, Evidence, Terms
from livingarena.engine.analysis.compare_looks import LEAST_MARGIN, enough_questions, power
from livingarena.engine.analysis.compare_records import DEFAULT_MARGIN, Comparison
from livingarena.engine.analysis.compare_words import size
from livingarena.engine.config.arena import Arena, tidy_name
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.jobs.adding import Tables, check_budget, with_models
from livingarena.engine.play.jobs.compare import answer_usd, compare, extension, unfinished_self_play
from livingarena.engine.play.money.forecast import Forecast
from livingarena.engine.play.opening import differences
from livingarena.engine.play.run import Run
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.panel import majority
from livingarena.engine.sessions import comparisons as saved
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted, dollars

MAX_MARGIN = 0.5
# Part of the risk is spent when the first questions run out, so it then takes more than it would have.
_EXTRA = 1.2
_LEAST_GROWTH = 1.5
_LOWEST_YIELD = 0.3
_FAIR_CHANCE = 0.85


class Writing(NamedTuple):
    """The self-play that would give more questions."""

    writers: tuple[str, ...]
    games: int
    """New ones; those that are unfinished are played too."""
    questions: int
    calls: int
    usd: float | None


class Outlook(NamedTuple):
    """All of it is expected, not promised. Stopping early takes fewer calls."""

    questions: int
    enough_questions: int
    """To call an unchanged model `held` at least nine times in ten."""
    saved_answers: int
    calls: int
    """To answer every question, if a majority of the panel must grade each answer."""
    usd: float | None
    """None if a price is unknown."""
    affordable_questions: int
    """Up to the last look that the budget reaches."""
    detectable_drop: float | None
    """Nine times in ten, with the affordable questions; None if no drop is."""
    chance_of_held: float
    """For an unchanged model."""


@dataclass(frozen=True)
class Plan:
    path: Path
    arena: Arena
    terms: Terms
    outlook: Outlook
    writing: Writing | None
    """None if it is settled, or no other model plays."""
    write_more: bool
    models: tuple[str, ...]
    """Those that it may call."""
    has_work: bool
    """False if `result` is all that there is to do."""
    settled: bool

    def run(self) -> Run[None]:
        """Takes the session for writing. Each answer that it gets is saved as an `AnswerGraded`."""
        writers, games = self.writing[:2] if self.writing and self.write_more else ((), 0)
        job = partial(compare, terms=self.terms, writers=writers, games=games)
        return Run(self.path, job, self.arena, self.models)

    def result(self) -> Comparison:
        """As the session stands now."""
        with Session(self.path) as session:
            design = saved.saved_designs(session).get(self.terms, Design())
            evidence = saved.gather(session, session.ledger(with_comparisons=True), self.terms, design)
            return saved.comparison(session, self.arena, evidence)

    @property
    def too_few(self) -> bool:
        outlook = self.outlook
        short = outlook.questions < outlook.enough_questions and outlook.chance_of_held < _FAIR_CHANCE
        return short and not self.settled and self.terms.margin >= LEAST_MARGIN

    @property
    def offer(self) -> str:
        """How more questions could be had."""
        if not (writing := self.writing):
            return "No other model plays here. Bring one in with `livingarena add`, and it will write more."
        return (
            f"The other players can write about {counted(writing.questions, 'more question')} in unrated "
            f"self-play, for {_cost(writing.calls, writing.usd)}."
        )

    @property
    def sentences(self) -> list[str]:
        """What to say beforehand, apart from the offer."""
        return [*self._sentences(), *saved.panel_flags(self.arena, self.terms)]

    def _sentences(self) -> Iterator[str]:
        outlook, margin = self.outlook, size(self.terms.margin)
        if self.settled:
            yield "Saved answers settle this, so no call is needed. A new checkpoint needs a new name."
            return
        if not outlook.questions:
            yield "The session has no validated question that neither of these models wrote."
            return
        yield (
            f"The session has {counted(outlook.questions, 'validated question')} by other models, and "
            f"{counted(outlook.saved_answers, 'answer')} to reuse. Answering all would take up to "
            f"{_cost(outlook.calls, outlook.usd)}; it stops as soon as the verdict is in."
        )
        if outlook.affordable_questions < outlook.questions:
            yield f"The budget pays for a verdict on {counted(outlook.affordable_questions, 'question')}."
        if drop := outlook.detectable_drop:
            yield (
                f"That detects a drop of {size(drop)} nine times in ten, and an unchanged model has about a "
                f"{outlook.chance_of_held:.0%} chance of being called held within {margin}."
            )
        else:
            yield "That is not enough to be sure of detecting any drop."
        if self.terms.margin < LEAST_MARGIN:
            yield f"At {margin}, expect only a better candidate to be held. For 3%, give a margin of 3."
        if self.too_few:
            yield f"Too few questions: a margin of {margin} takes about {outlook.enough_questions:,}."


def plan_comparison(
    path: Path,
    baseline: str,
    candidate: str,
    config: Tables = None,
    margin: float = DEFAULT_MARGIN,
    budget: float | None = None,
    write_more: bool = False,
) -> Plan:
    """Saves nothing. `margin` is a fraction; `budget` is for the whole session. Raises `ArenaError`."""
    if not 0 <= margin <= MAX_MARGIN:
        raise ArenaError(
            f"A margin of {size(margin)} is out of range.",
            f"Give the drop in accuracy that you can accept, from 0 to {size(MAX_MARGIN)}.",
        )
    with Session(path) as session:
        baseline, candidate = (_full_name(session.arena, name, config) for name in (baseline, candidate))
        terms = Terms(baseline, candidate, round(margin, 8))
        arena = _arena(session, terms, config, budget)
        ledger, spend = session.ledger(with_comparisons=True), session.spend()
        design = saved.saved_designs(session).get(terms, Design())
        so_far = saved.gather(session, ledger, terms, design)
        fresh = [] if so_far.settled else saved.fresh_questions(session, arena, ledger, terms, design)
    evidence = replace(so_far, design=design + extension(design, fresh, terms.margin))
    forecast = Forecast(arena, spend)
    left = math.inf if arena.budget is None else arena.budget - spend.total.usd
    writing = None if evidence.settled else _writing(arena, ledger, forecast, evidence)

    missing = [] if evidence.settled else evidence.missing(len(evidence.design.items))
    models = [model for _, model in missing]
    if writing and write_more:
        models += [*terms[:2], *writing.writers]
    return Plan(
        path,
        arena,
        terms,
        _outlook(arena, forecast, evidence, left),
        writing,
        write_more,
        tuple(dict.fromkeys((*models, *arena.judges))) if models else (),
        bool(models or fresh),
        evidence.settled,
    )


def _full_name(arena: Arena, name: str, config: Tables) -> str:
    """A name that nothing defines may be one as the standings show it, without its provider."""
    name = tidy_name(name)
    try:
        with_models(arena, [name], config)
    except ArenaError:
        shown = {arena.label(each).removesuffix(" (sim)"): each for each in arena.names}
        if name not in shown:
            raise
        return shown[name]
    return name


def _arena(session: Session, terms: Terms, config: Tables, budget: float | None) -> Arena:
    if terms.baseline == terms.candidate:
        raise ArenaError(
            f"{terms.baseline} is both the baseline and the candidate.",
            "To test a model against itself, give it a second name in a [models.NAME] table.",
        )
    check_budget(session, budget)
    arena = with_models(session.arena, terms[:2], config, budget)
    # A model that neither plays nor judges is known to the session only by its table.
    guests = {name: arena.spec(name) for name in terms[:2] if name not in arena.names}
    arena = arena.changed(models=arena.models | guests)
    if changes := differences(session, arena):
        raise ArenaError(
            f"{session.path} holds answers from other settings: {'; '.join(changes)}.",
            "Give the changed model a name of its own, so that the old answers are not taken for its.",
        )
    return arena


def _outlook(arena: Arena, forecast: Forecast, evidence: Evidence, left: float) -> Outlook:
    terms, design = evidence.terms, evidence.design
    prices = {model: answer_usd(arena, forecast, model) for model in terms[:2]}

    def usd(questions: int) -> float | None:
        answers = Counter(model for _, model in evidence.missing(questions))
        if any(prices[model] is None for model in answers):
            return None
        return sum((prices[model] or 0.0) * count for model, count in answers.items())

    questions = len(design.items)
    missing = len(evidence.missing(questions))
    looks = [
        look for look in design.looks if left == math.inf or (usd(look.questions) or 0.0) <= max(left, 0)
    ]
    results = list(evidence.baseline.values())
    return Outlook(
        questions,
        enough_questions(terms.margin),
        sum((item.key in evidence.baseline) + (item.key in evidence.candidate) for item in design.items),
        missing * (1 + majority(len(arena.judges))),
        usd(questions),
        looks[-1].questions if looks else 0,
        *power(design.items, looks, terms.margin, results.count("correct"), len(results)),
    )


def _writing(arena: Arena, ledger: Ledger, forecast: Forecast, evidence: Evidence) -> Writing | None:
    compared = saved.sides(arena, evidence.terms)
    if not (writers := tuple(name for name in arena.players if name not in compared)):
        return None
    have = len(evidence.design.items)
    wanted = max(_EXTRA * enough_questions(evidence.terms.margin), _LEAST_GROWTH * have) - have
    valid = [each.outcome != "self_harm" for each in ledger.rounds if each.asker in writers]
    share = max(_LOWEST_YIELD, (sum(valid) + 3) / (len(valid) + 4))
    unfinished = unfinished_self_play(ledger, writers)
    begun = sum(match.length - len(match.rounds) for game in unfinished for match in game.matches)
    games = max(0, math.ceil((wanted / share - begun) / (2 * arena.rounds)))
    rounds = begun + 2 * arena.rounds * games

    # A vetoed question is neither answered nor graded.
    steps = [
        (
            rounds / len(writers) * (share if purpose in ("answer", "grade") else 1),
            forecast.call(model, purpose),
        )
        for writer in writers
        for model, purpose in forecast.steps(writer, writer)
    ]
    priced = all(call.usd is not None for _, call in steps)
    return Writing(
        writers,
        games,
        round(rounds * share),
        round(sum(times for times, _ in steps)),
        sum(times * (call.usd or 0.0) for times, call in steps) if priced else None,
    )


def _cost(calls: int, usd: float | None) -> str:
    return f"about {counted(calls, 'call')} ({'price unknown' if usd is None else dollars(usd)})"
