"""The figure of how much of the documents was covered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from livingarena.engine.analysis.records import Estimate, Figure, Row
from livingarena.engine.analysis.wording import cell
from livingarena.engine.rules.coverage import DocumentCoverage, coverage, coverage_note
from livingarena.engine.rules.ledger import Ledger

_MOST_ROWS = 60


def covered_share(documents: Sequence[DocumentCoverage]) -> Estimate:
    covered, passages = sum(each.covered for each in documents), sum(each.passages for each in documents)
    keys = sorted(key for each in documents for key in each.rounds)
    return Estimate(covered / passages, None, None, passages, covered, rounds=keys.copy)


def coverage_figures(ledger: Ledger) -> Iterator[Figure]:
    """None without documents. A long list goes by top-level folder, and then keeps the largest."""
    if not (documents := list(coverage(ledger))):
        return
    groups = defaultdict(list)
    for each in documents:
        groups[each.document.partition("/")[0] if len(documents) > _MOST_ROWS else each.document].append(each)
    largest = sorted(groups, key=lambda name: -sum(each.passages for each in groups[name]))
    shown = {name: groups[name] for name in sorted(largest[:_MOST_ROWS])}
    if others := largest[_MOST_ROWS:]:
        shown[f"{len(others):,} others"] = [each for name in others for each in groups[name]]
    yield Figure(
        id="coverage",
        section="Documents",
        title="Coverage",
        sentence=coverage_note(ledger) or "",
        definition="The share of a document's passages that gave a valid question. The rest is untested.",
        kind="bars",
        heading="Document",
        columns=("Covered",),
        rows=tuple(
            Row(name, (cell(covered_share(each)),))
            for name, each in (*shown.items(), ("All documents", documents))
        ),
        drawn=1,
    )
