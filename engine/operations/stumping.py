"""Plans a sitting of "Stump my bot", in which a person types questions for a probe's answerers."""

from dataclasses import dataclass
from pathlib import Path

from livingarena.engine.config.arena import Arena
from livingarena.engine.costs.workload import Workload
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.models import ModelSource, with_config
from livingarena.engine.play.jobs.stumping import Mark, Marking, Stumping
from livingarena.engine.play.plan import Plan
from livingarena.engine.play.readiness import check_models
from livingarena.engine.providers.local.sources import download_bytes
from livingarena.engine.providers.prices import FREE, price_of
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.samples import cut_off_samples, follow_answerer, has_new_route

__all__ = ["Mark", "Marking", "Stumping", "StumpingPlan", "plan_stumping", "systems_to_stump"]

_QUESTIONS = 100
"""The number of questions for which the cost of a sitting of "Stump my bot" is estimated.

With no budget, the sitting stops once it has cost twice that estimate.
"""


@dataclass(frozen=True, kw_only=True)
class StumpingPlan(Plan[None]):
    sitting: Stumping
    paid: tuple[str, ...]
    """The models whose calls may cost money."""


def systems_to_stump(arena: Arena) -> list[str]:
    """The answerers that can be asked a new question. Raises `ArenaError` if there are none."""
    if not (arena.is_probe and arena.judged):
        raise ArenaError(
            "Only a probe or a bank whose answers are graded by judges takes a question of your own.",
            'To ask a model your own questions in a game, choose "Play a model".',
        )
    systems = [name for name in arena.in_play.answerers if not arena.spec(name).recorded]
    if not systems:
        raise ArenaError("No answerer of this session can be asked a new question.", "Add a live system.")
    return systems


def plan_stumping(path: Path, person: str, config: ModelSource = None) -> StumpingPlan:
    """Plans a sitting of "Stump my bot", in which a person types questions for the session's answerers.

    If the judges are simulated, or lack a key or a download, the person grades the replies.
    """
    with Session(path) as session:
        arena, ceiling = with_config(session.arena, (), config)
        systems = systems_to_stump(arena)
        check_models(arena, systems)
        _check_unchanged(session, arena, systems)
    judges = arena.judges if _can_judge(arena) else ()
    workload: Workload = {(name, "answer"): _QUESTIONS for name in systems}
    workload |= {(judge, "grade"): _QUESTIONS * len(systems) for judge in judges}
    sitting = Stumping(systems, person, has_judges=bool(judges))
    paid = tuple(name for name in dict.fromkeys((*systems, *judges)) if price_of(arena.spec(name)) != FREE)
    return StumpingPlan(
        path=path,
        arena=arena,
        job=sitting.job,
        workload=workload,
        ceiling=ceiling,
        dispensable=tuple(judge for judge in judges if judge not in systems),
        is_open_ended=True,
        sitting=sitting,
        paid=paid,
    )


def _check_unchanged(session: Session, arena: Arena, systems: list[str]) -> None:
    """Raises `ArenaError` if a system has changed since the session's last run.

    Its replies would be saved as those of its old version, which may be a comparison's baseline.
    """
    bank, cut_off = session.ledger().bank, cut_off_samples(session)
    for name in systems:
        begun = follow_answerer(bank, arena, session.prompts(), name, cut_off)
        if begun and begun.why:
            cause = begun.why
        elif has_new_route(bank, arena, name):
            cause = f"{arena.label(name)} has a new address or new headers."
        elif bank.sample(name, bank.standing_sample(name)) is None:
            cause = f"The session does not record which version of {arena.label(name)} answered."
        else:
            continue
        raise ArenaError(cause, "Bring the session up to date first: run its arena file again.")


def _can_judge(arena: Arena) -> bool:
    # A simulated judge only matches text, so it would fail a right reply that a person worded otherwise.
    if any(arena.spec(judge).simulated for judge in arena.judges):
        return False
    try:
        check_models(arena, arena.judges)
    except ArenaError:
        return False
    return all(download_bytes(arena.spec(judge)) == 0 for judge in arena.judges)
