"""Plans each kind of job. A plan can be estimated and then run, and bad input raises `ArenaError` first.

One rule on budgets holds for all jobs. The `budget` argument replaces the session's budget. A config file's
budget can only lower the limit, and only for that job. A budget that is already spent is refused.
"""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from livingarena.engine.analysis.labels import LABELS, LabelKind
from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.config.arena import Arena
from livingarena.engine.costs.workload import Workload
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.hunt import DEFAULT_QUESTIONS
from livingarena.engine.operations.models import (
    ModelSource,
    arenas_among,
    full_name,
    last_arenas,
    with_config,
    with_guests,
    with_models,
)
from livingarena.engine.play.jobs.labelling import LabelPlan, label_plan
from livingarena.engine.play.jobs.retiring import retire, without
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.plan import Plan
from livingarena.engine.rules.types import Scope
from livingarena.engine.sessions.library import session_path
from livingarena.engine.sessions.reader import Session

if TYPE_CHECKING:
    from livingarena.engine.compare.plan import ComparisonPlan
    from livingarena.engine.hunt.plan import HuntPlan


def plan_tournament(arena: Arena, session: str | Path | None = None, title: str = "arena") -> Plan[None]:
    """Plans a run of an arena. It continues `session` if that exists, or names a new one after `title`."""
    return Plan(path=session_path(session, title), arena=arena, job=tournament)


def plan_resume(path: Path, budget: float | None = None, config: ModelSource = None) -> Plan[None]:
    with Session(path) as session:
        arena, ceiling = with_config(session.arena, (), config)
    if budget is not None:
        arena, ceiling = arena.changed(budget=budget), None
    return Plan(path=path, arena=arena, job=tournament, ceiling=ceiling)


def plan_addition(
    path: Path, model: str, config: ModelSource = None, budget: float | None = None
) -> Plan[None]:
    """Plans the games of a model that joins a session, under the session's judges and prompts.

    In a probe, where askers and answerers are separate, the model joins as an answerer.
    """
    with Session(path) as session:
        arena, [model], ceiling = with_models(session, [model], config, budget)
        saved, replies = session.arena, session.spend().without_trial_calls(model).replies
    if model in saved.retired:
        raise ArenaError(f"{model} was retired from {path}.", "To bring it back, give it another name.")
    # A model that has never replied may be added again, for example after a wrong address was fixed.
    if model in saved.ranked and replies:
        raise ArenaError(
            f"{model} already plays in {path}.",
            "To finish its games, resume.",
            Action("resume", (str(path),)),
        )
    if saved.is_probe and model not in saved.answerers:
        arena = arena.changed(answerers=(*saved.answerers, model))
    elif model not in saved.ranked:
        arena = arena.changed(players=(*saved.players, model))
        if saved.max_games:
            # The other players may have used up max_games, so it is raised by one player's share.
            share = math.ceil(2 * saved.max_games / len(saved.players))
            arena = arena.changed(max_games=saved.max_games + share)
    return Plan(path=path, arena=arena, job=partial(tournament, only=model), ceiling=ceiling)


def plan_labels(
    path: Path,
    model: str,
    kinds: Sequence[LabelKind] = tuple(LABELS),
    config: ModelSource = None,
    budget: float | None = None,
) -> LabelPlan:
    with Session(path) as session:
        arena, [model], ceiling = with_models(session, [model], config, budget)
        if arena.spec(model).kind.custom:
            raise ArenaError(f"{model} is your own system, which can only answer.", "Name a language model.")
        return label_plan(session, with_guests(arena, [model]), ceiling, model, kinds)


def plan_comparison(
    path: Path,
    baseline: str,
    candidate: str,
    config: ModelSource = None,
    margin: float = DEFAULT_MARGIN,
    budget: float | None = None,
    write_more: bool = False,
    everything: bool = False,
    scope: Scope = "similar",
) -> "ComparisonPlan":
    """Plans a comparison of a candidate with a baseline, on a session's questions.

    `margin` is a fraction. With `everything`, all questions are answered, even after the verdict is known.
    """
    from livingarena.engine.compare.plan import comparison_plan
    from livingarena.engine.compare.saved import ComparisonTerms

    with Session(path) as session:
        arena, names, ceiling = with_models(session, [baseline, candidate], config, budget)
        terms = ComparisonTerms(names[0], names[1], round(margin, 8), scope)
        return comparison_plan(session, with_guests(arena, names), ceiling, terms, write_more, everything)


def plan_hunt(
    path: Path,
    model: str,
    config: ModelSource = None,
    budget: float | None = None,
    questions: int = DEFAULT_QUESTIONS,
) -> "HuntPlan":
    """Plans a hunt, which is a search for the sorts of question that a model misses.

    `questions` is the most questions that the hunt may ask, over all of its runs.
    """
    from livingarena.engine.hunt.plan import check_documents, check_hunted, hunt_plan

    with Session(path) as session:
        check_hunted(session.arena, full_name(session.arena, model))
        arena, [model], ceiling = with_models(session, [model], config, budget)
        for wanted in arenas_among(config) or last_arenas(path):
            check_documents(session, wanted)
        return hunt_plan(session, arena, ceiling, model, questions)


def plan_retirement(path: Path, model: str, replacement: str = "", config: ModelSource = None) -> Plan[None]:
    """Plans taking a model out of future play, while its results are kept.

    No game is played. If a `replacement` is named, one tiny call checks that it works.
    """
    with Session(path) as session:
        arena, _ = with_config(session.arena, [replacement] if replacement else [], config)
    model, replacement = full_name(arena, model), replacement and full_name(arena, replacement)
    without(arena, model, replacement)
    workload: Workload = {(replacement, "check"): 1} if replacement else {}
    job = partial(retire, model=model, replacement=replacement)
    return Plan(
        path=path, arena=with_guests(arena, [name for name, _ in workload]), job=job, workload=workload
    )
