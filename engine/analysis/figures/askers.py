"""The figures and findings about how askers behave."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from livingarena.engine.analysis.arrays import side_of_zero
from livingarena.engine.analysis.behaviour import ENOUGH_MATCHES
from livingarena.engine.analysis.labels import CITES_FAILURE, LABELLED, SELF_HARM_MODES
from livingarena.engine.analysis.records import (
    Contrast,
    Estimate,
    Figure,
    Finding,
    Insights,
    Label,
    Labelled,
    Row,
)
from livingarena.engine.analysis.wording import cell, in_points, listed, percent, too_little
from livingarena.engine.stats.sampling import ENOUGH
from livingarena.engine.text import counted

EVERYONE = "All askers"
_PERMUTED = (
    " A tick on each bar shows the rate that chance alone gives, found by shuffling the outcomes. The excess "
    "is the gap between the bars minus the gap between the ticks, in points. It is marked if beyond chance."
)


class _Wording(NamedTuple):
    """The words in which one analysis of the askers is shown."""

    title: str
    columns: tuple[str, str]
    definition: str
    figures: str
    """A format string that words the two rates which the analysis compares."""
    above: str
    below: str = ""
    """The sentence to show when the gap between the two rates is below what chance would give.

    Empty for an analysis in which that proves nothing.
    """


_WORDING = {
    "exploit_after_hit": _Wording(
        title="Pressing after a hit",
        columns=("After a hit", "After a correct answer"),
        definition="Of consecutive valid rounds before the bonus, how often the second stays in the first's "
        "dimension.",
        figures="the asker stays in a dimension {} of the time after a hit and {} after a correct answer",
        above="Askers press a dimension after a hit",
        below="Askers leave a dimension after a hit",
    ),
    "sustained_probing": _Wording(
        title="Hits after a first hit",
        columns=("After the first hit", "Up to it"),
        definition="The hit rate in a dimension after the match's first hit there, and up to and including "
        "that hit.",
        figures="the hit rate in a dimension is {} after the first hit there and {} up to it",
        above="A first hit leads to more",
    ),
    "bonus_targeting": _Wording(
        title="Where bonus questions go",
        columns=("Hit earlier", "Never hit"),
        definition="For each finished match and dimension, whether it got a valid bonus question.",
        figures="a dimension gets a bonus question {} of the time if it was hit earlier and {} if not",
        above="Askers aim bonus rounds at dimensions that they have hit",
        below="Askers aim bonus rounds away from dimensions that they have hit",
    ),
    "bonus_against_habit": _Wording(
        title="Bonus questions and habit",
        columns=("Bonus share", "Usual share"),
        definition="In matches with an earlier hit, the share of valid bonus questions in a dimension that "
        "was hit, beside the share that those dimensions have of the asker's other valid questions.",
        figures="{} of bonus questions go to a dimension hit earlier, where habit would send {}",
        above="Askers break their habits to attack what they have hit",
        below="Askers break their habits to avoid what they have hit",
    ),
    "bonus_payoff": _Wording(
        title="Whether aiming pays",
        columns=("In a hit dimension", "Elsewhere"),
        definition="The hit rate of valid bonus questions in a dimension that was hit earlier, and in the "
        "others.",
        figures="bonus questions hit {} of the time in a dimension hit earlier and {} elsewhere",
        above="Going back to a hit dimension pays off",
    ),
}


def asker_figures(data: Insights, label: Label) -> Iterator[Figure]:
    figure = partial(Figure, section="Askers", heading="Asker")
    for key, words in () if data.subject.documents else _WORDING.items():
        pooled: Contrast = getattr(data, key)
        rows = [
            _row(EVERYONE, pooled),
            *(_row(label(k), contrast, k) for k, contrast in pooled.by_asker.items()),
        ]
        yield figure(
            id=key,
            title=words.title,
            sentence=_sentence(pooled, words),
            definition=words.definition + _PERMUTED,
            kind="bars",
            columns=(*words.columns, "Excess"),
            rows=tuple(row for row in rows if row.cells[2].estimate.n),
            drawn=2,
        )
    intent, modes = data.bonus_intent, data.self_harm_modes
    cited = f"{percent(intent.shares[CITES_FAILURE].value)} cite an earlier failure of the opponent"
    if not data.subject.documents:
        yield figure(
            id="bonus_intent",
            title="Reasons for bonus questions (model-labelled)",
            sentence=_labelled(intent, LABELLED["bonus_intent"], cited, label),
            definition="The share of plans for bonus questions that cite an earlier failure, "
            "as read by a model.",
            kind="bars",
            columns=("Cites a failure",),
            rows=_label_rows(intent, label),
            drawn=1,
        )
    if not data.subject.judged:
        return
    mode = max(modes.shares, key=lambda name: modes.shares[name].value or 0)
    commonest = f"“{SELF_HARM_MODES[mode].lower()}” ({percent(modes.shares[mode].value)})"
    yield figure(
        id="self_harm_modes",
        title="Reasons for vetoes (model-labelled)",
        sentence=_labelled(
            modes, LABELLED["self_harm_mode"], f"the most common reason is {commonest}", label
        ),
        definition="Why questions were vetoed, as a model read the question and the judges' reasons.",
        kind="heat",
        columns=tuple(SELF_HARM_MODES.values()),
        rows=_label_rows(modes, label),
    )


def asker_findings(data: Insights, label: Label) -> Iterator[Finding]:
    for key, words in _WORDING.items():
        pooled: Contrast = getattr(data, key)
        if pooled.effect:
            yield Finding(key, _sentence(pooled, words))
        for name, contrast in pooled.by_asker.items():
            # An asker's effect is a finding only if it differs from the pooled one.
            if contrast.effect and contrast.effect != pooled.effect:
                yield Finding(key, f"With {label(name)} asking, {_numbers(contrast, words)}.", name)


def _numbers(contrast: Contrast, words: _Wording) -> str:
    figures = words.figures.format(percent(contrast.first.value), percent(contrast.second.value))
    return f"{figures}, an excess over chance of {in_points(contrast.excess)}"


def _sentence(contrast: Contrast, words: _Wording) -> str:
    if not contrast.enough:
        return too_little(f"it takes {ENOUGH} cases on each side, from {ENOUGH_MATCHES} matches with a hit")
    if contrast.effect:
        return f"{words.above if contrast.effect == 'above' else words.below}: {_numbers(contrast, words)}."
    caveat = ""
    if side := side_of_zero(contrast.excess):
        cause = "chance, over this many tests," if side > 0 or words.below else "staying after a hit"
        caveat = f", which {cause} can give by itself"
    return f"No effect is shown: {_numbers(contrast, words)}{caveat}."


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
    of = f"{analysis.labelled:,} of " if analysis.labelled < analysis.eligible else ""
    models = listed([label(name) for name in analysis.models])
    return f"In {of}{counted(analysis.eligible, noun)} labelled by {models}, {result}."


def _label_rows(analysis: Labelled, label: Label) -> tuple[Row, ...]:
    def row(name: str, shares: Mapping[str, Estimate], player: str | None = None) -> Row:
        return Row(name, tuple(map(cell, shares.values())), player)

    askers = (row(label(name), shares, name) for name, shares in analysis.by_asker.items())
    return (row(EVERYONE, analysis.shares), *askers) if analysis.labelled else ()
