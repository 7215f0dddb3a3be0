"""The figures, findings and pages about what each player can do."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from livingarena.engine.analysis.records import (
    Cell,
    Estimate,
    Figure,
    Finding,
    Insights,
    Label,
    ModelPage,
    Rates,
    Row,
    Weakness,
)
from livingarena.engine.analysis.wording import cell, listed, percent, too_little
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.types import NO_ANSWER_CAUSES, Dimension, RoundKey
from livingarena.engine.stats.sampling import ENOUGH
from livingarena.engine.subjects.subject import DimensionSpec
from livingarena.engine.text import counted

EVERYONE = "All players"
_RATES = {
    "accuracy": ("Accuracy", "fingerprints"),
    "hit_rate": ("Hit rate", "capability_map"),
    "self_harm_rate": ("Self-harm", "self_harm"),
}


def player_figures(data: Insights, label: Label) -> Iterator[Figure]:
    named = "; ".join(each.heading for each in data.subject.dimensions)

    def rows(cells: Callable[[Rates], Iterable[Cell]]) -> tuple[Row, ...]:
        every = [Row(label(name), tuple(cells(rates)), name) for name, rates in data.players.items()]
        every.append(Row(EVERYONE, tuple(cells(data.pooled))))
        return tuple(row for row in every if any(each.estimate.n for each in row.cells))

    figure = partial(Figure, section="Players", heading="Player")
    yield figure(
        id="fingerprints",
        title="Behavioural fingerprints",
        sentence=_spread(data, "accuracy", label),
        definition="Self-harm is the share of a player's questions that were vetoed; hit rate, of its valid "
        "questions that were missed; accuracy, of the valid questions it faced that it got right.",
        kind="table",
        columns=("Self-harm", "Hit rate", "Accuracy"),
        rows=rows(lambda each: map(cell, (each.self_harm_rate, each.hit_rate, each.accuracy))),
    )
    placed = rows(lambda each: map(cell, (each.hit_rate, each.accuracy)))
    yield figure(
        id="capability_map",
        title="Capability map",
        sentence=_spread(data, "hit_rate", label),
        definition="Asking and answering are separate skills: right stumps more, higher answers better.",
        kind="scatter",
        columns=("Hit rate", "Accuracy"),
        rows=tuple(row for row in placed if row.player and all(each.estimate.n for each in row.cells)),
    )
    harms = rows(lambda each: [cell(each.self_harm_rate)])
    yield figure(
        id="self_harm",
        title="Self-harm",
        sentence=_spread(data, "self_harm_rate", label),
        definition="The share of a player's questions that were vetoed: how often it overrates itself.",
        kind="bars",
        columns=("Self-harm",),
        rows=tuple(sorted(harms, key=lambda row: (not row.player, row.cells[0].estimate.value))),
        drawn=1,
    )
    by_dimension = partial(figure, kind="heat", columns=data.subject.names, subject=data.subject)
    yield by_dimension(
        id="dimension_accuracy",
        title="Accuracy by dimension",
        sentence=_dimension_accuracy(data, label),
        definition=f"A marked cell is a weak spot beyond chance. {named}.",
        rows=rows(lambda each: (cell(d.accuracy, marked=d.weak) for d in each.dimensions.values())),
    )
    yield by_dimension(
        id="dimension_shares",
        title="What each player asks",
        sentence=_dimension_shares(data),
        definition=f"The share of a player's valid questions in each dimension. {named}.",
        rows=rows(lambda each: (cell(d.share_asked) for d in each.dimensions.values())),
    )
    causes = [cause for cause, rate in data.pooled.no_answer_causes.items() if rate.count]
    unanswered = rows(lambda e: map(cell, [e.no_answer_rate, *(e.no_answer_causes[c] for c in causes)]))
    yield figure(
        id="no_answer",
        title="No answer",
        sentence=_no_answer(data),
        definition="The share of the valid questions that a player faced on which its turn ended with "
        "nothing to grade, and each cause's part in it. No answer is a miss.",
        kind="table",
        columns=("No answer", *(cause.replace("_", " ").capitalize() for cause in causes)),
        rows=unanswered if causes else (),
    )
    own = rows(lambda each: map(cell, (each.self_play_accuracy, each.accuracy)))
    yield figure(
        id="self_play",
        title="Self-play",
        sentence=_self_play(data.pooled),
        definition="Accuracy on a player's own valid questions, beside its accuracy on other players'.",
        kind="bars",
        columns=("Own questions", "Others' questions"),
        rows=tuple(row for row in own if row.cells[0].estimate.n),
        drawn=2,
    )


def player_findings(data: Insights, label: Label) -> Iterator[Finding]:
    for rate, (_, figure) in _RATES.items():
        if rate in data.spreads and data.spreads[rate].beyond_chance:
            yield Finding(figure, _spread(data, rate, label))
    for name, rates in data.players.items():
        weak = [
            f"{data.subject[key].title} ({_percent_of(each.accuracy)})"
            for key, each in rates.dimensions.items()
            if each.weak
        ]
        if weak:
            overall = percent(rates.accuracy.value)
            text = f"{label(name)} is weak in {listed(weak, 6)}, against {overall} accuracy overall."
            yield Finding("dimension_accuracy", text, name)


def pages(data: Insights, ledger: Ledger, label: Label) -> dict[str, ModelPage]:
    missed: dict[str, list[Round]] = defaultdict(list)
    vetoed: dict[str, list[RoundKey]] = defaultdict(list)
    for match in (match for game in ledger.rival_games() for match in game.matches):
        for each in match.rounds:
            if each.outcome == "hit":
                missed[each.answerer].append(each)
            elif each.outcome == "self_harm":
                vetoed[each.asker].append(each.key)
    return {
        name: ModelPage(
            name,
            _summary(label(name), rates),
            tuple(_weakness(data.subject[key], rates, missed[name], label) for key in _below_average(rates)),
            tuple(each.key for each in missed[name]),
            tuple(vetoed[name]),
        )
        for name, rates in data.players.items()
    }


def _percent_of(rate: Estimate) -> str:
    return f"{percent(rate.value)} of {rate.n:,}"


def _spread(data: Insights, rate: str, label: Label) -> str:
    if not (spread := data.spreads.get(rate)):
        return too_little(f"it takes two players with {ENOUGH} questions each")
    low, high = (percent(getattr(data.players[name], rate).value) for name in (spread.lowest, spread.highest))
    if low == high:
        return f"{_RATES[rate][0]} is {low} for every player with {ENOUGH} questions or more."
    ends = f"from {low} for {label(spread.lowest)} to {high} for {label(spread.highest)}"
    return f"{_RATES[rate][0]} runs {ends}{'' if spread.beyond_chance else ', a gap that could be chance'}."


def _no_answer(data: Insights) -> str:
    rate = data.pooled.no_answer_rate
    if not rate.n:
        return too_little("there is no valid question yet")
    if not rate.count:
        return "Every valid question of a game got an answer."
    causes = [
        f"{each.count:,} {NO_ANSWER_CAUSES[cause]}"
        for cause, each in data.pooled.no_answer_causes.items()
        if each.count
    ]
    return f"{rate.count:,} of {counted(rate.n, 'valid question')} got no answer: {listed(causes, 6)}."


def _dimension_accuracy(data: Insights, label: Label) -> str:
    rates = {key: each.accuracy for key, each in data.pooled.dimensions.items() if each.accuracy.n >= ENOUGH}
    if len(rates) < 2:
        return too_little(f"it takes two dimensions with {ENOUGH} valid questions each")
    lowest, *_, highest = sorted(rates, key=lambda key: rates[key].value or 0)
    weak = [label(name) for name, e in data.players.items() if any(d.weak for d in e.dimensions.values())]
    spots = f"{listed(weak)} {'has' if len(weak) == 1 else 'have'}" if weak else "no player has"
    return (
        f"Accuracy runs from {percent(rates[lowest].value)} in {data.subject[lowest].title} to "
        f"{percent(rates[highest].value)} in {data.subject[highest].title}, "
        f"and {spots} a weak spot beyond chance."
    )


def _dimension_shares(data: Insights) -> str:
    if data.pooled.hit_rate.n < ENOUGH:
        return too_little(f"it takes {ENOUGH} valid questions")
    shares = {key: each.share_asked.value or 0 for key, each in data.pooled.dimensions.items()}
    least, most = min(shares, key=shares.__getitem__), max(reversed(shares), key=shares.__getitem__)
    return (
        f"{data.subject[most].title} gets {percent(shares[most])} of the valid questions, "
        f"and {data.subject[least].title} {percent(shares[least])}."
    )


def _self_play(pooled: Rates) -> str:
    own, others = pooled.self_play_accuracy, pooled.accuracy
    if not own.n:
        return "No player has faced its own questions: set self_play = true to measure this."
    if own.n < ENOUGH:
        return too_little(f"it takes {ENOUGH} valid self-play questions")
    against = f", against {percent(others.value)} of other players'" if others.n else ""
    return f"Players got {percent(own.value)} of their own valid questions right{against}."


def _summary(name: str, rates: Rates) -> str:
    parts = (
        (rates.accuracy, "got {} valid questions right"),
        (rates.hit_rate, "stumped opponents with {} of its own"),
        (rates.self_harm_rate, "had {} questions vetoed"),
    )
    said = [text.format(_percent_of(rate)) for rate, text in parts if rate.n]
    return f"{name} {listed(said)}." if said else f"{name} has not played another model yet."


def _below_average(rates: Rates) -> list[Dimension]:
    known = {key: d.accuracy.value for key, d in rates.dimensions.items() if d.accuracy.value is not None}
    return sorted((key for key in known if known[key] < (rates.accuracy.value or 0)), key=known.__getitem__)


def _weakness(spec: DimensionSpec, rates: Rates, missed: list[Round], label: Label) -> Weakness:
    hits: dict[str, list[RoundKey]] = defaultdict(list)
    for each in missed:
        if each.dimension == spec.name:
            hits[each.asker].append(each.key)
    found_by = {name: tuple(keys) for name, keys in sorted(hits.items(), key=lambda item: -len(item[1]))}
    there = rates.dimensions[spec.name]
    finders = ", ".join(f"{label(name)} ×{len(keys)}" for name, keys in list(found_by.items())[:4])
    if len(found_by) > 4:
        finders += f" and {counted(len(found_by) - 4, 'other')}"
    verdict = "a weak spot beyond chance" if there.weak else "which could be chance"
    sentence = f"{spec.title}: {_percent_of(there.accuracy)} right, {verdict}; found by {finders}."
    return Weakness(spec.name, there.accuracy, there.weak, found_by, sentence)
