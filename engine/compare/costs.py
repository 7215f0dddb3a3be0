"""The cost and speed of the two models in a comparison."""

from dataclasses import replace

from livingarena.engine.analysis.records import Label
from livingarena.engine.analysis.tradeoffs import System, Tradeoffs
from livingarena.engine.compare.choosing import compared_results
from livingarena.engine.compare.results import Comparison
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.sessions.answer_costs import answer_costs
from livingarena.engine.sessions.reader import Session


def with_costs(session: Session, ledger: Ledger, comparison: Comparison) -> Comparison:
    """Returns the comparison with each model's cost and speed filled in, which takes a pass over the calls.

    `ledger` must include comparisons.
    """
    if not comparison.pairs:
        return comparison
    baseline, candidate = answer_costs(session, compared_results(session, ledger, comparison))
    return replace(comparison, costs={"baseline": baseline, "candidate": candidate})


def side_by_side(comparison: Comparison, label: Label) -> Tradeoffs:
    """The accuracy, cost and speed of a comparison's baseline and candidate, for showing together.

    The result has no systems if the comparison has no costs or no result.
    """
    if not (comparison.costs and comparison.difference.n):
        return Tradeoffs(())
    return Tradeoffs(
        (
            System(label(comparison.baseline), comparison.baseline_accuracy, comparison.costs["baseline"]),
            System(label(comparison.candidate), comparison.candidate_accuracy, comparison.costs["candidate"]),
        )
    )
