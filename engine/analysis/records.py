"""What the analyses give. It does not import numpy, so a screen can import these types quickly."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from livingarena.engine.analysis.weaknesses import NamedWeakness
from livingarena.engine.rules.types import Dimension, NoAnswer, RoundKey
from livingarena.engine.subjects.subject import Subject

Label = Callable[[str], str]
"""Gives a model's name as it is shown."""
Direction = Literal["above", "below"]
BiasKind = Literal["grading", "validating_as_asker", "validating_as_answerer"]

TOO_LITTLE = "Too little data to tell"
_NOT_IN_JSON = {"json": False}


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its 95% interval. What the data cannot give is None."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    count: int | None = None
    """For a rate, how many of the `n`."""
    rounds: Callable[[], list[RoundKey]] = field(
        default=list, compare=False, repr=False, metadata=_NOT_IN_JSON
    )
    """Lists the rounds behind it, with vetoes, hits or split votes first."""
    without_repeats: tuple[int, int] | None = field(default=None, repr=False, metadata=_NOT_IN_JSON)
    """For a rate with repeats among its `n`: the count and the `n` that its interval rests on."""


@dataclass(frozen=True, slots=True)
class DimensionRates:
    accuracy: Estimate
    share_asked: Estimate
    weak: bool = False
    """Whether the player misses significantly more here than elsewhere, against the same askers."""


@dataclass(frozen=True, slots=True)
class Rates:
    """One player's fingerprint, or everyone's together. They follow reviews."""

    self_harm_rate: Estimate
    hit_rate: Estimate
    accuracy: Estimate
    self_play_accuracy: Estimate
    no_answer_rate: Estimate
    """As a share of the valid questions faced."""
    no_answer_causes: Mapping[NoAnswer, Estimate]
    dimensions: Mapping[Dimension, DimensionRates]


@dataclass(frozen=True, slots=True)
class Spread:
    """The players at the two ends of a rate."""

    lowest: str
    highest: str
    beyond_chance: bool


@dataclass(frozen=True, slots=True)
class Contrast:
    """Two rates of asker behaviour, beside what they are once outcomes are permuted."""

    names: tuple[str, str]
    """What `first` and `second` are called in JSON."""
    first: Estimate
    second: Estimate
    gap: Estimate
    permuted_first: float | None
    permuted_second: float | None
    excess: Estimate
    """The gap, less the permuted gap."""
    enough: bool
    effect: Direction | None = None
    """Set only if the excess is beyond chance, after correcting for multiple tests."""
    by_asker: Mapping[str, "Contrast"] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class SelfBias:
    """Positive means kinder (more VALID or CORRECT) where the judge's own model plays."""

    judge: str
    players: tuple[str, ...]
    """The names under which its model plays."""
    kind: BiasKind
    bias: Estimate
    """How far it votes above the other judges' mean on its model's items, minus the same on the rest."""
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
    """From the panels that were chosen in advance to be full, and on which every judge voted."""

    seats: int
    validation_kappa: Estimate
    grading_kappa: Estimate
    validation_unanimous: Estimate
    grading_unanimous: Estimate
    by_judge: Mapping[str, JudgeRates]
    self_bias: tuple[SelfBias, ...]


@dataclass(frozen=True, slots=True)
class Labelled:
    """A model-labelled analysis: the share of each label among the rounds labelled so far."""

    models: tuple[str, ...]
    labelled: int
    eligible: int
    shares: Mapping[str, Estimate]
    by_asker: Mapping[str, Mapping[str, Estimate]]


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    """Such as `20.1%`, or a dash with no data."""
    interval: str
    """Such as `15.2 to 25.0`; may be empty."""
    counts: str
    """Such as `41/204`; may be empty."""
    estimate: Estimate
    permuted: float | None = None
    """What chance alone would give; draw it as a tick on the bar."""
    marked: bool = False
    """Whether a finding rests on it."""


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    cells: tuple[Cell, ...]
    player: str | None = None


