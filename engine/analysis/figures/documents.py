"""The figures of how much of the documents was covered, and of where they disagree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from livingarena.engine.analysis.records import Cell, Conflict, Estimate, Figure, Finding, Row
from livingarena.engine.analysis.wording import cell
from livingarena.engine.rules.coverage import DocumentCoverage, coverage, coverage_note
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.text import counted

_MOST_ROWS = 60
_MOST_NOTES = 5


def covered_share(documents: Sequence[DocumentCoverage]) -> Estimate:
    covered = sum(document.covered for document in documents)
    passages = sum(document.passages for document in documents)
    keys = sorted(key for document in documents for key in document.rounds)
    return Estimate(covered / passages, None, None, passages, covered, rounds=keys.copy)


def coverage_figures(ledger: Ledger) -> Iterator[Figure]:
    """Yields the figure of coverage by document, or nothing if the session has no documents.

    A long list is grouped by top-level folder, and only the largest groups get a row.
    """
    if not (documents := list(coverage(ledger))):
        return
    groups = defaultdict(list)
    for document in documents:
        name = document.document
        groups[name.partition("/")[0] if len(documents) > _MOST_ROWS else name].append(document)
    largest = sorted(groups, key=lambda name: -sum(document.passages for document in groups[name]))
    shown = {name: groups[name] for name in sorted(largest[:_MOST_ROWS])}
    if others := largest[_MOST_ROWS:]:
        shown[f"{len(others):,} others"] = [document for name in others for document in groups[name]]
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
            Row(name, (cell(covered_share(group)),))
            for name, group in (*shown.items(), ("All documents", documents))
        ),
        drawn=1,
    )


def conflict_note(conflict: Conflict) -> str:
    """A note that names two places in the documents which disagree, and quotes no model."""
    vetoed = counted(len(conflict.rounds), "question")
    first = ".".join(map(str, conflict.rounds[0]))
    return (
        f'The documents disagree: "{conflict.source}" and "{conflict.other_source}" give different answers. '
        f"The judges vetoed {vetoed} for that, as in round {first}."
    )


def conflict_notes(conflicts: Sequence[Conflict]) -> list[str]:
    """Notes to show under a table, on the first few pairs of passages that disagree."""
    notes = [conflict_note(conflict) for conflict in conflicts[:_MOST_NOTES]]
    if rest := conflicts[_MOST_NOTES:]:
        notes.append(f"The documents disagree in {counted(len(rest), 'more place')}, which insights lists.")
    return notes


def conflict_findings(conflicts: Sequence[Conflict]) -> list[Finding]:
    return [Finding("conflicts", conflict_note(conflict)) for conflict in conflicts]


def conflict_figures(conflicts: Sequence[Conflict]) -> Iterator[Figure]:
    """Yields the table of the places where the documents disagree, if any were found."""
    if not conflicts:
        return
    total = sum(len(conflict.rounds) for conflict in conflicts)

    def row(conflict: Conflict) -> Row:
        vetoed = len(conflict.rounds)
        share = Estimate(vetoed / total, None, None, total, vetoed, rounds=list(conflict.rounds).copy)
        return Row(f"{conflict.source} ↔ {conflict.other_source}", (Cell(f"{vetoed:,}", "", "", share),))

    yield Figure(
        id="conflicts",
        section="Documents",
        title="Conflicts",
        sentence=f"The judges found {counted(len(conflicts), 'pair')} of passages that disagree.",
        definition="A question that two documents answer differently is vetoed, so no answerer is blamed for "
        "it. The conflicts are model-labelled, and only passages that were asked about were compared.",
        kind="table",
        heading="Places",
        columns=("Vetoed",),
        rows=tuple(map(row, conflicts)),
    )
