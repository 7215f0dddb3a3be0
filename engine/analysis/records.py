"""The result types of the analyses. This module does not import numpy, so a screen can load it quickly."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from livingarena.engine.analysis.weaknesses import NamedWeakness
from livingarena.engine.rules.types import Dimension, NoAnswer, RoundKey
from livingarena.engine.subjects.subject import Subject

Label = Callable[[str], str]
"""A function from a model's name to the label that is shown for it."""
Direction = Literal["above", "below"]
BiasKind = Literal["grading", "validating_as_asker", "validating_as_answerer"]

TOO_LITTLE = "Too little data to tell"
_NOT_IN_JSON = {"json": False}


@dataclass(frozen=True, slots=True)
class Estimate:
    """A number with its 95% interval and its sample size `n`. A value that the data cannot give is None."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    count: int | None = None
    """For a rate, its numerator: how many of the `n` cases count."""
    rounds: Callable[[], list[RoundKey]] = field(
        default=list, compare=False, repr=False, metadata=_NOT_IN_JSON
    )
    """A function that lists the rounds behind the number, with vetoes, hits or split votes first."""
    without_repeats: tuple[int, int] | None = field(default=None, repr=False, metadata=_NOT_IN_JSON)
    """The numerator and denominator without repeated questions, from which the interval was computed."""


@dataclass(frozen=True, slots=True)
class DimensionRates:
    accuracy: Estimate
    share_asked: Estimate
    weak: bool = False
    """Whether the player misses significantly more here than elsewhere, against the same askers."""


@dataclass(frozen=True, slots=True)
class Rates:
    """The veto, hit and accuracy rates of one player or of all players together, after reviews."""

    self_harm_rate: Estimate
    hit_rate: Estimate
    accuracy: Estimate
    self_play_accuracy: Estimate
    no_answer_rate: Estimate
    """The share of the valid questions faced that got no answer."""
    no_answer_causes: Mapping[NoAnswer, Estimate]
    dimensions: Mapping[Dimension, DimensionRates]


@dataclass(frozen=True, slots=True)
class Spread:
    """The players with the lowest and the highest value of a rate, and whether that gap is beyond chance."""

    lowest: str
    highest: str
    beyond_chance: bool


@dataclass(frozen=True, slots=True)
class Contrast:
    """Two rates that describe how askers behave, with the rates that chance alone would give.

    The rates by chance come from permuting the outcomes.
    """

    names: tuple[str, str]
    """What `first` and `second` are called in JSON."""
    first: Estimate
    second: Estimate
    gap: Estimate
    permuted_first: float | None
    permuted_second: float | None
    excess: Estimate
    """The gap between the two rates, minus the gap that chance alone would give."""
    enough: bool
    effect: Direction | None = None
    """Whether the gap between the two rates is above or below what chance alone would give.

    None unless that is significant after correcting for multiple tests.
    """
    by_asker: Mapping[str, "Contrast"] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class SelfBias:
    """How a judge's votes change when its own model plays.

    A positive bias means more VALID or CORRECT votes.
    """

    judge: str
    players: tuple[str, ...]
    """The names under which the judge's own model plays."""
    kind: BiasKind
    bias: Estimate
    """How far the judge votes above the other judges when its own model plays, minus the same otherwise."""
    naive_gap: Estimate
    enough: bool
    effect: Direction | None = None


@dataclass(frozen=True, slots=True)
class JudgeRates:
    vetoes: Estimate
    lone_vetoes: Estimate
    outvoted: Estimate


@dataclass(frozen=True, slots=True)
class Judges:
    """How the judges vote and how far they agree.

    Only rounds that were chosen in advance to have a full panel count, and only if every judge voted.
    """

    seats: int
    validation_kappa: Estimate
    grading_kappa: Estimate
    validation_unanimous: Estimate
    grading_unanimous: Estimate
    by_judge: Mapping[str, JudgeRates]
    self_bias: tuple[SelfBias, ...]


@dataclass(frozen=True, slots=True)
class Labelled:
    """An analysis in which a model labels rounds: the share of each label among those labelled so far."""

    models: tuple[str, ...]
    labelled: int
    eligible: int
    shares: Mapping[str, Estimate]
    by_asker: Mapping[str, Mapping[str, Estimate]]


@dataclass(frozen=True, slots=True)
class Cell:
    """One cell of a figure's table, formatted for display."""

    text: str
    """The value as text, such as `20.1%`, or a dash if there is no data."""
    interval: str
    """The interval as text, such as `15.2 to 25.0`, or an empty string."""
    counts: str
    """The counts as text, such as `41/204`, or an empty string."""
    estimate: Estimate
    permuted: float | None = None
    """The value that chance alone would give, which is drawn as a tick on the bar."""
    marked: bool = False
    """Whether the value is beyond chance, and so is marked as a finding."""


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    cells: tuple[Cell, ...]
    player: str | None = None


