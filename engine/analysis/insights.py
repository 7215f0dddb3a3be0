"""Every analysis of a session, computed once for the app, the command line and the report."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from livingarena.engine.analysis.arrays import RoundArrays
from livingarena.engine.analysis.behaviour import behaviour
from livingarena.engine.analysis.figures.askers import asker_figures, asker_findings
from livingarena.engine.analysis.figures.documents import (
    conflict_figures,
    conflict_findings,
    coverage_figures,
    covered_share,
)
from livingarena.engine.analysis.figures.judges import judge_figures, judge_findings
from livingarena.engine.analysis.figures.kinds import KindAnalysis, Rewording
from livingarena.engine.analysis.figures.pages import pages
from livingarena.engine.analysis.figures.players import (
    dimension_accuracy_figure,
    player_figures,
    player_findings,
)
from livingarena.engine.analysis.judges import judges
from livingarena.engine.analysis.labelled import labelled
from livingarena.engine.analysis.labels import CITES_FAILURE, SELF_HARM_MODES
from livingarena.engine.analysis.rates import player_rates, rates, spreads
from livingarena.engine.analysis.records import Conflict, Figure, Finding, Insights, Label, SessionRates
from livingarena.engine.ratings.notes import no_answer_notes, repeats_note
from livingarena.engine.ratings.records import probe_records, records
from livingarena.engine.rules.coverage import coverage
from livingarena.engine.rules.facts import RoundLabelled
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.panel import Ballot
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.rules.repeats import find_repeats


class _Rounds:
    """A ledger's rounds as arrays, sorted into the sets that the analyses use."""

    def __init__(self, ledger: Ledger, seed: int) -> None:
        self.repeats = find_repeats(ledger.rival_games())
        own_repeats = find_repeats(game for game in ledger.games.values() if game.self_play)
        self.every = table = RoundArrays.of(ledger, seed, (*self.repeats.rounds, *own_repeats.rounds))
        self.probe = ProbeResults.of(ledger) if ledger.answerers else None
        own = (table.asker == table.answerer) & (self.probe is None)
        self.rated = table.only(~own & (table.asker < len(table.players)))
        self._self_play = table.only(own)
        self._ledger = ledger

    def rates(self) -> SessionRates:
        answered = self.rated
        if self.probe:
            answered = answered.joined([self.every.faced_by(*named) for named in self.probe.results.items()])
        players = player_rates(self.rated, answered, self._self_play)
        answerers = sorted(self._ledger.answerers, key=lambda name: -(players[name].accuracy.value or 0))
        pooled = rates(self.rated, answered, self._self_play)
        return SessionRates(self._ledger.subject, tuple(answerers), pooled, players)


def accuracy_by_dimension(ledger: Ledger, seed: int, label: Label) -> Figure:
    """The figure "dimension_accuracy" of `insights`, without the time that the other analyses take."""
    return dimension_accuracy_figure(_Rounds(ledger, seed).rates(), label)


def insights(
    ledger: Ledger,
    votes: Iterable[Ballot] = (),
    labels: Iterable[RoundLabelled] = (),
    *,
    conflicts: Sequence[Conflict] = (),
    rewordings: Sequence[Rewording] = (),
    seed: int = 0,
    label: Label = str,
    identity: Callable[[str], Hashable] = str,
) -> Insights:
    """Runs every analysis on a ledger.

    Votes and labels of rounds that the ledger does not hold are ignored, so a replay can pass them all.
    `identity` gives the same value for all names of one model.
    """
    rounds = _Rounds(ledger, seed)
    repeats, probe, rated, found = rounds.repeats, rounds.probe, rounds.rated, rounds.rates()
    labels = list(labels)
    by_kind = KindAnalysis(rounds.every, probe, rewordings)
    data = Insights(
        subject=found.subject,
        answerers=found.answerers,
        askers=bool(ledger.games or not probe),
        rounds=int(np.count_nonzero(rated.outcome)),
        matches=len(rated.matches),
        repeated_rounds=len(repeats.rounds),
        pooled=found.pooled,
        players=found.players,
        spreads=spreads(found.players),
        bonus_intent=labelled(rated, ledger, labels, "bonus_intent", [CITES_FAILURE]),
        self_harm_modes=labelled(rated, ledger, labels, "self_harm_mode", list(SELF_HARM_MODES)),
        judges=judges(rated, ledger, votes, identity),
        coverage={covered.document: covered_share([covered]) for covered in coverage(ledger)},
        conflicts=tuple(conflicts),
        kinds=by_kind.accuracy,
        wording_cost=by_kind.wording_cost,
        weaknesses=(),
        accuracy_by_file={},
        findings=(),
        figures=(),
        pages={},
        # With documents the dealer chooses each dimension, so those analyses would say nothing of the askers.
        **behaviour(rated.joined([]) if ledger.subject.documents else rated),
    )
    repeated = None if probe else repeats_note(repeats)
    no_answers = no_answer_notes(probe_records(ledger, probe) if probe else records(ledger), label)
    return replace(
        data,
        # Repeats and doubts about the judges bear on everything else, so they come first.
        findings=(
            *([Finding("fingerprints", repeated)] if repeated else ()),
            *judge_findings(data.judges, label),
            *conflict_findings(conflicts),
            *player_findings(data, label),
            *by_kind.findings(label),
            *(Finding("no_answer", note, name) for name, note in no_answers.items()),
            *asker_findings(data, label),
        ),
        figures=(
            *player_figures(data, label),
            *by_kind.figures(label),
            *(asker_figures(data, label) if data.askers else ()),
            *coverage_figures(ledger),
            *conflict_figures(conflicts),
            *(judge_figures(data.judges, label) if ledger.subject.judged else ()),
        ),
        pages=pages(data, ledger, probe, label),
    )
