"""Running a comparison, and reading what it saved."""

from livingarena.engine.compare.history import saved_records
from livingarena.engine.compare.results import Item
from livingarena.engine.operations.jobs import plan_comparison
from livingarena.engine.providers.sim import model as sim
from livingarena.engine.sessions.reader import Session


def finish(path, candidate="new", baseline="base", **options):
    plan = plan_comparison(path, baseline, candidate, path.with_suffix(".toml"), **options)
    run = plan.run().start()
    run.result()
    return plan.result(), run.stopped and run.stopped.reason


def read(path, kind, where="1"):
    with Session(path) as session:
        return session.facts(kind, where)


def ledger_of(path):
    with Session(path) as session:
        return session.ledger(with_comparisons=True)


def planned(path) -> list[Item]:
    with Session(path) as session:
        return [item for record in saved_records(session) for item in record.design.items]


def intercept(monkeypatch, change):
    """Passes each simulated reply through `change(model, request, reply)`."""
    reply = sim.SimModel._reply

    def changed(self, request, reasoning):
        return change(self._profile.name, request, reply(self, request, reasoning))

    monkeypatch.setattr(sim.SimModel, "_reply", changed)
