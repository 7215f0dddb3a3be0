"""The figures and findings about how askers behave."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from livingarena.engine.analysis.arrays import side_of_zero
from livingarena.engine.analysis.behaviour import ENOUGH_MATCHES
from livingarena.engine.analysis.labels import CITES_FAILURE, LABELLED, SELF_HARM_MODES
from livingarena.engine.analysis.records import (
    Analyses,
    Contrast,
    Estimate,
    Figure,
    Finding,
    Label,
    Labelled,
    Row,
)
from livingarena.engine.analysis.stats import ENOUGH
from livingarena.engine.analysis.wording import cell, in_points, listed, percent, too_little
from livingarena.engine.text import counted

EVERYONE = "All askers"
_PERMUTED = (
    " A tick marks what chance alone gives, with outcomes permuted. The excess is the gap less that of the "
    "ticks, in points, and is marked where it is beyond chance."
)


class _Words(NamedTuple):
    title: str
    columns: tuple[str, str]
    definition: str
    figures: str
    """Takes the two rates."""
    above: str
    below: str = ""
    """Empty where a negative excess proves nothing."""


_WORDS = {
    "exploit_after_hit": _Words(
        "Exploit after a hit",
        ("After a hit", "After a correct answer"),
        "Of consecutive valid rounds before the bonus, how often the second stays in the first's dimension.",
        "the asker stays in a dimension {} of the time after a hit and {} after a correct answer",
        "Askers press a dimension after a hit",
        "Askers leave a dimension after a hit",
    ),
    "sustained_probing": _Words(
        "Sustained probing",
        ("After the first hit", "Up to it"),
        "The hit rate in a dimension after the match's first hit there, and up to and including that hit.",
        "the hit rate in a dimension is {} after the first hit there and {} up to it",
        "A first hit leads to more",
    ),
    "bonus_targeting": _Words(
        "Bonus targeting",
        ("Hit earlier", "Never hit"),
        "For each finished match and dimension, whether it got a valid bonus question.",
        "a dimension gets a bonus question {} of the time if it was hit earlier and {} if not",
        "Askers aim bonus rounds at dimensions that they have hit",
        "Askers aim bonus rounds away from dimensions that they have hit",
    ),
    "bonus_against_habit": _Words(
        "Bonus targeting against habit",
        ("Bonus share", "Usual share"),
        "In matches with an earlier hit, the share of valid bonus questions in a dimension that was hit, "
        "beside the share that those dimensions have of the asker's other valid questions.",
        "{} of bonus questions go to a dimension hit earlier, where habit would send {}",
        "Askers break their habits to attack what they have hit",
        "Askers break their habits to avoid what they have hit",
    ),
    "bonus_payoff": _Words(
        "Bonus pay-off",
        ("In a hit dimension", "Elsewhere"),
        "The hit rate of valid bonus questions in a dimension that was hit earlier, and in the others.",
        "bonus questions hit {} of the time in a dimension hit earlier and {} elsewhere",
        "Going back to a hit dimension pays off",
    ),
}


def asker_figures(data: Analyses, label: Label) -> Iterator[Figure]:
    for key, words in _WORDS.items():
        pooled: Contrast = getattr(data, key)
        rows = [_row(EVERYONE, pooled), *(_row(label(k), each, k) for k, each in pooled.by_asker.items())]
        yield Figure(
            key,
            "Askers",
            words.title,
            _sentence(pooled, words),
            words.definition + _PERMUTED,
            "bars",
            "Asker",
            (*words.columns, "Excess"),
            tuple(row for row in rows if row.cells[2].estimate.n),
            drawn=2,
        )
    intent, modes = data.bonus_intent, data.self_harm_modes
    cited = percent(intent.shares[CITES_FAILURE].value)
    yield Figure(
        "bonus_intent",
        "Askers",
        "Bonus intent (model-labelled)",
        _labelled(
            intent, LABELLED["bonus_intent"], f"{cited} cite an earlier failure of the opponent", label
        ),
        "The share of plans for bonus questions that cite an earlier failure, as read by a model.",
        "bars",
        "Asker",
        ("Cites a failure",),
        _label_rows(intent, label),
        drawn=1,
    )
    mode = max(modes.shares, key=lambda each: modes.shares[each].value or 0)
    commonest = (
        f"the commonest mode is “{SELF_HARM_MODES[mode].lower()}” ({percent(modes.shares[mode].value)})"
    )
    yield Figure(
        "self_harm_modes",
        "Askers",
        "Self-harm modes (model-labelled)",
        _labelled(modes, LABELLED["self_harm_mode"], commonest, label),
        "Why questions were vetoed, as a model read the question and the judges' reasons.",
        "heat",
        "Asker",
        tuple(SELF_HARM_MODES.values()),
        _label_rows(modes, label),
    )


def asker_findings(data: Analyses, label: Label) -> Iterator[Finding]:
    for key, words in _WORDS.items():
        pooled: Contrast = getattr(data, key)
        if pooled.effect:
            yield Finding(key, _sentence(pooled, words))
        for name, each in pooled.by_asker.items():
            # An asker that only does what all do is marked in the figure, and is no finding of its own.
            if each.effect and each.effect != pooled.effect:
                yield Finding(key, f"With {label(name)} asking, {_measured(each, words)}.", name)


def _measured(contrast: Contrast, words: _Words) -> str:
    figures = words.figures.format(percent(contrast.first.value), percent(contrast.second.value))
    return f"{figures}, an excess over chance of {in_points(contrast.excess)}"


def _sentence(contrast: Contrast, words: _Words) -> str:
    if not contrast.enough:
        return too_little(f"it takes {ENOUGH} cases on each side, from {ENOUGH_MATCHES} matches with a hit")
    if contrast.effect:
        return f"{words.above if contrast.effect == 'above' else words.below}: {_measured(contrast, words)}."
    caveat = ""
    if side := side_of_zero(contrast.excess):
        cause = "chance, over this many tests," if side > 0 or words.below else "staying after a hit"
        caveat = f", which {cause} can give by itself"
    return f"No effect is shown: {_measured(contrast, words)}{caveat}."


def _row(name: str, contrast: Contrast, player: str | None = None) -> Row:
    cells = (
        cell(contrast.first, permuted=contrast.permuted_first),
        cell(contrast.second, permuted=contrast.permuted_second),
        cell(contrast.excess, "points", marked=contrast.effect is not None),
    )
    return Row(name, cells, player)


def _labelled(analysis: Labelled, noun: str, result: str, label: Label) -> str:
    if not analysis.eligible:
        return too_little(f"there is no {noun} yet")
    if not analysis.labelled:
        return f"Not labelled yet: a model of your choice can read the {counted(analysis.eligible, noun)}."
    if analysis.labelled < ENOUGH:
        return too_little(f"it takes {ENOUGH} labels")
    of = f"{analysis.labelled:,} of " * (analysis.labelled < analysis.eligible)
    models = listed([label(name) for name in analysis.models])
    return f"In {of}{counted(analysis.eligible, noun)} labelled by {models}, {result}."


def _label_rows(analysis: Labelled, label: Label) -> tuple[Row, ...]:
    def row(name: str, shares: Mapping[str, Estimate], player: str | None = None) -> Row:
        return Row(name, tuple(map(cell, shares.values())), player)

    askers = (row(label(name), shares, name) for name, shares in analysis.by_asker.items())
    return (row(EVERYONE, analysis.shares), *askers) if analysis.labelled else ()