@dataclass(frozen=True, slots=True)
class Figure:
    """A table of formatted cells. `kind` says how to picture it; every kind also reads well as a table."""

    id: str
    section: str
    title: str
    sentence: str
    """What it shows, or that there is too little data to tell."""
    definition: str
    kind: Literal["table", "bars", "scatter", "heat"]
    """`bars` draws the first `drawn` columns; `scatter` takes x from column 1 and y from column 2."""
    heading: str
    """The heading of the column of row labels."""
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    """Empty when there is nothing to draw."""
    drawn: int = 0
    subject: Subject | None = field(default=None, metadata=_NOT_IN_JSON)
    """Set if the columns are its dimensions."""

    @property
    def has_data(self) -> bool:
        """A map also needs intervals, since its axes would blow the smallest gap up to their whole length."""
        cells = (cell for row in self.rows for cell in row.cells if self.kind == "scatter")
        placed = all(cell.estimate.low is not None for cell in cells)
        return bool(self.rows) and placed and not self.sentence.startswith(TOO_LITTLE)

    @property
    def top(self) -> float:
        """Where the bars' axis ends: the next tenth above all that is drawn."""
        cells = (cell for row in self.rows for cell in row.cells[: self.drawn])
        ends = (each for c in cells for each in (c.estimate.value, c.estimate.high, c.permuted) if each)
        return min(1.0, int(max(ends, default=0) * 10) / 10 + 0.1)


@dataclass(frozen=True, slots=True)
class Finding:
    figure: str
    """The id of the figure that shows it."""
    text: str
    player: str | None = None


@dataclass(frozen=True, slots=True)
class Weakness:
    dimension: Dimension
    accuracy: Estimate
    beyond_chance: bool
    found_by: Mapping[str, tuple[RoundKey, ...]]
    """Each asker's hits there, most first."""
    sentence: str


@dataclass(frozen=True, slots=True)
class ModelPage:
    player: str
    sentence: str
    weaknesses: tuple[Weakness, ...]
    """The dimensions in which it does worse than it does overall, worst first."""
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
    """The rounds of all the questions that were vetoed or withdrawn for it."""


@dataclass(frozen=True, slots=True)
class Insights:
    """Every number, then the plain text and figures made from them. Self-play counts only where named."""

    subject: Subject = field(metadata=_NOT_IN_JSON)
    answerers: tuple[str, ...] = field(metadata=_NOT_IN_JSON)
    """Empty unless it is a probe."""
    askers: bool = field(metadata=_NOT_IN_JSON)
    """False if all the questions are the user's own."""
    rounds: int
    matches: int
    repeated_rounds: int
    pooled: Rates
    players: Mapping[str, Rates]
    spreads: Mapping[str, Spread]
    """By the name of the rate."""
    exploit_after_hit: Contrast
    sustained_probing: Contrast
    bonus_targeting: Contrast
    bonus_against_habit: Contrast
    bonus_payoff: Contrast
    bonus_intent: Labelled
    self_harm_modes: Labelled
    judges: Judges
    coverage: Mapping[str, Estimate]
    """By document: the share of its passages that gave a valid question."""
    conflicts: tuple[Conflict, ...]
    kinds: Mapping[str, Mapping[str, Estimate]]
    """In a probe with more than direct questions: each answerer's accuracy on each kind."""
    wording_cost: Mapping[str, Mapping[str, Estimate]]
    """Each answerer's accuracy on originals less that on their rewordings: for "all", and by wording."""
    findings: tuple[Finding, ...]
    figures: tuple[Figure, ...] = field(repr=False, metadata=_NOT_IN_JSON)
    pages: Mapping[str, ModelPage] = field(repr=False, metadata=_NOT_IN_JSON)

    weaknesses: tuple[NamedWeakness, ...] = ()
    """The confirmed weaknesses, and then the suspects."""
    accuracy_by_file: Mapping[str, Mapping[str, Estimate]] = field(default_factory=dict)
    """By model, and then by document."""

    def figure(self, id: str) -> Figure:
        return {each.id: each for each in self.figures}[id]

    def to_json(self) -> dict[str, Any]:
        return {**plain(self), "sentences": {each.id: each.sentence for each in self.figures}}


def plain(value: Any) -> Any:
    """A record as lists, dictionaries and scalars."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return [plain(each) for each in value]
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
