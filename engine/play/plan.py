"""The plan of a job that is ready to start. Making a plan calls no model and saves nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from livingarena.engine.config.arena import Arena
from livingarena.engine.costs.estimate import CostEstimate, Experience, estimate
from livingarena.engine.costs.workload import Workload
from livingarena.engine.play.continuing import continued
from livingarena.engine.play.opening import begins_afresh, called_models
from livingarena.engine.play.run import Job, Run
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.updating import plan_update

_T = TypeVar("_T")


@dataclass(frozen=True, kw_only=True)
class Plan(Generic[_T]):
    """A job with its session and arena, which can be estimated or run."""

    path: Path
    arena: Arena
    job: Job[_T]
    workload: Workload | None = None
    """The most calls that the job may make to each model. None if the job plays the arena's games."""
    ceiling: float | None = None
    """A limit on the session's spend for this job alone. It applies only if it is below the budget."""
    dispensable: tuple[str, ...] = ()
    """The models that the job can do without. If one cannot get ready, it is stopped with no error."""
    is_open_ended: bool = False
    """Whether the job goes on until the user stops it, so that the user's stop is not an early one."""

    @property
    def models(self) -> tuple[str, ...]:
        return self.arena.active if self.workload is None else called_models(self.arena, self.workload)

    def estimate(self, past: Experience | None = None) -> CostEstimate:
        """Estimates what is left to pay for, and says what has changed since the session's last run."""
        if not self.path.exists():
            return estimate(self.arena, past)
        with Session(self.path) as session:
            if begins_afresh(session, self.arena):
                return estimate(self.arena, past)
            arena = continued(session, self.arena)
            return estimate(arena, past, session, plan_update(session, arena, self.arena))

    def run(self) -> Run[_T]:
        """Locks the session for writing, and returns a run that has not started yet."""
        return Run(
            self.path, self.job, self.arena, self.workload, self.ceiling, self.dispensable, self.is_open_ended
        )


def lower(one: float | None, other: float | None) -> float | None:
    """Returns the lower of two limits, where None means no limit."""
    return min((limit for limit in (one, other) if limit is not None), default=None)