@dataclass(frozen=True, slots=True)
class Figure:
    """One analysis as a table of formatted cells, which every interface can draw or print."""

    id: str
    section: str
    title: str
    sentence: str
    """One sentence that says what the figure shows, or that there is too little data to tell."""
    definition: str
    kind: Literal["table", "bars", "scatter", "heat"]
    """How to draw the table.

    `bars` draws the first `drawn` columns, and `scatter` the first two as x and y.
    """
    heading: str
    """The heading of the column of row labels."""
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    """The rows of the table. There are none when there is nothing to draw."""
    drawn: int = 0
    subject: Subject | None = field(default=None, metadata=_NOT_IN_JSON)
    """The session's subject if the columns are its dimensions, and otherwise None."""

    @property
    def has_data(self) -> bool:
        """Whether the figure has enough data to be drawn.

        A scatter plot also needs intervals, since its axes would stretch the smallest gap over their whole
        length.
        """
        cells = (cell for row in self.rows for cell in row.cells if self.kind == "scatter")
        placed = all(cell.estimate.low is not None for cell in cells)
        return bool(self.rows) and placed and not self.sentence.startswith(TOO_LITTLE)

    @property
    def top(self) -> float:
        """The upper end of the bars' axis, which is the next tenth above everything that is drawn."""
        cells = (cell for row in self.rows for cell in row.cells[: self.drawn])
        ends = (
            end for cell in cells for end in (cell.estimate.value, cell.estimate.high, cell.permuted) if end
        )
        return min(1.0, int(max(ends, default=0) * 10) / 10 + 0.1)


@dataclass(frozen=True, slots=True)
class Finding:
    figure: str
    """The id of the figure that shows the finding."""
    text: str
    player: str | None = None


@dataclass(frozen=True, slots=True)
class Weakness:
    dimension: Dimension
    accuracy: Estimate
    beyond_chance: bool
    found_by: Mapping[str, tuple[RoundKey, ...]]
    """The rounds in which each asker hit the player in this dimension, with the most hits first."""
    sentence: str


@dataclass(frozen=True, slots=True)
class ModelPage:
    player: str
    sentence: str
    weaknesses: tuple[Weakness, ...]
    """The dimensions in which the player does worse than it does overall, worst first."""
    missed: tuple[RoundKey, ...]
    vetoed: tuple[RoundKey, ...]


@dataclass(frozen=True, slots=True)
class Conflict:
    """Two places in the documents that, according to a judge, answer a question differently."""

    source: str
    other_source: str
    question: str
    """The first question that showed the conflict."""
    gold: str
    """The answer that `source` gives."""
    explanation: str
    rounds: tuple[RoundKey, ...]
    """The rounds of all the questions that were vetoed or withdrawn because the two places disagree."""


@dataclass(frozen=True, slots=True)
class SessionRates:
    """The rates of each player in a session, and of all players together."""

    subject: Subject = field(metadata=_NOT_IN_JSON)
    answerers: tuple[str, ...] = field(metadata=_NOT_IN_JSON)
    """A probe's answerers, with the most accurate first. Empty for a tournament."""
    pooled: Rates
    players: Mapping[str, Rates]


@dataclass(frozen=True, slots=True)
class Insights(SessionRates):
    """All the analyses of a session: the numbers, and the findings and figures that are made from them.

    Games of self-play count only in the fields that are named for it.
    """

    askers: bool = field(metadata=_NOT_IN_JSON)
    """Whether models asked questions. False if all the questions are the user's own."""
    rounds: int
    matches: int
    repeated_rounds: int
    spreads: Mapping[str, Spread]
    """The lowest and the highest player for each rate, by the name of the rate."""
    exploit_after_hit: Contrast
    sustained_probing: Contrast
    bonus_targeting: Contrast
    bonus_against_habit: Contrast
    bonus_payoff: Contrast
    bonus_intent: Labelled
    self_harm_modes: Labelled
    judges: Judges
    coverage: Mapping[str, Estimate]
    """For each document, the share of its passages that gave a valid question."""
    conflicts: tuple[Conflict, ...]
    kinds: Mapping[str, Mapping[str, Estimate]]
    """Each answerer's accuracy on each kind of question. Empty unless a probe has several kinds."""
    wording_cost: Mapping[str, Mapping[str, Estimate]]
    """The accuracy that each answerer loses when a question is reworded, for "all" and for each wording."""
    findings: tuple[Finding, ...]
    figures: tuple[Figure, ...] = field(repr=False, metadata=_NOT_IN_JSON)
    pages: Mapping[str, ModelPage] = field(repr=False, metadata=_NOT_IN_JSON)

    weaknesses: tuple[NamedWeakness, ...] = ()
    """The weaknesses that a hunt has confirmed, and then those that are only suspected."""
    accuracy_by_file: Mapping[str, Mapping[str, Estimate]] = field(default_factory=dict)
    """Each model's accuracy on each document, by model and then by document."""

    def figure(self, id: str) -> Figure:
        return {figure.id: figure for figure in self.figures}[id]

    def to_json(self) -> dict[str, Any]:
        return {**plain(self), "sentences": {figure.id: figure.sentence for figure in self.figures}}


def plain(value: Any) -> Any:
    """Converts a result to lists, dictionaries and scalars, for JSON."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    if not is_dataclass(value):
        return value
    data = {f.name: plain(getattr(value, f.name)) for f in fields(value) if f.metadata.get("json", True)}
    if isinstance(value, Estimate) and value.count is None:
        del data["count"]
    if isinstance(value, Contrast):
        first, second = data.pop("names")
        sides = {first: data.pop("first"), second: data.pop("second")}
        permuted = {first: data.pop("permuted_first"), second: data.pop("permuted_second")}
        if not value.by_asker:
            del data["by_asker"]
        return {**sides, "permuted": permuted, **data}
    return data
