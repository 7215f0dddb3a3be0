"""Formats a row of the standings as text, in the same way for the command line, the report and the app."""

from livingarena.engine.ratings.table import Basis, Standing
from livingarena.engine.stats.rounding import bound_in_points, rate_or_count

PROBE_COLUMNS = {
    "accuracy": "Accuracy",
    "accuracy_interval": "95%",
    "right": "Right",
    "declined": "Declined",
    "wrong": "Wrong",
    "difference": "To leader",
    "difference_interval": "95%, paired",
    "ranks_short": "Ranks",
    "tier": "Tier",
    "no_answers": "No answer",
}
"""The cells of a probe's table, with their headings."""


def rating_columns(ranked_by: Basis) -> dict[str, str]:
    """The rating cells of a tournament's table, with their headings.

    Only the rating that decides the order has an interval, since a second one would contradict the ranks.
    """
    if ranked_by == "elo":
        return {"elo": "Elo", "elo_interval": "95%"}
    return {"strength": "Strength", "strength_interval": "95%", "elo": "Elo"}


def ratings_note(ranked_by: Basis) -> str:
    """Explains the ratings of a tournament's table."""
    if ranked_by == "elo":
        return "Elo ranks this table, as in the paper. It starts at 1500, and moves by up to 32 a game."
    return (
        "Strength ranks this table. It is estimated from every round, and a lead of 400 means odds of ten to "
        "one in a game. Elo counts only who won each game, so its gaps are narrower and its order may differ."
    )


def standing_cells(row: Standing, *, unknown: str = "–", to: str = "–") -> dict[str, str]:
    """Returns the text of each cell of a row, by the cell's name.

    `unknown` is shown for a missing figure, and `to` joins the two ends of an interval.
    """

    def text(value: float | None, form: str = ".0f") -> str:
        return unknown if value is None else format(value, form)

    def interval(low: float | None, high: float | None) -> str:
        return unknown if low is None else text(low) + to + text(high)

    def points(value: float | None, form: str = "+z.1f") -> str:
        return text(None if value is None else 100 * value, form)

    def rate(count: int, total: int) -> str:
        return rate_or_count(count, total) if total else unknown

    leads = row.rank == 1 and row.difference_low is None
    ends = (row.difference_low, row.difference_high)
    behind = " to ".join(bound_in_points(end) for end in ends if end is not None)

    ranks = interval(row.rank_low, row.rank_high)
    return {
        "rank": text(row.rank),
        "elo": text(row.elo),
        "elo_interval": interval(row.elo_low, row.elo_high),
        "form": points(row.form, "+z.0f"),
        "strength": text(row.strength),
        "strength_interval": interval(row.strength_low, row.strength_high),
        "asking": text(row.strength_asking, "+.0f"),
        "answering": text(row.strength_answering, "+.0f"),
        "ranks": ranks,
        "ranks_short": text(row.rank_low) if row.rank_low == row.rank_high else ranks,
        "tier": text(row.tier),
        "record": f"{row.wins}-{row.draws}-{row.losses}",
        "self_harm_rate": rate(row.self_harms, row.asked),
        "hit_rate": rate(row.hits, row.valid),
        "accuracy": rate(row.correct, row.faced),
        "accuracy_interval": unknown
        if row.accuracy_low is None
        else points(row.accuracy_low, ".1f") + to + points(row.accuracy_high, ".1f"),
        "right": f"{row.correct:,}/{row.faced:,}",
        "declined": text(row.declined, ","),
        "wrong": text(row.wrong, ","),
        "difference": unknown if leads else points(row.difference),
        "difference_interval": behind or unknown,
        "strict_accuracy": rate(row.correct, row.faced + row.unanswered),
        "no_answers": str(row.no_answers),
        "set_aside": str(row.set_aside),
        **row.costs.cells(),
    }
