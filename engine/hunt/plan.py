"""What a hunt will take, worked out before any call."""

from dataclasses import dataclass
from functools import partial
from typing import get_args

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.person import person_in
from livingarena.engine.costs.forecast import Forecast
from livingarena.engine.costs.workload import Workload, combined, round_calls
from livingarena.engine.errors import ArenaError
from livingarena.engine.hunt.choosing import WAVE, next_wave
from livingarena.engine.hunt.describing import is_due
from livingarena.engine.hunt.job import hunt, kinds_of, targets_of, wave_rng
from livingarena.engine.hunt.results import HuntResult, hunt_result
from livingarena.engine.play.continuing import differences
from livingarena.engine.play.plan import Plan, lower
from livingarena.engine.sessions.hunts import Observer, current_hunt
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.samples import cut_off_samples, follow_answerer
from livingarena.engine.sessions.updating import documents_have_changed, plan_update
from livingarena.engine.subjects.question_kinds import QuestionKind
from livingarena.engine.text import counted, dollars, guess, one_line

MOST_QUESTIONS = 2_000


@dataclass(frozen=True, kw_only=True)
class HuntPlan(Plan[None]):
    model: str
    limit: int
    """The most questions that the hunt may ask in all."""
    questions: int
    """The most questions that this run will ask. It is 0 if the hunt is over."""
    calls: int
    usd: float | None
    """The likely cost in dollars of this run's `questions`, or None if a price is unknown."""
    sentences: tuple[str, ...]
    """The sentences to show the user before the hunt starts."""

    def result(self) -> HuntResult:
        with Session(self.path) as session:
            return hunt_result(session, self.model)


def hunt_plan(session: Session, arena: Arena, ceiling: float | None, model: str, limit: int) -> HuntPlan:
    _check(session, arena, limit)
    askers, label = _askers(arena, model), arena.label(model)
    update = plan_update(session, arena, arena, plays=False)
    ledger = update.ledger
    if changed := follow_answerer(ledger.bank, arena, update.prompts, model, cut_off_samples(session)):
        update.add([changed], changed.why and f"{changed.why} Its saved answers are out of date.")
    questions, sentences, is_described = limit, list(update.changes), False
    if begun := current_hunt(session, ledger, model):
        state = Observer(session, ledger).hunt(begun)
        targets, is_described = targets_of(state, session, arena), state.described is not None
        is_open = state.unfinished or is_due(state) or next_wave(state, targets, wave_rng(arena.seed, state))
        questions = len(state.unfinished) + max(limit - len(state.games), 0) if is_open else 0
        if questions:
            sentences.append(
                f"This goes on with a hunt that has planned {counted(len(state.games), 'question')}."
            )
        elif is_open:
            sentences.append(f"The hunt on {label} has reached its limit of questions. A higher one goes on.")
        else:
            sentences.append(f"The hunt on this version of {label} is over, since no suspect is left.")
    workload: Workload = {}
    if questions:
        workload = round_calls(arena, dict.fromkeys(askers, questions / len(askers)), {model: questions})
        workload = combined(workload, {(askers[0], "label"): 0 if is_described else 1})
    spend, calls = session.spend(), round(sum(workload.values()))
    usd = Forecast(arena, spend, session.prompts()).usd(workload)
    if questions:
        sentences.append(
            f"The hunt puts up to {counted(questions, 'fresh question')} to {label}, which takes about "
            f"{counted(calls, 'call')} ({'price unknown' if usd is None else dollars(usd)}). "
            "It stops sooner if no suspect is left."
        )
        if session.subject.documents and arena.is_probe:
            sentences += _untried_kinds(arena)
        if (budget_usd := lower(arena.budget_usd, ceiling)) is not None:
            sentences.append(
                f"The budget has {dollars(budget_usd - spend.total.usd)} left, and the hunt stops there."
            )
    return HuntPlan(
        path=session.path,
        arena=arena,
        job=partial(hunt, model=model, askers=askers, questions=limit),
        workload=workload,
        ceiling=ceiling,
        model=model,
        limit=limit,
        questions=questions,
        calls=calls,
        usd=usd,
        sentences=tuple(sentences),
    )


def _untried_kinds(arena: Arena) -> list[str]:
    untried = [kind for kind in get_args(QuestionKind) if kind not in ("direct", *kinds_of(arena))]
    return (
        [f"It does not try the kinds that subject.kinds leaves out: {', '.join(untried)}."] if untried else []
    )


def check_documents(session: Session, wanted: Arena) -> None:
    """Refuses to hunt on passages that the user has since changed, since the model would get the blame."""
    if session.subject.documents and documents_have_changed(session, wanted):
        raise ArenaError(
            f"The documents have changed since {session.path} last read them.",
            "Run the arena file with this session to bring it up to date, and then hunt.",
        )


def check_hunted(arena: Arena, model: str) -> None:
    if person_in(arena):
        raise ArenaError(
            "This session is a person's game, so it has no model to write a hunt's questions.",
            "Hunt in a tournament or a probe.",
        )
    if model not in (ranked := arena.in_play.ranked):
        raise ArenaError(
            f'"{one_line(model)}" is not one of the models that answer in this session.',
            f"{guess(model, ranked)}Name one of {', '.join(ranked)}, or bring it in with `livingarena add`.",
        )
    if arena.spec(model).recorded:
        raise ArenaError(
            f"The answers of {model} come from a file, so it cannot answer fresh questions.",
            "Hunt a model that can be called. `livingarena insights` names the suspects in saved answers.",
        )


def _check(session: Session, arena: Arena, limit: int) -> None:
    if not WAVE <= limit <= MOST_QUESTIONS:
        raise ArenaError(
            f"A hunt cannot have a limit of {counted(limit, 'question')}.",
            f"Give a number from {WAVE} to {MOST_QUESTIONS:,}.",
        )
    if changes := differences(session, arena):
        raise ArenaError(
            f"{session.path} holds answers from other settings: {'; '.join(changes)}.",
            "A player's games stay as they were played, so give the changed model a name of its own.",
        )


def _askers(arena: Arena, model: str) -> tuple[str, ...]:
    """The models that write the questions: a probe's askers, or a tournament's other players."""
    if arena.is_probe and not arena.in_play.askers:
        raise ArenaError(
            "A hunt needs askers to write fresh questions, and this session has none.",
            "Name askers and a subject in the arena file, and run it again.",
        )
    own = arena.spec(model).identity
    seats = arena.in_play.askers or arena.in_play.players
    return tuple(name for name in seats if arena.spec(name).identity != own) or tuple(seats)
