"""The standings of a probe, which rank its answerers by accuracy."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from livingarena.engine.ratings.accuracy import accuracy_intervals
from livingarena.engine.ratings.notes import no_answer_notes
from livingarena.engine.ratings.ranks import tiers
from livingarena.engine.ratings.records import PlayerRecord, probe_records
from livingarena.engine.ratings.table import Standing, Standings
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.text import counted


def probe_standings(ledger: Ledger, seed: int, intervals: bool, label: Callable[[str], str]) -> Standings:
    """Returns a probe's table. `label` gives the names that the notes use."""
    probe = ProbeResults.of(ledger)
    by_answerer = probe_records(ledger, probe)
    ranked = [by_answerer[name] for name in probe.results if probe.questions]
    order = sorted(by_answerer, key=lambda name: (name not in probe.results, -by_answerer[name].correct))
    spans = accuracy_intervals(ledger, probe, order[0], seed) if intervals and probe.questions else {}
    tier = tiers({name: spans[name].accuracy.ranks for name in order if name in spans})
    rows = []
    for name in order:
        row = Standing.of(name, record := by_answerer[name])
        if record.faced and name in probe.results:
            row = replace(
                row,
                status="provisional" if intervals else "rated",
                rank=1 + sum(other.correct > record.correct for other in ranked),
                difference=(record.correct - by_answerer[order[0]].correct) / record.faced,
            )
        if name in spans:
            accuracy, (low, high) = spans[name].accuracy, spans[name].difference or (None, None)
            row = replace(row, status="rated", tier=tier[name], difference_low=low, difference_high=high)
            row = replace(row, accuracy_low=accuracy.low, accuracy_high=accuracy.high)
            row = replace(row, rank_low=accuracy.rank_low, rank_high=accuracy.rank_high)
        rows.append(row)
    notes = (
        *_notes(ledger, probe, label),
        *no_answer_notes(by_answerer, label).values(),
        *_cause_notes(by_answerer, label),
    )
    return Standings(tuple(rows), "accuracy", notes, probe.repeats)


def _cause_notes(records: Mapping[str, PlayerRecord], label: Callable[[str], str]) -> Iterator[str]:
    for name, record in records.items():
        if record.causes:
            yield (
                f"Of the misses of {label(name)} whose cause is known, {record.causes['retrieval']:,} "
                f"came from retrieval and {record.causes['reading']:,} from reading."
            )


def _notes(ledger: Ledger, probe: ProbeResults, label: Callable[[str], str]) -> Iterator[str]:
    if probe.incomplete:
        yield (
            f"Left out for all: {counted(probe.incomplete, 'valid question')} that not every answerer has a "
            "graded answer to."
        )
    if probe.repeats:
        yield f"Left out as repeats: {counted(probe.repeats, 'valid question')}."
    for name in probe.behind:
        yield (
            f"{label(name)} has not answered the later questions, so it is not ranked. Its figures cover "
            "only the questions that it has answered."
        )
    askers = {match.asker for match in ledger.matches()}
    for name in (name for name in ledger.answerers if name in askers):
        yield f"{label(name)} also wrote some of the questions, which favours it."
