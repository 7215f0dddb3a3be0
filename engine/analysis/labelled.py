"""The two analyses in which a model labels rounds, reported as the share of the rounds with each label."""

from collections.abc import Iterable, Sequence

import numpy as np

from livingarena.engine.analysis.arrays import RoundArrays
from livingarena.engine.analysis.labels import LabelKind, eligible
from livingarena.engine.analysis.records import Estimate, Labelled
from livingarena.engine.rules.facts import RoundLabelled
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.stats.sampling import Array


def labelled(
    rated: RoundArrays, ledger: Ledger, facts: Iterable[RoundLabelled], kind: LabelKind, shown: Sequence[str]
) -> Labelled:
    rounds = eligible(ledger, kind)
    latest = {(fact.key, fact.attempt): fact for fact in facts if fact.kind == kind}
    found = [fact for scored in rounds if (fact := latest.get((scored.key, scored.attempt)))]
    rows = rated.rows()
    codes = np.full(rated.outcome.shape, -1)
    for fact in found:
        code = shown.index(fact.label) if fact.label in shown else len(shown)
        codes[rows[fact.game, fact.match], fact.round - 1] = code

    def shares(table: RoundArrays, codes: Array) -> dict[str, Estimate]:
        return {label: table.rate(codes == code, codes >= 0) for code, label in enumerate(shown)}

    by_asker = {}
    for index, name in enumerate(rated.players):
        if (codes[own := rated.asker == index] >= 0).any():
            by_asker[name] = shares(rated.only(own), codes[own])
    models = tuple(dict.fromkeys(fact.model for fact in found))
    return Labelled(models, len(found), len(rounds), shares(rated, codes), by_asker)
