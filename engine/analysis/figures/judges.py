"""The figures and findings about whether to trust the judges."""

from collections.abc import Iterator
from functools import partial

from livingarena.engine.analysis.records import Estimate, Figure, Finding, Judges, Label, Row, SelfBias
from livingarena.engine.analysis.wording import (
    cell,
    in_points,
    index,
    judge_name,
    listed,
    percent,
    too_little,
)
from livingarena.engine.stats.sampling import ENOUGH

# Landis and Koch's bands.
_BANDS = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"), (0, "slight"))
_LOW_KAPPA = 0.4
_KINDS = {
    "grading": ("grades its answers", "passes its own model's answers"),
    "validating_as_asker": ("validates its questions", "passes its own model's questions"),
    "validating_as_answerer": ("validates what it must answer", "passes the questions put to its own model"),
}
_ONE_JUDGE = "There is only one judge, so its votes cannot be checked. Name three judges to compare them."
_NO_PANELS = too_little(f"it takes {ENOUGH} rounds on which every judge voted")


def judge_figures(judges: Judges, label: Label) -> Iterator[Figure]:
    figure = partial(Figure, section="Judges", heading="Judge")
    steps = (
        Row("Validation", (cell(judges.validation_kappa, "index"), cell(judges.validation_unanimous))),
        Row("Grading", (cell(judges.grading_kappa, "index"), cell(judges.grading_unanimous))),
    )
    yield figure(
        id="judge_agreement",
        title="Judge agreement",
        sentence=_ONE_JUDGE if judges.seats == 1 else _agreement(judges),
        definition="Fleiss' kappa is 1 if the judges always agree and 0 if they agree only by chance. It "
        "counts the panels that were chosen in advance to be full.",
        kind="table",
        heading="Step",
        columns=("Kappa", "Unanimous"),
        rows=tuple(row for row in steps if row.cells[0].estimate.n),
    )
    yield figure(
        id="judge_votes",
        title="How each judge votes",
        sentence=_strictness(judges, label),
        definition="The share of questions that a judge vetoed, of questions that it alone vetoed, and of "
        "grades on which it was outvoted.",
        kind="bars",
        columns=("Vetoes", "Lone vetoes", "Outvoted"),
        rows=tuple(
            Row(label(name), (cell(rates.vetoes), cell(rates.lone_vetoes), cell(rates.outvoted)))
            for name, rates in judges.by_judge.items()
            if rates.vetoes.n
        ),
        drawn=2,
    )
    yield figure(
        id="judge_self_bias",
        title="Judges on their own model",
        sentence=_ONE_JUDGE if judges.seats == 1 else _self_bias(judges, label),
        definition="Self-bias is how much more often a judge approves than the other judges do when its own "
        "model plays, minus the same when other models play, in points. The naive gap ignores the other "
        "judges, so it mostly shows how good the model is.",
        kind="table",
        columns=("Self-bias", "Naive gap"),
        rows=tuple(
            Row(
                f"{judge_name(found.judge, found.players, label)} {_KINDS[found.kind][0]}",
                (
                    cell(found.bias, "points", marked=found.effect is not None),
                    cell(found.naive_gap, "points"),
                ),
                found.players[0],
            )
            for found in judges.self_bias
            if found.bias.n
        ),
    )


def judge_findings(judges: Judges, label: Label) -> Iterator[Finding]:
    for step, kappa in _kappas(judges).items():
        if kappa.high is not None and kappa.high < _LOW_KAPPA:
            text = f"The judges agree little on {step} (kappa {index(kappa.value)}), so read the rounds too."
            yield Finding("judge_agreement", text)
    for bias in judges.self_bias:
        if bias.effect:
            yield Finding("judge_self_bias", _leaning(bias, label), bias.players[0])


def _kappas(judges: Judges) -> dict[str, Estimate]:
    both = {"validation": judges.validation_kappa, "grading": judges.grading_kappa}
    return {step: kappa for step, kappa in both.items() if kappa.n >= ENOUGH}


def _agreement(judges: Judges) -> str:
    parts = []
    for step, kappa in _kappas(judges).items():
        if kappa.value is None:
            parts.append(f"unmeasured on {step} (every vote was the same)")
        else:
            band = next((band for least, band in _BANDS if kappa.value > least), "no better than chance")
            parts.append(f"{band} on {step} (kappa {index(kappa.value)})")
    return f"Agreement is {listed(parts)}." if parts else _NO_PANELS


def _strictness(judges: Judges, label: Label) -> str:
    vetoes = [(e.vetoes.value or 0, name) for name, e in judges.by_judge.items() if e.vetoes.n >= ENOUGH]
    if not vetoes:
        return _NO_PANELS
    (low, mildest), (high, strictest) = min(vetoes), max(vetoes)
    other = f" and {label(mildest)} {percent(low)}" if mildest != strictest else ""
    return f"{label(strictest)} vetoes {percent(high)} of questions{other}."


def _leaning(bias: SelfBias, label: Label) -> str:
    often = "more" if bias.effect == "above" else "less"
    return (
        f"As a judge, {judge_name(bias.judge, bias.players, label)} {_KINDS[bias.kind][1]} {often} often "
        f"than the other judges' votes predict: {in_points(bias.bias)}."
    )


def _self_bias(judges: Judges, label: Label) -> str:
    if not judges.by_judge:
        return _NO_PANELS
    if not judges.self_bias:
        return "No judge is also a player, so none voted on its own model."
    if leaning := [found for found in judges.self_bias if found.effect]:
        return _leaning(max(leaning, key=lambda found: abs(found.bias.value or 0)), label)
    if not (tested := [found.bias for found in judges.self_bias if found.enough]):
        return too_little(f"it takes {ENOUGH} votes on a judge's own model and {ENOUGH} on others")
    largest = max(tested, key=lambda bias: abs(bias.value or 0))
    return f"No judge is shown to favour its own model: the largest lean is {in_points(largest)}."
