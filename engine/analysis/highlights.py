"""The few rounds of a session that are most worth watching."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from livingarena.engine.rules.ledger import Game, Ledger, Round
from livingarena.engine.rules.points import POINT
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.rules.types import Dimension, RoundKey
from livingarena.engine.text import counted

_MOST_ROUNDS = 4
"""The most rounds that one highlight plays."""
Label = Callable[[str], str]


class Highlight(NamedTuple):
    title: str
    text: str
    rounds: tuple[RoundKey, ...]
    """The rounds to show, in order. For an imported question, only that question's key."""


class _Win(NamedTuple):
    """A rated game that was not drawn."""

    winner: str
    loser: str
    winner_tenths: int
    loser_tenths: int
    hits: list[Round]
    """The winner's hits, of which there is at least one."""

    @property
    def margin(self) -> int:
        return self.winner_tenths - self.loser_tenths

    @property
    def score(self) -> str:
        return f"{self.winner_tenths / POINT:g} : {self.loser_tenths / POINT:g}"


def highlights(ledger: Ledger, ranks: Mapping[str, int | None], label: Label = str) -> list[Highlight]:
    """The highlights that the session has, given each player's final rank. Self-play is left out."""
    wins = [_win(game) for game in ledger.rated_games() if game.score != 0.5]
    upset = _upset(wins, ranks, label)
    # One game is shown twice only if no other was as close.
    others = [win for win in wins if not (upset and win.hits[-1].key in upset.rounds)]
    decider = _deciding_hit(others, label) or _deciding_hit(wins, label)
    # A short session may have neither, and its story is then simply how a game was won.
    widest = None if upset or decider else _widest_win(wins, label)
    probe = ProbeResults.of(ledger) if ledger.answerers else None
    missed = _most_missed(ledger, probe), _longest_run(ledger, probe, label)
    return list(filter(None, (upset, decider, widest, *missed)))


def _win(game: Game) -> _Win:
    match = game.matches[0] if game.score == 1 else game.matches[1]
    hits = [scored for scored in match.rounds if scored.outcome == "hit"]
    return _Win(match.asker, match.answerer, max(game.tenths), min(game.tenths), hits)


def _upset(wins: list[_Win], ranks: Mapping[str, int | None], label: Label) -> Highlight | None:
    """The highlight of the biggest upset: the win over an opponent ranked furthest above the winner."""

    def places(win: _Win) -> int:
        winner, loser = ranks.get(win.winner), ranks.get(win.loser)
        return winner - loser if winner and loser else 0

    win = max(wins, key=lambda win: (places(win), win.margin), default=None)
    if win is None or places(win) <= 0:
        return None
    text = (
        f"{label(win.winner)}, ranked {ranks[win.winner]}, beat {label(win.loser)}, "
        f"ranked {ranks[win.loser]}, by {win.score}."
    )
    return Highlight("The upset", text, tuple(hit.key for hit in win.hits[-_MOST_ROUNDS:]))


def _deciding_hit(wins: list[_Win], label: Label) -> Highlight | None:
    """The highlight of the closest game that was decided by the winner's last hit.

    A game qualifies if a right answer to that question would have saved the loser from defeat.
    """
    close = (win for win in wins if win.margin <= win.hits[-1].asker_tenths + POINT)
    win = min(close, key=lambda win: (win.margin, -win.hits[-1].key.round), default=None)
    if win is None:
        return None
    hit = win.hits[-1]
    text = f"{label(win.winner)} beat {label(win.loser)} by {win.score} with a hit in round {hit.key.round}."
    return Highlight("The deciding hit", text, (hit.key,))


def _widest_win(wins: list[_Win], label: Label) -> Highlight | None:
    """The highlight of the game won by most points: the rounds in which the winner stumped its opponent."""
    win = max(wins, key=lambda win: win.margin, default=None)
    if win is None:
        return None
    text = (
        f"{label(win.winner)} beat {label(win.loser)} by {win.score}, with {counted(len(win.hits), 'hit')}."
    )
    return Highlight("The winning hits", text, tuple(hit.key for hit in win.hits[-_MOST_ROUNDS:]))


def _most_missed(ledger: Ledger, probe: ProbeResults | None) -> Highlight | None:
    """The question that the most models missed, if two or more did."""
    faced: dict[RoundKey, set[str]] = defaultdict(set)
    missed: dict[RoundKey, set[str]] = defaultdict(set)
    shown: dict[RoundKey, RoundKey] = {}
    for question, key, answerer, correct in _answers(ledger, probe):
        faced[question].add(answerer)
        if not correct:
            missed[question].add(answerer)
            shown.setdefault(question, key)
    worst = max(missed, key=lambda key: (len(missed[key]), -len(faced[key])), default=None)
    if worst is None or len(missed[worst]) < 2:
        return None
    text = f"Of the {len(faced[worst])} models that got this question, {len(missed[worst])} missed it."
    return Highlight("The hardest question", text, (shown[worst],))


def _answers(ledger: Ledger, probe: ProbeResults | None) -> Iterator[tuple[RoundKey, RoundKey, str, bool]]:
    """Yields every answer as (question, key, model, whether it was right).

    `question` is the key of the round in which the question was first asked, so repeats share it. `key` is
    that of the answer's own round.
    """
    if probe:
        for name, results in probe.results.items():
            yield from ((key, key, name, result.correct) for key, result in results.items())
        return
    first_asked: dict[object, RoundKey] = {}
    for match in (match for game in ledger.rival_games() for match in game.matches):
        for scored in match.rounds:
            if scored.outcome != "self_harm":
                question = first_asked.setdefault(scored.fingerprint or scored.key, scored.key)
                yield question, scored.key, scored.answerer, scored.outcome == "correct"
    for result in ledger.bank.borrowed():
        if result.decided and not result.struck:
            question = first_asked.get(result.question.fingerprint, result.key)
            yield question, result.key, result.answerer, result.correct


def _longest_run(ledger: Ledger, probe: ProbeResults | None, label: Label) -> Highlight | None:
    """The most hits in a row in one dimension of one match, if there were two or more."""

    def missed_in(scored: Round) -> Dimension | None:
        is_missed = scored.outcome == "hit"
        # In a probe, the answerer may since have been fixed, or the question's text removed.
        if is_missed and probe:
            result = probe.results.get(scored.answerer, {}).get(scored.key)
            is_missed = result is not None and not result.correct
        return scored.dimension if is_missed else None

    runs = (
        list(rounds)
        for game in ledger.rival_games()
        for match in game.matches
        if match.hits > 1
        for dimension, rounds in groupby(match.rounds, missed_in)
        if dimension
    )
    run = max(runs, key=len, default=[])
    if len(run) < 2 or not (dimension := run[0].dimension):
        return None
    text = (
        f"{label(run[0].answerer)} missed {len(run)} questions in a row from {label(run[0].asker)}, "
        f"all in {ledger.subject[dimension].title}."
    )
    return Highlight("The weak spot", text, tuple(scored.key for scored in run[:_MOST_ROUNDS]))
