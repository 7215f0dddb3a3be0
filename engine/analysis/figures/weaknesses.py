"""The figures of named weaknesses, and of accuracy by file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from livingarena.engine.analysis.records import Estimate, Figure, Label, Row
from livingarena.engine.analysis.suspects import Observation, misses
from livingarena.engine.analysis.weaknesses import WEAKNESSES, NamedWeakness
from livingarena.engine.analysis.wording import cell, percent_of
from livingarena.engine.stats.sampling import wilson
from livingarena.engine.text import counted

_MOST_FILES = 60


def weakness_figures(weaknesses: Sequence[NamedWeakness], label: Label) -> Iterator[Figure]:
    """Yields a figure of the miss rate on each confirmed or suspected weakness, if there are any."""
    if not weaknesses:
        return
    confirmed = sum(1 for weakness in weaknesses if weakness.confirmed)
    sentence = f"Confirmed: {confirmed or 'none'}. Suspects: {len(weaknesses) - confirmed or 'none'}."
    if confirmed < len(weaknesses):
        sentence += " A suspect may be chance, and `livingarena hunt` tests it on fresh questions."
    yield Figure(
        id=WEAKNESSES,
        section="Players",
        title="Named weaknesses",
        sentence=sentence,
        definition=(
            "The share of a group's questions that were missed, beside that of the controls. A hunt stops "
            "testing a weakness once it is confirmed, so its rate may lean high. No hunt's question counts "
            "in the standings."
        ),
        kind="bars",
        heading="Weakness",
        columns=("Missed", "Controls missed"),
        rows=tuple(_row(weakness, label) for weakness in weaknesses),
        drawn=2,
    )


def _row(weakness: NamedWeakness, label: Label) -> Row:
    marks = (
        "" if weakness.confirmed else "suspect",
        "model-labelled" if weakness.model_labelled else "",
        "earlier version" if weakness.earlier_version else "",
    )
    said = ", ".join(filter(None, marks))
    inside = cell(_rate(weakness.missed, len(weakness.questions)), marked=weakness.confirmed)
    return Row(
        f"{label(weakness.model)}: {weakness.name}" + (f" ({said})" if said else ""),
        (inside, cell(_rate(weakness.controls_missed, weakness.controls))),
    )


def accuracy_by_file(observations: Sequence[Observation]) -> dict[str, Estimate]:
    """One model's accuracy on each document that it has been asked about."""
    by_file = defaultdict(list)
    for observation in observations:
        for feature in observation.features:
            if feature.family == "file":
                by_file[feature.value].append(observation)
    return {name: _accuracy(by_file[name]) for name in sorted(by_file)}


def file_figures(by_model: Mapping[str, Mapping[str, Estimate]], label: Label) -> Iterator[Figure]:
    """Yields a table of each model's accuracy on each document, or nothing without documents.

    The document whose accuracy has the lowest upper bound comes first.
    """
    cells = [(rate, name, model) for model, rates in by_model.items() for name, rate in rates.items()]
    if not cells:
        return
    cells.sort(key=lambda found: (found[0].high or 0, found[1]))
    files = list(dict.fromkeys(name for _, name, _ in cells))
    lowest, its_file, its_model = cells[0]
    sentence = f"The surest low is {label(its_model)} on {its_file}, with {percent_of(lowest)} right."
    if all(rate.count == rate.n for rate, _, _ in cells):
        sentence = "No question on any file was missed."
    if len(files) > _MOST_FILES:
        sentence += (
            f" With --json, insights also gives the {counted(len(files) - _MOST_FILES, 'other file')}."
        )
    yield Figure(
        id="file_accuracy",
        section="Documents",
        title="Accuracy by file",
        sentence=sentence,
        definition="The share of the valid questions on each document that were answered correctly.",
        kind="table",
        heading="Document",
        columns=tuple(map(label, by_model)),
        rows=tuple(
            Row(name, tuple(cell(rates.get(name, _rate(0, 0))) for rates in by_model.values()))
            for name in files[:_MOST_FILES]
        ),
    )


def _accuracy(observations: Sequence[Observation]) -> Estimate:
    missed, asked = misses(observations)
    keys = [seen.result.key for seen in sorted(observations, key=lambda seen: seen.result.correct)]
    return Estimate(
        (asked - missed) / asked, *wilson(asked - missed, asked), asked, asked - missed, keys.copy
    )


def _rate(count: int, n: int) -> Estimate:
    return Estimate(count / n, *wilson(count, n), n, count) if n else Estimate(None, None, None, 0, 0)
