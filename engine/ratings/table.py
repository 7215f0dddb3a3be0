"""The standings, and one row of them."""

from dataclasses import dataclass, field
from typing import Literal

from livingarena.engine.ratings.records import PlayerRecord
from livingarena.engine.rules.answer_costs import AnswerCosts
from livingarena.engine.rules.types import Cause, NoAnswer

Rating = Literal["elo", "strength"]
Basis = Literal[Rating, "accuracy"]
Status = Literal["rated", "provisional", "unrated"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """One row of the standings. Rates are fractions, and an unknown figure is None."""

    name: str
    status: Status = "unrated"
    """A provisional player has no interval or tier; an unrated one has no rating either."""
    rank: int | None = None
    """The place in the table, from 1. The rank, its interval and the tier follow `Standings.ranked_by`."""
    rank_low: int | None = None
    rank_high: int | None = None
    tier: int | None = None
    elo: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None
    strength: float | None = None
    strength_low: float | None = None
    strength_high: float | None = None
    strength_asking: float | None = None
    strength_answering: float | None = None
    """The part of the strength that comes from answering. The two parts add up to strength - 1500."""
    games: int
    wins: int
    draws: int
    losses: int
    self_harm_rate: float | None
    """The share of the player's questions that were vetoed or broke a rule: `self_harms` over `asked`."""
    hit_rate: float | None
    """`hits` divided by `valid`."""
    accuracy: float | None
    """`correct` divided by `faced`."""
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    difference: float | None = None
    """The accuracy minus the leader's, on the same questions. Only a probe has this, or accuracy intervals.
    """
    difference_low: float | None = None
    difference_high: float | None = None
    declined_rate: float | None = None
    """`declined` divided by `faced`."""
    no_answer_rate: float | None
    """`no_answers` divided by `faced`."""
    strict_accuracy: float | None
    """The accuracy if the rounds in which the model's call failed (`unanswered`) count as wrong."""
    asked: int
    self_harms: int
    valid: int
    hits: int
    faced: int
    correct: int
    declined: int | None = None
    """The number of misses in which the model declined to answer. Games do not tell these from wrong answers.
    """
    wrong: int | None = None
    """The number of misses in which the model gave a wrong answer."""
    miss_causes: dict[Cause, int] = field(default_factory=dict)
    no_answers: int
    """The number of questions among `faced` to which the model gave no answer. Each is a miss."""
    no_answer_causes: dict[NoAnswer, int]
    set_aside: int
    """The number of rounds set aside, unscored, because a call to this model failed in any role."""
    unanswered: int
    """The number of rounds set aside, unscored, because this model's call failed as the answerer."""
    usd_per_answer: float | None = None
    seconds_p50: float | None = None
    seconds_p95: float | None = None
    """The 95th percentile of the seconds that a probe's answerer takes to answer.

    This field and the two before it come from `AnswerCosts`.
    """

    @property
    def costs(self) -> AnswerCosts:
        return AnswerCosts(self.usd_per_answer, self.seconds_p50, self.seconds_p95)

    @property
    def form(self) -> float | None:
        """The player's share of hits as asker, minus its share of misses as answerer.

        It needs no finished game. One extra round with no hit is counted on each side, so that the first few
        rounds do not give extreme values.
        """
        made, taken = self.hits / (self.asked + 1), (self.faced - self.correct) / (self.faced + 1)
        return made - taken if self.asked or self.faced else None

    def on_scale(self, basis: Basis) -> tuple[float | None, ...]:
        """Returns the rating and the ends of its interval, for a chart. Accuracy is in percent."""
        values = (getattr(self, basis + end) for end in ("", "_low", "_high"))
        return tuple(value and value * (100 if basis == "accuracy" else 1) for value in values)

    @classmethod
    def of(cls, name: str, record: PlayerRecord) -> "Standing":
        """Returns a row with the player's counts and rates, and no rating."""
        valid = record.asked - record.self_harms
        graded_misses = record.faced - record.correct - record.no_answers.total()
        return cls(
            name=name,
            games=record.games,
            wins=record.wins,
            draws=record.draws,
            losses=record.losses,
            self_harm_rate=_rate(record.self_harms, record.asked),
            hit_rate=_rate(record.hits, valid),
            accuracy=_rate(record.correct, record.faced),
            no_answer_rate=_rate(record.no_answers.total(), record.faced),
            strict_accuracy=_rate(record.correct, record.faced + record.unanswered),
            asked=record.asked,
            self_harms=record.self_harms,
            valid=valid,
            hits=record.hits,
            faced=record.faced,
            correct=record.correct,
            declined=record.declined,
            declined_rate=None if record.declined is None else _rate(record.declined, record.faced),
            wrong=None if record.declined is None else graded_misses - record.declined,
            miss_causes=dict(sorted(record.causes.items())),
            no_answers=record.no_answers.total(),
            no_answer_causes=dict(sorted(record.no_answers.items())),
            set_aside=record.set_aside,
            unanswered=record.unanswered,
        )


@dataclass(frozen=True, slots=True)
class Standings:
    """The table of a tournament or a probe. Index it by name to get one row."""

    players: tuple[Standing, ...]
    """The rows, best first, with unrated players last."""
    ranked_by: Basis
    notes: tuple[str, ...]
    """What a reader should know about this table, in sentences."""
    repeated_rounds: int = 0
    copied_games: int = 0

    def __getitem__(self, name: str) -> Standing:
        return {player.name: player for player in self.players}[name]


def _rate(count: int, total: int) -> float | None:
    return count / total if total else None
