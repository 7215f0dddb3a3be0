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
    """One row. Rates are fractions, and what is unknown is None."""

    name: str
    status: Status = "unrated"
    """A provisional player has no interval or tier; an unrated one has no rating either."""
    rank: int | None = None
    """From 1. This, its interval and the tier go by `Standings.ranked_by`."""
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
    """With `strength_asking`, the two parts of the strength above 1500."""
    games: int
    wins: int
    draws: int
    losses: int
    self_harm_rate: float | None
    """`self_harms` over `asked`."""
    hit_rate: float | None
    """`hits` over `valid`."""
    accuracy: float | None
    """`correct` over `faced`."""
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    difference: float | None = None
    """Its accuracy less the leader's, on the same questions. This and those intervals are a probe's alone."""
    difference_low: float | None = None
    difference_high: float | None = None
    declined_rate: float | None = None
    """`declined` over `faced`."""
    no_answer_rate: float | None
    """`no_answers` over `faced`."""
    strict_accuracy: float | None
    """The accuracy with `unanswered` counted as wrong."""
    asked: int
    self_harms: int
    valid: int
    hits: int
    faced: int
    correct: int
    declined: int | None = None
    """The misses in which it declined to answer. Games do not tell these from wrong answers."""
    wrong: int | None = None
    """The misses in which it gave a wrong answer."""
    miss_causes: dict[Cause, int] = field(default_factory=dict)
    no_answers: int
    """The misses among `faced` to which it gave no answer."""
    no_answer_causes: dict[NoAnswer, int]
    set_aside: int
    """The rounds that this model caused to be set aside, in any role."""
    unanswered: int
    """Those of `set_aside` in which it was the answerer."""
    usd_per_answer: float | None = None
    seconds_p50: float | None = None
    seconds_p95: float | None = None
    """These three are the `AnswerCosts` of a probe's answerer."""

    @property
    def costs(self) -> AnswerCosts:
        return AnswerCosts(self.usd_per_answer, self.seconds_p50, self.seconds_p95)

    @property
    def form(self) -> float | None:
        """Its share of hits as asker, less its share of misses as answerer. It needs no finished game.

        One more round on each side, with no hit, keeps the first few from giving extremes.
        """
        made, taken = self.hits / (self.asked + 1), (self.faced - self.correct) / (self.faced + 1)
        return made - taken if self.asked or self.faced else None

    def on_scale(self, basis: Basis) -> tuple[float | None, ...]:
        """Its rating with the ends of its interval, as a chart draws them. Accuracy is in percent."""
        values = (getattr(self, basis + end) for end in ("", "_low", "_high"))
        return tuple(each and each * (100 if basis == "accuracy" else 1) for each in values)

    @classmethod
    def of(cls, name: str, record: PlayerRecord) -> "Standing":
        """With its counts and rates, and no rating."""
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
    players: tuple[Standing, ...]
    """Best first, with the unrated last."""
    ranked_by: Basis
    notes: tuple[str, ...]
    """What a reader should know about this table, in sentences."""
    repeated_rounds: int = 0
    copied_games: int = 0

    def __getitem__(self, name: str) -> Standing:
        return {player.name: player for player in self.players}[name]


def _rate(count: int, total: int) -> float | None:
    return count / total if total else None
