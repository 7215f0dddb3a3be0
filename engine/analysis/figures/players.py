"""The figures, findings and pages about what each player can do."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from functools import partial

from livingarena.engine.analysis.records import (
    Cell,
    Figure,
    Finding,
    Insights,
    Label,
    Rates,
    Row,
    SessionRates,
)
from livingarena.engine.analysis.wording import cell, listed, percent, percent_of, too_little
from livingarena.engine.rules.types import NO_ANSWER_CAUSES
from livingarena.engine.stats.sampling import ENOUGH
from livingarena.engine.text import counted

EVERYONE = "All players"
_RATES = {
    "accuracy": ("Accuracy", "fingerprints"),
    "hit_rate": ("Hit rate", "capability_map"),
    "self_harm_rate": ("The share of questions vetoed", "self_harm"),
}


def player_figures(data: Insights, label: Label) -> Iterator[Figure]:
    """The figures about each player. A probe lacks those that need a model which both asks and answers."""
    probe, rows = bool(data.answerers), partial(_rows, data, label)
    figure = partial(Figure, section="Players", heading=_heading(data))
    if not probe:
        yield figure(
            id="fingerprints",
            title="Vetoes, hits and accuracy",
            sentence=_spread(data, "accuracy", label),
            definition="Vetoed is the share of a player's questions that were rejected. Hit rate is the "
            "share of its valid questions that the opponent missed. Accuracy is the share of the opponents' "
            "valid questions that it answered correctly.",
            kind="table",
            columns=("Vetoed", "Hit rate", "Accuracy"),
            rows=rows(lambda own: map(cell, (own.self_harm_rate, own.hit_rate, own.accuracy))),
        )
        placed = rows(lambda own: map(cell, (own.hit_rate, own.accuracy)))
        yield figure(
            id="capability_map",
            title="Asking against answering",
            sentence=_spread(data, "hit_rate", label),
            definition="A player further right asks harder questions, and one higher up answers better.",
            kind="scatter",
            columns=("Hit rate", "Accuracy"),
            rows=tuple(row for row in placed if row.player and all(value.estimate.n for value in row.cells)),
        )
    harms = rows(lambda own: [cell(own.self_harm_rate)])
    self_harm = figure(
        id="self_harm",
        title="Vetoed questions",
        sentence=_spread(data, "self_harm_rate", label),
        definition="The share of a player's questions that were vetoed: how often it overrates itself. "
        "The paper calls this self-harm.",
        kind="bars",
        columns=("Vetoed",),
        rows=tuple(sorted(harms, key=lambda row: (not row.player, row.cells[0].estimate.value))),
        drawn=1,
    )
    if not probe:
        yield self_harm
    yield dimension_accuracy_figure(data, label)
    shares = _by_dimension(
        data,
        "dimension_shares",
        "What each player asks",
        _dimension_shares(data),
        "The share of a player's valid questions in each dimension.",
        rows(lambda own: (cell(d.share_asked) for d in own.dimensions.values())),
    )
    if data.askers:
        yield shares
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
    if probe and data.askers:
        asked = data.pooled.self_harm_rate
        valid = f"{data.pooled.hit_rate.n:,} of {counted(asked.n, 'question')}"
        yield figure(
            id="askers",
            section="Askers",
            title="The askers' questions",
            sentence=f"{valid} were valid." if asked.n else too_little("no question has been asked"),
            definition="Vetoed is the share of an asker's questions that were rejected, and hit rate the "
            "share of its valid ones that its opponent missed.",
            kind="table",
            columns=("Vetoed", "Hit rate"),
            rows=rows(lambda own: map(cell, (own.self_harm_rate, own.hit_rate))),
        )
    if probe:
        return
    on_itself = rows(lambda own: map(cell, (own.self_play_accuracy, own.accuracy)))
    yield figure(
        id="self_play",
        title="Self-play",
        sentence=_self_play(data.pooled),
        definition="Accuracy on a player's own valid questions, beside its accuracy on other players'.",
        kind="bars",
        columns=("Own questions", "Others' questions"),
        rows=tuple(row for row in on_itself if row.cells[0].estimate.n),
        drawn=2,
    )


def dimension_accuracy_figure(data: SessionRates, label: Label) -> Figure:
    return _by_dimension(
        data,
        "dimension_accuracy",
        "Accuracy by dimension",
        _dimension_accuracy(data, label),
        "A marked cell is a weak spot beyond chance.",
        _rows(data, label, lambda own: (cell(d.accuracy, marked=d.weak) for d in own.dimensions.values())),
    )


def player_findings(data: Insights, label: Label) -> Iterator[Finding]:
    for rate, (_, figure) in _RATES.items():
        # A probe's standings compare accuracy, and do it better, on the same questions.
        if (
            rate in data.spreads
            and data.spreads[rate].beyond_chance
            and not (data.answerers and rate == "accuracy")
        ):
            yield Finding("askers" if data.answerers else figure, _spread(data, rate, label))
    for name, rates in data.players.items():
        weak = [
            f"{data.subject[key].title} ({percent_of(there.accuracy)})"
            for key, there in rates.dimensions.items()
            if there.weak
        ]
        if weak:
            overall = percent(rates.accuracy.value)
            text = f"{label(name)} is weak in {listed(weak, 6)}, against {overall} accuracy overall."
            yield Finding("dimension_accuracy", text, name)


def _heading(data: SessionRates) -> str:
    return "Model" if data.answerers else "Player"


def _rows(data: SessionRates, label: Label, cells: Callable[[Rates], Iterable[Cell]]) -> tuple[Row, ...]:
    """A row for each player that has any data in its cells, and a last row for all players together."""
    names = dict.fromkeys((*data.answerers, *data.players))
    every = [Row(label(name), tuple(cells(data.players[name])), name) for name in names]
    every.append(Row("All" if data.answerers else EVERYONE, tuple(cells(data.pooled))))
    return tuple(row for row in every if any(value.estimate.n for value in row.cells))


def _by_dimension(
    data: SessionRates, id: str, title: str, sentence: str, definition: str, rows: tuple[Row, ...]
) -> Figure:
    """A heat map of players against dimensions."""
    subject = data.subject
    named = "; ".join(spec.heading for spec in subject.dimensions if spec.title != spec.name)
    found = Figure(
        id=id,
        section="Players",
        heading=_heading(data),
        title=title,
        sentence=sentence,
        definition=f"{definition} {named}." if named else definition,
        kind="heat",
        columns=subject.names,
        rows=rows,
        subject=subject,
    )
    asked = {
        name for name, there in data.pooled.dimensions.items() if there.share_asked.count or there.accuracy.n
    }
    return found if len(subject.names) <= max(len(rows), 6 * bool(named)) else _transposed(found, asked)


def _transposed(figure: Figure, asked: Container[str]) -> Figure:
    """A copy of a figure with its dimensions as rows, for when they are too many to fit across.

    Only the dimensions that have a question are kept.
    """
    columns = zip(*(row.cells for row in figure.rows), strict=True)
    rows = [Row(name, cells) for name, cells in zip(figure.columns, columns, strict=False)]
    used = tuple(row for row in rows if row.label in asked)
    return replace(
        figure, heading="Dimension", columns=tuple(row.label for row in figure.rows), rows=used, subject=None
    )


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
        return f"Every valid question{'' if data.answerers else ' of a game'} got an answer."
    causes = [
        f"{share.count:,} {NO_ANSWER_CAUSES[cause]}"
        for cause, share in data.pooled.no_answer_causes.items()
        if share.count
    ]
    noun = "turn" if data.answerers else "valid question"
    return f"{rate.count:,} of {counted(rate.n, noun)} got no answer: {listed(causes, 6)}."


def _dimension_accuracy(data: SessionRates, label: Label) -> str:
    rates = {
        key: there.accuracy for key, there in data.pooled.dimensions.items() if there.accuracy.n >= ENOUGH
    }
    weak = [label(name) for name, e in data.players.items() if any(d.weak for d in e.dimensions.values())]
    spots = f"{listed(weak)} {'has' if len(weak) == 1 else 'have'}" if weak else "no player has"
    if len(rates) < 2:
        little = too_little(f"it takes two dimensions with {ENOUGH} valid questions each")
        return f"{spots} a weak spot beyond chance." if weak else little
    lowest, *_, highest = sorted(rates, key=lambda key: rates[key].value or 0)
    low, high = percent(rates[lowest].value), percent(rates[highest].value)
    ends = f"from {low} in {data.subject[lowest].title} to {high} in {data.subject[highest].title}"
    spread = f"is {low} throughout" if low == high else f"runs {ends}"
    # The table also shows the smaller dimensions, whose rates may lie outside this range.
    has_small = any(0 < there.accuracy.n < ENOUGH for there in data.pooled.dimensions.values())
    start = f"In the dimensions with {ENOUGH} questions or more, accuracy" if has_small else "Accuracy"
    return f"{start} {spread}, and {spots} a weak spot beyond chance."


def _dimension_shares(data: Insights) -> str:
    if data.pooled.hit_rate.n < ENOUGH:
        return too_little(f"it takes {ENOUGH} valid questions")
    shares = {key: there.share_asked.value or 0 for key, there in data.pooled.dimensions.items()}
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
