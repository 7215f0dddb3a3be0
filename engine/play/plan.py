"""A job that is ready to start. Making one calls no model and saves nothing."""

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
    path: Path
    arena: Arena
    job: Job[_T]
    workload: Workload | None = None
    """The most that it may call each model. None for play, which goes by the arena's games."""
    ceiling: float | None = None
    """A cap on the session's spend for this job alone. It counts only if it is the lower one."""
    dispensable: tuple[str, ...] = ()
    """The models without which the job can go on. One that cannot get ready is stopped, and is no error."""

    @property
    def models(self) -> tuple[str, ...]:
        return self.arena.active if self.workload is None else called_models(self.arena, self.workload)

    def estimate(self, past: Experience | None = None) -> CostEstimate:
        """What has changed since the session's last run, and what is left to pay for."""
        if not self.path.exists():
            return estimate(self.arena, past)
        with Session(self.path) as session:
            if begins_afresh(session, self.arena):
                return estimate(self.arena, past)
            arena = continued(session, self.arena)
            return estimate(arena, past, session, plan_update(session, arena, self.arena))

    def run(self) -> Run[_T]:
        """Takes the session for writing. The run is not yet started."""
        return Run(self.path, self.job, self.arena, self.workload, self.ceiling, self.dispensable)


def lower(cap: float | None, other: float | None) -> float | None:
    return min((each for each in (cap, other) if each is not None), default=None)
